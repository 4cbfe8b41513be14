"""`gaitrig follow`: takes along a path."""

from __future__ import annotations

import argparse

from ..core.errors import GaitRigError
from .editing import add_edit_flags, read_clips, write_edit

_RADII_M = 0.1, 150.0


def add_parser(commands: argparse._SubParsersAction) -> argparse.ArgumentParser:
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


def run(args: argparse.Namespace) -> None:
    from ..core.edit.following.follow import circle_from, follow
    from ..core.edit.following.path import FloorPath
    from ..core.formats.floor_path import read_points_m

    path = None
    if args.path is not None:
        try:
            path = FloorPath.through(read_points_m(args.path, args.encoding))
        except GaitRigError as error:
            raise error.within(args.path) from None
    elif not _RADII_M[0] <= abs(args.circle) <= _RADII_M[1]:
        remedy = "Give a radius from {:g} to {:g} m".format(*_RADII_M)
        raise GaitRigError(f"a circle of radius {args.circle:g} m cannot be followed", remedy, source="--circle")
    clips, take = read_clips(args, args.inputs, [args.path])
    made = follow(clips, path or circle_from(clips[0], args.circle))
    figures = {name: getattr(made, name) for name in ("length_m", "worst_m", "worst_s", "seams", "notes")}
    figures["clips"] = [{"input": name, "used_s": used_s} for name, used_s in zip(args.inputs, made.seconds)]
    write_edit(args, take, made.result, figures, [*made.lines(), *made.notes])
