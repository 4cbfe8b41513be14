"""Step one: a take to work on, and what to do with it next."""

from __future__ import annotations

from typing import Any

from bpy.types import Panel

from ..scene.armature.anatomy import BY_HAND
from ..scene.armature.characters import has_no_legs
from ..scene.armature.reading import POSE_POSITION
from ..scene.armature.subject import Subject, armature_of, hindrance
from ..scene.retarget import pairing
from ..scene.stored import source
from .character import retarget_lack
from .common import Sidebar, job_button, paragraph


def _lacks_motion(character: Any) -> bool:
    """Characters often come with an action of their own, such as a T pose."""
    return not pairing.is_animated(character) or not (Subject.of(character).report or source.notes(character.data))


def next_step(context: Any) -> str:
    owner, chosen = armature_of(context), context.scene.gaitrig
    if not owner and context.scene.gaitrig_compare.origin:
        return "Next: play it, or use Render Animation"
    if not owner:
        return "Import a capture, add the demo, or select an armature"
    if has_no_legs(owner):
        return f"No legs were found, so it cannot be fixed. {BY_HAND}"
    capture, character = pairing.guess(context, chosen.source, chosen.target)
    is_waiting = not retarget_lack(context.scene, capture, character) and _lacks_motion(character)
    if is_waiting and owner in (capture, character) and owner.mode != "EDIT":
        return "Next: press Retarget"
    if reason := hindrance(owner):
        return reason
    if owner.data.pose_position == "REST":
        return f"It shows its Rest Position. {POSE_POSITION}"
    subject = Subject.of(owner)
    if any(one.get("kind") == "rig" for one in subject.report.get("problems", ())):
        return "Next: see what Compare lists"
    if subject.fixed:
        return "Next: play, compare, export"
    return "Next: play it, and export" if subject.report else "Next: play it, and press Fix Feet"


class GAITRIG_PT_import(Sidebar, Panel):
    bl_label = "Import"

    def draw(self, context: Any) -> None:
        grid = self.layout.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
        grid.scale_y = 1.2
        job_button(grid, None, "gaitrig.import_motion")
        job_button(grid, None, "gaitrig.demo")
        column = self.layout.column(align=True)
        if owner := armature_of(context):
            column.label(text=owner.name, icon="OUTLINER_OB_ARMATURE", translate=False)
        paragraph(column, context, f"{next_step(context)}.")


class GAITRIG_PT_import_notes(Sidebar, Panel):
    bl_label = "What Was Inferred"
    bl_parent_id = "GAITRIG_PT_import"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        owner = armature_of(context)
        return bool(owner and source.notes(owner.data))

    def draw(self, context: Any) -> None:
        notes = source.notes(armature_of(context).data)
        paragraph(self.layout, context, "\n".join([*notes, "To overrule this, import again with other options."]))
