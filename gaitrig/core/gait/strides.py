"""Strides, each with its class, phases and measurements, and their means over a take."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any, Literal

from ..body.parts import SIDES
from ..body.tracks import Tracks
from ..maths.rotations import Array
from .contacts import Contact
from .events import Event
from .ground import Ground
from .measures import MEASURES, directions, grades, kinds, landings, measure, runs
from .timing import Course, CyclePhase, cycle_phases, time_strides

Kind = Literal["walk", "run", "transitional", "other"]
KINDS: tuple[Kind, ...] = ("walk", "run", "transitional", "other")
Metrics = Mapping[str, float | None]
# What one leg does. The others belong to the whole stride, or lie too near zero for a ratio.
_SIDED = (
    *("step_time_s", "step_length_m", "stance_share", "foot_clearance_m"),
    *("stance_knee_flexion_deg", "stance_ankle_range_deg", "foot_roll_deg"),
)
_SHOWN = {"s": (1, 2), "m": (1, 3), "m/s": (1, 2), "steps/min": (1, 0), "share": (100, 1), "deg": (1, 1)}


@dataclass(frozen=True)
class Stride:
    """From a strike to the same foot's next."""

    side: int
    start_s: float
    off_s: float
    end_s: float
    kind: Kind
    direction: Literal["forward", "backward", "sideways"] | None  # an "other" stride has none
    grade: Literal["level", "up", "down"]
    landing: Literal["heel", "flat", "toe"]
    confidence: float  # the lesser of its two strikes'
    phases: tuple[CyclePhase, ...]
    measures: Mapping[str, float | None]  # the keys of `measures.MEASURES`

    def shifted(self, by_s: float) -> Stride:
        phases = tuple(CyclePhase(one.name, one.start_s + by_s, one.end_s + by_s) for one in self.phases)
        return replace(
            self, start_s=self.start_s + by_s, off_s=self.off_s + by_s, end_s=self.end_s + by_s, phases=phases
        )

    def as_dict(self) -> dict[str, Any]:
        times = {"side": SIDES[self.side], "start_s": self.start_s, "off_s": self.off_s, "end_s": self.end_s}
        words = {"kind": self.kind, "direction": self.direction, "grade": self.grade, "landing": self.landing}
        phases = [{"phase": one.name, "start_s": one.start_s, "end_s": one.end_s} for one in self.phases]
        return {**times, **words, "confidence": self.confidence, **self.measures, "phases": phases}


def find_strides(
    tracks: Tracks,
    ground: Ground,
    contacts: Sequence[Contact],
    events: Sequence[Event],
    angles_rad: Mapping[str, Array],
    seen: Array | None = None,
) -> tuple[Stride, ...]:
    """In order of their starts. `seen` is (frames, 2): where each foot's track was measured."""
    course = Course.of(tracks, ground)
    timing = time_strides(course, contacts, sorted(events, key=lambda event: event.time_s), seen)
    if not len(timing.side):
        return ()
    kind = kinds(course, timing)
    direction = directions(course, timing).astype(object)
    direction[kind == "other"] = None
    measures = measure(course, timing, angles_rad)
    metrics = [
        {key: value if math.isfinite(value) else None for key, value in zip(measures, row)}
        for row in zip(*(column.tolist() for column in measures.values()))
    ]
    columns = (
        *(timing.side, timing.start_s, timing.off_s, timing.end_s, kind, direction),
        *(grades(course, timing), landings(course, timing), timing.confidence),
    )
    phases = cycle_phases(course, timing, kind != "other", runs(course, timing))
    return tuple(map(Stride, *(column.tolist() for column in columns), phases, metrics))


@dataclass(frozen=True)
class Summary:
    """Means over the strides of one `kind`, since a mean of walking and running describes neither."""

    kind: Kind | None  # the commoner of walk and run; failing both, what there is
    counts: Mapping[Kind, int]
    both: Metrics  # the keys of MEASURES
    left: Metrics
    right: Metrics
    asymmetry: Metrics  # left less right, over their mean: 0 is symmetric

    def as_dict(self) -> dict[str, Any]:
        sides = {"left": dict(self.left), "right": dict(self.right)}
        asymmetry = {MEASURES[key][0].replace(" ", "_"): value for key, value in self.asymmetry.items()}
        return {"kind": self.kind, "strides": dict(self.counts), **self.both, **sides, "asymmetry": asymmetry}

    def rows(self) -> list[tuple[str, str, str, str, str]]:
        """The known measures as text: the name with its unit, both sides, left, right, and the asymmetry."""
        rows = []
        for key, (name, unit) in MEASURES.items():
            if self.both[key] is not None:
                both, left, right = (_text(own[key], *_SHOWN[unit]) for own in (self.both, self.left, self.right))
                uneven = "" if (share := self.asymmetry.get(key)) is None else f"{round(100 * share):+d}%"
                rows.append((f"{name} ({unit.replace('share', '%')})", both, left, right, uneven.replace("+0", "0")))
        return rows

    def lines(self) -> list[str]:
        if self.kind is None:
            return ["No strides."]
        counts = ", ".join(f"{count} {kind}" for kind, count in self.counts.items() if count)
        rows = [(f"mean of {self.kind} strides", "both", "left", "right", "asymmetry"), *self.rows()]
        return [f"Strides: {counts}.", "", *("{:<29}{:>7}{:>8}{:>8}{:>11}".format(*row).rstrip() for row in rows)]


def summarise(strides: Sequence[Stride]) -> Summary:
    counts = Counter(stride.kind for stride in strides)
    kind = max(KINDS, key=lambda one: (counts[one] > 0 and one in ("walk", "run"), counts[one])) if strides else None
    left, right = (_means([one for one in strides if (one.kind, one.side) == (kind, side)]) for side in (0, 1))
    # Each side counts the same, or a limp would lean to the side that has one stride more.
    both = {key: _mean((left[key], right[key])) for key in MEASURES}
    asymmetry = {key: _asymmetry(left[key], right[key]) for key in _SIDED}
    return Summary(kind, {one: counts[one] for one in KINDS}, both, left, right, asymmetry)


def _means(strides: Sequence[Stride]) -> Metrics:
    return {key: _mean(stride.measures[key] for stride in strides) for key in MEASURES}


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def _asymmetry(left: float | None, right: float | None) -> float | None:
    if left is None or right is None or not (left or right):
        return None
    return 2 * (left - right) / (abs(left) + abs(right))


def _text(value: float | None, scale: int, digits: int) -> str:
    return "-" if value is None else f"{round(value * scale, digits) + 0.0:.{digits}f}"
