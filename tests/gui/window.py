"""A mouse, a keyboard and eyes for a script inside the `blender` program. Each `yield` lets Blender take a turn."""

import os
import struct
import sys
import time
import traceback
from pathlib import Path

import bpy
import numpy as np

_PATIENCE_S = 120
_STEP_PX = 12  # a button is 20 high


def window():
    return bpy.context.window_manager.windows[0]


def area(kind="VIEW_3D"):
    return next(one for one in window().screen.areas if one.type == kind)


def region(kind="WINDOW", of="VIEW_3D"):
    return next(one for one in area(of).regions if one.type == kind)


def inside(kind="WINDOW", of="VIEW_3D"):
    return bpy.context.temp_override(window=window(), area=area(of), region=region(kind, of))


def until(holds, what):
    """Nothing waits for a set time, which a busy machine would outlast."""
    end = time.monotonic() + _PATIENCE_S
    while not holds():
        assert time.monotonic() < end, f"waited in vain until {what}"
        yield


def send(key, value, at, **held):
    window().event_simulate(key, value, x=at[0], y=at[1], **held)
    yield  # handled
    yield  # drawn


def press(key, at=None, **held):
    """Over the middle of the 3D view, unless told where."""
    at = at or (region().x + region().width // 2, region().y + region().height // 2)
    yield from send("MOUSEMOVE", "NOTHING", at)
    yield from send(key, "PRESS", at, **held)
    yield from send(key, "RELEASE", at, **held)


def drag(start, end, midway=lambda: None, steps=4, key="LEFTMOUSE"):
    """`midway` is called while the button is still down. With another `key`, that is pressed before it is let go."""
    yield from send("MOUSEMOVE", "NOTHING", start)
    yield from send("LEFTMOUSE", "PRESS", start)
    for at in np.linspace(start, end, steps + 1).round().astype(int).tolist()[1:]:
        yield from send("MOUSEMOVE", "NOTHING", at)
    midway()
    if key != "LEFTMOUSE":
        yield from send(key, "PRESS", end)
        yield from send(key, "RELEASE", end)
    yield from send("LEFTMOUSE", "RELEASE", end)


def find_field(path):
    """Where the sidebar shows the property whose data path ends so."""
    side = region("UI")
    for y in range(side.y + side.height - _STEP_PX, side.y, -_STEP_PX):
        yield from send("MOUSEMOVE", "NOTHING", at := (side.x + side.width // 3, y))
        with inside("UI"):
            if bpy.ops.ui.copy_data_path_button.poll():
                bpy.ops.ui.copy_data_path_button(full_path=True)
                if bpy.context.window_manager.clipboard.endswith(path):
                    return at
    raise AssertionError(f"the sidebar does not show {path}")


def click(operator):
    """Run the mouse down the sidebar, asking Blender what it is over, and click the operator's button."""
    side = region("UI")
    rows = range(side.y + side.height - _STEP_PX, side.y, -_STEP_PX)
    for at in ((side.x + thirds * side.width // 3, y) for y in rows for thirds in (1, 2)):
        yield from send("MOUSEMOVE", "NOTHING", at)
        if _command_under_mouse().startswith(f"bpy.ops.{operator}("):
            yield from press("LEFTMOUSE", at)
            return
    raise AssertionError(f"the sidebar shows no enabled button for {operator}")


def _command_under_mouse():
    with inside("UI"):
        if not bpy.ops.ui.copy_python_command_button.poll():
            return ""
        bpy.ops.ui.copy_python_command_button()
        return bpy.context.window_manager.clipboard


def screen(folder):
    """(height, width, 3) from the bottom up, out of Xvfb's memory: Blender's own screenshot is black there."""
    dump = (Path(folder) / "Xvfb_screen0").read_bytes()
    header = struct.unpack(">25I", dump[:100])
    start, width, height, row_bytes = header[0] + 12 * header[19], header[4], header[5], header[12]
    return np.frombuffer(dump, np.uint8, height * row_bytes, start).reshape(height, -1, 4)[::-1, :width, 2::-1]


def save(pixels, path):
    image = bpy.data.images.new("Screenshot", pixels.shape[1], pixels.shape[0])
    image.pixels.foreach_set(np.dstack([pixels / 255, np.ones(pixels.shape[:2])]).astype(np.float32).ravel())
    image.filepath_raw, image.file_format = str(path), "PNG"
    image.save()
    bpy.data.images.remove(image)


def play(steps, folder):
    """Quit Blender when the steps end. If one fails, leave a screenshot and status 1."""

    def turn():
        try:
            next(steps)
        except StopIteration:
            with inside():
                bpy.ops.wm.quit_blender()
            return None
        except Exception:
            try:
                traceback.print_exc()
                save(screen(folder), Path(folder) / "failed.png")
                sys.stderr.flush()
            finally:
                os._exit(1)
        return 0.02

    bpy.app.timers.register(turn, persistent=True)
