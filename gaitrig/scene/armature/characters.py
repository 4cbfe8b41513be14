"""What the scene knows of an armature beyond its bones: its map, its shoes, its root, its ground and its size."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from ...core.anim.motion import Motion, Skeleton
from ...core.body.mapping import map_body
from ...core.body.parts import BodyMap
from ...core.character import Character, Surface
from ...core.errors import BodyError, GaitRigError
from ...core.maths.rotations import Array, norm, to_matrix
from ..meshes import surface_of
from ..stored import setups, source
from ..stored.setups import Bones
from ..targets import Target, open_target
from . import overrides
from .joints import OBJECT
from .reading import Reading
from .shoes import Foot, plain_shoes_of, shoes_of
from .skin import skin_of, skins

BY_HAND = f"If it is a biped, name its bones under {setups.WHERE}"
_LONGEST_LEG_M = 2.0  # no performer has longer ones
_MOST_TIMES = 3.0  # the character's legs


def edited_parts(owner: Any, reading: Reading) -> BodyMap | None:
    return setups.as_parts(owner, setups.roles_of(owner), reading.rig.skeleton, reading.rig.bones)


def of_reading(context: Any, owner: Any, reading: Reading, ground_mesh: str, *, with_root: bool) -> Character:
    """For fixing an armature's own action."""
    root = _root(open_target(owner, context.scene, roles=setups.roles_of(owner)), reading) if with_root else None
    return replace(_own(context, owner, reading, shoes_of), root=root, surface=ground_of(context, owner, ground_mesh))


def at_a_glance(context: Any, owner: Any, reading: Reading) -> Character:
    """For the overlay, which must not touch the scene."""
    return _own(context, owner, reading, plain_shoes_of)


def _own(context: Any, owner: Any, reading: Reading, measure: Callable[..., Any]) -> Character:
    parts, rig = edited_parts(owner, reading), reading.rig
    overrides.check_scale(owner, reading, parts)
    if not skins(context, owner):
        return Character(parts=parts)
    parts = parts or found_parts(owner, reading.motion)
    feet = _feet(rig.skeleton, rig.bones, parts, [()] * len(rig.bones))
    if shoes := measure(context, owner, feet, _to_zero_pose_m(reading)):
        sizes = (round(reading.sizes_m[leg.ankle] / reading.size_m, 3) for leg in parts.legs)  # less importers' noise
        shoes = tuple(replace(shoe, points_m=shoe.points_m * size) for shoe, size in zip(shoes, sizes))
    return Character(parts=parts, shoes=shoes)


def of_target(context: Any, target: Target, ground_mesh: str) -> Character:
    owner, skeleton, bones = target.rest.owner, target.motion.skeleton, bones_of(target)
    parts = target.parts or found_parts(owner, target.motion)
    feet = _feet(skeleton, bones, parts, target.groups)
    shoes = shoes_of(context, owner, feet, _to_zero_pose_m(target.rest.reading))
    skin, surface = (
        skin_of(context, owner, _to_zero_pose_m(target.rest.reading)),
        ground_of(context, owner, ground_mesh),
    )
    if shoes:
        left, right = (
            target.rest.sized_shoe(shoe, bones[leg.ankle], leg.ball and bones[leg.ball])
            for shoe, leg in zip(shoes, parts.legs)
        )
        shoes = left, right
    skin = skin and target.rest.sizes.skin(skin, target.rest.to_zero_pose_m)
    return Character(parts=parts, shoes=shoes, skin=skin, root=target.root, surface=surface)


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


def _to_zero_pose_m(reading: Reading) -> Array:
    return to_matrix(reading.rests[OBJECT]) * reading.size_m


def _feet(skeleton: Skeleton, bones: Bones, parts: BodyMap, groups: Sequence[Sequence[str]]) -> list[Foot]:
    def below(top: int | None) -> set[str]:
        joints = [joint for joint in range(len(bones)) if top in skeleton.lineage(joint)]
        return {name for joint in joints for name in (bones[joint], *groups[joint]) if name}

    return [Foot(str(bones[leg.ankle]), below(leg.ankle), below(leg.ball)) for leg in parts.legs]


def checked_parts(owner: Any, reading: Reading, motion: Motion) -> BodyMap:
    """The user's, or else those found in `motion`. Raises if scale flattens the legs."""
    parts = edited_parts(owner, reading) or found_parts(owner, motion)
    overrides.check_scale(owner, reading, parts)
    return parts


def at_size_of(target: Skeleton, target_parts: BodyMap | None, motion: Motion, parts: BodyMap) -> Motion:
    """`motion`, shrunk about its object to the target's size if it dwarfs both the target and any person.

    Otherwise a take that starts four steps from its origin would put the character hundreds of metres away.
    """
    leg_m = _leg_m(motion.skeleton, parts)
    if not target_parts or leg_m < _LONGEST_LEG_M or (scale := _leg_m(target, target_parts) / leg_m) * _MOST_TIMES > 1:
        return motion
    paths_m = {joint: path_m * scale for joint, path_m in motion.translations_m.items()}
    origin_m = motion.translation_m(OBJECT)
    paths_m[OBJECT] = origin_m[0] + (origin_m - origin_m[0]) * scale
    skeleton = replace(motion.skeleton, offsets_m=motion.skeleton.offsets_m * scale)
    return replace(motion, skeleton=skeleton, translations_m=paths_m)


def _leg_m(skeleton: Skeleton, parts: BodyMap) -> float:
    leg = parts.legs[0]
    joints = sorted({*skeleton.lineage(leg.ankle)} - {*skeleton.lineage(leg.hip)})
    return float(norm(skeleton.offsets_m[joints]).sum())


def is_no_biped(owner: Any) -> bool:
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
        map_body(Motion.at_rest(Skeleton(names, parents, np.frombuffer(offsets_m).reshape(-1, 3), is_end)))
    except BodyError:
        return False
    return True
