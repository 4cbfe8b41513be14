"""An animal's gait as one page of HTML, which runs no script and loads nothing."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from ..body.parts import label
from ..gait.animal_gait import AnimalGait, AnimalStride, counted, share_text
from ..study import Study
from .chart import COLOURS, document, paragraph, table
from .gait_plots.common import caption

_LEFT, _WIDTH, _LANE = 90, 860, 20
_STRIDES_A_ROW, _LONGEST_ROW_S, _MOST_ROWS = 12, 10.0, 6
_MOST_GAITS, _MOST_LISTED = 8, 120
_LETTER = 6.5  # the mean width of one
_STYLE = f"""
h2{{font-size:1.15em;margin:1.8em 0 .5em;border-bottom:1px solid #dde0e4}}h3{{font-size:1em;margin:1.2em 0 0}}
h1+p,.note{{color:#565d66}}.note{{font-size:.87em}}h3+p{{margin:.2em 0}}svg{{margin-top:.5em}}
text{{font-size:12px;fill:#565d66;text-anchor:middle}}.end{{text-anchor:end}}.grid{{stroke:#d5d9de;fill:none}}
.side0{{fill:{COLOURS[0]}}}.side1{{fill:{COLOURS[1]}}}.band{{fill:#e8ebef}}
.wide{{overflow-x:auto}}table{{width:100%;font-size:.93em}}td{{white-space:nowrap}}
"""


def animal_page(study: Study, gait: AnimalGait, title: str) -> str:
    """Its size has a bound, whatever the length of the take."""
    tracks = study.tracks
    length = f"{(tracks.frames - 1) * tracks.frame_time_s:.1f} s at {1 / tracks.frame_time_s:.4g} frames a second"
    said = (length, *study.notes, *(() if gait.strides else gait.lines()))
    parts = [paragraph(" ".join(f"{one.rstrip('.')}." for one in said)), "<h2>Footfall diagram</h2>", *_footfalls(gait)]
    if gait.strides:
        note = f"A stride starts as the {label(gait.legs[-2])} foot lands. A leg's duty factor is the share of the "
        note += "stride for which it is down, and its phase is the share after which it lands."
        parts += ["<h2>The mean stride of each gait</h2>", caption(note)]
        parts += [_mean_stride(one, gait.legs) for one in gait.steady[:_MOST_GAITS]]
        parts += ["<h2>Stretches</h2>", _listed(gait.stretches), "<h2>Strides</h2>", _listed(gait.strides)]
    return document(title, parts, _STYLE)


def _footfalls(gait: AnimalGait) -> Iterator[str]:
    start_s, end_s = gait.span_s
    usual_s = float(np.median([one.time_s for one in gait.strides] or [np.inf]))
    row_s, whole_s = min(_STRIDES_A_ROW * usual_s, _LONGEST_ROW_S), max(end_s - start_s, 0.01)
    rows = max(1, int(np.ceil(whole_s / row_s - 0.2)))
    edges_s = np.linspace(start_s, start_s + whole_s, rows + 1)[: _MOST_ROWS + 1]
    stretches = [(one.start_s, one.end_s, one) for one in gait.stretches]
    if gait.loops:  # the last stride is also under way as the lap starts
        stretches += [(first_s - whole_s, last_s - whole_s, one) for first_s, last_s, one in stretches]
    for low_s, high_s in pairwise(edges_s):
        span_s = high_s - low_s
        tick_s = next(one for one in (0.01, 0.05, 0.1, 0.2, 0.5, 1, 2, span_s) if span_s / one < 14)
        ticks_s = np.arange(np.ceil(low_s / tick_s), high_s / tick_s + 1e-6) * tick_s
        yield _diagram(
            gait.legs,
            [(one.leg, (one.strike_s - low_s) / span_s, (one.off_s - low_s) / span_s) for one in gait.footfalls],
            [((at_s - low_s) / span_s, f"{at_s:g} s") for at_s in ticks_s],
            [((first_s - low_s) / span_s, (last_s - low_s) / span_s, one) for first_s, last_s, one in stretches],
        )
    rest = f" These are the first {edges_s[-1]:.0f} s of {end_s:.0f} s." * (rows > _MOST_ROWS)
    yield caption(f"A bar is a foot on the ground.{rest}")


def _mean_stride(mean: AnimalStride, legs: Sequence[str]) -> str:
    steps = list(zip(legs, mean.phases, mean.duty_factors))
    bars = [(leg, phase + lap, phase + duty + lap) for leg, (_, phase, duty) in enumerate(steps) for lap in (-1, 0)]
    sizes = f"A stride takes {mean.time_s:.2f} s and {mean.length_m:.3f} m, at {mean.length_m / mean.time_s:.2f} m/s."
    sizes += f" No foot is down for {mean.flight_share:.0%} of it." * (mean.flight_share >= 0.005)
    rows = [("Duty factor", *map(share_text, mean.duty_factors))]
    rows += [("Phase", *(share_text(one, True) for one in mean.phases))]
    return (
        f"<h3>{counted(mean)}</h3>{paragraph(sizes)}"
        + _diagram(legs, bars, [(at / 4, f"{at / 4:g}") for at in range(5)])
        + f'<div class="wide">{table(("", *(label(leg).capitalize() for leg in legs)), rows)}</div>'
    )


def _diagram(
    legs: Sequence[str],
    bars: Iterable[tuple[int, float, float]],
    ticks: Sequence[tuple[float, str]],
    bands: Sequence[tuple[float, float, AnimalStride]] = (),
) -> str:
    """Places are shares of its width. No user's text comes here."""
    top = _LANE + 4 if bands else 0
    bottom = top + _LANE * len(legs)

    def x(share: float) -> float:
        return round(_LEFT + _WIDTH * min(max(share, 0.0), 1.0), 1)

    def box(classes: str, start: float, end: float, y: int, height: int, inside: str = "") -> str:
        place = f'x="{x(start)}" y="{y}" width="{x(end) - x(start):.1f}" height="{height}"'
        return f'<rect class="{classes}" {place}>{inside}</rect>' if end > 0 and start < 1 else ""

    marks = [f'<path class="grid" d="{"".join(f"M{x(at)} {top}V{bottom}" for at, _ in ticks)}"/>']
    marks += [f'<text x="{x(at)}" y="{bottom + 14}">{words}</text>' for at, words in ticks]
    for start, end, one in bands:
        marks.append(box("band", start + 0.001, end - 0.001, 0, _LANE, f"<title>{counted(one)}</title>"))
        if fits := [words for words in (one.words, one.name.gait) if _LETTER * len(words) < x(end) - x(start)]:
            marks.append(f'<text x="{(x(start) + x(end)) / 2:.1f}" y="14">{fits[0]}</text>')
    for leg, name in enumerate(legs):
        marks.append(f'<text class="end" x="{_LEFT - 8}" y="{top + _LANE * leg + 14}">{label(name)}</text>')
    marks += [box(f"side{leg % 2}", start, end, top + _LANE * leg + 3, _LANE - 6) for leg, start, end in bars]
    size = f'viewBox="0 0 {_LEFT + _WIDTH + 20} {bottom + 20}"'
    return f'<svg {size} role="img" aria-label="Footfalls">{"".join(marks)}</svg>'


def _listed(strides: Sequence[AnimalStride]) -> str:
    header = ("Gait", "Start (s)", "End (s)", "Strides", "Stride time (s)", "Stride length (m)", "Speed (m/s)")
    rows = [
        (
            one.words.capitalize(),
            f"{one.start_s:.2f}",
            f"{one.end_s:.2f}",
            one.count,
            f"{one.time_s:.2f}",
            f"{one.length_m:.3f}",
            f"{one.length_m / one.time_s:.2f}",
        )
        for one in strides[:_MOST_LISTED]
    ]
    rest = caption(f"These are the first {len(rows)} of {len(strides)}. The JSON file holds them all.")
    return f'<div class="wide">{table(header, rows)}</div>' + rest * (len(rows) < len(strides))
