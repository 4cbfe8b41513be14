"""Which kind of rig an armature is, and whether it can take an action."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from bpy.types import Scene

from ...core.errors import GaitRigError
from ..armature.overrides import blended
from .fk import open_fk
from .ik import open_constrained
from .rest import Rest
from .rigify import open_rigify
from .rigify_bones import find_layout
from .skeletons import Figure
from .target import Target


def open_target(
    owner: Any, scene: Scene, controls: Mapping[str, str] | None = None, roles: Mapping[str, str] | None = None
) -> Target:
    """The armature `owner`, ready to take a motion. Changes nothing.

    `controls` maps some of CONTROL_ROLES to bone names, for an IK rig that is not Rigify's. Empty names are ignored.
    `roles` is the user's bone map. Without it the parts are found.
    """
    check_writable(owner)
    for layer in scene.view_layers:
        layer.update()  # for the parents' matrices, and for what drivers make of the rig's switches
    picked = {role: name for role, name in (controls or {}).items() if name}
    roles = roles or {}
    try:
        rest = Rest.of(owner, scene)
        if layout := find_layout(owner):
            target = open_rigify(Figure.of(rest, layout.parents, roles), layout)
        elif picked or any(bone.constraints for bone in owner.pose.bones) or _drivers(owner):
            target = open_constrained(rest, picked, roles)
        else:
            target = open_fk(Figure.whole(rest, roles))
    except GaitRigError as error:
        raise error.within(owner.name) from None
    if owner.data.pose_position == "REST":
        warning = f'"{owner.name}" shows its Rest Position. Choose Pose Position to see the action'
        return replace(target, warnings=(*target.warnings, warning))
    return target


def check_writable(owner: Any) -> None:
    check_editable(owner)
    if owner.animation_data and (problem := blended(owner)):
        raise problem.within(owner.name)


def check_editable(owner: Any) -> None:
    problem = None
    if owner.type != "ARMATURE":
        problem = GaitRigError("it is not an armature", "Choose the character's armature")
    elif owner.library or (owner.override_library and owner.override_library.is_system_override):
        problem = GaitRigError("it is linked from another file", "Use Object > Library Override > Make")
    elif owner.mode == "EDIT":
        problem = GaitRigError("it is in Edit Mode", "Leave Edit Mode")
    if problem:
        raise problem.within(owner.name)


def _drivers(owner: Any) -> bool:
    return bool(owner.animation_data and owner.animation_data.drivers)
