"""The Edit panel's part for following a path."""

from __future__ import annotations

from typing import Any

from bpy.types import Panel

from ..scene.armature.actors import listed_actions, playing_action
from ..scene.armature.subject import armature_of
from ..scene.edit.follow import WORST, chosen_curve
from .common import greyed, job_button, paragraph
from .edit import EditPanel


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
