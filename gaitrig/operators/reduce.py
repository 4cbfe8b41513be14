"""Reduce Keys, as a button and as a choice of every job that bakes an action."""

from contextlib import ExitStack
from typing import Any

import bpy
from bpy.types import Operator

from ..core.maths.progress import Steps, part
from ..scene.armature.subject import Subject, armature_of
from ..scene.fix.options import BakeOptions, Tolerance
from ..scene.outcome import Outcome
from ..scene.reducing import reduce_keys
from ..scene.registry import add_classes
from .job import Job, OnArmature

_BAKING = 0.3  # of the progress bar


class Baking(BakeOptions):
    """For a `Job` that makes new actions. List it before `Job`."""

    _baked: Outcome | None = None

    def work(self: Any, context: Any) -> Steps[Outcome]:
        if not self.reduce_keys:
            return (yield from self.steps(context))
        known = {action.session_uid for action in bpy.data.actions}
        self._baked = baked = yield from part(self.steps(context), 0.0, _BAKING)
        new = [action for action in bpy.data.actions if action.session_uid not in known]
        reduced = yield from part(reduce_keys.reduce_baked(context, new, self.tolerance_mm / 1000), _BAKING, 1.0)
        return Outcome(f"{baked.message}\n{reduced.message}".strip(), (*baked.warnings, *reduced.warnings))

    def so_far(self) -> Outcome | None:
        baked = self._baked
        return baked and Outcome(baked.message, (*baked.warnings, "Reduce Keys was cancelled, so every key is kept"))


class GAITRIG_OT_reduce_keys(Tolerance, OnArmature, Job, Operator):
    """Make a copy of the action with few Bezier keys, in which no joint strays beyond the tolerance"""

    bl_idname = "gaitrig.reduce_keys"
    bl_label = "Reduce Keys"
    bl_options = {"REGISTER", "UNDO"}
    swaps_action = True

    @classmethod
    def lack(cls, context: Any, owner: Any) -> str | None:
        layered = "The fix is an NLA layer. Set Output to New Action and press Fix Feet again"
        return layered if Subject.of(owner).layer else None

    def steps(self, context: Any) -> Steps[Outcome]:
        return reduce_keys.reduce(context, armature_of(context), self.tolerance_mm / 1000)


def register(undo: ExitStack) -> None:
    add_classes(undo, GAITRIG_OT_reduce_keys)
