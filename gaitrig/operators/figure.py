"""Making the figure and editing its design."""

# Blender declares properties as annotations.
# mypy: disable-error-code="valid-type, func-returns-value"

from contextlib import ExitStack
from typing import Any

import bpy
from bpy.props import EnumProperty, FloatVectorProperty, StringProperty
from bpy.types import Operator

from ..core.errors import GaitRigError
from ..core.figure.design import Design
from ..scene.figure import body, fields, rig
from ..scene.registry import ONCE, add_classes, add_menu_entry
from .job import OutsideEditMode, Reporting, allowed


def _choices(options: set[str]) -> dict[str, Any]:
    return {name: make(**arguments, options=options) for name, (make, arguments) in fields.CHOICES.items()}


def _joint() -> dict[str, Any]:
    return {
        "joint": EnumProperty(name="Joint", description="The joint to change", items=fields.JOINTS, default="left_knee")
    }


class OnFigure(Reporting):
    """A subclass gives `change`."""

    bl_options: Any = {"UNDO"}
    redesigns = False
    properties: Any

    @classmethod
    def poll(cls, context: Any) -> bool:
        return allowed(cls, rig.hindrance(context, rig.figure_in(context), to_redesign=cls.redesigns))

    def change(self, context: Any, owner: Any, figure: Any) -> None:
        raise NotImplementedError

    def given(self) -> dict[str, Any]:
        names = set(self.properties.bl_rna.properties.keys()) - {"rna_type", "joint"}
        return {name: getattr(self, name) for name in names if self.properties.is_property_set(name)}

    def run(self, context: Any) -> None:
        owner = rig.figure_in(context)
        try:
            self.change(context, owner, rig.figure_of(owner))
        except GaitRigError as error:
            raise error.within(owner.name) from None


class GAITRIG_OT_add_figure(OutsideEditMode, Reporting, Operator):
    """Add an anatomical figure at the 3D cursor. Sliders in the GaitRig tab pose it"""

    bl_idname = "gaitrig.add_figure"
    bl_label = "Add GaitRig Figure"
    bl_options = {"REGISTER", "UNDO"}
    __annotations__ = _choices(set())

    def run(self: Any, context: Any) -> None:
        design = fields.chosen(Design(), {name: getattr(self, name) for name in fields.CHOICES})
        rig.create_figure(context, design, self.body).location = context.scene.cursor.location


class GAITRIG_OT_edit_figure(OnFigure, Operator):
    """Change the figure's size, joint models or body. What is not given stays as it is"""

    bl_idname = "gaitrig.edit_figure"
    bl_label = "Edit Figure"
    bl_options = {"UNDO", "INTERNAL"}
    redesigns = True
    __annotations__ = _choices(ONCE)

    def change(self, context: Any, owner: Any, figure: Any) -> None:
        fields.apply(context, owner, self.given())


class GAITRIG_OT_edit_joint(OnFigure, Operator):
    """Change a joint's type, axes, pivot or ranges. What is not given stays as it is"""

    bl_idname = "gaitrig.edit_joint"
    bl_label = "Edit Joint"
    bl_options = {"UNDO", "INTERNAL"}
    redesigns = True
    __annotations__ = {
        **_joint(),
        "kind": EnumProperty(name="Type", description="The joint's model", items=fields.KIND_ITEMS, options=ONCE),
        **{name: FloatVectorProperty(**arguments, options=ONCE) for name, arguments in fields.JOINT_VECTORS.items()},
    }

    def change(self: Any, context: Any, owner: Any, figure: Any) -> None:
        rig.redesign(context, owner, fields.with_joint_choices(figure.design, self.joint, self.given()))


class GAITRIG_OT_mirror_joint(OnFigure, Operator):
    """Give the joint on the other side this one's type, axes, pivot and ranges"""

    bl_idname = "gaitrig.mirror_joint"
    bl_label = "Mirror Joint"
    redesigns = True
    __annotations__ = _joint()

    def change(self: Any, context: Any, owner: Any, figure: Any) -> None:
        rig.redesign(context, owner, fields.with_mirrored_joint(figure.design, self.joint))


class GAITRIG_OT_reset_joint(OnFigure, Operator):
    """Give the joint its model's type, axes, pivot and ranges again"""

    bl_idname = "gaitrig.reset_joint"
    bl_label = "Reset Joint"
    redesigns = True
    __annotations__ = _joint()

    def change(self: Any, context: Any, owner: Any, figure: Any) -> None:
        rig.redesign(context, owner, fields.with_joint(figure.design, self.joint, None))


class GAITRIG_OT_replace_link(OnFigure, Operator):
    """Put a mesh of your own in the place of a link's. It stays where it stands, and follows the link from now on"""

    bl_idname = "gaitrig.replace_link"
    bl_label = "Replace Link's Mesh"
    redesigns = True

    link: StringProperty(name="Link", description="The bone's name", options=ONCE)
    mesh: StringProperty(name="Mesh", description="The mesh object's name", options=ONCE)

    def change(self: Any, context: Any, owner: Any, figure: Any) -> None:
        body.replace_link(owner, self.link, context.scene.objects.get(self.mesh))


def register(undo: ExitStack) -> None:
    add_classes(undo, GAITRIG_OT_add_figure, GAITRIG_OT_edit_figure, GAITRIG_OT_replace_link)
    add_classes(undo, GAITRIG_OT_edit_joint, GAITRIG_OT_mirror_joint, GAITRIG_OT_reset_joint)
    add_menu_entry(
        undo, bpy.types.VIEW3D_MT_armature_add, GAITRIG_OT_add_figure, "GaitRig Figure", "OUTLINER_OB_ARMATURE"
    )
