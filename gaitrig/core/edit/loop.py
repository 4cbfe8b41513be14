"""A clip's best cycle, closed in pose and velocity."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..anim.motion import Motion
from ..body.body import move_pelvis
from ..checks.quality import assess
from ..errors import GaitRigError
from ..gait.analysis import Analysis
from ..gait.ground import Ground
from ..maths.progress import Steps, finish, part
from ..maths.rotations import UP, Array, about, from_rotvec, inverse, multiply, norm, rotate, to_rotvec
from ..maths.signals import frames_in
from ..pipeline import Result
from .clip import Clip, planted_steps
from .cycles import best_cycle
from .pelvis import heading_rad, moved, pelvis_of
from .splice import Piece, chained, spliced

_SETTLING_S = 3.0  # of laps either side of the one that is kept
_LEAST_TRAVEL_M = 0.3  # of a lap with no stride: less is an idle's drift, more a slide or a roll
_MOST_FRAMES = 500_000


@dataclass(frozen=True, eq=False)
class Loop:
    result: Result  # its last frame repeats its first
    speed_m_s: float  # over the ground, also if it runs in place
    period_s: float
    strides: int  # in a lap


def loop(clip: Clip, repeat: int = 1, in_place: bool | None = None) -> Loop:
    """`repeat` laps in a straight line. It runs `in_place` by default only if the clip's source did."""
    return finish(loop_steps(clip, repeat, in_place))


def loop_steps(clip: Clip, repeat: int = 1, in_place: bool | None = None) -> Steps[Loop]:
    if repeat < 1:  # before the slow part
        raise GaitRigError(f"it cannot be repeated {repeat} times", "Give a number of 1 or more")
    piece, strides = best_cycle(clip)
    period, step_s, parts = piece.last - piece.first, clip.motion.frame_time_s, clip.parts
    if repeat > _MOST_FRAMES // period:
        raise GaitRigError(f"it cannot be repeated {repeat} times", f"Give a number from 1 to {_MOST_FRAMES // period}")
    yield 0.3
    laps = -(-frames_in(_SETTLING_S, step_s) // period)
    ends_m = pelvis_of(piece.clip.motion.take(np.array([piece.first, piece.last])), parts)[0][:, :2]
    travels = strides > 0 or bool(norm(ends_m[1] - ends_m[0]) > _LEAST_TRAVEL_M * clip.body.size)
    long, contacts = spliced([_straightened(piece, travels)] * (2 * laps + 1), turns=False)
    fixed = yield from part(planted_steps(clip, long, contacts), 0.3, 0.9)

    own, in_place = slice(laps * period, (laps + 1) * period + 1), clip.in_place if in_place is None else in_place
    start = pelvis_of(clip.motion.take(slice(1)), parts)[0]
    (before, _), (after, travel) = (
        _repeated(one.take(own), clip, start, repeat, travels, in_place) for one in (long, fixed.motion)
    )
    ground = Ground(clip.floor_m, None, -travel[:2] * in_place / (period * step_s))
    contacts = chained([(fixed.analysis.contacts, own.start, own.stop - 1)] * repeat, step_s)
    result = Result(after, Analysis(clip.body, ground, contacts), assess(before, after, clip.body, ground, contacts))
    return Loop(result, float(norm(travel)) / (period * step_s), period * step_s, strides)


def _straightened(piece: Piece, travels: bool) -> Piece:
    """With its turn taken out evenly, and its travel too unless it `travels`, so that no lap leads away."""
    motion, parts = piece.clip.motion, piece.clip.parts
    share = (np.arange(motion.frames) - piece.first) / (piece.last - piece.first)
    heading, place = heading_rad(motion, parts), pelvis_of(motion, parts)[0] * (1, 1, 0)
    back = (heading[piece.first] - heading[piece.last]) * (share - 0.5)
    path = np.cumsum(rotate(about(UP, back - np.gradient(back) / 2), np.diff(place, axis=0, prepend=place[:1])), axis=0)
    if not travels:
        path -= np.outer(share, path[piece.last] - path[piece.first])
    return replace(piece, clip=replace(piece.clip, motion=moved(motion, parts, back, place, path)))


def _repeated(
    lap: Motion, clip: Clip, start_m: Array, repeat: int, travels: bool, in_place: bool
) -> tuple[Motion, Array]:
    """Laps that are exactly alike, and the travel of one. What the correction left of a gap is spread over the lap."""
    period = lap.frames - 1
    share = np.arange(lap.frames)[:, None] / period
    gap = to_rotvec(multiply(lap.rotations[0], inverse(lap.rotations[-1])))
    place = pelvis_of(lap, clip.parts)[0]
    paths = {joint: path + share * (path[0] - path[-1]) for joint, path in lap.translations_m.items()}
    closed = replace(lap, rotations=multiply(from_rotvec(gap * share[..., None]), lap.rotations), translations_m=paths)
    at, travel = np.arange(repeat * period + 1), (place[-1] - place[0]) * (travels, travels, 0)
    shift = (start_m - place[0]) * (1, 1, 0) + np.outer(at / period * (not in_place), travel)
    return move_pelvis(closed.take(at % period), clip.parts, shift), travel
