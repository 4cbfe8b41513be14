"""The skin of a character's feet, from every mesh that its armature deforms, and whether it hangs from the legs."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core.anim.kinematics import world_positions_m
from ...core.anim.motion import Motion
from ...core.body.parts import BodyMap
from ...core.body.shoes import Shoe
from ...core.errors import GaitRigError
from ...core.maths.rotations import Array, norm
from ..meshes import mesh_of, vertices
from .reading import Reading
from .skin import at_rest, is_deformed, parent_bone, skins

_LEAST_SHARE = 0.5  # of a vertex's weight, for it to be the foot's and not the shin's
_LEAST_VERTICES = 4
_NEAR = 0.1  # of the leg's length
_MOST_SAMPLES = 50


@dataclass(frozen=True)
class Foot:
    """The bones that move one foot's skin."""

    ankle: str
    bones: Collection[str]  # all of them, the toes' among them
    toes: Collection[str]


def shoes_of(context: Any, owner: Any, feet: Sequence[Foot], to_zero_pose_m: Array) -> tuple[Shoe, Shoe] | None:
    """None unless both feet have skin. `to_zero_pose_m` (3, 3) takes the armature's space to the motion's zero pose."""
    if not (meshes := skins(context, owner)):
        return None
    with at_rest(context, owner) as depsgraph:
        pieces = [list(_pieces(one, one.evaluated_get(depsgraph), owner, feet)) for one in meshes]
    return _joined(pieces, to_zero_pose_m)


def plain_shoes_of(context: Any, owner: Any, feet: Sequence[Foot], to_zero_pose_m: Array) -> tuple[Shoe, Shoe] | None:
    """As `shoes_of`, but from the deformed meshes without their modifiers, which takes no change of the scene."""
    meshes = [one for one in skins(context, owner) if not parent_bone(one, owner)]
    return _joined([list(_pieces(one, one, owner, feet)) for one in meshes], to_zero_pose_m) if meshes else None


def moves_skin(skin: Any, owner: Any, names: Collection[str]) -> bool:
    """Whether any of these bones carries the mesh, or most of one of its vertices."""
    if parent_bone(skin, owner) in names:
        return True
    own = {one.index for one in skin.vertex_groups if one.name in names and owner.data.bones[one.name].use_deform}
    weights = (one.weight for vertex in skin.data.vertices for one in vertex.groups if one.group in own)
    return bool(own) and is_deformed(skin, owner) and any(weight > _LEAST_SHARE for weight in weights)


def _joined(pieces: Sequence[Sequence[tuple[Array, Array]]], to_zero_pose_m: Array) -> tuple[Shoe, Shoe] | None:
    shoes = []
    for own in zip(*pieces):
        points, on_toes = (np.concatenate(part) for part in zip(*own))
        if len(points) < _LEAST_VERTICES:
            return None
        shoes.append(Shoe(points @ to_zero_pose_m.T, on_toes))
    return shoes[0], shoes[1]


def _pieces(skin: Any, evaluated: Any, owner: Any, feet: Sequence[Foot]) -> Iterator[tuple[Array, Array]]:
    """For each foot: its vertices from the ankle in the armature's space, and how much each follows the toes."""
    bones = owner.data.bones
    ankles = np.array([bones[foot.ankle].head_local for foot in feet])
    groups = {group.index: group.name for group in skin.vertex_groups if group.name in bones}
    groups = {index: name for index, name in groups.items() if bones[name].use_deform and is_deformed(skin, owner)}
    with mesh_of(evaluated) as mesh:
        points = vertices(mesh, owner.matrix_world.inverted_safe() @ evaluated.matrix_world)
        for foot, ankle in zip(feet, ankles):
            if any(name in foot.bones for name in groups.values()):
                # Weights come a vertex at a time, so only those near the foot are asked.
                reach = norm(ankle - np.array([bone.head_local for bone in bones])).max() / 2
                near = np.flatnonzero(norm(points - ankle) < reach)
                whole, own, toes = _weights(mesh, near, groups, foot).T
                kept = own > _LEAST_SHARE * whole
                yield points[near[kept]] - ankle, toes[kept] / own[kept]
            else:
                parent = parent_bone(skin, owner)
                carried = points if parent in foot.bones else points[:0]
                yield carried - ankle, np.full(len(carried), float(parent in foot.toes))


def _weights(mesh: Any, chosen: Array, groups: dict[int, str], foot: Foot) -> Array:
    """(chosen, 3): each vertex's weight on all bones, on the foot's and on the toes'."""
    all_vertices = mesh.vertices
    found = [
        (row, one.group, one.weight)
        for row, index in enumerate(chosen.tolist())
        for one in all_vertices[index].groups
        if one.group in groups
    ]
    rows, indices, weights = np.reshape(found, (-1, 3)).T
    sums = []
    for names in (set(groups.values()), foot.bones, foot.toes):
        counted = np.isin(indices, [index for index, name in groups.items() if name in names])
        sums.append(np.bincount(rows.astype(int), weights * counted, len(chosen)))
    return np.stack(sums, 1)


def check_feet_attached(context: Any, owner: Any, reading: Reading, parts: BodyMap | None) -> None:
    """Raise if a bone with skin keeps to a leg's end without hanging from the leg: a fix would leave it behind."""
    if not parts or not (meshes := skins(context, owner)):
        return
    motion, bones, skeleton = reading.motion, reading.rig.bones, reading.motion.skeleton
    poses = Motion.at_rest(skeleton), motion.take(slice(None, None, 1 + motion.frames // _MOST_SAMPLES))
    at_m = np.concatenate([world_positions_m(one) for one in poses])
    ends = [joint for leg in parts.legs for joint in leg.joints[2:]]
    leg_m = norm(np.diff(at_m[0, parts.legs[0].joints[:3]], axis=0)).sum()
    apart_m = norm(at_m[:, :, None] - at_m[:, None, ends]).max(0)
    hips = {leg.hip for leg in parts.legs}
    body = {above for hip in hips for above in skeleton.lineage(hip)}
    for joint in np.flatnonzero(apart_m.min(1) < _NEAR * leg_m).tolist():
        if not bones[joint] or joint in body or hips & {*skeleton.lineage(joint)}:
            continue
        bone = owner.data.bones[bones[joint]]
        if any(moves_skin(mesh, owner, {one.name for one in (bone, *bone.children_recursive)}) for mesh in meshes):
            shin = bones[skeleton.parents[ends[apart_m[joint].argmin()]]]
            cause = f'bone "{bone.name}" carries a foot but does not hang from the leg, so a fix would tear it off'
            raise GaitRigError(cause, f'Parent it to "{shin}" and bake the action again', source=owner.name)
