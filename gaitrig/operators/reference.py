"""Overruling the reference pose from which Retarget counts an armature's rotations."""

# Blender declares properties as annotations.
# mypy: disable-error-code="valid-type"

from contextlib import ExitStack
from typing import Any

from bpy.props import StringProperty
from bpy.types import Operator

from ..core.errors import GaitRigError
from ..scene.armature.reference import take_pose
from ..scene.armature.subject import armature_of
from ..scene.figure.rig import figure_of
from ..scene.outcome import Outcome
from ..scene.registry import UNSEEN, add_classes
from ..scene.retarget import pairing
from ..scene.stored import reference_poses
from ..scene.targets.opening import check_editable
from .job import OutsideEditMode, Reporting


class _OnArmature(OutsideEditMode, Reporting):
    armature: StringProperty(
        name="Armature", description="The name of the source or the target; empty for the active one", options=UNSEEN
    )

    def chosen(self, context: Any) -> Any:
        if not (owner := pairing.named(context, self.armature) or armature_of(context)):
            raise GaitRigError("no armature is chosen", "Select the source or the target")
        check_editable(owner)
        return owner


class GAITRIG_OT_set_reference_pose(_OnArmature, Operator):
    """Take the present pose for standing upright with the arms out and the palms down. Retarget counts from it"""

    bl_idname = "gaitrig.set_reference_pose"
    bl_label = "Use Current Pose"
    bl_options = {"UNDO"}

    def run(self, context: Any) -> Outcome:
        if figure_of(owner := self.chosen(context)):
            raise GaitRigError("a figure's reference pose is known exactly", "Choose another", source=owner.name)
        take_pose(context, owner)
        return Outcome(f'Set the reference pose of "{owner.name}". Retarget again to use it')


class GAITRIG_OT_clear_reference_pose(_OnArmature, Operator):
    """Let Retarget find the reference pose by itself again"""

    bl_idname = "gaitrig.clear_reference_pose"
    bl_label = "Clear Reference Pose"
    bl_options = {"UNDO"}

    def run(self, context: Any) -> Outcome:
        reference_poses.store(owner := self.chosen(context), {})
        return Outcome(f'Cleared the reference pose of "{owner.name}"')


def register(undo: ExitStack) -> None:
    add_classes(undo, GAITRIG_OT_set_reference_pose, GAITRIG_OT_clear_reference_pose)
