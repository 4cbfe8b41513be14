"""Detecting, fixing and comparing."""

# Blender declares properties as annotations.
# mypy: disable-error-code="valid-type"

from contextlib import ExitStack
from typing import Any

from bpy.props import EnumProperty, IntProperty
from bpy.types import Operator

from ..core.maths.progress import Steps
from ..scene.armature.subject import Subject, armature_of
from ..scene.fix import feet
from ..scene.fix.choices import FixOptions, GroundName, GroundOptions
from ..scene.flags import ONCE
from ..scene.outcome import Outcome
from ..scene.registry import add_classes
from .job import Job
from .polls import OnArmature
from .reduce import Baking
from .reporting import Reporting


class GAITRIG_OT_detect_contacts(GroundOptions, GroundName, OnArmature, Job, Operator):
    """Find where each foot and hand touches the floor. Contacts that you have edited are kept"""

    bl_idname = "gaitrig.detect_contacts"
    bl_label = "Detect Contacts"
    bl_options = {"REGISTER", "UNDO"}

    def steps(self, context: Any) -> Steps[Outcome]:
        return feet.detect(context, armature_of(context), self)


class GAITRIG_OT_fix_feet(FixOptions, GroundName, OnArmature, Baking, Job, Operator):
    """Make a new action in which planted feet neither slide nor sink. Always starts from the original, which is kept"""

    bl_idname = "gaitrig.fix_feet"
    bl_label = "Fix Feet"
    bl_options = {"REGISTER", "UNDO"}
    swaps_action = True

    def steps(self, context: Any) -> Steps[Outcome]:
        return feet.fix(context, armature_of(context), self)


class GAITRIG_OT_compare(OnArmature, Reporting, Operator):
    """Flip between the original action and the fixed one"""

    bl_idname = "gaitrig.compare"
    bl_label = "Before / After"
    bl_options = {"UNDO"}
    swaps_action = True

    show: EnumProperty(
        name="Show",
        description="Which action to play",
        items=[
            ("TOGGLE", "Toggle", "Play the other action"),
            ("BEFORE", "Before", "Play the original action"),
            ("AFTER", "After", "Play the fixed action"),
        ],
        options=ONCE,
    )

    @classmethod
    def lack(cls, context: Any, owner: Any) -> str | None:
        return None if Subject.of(owner).fixed else "Press Fix Feet first"

    def run(self, context: Any) -> None:
        subject = Subject.of(armature_of(context))
        subject.show(fixed=not subject.shows_fixed if self.show == "TOGGLE" else self.show == "AFTER")


class GAITRIG_OT_go_to_frame(Operator):
    """Go to these frames"""

    bl_idname = "gaitrig.go_to_frame"
    bl_label = "Go to Frame"
    bl_options = {"INTERNAL"}

    frame: IntProperty(name="Frame", description="The frame to go to")

    def execute(self, context: Any) -> Any:
        context.scene.frame_set(self.frame)
        return {"FINISHED"}


def register(undo: ExitStack) -> None:
    add_classes(undo, GAITRIG_OT_detect_contacts, GAITRIG_OT_fix_feet, GAITRIG_OT_compare, GAITRIG_OT_go_to_frame)
