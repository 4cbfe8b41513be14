"""Any number of clips as one gait, by weight and in phase."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...anim.motion import Motion
from ...correct.settings import Settings
from ...errors import GaitRigError
from ...maths.progress import Steps, finish, part
from ...maths.rotations import Array, norm
from ...maths.signals import frames_in, interpolated
from ...pipeline import Result
from ..clip import Clip, check_level, check_people, planted_steps, with_root_motion
from ..pelvis import heading_rad, pelvis_of
from ..warping.stride import with_stride
from .gait_cycle import GaitCycle
from .mix import mixed, start_of

_LEAST_STEPS = 8
_SAME_SPEED = 0.003
_SHORTEST_S, _LONGEST_S = 0.25, 3600.0
_AS_IT_IS = Settings(strength=0.0, skip_frames=0, cyclic=False)


@dataclass(frozen=True, eq=False)
class Blend:
    """The metrics are those of the gait, however short the result, and means where the weights change."""

    result: Result
    shares: tuple[float, ...]  # of each clip; they add up to 1
    speed_m_s: float
    cadence_steps_min: float | None  # None for a clip alone that has no stride
    turning_rad_s: float  # to the left

    @property
    def summary(self) -> str:
        return in_words(self.speed_m_s, self.cadence_steps_min, self.turning_rad_s)


def blend(clips: Sequence[Clip], weights: Any, duration_s: float | None = None) -> Blend:
    return finish(blend_steps(clips, weights, duration_s))


def blend_steps(
    clips: Sequence[Clip], weights: Any, duration_s: float | None = None, *, start: Array | None = None
) -> Steps[Blend]:
    """`weights` has a number for each clip, or a row of them for each frame of the result. Only their ratios count.

    With no `duration_s` it lasts as long as the clips do, by weight, and at least four strides; a clip that has all
    the weight is then returned as it is. `start` is the x, y and heading to set out from; default: the clips' mean.
    """
    shares = shares_of(weights, len(clips))
    means, step_s = shares.mean(0), clips[0].motion.frame_time_s
    used = np.flatnonzero(means)
    check_people(clips, "blending")
    check_level([clips[0], *(clips[number] for number in used)])
    if duration_s is not None and len(shares) > 1:
        raise GaitRigError("weights for each frame already set the length", "Leave the length out")
    if len(used) == 1 and len(shares) == 1 and duration_s is None:
        return (yield from _alone(clips[used[0]], means))
    gaits = []
    for number in used:
        gaits.append(GaitCycle.of(clips[number]))
        yield 0.2 * len(gaits) / len(used)
    if duration_s is None and len(shares) == 1:
        own_s = means[used] @ [clips[number].motion.duration_s for number in used]
        duration_s = max(own_s, _LEAST_STEPS * step_s * (means[used] @ [gait.step_frames for gait in gaits]))
    frames = frames_for((len(shares) - 1) * step_s if duration_s is None else duration_s, step_s)
    shares = np.broadcast_to(shares[:, used], (frames, len(used)))
    if start is None:
        start = start_of([clips[number] for number in used], shares[0])
    motion, contacts = mixed(gaits, shares, start, step_s)
    result, scale = yield from part(
        _planted_at_pace(replace(clips[0], motion=motion, contacts=contacts, unedited=motion)), 0.3, 1.0
    )
    speed_m_s, *rates = pace(gaits, shares)
    return Blend(with_root_motion(clips, result), tuple(means.tolist()), speed_m_s * scale, *rates)


def shares_of(weights: Any, clips: int) -> Array:
    """(1 or frames, clips), each row adding up to 1. Frames with no weight pass between their neighbours' shares."""
    if not clips:
        raise GaitRigError("there are no clips to blend", "Give two or more")
    rows = np.atleast_2d(np.asarray(weights, float))
    if rows.ndim > 2 or rows.shape[1] != clips:
        count = rows.shape[-1]
        cause = f"{count} weight{'s' * (count != 1)} cannot serve {clips} clip{'s' * (clips != 1)}"
        raise GaitRigError(cause, "Give one for each clip, in the same order")
    if (wrong := ~(np.isfinite(rows) & (rows >= 0))).any():
        frame, number = np.argwhere(wrong)[0]
        raise GaitRigError(f"weight {number + 1} is {rows[frame, number]:g}", "Give numbers of 0 or more")
    if not len(some := np.flatnonzero(rows.any(1))):
        raise GaitRigError("all the weights are zero", "Give at least one clip a weight above 0")
    known = rows[some] / rows[some].max(1, keepdims=True)  # huge weights must not overflow their sum
    known /= known.sum(1, keepdims=True)
    return interpolated(np.arange(len(rows)), some, known)


def frames_for(duration_s: float, step_s: float) -> int:
    if not _SHORTEST_S <= duration_s <= _LONGEST_S:
        raise GaitRigError(
            f"a blend cannot last {duration_s:g} s", f"Give from {_SHORTEST_S} to {_LONGEST_S:g} seconds"
        )
    return max(frames_in(duration_s, step_s), 2) + 1


def pace(gaits: Sequence[GaitCycle], shares: Array) -> tuple[float, float, float]:
    """The speed in m/s, the steps a minute and the turning rate in rad/s, as means over the rows of `shares`."""
    step_s = shares @ [gait.step_frames * gait.clip.motion.frame_time_s for gait in gaits]
    step = shares @ np.array([gait.lap / len(gait.strides.stances) for gait in gaits])
    return float(np.mean(norm(step[:, :2]) / step_s)), float(np.mean(60 / step_s)), float(np.mean(step[:, 3] / step_s))


def in_words(speed_m_s: float, cadence_steps_min: float | None, turning_rad_s: float) -> str:
    words = f"{speed_m_s:.2f} m/s" + (f" at {cadence_steps_min:.0f} steps a minute" if cadence_steps_min else "")
    if degrees := round(abs(np.degrees(turning_rad_s))):
        words += f", turning {'left' if turning_rad_s > 0 else 'right'} by {degrees} degrees a second"
    return words


def _planted_at_pace(mix: Clip) -> Steps[tuple[Result, float]]:
    """And its path's size over the mix's. The correction fits the path to the feet; a second try makes up for that."""

    def size_m(motion: Motion) -> float:
        return float(np.sqrt(pelvis_of(motion, mix.parts)[0][:, :2].var(0).sum() + 1e-2))

    result = yield from part(planted_steps(mix, mix.motion, mix.contacts), 0.0, 0.4)
    if abs((lack := size_m(mix.motion) / size_m(result.motion)) - 1) > _SAME_SPEED:
        paced = with_stride(replace(mix, motion=result.motion), float(np.clip(lack, 0.9, 1.1)))
        result = yield from part(planted_steps(paced, paced.motion, paced.contacts, paced.as_it_was), 0.6, 1.0)
    return result, size_m(result.motion) / size_m(mix.motion)


def _alone(clip: Clip, shares: Array) -> Steps[Blend]:
    motion = clip.motion
    result = with_root_motion([clip], (yield from planted_steps(clip, motion, clip.contacts, settings=_AS_IT_IS)))
    try:
        return Blend(result, tuple(shares.tolist()), *pace([GaitCycle.of(clip)], np.ones((1, 1))))
    except GaitRigError:
        place_m, heading = pelvis_of(motion, clip.parts)[0][:, :2], heading_rad(motion, clip.parts)
        speed_m_s = float(norm(place_m[-1] - place_m[0])) / motion.duration_s
        return Blend(result, tuple(shares.tolist()), speed_m_s, None, (heading[-1] - heading[0]) / motion.duration_s)
