"""What the commands that make new motion from old have in common."""

from __future__ import annotations

import argparse
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ..core.errors import GaitRigError
from ..core.formats.suffixes import BVH
from .contacts import Detection
from .destinations import check_outputs
from .output import add_json_flag, complain, json_file, report
from .reading import add_reading, read_input

if TYPE_CHECKING:
    from ..core.edit.clip import Clip
    from ..core.formats.bvh import Take
    from ..core.pipeline import Result

_JSON_VERSION = 1


def add_edit_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--output", metavar="OUT", required=True, help="the BVH file to write")
    add_json_flag(parser, "the figures")
    add_reading(parser, "leading frames of calibration pose, which are dropped")


def read_clips(
    args: argparse.Namespace, paths: Sequence[str], others: Sequence[str | None] = (), contacts: str | None = None
) -> tuple[tuple[Clip, ...], Take]:
    """The clips, and the first one's file. `others` are further inputs that no output may replace.

    `contacts` is the file of `--contacts`, for a command that has one input.
    """
    from ..core.character import Character
    from ..core.correct.settings import Settings
    from ..core.edit.clip import Source, prepare_steps
    from ..core.formats.takes import edits_of
    from ..core.maths.progress import finish

    check_outputs([*paths, *others, contacts], [args.output, json_file(args)], BVH)
    takes = [read_input(args, path) for path in paths]
    sources = []
    for path, take in zip(paths, takes):
        try:
            edits = Detection(take, Settings(skip_frames=take.skip_frames), Character()).edits(contacts, edits_of(take))
        except GaitRigError as error:
            raise error.within(path) from None
        sources.append(Source(path, take.motion, edits, skip_frames=take.skip_frames))
    clips = finish(prepare_steps(sources))
    for path, take in zip(paths, takes):
        for warning in take.warnings:
            complain(f"warning: {path}: {warning}")
    return clips, takes[0]


def write_edit(
    args: argparse.Namespace, take: Take, result: Result, figures: Mapping[str, Any], lines: Sequence[str]
) -> None:
    """In the layout of `take`. `figures` join the JSON, and `lines` say the same in words."""
    from ..core.formats.bvh import write_bvh

    motion = result.motion
    write_bvh(args.output, motion, take.layout)
    sizes = {"frames": motion.frames, "frame_time_s": motion.frame_time_s, "unit_m": take.layout.unit_m}
    checked = result.report.of_edit()
    document = {"version": _JSON_VERSION, "output": args.output, **sizes, **figures, "report": checked.as_dict()}
    report(args, document, [*lines, "", *checked.lines(), "", f"Wrote {motion.frames} frames to {args.output}"])
