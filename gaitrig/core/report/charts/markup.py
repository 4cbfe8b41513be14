"""A chart as SVG, and the page round it. Each function escapes the text that it is given."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from html import escape

import numpy as np

from .chart import Chart
from .layout import Boxes, Mark, Stroke, lay_out

_STYLE = """
body{font:15px/1.45 system-ui,sans-serif;color:#20242a;background:#fff;max-width:960px;margin:2em auto;padding:0 1em}
h1{font-size:1.6em;overflow-wrap:anywhere}a{color:#0067a5}nav a{margin-right:1em;display:inline-block}
svg{display:block;width:100%;height:auto;margin-top:1.5em;break-inside:avoid}
table{border-collapse:collapse;margin:1em 0;font-variant-numeric:tabular-nums}
th,td{padding:.2em .9em;border-bottom:1px solid #dde0e4;text-align:right}
th:first-child,td:first-child{text-align:left}
"""
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"


def document(title: str, parts: Iterable[str]) -> str:
    """One page that loads nothing. `parts` come from the functions below."""
    head = (
        f'<meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        f'<meta name="viewport" content="width=device-width"><title>{_text(title)}</title><style>{_STYLE}</style>'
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
