"""Kimodo's results, which have each joint's place and rotation in the world."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ...errors import FormatError
from ...joints.gaps import bridged, bridged_rotations, is_known
from ...joints.human import END, FINGERS, ROOT, assembled, parent_among, sided, to_local
from ...maths.rotations import Array, inverse, rotate
from .labels import foot_labels
from .positions import Order, from_array
from .sample import Built, Sample, batch, floats, gap_notes, member, stated_rate
from .smpl import BODY, quaternions

_TRUNK = [ROOT, "Spine", "Spine1", "Spine2", "Neck", "Neck1", "Head"]
_FACE = ["Jaw", "LeftEye", "RightEye"]
_ARM, _LEG = "Shoulder Arm ForeArm Hand", "UpLeg Leg Foot ToeBase"
_HAND = " ".join(
    f"InHand{finger} " * (finger != "Thumb") + " ".join(f"Hand{finger}{part}" for part in ("1", "2", "3", f"3{END}"))
    for finger in FINGERS
)
_ORDERS = {
    22: BODY,
    30: [*_TRUNK, *_FACE, *sided(f"{_ARM} HandThumb3{END} HandMiddle3{END}"), *sided(_LEG)],
    77: [*_TRUNK, f"Head{END}", *_FACE, *sided(f"{_ARM} {_HAND}"), *sided(f"{_LEG} ToeBase{END}")],
    34: [  # Unitree's G1, with a joint for each motor
        *(ROOT, *sided("HipPitch HipRoll UpLeg Leg Foot FootRoll ToeBase"), *_TRUNK[1:4]),
        *sided(f"Shoulder ShoulderRoll Arm ForeArm ForeArmRoll Hand HandYaw HandYaw{END}"),
    ],
}


def samples(content: Mapping[Any, Any]) -> list[Sample]:
    places = member(content, "posed_joints")
    if places is None or places.ndim < 3 or places.shape[-1] != 3:
        return []
    if not (names := _ORDERS.get(places.shape[-2])):
        raise FormatError(f"Kimodo has no skeleton of {places.shape[-2]} joints", "Export it from Kimodo as BVH")
    turns, labels, each = member(content, "global_rot_mats"), member(content, "foot_contacts"), batch(places, 3)
    none: list[Any] = [None] * len(each)
    own_turns = batch(turns, 4) if turns is not None and turns.shape == (*places.shape, 3) else none
    own_labels = batch(labels, 2) if labels is not None and labels.shape[:-1] == places.shape[:-2] else none
    rate_hz = stated_rate(content)
    builders = (partial(_build, names, *own) for own in zip(each, own_turns, own_labels))
    return [Sample("Kimodo", build, stated_hz=rate_hz, knows_up=True) for build in builders]


def _build(
    names: Sequence[str], places: Array, turns: Array | None, labels: Array | None, step_s: float, unit_m: float | None
) -> Built:
    if turns is None:
        built = from_array(Order("Kimodo", names, curved=names is BODY), places, step_s, unit_m)
        return replace(built, labels=foot_labels(labels))
    places_m, rotations = floats(places) * (unit_m or 1.0), quaternions(turns, True)
    if not (seen := (is_known(places_m) & is_known(rotations)).all(1)).any():
        raise FormatError("the body is not seen in any frame", "Export it again")
    world = {name: bridged_rotations(rotations[:, joint]) for joint, name in enumerate(names)}
    offsets_m = {ROOT: np.zeros(3)}
    for joint, name in list(enumerate(names))[1:]:
        parent = names.index(parent_among(name, names))
        bones_m = rotate(inverse(rotations[seen, parent]), places_m[seen, joint] - places_m[seen, parent])
        offsets_m[name] = np.median(bones_m, axis=0)
    motion = assembled(offsets_m, to_local(world), bridged(places_m[:, 0]), step_s)
    return Built(motion, gap_notes(~seen), foot_labels(labels))
