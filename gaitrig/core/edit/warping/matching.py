"""Between the footprints that a user sees and the stances of a warped clip."""

from __future__ import annotations

import numpy as np

from ...body.parts import SIDES
from ...errors import GaitRigError
from ...gait.cycle import Cycle
from ...maths.rotations import UP, Array, about, rotate, wrapped
from ..clip import Clip
from .footprints import Footprint, Stance


def stance_at(held: list[Stance], one: Footprint, frame: int) -> int | None:
    """Retiming may move a short stance by a frame or two."""
    own = [
        (max(it.frames.start - frame, frame + 1 - it.frames.stop), n)
        for n, it in enumerate(held)
        if it.side == one.side
    ]
    gap, number = min(own, default=(np.inf, 0))
    return number if gap <= 2 else None


def moves_for(
    clip: Clip, asked: list[tuple[Footprint, list[int | None]]], homes: Array, relative: bool
) -> dict[int, Array]:
    """By stance. Each footprint comes with its own stance, and then with those that repeat it on other laps."""
    moves: dict[int, Array] = {}
    for one, (own, *others) in asked:
        what = f"the {SIDES[one.side]} foot"
        if own is None:
            cause = f"{what} is in the air at {one.time_s:.2f} s, where it has a footprint"
            raise GaitRigError(cause, "Make the footprints again from this take", source=clip.name)
        if own in moves:
            raise GaitRigError(f"{what} has two footprints at {one.time_s:.2f} s", "Remove one", source=clip.name)
        move = np.array([*one.place_m, one.heading_rad]) - (not relative) * homes[own] * [1, 1, 0, 1]
        move[3] = wrapped(move[3])
        moves[own] = move = move * (np.abs(move).max() > 2e-5)  # a file rounds its numbers
        for other in others:
            if other is not None:
                turn = about(UP, homes[other, 3] - homes[own, 3])
                moves.setdefault(other, np.append(rotate(turn, move[:3]), move[3]))
    return moves


def as_footprints(
    held: list[Stance], rows: Array, lead: int, cycle: Cycle | None, count: int, frame_s: float
) -> tuple[Footprint, ...]:
    """A stance across a loop's seam counts once."""
    found = []
    for one, (x, y, height, heading) in zip(held, rows.tolist()):
        middle = (one.frames.start + one.frames.stop - 1) // 2 - lead
        if 0 <= middle < (cycle.period if cycle else count):
            found.append(Footprint(one.side, middle * frame_s, (x, y, height * (abs(height) > 0.004)), heading))
    return tuple(found)
