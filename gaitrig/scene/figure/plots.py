"""One joint of the take that a figure plays: its curves, and their plot as a Blender image.

NumPy fills the pixels: `blf` cannot draw into an image on 4.2, and `gpu` does not work in the background.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import bpy
import numpy as np
from bpy.types import Scene

from ...core.errors import GaitRigError
from ...core.figure.figure import Figure
from ...core.figure.joint_curves import JointCurves, joint_curves
from ...core.formats.files import check_writable, write_atomically
from ...core.maths.rotations import Array
from ...core.maths.signals import interpolated
from ...core.report import joint_plot
from ...core.report.chart import Boxes, Chart, Stroke, Text, lay_out
from .. import compat
from ..animation import stack
from ..animation.channels import Channels
from ..animation.timing import Span, Strip
from ..armature.subject import Subject
from ..fix import contacts
from . import layers, originals
from .actions import angles_of

_IMAGE = "GaitRig Plot"
_ALIGNMENTS = {"start": "LEFT", "middle": "CENTER", "end": "RIGHT"}
_SAMPLES = 4  # across a pixel of text, for anti-aliasing


def curves_of(subject: Subject, figure: Figure, joint: str, scene: Scene) -> tuple[JointCurves, Span]:
    if joint not in figure.joints:
        raise GaitRigError(f"the figure has no joint {joint!r}", f"Choose one of {', '.join(figure.joints)}")
    (curves,), span = _curves(subject, figure, (joint,), scene)
    return curves, span


def write_page(subject: Subject, figure: Figure, scene: Scene, path: str) -> None:
    check_writable(path)
    curves, span = _curves(subject, figure, tuple(figure.joints), scene)
    write_atomically(path, [joint_plot.page(curves, subject.owner.name, span.first).encode()])


def _curves(subject: Subject, figure: Figure, joints: tuple[str, ...], scene: Scene) -> tuple[list[JointCurves], Span]:
    """The correction is all that has changed since the decomposition or, for keyed angles, since the original."""
    owner, channels = subject.owner, stack.playing(subject, scene)
    names = tuple(name for joint in joints for name in figure.joints[joint].angles)
    span, (record, strip) = channels.span, layers.capture_of(owner)
    before, errors_rad = None, {}
    if record:
        kept = originals.decomposition(record)
        own = Channels.of(record.id_data, compat.slot_in(record), span.frame_time_s, {}).span
        # Once the keys are trimmed or retimed, the frames no longer match those that were kept.
        if own.count == kept.angles.frames and (not strip or stack.is_plain(strip)):
            shift = round(Strip.of(strip).to_timeline(0)) if strip else 0
            frames = np.clip(span.frames - shift - own.first, 0, own.count - 1)
            before = kept.angles.take(frames)
            errors_rad = {joint: error[frames] for joint, error in kept.errors_rad.items() if joint in joints}
    elif subject.fixed and subject.shows_fixed:
        before = angles_of(owner, figure, replace(subject.channels(subject.original, scene), span=span), names)
    angles, listed = angles_of(owner, figure, channels, names), contacts.listed(subject.record, span)
    return [joint_curves(figure, joint, angles, listed, before, errors_rad.get(joint)) for joint in joints], span


def plot(curves: JointCurves, span: Span) -> Any:
    return as_image(joint_plot.joint_chart(curves, span.first))


def show(context: Any, image: Any) -> None:
    """In an Image Editor that is open, or else in a new window."""
    windows = context.window_manager.windows
    if bpy.app.background or not context.window:
        return
    editors = [(window, area) for window in windows for area in window.screen.areas if area.ui_type == "IMAGE_EDITOR"]
    if not editors:
        bpy.ops.wm.window_new()
        editors = [(windows[-1], windows[-1].screen.areas[0])]
        editors[0][1].ui_type = "IMAGE_EDITOR"
    window, area = editors[0]
    area.spaces.active.image = image
    with context.temp_override(window=window, area=area, region=area.regions[-1]):
        bpy.ops.image.view_all(fit_view=True)


def as_image(chart: Chart) -> Any:
    """In place of the last plot."""
    values = pixels(chart)
    height, width, _ = values.shape
    image: Any = bpy.data.images.get(_IMAGE) or bpy.data.images.new(_IMAGE, width, height)
    if image.size[:] != (width, height):
        image.scale(width, height)
    image.pixels.foreach_set(values[::-1].ravel())
    image.pack()  # or Blender would ask to save it on quitting
    image.update()
    return image


def pixels(chart: Chart, scale: float = 1.5) -> Array:
    """(height, width, 4) in sRGB from 0 to 1, the top row first, on white."""
    marks, height_px = lay_out(chart)
    image = np.ones((round(height_px * scale), round(chart.width_px * scale), 4), np.float32)
    for mark in marks:
        colour = np.array([*bytes.fromhex(mark.colour[1:]), 255]) / 255
        if isinstance(mark, Boxes):
            for left, top, right, bottom in np.maximum(np.round(mark.edges * scale), 0).astype(int):
                patch = image[top : max(bottom, top + 1), left : max(right, left + 1)]
                patch += mark.opacity * (colour - patch)
        elif isinstance(mark, Stroke):
            _stroke(image, mark.points * scale, colour, mark.width_px * scale)
        elif mark.words.strip():
            _fill(image, _outlines(mark) * scale, colour)
    return image


def _outlines(text: Text) -> Array:
    """(edges, 2 ends, 2): round the letters, in the chart's pixels."""
    curve: Any = bpy.data.curves.new(_IMAGE, "FONT")
    curve.body, curve.align_x, curve.offset = text.words, _ALIGNMENTS[text.anchor], 0.012 * text.bold
    curve.fill_mode, curve.resolution_u = "NONE", 3
    owner: Any = bpy.data.objects.new(_IMAGE, curve)
    try:
        mesh = owner.to_mesh()
        ends = np.reshape([mesh.vertices[end].co[:2] for edge in mesh.edges for end in edge.vertices], (-1, 2, 2))
    finally:
        bpy.data.objects.remove(owner)
        bpy.data.curves.remove(curve)
    return np.asarray(ends * (text.size_px, -text.size_px) + (text.x, text.y))


def _fill(image: Array, edges: Array, colour: Array) -> None:
    """By the even-odd rule."""
    left, top = corner = np.maximum(edges.min((0, 1)), 0).astype(int)
    right, bottom = edges.max((0, 1)).astype(int) + 1
    patch = image[top:bottom, left:right]
    (height, width), (starts, stops) = patch.shape[:2], ((edges - corner) * _SAMPLES).swapaxes(0, 1)
    levels = np.arange(height * _SAMPLES)[:, None] + 0.5
    rows, own = np.nonzero((starts[:, 1] < levels) != (stops[:, 1] < levels))
    spans = (stops - starts)[own]
    xs = starts[own, 0] + (rows + 0.5 - starts[own, 1]) * spans[:, 0] / spans[:, 1]
    crossings = np.zeros((len(levels), width * _SAMPLES + 1), int)
    np.add.at(crossings, (rows, xs.round().astype(int).clip(0, width * _SAMPLES)), 1)
    inside = crossings.cumsum(1)[:, :-1] % 2
    patch += inside.reshape(height, _SAMPLES, width, _SAMPLES, 1).mean((1, 3)) * (colour - patch)


def _stroke(image: Array, points: Array, colour: Array, width: float) -> None:
    """Stamps a soft round pen at close steps along the line."""
    along = np.append(0, np.hypot(*np.diff(points, axis=0).T).cumsum())
    x, y = interpolated(np.union1d(along, np.arange(0, along[-1], 0.3 * width)), along, points).T
    (height, wide), reach = image.shape[:2], int(width / 2 + 1)
    cover = np.zeros(height * wide, np.float32)
    for down, across in np.ndindex(2 * reach + 1, 2 * reach + 1):
        row, column = y.astype(int) + down - reach, x.astype(int) + across - reach
        ink = np.minimum(width / 2 + 0.5 - np.hypot(column + 0.5 - x, row + 0.5 - y), 1)
        seen = (ink > 0) & (row >= 0) & (row < height) & (column >= 0) & (column < wide)
        np.maximum.at(cover, (row * wide + column)[seen], ink[seen].astype(np.float32))
    inked, flat = np.flatnonzero(cover > 0), image.reshape(-1, 4)
    flat[inked] += cover[inked, None] * (colour - flat[inked])
