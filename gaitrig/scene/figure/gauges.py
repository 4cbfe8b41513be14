"""A joint's axes, pivots and ranges: as plain arrays in the armature's space, and in the viewport."""

# The stubs give the gpu module's calls no result.
# mypy: disable-error-code="func-returns-value, attr-defined"

from __future__ import annotations

from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import bpy
import gpu
import numpy as np

from ...core.figure.figure import Figure
from ...core.figure.joint import Joint
from ...core.maths.rotations import (
    IDENTITY,
    Array,
    dot,
    from_axis_angle,
    from_matrix,
    inverse,
    multiply,
    reject,
    rotate,
    unit,
)
from ..animation.timing import unit_m
from ..overlay.drawing import draw_layers, layer
from ..overlay.shapes import RED, Mesh
from ..registry import add_drawing
from .bones import axes_of
from .rig import figure_in, figure_of

COLOURS = np.array(
    [(1.0, 0.6, 0.1), (0.3, 0.85, 0.35), (0.25, 0.55, 1.0)]
)  # of a joint's first, second and third angle
_RADIUS_SHARE = 0.075  # of the figure's height
_PIECES = 32
_SLACK_RAD = 1e-4
_DIAMOND = np.array([np.diag((x, y, z)) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)])
_CROWDED_SIZE = 0.5


@dataclass(frozen=True, eq=False)
class Gauge:
    """One angle of a joint, in the present pose."""

    pivot: Array
    axis: Array  # as long as the arc's radius
    arc: Array  # (points, 3): where the needle would be, from the least angle to the greatest
    needle: Array  # its tip
    path: Array  # (points, 3): of the pivot over the range
    colour: Array
    is_within: bool


def gauges(owner: Any, figure: Figure, name: str, unit_m: float, size: float = 1.0) -> list[Gauge]:
    joint, posed = figure.joints[name], owner.pose.bones
    first, last = (figure.links[figure.index[joint.moves[end].link]] for end in (0, -1))
    if any(bone and bone not in posed for bone in (first.name, first.parent, last.name)):
        return []
    parent = IDENTITY
    if first.parent:
        parent = multiply(_rotation(posed[first.parent]), inverse(axes_of(figure.links[figure.index[first.parent]])))
    angles = np.array([owner.get(angle, 0.0) for angle in joint.angles], float)
    others = {angle: np.array(owner.get(angle, 0.0), float) for angle in joint.follows}
    origin = np.array(posed[first.name].head) - rotate(parent, joint.transform(angles, others)[1]) / unit_m
    axes, pivots = rotate(parent, joint.axes(angles, others)), rotate(parent, joint.pivots_m(angles, others)) / unit_m
    along, front = rotate(_rotation(posed[last.name]), np.eye(3)[1:])
    found = []
    for number, (axis, pivot, (least, most)) in enumerate(zip(axes, origin + pivots, joint.ranges_rad)):
        radius = size * _RADIUS_SHARE * figure.design.height_m / unit_m * (1 - 0.15 * number)
        needle = radius * unit(reject(along if abs(dot(along, axis)) < 0.9 else front, axis))
        sweep = np.linspace(least, most, _PIECES + 1)
        arc = pivot + rotate(from_axis_angle(axis, sweep - angles[number]), needle)
        path = origin + rotate(parent, _path_m(joint, sweep)) / unit_m
        is_within = least - _SLACK_RAD <= angles[number] <= most + _SLACK_RAD
        found.append(Gauge(pivot, radius * axis, arc, pivot + needle, path, COLOURS[number], is_within))
    return found


def meshes(shown: list[Gauge]) -> tuple[Mesh, Mesh]:
    """Triangles for the ranges and the pivots, and lines for the rest. A needle outside its range is red."""
    fills, lines = [], []
    for one in shown:
        centres, reach = np.broadcast_to(one.pivot, one.arc[1:].shape), one.needle - one.pivot
        rim, end = np.vstack([one.pivot, one.arc, one.pivot]), one.pivot + one.axis
        barbs = end - 0.15 * one.axis + np.outer((-0.06, 0.06), reach)
        fills.append((np.stack([centres, one.arc[:-1], one.arc[1:]], 1), (*one.colour, 0.22)))
        fills.append((one.pivot + 0.05 * np.linalg.norm(reach) * _DIAMOND, (1, 1, 1, 1)))
        lines.append((_pairs(rim), (*one.colour, 0.6)))
        lines.append((np.array([one.pivot - one.axis, end, barbs[0], end, barbs[1], end]), (*one.colour, 1)))
        lines.append((np.array([one.pivot, one.pivot + 1.15 * reach]), (1, 1, 1, 1) if one.is_within else (*RED, 1)))
        lines.append((_pairs(one.path), (1, 1, 1, 1)))
    return _mesh(fills), _mesh(lines)


def _rotation(bone: Any) -> Array:
    return from_matrix(np.array(bone.matrix.to_3x3().normalized()))


def _path_m(joint: Joint, sweep: Array) -> Array:
    """Only a joint that slides has one, and it has one angle."""
    return joint.pivots_m(sweep[:, None])[:, 0] if joint.moves[0].slide_m else np.zeros((0, 3))


def _pairs(points: Array) -> Array:
    return np.stack([points[:-1], points[1:]], 1)


def _mesh(parts: list[tuple[Array, Any]]) -> Mesh:
    points = [np.zeros((0, 3)), *(part.reshape(-1, 3) for part, _ in parts)]
    colours = [np.zeros((0, 4)), *(np.tile(colour, (part.size // 3, 1)) for part, colour in parts)]
    return np.concatenate(points, dtype=np.float32), np.concatenate(colours, dtype=np.float32)


def current_gauges(context: Any) -> list[Gauge]:
    view = context.window_manager.gaitrig
    owner = view.show_joints != "NONE" and figure_in(context)
    if not (figure := figure_of(owner)) or owner.mode == "EDIT" or owner.data.pose_position == "REST":
        return []
    names, size = (list(figure.joints), _CROWDED_SIZE) if view.show_joints == "ALL" else ([view.joint], 1.0)
    return [one for name in names for one in gauges(owner, figure, name, unit_m(context.scene), size)]


def _draw() -> None:
    context: Any = bpy.context
    if not context.space_data.overlay.show_overlays or not (shown := current_gauges(context)):
        return
    fills, lines = meshes(shown)
    with gpu.matrix.push_pop():
        gpu.matrix.multiply_matrix(figure_in(context).matrix_world)
        gpu.state.depth_test_set("NONE")  # joints lie inside the body
        draw_layers([*layer(fills), *layer(lines, 2.0)])


def register(undo: ExitStack) -> None:
    add_drawing(undo, bpy.types.SpaceView3D, _draw, "POST_VIEW")
