"""The ground's reaction and the legs' moments: over the gait cycle, and in time."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...body.parts import SIDES
from ...dynamics.loads import Loads
from ...dynamics.summary import sentences
from ...maths.signals import frames_in
from ...study import Study
from ..charts.chart import COLOURS, RED, Band, Chart, Line, Panel
from ..charts.markup import paragraph, svg, table
from .common import caption
from .cycles import Cycles, by_class, figure

_LONGEST_S, _MOST_POINTS = 10.0, 600
_MOMENTS = {"hip": "Hip extension", "knee": "Knee extension", "ankle": "Ankle plantar flexion"}
_CAPTION = (
    "Estimated from the motion alone; how the feet share a double support is a model. "
    "Moments are internal, and negative for flexion and dorsiflexion."
)


def forces(study: Study, from_s: float) -> str:
    """Nothing, where none are known."""
    loads, figures, step_s = study.loads, study.dynamics, study.tracks.frame_time_s
    if loads is None or figures is None:
        return ""
    vertical = loads.reactions_n[..., 2].T / loads.weight_n
    curves = {"Vertical reaction (body weights)": list(vertical)}
    for joint, title in _MOMENTS.items():
        curves[f"{title} (N m/kg)"] = [loads.moments_n_m_kg[f"{side}_{joint}"] for side in SIDES]

    def plots(feet: Sequence[Cycles]) -> str:
        return "".join(
            figure(title, [foot.spread(one, step_s) for foot, one in zip(feet, pair)], feet, 0.5, "")
            for title, pair in curves.items()
        )

    parts = (paragraph(" ".join(sentences(figures))), _in_time(loads, step_s, from_s), by_class(study, plots))
    return "".join(parts) + caption(_CAPTION) + _peaks(figures["peak_torques_n_m"])


def _in_time(loads: Loads, frame_time_s: float, from_s: float) -> str:
    known, most = np.flatnonzero(np.isfinite(loads.centre_m[:, 0])), frames_in(_LONGEST_S, frame_time_s)
    start = max(known[0], min(frames_in(from_s, frame_time_s), known[-1] - most))
    frames = np.arange(start, min(start + most, known[-1]) + 1)
    frames = frames[:: len(frames) // _MOST_POINTS + 1]
    if len(frames) < 2:
        return ""
    shown = loads.take(frames)
    feet = zip(SIDES, shown.reactions_n[..., 2].T / loads.weight_n, COLOURS)
    panel = Panel("Body weights", tuple(Line(side.title(), values, colour) for side, values, colour in feet))
    bands = (Band("Off balance", shown.off_balance, RED),) * bool(shown.off_balance.any())
    return svg(Chart("Vertical reaction", frames * frame_time_s, "Time (s)", (panel,), bands))


def _peaks(torques_n_m: dict[str, float]) -> str:
    names = list(dict.fromkeys(name.split("_")[-1] for name in torques_n_m))
    rows = []
    for label, prefix in (("Left", "left_"), ("Right", "right_"), ("Trunk", "")):
        peaks = [torques_n_m.get(prefix + name) for name in names]
        rows.append((label, *("" if peak is None else f"{peak:.{0 if peak >= 10 else 1}f}" for peak in peaks)))
    return f'<div class="wide">{table(("Peak torque (N m)", *map(str.title, names)), rows)}</div>'
