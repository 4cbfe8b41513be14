"""A drawn path, the way along it that a body can take, and a motion bent onto that way with its feet planted."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...anim.kinematics import Pose
from ...anim.motion import Motion
from ...body.body import Body, move_pelvis, pose_limbs
from ...body.parts import BodyMap
from ...correct.reach import limb_bend, reach
from ...errors import GaitRigError
from ...gait.contacts import Contact, contact_mask
from ...gait.timing import level
from ...maths.rotations import GRAVITY_M_S2, UP, Array, dot, from_axis_angle, inverse, multiply, norm, rotate, to_rotvec
from ...maths.signals import ease, interpolated, local_mean, low_pass, rate, running_max, runs, smooth, spline
from ..pelvis import pelvis_of, with_pelvis

_SPACING_M = 0.025
_SHORTEST_M, _LONGEST_M = 0.5, 1000.0
_FARTHEST_M = 1e5
_ROUNDING_M = 0.28  # the blur that rounds corners at 1 m/s; it grows with the root of the speed
_FASTEST_TURN_RAD_S = 2.0
_TIGHTEST_M = 0.5
_BLOCK = 1 << 20
_SWAY_S = 0.4  # a blur this wide hides the sway of a stride
_LIFT_S = 0.05
_DIP_S = 0.12
_KNEE_S = 0.04  # a nearly straight knee would snap to make up a millimetre
_MOST_LEAN_RAD = np.radians(15)
_EASY_REACH = 0.97  # of a straight leg


@dataclass(frozen=True, eq=False)
class FloorPath:
    """Straight from point to point."""

    points_m: Array  # (points, 2), no two neighbours alike; a closed path ends on its first

    @classmethod
    def through(cls, points_m: Array) -> FloorPath:
        """From (points, 2 or 3), seen from above."""
        points = np.asarray(points_m, float)
        if points.ndim != 2 or points.shape[1] not in (2, 3) or len(points) < 2:
            raise GaitRigError("a path needs two points or more", "Give the X and Y of each point")
        if not (np.abs(points) < _FARTHEST_M).all():
            raise GaitRigError("a point is not a number, or is over 100 km away", "Give the points in metres")
        flat = points[:, :2]
        path = cls(flat[np.append(True, norm(np.diff(flat, axis=0)) > 1e-9)])
        if not _SHORTEST_M <= path.length_m <= _LONGEST_M:
            remedy = f"Make it from {_SHORTEST_M:g} to {_LONGEST_M:g} m long; its points are in metres"
            raise GaitRigError(f"seen from above, the path is {path.length_m:.5g} m long", remedy)
        return path

    @classmethod
    def circle(cls, radius_m: float, start_m: Array, bearing_rad: float) -> FloorPath:
        """Once round to the left, or to the right for a negative radius."""
        angles = bearing_rad + np.sign(radius_m) * np.linspace(0, 2 * np.pi, 721)
        ring = radius_m * np.stack([np.sin(angles), -np.cos(angles)], 1)
        return cls.through(start_m[:2] + ring - ring[0])

    @property
    def along_m(self) -> Array:
        return np.append(0.0, np.cumsum(norm(np.diff(self.points_m, axis=0))))

    @property
    def length_m(self) -> float:
        return float(self.along_m[-1])

    def evenly_m(self, spacing_m: float) -> Array:
        at = np.linspace(0, self.length_m, int(self.length_m / spacing_m) + 2)
        return interpolated(at, self.along_m, self.points_m)

    def distances_m(self, places_m: Array) -> Array:
        """From each of (places, 2 or 3) to the nearest point of the path, seen from above."""
        points = self.points_m if len(self.points_m) <= self.length_m / _SPACING_M else self.evenly_m(_SPACING_M)
        starts, spans = points[:-1], np.diff(points, axis=0)
        found = []
        for block in np.array_split(places_m[:, :2], 1 + len(places_m) * len(starts) // _BLOCK):
            gaps = block[:, None] - starts
            shares = np.clip(dot(gaps, spans) / np.maximum(dot(spans, spans), 1e-18), 0, 1)
            found.append(norm(gaps - shares[..., None] * spans).min(1))
        return np.concatenate(found)


@dataclass(frozen=True, eq=False)
class Way:
    """A path with rounded corners, measured by how far a clip must walk to get there.

    That is further than the path is long where it turns faster than a body can, so the steps there are shorter.
    """

    places_m: Array  # (nodes, 2), evenly spread over `walk_m`
    bearings_rad: Array  # (nodes,), from +X, with no jumps
    walk_m: float

    @classmethod
    def along(cls, path: FloorPath, speed_m_s: float, size: float) -> Way:
        sigma = min(_ROUNDING_M * np.sqrt(speed_m_s * size), path.length_m / 12) / _SPACING_M
        points = low_pass(path.evenly_m(_SPACING_M), sigma)
        steps = np.gradient(points, axis=0)
        bearings = np.unwrap(np.arctan2(steps[:, 1], steps[:, 0]))
        tightest_m = max(_TIGHTEST_M * size, speed_m_s / _FASTEST_TURN_RAD_S)
        walked = np.maximum(norm(np.diff(points, axis=0)), tightest_m * np.abs(np.diff(bearings)))
        walked = np.append(0.0, np.cumsum(walked + 1e-9))
        at = np.linspace(0, walked[-1], int(walked[-1] / _SPACING_M) + 2)
        nodes = low_pass(interpolated(at, walked, np.column_stack([points, bearings])), sigma)
        return cls(nodes[:, :2], nodes[:, 2], float(walked[-1]))

    def place_m(self, walked_m: Array) -> Array:
        """(..., 3), at height 0. Past either end the way goes straight on."""
        within = np.clip(walked_m, 0, self.walk_m)
        bearing = self.bearing_rad(within)
        beyond = (walked_m - within)[:, None] * np.stack([np.cos(bearing), np.sin(bearing)], 1)
        return np.pad(spline(self.places_m, self._nodes(within)) + beyond, [(0, 0), (0, 1)])

    def bearing_rad(self, walked_m: Array) -> Array:
        return spline(self.bearings_rad, self._nodes(np.clip(walked_m, 0, self.walk_m)))

    def _nodes(self, walked_m: Array) -> Array:
        return walked_m * ((len(self.places_m) - 1) / self.walk_m)


@dataclass(frozen=True, eq=False)
class Travel:
    """The line that a motion's pelvis sways about, frame by frame."""

    places_m: Array  # (frames, 3), at height 0
    bearings_rad: Array  # from +X, with no jumps
    walked_m: Array
    speeds_m_s: Array

    @classmethod
    def of(cls, motion: Motion, parts: BodyMap) -> Travel:
        step_s = motion.frame_time_s
        pelvis, all_alike, sigma = level(pelvis_of(motion, parts)[0]), np.ones(motion.frames), _SWAY_S / step_s
        velocity = local_mean(rate(pelvis, step_s), all_alike, sigma)
        line = (np.cumsum(velocity, 0) - velocity / 2) * step_s + pelvis[0]
        line += local_mean(pelvis - line, all_alike, sigma)  # what the blur cut from curves
        walked = np.append(0.0, np.cumsum(norm(np.diff(line, axis=0))))
        return cls(line, np.unwrap(np.arctan2(velocity[:, 1], velocity[:, 0])), walked, norm(velocity))


def bent(motion: Motion, body: Body, contacts: Sequence[Contact], way: Way, floor_m: float) -> Motion:
    """From the way's start to its end, where the rest of the motion is cut off. The motion must go far enough."""
    parts, step_s = body.parts, motion.frame_time_s
    own = Travel.of(motion, parts)
    last = int(np.clip(np.searchsorted(own.walked_m, way.walk_m), 1, motion.frames - 1))
    walked_m = own.walked_m * (way.walk_m / own.walked_m[last])
    bearings = way.bearing_rad(walked_m)
    places_m, turns_rad = way.place_m(walked_m), bearings - own.bearings_rad
    pelvis_m, rotation = pelvis_of(motion, parts)
    height_m = float(np.median(pelvis_m[:, 2])) - floor_m

    # The body leans into the turn that is added, about its pelvis: the feet land on the outside of the path.
    pull = smooth(norm(rate(places_m, step_s)) * rate(turns_rad, step_s), _SWAY_S / step_s) / GRAVITY_M_S2
    lean_rad = _MOST_LEAN_RAD * np.tanh(pull / _MOST_LEAN_RAD)
    ahead = np.stack([np.cos(bearings), np.sin(bearings), 0 * bearings], 1)
    outward_m = np.cross(ahead, UP) * (height_m * np.sin(lean_rad))[:, None]
    yaw = from_axis_angle(UP, turns_rad)
    place_m = places_m + rotate(yaw, pelvis_m - own.places_m) - UP * (height_m * (1 - np.cos(lean_rad)))[:, None]
    steered = with_pelvis(motion, parts, place_m, multiply(from_axis_angle(ahead, -lean_rad), multiply(yaw, rotation)))

    was, touching = pose_limbs(motion, parts), contact_mask(contacts, motion.frames, step_s)
    feet = []
    for side, leg in enumerate(parts.legs):
        ankle_m = was.positions_m[leg.ankle]
        when = _foot_clock(ankle_m, touching[:, side], step_s)
        yaw = from_axis_angle(UP, _at(turns_rad[:, None], when)[:, 0])
        target_m = _at(places_m + outward_m, when) + rotate(yaw, ankle_m - _at(own.places_m, when))
        feet.append((target_m, multiply(yaw, was.rotations[leg.ankle])))
    return _stood_on(steered, body, feet).take(slice(last + 1))


def _at(values: Array, frames: Array) -> Array:
    return interpolated(frames, np.arange(len(values)), values)


def _foot_clock(ankle_m: Array, touching: Array, step_s: float) -> Array:
    """The frame whose bend a foot takes: the middle of its stance, and on to the next as far as its swing has come."""
    lifted = ease(2 * smooth(1.0 - touching, _LIFT_S / step_s) - 1) * ~touching
    swung = np.cumsum(lifted * (norm(level(rate(ankle_m, step_s))) + 1e-3))
    middles = [(start + stop - 1) // 2 for start, stop in runs(touching)]
    known = np.array([0] * (not touching[0]) + middles + [len(touching) - 1] * (not touching[-1]))
    return np.interp(swung, swung[known], known)


def _stood_on(motion: Motion, body: Body, feet: Sequence[tuple[Array, Array]]) -> Motion:
    """With each ankle at its place and rotation. The pelvis dips where a leg would have to straighten for that."""
    world, step_s = pose_limbs(motion, body.parts), motion.frame_time_s
    needs_m = [_dip_m(world, body, side, target_m) for side, (target_m, _) in enumerate(feet)]
    dip_m = smooth(running_max(np.maximum(*needs_m), round(1.5 * _DIP_S / step_s)), _DIP_S / step_s)
    shift_m, rotations = -UP * dip_m[:, None], motion.rotations.copy()
    for side, (leg, (target_m, rotation)) in enumerate(zip(body.parts.legs, feet)):
        site, hip, ankle = body.feet[side], world.positions_m[leg.hip], world.positions_m[leg.ankle]
        bend = limb_bend(motion.skeleton, body, world, site.limb)
        more_rad = smooth(bend.flexion_for(norm(target_m - hip - shift_m)) - np.abs(bend.flexion_rad), _KNEE_S / step_s)
        rotvec = to_rotvec(multiply(rotation, inverse(world.rotations[leg.ankle])))
        changes = target_m - ankle - shift_m, more_rad, rotvec, np.zeros_like(shift_m)
        for joint, turned in reach(motion.skeleton, body, world, site, *changes).items():
            rotations[:, joint] = turned
    return move_pelvis(replace(motion, rotations=rotations), body.parts, shift_m)


def _dip_m(world: Pose, body: Body, side: int, target_m: Array) -> Array:
    leg = body.parts.legs[side]
    hip, knee, ankle = (world.positions_m[joint] for joint in (leg.hip, leg.knee, leg.ankle))
    longest_m = np.maximum(norm(ankle - hip), _EASY_REACH * (norm(knee - hip) + norm(ankle - knee)))
    aside = level(target_m - hip)
    highest_m = np.sqrt(np.maximum(longest_m**2 - dot(aside, aside), (longest_m / 2) ** 2))
    return np.maximum((hip - target_m)[:, 2] - highest_m, 0)
