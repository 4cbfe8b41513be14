"""What the panels share: text, buttons, tables and lists of frames."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence, Set
from typing import Any

import bpy

from ..operators.job import progress
from ..scene.animation.timing import Clock
from ..scene.armature.subject import Subject, armature_of, hindrance
from ..scene.live.following import note

_BAKING = {"reduce_keys", "tolerance_mm"}  # the choices that every job which bakes an action has
_LEFT_TO_ACTION = {"denoise", "root"}  # if given, their defaults would overrule the action's own switches
_LETTER_PX, _MARGINS_PX = 6.0, 50
_MOST_LISTED = 5


class Sidebar:
    bl_space_type: Any = "VIEW_3D"
    bl_region_type: Any = "UI"
    bl_category = "GaitRig"
    layout: Any


def subject_of(context: Any) -> Subject | None:
    owner = armature_of(context)
    return None if hindrance(owner, to_change=False) else Subject.of(owner)


def paragraph(layout: Any, context: Any, text: str) -> None:
    """Labels do not wrap by themselves."""
    width = context.region.width / (context.preferences.system.ui_scale or 1)
    column = layout.column(align=True)
    column.scale_y = 0.8
    for line in text.splitlines():
        for piece in textwrap.wrap(line, max(12, int((width - _MARGINS_PX) / _LETTER_PX))):
            column.label(text=piece, translate=False)


def labelled(layout: Any, owner: Any, name: str, **options: Any) -> None:
    """A menu or a picker. Blender's own label gets a quarter of the row, which cuts off all but the shortest."""
    row = layout.split(factor=0.4)
    row.label(text=owner.bl_rna.properties[name].name)
    row.prop(owner, name, text="", **options)


def live_note(layout: Any, context: Any, *owners: Any) -> None:
    """Why a result does not show the last change, if that is so."""
    for text in filter(None, map(note, owners)):
        paragraph(layout.box(), context, text)


def greyed(layout: Any, context: Any, reason: str | None) -> Any:
    """A column that is disabled while there is a reason, which then stands below it."""
    column = layout.column()
    column.enabled = not reason
    if reason:
        paragraph(layout, context, f"{reason}.")
    return column


def with_choices(button: Any, context: Any, only: Set[str] | None = None) -> None:
    """Give a button each of the panel's choices that its operator has, or `only` those."""
    chosen = context.scene.gaitrig
    names = set(button.bl_rna.properties.keys()) - {"rna_type"}
    for name in names & (only or names):
        if (own := chosen.bl_rna.properties.get(name)) and own.type == "POINTER":
            setattr(button, name, getattr(getattr(chosen, name), "name", ""))
        elif own and not (name in _LEFT_TO_ACTION and getattr(chosen, name) == own.default):
            setattr(button, name, getattr(chosen, name))


def job_button(
    layout: Any,
    context: Any,
    operator: str,
    icon: str = "NONE",
    height: float = 1.0,
    text: str | None = None,
    **given: Any,
) -> None:
    """A button that turns into a progress bar while its job runs. With a `context`, it passes the panel's choices."""
    row = layout.row(align=True)
    row.scale_y = height
    if operator in progress:
        row.progress(factor=progress[operator], text=f"{progress[operator]:.0%}  (Esc cancels)")
        return
    button = row.operator(operator, icon=icon, **({"text": text} if text else {}))
    if context:
        with_choices(button, context)
    elif "reduce_keys" in button.bl_rna.properties:
        with_choices(button, bpy.context, _BAKING)
    for name, value in given.items():
        setattr(button, name, value)


def table_line(column: Any, label: str, *cells: str) -> Any:
    line = column.split(factor=0.46 if len(cells) > 1 else 0.6, align=True)
    line.scale_y = 0.85
    line.label(text=label)
    for cell in cells:
        right = line.row()
        right.alignment = "RIGHT"
        right.label(text=cell)
    return line


def frame_buttons(layout: Any, context: Any, stretches: Sequence[tuple[int, int, str]], clock: Clock) -> None:
    """Each is (first, last, words). A long list follows the current frame, so its last button turns the page."""
    passed = sum(last < clock.to_action(context.scene.frame_current) for _, last, _ in stretches)
    start = max(0, min(passed - 1, len(stretches) - _MOST_LISTED))
    for first, last, words in stretches[start : start + _MOST_LISTED]:
        column, text = layout.column(align=True), f"Frame {first}" if first == last else f"Frames {first} – {last}"
        column.operator("gaitrig.go_to_frame", text=text, icon="TIME").frame = round(clock.to_scene(first))
        paragraph(column, context, words)
