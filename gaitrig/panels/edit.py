"""The list of clips, with a sub-panel for each edit."""

from __future__ import annotations

from contextlib import ExitStack
from typing import Any

from bpy.types import Panel, UIList

from ..scene.armature.solo import listed_actions, playing_action
from ..scene.armature.subject import armature_of
from ..scene.edit.blend import running
from ..scene.edit.follow import WORST, chosen_curve
from ..scene.edit.loop_join import SPEED
from ..scene.registry import add_classes
from .common import Sidebar, greyed, job_button, paragraph


class GAITRIG_UL_clips(UIList):
    def draw_item(self, context: Any, layout: Any, data: Any, item: Any, icon: Any, own: Any, name: Any) -> None:  # type: ignore[override]
        if item.action:
            layout.label(text=item.action.name, icon="ACTION", translate=False)
        else:
            layout.label(text="Choose an action below", icon="QUESTION")

    def draw_filter(self, context: Any, layout: Any) -> None:
        """None: sorting would hide the order that counts."""


class GAITRIG_PT_edit(Sidebar, Panel):
    bl_label = "Edit"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout, chosen = self.layout, context.scene.gaitrig_edit
        row = layout.row()
        row.template_list("GAITRIG_UL_clips", "", chosen, "clips", chosen, "active_clip", rows=3)
        column = row.column(align=True)
        column.operator("gaitrig.add_clip", text="", icon="ADD")
        column.operator("gaitrig.remove_clip", text="", icon="REMOVE")
        for direction in ("UP", "DOWN"):
            column.operator("gaitrig.move_clip", text="", icon=f"TRIA_{direction}").direction = direction
        if 0 <= chosen.active_clip < len(chosen.clips):
            column = layout.column(align=True)
            for name, text in (("action", "Action"), ("armature", "For")):
                column.prop(chosen.clips[chosen.active_clip], name, text=text)
        else:
            paragraph(layout, context, "Select armatures and press + to list their actions as clips.")


class EditPanel(Sidebar):
    bl_parent_id = "GAITRIG_PT_edit"
    bl_options: Any = {"DEFAULT_CLOSED"}


class GAITRIG_PT_loop(EditPanel, Panel):
    bl_label = "Loop"

    def draw(self, context: Any) -> None:
        layout, chosen, owner = self.layout, context.scene.gaitrig_edit, armature_of(context)
        action = owner and playing_action(owner)
        column = layout.column()
        column.use_property_split, column.use_property_decorate = True, False
        column.prop(chosen, "repeat")
        column.prop(chosen, "travel")
        row = greyed(layout, context, None if action else "Select an armature that plays an action")
        job_button(row, None, "gaitrig.loop", "FILE_REFRESH", repeat=chosen.repeat, travel=chosen.travel)
        if action and isinstance(action.get(SPEED), float):
            paragraph(layout, context, f"This loop goes at {action[SPEED]:.2f} m/s.")
        elif action:
            paragraph(layout, context, f'Loops "{action.name}", which plays.')


class GAITRIG_PT_join(EditPanel, Panel):
    bl_label = "Join"

    def draw(self, context: Any) -> None:
        count = len(listed_actions(context.scene))
        column = greyed(self.layout, context, None if count > 1 else "List two clips or more")
        job_button(column, None, "gaitrig.join", "NLA")
        if count > 1:
            paragraph(self.layout, context, f"Joins the {count} clips, from the top down.")


class GAITRIG_PT_mirror_trim(EditPanel, Panel):
    bl_label = "Mirror and Trim"

    def draw(self, context: Any) -> None:
        scene, owner = context.scene, armature_of(context)
        action = owner and playing_action(owner)
        column = greyed(self.layout, context, None if action else "Select an armature that plays an action")
        job_button(column, None, "gaitrig.mirror", "MOD_MIRROR")
        row, prefix = column.row(align=True), "frame_preview" if scene.use_preview_range else "frame"
        row.prop(scene, "use_preview_range", text="", toggle=True)
        row.prop(scene, f"{prefix}_start", text="Start")
        row.prop(scene, f"{prefix}_end", text="End")
        job_button(column, None, "gaitrig.trim", "SEQ_STRIP_META")


class GAITRIG_PT_blend(EditPanel, Panel):
    bl_label = "Blend"

    def draw(self, context: Any) -> None:
        layout, chosen = self.layout, context.scene.gaitrig_edit
        clips, live = [row for row in chosen.clips if row.action], running(context.scene)
        if not clips and not live:
            paragraph(layout, context, "List walks or runs above, and each gets a slider.")
            return
        column = layout.column(align=True)
        for clip in clips:
            row = column.row(align=True)
            row.prop(clip, "weight", text=clip.action.name, slider=True, translate=False)
            row.prop_decorator(clip, "weight")
        row = layout.row(align=True)
        job_button(row, None, "gaitrig.start_blend", "PLAY")
        row.operator("gaitrig.stop_blend", icon="SNAP_FACE")
        if live:
            paragraph(layout, context, live.status)
        layout.prop(chosen, "blend_frames", text="Frames" if chosen.blend_frames else "Frames (automatic)")
        job_button(layout, None, "gaitrig.blend", "ACTION", frames=chosen.blend_frames)


class GAITRIG_PT_follow(EditPanel, Panel):
    bl_label = "Follow a Path"

    def draw(self, context: Any) -> None:
        layout, owner, curve = self.layout, armature_of(context), chosen_curve(context)
        action, count = owner and playing_action(owner), len(listed_actions(context.scene))
        column = layout.column()
        column.use_property_split, column.use_property_decorate = True, False
        column.prop(context.scene.gaitrig_follow, "curve", icon="CURVE_DATA")
        lack = None
        if not curve:
            lack = "Draw a curve on the floor, and choose it here"
        elif not owner:
            lack = "Select the armature that is to follow it"
        elif not count and not action:
            lack = "List a clip that walks or runs"
        job_button(greyed(layout, context, lack), None, "gaitrig.follow_path", "CON_FOLLOWPATH")
        if not lack:
            listed = f"the {count} clips of the list" if count > 1 else "the clip of the list"
            paragraph(layout, context, f"Uses {listed}." if count else f'Uses "{action.name}", which plays.')
        if action and isinstance(action.get(WORST), float):
            paragraph(layout, context, f"This action stays within {100 * action[WORST]:.0f} cm of its path.")


def register(undo: ExitStack) -> None:
    add_classes(undo, GAITRIG_UL_clips, GAITRIG_PT_edit, GAITRIG_PT_loop, GAITRIG_PT_join, GAITRIG_PT_mirror_trim)
