"""The figure's body in Blender: made, remade and replaced without losing the user's work."""

from __future__ import annotations

import zlib
from typing import Any, Literal

import bpy
import numpy as np
from mathutils import Matrix

from ...core.anim.kinematics import world_positions_m
from ...core.errors import GaitRigError
from ...core.figure.figure import Figure
from ...core.figure.mesh.segments import COLOURS, ROUGHNESS, segments
from ...core.figure.mesh.skin import skin
from ...core.figure.mesh.surface import Surface
from ...core.maths.rotations import Array, norm
from .. import compat
from ..animation import fingerprints
from ..compat import fitted
from ..meshes import new_mesh, vertices

Kind = Literal["SEGMENTS", "SKIN", "NONE"]

_BODY, _PART, _VERSION = "gaitrig_body", "gaitrig_body_part", 1  # on the armature, and on each mesh object
STAND_IN = "gaitrig_stand_in"  # on a mesh that only shows a capture, and does not make its armature a character
_SKIN = "skin"  # stands where a part names its link


def kind_of(owner: Any) -> Kind:
    return owner.get(_BODY, {}).get("kind", "NONE")


def dress(owner: Any, figure: Figure, kind: Kind) -> None:
    """A part that the user replaced or edited stays. One that is remade keeps its materials and modifiers."""
    heads_m = world_positions_m(figure.motion(figure.bind_pose))[0]
    # The bones tell how many of the armature's units make a metre.
    scale = owner.data.bones["head"].head_local.length / float(norm(heads_m[figure.index["head"]]))
    parts = _parts(owner)
    spare = {link: part for link, part in parts.items() if _is_as_generated(part)}
    kept = parts.keys() - spare.keys()
    if kind == "SEGMENTS":
        for link, segment in segments(figure).items():
            if link not in kept:
                head_m = heads_m[figure.index[link]]
                surface = Surface(scale * (segment.surface.points - head_m), segment.surface.faces)
                part = _part(owner, link, spare.pop(link, None), surface, segment.is_joint)
                _hang(part, owner, link, owner.data.bones[link].matrix_local)
                part.location = scale * head_m
                _sign(part, link, _fingerprint(part))
    elif kind == "SKIN" and _SKIN not in kept:
        surface, weights = skin(figure)
        surface = Surface(scale * surface.points, surface.faces)
        part = _part(owner, _SKIN, spare.pop(_SKIN, None), surface, np.zeros(len(surface.faces), bool))
        _bind(part, owner, weights)
        _sign(part, _SKIN, _fingerprint(part))
    for part in filter(_is_bare, spare.values()):
        _remove(part)
    owner[_BODY] = {"version": _VERSION, "kind": kind}


def add_mannequin(owner: Any, surface: Surface, is_joint: Array, bones: Array) -> None:
    """One mesh on any armature, in the armature's space. `bones` names the one that each point follows."""
    part = _part(owner, "Mannequin", None, surface, is_joint)
    _bind(part, owner, {str(one): 1.0 * (bones == one) for one in np.unique(bones)})
    part[STAND_IN] = True


def replace_link(owner: Any, link: str, mesh_object: Any) -> None:
    """The object stays where it stands and follows the link from now on. An earlier one of the user's is let go."""
    if link not in owner.data.bones:
        raise GaitRigError(f'the figure has no link "{link}"', "Choose one of its bones", source=owner.name)
    if mesh_object is None or mesh_object.type != "MESH":
        raise GaitRigError("only a mesh can stand for a link", "Select a mesh object", source=owner.name)
    if owner in mesh_object.children_recursive:
        raise GaitRigError("the figure is a child of this mesh", "Clear the figure's parent", source=mesh_object.name)
    bpy.context.evaluated_depsgraph_get()  # brings the matrices up to date
    old = _parts(owner).get(link)
    if old not in (None, mesh_object):
        if _is_as_generated(old) and _is_bare(old):
            _remove(old)
        else:
            del old[_PART]
            _release(old)
    _release(mesh_object)
    _hang(mesh_object, owner, link, owner.matrix_world @ owner.pose.bones[link].matrix)
    _sign(mesh_object, link, "")


def _parts(owner: Any) -> dict[str, Any]:
    """By link. Of a part and the user's copy of it, the first by name."""
    children = sorted(owner.children, key=lambda child: child.name, reverse=True)
    return {child[_PART]["link"]: child for child in children if _PART in child and child.type == "MESH"}


def _part(owner: Any, link: str, part: Any, surface: Surface, is_joint: Array) -> Any:
    name = f"{fitted(owner.name, 48)} {link}"
    mesh = new_mesh(name, surface, is_joint)
    for material in part.data.materials if part else map(_material, list(COLOURS)[: 1 + int(is_joint.any())]):
        mesh.materials.append(material)
    if part:
        old, part.data = part.data, mesh
        if not old.users:
            bpy.data.meshes.remove(old)
        mesh.name = name
        return part
    part = bpy.data.objects.new(name, mesh)
    for collection in owner.users_collection:
        collection.objects.link(part)
    return part


def _material(name: str) -> Any:
    material: Any = bpy.data.materials.get((name, None))
    if material:
        return material
    material = bpy.data.materials.new(name)
    material.diffuse_color, material.roughness = COLOURS[name], ROUGHNESS
    inputs = compat.shader_of(material).inputs
    inputs["Base Color"].default_value, inputs["Roughness"].default_value = COLOURS[name], ROUGHNESS
    return material


def _hang(part: Any, owner: Any, link: str, bone_matrix: Matrix) -> None:
    """The part's own transform is then in the space in which the bone has this matrix."""
    part.parent, part.parent_type, part.parent_bone = owner, "BONE", link
    tail = Matrix.Translation((0, owner.data.bones[link].length, 0))
    part.matrix_parent_inverse = (bone_matrix @ tail).inverted_safe()


def _bind(part: Any, owner: Any, weights: dict[str, Array]) -> None:
    part.parent = owner
    part.vertex_groups.clear()
    for link, shares in weights.items():
        group, held = part.vertex_groups.new(name=link), np.flatnonzero(shares)
        for share in np.unique(shares[held]):
            group.add(held[shares[held] == share].tolist(), share, "REPLACE")
    if all(modifier.type != "ARMATURE" for modifier in part.modifiers):
        modifier = part.modifiers.new("Armature", "ARMATURE")
        modifier.object, modifier.use_deform_preserve_volume = owner, True


def _release(part: Any) -> None:
    place = part.matrix_world.copy()
    part.parent = None
    part.matrix_basis = place


def _remove(part: Any) -> None:
    mesh = part.data
    for child in part.children:
        _release(child)
    bpy.data.objects.remove(part)
    if not mesh.users:
        bpy.data.meshes.remove(mesh)


def _sign(part: Any, link: str, fingerprint: str) -> None:
    part[_PART] = {"version": _VERSION, "link": link, "print": fingerprint}


def _is_as_generated(part: Any) -> bool:
    """Whether its mesh may be made again."""
    mesh = part.data
    added = {one.name for one in mesh.attributes if not one.name.startswith(".")} - {"position", "material_index"}
    if mesh.is_editmode or added or mesh.asset_data or mesh.animation_data or fingerprints.custom(mesh):
        return False
    return bool(part[_PART]["print"] == _fingerprint(part))


def _is_bare(part: Any) -> bool:
    """Whether the object has nothing of the user's, so that it may go."""
    modifiers = [one.type for one in part.modifiers] != ["ARMATURE"] * (part[_PART]["link"] == _SKIN)
    painted = any(not slot.material or slot.material.name not in COLOURS for slot in part.material_slots)
    used = part.users > len(part.users_collection) or part.asset_data or fingerprints.custom(part, but={_PART})
    return not (modifiers or painted or used or part.constraints or part.animation_data)


def _fingerprint(part: Any) -> str:
    """Of all that remaking the part would lose."""
    mesh, painted = part.data, np.zeros(len(part.data.polygons), np.int32)
    if slots := mesh.attributes.get("material_index"):
        slots.data.foreach_get("value", painted)
    weights = [one.weight for point in mesh.vertices for one in point.groups] if part.vertex_groups else []
    added = len(mesh.uv_layers), len(mesh.color_attributes), mesh.shape_keys is not None
    place = *part.location, *part.rotation_euler, *part.rotation_quaternion, *part.scale
    numbers = np.concatenate([vertices(mesh, np.eye(4)).ravel(), painted, weights, added, place])
    return f"{zlib.crc32((numbers.astype('<f4') + 0).tobytes()):08x}"
