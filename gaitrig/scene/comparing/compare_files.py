"""A comparison as a file, for the command line."""

from __future__ import annotations

import math
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...core.formats.files import write_atomically
from ...core.maths.rotations import Array
from ...core.report.comparison.versions import Version
from ...core.report.gif import gif
from ..animation.timing import frame_time_s
from ..stage import Look, build_scene, render, save
from .versions import entry_of

_MOST_GIF_FPS, _PALETTE_FRAMES = 20, 8


def write(
    versions: Sequence[Version],
    look: Look,
    path: Path,
    size: tuple[int, int],
    time_s: float | None,
    on_frame: Callable[[int, int], None],
) -> None:
    """For a Blender that is about to end. `time_s` is the moment that a picture shows, and that a scene opens on."""
    scene: Any = build_scene([entry_of(one) for one in versions], look, "Comparison")
    frames = range(scene.frame_start, scene.frame_end + 1)
    frame = None if time_s is None else frames[min(round(time_s / frame_time_s(scene)), len(frames) - 1)]
    if path.suffix == ".blend":
        scene.render.resolution_x, scene.render.resolution_y = size
        scene.frame_current = frames[0] if frame is None else frame
        save(scene, path)
    elif path.suffix == ".gif":
        _write_gif(scene, frames, path, size, on_frame)
    else:
        if path.suffix == ".mp4":
            bpy.app.handlers.render_post.append(lambda *_: on_frame(scene.frame_current - frames[0] + 1, len(frames)))
        render(scene, path, frame=frame, size=size)


def _write_gif(
    scene: Any, frames: range, path: Path, size: tuple[int, int], on_frame: Callable[[int, int], None]
) -> None:
    frames = frames[:: math.ceil(1 / frame_time_s(scene) / _MOST_GIF_FPS - 0.01)]
    with tempfile.TemporaryDirectory() as folder:
        stills = [Path(folder, f"{frame}.png") for frame in frames]
        for number, (frame, still) in enumerate(zip(frames, stills), 1):
            render(scene, still, frame=frame, size=size)
            on_frame(number, len(frames))
        samples = np.stack([_pixels(still) for still in stills[:: math.ceil(len(stills) / _PALETTE_FRAMES)]])
        write_atomically(path, gif(map(_pixels, stills), samples, frames.step * frame_time_s(scene)))


def _pixels(path: Path) -> Array:
    image: Any = bpy.data.images.load(str(path))
    width, height = image.size
    values = np.empty(height * width * 4, np.float32)
    image.pixels.foreach_get(values)
    bpy.data.images.remove(image)
    return (255 * values.reshape(height, width, 4)[::-1, :, :3]).round().astype(np.uint8)
