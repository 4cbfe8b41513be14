"""Step five: before and after, the metrics, a scene to compare in, and the way out."""

from __future__ import annotations

from typing import Any

import bpy
from bpy.types import Panel

from ..core.checks.report import has_slide, summary
from ..scene.armature.subject import Subject, armature_of
from ..scene.outcome import sentence
from ..scene.stage.compare_settings import ACTION_FIELDS, CompareOptions
from .common import Sidebar, frame_buttons, job_button, paragraph, subject_of, table_line

_SLIDES = ("Slide", "slide_mm"), ("Worst slide", "worst_slide_mm")
_PENETRATION = (("Penetration", "penetration_mm"),)
_THESIS = ("E_stance", "e_stance_mm"), ("E_swing", "e_swing_mm")
_BALANCE = ("Balance", "over_feet_mm"), ("Flight", "in_flight_mm")
_BODY = ("Body in floor", "floor_mm"), ("Arms in body", "overlap_mm")
_FORCES = ("Force (%)", "force_percent"), ("Torque (mm)", "torque_mm")
_WHEN = "before", "after"
_ADVICE = {
    "rig": "Blender does not show all that was worked out.",
    **dict.fromkeys(
        ("change", "artifact"), "Compare those frames. Delete a wrong contact, or lower Strength, and fix again."
    ),
    "no_contacts": "Add contacts in the list if a foot should be planted.",
    "physics": "Add the contact that holds the body there, or raise Physics' Strength, and fix again.",
    "contact": "Edit those contacts, or check Strength and Level, and fix again.",
    "input": "The capture itself is broken there.",
}


class GAITRIG_PT_compare(Sidebar, Panel):
    bl_label = "Compare"

    def draw(self, context: Any) -> None:
        layout, subject = self.layout, subject_of(context)
        row = layout.row(align=True)
        shows_fixed = subject.shows_fixed if subject and subject.fixed else None
        for text, fixed in (("Before", False), ("After", True)):  # either half flips, so the mouse can stay
            row.operator("gaitrig.compare", text=text, depress=shows_fixed == fixed)
        if subject and (report := subject.report):
            box = layout.box()
            rows, body = _SLIDES * has_slide(report) + _PENETRATION * _has_contacts(report), report.get("body")
            if rows or body:
                column = box.column(align=True)
                table_line(column, "mm", "Before", "After").active = False
                _lengths(column, report, rows)
            if body:
                _lengths(column, body, tuple(row for row in _BODY if any(own[row[1]] for own in body.values())))
                missed = (str(body[when]["missed_contacts"]) for when in _WHEN)
                table_line(column, "Missed contacts", *missed)
            if physics := report.get("physics"):
                column = box.column(align=True)
                table_line(column, "Frames", "Before", "After").active = False
                table_line(column, "Impossible", *(str(physics[when]["impossible_frames"]) for when in _WHEN))
            paragraph(box, context, f"{summary(report) or 'Fix again to see how far the body moved'}.")
            _problems(layout, context, report["problems"])
        column = layout.column(align=True)
        build_button(column, context)
        row = column.row(align=True)
        row.operator("gaitrig.export_bvh")
        job_button(row, None, "gaitrig.export_packed")


class GAITRIG_PT_more_figures(Sidebar, Panel):
    bl_label = "More Metrics"
    bl_parent_id = "GAITRIG_PT_compare"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool((subject := subject_of(context)) and subject.report)

    def draw(self, context: Any) -> None:
        subject: Any = subject_of(context)
        column, report = self.layout.box().column(align=True), subject.report
        table_line(column, "mm", "Before", "After").active = False
        _lengths(column, report, _THESIS * _has_contacts(report))
        if report.get("balance"):
            _lengths(column, report["balance"], _BALANCE)
        if changes := report.get("changes"):
            table_line(column, "Path length", *(f"{one:.0f}" for one in changes["travel_mm"]))
            table_line(column, "Lowest point", *(str(round(one)) for one in changes["lowest_mm"]))
            column.separator()
            table_line(column, "Frames", "Before", "After").active = False
            table_line(column, "No support", *map(str, changes["unsupported_frames"]))
            column.separator()
            table_line(column, "m/s²", "").active = False
            table_line(column, "Added acceleration", f"{changes['added_acceleration_m_s2']:.1f}")
        column.separator()
        table_line(column, "After ÷ before", "").active = False
        if _has_contacts(report):
            table_line(column, "Foot slap", f"{report['slap_ratio']:.2f} ×")
        for name, ratio in report["jolts"].items():
            table_line(column, f"{name.capitalize()} jolt", f"{ratio:.2f} ×")
        if physics := report.get("physics"):
            column.separator()
            table_line(column, "Residual", "Before", "After").active = False
            _lengths(column, physics, _FORCES)
            table_line(column, "Frames not judged", str(physics["before"]["held_frames"]))
            if impossible := physics["before"]["impossible"]:
                self.layout.label(text="Impossible before")
                _stretches(self.layout, context, impossible)


def _has_contacts(report: dict[str, Any]) -> bool:
    return bool(report.get("contacts", any(report["before"].values())))  # an older version stored only zeros for none


def _lengths(column: Any, report: dict[str, Any], rows: tuple[tuple[str, str], ...]) -> None:
    for label, key in rows:
        if report["after"].get(key) is not None:  # an older version stored fewer
            values = (report[when][key] for when in _WHEN)
            table_line(column, label, *(f"{value + 0:.{value < 100:d}f}" for value in values))


def _problems(layout: Any, context: Any, problems: list[dict[str, Any]]) -> None:
    if not problems:
        layout.label(text="No poor frames", icon="CHECKMARK")
        return
    kinds = {one.get("kind", "contact") for one in problems}
    heading = "Broken input" if kinds == {"input"} else "Still poor"
    layout.label(text=f"{heading} in {len(problems)} place{'s' * (len(problems) > 1)}", icon="ERROR")
    paragraph(layout, context, next((advice for kind, advice in _ADVICE.items() if kind in kinds), ""))
    _stretches(layout, context, problems)


def _stretches(layout: Any, context: Any, problems: list[dict[str, Any]]) -> None:
    stretches = [(one["first_frame"], one["last_frame"], sentence(one["text"])) for one in problems]
    frame_buttons(layout, context, stretches, Subject.of(armature_of(context)).clock(context.scene))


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
