"""A study as one page of HTML, which runs no script and loads nothing. The panel shows the same metrics."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ..body.parts import SIDES
from ..gait.contacts import of_feet, of_ground
from ..gait.measures import MEASURES
from ..gait.strides import Stride
from ..study import Study
from .chart import COLOURS, document, paragraph, table
from .gait_plots.common import caption
from .gait_plots.curves import cycles, forces
from .gait_plots.steps import footprints, timeline

# By a measure's unit: the factor, the decimals and the unit that is shown.
_UNITS = {"s": (1, 2, "s"), "m": (1, 3, "m"), "m/s": (1, 2, "m/s"), "share": (100, 1, "%"), "deg": (1, 1, "°")}
_UNITS["steps/min"] = (1, 0, "steps/min")
_MOST_STRIDES = 120
_COLUMNS = ("stride_time_s", "stride_length_m", "step_length_m", "step_width_m", "speed_m_s", "stance_share")
# On top of the style in `chart`, whose own charts have an id and keep their look.
_STYLE = (
    f".left{{color:{COLOURS[0]}}}.right{{color:{COLOURS[1]}}}.walk{{color:{COLOURS[2]}}}.run{{color:{COLOURS[3]}}}"
    + """
.transitional{color:#e0a800}.other{color:#9aa1aa}
*{print-color-adjust:exact;-webkit-print-color-adjust:exact}
h1{margin-bottom:.2em}h1+p{margin-top:0;color:#565d66;overflow-wrap:anywhere}
h2{font-size:1.15em;margin:1.8em 0 .5em;padding-bottom:.25em;border-bottom:1px solid #dde0e4}
h3{font-size:1em;margin:.9em 0 .3em}h2,h3,.legend{break-after:avoid}
section,figure,tr{break-inside:avoid}section.long{break-inside:auto}
dl{display:grid;grid-template-columns:repeat(auto-fit,minmax(8.8em,1fr));gap:.6em;margin:1.2em 0}
dl div{background:#f3f5f7;border-radius:6px;padding:.55em .8em}
dt,.note,.legend{font-size:.87em;color:#565d66}dd{margin:0}dd b{font-size:1.5em;font-weight:600}
.note,.legend{margin:.5em 0}.legend span{display:inline-block;margin-right:1.2em}
i{display:inline-block;width:1.3em;height:.8em;margin-right:.4em;vertical-align:middle;background:currentColor}
i.thin{height:4px}i.faint,i.stance{opacity:.35}
i.dash{height:0;background:none;border-top:3px dashed}i.dots{width:0;background:none;border-left:2px dotted}
i.strike,i.off,i.flat,i.heel_off{width:1px;height:16px;color:#20242a}i.strike{width:3px}
i.flat,i.heel_off{width:2px;background:linear-gradient(#20242a 50%,#dde0e4 50%)}i.heel_off{rotate:180deg}
svg{margin-top:.4em}:where(svg:not([id])) *{fill:currentColor}
:where(svg:not([id])) text{color:#565d66;font-size:12px;text-anchor:middle}.y{text-anchor:end}
.grid,.zero,.pelvis,.tick,.mean,.dots{fill:none;stroke:currentColor;vector-effect:non-scaling-stroke}
.grid{color:#e1e4e8}.zero{color:#9aa1aa}.pelvis{color:#565d66;stroke-width:1.3;stroke-dasharray:5 3}
.floor{background:#f8f9fa;border-radius:4px}.print{opacity:.8}.print.faint{opacity:.3}
.lanes{margin:0 1.2em 0 1.5em}.lanes>svg{overflow:visible}.lanes svg svg{height:100%}path.stance{opacity:.4}
.tick.strike{stroke-width:2.5}.tick.flat,.tick.heel_off{stroke-width:1.6}
.plots{display:grid;grid-template-columns:repeat(auto-fill,minmax(17em,1fr));gap:.6em 1em}
figure{margin:0;max-width:26em}figcaption{font-size:.93em;text-align:center}figure svg{margin:0}
.spread{opacity:.18}.mean{stroke-width:2;stroke-linejoin:round}.right .mean{stroke-dasharray:6 4}
.dots{stroke-width:1.4;stroke-dasharray:2 3}
.wide{overflow-x:auto}table{width:100%;margin:0;font-size:.93em}th{vertical-align:bottom;font-weight:600}
th,td{padding:.25em .6em}.strides td{white-space:nowrap}.strides tr>:nth-child(2){text-align:left}
@media(max-width:30em){body{margin:1em auto}th,td{padding:.25em .3em}table{font-size:.83em}text{font-size:11px}}
@media print{dd b{font-size:1.2em}body{font-size:9.5pt;margin:0}
.wide{overflow:visible}.plots{grid-template-columns:repeat(3,1fr)}}
"""
)


class Metric(NamedTuple):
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


def metrics(summary: Mapping[str, Any]) -> dict[str, Metric]:
    """The known measures of `Summary.as_dict()`."""
    sides = (summary, summary["left"], summary["right"])
    known = (key for key in MEASURES if summary.get(key) is not None)
    return {key: Metric(*heading(key), *(number(key, own[key]) for own in sides)) for key in known}


def headlines(summary: Mapping[str, Any]) -> list[Metric]:
    known, overlap = metrics(summary), "flight_share" if summary["kind"] == "run" else "double_support_share"
    keys = ("speed_m_s", "cadence_steps_min", "stride_length_m", "step_width_m", "stance_share", overlap)
    return [known[key] for key in keys if key in known]


def counted(summary: Mapping[str, Any]) -> str:
    counts = {kind: count for kind, count in summary["strides"].items() if count}
    listed = ", ".join(f"{count} {kind}" for kind, count in counts.items())
    means = f". The metrics are of the {summary['kind']} strides" * (len(counts) > 1)
    return f"Strides: {listed}{means}" if counts else "No whole stride"


def page(study: Study, title: str) -> str:
    """Its size has a bound, whatever the length of the take."""
    tracks, summary = study.tracks, study.summary.as_dict()
    contacts = [one for one in of_ground(of_feet(study.contacts)) if one.mode != "suppressed"]
    # Where only a part of a long take is drawn, it starts with the first of the strides that the metrics describe.
    from_s = next((stride.start_s for stride in study.strides if stride.kind == summary["kind"]), 0.0)
    length = f"{(tracks.frames - 1) * tracks.frame_time_s:.1f} s at {1 / tracks.frame_time_s:.4g} frames a second"
    cards = "".join(
        f"<div><dt>{one.label}</dt><dd><b>{one.both}</b> {one.unit}</dd></div>" for one in headlines(summary)
    )
    parts = [
        paragraph(" ".join(f"{said.rstrip('.')}." for said in (length, *study.notes, counted(summary)))),
        f"<dl>{cards}</dl>" if cards else "",
        _section("Footprints", footprints(tracks, study.ground, contacts, from_s)),
        _section("Contacts and events", timeline(study, contacts, from_s)),
        _section("Joint angles over the gait cycle", cycles(study)),
    ]
    if loads := forces(study, from_s):
        parts.append(_section("Forces and balance", loads, "long"))
    if study.strides:
        parts += [_section("Metrics", _metrics_table(study)), _section("Strides", _strides(study.strides), "long")]
    return document(title, parts, _STYLE)


def _section(title: str, body: str, classes: str = "") -> str:
    return f'<section class="{classes}"><h2>{title}</h2>{body}</section>'


def _metrics_table(study: Study) -> str:
    rows = [(name.capitalize(), *cells) for name, *cells in study.summary.rows()]
    header = (f"Mean of {study.summary.kind} strides", "Both", "Left", "Right", "Asymmetry")
    return f'<div class="wide">{table(header, rows)}</div>' + caption("Asymmetry is left less right, over their mean.")


def _strides(strides: Sequence[Stride]) -> str:
    header = ("Foot", "Class", "Start (s)", *("{} ({})".format(*heading(key)) for key in _COLUMNS))
    rows = [
        (
            SIDES[one.side].title(),
            _kind(one),
            f"{one.start_s:.2f}",
            *(number(key, one.measures[key]) for key in _COLUMNS),
        )
        for one in strides[:_MOST_STRIDES]
    ]
    rest = caption(f"These are the first {len(rows)} of {len(strides)} strides. The CSV and JSON files hold them all.")
    return f'<div class="wide strides">{table(header, rows)}</div>' + rest * (len(rows) < len(strides))


def _kind(stride: Stride) -> str:
    """With whatever sets it apart from going forward on the level, heel first."""
    details = (stride.kind, stride.direction, stride.grade, f"{stride.landing} landing")
    return ", ".join(one for one in details if one and one not in ("forward", "level", "heel landing"))
