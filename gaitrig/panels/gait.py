"""The gait of what plays: its metrics, this frame's phases, its events, markers and files."""

from __future__ import annotations

from typing import Any

from bpy.types import Panel

from ..core.body.parts import SIDES, label
from ..core.gait.animal_gait import share_text
from ..core.gait.gait_names import GaitName
from ..core.report.gait_page import counted, headlines, metrics
from ..scene.animation.timing import current_frame
from ..scene.gait import analysing
from .common import Sidebar, job_button, paragraph, subject_of, table_line, with_choices


class GAITRIG_PT_gait(Sidebar, Panel):
    bl_label = "Gait"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout, subject = self.layout, subject_of(context)
        job_button(layout, context, "gaitrig.analyze_gait", "MOD_DYNAMICPAINT")
        if not subject or not (result := analysing.load(subject)):
            return
        if not (is_current := analysing.is_current(subject, context.scene, at_a_glance=True)):
            row = layout.row()
            row.alert = True
            row.label(text="Out of date: analyse again", icon="ERROR")
        shown = layout.column()
        shown.active = is_current
        if result.stretches is None:
            _metrics(shown, context, result)
            _now(shown.box().column(align=True), result, current_frame(context.scene))
        else:
            _animal(shown, context, result, current_frame(context.scene))
        _jumps(layout.column(align=True), context.scene.gaitrig_gait)
        _markers(layout.column(align=True), context.scene.gaitrig_gait)
        _files(layout, context)


def _metrics(layout: Any, context: Any, result: analysing.StoredGait) -> None:
    paragraph(layout, context, counted(result.summary))
    if not (known := metrics(result.summary)):
        return
    column = layout.box().column(align=True)
    for metric in headlines(result.summary):
        table_line(column, metric.label, f"{metric.both} {metric.unit.removeprefix('steps')}")
    header, body = layout.panel("GAITRIG_gait_sides", default_closed=True)
    header.label(text="Left and Right")
    if body:
        column = body.column(align=True)
        _sides(column, "", "Left", "Right").active = False
        for metric in known.values():
            _sides(column, f"{metric.label} ({metric.unit.removeprefix('steps')})", metric.left, metric.right)


def _animal(layout: Any, context: Any, result: analysing.StoredGait, frame: int) -> None:
    """The mean stride of its commonest gait, and this frame's gait and stances."""
    if mean := result.summary:
        name = GaitName(mean["gait"], mean["lead"], mean["sequence"])
        paragraph(layout, context, f"{str(name).capitalize()}: {mean['strides']} stride{'s' * (mean['strides'] != 1)}")
        column = layout.box().column(align=True)
        table_line(column, "Speed", f"{mean['speed_m_s']:.2f} m/s")
        table_line(column, "Stride time", f"{mean['stride_time_s']:.2f} s")
        table_line(column, "Stride length", f"{mean['stride_length_m']:.3f} m")
        column = layout.box().column(align=True)
        table_line(column, "", "Duty", "Phase").active = False
        for leg, duty in mean["duty_factor"].items():
            table_line(column, label(leg).capitalize(), share_text(duty), share_text(mean["phase"][leg], True))
    else:
        paragraph(layout, context, "No whole stride")
    column = layout.box().column(align=True)
    for leg in result.phases:
        table_line(column, label(leg).capitalize(), result.phase_at(leg, frame) or "no phase")
    stride = result.stride_at([*result.strides][-2], frame)
    column.progress(factor=stride[1] if stride else 0.0, text=stride[0].capitalize() if stride else "In no stride")


def _sides(column: Any, label: str, *cells: str) -> Any:
    """Leaves more room for the label than `table_line`."""
    line = column.split(factor=0.6, align=True)
    line.scale_y = 0.85
    for text in (label, *cells):
        line.label(text=text, translate=False)
    return line


def _now(column: Any, result: analysing.StoredGait, frame: int) -> None:
    for side in SIDES:
        phase, stride = result.phase_at(side, frame), result.stride_at(side, frame)
        words = (phase or "no phase").replace("pre_", "pre-").replace("_", " ")
        column.label(text=f"{side.title()}: {words}", translate=False)
        text = f"{stride[0].title()} stride, {stride[1]:.0%}" if stride else "In no stride"
        column.progress(factor=stride[1] if stride else 0.0, text=text)


def _jumps(column: Any, chosen: Any) -> None:
    column.row(align=True).prop(chosen, "side", expand=True)
    row = column.row(align=True)
    buttons = {"PREVIOUS": row.operator("gaitrig.jump_to_event", text="", icon="PREV_KEYFRAME")}
    row.prop(chosen, "event", text="")
    buttons["NEXT"] = row.operator("gaitrig.jump_to_event", text="", icon="NEXT_KEYFRAME")
    for direction, button in buttons.items():
        button.direction, button.side, button.event = direction, chosen.side, chosen.event


def _markers(column: Any, chosen: Any) -> None:
    row = column.row(align=True)
    row.prop(chosen, "marker_name", text="")
    row.prop(chosen, "place", text="")
    row = column.row(align=True)
    button = row.operator("gaitrig.mark_footfalls", icon="MARKER_HLT")
    button.place, button.marker_name = chosen.place, chosen.marker_name
    row.operator("gaitrig.clear_footfalls", text="", icon="TRASH").place = chosen.place


def _files(layout: Any, context: Any) -> None:
    row = layout.row(align=True)
    row.label(text="Save")
    for kind in ("HTML", "JSON", "CSV"):
        button = row.operator("gaitrig.export_gait", text=kind)
        with_choices(button, context)
        button.file_format = kind
