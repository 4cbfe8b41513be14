"""Finding, saving and loading the bone maps of a source and a target."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ...core.anim.motion import Motion
from ...core.body.mapping import map_body
from ...core.errors import BodyError
from ...core.formats.bone_map import BoneMap, read_bone_map, write_bone_map
from ..animation.channels import Channels
from ..animation.timing import Span, frame_time_s
from ..armature.characters import bones_of
from ..armature.reading import read
from ..armature.subject import Subject, hindrance
from ..stored import setups
from ..stored.setups import Bones
from ..targets import open_target


def find(context: Any, source: Any, target: Any) -> list[str]:
    """Show what is found, in place of any edits. Either armature may be None. Returns warnings."""
    maps = [(owner, _found(context, owner, owner == target), False) for owner in (source, target) if owner]
    setups.show(maps)
    return [f"{owner.name}: no legs were found. Name its bones in the list" for owner, roles, _ in maps if not roles]


def save(context: Any, source: Any, target: Any, path: str) -> None:
    sides = [
        (setups.roles_of(owner) or _found(context, owner, owner == target)) if owner else {}
        for owner in (source, target)
    ]
    write_bone_map(path, BoneMap(*sides))


def load(context: Any, source: Any, target: Any, path: str) -> list[str]:
    """A side that does not fit its armature is left as it is, with a warning. It is an error if none fits."""
    loaded, maps, errors = read_bone_map(path), [], []
    for owner, roles in ((source, loaded.source), (target, loaded.target)):
        if not owner:
            continue
        try:
            motion, bones, _ = _skeleton(context, owner, owner == target, roles)
            named = dict(zip(motion.skeleton.names, bones))
            setups.as_parts(owner, roles, motion.skeleton, bones)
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


def _skeleton(context: Any, owner: Any, is_target: bool, roles: Mapping[str, str]) -> tuple[Motion, Bones, Any]:
    """As Retarget sees the armature, with its parts if they are already known."""
    if is_target:
        target = open_target(owner, context.scene, setups.controls_of(owner), roles)
        return target.motion, bones_of(target), target.parts
    if hindrance(owner, to_change=False):
        channels = Channels({}, Span(1, 1, frame_time_s(context.scene)), {})
    else:
        channels = (subject := Subject.of(owner)).channels(subject.playing, context.scene)
    reading = read(owner, channels, context.scene)
    return reading.motion, reading.rig.bones, None
