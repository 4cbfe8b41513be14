"""Which bone of a generated Rigify rig does what. A metarig's bones may have any names, so constraints tell."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from .constraints import aimed_at, chain, copied

_NAME = re.compile(r"(?:ORG-|DEF-)?(.*?)([._-][LlRr])?(\.\d+)?$")


@dataclass(frozen=True)
class Limb:
    bones: tuple[str, str, str]  # ORG- thigh, shin and foot, or their like
    solved: tuple[str, str]  # the two bones that the IK constraint turns
    hinge: int  # the axis of the second about which it bends
    end: str  # the IK control
    pole: str
    pole_angle_rad: float
    switches: str  # the bone that holds them


@dataclass(frozen=True)
class Layout:
    parents: dict[str, str | None]  # of the root and of the body's ORG- bones
    controls: dict[str, list[str]]  # for each of those, the controls that move as it does
    spine: list[str]  # from the pelvis up
    limbs: list[Limb]
    torso: str
    pivot: str  # a bone whose head is where the upper and the lower spine turn


def is_control(name: str) -> bool:
    return not name.startswith(("ORG-", "MCH-", "DEF-", "VIS_"))


def original_of(bone: Any) -> str:
    """The ORG- bone that a DEF- bone is, or is a segment of. Any other bone is itself."""
    names = [f"ORG-{name[4:]}" for name in (bone.name, re.sub(r"\.\d{3}$", "", bone.name)) if name.startswith("DEF-")]
    return next((name for name in names if name in bone.id_data.bones), bone.name)


def find_layout(owner: Any) -> Layout | None:
    """None, unless this is a generated rig with a spine and at least two IK limbs."""
    bones = owner.pose.bones
    if "root" not in bones or "torso" not in bones:
        return None
    leaders = {bone.name: _leaders(bone) for bone in bones if bone.name.startswith("ORG-")}
    limbs = list(_limbs(bones, leaders))
    if len(limbs) < 2:
        return None
    parents = {name: _parent(bones, name) for name in leaders}

    def lineage(name: str | None) -> list[str]:
        return [name, *lineage(parents[name])] if name else []

    head = [name for name in leaders if "head" in leaders[name]]
    ends = [limb.bones[2] for limb in limbs]
    body = {above for name in leaders if name in head or set(ends) & set(lineage(name)) for above in lineage(name)}
    controls = {name: found for name in leaders if name in body and (found := _controls(bones, name, leaders[name]))}
    for limb in limbs:
        controls[limb.bones[0]] = controls[limb.bones[0]][:1]  # the pole turns the IK chain's own first control
        controls[limb.bones[2]].append(limb.end)
    spine = [name for name in controls if bones[name].parent and bones[name].parent.name.startswith("tweak_")]
    if not spine:
        return None
    # One control turns the whole neck, so the neck is one joint.
    neck = [name for name in lineage(head[0])[1:] if name not in spine] if head and "neck" in bones else []
    controls |= {name: ["neck"] for name in neck[-1:]}
    kept = {name: next((above for above in lineage(name)[1:] if above in controls), "root") for name in controls}
    spine.sort(key=lambda name: len(lineage(name)))
    pivot = "hips" if "hips" in bones else "torso"
    return Layout({"root": None, **kept}, {"root": ["root"], **controls}, spine, limbs, "torso", pivot)


def _leaders(posed: Any) -> list[str]:
    return [name for one in posed.constraints if _is_whole_copy(one) and (name := copied(one))]


def _is_whole_copy(constraint: Any) -> bool:
    return bool(constraint.type == "COPY_TRANSFORMS" and constraint.owner_space == "WORLD")


def _derived(name: str, suffix: str) -> str:
    """As Rigify names bones: `ORG-thigh.L` and `_fk` give `thigh_fk.L`."""
    return _NAME.sub(rf"\g<1>{suffix}\g<2>\g<3>", name, count=1)


def _parent(bones: Any, name: str) -> str | None:
    """The spine's ORG- bones hang from its controls, but its DEF- bones still form a chain."""
    for own in (name, f"DEF-{name[4:]}"):
        parent = own in bones and bones[own].parent
        if parent and (found := original_of(parent.bone)).startswith("ORG-") and found != name:
            return found
    return None


def _controls(bones: Any, name: str, leaders: list[str]) -> list[str]:
    fk, parent = _derived(name, "_fk"), bones[name].parent
    if parent and parent.name.startswith("tweak_"):
        return [fk if fk in bones else parent.name]
    found = [one for one in leaders if is_control(one) and not one.startswith("tweak_")]
    return found or [one for one in (name[4:],) if one in bones and leaders]


def _limbs(bones: Any, leaders: dict[str, list[str]]) -> Iterator[Limb]:
    for name in leaders:
        for solved, ik in ((bones[one], ik) for one in leaders[name] for ik in bones[one].constraints):
            if ik.type != "IK" or not (pole := aimed_at(ik, "pole_")) or not (goal := aimed_at(ik)):
                continue
            upper, turned = bones[name].parent, chain(solved, ik)
            ends = [child.name for child in bones[name].children if goal in leaders.get(child.name, ())]
            switches = upper and _derived(upper.name, "_parent")
            if ends and len(turned) == 2 and switches in bones and (end := _derived(ends[0], "_ik")) in bones:
                hinge = 2 if solved.lock_ik_x and not solved.lock_ik_z else 0
                own = upper.name, name, ends[0]
                yield Limb(own, (turned[1], turned[0]), hinge, end, pole, ik.pole_angle, switches)
