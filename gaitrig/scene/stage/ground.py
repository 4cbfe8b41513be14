"""The floor, its steps, and what the feet leave on them."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ...core.body.body import track
from ...core.body.tracks import BALL
from ...core.checks.quality import slip_m_s
from ...core.figure.mesh.surface import Surface, joined
from ...core.gait.stillness import stillest_velocity
from ...core.maths.rotations import UP, Array, cross, from_axis_angle, norm, reject, rotate, unit
from ...core.report.comparison.bodies import block, fan, sheet, stroke
from ...core.report.comparison.lineup import Placed
from .. import compat
from ..animation.timing import Span
from ..overlay.shapes import Shapes
from ..overlay.traces import Trace
from . import props

_TILE_M, _TILE_PIXELS, _BEYOND_M = 0.25, 128, 2.0 ** np.arange(1, 9)
_LIGHT, _DARK, _GROUT = np.array([(0.93, 0.93, 0.925), (0.875, 0.88, 0.885), (0.79, 0.8, 0.81)])
_DARK_RED, _RED = (0.3, 0.0, 0.0), (0.8, 0.015, 0.01)
_LEAST_SLIDE_M, _TRAIL_STEP_M, _TRAIL_RADIUS_M = 0.01, 0.004, 0.011
_LAYER_M = 0.001  # between marks that lie on each other
_SHOWN_S = 5.0
_LEAST_STEP_M, _STEP_HALF_WIDTH_M = 0.015, 0.18
_SLAB_M, _STEP_LEAD_S = 0.1, 0.6


def add_floor(within: Any, points_m: Array) -> Any:
    """Tiles, far past these points. Returns their material."""
    tile = np.ones((_TILE_PIXELS, _TILE_PIXELS, 1))
    pixels = np.kron(np.array([[_LIGHT, _DARK], [_DARK, _LIGHT]]), tile)
    pixels[::_TILE_PIXELS] = pixels[:, ::_TILE_PIXELS] = _GROUT
    image: Any = bpy.data.images.new("Tiles", len(pixels), len(pixels))
    image.pixels.foreach_set(np.dstack([pixels, np.ones(pixels.shape[:2])]).astype(np.float32).ravel())
    image.pack()
    tiles = props.material("Floor", (0.8, 0.8, 0.8))
    texture = tiles.node_tree.nodes.new("ShaderNodeTexImage")
    texture.image, tiles.node_tree.nodes.active = image, texture
    tiles.node_tree.links.new(texture.outputs[0], compat.shader_of(tiles).inputs["Base Color"])
    # The depth of one huge face is too coarse to keep the marks on top of it.
    x, y = (
        np.r_[low - _BEYOND_M[::-1], np.linspace(low, high, min(int((high - low) / 3), 60) + 1), high + _BEYOND_M]
        for low, high in zip(points_m.min(0)[:2], points_m.max(0))
    )
    props.add("Floor", tiled("Floor", sheet(np.stack(np.broadcast_arrays(x, y[:, None], 0.0), -1)), tiles), within)
    return tiles


def tiled(name: str, surface: Surface, tiles: Any) -> Any:
    made = props.mesh(name, surface, [tiles])
    uv = surface.points[surface.faces.ravel(), :2] / (2 * _TILE_M)
    made.uv_layers.new(name=props.UV).data.foreach_set("uv", uv.astype(np.float32).ravel())
    return made


class Footfalls:
    """A take's contacts on the stage, at the take's own rate."""

    def __init__(self, placed: Placed) -> None:
        motion, analysis, ground = placed.motion, placed.analysis, placed.analysis.ground
        tracks, self.step_s = track(motion, analysis.body), motion.frame_time_s
        soles_m, slip = placed.on_stage(tracks.soles_m), slip_m_s(tracks, ground) * placed.scale
        trace = Trace(Span(0, motion.frames, self.step_s), tracks.sites, soles_m, slip, 0.0, tracks.size * placed.scale)
        shapes = Shapes.of(trace, analysis.contacts)
        self.spans = [(side, slice(a, b + 1)) for side, (a, b) in zip(shapes.print_sides, shapes.print_frames)]
        self.slid_m = np.zeros((motion.frames, len(tracks.sites), 3))  # since the foot landed
        if motion.frames > 1:
            ways = unit(reject(stillest_velocity(np.diff(soles_m, axis=0)), UP))
            moves_m = ways * (slip * shapes.sliding)[:-1, :, None] * self.step_s
            for side, frames in self.spans:
                self.slid_m[frames, side][1:] = moves_m[frames.start : frames.stop - 1, side].cumsum(0)
        landed = replace(trace, soles_m=soles_m - self.slid_m[:, :, None])
        self.prints_m, self.treads = Shapes.of(landed, analysis.contacts).prints_m * (1, 1, 0), []
        for side, frames in self.spans:
            middle, place_m, normal = (frames.start + frames.stop) // 2, np.zeros(3), UP
            if ground.treads is not None:
                height_m = (ground.treads[middle, side, 0] - ground.height_m) * placed.scale
                if height_m > _LEAST_STEP_M:
                    place_m = np.array([*soles_m[middle, side, BALL, :2], height_m])
                    normal = rotate(from_axis_angle(UP, placed.turn_rad), ground.treads[middle, side, 1:])
            self.treads.append((place_m, normal))

    def laid(self, index: int, points_m: Array, layer: int = 0) -> Array:
        """On the ground of one contact."""
        place_m, normal = self.treads[index]
        return points_m + np.outer(layer * _LAYER_M - (points_m - place_m) @ normal / normal[2], UP)


def add_steps(within: Any, falls: Footfalls, frame_time_s: float) -> None:
    """A slab under each footfall above the floor, as wide as it can be without burying a lower one.

    It appears shortly before the foot lands, or the steps still to come would hide the feet.
    """
    times_s = []
    tops, middles_m = [], np.array([falls.laid(index, one).mean(0) for index, one in enumerate(falls.prints_m)])
    for index, outline_m in enumerate(falls.prints_m):
        if falls.treads[index][0][2] == 0:
            continue
        middle_m, half_m = outline_m.mean(0), (outline_m[len(outline_m) // 2] - outline_m[0]) / 2
        across = cross(UP, unit(half_m))
        lower_m = middles_m[falls.laid(index, middles_m)[:, 2] - middles_m[:, 2] > 0.03] - middle_m
        beside_m = lower_m[np.abs(lower_m @ unit(half_m)) < 1.3 * norm(half_m)] @ across
        left, right = (
            max(0.07, min([_STEP_HALF_WIDTH_M, *(np.abs(beside_m[sign * beside_m > 0]) - 0.08)])) for sign in (1, -1)
        )
        corners = (-0.9, -right), (1.2, -right), (1.2, left), (-0.9, left)
        tops.append(falls.laid(index, np.array([middle_m + a * half_m + b * across for a, b in corners])))
        times_s.append(falls.spans[index][1].start * falls.step_s - _STEP_LEAD_S)
    if tops:
        sides = [side for top in tops for side in block(top, _SLAB_M)]
        shades = np.concatenate([np.full(len(side.faces), index % 5 > 0) for index, side in enumerate(sides)])
        stone = [props.material("Tread", (0.72, 0.68, 0.6)), props.material("Riser", (0.42, 0.39, 0.35))]
        steps = props.add("Steps", props.mesh("Steps", joined(sides), stone, shades), within)
        props.appear(steps, props.FIRST_FRAME + np.repeat(times_s, len(shades) // len(tops)) / frame_time_s)


def add_marks(within: Any, name: str, falls: Footfalls, colour: props.Colour, frame_time_s: float) -> None:
    """A print where each foot lands. If it slides, the ground that it wipes is red, and a line follows its middle."""
    prints, trails = [], []
    for index, ((side, frames), outline_m) in enumerate(zip(falls.spans, falls.prints_m)):
        middle_m, slid_m = outline_m.mean(0), falls.slid_m[frames, side]
        prints += [(fan(outline_m), index, 2, frames.start, 0)]
        if norm(slid_m).max() < _LEAST_SLIDE_M:
            continue
        wiped = np.flatnonzero(np.diff(norm(np.diff(slid_m, axis=0)).cumsum() // _TRAIL_STEP_M, prepend=0)) + 1
        for before, now in zip([0, *wiped], wiped):
            line = stroke(middle_m + slid_m[before], middle_m + slid_m[now], _TRAIL_RADIUS_M)
            trails += [(fan(outline_m + slid_m[now]), index, 1, frames.start + now, 0)]
            trails += [(line, index, 3, frames.start + now, 1)]
    for kind, marks, colours in (
        ("Footprints", prints, [props.mixed(colour, 0.5, 0.15)]),
        ("Slides", trails, [_RED, _DARK_RED]),
    ):
        if not marks:
            continue
        surface = joined([replace(one, points=falls.laid(index, one.points, layer)) for one, index, layer, *_ in marks])
        born, shades = np.repeat([mark[3:] for mark in marks], [len(mark[0].faces) for mark in marks], 0).T
        data = props.mesh(f"{kind} {name}", surface, [props.ink(kind, one) for one in colours], shades)
        first_frames = props.FIRST_FRAME + born * falls.step_s / frame_time_s
        props.appear(props.add(data.name, data, within), first_frames, _SHOWN_S / frame_time_s)
