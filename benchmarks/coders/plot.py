"""Rate against distortion as SVG. Unlike the product's charts, it has logarithmic axes and room for many names."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from html import escape

import numpy as np

from gaitrig.core.maths.rotations import Array
from gaitrig.core.report.chart import COLOURS, GREY, RED

_COLOURS = (GREY, *COLOURS, "#8a6d00", "#6a4fc8", "#2497b0", RED, "#5f8f1f")
_ROUND = [digit * 10.0**power for power in range(-2, 7) for digit in (1, 2, 5)]
_INK, _GRID = "#20242a", "#e3e5e8"
_PANEL, _LEFT, _RIGHT, _TOP, _BOTTOM, _ROW = 520, 64, 364, 64, 464, 15

Curves = Mapping[str, Array]  # by coder, the bytes a second at each level of error


def svg(title: str, panels: Mapping[str, tuple[Array, Curves]]) -> str:
    """Each panel has its levels in millimetres, and its curves. The last curve is drawn boldly."""
    rates = np.concatenate([own for _, curves in panels.values() for own in curves.values()])
    span = np.nanmin(rates) / 1.1, np.nanmax(rates) * 1.1
    parts = [_text(title, _LEFT, 30, extra='font-size="17" font-weight="bold"')]
    for number, (label, (levels_mm, curves)) in enumerate(panels.items()):
        parts += [f'<g transform="translate({number * _PANEL})">', *_panel(label, levels_mm, curves, span), "</g>"]
    head = (
        f'viewBox="0 0 {len(panels) * _PANEL} {_BOTTOM + 52}" font-family="Helvetica,Arial,sans-serif" font-size="13"'
    )
    paper = '<rect width="100%" height="100%" fill="#fff"/>'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {head}>', paper, *parts, "</svg>\n"])


def _panel(label: str, levels_mm: Array, curves: Curves, span: tuple[float, float]) -> Iterator[str]:
    def x(mm: Array | float) -> Array:
        return np.interp(np.log(mm), np.log(levels_mm[[0, -1]]), (_LEFT, _RIGHT))

    def y(bytes_s: Array | float) -> Array:
        return np.interp(np.log(bytes_s), np.log(span), (_BOTTOM, _TOP))

    for tick in _ticks(levels_mm[0], levels_mm[-1]):
        yield _line([x(tick)] * 2, [_TOP, _BOTTOM], _GRID, 1) + _text(f"{tick:g}", x(tick), _BOTTOM + 17, "middle")
    for tick in _ticks(*span):
        yield _line([_LEFT, _RIGHT], [y(tick)] * 2, _GRID, 1) + _text(f"{tick:,.0f}", _LEFT - 7, y(tick) + 4, "end")
    yield _text(f"{label} (mm)", (_LEFT + _RIGHT) / 2, _BOTTOM + 38, "middle") + _text(
        "Bytes a second", _LEFT, _TOP - 8
    )
    colours, last = dict(zip(curves, _COLOURS)) | {list(curves)[-1]: _INK}, 0.0
    for name, rates in sorted(curves.items(), key=lambda pair: -pair[1][-1]):
        known, last = np.isfinite(rates), max(float(y(rates[-1])), last + _ROW)  # no name covers another
        yield _line(x(levels_mm[known]), y(rates[known]), colours[name], 3 if colours[name] == _INK else 1.6)
        yield _line([_RIGHT + 2, _RIGHT + 16], [y(rates[-1]), last], colours[name], 0.7)
        yield _text(name, _RIGHT + 19, last + 4, colour=colours[name])


def _ticks(low: float, high: float) -> list[float]:
    return [tick for tick in _ROUND if 0.999 * low <= tick <= 1.001 * high]


def _line(xs: Array | list, ys: Array | list, colour: str, width: float) -> str:
    points = " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(xs, ys))
    return f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="{width:g}"/>'


def _text(
    words: str, x: Array | float, y: Array | float, anchor: str = "start", colour: str = _INK, extra: str = ""
) -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" fill="{colour}" {extra}>{escape(words)}</text>'
