"""Footprints as objects. What counts is how far each is from its home, so a move outlasts a change of stride."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np

from ...core.body.parts import SIDES
from ...core.edit.clip import Clip
from ...core.edit.warping.footprints import Footprint
from ...core.maths.rotations import Array, norm, wrapped
from .. import compat
from ..animation.timing import unit_m

_COLOURS = (0.15, 0.45, 1.0, 1.0), (1.0, 0.4, 0.1, 1.0)
# A left sole from its heel, inside edge first: across and ahead of the ball, in lengths from heel to ball.
_OUTLINE = [(0, -1.2), (-0.15, -1.1), (-0.17, -0.85), (-0.12, -0.5), (-0.28, -0.05), (-0.26, 0.3), (-0.12, 0.5)]
_OUTLINE += [(0.08, 0.44), (0.26, 0.18), (0.3, -0.1), (0.22, -0.6), (0.2, -0.95), (0.14, -1.13)]
_UNMOVED = 1e-4


def _rows_of(chosen: Any, scene: Any) -> list[Any]:
    """Without those whose object was deleted."""
    return [row for row in chosen.footprints if row.object and scene.objects.get(row.object.name) == row.object]


def _move_of(row: Any) -> Array:
    """From its home, in Blender's units and radians."""
    matrix = np.array(row.object.matrix_world)
    move = np.append(matrix[:3, 3], np.arctan2(matrix[1, 0], matrix[0, 0])) - np.array(row.home)
    move[3] = wrapped(move[3])
    return move * (np.abs(move).max() > _UNMOVED)


def is_stale(chosen: Any, scene: Any) -> bool:
    return any(np.abs(_move_of(row) - np.array(row.met)).max() > _UNMOVED for row in _rows_of(chosen, scene))


def moves(chosen: Any, scene: Any) -> list[Footprint]:
    found = []
    for row in _rows_of(chosen, scene):
        if (move := _move_of(row)).any():
            x, y, z = (move[:3] * unit_m(scene)).tolist()
            found.append(Footprint(row.side, row.time_s, (x, y, z), float(move[3])))
    return found


def add(context: Any, owner: Any, chosen: Any, clip: Clip, homes: tuple[Footprint, ...], first_frame: int) -> None:
    remove(chosen)
    collection = bpy.data.collections.new(f"{compat.fitted(owner.name, 48)} footprints")
    context.scene.collection.children.link(collection)
    meshes = [_sole(clip, side, unit_m(context.scene)) for side in (0, 1)]
    for one in homes:
        frame = first_frame + round(one.time_s / clip.motion.frame_time_s)
        made: Any = bpy.data.objects.new(f"Footprint {SIDES[one.side]} {frame}", meshes[one.side])
        made.gaitrig_footprint_of, made.color, made.hide_render = owner, _COLOURS[one.side], True
        made.lock_rotation, made.lock_scale = (True, True, False), (True, True, True)
        collection.objects.link(made)
        row = chosen.footprints.add()
        row.object, row.side, row.time_s = made, one.side, one.time_s


def rehome(chosen: Any, scene: Any, clip: Clip, homes: tuple[Footprint, ...]) -> None:
    """Each goes with the nearest stance of its foot."""
    for row in _rows_of(chosen, scene):
        if own := [one for one in homes if one.side == row.side]:
            one = own[int(np.argmin([abs(one.time_s - row.time_s) for one in own]))]
            row.met = _move_of(row)
            row.home = *(np.array([*one.place_m[:2], clip.floor_m]) / unit_m(scene)), one.heading_rad
            _place(row, np.array(row.met))


def remove(chosen: Any) -> None:
    objects = [row.object for row in chosen.footprints if row.object]
    holders, meshes = {it for one in objects for it in one.users_collection}, {one.data for one in objects}
    chosen.footprints.clear()
    bpy.data.batch_remove(objects)
    ours = [one for one in holders if " footprints" in one.name and not one.objects and not one.children]
    bpy.data.batch_remove([*ours, *(mesh for mesh in meshes if mesh and not mesh.users)])


def _place(row: Any, move: Array) -> None:
    x, y, z, heading = np.array(row.home) + move
    cosine, sine = np.cos(heading), np.sin(heading)
    matrix = np.array([[cosine, -sine, 0, x], [sine, cosine, 0, y], [0, 0, 1, z], [0, 0, 0, 1]])
    row.object.matrix_world = matrix.T.tolist()


def _sole(clip: Clip, side: int, blender_unit_m: float) -> Any:
    sole, name = clip.body.soles[side], f"GaitRig {SIDES[side]} footprint"
    length = max(float(norm(sole.ball_m - sole.heel_m)), 0.15 * clip.body.size) / blender_unit_m
    points = [((1 - 2 * side) * across * length, -ahead * length, 0.01 * length) for across, ahead in _OUTLINE]
    mesh: Any = bpy.data.meshes.new(name)
    mesh.from_pydata(points, [], [list(range(len(points)))[:: 1 - 2 * side]])
    material: Any = bpy.data.materials.get(name) or bpy.data.materials.new(name)
    material.diffuse_color = _COLOURS[side]
    mesh.materials.append(material)
    return mesh
