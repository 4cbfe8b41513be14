"""Putting the dynamics on the screen."""

# The stubs give the gpu module's calls no result.
# mypy: disable-error-code="func-returns-value, attr-defined, index"

from __future__ import annotations

from contextlib import ExitStack
from typing import Any

import blf
import bpy
import gpu
import numpy as np
from bpy_extras.view3d_utils import location_3d_to_region_2d

from ..animation.timing import current_frame, unit_m
from ..armature.subject import Subject, armature_of, hindrance
from ..overlay.drawing import RULER_PX, Batch, cached, draw_layers, layer
from ..overlay.shapes import RED
from ..registry import add_drawing
from . import weighing
from .force_shapes import YELLOW, ForceShapes, Picture, picture, roundel, spread
from .weighing import State

_TEXT_PX, _ROUNDEL_PX, _FLAG_PX = 12, 9, 11
_DARK = np.array([0.0, 0.0, 0.0, 0.7], np.float32)
_MOST_LETTERS = 50
_MOST_FLAGS = 60  # in sight at once; more would merge into a band anyway


def current_state(context: Any) -> State | None:
    """That of the active armature, if the dynamics are shown."""
    if not context.scene.gaitrig_weight.show or hindrance(owner := armature_of(context), to_change=False):
        return None
    return weighing.state(Subject.of(owner), context.scene)


def current_picture(state: State | None, scene: Any) -> Picture | None:
    """Nothing is drawn that is out of date."""
    if not state or state.notice or not (shapes := state.shapes):
        return None
    if (frame := shapes.index(current_frame(scene))) is None:
        return None
    chosen, trail_s = scene.gaitrig_weight, scene.gaitrig.trail_s
    shown = frozenset(name for name in Picture.PARTS if getattr(chosen, f"show_{name}"))
    return cached("weight", (shapes, frame, shown, trail_s), lambda: picture(shapes, frame, shown, trail_s))


def _draw_viewport() -> None:
    """In pixel space, with the view's matrices put back for the lines, so that one pass draws the numbers too."""
    context: Any = bpy.context
    if not context.space_data.overlay.show_overlays or not (state := current_state(context)):
        return
    scale = context.preferences.system.ui_scale
    if state.notice:
        text = f"Dynamics  ·  {state.notice if len(state.notice) <= _MOST_LETTERS else 'Not drawn: its panel says why'}"
        _write(text, (context.region.width - _width(text, scale)) / 2, 24 * scale, YELLOW, scale)
    if not (shown := current_picture(state, context.scene)):
        return
    view, per_m = context.region_data, 1 / unit_m(context.scene)
    with gpu.matrix.push_pop(), gpu.matrix.push_pop_projection():
        gpu.matrix.load_projection_matrix(view.window_matrix)
        gpu.matrix.load_matrix(view.view_matrix)
        gpu.matrix.scale_uniform(per_m)
        draw_layers(cached("weight layers", shown, lambda: _layers(shown)))

    def on_screen(point_m: Any) -> Any:
        return location_3d_to_region_2d(context.region, view, (point_m * per_m).tolist())

    if shown.centre_m is not None and (at := on_screen(shown.centre_m)):
        with gpu.matrix.push_pop():
            gpu.matrix.translate(at)
            gpu.matrix.scale_uniform(_ROUNDEL_PX * scale)
            draw_layers(cached("roundel", None, lambda: layer(roundel(YELLOW))))
    right = np.array(view.view_matrix[0][:3])
    seen = [(at, one) for one in shown.labels if (at := on_screen(one.point_m + one.aside_m * right))]
    widths = [_width(one.text, scale) for _, one in seen]
    boxes = [(at.x - wide * (one.aside_m < 0), at.y - 4 * scale, wide) for (at, one), wide in zip(seen, widths)]
    for (x, y), (_, one) in zip(spread(boxes, 1.25 * _TEXT_PX * scale), seen):
        _write(one.text, x, y, one.colour, scale)


def _layers(shown: Picture) -> list[Batch]:
    edges = shown.thick[0], shown.thick[1] * _DARK  # these set an arrow off against any body
    return [*layer(shown.thin, 1.8), *layer(edges, 5.5), *layer(shown.fills), *layer(shown.thick, 3.0)]


def _width(text: str, scale: float) -> float:
    blf.size(0, _TEXT_PX * scale)
    return blf.dimensions(0, text)[0]


def _write(text: str, x: float, y: float, colour: Any, scale: float) -> None:
    blf.size(0, _TEXT_PX * scale)
    blf.enable(0, blf.SHADOW)
    blf.shadow(0, 6, 0.0, 0.0, 0.0, 1.0)  # an outline
    blf.shadow_offset(0, 0, 0)
    red, green, blue = 0.3 + 0.7 * colour
    blf.color(0, red, green, blue, 1.0)
    blf.position(0, round(x), round(y), 0)
    blf.draw(0, text)
    blf.disable(0, blf.SHADOW)


def _draw_timeline() -> None:
    context: Any = bpy.context
    if context.space_data.mode not in ("TIMELINE", "DOPESHEET", "ACTION"):
        return
    state = current_state(context) if context.scene.gaitrig_weight.show_off_balance else None
    if not state or state.notice or not (shapes := state.shapes):
        return
    region, scale = context.region, context.preferences.system.ui_scale
    left, right = (region.view2d.region_to_view(x, 0)[0] for x in (0, region.width))
    per_frame, room = region.width / (right - left), region.height - RULER_PX * scale
    is_cramped = room < 4 * _FLAG_PX * scale  # as the default Timeline is: then the bands reach into the ruler
    with gpu.matrix.push_pop():
        gpu.matrix.scale((per_frame, region.height if is_cramped else room))
        gpu.matrix.translate((-left, 0))
        draw_layers(cached("bands", shapes, lambda: _bands(shapes)))
    first, stop = np.searchsorted(shapes.spells[:, 1], left), np.searchsorted(shapes.spells[:, 0], right)
    if stop - first <= _MOST_FLAGS:
        top = region.height if is_cramped else room
        for start in shapes.spells[first:stop, 0].tolist():
            _write("×", (start - 0.5 - left) * per_frame + scale, top - _FLAG_PX * scale, RED, scale)


def _bands(shapes: ForceShapes) -> list[Batch]:
    fills, edges = shapes.bands()
    return [*layer(fills), *layer(edges, 1.0)]


def register(undo: ExitStack) -> None:
    add_drawing(undo, bpy.types.SpaceView3D, _draw_viewport, "POST_PIXEL")
    add_drawing(undo, bpy.types.SpaceDopeSheetEditor, _draw_timeline, "POST_PIXEL")
