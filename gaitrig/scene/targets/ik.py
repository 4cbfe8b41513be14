"""A rig with constraints that is not Rigify's. The user picks the legs' controls, and constraints tell the rest.

The body's own bones are keyed as well as their controls. Under an IK constraint that gives the solver the answer to
start from, so a leg that is straight at rest bends the right way.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from ...core.anim.motion import Motion
from ...core.body.parts import SIDES, BodyMap
from ...core.errors import BodyError, GaitRigError
from ..animation.baking import Track
from ..animation.channels import rotation_name
from .constraints import acting, aimed_at, chain, copied, reaching
from .posing import Poser, joint_places, pole_path_m
from .skeletons import BoneTree, open_fk
from .target import CONTROL_ROLES, Rest, Target

_TOUCHING = 0.01  # of a bone's length
_LIMITS = ("LIMIT_ROTATION", "LIMIT_LOCATION", "LIMIT_SCALE", "MAINTAIN_VOLUME", "COPY_SCALE")


def open_constrained(rest: Rest, picked: Mapping[str, str], roles: Mapping[str, str]) -> Target:
    check_picks(rest.owner, picked)
    solves = picked or any(one.type == "IK" for bone in rest.owner.pose.bones for one in bone.constraints)
    whole = BoneTree.whole(rest, roles)
    tree = BoneTree.of(rest, deforming(rest.owner, picked), roles) if solves else whole
    mapped_elsewhere = not {*roles.values()} <= {*tree.joints, *tree.skeleton.names}
    if (mapped_elsewhere and not replace(tree, roles={}).parts) or not (parts := tree.parts):
        if picked:
            remedy = "Switch Deform on for both thighs, shins and feet, and parent the thighs to one pelvis"
            raise BodyError("its deforming bones have no two legs", remedy)
        warning = f'"{rest.owner.name}" has constraints or drivers, which may override the motion'
        return replace(open_fk(whole), warnings=(warning,))
    plan = make_plan(tree, parts, Picks.of(tree, parts, picked))
    legs = {tree.bones[one] for leg in parts.legs for joint in leg.joints for one in tree.skeleton.lineage(joint)}
    body = {tree.bones[joint] for joint in mapped_joints(parts)}
    warnings = {}
    for name, cause, is_inner in hindrances(rest.owner):
        if name in legs and is_inner and not picked:
            remedy = "Pick the rig's two foot controls, or disable the constraint"
            raise GaitRigError(f"its legs are moved by {cause}", remedy)
        if name in legs and not is_inner:
            raise GaitRigError(
                f"{cause} would override the legs' motion", "Disable it. Controls must be bones of the rig"
            )
        if name in body and not is_inner:
            warnings[cause] = f"The motion may be overridden by {cause}"
    target = replace(open_fk(tree), posable=tuple(rest.joints), warnings=tuple(warnings.values()))
    if not solves and plan.follows.items() <= tree.joints.items():
        return target
    return replace(target, kind="ik" if picked else "fk", tracks=partial(_tracks, tree, plan))


def _tracks(tree: BoneTree, plan: Plan, motion: Motion) -> Iterator[Track]:
    rest, poser, places = tree.rest, Poser(tree.rest), joint_places(motion)
    # The motion may rotate joints that have no role.
    rotated = {name: joint for name, joint in tree.joints.items() if motion.rotations[:, joint, 1:].any()}
    for name, joint in (rotated | plan.follows).items():
        poser.put(name, places[joint], rotation_only=name in plan.rotation_only)
    for pole in plan.poles:
        tips_m = poser.place(pole.goal).apply(rest.head_m(pole.goal))
        path_m = pole_path_m(rest, pole.first, poser.place(pole.first), tips_m, pole.bone, pole.angle_rad)
        poser.move(pole.control, pole.bone, path_m)
    return poser.tracks()


@dataclass(frozen=True)
class Picks:
    torso: str | None
    feet: dict[str, int]  # each foot and toe control -> its joint
    poles: list[str]

    @classmethod
    def of(cls, tree: BoneTree, parts: BodyMap, picked: Mapping[str, str]) -> Picks:
        joints = {"torso": parts.pelvis}
        for side, leg in zip(SIDES, parts.legs):
            toe = leg.ball if leg.ball is not None and tree.bones[leg.ball] else leg.ankle
            joints |= {f"{side}_foot": leg.ankle, f"{side}_toe": toe, f"{side}_pole": leg.knee}
        for role, name in picked.items():
            if name not in reaching(tree.rest.owner, moved := str(tree.bones[joints[role]])):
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


@dataclass(frozen=True)
class Pole:
    control: str
    bone: str  # the constraint's own pole: the control, or a bone that rides on it
    angle_rad: float
    first: str  # of the chain
    goal: str


@dataclass(frozen=True)
class Plan:
    follows: dict[str, int]  # bone -> the joint that it moves as
    rotation_only: set[str] = field(default_factory=set)
    poles: list[Pole] = field(default_factory=list)


def mapped_joints(parts: BodyMap) -> list[int]:
    joints = [parts.pelvis, *parts.spine, *parts.neck, parts.head, *parts.legs[0].joints, *parts.legs[1].joints]
    for arm in filter(None, parts.arms):
        joints += [arm.collar, arm.shoulder, arm.elbow, arm.wrist, *(joint for one in arm.fingers for joint in one)]
    return [joint for joint in joints if joint is not None]


def make_plan(tree: BoneTree, parts: BodyMap, picks: Picks) -> Plan:
    bones, skeleton, mapped = tree.rest.owner.pose.bones, tree.skeleton, mapped_joints(parts)
    body = {above for joint in mapped for above in skeleton.lineage(joint)}
    plan = Plan({name: joint for name, joint in tree.joints.items() if joint in body})
    if picks.torso:
        above = (str(tree.bones[joint]) for joint in skeleton.lineage(parts.pelvis)[:-1])
        carried = [name for name in above if bones[picks.torso] in bones[name].parent_recursive]
        plan.follows.update(dict.fromkeys([picks.torso, *carried], parts.pelvis))
    plan.follows.update(picks.feet)

    led = [name for name, joint in plan.follows.items() if joint in mapped or joint in tree.movers]
    for name in led:  # grows as leaders are found
        joint = plan.follows[name]
        for constraint in (one for one in bones[name].constraints if one.type != "COPY_LOCATION"):
            leader = copied(constraint)
            if leader and leader not in plan.follows and _picked_joint(bones[leader], picks) != joint:
                plan.follows[leader] = joint
                led.append(leader)
                if constraint.type == "COPY_ROTATION" and joint not in tree.movers:
                    plan.rotation_only.add(leader)

    for name, ik in [(bone, one) for bone in led for one in bones[bone].constraints if one.type == "IK"]:
        rotated = chain(bones[name], ik)
        if not (goal := aimed_at(ik)) or not rotated or rotated[0] not in plan.follows:
            continue
        if _picked_joint(bones[goal], picks) is None and tree.joints.get(goal) not in body:
            tip = plan.follows[rotated[0]]
            end = min((one for one in mapped if tree.bones[one] and tip in skeleton.lineage(one)[1:]), default=tip)
            control = _handle(bones[goal], plan, [end, *(one for one in mapped if end in skeleton.lineage(one))])
            plan.follows[control] = end
            plan.rotation_only.discard(control)
        if pole := aimed_at(ik, "pole_"):
            control = next((one for one in picks.poles if one in reaching(tree.rest.owner, pole)), pole)
            plan.poles.append(Pole(control, pole, ik.pole_angle, rotated[-1], goal))
    return plan


def _picked_joint(posed: Any, picks: Picks) -> int | None:
    """The joint of the foot or toe control that carries the bone."""
    return next((picks.feet[one.name] for one in (posed, *posed.parent_recursive) if one.name in picks.feet), None)


def _handle(goal: Any, plan: Plan, joints: list[int]) -> str:
    """The bone by which an animator would move an IK goal: its topmost parent that serves these joints alone."""
    own = [goal]
    for above in goal.parent_recursive:
        if any(plan.follows.get(one.name, joints[0]) not in joints for one in (above, *above.children_recursive)):
            break
        own.append(above)
    return str(([one for one in own if one.custom_shape] or own)[-1].name)
