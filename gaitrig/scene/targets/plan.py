"""Which bones of a constrained rig move as which joints.

The body's own bones are keyed as well as their controls. Under an IK constraint that gives the solver the answer to
start from, so a leg that is straight at rest bends the right way.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from ...core.body.parts import BodyMap
from .constraints import aimed_at, chain, copied, reaching
from .picks import Picks
from .skeletons import Figure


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
    turn_only: set[str] = field(default_factory=set)
    poles: list[Pole] = field(default_factory=list)


def mapped_joints(parts: BodyMap) -> list[int]:
    joints = [parts.pelvis, *parts.spine, *parts.neck, parts.head, *parts.legs[0].joints, *parts.legs[1].joints]
    for arm in filter(None, parts.arms):
        joints += [arm.collar, arm.shoulder, arm.elbow, arm.wrist, *(joint for one in arm.fingers for joint in one)]
    return [joint for joint in joints if joint is not None]


def make_plan(figure: Figure, parts: BodyMap, picks: Picks) -> Plan:
    bones, skeleton, mapped = figure.rest.owner.pose.bones, figure.skeleton, mapped_joints(parts)
    body = {above for joint in mapped for above in skeleton.lineage(joint)}
    plan = Plan({name: joint for name, joint in figure.joints.items() if joint in body})
    if picks.torso:
        above = (str(figure.bones[joint]) for joint in skeleton.lineage(parts.pelvis)[:-1])
        carried = [name for name in above if bones[picks.torso] in bones[name].parent_recursive]
        plan.follows.update(dict.fromkeys([picks.torso, *carried], parts.pelvis))
    plan.follows.update(picks.feet)

    led = [name for name, joint in plan.follows.items() if joint in mapped or joint in figure.movers]
    for name in led:  # grows as leaders are found
        joint = plan.follows[name]
        for constraint in (one for one in bones[name].constraints if one.type != "COPY_LOCATION"):
            leader = copied(constraint)
            if leader and leader not in plan.follows and _picked_joint(bones[leader], picks) != joint:
                plan.follows[leader] = joint
                led.append(leader)
                if constraint.type == "COPY_ROTATION" and joint not in figure.movers:
                    plan.turn_only.add(leader)

    for name, ik in [(bone, one) for bone in led for one in bones[bone].constraints if one.type == "IK"]:
        turned = chain(bones[name], ik)
        if not (goal := aimed_at(ik)) or not turned or turned[0] not in plan.follows:
            continue
        if _picked_joint(bones[goal], picks) is None and figure.joints.get(goal) not in body:
            tip = plan.follows[turned[0]]
            end = min((one for one in mapped if figure.bones[one] and tip in skeleton.lineage(one)[1:]), default=tip)
            control = _handle(bones[goal], plan, [end, *(one for one in mapped if end in skeleton.lineage(one))])
            plan.follows[control] = end
            plan.turn_only.discard(control)
        if pole := aimed_at(ik, "pole_"):
            control = next((one for one in picks.poles if one in reaching(figure.rest.owner, pole)), pole)
            plan.poles.append(Pole(control, pole, ik.pole_angle, turned[-1], goal))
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
