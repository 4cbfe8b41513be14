"""Strides, each with its class, phases and figures."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from ..body.parts import SIDES
from ..body.tracks import Tracks
from ..maths.rotations import Array
from . import classes
from .contacts import Contact
from .course import Course
from .cycle_phases import CyclePhase, cycle_phases
from .events import Event
from .ground import Ground
from .measures import measure
from .timing import time_strides

Kind = Literal["walk", "run", "transitional", "other"]
KINDS: tuple[Kind, ...] = ("walk", "run", "transitional", "other")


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
    kinds = classes.kinds(course, timing)
    directions = classes.directions(course, timing).astype(object)
    directions[kinds == "other"] = None
    measures = measure(course, timing, angles_rad)
    figures = [
        {key: value if math.isfinite(value) else None for key, value in zip(measures, row)}
        for row in zip(*(column.tolist() for column in measures.values()))
    ]
    columns = (
        *(timing.side, timing.start_s, timing.off_s, timing.end_s, kinds, directions),
        *(classes.grades(course, timing), classes.landings(course, timing), timing.confidence),
    )
    phases = cycle_phases(course, timing, kinds != "other", classes.runs(course, timing))
    return tuple(map(Stride, *(column.tolist() for column in columns), phases, figures))
