"""A rig with constraints that is not Rigify's. The constraints tell which control moves as which joint.

The body's own bones are keyed as well as their controls. Under an IK constraint that gives the solver the answer to
start from, so a leg that is straight at rest bends the right way.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from ...core.anim.motion import Motion
from ...core.body.followers import followers_at_rest
from ...core.body.parts import BodyMap, renumbered
from ...core.correct.joint_limits import Limit
from ...core.errors import BodyError, GaitRigError
from ...core.maths.rotations import IDENTITY, Array, norm, rotate
from ..animation.baking import Track
from ..animation.channels import rotation_name
from ..armature.joints import OBJECT
from ..armature.limits import LIMITS, limit_of
from .constraints import (
    TRACKING,
    acting,
    aimed_at,
    aims,
    carriers,
    chain,
    constrained,
    copied,
    has_target,
    is_tied_within,
    parent_by,
    reaching,
)
from .controls import Picks, check_picks, handle
from .posing import Place, Poser, joint_places, pole_path_m, unfolded
from .skeletons import BoneTree, open_fk
from .target import CARRIED, Look, Rest, Target, mapped_joints

_TOUCHING, _NEAR = 0.01, 0.25  # of a bone's length


def open_constrained(rest: Rest, picked: Mapping[str, str], roles: Mapping[str, str]) -> Target:
    check_picks(rest.owner, picked)
    solves = picked or any(
        one.type == "IK" and has_target(one) for bone in rest.owner.pose.bones for one in bone.constraints
    )
    whole = BoneTree.whole(rest, roles)
    tree: BoneTree | None = whole
    if solves:
        parents = deforming(rest.owner, picked)
        tree = BoneTree.of(rest, parents, roles) if {*roles.values()} & {*rest.joints} <= {*parents} else None
        tree = tree or (BoneTree.of(rest, parents, roles) if BoneTree.of(rest, parents, {}).parts else None)
    if not tree or not (parts := tree.parts):
        if picked:
            remedy = "Switch Deform on for the thighs, shins and feet, and parent the thighs to one pelvis"
            raise BodyError("its deforming bones have no legs", remedy)
        return open_fk(whole)
    picks = Picks.of(tree, parts, picked)
    plan = make_plan(tree, parts, picks)
    plan.markers.update(_markers(tree, parts, plan))
    target = replace(
        open_fk(tree),
        posable=tuple(rest.joints),
        warnings=_warnings(tree, parts, has_controls=bool(picks.feet)),
        controls=picks.named,
        goals=picks.goals,
        follows=plan.follows
        | {pole.control: plan.follows.get(pole.first, plan.follows[pole.tip]) for pole in plan.poles},
        markers={name: joint for name, (joint, _) in plan.markers.items()},
        limits=_limits(tree, plan),
        looks=tuple(plan.looks),
    )
    if not solves and not plan.looks and plan.follows.items() <= tree.joints.items():
        return target
    return replace(target, kind="ik" if picks.feet else "fk", tracks=partial(_tracks, tree, plan))


def _warnings(tree: BoneTree, parts: BodyMap, *, has_controls: bool) -> tuple[str, ...]:
    """Raises if it is the legs that would not move as they are keyed."""
    owner, skeleton = tree.rest.owner, tree.skeleton
    legs = {tree.bones[one] for leg in parts.legs for joint in leg.joints for one in skeleton.lineage(joint)}
    body = {tree.bones[joint] for joint in mapped_joints(parts)}
    face = {name for name, joint in tree.joints.items() if parts.head in skeleton.lineage(joint)}
    warnings = {}
    for name, cause, one in hindrances(owner):
        is_inner = one is not None and is_tied_within(one)
        if name in legs and not is_inner:
            remedy = "Disable it. Controls must be bones of the rig"
            raise GaitRigError(f"{cause} would override the legs' motion", remedy)
        if name in legs and not has_controls and not is_understood(owner.pose.bones[name], one):
            raise GaitRigError(
                f"its legs are moved by {cause}", "Pick the rig's two foot controls, or disable the constraint"
            )
        if one and one.type in TRACKING and not is_inner and name in body | face:
            warnings[cause] = (
                f'The {cause} keeps it pointing at "{one.target.name}". Disable it to follow the performer'
            )
    return tuple(warnings.values())


def _limits(tree: BoneTree, plan: Plan) -> dict[int, Limit]:
    """Of the bones that move as a joint does on a parent that moves as the joint's does."""
    rest, moves, found = tree.rest, tree.joints | plan.follows, {}
    iks = [(posed, one) for posed in rest.owner.pose.bones for one in acting(posed) if one.type == "IK"]
    solved = {name for posed, one in iks if has_target(one) for name in chain(posed, one)}
    swivelled = {pole.first for pole in plan.poles}  # a pole turns the chain as a whole, whatever is locked
    for name, joint in (one for one in moves.items() if one[0] not in swivelled):
        posed = rest.owner.pose.bones[name]
        if not (limit := limit_of(posed, rest.axes(name), in_ik_chain=name in solved)):
            continue
        above = next((moves[one.name] for one in posed.parent_recursive if one.name in moves), OBJECT)
        if posed.bone.use_inherit_rotation and above == tree.skeleton.parents[joint]:
            found[joint] = limit
    return found


def _tracks(tree: BoneTree, plan: Plan, motion: Motion) -> Iterator[Track]:
    rest, poser, places = tree.rest, Poser(tree.rest), joint_places(motion)
    # The motion may rotate joints that have no role.
    rotated = {name: joint for name, joint in tree.joints.items() if motion.rotations[:, joint, 1:].any()}
    rehung = {str(tree.bones[joint]): joint for joint in tree.rehanging.moved}
    for name, joint in (rotated | rehung | plan.follows).items():
        poser.put(name, places[joint], rotation_only=name in plan.rotation_only)
    moved = {name: joint for name, joint in tree.joints.items() if joint in motion.translations_m}
    for name in moved.keys() - plan.follows.keys():
        poser.put(name, places[moved[name]])
    carried = [look for look in plan.looks if look.bones[-1] not in moved]  # or else an edit brings it along
    for look in carried:
        place = places[look.joint]
        poser.put(look.bones[-1], Place(place.rotations, rest.head_m(look.bones[0]), place.apply(look.point_m)))
    for name, (joint, point_m) in plan.markers.items():
        poser.put(name, Place(places[joint].rotations, rest.head_m(name), places[joint].apply(point_m)))
    starts = Poser(rest)
    for pole in plan.poles:
        tips_m, upper = poser.place(pole.goal).apply(rest.head_m(pole.goal)), poser.place(pole.first)
        if pole.middle:
            heads_m = rest.head_m(pole.first), rest.head_m(pole.middle)
            upper, lower = unfolded(upper, poser.place(pole.middle), *heads_m, tips_m, least=pole.is_locked)
            if parent := rest.owner.pose.bones[pole.first].parent:
                starts.put(parent.name, poser.place(parent.name))
            starts.put(pole.first, upper, rotation_only=True)
            starts.put(pole.middle, lower, rotation_only=True)
        path_m = pole_path_m(rest, pole.first, upper, tips_m, pole.bone, pole.angle_rad)
        poser.move(pole.control, pole.bone, path_m)
    handles = {look.bones[-1] for look in carried}
    solved = {name for pole in plan.poles if pole.middle for name in (pole.first, pole.middle)}
    tracks = {one.path: one for one in (*poser.tracks(), *(one for one in starts.tracks() if one.group in solved))}
    for posed in (rest.owner.pose.bones[pole.first] for pole in plan.poles if pole.middle and pole.is_locked):
        # Blender's solver diverges on a locked bone that is far from rest, and the pole turns it into place anyway.
        still = Track.of_rotations(posed, IDENTITY[None])
        tracks[still.path] = still
    return (replace(one, group=CARRIED) if one.group in handles else one for one in tracks.values())


def deforming(owner: Any, picked: Mapping[str, str]) -> dict[str, str | None]:
    """The deforming bones and their ancestors, each with its parent. Goals and poles are no part of the body."""
    iks = [one for posed in owner.pose.bones for one in posed.constraints if one.type == "IK"]
    handles = {aimed_at(ik, prefix) for ik in iks for prefix in ("", "pole_")}
    handles |= {name for role, name in picked.items() if role.endswith(("foot", "pole"))}
    handles -= {name for name in handles if name and _is_own_goal(owner, name)}
    body = [bone for bone in owner.data.bones if bone.use_deform and bone.name not in handles]
    kept = {above.name for bone in body for above in (bone, *bone.parent_recursive)}
    return {bone.name: bone.parent and bone.parent.name for bone in owner.data.bones if bone.name in kept}


def _is_own_goal(owner: Any, name: str) -> bool:
    """Whether this IK goal is itself the foot or the hand: no other deforming bone goes on from its limb's end."""
    goal = owner.data.bones[name]
    ends = [one.bone for one in owner.pose.bones for ik in one.constraints if ik.type == "IK" and aimed_at(ik) == name]
    rivals = [one for one in owner.data.bones if one.use_deform and one != goal]
    return goal.use_deform and any(
        (goal.head_local - end.tail_local).length < _NEAR * end.length
        and not any(one.parent == end and one.use_connect for one in rivals)
        and not any((one.head_local - end.tail_local).length < _TOUCHING * end.length for one in rivals)
        for end in ends
    )


def is_understood(posed: Any, constraint: Any) -> bool:
    """Whether the keys that are written allow for it."""
    if constraint.type in (*LIMITS, "COPY_SCALE"):
        return True
    known = constraint.type == "IK" or copied(constraint) or parent_by(constraint) or aims(posed, constraint)
    return bool(known) and is_tied_within(constraint)


def hindrances(owner: Any) -> Iterator[tuple[str, str, Any]]:
    """Each bone that more than its keys and limits moves, what does, and the constraint. A driver has None."""
    for posed in owner.pose.bones:
        for one in (one for one in acting(posed) if one.type not in (*LIMITS, "COPY_SCALE") and has_target(one)):
            for name in chain(posed, one):
                yield name, f'constraint "{one.name}" on bone "{posed.name}"', one
    driven = {one.data_path for one in owner.animation_data.drivers if not one.mute} if owner.animation_data else ()
    for posed in owner.pose.bones if driven else ():
        if {posed.path_from_id(name) for name in ("location", rotation_name(posed))} & set(driven):
            yield posed.name, f'a driver on bone "{posed.name}"', None


@dataclass(frozen=True)
class Pole:
    control: str
    bone: str  # the constraint's own pole: the control, or a bone that rides on it
    angle_rad: float
    first: str  # of the chain
    tip: str
    goal: str
    middle: str | None  # the second of two bones that the solver alone poses
    is_locked: bool  # the first bone, about some axis


@dataclass(frozen=True)
class Plan:
    follows: dict[str, int]  # bone -> the joint that it moves as
    rotation_only: set[str] = field(default_factory=set)
    poles: list[Pole] = field(default_factory=list)
    looks: list[Look] = field(default_factory=list)
    markers: dict[str, tuple[int, Array]] = field(default_factory=dict)  # bone -> its joint, and its place at rest


def make_plan(tree: BoneTree, parts: BodyMap, picks: Picks) -> Plan:
    bones, skeleton, mapped = tree.rest.owner.pose.bones, tree.skeleton, mapped_joints(parts)
    body = {above for joint in mapped for above in skeleton.lineage(joint)}
    plan = Plan({name: joint for name, joint in tree.joints.items() if joint in body})
    if picks.torso:
        above = (str(tree.bones[joint]) for joint in skeleton.lineage(parts.pelvis)[:-1])
        carried = [name for name in above if bones[picks.torso] in bones[name].parent_recursive]
        plan.follows.update(dict.fromkeys([picks.torso, *carried], parts.pelvis))
    plan.follows.update(picks.feet)

    goals = [aimed_at(one) for posed in bones for one in posed.constraints if one.type == "IK" and not aims(posed, one)]
    under_goals = {name for goal in filter(None, goals) for name in carriers(bones[goal])[1:]}
    led = [name for name, joint in plan.follows.items() if joint in mapped or joint in tree.movers]
    for name in led:  # grows as leaders are found
        joint = plan.follows[name]
        for constraint in (one for one in bones[name].constraints if one.type != "COPY_LOCATION"):
            leader = copied(constraint)
            if leader in under_goals and picks.joint_carrying(bones[leader]) is not None:
                continue  # turning it would take the foot off its place
            if leader and leader not in plan.follows and picks.joint_carrying(bones[leader]) != joint:
                plan.follows[leader] = joint
                led.append(leader)
                if constraint.type == "COPY_ROTATION" and joint not in tree.movers:
                    plan.rotation_only.add(leader)

    for name, ik in [(bone, one) for bone in led for one in bones[bone].constraints if one.type == "IK"]:
        rotated = chain(bones[name], ik)
        if not (goal := aimed_at(ik)) or len(rotated) < 2 or rotated[0] not in plan.follows:
            continue
        if picks.joint_carrying(bones[goal]) is None and tree.joints.get(goal) not in body:
            tip = plan.follows[rotated[0]]
            end = min((one for one in mapped if tree.bones[one] and tip in skeleton.lineage(one)[1:]), default=tip)
            control = _handle(bones[goal], plan, [end, *(one for one in mapped if end in skeleton.lineage(one))])
            plan.follows[control] = end
            plan.rotation_only.discard(control)
        if pole := aimed_at(ik, "pole_"):
            control = next((one for one in picks.poles if one in reaching(tree.rest.owner, pole)), pole)
            middle = rotated[0] if len(rotated) == 2 and ik.influence == 1 and not ik.mute else None
            is_locked = any(getattr(bones[rotated[-1]], f"lock_ik_{x}") for x in "xyz")
            plan.poles.append(Pole(control, pole, ik.pole_angle, rotated[-1], rotated[0], goal, middle, is_locked))
    plan.looks.extend(_looks(tree, parts, plan, [*filter(None, goals), *(pole.bone for pole in plan.poles)]))
    return plan


def _markers(tree: BoneTree, parts: BodyMap, plan: Plan) -> Iterator[tuple[str, tuple[int, Array]]]:
    """The followers, such as `ik_foot_l`, among the bones that the core is not given."""
    rest, owner, bones = tree.rest, tree.rest.owner, tree.rest.reading.rig.bones
    names = (name or tree.bones[parent] for name, parent in zip(tree.bones, tree.skeleton.parents))  # an end's bone
    every = renumbered(parts, [rest.joints.get(name or "", OBJECT) for name in names])
    in_use = {*constrained(owner), *tree.joints, *plan.follows, *(pole.control for pole in plan.poles)}
    in_use |= {name for look in plan.looks for name in look.bones}
    connected = [joint for name, joint in rest.joints.items() if owner.data.bones[name].use_connect]
    for one in followers_at_rest(rest.motion.skeleton, every, rest.skin, in_use, connected):
        name, leader = str(bones[one.joint]), str(bones[one.leader])
        point_m = rest.head_m(leader) + one.offset_m
        carrier = next((plan.follows[one] for one in carriers(owner.pose.bones[name]) if one in plan.follows), OBJECT)
        rides = carrier != OBJECT and tree.joints[leader] in tree.skeleton.lineage(carrier)  # on its limb's control
        if not rides or not np.allclose(point_m, rest.head_m(name), atol=1e-5):
            yield name, (tree.joints[leader], point_m)


def _looks(tree: BoneTree, parts: BodyMap, plan: Plan, placed: list[str]) -> Iterator[Look]:
    """The targets that bones point at and that would stay behind. The head has the first claim on one."""
    rest, bones, moves = tree.rest, tree.rest.owner.pose.bones, dict(plan.follows)
    trunk = {*parts.spine, *parts.neck, parts.head}

    def joint_of(name: str) -> int | None:
        return next((moves[one] for one in carriers(bones[name]) if one in moves), None)

    face = [
        name for name in tree.joints if name not in moves and parts.head is not None and joint_of(name) == parts.head
    ]
    for name in [*sorted(plan.follows, key=lambda name: plan.follows[name] != parts.head), *face]:
        for one in (one for one in bones[name].constraints if not one.mute and aims(bones[name], one)):
            others = [*moves, *placed]
            if not (aim := aimed_at(one)) or joint_of(aim) == joint_of(name):
                continue
            if any(aim in carriers(bones[other]) for other in others):
                continue
            above, joint = carriers(bones[aim]), plan.follows.get(name) or tree.joints[name]
            top = handle(bones[aim], others)
            moves[top] = plan.follows.get(name, parts.head or joint)
            point_m = _ahead_m(rest, name, aim, one) if joint in trunk else rest.head_m(aim)
            yield Look(
                tuple(above[: above.index(top) + 1]), joint, point_m, f'constraint "{one.name}" on bone "{name}"'
            )


def _ahead_m(rest: Rest, name: str, aim: str, constraint: Any) -> Array:
    """Where the target leaves the bone as it is at rest, at the distance that it has."""
    track = getattr(constraint, "track_axis", "TRACK_Y")
    axis = rotate(rest.axes(name), np.eye(3)["XYZ".index(track[-1])]) * (-1 if "NEGATIVE" in track else 1)
    along_m = (rest.tail_m(aim) - rest.head_m(aim)) * getattr(constraint, "head_tail", 0.0)
    return rest.head_m(name) + axis * norm(rest.head_m(aim) + along_m - rest.head_m(name)) - along_m


def _handle(goal: Any, plan: Plan, joints: list[int]) -> str:
    """The bone by which an animator would move an IK goal: its topmost parent that serves these joints alone."""
    own = [goal]
    for above in goal.parent_recursive:
        if any(plan.follows.get(one.name, joints[0]) not in joints for one in (above, *above.children_recursive)):
            break
        own.append(above)
    return str(([one for one in own if one.custom_shape] or own)[-1].name)
