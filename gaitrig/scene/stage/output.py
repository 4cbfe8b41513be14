"""A stage as a picture, a video or a .blend file."""

from __future__ import annotations

import ctypes
import math
import os
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Scene

from ...core.errors import FormatError, GaitRigError
from ...core.formats.files import StrPath, check_writable, scratch_folder, write_atomically
from ...core.maths.rotations import Array
from ...core.report.comparison.cameras import HALF_HEIGHT, HALF_WIDTH
from ...core.report.comparison.versions import Version
from ...core.report.gif import gif
from ..animation.timing import frame_time_s
from .building import SIZE, build_scene, set_format
from .entries import Look, entry_of

_LEAST_PIXELS, _MOST_PIXELS = 16, 8192
_INSTEAD = "Save a .blend file instead, and render that"
_FURNISHING_S = 120
_MOST_GIF_FPS, _PALETTE_FRAMES = 20, 8


def render(
    scene: Scene,
    path: StrPath,
    *,
    frame: int | None = None,
    size: tuple[int, int] = SIZE,
    frames: tuple[int, int] | None = None,
) -> None:
    """A .png of `frame` (default: two thirds through), or an .mp4 of `frames`, first and last (default: all)."""
    own: Any = scene
    suffix, source = Path(path).suffix.lower(), os.fspath(path)
    if suffix not in (".png", ".mp4"):
        raise FormatError("this is neither a picture nor a video", "End the name in .png or .mp4", source=source)
    is_video, start, end = suffix == ".mp4", scene.frame_start, scene.frame_end
    if not all(_LEAST_PIXELS <= count <= _MOST_PIXELS and not (is_video and count % 2) for count in size):
        remedy = f"Give {'even ' * is_video}sides from {_LEAST_PIXELS} to {_MOST_PIXELS} pixels"
        raise GaitRigError(f"it cannot be {size[0]} by {size[1]}", remedy, source=source)
    still = start + 2 * (end - start) // 3 if frame is None else frame
    first, last = (frames or (start, end)) if is_video else (still, still)
    if not start <= first <= last <= end:
        asked = f"frame {first}" if first == last else f"frames {first} to {last}"
        raise GaitRigError(f"the scene has no {asked}", f"Choose from {start} to {end}", source=source)
    check_writable(path)
    _check_drawing()
    with ExitStack() as undo:
        draft = undo.enter_context(scratch_folder()) / f"draft{suffix}"

        def set_for_now(owner: Any, **values: Any) -> None:
            for name, value in values.items():
                undo.callback(setattr, owner, name, getattr(owner, name))
                setattr(owner, name, value)

        undo.callback(set_format, own, own.render.image_settings.file_format)
        set_format(own, "FFMPEG" if is_video else "PNG")
        set_for_now(
            own.render, filepath=str(draft), resolution_x=size[0], resolution_y=size[1], resolution_percentage=100
        )
        wider = size[0] / size[1] > HALF_WIDTH / HALF_HEIGHT
        set_for_now(own.camera.data, sensor_fit="VERTICAL" if wider else "HORIZONTAL")
        set_for_now(own, frame_current=first, frame_start=first, frame_end=last)
        if not is_video:
            set_for_now(own.display, render_aa="5")
        try:
            # The operator's own `scene` would render the frame that the user's scene is on.
            with bpy.context.temp_override(scene=scene, view_layer=scene.view_layers[0]):
                done: Any = bpy.ops.render.render(animation=is_video, write_still=not is_video)
        except RuntimeError as error:
            raise GaitRigError(f"Blender cannot render it ({str(error).strip()})", _INSTEAD, source=source) from None
        if "FINISHED" not in done or not draft.is_file():
            raise GaitRigError("the render was stopped", _INSTEAD, source=source)
        write_atomically(path, _pieces(draft))


def save(scene: Scene, path: StrPath) -> None:
    """The scene alone, with none of the open file's other data."""
    check_writable(path)
    with scratch_folder() as folder:
        draft = folder / "draft.blend"
        bpy.data.libraries.write(str(draft), {scene}, compress=True)
        write_atomically(path, _pieces(_furnished(draft)))


def _furnished(bare: Path) -> Path:
    """A second Blender adds windows that look through the camera. If none starts, the bare file still opens."""
    whole, blender = bare.with_name("whole.blend"), bpy.app.binary_path
    start = [blender, "--background", "--factory-startup", "--python"] if blender else [sys.executable, "-P"]
    command = [*start, str(Path(__file__).with_name("furnish.py")), "--", str(bare), str(whole)]
    quiet = subprocess.DEVNULL  # on Windows, reading its output would take a thread
    with suppress(OSError, subprocess.SubprocessError):
        subprocess.run(command, stdin=quiet, stdout=quiet, stderr=quiet, timeout=_FURNISHING_S, check=True)
    return whole if whole.is_file() else bare


def _pieces(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(lambda: file.read(1 << 20), b"")


def _check_drawing() -> None:
    """Blender would end the whole process."""
    if sys.platform == "linux" and bpy.app.background:
        try:
            ctypes.CDLL("libEGL.so.1")
        except OSError:
            remedy = "Install it (on Debian, libegl1 and libgl1-mesa-dri), or save a .blend file"
            raise GaitRigError("rendering with no screen needs the EGL library", remedy) from None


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
    with scratch_folder() as folder:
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
