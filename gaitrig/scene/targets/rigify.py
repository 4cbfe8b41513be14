"""A generated Rigify rig. The core gets its ORG- bones with the metarig's parents, and the keys go to its controls.

A metarig's bones may have any names, so constraints tell which does what.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np

from ...core.anim.motion import Motion
from ...core.maths.rotations import Array, angle_between, norm, rotate, unit
from ..animation.baking import Track
from ..armature.placement import stand_in
from .constraints import aimed_at, chain, copied
from .posing import Poser, hinged, joint_places, pole_path_m
from .skeletons import BoneTree
from .target import Rest, Target

_KEPT = ("FK_limb_follow", "IK_parent", "pole_parent", "neck_follow", "head_follow", "torso_parent")
_NAME = re.compile(r"(?:ORG-|DEF-)?(.*?)([._-][LlRr])?(\.\d+)?$")
_REACHES = (1.02, 1.01, 1.0, 0.99, 0.97, 0.94, 0.9, 0.85, 0.78, 0.65, 0.3)  # as shares of the limb's length


def open_rigify(tree: BoneTree, layout: Controls) -> Target:
    bones, tree = tree.rest.owner.data.bones, _from_first_vertebra(tree, layout)

    def joint_of(name: str) -> int | None:
        bone = bones[name]
        lineage = (original_of(one) for one in (bone, *bone.parent_recursive))
        return next((tree.joints[one] for one in lineage if one in tree.joints), None)

    return Target(
        kind="rigify",
        rest=tree.rest,
        motion=tree.motion,
        parts=tree.parts,
        root=tree.root,
        groups=tree.groups(joint_of),
        tracks=partial(_tracks, tree, layout, cache(partial(measure, tree.rest.modelled, layout.limbs))),
        posable=tuple(filter(is_control, bones.keys())),
        follows={control: tree.joints[name] for name, controls in layout.controls.items() for control in controls}
        | {limb.pole: tree.joints[limb.bones[0]] for limb in layout.limbs}
        | {layout.torso: tree.joints[layout.spine[0]]},
    )


def _from_first_vertebra(tree: BoneTree, layout: Controls) -> BoneTree:
    """The torso turns as that one does, so it must be the pelvis, though an animal's thighs may hang from the next."""
    if not (parts := tree.parts) or not parts.is_animal:
        return tree
    first, lineage = tree.joints[layout.spine[0]], tree.skeleton.lineage(parts.pelvis)
    if first not in lineage:
        return tree
    between = lineage[: lineage.index(first)][::-1]
    return replace(tree, parts=replace(parts, pelvis=first, spine=(*between, *parts.spine)))


def _tracks(tree: BoneTree, layout: Controls, squashes: Callable[[], list[Squash]], motion: Motion) -> Iterator[Track]:
    """A limb's IK and FK controls are both keyed, so its switch can be flipped on any frame."""
    rest, poser, by_joint = tree.rest, Poser(tree.rest), joint_places(motion)
    places = {name: by_joint[joint] for name, joint in tree.joints.items()}
    for name, controls in layout.controls.items():
        for control in controls:
            poser.put(control, places[name])
    for end in (tree.joints[limb.bones[2]] for limb in layout.limbs if _sets_own_heel(tree, limb)):
        for name in (name for name, joint in tree.joints.items() if end in tree.skeleton.lineage(joint)[2:]):
            poser.known[f"MCH-{name[4:]}"] = places[str(layout.parents[name])]  # a hoof's socket, once it is in FK
    # The spine's controls turn about a point halfway up, so only the torso has to travel.
    pivot_m = rest.head_m(layout.pivot)
    middle = min(layout.spine, key=lambda name: float(norm(rest.head_m(name) - pivot_m)))
    poser.put(layout.torso, places[middle].rotated(places[layout.spine[0]].rotations, pivot_m))

    for limb, squash in zip(layout.limbs, squashes()):
        heads_m = np.array([rest.head_m(name) for name in limb.bones])
        upper, lower = (places[name] for name in limb.bones[:2])
        joints_m = upper.apply(heads_m[0]), lower.apply(heads_m[1]), lower.apply(heads_m[2])
        yield Track.of(rest.owner.pose.bones[limb.solved[0]], "scale", squash.scale(joints_m))
        upper = hinged(upper, lower, heads_m, rotate(rest.axes(limb.solved[1]), np.eye(3)[limb.hinge]))
        path_m = pole_path_m(rest, limb.solved[0], upper, joints_m[2], limb.pole, limb.pole_angle_rad)
        poser.move(limb.pole, limb.pole, path_m)
    yield from poser.tracks()
    yield from _switches(tree, layout)


def _sets_own_heel(tree: BoneTree, limb: IkLimb) -> bool:
    """As the IK of a horse's leg does. Only FK can then play a take."""
    return f"MCH-{_derived(limb.bones[0], '_ik2')}" in tree.rest.joints


def _switches(tree: BoneTree, layout: Controls) -> Iterator[Track]:
    """Legs play in IK and arms in FK. What the controls hang from is keyed as it is, since their keys depend on it."""
    bones, parts = tree.rest.owner.pose.bones, tree.parts
    shoulders = [tree.bones[arm.shoulder] for arm in parts.arms if arm] if parts else []

    def chosen(limb: IkLimb) -> dict[str, float]:
        return {"IK_FK": limb.bones[0] in shoulders or _sets_own_heel(tree, limb), "pole_vector": 1, "IK_Stretch": 0}

    for name, values in ((layout.torso, {}), *((limb.switches, chosen(limb)) for limb in layout.limbs)):
        posed = bones[name]
        for key, value in ({key: posed.get(key) for key in _KEPT} | values).items():
            if key in posed:
                yield Track.of(posed, f'["{key}"]', float(value))


@dataclass(frozen=True)
class IkLimb:
    bones: tuple[str, str, str]  # ORG- thigh, shin and foot, or their like
    solved: tuple[str, str]  # the two bones that the IK constraint rotates
    hinge: int  # the axis of the second about which it bends
    end: str  # the IK control
    pole: str
    pole_angle_rad: float
    switches: str  # the bone that holds them


@dataclass(frozen=True)
class Controls:
    parents: dict[str, str | None]  # of the root and of the body's ORG- bones
    controls: dict[str, list[str]]  # for each of those, the controls that move as it does
    spine: list[str]  # from the pelvis up
    limbs: list[IkLimb]
    torso: str
    pivot: str  # a bone whose head is where the upper and the lower spine turn


def is_control(name: str) -> bool:
    return not name.startswith(("ORG-", "MCH-", "DEF-", "VIS_"))


def original_of(bone: Any) -> str:
    """The ORG- bone that a DEF- bone is, or is a segment of. Any other bone is itself."""
    names = [f"ORG-{name[4:]}" for name in (bone.name, re.sub(r"\.\d{3}$", "", bone.name)) if name.startswith("DEF-")]
    return next((name for name in names if name in bone.id_data.bones), bone.name)


def find_layout(owner: Any) -> Controls | None:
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
    return Controls({"root": None, **kept}, {"root": ["root"], **controls}, spine, limbs, "torso", pivot)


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


def _limbs(bones: Any, leaders: dict[str, list[str]]) -> Iterator[IkLimb]:
    for name in leaders:
        for solved, ik in ((bones[one], ik) for one in leaders[name] for ik in bones[one].constraints):
            if ik.type != "IK" or not (pole := aimed_at(ik, "pole_")) or not (goal := aimed_at(ik)):
                continue
            upper, rotated = bones[name].parent, chain(solved, ik)
            ends = [child.name for child in bones[name].children if goal in leaders.get(child.name, ())]
            switches = upper and _derived(upper.name, "_parent")
            if ends and len(rotated) == 2 and switches in bones and (end := _derived(ends[0], "_ik")) in bones:
                hinge = 2 if solved.lock_ik_x and not solved.lock_ik_z else 0
                own = upper.name, name, ends[0]
                yield IkLimb(own, (rotated[1], rotated[0]), hinge, end, pole, ik.pole_angle, switches)


@dataclass(frozen=True, eq=False)
class Squash:
    bends_rad: Array  # rising
    scales: Array

    def scale(self, joints_m: Sequence[Array]) -> Array:
        """(frames, 3), that keeps the limb's length when its three joints are here."""
        return np.tile(np.interp(_bend_rad(*joints_m), self.bends_rad, self.scales)[:, None], 3)


def measure(rest: Rest, limbs: Sequence[IkLimb]) -> list[Squash]:
    """The solver has no formula, but what it does depends on the bend alone, so a few poses tell it all."""
    heads_m = np.array([[rest.head_m(name) for name in limb.bones] for limb in limbs])
    spans_m, lengths_m = heads_m[:, 2] - heads_m[:, 0], norm(np.diff(heads_m, axis=1)).sum(1)
    found = []
    with stand_in(rest.owner) as (double, stage):
        _put_at_rest(double, limbs)
        layer = stage.view_layers[0]
        for reach in _REACHES:
            for limb, span_m, length_m in zip(limbs, spans_m, lengths_m):
                double.pose.bones[limb.end].location = rest.locations(
                    limb.end, unit(span_m) * length_m * reach - span_m
                )
            layer.update()
            bones = double.evaluated_get(layer.depsgraph).pose.bones
            chains = ([bones[name] for name in limb.solved] for limb in limbs)
            found.append([[upper.head[:], lower.head[:], lower.tail[:]] for upper, lower in chains])
    joints_m = rest.place_m(found).transpose(1, 2, 0, 3)  # (limbs, 3, reaches, 3)
    return [
        Squash(np.maximum.accumulate(_bend_rad(*own)), length_m / norm(np.diff(own, axis=0)).sum(0))
        for own, length_m in zip(joints_m, lengths_m)
    ]


def _bend_rad(root_m: Array, middle_m: Array, end_m: Array) -> Array:
    return angle_between(middle_m - root_m, end_m - middle_m)


def _put_at_rest(double: Any, limbs: Sequence[IkLimb]) -> None:
    double.animation_data.action = None
    for posed in double.pose.bones:
        if is_control(posed.name):
            posed.matrix_basis.identity()
    for limb in limbs:
        double.pose.bones[limb.switches]["IK_Stretch"] = 1.0
