"""Putting the joints' gauges on the screen."""

# The stubs give the gpu module's calls no result.
# mypy: disable-error-code="func-returns-value, attr-defined"

from __future__ import annotations

from contextlib import ExitStack
from typing import Any

import bpy
import gpu

from ..animation.timing import unit_m
from ..overlay.drawing import draw_layers, layer
from .gauges import Gauge, gauges, meshes
from .rig import figure_in, figure_of

_CROWDED_SIZE = 0.5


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
    space: Any = bpy.types.SpaceView3D
    undo.callback(space.draw_handler_remove, space.draw_handler_add(_draw, (), "WINDOW", "POST_VIEW"), "WINDOW")
