"""Meshes: new ones, those that modifiers leave, and one of them as the ground."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np

from ..core.errors import GaitRigError
from ..core.figure.mesh.surface import Surface
from ..core.gait.mesh_surface import MeshSurface
from ..core.maths.rotations import Array
from .animation.timing import unit_m

SURFACE_TYPES = ("MESH", "CURVE", "SURFACE", "FONT", "META")


@contextmanager
def mesh_of(evaluated: Any) -> Iterator[Any]:
    """The mesh of an evaluated object; None if it has none."""
    try:
        yield evaluated.data if evaluated.type == "MESH" else evaluated.to_mesh()
    finally:
        evaluated.to_mesh_clear()


def new_mesh(name: str, surface: Surface, shades: Array) -> Any:
    """`shades` picks each face's material."""
    mesh: Any = bpy.data.meshes.new(name)
    is_corner = np.diff(surface.faces, prepend=-1) != 0
    counts = is_corner.sum(1)
    mesh.vertices.add(len(surface.points))
    mesh.loops.add(int(counts.sum()))
    mesh.polygons.add(len(counts))
    mesh.attributes["position"].data.foreach_set("vector", surface.points.astype(np.float32).ravel())
    mesh.loops.foreach_set("vertex_index", surface.faces[is_corner].astype(np.int32))
    mesh.polygons.foreach_set("loop_start", (counts.cumsum() - counts).astype(np.int32))
    mesh.attributes.new("material_index", "INT", "FACE").data.foreach_set("value", shades.astype(np.int32))
    mesh.update(calc_edges=True)
    mesh.shade_smooth()
    return mesh


def vertices(mesh: Any, matrix: Any) -> Array:
    """(vertices, 3), transformed by the matrix."""
    points, moved = np.empty((len(mesh.vertices), 3), np.float32), np.array(matrix, float)
    mesh.vertices.foreach_get("co", points.ravel())
    return points @ moved[:3, :3].T + moved[:3, 3]


def surface_of(context: Any, name: str, stand: Array | None = None) -> MeshSurface | None:
    """The object of this name and all that it instances, as they stand on the current frame. None for no name.

    It is in the world, or in the space that the (4, 4) `stand` takes to the world, in metres.
    """
    if not name:
        return None
    ground = context.scene.objects.get(name)
    if ground is None or ground.type not in SURFACE_TYPES:
        raise GaitRigError(f'the scene has no mesh "{name}"', "Choose another Mesh under Ground and Motion, or none")
    if ground.hide_viewport and (ground.modifiers or ground.parent):  # Blender does not evaluate it then
        raise GaitRigError("the ground is disabled in viewports", "Enable it in the Outliner", source=name)
    depsgraph = context.evaluated_depsgraph_get()
    own = ground.evaluated_get(depsgraph)
    pieces = [_triangles(own, ground.matrix_basis if ground.hide_viewport else own.matrix_world)]
    for one in depsgraph.object_instances:
        if one.is_instance and one.parent.original == ground and one.object.type == "MESH":
            pieces.append(_triangles(one.object, one.matrix_world))
    starts = np.cumsum([0, *(len(points) for points, _ in pieces)])
    triangles = np.concatenate([corners + start for (_, corners), start in zip(pieces, starts)])
    if not len(triangles):
        raise GaitRigError("the ground has no faces", "Choose another mesh, or none", source=name)
    points_m = np.concatenate([points for points, _ in pieces]) * unit_m(context.scene)
    if stand is not None:
        points_m = (points_m - stand[:3, 3]) @ np.linalg.inv(stand[:3, :3]).T
    return MeshSurface(points_m, triangles)


def _triangles(evaluated: Any, matrix: Any) -> tuple[Array, Array]:
    with mesh_of(evaluated) as mesh:
        if mesh is None:
            return np.zeros((0, 3)), np.zeros((0, 3), np.int32)
        corners = np.empty((len(mesh.loop_triangles), 3), np.int32)
        mesh.loop_triangles.foreach_get("vertices", corners.ravel())
        return vertices(mesh, matrix), corners
