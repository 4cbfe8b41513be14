"""Previewing and baking the blend of the listed clips."""

# Blender declares properties as annotations.
# mypy: disable-error-code="valid-type"

from contextlib import ExitStack
from typing import Any

import bpy
from bpy.types import Operator

from ..core.maths.progress import Steps
from ..scene.edit import blend, blend_preview
from ..scene.flags import ONCE
from ..scene.outcome import Outcome
from ..scene.registry import add_classes
from .edit import OnList
from .polls import allowed
from .reduce import Baking
from .reporting import Reporting


class GAITRIG_OT_blend(Baking, OnList, Operator):
    """Make a new action of the list's clips, mixed step for step as the sliders say, with the feet planted"""

    bl_idname = "gaitrig.blend"
    bl_label = "Bake Blend"

    frames: blend.length_property(ONCE)

    def edit(self, context: Any, owner: Any, actions: list[Any]) -> Steps[Outcome]:
        return blend.bake(context, owner, actions, self.frames)


class GAITRIG_OT_start_blend(OnList, Operator):
    """Play the blend on the armature, and follow the sliders. Its own action comes back at Stop"""

    bl_idname = "gaitrig.start_blend"
    bl_label = "Start"
    bl_options = {"UNDO"}

    def edit(self, context: Any, owner: Any, actions: list[Any]) -> Steps[Outcome]:
        outcome = yield from blend_preview.start_steps(context, owner, actions)
        if context.screen and not bpy.app.background and not context.screen.is_animation_playing:
            bpy.ops.screen.animation_play()
        return outcome


class GAITRIG_OT_stop_blend(Reporting, Operator):
    """End the preview, and give the armature its own action back"""

    bl_idname = "gaitrig.stop_blend"
    bl_label = "Stop"
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return allowed(
            cls, None if blend_preview.running(context.scene) else "No preview is running. Press Start first"
        )

    def run(self, context: Any) -> Outcome:
        if context.screen and context.screen.is_animation_playing:
            bpy.ops.screen.animation_cancel(restore_frame=False)
        return blend_preview.stop()


def register(undo: ExitStack) -> None:
    blend.register(undo)
    add_classes(undo, GAITRIG_OT_blend, GAITRIG_OT_start_blend, GAITRIG_OT_stop_blend)
