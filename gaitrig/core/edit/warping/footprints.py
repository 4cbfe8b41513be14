"""Footprints: where each foot lands, a body that follows when they move, and the JSON file that keeps them."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...anim.motion import Motion
from ...body.parts import SIDES
from ...body.tracks import BALL, HEEL
from ...errors import FormatError, GaitRigError
from ...formats.files import StrPath, write_atomically
from ...formats.reading import check_header, is_number, json_file, reading
from ...gait.cycle import Cycle
from ...maths.rotations import UP, Array, from_axis_angle, norm, rotate, wrapped
from ...maths.signals import ease, frames_in, runs, smooth
from ..clip import Clip
from ..pelvis import moved, pelvis_of
from .feet import Feet, drops_m, flexions_rad, on_feet, straightest_rad, through_swings

_FOLLOWING_S = 0.18
_DEEPEST_LEGS = 0.25  # a footprint that needs a deeper lunge, or a higher step, is out of reach
_NEAREST_LEGS = 0.3
_MOST_TRIES = 40
_FORMAT, _VERSION = "gaitrig-footprints", 1
_KEYS = ("foot", "frame", "place_m", "heading_deg")
_MOST_MB = 4
_WHAT = "a list of footprints"
_AGAIN = "Write one with --write-footprints, and edit that"


@dataclass(frozen=True)
class Footprint:
    side: int  # 0 for left
    time_s: float  # some time in its stance
    place_m: tuple[float, float, float]  # under the ball of the foot; Z is above the floor
    heading_rad: float  # 0 where the toes point to -Y, growing as they turn left


@dataclass(frozen=True, eq=False)
class Stance:
    side: int
    frames: slice
    flattest: int  # the frame that shows its footprint


def stances(clip: Clip) -> list[Stance]:
    """In order of time."""
    soles, found = Feet.of(clip.motion, clip.body).soles_m(clip.body), []
    for side in (0, 1):
        for start, stop in runs(clip.touching[:, side]):
            heights = soles[start:stop, side, : BALL + 1, 2].max(1)
            flat = np.flatnonzero(heights < heights.min() + 0.003 * clip.body.size)
            found.append(Stance(side, slice(start, stop), start + int(flat[len(flat) // 2])))
    return sorted(found, key=lambda one: one.frames.start + one.frames.stop)


def places(clip: Clip, held: list[Stance]) -> Array:
    """(stances, 4): each footprint's X, Y, height and heading."""
    at, sides = np.array([one.flattest for one in held], int), [one.side for one in held]
    soles = Feet.of(clip.motion.take(at), clip.body).soles_m(clip.body)[np.arange(len(held)), sides]
    along = soles[:, BALL] - soles[:, HEEL]
    height = soles[..., 2].min(1) - clip.floor_m
    return np.column_stack([soles[:, BALL, :2], height, np.arctan2(along[:, 0], -along[:, 1])])


def with_moves(clip: Clip, held: list[Stance], asked: Mapping[int, Array]) -> tuple[Clip, Array]:
    """`asked` gives some stances a change of their `places`. One that is out of reach goes as far as it can.

    Also returns (frames, 2): how far the ground under each foot has risen.
    """
    body, moves = clip.body, np.zeros((len(held), 4))
    moves[list(asked)] = list(asked.values())
    homes, was, touching = places(clip, held), Feet.of(clip.motion, body), clip.touching
    straightest = straightest_rad(flexions_rad(clip.motion, body), 0.6)
    margin = frames_in(0.1, clip.motion.frame_time_s)
    for _ in range(_MOST_TRIES):
        moves[:, 3] = np.unwrap(wrapped(moves[:, 3]))
        motion, feet, risen = _following(clip, was, held, homes, moves)
        hard = (_out_of_reach(clip, motion, was, feet, straightest) & touching).any(1)
        if not hard.any():
            break
        near = [n for n in asked if hard[max(held[n].frames.start - margin, 0) : held[n].frames.stop + margin].any()]
        beside = np.pad(moves, [(1, 1), (0, 0)], "reflect")
        strain = ((beside[:-2] + beside[2:]) / 2 - moves)[near or list(asked), :3]
        worst = norm(strain) >= 0.7 * norm(strain).max()
        moves[near or list(asked), :3] += np.clip(norm(strain) / 3, 0.1, 0.9)[:, None] * strain * worst[:, None]
    return replace(clip, motion=on_feet(motion, body, feet, touching, straightest)), risen


def _following(clip: Clip, was: Feet, held: list[Stance], homes: Array, moves: Array) -> tuple[Motion, Feet, Array]:
    step_s, touching, balls = clip.motion.frame_time_s, clip.touching, was.soles_m(clip.body)[:, :, BALL]
    changes = np.zeros((clip.motion.frames, 2, 4))
    for one, home, move in zip(held, homes, moves):
        rolled = balls[one.frames, one.side] - home[:3]
        changes[one.frames, one.side] = move
        changes[one.frames, one.side, :3] += rotate(from_axis_angle(UP, move[3]), rolled) - rolled
    changes = through_swings(changes, touching, balls, step_s)
    risen, shifts = changes[..., 2], changes[..., :3].copy()
    for side in (0, 1):  # a foot goes up before the edge of a step, and down after it
        for start, stop in runs(~touching[:, side]):
            low, high = sorted(risen[[max(start - 1, 0), min(stop, len(risen) - 1)], side])
            share = (risen[start:stop, side] - low) / max(high - low, 1e-9)
            shifts[start:stop, side, 2] = low + (high - low) * (1 - (1 - np.clip(share, 0, 1)) ** 2)
    feet = was.turned(clip.body, changes[..., 3]).shifted(shifts)
    # The body keeps between its feet, and nearer to the one that bears it.
    weights = 0.5 + ease(smooth(touching * 1.0, 0.1 / step_s))[..., None]
    follow = smooth((changes * weights).sum(1) / weights.sum(1), _FOLLOWING_S / step_s)
    place = pelvis_of(clip.motion, clip.parts)[0]
    return moved(clip.motion, clip.parts, follow[:, 3], place, place + follow[:, :3]), feet, risen


def _out_of_reach(clip: Clip, motion: Motion, was: Feet, feet: Feet, straightest: Array) -> Array:
    leg_m, drops = clip.body.leg_m, drops_m(motion, clip.body, feet, straightest)
    before, after = (
        pelvis_of(one, clip.parts)[0][:, None, 2] - own.ankles_m[..., 2]
        for one, own in ((clip.motion, was), (motion, feet))
    )
    sunk = np.maximum(drops * clip.touching, 0).max(1, keepdims=True)
    return (drops > _DEEPEST_LEGS * leg_m) | (after - sunk < np.minimum(_NEAREST_LEGS * leg_m, before / 2))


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
                yaw = from_axis_angle(UP, homes[other, 3] - homes[own, 3])
                moves.setdefault(other, np.append(rotate(yaw, move[:3]), move[3]))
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


def write_footprints(path: StrPath, footprints: Sequence[Footprint], step_s: float, first_frame: int) -> None:
    """One to a line, for editing by hand. `first_frame` is the number of the clip's first."""
    rows = []
    for one in footprints:
        frame, place = first_frame + round(one.time_s / step_s), [round(part, 5) + 0.0 for part in one.place_m]
        rows.append(
            json.dumps(dict(zip(_KEYS, (SIDES[one.side], frame, place, round(math.degrees(one.heading_rad), 3)))))
        )
    head = f'{{"format": "{_FORMAT}", "version": {_VERSION}, "footprints": [\n  '
    write_atomically(path, [(head + ",\n  ".join(rows) + "\n]}\n").encode()])


def read_footprints(path: StrPath, step_s: float, first_frame: int) -> tuple[Footprint, ...]:
    with reading(path):
        rows = _rows(json_file(path, _MOST_MB, _WHAT, _AGAIN))
        return tuple(_footprint(row, f"footprint {n}", step_s, first_frame) for n, row in enumerate(rows, 1))


def _rows(document: Any) -> list[Any]:
    check_header(document, _FORMAT, _VERSION, _WHAT, _AGAIN)
    if not isinstance(rows := document.get("footprints"), list):
        raise FormatError('the file has no list of "footprints"', _AGAIN)
    return rows


def _footprint(row: Any, where: str, step_s: float, first_frame: int) -> Footprint:
    if not isinstance(row, dict) or set(row) != set(_KEYS):
        raise FormatError("its keys are wrong", f"Give it {', '.join(_KEYS)} and no others", place=where)
    foot, frame, place, heading = (row[key] for key in _KEYS)
    if foot not in SIDES:
        raise FormatError('its "foot" is neither of the two', 'Write "left" or "right"', place=where)
    if not isinstance(place, list) or len(place) != 3 or not all(map(is_number, place)):
        raise FormatError(
            'its "place_m" is not three numbers',
            "Write it as [X, Y, height], with decimal points and no thousands separators",
            place=where,
        )
    if not is_number(frame) or not is_number(heading):
        raise FormatError('its "frame" or its "heading_deg" is not a number', "Write it without quotes", place=where)
    time_s = (frame - first_frame) * step_s
    return Footprint(SIDES.index(foot), time_s, (place[0], place[1], place[2]), math.radians(heading))
