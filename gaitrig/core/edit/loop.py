"""Finds the stretch of a clip that best repeats, and closes it in pose and velocity."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..anim.motion import Motion, sampled
from ..body.body import Body, move_pelvis, track
from ..body.followers import attached
from ..body.parts import BodyMap
from ..correct.root_motion import RootPath, root_path
from ..errors import GaitRigError
from ..gait.analysis import Analysis
from ..gait.animal_gait import may_be_one_stride
from ..gait.contacts import Contact, contact_mask
from ..gait.cycle import find_cycle
from ..gait.ground import Ground
from ..maths.progress import Steps, finish, part
from ..maths.rotations import UP, Array, from_axis_angle, from_rotvec, inverse, multiply, norm, rotate, to_rotvec
from ..maths.signals import frames_in, smooth
from ..pipeline import Result
from .clip import Clip, assessed, planted_steps, with_root_motion
from .footing import LEAST_RISE_M, soles_m
from .pelvis import heading_rad, moved, pelvis_of
from .seams import calmest, features, least_apart
from .splice import Piece, chained, spliced

_SETTLING_S = 3.0  # of laps either side of the one that is kept
_LEAST_TRAVEL_M = 0.3  # of a lap with no stride: less is an idle's drift, more a slide or a roll
_LEAST_STRIDE_M = 0.12
_MOST_FRAMES = 500_000
_SHORTEST_S, _LONGEST_S, _SHORTEST_IDLE_S = 0.35, 6.0, 1.5
_SLOWEST_M_S = 0.3
_STANDING_SHARE = 0.8  # of the time, a foot is down
_LEAST_STEP_S = 0.1  # in the air
# As gaps of the pose metric: a radian of turning, a speed wholly unlike the clip's usual one, and a further stride.
_TURN_M, _PACE_M, _STRIDE_M = 0.15, 0.15, 0.01
_MOST_UNLIKE = 0.6  # a seam's gap, over the usual gap between the clip's frames
_MOST_UNLIKE_STRIDE = 0.8  # where the steps show a whole stride: a short take has no other, though its pace may change


@dataclass(frozen=True, eq=False)
class Loop:
    result: Result  # its last frame repeats its first
    speed_m_s: float  # over the ground, also if it runs in place
    period_s: float
    strides: int  # in a lap
    rise_m_s: float = 0.0  # on steps or a slope


def loop(clip: Clip, repeat: int = 1, in_place: bool | None = None) -> Loop:
    """`repeat` laps in a straight line. It runs `in_place` by default only if the clip's source did."""
    return finish(loop_steps(clip, repeat, in_place))


def loop_steps(clip: Clip, repeat: int = 1, in_place: bool | None = None) -> Steps[Loop]:
    if repeat < 1:  # before the slow part
        raise GaitRigError(f"it cannot be repeated {repeat} times", "Give a number of 1 or more")
    piece, strides = best_cycle(clip)
    period, step_s = piece.last - piece.first, clip.motion.frame_time_s
    if repeat > _MOST_FRAMES // period:
        raise GaitRigError(f"it cannot be repeated {repeat} times", f"Give a number from 1 to {_MOST_FRAMES // period}")
    yield 0.3
    laps = -(-frames_in(_SETTLING_S, step_s) // period)
    travels = goes_somewhere(piece, strides)
    long, contacts, unedited = spliced([_straightened(piece, travels)] * (2 * laps + 1), turns=False)
    fixed = yield from part(planted_steps(clip, long, contacts, unedited), 0.3, 0.9)

    own, in_place = slice(laps * period, (laps + 1) * period + 1), clip.in_place if in_place is None else in_place
    # On steps or a slope the lap stays where the take has it, so that it still fits them.
    first = piece.clip.motion.take(np.array([piece.first])) if clip.uneven else clip.motion.take(slice(1))
    start, kept = pelvis_of(first, clip.parts)[0], [one.take(own) for one in (long, fixed.motion)]
    rise_m = lap_rise_m(kept[0], clip.body) if clip.uneven else 0.0
    climbs = bool(rise_m)
    kept = [move_pelvis(one, clip.parts, -laps * rise_m * UP) for one in kept] if climbs else kept
    # Ground that sinks as it passes cannot be described, so a climb is judged before its travel is taken out.
    stays = in_place and not clip.uneven
    (before, _), (after, travel) = (repeated(one, clip.parts, start, repeat, travels, stays, climbs) for one in kept)
    contacts = chained([(fixed.analysis.contacts, own.start, own.stop - 1)] * repeat, step_s)
    treadmill_m_s = -travel[:2] * in_place / (period * step_s)
    ground = clip.ground_under(after, contacts) if clip.uneven else Ground(clip.floor_m, None, treadmill_m_s)
    report = assessed(before, replace(clip, motion=after, contacts=contacts), ground)
    if in_place and clip.uneven:
        after = repeated(kept[1], clip.parts, start, repeat, travels, True, climbs)[0]
        ground = Ground(float(soles_m(after, clip.body).min()), None, treadmill_m_s)
    result = Result(attached(after, clip.character.followers), Analysis(clip.body, ground, contacts), report)
    path = _even_climb(result, travel[2] / period) if ground.uneven and clip.root is not None else None
    speed_m_s, rise_m_s = np.array([norm(travel[:2]), travel[2]]) / (period * step_s)
    return Loop(with_root_motion([clip], result, path), float(speed_m_s), period * step_s, strides, float(rise_m_s))


def lap_rise_m(lap: Motion, body: Body) -> float:
    """0 if it is too little for a step or a slope."""
    rise_m = float(np.diff(pelvis_of(lap.take(np.array([0, -1])), body.parts)[0][:, 2])[0])
    return rise_m if abs(rise_m) > LEAST_RISE_M * body.size else 0.0


def _even_climb(laps: Result, rise_m: float) -> RootPath:
    """A root that rises so much on every frame. The feet show no ground beyond the ends, where laps must meet."""
    path, heights_m = root_path(laps.motion, laps.analysis), rise_m * np.arange(laps.motion.frames)
    heights_m += np.median(path.places_m[:, 2] - heights_m)
    return replace(path, places_m=np.column_stack([path.places_m[:, :2], heights_m]))


def rough_lap(piece: Piece, strides: int, start: int) -> tuple[Motion, tuple[Contact, ...]]:
    """One closed lap from that frame of the piece on, and its contacts, for a caller that plants it."""
    period, travels, clip = piece.last - piece.first, goes_somewhere(piece, strides), piece.clip
    long, contacts, _ = spliced([_straightened(piece, travels)] * 4, turns=False)
    lap = long.take(slice(period + start, 2 * period + start + 1))
    climbs = clip.uneven and bool(lap_rise_m(lap, clip.body))
    own = chained([(contacts, period + start, 2 * period + start)], lap.frame_time_s)
    return repeated(lap, clip.parts, np.zeros(3), 1, travels, False, climbs)[0], own


def goes_somewhere(piece: Piece, strides: int) -> bool:
    """Whether a lap travels, or only drifts as an idle does, even one that shuffles its feet."""
    ends_m = pelvis_of(piece.clip.motion.take(np.array([piece.first, piece.last])), piece.clip.parts)[0][:, :2]
    return bool(norm(ends_m[1] - ends_m[0]) > (_LEAST_STRIDE_M if strides else _LEAST_TRAVEL_M) * piece.clip.body.size)


def _straightened(piece: Piece, travels: bool) -> Piece:
    """With its turn taken out evenly, and its travel too unless it `travels`, so that no lap leads away."""
    motion, parts = piece.clip.motion, piece.clip.parts
    share = (np.arange(motion.frames) - piece.first) / (piece.last - piece.first)
    heading, place = heading_rad(motion, parts), pelvis_of(motion, parts)[0] * (1, 1, 0)
    back = (heading[piece.first] - heading[piece.last]) * (share - 0.5)
    path = np.cumsum(
        rotate(from_axis_angle(UP, back - np.gradient(back) / 2), np.diff(place, axis=0, prepend=place[:1])), axis=0
    )
    if not travels:
        path -= np.outer(share, path[piece.last] - path[piece.first])
    return replace(piece, clip=replace(piece.clip, motion=moved(motion, parts, back, place, path)))


def repeated(
    lap: Motion, parts: BodyMap, start_m: Array, repeat: int, travels: bool, in_place: bool, climbs: bool = False
) -> tuple[Motion, Array]:
    """Laps that are exactly alike, and the travel of one. What the correction left of a gap is spread over the lap."""
    period = lap.frames - 1
    share = np.arange(lap.frames)[:, None] / period
    gap = to_rotvec(multiply(lap.rotations[0], inverse(lap.rotations[-1])))
    place = pelvis_of(lap, parts)[0]
    paths = {joint: path + share * (path[0] - path[-1]) for joint, path in lap.translations_m.items()}
    closed = replace(lap, rotations=multiply(from_rotvec(gap * share[..., None]), lap.rotations), translations_m=paths)
    at, travel = np.arange(repeat * period + 1), (place[-1] - place[0]) * (travels, travels, climbs)
    shift = (start_m - place[0]) * (1, 1, 0) + np.outer(at / period * (not in_place), travel)
    return move_pelvis(closed.take(at % period), parts, shift), travel


def best_cycle(clip: Clip, *, rough: bool = False) -> tuple[Piece, int]:
    """The piece whose last frame is most like its first, and its strides: none if the clip takes no steps.

    Seams are tried out planted, unless the choice may be `rough`.
    """
    step_s, size = clip.motion.frame_time_s, clip.body.size
    place = pelvis_of(clip.motion, clip.parts)[0][:, :2]
    speed = norm(np.gradient(smooth(place, 0.3 / step_s), axis=0))
    usual = max(float(np.percentile(speed, 70)), _SLOWEST_M_S * size * step_s)
    # A walk from a stand to a stand also ends as it begins, but its stride is what is wanted.
    stops = speed[0] < usual / 2 < speed.max() / 2
    if not stops and (own := find_cycle(clip.motion, clip.parts, None)):
        laps = chained([(clip.contacts, 0, own.period)] * 3, step_s)
        motion = replace(own, margin=own.period).unrolled(clip.motion, clip.parts).take(slice(3 * own.period + 1))
        whole = replace(clip, motion=motion, contacts=laps)
        return Piece(whole, own.period, 2 * own.period), int(
            np.diff(_steps(whole)[[own.period, 2 * own.period]], axis=0).min()
        )

    rows, steps = features(clip), _steps(clip)
    walks, pace = bool(steps[-1].min() > 0), np.abs(speed / usual - 1)
    length, costs, firsts = _best_laps(clip, rows, steps, pace if walks else None)
    if not firsts and clip.parts.is_animal:
        if clip.touching.mean() > _STANDING_SHARE:  # it only shifts its many feet
            length, costs, firsts = _best_laps(clip, rows, steps, None)
        if not firsts and steps.max() == 1 and may_be_one_stride(track(clip.motion, clip.body)):
            return Piece(clip, 0, clip.motion.frames - 1), 1
    if not firsts:
        remedy = "Use a take with a whole stride or more, in which the motion comes round again"
        raise GaitRigError("no stretch of it ends as it begins", remedy, source=clip.name)
    chosen, blur_s = calmest(
        [(Piece(clip, first, first + length),) * 2 for first in firsts], costs[firsts], rough=rough
    )
    first = firsts[chosen]
    piece = replace(_between_frames(clip, rows, first, length), blur_s=blur_s)
    return piece, int(steps[first + length, 0] - steps[first, 0])


def _best_laps(clip: Clip, rows: Array, steps: Array, odd_pace: Array | None) -> tuple[int, Array, list[int]]:
    """The best length, its cost from each frame, and the frames worth a try. Only a gait has an `odd_pace`."""
    step_s, size, frames = clip.motion.frame_time_s, clip.body.size, clip.motion.frames
    heading, walks = heading_rad(clip.motion, clip.parts), odd_pace is not None
    odd = np.zeros(frames) if odd_pace is None else odd_pace
    turned = np.cumsum(np.abs(np.gradient(smooth(heading, 0.5 / step_s))))
    strayed = np.cumsum(odd)
    shortest = frames_in(_SHORTEST_S if walks else min(_SHORTEST_IDLE_S, clip.motion.duration_s / 2), step_s)
    least_m, best = np.inf, (0, np.full(1, np.inf))
    for length in range(max(shortest, 3), min(frames_in(_LONGEST_S, step_s), frames - 1) + 1):
        gaps, taken = norm(rows[length:] - rows[:-length]), steps[length:] - steps[:-length]
        unsteady = (strayed[length:] - strayed[:-length]) / length + odd[:-length]
        costs = gaps + size * (
            _TURN_M * (turned[length:] - turned[:-length]) + _PACE_M * unsteady + _STRIDE_M * taken[:, 0]
        )
        # A cut within a landing may count that step on both sides, or on neither.
        costs[(taken != taken[:, :1]).any(1) | ((taken[:, 0] == 0) & walks)] = np.inf
        if costs.min() < least_m:
            least_m, best = costs.min(), (length, costs)
    length, costs = best
    usual_m = np.sqrt(2 * rows.var(0).sum())
    seams_m = {first: norm(rows[first + length] - rows[first]) for (first,) in least_apart(costs, step_s)}
    firsts = [first for first, gap_m in seams_m.items() if gap_m < max(_MOST_UNLIKE * usual_m, 0.05 * size)]
    if walks and not firsts:
        firsts = [first for first, gap_m in seams_m.items() if gap_m < _MOST_UNLIKE_STRIDE * usual_m]
    return length, costs, firsts


def _steps(clip: Clip) -> Array:
    """(frames, feet): how often each foot has landed or, in a crawl, each knee."""
    grid, knees = (clip.motion.frames, clip.motion.frame_time_s), ("left_knee", "right_knee")
    kneels = contact_mask(clip.contacts, *grid, effectors=knees).any(1, keepdims=True)
    touching = clip.touching
    if kneels.any() and knees[0] in clip.parts.other_sites:
        touching = np.where(kneels, contact_mask(clip.contacts, *grid, ("plant",), knees), touching)
    at = np.arange(len(touching))[:, None]
    last_down = np.maximum.accumulate(np.where(touching, at, -len(touching)), axis=0)
    lands = touching[1:] & ((at[1:] - last_down[:-1] - 1) * clip.motion.frame_time_s >= _LEAST_STEP_S) & ~touching[:-1]
    return np.cumsum(np.pad(lands, ((1, 0), (0, 0))), axis=0)


def _between_frames(clip: Clip, rows: Array, first: int, length: int) -> Piece:
    """A stride is no whole number of frames, so it is stretched to the nearest."""
    last, frames = first + length, clip.motion.frames
    along = (rows[min(last + 1, frames - 1)] - rows[last - 1]) / (min(last + 1, frames - 1) - last + 1)
    more = np.clip((rows[first] - rows[last]) @ along / (along @ along + 1e-12), -0.5, min(0.5, frames - 1 - last))
    scale = (length + more) / length
    lead, trail = int(min(first / scale, length)), int(min((frames - 1 - first) / scale + 1e-9, 2 * length))
    motion, step_s = sampled(clip.motion, first + scale * np.arange(-lead, trail + 1)), clip.motion.frame_time_s

    def then_s(time_s: float) -> float:
        return round((time_s / step_s - first) / scale + lead) * step_s

    contacts = tuple(one.retimed(then_s) for one in clip.contacts)
    return Piece(replace(clip, motion=motion, contacts=contacts), lead, lead + length)
