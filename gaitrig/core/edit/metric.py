"""How unlike two frames are. Velocity and contacts count; place and heading do not."""

from __future__ import annotations

import numpy as np

from ..anim.kinematics import pose
from ..maths.rotations import UP, Array, about, rotate
from ..maths.signals import rate, smooth
from .clip import Clip
from .pelvis import heading_rad

_AHEAD_S = 0.12  # a difference in velocity counts as the gap that it opens in this time
_CONTACT_M = 0.1  # a foot that is down in one frame and up in the other
_BLUR_S = 0.025


def features(clip: Clip) -> Array:
    """(frames, n). The distance between two rows is the root mean square gap of the joints, in metres."""
    parts, step_s = clip.parts, clip.motion.frame_time_s
    weights = {parts.pelvis: 2.0} | dict.fromkeys([*parts.spine[-1:], *filter(None, [parts.head])], 1.0)
    weights |= {joint: 1.0 for leg in parts.legs for joint in leg.joints[1:4]}
    weights |= {joint: 0.5 for arm in parts.arms if arm for joint in (arm.elbow, arm.wrist)}
    at = pose(clip.motion, weights).positions_m
    points = np.stack([at[joint] for joint in weights], 1)
    velocities = rate(smooth(points, _BLUR_S / step_s), step_s)
    unturn = about(UP, -heading_rad(clip.motion, parts))[:, None]
    shares = np.sqrt(np.array([*weights.values()]) / sum(weights.values()))[:, None]
    rows = [rotate(unturn, part) * shares for part in (points - points[:, :1] * (1, 1, 0), _AHEAD_S * velocities)]
    rows.append(_CONTACT_M * clip.body.size * smooth(clip.touching * 1.0, _BLUR_S / step_s))
    return np.concatenate([part.reshape(len(points), -1) for part in rows], 1)


def distances_m(these: Array, those: Array) -> Array:
    """(these, those), between rows of features."""
    squares = (these**2).sum(1)[:, None] + (those**2).sum(1) - 2 * these @ those.T
    return np.sqrt(np.maximum(squares, 0))
