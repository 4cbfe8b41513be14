"""The meshes that follow an armature, as the core's skin."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ...core.body.skin import Skin
from ...core.maths.rotations import Array
from ..meshes import mesh_of, vertices

_MOST_INFLUENCES = 4


def skins(context: Any, owner: Any) -> list[Any]:
    """The meshes that follow the armature. One that neither shows nor renders is a spare, and is left out."""
    return [
        one
        for one in context.view_layer.objects
        if one.type == "MESH"
        and (is_deformed(one, owner) or parent_bone(one, owner))
        and (one.visible_get() or not one.hide_render)
    ]


def skin_of(context: Any, owner: Any, to_zero_pose_m: Array) -> Skin | None:
    """`to_zero_pose_m` (3, 3) takes the armature's space to the motion's zero pose."""
    if not (meshes := skins(context, owner)):
        return None
    with at_rest(context, owner) as depsgraph:
        pieces = [_piece(one, one.evaluated_get(depsgraph), owner) for one in meshes]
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


def _piece(skin: Any, evaluated: Any, owner: Any) -> tuple[Array, Array, Array, Array]:
    """Points in the armature's space, triangles, influences and weights. Vertices that no bone moves are left out."""
    with mesh_of(evaluated) as mesh:
        points = vertices(mesh, owner.matrix_world.inverted_safe() @ evaluated.matrix_world)
        triangles = np.empty((len(mesh.loop_triangles), 3), np.int32)
        mesh.loop_triangles.foreach_get("vertices", triangles.ravel())
        influences, weights = _weights(skin, mesh, owner)
    moved = weights[:, 0] > 0
    triangles = (np.cumsum(moved) - 1)[triangles[moved[triangles].all(1)]]
    return points[moved], triangles, influences[moved], weights[moved] / weights[moved].sum(1, keepdims=True)


def _weights(skin: Any, mesh: Any, owner: Any) -> tuple[Array, Array]:
    bones, shape = owner.data.bones, (len(mesh.vertices), _MOST_INFLUENCES)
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
        for row, vertex in enumerate(mesh.vertices)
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
