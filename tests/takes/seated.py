"""Takes on the seat and on the knees."""

import numpy as np

from gaitrig.core.anim.kinematics import world_positions_m
from gaitrig.core.maths.rotations import UP
from gaitrig.core.maths.signals import ease
from gaitrig.core.synthetic.humanoid import AHEAD, LEFT, SIDES, turn

from .hands import FLAT_RAD, WRIST_M, posed
from .standing import stand


def seated(seconds, height_m=0.52, clasped=True, ahead_m=0.3, fps=30):
    """On an unseen stool, rocking a little, with the hands together before the chest or else wide apart."""
    times = np.arange(round(seconds * fps) + 1) / fps
    root = np.outer(np.ones(len(times)), height_m * UP - 0.45 * AHEAD)
    middle = root + ahead_m * AHEAD + np.outer(0.35 + 0.05 * np.sin(3 * times), UP)
    wrists = [middle + sign * (0.03 if clasped else 0.35) * LEFT for _, sign in SIDES]
    ankles = [0.1 * sign * LEFT + _ankle_height_m() * UP for _, sign in SIDES]
    return posed(root, turn(pitch=0.04 * np.sin(3 * times)), ankles, 0.0, wrists, 0.0, fps)


def _ankle_height_m():
    motion = stand(0.1).motion
    return world_positions_m(motion)[0, motion.skeleton.names.index("LeftFoot"), 2]


def on_knees(seconds=6.0, speed_m_s=0.2, stride_s=1.2, fps=30):
    """A crawl on hands and knees, diagonal limbs together."""
    times = np.arange(round(seconds * fps) + 1) / fps

    def limb(start_m, lag):
        laps, share = np.divmod(times / stride_s + lag, 1)
        swing = np.clip((share - 0.65) / 0.35, 0, 1)
        ahead = stride_s * speed_m_s * (laps + ease(swing) - lag + 0.325)
        return start_m + np.outer(ahead, AHEAD) + np.outer(0.05 * np.sin(np.pi * swing), UP)

    wrists = [limb((0.2 * sign, -0.47, WRIST_M), 0.35 + sign / 4) for _, sign in SIDES]
    ankles = [limb((0.1 * sign, 0.46, 0.14), 0.35 - sign / 4) for _, sign in SIDES]
    root = np.outer(speed_m_s * times, AHEAD) + 0.48 * UP
    return posed(root, turn(pitch=1.5), ankles, 1.0, wrists, FLAT_RAD, fps)
