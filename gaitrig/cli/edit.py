"""`gaitrig blend`, `loop`, `join`, `mirror`, `trim` and `follow`, and what these edits share with `warp`."""

from __future__ import annotations

import argparse
import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

from ..core.errors import GaitRigError
from .inputs import add_contact_flags, add_reading, naming, ordinary, read_input, recovered
from .output import add_output_flags, check_outputs, json_file, report, warn

if TYPE_CHECKING:
    from ..core.body.rehanging import Rehanging
    from ..core.edit.analysed import Analysed
    from ..core.edit.clip import Clip, Source
    from ..core.formats.take import Take
    from ..core.pipeline import Result


_JSON_VERSION = 1
_RADII_M = 0.1, 150.0


def add_edit_flags(parser: argparse.ArgumentParser) -> None:
    add_output_flags(parser, "the BVH file to write")
    add_reading(parser, "leading frames of calibration pose, which are dropped")


def read_clips(
    args: argparse.Namespace, paths: Sequence[str], others: Sequence[str | None] = (), contacts: str | None = None
) -> tuple[tuple[Clip, ...], Take, Rehanging]:
    """The clips, the first one's file, and the way back from its clip to that file's parents.

    `others` are further inputs that no output may replace.
    `contacts` is the file of `--contacts`, for a command that has one input.
    """
    from ..core.edit.clip import prepare_steps
    from ..core.maths.progress import finish

    sources, takes, rehanging = _read_sources(args, paths, others, contacts)
    clips = finish(prepare_steps(sources))
    for path, take in zip(paths, takes):
        warn(path, take.warnings)
    return clips, takes[0], rehanging


def _read_analysed(args: argparse.Namespace) -> tuple[Analysed, Take, Rehanging]:
    from ..core.edit.analysed import as_it_is_steps
    from ..core.maths.progress import finish

    (source,), (take,), rehanging = _read_sources(args, [args.input], (), args.contacts)
    found = finish(as_it_is_steps(source))
    warn(args.input, take.warnings)
    return found, take, rehanging


def _read_sources(
    args: argparse.Namespace, paths: Sequence[str], others: Sequence[str | None], contacts: str | None
) -> tuple[list[Source], list[Take], Rehanging]:
    from ..core.correct.settings import Settings
    from ..core.edit.clip import Source
    from ..core.formats.table import written_suffix
    from ..core.stored_contacts import check_no_objects, listed_edits

    check_outputs([*paths, *others, contacts], [args.output, json_file(args)], written_suffix(args.output))
    takes = [recovered(read_input(args, path)) for path in paths]
    sources, rehangings = [], []
    for path, take in zip(paths, takes):
        with naming(path):
            own, settings = ordinary(args, take, None), Settings(skip_frames=take.skip_frames)
            edits = listed_edits(contacts, replace(take, motion=own.motion), settings, own.character)
            check_no_objects(edits, take.motion.frame_time_s)
        sources.append(Source(path, own.motion, edits, character=own.character, skip_frames=take.skip_frames))
        rehangings.append(own.rehanging)
    return sources, takes, rehangings[0]


def write_edit(
    args: argparse.Namespace,
    take: Take,
    rehanging: Rehanging,
    result: Result,
    metrics: Mapping[str, Any],
    lines: Sequence[str],
) -> None:
    """In the layout of `take`. `metrics` join the JSON, and `lines` say the same in words."""
    from ..core.formats.table import write_take
    from ..core.formats.take import Take

    motion = rehanging.undone(result.motion)
    write_take(args.output, Take(motion, take.layout))
    sizes = {"frames": motion.frames, "frame_time_s": motion.frame_time_s, "unit_m": take.layout.unit_m}
    checked = result.report.of_edit()
    document = {"version": _JSON_VERSION, "output": args.output, **sizes, **metrics, "report": checked.as_dict()}
    report(args, document, [*lines, "", *checked.lines(), "", f"Wrote {motion.frames} frames to {args.output}"])


def add_blend(commands: argparse._SubParsersAction) -> argparse.ArgumentParser:
    parser = commands.add_parser(
        "blend",
        help="mix walks and runs by weight",
        description="Mix the takes' gaits, step for step, on the skeleton of the first.",
    )
    add = parser.add_argument
    add("inputs", nargs="+", metavar="IN", help="BVH or .gait files")
    add(
        "--weights",
        nargs="+",
        type=float,
        metavar="W",
        help="one for each file; only their ratios count (default: all alike)",
    )
    add("--seconds", type=float, metavar="S", help="the length (default: the takes' own, and four strides or more)")
    add_edit_flags(parser)
    return parser


def run_blend(args: argparse.Namespace) -> None:
    from ..core.edit.blending.blend import blend, frames_for, shares_of

    weights = args.weights or [1.0] * len(args.inputs)
    shares_of(weights, len(args.inputs))  # before the slow part
    if args.seconds is not None:
        frames_for(args.seconds, 1.0)
    clips, take, rehanging = read_clips(args, args.inputs)
    made = blend(clips, weights, args.seconds)
    metrics = {
        "shares": made.shares,
        "speed_m_s": made.speed_m_s,
        "cadence_steps_min": made.cadence_steps_min,
        "turning_deg_s": math.degrees(made.turning_rad_s),
    }
    lines = [f"{share:4.0%}  {path}" for share, path in zip(made.shares, args.inputs)]
    write_edit(args, take, rehanging, made.result, metrics, [*lines, f"{made.summary}."])


def add_loop(commands: argparse._SubParsersAction) -> argparse.ArgumentParser:
    parser = commands.add_parser(
        "loop",
        help="make a seamless cycle from a take",
        description="Close the best cycle of whole strides, and report its speed. Its last frame repeats its first.",
    )
    add = parser.add_argument
    add("input", metavar="IN", help="a BVH or .gait file")
    add("--repeat", type=int, default=1, metavar="N", help="laps to write (default: 1)")
    add("--in-place", action=argparse.BooleanOptionalAction, help="take out the travel (default: if IN has none)")
    add_contact_flags(parser)
    add_edit_flags(parser)
    return parser


def run_loop(args: argparse.Namespace) -> None:
    from ..core.edit.loop import loop

    (clip,), take, rehanging = read_clips(args, [args.input], contacts=args.contacts)
    made = loop(clip, args.repeat, args.in_place)
    in_place = made.result.analysis.ground.in_place
    metrics = {"speed_m_s": made.speed_m_s, "period_s": made.period_s, "strides": made.strides, "in_place": in_place}
    metrics["rise_m_s"] = made.rise_m_s
    speed = f"{made.speed_m_s:.3f} m/s ({made.speed_m_s / take.layout.unit_m:.5g} of the file's units a second)"
    lines = [
        f"A lap is {made.strides} stride{'s' * (made.strides != 1)} in {made.period_s:.3f} s.",
        f"It runs in place; move it at {speed}." if in_place else f"It travels at {speed}.",
    ]
    if made.rise_m_s:
        lines.append(f"It {'climbs' if made.rise_m_s > 0 else 'descends'} {abs(made.rise_m_s):.3f} m a second.")
    write_edit(args, take, rehanging, made.result, metrics, lines)


def add_join(commands: argparse._SubParsersAction) -> argparse.ArgumentParser:
    parser = commands.add_parser(
        "join",
        help="join takes at their best-matching frames",
        description="Join takes in order, on the first one's skeleton. Frames count from 0, after any T-pose.",
    )
    parser.add_argument("inputs", nargs="+", metavar="IN", help="two or more BVH or .gait files")
    add_edit_flags(parser)
    return parser


def run_join(args: argparse.Namespace) -> None:
    from ..core.edit.join import join

    clips, take, rehanging = read_clips(args, args.inputs)
    made = join(clips)
    lines = [
        f"Frame {seam.frame}: from frame {seam.leaves} of {one} to frame {seam.enters} of {other}, "
        f"{1000 * seam.gap_m:.0f} mm apart."
        for seam, one, other in zip(made.seams, args.inputs, args.inputs[1:])
    ]
    write_edit(args, take, rehanging, made.result, {"seams": [asdict(seam) for seam in made.seams]}, lines)


def add_mirror(commands: argparse._SubParsersAction) -> argparse.ArgumentParser:
    parser = commands.add_parser(
        "mirror",
        help="exchange a take's left and right",
        description="Exchange left and right, in the motion and in its contacts. It starts where the take does.",
    )
    parser.add_argument("input", metavar="IN", help="a BVH or .gait file")
    add_contact_flags(parser)
    add_edit_flags(parser)
    return parser


def run_mirror(args: argparse.Namespace) -> None:
    from ..core.edit.mirror import mirror

    found, take, rehanging = _read_analysed(args)
    with naming(args.input):
        result = mirror(found)
    write_edit(args, take, rehanging, result, {}, ["Left and right are exchanged."])


def add_trim(commands: argparse._SubParsersAction) -> argparse.ArgumentParser:
    parser = commands.add_parser(
        "trim",
        help="keep a stretch of a take",
        description="Keep a stretch of a take as it is, with its contacts. Frames are those of IN, from 0.",
    )
    add = parser.add_argument
    add("input", metavar="IN", help="a BVH or .gait file")
    add("--frames", type=int, nargs=2, metavar=("FIRST", "LAST"), required=True, help="the first and last to keep")
    add_contact_flags(parser)
    add_edit_flags(parser)
    return parser


def run_trim(args: argparse.Namespace) -> None:
    from ..core.edit.trim import trim

    found, take, rehanging = _read_analysed(args)
    skipped = take.motion.frames - found.motion.frames
    result, first = trim(found, args.frames[0], args.frames[1], skipped), max(args.frames[0], skipped)
    last = first + result.motion.frames - 1
    write_edit(args, take, rehanging, result, {"first": first, "last": last}, [f"Frames {first} to {last} are kept."])


def add_follow(commands: argparse._SubParsersAction) -> argparse.ArgumentParser:
    parser = commands.add_parser(
        "follow",
        help="walk or run along a path",
        description="Go along a path with the takes' own steps and turns, bent where they do not fit.",
    )
    parser.add_argument(
        "inputs", nargs="+", metavar="IN", help="BVH or .gait files; the result has the first one's skeleton"
    )
    add = parser.add_mutually_exclusive_group(required=True).add_argument
    add("--path", metavar="FILE", help="text or CSV, a point a line: X and Y in metres, as Blender shows them")
    add("--circle", type=float, metavar="R", help="once round a circle of R metres radius; negative turns right")
    add_edit_flags(parser)
    return parser


def run_follow(args: argparse.Namespace) -> None:
    from ..core.edit.following.follow import circle_from, follow
    from ..core.edit.following.path import FloorPath
    from ..core.formats.floor_path import read_points_m

    path = None
    if args.path is not None:
        with naming(args.path):
            path = FloorPath.through(read_points_m(args.path, args.encoding))
    elif not _RADII_M[0] <= abs(args.circle) <= _RADII_M[1]:
        remedy = "Give a radius from {:g} to {:g} m".format(*_RADII_M)
        raise GaitRigError(f"a circle of radius {args.circle:g} m cannot be followed", remedy, source="--circle")
    clips, take, rehanging = read_clips(args, args.inputs, [args.path])
    made = follow(clips, path or circle_from(clips[0], args.circle))
    metrics = {name: getattr(made, name) for name in ("length_m", "worst_m", "worst_s", "seams", "notes")}
    metrics["clips"] = [{"input": name, "used_s": used_s} for name, used_s in zip(args.inputs, made.seconds)]
    write_edit(args, take, rehanging, made.result, metrics, [*made.lines(), *made.notes])
