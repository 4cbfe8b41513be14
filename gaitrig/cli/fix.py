"""`gaitrig fix`: plant the feet of a BVH file."""

from __future__ import annotations

import argparse
import json
from dataclasses import replace
from typing import TYPE_CHECKING

from ..core.correct.settings import LEVELS, Settings
from ..core.errors import GaitRigError
from ..core.formats.files import write_atomically
from .output import check_outputs, complain, say
from .reading import add_input, read_input

if TYPE_CHECKING:
    from ..core.formats.bvh import Take
    from ..core.motion import Motion
    from ..core.pipeline import Result

_JSON_VERSION = 1
_STDOUT = "-"


def add_parser(commands: argparse._SubParsersAction) -> argparse.ArgumentParser:
    parser = commands.add_parser(
        "fix",
        help="plant the feet of a BVH file",
        description="Plant the feet of a BVH file and report on it, before and after. Frames count from 0.",
    )
    parser.add_argument("-o", "--output", metavar="OUT.bvh", required=True, help="where to write the fixed take")
    parser.add_argument(
        "--json", nargs="?", const=_STDOUT, metavar="FILE", help="write the report as JSON (default: standard output)"
    )
    add_input(parser)
    add = parser.add_argument_group("correction").add_argument
    add(
        "--level",
        choices=LEVELS,
        default=Settings.level,
        help="global only scales and shifts the root's path; smooth also plants each step (default: %(default)s)",
    )
    add("--strength", type=float, default=Settings.strength, metavar="0..1", help="the share of the fix to apply")
    add("--feet", choices=("both", "left", "right"), default="both", help="the feet to plant (default: both)")
    add("--frames", type=int, nargs=2, metavar=("FIRST", "LAST"), help="fix only these, easing in and out")
    add("--cyclic", action=argparse.BooleanOptionalAction, help="keep a loop closed (default: if the take is one)")
    add("--denoise", action="store_true", help="first remove spikes and jitter")
    return parser


def run(args: argparse.Namespace) -> None:
    from ..core.formats.bvh import write_bvh
    from ..core.pipeline import fix

    settings = Settings(
        level=args.level,
        strength=args.strength,
        left=args.feet != "right",
        right=args.feet != "left",
        cyclic=args.cyclic,
        denoise=args.denoise,
    )
    json_files = [] if args.json in (None, _STDOUT) else [args.json]
    check_outputs(args.input, args.output, *json_files)
    take = read_input(args)
    try:
        range_s = _range_s(args.frames, take.motion) if args.frames else None
        result = fix(take.motion, replace(settings, range_s=range_s, skip_frames=take.skip_frames))
    except GaitRigError as error:
        raise error.within(args.input) from None
    write_bvh(args.output, result.motion, take.layout, original=take)

    notes = [note.rstrip(".") + "." for note in (*take.notes, *result.analysis.notes)]
    for warning in take.warnings:
        complain(f"warning: {args.input}: {warning}")
    if args.json == _STDOUT:
        say(*_json(args, take, result, notes).splitlines())
        return
    for path in json_files:
        write_atomically(path, [_json(args, take, result, notes).encode(), b"\n"])
    say(f"{args.input}: {take.motion.frames} frames at {1 / take.motion.frame_time_s:.4g} a second.", *notes, "")
    say(*result.report.lines(), "", f"Wrote {args.output}")


def _range_s(frames: list[int], motion: Motion) -> tuple[float, float]:
    first, last = frames
    if not 0 <= first < last < motion.frames:
        remedy = f"Give two frames from 0 to {motion.frames - 1}, the earlier first"
        raise GaitRigError(f"frames {first} to {last} are not a stretch of the take", remedy)
    return first * motion.frame_time_s, last * motion.frame_time_s


def _json(args: argparse.Namespace, take: Take, result: Result, notes: list[str]) -> str:
    document = {
        "version": _JSON_VERSION,
        "input": args.input,
        "output": args.output,
        "frames": take.motion.frames,
        "frame_time_s": take.motion.frame_time_s,
        "unit_m": take.layout.unit_m,
        "up": take.layout.up,
        "skip_frames": take.skip_frames,
        "notes": notes,
        "warnings": take.warnings,
        "report": result.report.as_dict(),
    }
    return json.dumps(document, indent=2)
