"""The input file, and the flags that overrule what is inferred from it."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING

from ..core.errors import GaitRigError

if TYPE_CHECKING:
    from ..core.formats.bvh import Take


def add_input(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", metavar="IN.bvh", help="the capture")
    group = parser.add_argument_group("reading (inferred unless given)")
    group.add_argument("--unit", help="the file's unit: mm, cm, m, in, ft, or its length in metres")
    group.add_argument("--up", metavar="AXIS", help="the file's up axis: X, Y or Z, or a negative one as in --up=-Y")
    group.add_argument("--skip-frames", type=int, metavar="N", help="leading frames of calibration pose, left as is")


def read_input(args: argparse.Namespace) -> Take:
    from ..core.formats.bvh import read_bvh

    unit_m = None if args.unit is None else _unit_m(args.unit)
    return read_bvh(args.input, unit_m=unit_m, up=args.up, skip_frames=args.skip_frames)


def _unit_m(word: str) -> float:
    from ..core.formats.inference import UNITS_M

    try:
        return UNITS_M.get(word.lower()) or float(word)
    except ValueError:
        raise GaitRigError(f"there is no unit {word!r}", f"Give {', '.join(UNITS_M)} or a length in metres") from None
