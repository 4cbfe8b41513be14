"""A script for a Blender of its own: saves a bare .blend file again, with windows that look through the camera."""

import os
import sys
from typing import Any

import bpy

if __name__ == "__main__":
    bpy.ops.wm.open_mainfile(filepath=sys.argv[-2], load_ui=False, use_scripts=False)
    for area in (area for screen in bpy.data.screens for area in screen.areas if area.type == "VIEW_3D"):
        space: Any = area.spaces.active
        space.shading.type, space.overlay.show_overlays = "RENDERED", False
        space.region_3d.view_perspective, space.region_3d.view_camera_zoom = "CAMERA", 25
    bpy.ops.wm.save_as_mainfile(filepath=sys.argv[-1], compress=True)
    os._exit(0)  # Blender can hang on the way out
