"""A joint's curves as a chart, for a page or an image."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from ..figure.joint_curves import JointCurves, Outside
from .chart import COLOURS, GREY, RED, Chart, Line, Panel, Shading, contents, document, paragraph, svg, table

_STANCE_COLOURS = {"left": "#dcebf7", "right": "#fbecd3"}
_MOST_NOTES, _MOST_ROWS = 6, 40
_KEY = (
    "Angles are in degrees, and dashed red lines are the ends of a range. "
    "The decomposition error is the part of the captured rotation that the joint cannot make, "
    "and the correction is how far each angle has moved since the decomposition."
)


def page(curves: Sequence[JointCurves], title: str, first_frame: int = 0) -> str:
    """One HTML page that needs no other file. The take's first frame is numbered `first_frame`."""
    charts = [_chart(one, first_frame, () if one.outside else _notes(one, first_frame)) for one in curves]
    parts = [paragraph(_KEY), contents(charts) if len(charts) > 1 else ""]
    for one, chart in zip(curves, charts):
        parts.append(svg(chart))
        if one.outside:
            rows = [_cells(outside, first_frame) for outside in _worst(one, _MOST_ROWS)]
            parts.append(table(("Outside its range", "Frames", "At worst"), rows))
            parts += map(paragraph, _left_out(one, _MOST_ROWS))
    return document(title, parts)


def joint_chart(curves: JointCurves, first_frame: int = 0) -> Chart:
    """One chart that stands alone, with the frames outside the range listed below it."""
    return _chart(curves, first_frame, _notes(curves, first_frame))


def _chart(curves: JointCurves, first_frame: int, notes: tuple[str, ...]) -> Chart:
    lanes = np.linspace(0, 1, len(curves.stance) + 1)
    bands = tuple(
        Shading(f"{side} stance", mask, _STANCE_COLOURS[side], (top, bottom))
        for (side, mask), top, bottom in zip(curves.stance.items(), lanes, lanes[1:])
    )
    frames = first_frame + np.arange(len(curves.angles_rad))
    return Chart(
        _words(curves.joint), frames, "frame (stance is shaded, swing is white)", tuple(_panels(curves)), bands, notes
    )


def _panels(curves: JointCurves) -> Iterator[Panel]:
    angles = np.degrees(curves.angles_rad.T)
    corrections = None if curves.correction_rad is None else np.degrees(curves.correction_rad.T)
    for column, (name, colour) in enumerate(zip(curves.names, COLOURS)):
        low, high = np.degrees(curves.ranges_rad[column]).round(2) + 0.0
        lines = [Line("", angles[column], colour)]
        if corrections is not None and np.abs(corrections[column]).max() > 0.01:
            lines = [Line("decomposed", angles[column] - corrections[column], GREY, 1.1)]
            lines += [Line("corrected", angles[column], colour)]
        outside = curves.excess_rad[:, column] > 0
        bands = (Shading("outside", outside, RED, (0.96, 1.0)),) if outside.any() else ()
        limits = (low, high) if high - low < 360 else ()
        title = f"{_words(name)} (°)" + (f", range {low:g} to {high:g}" if limits else "")
        yield Panel(title, tuple(lines), bands, limits, least_span=10)
    if curves.error_rad is not None:
        error = np.degrees(curves.error_rad)
        title = f"Decomposition error (°), mean {error.mean():.1f}, worst {error.max():.1f}"
        yield Panel(title, (Line("", error, COLOURS[-1]),), least_span=2, height_px=80)
    if corrections is not None:
        labels = [name.removeprefix(f"{curves.joint}_").removeprefix("left_") for name in curves.names]
        labels = [label.removeprefix("right_").replace("_", " ") for label in labels]
        yield Panel("Correction (°)", tuple(map(Line, labels, corrections, COLOURS)), least_span=2, height_px=80)


def _notes(curves: JointCurves, first_frame: int) -> tuple[str, ...]:
    sentence = "{} is outside its range in frames {}, reaching {}."
    notes = [sentence.format(*_cells(outside, first_frame)) for outside in _worst(curves, _MOST_NOTES)]
    return (*notes, *_left_out(curves, _MOST_NOTES)) or ("No frame is outside the range.",)


def _worst(curves: JointCurves, most: int) -> list[Outside]:
    """The stretches that are furthest out, in order of time."""
    ranked = sorted(curves.outside, key=curves.beyond_rad, reverse=True)
    return sorted(ranked[:most], key=lambda one: one.first)


def _left_out(curves: JointCurves, most: int) -> list[str]:
    more = len(curves.outside) - most
    return [f"And {more} more, none further out than these."] if more > 0 else []


def _cells(outside: Outside, first_frame: int) -> tuple[str, str, str]:
    first, last = outside.first + first_frame, outside.last + first_frame
    frames = f"{first} to {last}" if last > first else str(first)
    return _words(outside.angle), frames, f"{np.degrees(outside.worst_rad):.1f}°"


def _words(name: str) -> str:
    return name.replace("_", " ").capitalize()
