"""The part of the Compare panel that builds a scene."""

from __future__ import annotations

from typing import Any

import bpy

from ..scene.comparing.compare_settings import ACTION_FIELDS, CompareOptions
from .common import Sidebar, job_button


def build_button(layout: Any, context: Any) -> None:
    chosen = {name: getattr(context.scene.gaitrig_compare, name) for name in CompareOptions.__annotations__}
    job_button(layout, context, "gaitrig.compare_scene", "SCENE_DATA", **chosen)


class GAITRIG_PT_compare_options(Sidebar, bpy.types.Panel):
    bl_label = "Comparison Options"
    bl_parent_id = "GAITRIG_PT_compare"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout, chosen = self.layout, context.scene.gaitrig_compare
        layout.prop(chosen, "what", text="")
        column = layout.column(align=True)
        if chosen.what in ("LEVELS", "JOINTS"):
            column.prop(chosen, chosen.what.lower())
        elif chosen.what == "ACTIONS":
            for name in ACTION_FIELDS:
                column.prop_search(chosen, name, bpy.data, "actions", text="")
        for name in ("arrangement", "body"):
            layout.row().prop(chosen, name, expand=True)
        column = layout.column(align=True)
        for name in ("blind", "close_up") if chosen.blind else ("blind", "close_up", "labels", "marks"):
            column.prop(chosen, name)
        if chosen.blind:
            layout.prop(chosen, "film")


class GAITRIG_PT_comparison(Sidebar, bpy.types.Panel):
    """First in the tab, so that the way back is in sight."""

    bl_label = "Comparison"
    bl_options = {"HIDE_HEADER"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(context.scene.gaitrig_compare.origin)

    def draw(self, context: Any) -> None:
        row = self.layout.row(align=True)
        row.scale_y = 1.4
        row.operator("gaitrig.leave_comparison", icon="BACK")
        row.operator("gaitrig.leave_comparison", text="", icon="TRASH").delete = True
