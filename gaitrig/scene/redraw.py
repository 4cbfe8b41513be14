"""Asking for the editors that show GaitRig's state to be drawn again."""

from __future__ import annotations

from typing import Any

import bpy


def redraw() -> None:
    manager: Any = bpy.context.window_manager
    for window in () if bpy.app.background else manager.windows:
        for area in window.screen.areas:
            if area.type in ("VIEW_3D", "DOPESHEET_EDITOR"):
                area.tag_redraw()
