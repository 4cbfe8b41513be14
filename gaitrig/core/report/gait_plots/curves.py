"""Joint angles, the ground's reaction and the legs' moments: over the gait cycle, left against right, and in time."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ...body.parts import SIDES
from ...dynamics.loads import Loads, sentences
from ...maths.rotations import Array
from ...maths.signals import frames_in
from ...study import Study
from ..chart import COLOURS, RED, Chart, Line, Panel, Shading, paragraph, svg, table
from .common import caption, legend, path

_SHARES = np.linspace(0, 1, 51)
_ANGLES = (
    *("hip_flexion", "knee_flexion", "ankle_dorsiflexion"),
    *("pelvis_tilt", "pelvis_obliquity", "pelvis_rotation", "hip_abduction", "hip_rotation"),
)
_MIRRORED = ("pelvis_obliquity", "pelvis_rotation")  # negated for the right, so that even gait gives one curve
_LEFT, _RIGHT, _TOP, _BOTTOM = 40, 286, 8, 168
_LEAST_SPAN_DEG = 10.0
_TICKS = (0.1, 0.25, 0.5, 1, 2, 5, 10, 20, 30, 60)
_CAPTION = (
    "From a foot's strike (0%) to its next (100%). The pelvis's obliquity and rotation are mirrored for the right "
    "foot, so the two curves of an even gait coincide, and its rotation is about its mean in each stride."
)
_LONGEST_S, _MOST_POINTS = 10.0, 600
_MOMENTS = {"hip": "Hip extension", "knee": "Knee extension", "ankle": "Ankle plantar flexion"}
_FORCES_CAPTION = (
    "Estimated from the motion alone; how the feet share a double support is a model. "
    "Moments are internal, and negative for flexion and dorsiflexion."
)


@dataclass(frozen=True, eq=False)
class Cycles:
    """One foot's strides of one class."""

    times_s: Array  # (strides, samples)
    off_share: float | None  # the mean moment of toe off

    @classmethod
    def of(cls, study: Study, side: int, kind: str) -> Cycles:
        rows = [(one.start_s, one.off_s, one.end_s) for one in study.strides if (one.side, one.kind) == (side, kind)]
        starts_s, offs_s, ends_s = np.reshape(rows, (-1, 3)).T
        times_s = starts_s[:, None] + np.outer(ends_s - starts_s, _SHARES)
        if study.loop_s:
            times_s = study.loop_s[0] + (times_s - study.loop_s[0]) % study.loop_s[1]
        return cls(times_s, float(np.mean((offs_s - starts_s) / (ends_s - starts_s))) if rows else None)

    def degrees(self, angle_rad: Array, frame_time_s: float, *, centred: bool = False) -> Array:
        return np.asarray(np.degrees(self.spread(angle_rad, frame_time_s, centred=centred)))

    def spread(self, curve: Array, frame_time_s: float, *, centred: bool = False) -> Array:
        """(2, samples): the mean and the standard deviation of what is known; NaN where nothing is."""
        values = np.interp(self.times_s / frame_time_s, np.arange(len(curve)), curve)
        if centred:
            values -= (np.nansum(values, 1) / np.maximum(np.isfinite(values).sum(1), 1))[:, None]
        counts = np.isfinite(values).sum(0)
        known = np.where(counts > 0, counts, np.nan)
        mean = np.nansum(values, 0) / known
        return np.array([mean, np.sqrt(np.nansum((values - mean) ** 2, 0) / np.maximum(known - 1, 1))])


def cycles(study: Study) -> str:
    if not study.strides:
        return caption("There is no whole stride, so there is no gait cycle.")
    plots = by_class(study, lambda feet: "".join(_plot(study, name, feet) for name in _ANGLES))
    return plots + caption(_CAPTION) if plots else caption("No joint angle is known during the strides.")


def by_class(study: Study, draw: Callable[[Sequence[Cycles]], str]) -> str:
    """Walking and running are never averaged together. Other strides show only where there is neither."""
    counts = Counter(stride.kind for stride in study.strides)
    kinds = [kind for kind in ("walk", "run") if counts[kind]] or [kind for kind, _ in counts.most_common(1)]
    parts = []
    for kind in kinds:
        feet = [Cycles.of(study, side, kind) for side in (0, 1)]
        if plots := draw(feet):
            left, right = (len(foot.times_s) for foot in feet)
            parts.append(f'<h3>{kind.title()} strides: {left} left, {right} right</h3><div class="plots">{plots}</div>')
    keys = [("thin left", "Left"), ("dash right", "Right"), ("faint", "± 1 standard deviation"), ("dots", "Toe off")]
    return legend(keys) + "".join(parts) if parts else ""


def _plot(study: Study, name: str, feet: Sequence[Cycles]) -> str:
    spreads = []
    for side, foot in enumerate(feet):
        angle_rad = study.angles_rad.get(f"{SIDES[side]}_{name}", np.array([np.nan]))
        if name in study.angles_rad:
            angle_rad = study.angles_rad[name] * (-1 if side and name in _MIRRORED else 1)
        spreads.append(foot.degrees(angle_rad, study.tracks.frame_time_s, centred=name == "pelvis_rotation"))
    return cycle_plot(name.replace("_", " ").capitalize(), spreads, feet, _LEAST_SPAN_DEG, "°")


def cycle_plot(title: str, spreads: Sequence[Array], feet: Sequence[Cycles], least_span: float, unit: str) -> str:
    """Of each foot's `Cycles.spread`; nothing, if neither is known."""
    curves = {side: own for side, own in enumerate(spreads) if np.isfinite(own).any()}
    if not curves:
        return ""
    reached = np.array([(mean - spread, mean + spread) for mean, spread in curves.values()])
    spare = max(least_span - (np.nanmax(reached) - np.nanmin(reached)), 0) / 2
    low, high = np.nanmin(reached) - spare, np.nanmax(reached) + spare
    step = next((one for one in _TICKS if (high - low) / one <= 5.5), np.ceil((high - low) / 450) * 90)
    ticks = np.arange(np.floor(low / step), np.ceil(high / step) + 1) * step + 0.0
    xs = _LEFT + _SHARES * (_RIGHT - _LEFT)

    def y(values: Array) -> Array:
        return np.asarray(np.interp(values, ticks[[0, -1]], (_BOTTOM, _TOP)))

    grid = [f"M{_LEFT} {at:.1f}H{_RIGHT}" for at in y(ticks)] + [f"M{x:.1f} {_TOP}V{_BOTTOM}" for x in xs[::10]]
    marks = [f'<path class="grid" d="{"".join(grid)}"/>']
    marks += [f'<path class="zero" d="M{_LEFT} {at:.1f}H{_RIGHT}"/>' for at in y(ticks[ticks == 0])]
    labels = zip((f"{tick:g}{unit}" for tick in ticks), y(ticks))
    marks += [f'<text class="y" x="{_LEFT - 5}" y="{at + 4:.0f}">{label}</text>' for label, at in labels]
    marks += [f'<text x="{x:.0f}" y="{_BOTTOM + 17}">{20 * count}%</text>' for count, x in enumerate(xs[::10])]
    for side, (mean, spread) in curves.items():
        band = line = ""
        for piece in np.split(np.arange(len(xs)), np.flatnonzero(np.diff(np.isnan(mean))) + 1):
            if not np.isnan(mean[piece[0]]):
                upper, middle, lower = (np.column_stack([xs, y(mean + k * spread)])[piece] for k in (1, 0, -1))
                band, line = band + path(np.concatenate([upper, lower[::-1]])), line + path(middle)
        marks.append(f'<g class="{SIDES[side]}"><path class="spread" d="{band}"/><path class="mean" d="{line}"/>')
        if (share := feet[side].off_share) is not None:
            marks.append(f'<path class="dots" d="M{_LEFT + share * (_RIGHT - _LEFT):.1f} {_TOP}V{_BOTTOM}"/>')
        marks.append("</g>")
    picture = f'<svg viewBox="0 0 304 {_BOTTOM + 24}" role="img" aria-label="{title}">{"".join(marks)}</svg>'
    return f"<figure><figcaption>{title}</figcaption>{picture}</figure>"


def forces(study: Study, from_s: float) -> str:
    """Nothing, where none are known."""
    loads, metrics, step_s = study.loads, study.dynamics, study.tracks.frame_time_s
    if loads is None or metrics is None:
        return ""
    vertical = loads.reactions_n[..., 2].T / loads.weight_n
    curves = {"Vertical reaction (body weights)": list(vertical)}
    for joint, title in _MOMENTS.items():
        curves[f"{title} (N m/kg)"] = [loads.moments_n_m_kg[f"{side}_{joint}"] for side in SIDES]

    def plots(feet: Sequence[Cycles]) -> str:
        return "".join(
            cycle_plot(title, [foot.spread(one, step_s) for foot, one in zip(feet, pair)], feet, 0.5, "")
            for title, pair in curves.items()
        )

    parts = (paragraph(" ".join(sentences(metrics))), _in_time(loads, step_s, from_s), by_class(study, plots))
    return "".join(parts) + caption(_FORCES_CAPTION) + _peaks(metrics["peak_torques_n_m"])


def _in_time(loads: Loads, frame_time_s: float, from_s: float) -> str:
    known, most = np.flatnonzero(loads.known), frames_in(_LONGEST_S, frame_time_s)
    start = max(known[0], min(frames_in(from_s, frame_time_s), known[-1] - most))
    frames = np.arange(start, min(start + most, known[-1]) + 1)
    frames = frames[:: len(frames) // _MOST_POINTS + 1]
    if len(frames) < 2:
        return ""
    shown = loads.take(frames)
    feet = zip(SIDES, shown.reactions_n[..., 2].T / loads.weight_n, COLOURS)
    panel = Panel("Body weights", tuple(Line(side.title(), values, colour) for side, values, colour in feet))
    bands = (Shading("Off balance", shown.off_balance, RED),) * bool(shown.off_balance.any())
    return svg(Chart("Vertical reaction", frames * frame_time_s, "Time (s)", (panel,), bands))


def _peaks(torques_n_m: dict[str, float]) -> str:
    names = list(dict.fromkeys(name.split("_")[-1] for name in torques_n_m))
    rows = []
    for label, prefix in (("Left", "left_"), ("Right", "right_"), ("Trunk", "")):
        peaks = [torques_n_m.get(prefix + name) for name in names]
        rows.append((label, *("" if peak is None else f"{peak:.{0 if peak >= 10 else 1}f}" for peak in peaks)))
    return f'<div class="wide">{table(("Peak torque (N m)", *map(str.title, names)), rows)}</div>'
