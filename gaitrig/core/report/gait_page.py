"""A study as one page of HTML, which runs no script and loads nothing."""

from __future__ import annotations

from collections.abc import Sequence

from ..body.parts import SIDES
from ..gait.contacts import of_feet
from ..gait.strides import Stride
from ..study import Study
from .charts.markup import document, paragraph, table
from .gait_figures import counted, heading, headlines, number
from .gait_plots.common import caption
from .gait_plots.cycles import cycles
from .gait_plots.footprints import footprints
from .gait_plots.forces import forces
from .gait_plots.style import STYLE
from .gait_plots.timeline import timeline

_MOST_STRIDES = 120
_COLUMNS = ("stride_time_s", "stride_length_m", "step_length_m", "step_width_m", "speed_m_s", "stance_share")


def page(study: Study, title: str) -> str:
    """Its size has a bound, whatever the length of the take."""
    tracks, summary = study.tracks, study.summary.as_dict()
    contacts = [one for one in of_feet(study.contacts) if one.mode != "suppressed"]
    # Where only a part of a long take is drawn, it starts with the first of the strides that the figures describe.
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
        parts += [_section("Figures", _figures(study)), _section("Strides", _strides(study.strides), "long")]
    return document(title, parts).replace("</style>", f"{STYLE}</style>", 1)


def _section(title: str, body: str, classes: str = "") -> str:
    return f'<section class="{classes}"><h2>{title}</h2>{body}</section>'


def _figures(study: Study) -> str:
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
