"""Which armature gives the motion, which one takes it, and the bone maps that pair their bones."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from ...core.anim.motion import Motion
from ...core.body.mapping import map_body
from ...core.body.roles import recast
from ...core.character import Character
from ...core.errors import BodyError, GaitRigError
from ...core.formats.bone_map import BoneMap, read_bone_map, respelt, write_bone_map
from ..animation.channels import Channels
from ..animation.timing import Span, frame_time_s
from ..armature.anatomy import anatomy_of, rehung
from ..armature.characters import bones_of, of_reading, of_target, to_zero_pose_m
from ..armature.reading import Reading, read
from ..armature.skin import skin_of
from ..armature.subject import Subject, armature_of, hindrance
from ..figure.body import STAND_IN
from ..figure.rig import figure_of
from ..stored import setups
from ..stored.setups import Bones
from ..stored.source import load
from ..targets import find_additive, open_target
from ..targets.opening import check_editable


def guess(context: Any, source: Any = None, target: Any = None) -> tuple[Any, Any]:
    """The two, each None where the selection and the scene leave doubt. One that is given stays."""
    objects = context.view_layer.objects
    armatures = [one for one in objects if one.type == "ARMATURE" and one not in (source, target)]
    active = armature_of(context)
    selected = {one if one.type == "ARMATURE" else one.find_armature() for one in objects.selected} & {*armatures}
    if not target:
        skinned = {one.find_armature() for one in objects if one.type == "MESH" and STAND_IN not in one} & {*armatures}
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


def find_bones(context: Any, source: Any, target: Any) -> list[str]:
    """Show what is found, in place of any edits. Either armature may be None. Returns warnings."""
    maps = [(owner, _found(context, owner, owner == target), False) for owner in (source, target) if owner]
    setups.show(maps)
    return [f"{owner.name}: no legs were found. Name its bones in the list" for owner, roles, _ in maps if not roles]


def set_body(context: Any, owner: Any, legs: int, source: Any, target: Any) -> None:
    """Make it an animal with so many legs, or with 0 a person, with those of its mapped bones that can stay."""
    check_editable(owner)
    roles = recast(setups.roles_of(owner) or _found(context, owner, owner == target), legs)
    others = [_to_show(context, one, {}, one == target) for one in (source, target) if one and one != owner]
    setups.show([(owner, roles, True), *others], {owner: legs})


def save_bone_map(context: Any, source: Any, target: Any, path: str) -> None:
    sides = [
        (setups.roles_of(owner) or _found(context, owner, owner == target)) if owner else {}
        for owner in (source, target)
    ]
    write_bone_map(path, BoneMap(*sides))


def load_bone_map(context: Any, source: Any, target: Any, path: str) -> list[str]:
    """A side that does not fit its armature is left as it is, with a warning. It is an error if none fits."""
    loaded, maps, errors = read_bone_map(path), [], []
    for owner, roles in ((source, loaded.source), (target, loaded.target)):
        if not owner:
            continue
        try:
            motion, bones, _ = _skeleton(context, owner, owner == target, roles)
            named = dict(zip(motion.skeleton.names, bones))
            file = load(owner.data)
            roles = respelt(roles, {*named, *owner.data.bones.keys()}, file.layout.file_names if file else {})
            if roles:
                anatomy_of(owner, motion, bones, None, roles)
            roles = {role: named.get(name, name) or "" for role, name in roles.items()}
        except BodyError as error:
            errors.append(error)
            roles = {}
        maps.append((owner, roles))
    if errors and not any(roles for _, roles in maps):
        raise errors[0]
    setups.show([_to_show(context, owner, roles, owner == target) for owner, roles in maps])
    return [str(error) for error in errors]


def _to_show(context: Any, owner: Any, roles: Mapping[str, str], is_target: bool) -> tuple[Any, Any, bool]:
    edited = roles or setups.roles_of(owner)
    return owner, edited or _found(context, owner, is_target), bool(edited)


def _found(context: Any, owner: Any, is_target: bool) -> dict[str, str]:
    try:
        motion, bones, parts = _skeleton(context, owner, is_target, {})
        return setups.as_roles(parts or map_body(motion), motion.skeleton, bones)
    except BodyError:
        return {}


def mapped(context: Any, owner: Any, is_target: bool) -> tuple[Motion, Bones, Character]:
    """By the user's map, or else as it is found."""
    if is_target:
        target = open_target(owner, context.scene, setups.controls_of(owner), setups.roles_of(owner))
        return target.motion, bones_of(target), of_target(context, target, "")
    own, character = of_reading(context, owner, _reading(context, owner), "", may_touch=False)
    return own.reading.motion, own.reading.rig.bones, character


def _reading(context: Any, owner: Any) -> Reading:
    if hindrance(owner, to_change=False):
        return read(owner, Channels({}, Span(1, 1, frame_time_s(context.scene)), {}), context.scene)
    return read(owner, (subject := Subject.of(owner)).channels(subject.playing, context.scene), context.scene)


def _skeleton(context: Any, owner: Any, is_target: bool, roles: Mapping[str, str]) -> tuple[Motion, Bones, Any]:
    """As Retarget sees the armature, with its parts if they are already known."""
    if is_target:
        target = open_target(owner, context.scene, setups.controls_of(owner), roles)
        return target.motion, bones_of(target), target.parts
    reading = _reading(context, owner)
    skin = skin_of(context, owner, to_zero_pose_m(reading))
    own = rehung(owner, reading, skin, {}, reading.motion) if not roles else None
    return (own.reading.motion, own.reading.rig.bones, own.parts) if own else (reading.motion, reading.rig.bones, None)
