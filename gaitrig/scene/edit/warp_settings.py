"""A warp's settings, which are kept on the action that is warped, and its footprints, which are objects.

What counts of a footprint is how far it is from its home, so a move outlasts a change of stride.
"""

# Blender declares properties as annotations.
# mypy: disable-error-code="valid-type, func-returns-value"

from contextlib import ExitStack
from typing import Any

import bpy
import numpy as np
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Action, Object, PropertyGroup

from ...core.body.parts import SIDES
from ...core.edit.clip import Clip
from ...core.edit.warping.bands import MOST_GAIN, Band
from ...core.edit.warping.footprints import Footprint
from ...core.edit.warping.offsets import FADE_S
from ...core.edit.warping.stride import RANGES, Pace
from ...core.errors import GaitRigError
from ...core.maths.rotations import Array, norm, wrapped
from .. import compat
from ..animation.timing import unit_m
from ..armature.solo import playing_action
from ..armature.subject import armature_of
from ..registry import FIXED, add_classes, add_property
from ..stored import results

VERSION = 1
BANDS_HZ = {"slow": (0.0, 1.5), "medium": (1.5, 4.0), "quick": (4.0, float("inf"))}
# The numbers are what a .blend file holds: never change them.
_WAYS = [
    ("BOTH", "Both", "Change stride and cadence together, as people do", 0),
    ("STRIDE", "Stride", "Take longer or shorter steps, at the same cadence", 1),
    ("CADENCE", "Cadence", "Take the same steps, quicker or slower", 2),
    ("CUSTOM", "Set Stride", "Choose the stride, and let the cadence make up the speed", 3),
]
_COLOURS = (0.15, 0.45, 1.0, 1.0), (1.0, 0.4, 0.1, 1.0)
# A left sole from its heel, inside edge first: across and ahead of the ball, in lengths from heel to ball.
_OUTLINE = [(0, -1.2), (-0.15, -1.1), (-0.17, -0.85), (-0.12, -0.5), (-0.28, -0.05), (-0.26, 0.3), (-0.12, 0.5)]
_UNMOVED = 1e-4


def _factor(name: str, description: str) -> Any:
    low, high = RANGES[name.lower()]
    limits: Any = {"min": low, "max": high, "soft_min": 0.6, "soft_max": 1.4 if name == "Stride" else 2.0}
    return FloatProperty(name=f"{name} (×)", description=description, default=1.0, step=5, options=FIXED, **limits)


def _gain(name: str, what: str) -> Any:
    description = f"Scale {what}. At 1 it stays as it is"
    return FloatProperty(
        name=f"{name} (×)", description=description, default=1.0, min=0.0, max=MOST_GAIN, options=FIXED
    )


class GaitRigTurn(PropertyGroup):
    """Its `name` is the joint's."""

    turn: FloatVectorProperty(name="Turn (rad)", description="Axis times angle, in the joint's axes", options=FIXED)


class GaitRigOffset(PropertyGroup):
    frame: FloatProperty(name="Frame", description="Its frame in the action that is warped", step=100, options=FIXED)
    fade_s: FloatProperty(
        name="Fade (s)",
        description="Seconds over which the offset comes, and over which it goes",
        default=FADE_S,
        min=0.05,
        soft_max=5.0,
        options=FIXED,
    )
    shift_m: FloatVectorProperty(name="Shift (m)", description="How far the pelvis moves, in metres", options=FIXED)
    turns: CollectionProperty(type=GaitRigTurn, description="How far each joint turns")


class GaitRigFootprint(PropertyGroup):
    object: PointerProperty(type=Object, name="Object", description="What the animator drags")
    side: IntProperty(name="Side", description="0 for left and 1 for right", min=0, max=1, options=FIXED)
    time_s: FloatProperty(name="Time (s)", description="A time in its stance, in the source", options=FIXED)
    home: FloatVectorProperty(name="Home", description="Its place and heading when unmoved", size=4, options=FIXED)
    met: FloatVectorProperty(name="Met", description="Its move at the last warp", size=4, options=FIXED)


class GaitRigWarp(PropertyGroup):
    version: IntProperty(name="Version", description="Of what is stored here", options=FIXED)
    speed: _factor("Speed", "Times the action's own speed")
    way: EnumProperty(name="By", description="How the speed is changed", items=_WAYS, options=FIXED)
    stride: _factor("Stride", "Times the action's own stride length")
    slow: _gain("Slow", "motion under 1.5 Hz, such as the swing of arms and hips")
    medium: _gain("Medium", "motion from 1.5 to 4 Hz, such as the bounce of each step")
    quick: _gain("Quick", "motion over 4 Hz, such as impacts and jitter")
    offsets: CollectionProperty(type=GaitRigOffset, description="The poses that are faded in and out")
    active_offset: IntProperty(name="Offset", description="The offset that the buttons act on", options=FIXED)
    footprints: CollectionProperty(type=GaitRigFootprint, description="Where each foot is to land")
    live: BoolProperty(
        name="Update on Release", description="Warp whenever a footprint is let go", default=True, options=FIXED
    )
    source: PointerProperty(type=Action, name="Source", description="The action that this one is the warp of")
    result: PointerProperty(type=Action, name="Result", description="The warp of this action")
    notes: StringProperty(name="Notes", description="What the last warp could not meet")


def owner_of(context: Any) -> Any:
    """The armature to work on. Selecting a footprint means its armature."""
    active = context.view_layer.objects.active
    return (active and active.gaitrig_footprint_of) or armature_of(context)


def source_of(owner: Any, action: Any) -> Any:
    """The action that `action` is the latest warp of, on this armature or on any, or else itself."""
    if action and (row := results.link_to(owner, "WARP", action)):
        return row.original
    source = action and action.gaitrig_warp.source
    return source if source and source.gaitrig_warp.result == action else action


def settings_of(owner: Any) -> Any:
    """None if nothing plays."""
    source = source_of(owner, owner and playing_action(owner))
    return source.gaitrig_warp if source else None


def check_writable(source: Any) -> None:
    if source.library:
        raise GaitRigError("it is linked from another file", "Make it local", source=source.name)
    if source.gaitrig_warp.version > VERSION:
        raise GaitRigError("a later GaitRig stored its warp", "Update GaitRig", source=source.name)


def pace(chosen: Any) -> Pace:
    speed, stride = round(chosen.speed, 6), round(chosen.stride, 6)
    if chosen.way == "CADENCE":
        return Pace(cadence=speed)
    return Pace(speed, {"BOTH": None, "STRIDE": speed, "CUSTOM": stride}[chosen.way])


def bands(chosen: Any) -> list[Band]:
    return [Band(*edges_hz, getattr(chosen, name)) for name, edges_hz in BANDS_HZ.items()]


_OUTLINE += [(0.08, 0.44), (0.26, 0.18), (0.3, -0.1), (0.22, -0.6), (0.2, -0.95), (0.14, -1.13)]


def _rows_of(chosen: Any, scene: Any) -> list[Any]:
    """Without those whose object was deleted."""
    return [row for row in chosen.footprints if row.object and scene.objects.get(row.object.name) == row.object]


def _move_of(row: Any) -> Array:
    """From its home, in Blender's units and radians."""
    matrix = np.array(row.object.matrix_world)
    move = np.append(matrix[:3, 3], np.arctan2(matrix[1, 0], matrix[0, 0])) - np.array(row.home)
    move[3] = wrapped(move[3])
    return move * (np.abs(move).max() > _UNMOVED)


def has_moved_footprints(chosen: Any, scene: Any) -> bool:
    return any(np.abs(_move_of(row) - np.array(row.met)).max() > _UNMOVED for row in _rows_of(chosen, scene))


def footprint_moves(chosen: Any, scene: Any) -> list[Footprint]:
    found = []
    for row in _rows_of(chosen, scene):
        if (move := _move_of(row)).any():
            x, y, z = (move[:3] * unit_m(scene)).tolist()
            found.append(Footprint(row.side, row.time_s, (x, y, z), float(move[3])))
    return found


def add_footprints(
    context: Any, owner: Any, chosen: Any, clip: Clip, homes: tuple[Footprint, ...], first_frame: int
) -> None:
    remove_footprints(chosen)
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


def rehome_footprints(chosen: Any, scene: Any, clip: Clip, homes: tuple[Footprint, ...]) -> None:
    """Each goes with the nearest stance of its foot."""
    for row in _rows_of(chosen, scene):
        if own := [one for one in homes if one.side == row.side]:
            one = own[int(np.argmin([abs(one.time_s - row.time_s) for one in own]))]
            row.met = _move_of(row)
            row.home = *(np.array([*one.place_m[:2], clip.floor_m]) / unit_m(scene)), one.heading_rad
            _place(row, np.array(row.met))


def remove_footprints(chosen: Any) -> None:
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


def register(undo: ExitStack) -> None:
    add_classes(undo, GaitRigTurn, GaitRigOffset, GaitRigFootprint, GaitRigWarp)
    add_property(undo, bpy.types.Action, PointerProperty(type=GaitRigWarp), "gaitrig_warp")
    armature = PointerProperty(type=Object, name="Footprint Of", description="The armature that steps here")
    add_property(undo, bpy.types.Object, armature, "gaitrig_footprint_of")
