"""Where each foot lands, and a body that follows when those places move."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from ...anim.motion import Motion
from ...body.tracks import BALL, HEEL
from ...maths.rotations import UP, Array, about, norm, rotate, wrapped
from ...maths.signals import ease, frames_in, runs, smooth
from ..clip import Clip
from ..pelvis import moved, pelvis_of
from .feet import Feet, drops_m, flexions_rad, on_feet, straightest_rad, through_swings

_FOLLOWING_S = 0.18
_DEEPEST_LEGS = 0.25  # a footprint that needs a deeper lunge, or a higher step, is out of reach
_NEAREST_LEGS = 0.3
_MOST_TRIES = 40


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
    at, sides = np.array([one.flattest for one in held]), [one.side for one in held]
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
        changes[one.frames, one.side, :3] += rotate(about(UP, move[3]), rolled) - rolled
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
