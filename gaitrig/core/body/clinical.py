"""The pelvis's and legs' angles as a gait lab gives them: rotations away from the reference pose, for any skeleton."""

from __future__ import annotations

import numpy as np

from ..anim.kinematics import Pose, pose
from ..anim.motion import Motion
from ..maths.euler import to_euler
from ..maths.rotations import Array, inverse, multiply
from ..maths.signals import smooth
from .body import Body
from .parts import SIDES
from .reference import reference_pose, standing_pose

_OF_A_LEG = ("hip_flexion", "hip_abduction", "hip_rotation", "knee_flexion", "ankle_dorsiflexion")
NAMES = (
    *("root_heading", "pelvis_rotation", "pelvis_obliquity", "pelvis_tilt"),
    *(f"{side}_{angle}" for side in SIDES for angle in _OF_A_LEG),
)
_HEADING_S = 0.5  # long enough to leave a stride's swing out of the heading


def heading_and_rotation(yaw_rad: Array, frame_time_s: float) -> dict[str, Array]:
    """The pelvis's rotation about the vertical, split into the way that the body faces and the swing about that."""
    heading = smooth(yaw_rad, _HEADING_S / frame_time_s)
    return {"root_heading": heading, "pelvis_rotation": yaw_rad - heading}


def clinical_angles_rad(motion: Motion, body: Body, world: Pose) -> dict[str, Array]:
    """By the figure's names and with its signs. `world` is the pose of the legs."""
    parts, zero = body.parts, np.zeros(3)
    reference = pose(reference_pose(*standing_pose(motion, parts), motion, body)).rotations

    def turn(joint: int) -> Array:
        return multiply(world.rotations[joint], inverse(reference[joint]))

    def between(upper: Array, lower: Array) -> Array:
        """About the axes to the left, to the back and up."""
        return to_euler(multiply(inverse(upper), lower), (0, 1, 2), zero).T

    pelvis = turn(parts.pelvis)
    yaw, roll, tilt = to_euler(pelvis, (2, 1, 0)).T
    angles = heading_and_rotation(yaw, motion.frame_time_s) | {"pelvis_obliquity": -roll, "pelvis_tilt": tilt}
    for side, sign, leg in zip(SIDES, (1, -1), parts.legs):
        thigh, shank = turn(motion.skeleton.parents[leg.knee]), turn(leg.knee)
        hip = between(pelvis, thigh)
        angles |= {
            f"{side}_hip_flexion": -hip[0],
            f"{side}_hip_abduction": -sign * hip[1],
            f"{side}_hip_rotation": -sign * hip[2],
            f"{side}_knee_flexion": between(thigh, shank)[0],
            f"{side}_ankle_dorsiflexion": -between(shank, turn(leg.ankle))[0],
        }
    return angles
