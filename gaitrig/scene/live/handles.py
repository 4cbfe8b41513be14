"""What of the overlay is under the mouse: the end of a contact's bar, or a footprint."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from bpy_extras.view3d_utils import region_2d_to_origin_3d, region_2d_to_vector_3d

from ...core.correct.plants import footprint_axes
from ...core.maths.rotations import Array
from ..animation.timing import unit_m
from ..armature.subject import Subject, armature_of, hindrance
from ..overlay import drawing
from ..overlay.shapes import next_corners
from . import following

_NEAR_PX, _REACH_PX = 6, 8  # from a bar's end, and from the middle of its row, however thin that is
_GRAZING = 0.05  # the sine of the flattest view in which the floor can be pointed at


@dataclass(frozen=True, eq=False)
class Footprint:
    row: int
    outline_m: Array  # (corners, 3)
    axes: Array  # (2, 3): ahead and to the left


def bar_end(context: Any, at_px: tuple[int, int]) -> tuple[int, str] | None:
    """The row whose bar ends at this place in the timeline, and which of its properties that end is."""
    if hindrance(armature_of(context)) or not (shapes := drawing.bar_shapes(context)):
        return None
    bottom_px, height_px, _ = drawing.bar_rows_px(context, len(shapes.rows))
    record, clock = Subject.of(armature_of(context)).record, drawing.clock(context, shapes)
    if shapes.trace.span.inner or at_px[1] > bottom_px + height_px * len(shapes.rows):  # the ruler is for scrubbing
        return None
    scale, view, near = context.preferences.system.ui_scale or 1, context.region.view2d, []
    aside_px = {
        shapes.sites[site].upper(): abs(bottom_px + (line + 0.5) * height_px - at_px[1])
        for line, site in enumerate(shapes.rows)
    }
    for index, row in enumerate(record.contacts):
        if aside_px.get(row.effector, np.inf) <= _REACH_PX * scale and row.mode != "SUPPRESSED":
            for name, edge in (("frame_start", row.frame_start - 0.5), ("frame_end", row.frame_end + 0.5)):
                x_px = view.view_to_region(clock.to_scene(edge) / clock.stretch, 0, clip=False)[0]
                if (away_px := abs(x_px - at_px[0])) <= _NEAR_PX * scale:
                    near.append((aside_px[row.effector], away_px, index, name))
    return min(near)[2:] if near else None


def frame_at(context: Any, x_px: int) -> float:
    """The action's frame at this place in the timeline. It need not be whole."""
    shapes, frame = drawing.current_shapes(context), context.region.view2d.region_to_view(x_px, 0)[0]
    strip = (drawing.clock(context, shapes) if shapes else Subject.of(armature_of(context)).clock(context.scene)).strip
    return float(strip.to_action(frame) if strip else frame)


def has_footprints(context: Any) -> bool:
    """Whether they can be dragged. In Pose Mode they would be in the way of the feet's bones."""
    chosen, owner = context.scene.gaitrig, armature_of(context)
    is_shown = chosen.show_overlay and chosen.show_footprints and context.space_data.overlay.show_overlays
    if not (is_shown and chosen.live and context.mode == "OBJECT" and following.has_result(owner)):
        return False
    return not (subject := Subject.of(owner)).fixed or subject.shows_fixed


def footprint(context: Any, at_px: tuple[int, int]) -> Footprint | None:
    """Of the planted ones that are drawn at this place in the viewport, the nearest in time."""
    if not (shapes := drawing.current_shapes(context)) or shapes.trace.span.inner:
        return None
    rows, first = Subject.of(armature_of(context)).record.contacts, shapes.trace.span.first
    for number in shapes.prints_shown(drawing.current_index(context, shapes)):
        outline_m = shapes.prints_m[number]
        if (point_m := on_floor_m(context, at_px, outline_m[0, 2])) is None or not _holds(outline_m, point_m):
            continue
        side, (start, end) = shapes.print_sides[number], shapes.print_frames[number]
        for index, row in enumerate(rows):
            is_own = row.effector == shapes.sites[side].upper() and row.frame_start <= first + start <= row.frame_end
            if is_own and row.mode == "PLANT" and row.support == "GROUND":
                return Footprint(index, outline_m, footprint_axes(shapes.trace.soles_m[start : end + 1, side]))
    return None


def on_floor_m(context: Any, at_px: tuple[int, int], height_m: float) -> Array | None:
    """The point at this height that is under the mouse."""
    view = context.region, context.region_data, at_px
    eye_m, ray = (
        np.array(region_2d_to_origin_3d(*view)) * unit_m(context.scene),
        np.array(region_2d_to_vector_3d(*view)),
    )
    if abs(ray[2]) < _GRAZING or ((far_m := (height_m - eye_m[2]) / ray[2]) < 0 and view[1].is_perspective):
        return None
    return eye_m + far_m * ray


def _holds(outline: Array, point: Array) -> bool:
    """Seen from above. A ray from a point inside crosses the outline an odd number of times."""
    (x0, y0), (x1, y1) = ((corners - point)[:, :2].T for corners in (outline, next_corners(outline)))
    return bool(np.count_nonzero(((y0 > 0) != (y1 > 0)) & ((x0 * y1 > x1 * y0) == (y1 > y0))) % 2)
