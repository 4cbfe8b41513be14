"""What GaitRig adds to Blender: properties' flags, classes and handlers, and redraws.

Each `add_` call leaves on `undo` the step that takes it away again.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import bpy
from bpy.props import BoolProperty

ONCE: Any = {"SKIP_SAVE"}  # each call gets the defaults, not what the last one used
UNSEEN: Any = {"HIDDEN", "SKIP_SAVE"}
FIXED: Any = set()  # no option: these cannot be animated
LOCAL: Any = {"LIBRARY_OVERRIDABLE"}  # a linked character's override keeps its own


def add_classes(undo: ExitStack, *classes: Any) -> None:
    for cls in classes:
        bpy.utils.register_class(cls)
        undo.callback(bpy.utils.unregister_class, cls)


def add_property(undo: ExitStack, owner: type, definition: Any, name: str = "gaitrig") -> None:
    setattr(owner, name, definition)
    undo.callback(delattr, owner, name)


def add_callback(undo: ExitStack, callbacks: Any, function: Callable[..., None]) -> None:
    """`callbacks` is a menu or a list of handlers."""
    callbacks.append(function)
    undo.callback(callbacks.remove, function)


def add_menu_entry(undo: ExitStack, menu: Any, operator: Any, text: str, icon: str = "NONE") -> None:
    add_callback(undo, menu, lambda shown, context: shown.layout.operator(operator.bl_idname, text=text, icon=icon))


def add_forgetting(undo: ExitStack, forget: Callable[[], None], *, at_undo: bool = False) -> None:
    """`forget` drops what is kept in memory about the open file, when another is opened and when GaitRig goes."""
    handlers = bpy.app.handlers
    for event in (handlers.load_pre, *(handlers.undo_post, handlers.redo_post) * at_undo):
        add_callback(undo, event, handlers.persistent(lambda *_: forget()))
    undo.callback(forget)


def cancel_timer(function: Callable[[], float | None]) -> None:
    if bpy.app.timers.is_registered(function):
        bpy.app.timers.unregister(function)


def redraw() -> None:
    manager: Any = bpy.context.window_manager
    for window in () if bpy.app.background else manager.windows:
        for area in window.screen.areas:
            if area.type in ("VIEW_3D", "DOPESHEET_EDITOR"):
                area.tag_redraw()


def switch(name: str, description: str, default: bool = True) -> Any:
    """A property that shows or hides something."""
    return BoolProperty(
        name=name, description=description, default=default, update=lambda _, context: redraw(), options=FIXED
    )


def add_drawing(undo: ExitStack, space: Any, draw: Callable[[], None], stage: str) -> None:
    undo.callback(space.draw_handler_remove, space.draw_handler_add(draw, (), "WINDOW", stage), "WINDOW")


def is_running(*prefixes: str) -> bool:
    """Whether a modal operator runs whose id starts with one of these, as a drag's starts with TRANSFORM_OT."""
    manager: Any = bpy.context.window_manager
    return any(one.bl_idname.startswith(prefixes) for window in manager.windows for one in window.modal_operators)
