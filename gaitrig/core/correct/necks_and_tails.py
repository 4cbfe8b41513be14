"""Keeps a retargeted animal's tail and head out of the floor: the character's may be far longer than the source's."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..anim.kinematics import Pose, pose
from ..anim.motion import Motion
from ..body.lowest import skin_below
from ..body.paws import across_m
from ..body.skin import Skin
from ..gait.analysis import Analysis
from ..maths.rotations import UP, Array, cross, from_rotvec, inverse, multiply, norm, reject, rotate, unit
from ..maths.signals import frames_in, running_max, smooth

_ANGLES_RAD = np.radians(np.arange(0, 91, 3))
_BLUR_S = 0.05
_OUTWARD = 0.5  # how far a chain that hangs straight down prefers to leave the body
_MOST_POINTS = 60  # of a joint's skin
_SLACK_M = 0.002


def with_neck_and_tail_clear(motion: Motion, found: Analysis, skin: Skin, shares: Array) -> Motion:
    """Each curves up by just enough, times `shares` (frames,). Frames far from the floor keep every bit."""
    parts, skeleton = found.body.parts, motion.skeleton
    carry_legs = {joint for leg in parts.legs for joint in skeleton.lineage(leg.hip)}
    world = pose(motion, [leg.hip for leg in parts.legs])
    ahead = unit(cross(across_m(world.positions_m, parts), UP))
    for joints, outward in ((parts.tail, -ahead), ((*parts.neck, parts.head), ahead)):
        chain = [joint for joint in joints if joint is not None and joint not in carry_legs]
        for number, joint in enumerate(chain):
            below = {one: _outermost(own) for one, own in skin_below(skin, skeleton, joint, np.inf).items()}
            world = pose(motion, [joint, *below])
            if not (rotvecs := _lift(world, joint, below, outward, found)).any():
                break
            # A joint takes its share of the curve, or what its own skin needs.
            own_rad = norm(_lift(world, joint, {joint: below[joint]} if joint in below else {}, outward, found))
            lift_rad = np.maximum(norm(rotvecs) / (len(chain) - number), own_rad)
            blur = _BLUR_S / motion.frame_time_s
            lift_rad = smooth(running_max(lift_rad, frames_in(1.5 * _BLUR_S, motion.frame_time_s)), blur) * shares
            turns = from_rotvec(_axes(world, joint, below, outward) * lift_rad[:, None])
            own = multiply(inverse(world.rotations[skeleton.parents[joint]]), multiply(turns, world.rotations[joint]))
            motion = replace(motion, rotations=motion.rotations.copy("K"))
            motion.rotations[lift_rad > 1e-6, joint] = own[lift_rad > 1e-6]
    return motion


def floor_m(found: Analysis, points_m: Array) -> Array:
    """Under (frames, 3) points. Of steps only the lowest is known, and past a ledge only what the paws show."""
    ground = found.ground
    if not any(one.mode != "suppressed" for one in found.contacts):
        return np.full(len(points_m), -np.inf)
    level_m = np.full(len(points_m), ground.height_m) - (0 if ground.drops_m is None else ground.drops_m.max((1, 2)))
    under_m = ground.surface.under(points_m, found.body.leg_m / 2) if ground.surface else level_m
    return np.where(np.isnan(under_m), level_m, under_m)


def _outermost(points_m: Array) -> Array:
    """Those that are furthest in any of many directions, spread evenly over a sphere."""
    heights, turns = np.linspace(-1, 1, _MOST_POINTS), 2.4 * np.arange(_MOST_POINTS)
    ways = np.stack([np.sqrt(1 - heights**2) * np.cos(turns), np.sqrt(1 - heights**2) * np.sin(turns), heights])
    return points_m[np.unique((points_m @ ways).argmax(0))]


def _axes(world: Pose, joint: int, points_m: dict[int, Array], outward: Array) -> Array:
    """(frames, 3): level, and such that a turn about it lifts those points."""
    at_m = world.positions_m
    middles_m = [at_m[one] + rotate(world.rotations[one], own.mean(0)) for one, own in points_m.items()]
    way = unit(np.mean(middles_m, 0) - at_m[joint])
    return unit(cross(reject(way, UP) + _OUTWARD * np.abs(way[:, 2:]) * outward, UP))


def _lift(world: Pose, joint: int, points_m: dict[int, Array], outward: Array, found: Analysis) -> Array:
    """(frames, 3): the least turn of the joint that clears those points, or else the one that comes nearest."""
    if not points_m:
        return np.zeros_like(outward)
    at_m, axes, angles_rad = world.positions_m, _axes(world, joint, points_m, outward), np.zeros(len(outward))
    depths_m = np.full((len(outward), len(_ANGLES_RAD)), -np.inf)
    floors_m = {one: floor_m(found, at_m[one]) - _SLACK_M * found.body.size for one in points_m}
    near = np.any([at_m[one][:, 2] - norm(own).max() < floors_m[one] for one, own in points_m.items()], 0)
    for one, own in points_m.items():
        arms_m = (at_m[one] - at_m[joint])[near, None] + rotate(world.rotations[one][near, None], own)
        rises_m, room_m = cross(axes[near, None], arms_m)[..., 2], (at_m[joint][:, 2] - floors_m[one])[near]
        lows_m = [(arms_m[..., 2] * np.cos(angle) + rises_m * np.sin(angle)).min(1) for angle in _ANGLES_RAD]
        depths_m[near] = np.maximum(depths_m[near], -(room_m + lows_m).T)
    for frame in np.flatnonzero(depths_m[:, 0] > 0):
        least_m = np.minimum.accumulate(depths_m[frame, : np.maximum(depths_m[frame], 0).argmin() + 1])
        angles_rad[frame] = np.interp(0, -least_m, _ANGLES_RAD[: len(least_m)])
    return np.asarray(axes * angles_rad[:, None])
