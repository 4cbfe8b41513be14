"""Poses changed at chosen frames, and faded in and out: a displacement map (Witkin and Popovic, 1995)."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ...anim.motion import Motion
from ...body.body import move_pelvis
from ...correct.blending import blend
from ...errors import GaitRigError
from ...maths.rotations import Array, from_rotvec, inverse, multiply, norm, to_rotvec
from ...maths.signals import ease
from ..clip import Clip
from ..pelvis import pelvis_of
from .feet import Feet, airborne, flexions_rad, on_feet, straightest_rad, swing_times_s

FADE_S = 0.5
_LIFTING_S = 0.2
_UNSEEN_M, _UNSEEN_RAD = 0.002, 0.01


@dataclass(frozen=True, eq=False)
class Offset:
    time_s: float  # in the clip
    rotvecs: Mapping[int, Array] = field(default_factory=dict)  # joint -> a rotation vector in the joint's own axes
    shift_m: Array = field(default_factory=lambda: np.zeros(3))  # of the pelvis, in the world
    fade_s: float = FADE_S  # on either side

    def __post_init__(self) -> None:
        if not 0 < self.fade_s < np.inf:
            raise GaitRigError(f"an offset fades over {self.fade_s:g} s", "Give a time above 0")
        if not np.isfinite([self.shift_m, *self.rotvecs.values()]).all():
            raise GaitRigError("an offset is not a number", "Give three numbers")


def with_offsets(clip: Clip, offsets: Sequence[Offset]) -> Clip:
    """Planted feet stay as they are, and so does every frame beyond the fades."""
    motion, body, touching, step_s = clip.motion, clip.body, clip.touching, clip.motion.frame_time_s
    posed = _posed(clip, offsets)
    times_s = np.arange(motion.frames) * step_s
    away = np.min([np.abs(times_s - one.time_s) / one.fade_s for one in offsets], 0)

    # A foot in the air goes with a leg that was posed, or with a body in flight. Otherwise it keeps its path.
    share = np.tile(airborne(touching.any(1, keepdims=True), step_s, _LIFTING_S), 2)
    since, until = swing_times_s(touching, step_s)
    for one in offsets:
        at = round(one.time_s / step_s)
        for side, leg in enumerate(clip.parts.legs):
            if 0 <= at < motion.frames and one.rotvecs.keys() & set(leg.joints):
                rise, fall = (min(gap[at, side] or _LIFTING_S, 2 * _LIFTING_S) for gap in (since, until))
                free = ease(since[:, side] / rise) * ease(until[:, side] / fall)
                near = ease(2 - 2 * np.abs(times_s - one.time_s) / one.fade_s)
                share[:, side] = np.maximum(share[:, side], free * near)
    feet = Feet.of(motion, body).towards(Feet.of(posed, body), share, body, clip.floor_m + 0.005 * body.size)
    straightest = straightest_rad(flexions_rad(motion, body), 0.25)
    straightest -= share * np.maximum(straightest - np.abs(flexions_rad(posed, body)), 0)
    reached = on_feet(posed, body, feet, touching, straightest, ease(4 * (1 - away)))
    return replace(clip, motion=blend(motion, reached, 1.0 * (away < 1)))


def unmet(clip: Clip, offsets: Sequence[Offset], result: Motion) -> list[tuple[float, float]]:
    """For each offset, by how many metres and radians the result misses it at its frame; zeros where none shows."""
    at = np.clip([round(one.time_s / result.frame_time_s) for one in offsets], 0, result.frames - 1)
    wanted, got = _posed(clip, offsets).take(at), result.take(at)
    gaps_m = norm(pelvis_of(wanted, clip.parts)[0] - pelvis_of(got, clip.parts)[0])
    angles = norm(to_rotvec(multiply(inverse(wanted.rotations), got.rotations)))
    gaps_rad = [angles[number, list(one.rotvecs)].max(initial=0) for number, one in enumerate(offsets)]
    return [
        (float(gap * (gap > _UNSEEN_M)), float(rotvec * (rotvec > _UNSEEN_RAD)))
        for gap, rotvec in zip(gaps_m, gaps_rad)
    ]


def added(offsets: Sequence[Offset], new: Offset, frame_s: float, cadence: float, on_top: bool) -> list[Offset]:
    """With `new` last, which takes in any others at its frame. Posed `on_top` of them, it keeps their share."""
    same = [one for one in offsets if abs(one.time_s - new.time_s) < frame_s / 2]
    under = [replace(one, fade_s=one.fade_s * cadence) for one in offsets] if on_top else []
    at_s, rotvecs = np.array([new.time_s]), {joint: rotvec for one in same for joint, rotvec in one.rotvecs.items()}
    for joint, rotvec in new.rotvecs.items():
        was = _curve([(one, one.rotvecs[joint]) for one in under if joint in one.rotvecs], at_s)[0]
        rotvecs[joint] = to_rotvec(multiply(from_rotvec(was), from_rotvec(rotvec)))
    shift_m = sum((one.shift_m for one in same), np.zeros(3))
    if new.shift_m.any():
        shift_m = new.shift_m + _curve([(one, one.shift_m) for one in under if one.shift_m.any()], at_s)[0]
    fade_s = same[0].fade_s if same else new.fade_s
    return [*(one for one in offsets if one not in same), Offset(new.time_s, rotvecs, shift_m, fade_s)]


def _posed(clip: Clip, offsets: Sequence[Offset]) -> Motion:
    motion, rotations = clip.motion, clip.motion.rotations.copy()
    times_s = np.arange(motion.frames) * motion.frame_time_s
    for joint in {joint for one in offsets for joint in one.rotvecs}:
        rotvecs = _curve([(one, one.rotvecs[joint]) for one in offsets if joint in one.rotvecs], times_s)
        rotations[:, joint] = multiply(rotations[:, joint], from_rotvec(rotvecs))
    shift = _curve([(one, one.shift_m) for one in offsets if one.shift_m.any()], times_s)
    return move_pelvis(replace(motion, rotations=rotations), clip.parts, shift)


def _curve(keys: list[tuple[Offset, Array]], times_s: Array) -> Array:
    """(frames, 3), through every key. Where one key lies in another's fade, the fade ends at it."""
    curve, keyed_s = np.zeros((len(times_s), 3)), np.array([one.time_s for one, _ in keys])
    for one, value in keys:
        gaps_s, since_s = keyed_s - one.time_s, times_s - one.time_s
        before, after = (gaps[gaps > 1e-9].min(initial=one.fade_s) for gaps in (-gaps_s, gaps_s))
        left = np.clip(1 - np.abs(since_s) / np.where(since_s < 0, before, after), 0, 1)
        curve += (left**3 * (10 - 15 * left + 6 * left**2))[:, None] * value  # no jump in acceleration either
    return curve
