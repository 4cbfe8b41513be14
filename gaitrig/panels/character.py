"""Step two: putting the take onto a character."""

from __future__ import annotations

from contextlib import ExitStack
from string import capwords
from typing import Any

import bpy
import numpy as np
from bpy.types import Panel, UIList

from ..operators.character import BODIES
from ..scene.armature.subject import hindrance
from ..scene.figure.rig import figure_of
from ..scene.overlay.bone_map import chosen_role
from ..scene.overlay.shapes import short_name
from ..scene.registry import add_classes
from ..scene.retarget import glance
from ..scene.retarget.glance import chosen_pair
from ..scene.stored import setups
from ..scene.stored.reference_poses import has_reference
from .common import Sidebar, greyed, job_button, live_note, paragraph, with_choices

_ICONS = {"found": "CHECKMARK", "doubtful": "ERROR", "absent": "REMOVE"}
_MOST_DOUBTS = 2


def _title(role: str) -> str:
    return capwords(role.replace("left_", "L ").replace("right_", "R ").replace("_", " "))


def _mapped(context: Any) -> tuple[Any, Any]:
    """A figure that takes the motion needs no map."""
    source, target = chosen_pair(context)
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


def _parts(layout: Any, context: Any, pair: tuple[Any, Any]) -> None:
    """Two marks for each part, the source's and the target's, and the first reasons for doubt."""
    both = [owner and glance.get(context, owner, is_target) for owner, is_target in zip(pair, (False, True))]
    box = layout.box().column(align=True)
    heading = box.row()
    heading.active, heading.scale_y = False, 0.8
    heading.label(text="Found in Source, Target")
    grid = box.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
    grid.scale_y = 0.85
    counts = dict.fromkeys(str(found.legs or 2) for found in both if found and found.roles)
    legs = f"{', '.join(counts)} Legs" if any(found and found.legs for found in both) else "Legs"
    for part in dict.fromkeys(part for found in both if found and found.roles for part in found.parts) or glance.PARTS:
        row = grid.row(align=True)
        for found, text in zip(both, ("", legs if part == "Legs" else part)):
            row.label(text=text, icon=_ICONS[found.state(part)] if found else "BLANK1")
    grid.prop(context.scene.gaitrig, "show_bone_map", text="Show", toggle=True, icon="BONE_DATA")
    doubts: list[str] = []
    for whose, found in (("Target", both[1]), ("Source", both[0])):
        if found and found.note:
            paragraph(box, context, f"{whose}: {found.note}.")
        doubts += [f"{whose} {_title(role)}: {why}." for role, why in (found.doubts if found else {}).items()]
    if more := len(doubts[_MOST_DOUBTS:]):
        doubts[_MOST_DOUBTS:] = [f"{more} more in the Bone Map."]
    paragraph(box, context, "\n".join(doubts))


class GAITRIG_PT_character(Sidebar, Panel):
    bl_label = "Character"

    def draw(self, context: Any) -> None:
        layout, chosen, pair = self.layout, context.scene.gaitrig, chosen_pair(context)
        column = layout.column(align=True)
        for name, guessed, hint in zip(("source", "target"), pair, ("The capture", "Your character")):
            column.prop(chosen, name, icon="OUTLINER_OB_ARMATURE", placeholder=guessed.name if guessed else hint)
        if pair[1]:
            _parts(layout, context, pair)
        column = greyed(layout, context, retarget_lack(context.scene, *pair))
        job_button(column, context, "gaitrig.retarget", "ARMATURE_DATA", 1.5)
        if pair[1] and not ((found := glance.last(pair[1], True)) and found.legs):  # it moves people's limbs
            layout.prop(chosen, "clearance")


class GAITRIG_PT_character_options(Sidebar, Panel):
    bl_label = "Options"
    bl_parent_id = "GAITRIG_PT_character"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        target = chosen_pair(context)[1]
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
        leg, is_leg, bone = item.name.partition("_leg_")
        bone = "Tip" if bone == "tip" else f"Leg {bone}"
        line.label(text=f"{short_name(f'{leg}_foot')} {bone}" if is_leg else _title(item.name))
        for owner, is_target in zip(_mapped(context), (False, True)):
            if owner:
                row, found = owner.gaitrig.roles.get(item.name), glance.last(owner, is_target)
                text = row.bone.rpartition(":")[2] if row and row.bone else "–"
                line.label(text=text, translate=False, icon="ERROR" if found and item.name in found.doubts else "NONE")

    def filter_items(self, context: Any, data: Any, name: Any) -> Any:
        """Rows stay when the kind of body changes, but only those of the present one show."""
        places = {role: at for at, role in enumerate(setups.listed(_mapped(context)))}
        named = bpy.types.UI_UL_list.filter_items_by_name(self.filter_name, self.bitflag_filter_item, data.roles)
        named = named or [self.bitflag_filter_item] * len(data.roles)
        order = np.argsort([places.get(row.name, len(places)) for row in data.roles], kind="stable").argsort()
        return [flag * (row.name in places) for flag, row in zip(named, data.roles)], order.tolist()


def _bodies(layout: Any, context: Any, pair: tuple[Any, Any]) -> None:
    column = layout.column(align=True)
    for text, owner, is_target in zip(("Source", "Target"), pair, (False, True)):
        if owner:
            found, setup = glance.get(context, owner, is_target), owner.gaitrig
            legs = found.legs if found and found.roles and not setup.is_edited else setup.legs
            row = column.split(factor=0.3)
            row.label(text=text)
            button = row.operator_menu_enum("gaitrig.set_body", "body", text=BODIES[legs // 2][1])
            with_choices(button, context)
            button.armature = owner.name


class GAITRIG_PT_bone_map(_UnderCharacter, Panel):
    bl_label = "Bone Map"

    def draw(self, context: Any) -> None:
        layout, (source, target) = self.layout, _mapped(context)
        row = greyed(layout, context, None if source or target else "Choose a Source or a Target").row(align=True)
        with_choices(row.operator("gaitrig.find_bones", icon="VIEWZOOM"), context)
        with_choices(row.operator("gaitrig.load_bone_map", text="", icon="FILEBROWSER"), context)
        with_choices(row.operator("gaitrig.save_bone_map", text="", icon="FILE_TICK"), context)
        row.prop(context.scene.gaitrig, "show_bone_map", text="", icon="BONE_DATA")
        _bodies(layout, context, (source, target))
        setup, role = chosen_role(source, target)
        if not setup:
            paragraph(layout, context, "Retarget finds the bones by itself. Look here only to overrule it.")
            return
        layout.template_list("GAITRIG_UL_roles", "", setup, "roles", setup, "active_role", rows=7)
        column = layout.column()
        for text, owner in (("Source", source), ("Target", target)):
            if owner and (own := owner.gaitrig.roles.get(role)):
                icon = "USER" if owner.gaitrig.is_edited else "BONE_DATA"
                column.prop_search(own, "bone", owner.data, "bones", text=text, icon=icon)
            if owner and (found := glance.get(context, owner, owner == target)) and role in found.doubts:
                paragraph(column, context, f"In doubt: {found.doubts[role]}.")
        live_note(layout, context, source, target)


class GAITRIG_PT_reference_pose(_UnderCharacter, Panel):
    bl_label = "Reference Pose"

    def draw(self, context: Any) -> None:
        paragraph(self.layout, context, "If a part comes out askew, pose it as in a T-pose, palms down.")
        for text, owner in zip(("Source", "Target"), chosen_pair(context)):
            if owner and not figure_of(owner):
                row, is_set = self.layout.row(align=True), has_reference(owner)
                row.label(text=text, icon="USER" if is_set else "BONE_DATA")
                row.operator("gaitrig.set_reference_pose").armature = owner.name
                if is_set:
                    row.operator("gaitrig.clear_reference_pose", text="", icon="X").armature = owner.name


class GAITRIG_PT_controls(_UnderCharacter, Panel):
    bl_label = "IK Controls"

    def draw(self, context: Any) -> None:
        layout, target = self.layout, chosen_pair(context)[1]
        if not target or not target.gaitrig.controls:
            found = glance.get(context, target, True) if target else None
            lines = [f"{_title(role)}: {name}" for role, name in (found.controls if found else {}).items()]
            paragraph(layout, context, "\n".join(lines) or "None found. Plain bones and Rigify need none.")
            column = greyed(layout, context, None if target else "Choose a Target first")
            with_choices(column.operator("gaitrig.pick_controls", icon="CON_KINEMATIC"), context)
            return
        column = layout.column(align=True)
        column.use_property_split, column.use_property_decorate = True, False
        for row in target.gaitrig.controls:
            column.prop_search(row, "bone", target.data, "bones", text=_title(row.name))


def register(undo: ExitStack) -> None:
    add_classes(undo, GAITRIG_PT_character, GAITRIG_PT_character_options, GAITRIG_PT_placement)
    add_classes(undo, GAITRIG_UL_roles, GAITRIG_PT_bone_map, GAITRIG_PT_reference_pose, GAITRIG_PT_controls)
