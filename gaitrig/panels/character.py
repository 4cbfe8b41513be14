"""Step two: putting the take onto a character."""

from __future__ import annotations

from contextlib import ExitStack
from typing import Any

from bpy.types import Panel, UIList

from ..scene.armature.subject import hindrance
from ..scene.figure.rig import figure_of
from ..scene.registry import add_classes
from ..scene.retarget import pairing
from .common import Sidebar, greyed, job_button, paragraph, with_choices


def _pair(context: Any) -> tuple[Any, Any]:
    return pairing.guess(context, context.scene.gaitrig.source, context.scene.gaitrig.target)


def _title(role: str) -> str:
    return role.replace("left_", "L ").replace("right_", "R ").replace("_", " ").title()


def _mapped(context: Any) -> tuple[Any, Any]:
    """A figure that takes the motion needs no map."""
    source, target = _pair(context)
    return source, None if figure_of(target) else target


def retarget_lack(scene: Any, source: Any, target: Any) -> str | None:
    for field, owner in (("Source", source), ("Target", target)):
        if owner and owner.name not in scene.objects:  # the field keeps a deleted object in the file
            return f'"{owner.name}" is no longer in the scene. Clear {field}, or choose another'
    if not target:
        return "No Target: this step is optional"
    if source == target:
        return "Choose two different armatures"
    return hindrance(source, to_change=False, strips_do=True) if source else "Choose or import a Source"


class GAITRIG_PT_character(Sidebar, Panel):
    bl_label = "Character"

    def draw(self, context: Any) -> None:
        layout, chosen, pair = self.layout, context.scene.gaitrig, _pair(context)
        column = layout.column(align=True)
        for name, guessed, hint in zip(("source", "target"), pair, ("The capture", "Your character")):
            column.prop(chosen, name, icon="OUTLINER_OB_ARMATURE", placeholder=guessed.name if guessed else hint)
        column = greyed(layout, context, retarget_lack(context.scene, *pair))
        job_button(column, context, "gaitrig.retarget", "ARMATURE_DATA", 1.5)


class GAITRIG_PT_character_options(Sidebar, Panel):
    bl_label = "Options"
    bl_parent_id = "GAITRIG_PT_character"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        target = _pair(context)[1]
        column = greyed(self.layout, context, None if target else "Choose a Target first")
        job_button(column, context, "gaitrig.retarget_folder", "FILE_FOLDER")
        if figure_of(target):
            self.layout.prop(context.scene.gaitrig, "fit_axes")


class _UnderCharacter(Sidebar):
    bl_parent_id = "GAITRIG_PT_character_options"
    bl_options: Any = {"DEFAULT_CLOSED"}


class GAITRIG_PT_placement(_UnderCharacter, Panel):
    bl_label = "Placement"

    def draw(self, context: Any) -> None:
        for name in ("keep_footprints", "keep_path", "offset", "heading"):
            self.layout.column().prop(context.scene.gaitrig, name)


class GAITRIG_UL_roles(UIList):
    def draw_item(self, context: Any, layout: Any, data: Any, item: Any, icon: Any, active: Any, name: Any) -> None:  # type: ignore[override]
        line = layout.split(factor=0.28, align=True)
        line.label(text=_title(item.name))
        for owner in filter(None, _mapped(context)):
            row = owner.gaitrig.roles.get(item.name)
            line.label(text=row.bone.rpartition(":")[2] if row and row.bone else "–", translate=False)


class GAITRIG_PT_bone_map(_UnderCharacter, Panel):
    bl_label = "Bone Map"

    def draw(self, context: Any) -> None:
        layout, (source, target) = self.layout, _mapped(context)
        row = greyed(layout, context, None if source or target else "Choose a Source or a Target").row(align=True)
        with_choices(row.operator("gaitrig.find_bones", icon="VIEWZOOM"), context)
        with_choices(row.operator("gaitrig.load_bone_map", text="", icon="FILEBROWSER"), context)
        with_choices(row.operator("gaitrig.save_bone_map", text="", icon="FILE_TICK"), context)
        if not (setup := next((one.gaitrig for one in (target, source) if one and one.gaitrig.roles), None)):
            paragraph(layout, context, "Retarget finds the bones by itself. Look here only to overrule it.")
            return
        layout.template_list("GAITRIG_UL_roles", "", setup, "roles", setup, "active_role", rows=7)
        role = setup.roles[min(max(setup.active_role, 0), len(setup.roles) - 1)].name
        column = layout.column()
        for text, owner in (("Source", source), ("Target", target)):
            if owner and (own := owner.gaitrig.roles.get(role)):
                icon = "USER" if owner.gaitrig.is_edited else "BONE_DATA"
                column.prop_search(own, "bone", owner.data, "bones", text=text, icon=icon)


class GAITRIG_PT_controls(_UnderCharacter, Panel):
    bl_label = "IK Controls"

    def draw(self, context: Any) -> None:
        layout, target = self.layout, _pair(context)[1]
        if not target or not target.gaitrig.controls:
            paragraph(layout, context, "Only for an IK rig that is not Rigify's.")
            column = greyed(layout, context, None if target else "Choose a Target first")
            with_choices(column.operator("gaitrig.pick_controls", icon="CON_KINEMATIC"), context)
            return
        column = layout.column(align=True)
        column.use_property_split, column.use_property_decorate = True, False
        for row in target.gaitrig.controls:
            column.prop_search(row, "bone", target.data, "bones", text=_title(row.name))


def register(undo: ExitStack) -> None:
    add_classes(undo, GAITRIG_PT_character, GAITRIG_PT_character_options, GAITRIG_PT_placement)
    add_classes(undo, GAITRIG_UL_roles, GAITRIG_PT_bone_map, GAITRIG_PT_controls)
