"""A rig with constraints that is not Rigify's. The user picks the legs' controls, and constraints tell the rest."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

from ...core.anim.motion import Motion
from ...core.errors import BodyError, GaitRigError
from .fk import open_fk
from .picks import Picks, check_picks, deforming, hindrances
from .places import joint_places
from .plan import Plan, make_plan, mapped_joints
from .poles import pole_path_m
from .posing import Poser
from .rest import Rest
from .skeletons import Figure
from .target import Target
from .tracks import Track


def open_constrained(rest: Rest, picked: Mapping[str, str], roles: Mapping[str, str]) -> Target:
    check_picks(rest.owner, picked)
    solves = picked or any(one.type == "IK" for bone in rest.owner.pose.bones for one in bone.constraints)
    whole = Figure.whole(rest, roles)
    figure = Figure.of(rest, deforming(rest.owner, picked), roles) if solves else whole
    mapped_elsewhere = not {*roles.values()} <= {*figure.joints, *figure.skeleton.names}
    if (mapped_elsewhere and not replace(figure, roles={}).parts) or not (parts := figure.parts):
        if picked:
            remedy = "Switch Deform on for both thighs, shins and feet, and parent the thighs to one pelvis"
            raise BodyError("its deforming bones have no two legs", remedy)
        warning = f'"{rest.owner.name}" has constraints or drivers, which may override the motion'
        return replace(open_fk(whole), warnings=(warning,))
    plan = make_plan(figure, parts, Picks.of(figure, parts, picked))
    legs = {figure.bones[one] for leg in parts.legs for joint in leg.joints for one in figure.skeleton.lineage(joint)}
    body = {figure.bones[joint] for joint in mapped_joints(parts)}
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
    if not solves and plan.follows.items() <= figure.joints.items():
        return target
    return replace(target, kind="ik" if picked else "fk", tracks=partial(_tracks, figure, plan))


def _tracks(figure: Figure, plan: Plan, motion: Motion) -> Iterator[Track]:
    rest, poser, places = figure.rest, Poser(figure.rest), joint_places(motion)
    # The motion may turn joints that have no role.
    turned = {name: joint for name, joint in figure.joints.items() if motion.rotations[:, joint, 1:].any()}
    for name, joint in (turned | plan.follows).items():
        poser.put(name, places[joint], turn_only=name in plan.turn_only)
    for pole in plan.poles:
        tips_m = poser.place(pole.goal).carry(rest.head_m(pole.goal))
        path_m = pole_path_m(rest, pole.first, poser.place(pole.first), tips_m, pole.bone, pole.angle_rad)
        poser.move(pole.control, pole.bone, path_m)
    return poser.tracks()
