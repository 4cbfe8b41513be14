"""The floor, light and camera of render_demo.py."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Vector
from PIL import Image
from render_shapes import Mesh

from gaitrig.core.rotations import UP, Array, cross

Colour = tuple[float, float, float]

_TILE_M = 0.25
_SUNK_M = 0.003  # deeper than this is red
_RED = (1.0, 0.0, 0.01)
_BACKDROP = (243, 245, 248)
_OVERSAMPLING = 2


@dataclass(frozen=True)
class View:
    """From the side, so that `ahead` points to the right."""

    target_m: Array
    ahead: Array
    width_m: float
    down_deg: float
    pixels: tuple[int, int]


def set_stage(middle_m: Array, ahead: Array) -> list[Any]:
    """Empty the scene and lay a chequered strip of floor, which is returned."""
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    scene.render.engine, scene.render.film_transparent = "BLENDER_WORKBENCH", True
    scene.view_settings.view_transform, scene.render.dither_intensity = "Standard", 0
    scene.render.image_settings.compression = 0
    scene.display.render_aa, scene.display.light_direction = "OFF", (0.15, 0.97, 0.15)
    scene.display.shading.color_type, scene.display.shading.shadow_intensity = "OBJECT", 0.3
    bpy.ops.object.camera_add()
    scene.camera = bpy.context.object
    scene.camera.data.type = "ORTHO"
    axes = _TILE_M * np.array([ahead, cross(UP, ahead)])
    corners = np.array([[(0, 0), (1, 0)], [(0, 1), (1, 1)]])
    cells = [(x, y) for x in range(-40, 40) for y in range(-4, 4)]
    return [
        _shape([middle_m + (corners + cell) @ axes for cell in cells if sum(cell) % 2 == odd], colour, closed=False)
        for odd, colour in enumerate([(0.78, 0.8, 0.83), (0.56, 0.6, 0.67)])
    ]


def add(tubes: list[Mesh], colour: Colour) -> list[Any]:
    """The part above the floor in this colour, and the part below in red."""
    above = [np.maximum(tube, (-np.inf, -np.inf, -_SUNK_M)) for tube in tubes]
    below = [_below(tube) for tube in tubes if tube[..., 2].min() < -_SUNK_M]
    return [_shape(above, colour), *([_shape(below, _RED)] if below else [])]


def photograph(folder: Path, view: View, floor: list[Any], exposures: list[list[Any]]) -> Image.Image:
    """The mean of the exposures, laid over the floor so that what has sunk into it still shows."""
    scene, down_rad = bpy.context.scene, np.radians(view.down_deg)
    back = np.cos(down_rad) * cross(view.ahead, UP) + np.sin(down_rad) * UP
    scene.camera.location, scene.camera.data.ortho_scale = view.target_m + 20 * back, view.width_m
    scene.camera.rotation_euler = Vector(back).to_track_quat("Z", "Y").to_euler()
    scene.render.resolution_x, scene.render.resolution_y = (_OVERSAMPLING * count for count in view.pixels)
    scene.render.filepath = str(folder / "view.png")

    scene.display.shading.light, scene.display.shading.show_shadows = "FLAT", True
    picture = _render(floor + exposures[-1])
    picture = picture[..., :3] + (1 - picture[..., 3:]) * np.array(_BACKDROP) / 255
    scene.display.shading.light, scene.display.shading.show_shadows = "STUDIO", False
    scene.display.shading.show_object_outline, scene.view_settings.exposure = True, 0.9
    mean = sum(_render(shapes) for shapes in exposures) / len(exposures)
    scene.display.shading.show_object_outline, scene.view_settings.exposure = False, 0
    cover = mean[..., 3:] ** 0.6  # a single exposure would be too faint
    picture += cover * (mean[..., :3] / np.maximum(mean[..., 3:], 1e-6) - picture)
    return Image.fromarray((255 * picture).round().clip(0, 255).astype(np.uint8)).reduce(_OVERSAMPLING)


def _render(shapes: list[Any]) -> Array:
    """These shapes alone, with premultiplied alpha."""
    scene = bpy.context.scene
    for one in scene.objects:
        one.hide_render = one not in shapes
    bpy.ops.render.render(write_still=True)
    with Image.open(scene.render.filepath) as file:
        return np.asarray(file.convert("RGBa"), np.float32) / 255


def _below(tube: Mesh) -> Mesh:
    """Squashed into the part that has sunk; rings that are clear of the floor vanish."""
    sunk = tube[..., 2].min(1) < -_SUNK_M
    return np.minimum(tube[sunk], (np.inf, np.inf, -1.1 * _SUNK_M))


def _shape(grids: list[Mesh], colour: Colour, closed: bool = True) -> Any:
    points, faces = [], []
    for one in grids:
        grid = len(points) + np.arange(one[..., 0].size).reshape(one.shape[:2])
        grid = np.c_[grid, grid[:, 0]] if closed else grid
        faces += np.stack([grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]], -1).reshape(-1, 4).tolist()
        points += one.reshape(-1, 3).tolist()
    mesh = bpy.data.meshes.new("Shape")
    mesh.from_pydata(points, [], faces)
    mesh.shade_smooth()
    shape = bpy.data.objects.new("Shape", mesh)
    shape.color = (*colour, 1)
    bpy.context.scene.collection.objects.link(shape)
    return shape
