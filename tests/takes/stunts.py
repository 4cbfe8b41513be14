"""Motion that looks like a fault of capture but is meant: glides, swings, swimming, and loosely keyed runs."""

from dataclasses import replace

import numpy as np

from gaitrig.core.maths.rotations import UP, multiply
from gaitrig.core.maths.signals import ease
from gaitrig.core.synthetic.demo import moved
from gaitrig.core.synthetic.humanoid import AHEAD, FOOT, LEFT, SIDES, FootPath, assemble, turn

from .resting import SETTLED_S, dangling, hanging, lying
from .standing import hanging_arms, stand


def _times_s(seconds, fps):
    return np.arange(round(seconds * fps) + 1) / fps


def posed(root_m, places_m, pitches, step_s):
    """From each foot's path, under its ball, and its pitch."""
    feet = []
    for (_, sign), place_m, pitch in zip(SIDES, places_m, pitches):
        turned = turn(pitch=pitch + np.zeros(len(root_m)))
        feet.append(FootPath(place_m + 0.1 * sign * LEFT + FOOT.ankle_m, turned, turned, turn(np.zeros(len(root_m)))))
    return assemble(FOOT, root_m, turn(np.zeros(len(root_m))), feet, hanging_arms(), step_s)


def dodge(fps=30, distance_m=0.5):
    """Stands for a second, glides sideways on both feet for 0.4 s, and stands again."""
    motion = stand(seconds=2.5, fps=fps).motion
    return moved(motion, np.outer(ease((_times_s(2.5, fps) - 1) / 0.4), distance_m * LEFT))


def shuffle(fps=30, speed_m_s=-0.6, seconds=4.0):
    """Each flat foot in turn slides 0.6 s along the floor while the other stays, as in a moonwalk."""
    times_s = _times_s(seconds, fps)
    slid = [np.floor(at) + ease(2 * (at % 1)) for at in (times_s / 1.2, times_s / 1.2 + 0.5)]
    places_m = [np.outer(own - lag, 1.2 * speed_m_s * AHEAD) for own, lag in zip(slid, (0.25, 0.75))]
    return posed(np.outer(times_s, speed_m_s * AHEAD) + 0.88 * UP + FOOT.ankle_m * [1, 1, 0], places_m, (0, 0), 1 / fps)


def rope_swing(fps=30, by_hands=True):
    """Walks up, leaves the floor, and swings 40 cm each way, hanging or seated."""
    motion = (hanging if by_hands else dangling)(after_walking=True, seconds=9, fps=fps).motion
    since_s = np.maximum(np.arange(motion.frames) / fps - SETTLED_S + 1, 0)
    angle = 0.16 * np.sin(2 * since_s) * ease(since_s)
    return moved(motion, 2.5 * (np.outer(np.sin(angle), AHEAD) + np.outer(1 - np.cos(angle), UP)))


def swim(fps=30, upright=False):
    """Kicks on the spot, far from the file's zero."""
    motion = (dangling(fps=fps, swing_deg=0) if upright else lying(fps=fps, face_down=True)).motion
    phase, rotations = 2 * np.pi * np.arange(motion.frames) / fps / 2.2, motion.rotations.copy()
    for side, sign in SIDES:
        for name, size, lag in (("UpLeg", 0.35, 0.0), ("Leg", 0.45, 1.2), ("Foot", 0.3, 2.0)):
            joint, bend = motion.skeleton.names.index(side + name), sign * size * np.sin(phase - lag)
            lowered = (0.9 if name == "UpLeg" else -0.6 if name == "Leg" else 0.3) * upright
            rotations[:, joint] = multiply(rotations[:, joint], turn(pitch=bend + lowered))
    return moved(replace(motion, rotations=rotations), np.outer(0.04 * np.sin(phase) - 0.9, UP))


def keyed_run(fps=24, dig_m=0.0):
    """One lap of half a second, in place. The feet circle, and are lowest, `dig_m` under the floor, for a frame."""
    phase = 2 * np.pi * _times_s(0.5, fps) / 0.5
    places_m, pitches = [], []
    for at in (phase, phase + np.pi):
        places_m.append(np.outer(-0.4 * np.sin(at), AHEAD) + np.outer(0.22 * (1 - np.cos(at)) - dig_m, UP))
        pitches.append(0.6 * np.sin(at / 2) ** 2)
    root_m = np.outer(0.9 - 0.04 * np.cos(2 * phase), UP) + FOOT.ankle_m * [1, 1, 0]
    return posed(root_m, places_m, pitches, 1 / fps)
