"""A take at another rate, with its loop still closed, and the way back to the frames that it had."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..anim.motion import Motion, Skeleton
from ..gait.cycle import period_of
from ..maths.rotations import Array, continuous, dot, inverse, multiply, slerp, unit

# Joints, and the frames on which a change to any of them must stand as it is: a leg, while its foot is planted.
Hold = tuple[list[int], Array]

_SAME_RATE = 2e-4  # files round their frame time
_SHORTEST_LAP = 4  # frames; fitting a shorter one would change its speed too much
_WINDOW_S = 0.25  # on each side
_UNSEEN = 1e-9  # squared, in metres or as a quaternion: the rounding of keys
_ALIKE, _UNLIKE = 0.4, 0.8  # how much of a joint's acceleration may have changed


@dataclass(frozen=True)
class Sampling:
    """New frames that lie `stride` of the old ones apart."""

    count: int
    stride: float
    loops: bool = False

    @classmethod
    def of(cls, motion: Motion, frame_time_s: float) -> Sampling:
        """At true speed, except that a loop's lap is rounded to whole frames."""
        stride = frame_time_s / motion.frame_time_s
        if abs(stride - 1) < _SAME_RATE or motion.frames == 1:
            return cls(motion.frames, 1.0)
        period = period_of(motion, _trunk(motion.skeleton))
        if period and (lap := round(period / stride)) >= _SHORTEST_LAP:
            return cls(lap + motion.frames - period, period / lap, True)
        return cls(int((motion.frames - 1) / stride * (1 + _SAME_RATE)) + 1, stride)

    def applied(self, motion: Motion, frame_time_s: float) -> Motion:
        if self.stride != 1:
            at, last = np.arange(self.count) * self.stride, motion.frames - 1
            wraps = self.loops and at[-1] > last + 1e-6
            motion = _sampled(_with_next_frame(motion), at) if wraps else _sampled(motion, np.minimum(at, last))
        return replace(motion, frame_time_s=frame_time_s)


def at_rate(motion: Motion, frame_time_s: float) -> Motion:
    return Sampling.of(motion, frame_time_s).applied(motion, frame_time_s)


def restored(
    played: Motion, original: Motion, sampling: Sampling, start: int, holds: Sequence[Hold] = ()
) -> Motion | None:
    """`played` on the frames of `original`, with the detail that sampling lost wherever a joint still moves as it did.

    `played` is the sampled take, whole or from its frame `start` on, and may have been changed. None if it is not.
    """
    is_whole = played.frames == sampling.count
    start = 0 if is_whole else start
    if not 0 <= start <= sampling.count - played.frames or played.frames < min(2, sampling.count):
        return None
    given = sampling.applied(original, played.frame_time_s).take(slice(start, start + played.frames))
    was = continuous(given.rotations)
    now = played.rotations * np.where(dot(played.rotations, was) < 0, -1, 1)[..., None]
    reach = max(1, round(_WINDOW_S / played.frame_time_s))
    kept, held = _kept(now, was, reach), _held(played, given, holds)
    if not is_whole and (kept.mean() < 0.5 or period_of(played, _trunk(played.skeleton))):
        return None
    kept[held] = 0
    at = np.arange(original.frames) / sampling.stride - start
    own = slice(None) if is_whole else (at > -1e-6) & (at < played.frames - 1 + 1e-6)
    original, at = original.take(own), at[own]
    if not original.frames:
        return None
    plain, coarse, step = _sampled(played, at), _sampled(given, at), np.clip(at.astype(int), 0, len(kept) - 1)
    detail = multiply(inverse(coarse.rotations), original.rotations)
    detail *= (np.sign(detail[..., 0]) * kept[step])[..., None]
    detail[..., 0] += 1 - kept[step]
    rotations = multiply(plain.rotations, unit(detail))
    paths_m = {}
    for joint, path_m in plain.translations_m.items():
        share = _kept(played.translation_m(joint), given.translation_m(joint), reach)
        share = np.where(held[:, joint], 0, share)[step, None]
        paths_m[joint] = path_m + share * (original.translation_m(joint) - coarse.translation_m(joint))
    return Motion(played.skeleton, rotations, paths_m, original.frame_time_s)


def _held(played: Motion, given: Motion, holds: Sequence[Hold]) -> Array:
    """(steps between frames, joints). A limb's details cancel out at its end, so it gets all of them or none."""
    changed = (multiply(inverse(given.rotations), played.rotations)[..., 1:] ** 2).sum(-1) > _UNSEEN
    for joint, path_m in played.translations_m.items():
        changed[:, joint] |= ((path_m - given.translation_m(joint)) ** 2).sum(-1) > _UNSEEN
    held = np.zeros_like(changed)
    for joints, frames in holds:
        held[:, joints] |= (frames & changed[:, joints].any(1))[:, None]
    return held[1:] | held[:-1] if len(held) > 1 else held


def _kept(now: Array, was: Array, reach: int) -> Array:
    """For each step between frames, how much of its detail still belongs there.

    A fix or an offset leaves accelerations much as they were. Smoothing, freezing or new keys do not.
    """

    def from_axis_angle(values: Array) -> Array:
        bends = (np.diff(values, 2, axis=0) ** 2).sum(-1)
        totals = np.cumsum(np.concatenate([np.zeros((1, *bends.shape[1:])), bends]), axis=0)
        steps = np.arange(max(len(values) - 1, 1))
        return totals[np.minimum(steps + reach, len(bends))] - totals[np.clip(steps - reach, 0, len(bends))]

    changed = from_axis_angle(now - was) / (from_axis_angle(was) + 2 * reach * _UNSEEN)
    kept = np.clip((_UNLIKE - changed) / (_UNLIKE - _ALIKE), 0, 1)
    if len(now) > 1:
        moves, moved = ((np.diff(values, axis=0) ** 2).sum(-1) for values in (now, was))
        kept[(moves < 1e-3 * _UNSEEN) & (moved > _UNSEEN)] = 0
    return kept


def _sampled(motion: Motion, at: Array) -> Motion:
    """Beyond its ends it goes on as it last moved."""
    before = np.clip(at.astype(int), 0, max(motion.frames - 2, 0))
    after, share = np.minimum(before + 1, motion.frames - 1), (at - before)[:, None]
    paths_m = {joint: path[before] * (1 - share) + path[after] * share for joint, path in motion.translations_m.items()}
    rotations = slerp(motion.rotations[before], motion.rotations[after], share)
    return replace(motion, rotations=rotations, translations_m=paths_m)


def _with_next_frame(motion: Motion) -> Motion:
    """For a loop whose last frame leads into its first."""
    longer = _sampled(motion, np.arange(motion.frames + 1.0))
    limbs = np.setdiff1d(np.arange(len(motion.skeleton.names)), _trunk(motion.skeleton))
    longer.rotations[-1, limbs] = motion.rotations[0, limbs]
    return longer


def _trunk(skeleton: Skeleton) -> list[int]:
    """The joints that hold the root motion, for any skeleton: from the root down to the first fork."""
    joint = 0
    while len(children := skeleton.children[joint]) == 1:
        joint = children[0]
    return skeleton.lineage(joint) if children else [0]
