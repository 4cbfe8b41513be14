"""Finding the calibration pose that many converters put before a take."""

from __future__ import annotations

import numpy as np

from ..anim.kinematics import world_positions_m
from ..anim.motion import Motion
from ..errors import BodyError
from ..maths.rotations import Array, angle_between, norm, to_rotvec
from .anatomy import find_anatomy

_MAX_COPIES = 30  # of the calibration frame
_MAX_BLEND_FRAMES, _MAX_BLEND_S = 6, 0.14  # no actor leaves a pose and settles so quickly
_COMPARED_FRAMES = 9
_STRAIGHT_RAD = np.radians(30)


def calibration_frames(motion: Motion) -> int:
    """How many leading frames are a calibration pose, or the blend out of one.

    The take must start in a T-, A- or zero pose and leave it far faster than it moves afterwards.
    """
    start = motion.take(slice(_MAX_COPIES + _MAX_BLEND_FRAMES + _COMPARED_FRAMES + 1))
    positions_m = world_positions_m(start)
    positions_m -= positions_m.mean(1, keepdims=True)  # travel would hide a small change of pose
    size_m = norm(np.ptp(positions_m[0], axis=0))
    steps_m = norm(np.diff(positions_m, axis=0)).mean(1)
    moving = np.flatnonzero(steps_m[:_MAX_COPIES] > 1e-5 * size_m)
    if not len(moving):
        return 0
    last_copy = int(moving[0])
    most_frames = int(np.clip(_MAX_BLEND_S / motion.frame_time_s, 1, _MAX_BLEND_FRAMES))
    blend = _jump_frames(steps_m[last_copy:], most_frames)
    count = last_copy + blend
    # A spike comes back; a jump stays away.
    away_m = norm(positions_m[count] - positions_m[0]).mean()
    if not blend or away_m < max(0.02 * size_m, 0.6 * steps_m[:count].sum()):
        return 0
    return count if _is_zero_pose(start, count) or _is_spread_out(start) else 0


def _jump_frames(steps_m: Array, most_frames: int) -> int:
    """The number of leading steps that stand out from those that follow."""
    for count in range(1, min(most_frames, len(steps_m) - 1) + 1):
        jump_m, usual_m = steps_m[:count], np.median(steps_m[count : count + _COMPARED_FRAMES])
        has_ended = steps_m[count] < max(2 * usual_m, jump_m.max() / 3)
        if has_ended and jump_m.max() > 3 * usual_m and jump_m.min() > 2 * usual_m:
            return count
    return 0


def _is_zero_pose(motion: Motion, later: int) -> bool:
    """Nearly all the joints that are turned in a later frame are not turned at all in the first."""
    first_rad, later_rad = norm(to_rotvec(motion.rotations[[0, later]]))
    turned = later_rad > np.radians(1)
    return bool(turned.any() and np.mean(first_rad[turned] < np.radians(0.01)) > 0.7)


def _is_spread_out(motion: Motion) -> bool:
    """Straight legs side by side, and straight arms that are raised alike."""
    try:
        found = find_anatomy(motion)
    except BodyError:
        return False
    if found.parts.is_animal:  # whose calibration pose may be any
        return True
    body, positions_m = found.parts, world_positions_m(found.rehanging.applied(motion.take(slice(1))))[0]
    limbs = [(leg.hip, leg.knee, leg.ankle) for leg in body.legs]
    limbs += [(arm.shoulder, arm.elbow, arm.wrist) for arm in body.arms if arm]
    bones = np.diff(positions_m[np.array(limbs)], axis=1)
    legs, arms = bones[:2].sum(1), bones[2:].sum(1)
    raised_rad = angle_between(arms, legs.sum(0))
    return bool(
        (angle_between(bones[:, 0], bones[:, 1]) < _STRAIGHT_RAD).all()
        and angle_between(legs[0], legs[1]) < _STRAIGHT_RAD
        and (raised_rad > _STRAIGHT_RAD).all()
        and (np.abs(np.diff(raised_rad)) < _STRAIGHT_RAD / 2).all()
    )
