"""Step three: the list of contacts, and their overlay in the viewport."""

from __future__ import annotations

from typing import Any

from bpy.types import Panel, UIList

from ..scene.overlay.shapes import short_name
from ..scene.stored.records import EFFECTORS, pivot_name
from .common import Sidebar, greyed, job_button, paragraph, subject_of

# Blender's bone colour sets that are nearest to the overlay's colours.
_LEGEND = (("Heel", 9), ("Flat", 3), ("Toe", 4), ("Toe end", 6), ("Slides", 1), ("May slide", 7))


class GAITRIG_UL_contacts(UIList):
    def draw_item(self, context: Any, layout: Any, data: Any, item: Any, icon: Any, active: Any, name: Any) -> None:  # type: ignore[override]
        row = layout.split(factor=0.68)
        row.active = item.mode != "SUPPRESSED"
        limb = short_name(item.effector.lower())
        mark = "USER" if item.origin == "USER" else "DOT"
        row.label(text=f"{limb}  {item.frame_start} – {item.frame_end}", icon=mark, translate=False)
        shown = (item.mode == "PLANT" and pivot_name(item)) or "mode"
        row.label(text=layout.enum_item_name(item, shown, getattr(item, shown)))

    def draw_filter(self, context: Any, layout: Any) -> None:
        layout.prop(self, "use_filter_sort_reverse", text="Latest First")


class GAITRIG_PT_contacts(Sidebar, Panel):
    bl_label = "Contacts"

    def draw(self, context: Any) -> None:
        layout, subject = self.layout, subject_of(context)
        job_button(layout, context, "gaitrig.detect_contacts", "VIEWZOOM")
        if not subject or not (record := subject.record):
            return
        paragraph(layout, context, record.notes)
        header, body = layout.panel("GAITRIG_edit_contacts", default_closed=True)
        header.label(text="Edit Contacts")
        if not body:
            return
        body.template_list("GAITRIG_UL_contacts", "", record, "contacts", record, "active_contact", rows=4)
        row = body.row(align=True)
        grid = row.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
        for effector, label, *_ in EFFECTORS[:4]:
            grid.operator("gaitrig.add_contact", text=label, icon="ADD").effector = effector
        row.operator("gaitrig.delete_contact", text="", icon="TRASH")
        if 0 <= record.active_contact < len(record.contacts):
            contact, column = record.contacts[record.active_contact], body.column()
            frames = column.column(align=True)
            frames.prop(contact, "frame_start")
            frames.prop(contact, "frame_end")
            column.row().prop(contact, "mode", expand=True)
            if contact.mode == "PLANT" and pivot_name(contact):
                column.prop(contact, pivot_name(contact))


class GAITRIG_PT_overlay(Sidebar, Panel):
    bl_label = "Overlay"
    bl_options = {"DEFAULT_CLOSED"}

    def draw_header(self, context: Any) -> None:
        self.layout.prop(context.scene.gaitrig, "show_overlay", text="")

    def draw(self, context: Any) -> None:
        layout, chosen = self.layout, context.scene.gaitrig
        layout = greyed(layout, context, None if chosen.show_overlay else "Tick Overlay above to draw these")
        column = layout.column(align=True)
        for name in ("show_footprints", "show_pivots", "show_bars", "show_trails"):
            column.prop(chosen, name)
        layout.prop(chosen, "trail_s")
        legend = layout.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
        for label, colour_set in _LEGEND:
            legend.label(text=label, icon=f"COLORSET_{colour_set:02d}_VEC")
