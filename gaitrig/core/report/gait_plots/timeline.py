"""Contacts, events and strides along time. The pictures stretch to any width, and their text keeps its size."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from ...body.parts import FEET, SIDES
from ...gait.contacts import Contact
from ...gait.strides import KINDS
from ...maths.signals import runs
from ...study import Study
from .common import caption, legend, strides_seen

_ROW_S, _MOST_ROWS = 8.0, 4
_WIDTH, _LANE, _BINS = 1000, 36, 500
_MARKS = {"strike": "v20", "off": "v20", "flat": "m0 3v7", "heel_off": "m0 10v7"}


def timeline(study: Study, contacts: Sequence[Contact], from_s: float) -> str:
    """A long take gets an overview of its strides, and the detail from `from_s`."""
    end_s = max(study.tracks.frames - 1, 1) * study.tracks.frame_time_s
    shown_s = min(end_s, _ROW_S * _MOST_ROWS)
    rows, start_s = int(np.ceil(shown_s / _ROW_S - 0.2)) or 1, min(float(np.floor(from_s)), end_s - shown_s)
    edges_s = np.linspace(start_s, start_s + shown_s, rows + 1)
    kinds = [kind for kind in KINDS if any(stride.kind == kind for stride in study.strides)]
    keys = [("stance", "Contact")] + [("strike", "Strike"), ("off", "Toe off")] * bool(study.events)
    keys += [("flat", "Foot flat"), ("heel_off", "Heel off")] * bool(study.events)
    parts = [legend([*keys, *((f"thin {kind}", f"{kind.title()} stride") for kind in kinds)])]
    if shown_s < end_s:
        parts += [_overview(study, end_s), caption("The strides of the whole take.")] * bool(kinds)
    parts += [_row(study, contacts, *ends) for ends in pairwise(edges_s)]
    if shown_s < end_s:
        parts.append(caption(f"In detail, {start_s:.0f} to {start_s + shown_s:.0f} s of {end_s:.0f} s."))
    return "".join(parts)


def _row(study: Study, contacts: Sequence[Contact], start_s: float, end_s: float) -> str:
    def x(time_s: float) -> float:
        return (time_s - start_s) / (end_s - start_s) * _WIDTH

    marks = []
    for side, name in enumerate(SIDES):
        top = 4 + side * _LANE
        own = [one for one in contacts if one.effector == FEET[side]]
        marks.append(_bars(f"{name} stance", [(x(one.start_s), x(one.end_s)) for one in own], top + 3, 14))
        for kind in KINDS:
            strides = [one for one in strides_seen(study) if (one.side, one.kind) == (side, kind)]
            marks.append(_bars(kind, [(x(one.start_s) + 1.5, x(one.end_s) - 1.5) for one in strides], top + 23, 5))
        for event, stroke in _MARKS.items():
            places = [x(one.time_s) for one in study.events if (one.side, one.kind) == (side, event)]
            ticks = "".join(f"M{at:.1f} {top}{stroke}" for at in places if 0 <= at <= _WIDTH)
            marks.append(f'<path class="tick {event}" d="{ticks}"/>')
    return _framed(marks, start_s, end_s, _LANE)


def _overview(study: Study, end_s: float) -> str:
    """Each narrow column takes the class of the stride at its middle."""
    marks, middles_s = [], (np.arange(_BINS) + 0.5) * end_s / _BINS
    for side in (0, 1):
        if strides := [one for one in study.strides if one.side == side]:
            starts_s, ends_s = np.transpose([(one.start_s, one.end_s) for one in strides])
            at = np.maximum(np.searchsorted(starts_s, middles_s) - 1, 0)
            kinds = np.array([one.kind for one in strides])[at]
            for kind in KINDS:
                spans = runs((kinds == kind) & (starts_s[at] <= middles_s) & (middles_s <= ends_s[at]))
                marks.append(_bars(kind, np.multiply(spans, _WIDTH / _BINS).tolist(), 7 + side * 20, 14))
    return _framed(marks, 0.0, end_s, 20)


def _bars(classes: str, spans: Iterable[Sequence[float]], top: int, height: int) -> str:
    inside = ((max(left, 0), min(right, _WIDTH)) for left, right in spans if right > 0 and left < _WIDTH)
    boxes = "".join(f"M{left:.1f} {top}H{right:.1f}v{height}H{left:.1f}z" for left, right in inside)
    return f'<path class="{classes}" d="{boxes}"/>' if boxes else ""


def _framed(marks: list[str], start_s: float, end_s: float, lane: int) -> str:
    length_s, height = end_s - start_s, 2 * lane + 4
    steps_s = np.outer(10.0 ** np.arange(-3, 6), [1, 2, 5]).ravel()
    step_s = steps_s[np.searchsorted(steps_s, length_s / (9.7 if end_s < 100 else 6))]
    ticks_s = np.arange(np.ceil(start_s / step_s), end_s / step_s + 1e-6) * step_s
    shares = (ticks_s - start_s) / length_s
    grid = "".join(f"M{share * _WIDTH:.1f} 0v{height}" for share in shares)
    labels = [f'<text x="-14" y="{18 + side * lane}">{name[0].upper()}</text>' for side, name in enumerate(SIDES)]
    labels += [f'<text x="{at:.2%}" y="{height + 14}">{tick:g} s</text>' for at, tick in zip(shares, ticks_s)]
    return (
        f'<div class="lanes"><svg style="height:{height + 20}px" role="img" aria-label="Timeline">'
        f'<svg viewBox="0 0 {_WIDTH} {height + 20}" preserveAspectRatio="none">'
        f'<path class="grid" d="{grid}M0 {height}H{_WIDTH}"/>{"".join(marks)}</svg>{"".join(labels)}</svg></div>'
    )
