"""Which way is up, from the body's motion.

Two witnesses are heard. Balance: on any ground, the line from the support to the centre of mass is vertical on average.
The floor: resting feet lie in one plane. If both lean alike the world is tilted; a floor that leans alone is a slope.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..anim.kinematics import few_poses
from ..anim.motion import Motion
from ..body.parts import BodyMap
from ..maths.rotations import GRAVITY_M_S2, UP, Array, angle_between, between, cross, dot, norm, reject, rotate, unit
from ..maths.signals import frames_in, rate, running_min, smooth, weighted_median
from .stick import Stick

_GLANCE_FRAMES, _END_FRAMES, _STEP_S, _MOST_FRAMES = 40, 15, 1 / 30, 3000
_SEEN_RAD, _LEAST_RAD, _STEEP_RAD, _LYING_RAD = np.radians([3.0, 3.5, 20.0, 60.0])
_STILL_M_S, _LOW_M, _CLEAR_M = 0.25, 0.05, 0.12
_SHORTEST_S, _STANDING_S, _STANDING_SHARE = 0.5, 0.12, 0.3
_RESTING_M_S, _RESTING_SHARE, _OVERHEAD_M = 0.12, 0.1, 0.25
# Standard errors: of balance along and across the body, and of a sole's pitch and roll against the zero pose's.
_BALANCE_RAD, _SOLE_RAD = np.radians([2.5, 1.5]), np.radians([6.0, 4.0])
_HEIGHT_M, _SIDES_M, _DRIFT_RAD = 0.008, 0.006, np.radians(0.7)  # of a foothold, between two feet, of a whole floor
_FOOTHOLD_S, _VAGUE_RAD, _DOUBT_RAD = 0.6, np.radians(5), np.radians(10)
_AGREE, _PROOF = 9.0, 12.0  # squared standard errors


@dataclass(frozen=True, eq=False)
class _Witness:
    lean: Array  # (2,): of up, along the two level axes of the guess
    weight: Array  # (2, 2): the inverse of its covariance

    def misfit(self, lean: Array) -> float:
        return float((lean - self.lean) @ self.weight @ (lean - self.lean))

    def quarrel(self, other: _Witness) -> float:
        lean = (self + other).lean
        return self.misfit(lean) + other.misfit(lean)

    def __add__(self, other: _Witness) -> _Witness:
        weight = self.weight + other.weight
        return _Witness(np.linalg.solve(weight, self.weight @ self.lean + other.weight @ other.lean), weight)


@dataclass(frozen=True, eq=False)
class _Verdict:
    up: Array
    agreed: bool  # by both witnesses; otherwise it is balance's alone
    for_balance: float  # how much better than Z it suits each, in squared standard errors
    for_floor: float
    standing: float  # the share of the take that gave evidence
    resting_m_s: float  # the usual speed of a foot that bears weight

    @property
    def tilt_rad(self) -> float:
        return float(angle_between(self.up, UP))


def find_up(motion: Motion, parts: BodyMap, *, from_camera: bool = False) -> Array | None:
    """The true up, or None unless the take proves that it is not Z. Of a take `from_camera`, less proof is asked."""
    if (
        len(parts.legs) != 2
        or parts.is_animal
        or not (from_camera or (motion.duration_s > _SHORTEST_S and _leans(motion, parts)))
    ):
        return None
    every = max(1, frames_in(_STEP_S, motion.frame_time_s))
    stick = Stick.of(motion.take(slice(0, every * _MOST_FRAMES, every)), parts)
    stick = replace(stick, frame_time_s=every * motion.frame_time_s)
    flat, line = _zero_pose_up(motion, parts), _body_line(stick)
    best = _heard(stick, UP, flat)
    if not (best and best.agreed and best.tilt_rad < _STEEP_RAD):
        if _lies(stick, line, from_camera):
            return None
        if from_camera and (pushed := _over_hands_and_feet(stick)) is not None:
            return pushed if angle_between(pushed, UP) > _STEEP_RAD / 2 else None
        # Whoever falls or gets up stands at one end.
        guesses = [line, *(_body_line(stick, end) for end in (slice(_END_FRAMES), slice(-_END_FRAMES, None)))]
        verdicts = [one for one in (best, *(_heard(stick, guess, flat) for guess in guesses)) if one]
        best = max(verdicts, key=lambda one: one.standing * (1 + one.agreed), default=None)
        if not best and from_camera and line[2] < np.cos(np.pi / 4):  # it never stands, so only the axis can be told
            return np.sign(line) * (np.abs(line) == np.abs(line).max())
    return best.up if best and _is_proved(best, stick, from_camera) else None


def _is_proved(verdict: _Verdict, stick: Stick, from_camera: bool) -> bool:
    for_both, steep = verdict.for_balance + verdict.for_floor, verdict.tilt_rad > _STEEP_RAD
    was_m, now_m = (np.ptp(stick.floor_m(up)) / stick.size for up in (UP, verdict.up))
    if now_m > was_m + _LOW_M and was_m < _LOW_M:  # the floor is level as it is
        return False
    if from_camera:
        return steep or (verdict.for_balance > (0 if verdict.agreed else _PROOF / 2) and for_both > _PROOF / 2)
    if steep and _travels(stick, verdict.up):
        return verdict.agreed or verdict.standing > _STANDING_SHARE
    if verdict.resting_m_s > _RESTING_M_S + _RESTING_SHARE * _pace_m_s(stick):  # it glides, or treads water
        return False
    both = verdict.agreed and verdict.for_balance > 1 and verdict.for_floor > 0.2
    return both and for_both > _PROOF and verdict.tilt_rad > _LEAST_RAD


def _heard(stick: Stick, up: Array, flat: Array | None) -> _Verdict | None:
    """From a guess of `up`. None if the body hardly stands then."""
    for _ in range(3):
        support, speeds_m_s = _support(stick, up)
        standing = np.minimum(support.sum(1), 1) * stick.stretch
        if standing.sum() * stick.frame_time_s < _STANDING_S or _on_feet(stick, up).mean() < _STANDING_SHARE:
            return None
        axes = _level_axes(stick, up, standing)
        given = axes[:2] @ UP / max(axes[2] @ UP, 0.1)
        balance, plane = _balance(stick, axes, support, standing), _plane(stick, axes, support)
        soles = None if flat is None else _soles(stick, axes, support, flat)
        floor: _Witness | None = plane + soles if soles else plane
        if floor and balance.quarrel(floor) < _AGREE:
            best = balance + floor
        else:  # stairs lie in no level plane, but their treads do
            treads = soles and plane.misfit(given) > _AGREE and balance.quarrel(soles) < _AGREE / 2
            floor = soles if treads else None
            best = (
                balance + floor if floor and floor.quarrel(plane) > _AGREE else balance
            )  # on a slope they lie with it
        up = unit(np.append(best.lean, 1.0) @ axes)
    gains = [one.misfit(given) - one.misfit(best.lean) if one else 0.0 for one in (balance, floor)]
    resting_m_s = weighted_median(speeds_m_s.ravel(), support.ravel())
    return _Verdict(up, floor is not None, gains[0], gains[1], float(standing.mean()), resting_m_s)


def _leans(motion: Motion, parts: BodyMap) -> bool:
    """At a glance, which is all that most takes cost."""
    frames = (np.arange(_GLANCE_FRAMES) * 0.618034 % 1 * motion.frames).astype(int)  # in step with no gait
    return bool(angle_between(_body_line(Stick.of(motion.take(frames), parts)), UP) > _SEEN_RAD)


def _body_line(stick: Stick, frames: slice = slice(None)) -> Array:
    return unit((stick.centre_m - (stick.ankles_m + stick.balls_m).mean(1) / 2)[frames].mean(0))


def _on_feet(stick: Stick, up: Array) -> Array:
    """(frames,): nothing but the feet is near the floor."""
    return stick.others_height_m(up) - stick.feet_heights_m(up).min(1) > _CLEAR_M * stick.size


def _travels(stick: Stick, up: Array) -> bool:
    """Across `up`. Whoever crawls or swims goes along the body instead."""
    extent_m = stick.hips_m - stick.hips_m[0]
    return bool(norm(reject(extent_m, up)).max() > max(stick.size, 1.2 * np.abs(extent_m @ up).max()))


def _pace_m_s(stick: Stick) -> float:
    return float(np.median(norm(rate(stick.hips_m, stick.frame_time_s)))) / stick.size


def _lies(stick: Stick, line: Array, from_camera: bool) -> bool:
    """Whether Z explains a body that is far from upright: more than its feet are down, and it does not walk."""
    down = ~_on_feet(stick, UP)
    if down.mean() < _STANDING_SHARE and line[2] > np.cos(_LYING_RAD):
        return False
    lowest_m = stick.lowest_m(UP) / stick.size
    on_zero = bool(np.percentile(np.abs(lowest_m), 75) < _CLEAR_M)
    return on_zero or not (from_camera or _travels(stick, line))


def _over_hands_and_feet(stick: Stick) -> Array | None:
    """Up, if hands and feet keep their places towards each other while the chest rises and sinks, as in push-ups."""
    if stick.wrists_m.shape[1] != 2:
        return None
    spans_m = norm(stick.wrists_m[:, :, None] - stick.ankles_m[:, None]) / stick.size
    along = unit(stick.wrists_m.mean(1) - stick.ankles_m.mean(1))
    over_m = reject(stick.chest_m - stick.wrists_m.mean(1), along) / stick.size
    slack_m, stroke_m = (np.ptp(np.percentile(one, [10, 90], axis=0), axis=0).max() for one in (spans_m, norm(over_m)))
    beside_chest = np.median(dot(stick.wrists_m.mean(1) - stick.chest_m, along)) > -_OVERHEAD_M * stick.size
    return unit(over_m.mean(0)) if beside_chest and stroke_m > max(_CLEAR_M, 3 * slack_m) else None


def _zero_pose_up(motion: Motion, parts: BodyMap) -> Array | None:
    """If the zero pose has flat feet."""
    at = few_poses(Motion.at_rest(motion.skeleton))[0][:, 0]
    line = unit(np.sum([at[leg.hip] - at[leg.ankle] for leg in parts.legs], 0))
    up = np.round(line) * (np.abs(line).max() > 0.95)
    drops = [unit(at[leg.ankle] - at[leg.ball]) @ up for leg in parts.legs if leg.ball is not None]
    return up if drops and min(drops) > 0.05 and max(drops) < 0.8 else None


def _support(stick: Stick, up: Array) -> tuple[Array, Array]:
    """(frames, feet): how surely each foot rests and the body stands on it, from 0 to 1; and its speed."""
    step_s = stick.frame_time_s
    paths = smooth(np.stack([stick.ankles_m, stick.balls_m]).swapaxes(0, 1), 0.02 / step_s) / stick.size
    speeds, heights = norm(rate(paths, step_s)).mean(1), stick.feet_heights_m(up) / stick.size
    if norm(np.ptp(reject(stick.hips_m, up), axis=0)) < 0.02 * stick.size:  # pinned, so that resting feet move
        # Of feet that stand apart, a wrong `up` lifts one, and balance over the other alone would lean it further.
        apart_m = norm(reject(np.diff(stick.ankles_m, axis=1), up)) / stick.size
        unrest = ((heights - heights.min(1, keepdims=True)) / (_LOW_M / 2 + _DOUBT_RAD * apart_m)) ** 2
    else:
        above = heights - running_min(heights.min(1), frames_in(0.2, step_s))[:, None]
        usual = np.percentile(speeds.min(1), 25)
        unrest = (speeds / (_STILL_M_S + usual)) ** 2 + (np.maximum(above - _LOW_M, 0) / (3 * _LOW_M)) ** 2
    hangs = ((stick.wrists_m - stick.chest_m[:, None]) @ up > _OVERHEAD_M * stick.size).sum(1) == 2
    return (_on_feet(stick, up) & ~hangs)[:, None] / (1 + unrest**2) ** 2, speeds


def _level_axes(stick: Stick, up: Array, standing: Array) -> Array:
    """Rows: the way that the feet mostly point, across that, and `up`."""
    level = rotate(between(UP, up), np.eye(3)[:2])
    toes = unit((stick.balls_m - stick.ankles_m).sum(1)) @ level.T
    ahead = np.linalg.eigh((toes * standing[:, None]).T @ toes)[1][:, 1] @ level
    return np.array([ahead, cross(up, ahead), up])


def _balance(stick: Stick, axes: Array, support: Array, standing: Array) -> _Witness:
    """The ground pushes along the line to the centre of mass; what it adds to the body's speed is not gravity's."""
    step_s = stick.frame_time_s
    feet = ((stick.ankles_m + stick.balls_m) / 2 * support[..., None]).sum(1) / (support.sum(1)[:, None] + 1e-12)
    lines = unit(stick.centre_m - feet) @ axes.T
    count = len(lines)
    taper = np.minimum(np.minimum(np.arange(count), np.arange(count)[::-1]) + 1, max(1, min(count / 4, 0.5 / step_s)))
    pushes = rate(rate(smooth(stick.centre_m @ axes[:2].T, 0.05 / step_s), step_s), step_s) / GRAVITY_M_S2
    line = (standing * taper) @ lines
    toes = unit((stick.balls_m - stick.ankles_m).sum(1) @ axes[:2].T)
    along = standing @ toes**2 / standing.sum()
    variances = (along * _BALANCE_RAD[0] ** 2 + (1 - along) * _BALANCE_RAD[1] ** 2) * (1 + 0.5 / (count * step_s))
    return _Witness(line[:2] / max(line[2], 1e-9) - taper @ pushes / taper.sum(), np.diag(1 / variances))


def _plane(stick: Stick, axes: Array, support: Array) -> _Witness:
    """One plane through each foot's resting ankle and ball, which have heights of their own."""
    weights = support**2 * stick.frame_time_s / _FOOTHOLD_S
    points = np.stack([stick.ankles_m, stick.balls_m], 2) @ axes.T / stick.size  # (frames, feet, 2, 3)
    points -= points.mean((0, 1, 2))
    own = np.broadcast_to(np.eye(4).reshape(2, 2, 4), (*points.shape[:3], 4))
    rows, heights = np.concatenate([-points[..., :2], own], -1).reshape(-1, 6), points[..., 2].ravel()
    # A long stand is one foothold.
    spread_m = np.sqrt(np.average(dot(points, points).mean(2), weights=weights + 1e-12))
    weights = np.repeat(weights.ravel(), 2) / 2 * min(1, (2 + 10 * spread_m) / weights.sum())
    sides = np.array([[0, 0, 1, 0, -1, 0], [0, 0, 0, 1, 0, -1]]) / _SIDES_M / np.sqrt(2)
    firm = weights
    for _ in range(4):  # a heel that has lifted counts less
        normal = (rows.T * firm) @ rows / _HEIGHT_M**2 + sides.T @ sides + 1e-3 * np.eye(6)
        solution = np.linalg.solve(normal, (rows.T * firm) @ heights / _HEIGHT_M**2)
        firm = weights / (1 + ((rows @ solution - heights) / (2 * _HEIGHT_M)) ** 2)
    # Where footholds hardly spread, a foot's own rocking passes for a steep floor.
    variances, ways = np.linalg.eigh(np.linalg.inv(normal)[:2, :2])
    variances = variances * (1 + (variances / _VAGUE_RAD**2) ** 2) + _DRIFT_RAD**2
    return _Witness(solution[:2], (ways / variances) @ ways.T)


def _soles(stick: Stick, axes: Array, support: Array, flat: Array) -> _Witness:
    """Resting feet lie as they do in the zero pose, whose up is `flat`."""
    soles = np.mean([unit(own @ rotate(feet, flat)) for own, feet in zip(support.T**2, stick.feet.swapaxes(0, 1))], 0)
    soles = axes @ soles
    return _Witness(soles[:2] / max(soles[2], 0.1), np.diag(_SOLE_RAD**-2))
