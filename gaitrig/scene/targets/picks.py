"""The controls that the user picked on an IK rig, and the bones that are left as its body."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ...core.body.parts import SIDES, BodyMap
from ...core.errors import GaitRigError
from ..animation.channels import rotation_name
from .constraints import acting, aimed_at, chain, reaching
from .skeletons import Figure
from .target import CONTROL_ROLES

_TOUCHING = 0.01  # of a bone's length
_LIMITS = ("LIMIT_ROTATION", "LIMIT_LOCATION", "LIMIT_SCALE", "MAINTAIN_VOLUME", "COPY_SCALE")


@dataclass(frozen=True)
class Picks:
    torso: str | None
    feet: dict[str, int]  # each foot and toe control -> its joint
    poles: list[str]

    @classmethod
    def of(cls, figure: Figure, parts: BodyMap, picked: Mapping[str, str]) -> Picks:
        joints = {"torso": parts.pelvis}
        for side, leg in zip(SIDES, parts.legs):
            toe = leg.ball if leg.ball is not None and figure.bones[leg.ball] else leg.ankle
            joints |= {f"{side}_foot": leg.ankle, f"{side}_toe": toe, f"{side}_pole": leg.knee}
        for role, name in picked.items():
            if name not in reaching(figure.rest.owner, moved := str(figure.bones[joints[role]])):
                raise GaitRigError(f'the {_label(role)}, "{name}", does not move bone "{moved}"', "Pick another")
        feet = {name: joints[role] for role, name in picked.items() if role.endswith(("foot", "toe"))}
        return cls(picked.get("torso"), feet, [name for role, name in picked.items() if role.endswith("pole")])


def check_picks(owner: Any, picked: Mapping[str, str]) -> None:
    for role, name in picked.items():
        if role not in CONTROL_ROLES:
            raise GaitRigError(f'"{role}" is no kind of control', f"Use {', '.join(CONTROL_ROLES)}")
        if name not in owner.pose.bones:
            raise GaitRigError(f'the {_label(role)}, "{name}", is not one of its bones', "Pick it again")
        if list(picked.values()).count(name) > 1:
            raise GaitRigError(f'bone "{name}" is picked for more than one control', "Pick another for one of them")
    for role in ("left_foot", "right_foot") if picked else ():
        if role not in picked:
            raise GaitRigError(f"no {_label(role)} is picked", "Pick both foot controls, or no controls at all")


def deforming(owner: Any, picked: Mapping[str, str]) -> dict[str, str | None]:
    """The deforming bones and their ancestors, each with its parent. Goals and poles are no part of the body.

    A bone that hangs from a control, as a foot often does, is given to the deforming bone at whose tail it starts.
    """
    iks = [one for posed in owner.pose.bones for one in posed.constraints if one.type == "IK"]
    handles = {aimed_at(ik, prefix) for ik in iks for prefix in ("", "pole_")}
    handles |= {name for role, name in picked.items() if role.endswith(("foot", "pole"))}
    body = [bone for bone in owner.data.bones if bone.use_deform and bone.name not in handles]
    parents = {bone.name: bone.parent and bone.parent.name for bone in owner.data.bones}

    def lineage(name: str | None) -> list[str]:
        return [name, *lineage(parents[name])] if name else []

    for bone in (bone for bone in body if bone.parent not in body):
        touching = (one for one in body if (one.tail_local - bone.head_local).length < _TOUCHING * one.length)
        if before := next((one for one in touching if bone.name not in lineage(one.name)), None):
            parents[bone.name] = before.name
    kept = {above for bone in body for above in lineage(bone.name)}
    return {name: parent for name, parent in parents.items() if name in kept}


def hindrances(owner: Any) -> Iterator[tuple[str, str, bool]]:
    """Each bone that more than its keys moves, what does, and whether that is tied to the rig's own bones."""
    for posed in owner.pose.bones:
        for one in (one for one in acting(posed) if one.type not in _LIMITS):
            ties = list(getattr(one, "targets", [one]))
            if not any(getattr(tie, "target", None) for tie in ties):
                continue  # it only acts while the user drags a bone
            is_inner = all(map(aimed_at, ties)) and getattr(one, "pole_target", None) in (None, owner)
            for name in chain(posed, one):
                yield name, f'constraint "{one.name}" on bone "{posed.name}"', is_inner
    driven = {one.data_path for one in owner.animation_data.drivers if not one.mute} if owner.animation_data else ()
    for posed in owner.pose.bones if driven else ():
        if {posed.path_from_id(name) for name in ("location", rotation_name(posed))} & set(driven):
            yield posed.name, f'a driver on bone "{posed.name}"', False


def _label(role: str) -> str:
    return f"{role.replace('_', ' ')} control"
