"""A first estimate of size, floor and poses for the fit, with a natural upper body where no marker tells."""

from __future__ import annotations

from itertools import permutations

import numpy as np

from ..body.parts import SIDES
from ..figure.design import HEIGHTS_M
from ..figure.figure import Figure
from ..maths.rotations import UP, Array, from_axis_angle, norm, rotate
from ..maths.signals import ease, frames_in, local_mean, running_max, smooth
from .landmarks import Roles, has_both, landmarks_of
from .pose_fit import columns_of
from .trial import from_neighbours, held, is_seen

FOREFOOT = ("toe", "mt1", "mt5")
# Shares of height.
_REACH = 0.565  # from the front of the pelvis to the heel of a straight leg
_HIP_REACH, _ASIS_FROM_HIP = 0.515, 0.041  # the same from the hip's centre; and how far the front lies ahead and above
_LONGEST_TO_BALL = 0.14  # from the heel's marker; one that is further off is on the toes
_HEEL_HEIGHT, _NEAR_FLOOR, _FLAT = 0.024, 0.035, 0.005
_STRIDE_S = 0.5
_RUNNING_KNEE_RAD = np.radians([72, 90])  # between these peaks of flexion, a walk's arms become a run's


class FirstEstimate:
    """`paths_m` holds each label's (frames, 3), with NaN in gaps."""

    def __init__(self, paths_m: dict[str, Array], roles: Roles, seen: Array) -> None:
        self._paths_m, self._roles, self._seen = paths_m, roles, seen
        self._filled_m = {label: held(path_m) for label, path_m in paths_m.items()}
        landmarks = landmarks_of(roles)
        for link in ("pelvis", "foot.L", "foot.R"):
            labels = [one.label for one in landmarks if one.link == link]
            self._filled_m |= zip(labels, _filled(np.stack([paths_m[label] for label in labels], 1)))
        self._top = "asis" if has_both(roles, "asis") else "hip_centre"
        reaches_m = [norm(self._at(f"{side}_{self._top}") - self._at(f"{side}_heel"))[seen] for side in SIDES]
        self.height_m = float(np.percentile(reaches_m, 85)) / (_REACH if self._top == "asis" else _HIP_REACH)

    @property
    def is_human(self) -> bool:
        return HEIGHTS_M[0] * 1.1 < self.height_m < HEIGHTS_M[1] / 1.1

    @property
    def tips(self) -> list[str]:
        """The toe markers that are too far from the heel to be over the ball."""
        return [
            label
            for side in SIDES
            for label in self._roles.get(f"{side}_toe", ())
            if np.nanmedian(norm(self._paths_m[label] - self._at(f"{side}_heel"))) > _LONGEST_TO_BALL * self.height_m
        ]

    @property
    def floor_m(self) -> float:
        """0 if the heels come down near the lab's own floor."""
        lowest_m = np.percentile([self._at(f"{side}_heel")[self._seen, 2] for side in SIDES], 3)
        floor_m = float(lowest_m - _HEEL_HEIGHT * self.height_m)
        return floor_m if abs(floor_m) > _NEAR_FLOOR * self.height_m else 0.0

    @property
    def flat(self) -> Array:
        """(frames, 2): where heel and forefoot together are at their lowest, and were measured."""
        ends = [[self._at(f"{side}_heel"), self._at(*(f"{side}_{one}" for one in FOREFOOT))] for side in SIDES]
        heights_m = np.array(ends)[..., 2].mean(1).T
        for foot, side in enumerate(SIDES):
            for roles in (("heel",), FOREFOOT):
                labels = [label for role in roles for label in self._roles.get(f"{side}_{role}", ())]
                heights_m[~is_seen(np.array([self._paths_m[label] for label in labels])).any(0), foot] += self.height_m
        lowest_m = np.minimum(np.percentile(heights_m[self._seen], 2, axis=0), heights_m.min() + self.height_m / 2)
        comes_down = lowest_m < lowest_m.min() + _NEAR_FLOOR * self.height_m
        return np.asarray((np.abs(heights_m - lowest_m) < _FLAT * self.height_m / 2) & comes_down & self._seen[:, None])

    def poses(self, figure: Figure) -> Array:
        """An upright pelvis, and legs that bend in their own planes to reach the heels."""
        left_m, right_m = (self._at(f"{side}_{self._top}") for side in SIDES)
        heading = np.unwrap(np.arctan2(*(left_m - right_m).T[1::-1]))
        rotation, hips_m = from_axis_angle(UP, heading), figure.links[figure.index["pelvis"]].head_m
        inwards_m = self.height_m * _ASIS_FROM_HIP * (self._top == "asis")
        centre_m = (left_m + right_m) / 2 + rotate(rotation, np.array([0, inwards_m, -inwards_m]))
        poses = np.zeros((len(heading), 3 + len(figure.angles)))
        poses[:, :3], poses[:, columns_of(figure, ["pelvis_rotation"])[0]] = centre_m - hips_m, heading
        for side in SIDES:
            _, back_m, up_m = rotate(from_axis_angle(UP, -heading), self._at(f"{side}_heel") - centre_m).T
            bend = np.arccos(np.clip(np.hypot(back_m, up_m) / (0.97 * hips_m[2]), 0.3, 0.99))
            columns = columns_of(figure, [f"{side}_hip_flexion", f"{side}_knee_flexion"])
            poses[:, columns] = np.column_stack([np.arctan2(-back_m, -up_m) + bend, 2 * bend])
        return poses

    def _at(self, *roles: str) -> Array:
        """The middle of these roles' markers, with no gaps."""
        labels = [label for role in roles for label in self._roles.get(role, ())]
        return np.asarray(np.mean([self._filled_m[label] for label in labels], 0))


def _filled(paths_m: Array) -> list[Array]:
    """Of one link's (frames, markers, 3). A marker that is lost goes along with the others."""
    paths = list(from_neighbours(paths_m).swapaxes(0, 1))
    for path_m, other_m in permutations(paths, 2):
        if (lost := ~is_seen(path_m)).any() and is_seen(path_m - other_m).any():
            path_m[lost] = (other_m + held(path_m - other_m))[lost]
    return [held(path_m) for path_m in paths]


def with_natural_upper_body(figure: Figure, poses: Array, frame_time_s: float) -> Array:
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
