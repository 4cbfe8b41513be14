"""Which frames are off balance."""

from __future__ import annotations

import numpy as np

from ..anim.kinematics import Pose
from ..body.body import Body
from ..gait.ground import Ground
from ..maths.rotations import Array, cross
from ..maths.signals import local_mean
from .sharing import Demand

_LASTING_S = 0.2  # a moment is averaged over about a step, since one that is soon paid back topples nobody
_LEVER_M = 0.04  # of the weight: more than the errors of a capture and of the table of masses explain
_ON_THE_FLOOR_M = 0.13
_AXES = np.array([wave(np.arange(32) * np.pi / 16) for wave in (np.cos, np.sin)])


def is_tipping(demand: Demand, corners_m: Array, shares: Array, size: float, frame_time_s: float) -> Array:
    """Whether, in some direction, a lasting moment is left even if each limb always pushes at its furthest corner."""
    levers_m = corners_m - demand.centre_m[:, None, None]
    left_n_m = demand.torque_n_m[:, None, None] - cross(levers_m, demand.force_n[:, None, None])
    least_n_m = np.einsum("fl,fld->fd", shares, (left_n_m[..., :2] @ _AXES).min(2))
    lasting_n_m = local_mean(least_n_m, np.ones(len(shares)), _LASTING_S * size**0.5 / frame_time_s)
    return np.asarray(lasting_n_m.max(1) > _LEVER_M * size * demand.weight_n)


def is_propped(world: Pose, body: Body, ground: Ground) -> Array:
    """Whether a knee, a hip, an elbow or the head is on the floor. Soles and palms then tell nothing of balance."""
    parts = body.parts
    joints = [joint for leg in parts.legs for joint in (leg.hip, leg.knee)]
    joints += [arm.elbow for arm in parts.arms if arm] + ([] if parts.head is None else [parts.head])
    lowest_m = np.min([world.positions_m[joint][:, 2] for joint in joints], 0)
    return np.asarray(lowest_m < ground.height_m + _ON_THE_FLOOR_M * body.size)
