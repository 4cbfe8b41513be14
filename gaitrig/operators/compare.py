"""Building a comparison's scene, and leaving it."""

# Blender declares properties as annotations.
# mypy: disable-error-code="valid-type"

from contextlib import ExitStack
from typing import Any

from bpy.props import BoolProperty
from bpy.types import Operator

from ..core.maths.progress import Steps
from ..scene.animation.timing import LEAVE_TWEAK
from ..scene.armature.subject import armature_of
from ..scene.fix.options import GroundName, GroundOptions, KeepPath
from ..scene.outcome import Outcome
from ..scene.registry import ONCE, add_classes
from ..scene.stage import compare_takes, visiting
from ..scene.stage.compare_settings import CompareOptions
from .job import Job, OnArmature, allowed


class GAITRIG_OT_compare_scene(CompareOptions, GroundOptions, KeepPath, GroundName, OnArmature, Job, Operator):
    """Build a new scene that shows them together, ready to play or render. This scene stays as it is"""

    bl_idname = "gaitrig.compare_scene"
    bl_label = "Build Comparison"
    bl_options = {"UNDO"}
    changes = False

    @classmethod
    def lack(cls, context: Any, owner: Any) -> str | None:
        return LEAVE_TWEAK if owner.animation_data.use_tweak_mode else None

    def steps(self, context: Any) -> Steps[Outcome]:
        return compare_takes.compare(context, armature_of(context), self)


class GAITRIG_OT_leave_comparison(Operator):
    """Go back to the scene that this comparison was built from"""

    bl_idname = "gaitrig.leave_comparison"
    bl_label = "Back to My Scene"
    bl_options = {"UNDO"}

    delete: BoolProperty(name="Delete", description="Also delete the comparison's scene", options=ONCE)

    @classmethod
    def poll(cls, context: Any) -> bool:
        reason = "This scene is not a comparison. Press Build Comparison first"
        return allowed(cls, None if context.scene.gaitrig_compare.origin else reason)

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return "Go back, and delete this scene with all that is in it" if properties.delete else ""

    def execute(self, context: Any) -> Any:
        visiting.leave(context, delete=self.delete)
        return {"FINISHED"}


def register(undo: ExitStack) -> None:
    add_classes(undo, GAITRIG_OT_compare_scene, GAITRIG_OT_leave_comparison)
    visiting.register(undo)
