"""Hands that would trail along the floor, since the character's arms are longer than its legs."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..anim.kinematics import pose
from ..anim.motion import Motion
from ..body.lowest import lowest_m, skin_below
from ..body.skin import Skin
from ..correct.posture.goals import is_held
from ..correct.reach import limb_hinge
from ..gait.analysis import Analysis
from ..maths.rotations import from_axis_angle, inverse, multiply, norm
from ..maths.signals import frames_in, running_max, smooth

_CLEAR_SHARE = 0.025  # of the character's height
_BLUR_S = 0.08
# A hanging hand rises little at first as its elbow bends, so it is bent in steps.
_PASSES, _GAIN, _STEP_RAD = 10, 4.0, 0.15


def with_hands_clear(motion: Motion, found: Analysis, skin: Skin | None, loops: bool) -> Motion:
    """With the elbows bent enough. Only for a body that stays on its feet. What a hand holds may reach the floor."""
    if skin is None or found.ground.uneven or any(map(is_held, found.contacts)):
        return motion
    skeleton, body, step_s, frames = motion.skeleton, found.body, motion.frame_time_s, motion.frames
    least_m = found.ground.height_m + _CLEAR_SHARE * float(np.ptp(skin.points_m[:, 2]))
    laps = np.arange(1 - frames, 2 * frames - 1) % (frames - 1) if loops else np.arange(frames)
    shown = slice(loops * (frames - 1), loops * (frames - 1) + frames)
    for site in body.sites[len(body.feet) :]:
        world, limb = pose(motion), site.limb
        arm_m = float(
            norm(np.diff([world.positions_m[one][0] for one in (limb.base, limb.middle, limb.end)], axis=0)).sum()
        )
        points_m = skin_below(skin, skeleton, limb.middle, arm_m)
        for _ in range(_PASSES if points_m else 0):
            if (lacks_m := np.maximum(least_m - lowest_m(points_m, world), 0)).max() < 0.005 * arm_m:
                break
            lacks_m = smooth(running_max(lacks_m[laps], frames_in(2 * _BLUR_S, step_s)), _BLUR_S / step_s)[shown]
            bend = from_axis_angle(
                limb_hinge(skeleton, body, world, limb), np.minimum(_GAIN * lacks_m / arm_m, _STEP_RAD)
            )
            rotations, above = motion.rotations.copy(), world.rotations[skeleton.parents[limb.middle]]
            rotations[:, limb.middle] = multiply(inverse(above), multiply(bend, world.rotations[limb.middle]))
            world = pose(motion := replace(motion, rotations=rotations))
    return motion
