"""Analysing the dynamics, and going through the frames that are off balance."""

from contextlib import ExitStack
from typing import Any

from bpy.types import Operator

from ..core.maths.progress import Steps
from ..scene.armature.subject import Subject, armature_of
from ..scene.dynamics import weighing
from ..scene.outcome import Outcome
from ..scene.registry import add_classes
from .gait import Analysing, Jump


class GAITRIG_OT_analyze_weight(Analysing, Operator):
    """Work out and draw the balance, forces and torques of the motion that plays, with your edited contacts"""

    bl_idname = "gaitrig.analyze_weight"
    bl_label = "Analyse Dynamics"
    changes = False

    def steps(self, context: Any) -> Steps[Outcome]:
        return weighing.analyse(context, armature_of(context), self)


class GAITRIG_OT_jump_off_balance(Jump, Operator):
    """Go to the first frame of the previous or the next stretch that is off balance"""

    bl_idname = "gaitrig.jump_off_balance"
    bl_label = "Jump to Off-Balance Frames"
    missing = "No stretch off balance starts"

    @classmethod
    def lack(cls, context: Any, owner: Any) -> str | None:
        result = weighing.load(subject := Subject.of(owner))
        if not result or not weighing.is_current(result, subject, context.scene, at_a_glance=True):
            return "Press Analyse Dynamics first"
        return None if result.shapes.off_count else "No frame is off balance"

    def destination(self, subject: Subject, frame: int, *, forward: bool) -> int | None:
        result: Any = weighing.load(subject)
        return result.shapes.spell_beyond(frame, forward=forward)


def register(undo: ExitStack) -> None:
    add_classes(undo, GAITRIG_OT_analyze_weight, GAITRIG_OT_jump_off_balance)
