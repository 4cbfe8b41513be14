"""`gaitrig loop`: the best cycle of a take, closed."""

from __future__ import annotations

import argparse

from .contacts import add_contact_flags
from .editing import add_edit_flags, read_clips, write_edit


def add_parser(commands: argparse._SubParsersAction) -> argparse.ArgumentParser:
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


def run(args: argparse.Namespace) -> None:
    from ..core.edit.loop import loop

    (clip,), take = read_clips(args, [args.input], contacts=args.contacts)
    made = loop(clip, args.repeat, args.in_place)
    in_place = made.result.analysis.ground.in_place
    figures = {"speed_m_s": made.speed_m_s, "period_s": made.period_s, "strides": made.strides, "in_place": in_place}
    speed = f"{made.speed_m_s:.3f} m/s ({made.speed_m_s / take.layout.unit_m:.5g} of the file's units a second)"
    lines = [
        f"A lap is {made.strides} stride{'s' * (made.strides != 1)} in {made.period_s:.3f} s.",
        f"It runs in place; move it at {speed}." if in_place else f"It travels at {speed}.",
    ]
    write_edit(args, take, made.result, figures, lines)
