"""The objects that contacts are pinned to: where each is on every frame, and its surface."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ...core.body.parts import label
from ...core.character import Prop
from ...core.errors import GaitRigError
from ...core.gait.contacts import Contact
from ...core.maths.rotations import Array, continuous, from_matrix
from ..animation.leaders import with_leaders
from ..animation.timing import Span, go_to, unit_m
from ..armature.placement import stepped
from ..meshes import SURFACE_TYPES, mesh_of, vertices

_REMEDY = "Under Edit Contacts, choose another object for it, or another support"


def props_of(
    scene: Any, owner: Any, edits: Sequence[Contact], span: Span, stand: Array | None = None
) -> dict[str, Prop]:
    """For `Character.props` of `owner`: in the world, or in the space that the (4, 4) `stand` takes to the world.

    Nothing is kept from one call to the next, so an object is always taken as it now moves.
    """
    pinned: dict[Any, Array] = {}
    names = {}
    for contact in edits:
        frames = contact.frames(span.frame_time_s, span.count)
        if contact.support == "object" and contact.mode != "suppressed":
            one = names[contact.object_name] = _object(scene, owner, contact, span)
            pinned.setdefault(one, np.zeros(span.count, bool))[frames] = True
    to_metres = np.diag([*[unit_m(scene)] * 3, 1])
    inward = to_metres if stand is None else np.linalg.inv(stand) @ to_metres
    return {name: _prop(scene, owner, one, span, pinned[one], inward) for name, one in names.items()}


def unpinned(edits: Sequence[Contact]) -> list[Contact]:
    """For a take that leaves the place and the time in which its objects are."""
    return [replace(one, support="unseen", object_name="") if one.support == "object" else one for one in edits]


def _object(scene: Any, owner: Any, contact: Contact, span: Span) -> Any:
    name, first, last = contact.object_name, span.frame(contact.start_s), span.frame(contact.end_s)
    what = f"the contact of the {label(contact.effector)} on frames {first} to {last}"
    if not name:
        raise GaitRigError(f"{what} has no object", "Choose one under Edit Contacts", source=owner.name)
    # A contact keeps a deleted object in the file.
    if not (found := next((one for one in scene.objects if one.name_full == name), None)):
        raise GaitRigError(f'{what} is pinned to "{name}", which is not in the scene', _REMEDY, source=owner.name)
    if owner in with_leaders([found]):
        remedy = "Clear that object's parent or constraint and animate it by itself, or choose another support"
        cause = f'{what} is pinned to "{name}", which itself follows the character'
        raise GaitRigError(cause, remedy, source=owner.name)
    return found


def _prop(scene: Any, owner: Any, pinned: Any, span: Span, wanted: Array, inward: Array) -> Prop:
    """Only the `wanted` frames are played, and only one of them if nothing can move it."""
    leaders, rows = with_leaders([pinned]), np.flatnonzero(wanted) if wanted.any() else np.zeros(1, int)
    if not any(map(_may_move, leaders)):
        rows = rows[:1]
    frames = (span.strip.to_timeline(span.frames) if span.strip else span.frames)[rows].tolist()
    # An empty or an armature has the surface of what hangs from it.
    children = () if pinned.type in SURFACE_TYPES else pinned.children_recursive
    pieces = [one for one in children if one.name in scene.objects and owner not in with_leaders([one])]
    with _apart(scene, [pinned, *pieces]) as (stage, doubles):
        go_to(stage, frames[0])
        depsgraph, found = stage.view_layers[0].depsgraph, []
        triangles = _surface(depsgraph, doubles)
        for frame in frames:
            go_to(stage, frame)
            found.append(np.array(doubles[0].evaluated_get(depsgraph).matrix_world, float))
    matrices = np.array(found)
    if any(one.rigid_body and one.rigid_body.type == "ACTIVE" for one in leaders):  # only its own scene simulates it
        rows, was = np.arange(span.count), matrices[0]
        matrices = stepped(pinned, scene, span, lambda: pinned.matrix_world)
        triangles = _moved(triangles, matrices[0] @ np.linalg.pinv(was))
    matrices = inward @ matrices
    positions_m, rotations = matrices[:, :3, 3], _rotations(matrices[:, :3, :3])
    triangles_m = (_moved(triangles, inward) - positions_m[0]) @ rotations[0]
    nearest = np.searchsorted(rows, np.arange(span.count if len(rows) > 1 else 1)).clip(0, len(rows) - 1)
    quaternions = continuous(from_matrix(rotations))
    return Prop(positions_m[nearest], quaternions[nearest], triangles_m if len(triangles_m) else None)


def _may_move(one: Any) -> bool:
    return bool(
        one.animation_data or one.constraints or (one.parent and one.parent_type != "OBJECT") or one.type == "CURVE"
    )


@contextmanager
def _apart(scene: Any, objects: Sequence[Any]) -> Iterator[tuple[Any, list[Any]]]:
    """Copies in a scene of their own, where a step costs no skin, and plays them even if they are hidden."""
    stage, doubles = bpy.data.scenes.new("GaitRig"), [one.copy() for one in objects]
    try:
        stage.render.fps, stage.render.fps_base = scene.render.fps, scene.render.fps_base
        for double in doubles:
            double.hide_viewport = False
            stage.collection.objects.link(double)
        yield stage, doubles
    finally:
        bpy.data.batch_remove([*doubles, stage])


def _surface(depsgraph: Any, objects: Sequence[Any]) -> Array:
    """(triangles, 3, 3) in the world, with all that the objects instance."""
    found = [np.zeros((0, 3, 3))]
    for one in depsgraph.object_instances:
        if (one.parent if one.is_instance else one.object).original in objects and one.object.type in SURFACE_TYPES:
            found.append(_triangles(one.object, one.matrix_world))
    return np.concatenate(found)


def _triangles(evaluated: Any, matrix: Any) -> Array:
    """A wire, such as a curve without a bevel, gives triangles of no width."""
    with mesh_of(evaluated) as mesh:
        if mesh is None:
            return np.zeros((0, 3, 3))
        rows = mesh.loop_triangles if mesh.polygons else mesh.edges
        corners = np.empty((len(rows), 3 if mesh.polygons else 2), np.int32)
        rows.foreach_get("vertices", corners.ravel())
        return vertices(mesh, matrix)[corners[:, [0, -1, 1] if matrix.is_negative else [0, 1, -1]]]


def _moved(points: Array, matrix: Array) -> Array:
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def _rotations(matrices: Array) -> Array:
    """The nearest to each, whatever its scale, shear or mirroring."""
    left, _, right = np.linalg.svd(matrices)
    return left @ right * np.sign(np.linalg.det(left @ right))[:, None, None]
