"""Step four: the fix, and the options that it shares with retargeting and baking."""

from __future__ import annotations

from typing import Any

from bpy.types import Panel

from ..scene.armature.subject import armature_of
from .common import Sidebar, job_button, labelled, live_note, subject_of

_KOVAR = ("joint_blend", "ankle_blend", "root_filter", "knee_damping", "stretch", "fix_penetration")


class GAITRIG_PT_fix(Sidebar, Panel):
    bl_label = "Fix"

    def draw(self, context: Any) -> None:
        chosen = context.scene.gaitrig
        job_button(self.layout, context, "gaitrig.fix_feet", "MOD_DYNAMICPAINT", 1.5)
        column = self.layout.column(align=True)
        column.prop(chosen, "strength")
        row = column.row(align=True)
        row.prop(chosen, "left", toggle=True)
        row.prop(chosen, "right", toggle=True)
        row.separator()
        row.prop(chosen, "live")
        live_note(self.layout, context, armature_of(context))


class GAITRIG_PT_fix_options(Sidebar, Panel):
    bl_label = "Options"
    bl_parent_id = "GAITRIG_PT_fix"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout, chosen = self.layout, context.scene.gaitrig
        labelled(layout, chosen, "level")
        if chosen.level == "KOVAR":
            box = layout.box().column()
            for name in _KOVAR:
                box.prop(chosen, name)
            labelled(box, chosen, "ankle_roll")
        labelled(layout, chosen, "output")
        layout.prop(chosen, "keep_path")
        layout.prop(chosen, "use_range")
        if chosen.use_range:
            column = layout.column(align=True)
            column.prop(chosen, "frame_start")
            column.prop(chosen, "frame_end")


class GAITRIG_PT_take(Sidebar, Panel):
    bl_label = "Ground and Motion"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        for name in ("ground", "ground_mesh", "root", "cyclic", "hands", "denoise", "physics_level"):
            if context.scene.gaitrig.bl_rna.properties[name].type == "BOOLEAN":
                self.layout.prop(context.scene.gaitrig, name)
            else:
                labelled(self.layout, context.scene.gaitrig, name)
        if context.scene.gaitrig.physics:
            column = self.layout.column(align=True)
            column.prop(context.scene.gaitrig, "physics_strength", text="Strength")
            column.prop(context.scene.gaitrig, "gravity")
        if (subject := subject_of(context)) and subject.record:
            column = self.layout.column(heading="This Action", align=True)
            column.prop(subject.record, "from_video")
            column.prop(subject.record, "pinned_root")


class GAITRIG_PT_keys(Sidebar, Panel):
    bl_label = "Keys"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout, chosen = self.layout, context.scene.gaitrig
        job_button(layout, context, "gaitrig.reduce_keys", "IPO_BEZIER")
        layout.prop(chosen, "tolerance_mm")
        layout.prop(chosen, "reduce_keys", text="Reduce When Baking")
