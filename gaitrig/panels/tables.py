"""Tables of figures, and lists of frames to go to."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..scene.animation.clock import Clock
from .common import paragraph

_MOST_LISTED = 5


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
