"""What the parser of a marker format hands over, its limits, and inferring its unit and up axis from the body."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from ..body.parts import SIDES
from ..errors import FormatError
from ..markers.roles import PELVIS_ROLES, Given, known_roles
from ..markers.trial import Trial
from ..maths.rotations import Array

MAX_BYTES = 4 << 30
_MAX_MARKERS = 10_000
MAX_SAMPLES = 50_000_000  # frames times markers
_MIN_RATE_HZ, _MAX_RATE_HZ = 1.0, 100_000.0
EXPORT_AGAIN = "Export the trial again"
_METRIC = {"millimetres": 0.001, "centimetres": 0.01, "metres": 1.0}
_UNITS = _METRIC | {"decimetres": 0.1, "inches": 0.0254, "feet": 0.3048}
_UNIT_SPELLINGS = {
    "mm": "millimetres",
    "cm": "centimetres",
    "m": "metres",
    "dm": "decimetres",
    "in": "inches",
    "ft": "feet",
}
_SAMPLE_FRAMES = 400
# Least, usual and greatest: from the feet to the pelvis, and of the whole cloud.
_LEG_M, _CLOUD_M = (0.3, 0.9, 2.0), (0.3, 1.1, 3.0)
_FOOT_ROLES = tuple(f"{side}_{role}" for side in SIDES for role in ("heel", "toe", "ankle"))


@dataclass(eq=False)
class Points:
    labels: list[str]
    values: Array  # (frames, markers, 3), in the file's unit and axes
    rate_hz: float
    unit: str  # as stated
    outputs: set[str] = field(default_factory=set)  # labels that the file says are no markers
    warnings: list[str] = field(default_factory=list)
    encoding: str = "utf-8"  # of the labels


def is_rate(rate_hz: float) -> bool:
    return _MIN_RATE_HZ <= rate_hz <= _MAX_RATE_HZ


def check_size(frames: int, markers: int) -> None:
    if markers > _MAX_MARKERS:
        raise FormatError(f"it has {markers:,} markers, and the limit is {_MAX_MARKERS:,}", "Export the body's only")
    if frames * markers > MAX_SAMPLES:
        cause = f"{frames:,} frames of {markers:,} markers are over the limit of {MAX_SAMPLES:,} positions"
        raise FormatError(cause, "Split it into shorter files")


def infer_unit_and_up(
    raw: Trial, stated_unit: str, unit_m: float | None, up: str | None, given: Given | None
) -> tuple[float, str, list[str], list[str]]:
    """Unit, up axis, notes and warnings, for a trial that is still in its file's unit and axes."""
    notes, warnings = [], []
    legs = _feet_to_pelvis(raw, given)
    if len(legs):
        size, sizes_m, upward = float(np.median(np.linalg.norm(legs, axis=1))), _LEG_M, np.median(legs, axis=0)
    else:
        upward = _long_axis(raw.positions_m)
        size, sizes_m = float(np.abs(upward).max()), _CLOUD_M
    if unit_m is None:
        stated = _unit_name(stated_unit)
        name = _fitting_unit(stated, size, sizes_m)
        unit_m = _UNITS[name]
        if stated is None:
            notes.append(f"The file states no known unit; by the body's size it is in {name}.")
        elif name != stated:
            warnings.append(f"The file says that it is in {stated}, but the body's size shows {name}, which are used.")
    if up is None:
        axis = int(np.argmax(np.abs(upward))) if upward.any() else 2
        up = f"{'-' if upward[axis] < 0 else ''}{'XYZ'[axis]}"
        notes.append(f"Up is {up}, by {'the pelvis and feet' if len(legs) else 'the spread of the markers'}.")
        if abs(upward[axis]) < 0.85 * np.linalg.norm(upward):
            warnings.append(f"The body is not upright along any axis. If {up} is not up, give the up axis.")
    return unit_m, up, notes, warnings


def stated_unit_m(stated: str) -> float:
    """Millimetres, as is usual, where it is no known unit."""
    return _UNITS[_unit_name(stated) or "millimetres"]


def _unit_name(stated: str) -> str | None:
    word = stated.strip(" .()[]").lower().replace("meter", "metre")
    return _UNIT_SPELLINGS.get(word) or next((name for name in _UNITS if name in (word, f"{word}s", f"{word}es")), None)


def _fitting_unit(stated: str | None, size: float, sizes_m: tuple[float, float, float]) -> str:
    least_m, usual_m, greatest_m = sizes_m
    if size < 1e-9 or (stated and least_m <= size * _UNITS[stated] <= greatest_m):
        return stated or "millimetres"
    best = min(_METRIC, key=lambda name: abs(np.log(size * _METRIC[name] / usual_m)))
    return best if least_m <= size * _METRIC[best] <= greatest_m else stated or best


def _feet_to_pelvis(raw: Trial, given: Given | None) -> Array:
    """`(n, 3)`, in frames that show both."""
    roles = known_roles(raw, given)
    pelvis, feet = (
        _middle(raw.of([roles[role][0] for role in wanted if role in roles])) for wanted in (PELVIS_ROLES, _FOOT_ROLES)
    )
    legs = pelvis - feet
    return legs[np.isfinite(legs[:, 0])]


def _middle(points: Array) -> Array:
    seen = np.isfinite(points[..., :1]).sum(axis=1)
    return np.nansum(points, axis=1) / np.where(seen, seen, np.nan)


def _long_axis(points: Array) -> Array:
    """With no label to go by: the axis of the cloud's greatest spread, as long as that, away from the feet."""
    seen = np.isfinite(points[..., 0]).sum(axis=1)
    full = np.flatnonzero(seen >= 0.7 * seen.max())
    points = points[full[:: 1 + len(full) // _SAMPLE_FRAMES]]
    low, high = np.median(np.nanpercentile(points, [5, 95], axis=1), axis=1)
    axis = int(np.argmax(high - low))
    low, high = low[axis], high[axis]
    if min(abs(low), abs(high)) < 0.2 * (high - low):  # the floor is at zero
        rising = abs(low) < abs(high)
    else:  # the feet swing furthest about the body
        centred = points - _middle(points)[:, None]
        means = _middle(centred.swapaxes(0, 1))
        swings = np.nansum((centred - means) ** 2, axis=(0, 2))
        rising = np.nansum(swings * means[:, axis]) <= 0
    return np.eye(3)[axis] * (high - low) * (1 if rising else -1)
