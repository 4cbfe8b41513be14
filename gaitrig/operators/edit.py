"""The list of clips, and the edits that use it: Loop, Join, Mirror, Trim, Blend and Follow a Path."""

# Blender declares properties as annotations.
# mypy: disable-error-code="valid-type"

from contextlib import ExitStack
from typing import Any

import bpy
from bpy.props import CollectionProperty, EnumProperty, IntProperty, StringProperty
from bpy.types import Operator, PropertyGroup

from ..core.errors import GaitRigError
from ..core.maths.progress import Steps
from ..scene.animation.timing import marked_range
from ..scene.armature.solo import listed_actions, named_actions, playing_action
from ..scene.armature.subject import armature_of
from ..scene.edit import blend, follow, loop_join, mirror_trim
from ..scene.edit.clip_list import LoopOptions, keep_keys
from ..scene.edit.loop_join import add_clips
from ..scene.edit.riders import left_out
from ..scene.outcome import Outcome
from ..scene.registry import ONCE, UNSEEN, add_classes
from .job import Job, Reporting, allowed
from .reduce import Baking


class GaitRigActionName(PropertyGroup):
    """Has only the `name` that every group has."""


class EditJob(Job):
    """Makes a new action on the active armature. A subclass gives `edit`, which must write only in its last step."""

    bl_options: Any = {"REGISTER", "UNDO"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        owner = armature_of(context)
        if owner is None or owner.mode == "EDIT":
            return allowed(cls, "Leave Edit Mode" if owner else "Select the armature that is to get the new action")
        return allowed(cls, "The armature is linked from another file. Make it local" if owner.library else None)

    def chosen(self, context: Any, owner: Any) -> list[Any]:
        raise NotImplementedError

    def edit(self, context: Any, owner: Any, actions: list[Any]) -> Steps[Outcome]:
        raise NotImplementedError

    def steps(self, context: Any) -> Steps[Outcome]:
        owner = armature_of(context)
        actions, before = self.chosen(context, owner), set(bpy.data.actions)
        outcome = yield from self.edit(context, owner, actions)
        if not (made := playing_action(owner)) or made in before:
            return outcome
        return Outcome(outcome.message, (*outcome.warnings, *left_out(context.scene, owner, actions)))


class OnOneClip(EditJob):
    action: StringProperty(name="Action", description="The clip. If empty, the action that plays", options=UNSEEN)

    def chosen(self, context: Any, owner: Any) -> list[Any]:
        if not self.action and not playing_action(owner):
            raise GaitRigError("it has no action", "Choose one in the Action Editor", source=owner.name)
        return named_actions([self.action]) if self.action else [playing_action(owner)]


class OnList(EditJob):
    def chosen(self, context: Any, owner: Any) -> list[Any]:
        if not (actions := listed_actions(context.scene)):
            raise GaitRigError("the list of clips is empty", "Add actions to it in the Edit panel")
        return actions


class OnClips(OnList):
    actions: CollectionProperty(
        type=GaitRigActionName, name="Actions", description="The clips. If none, those of the list", options=UNSEEN
    )

    def chosen(self, context: Any, owner: Any) -> list[Any]:
        return named_actions([one.name for one in self.actions]) or super().chosen(context, owner)


class GAITRIG_OT_loop(LoopOptions, Baking, OnOneClip, Operator):
    """Make a new action of the best whole strides of the one that plays, which repeats with no seam and no slide"""

    bl_idname = "gaitrig.loop"
    bl_label = "Loop"

    def edit(self, context: Any, owner: Any, actions: list[Any]) -> Steps[Outcome]:
        return loop_join.loop(context, owner, actions[0], self.repeat, self.travel)


class GAITRIG_OT_join(Baking, OnClips, Operator):
    """Make a new action of the list's clips, one after another, cut where they are most alike"""

    bl_idname = "gaitrig.join"
    bl_label = "Join"

    def edit(self, context: Any, owner: Any, actions: list[Any]) -> Steps[Outcome]:
        return loop_join.join(context, owner, actions)


class GAITRIG_OT_mirror(Baking, OnOneClip, Operator):
    """Make a new action of the one that plays with left and right exchanged, in its contacts too"""

    bl_idname = "gaitrig.mirror"
    bl_label = "Mirror"

    def edit(self, context: Any, owner: Any, actions: list[Any]) -> Steps[Outcome]:
        return mirror_trim.mirror(context, owner, actions[0])


class GAITRIG_OT_trim(Baking, OnOneClip, Operator):
    """Make a new action of a stretch of the one that plays, with its contacts"""

    bl_idname = "gaitrig.trim"
    bl_label = "Trim"

    frame_start: IntProperty(
        name="Start Frame", description="The first frame to keep. If not given, the scene's", options=ONCE
    )
    frame_end: IntProperty(
        name="End Frame", description="The last frame to keep. If not given, the scene's", options=ONCE
    )

    def edit(self, context: Any, owner: Any, actions: list[Any]) -> Steps[Outcome]:
        first, last = (
            getattr(self, name) if self.properties.is_property_set(name) else own
            for name, own in zip(("frame_start", "frame_end"), marked_range(context.scene))
        )
        return mirror_trim.trim(context, owner, actions[0], first, last)


class GAITRIG_OT_add_clip(Reporting, Operator):
    """Add the actions of the selected armatures to the list, or else a row to choose one in"""

    bl_idname = "gaitrig.add_clip"
    bl_label = "Add Clip"
    bl_options = {"UNDO"}

    action: StringProperty(name="Action", description="The action to add, instead of those", options=ONCE)

    @classmethod
    def poll(cls, context: Any) -> bool:
        return allowed(cls, None)

    def run(self, context: Any) -> None:
        loop_join.add_clips(context, named_actions([self.action] if self.action else []))


class OnRow:
    bl_options: Any = {"UNDO"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        chosen = context.scene.gaitrig_edit
        return allowed(cls, None if 0 <= chosen.active_clip < len(chosen.clips) else "Click a clip in the list")


class GAITRIG_OT_remove_clip(OnRow, Operator):
    """Take the clip off the list. Its action is kept"""

    bl_idname = "gaitrig.remove_clip"
    bl_label = "Remove Clip"

    def execute(self, context: Any) -> Any:
        chosen = context.scene.gaitrig_edit
        keep_keys(context.scene, [row for row in range(len(chosen.clips)) if row != chosen.active_clip])
        chosen.clips.remove(chosen.active_clip)
        chosen.active_clip = max(0, min(chosen.active_clip, len(chosen.clips) - 1))
        return {"FINISHED"}


class GAITRIG_OT_move_clip(OnRow, Operator):
    """Move the clip up or down the list"""

    bl_idname = "gaitrig.move_clip"
    bl_label = "Move Clip"

    direction: EnumProperty(
        name="Direction",
        description="Which way",
        items=[("UP", "Up", "Earlier"), ("DOWN", "Down", "Later")],
        options=ONCE,
    )

    def execute(self, context: Any) -> Any:
        chosen = context.scene.gaitrig_edit
        place = max(0, min(chosen.active_clip + (-1 if self.direction == "UP" else 1), len(chosen.clips) - 1))
        rows = list(range(len(chosen.clips)))
        rows.insert(place, rows.pop(chosen.active_clip))
        keep_keys(context.scene, rows)
        chosen.clips.move(chosen.active_clip, place)
        chosen.active_clip = place
        return {"FINISHED"}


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
        outcome = yield from blend.start_steps(context, owner, actions)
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
        return allowed(cls, None if blend.running(context.scene) else "No preview is running. Press Start first")

    def run(self, context: Any) -> Outcome:
        if context.screen and context.screen.is_animation_playing:
            bpy.ops.screen.animation_cancel(restore_frame=False)
        return blend.stop()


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
    add_classes(undo, GaitRigActionName, GAITRIG_OT_add_clip, GAITRIG_OT_remove_clip, GAITRIG_OT_move_clip)
    add_classes(undo, GAITRIG_OT_loop, GAITRIG_OT_join, GAITRIG_OT_mirror, GAITRIG_OT_trim)
    blend.register(undo)
    add_classes(undo, GAITRIG_OT_blend, GAITRIG_OT_start_blend, GAITRIG_OT_stop_blend)
    follow.register(undo)
    add_classes(undo, GAITRIG_OT_follow_path)
