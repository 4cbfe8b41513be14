"""Render a take before and after Fix Feet, with a multiple exposure of every step.

    python scripts/render_demo.py docs/images/demo.png
    python scripts/render_demo.py sheet.png walk.bvh run.bvh

With no BVH file it renders the demo. Needs the bpy module and Pillow. Both rows expose the same frames: those in
which a foot is planted and at its flattest. What lies below the floor is red.
"""

import argparse
import tempfile
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import bpy
import numpy as np
from PIL import Image, ImageDraw, ImageFont
from render_shapes import figure, shoe
from render_stage import Colour, View, add, photograph, set_stage

import gaitrig
from gaitrig.core.analysis import Analysis, examine
from gaitrig.core.body.body import track
from gaitrig.core.body.mapping import map_body
from gaitrig.core.gait.contacts import FEET
from gaitrig.core.gait.tracks import BALL, Tracks
from gaitrig.core.kinematics import world_positions_m
from gaitrig.core.motion import Motion
from gaitrig.core.rotations import UP, Array, norm, unit
from gaitrig.core.steps import finish
from gaitrig.scene.jobs import keyed_channels
from gaitrig.scene.reading import read
from gaitrig.scene.subject import Subject

STEPS, EXPOSURES = 5, 5
FLAT_RAD = np.radians(3)
WIDE, CLOSE, GAP = (860, 400), (534, 400), 6  # pixels
COLOURS = {"Before": (0.95, 0.5, 0.03), "After": (0.01, 0.42, 0.3)}
SKIN = (0.16, 0.22, 0.34)

Step = tuple[int, Array]  # the side, and the frames to expose


def before_and_after(path: Path | None) -> tuple[Motion, Motion]:
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    scene.render.fps = 30
    if path:
        bpy.ops.gaitrig.import_bvh(filepath=str(path.resolve()), use_file_rate=True)
    else:
        bpy.ops.gaitrig.demo()
    bpy.ops.gaitrig.fix_feet()
    motions = []
    for show in ("BEFORE", "AFTER"):
        bpy.ops.gaitrig.compare(show=show)
        subject = Subject.of(bpy.context.object)
        motions.append(read(subject.owner, keyed_channels(subject, subject.playing, scene), scene).motion)
    return motions[0], motions[1]


def steps_of(analysis: Analysis, fixed: Tracks) -> list[Step]:
    steps = []
    for contact in analysis.contacts:
        side = FEET.index(contact.effector)
        frames = np.arange(fixed.frames)[contact.frames(fixed.frame_time_s, fixed.frames)]
        tilt_rad = np.arccos(np.clip(fixed.ups[frames, side, 2], -1, 1))
        flat = frames[tilt_rad < tilt_rad.min() + FLAT_RAD]
        steps.append((side, flat[np.linspace(0, len(flat) - 1, EXPOSURES).round().astype(int)]))
    if not steps:
        raise SystemExit("No foot rests on the ground in this take, so there is nothing to show.")
    return steps


def places_m(tracks: Tracks, steps: list[Step]) -> Array:
    return np.array([tracks.soles_m[frames, side].mean((0, 1)) for side, frames in steps]) * (1, 1, 0)


def worst_step(tracks: Tracks, steps: list[Step]) -> int:
    """The one that slides and sinks the most."""
    balls = [tracks.soles_m[frames, side, BALL] for side, frames in steps]
    return int(np.argmax([norm(ball[-1] - ball[0]) + 3 * max(0, -ball[:, 2].min()) for ball in balls]))


def rows(path: Path | None, folder: Path) -> Iterator[Image.Image]:
    motions = before_and_after(path)
    analysis = finish(examine(motions[0], map_body(motions[0]), (), "auto"))
    body, floor_m = analysis.body, analysis.ground.height_m * UP
    before, after = (track(motion, body).shifted(np.tile(-floor_m, (motion.frames, 1))) for motion in motions)
    steps, size = steps_of(analysis, after), after.size
    start = max(0, min(worst_step(before, steps) - STEPS // 2, len(steps) - STEPS))
    steps = steps[start : start + STEPS]
    worst = worst_step(before, steps)
    first, last = places_m(after, steps)[[0, -1]]
    ahead = unit(last - first + (0, -1e-6, 0))
    heel, ball = after.soles_m[steps[worst][1][0], steps[worst][0], :2]
    width_m = max(4.7 * size, norm(np.ptp(places_m(before, steps), axis=0)) + 1.3 * size)

    for (label, colour), motion, tracks in zip(COLOURS.items(), motions, (before, after)):
        joints_m, places = world_positions_m(motion) - floor_m, places_m(tracks, steps)
        middle = (places.min(0) + places.max(0)) / 2
        floor = set_stage(middle, ahead)
        figures = []
        for side, frames in steps[::2]:
            frame = frames[EXPOSURES // 2]
            figures += add([*figure(joints_m[frame], body.parts, size), shoe(tracks, frame, 1 - side)], SKIN)
        prints = [[add([shoe(tracks, frame, side)], colour) for frame in frames] for side, frames in steps]
        wide = View(middle + 0.8 * size * UP, ahead, width_m, 15, WIDE)
        close = View(places[worst] + 0.065 * size * UP, unit((ball - heel) * (1, 1, 0)), 0.5 * size, 9, CLOSE)
        left = photograph(folder, wide, floor, [[*figures, *chain(*shoes)] for shoes in zip(*prints)])
        right = photograph(folder, close, floor, prints[worst])
        yield labelled(left, right, label, path.name if path else "", colour)


def labelled(wide: Image.Image, near: Image.Image, label: str, name: str, colour: Colour) -> Image.Image:
    row = Image.new("RGB", (WIDE[0] + GAP + CLOSE[0], WIDE[1]), "white")
    row.paste(wide)
    row.paste(near, (WIDE[0] + GAP, 0))
    draw, ink = ImageDraw.Draw(row), tuple(round(225 * part**0.4545) for part in colour)
    draw.text((20, 12), label, ink, ImageFont.load_default(34), stroke_width=0.6)
    small = ImageFont.load_default(19)
    draw.text((20, 54), name, "#333c4a", small)
    draw.text((WIDE[0] + GAP + 18, 16), "One step, five exposures. Red is below the floor.", "#333c4a", small)
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("picture", type=Path, help="the PNG file to write")
    parser.add_argument("takes", type=Path, nargs="*", help="BVH files (default: the demo)")
    args = parser.parse_args()
    gaitrig.register()
    with tempfile.TemporaryDirectory() as folder:
        made = [row for path in args.takes or [None] for row in rows(path, Path(folder))]
    sheet = Image.new("RGB", (made[0].width, len(made) * (WIDE[1] + GAP) - GAP), "white")
    for index, row in enumerate(made):
        sheet.paste(row, (0, index * (WIDE[1] + GAP)))
    sheet.save(args.picture, optimize=True)
    gaitrig.unregister()


if __name__ == "__main__":
    main()
