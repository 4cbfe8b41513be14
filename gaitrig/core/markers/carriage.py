"""How a person carries trunk, head and arms over legs that move so."""

from __future__ import annotations

import numpy as np

from ..body.parts import SIDES
from ..figure.figure import Figure
from ..maths.rotations import Array
from ..maths.signals import ease, frames_in, local_mean, running_max, smooth

_STRIDE_S = 0.5
_RUNNING_KNEE_RAD = np.radians([72, 90])  # between these peaks of flexion, a walk's arms become a run's


def carried(figure: Figure, poses: Array, frame_time_s: float) -> Array:
    """The poses with a chest that stays upright and turns against the pelvis, and arms that swing against the legs."""
    named = dict(zip(figure.angles, poses[:, 3:].T))

    def usual(values: Array) -> Array:
        return local_mean(values, np.ones(len(values)), _STRIDE_S / frame_time_s, values)

    knees = np.maximum(*(named[f"{side}_knee_flexion"] for side in SIDES))
    peak = usual(running_max(knees, frames_in(_STRIDE_S, frame_time_s)))
    apart = smooth(named["left_hip_flexion"] - named["right_hip_flexion"], 0.03 / frame_time_s) / 2
    striding = ease(np.sqrt(usual(apart**2)) / 0.15)  # bent knees alone are a squat
    running = striding * ease((peak - _RUNNING_KNEE_RAD[0]) / np.ptp(_RUNNING_KNEE_RAD))
    twist = named["pelvis_rotation"] - smooth(named["pelvis_rotation"], 0.6 * _STRIDE_S / frame_time_s)
    chest = (0.1 + 0.2 * running) * apart
    named |= {
        "spine_rotation": chest - twist,
        "spine_lateral_flexion": named["pelvis_obliquity"],
        "spine_flexion": 0.6 * usual(named["pelvis_tilt"]) - named["pelvis_tilt"],
        "neck_rotation": -chest,
        "neck_flexion": -0.4 * usual(named["pelvis_tilt"]),
    }
    for side, forwards in zip(SIDES, (-apart, apart)):
        swing = 0.7 * forwards.clip(-0.7, 0.7)
        named |= {
            f"{side}_shoulder_flexion": swing - 0.05 - 0.25 * running,
            f"{side}_shoulder_abduction": 0.16 + 0.08 * running,
            f"{side}_shoulder_rotation": 0.3 * running,
            f"{side}_elbow_flexion": 0.21 + 0.17 * striding + 1.15 * running + 0.6 * swing,
            f"{side}_forearm_pronation": np.full(len(poses), 0.17),
        }
    return np.column_stack([poses[:, :3], *(named[name] for name in figure.angles)])
