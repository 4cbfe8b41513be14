"""Which armature gives the motion, and which one takes it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ...core.errors import GaitRigError
from ..armature.subject import armature_of, hindrance
from ..figure.rig import figure_of
from ..targets import find_additive


def guess(context: Any, source: Any = None, target: Any = None) -> tuple[Any, Any]:
    """The two, each None where the selection and the scene leave doubt. One that is given stays."""
    objects = context.view_layer.objects
    armatures = [one for one in objects if one.type == "ARMATURE" and one not in (source, target)]
    active = armature_of(context)
    selected = {one if one.type == "ARMATURE" else one.find_armature() for one in objects.selected} & {*armatures}
    if not target:
        skinned = {one.find_armature() for one in objects if one.type == "MESH"} & {*armatures}
        picked = selected if source or len(selected) > 1 else set()
        still = (one for one in armatures if not is_animated(one))
        figures = filter(figure_of, armatures if len(armatures) > 1 else ())
        target = _only(picked & skinned, picked & {active}, skinned, still, armatures if source else (), figures)
    animated = {one for one in armatures if one != target and is_animated(one)}
    return source or _only(animated & selected, animated), target


def target_of(context: Any, name: str, source: Any = None) -> Any:
    """The armature of this name, or with no name the guess."""
    target = named(context, name) or guess(context, source)[1]
    if not target:
        raise GaitRigError("no target is chosen", "Choose the character's armature as the Target")
    return target


def pair_of(context: Any, source_name: str, target_name: str) -> tuple[Any, Any]:
    source = named(context, source_name)
    target = target_of(context, target_name, source)
    if not (source := source or guess(context, None, target)[0]):
        raise GaitRigError("no source is chosen", "Import a capture, or choose an animated armature as the Source")
    if source == target:
        raise GaitRigError("it is both source and target", "Choose two armatures, or use Fix Feet", source=source.name)
    if reason := hindrance(source, to_change=False, strips_do=True):
        raise GaitRigError("it cannot be the source", reason, source=source.name)
    return source, target


def named(context: Any, name: str) -> Any:
    """The armature of this name, or that of the mesh of this name. None for no name."""
    if not name:
        return None
    # An override has the name of its linked original.
    found = sorted((one for one in context.scene.objects if one.name == name), key=lambda one: bool(one.library))
    if not found or not (armature := found[0] if found[0].type == "ARMATURE" else found[0].find_armature()):
        raise GaitRigError(
            f'the scene has no armature "{name}"', "Choose another as Source or Target, or clear the field"
        )
    return armature


def is_animated(owner: Any) -> bool:
    return bool(owner.animation_data and (owner.animation_data.action or find_additive(owner)))


def _only(*choices: Iterable[Any]) -> Any:
    """The member of the first choice that has exactly one."""
    return next((found[0] for found in map(list, choices) if len(found) == 1), None)
