"""The meshes that follow an armature, as the core's skin."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy
import numpy as np

from ...core.body.skin import Skin
from ...core.maths.rotations import Array, norm
from ..meshes import mesh_of, vertices

_MOST_INFLUENCES = 4
_COARSE, _DENSE, _FINE_ENOUGH = 1000, 20_000, 60_000  # vertices
_NEAR = 0.007  # of a dense mesh's size: vertices that so short an edge joins have much the same weights
_EVERY = 8


def skins(context: Any, owner: Any) -> list[Any]:
    """The meshes that follow the armature. One that neither shows nor renders is a spare, and is left out."""
    return [
        one
        for one in context.view_layer.objects
        if one.type == "MESH"
        and (is_deformed(one, owner) or parent_bone(one, owner))
        and (one.visible_get() or not one.hide_render)
    ]


def skin_of(context: Any, owner: Any, to_zero_pose_m: Array, *, may_touch: bool = True) -> Skin | None:
    """`to_zero_pose_m` (3, 3) takes the armature's space to the motion's zero pose.

    Unless it `may_touch` the scene, modifiers and shape keys are left out.
    """
    if not (meshes := skins(context, owner)):
        return None
    if may_touch and not all(_is_bare(one, owner) for one in meshes):
        with at_rest(context, owner) as depsgraph, ExitStack() as copies:
            places = [_to_armature(one.evaluated_get(depsgraph), owner) for one in meshes]
            pieces = []
            for one, place in zip(meshes, places):
                quick = _subdivisions(one) and copies.enter_context(_quickly_subdivided(one, context.scene))
                pieces.append(_piece(one, quick or one.evaluated_get(depsgraph), owner, place))
    elif any(modifier.type == "MIRROR" for one in meshes for modifier in one.modifiers):
        return None  # half a body would mislead
    else:
        pieces = [_piece(one, one, owner, _unposed(one, owner)) for one in meshes]
    points, triangles, influences, weights = zip(*pieces)
    counts, bones = [len(own) for own in points], owner.data.bones
    if not sum(counts):
        return None
    return Skin(
        np.concatenate(points) @ to_zero_pose_m.T,
        np.concatenate([own + first for own, first in zip(triangles, np.cumsum([0, *counts]))]),
        np.repeat(np.arange(len(counts)), counts),
        tuple(bones.keys()),
        np.array([bone.head_local for bone in bones]) @ to_zero_pose_m.T,
        np.concatenate(influences),
        np.concatenate(weights),
    )


def _is_bare(mesh: Any, owner: Any) -> bool:
    """Whether its own vertices are what shows at rest."""
    is_modified = any(one.type != "ARMATURE" or one.object != owner for one in mesh.modifiers)
    return not (is_modified or mesh.data.shape_keys or mesh.mode == "EDIT" or parent_bone(mesh, owner))


def _to_armature(mesh: Any, owner: Any) -> Any:
    return owner.matrix_world.inverted_safe() @ mesh.matrix_world


def _unposed(mesh: Any, owner: Any) -> Any:
    matrix, posed = _to_armature(mesh, owner), owner.pose.bones.get(parent_bone(mesh, owner))
    return posed.bone.matrix_local @ posed.matrix.inverted_safe() @ matrix if posed else matrix


def is_deformed(mesh: Any, owner: Any) -> bool:
    by_modifier = any(one.type == "ARMATURE" and one.object == owner for one in mesh.modifiers)
    return by_modifier or (mesh.parent == owner and mesh.parent_type == "ARMATURE")


def parent_bone(mesh: Any, owner: Any) -> str:
    """The bone that the object hangs from, directly or through other objects."""
    while mesh.parent and mesh.parent != owner:
        mesh = mesh.parent
    return mesh.parent_bone if mesh.parent and mesh.parent_type == "BONE" else ""


@contextmanager
def at_rest(context: Any, owner: Any) -> Iterator[Any]:
    was = owner.data.pose_position
    owner.data.pose_position = "REST"
    try:
        yield context.evaluated_depsgraph_get()
    finally:
        owner.data.pose_position = was
        context.view_layer.update()


def _subdivisions(mesh: Any) -> list[Any]:
    """The modifiers that would take Blender seconds."""
    is_slow = len(mesh.data.vertices) > _COARSE and mesh.mode != "EDIT"
    return [one for one in mesh.modifiers if is_slow and one.type == "SUBSURF" and one.show_viewport and one.levels]


@contextmanager
def _quickly_subdivided(mesh: Any, scene: Any) -> Iterator[Any]:
    """An evaluated copy. The limit surface is what is slow, and plain subdivision soon comes close to it."""
    double, stage = mesh.copy(), bpy.data.scenes.new("GaitRig")
    try:
        most = max(1, int(np.emath.logn(4, _FINE_ENOUGH / len(mesh.data.vertices))))
        for one in _subdivisions(double):
            one.levels, one.use_limit_surface = min(one.levels + one.use_limit_surface, most), False
        stage.collection.objects.link(double)
        double.hide_viewport, stage.frame_current = False, scene.frame_current
        stage.view_layers[0].update()
        yield double.evaluated_get(stage.view_layers[0].depsgraph)
    finally:
        bpy.data.objects.remove(double)
        bpy.data.scenes.remove(stage)


def _piece(skin: Any, evaluated: Any, owner: Any, to_armature: Any) -> tuple[Array, Array, Array, Array]:
    """Points in the armature's space, triangles, influences and weights. Vertices that no bone moves are left out."""
    with mesh_of(evaluated) as mesh:
        points = vertices(mesh, to_armature)
        triangles = np.empty((len(mesh.loop_triangles), 3), np.int32)
        mesh.loop_triangles.foreach_get("vertices", triangles.ravel())
        read, like = np.unique(_stand_ins(points, triangles), return_inverse=True)
        influences, weights = (values[like] for values in _weights(skin, mesh, owner, read))
    moved = weights[:, 0] > 0
    triangles = (np.cumsum(moved) - 1)[triangles[moved[triangles].all(1)]]
    return points[moved], triangles, influences[moved], weights[moved] / weights[moved].sum(1, keepdims=True)


def _stand_ins(points: Array, triangles: Array) -> Array:
    """For each vertex, the one whose weights it takes. Blender gives those only one by one, so a dense mesh shares."""
    own = np.arange(len(points))
    if len(points) < _DENSE:
        return own
    starts, ends = triangles.ravel(), np.roll(triangles, 1, 1).ravel()
    short = norm(points[starts] - points[ends]) < _NEAR * np.ptp(points, axis=0).max()
    starts, ends = starts[short], ends[short]
    found = np.where(np.random.default_rng(0).integers(_EVERY, size=len(own)) == 0, own, -1)
    for _ in range(2):
        reached = (found[starts] < 0) & (found[ends] >= 0)
        found[starts[reached]] = found[ends[reached]]
    return np.where(found < 0, own, found)


def _weights(skin: Any, mesh: Any, owner: Any, read: Array) -> tuple[Array, Array]:
    """Of the vertices that are `read`."""
    bones, shape = owner.data.bones, (len(read), _MOST_INFLUENCES)
    numbers = {name: number for number, name in enumerate(bones.keys())}
    influences, weights = np.zeros(shape, int), np.zeros(shape)
    if (parent := parent_bone(skin, owner)) in numbers:
        influences[:], weights[:, 0] = numbers[parent], 1
    groups = {
        one.index: numbers[one.name] for one in skin.vertex_groups if one.name in numbers and bones[one.name].use_deform
    }
    if not (groups and is_deformed(skin, owner)):
        return influences, weights
    found = [
        (row, groups[one.group], one.weight)
        for row, vertex in enumerate(map(mesh.vertices.__getitem__, read.tolist()))
        for one in vertex.groups
        if one.group in groups
    ]
    entries = np.reshape(found, (-1, 3))
    entries = entries[entries[:, 2] > 0]
    entries = entries[np.lexsort((-entries[:, 2], entries[:, 0]))]
    rows = entries[:, 0].astype(int)
    ranks = np.arange(len(rows)) - np.searchsorted(rows, rows)
    at, kept = (rows[ranks < _MOST_INFLUENCES], ranks[ranks < _MOST_INFLUENCES]), entries[ranks < _MOST_INFLUENCES]
    influences[at], weights[at] = kept[:, 1], kept[:, 2]
    return influences, weights
