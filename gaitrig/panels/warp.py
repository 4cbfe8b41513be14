"""The Warp sub-panel."""

from __future__ import annotations

from contextlib import ExitStack
from typing import Any

from bpy.types import Panel, UIList

from ..scene.edit.warp_settings import BANDS_HZ, owner_of, settings_of
from ..scene.registry import add_classes
from .common import job_button, paragraph
from .edit import EditPanel


class GAITRIG_UL_offsets(UIList):
    def draw_item(self, context: Any, layout: Any, data: Any, item: Any, icon: Any, own: Any, name: Any) -> None:  # type: ignore[override]
        row = layout.split(factor=0.45)
        row.label(text=f"Frame {item.frame:.0f}", translate=False)
        row.prop(item, "fade_s")

    def draw_filter(self, context: Any, layout: Any) -> None:
        """None: they are in order of time."""


class GAITRIG_PT_warp(EditPanel, Panel):
    bl_label = "Warp"

    def draw(self, context: Any) -> None:
        layout, chosen = self.layout, settings_of(owner_of(context))
        if not chosen:
            paragraph(layout, context, "Select an armature that plays an action.")
            return
        column = layout.column()
        column.use_property_split, column.use_property_decorate = True, False
        for name in ("speed", "way", "stride")[: 3 if chosen.way == "CUSTOM" else 2]:
            column.prop(chosen, name)
        for label, section in (
            ("Frequency Bands (×)", _bands),
            ("Pose Offsets", _offsets),
            ("Footprints", _footprints),
        ):
            header, body = layout.panel(f"GAITRIG_warp{section.__name__}", default_closed=section is _bands)
            header.label(text=label)
            if body:
                section(body, context, chosen)
        job_button(layout, None, "gaitrig.warp", "MOD_WARP", 1.3)
        paragraph(layout, context, f'Warps "{chosen.id_data.name}".')
        if chosen.notes:
            box = layout.box()
            box.alert = True
            paragraph(box, context, chosen.notes)


def _bands(layout: Any, context: Any, chosen: Any) -> None:
    column = layout.column(align=True)
    for name, text in zip(BANDS_HZ, ("Under 1.5 Hz", "1.5 to 4 Hz", "Over 4 Hz")):
        column.prop(chosen, name, text=text, slider=True)


def _offsets(layout: Any, context: Any, chosen: Any) -> None:
    if chosen.offsets:
        row = layout.row()
        row.template_list("GAITRIG_UL_offsets", "", chosen, "offsets", chosen, "active_offset", rows=2)
        row.operator("gaitrig.remove_offset", text="", icon="REMOVE")
    else:
        paragraph(layout, context, "Pose the bones at a frame, then:")
    job_button(layout, None, "gaitrig.add_offset", "POSE_HLT")


def _footprints(layout: Any, context: Any, chosen: Any) -> None:
    row = layout.row(align=True)
    job_button(row, None, "gaitrig.add_footprints", "MOD_DYNAMICPAINT")
    if chosen.footprints:
        row.operator("gaitrig.remove_footprints", text="", icon="TRASH")
        layout.prop(chosen, "live")


def register(undo: ExitStack) -> None:
    add_classes(undo, GAITRIG_UL_offsets, GAITRIG_PT_warp)
