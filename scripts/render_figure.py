"""Render the figure's two bodies from the front and the side, standing and in the demo's walk.

    python scripts/render_figure.py docs/images/figure.png

Needs the bpy module and Pillow.
"""

import argparse
import tempfile
from pathlib import Path

import bpy
import numpy as np
from PIL import Image, ImageDraw

from gaitrig.core.figure.design import Design
from gaitrig.core.figure.figure import Angles, Figure
from gaitrig.core.onto_figure import onto_figure
from gaitrig.core.synthetic.demo import clean_walk
from gaitrig.scene.figure.rig import create_figure
from gaitrig.scene.figure.sliders import set_pose

PIXELS, OVERSAMPLING = (1400, 460), 3
WIDTH_M, FLOOR_M = 6.1, 0.1  # of the picture, and the floor's height in it
BACKDROP, FLOOR = (243, 245, 248), (222, 226, 232)


def stand(design: Design, body: str, pose: Angles, x_m: float, turn_deg: float) -> None:
    owner = create_figure(bpy.context, design, body)
    set_pose(owner, pose, [name for name in Figure.of(design).angles if not name.startswith("root")])
    owner.location = x_m, 0, pose.root_m[0, 2] + pose.pelvis_m[0, 2]
    owner.rotation_euler.z = np.radians(turn_deg)


def photograph(folder: Path) -> Image.Image:
    scene, pixels_m = bpy.context.scene, OVERSAMPLING * PIXELS[0] / WIDTH_M
    scene.render.engine, scene.render.film_transparent = "BLENDER_WORKBENCH", True
    scene.view_settings.view_transform, scene.view_settings.exposure, scene.render.dither_intensity = "Standard", 0.7, 0
    scene.display.render_aa, scene.render.filepath = "OFF", str(folder / "view.png")
    scene.render.resolution_x, scene.render.resolution_y = width, height = [OVERSAMPLING * count for count in PIXELS]
    bpy.ops.object.camera_add(location=(WIDTH_M / 2, -10, height / pixels_m / 2 - FLOOR_M), rotation=(np.pi / 2, 0, 0))
    scene.camera = bpy.context.object
    scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", WIDTH_M
    bpy.ops.render.render(write_still=True)
    picture = Image.new("RGB", (width, height), BACKDROP)
    ImageDraw.Draw(picture).rectangle((0, height - FLOOR_M * pixels_m, width, height), FLOOR)
    with Image.open(scene.render.filepath) as figures:
        picture.paste(figures, mask=figures)
    return picture.reduce(OVERSAMPLING)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("picture", type=Path)
    path = parser.parse_args().picture
    bpy.ops.wm.read_homefile(use_empty=True)
    walk = onto_figure(clean_walk(), Design(), fit_axes=False).angles
    apart = walk.of(("left_hip_flexion", "right_hip_flexion", "left_knee_flexion")) @ (1, -1, -1)  # at heel strike
    stride, at_ease = walk.take(np.array([30 + apart[30:90].argmax()])), Figure.of(Design()).at_ease
    for body, start_m in (("SEGMENTS", 0.45), ("SKIN", 3.45)):
        for pose, x_m, turn_deg in ((at_ease, 0, 0), (at_ease, 0.6, 90), (stride, 1.2, 0), (stride, 2.1, 90)):
            stand(Design(), body, pose, start_m + x_m, turn_deg)
    with tempfile.TemporaryDirectory() as folder:
        photograph(Path(folder)).save(path, optimize=True)


if __name__ == "__main__":
    main()
