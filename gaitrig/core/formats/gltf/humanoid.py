"""A VRM file's own map of its bones."""

from __future__ import annotations

from ...body.parts import FINGERS, SIDES
from .document import Document

_LIMBS = {
    **{"collar": "Shoulder", "shoulder": "UpperArm", "elbow": "LowerArm", "wrist": "Hand"},
    **{"hip": "UpperLeg", "knee": "LowerLeg", "ankle": "Foot", "ball": "Toes"},
}
_PHALANGES = ("Metacarpal", "Proximal", "Intermediate", "Distal")  # the thumb has other ones in 0.x than in 1.0


def humanoid_nodes(document: Document) -> dict[str, int]:
    """By the roles of a bone map. Empty for plain glTF."""
    extensions = document.json.get("extensions", {})
    own = extensions.get("VRMC_vrm") or extensions.get("VRM") or {}
    listed = own.get("humanoid", {}).get("humanBones", {})
    entries = listed.items() if isinstance(listed, dict) else [(one.get("bone"), one) for one in listed]
    nodes = {bone: document.number("nodes", one["node"]) for bone, one in entries if one.get("node", -1) != -1}
    bones = {"pelvis": "hips", "neck_1": "neck", "head": "head"}
    chains = {"spine": ["spine", "chest", "upperChest"]}
    for side in SIDES:
        bones |= {f"{side}_{role}": side + bone for role, bone in _LIMBS.items()}
        chains |= {f"{side}_{one}": [side + one.title() + part for part in _PHALANGES] for one in FINGERS}
    for stem, chain in chains.items():
        bones |= {f"{stem}_{at}": bone for at, bone in enumerate([one for one in chain if one in nodes][-3:], 1)}
    return {role: nodes[bone] for role, bone in bones.items() if bone in nodes}
