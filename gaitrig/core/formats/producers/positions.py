"""Joint positions, as each producer orders them."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ...errors import FormatError
from ...joints.fit import fit_joints
from ...joints.gaps import bridged, is_known
from ...joints.human import END, FINGERS, SIDES, Y, sided
from ...maths.rotations import Array, cross, dot, from_axis_angle, norm, rotate, unit
from ...maths.signals import runs
from ..inference import unit_of_leg
from .labels import foot_labels
from .sample import Built, Sample, batch, floats, gap_notes, member, stated_rate
from .smpl import BODY, ORDERS

LEGS = sided("UpLeg Leg Foot")
_LEAST_SEEN = 0.1  # of the frames; a point that is seen in fewer is left out
_FLAT = 1e-3  # the thickness, over the length, of points that lie on a line
_ON_FLOOR_M, _STANDING_HIP_M = 0.12, 0.5
_BACKWARDS = -0.15
_OPPOSED, _REVERSED = -0.7, 1.5  # a cosine that no spine twists to; a step of a unit vector that no body turns
_OTHER = dict(zip(SIDES, SIDES[::-1]))
_ASPECTS = (16 / 9, 4 / 3, 1.0, 3 / 4, 9 / 16)


@dataclass(frozen=True)
class Order:
    layout: str
    names: Sequence[str]  # "-" for a point that is not used
    usual_hz: float = 30.0
    up: str = "Y"
    from_video: bool = True
    curved: bool = False


def _both(names: str) -> list[str]:
    """Left and right in turn."""
    return [name if name == "-" else side + name for name in names.split() for side in SIDES]


def _of(side: str, names: str) -> list[str]:
    return [side + name for name in names.split()]


MEDIAPIPE = Order(
    "MediaPipe's landmarks",
    [
        *("Nose", *"------"),
        *_both(f"Ear - Arm ForeArm Hand PinkyKnuckle IndexKnuckle - UpLeg Leg Foot - ToeBase{END}"),
    ],
    up="Z",
)
BODY_25 = Order(
    "OpenPose's 25 points",
    [
        *("Nose", "Neck", *_of("Right", "Arm ForeArm Hand"), *_of("Left", "Arm ForeArm Hand"), "Hips"),
        *(*_of("Right", "UpLeg Leg Foot"), *_of("Left", "UpLeg Leg Foot"), "-", "-", "RightEar", "LeftEar"),
        *("LeftBigToe", "LeftLittleToe", "-", "RightBigToe", "RightLittleToe", "-"),
    ],
    up="Z",
)
_HUMANML3D = Order("HumanML3D's joints", BODY, 20.0, from_video=False, curved=True)
_KIT = Order(
    "KIT's joints",
    [
        *("Hips", "Spine", "Spine1", "Neck", "Head", *sided("Arm ForeArm Hand")),
        *sided(f"UpLeg Leg Foot ToeBase ToeBase{END}"),
    ],
    12.5,
    from_video=False,
)
_HUMAN36M = Order(
    "VideoPose3D's joints",
    [
        *("Hips", *_of("Right", "UpLeg Leg Foot"), *_of("Left", "UpLeg Leg Foot"), "Spine1", "Neck", "Nose"),
        *(f"Head{END}", *sided("Arm ForeArm Hand")),
    ],
    up="Z",
)
_ORDERS = {
    **{
        count: replace(_HUMANML3D, layout="SMPL's joints", names=names, usual_hz=30.0)
        for count, names in ORDERS.items()
    },
    **{17: _HUMAN36M, 21: _KIT, 22: _HUMANML3D, 25: BODY_25},
    **dict.fromkeys((33, 75, 543, 553), MEDIAPIPE),  # with hands, and then a face
}
_VECTORS = {263: _HUMANML3D, 251: _KIT}


def sample_of(order: Order, build: Callable[[float, float | None], Built], stated_hz: float | None = None) -> Sample:
    return Sample(order.layout, build, order.usual_hz, stated_hz, order.up, from_video=order.from_video)


def joints(values: Array) -> list[Sample]:
    """`(..., frames, joints, 3)`, perhaps with a confidence; or with frames last."""
    if values.ndim < 3:
        return []
    if values.shape[-1] in (3, 4) and (order := _ORDERS.get(values.shape[-2])):
        takes = batch(values, 3)
    elif values.shape[-2] == 3 and (order := _ORDERS.get(values.shape[-3])):
        takes = batch(np.moveaxis(values, -1, -3), 3)
    else:
        return []
    return [sample_of(order, partial(from_array, order, own)) for own in takes]


def keyed(content: Mapping[Any, Any]) -> list[Sample]:
    """MDM's results, or one array under a usual name."""
    values = member(content, "motion", "joints", "joints3d", "keypoints3d", "positions", "reconstruction", "arr_0")
    if values is None:
        return []
    lengths, rate_hz = member(content, "lengths"), stated_rate(content)
    if lengths is not None and values.ndim == 4 and values.shape[2] == 3 and (order := _ORDERS.get(values.shape[1])):
        counts = np.nan_to_num(floats(lengths.ravel())).astype(int).tolist() if lengths.size else []
        takes = zip(batch(np.moveaxis(values, -1, 1), 3), [*counts, *[0] * len(values)])
        return [sample_of(order, partial(from_array, order, own[: max(n, 0) or None]), rate_hz) for own, n in takes]
    return [replace(one, stated_hz=rate_hz) for one in joints(values) or vectors(values)]


def vectors(values: Array) -> list[Sample]:
    """HumanML3D's features, or KIT's."""
    if values.ndim < 2 or not (order := _VECTORS.get(values.shape[-1])):
        return []
    order = replace(order, layout=order.layout.replace("joints", "feature vectors"))
    return [sample_of(order, partial(_from_vectors, order, own)) for own in batch(values, 2)]


def _from_vectors(order: Order, rows: Array, step_s: float, unit_m: float | None) -> Built:
    rows, count = floats(rows), len(order.names)
    steps = np.nan_to_num(np.vstack([np.zeros(3), rows[:-1, :3]]))
    facing = from_axis_angle(Y, -2 * steps[:, 0].cumsum())
    travel = rotate(facing, np.insert(steps[:, 1:], 1, 0.0, axis=1)).cumsum(0)
    local = np.concatenate([rows[:, 3, None, None] * Y, rows[:, 4 : 1 + 3 * count].reshape(len(rows), -1, 3)], 1)
    # The first joint's 6D rotation is two unit vectors, unless a network's normalisation is still on it.
    lengths = norm(rows[:, 1 + 3 * count : 7 + 3 * count].reshape(-1, 2, 3))
    if np.mean(np.abs(lengths - 1) > 0.3) > 0.4:
        remedy = "Multiply them by the data set's Std.npy and add its Mean.npy, or save the joints"
        raise FormatError("its feature vectors are still normalised", remedy)
    built = from_array(order, rotate(facing[:, None], local) + travel[:, None], step_s, unit_m)
    # KIT's labels do not say which side is which.
    return replace(built, labels=foot_labels(rows[:, -4:]) if count == len(BODY) else None, knows_up=True)


def from_array(order: Order, values: Array, step_s: float, unit_m: float | None) -> Built:
    values = floats(values[:, : 75 if order is MEDIAPIPE else None])  # not its face
    if values.shape[-1] == 4 and (values[..., 3] > 0).any():
        values[values[..., 3] <= 0] = np.nan
    points = {name: values[:, at, :3] for at, name in enumerate(order.names) if name != "-"}
    if order is MEDIAPIPE and values.shape[1] == 75:
        points |= _fingers(points, [values[:, 33:54, :3], values[:, 54:, :3]])
    return from_points(order, points, step_s, unit_m)


def _fingers(points: Mapping[str, Array], hands: Sequence[Array]) -> dict[str, Array]:
    """Tools differ in which hand comes first, so each goes to the nearer wrist, and is moved onto it."""
    found: dict[str, Array] = {}
    for hand in hands:
        apart = np.array([norm(hand[:, 0] - points[f"{side}Hand"]) for side in SIDES])
        if (seen := is_known(apart.T)).any():
            wrist = SIDES[int(np.median(apart[:, seen], axis=1).argmin())] + "Hand"
            names = [f"{wrist}{finger}{part}" for finger in FINGERS for part in ("1", "2", "3", f"3{END}")]
            found |= dict(zip(names, (hand[:, 1:] - hand[:, :1] + points[wrist][:, None]).swapaxes(0, 1)))
    return found


def from_points(order: Order, points: Mapping[str, Array], step_s: float, unit_m: float | None) -> Built:
    """`points` are in the file's unit, with NaN where one is lost."""
    points, lost = _bridged(points)
    points, swaps = _unswapped(points)
    notes = gap_notes(lost) + swaps
    if order is MEDIAPIPE and _are_of_an_image(points):
        points, aspect = _with_true_aspect(points)
        notes.append(f"They are shares of an image, which is taken to be {aspect:.2f} times as wide as high.")
    leg = float(np.median(_leg_bones(points).sum(1))) / 2
    if unit_m is None:
        unit_m, note = unit_of_leg(leg)
        notes.append(note)
    if not 1e-3 < leg * unit_m < 1e3:
        raise FormatError(f"its legs are {leg * unit_m:.2g} m long", "Check the unit, and that these are joints")
    points = dict[str, Array]((name, own * unit_m) for name, own in points.items())
    for side in SIDES:
        if f"{side}BigToe" in points:
            toes = points[f"{side}BigToe"], points.get(f"{side}LittleToe", points[f"{side}BigToe"])
            points[f"{side}ToeBase{END}"] = 0.6 * toes[0] + 0.4 * toes[1]
    if all(name in points for name in (f"Head{END}", "Neck")):
        points.setdefault("Head", 0.6 * points["Neck"] + 0.4 * points[f"Head{END}"])
    elif all(name in points for name in sided("Ear Arm")):
        points.setdefault("Head", np.average([points[name] for name in sided("Ear Arm")], 0, (4, 1, 4, 1)))
    if _faces_backwards(points):
        points = {re.sub("Left|Right", lambda side: _OTHER[side[0]], name): own for name, own in points.items()}
        notes.append("Its knees would bend backwards, as in mirrored axes, so left and right are exchanged.")
    knows_up = not order.from_video and _stands_on_y(points)
    return Built(fit_joints(points, step_s, curved=order.curved), notes, knows_up=knows_up)


def _stands_on_y(points_m: Mapping[str, Array]) -> bool:
    """As generated motion does, so that a stoop is not taken for a leaning world."""
    lowest_m = np.min([own[:, 1] for own in points_m.values()], axis=0)
    return bool(abs(np.median(lowest_m)) < _ON_FLOOR_M and np.median(points_m["LeftUpLeg"][:, 1]) > _STANDING_HIP_M)


def _bridged(points: Mapping[str, Array]) -> tuple[dict[str, Array], Array]:
    """Each point is bridged about the hips, so that it travels with the body. Also the frames with a gap in a limb."""
    if lacking := [name for name in LEGS if name not in points]:
        raise FormatError(f"it has no {_in_words(lacking[0])}", "Export both hips, knees and ankles")
    every = np.stack(list(points.values()), 1)
    # Trackers write zeros for what they have lost, or one number for X, Y and Z. Only the root may rest on zero.
    every[(every == 0).all(2) & (np.array(list(points)) != "Hips")] = np.nan
    points = dict(zip(points, every.swapaxes(0, 1)))
    legs = np.stack([points[name] for name in LEGS], 1)
    spreads = np.linalg.svd(np.nan_to_num(legs - legs.mean(1, keepdims=True)), compute_uv=False)
    every[is_known(legs).all(1) & (spreads[:, 1] <= _FLAT * spreads[:, 0])] = np.nan
    hips = (points["LeftUpLeg"] + points["RightUpLeg"]) / 2
    about = {name: own - hips for name, own in points.items()}
    if lacking := [name for name in LEGS if not is_known(about[name]).any()]:
        raise FormatError(f"the {_in_words(lacking[0])} is never seen", "Use a take that shows the legs")
    about = {name: own for name, own in about.items() if name in LEGS or is_known(own).mean() > _LEAST_SEEN}
    limbs = [name for name in (*LEGS, *sided("Arm ForeArm Hand")) if name in about]
    lost, hips = ~np.all([is_known(about[name]) for name in limbs], axis=0), bridged(hips)
    return {name: hips + bridged(own) for name, own in about.items()}, lost


def _unswapped(points: dict[str, Array]) -> tuple[dict[str, Array], list[str]]:
    """Where the hips turn right against the shoulders, the pair that jumped has its sides exchanged. And notes."""
    if not all(name in points for name in sided("Arm")):
        return points, []
    across = np.stack([unit(points[f"Left{name}"] - points[f"Right{name}"]) for name in ("UpLeg", "Arm")], 1)
    facing, steps = dot(across[:, 0], across[:, 1]), np.pad(norm(np.diff(across, axis=0)), [(1, 1), (0, 0)])
    points, notes = {name: own.copy() for name, own in points.items()}, []
    for start, stop in runs(facing < 0):
        jumps = steps[[start, stop]].max(0)
        if facing[start:stop].min() < _OPPOSED and jumps.max() > _REVERSED:
            are_legs = bool(jumps[0] > jumps[1])
            for left, right in ((name, f"Right{name[4:]}") for name in points if name.startswith("Left")):
                if right in points and re.search("Leg|Foot|Toe" if are_legs else "Shoulder|Arm|Hand|Knuckle", left):
                    own, other = points[left][start:stop], points[right][start:stop]
                    own[:], other[:] = other.copy(), own.copy()
            what = "legs" if are_legs else "arms"
            notes.append(f"The {what} were swapped in frames {start} to {stop - 1}, and are swapped back.")
    return points, notes


def _in_words(name: str) -> str:
    return f"{SIDES[LEGS.index(name) // 3].lower()} {('hip', 'knee', 'ankle')[LEGS.index(name) % 3]}"


def _leg_bones(points: Mapping[str, Array]) -> Array:
    """(frames, 4) lengths."""
    legs = np.stack([points[name] for name in LEGS], 1)
    return norm(np.diff(legs.reshape(-1, 2, 3, 3), axis=2)).reshape(-1, 4)


def _are_of_an_image(points: Mapping[str, Array]) -> bool:
    """Those lie within it, and have their depth from the hips."""
    hips = (points["LeftUpLeg"] + points["RightUpLeg"]) / 2
    inside = (hips[:, :2] > 0.02) & (hips[:, :2] < 1)
    return bool(inside.mean() > 0.9 and np.abs(hips[:, 2]).max() < 0.01 and np.median(_leg_bones(points)) < 0.35)


def _with_true_aspect(points: Mapping[str, Array]) -> tuple[dict[str, Array], float]:
    """That at which the bones' lengths vary least. Depth has the scale of the width."""
    stretched = {aspect: {name: own * [aspect, 1, aspect] for name, own in points.items()} for aspect in _ASPECTS}
    aspect = min(_ASPECTS, key=lambda one: np.log(_leg_bones(stretched[one]) + 1e-9).std(0).mean())
    return stretched[aspect], aspect


def _faces_backwards(points: Mapping[str, Array]) -> bool:
    """By the knees and the toes, against the side that is called left."""
    left, signs = unit(points["LeftUpLeg"] - points["RightUpLeg"]), []
    for side in SIDES:
        hip, knee, ankle = (points[name] for name in _of(side, "UpLeg Leg Foot"))
        signs.append(dot(cross(unit(knee - hip), unit(ankle - knee)), left))
        if (toe := points.get(f"{side}ToeBase", points.get(f"{side}ToeBase{END}"))) is not None:
            signs.append(dot(cross(unit(toe - ankle), unit(ankle - knee)), left))
    return bool(np.mean(signs) < _BACKWARDS)
