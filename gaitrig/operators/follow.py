"""Follow a Path."""

# Blender declares properties as annotations.
# mypy: disable-error-code="valid-type"

from contextlib import ExitStack
from typing import Any

from bpy.props import StringProperty
from bpy.types import Operator

from ..core.maths.progress import Steps
from ..scene.armature.actors import listed_actions, playing_action
from ..scene.edit import follow
from ..scene.edit.loop_join import add_clips
from ..scene.flags import UNSEEN
from ..scene.outcome import Outcome
from ..scene.registry import add_classes
from .edit import OnClips
from .reduce import Baking


class GAITRIG_OT_follow_path(Baking, OnClips, Operator):
    """Make a new action that goes along the curve with the clips' own steps and turns, bent where they do not fit"""

    bl_idname = "gaitrig.follow_path"
    bl_label = "Follow a Path"

    curve: StringProperty(
        name="Curve", description="The curve object. If empty, the panel's or the selected one", options=UNSEEN
    )

    def _names_none(self, context: Any) -> bool:
        return not (self.actions or listed_actions(context.scene))

    def chosen(self, context: Any, owner: Any) -> list[Any]:
        playing = playing_action(owner)
        return [playing] if playing and self._names_none(context) else super().chosen(context, owner)

    def edit(self, context: Any, owner: Any, actions: list[Any]) -> Steps[Outcome]:
        outcome = yield from follow.follow(context, owner, actions, self.curve)
        if self._names_none(context):  # so that the next press starts from the clip again, and not from this result
            add_clips(context, actions)
        return outcome


def register(undo: ExitStack) -> None:
    follow.register(undo)
    add_classes(undo, GAITRIG_OT_follow_path)
