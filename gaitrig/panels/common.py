"""What the panels share."""

from __future__ import annotations

import textwrap
from typing import Any

from ..operators.job import progress
from ..scene.subject import Subject, armature_of, hindrance

_LETTER_PX, _MARGINS_PX = 6.0, 50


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


def job_button(layout: Any, operator: str, label: str, icon: str, height: float = 1.0) -> Any:
    """A button that turns into a progress bar while its job runs. Returns its properties, or None then."""
    row = layout.row(align=True)
    row.scale_y = height
    if label not in progress:
        return row.operator(operator, icon=icon)
    row.progress(factor=progress[label], text=f"{progress[label]:.0%}  (Esc cancels)")
    return None
