"""Putting the shapes on the screen. Shaders are fetched only when drawing: a background Blender has none."""

# The stubs give the gpu module's calls no result.
# mypy: disable-error-code="func-returns-value, attr-defined"

from __future__ import annotations

import json
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import blf
import bpy
import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader

from ...core.body.parts import HANDS
from ...core.maths.rotations import Array
from ..animation.timing import Clock, clock_of, unit_m
from ..armature.subject import Subject, armature_of, hindrance
from ..fix import contacts
from ..registry import add_drawing, add_forgetting
from ..stored import records
from . import traces
from .shapes import Mesh, Shapes

RULER_PX, _BAR_PX, _BAR_BOTTOM_PX = 23, 16, 13  # the bottom clears the scroll bar
_CRAMPED_PX, _NUMBERS_PX = 17, 17  # of all rows together, and of the part of the ruler that its numbers take
_LEGIBLE_PX, _LABEL_PX = 6, 11  # the least height of a row with a label, and the most of that label

Batch = tuple[Any, Any, float]  # shader, batch and line width
_cache: dict[str, tuple[Any, Any]] = {}


def cached(name: str, key: Any, make: Callable[[], Any]) -> Any:
    if name not in _cache or _cache[name][0] != key:
        _cache[name] = key, make()
    return _cache[name][1]


def current_shapes(context: Any) -> Shapes | None:
    """Those of the active armature, for the action that it plays."""
    owner = armature_of(context)
    if not context.scene.gaitrig.show_overlay or hindrance(owner, to_change=False):
        return None
    subject = Subject.of(owner)
    record = subject.record
    if not record or not (trace := traces.get(subject)):
        return None
    key = trace, records.revision, len(record.contacts)
    return cached("shapes", key, lambda: Shapes.of(trace, contacts.listed(record, trace.span)))


def current_index(context: Any, shapes: Shapes) -> int:
    """The trace's frame that the viewport shows."""
    return clock(context, shapes).to_action(context.scene.frame_current) - shapes.trace.span.first


def clock(context: Any, shapes: Shapes) -> Clock:
    subject = Subject.of(armature_of(context))
    return clock_of(context.scene) if shapes.trace.is_on_timeline else subject.clock(context.scene)


def sites_m(context: Any) -> dict[str, Array]:
    """Where the active armature's sites are now, but for its feet: (1, 3) each, or a hand's wrist and fingers."""
    owner, found = armature_of(context), {}
    record, bones = Subject.of(owner).record, owner.pose.bones
    for hand, name in zip(HANDS, json.loads(record.wrists or "[]")):
        if bone := bones.get(name or ""):
            found[hand] = np.array([bone.head, bone.tail])
    for site, names in json.loads(record.site_bones or "{}").items():
        if heads := [bones[name].head for name in names if name and name in bones]:
            found[site] = np.mean(heads, 0, keepdims=True)
    matrix = np.array(owner.matrix_world) * unit_m(context.scene)
    return {site: points @ matrix[:3, :3].T + matrix[:3, 3] for site, points in found.items()}


def _draw_viewport() -> None:
    context: Any = bpy.context
    if not context.space_data.overlay.show_overlays or not (shapes := current_shapes(context)):
        return
    chosen, frame = context.scene.gaitrig, current_index(context, shapes)

    def floor() -> list[Batch]:
        fills, outlines = shapes.footprints(frame)
        return [*layer(fills), *layer(outlines, 1.5)]

    def trails() -> list[Batch]:
        paths, slides = shapes.trails(frame, chosen.trail_s)
        return [*layer(paths, 1.5), *layer(slides, 5.0)]

    def pivots() -> list[Batch]:
        discs, rings = shapes.pivots(frame, sites_m(context))
        return [*layer(discs), *layer(rings, 2.0)]

    key, is_playing = (shapes, frame, chosen.trail_s), context.screen.is_animation_playing
    with gpu.matrix.push_pop():
        gpu.matrix.scale_uniform(1 / unit_m(context.scene))
        if chosen.show_footprints:
            gpu.state.depth_test_set("LESS_EQUAL")
            draw_layers(cached("floor", (shapes, shapes.footprints_stage(frame)) if is_playing else key, floor))
        gpu.state.depth_test_set("NONE")  # a shoe must not hide what it stands on
        if chosen.show_trails:
            draw_layers(cached("trails", key, trails))
        if chosen.show_pivots:
            draw_layers(cached("pivots", key, pivots))


def bar_shapes(context: Any) -> Shapes | None:
    """If this editor shows bars."""
    is_shown = context.space_data.mode in ("TIMELINE", "DOPESHEET", "ACTION") and context.scene.gaitrig.show_bars
    return current_shapes(context) if is_shown else None


def bar_rows_px(context: Any, rows: int) -> tuple[float, float, bool]:
    """Where the lowest row begins, the height of each, and whether that is enough for a label."""
    scale = context.preferences.system.ui_scale or 1
    room = context.region.height - RULER_PX * scale
    fitting = min(_BAR_PX * scale, (room - _BAR_BOTTOM_PX * scale) / rows)
    if fitting * rows < _CRAMPED_PX * scale:  # as the default Timeline is: stay clear of the numbers
        return max(context.region.height - (_NUMBERS_PX + _CRAMPED_PX) * scale, 0), _CRAMPED_PX / rows * scale, False
    return _BAR_BOTTOM_PX * scale, fitting, fitting >= _LEGIBLE_PX * scale


def _draw_timeline() -> None:
    context: Any = bpy.context
    if not (shapes := bar_shapes(context)):
        return
    region, scale = context.region, context.preferences.system.ui_scale
    left, right = (region.view2d.region_to_view(x, 0)[0] for x in (0, region.width))
    bottom, height, is_legible = bar_rows_px(context, rows := len(shapes.bar_labels))
    with gpu.matrix.push_pop():
        gpu.matrix.translate((0, bottom))
        gpu.matrix.scale((region.width / (right - left), height))
        gpu.matrix.translate((-left, 0))
        draw_layers(cached("backdrop", (left, right, rows), lambda: _backdrop(left, right, rows)))
        strip = clock(context, shapes).strip
        draw_layers(cached("bars", (shapes, strip), lambda: layer(shapes.bars(strip))))
    blf.size(0, size := min(height, _LABEL_PX * scale))
    blf.color(0, 1.0, 1.0, 1.0, 0.9)
    for row, label in enumerate(shapes.bar_labels if is_legible else ()):
        blf.position(0, 4 * scale, bottom + (row + 0.5) * height - 0.35 * size, 0)
        blf.draw(0, label)


def _backdrop(left: float, right: float, rows: int) -> list[Batch]:
    corners = np.array([(left, 0, 0), (right, 0, 0), (right, rows, 0), (left, rows, 0)], np.float32)
    return layer((corners[[0, 1, 2, 0, 2, 3]], np.tile(np.array([0.08, 0.08, 0.08, 0.8], np.float32), (6, 1))))


def layer(mesh: Mesh, width: float = 0.0) -> list[Batch]:
    """Lines of this width, or triangles."""
    if not len(mesh[0]):
        return []
    shader: Any = gpu.shader.from_builtin("POLYLINE_SMOOTH_COLOR" if width else "SMOOTH_COLOR")
    content: Any = {"pos": mesh[0], "color": mesh[1]}
    return [(shader, batch_for_shader(shader, "LINES" if width else "TRIS", content), width)]


def draw_layers(layers: list[Batch]) -> None:
    context: Any = bpy.context
    gpu.state.blend_set("ALPHA")
    for shader, batch, width in layers:
        shader.bind()
        if width:
            shader.uniform_float("viewportSize", (context.region.width, context.region.height))
            shader.uniform_float("lineWidth", width * context.preferences.system.ui_scale)
        batch.draw(shader)
    gpu.state.blend_set("NONE")


def register(undo: ExitStack) -> None:
    add_forgetting(undo, _cache.clear)
    add_drawing(undo, bpy.types.SpaceView3D, _draw_viewport, "POST_VIEW")
    add_drawing(undo, bpy.types.SpaceDopeSheetEditor, _draw_timeline, "POST_PIXEL")
