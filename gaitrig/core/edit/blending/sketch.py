"""A rough planting that is quick enough to follow a slider."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...anim.kinematics import pose
from ...anim.motion import Motion
from ...body.body import move_pelvis, sole_points_m
from ...correct.reach import knee_hinge
from ...gait.contacts import Contact, contact_mask
from ...gait.stillness import stillest_velocity
from ...maths.rotations import UP, Array, inverse, multiply, norm
from ...maths.signals import interpolated, running_max, runs, smooth
from ...maths.two_bone import Bend, solve_two_bone
from ..clip import Clip

_BLUR_S = 0.02
_DIP_S = 0.1
_DAMPING_M = 0.05
_EASY_RAD = np.radians(30)  # a knee that is bent less is not straightened


def sketched(clip: Clip, motion: Motion, contacts: Sequence[Contact]) -> Motion:
    """Each foot is held by its own leg in one pass, and the pelvis dips where a leg would fall short."""
    body, step_s, parents = clip.body, motion.frame_time_s, motion.skeleton.parents
    world = pose(motion, [joint for leg in body.parts.legs for joint in leg.joints])
    at, was, legs = world.positions_m, world.rotations, []
    down = contact_mask(contacts, motion.frames, step_s, ("plant",))
    short_m = np.zeros(motion.frames)
    for side, (leg, sole) in enumerate(zip(body.parts.legs, body.soles)):
        soles_m = sole_points_m(sole, at[leg.ankle], was[leg.ankle], was[sole.toes or leg.ankle])
        target_m = at[leg.ankle] + smooth(_hold_m(soles_m, down[:, side], clip.floor_m), _BLUR_S / step_s / 2)
        hinge = knee_hinge(motion, body, world, side)
        bend = Bend.of(at[leg.hip], at[leg.knee], at[leg.ankle], hinge)
        longest_m = bend.span_m(np.minimum(bend.flexion_rad, _EASY_RAD))
        short_m = np.maximum(short_m, (norm(target_m - at[leg.hip]) - longest_m) * down[:, side])
        legs.append((leg, target_m, hinge, bend))
    dip_m = smooth(running_max(short_m, round(_DIP_S / step_s)), _DIP_S / step_s / 2)[:, None] * UP
    rotations = motion.rotations.copy()
    for leg, target_m, hinge, bend in legs:
        hip, knee, ankle = (at[joint] for joint in (leg.hip, leg.knee, leg.ankle))
        # Damped, since near a straight leg a millimetre is a degree of knee.
        lack_m = norm(target_m + dip_m - hip) - norm(ankle - hip)
        slope = np.minimum(bend.slope_m_rad(bend.flexion_rad), 0)
        flexion = bend.flexion_rad + lack_m * slope / (slope**2 + (_DAMPING_M * body.size) ** 2)
        upper, lower = solve_two_bone(hip, knee, ankle, target_m + dip_m, hinge, flexion)
        rotations[:, leg.hip] = multiply(inverse(was[parents[leg.hip]]), multiply(upper, was[leg.hip]))
        thigh, shin = multiply(upper, was[parents[leg.knee]]), multiply(lower, was[parents[leg.ankle]])
        rotations[:, leg.knee] = multiply(inverse(thigh), multiply(lower, was[leg.knee]))
        rotations[:, leg.ankle] = multiply(inverse(shin), was[leg.ankle])
    return move_pelvis(replace(motion, rotations=rotations), body.parts, -dip_m)


def _hold_m(soles_m: Array, down: Array, floor_m: float) -> Array:
    """(frames, 3): what keeps a foot still and on the floor while it is down, and above the floor between."""
    shift_m, depth_m = np.zeros((len(down), 3)), floor_m - soles_m[..., 2].min(1)
    slid_m = np.pad(np.cumsum(stillest_velocity(np.diff(soles_m, axis=0)), 0), [(1, 0), (0, 0)])
    for start, stop in runs(down):
        shift_m[start:stop] = slid_m[start:stop].mean(0) - slid_m[start:stop]
    shift_m[:, 2] = depth_m
    if len(held := np.flatnonzero(down)):
        shift_m = interpolated(np.arange(len(down)), held, shift_m[held])
    shift_m[:, 2] = np.maximum(shift_m[:, 2] * down.any(), depth_m)
    return shift_m
