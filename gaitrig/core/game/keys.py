"""Few keys for a player that goes straight from each to the next, as glTF's and the engines' do."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..anim.kinematics import few_poses
from ..anim.motion import Motion
from ..maths.rotations import Array, continuous, norm, rotate, slerp

TOLERANCE_M = 0.0005
_SKIN_M = 0.1  # how far from a joint its skin is taken to be, since a twist moves no joint
_TIGHTER = 0.6


@dataclass(frozen=True, eq=False)
class Keys:
    """By joint, the frames that get keys. The first and the last always do."""

    rotations: dict[int, Array]
    translations: dict[int, Array]
    played: Motion  # on every frame

    @property
    def count(self) -> int:
        return sum(len(frames) for own in (self.rotations, self.translations) for frames in own.values())


def linear_keys(motion: Motion, size: float = 1.0) -> Keys:
    """No joint, nor the skin beside it, strays by more than the tolerance, which is less for a small `size`."""
    skeleton, tolerance_m, skin_m = motion.skeleton, TOLERANCE_M * min(size, 1.0), _SKIN_M * size
    joints = [joint for joint, is_end in enumerate(skeleton.is_end) if not is_end]
    wanted_m, levers_m = _points_m(motion, skin_m), np.full(len(skeleton.names), skin_m)
    for joint in reversed(range(len(levers_m))):
        if (parent := skeleton.parents[joint]) >= 0:
            levers_m[parent] = max(levers_m[parent], levers_m[joint] + norm(motion.translation_m(joint)).max())
    rotations = continuous(motion.rotations)
    keys = Keys({}, {}, replace(motion, rotations=rotations.copy(), translations_m=(paths := {})))
    allowed_m = np.full(len(levers_m), tolerance_m * _TIGHTER)
    while joints:
        for joint in joints:
            # A quaternion moves by half its angle.
            most = allowed_m[joint] / levers_m[joint] / 2
            keys.rotations[joint], keys.played.rotations[:, joint] = _corners(rotations[:, joint], most)
            if joint in motion.translations_m:
                keys.translations[joint], paths[joint] = _corners(motion.translations_m[joint], allowed_m[joint])
        strays = np.flatnonzero(norm(_points_m(keys.played, skin_m) - wanted_m).max((0, 2)) > tolerance_m)
        joints = sorted({above for joint in strays for above in skeleton.lineage(joint) if not skeleton.is_end[above]})
        allowed_m[joints] *= _TIGHTER
    return keys


def _points_m(motion: Motion, skin_m: float) -> Array:
    """(3, joints, frames, 3): each joint, and two points beside it."""
    at_m, rotations = few_poses(motion)
    return np.stack([at_m, *(at_m + rotate(rotations, skin_m * axis) for axis in np.eye(3)[:2])])


def _corners(values: Array, most: float) -> tuple[Array, Array]:
    """The keys, and the curve through them. Each stretch is split where it strays most, until none strays."""
    frames = np.arange(len(values))
    keyed = np.isin(frames, frames[[0, -1]])
    if len(values) < 3 or not np.ptp(values, axis=0).any():
        return frames[keyed], values
    while True:
        keys = frames[keyed]
        stretch = np.minimum(np.cumsum(keyed) - 1, len(keys) - 2)
        start, stop = keys[stretch], keys[stretch + 1]
        share = (frames - start) / (stop - start)
        if values.shape[1] == 4:
            curve = slerp(values[start], values[stop], share)
        else:
            curve = values[start] + share[:, None] * (values[stop] - values[start])
        gaps = norm(curve - values) * ~keyed
        if gaps.max() <= most:
            return keys, curve
        keyed |= (gaps > most) & (gaps == np.maximum.reduceat(gaps, keys[:-1])[stretch])
