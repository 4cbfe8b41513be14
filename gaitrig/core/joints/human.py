"""The joints that a human skeleton may have, and an average body. Here Y is up, it faces +Z, and its left is at +X.

The proportions are round figures for an adult of 1.70 m. Nothing is taken from a licensed body model.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from itertools import pairwise

import numpy as np

from ..anim.motion import Motion, Skeleton
from ..maths.rotations import IDENTITY, Array, continuous, inverse, multiply

SIDES = ("Left", "Right")
FINGERS = ("Thumb", "Index", "Middle", "Ring", "Pinky")
ROOT, END = "Hips", "_end"
X, Y, Z = np.eye(3)
_MIRROR = np.array([-1.0, 1.0, 1.0])


def _bone(length_m: float, along: Array, out_deg: float = 0, up_deg: float = 0, ahead_deg: float = 0) -> Array:
    direction = along + np.tan(np.radians([out_deg, up_deg, ahead_deg]))
    return length_m * direction / np.linalg.norm(direction)


def _hand() -> dict[str, Array]:
    found = {"HandThumb1": np.array([0.035, -0.015, 0.025])}
    found |= {f"HandThumb{part}": _bone(0.028, X, 0, -15, 40) for part in ("2", "3", f"3{END}")}
    for finger, reach_m, ahead_m, length_m in (
        *(("Index", 0.095, 0.022, 0.078), ("Middle", 0.1, 0.0, 0.084)),
        *(("Ring", 0.093, -0.022, 0.078), ("Pinky", 0.08, -0.042, 0.06)),
    ):
        found[f"Hand{finger}1"] = np.array([reach_m, -0.005, ahead_m])
        found |= {f"Hand{finger}{part}": X * length_m * share for part, share in (("2", 0.42), ("3", 0.3))}
        found[f"Hand{finger}3{END}"] = X * length_m * 0.28
    return found


# A relaxed T pose, as body models have: the back is curved, the feet are apart, and the arms sag a little.
_MIDDLE_M = {
    ROOT: np.zeros(3),
    "Spine": _bone(0.115, Y, ahead_deg=-12),
    "Spine1": _bone(0.135, Y),
    "Spine2": _bone(0.06, Y, ahead_deg=22),
    "Neck": _bone(0.2, Y, ahead_deg=-10),
    "Head": _bone(0.105, Y, ahead_deg=28),
    f"Head{END}": 0.16 * Y,
    "Jaw": np.array([0.0, -0.015, 0.005]),
    f"Jaw{END}": np.array([0.0, -0.05, 0.07]),
}
_LEFT_M = {
    "UpLeg": np.array([0.068, -0.088, -0.012]),
    "Leg": _bone(0.39, -Y, out_deg=6),
    "Foot": _bone(0.41, -Y, out_deg=-2.5, ahead_deg=-4.5),
    "ToeBase": _bone(0.137, Z, out_deg=13, up_deg=-25),
    f"ToeBase{END}": _bone(0.055, Z, out_deg=13),
    "Shoulder": np.array([0.065, 0.105, -0.02]),
    "Arm": _bone(0.115, X, up_deg=19, ahead_deg=-6),
    "ForeArm": _bone(0.265, X, up_deg=-3.5, ahead_deg=-5.5),
    "Hand": _bone(0.255, X, up_deg=1.5, ahead_deg=-1),
    f"Hand{END}": 0.16 * X,
    "Eye": np.array([0.032, 0.05, 0.07]),
    f"Eye{END}": 0.02 * Z,
    **_hand(),
}
AVERAGE_M = _MIDDLE_M | {
    side + name: offset * flip for side, flip in zip(SIDES, (1.0, _MIRROR)) for name, offset in _LEFT_M.items()
}


def _parents() -> dict[str, str]:
    chains = [[ROOT, "Spine", "Spine1", "Spine2", "Neck", "Neck1", "Head", "Jaw"]]
    for side in SIDES:
        leg = "HipPitch HipRoll UpLeg Leg Foot FootRoll ToeBase"  # the rarer ones are a robot's
        arm = "Shoulder ShoulderRoll Arm ForeArm ForeArmRoll Hand HandYaw"
        chains += [[top, *(side + name for name in names.split())] for top, names in ((ROOT, leg), ("Spine2", arm))]
        chains.append(["Head", f"{side}Eye"])
        for finger in FINGERS:
            chains.append([f"{side}Hand", f"{side}InHand{finger}", *(f"{side}Hand{finger}{at}" for at in "123")])
    parents = {ROOT: ""} | {child: parent for chain in chains for parent, child in pairwise(chain)}
    return parents | {name + END: name for name in parents}


PARENTS = _parents()  # each after its own


def sided(names: str) -> list[str]:
    """The left ones, and then the right."""
    return [side + name for side in SIDES for name in names.split()]


def parent_among(name: str, present: Collection[str]) -> str:
    """Empty for the root."""
    while (name := PARENTS[name]) and name not in present:
        pass
    return name


def to_local(world: Mapping[str, Array]) -> dict[str, Array]:
    above = {name: world.get(parent_among(name, world), IDENTITY) for name in world}
    return {name: multiply(inverse(above[name]), own) for name, own in world.items()}


def assembled(offsets_m: Mapping[str, Array], local: Mapping[str, Array], root_m: Array, frame_time_s: float) -> Motion:
    """In the axes of its arguments. A joint with nothing below it gains the average body's end."""
    offsets_m, inner = dict(offsets_m), {parent_among(name, offsets_m) for name in offsets_m}
    for name in list(offsets_m):
        if name + END in AVERAGE_M and (name not in inner or name == "Head"):
            offsets_m.setdefault(name + END, AVERAGE_M[name + END])
    # An End Site cannot stand beside joints in a BVH file, so it is then a joint that never turns.
    names = [name for name in PARENTS if name in offsets_m]
    parents = tuple(names.index(above) if (above := parent_among(name, offsets_m)) else -1 for name in names)
    is_end = tuple(name.endswith(END) and parents.count(parent) == 1 for name, parent in zip(names, parents))
    rotations = np.tile(IDENTITY, (len(root_m), len(names), 1))
    for joint, name in enumerate(names):
        if name in local and not name.endswith(END):
            rotations[:, joint] = continuous(local[name])
    skeleton = Skeleton(tuple(names), parents, np.array([offsets_m[name] for name in names]), is_end)
    return Motion(skeleton, rotations, {0: root_m}, frame_time_s)
