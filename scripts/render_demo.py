"""Render the README's picture: the demo's walk on the mannequin, before and after Fix Feet.

    python scripts/render_demo.py docs/images/demo.webp

Needs the bpy module and Pillow.
"""

import argparse
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import bpy
import numpy as np
from mathutils import Euler, Vector
from PIL import Image, ImageDraw, ImageFont

from gaitrig.core.character import Character
from gaitrig.core.correct.settings import Settings
from gaitrig.core.figure.mesh.segments import COLOURS
from gaitrig.core.maths.progress import finish
from gaitrig.core.report.comparison.versions import Source, Version
from gaitrig.core.synthetic.demo import demo_motion
from gaitrig.scene.stage.building import build_scene, set_format
from gaitrig.scene.stage.entries import Look, entry_of

PIXELS, GAP, OVERSAMPLING = (420, 440), 6, 2  # of each half
FRAMES, FRAME_MS = range(56, 89), 55  # one stride, so that it loops, at 0.6 of its speed
VIEW, DISTANCE_M, LENS_MM = Euler(np.radians((70, 0, 72))), 7.0, 124
AIM_M = Vector((0, 0.27, 0.82))  # from the floor under the hips
LABELS = (("Before", (200, 40, 30)), ("After Fix Feet", (20, 125, 70)))


def pictures_of(version: Version, still: Path) -> Iterator[Image.Image]:
    """On the stage of `gaitrig compare`, whose floor shows each footprint and turns red where a foot slides."""
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = build_scene([entry_of(version)], Look(labels=False, close_up=False))
    hips, places_m = scene.objects["Take 1 Hips"], []
    layer = scene.view_layers[0]
    layer.update()
    for material, colour in zip(hips.data.materials, COLOURS.values()):
        material.diffuse_color = *(0.7 * part for part in colour[:3]), 1  # the stage is lit brightly
    for frame in (FRAMES.start, FRAMES.stop):
        scene.frame_set(frame)
        places_m.append(hips.evaluated_get(layer.depsgraph).matrix_world.translation * Vector((1, 1, 0)))
    camera = scene.camera
    camera.animation_data_clear()
    camera.rotation_mode, camera.rotation_euler, camera.data.lens = "XYZ", VIEW, LENS_MM
    set_format(scene, "PNG")
    scene.render.resolution_x, scene.render.resolution_y = (OVERSAMPLING * count for count in PIXELS)
    scene.render.filepath, scene.display.render_aa = str(still), "OFF"
    for number, frame in enumerate(FRAMES):
        scene.frame_set(frame)
        aim_m = places_m[0].lerp(places_m[1], number / len(FRAMES)) + AIM_M
        camera.location = aim_m + VIEW.to_quaternion() @ Vector((0, 0, DISTANCE_M))
        with bpy.context.temp_override(scene=scene, view_layer=layer):
            bpy.ops.render.render(write_still=True)
        with Image.open(still) as picture:
            yield picture.convert("RGB").reduce(OVERSAMPLING)


def side_by_side(*halves: Image.Image) -> Image.Image:
    picture = Image.new("RGB", (2 * PIXELS[0] + GAP, PIXELS[1]), "white")
    for left, half, (text, colour) in zip((0, PIXELS[0] + GAP), halves, LABELS):
        picture.paste(half, (left, 0))
        at, font = (left + PIXELS[0] - 16, 12), ImageFont.load_default(24)
        ImageDraw.Draw(picture).text(at, text, colour, font, "ra", stroke_width=0.4)
    return picture


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("picture", type=Path, help="an animated .webp file")
    path = parser.parse_args().picture
    versions = finish(Source(demo_motion(), Settings(), Character(), ()).before_and_after())
    with tempfile.TemporaryDirectory() as folder:
        first, *others = map(side_by_side, *(list(pictures_of(one, Path(folder, "still.png"))) for one in versions))
    first.save(path, save_all=True, append_images=others, duration=FRAME_MS, loop=0, quality=45, method=6)
    os._exit(0)  # Blender as a module can hang on the way out


if __name__ == "__main__":
    main()
