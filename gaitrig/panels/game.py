"""Game clips: making them, the list, and the export."""

from __future__ import annotations

from typing import Any

from bpy.types import Panel, UIList

from ..operators.game import ENGINES
from ..operators.job import progress
from ..scene.armature.solo import listed_actions, playing_action
from ..scene.armature.subject import armature_of
from ..scene.edit.loop_join import SPEED
from .common import Sidebar, job_button, paragraph

_MAKE = "gaitrig.make_game_clips"


class GAITRIG_UL_game_clips(UIList):
    def draw_item(self, context: Any, layout: Any, data: Any, item: Any, icon: Any, own: Any, name: Any) -> None:  # type: ignore[override]
        row, action = layout.split(factor=0.58), item.action
        row.prop(item, "name", text="", emboss=False, icon="FILE_REFRESH" if action and action.use_cyclic else "ACTION")
        row.label(text=f"{action.get(SPEED, 0.0):.2f} m/s" if action else "No action")


class GAITRIG_PT_game(Sidebar, Panel):
    bl_label = "Game Clips"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout, owner = self.layout, armature_of(context)
        if not owner:
            paragraph(layout, context, "Select the character.")
            return
        listed, count = owner.gaitrig_game, len(listed_actions(context.scene))
        layout.prop(listed, "in_place")
        column = layout.column(align=True)
        job_button(column, None, _MAKE, "FILEBROWSER", from_files=True, in_place=listed.in_place)
        if _MAKE not in progress and (count or playing_action(owner)):
            text = f"From the Edit List ({count})" if count else "From This Action"
            job_button(column, None, _MAKE, "ACTION", text=text, in_place=listed.in_place)
        if not listed.clips:
            return
        row = layout.row()
        row.template_list("GAITRIG_UL_game_clips", "", listed, "clips", listed, "active_clip", rows=3)
        row.operator("gaitrig.remove_game_clip", text="", icon="REMOVE")
        layout.label(text="Export for", icon="EXPORT")
        row = layout.row(align=True)
        for engine, name, _ in ENGINES:
            row.operator("gaitrig.export_game_clips", text=name, translate=False).engine = engine
