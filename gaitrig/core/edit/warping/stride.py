"""Speed is stride times cadence. Longer or shorter strides scale the route about its start, so headings are kept."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...anim.kinematics import pose
from ...anim.motion import Motion
from ...body.body import Body, move_pelvis
from ...body.parts import HANDS, OWN_SUPPORTS
from ...body.tracks import BALL, HEEL, TIP
from ...errors import GaitRigError
from ...maths.rotations import (
    UP,
    Array,
    continuous,
    cross,
    dot,
    from_axis_angle,
    inverse,
    multiply,
    norm,
    rotate,
    slerp,
    unit,
)
from ...maths.signals import ease, local_mean, rate, runs, smooth
from ..clip import Clip, retimed
from ..pelvis import heading_rad, pelvis_of, with_pelvis
from .feet import Feet, airborne, drops_m, flexions_rad, on_feet, straightest_rad, through_swings

RANGES = {"speed": (0.2, 4.0), "stride": (0.4, 1.6), "cadence": (0.125, 8.0)}
_NATURAL_STRIDES = 0.6, 1.4
_ROUTE_S = 0.25
_STRIDE_S = 0.5
_HEIGHT_S = 0.06
_CLOCK_S = 0.05
# Stances shorten only so far that the feet still rest over the whole of the source's.
_HURRY = 1.6  # how much quicker than the stride grows the time on both feet shrinks
_FLOAT = 0.6  # how much of a runner's longer stride is won in the air
_HURRIED_STRIDES = 1.15, 1.4  # a shorter one keeps its timing
_STRAIGHTENING = 0.3  # the share of its bend that a trailing knee gives up in the longest strides
_UNLOCKING_RAD = 0.85
_WALKING_M_S = 0.3
_LEADS_LEGS = 0.0, 0.06, 0.12
_HEEL_RISE_RAD = 0.8
_LEVEL = np.array([1.0, 1.0, 0.0])


@dataclass(frozen=True)
class Pace:
    """Factors, of which at most two are given. A speed alone is shared evenly, as walkers do."""

    speed: float | None = None
    stride: float | None = None
    cadence: float | None = None

    def __post_init__(self) -> None:
        if None not in (self.speed, self.stride, self.cadence):
            raise GaitRigError("speed, stride and cadence are all given", "Give two: speed is stride times cadence")
        for name in RANGES:
            _check(name, getattr(self, name), "is")
        for name, factor in zip(("stride", "cadence"), self.factors()):
            _check(name, factor, "would be")

    def factors(self, period: int | None = None) -> tuple[float, float]:
        """Of stride and cadence. A loop of `period` frames must stay whole, and its stride makes up a speed."""
        stride, cadence = self.stride or 1.0, self.cadence or 1.0
        if self.speed and not self.cadence:
            stride = self.stride or min(max(self.speed**0.5, _NATURAL_STRIDES[0]), _NATURAL_STRIDES[1])
            cadence = self.speed / stride
        if period:
            cadence = period / max(round(period / cadence), 1)
        return self.speed / cadence if self.speed and (period or self.cadence) else stride, cadence


def _check(name: str, factor: float | None, verb: str) -> None:
    low, high = RANGES[name]
    if factor is not None and not low - 1e-6 <= factor <= high + 1e-6:
        raise GaitRigError(
            f"the {name} {verb} {factor:.3g} times the take's", f"Keep it from {low:g} to {high:g} times"
        )


def with_stride(clip: Clip, factor: float) -> Clip:
    body, step_s = clip.body, clip.motion.frame_time_s
    place = pelvis_of(clip.motion, clip.parts)[0] * _LEVEL
    route = smooth(place, _ROUTE_S / step_s)
    velocity = smooth(rate(route, step_s), _ROUTE_S / step_s)
    going = ease(norm(velocity) / (_WALKING_M_S * body.size))
    gained = (factor - 1) * (route - route[0])

    clip = _lighter(clip, factor, going)
    motion, touching = clip.motion, clip.touching
    feet, flexion = Feet.of(motion, body), flexions_rad(motion, body)
    # A locked knee would snap as the pelvis dips.
    flexion = np.hypot(flexion, _UNLOCKING_RAD * max(factor - 1, 0) * going[:, None])
    late = place - pelvis_of(motion, clip.parts)[0] * _LEVEL
    motion = _swinging(move_pelvis(motion, clip.parts, gained + late), body, 1 + (factor - 1) * going, _free_arms(clip))
    ahead = unit(velocity) * going[:, None]
    feet = feet.shifted(_foot_shifts_m(clip, feet, gained, (factor - 1) * velocity, ahead, factor))
    bearing = 1 - airborne(touching, step_s)

    def leading(legs: float) -> tuple[Motion, Feet, Array]:
        """With the body so far ahead of its feet."""
        led = move_pelvis(motion, clip.parts, (factor - 1) * legs * body.leg_m * ahead)
        pushed = _pushing_off(feet, led, clip, factor, going)
        trailing = ease(
            dot(pelvis_of(led, clip.parts)[0][:, None] - pushed.ankles_m, ahead[:, None]) / (0.4 * body.leg_m)
        )
        kept = 1 - trailing * _STRAIGHTENING * np.clip(2.5 * (factor - 1), 0, 1)
        return led, pushed, drops_m(led, body, pushed, straightest_rad(flexion, kept))

    # A trailing leg gains reach from its heel and a leading one cannot, so a long stride is best not split evenly.
    tries = map(leading, _LEADS_LEGS if factor > 1 else [0.0])
    motion, feet, wanted = min(tries, key=lambda one: _crouch(one[2], bearing))

    # The pelvis goes as high as keeps the knee of the more stretched leg as it was, or a trailing one straight.
    weights = bearing * np.exp(np.clip((wanted - wanted.max(1, keepdims=True)) / (0.02 * body.size), -5, 0)) + 1e-12
    drop = local_mean((wanted * weights).sum(1) / weights.sum(1), bearing.max(1), _HEIGHT_S / step_s)
    motion = move_pelvis(motion, clip.parts, -smooth(drop, 0.5 * _HEIGHT_S / step_s)[:, None] * UP)
    return replace(clip, motion=on_feet(motion, body, feet, touching, straightest_rad(flexion, 0.6)))


def _crouch(drops: Array, bearing: Array) -> float:
    """How much lower the pelvis must go than suits either of the legs that bear it."""
    deepest = (np.maximum(drops, 0) * bearing).max(1, keepdims=True)
    return float((deepest**2).sum() + (bearing * (deepest - drops) ** 2).sum())


def _lighter(clip: Clip, factor: float, going: Array) -> Clip:
    """In longer strides a runner flies longer, and a walker is sooner off the trailing foot. Else they would crouch."""
    step_s, touching = clip.motion.frame_time_s, clip.touching
    if factor <= 1:
        return clip

    def beyond_usual(mask: Array) -> tuple[Array, Array]:
        own = smooth(mask * going, _CLOCK_S / step_s)
        share = local_mean(own, np.ones(len(own)), _STRIDE_S / step_s)
        return own - share, share

    (flight, share), (double, _) = beyond_usual(~touching.any(1)), beyond_usual(touching.all(1))
    hurry = np.interp(factor, _HURRIED_STRIDES, (0, _HURRY))
    delay = np.cumsum((1 - 1 / factor) * (_FLOAT * flight / np.maximum(share, 0.4) - hurry * double))
    frames = np.arange(len(delay), dtype=float)
    at = np.interp(frames, np.maximum.accumulate(frames + delay - smooth(delay, _STRIDE_S / step_s)), frames)
    return retimed(clip, at) if delay.any() else clip


def _foot_shifts_m(clip: Clip, feet: Feet, gained_m: Array, gain_m_s: Array, ahead: Array, factor: float) -> Array:
    """(frames, 2, 3): a planted foot moves as far as the body over it does, on average."""
    touching, step_s, frames = clip.touching, clip.motion.frame_time_s, clip.motion.frames
    stances = [(side, *span) for side in (0, 1) for span in runs(touching[:, side])]
    usual = float(np.median([stop - start for _, start, stop in stances if start and stop < frames] or [0]))
    shifts, balls = np.zeros((frames, 2, 3)), feet.soles_m(clip.body)[:, :, BALL]
    for side, start, stop in stances:
        unseen_s = max(usual - (stop - start), 0) * step_s * ((stop == frames) - (start == 0))  # cut off by an end
        shifts[start:stop, side] = (gained_m[start:stop] + gain_m_s[start:stop] * unseen_s / 2).mean(0)
    shifts = through_swings(shifts, touching, balls, step_s)
    for side in (0, 1):
        if not (down := np.flatnonzero(touching[:, side])).size:
            shifts[:, side] = gained_m
            continue
        # A swing that an end cuts off has no footprint to make for.
        for edge, span in ((down[0], slice(down[0])), (down[-1], slice(down[-1], None))):
            covered = dot(balls[span, side] - balls[edge, side], ahead[span])
            shifts[span, side] += (factor - 1) * covered[:, None] * ahead[span]
    return shifts


def _pushing_off(feet: Feet, motion: Motion, clip: Clip, factor: float, going: Array) -> Feet:
    """The heel of a trailing foot rises further in a long stride, and less in a short one."""
    body, step_s, soles = clip.body, motion.frame_time_s, feet.soles_m(clip.body)
    across = np.stack(
        [rotate(feet.rotations[:, side], cross(sole.up, sole.ahead)) for side, sole in enumerate(body.soles)], 1
    )
    across, toed = unit(across * _LEVEL), np.array([sole.toes is not None for sole in body.soles])
    forward, foot = cross(across, UP), soles[:, :, BALL] - soles[:, :, HEEL]
    pitch = np.maximum(np.arctan2(-foot[..., 2], dot(foot, forward)), 0)
    if factor > 1:
        behind = dot(pelvis_of(motion, clip.parts)[0][:, None] - feet.ankles_m, forward) / body.leg_m
        rise = (factor - 1) * _HEEL_RISE_RAD * ease((behind - 0.1) / 0.5) * (1 - ease((pitch - 0.3) / 1.4))
    else:
        rise = (factor - 1) * 0.7 * pitch * ease(pitch / 0.5) * toed
    change = from_axis_angle(across, rise * going[:, None])
    joints = soles + np.array([sole.lifts_m for sole in body.soles])[..., None] * UP
    pivots = np.where(toed[:, None], joints[:, :, BALL], joints[:, :, TIP])
    toes = slerp(feet.toes, multiply(change, feet.toes), np.maximum(airborne(clip.touching, step_s, 0.2), ~toed))
    return Feet(pivots + rotate(change, feet.ankles_m - pivots), multiply(change, feet.rotations), toes)


def _free_arms(clip: Clip) -> Array:
    """(frames, 2): 0 where a hand rests on the body or on the other hand, easing to 1."""
    motion, busy = clip.motion, np.zeros((clip.motion.frames, 2), bool)
    for one in (one for one in clip.contacts if one.support in OWN_SUPPORTS):
        busy[one.frames(motion.frame_time_s, motion.frames)] |= [hand in (one.effector, one.support) for hand in HANDS]
    return airborne(busy, motion.frame_time_s, _ROUTE_S)


def _swinging(motion: Motion, body: Body, factors: Array, free_arms: Array) -> Motion:
    """The hips twist and the arms swing in proportion to the stride. The chest faces as it did."""
    parts, sigma, every = body.parts, _STRIDE_S / motion.frame_time_s, np.ones(motion.frames)
    heading = heading_rad(motion, parts)
    twist = from_axis_angle(UP, (factors - 1) * np.clip(heading - smooth(heading, sigma / 2), -0.3, 0.3))
    place, rotation = pelvis_of(motion, parts)
    twisted = with_pelvis(motion, parts, place, multiply(twist, rotation))
    rotations = twisted.rotations
    for joint in parts.spine[:1]:
        parent = motion.skeleton.parents[joint]
        above = pose(twisted, [parent]).rotations[parent]
        rotations[:, joint] = multiply(inverse(above), pose(motion, [joint]).rotations[joint])
    for arm, free in zip(parts.arms, free_arms.T):
        if arm:
            own = continuous(rotations[:, arm.shoulder])
            rotations[:, arm.shoulder] = slerp(unit(local_mean(own, every, sigma)), own, factors ** (0.7 * free))
    return twisted
