"""A chart as pixels."""

from __future__ import annotations

import numpy as np

from ...maths.rotations import Array
from .chart import Chart
from .font import segments_px, width_px
from .layout import Boxes, Stroke, Text, lay_out

_ANCHORS = {"start": 0.0, "middle": 0.5, "end": 1.0}


def pixels(chart: Chart, scale: float = 1.5) -> Array:
    """(height, width, 4) in sRGB from 0 to 1, the top row first, on white."""
    marks, height_px = lay_out(chart)
    image = np.ones((round(height_px * scale), round(chart.width_px * scale), 4), np.float32)
    for mark in marks:
        colour = np.array([*bytes.fromhex(mark.colour[1:]), 255]) / 255
        if isinstance(mark, Boxes):
            for edges in mark.edges * scale:
                _fill(image, edges, colour, mark.opacity)
        elif isinstance(mark, Stroke):
            points = np.vstack([mark.points, mark.points[-1]]) * scale
            _draw(image, np.stack([points[:-1], points[1:]], 1), colour, mark.width_px * scale)
        else:
            _draw(image, _lettering(mark) * scale, colour, mark.size_px * scale * (0.11 if mark.bold else 0.085))
    return image


def _lettering(text: Text) -> Array:
    start = text.x - _ANCHORS[text.anchor] * width_px(text.words, text.size_px)
    return np.add(segments_px(text.words, text.size_px), (start, text.y))


def _fill(image: Array, edges: Array, colour: Array, opacity: float) -> None:
    left, top, right, bottom = np.maximum(np.round(edges), 0).astype(int)
    patch = image[top : max(bottom, top + 1), left : max(right, left + 1)]
    patch += opacity * (colour - patch)


def _draw(image: Array, segments: Array, colour: Array, width: float) -> None:
    """Stamps a soft round pen at close steps along each segment."""
    starts, spans = segments[:, 0], segments[:, 1] - segments[:, 0]
    counts = np.ceil(np.hypot(*spans.T) / (0.3 * width)).astype(int) + 1
    own = np.repeat(np.arange(len(counts)), counts)
    shares = (np.arange(len(own)) - (np.cumsum(counts) - counts)[own]) / np.maximum(counts - 1, 1)[own]
    x, y = (starts[own] + shares[:, None] * spans[own]).T
    (height, wide), reach = image.shape[:2], int(width / 2 + 1)
    cover = np.zeros(height * wide, np.float32)
    for down, across in np.ndindex(2 * reach + 1, 2 * reach + 1):
        row, column = y.astype(int) + down - reach, x.astype(int) + across - reach
        ink = np.minimum(width / 2 + 0.5 - np.hypot(column + 0.5 - x, row + 0.5 - y), 1)
        seen = (ink > 0) & (row >= 0) & (row < height) & (column >= 0) & (column < wide)
        np.maximum.at(cover, (row * wide + column)[seen], ink[seen].astype(np.float32))
    inked, flat = np.flatnonzero(cover > 0), image.reshape(-1, 4)
    flat[inked] += cover[inked, None] * (colour - flat[inked])
