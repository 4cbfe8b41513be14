"""Follow a Path on an armature: the panel's choice of curve, that curve as a path over the floor, and the job."""

# Blender declares properties as annotations.
# mypy: disable-error-code="valid-type, func-returns-value"

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import bpy
import numpy as np
from bpy.props import PointerProperty
from bpy.types import Object, PropertyGroup

from ...core.edit.following.follow import follow_steps
from ...core.edit.following.path import FloorPath
from ...core.errors import GaitRigError
from ...core.maths.progress import Steps, part
from ...core.maths.rotations import Array, norm
from .. import compat
from ..animation.timing import play_until, scene_range, unit_m
from ..armature.subject import Subject
from ..outcome import Outcome, poor
from ..registry import add_classes, add_property
from .clips import clips_steps, write_edit

WORST = "gaitrig_off_path_m"
_LEVEL_M = 0.1
_RESOLUTION = 48
_DEFORMING = {"HOOK", "LATTICE", "CURVE", "SIMPLE_DEFORM", "SHRINKWRAP", "WARP", "CAST", "ARMATURE"}


class GaitRigFollowChoices(PropertyGroup):
    curve: PointerProperty(
        type=Object,
        name="Curve",
        description="The path, from its first point to its last, as seen from above",
        poll=lambda _, one: one.type == "CURVE",
    )


def chosen_curve(context: Any) -> Any:
    """The panel's, or else the one curve that is selected; None if there is neither."""
    selected = [one for one in context.view_layer.objects.selected if one.type == "CURVE"]
    curve = context.scene.gaitrig_follow.curve
    if curve and curve.name in context.scene.objects:  # the choice keeps a deleted curve in the file
        return curve
    return selected[0] if len(selected) == 1 else None


def follow(context: Any, owner: Any, sources: Sequence[Any], curve_name: str) -> Steps[Outcome]:
    """Writes only in its last step."""
    curve = bpy.data.objects.get(curve_name) if curve_name else chosen_curve(context)
    if curve is None:
        raise GaitRigError("there is no curve to follow", "Draw one, and choose it as Curve", source=curve_name)
    points = points_m(context, curve)
    try:
        path = FloorPath.through(points)
    except GaitRigError as error:
        raise GaitRigError(error.cause, "Draw it on the floor, or scale it", source=curve.name) from None
    clips = yield from part(clips_steps(context, owner, list(dict.fromkeys(sources))), 0.0, 0.4)
    made = yield from part(follow_steps(clips, path), 0.4, 1.0)
    name = f"{compat.fitted(sources[0].name, 27)} along {compat.fitted(curve.name, 24)}"
    action = write_edit(context, owner, name, made.result)
    action[WORST], first = made.worst_m, scene_range(context.scene)[0]
    play_until(context.scene, first + made.result.motion.frames - 1)
    warnings = [note.removesuffix(".") for note in made.notes]
    if np.ptp(points[:, 2]) > _LEVEL_M:
        warnings.append("The curve is not level. It was followed as seen from above, on the clips' floor")
    frame = first + round(made.worst_s / made.result.motion.frame_time_s)
    return Outcome(
        f'Followed {made.length_m:.1f} m into action "{action.name}"; '
        f"the pelvis is at most {100 * made.worst_m:.0f} cm off, at frame {frame}",
        (*warnings, *poor(Subject.of(owner).report)),
    )


def points_m(context: Any, curve: Any) -> Array:
    """(points, 3) along its middle, in the world, from its start. A closed curve ends on its first point."""
    if curve.type != "CURVE":
        raise GaitRigError("it is not a curve", "Choose a Bezier, NURBS or poly curve", source=curve.name)
    if curve.mode == "EDIT":
        curve.update_from_editmode()
    if (count := len(curve.data.splines)) != 1:
        remedy = "Join them into one, or delete the others" if count else "Draw one"
        raise GaitRigError(f"it has {count or 'no'} splines", remedy, source=curve.name)
    spline, points = curve.data.splines[0], _tessellated(context, curve)
    if spline.use_cyclic_u and len(points):
        if spline.type == "BEZIER":  # Blender may begin with the closing segment
            points = np.roll(points, -norm(points - np.array(spline.bezier_points[0].co)).argmin(), 0)
        points = np.concatenate([points, points[:1]])
    world = np.array(curve.matrix_world)
    return (points @ world[:3, :3].T + world[:3, 3]) * unit_m(context.scene)


def _tessellated(context: Any, curve: Any) -> Array:
    """By Blender, on a copy with no thickness, so that hooks and shape keys count."""
    double, data = curve.copy(), curve.data.copy()
    try:
        double.data, double.hide_viewport = data, False
        data.bevel_mode, data.bevel_object, data.taper_object = "ROUND", None, None
        data.bevel_depth = data.extrude = data.offset = 0.0
        if data.dimensions == "2D":
            data.fill_mode = "NONE"
        data.resolution_u = data.splines[0].resolution_u = _RESOLUTION
        for modifier in [one for one in double.modifiers if one.type not in _DEFORMING]:
            double.modifiers.remove(modifier)
        context.scene.collection.objects.link(double)
        mesh = double.evaluated_get(context.evaluated_depsgraph_get()).to_mesh()
        return np.array([vertex.co for vertex in (mesh.vertices if mesh else ())]).reshape(-1, 3)
    finally:
        bpy.data.objects.remove(double)
        bpy.data.curves.remove(data)


def register(undo: ExitStack) -> None:
    add_classes(undo, GaitRigFollowChoices)
    add_property(undo, bpy.types.Scene, PointerProperty(type=GaitRigFollowChoices), "gaitrig_follow")
