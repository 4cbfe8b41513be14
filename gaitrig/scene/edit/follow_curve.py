"""A curve object as a path over the floor."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np

from ...core.errors import GaitRigError
from ...core.maths.rotations import Array, norm
from ..animation.timing import unit_m

_RESOLUTION = 48
_DEFORMING = {"HOOK", "LATTICE", "CURVE", "SIMPLE_DEFORM", "SHRINKWRAP", "WARP", "CAST", "ARMATURE"}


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
