"""The camera and what hangs before it: labels and close-ups. They show in the viewport as in the render."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np

from ...core.figure.mesh.surface import Surface
from ...core.maths.rotations import inverse, rotate
from ...core.report.comparison.bodies import sheet, stroke
from ...core.report.comparison.cameras import HALF_HEIGHT, HALF_WIDTH, MARGIN, Box, CameraPath
from ..meshes import vertices
from . import ground, nodes, props

_LABEL_HEIGHT = 0.017
_SENSOR_MM = 36.0
_NEAREST_M = 0.2
_CLOSE_UP_SCALE = 0.1  # shrunk towards the eye, a close-up looks the same and comes before everything else
_BORDER = 0.0012
_LEAST_TEXT, _MOST_LETTERS = 0.7, 80


def add_camera(scene: Any, within: Any, path: CameraPath) -> None:
    lens: Any = bpy.data.cameras.new("Camera")
    lens.sensor_width, lens.sensor_height = _SENSOR_MM, _SENSOR_MM * HALF_HEIGHT / HALF_WIDTH
    lens.lens, lens.clip_start, lens.clip_end = _SENSOR_MM / 2 / HALF_WIDTH, _NEAREST_M, 1000
    lens.passepartout_alpha = 1
    scene.camera = props.add("Camera", lens, within)
    props.animate(scene.camera, path.places_m, path.rotations)


def add_close_up(
    camera: Any,
    within: Any,
    box: Box,
    path: CameraPath,
    shown: Sequence[Any],
    floor: Any,
    tiles: Any,
    colour: props.Colour,
) -> None:
    view = props.add("Close-up View", None, within)
    view.empty_display_size = 0.001
    props.animate(view, -rotate(inverse(path.rotations), path.places_m), inverse(path.rotations))
    card = ground.tiled("Close-up Floor", Surface(box.corners(), np.arange(4)[None]), tiles)
    feet, card = (props.add(data.name, data, within, camera) for data in (props.mesh("Close-up", None), card))
    feet.scale = card.scale = (_CLOSE_UP_SCALE,) * 3
    nodes.magnify(feet, shown, view, box)
    nodes.magnify_floor(card, floor, view)
    border = sheet(np.stack([box.corners(_BORDER), box.corners(-_BORDER / 3)]), closed=True)
    _hang("Border", props.mesh("Border", border, [props.ink("Border", props.mixed(colour, 0, 0.5))]), camera, within, 0)


def add_label(camera: Any, within: Any, text: str, colour: props.Colour, box: Box, centred: bool = True) -> None:
    """White on a coloured tag at the top of the box. Long text shrinks, then loses its middle."""
    words: Any = bpy.data.curves.new("Label", "FONT")
    words.materials.append(props.material("Label", (1, 1, 1)))
    label = _hang("Label", words, camera, within, 2)
    text, height = " ".join(text.encode(errors="replace").decode().split()), min(_LABEL_HEIGHT, box.size[1])
    room, size = box.size[0] - height, 0.72 * height
    for kept in range(min(len(text), _MOST_LETTERS), -1, -1):
        words.body = text if kept == len(text) else f"{text[: (kept + 1) // 2]}…{text[len(text) - kept // 2 :]}"
        words.offset = 0.008
        across = vertices(label.to_mesh(), np.eye(4))[:, 0]
        label.to_mesh_clear()
        start, length = (across.min(), np.ptp(across)) if len(across) else (0, 1)
        if length * size * _LEAST_TEXT <= room:
            break
    size = min(size, room / length)
    half, y = length * size / 2, box.top - height / 2
    x = box.middle[0] if centred else box.left + height / 2 + half
    depth_m = label.scale[0]
    label.location, label.scale = (
        depth_m * np.array([x - half - start * size, y - 0.3 * size, -1]),
        (depth_m * size,) * 3,
    )
    tag = stroke(np.array([x - half, y, -1]), np.array([x + half, y, -1]), height / 2)
    _hang("Tag", props.mesh("Tag", tag, [props.ink("Tag", props.mixed(colour, 0, 0.5))]), camera, within, 1)


def label_boxes(box: Box, count: int) -> list[Box]:
    """In rows of up to three along the top."""
    rows = -(-count // 3)
    columns = -(-count // rows)
    width, boxes = (box.size[0] + MARGIN) / columns, []
    for index in range(count):
        left, top = box.left + index % columns * width, box.top - index // columns * (_LABEL_HEIGHT + MARGIN / 2)
        boxes.append(Box(left, left + width - MARGIN, top - _LABEL_HEIGHT, top))
    return boxes


def _hang(name: str, data: Any, camera: Any, within: Any, layer: int) -> Any:
    """For shapes that are drawn at a depth of 1. Higher layers are nearer."""
    made = props.add(name, data, within, camera)
    made.scale = (_NEAREST_M * (1.2 - 0.05 * layer),) * 3
    return made
