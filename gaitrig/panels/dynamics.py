"""The dynamics of what plays: the character's mass, what is drawn, the frames off balance and this frame's loads."""

from __future__ import annotations

from typing import Any

from bpy.types import Panel

from ..core.body.parts import SIDES
from ..core.maths.rotations import norm
from ..scene.animation.timing import current_frame
from ..scene.dynamics import weighing
from ..scene.dynamics.force_shapes import ForceShapes, rounded
from ..scene.dynamics.weighing import off_balance_words
from .common import Sidebar, job_button, paragraph, subject_of, table_line, with_choices

# Each with Blender's bone colour set that is nearest to its colour.
_SWITCHES = (("centre", 9), ("zmp", 13), ("support", 3), ("off_balance", 1), ("reactions", 0), ("torques", 0))


class GAITRIG_PT_weight(Sidebar, Panel):
    bl_label = "Dynamics"
    bl_options = {"DEFAULT_CLOSED"}

    def draw_header(self, context: Any) -> None:
        self.layout.prop(context.scene.gaitrig_weight, "show", text="")

    def draw(self, context: Any) -> None:
        layout, subject, scene = self.layout, subject_of(context), context.scene
        job_button(layout, context, "gaitrig.analyze_weight", "PHYSICS")
        if not subject:
            return
        state = weighing.state(subject, scene)
        _physique(layout.column(), subject.owner.gaitrig_physique, state.shapes)
        _switches(layout.column(align=True), scene.gaitrig_weight)
        if state.notice:
            column = layout.column()
            column.alert = not state.is_waiting
            paragraph(column, context, state.notice)
        if state.shapes:
            shown = layout.column()
            shown.active = not state.notice
            _off_balance(shown.column(align=True), state.shapes)
            _now(shown.box().column(align=True), state.shapes, current_frame(scene))
        button = layout.operator("gaitrig.export_gait", text="Save Forces", icon="EXPORT")
        with_choices(button, context)
        button.file_format = "FORCES"


def _physique(column: Any, body: Any, shapes: ForceShapes | None) -> None:
    column.row(align=True).prop(body, "sex", expand=True)
    row = column.split(factor=0.42)
    row.prop(body, "from_size")
    if body.mass_kg:
        row.prop(body, "mass_kg")
    else:
        table_line(row.column(), "Mass", f"{rounded(shapes.loads.mass_kg)} kg" if shapes else "").scale_y = 1


def _switches(column: Any, chosen: Any) -> None:
    column.active = chosen.show
    for name, colour_set in _SWITCHES:
        row = column.row(align=True)
        row.prop(chosen, f"show_{name}")
        for one in (colour_set,) if colour_set else (4, 11):
            row.label(icon=f"COLORSET_{one:02d}_VEC")


def _off_balance(column: Any, shapes: ForceShapes) -> None:
    column.label(text=off_balance_words(shapes), translate=False)
    row = column.row(align=True)
    row.operator("gaitrig.jump_off_balance", text="Previous", icon="PREV_KEYFRAME").direction = "PREVIOUS"
    row.operator("gaitrig.jump_off_balance", text="Next", icon="NEXT_KEYFRAME").direction = "NEXT"


def _now(column: Any, shapes: ForceShapes, timeline_frame: int) -> None:
    if (frame := shapes.index(timeline_frame)) is None:
        column.label(text="Outside the action", icon="INFO")
        return
    is_off = shapes.loads.off_balance[frame]
    column.label(text=shapes.verdict(frame), icon="X" if is_off else "CHECKMARK", translate=False)
    table_line(column, "", "Left", "Right").active = False
    table_line(column, "Ground (N)", *map(rounded, norm(shapes.loads.reactions_n[frame])))
    torques = dict(zip(shapes.loads.torques_n_m, map(rounded, norm(shapes.torques_n_m[frame]))))
    for joint in dict.fromkeys(name.removeprefix("left_").removeprefix("right_") for name in torques):
        if joint not in torques:
            table_line(column, f"{joint.title()} (N·m)", *(torques.get(f"{side}_{joint}", "") for side in SIDES))
    if (on_hands_n := norm(shapes.loads.hand_reactions_n[frame])).any():
        table_line(column, "Hands (N)", *map(rounded, on_hands_n))
    column.separator()
    for joint in (name for name in torques if not name.startswith(SIDES)):
        table_line(column, f"{joint.title()} (N·m)", torques[joint])
