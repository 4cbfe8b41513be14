"""What the scene knows of an armature beyond its bones: its map, its shoes, its root, its ground and its size."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from itertools import repeat
from typing import Any

import numpy as np

from ...core.anim.motion import Motion, Skeleton
from ...core.body.anatomy import find_anatomy
from ...core.body.mapping import map_body
from ...core.body.parts import BodyMap, renumbered
from ...core.body.shoes import Shoe, shoes_of
from ...core.character import Character, Surface
from ...core.errors import BodyError, GaitRigError
from ...core.maths.rotations import Array, norm, to_matrix
from ..meshes import surface_of
from ..stored import setups, source
from ..stored.setups import Bones
from ..targets import Target, open_target
from ..targets.constraints import constrained
from . import overrides
from .anatomy import BY_HAND, Rehung, joint_names, rehung
from .joints import OBJECT
from .reading import Reading
from .reference import with_reference
from .skin import skin_of, skins

_LONGEST_LEG_M = 2.0  # no performer has longer ones
_MOST_TIMES = 3.0  # the character's legs


def of_reading(
    context: Any, owner: Any, reading: Reading, ground_mesh: str, *, with_root: bool = False, may_touch: bool = True
) -> tuple[Rehung, Character]:
    """For an armature's own action. The overlay may not touch the scene."""
    own = own_anatomy(context, owner, reading, reading.motion, may_touch=may_touch)
    parts, reading, skin, shoes = own.parts, own.reading, own.skin, None
    if skin:
        parts = parts or found_parts(owner, reading.motion)
        shoes, size = _shoes(own, parts), _sizes(reading)[parts.pelvis]
        skin = replace(skin, points_m=skin.points_m * size, heads_m=skin.heads_m * size)
    root = _root(open_target(owner, context.scene, roles=setups.roles_of(owner)), reading) if with_root else None
    surface = ground_of(context, owner, ground_mesh)
    return own, Character(
        parts=parts, shoes=shoes, skin=skin, root=root, surface=surface, turned_rad=_turned_rad(reading)
    )


def _sizes(reading: Reading) -> Array:
    return np.round(reading.sizes_m / reading.size_m, 3)  # less importers' noise


def _shoes(own: Rehung, parts: BodyMap) -> tuple[Shoe, ...] | None:
    shoes = shoes_of(own.skin, own.reading.motion, parts) if own.skin else None
    return _scaled(shoes, _sizes(own.reading)[[leg.ankle for leg in parts.legs]])


def _scaled(shoes: tuple[Shoe, ...] | None, sizes: Iterable[Any]) -> tuple[Shoe, ...] | None:
    return shoes and tuple(replace(shoe, points_m=shoe.points_m * size) for shoe, size in zip(shoes, sizes))


def own_anatomy(context: Any, owner: Any, reading: Reading, motion: Motion, *, may_touch: bool = True) -> Rehung:
    """By the user's map, or else as found in `motion`. Raises if scale flattens the legs."""
    skin = skin_of(context, owner, to_zero_pose_m(reading), may_touch=may_touch)
    try:
        own = rehung(owner, reading, skin, setups.roles_of(owner), motion)
    except BodyError:
        overrides.check_scale(owner, reading, None)  # which would be the cause
        raise
    overrides.check_scale(owner, reading, own.parts and renumbered(own.parts, own.rehanging.sources))
    return own


def as_source(context: Any, owner: Any, reading: Reading, motion: Motion) -> tuple[Motion, Character, Bones]:
    """`motion` on an ordinary skeleton, with its parts and shoes, and the bone of each joint."""
    own = own_anatomy(context, owner, reading, motion)
    motion = own.rehanging.applied(motion)
    parts = with_reference(own.parts or found_parts(owner, motion), owner, reading)
    return motion, Character(parts=parts, shoes=_shoes(own, parts)), own.reading.rig.bones


def of_target(context: Any, target: Target, ground_mesh: str) -> Character:
    owner, skeleton = target.rest.owner, target.motion.skeleton
    parts = with_reference(target.parts or found_parts(owner, target.motion), owner, target.rest.reading)
    joints = {bone: name for name, group in zip(skeleton.names, target.groups) for bone in group}
    skin = target.rest.skin and target.rest.skin.renamed(joints | joint_names(skeleton, bones_of(target)))
    shoes, surface = shoes_of(skin, target.motion, parts) if skin else None, ground_of(context, owner, ground_mesh)
    return Character(
        parts=parts,
        shoes=shoes,
        skin=skin,
        root=target.root,
        turned_rad=_turned_rad(target.rest.reading),
        surface=surface,
        connected=connected(target.rest.owner, bones_of(target)),
        constrained=constrained(owner),
    )


def connected(owner: Any, names: Iterable[str | None]) -> frozenset[int]:
    """`names` has each joint's bone."""
    bones = owner.data.bones
    return frozenset(joint for joint, name in enumerate(names) if name and bones[name].use_connect)


def bones_of(target: Target) -> Bones:
    rig = target.rest.reading.rig
    named = dict(zip(rig.skeleton.names, rig.bones))
    return [named.get(name) for name in target.motion.skeleton.names]


def found_parts(owner: Any, motion: Motion) -> BodyMap:
    try:
        return map_body(motion)
    except BodyError as error:
        raise BodyError(error.cause, BY_HAND, source=owner.name) from None


def ground_of(context: Any, owner: Any, name: str, stand: Array | None = None) -> Surface | None:
    if any(skin.name == name for skin in skins(context, owner)):
        raise GaitRigError("the ground is the character's own skin", "Choose another mesh, or none", source=name)
    return surface_of(context, name, stand)


def _root(target: Target, reading: Reading) -> int | None:
    """The target's root among the reading's joints."""
    return None if target.root is None else reading.rig.bones.index(bones_of(target)[target.root])


def _turned_rad(reading: Reading) -> float:
    axis = max(to_zero_pose_m(reading).T, key=lambda one: np.hypot(*one[:2]))
    return float(np.arctan2(axis[1], axis[0]))


def to_zero_pose_m(reading: Reading) -> Array:
    return to_matrix(reading.rests[OBJECT]) * reading.size_m


def at_size_of(
    target: Skeleton, target_parts: BodyMap | None, motion: Motion, performer: Character
) -> tuple[Motion, Character]:
    """The source, shrunk about its object to the target's size if it dwarfs both the target and any person.

    Otherwise a take that starts four steps from its origin would put the character hundreds of metres away.
    """
    leg_m = _leg_m(motion.skeleton, performer.parts or map_body(motion))
    if not target_parts or leg_m < _LONGEST_LEG_M or (scale := _leg_m(target, target_parts) / leg_m) * _MOST_TIMES > 1:
        return motion, performer
    paths_m = {joint: path_m * scale for joint, path_m in motion.translations_m.items()}
    origin_m = motion.translation_m(OBJECT)
    paths_m[OBJECT] = origin_m[0] + (origin_m - origin_m[0]) * scale
    skeleton = replace(motion.skeleton, offsets_m=motion.skeleton.offsets_m * scale)
    performer = replace(performer, shoes=_scaled(performer.shoes, repeat(scale)))
    return replace(motion, skeleton=skeleton, translations_m=paths_m), performer


def _leg_m(skeleton: Skeleton, parts: BodyMap) -> float:
    leg = parts.legs[0]
    joints = sorted({*skeleton.lineage(leg.ankle)} - {*skeleton.lineage(leg.hip)})
    return float(norm(skeleton.offsets_m[joints]).sum())


def has_no_legs(owner: Any) -> bool:
    """Whether it was imported with a skeleton in which no legs are found, and the user has named none since."""
    if owner.gaitrig.is_edited or not (file := source.load(owner.data)):
        return False
    data, skeleton = owner.animation_data, file.skeleton
    if data and data.action and data.action.gaitrig:  # it has been analysed, perhaps with the help of its motion
        return False
    return not _has_legs(skeleton.names, skeleton.parents, skeleton.offsets_m.tobytes(), skeleton.is_end)


@lru_cache(maxsize=8)  # a panel asks at every redraw
def _has_legs(names: tuple[str, ...], parents: tuple[int, ...], offsets_m: bytes, is_end: tuple[bool, ...]) -> bool:
    try:
        find_anatomy(Motion.at_rest(Skeleton(names, parents, np.frombuffer(offsets_m).reshape(-1, 3), is_end)))
    except BodyError:
        return False
    return True
