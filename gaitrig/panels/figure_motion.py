"""The motion on a figure: its layers, and what each joint does in it."""

from __future__ import annotations

from typing import Any

import numpy as np
from bpy.types import Panel

from ..core.errors import GaitRigError
from ..core.figure.joint_curves import JointCurves
from ..scene.animation.clock import clock_of
from ..scene.animation.stack import needs_stepping
from ..scene.figure import seeing
from ..scene.figure.rig import figure_of
from .common import Sidebar, job_button, paragraph, subject_of
from .tables import frame_buttons, table_line


class GAITRIG_PT_figure_motion(Sidebar, Panel):
    bl_label = "Motion"
    bl_parent_id = "GAITRIG_PT_figure"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool((subject := subject_of(context)) and figure_of(subject.owner))

    def draw(self, context: Any) -> None:
        layout, joint = self.layout, context.scene.gaitrig.plotted_joint
        column = layout.column(align=True)
        job_button(column, None, "gaitrig.decompose_again", "FILE_REFRESH")
        row = column.row(align=True)
        row.operator("gaitrig.add_layer", icon="NLA_PUSHDOWN")
        row.operator("gaitrig.flatten_layers", icon="NLA")
        column = layout.column(align=True)
        column.prop(context.scene.gaitrig, "plotted_joint", text="")
        column.operator("gaitrig.plot_joint", icon="GRAPH").joint = joint
        column.operator("gaitrig.save_plots", icon="EXPORT")
        if not (subject := subject_of(context)) or not (figure := figure_of(subject.owner)):
            return
        if needs_stepping(subject, context.scene):
            paragraph(layout, context, "These strips are retimed or blended. Press Flatten to list their frames here.")
            return
        try:
            curves, span = seeing.curves_of(subject, figure, joint, context.scene)
        except GaitRigError as error:
            paragraph(layout, context, str(error))
            return
        _amounts(layout, curves)
        _outside(layout, context, curves, span.first)


def _amounts(layout: Any, curves: JointCurves) -> None:
    rows = {"Error": curves.error_rad, "Correction": curves.correction_rad}
    if known := {name: np.degrees(np.abs(one)) for name, one in rows.items() if one is not None and one.size}:
        column = layout.box().column(align=True)
        table_line(column, "Degrees", "Mean", "Most").active = False
        for name, degrees in known.items():
            each = degrees.reshape(len(degrees), -1).max(1)
            table_line(column, name, f"{each.mean():.1f}", f"{each.max():.1f}")


def _outside(layout: Any, context: Any, curves: JointCurves, first: int) -> None:
    if not (found := curves.outside):
        layout.label(text="Always within range", icon="CHECKMARK")
        return
    layout.label(text=f"Out of range {len(found)} time{'s' * (len(found) > 1)}", icon="ERROR")
    paragraph(layout, context, "Key a layer over it, or widen the range under Joints.")
    stretches = []
    for one in found:
        name = one.angle.removeprefix(f"{curves.joint}_").replace("_", " ").capitalize()
        stretches.append((first + one.first, first + one.last, f"{name} reaches {np.degrees(one.worst_rad):.1f}°"))
    frame_buttons(layout, context, stretches, clock_of(context.scene))
