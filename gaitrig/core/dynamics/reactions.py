"""The ground's reaction, shared among the limbs that are down, and the frames in which it cannot keep the balance.

Motion alone does not decide the shares; a model does.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..anim.kinematics import Pose
from ..body.body import Body
from ..gait.ground import Ground
from ..maths.rotations import UP, Array, cross, norm
from ..maths.signals import ease, local_mean, since_and_until
from .support_polygon import Patches

_HANDOVER_S = 0.12  # a limb takes up its full share, and gives it up, in this time
_IMPACT_S = 0.025  # the same for the whole reaction, after and before a flight
_NEAR_M, _HASTY_M = 0.01, 0.35
_PIVOT_M = 1.1  # the two feet's forces meet about this high, above the centre of mass
_LEAST_SHARE = 0.05  # of the weight; less presses on no point in particular
_FRICTION = 1.5
_SPIN_LEVER_M = 0.05  # a sole's friction resists a twist as if from this far
_STEADY_S = 0.06  # a centre of pressure moves smoothly; the zero-moment point has all of a capture's errors
_BEYOND_M = 0.15  # a point further than this from the sole counts as no further
_BRIEF_S, _TURNED, _MOST_MISS = 0.3, 0.7, 0.5
_ROUNDS = 5
_LASTING_S = 0.2  # a moment is averaged over about a step, since one that is soon paid back topples nobody
_LEVER_M = 0.04  # of the weight: more than the errors of a capture and of the table of masses explain
_ON_THE_FLOOR_M = 0.13
_AXES = np.array([wave(np.arange(32) * np.pi / 16) for wave in (np.cos, np.sin)])


@dataclass(frozen=True, eq=False)
class Demand:
    """What the whole body needs from the ground, (frames, 3)."""

    centre_m: Array
    force_n: Array
    torque_n_m: Array  # about the centre
    weight_n: float

    def zero_moment_point_m(self, heights_m: Array) -> Array:
        """Where, at these heights, the force leaves no tipping moment."""
        drop_m, upward_n = heights_m - self.centre_m[:, 2], np.maximum(self.force_n[:, 2], _LEAST_SHARE * self.weight_n)
        level = (drop_m[:, None] * self.force_n + cross(UP, self.torque_n_m)) / upward_n[:, None]
        return np.column_stack([self.centre_m[:, :2] + level[:, :2], heights_m])


@dataclass(frozen=True, eq=False)
class Shared:
    zmp_m: Array  # (frames, 3)
    shares: Array  # (frames, limbs)
    forces_n: Array  # (frames, limbs, 3)
    centres_m: Array  # of pressure
    twists_n_m: Array  # about the vertical


def _depths_s(down: Array, frame_time_s: float) -> Array:
    """(frames, limbs): the time to the nearer end of a contact, 0 outside one. A take's ends end no contact."""
    return np.asarray(np.maximum(np.minimum(*since_and_until(~down)) - 0.5, 0) * frame_time_s)


def share(demand: Demand, patches: Patches, down: Array, floor_m: Array, size: float, frame_time_s: float) -> Shared:
    """A limb bears more the nearer it is to the zero-moment point, as a lever's ends do, and the longer it is down.

    `down` is (frames, limbs), and `floor_m` (frames, 3) is how far the ground has moved.
    """
    step_s = frame_time_s / size**0.5
    depth_s = _depths_s(down, step_s)
    firmness = np.where(depth_s.any(1, keepdims=True), np.minimum(depth_s / _HANDOVER_S, 1.0), 1.0)
    shares, places_m = _normalised(firmness), (patches.backs_m + patches.fronts_m) / 2
    # While weight passes from foot to foot, the time tells the shares better than the point, which then moves fast.
    haste = 2 * np.sqrt(firmness * (1 - firmness)).max(1, keepdims=True) * (down.sum(1, keepdims=True) > 1)
    near_m = size * (_NEAR_M + _HASTY_M * haste)
    for _ in range(2):  # on steps, the point's height depends on the shares
        zmp_m = demand.zero_moment_point_m(_mean(places_m, shares)[:, 2])
        places_m = patches.on_middle_m(zmp_m[:, None])
        shares = _normalised(firmness / np.hypot(norm((places_m - zmp_m[:, None])[..., :2]), near_m))
    zmp_m = demand.zero_moment_point_m(_mean(places_m, shares)[:, 2])
    for _ in range(_ROUNDS):
        places_m = patches.within_m(places_m + ((1 - haste) ** 2 * (zmp_m - _mean(places_m, shares)))[:, None])
    # The ground never pulls, and its friction is limited.
    upward_n = np.maximum(demand.force_n[:, 2], 0) * ease(depth_s.sum(1) / _IMPACT_S)
    # The point's errors cancel when it is averaged by the force, but not once it has been kept inside the sole.
    beyond_m = ((1 - haste) ** 2 * (zmp_m - _mean(places_m, shares))).clip(-_BEYOND_M * size, _BEYOND_M * size)
    on_floor_m = places_m + (beyond_m - floor_m)[:, None]
    loads = shares * down * (upward_n / demand.weight_n + _LEAST_SHARE)[:, None]
    places_m = patches.within_m(floor_m[:, None] + local_mean(on_floor_m, loads, _STEADY_S / step_s, on_floor_m))

    level_n = demand.force_n * [1, 1, 0]
    lean = UP + level_n / np.maximum(np.maximum(demand.force_n[:, 2], norm(level_n) / _FRICTION), 1e-9)[:, None]
    # A brief miss of the point is an error in the horizontal force, or in the timing. Tilting the force by most of
    # the miss keeps that error out of the knees and hips.
    miss = (zmp_m - _mean(places_m, shares))[:, :2] / np.maximum(demand.centre_m - zmp_m, 0.5 * size)[:, 2:]
    miss = miss.clip(-_MOST_MISS, _MOST_MISS)
    lean[:, :2] += _TURNED * (miss - local_mean(miss, upward_n / demand.weight_n, _BRIEF_S / step_s, miss))
    # The leading foot brakes while the trailing one pushes. These parts cancel, so the motion does not show them.
    feet = shares[:, :2]
    apart = (places_m[:, 1] - places_m[:, 0]) / (_PIVOT_M * size) * (feet.prod(1) / (feet.sum(1) + 1e-12))[:, None]
    forces = shares[..., None] * lean[:, None]
    forces[:, :2, :2] += apart[:, None, :2] * [[1], [-1]]
    forces_n = forces * upward_n[:, None, None]
    twist_n_m = (demand.torque_n_m - cross(places_m - demand.centre_m[:, None], forces_n).sum(1))[:, 2]
    most_n_m = _SPIN_LEVER_M * size * upward_n
    return Shared(
        zmp_m, shares, forces_n, places_m, (shares * twist_n_m.clip(-most_n_m, most_n_m)[:, None])[..., None] * UP
    )


def _normalised(weights: Array) -> Array:
    return np.asarray(weights / weights.sum(1, keepdims=True))


def _mean(places_m: Array, shares: Array) -> Array:
    return np.asarray(np.einsum("flc,fl->fc", places_m, shares))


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
