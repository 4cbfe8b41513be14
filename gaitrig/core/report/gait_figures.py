"""A summary's figures as text, for the page and the panel."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from ..gait.measures import MEASURES

# By a measure's unit: the factor, the decimals and the unit that is shown.
_UNITS = {"s": (1, 2, "s"), "m": (1, 3, "m"), "m/s": (1, 2, "m/s"), "share": (100, 1, "%"), "deg": (1, 1, "°")}
_UNITS["steps/min"] = (1, 0, "steps/min")


class Figure(NamedTuple):
    label: str
    unit: str
    both: str
    left: str
    right: str


def number(key: str, value: float | None) -> str:
    factor, decimals, _ = _UNITS[MEASURES[key][1]]
    return "–" if value is None else f"{round(value * factor, decimals) + 0.0:.{decimals}f}"


def heading(key: str) -> tuple[str, str]:
    """The label and the unit."""
    return MEASURES[key][0].capitalize(), _UNITS[MEASURES[key][1]][2]


def figures(summary: Mapping[str, Any]) -> dict[str, Figure]:
    """The known measures of `Summary.as_dict()`."""
    sides = (summary, summary["left"], summary["right"])
    known = (key for key in MEASURES if summary.get(key) is not None)
    return {key: Figure(*heading(key), *(number(key, own[key]) for own in sides)) for key in known}


def headlines(summary: Mapping[str, Any]) -> list[Figure]:
    known, overlap = figures(summary), "flight_share" if summary["kind"] == "run" else "double_support_share"
    keys = ("speed_m_s", "cadence_steps_min", "stride_length_m", "step_width_m", "stance_share", overlap)
    return [known[key] for key in keys if key in known]


def counted(summary: Mapping[str, Any]) -> str:
    counts = {kind: count for kind, count in summary["strides"].items() if count}
    listed = ", ".join(f"{count} {kind}" for kind, count in counts.items())
    means = f". The figures are of the {summary['kind']} strides" * (len(counts) > 1)
    return f"Strides: {listed}{means}" if counts else "No whole stride"
