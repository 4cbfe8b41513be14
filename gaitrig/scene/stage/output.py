"""A stage as a picture, a film or a .blend file."""

from __future__ import annotations

import ctypes
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Scene

from ...core.errors import FormatError, GaitRigError
from ...core.formats.files import StrPath, check_writable, write_atomically
from ...core.report.comparison.cameras import HALF_HEIGHT, HALF_WIDTH
from .. import compat

SIZE = (1280, 720)
_LEAST_PIXELS, _MOST_PIXELS = 16, 8192
_INSTEAD = "Save a .blend file instead, and render that"
_FURNISHING_S = 120
_FURNISH = """
import os, sys, bpy
bpy.ops.wm.open_mainfile(filepath=sys.argv[-2], load_ui=False, use_scripts=False)
for space in (area.spaces.active for screen in bpy.data.screens for area in screen.areas if area.type == "VIEW_3D"):
    space.shading.type, space.overlay.show_overlays = "RENDERED", False
    space.region_3d.view_perspective, space.region_3d.view_camera_zoom = "CAMERA", 25
bpy.ops.wm.save_as_mainfile(filepath=sys.argv[-1], compress=True)
os._exit(0)
"""


def set_up(scene: Any) -> None:
    """Workbench, which without a GPU is many times quicker than Cycles or EEVEE, set to render a film."""
    settings, shading = scene.render, scene.display.shading
    settings.engine, settings.dither_intensity, settings.filepath = "BLENDER_WORKBENCH", 0, "//compare_"
    settings.resolution_x, settings.resolution_y, settings.resolution_percentage = *SIZE, 100
    scene.view_settings.view_transform, scene.view_settings.exposure = "Standard", 1.35
    shading.light, shading.color_type, shading.show_backface_culling = "STUDIO", "TEXTURE", True
    scene.display.render_aa, scene.sync_mode = "FXAA", "FRAME_DROP"
    scene.world = bpy.data.worlds.new("Backdrop")
    scene.world.color = 0.75, 0.76, 0.78
    _set_format(scene, "FFMPEG")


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
        raise FormatError("this is neither a picture nor a film", "End the name in .png or .mp4", source=source)
    is_film, start, end = suffix == ".mp4", scene.frame_start, scene.frame_end
    if not all(_LEAST_PIXELS <= count <= _MOST_PIXELS and not (is_film and count % 2) for count in size):
        remedy = f"Give {'even ' * is_film}sides from {_LEAST_PIXELS} to {_MOST_PIXELS} pixels"
        raise GaitRigError(f"it cannot be {size[0]} by {size[1]}", remedy, source=source)
    still = start + 2 * (end - start) // 3 if frame is None else frame
    first, last = (frames or (start, end)) if is_film else (still, still)
    if not start <= first <= last <= end:
        asked = f"frame {first}" if first == last else f"frames {first} to {last}"
        raise GaitRigError(f"the scene has no {asked}", f"Choose from {start} to {end}", source=source)
    check_writable(path)
    _check_drawing()
    with ExitStack() as undo:
        draft = Path(undo.enter_context(tempfile.TemporaryDirectory())) / f"draft{suffix}"

        def set_for_now(owner: Any, **values: Any) -> None:
            for name, value in values.items():
                undo.callback(setattr, owner, name, getattr(owner, name))
                setattr(owner, name, value)

        undo.callback(_set_format, own, own.render.image_settings.file_format)
        _set_format(own, "FFMPEG" if is_film else "PNG")
        set_for_now(
            own.render, filepath=str(draft), resolution_x=size[0], resolution_y=size[1], resolution_percentage=100
        )
        wider = size[0] / size[1] > HALF_WIDTH / HALF_HEIGHT
        set_for_now(own.camera.data, sensor_fit="VERTICAL" if wider else "HORIZONTAL")
        set_for_now(own, frame_current=first, frame_start=first, frame_end=last)
        if not is_film:
            set_for_now(own.display, render_aa="5")
        try:
            # The operator's own `scene` would render the frame that the user's scene is on.
            with bpy.context.temp_override(scene=scene, view_layer=scene.view_layers[0]):
                done: Any = bpy.ops.render.render(animation=is_film, write_still=not is_film)
        except RuntimeError as error:
            raise GaitRigError(f"Blender cannot render it ({str(error).strip()})", _INSTEAD, source=source) from None
        if "FINISHED" not in done or not draft.is_file():
            raise GaitRigError("the render was stopped", _INSTEAD, source=source)
        write_atomically(path, _pieces(draft))


def save(scene: Scene, path: StrPath) -> None:
    """The scene alone, with none of the open file's other data."""
    check_writable(path)
    with tempfile.TemporaryDirectory() as folder:
        draft = Path(folder) / "draft.blend"
        bpy.data.libraries.write(str(draft), {scene}, compress=True)
        write_atomically(path, _pieces(_furnished(draft)))


def _furnished(bare: Path) -> Path:
    """A second Blender adds windows that look through the camera. If none starts, the bare file still opens."""
    whole, blender = bare.with_name("whole.blend"), bpy.app.binary_path
    start = [blender, "--background", "--factory-startup", "--python-expr"] if blender else [sys.executable, "-c"]
    with suppress(OSError, subprocess.SubprocessError):
        command = [*start, _FURNISH, "--", str(bare), str(whole)]
        subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_FURNISHING_S, check=True)
    return whole if whole.is_file() else bare


def _pieces(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(lambda: file.read(1 << 20), b"")


def _set_format(scene: Any, kind: str) -> None:
    image = scene.render.image_settings
    compat.set_file_format(image, kind)
    image.color_mode = "RGB"
    if kind == "FFMPEG":  # choosing it can reset these
        film = scene.render.ffmpeg
        film.format, film.codec, film.constant_rate_factor, film.audio_codec = "MPEG4", "H264", "HIGH", "NONE"


def _check_drawing() -> None:
    """Blender would end the whole process."""
    if sys.platform == "linux" and bpy.app.background:
        try:
            ctypes.CDLL("libEGL.so.1")
        except OSError:
            remedy = "Install it (on Debian, libegl1 and libgl1-mesa-dri), or save a .blend file"
            raise GaitRigError("rendering with no screen needs the EGL library", remedy) from None
