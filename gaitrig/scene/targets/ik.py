"""A rig with constraints that is not Rigify's. The user picks the legs' controls, and constraints tell the rest."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

from ...core.body.parts import BodyMap
from ...core.errors import BodyError, GaitRigError
from ...core.motion import Motion
from .constraints import aimed_at, chain, copied, reaching
from .figure import Figure
from .fk import open_fk
from .picks import Picks, check_picks, deforming, hindrances
from .places import joint_places
from .poles import pole_path_m
from .posing import Poser
from .rest import Rest
from .target import Target
from .tracks import Track


@dataclass(frozen=True)
class _Pole:
    control: str
    bone: str  # the constraint's own pole: the control, or a bone that rides on it
    angle_rad: float
    first: str  # of the chain
    goal: str


@dataclass(frozen=True)
class _Plan:
    follows: dict[str, int]  # bone -> the joint that it moves as
    turn_only: set[str] = field(default_factory=set)
    poles: list[_Pole] = field(default_factory=list)


def open_constrained(rest: Rest, picked: Mapping[str, str]) -> Target:
    check_picks(rest.owner, picked)
    figure = Figure.of(rest, deforming(rest.owner, picked)) if picked else Figure.whole(rest)
    if not figure.parts and picked:
        remedy = "Switch Deform on for both thighs, shins and feet, and parent the thighs to one pelvis"
        raise BodyError("its deforming bones have no two legs", remedy)
    if not (parts := figure.parts):
        return open_fk(figure)
    picks = Picks.of(figure, parts, picked)
    plan = _plan(figure, parts, picks)
    legs = {figure.bones[one] for leg in parts.legs for joint in leg.joints for one in figure.skeleton.lineage(joint)}
    body = {figure.bones[joint] for joint in _mapped(parts)}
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
    target = replace(open_fk(figure), posable=tuple(rest.joints), warnings=tuple(warnings.values()))
    if not picked and not plan.poles and plan.follows.items() <= figure.joints.items():
        return target
    return replace(target, kind="ik" if picked else "fk", tracks=partial(_tracks, figure, plan))


def _mapped(parts: BodyMap) -> list[int]:
    joints = [parts.pelvis, *parts.spine, *parts.neck, parts.head, *parts.legs[0].joints, *parts.legs[1].joints]
    for arm in filter(None, parts.arms):
        joints += [arm.collar, arm.shoulder, arm.elbow, arm.wrist, *(joint for one in arm.fingers for joint in one)]
    return [joint for joint in joints if joint is not None]


def _plan(figure: Figure, parts: BodyMap, picks: Picks) -> _Plan:
    """Every joint's own bone is keyed too. Under an IK constraint that gives the solver the answer to start from."""
    owner, skeleton = figure.rest.owner, figure.skeleton
    bones, plan, mapped = owner.pose.bones, _Plan({}), _mapped(parts)
    body = {above for joint in mapped for above in skeleton.lineage(joint)}
    plan.follows.update({name: joint for name, joint in figure.joints.items() if joint in body})
    if picks.torso:
        for joint in skeleton.lineage(parts.pelvis)[:-1]:
            if bones[picks.torso] in bones[figure.bones[joint]].parent_recursive:
                plan.follows[str(figure.bones[joint])] = parts.pelvis
        plan.follows[picks.torso] = parts.pelvis
    plan.follows.update(picks.feet)

    def is_picked(name: str) -> bool:
        """Whether a picked control places it already."""
        return any(bone.name in picks.feet for bone in (bones[name], *bones[name].parent_recursive))

    led = [name for name, joint in plan.follows.items() if joint in mapped or joint in figure.movers]
    for name in led:  # grows as leaders are found
        for constraint in bones[name].constraints:
            leader = copied(constraint)
            if not leader or constraint.type == "COPY_LOCATION" or leader in plan.follows or is_picked(leader):
                continue
            plan.follows[leader] = plan.follows[name]
            led.append(leader)
            if constraint.type == "COPY_ROTATION" and plan.follows[name] not in figure.movers:
                plan.turn_only.add(leader)

    for name in led:
        for ik in (one for one in bones[name].constraints if one.type == "IK"):
            turned = chain(bones[name], ik)
            if not (goal := aimed_at(ik)) or not turned or turned[0] not in plan.follows:
                continue
            if not is_picked(goal) and figure.joints.get(goal) not in body:
                tip = plan.follows[turned[0]]
                below = [joint for joint in mapped if tip in skeleton.lineage(joint)[1:] and figure.bones[joint]]
                end = min(below, default=tip)
                riders = (bone.name for bone in bones[goal].parent_recursive if plan.follows.get(bone.name) == end)
                control = next(riders, goal)
                plan.follows[control] = end
                plan.turn_only.discard(control)
            if pole := aimed_at(ik, "pole_"):
                control = next((one for one in picks.poles if one in reaching(owner, pole)), pole)
                plan.poles.append(_Pole(control, pole, ik.pole_angle, turned[-1], goal))
    return plan


def _tracks(figure: Figure, plan: _Plan, motion: Motion) -> Iterator[Track]:
    rest, poser, places = figure.rest, Poser(figure.rest), joint_places(motion)
    # The user's own map may move more joints than were found here.
    turned = {name: joint for name, joint in figure.joints.items() if motion.rotations[:, joint, 1:].any()}
    for name, joint in (turned | plan.follows).items():
        poser.put(name, places[joint], turn_only=name in plan.turn_only)
    for pole in plan.poles:
        tips_m = poser.place(pole.goal).carry(rest.head_m(pole.goal))
        path_m = pole_path_m(rest, pole.first, poser.place(pole.first), tips_m, pole.bone, pole.angle_rad)
        poser.move(pole.control, pole.bone, path_m)
    return poser.tracks()
