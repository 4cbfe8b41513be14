"""What the pictures share. Colours are the page's classes, and no user's text comes here."""

from __future__ import annotations

from collections.abc import Iterable

from ...gait.strides import Stride
from ...maths.rotations import Array
from ...study import Study


def strides_seen(study: Study) -> list[Stride]:
    """In a loop, a stride that ends in the next lap is also under way at the start."""
    if not study.loop_s:
        return list(study.strides)
    lap_s, end_s = study.loop_s[1], sum(study.loop_s)
    return [*(one.shifted(-lap_s) for one in study.strides if one.end_s > end_s), *study.strides]


def path(points: Array) -> str:
    """The `d` of a line through (points, 2)."""
    return "M" + " ".join(f"{number:g}" for number in points.round(1).flat) if len(points) else ""


def legend(entries: Iterable[tuple[str, str]]) -> str:
    """Each entry is the classes of a swatch, and its label."""
    keys = "".join(f'<span><i class="{classes}"></i>{label}</span>' for classes, label in entries)
    return f'<p class="legend">{keys}</p>'


def caption(words: str) -> str:
    return f'<p class="note">{words}</p>'
