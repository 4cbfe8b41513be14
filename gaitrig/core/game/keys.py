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
    paths: dict[int, Array] = {}
    keys = Keys({}, {}, replace(motion, rotations=rotations.copy(), translations_m=paths))
    allowed_m = np.full(len(levers_m), tolerance_m * _TIGHTER)
    while joints:
        # A quaternion moves by half its angle.
        keyed, curves = _corners(rotations[:, joints].swapaxes(0, 1), allowed_m[joints] / levers_m[joints] / 2)
        keys.rotations.update(zip(joints, map(np.flatnonzero, keyed)))
        keys.played.rotations[:, joints] = curves.swapaxes(0, 1)
        if moving := [joint for joint in joints if joint in motion.translations_m]:
            keyed, curves = _corners(np.array([motion.translations_m[joint] for joint in moving]), allowed_m[moving])
            keys.translations.update(zip(moving, map(np.flatnonzero, keyed)))
            paths.update(zip(moving, curves))
        strays = np.flatnonzero(norm(_points_m(keys.played, skin_m) - wanted_m).max((0, 2)) > tolerance_m)
        joints = sorted({above for joint in strays for above in skeleton.lineage(joint) if not skeleton.is_end[above]})
        allowed_m[joints] *= _TIGHTER
    return keys


def _points_m(motion: Motion, skin_m: float) -> Array:
    """(3, joints, frames, 3): each joint, and two points beside it."""
    at_m, rotations = few_poses(motion)
    return np.stack([at_m, *(at_m + rotate(rotations, skin_m * axis) for axis in np.eye(3)[:2])])


def _corners(values: Array, most: Array) -> tuple[Array, Array]:
    """Of (curves, frames, parts): which frames get keys, and the curves through those.

    Each stretch is split where it strays most, until none strays by more than its curve's `most`.
    """
    count, frames = values.shape[:2]
    keyed = np.zeros((count, frames), bool)
    keyed[:, [0, -1]] = True
    # End to end, since keys part each curve from the next.
    at = np.flatnonzero(~keyed & np.ptp(values, axis=1).any(1)[:, None])
    keyed, values = keyed.ravel(), values.reshape(count * frames, -1)
    curves = values.astype(float)
    while len(at):
        keys = np.flatnonzero(keyed)
        after = np.searchsorted(keys, at)
        start, stop = keys[after - 1], keys[after]
        share = (at - start) / (stop - start)
        if values.shape[1] == 4:
            curves[at] = slerp(values[start], values[stop], share)
        else:
            curves[at] = values[start] + share[:, None] * (values[stop] - values[start])
        gaps, begins = norm(curves[at] - values[at]), at == start + 1
        worst = np.maximum.reduceat(gaps, np.flatnonzero(begins))[np.cumsum(begins) - 1]
        strays = worst > most[at // frames]
        corners = at[strays & (gaps == worst)]
        keyed[corners], curves[corners] = True, values[corners]
        at = at[strays & (gaps < worst)]
    return keyed.reshape(count, frames), curves.reshape(count, frames, -1)
