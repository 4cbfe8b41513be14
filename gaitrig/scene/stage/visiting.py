"""Going to a comparison's scene, and back. The 3D views follow, however the scene is changed."""

from __future__ import annotations

import json
import math
from contextlib import ExitStack
from typing import Any

import bpy

from .. import compat
from ..registry import add_callback

_VIEWS = "gaitrig_views"  # on a screen that shows a comparison: its 3D views' settings from before. Undo spares screens
_CHANGED = {
    "shading": ("type",),
    "region_3d": ("view_perspective", "view_camera_zoom", "view_camera_offset"),
    "overlay": ("show_overlays",),
}


def enter(context: Any, scene: Any) -> None:
    scene.gaitrig_compare.origin = context.scene
    _go_to(context, scene)


def leave(context: Any, *, delete: bool) -> None:
    scene = context.scene
    _go_to(context, scene.gaitrig_compare.origin)
    if delete:
        remove(scene)


def remove(scene: Any) -> None:
    bpy.data.batch_remove(list(_own_data(scene)))


def _go_to(context: Any, scene: Any) -> None:
    if window := compat.window_of(context):
        window.scene = scene
        _follow()


@bpy.app.handlers.persistent  # type: ignore[misc, unused-ignore]
def _follow(*_: Any) -> None:
    for window in (window for manager in bpy.data.window_managers for window in manager.windows):
        screen: Any = window.screen
        scene: Any = window.scene
        if not screen or bool(scene.gaitrig_compare.origin) == (_VIEWS in screen):
            continue
        areas = [area for area in screen.areas if area.type == "VIEW_3D"]
        if _VIEWS in screen:
            for area, settings in zip(areas, json.loads(screen.pop(_VIEWS))):
                for part, name, value in settings:
                    setattr(getattr(area.spaces.active, part), name, value)
                view = area.spaces.active.region_3d
                if view.view_perspective == "CAMERA" and not scene.camera:  # Blender 5 enters it before we look
                    view.view_perspective = "PERSP"
        else:
            screen[_VIEWS] = json.dumps([_settings(area.spaces.active) for area in areas], default=list)
            for area in areas:
                _show(area, scene)


def _settings(space: Any) -> list[tuple[str, str, Any]]:
    return [(part, name, getattr(getattr(space, part), name)) for part, names in _CHANGED.items() for name in names]


def _show(area: Any, scene: Any) -> None:
    """Through the camera, as it renders, and as large as fits beside the sidebar."""
    space, view = area.spaces.active, area.spaces.active.region_3d
    space.shading.type, space.overlay.show_overlays = "RENDERED", False  # Solid would ignore the scene's exposure
    view.view_perspective = "CAMERA"
    regions = {region.type: region for region in area.regions}
    width, height = max(regions["WINDOW"].width, 1), max(regions["WINDOW"].height, 1)
    preferences: Any = bpy.context.preferences
    left, right = (regions[kind].width * preferences.system.use_region_overlap for kind in ("TOOLS", "UI"))
    shape = scene.render.resolution_x / scene.render.resolution_y
    share = max(min(0.97 * (width - left - right), 0.88 * height * shape) / max(width, height), 0.2)
    view.view_camera_zoom = 50 * (2 * math.sqrt(share) - math.sqrt(2))  # Blender's own scale
    view.view_camera_offset = (right - left) / (4 * share * width), 0


def _own_data(scene: Any) -> set[Any]:
    """The scene, and all that only it uses."""
    data: Any = bpy.data
    users, own = data.user_map(), {scene}
    while reached := {
        one
        for one, theirs in users.items()
        if one not in own and theirs & own and not one.use_fake_user and not isinstance(one, bpy.types.Scene)
    }:
        own |= reached
    while shared := {one for one in own - {scene} if users[one] - own}:
        own -= shared
    return own


def register(undo: ExitStack) -> None:
    handlers = bpy.app.handlers
    for callbacks in (handlers.undo_post, handlers.redo_post, handlers.depsgraph_update_post):
        add_callback(undo, callbacks, _follow)
