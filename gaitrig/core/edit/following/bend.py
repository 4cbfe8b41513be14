"""Bending a motion's travel onto a way. A planted foot keeps its place and its heading while the body turns over it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...anim.kinematics import Pose
from ...anim.motion import Motion
from ...body.body import Body, move_pelvis, pose_limbs
from ...body.parts import BodyMap
from ...correct.reach import knee_hinge, reach
from ...gait.contacts import Contact, contact_mask
from ...gait.timing import level
from ...maths.rotations import UP, Array, about, dot, inverse, multiply, norm, rotate, to_rotvec
from ...maths.signals import ease, interpolated, local_mean, rate, running_max, runs, smooth
from ...maths.two_bone import Bend
from ..pelvis import pelvis_of, with_pelvis
from .path import Way

_SWAY_S = 0.4  # a blur this wide hides the sway of a stride
_LIFT_S = 0.05
_DIP_S = 0.12
_KNEE_S = 0.04  # a nearly straight knee would snap to make up a millimetre
_GRAVITY_M_S2 = 9.81
_MOST_LEAN_RAD = np.radians(15)
_EASY_REACH = 0.97  # of a straight leg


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
    pull = smooth(norm(rate(places_m, step_s)) * rate(turns_rad, step_s), _SWAY_S / step_s) / _GRAVITY_M_S2
    lean_rad = _MOST_LEAN_RAD * np.tanh(pull / _MOST_LEAN_RAD)
    ahead = np.stack([np.cos(bearings), np.sin(bearings), 0 * bearings], 1)
    outward_m = np.cross(ahead, UP) * (height_m * np.sin(lean_rad))[:, None]
    turn = about(UP, turns_rad)
    place_m = places_m + rotate(turn, pelvis_m - own.places_m) - UP * (height_m * (1 - np.cos(lean_rad)))[:, None]
    carried = with_pelvis(motion, parts, place_m, multiply(about(ahead, -lean_rad), multiply(turn, rotation)))

    was, touching = pose_limbs(motion, parts), contact_mask(contacts, motion.frames, step_s)
    feet = []
    for side, leg in enumerate(parts.legs):
        ankle_m = was.positions_m[leg.ankle]
        when = _foot_clock(ankle_m, touching[:, side], step_s)
        turn = about(UP, _at(turns_rad[:, None], when)[:, 0])
        target_m = _at(places_m + outward_m, when) + rotate(turn, ankle_m - _at(own.places_m, when))
        feet.append((target_m, multiply(turn, was.rotations[leg.ankle])))
    return _stood_on(carried, body, feet).take(slice(last + 1))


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
        hip, knee, ankle = (world.positions_m[joint] for joint in (leg.hip, leg.knee, leg.ankle))
        bend = Bend.of(hip, knee, ankle, knee_hinge(motion, body, world, side))
        more_rad = bend.flexion_for(norm(target_m - hip - shift_m)) - np.abs(bend.flexion_rad)
        offsets = {
            "pelvis": shift_m,
            f"foot{side}": target_m - ankle,
            f"knee{side}": smooth(more_rad, _KNEE_S / step_s)[:, None],
            f"turn{side}": to_rotvec(multiply(rotation, inverse(world.rotations[leg.ankle]))),
            f"toes{side}": np.zeros_like(shift_m),
        }
        for joint, turned in reach(motion, body, world, side, offsets).items():
            rotations[:, joint] = turned
    return move_pelvis(replace(motion, rotations=rotations), body.parts, shift_m)


def _dip_m(world: Pose, body: Body, side: int, target_m: Array) -> Array:
    leg = body.parts.legs[side]
    hip, knee, ankle = (world.positions_m[joint] for joint in (leg.hip, leg.knee, leg.ankle))
    longest_m = np.maximum(norm(ankle - hip), _EASY_REACH * (norm(knee - hip) + norm(ankle - knee)))
    aside = level(target_m - hip)
    highest_m = np.sqrt(np.maximum(longest_m**2 - dot(aside, aside), (longest_m / 2) ** 2))
    return np.maximum((hip - target_m)[:, 2] - highest_m, 0)
