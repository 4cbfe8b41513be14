"""Posing the figure, and baking it for export."""

# Blender declares properties as annotations.
# mypy: disable-error-code="valid-type"

from contextlib import ExitStack
from typing import Any

from bpy.props import BoolProperty, EnumProperty, IntProperty
from bpy.types import Operator

from ..core.errors import GaitRigError
from ..core.figure.figure import Angles
from ..core.maths.progress import Steps
from ..scene.animation.timing import scene_range
from ..scene.figure import rig, sliders
from ..scene.figure.bake_to_bones import bake_to_bones
from ..scene.outcome import Outcome
from ..scene.registry import ONCE, add_classes
from .figure import OnFigure
from .job import Job, allowed
from .reduce import Baking

_POSES = [
    ("AT_EASE", "At Ease", "Standing, with the arms relaxed"),
    ("ZERO", "Zero", "Every angle zero"),
    ("BIND", "Bind Pose", "The rest pose, in which meshes are skinned"),
]
_WAYS = [
    ("FLIP", "Flip", "Swap the two sides"),
    ("LEFT", "Left to Right", "Give the right limbs the angles of the left"),
    ("RIGHT", "Right to Left", "Give the left limbs the angles of the right"),
]


def _key(owner: Any, figure: Any) -> None:
    action = owner.animation_data and owner.animation_data.action
    if action and action.library:
        raise GaitRigError("its action is linked from another file", "Make the action local, or start a new one")
    sliders.key(owner, figure)


class GAITRIG_OT_key_pose(OnFigure, Operator):
    """Key every angle of the figure, and its travel, on the current frame"""

    bl_idname = "gaitrig.key_pose"
    bl_label = "Key All"

    def change(self, context: Any, owner: Any, figure: Any) -> None:
        _key(owner, figure)


class GAITRIG_OT_reset_pose(OnFigure, Operator):
    """Put the figure in a plain pose"""

    bl_idname = "gaitrig.reset_pose"
    bl_label = "Reset Pose"
    bl_options = {"REGISTER", "UNDO"}

    pose: EnumProperty(name="Pose", description="The pose to take", items=_POSES, options=ONCE)
    travel: BoolProperty(
        name="Root Motion", description="Also clear its travel and heading", default=True, options=ONCE
    )

    def change(self: Any, context: Any, owner: Any, figure: Any) -> None:
        pose = {"AT_EASE": figure.at_ease, "ZERO": Angles.pose({}), "BIND": figure.bind_pose}[self.pose]
        sliders.reset(owner, figure, pose, travel=self.travel)
        if context.scene.tool_settings.use_keyframe_insert_auto:
            _key(owner, figure)


class GAITRIG_OT_mirror_pose(OnFigure, Operator):
    """Mirror the figure's angles"""

    bl_idname = "gaitrig.mirror_pose"
    bl_label = "Mirror Pose"

    source: EnumProperty(name="From", description="Which side gives its angles", items=_WAYS, options=ONCE)

    def change(self: Any, context: Any, owner: Any, figure: Any) -> None:
        sliders.mirror(owner, figure, "" if self.source == "FLIP" else self.source.lower())
        if context.scene.tool_settings.use_keyframe_insert_auto:
            _key(owner, figure)


class GAITRIG_OT_bake_to_bones(Baking, Job, Operator):
    """Make a copy of the figure and its body with plain bone keys in place of drivers, for FBX or glTF"""

    bl_idname = "gaitrig.bake_to_bones"
    bl_label = "Bake to Bones"
    bl_options = {"UNDO"}

    frame_start: IntProperty(
        name="Start Frame", description="The first frame to bake: the scene's, unless given", options=ONCE
    )
    frame_end: IntProperty(
        name="End Frame", description="The last frame to bake: the scene's, unless given", options=ONCE
    )

    @classmethod
    def poll(cls, context: Any) -> bool:
        return allowed(cls, rig.hindrance(context, rig.figure_in(context)))

    def steps(self: Any, context: Any) -> Steps[Outcome]:
        ends = zip(("frame_start", "frame_end"), scene_range(context.scene))
        first, last = (getattr(self, end) if self.properties.is_property_set(end) else frame for end, frame in ends)
        copy = yield from bake_to_bones(context, rig.figure_in(context), first, last)
        return Outcome(f'Baked frames {first} to {last} into "{copy.name}", which is selected with its body')


def register(undo: ExitStack) -> None:
    add_classes(undo, GAITRIG_OT_key_pose, GAITRIG_OT_reset_pose, GAITRIG_OT_mirror_pose, GAITRIG_OT_bake_to_bones)
