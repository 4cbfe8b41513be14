"""What a study of gait found, and its forms as JSON and text."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from .body.parts import SIDES
from .dynamics.loads import Loads
from .dynamics.masses import Physique
from .dynamics.summary import of_stride, of_take
from .errors import GaitRigError
from .gait.contacts import FEET, Contact
from .gait.events import Event
from .gait.ground import Ground
from .gait.strides import Stride
from .gait.summary import Summary, summarise
from .gait.tracks import Tracks
from .rotations import Array
from .values import is_count, is_finite

_JSON_VERSION = 1


@dataclass(frozen=True, eq=False)
class Study:
    """Times and frames count from the first stored frame. Frames of a calibration pose show the first real one."""

    tracks: Tracks
    ground: Ground
    contacts: tuple[Contact, ...]
    events: tuple[Event, ...]
    strides: tuple[Stride, ...]
    angles_rad: Mapping[str, Array]  # by the figure's names, each (frames,), NaN where unknown; may be empty
    notes: tuple[str, ...]
    # In a take that loops, the last stride of each foot ends in the next lap, after the last frame.
    loop_s: tuple[float, float] | None = None  # where a lap starts, and how long it lasts
    loads: Loads | None = None  # NaN where unknown
    physique: Physique | None = None  # as it was given

    @cached_property
    def summary(self) -> Summary:
        return summarise(self.strides)

    @cached_property
    def dynamics(self) -> dict[str, Any] | None:
        return of_take(self.loads, self.physique, self.tracks.frame_time_s) if self.loads and self.physique else None

    def stride_dict(self, stride: Stride) -> dict[str, Any]:
        return stride.as_dict() | of_stride(self.loads, stride, self.tracks.frame_time_s, self.loop_s)

    @cached_property
    def _by_side(self) -> list[tuple[list[Stride], list[Event]]]:
        """Each foot's strides, and its strikes and offs."""
        ends = [event for event in self.events if event.kind in ("strike", "off")]
        return [
            ([one for one in self.strides if one.side == side], [one for one in ends if one.side == side])
            for side in (0, 1)
        ]

    def phase_at(self, side: int, time_s: float) -> str | None:
        """The phase of the left (0) or right (1) leg; outside a stride, "stance" or "swing" where that is known."""
        if not is_count(side) or side > 1:
            raise GaitRigError(f"there is no side {side!r}", "Give 0 for left or 1 for right")
        if not is_finite(time_s):
            raise GaitRigError(f"the time is {time_s!r}", "Give it in seconds")
        laps_s = [time_s]
        if self.loop_s:
            first_s, lap_s = self.loop_s
            laps_s = [first_s + (time_s - first_s) % lap_s + lap * lap_s for lap in (0, 1)]
        own, ends = self._by_side[side]
        for at_s in laps_s:
            begun = bisect_right(own, at_s, key=lambda stride: stride.start_s)
            if begun and at_s < own[begun - 1].end_s:
                return next(phase.name for phase in own[begun - 1].phases if at_s < phase.end_s)
        half_s = self.tracks.frame_time_s / 2
        if not -half_s <= time_s < self.tracks.frames * self.tracks.frame_time_s:
            return None
        if passed := bisect_right(ends, time_s, key=lambda event: event.time_s):
            return "stance" if ends[passed - 1].kind == "strike" else "swing"
        if ends:
            return "swing" if ends[0].kind == "strike" else "stance"
        rests = (one for one in self.contacts if one.effector == FEET[side] and one.mode != "suppressed")
        return "stance" if any(one.start_s - half_s <= time_s <= one.end_s + half_s for one in rests) else None

    def as_dict(self) -> dict[str, Any]:
        return {
            "version": _JSON_VERSION,
            "frames": self.tracks.frames,
            "frame_time_s": self.tracks.frame_time_s,
            "notes": list(self.notes),
            "events": [
                {"side": SIDES[one.side], "event": one.kind, "time_s": one.time_s, "confidence": one.confidence}
                for one in self.events
            ],
            "strides": [self.stride_dict(stride) for stride in self.strides],
            "contacts": [contact_as_dict(contact) for contact in self.contacts if contact.mode != "suppressed"],
            "summary": self.summary.as_dict(),
            "dynamics": self.dynamics,
        }

    def lines(self) -> list[str]:
        """The short table."""
        landed = sorted(event.side for event in self.events if event.kind == "strike")
        if landed == [0, 1] and not self.strides and any(event.kind == "off" for event in self.events):
            return ["No strides: neither foot lands twice."]
        return self.summary.lines()


def contact_as_dict(contact: Contact) -> dict[str, Any]:
    side, limb = contact.effector.split("_")
    return {
        "side": side,
        "limb": limb,
        "start_s": contact.start_s,
        "end_s": contact.end_s,
        "mode": contact.mode,
        "confidence": contact.confidence,
        "pivots": [{"pivot": phase.pivot, "start_s": phase.start_s} for phase in contact.phases],
    }
