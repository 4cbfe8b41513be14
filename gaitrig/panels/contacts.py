"""Step three: the list of contacts."""

from __future__ import annotations

from typing import Any

from bpy.types import Panel, UIList

from ..scene.stored.records import EFFECTORS, pivot_name
from .common import Sidebar, job_button, paragraph, subject_of


class GAITRIG_UL_contacts(UIList):
    def draw_item(self, context: Any, layout: Any, data: Any, item: Any, icon: Any, active: Any, name: Any) -> None:  # type: ignore[override]
        row = layout.split(factor=0.68)
        row.active = item.mode != "SUPPRESSED"
        limb = item.effector[0] + " hand" * item.effector.endswith("HAND")
        mark = "USER" if item.origin == "USER" else "DOT"
        row.label(text=f"{limb}  {item.frame_start} – {item.frame_end}", icon=mark, translate=False)
        shown = pivot_name(item) if item.mode == "PLANT" else "mode"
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
        for effector, label, *_ in EFFECTORS:
            grid.operator("gaitrig.add_contact", text=label, icon="ADD").effector = effector
        row.operator("gaitrig.delete_contact", text="", icon="TRASH")
        if 0 <= record.active_contact < len(record.contacts):
            contact, column = record.contacts[record.active_contact], body.column()
            frames = column.column(align=True)
            frames.prop(contact, "frame_start")
            frames.prop(contact, "frame_end")
            column.row().prop(contact, "mode", expand=True)
            if contact.mode == "PLANT":
                column.prop(contact, pivot_name(contact))
