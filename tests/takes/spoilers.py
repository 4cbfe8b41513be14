"""Motion -> Motion. All but `t_posed` keep the frames, so a take's truth still holds. `shaky` needs the names."""

from dataclasses import replace

import numpy as np

from gaitrig.core.maths.rotations import IDENTITY, from_axis_angle, from_rotvec, multiply, rotate
from gaitrig.core.synthetic.demo import drifting, moved, shaky

__all__ = ["anonymous", "drifting", "jittery", "moved", "shaky", "spiky", "t_posed", "tilted", "wandering_floor"]


def tilted(motion, degrees=2.0, towards_deg=0.0):
    """The world tilted about the origin, so that the floor rises towards -Y, or `towards_deg` to the left of that."""
    towards = np.radians(towards_deg)
    tilt = from_axis_angle(-np.array([np.cos(towards), np.sin(towards), 0]), np.radians(degrees))
    rotations = motion.rotations.copy()
    rotations[:, 0] = multiply(tilt, rotations[:, 0])
    return replace(motion, rotations=rotations, translations_m={0: rotate(tilt, motion.translation_m(0))})


def wandering_floor(motion, height_m=0.25, period_s=9.0):
    """The whole body rises and falls through `height_m`, from lowest to highest, once in `period_s`."""
    times_s = np.arange(motion.frames) * motion.frame_time_s
    return moved(motion, np.outer(np.sin(2 * np.pi * times_s / period_s), (0, 0, height_m / 2)))


def jittery(motion, degrees=0.5, root_m=0.002, seed=0):
    """White noise, with these standard deviations, on every joint's rotation and on the root's position."""
    random = np.random.default_rng(seed)
    motion = _turned(motion, random.normal(0, np.radians(degrees), (*motion.rotations.shape[:2], 3)))
    return moved(motion, random.normal(0, root_m, (motion.frames, 3)))


def spiky(motion, per_second=2.0, degrees=25.0, root_m=0.08, seed=0):
    """In single frames, never neighbours, one joint jumps by `degrees`; in every fourth of them the root jumps too."""
    random = np.random.default_rng(seed)
    frames = random.permutation(np.arange(2, motion.frames - 2, 3))[: max(1, round(per_second * motion.duration_s))]
    joints = random.choice(np.flatnonzero(~np.array(motion.skeleton.is_end)), len(frames))
    directions = random.normal(size=(len(frames), 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    rotvecs, jumps_m = np.zeros((*motion.rotations.shape[:2], 3)), np.zeros((motion.frames, 3))
    rotvecs[frames, joints], jumps_m[frames[::4]] = np.radians(degrees) * directions, root_m * directions[::4]
    return moved(_turned(motion, rotvecs), jumps_m)


def t_posed(motion):
    """With one more frame in front: the T-pose, standing at the origin. The truth's frames come one later."""
    longer = motion.take(np.append(0, np.arange(motion.frames)))
    longer.rotations[0], longer.translations_m[0][0] = IDENTITY, motion.skeleton.offsets_m[0]
    return longer


def anonymous(motion):
    """The joints renamed joint0 to jointN, in the same order."""
    names = tuple(f"joint{joint}" for joint in range(len(motion.skeleton.names)))
    return replace(motion, skeleton=replace(motion.skeleton, names=names))


def _turned(motion, rotvecs):
    turning = ~np.array(motion.skeleton.is_end)[:, None]
    return replace(motion, rotations=multiply(motion.rotations, from_rotvec(rotvecs * turning)))
