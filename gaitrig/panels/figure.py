"""The figure: its build, its pose, its joints and the motion on it."""

from __future__ import annotations

from contextlib import ExitStack
from typing import Any

import numpy as np
from bpy.types import Panel

from ..core.errors import GaitRigError
from ..core.figure.anatomy import side_of
from ..core.figure.joint_curves import JointCurves
from ..scene.animation.stack import needs_stepping
from ..scene.animation.timing import clock_of
from ..scene.figure import fields, plots, rig, sliders
from ..scene.figure.rig import figure_of
from ..scene.registry import add_classes
from .common import Sidebar, frame_buttons, greyed, job_button, paragraph, subject_of, table_line

_LEG, _ARM = ("hip", "knee", "ankle", "toe"), ("girdle", "shoulder", "elbow", "forearm", "wrist")
_PARTS = {
    "Root and Pelvis": ("root", "pelvis"),
    "Trunk and Head": ("spine", "neck", "head", "jaw"),
    **{
        f"{side.title()} {limb}": tuple(f"{side}_{joint}" for joint in joints)
        for limb, joints in (("Leg", _LEG), ("Arm", _ARM))
        for side in ("left", "right")
    },
}
_COLOURS = ("COLORSET_02_VEC", "COLORSET_03_VEC", "COLORSET_04_VEC")  # as the gauges'


def _words(joint: str, angle: str) -> str:
    return angle.removeprefix(side_of(joint)).replace("_", " ").title()


def _design_column(layout: Any, context: Any, owner: Any) -> Any:
    return greyed(layout, context, rig.hindrance(context, owner, to_redesign=True))


def _refusal(layout: Any, context: Any, owner: Any) -> None:
    if message := fields.refusal(owner):
        box = layout.box()
        box.alert = True
        paragraph(box, context, f"Not changed: {message}")


class GAITRIG_PT_figure(Sidebar, Panel):
    bl_label = "Figure"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(rig.figure_in(context))

    def draw(self, context: Any) -> None:
        if problem := rig.problem_of(rig.figure_in(context)):
            paragraph(self.layout, context, problem)
        else:
            job_button(self.layout, None, "gaitrig.bake_to_bones", "BONE_DATA")


class _Section(Sidebar):
    bl_parent_id = "GAITRIG_PT_figure"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(rig.figure_of(rig.figure_in(context)))


class GAITRIG_PT_figure_build(_Section, Panel):
    bl_label = "Build"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        owner, view = rig.figure_in(context), context.window_manager.gaitrig
        column = _design_column(self.layout, context, owner)
        column.prop(owner.gaitrig_fields, "model", text="")
        column.row().prop(owner.gaitrig_fields, "body", expand=True)
        numbers = column.column(align=True)
        for name in ("height_m", "valgus", "bind_abduction"):
            numbers.prop(owner.gaitrig_fields, name)
        _refusal(column, context, owner)
        if section := _folded(self.layout, "Proportions"):
            section = _design_column(section, context, owner).column(align=True)
            for name in (*fields.PROPORTIONS, *fields.ASYMMETRIES):
                section.prop(owner.gaitrig_fields, name)
        if section := _folded(self.layout, "Replace a Link's Mesh"):
            section = _design_column(section, context, owner)
            section.prop_search(view, "link", owner.data, "bones")
            section.prop_search(view, "mesh", context.scene, "objects")
            lack = None if view.link and view.mesh else "Choose a link and a mesh"
            button = greyed(section, context, lack).operator("gaitrig.replace_link", text="Replace")
            button.link, button.mesh = view.link, view.mesh


class GAITRIG_PT_figure_pose(_Section, Panel):
    bl_label = "Pose"

    def draw(self, context: Any) -> None:
        owner = rig.figure_in(context)
        figure: Any = rig.figure_of(owner)
        self.layout.operator("gaitrig.key_pose", icon="KEY_HLT")
        row = self.layout.row(align=True)
        row.operator_menu_enum("gaitrig.reset_pose", "pose", text="Reset")
        row.operator_menu_enum("gaitrig.mirror_pose", "source", text="Mirror")
        for part, joints in _PARTS.items():
            if not (section := _folded(self.layout, part)):
                continue
            for joint in joints:
                if joint in ("root", "pelvis") and (bone := owner.pose.bones.get(joint)):
                    for index, axis in enumerate("XYZ"):
                        section.prop(bone, "location", index=index, text=f"{joint.title()} {axis}")
                for angle in filter(owner.__contains__, figure.joints[joint].angles):
                    section.prop(owner, sliders.path(angle), text=_words(joint, angle), slider=True)
                section.separator(factor=0.5)


class GAITRIG_PT_figure_joints(_Section, Panel):
    bl_label = "Joints"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        owner, view = rig.figure_in(context), context.window_manager.gaitrig
        figure: Any = rig.figure_of(owner)
        joint, own = figure.joints[fields.chosen_joint()], owner.gaitrig_fields
        self.layout.prop(view, "joint")
        row = self.layout.row()
        row.label(text="", icon="OVERLAY")
        row.prop(view, "show_joints", expand=True)
        column = _design_column(self.layout, context, owner)
        column.prop(own, "kind")
        for number, (angle, colour) in enumerate(zip(joint.angles, _COLOURS), 1):
            column.label(text=f"{_words(joint.name, angle)}: axis, range", icon=colour)
            rows = column.column(align=True)
            rows.row(align=True).prop(own, f"axis_{number}", text="")
            rows.row(align=True).prop(own, f"range_{number}", text="")
        column.label(text="Pivot Shift (m)")
        column.row(align=True).prop(own, "shift_m", text="")
        _refusal(column, context, owner)
        for operator, usable, lack in (
            ("gaitrig.mirror_joint", side_of(joint.name), "It has no other side"),
            ("gaitrig.reset_joint", joint.name in figure.design.joints, "It has not been edited"),
        ):
            greyed(column, context, None if usable else lack).operator(operator).joint = view.joint


def _folded(layout: Any, title: str) -> Any:
    """A column under a heading that folds, or None while it is folded."""
    header, section = layout.panel(f"gaitrig_{title}", default_closed=True)
    header.label(text=title)
    return section and section.column(align=True)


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
            curves, span = plots.curves_of(subject, figure, joint, context.scene)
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


def register(undo: ExitStack) -> None:
    add_classes(undo, GAITRIG_PT_figure, GAITRIG_PT_figure_build, GAITRIG_PT_figure_pose, GAITRIG_PT_figure_joints)
    add_classes(undo, GAITRIG_PT_figure_motion)
