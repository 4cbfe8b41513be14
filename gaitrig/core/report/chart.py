"""Line charts: as data, laid out as marks, and as SVG in a page.

Colours are `#rrggbb`. Marks are in pixels from the top left, and their number does not grow with the data. Each
function that writes markup escapes the text that it is given.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from html import escape
from typing import Literal

import numpy as np

from ..maths.rotations import Array
from ..maths.signals import runs

COLOURS = ("#0067a5", "#d55e00", "#00865f", "#a8508a")  # apart for the colour-blind too
GREY, RED = "#808790", "#c62828"
_INK, _FAINT, _GRID = "#20242a", "#565d66", "#000000"
_LEFT, _RIGHT, _TEXT, _ROW = 56, 20, 13, 19
_BIN_PX = 2
_LETTER_PX = 6.5  # ample for the mean width of a sans-serif letter
_STYLE = """
body{font:15px/1.45 system-ui,sans-serif;color:#20242a;background:#fff;max-width:960px;margin:2em auto;padding:0 1em}
h1{font-size:1.6em;overflow-wrap:anywhere}a{color:#0067a5}nav a{margin-right:1em;display:inline-block}
svg{display:block;width:100%;height:auto;margin-top:1.5em;break-inside:avoid}
table{border-collapse:collapse;margin:1em 0;font-variant-numeric:tabular-nums}
th,td{padding:.2em .9em;border-bottom:1px solid #dde0e4;text-align:right}
th:first-child,td:first-child{text-align:left}
"""
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"


@dataclass(frozen=True, eq=False)
class Line:
    label: str  # for the legend; empty for none
    values: Array  # one for each x; NaN leaves a gap
    colour: str = COLOURS[0]
    width_px: float = 1.8


@dataclass(frozen=True, eq=False)
class Shading:
    """Shades the stretches of x where `mask` holds."""

    label: str
    mask: Array
    colour: str
    lane: tuple[float, float] = (0.0, 1.0)  # its top and bottom, in shares of a panel's height


@dataclass(frozen=True, eq=False)
class Panel:
    title: str
    lines: tuple[Line, ...]  # the last lies on top
    bands: tuple[Shading, ...] = ()
    limits: tuple[float, ...] = ()  # dashed levels, drawn where the lines come near them
    least_span: float = 1.0  # of the vertical axis, so that noise does not fill it
    height_px: int = 130


@dataclass(frozen=True, eq=False)
class Chart:
    """Panels one above another, over the same x."""

    title: str
    x: Array  # rising
    x_label: str
    panels: tuple[Panel, ...]
    bands: tuple[Shading, ...] = ()  # behind every panel
    notes: tuple[str, ...] = ()  # lines of text below
    width_px: int = 960


@dataclass(frozen=True, eq=False)
class Boxes:
    edges: Array  # (boxes, 4): left, top, right, bottom
    colour: str
    opacity: float = 1.0


@dataclass(frozen=True, eq=False)
class Stroke:
    points: Array  # (points, 2)
    colour: str
    width_px: float


@dataclass(frozen=True)
class Text:
    words: str
    x: float
    y: float  # of the baseline
    anchor: Literal["start", "middle", "end"] = "start"
    size_px: float = _TEXT
    colour: str = _FAINT
    bold: bool = False


Mark = Boxes | Stroke | Text


def lay_out(chart: Chart) -> tuple[list[Mark], int]:
    """The marks, from the back to the front, and the height that they take."""
    left, right = _LEFT, chart.width_px - _RIGHT
    low, high = (chart.x[0], chart.x[-1]) if chart.x[-1] > chart.x[0] else (chart.x[0] - 1, chart.x[0] + 1)
    xs = np.interp(chart.x, (low, high), (left, right))
    ticks = _ticks(low, high, (right - left) / 90, whole=chart.x.dtype.kind == "i")
    at = np.interp(ticks, (low, high), (left, right))
    marks: list[Mark] = [Text(chart.title, left, 26, size_px=18, colour=_INK, bold=True)]
    marks += _legend(chart.bands, right, 26)
    bottom = 32
    for panel in chart.panels:
        top, bottom = bottom + 28, bottom + 28 + panel.height_px
        marks += [Text(panel.title, left, top - 8, colour=_INK), *_legend((*panel.lines, *panel.bands), right, top - 8)]
        for band in (*chart.bands, *panel.bands):
            marks += _shades(band, xs, *(top + share * panel.height_px for share in band.lane))
        marks += [_boxes(at - 0.5, top, at + 0.5, bottom, _GRID, 0.07), *_plot(panel, xs, left, top, right, bottom)]
    marks += [Text(f"{tick:.10g}", x, bottom + 17, "middle") for tick, x in zip(ticks, at)]
    marks += [Text(chart.x_label, (left + right) / 2, bottom + 36, "middle")]
    marks += [Text(note, left, bottom + 58 + row * _ROW, colour=_INK) for row, note in enumerate(chart.notes)]
    return marks, bottom + 52 + len(chart.notes) * _ROW


def _plot(panel: Panel, xs: Array, left: int, top: int, right: int, bottom: int) -> Iterator[Mark]:
    low, high = _extent(panel)

    def y(values: Array | float) -> Array:
        return bottom + (np.asarray(values) - low) * (top - bottom) / (high - low)

    ticks = _ticks(low, high, panel.height_px / 24)
    yield _boxes(left, y(ticks) - 0.5, right, y(ticks) + 0.5, _GRID, 0.09)
    yield _boxes([left - 1, left], [top, bottom], [left, right], bottom + 1, _FAINT)
    yield from (Text(f"{tick:.10g}", left - 7, float(y(tick)) + 4, "end") for tick in ticks)
    dashes = np.arange(left, right - 6, 11)
    for limit in panel.limits:
        if low <= limit <= high:
            yield _boxes(dashes, y(limit) - 0.7, dashes + 6, y(limit) + 0.7, RED)
    for line in panel.lines:
        known = np.flatnonzero(np.isfinite(line.values))
        kept = known[_outline(xs[known], line.values[known])]
        gaps_before = np.cumsum(~np.isfinite(line.values))[kept]
        for piece in np.split(kept, np.flatnonzero(np.diff(gaps_before)) + 1) if kept.size else ():
            yield Stroke(np.column_stack([xs[piece], y(line.values[piece])]), line.colour, line.width_px)


def _extent(panel: Panel) -> tuple[float, float]:
    values = np.concatenate([np.zeros(0), *(line.values[np.isfinite(line.values)] for line in panel.lines)])
    low, high = (values.min(), values.max()) if values.size else (0.0, 0.0)
    reach = max(high - low, panel.least_span)
    shown = [low, high, *(limit for limit in panel.limits if low - reach <= limit <= high + reach)]
    low, high = min(shown), max(shown)
    spare = max(panel.least_span - (high - low), 0.0)
    below = min(spare / 2, low) if low >= 0 else spare / 2  # what is never negative gets no negative axis
    margin = 0.07 * (high - low + spare)
    return low - below - margin, high + spare - below + margin


def _ticks(low: float, high: float, most: float, whole: bool = False) -> Array:
    least = max((high - low) / most, float(whole))
    steps = 10 ** np.floor(np.log10(least)) * np.array([1, 2, 5, 10])
    step = steps[np.searchsorted(steps, least * 0.999)]
    return np.arange(np.ceil(low / step), np.floor(high / step) + 1) * step + 0.0


def _outline(xs: Array, values: Array) -> Array:
    """The indices of the least and the greatest value in each narrow column, so that no spike is lost."""
    if not xs.size:
        return np.zeros(0, int)
    bins = xs // _BIN_PX
    order, starts = np.lexsort((values, bins)), np.flatnonzero(np.diff(bins, prepend=-1))
    return np.unique([0, len(xs) - 1, *order[starts], *order[starts - 1]])


def _shades(band: Shading, xs: Array, top: float, bottom: float) -> Iterator[Boxes]:
    """Stretches are widened until they show, and those that then touch are joined."""
    edges = np.concatenate([xs[:1], (xs[1:] + xs[:-1]) / 2, xs[-1:]])
    if spans := runs(band.mask):
        starts, stops = edges[np.transpose(spans)]
        stops = np.maximum(stops, starts + 1.5)
        apart = starts[1:] - stops[:-1] > 0.5
        yield _boxes(starts[np.append(True, apart)], top, stops[np.append(apart, True)], bottom, band.colour)


def _legend(entries: Sequence[Line | Shading], right: float, baseline: float) -> Iterator[Mark]:
    for entry in reversed([entry for entry in entries if entry.label]):
        right -= len(entry.label) * _LETTER_PX
        half = entry.width_px / 2 if isinstance(entry, Line) else 6
        yield Text(entry.label, right, baseline)
        yield _boxes(right - 24, baseline - 4 - half, right - 6, baseline - 4 + half, entry.colour)
        right -= 38


def _boxes(left: object, top: object, right: object, bottom: object, colour: str, opacity: float = 1.0) -> Boxes:
    sides = np.broadcast_arrays(*(np.asarray(side, float) for side in (left, top, right, bottom)))
    return Boxes(np.stack(sides, -1).reshape(-1, 4), colour, opacity)


def document(title: str, parts: Iterable[str], style: str = "") -> str:
    """One page that loads nothing. `parts` come from the functions below, and `style` is further CSS."""
    head = (
        f'<meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        f'<meta name="viewport" content="width=device-width"><title>{_text(title)}</title>'
        f"<style>{_STYLE}{style}</style>"
    )
    body = "\n".join([f"<h1>{_text(title)}</h1>", *parts])
    return f'<!doctype html>\n<html lang="en"><head>{head}</head><body>\n{body}\n</body></html>\n'


def paragraph(words: str) -> str:
    return f"<p>{_text(words)}</p>"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def row(tag: str, cells: Sequence[object]) -> str:
        return "<tr>" + "".join(f"<{tag}>{_text(str(cell))}</{tag}>" for cell in cells) + "</tr>"

    return "<table>" + "\n".join([row("th", header), *(row("td", cells) for cells in rows)]) + "</table>"


def contents(charts: Sequence[Chart]) -> str:
    """Links to those charts of the page."""
    return "<nav>" + " ".join(f'<a href="#{_anchor(one)}">{_text(one.title)}</a>' for one in charts) + "</nav>"


def svg(chart: Chart) -> str:
    marks, height_px = lay_out(chart)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" id="{_anchor(chart)}" viewBox="0 0 {chart.width_px} {height_px}" '
        f'role="img" aria-label="{_text(chart.title)}" font-family="Helvetica,Arial,sans-serif" '
        f'stroke-linejoin="round" stroke-linecap="round">{"".join(map(_element, marks))}</svg>'
    )


def _element(mark: Mark) -> str:
    colour = _text(mark.colour)
    if isinstance(mark, Boxes):
        path = "".join("M{0:g} {1:g}H{2:g}V{3:g}H{0:g}z".format(*edges) for edges in mark.edges.round(1))
        return f'<path d="{path}" fill="{colour}" opacity="{mark.opacity:g}"/>'
    if isinstance(mark, Stroke):
        points = mark.points.round(1)
        steps = " ".join(f"{step:g}" for step in np.diff(points, axis=0).round(1).flat).replace(" -", "-") or "0 0"
        path = "M{:g} {:g}l".format(*points[0]) + steps
        return f'<path d="{path}" fill="none" stroke="{colour}" stroke-width="{mark.width_px:g}"/>'
    weight = ' font-weight="bold"' if mark.bold else ""
    return (
        f'<text x="{mark.x:.1f}" y="{mark.y:.1f}" text-anchor="{mark.anchor}" font-size="{mark.size_px:g}" '
        f'fill="{colour}"{weight}>{_text(mark.words)}</text>'
    )


def _anchor(chart: Chart) -> str:
    return "".join(letter if letter.isalnum() else "-" for letter in chart.title.lower())


def _text(words: str) -> str:
    """A file's name may hold what UTF-8 cannot."""
    return escape(words.encode("utf-8", "backslashreplace").decode())
