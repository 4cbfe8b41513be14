"""Skeletons whose rest poses are not what their family's usually is."""

from dataclasses import replace

import numpy as np

from gaitrig.core.anim.kinematics import pose
from gaitrig.core.anim.motion import Motion
from gaitrig.core.maths.rotations import IDENTITY, from_axis_angle, inverse, multiply, rotate

X, Y, Z = np.eye(3)


def bent(motion, bends):
    """With each joint rotated further by (axis, degrees), in its own frame."""
    rotations = motion.rotations.copy()
    for joint, (axis, degrees) in bends.items():
        rotations[:, joint] = multiply(rotations[:, joint], from_axis_angle(axis, np.radians(degrees)))
    return replace(motion, rotations=rotations)


def rested_at(motion, frame=0):
    """The same motion in the world, on a skeleton whose zero pose is that frame."""
    skeleton, one = motion.skeleton, motion.take([frame])
    world = pose(one).rotations
    own = np.concatenate([world[joint] for joint in range(len(skeleton.names))])
    above = np.vstack([own, IDENTITY])[list(skeleton.parents)]
    offsets = rotate(above, np.concatenate([one.translation_m(joint) for joint in range(len(own))]))
    rotations = multiply(above, multiply(motion.rotations, inverse(own)))
    paths = {joint: rotate(above[joint], path) for joint, path in motion.translations_m.items()}
    return Motion(replace(skeleton, offsets_m=offsets), rotations, paths, motion.frame_time_s)


def remodelled(rig, bends):
    """The rig's one frame at rest, had it been modelled with these bends."""
    return Motion.at_rest(rested_at(bent(rig.motion, bends)).skeleton)
