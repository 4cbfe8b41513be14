"""Takes in which more than the feet touch: kneeling, sitting, clapping, hands on the body."""

from dataclasses import replace

import numpy as np

from gaitrig.core.anim.kinematics import pose
from gaitrig.core.maths.rotations import UP, between, cross, inverse, multiply, unit
from gaitrig.core.maths.two_bone import solve_two_bone

from .standing import stand


def at(motion, name):
    joint = motion.skeleton.names.index(name)
    return pose(motion, [joint]).positions_m[joint]


def reaching(motion, side, wrists_m, pointing=None):
    """With that wrist on the path, the elbow out and back, and the fingers `pointing` that way."""
    names, sign = motion.skeleton.names, 1 if side == "Left" else -1
    shoulder, elbow, wrist = (names.index(side + name) for name in ("Arm", "ForeArm", "Hand"))
    rotations = motion.rotations.copy()
    rotations[:, [shoulder, elbow, wrist]] = (1, 0, 0, 0)
    world = pose(replace(motion, rotations=rotations))
    places = [world.positions_m[joint] for joint in (shoulder, elbow, wrist)]
    hinge = unit(cross(places[1] - places[0], np.array([0, -1.0, -0.4])))
    upper, lower = solve_two_bone(*places, wrists_m + 0 * places[0], hinge)
    was = world.rotations[shoulder]
    hand = lower if pointing is None else between(np.array([sign, 0.0, 0.0]), np.array(pointing, float))
    hand = multiply(hand, was) if pointing is None else hand + 0 * was
    rotations[:, shoulder] = multiply(inverse(was), multiply(upper, was))
    rotations[:, elbow] = multiply(inverse(multiply(upper, was)), multiply(lower, was))
    rotations[:, wrist] = multiply(inverse(multiply(lower, was)), hand)
    return replace(motion, rotations=rotations)


def clap(fps=30, nearest_m=0.05):
    """Stands and claps twice a second; the wrists are nearest at each half second, from a quarter on."""
    motion = stand(2.0, fps=fps, sway=0.0).motion
    half_m = nearest_m / 2 + 0.07 * (1 + np.cos(4 * np.pi * np.arange(motion.frames) / fps))
    middle_m = at(motion, "Chest") + np.array([0, -0.3, 0])
    for side, sign in (("Left", 1), ("Right", -1)):
        motion = reaching(motion, side, middle_m + np.outer(sign * half_m, (1, 0, 0)), (0, -1, 0))
    return motion


def hand_on(part, fps=30):
    """Stands and sways, with the left hand on the `hips`, the `chest` or the `head`."""
    motion = stand(3.0, fps=fps).motion
    wrists_m, pointing = {
        "hips": (at(motion, "LeftUpLeg") + np.array([0.14, 0.03, 0.13]), (0, -1, -0.5)),
        "chest": (at(motion, "Chest") + np.array([0.09, -0.14, 0]), (-1, 0, 0)),
        "head": (at(motion, "Head") + np.array([0.13, 0, 0]), UP),
    }[part]
    return reaching(motion, "Left", wrists_m, pointing)
