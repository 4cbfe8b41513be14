"""An animal's strides, and the stretches in which it keeps one gait. A stride starts as its left hind paw lands."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import groupby, pairwise
from typing import Any

import numpy as np

from ..body.parts import label
from ..body.tracks import BALL, Tracks
from ..maths.rotations import GRAVITY_M_S2, Array, norm, unit
from ..maths.signals import interpolated
from .contacts import Contact
from .events import Event
from .footfalls import Footfall, bearing, footfalls_of
from .gait_names import IRREGULAR, GaitName, mean_phase, name_gait
from .ground import Ground

_STANDS_DUTY = 0.9  # a paw that is down for more of its stride has stood in between
_EARLY = 0.12  # of a stride: a leg that lands this much before its start still belongs to it
_SAME_TIME = 1.6  # the greatest ratio of one leg's stride time to another's
_ON_SPOT_M = 0.1  # of a stride, for a leg of 0.85 m
_SYMMETRICAL = ("walk", "trot", "pace")
_SEAM_STEPS = 1.5  # of a paw's longest between frames: how far it may end from its start, in a take of one stride
_MOST_LINES = 12  # of stretches, in words


@dataclass(frozen=True)
class AnimalStride:
    """One stride, or the mean of several. Tuples run over the legs, with NaN for one that takes no step."""

    start_s: float
    end_s: float
    name: GaitName
    direction: str  # forward, backward, sideways or on the spot
    time_s: float
    length_m: float  # of the trunk, over the ground
    flight_share: float  # with no paw down
    duty_factors: tuple[float, ...]
    phases: tuple[float, ...]  # how long after the left hind leg each lands, as a share of the stride
    count: int = 1

    @property
    def words(self) -> str:
        return f"{self.name}" + f", {self.direction}" * (self.direction != "forward")

    def as_dict(self, legs: Sequence[str]) -> dict[str, Any]:
        def by_leg(values: Sequence[float]) -> dict[str, float | None]:
            return {leg: None if np.isnan(value) else value for leg, value in zip(legs, values)}

        row = {"start_s": self.start_s, "end_s": self.end_s, **asdict(self.name), "direction": self.direction}
        row |= {"stride_time_s": self.time_s, "stride_length_m": self.length_m}
        row |= {"speed_m_s": self.length_m / self.time_s, "flight_share": self.flight_share}
        return row | {"duty_factor": by_leg(self.duty_factors), "phase": by_leg(self.phases)}


@dataclass(frozen=True, eq=False)
class AnimalGait:
    legs: tuple[str, ...]  # as `left_front`: left before right, from front to back
    footfalls: tuple[Footfall, ...]  # in a loop, also those of the laps before and after
    strides: tuple[AnimalStride, ...]
    span_s: tuple[float, float]  # of the take, or of a loop's lap
    loops: bool = False

    @cached_property
    def stretches(self) -> tuple[AnimalStride, ...]:
        """The mean of each run of strides that have one gait and direction."""
        breaks = np.cumsum([0, *(one.end_s < other.start_s for one, other in pairwise(self.strides))]).tolist()
        groups = groupby(zip(self.strides, breaks), lambda pair: (pair[0].words, pair[1]))
        return tuple(_mean([stride for stride, _ in group]) for _, group in groups)

    @cached_property
    def gaits(self) -> tuple[AnimalStride, ...]:
        """The mean of all the strides of each gait and direction, the commonest first."""
        groups = groupby(sorted(self.strides, key=lambda one: one.words), lambda one: one.words)
        means = (_mean(list(group)) for _, group in groups)
        return tuple(sorted(means, key=lambda one: (one.name == IRREGULAR, -one.count, one.start_s)))

    @property
    def steady(self) -> tuple[AnimalStride, ...]:
        """Those of `gaits` that are more than a passing stride, or else the first."""
        return tuple(one for one in self.gaits if one.name != IRREGULAR and one.count > 1) or self.gaits[:1]

    @property
    def is_one_stride(self) -> bool:
        return len(self.strides) == 1 and self.strides[0].name != IRREGULAR

    @property
    def events(self) -> tuple[Event, ...]:
        found = [Event(one.leg, "strike", one.strike_s, 1.0) for one in self.footfalls]
        found += [Event(one.leg, "off", one.off_s, 1.0) for one in self.footfalls]
        inside = (one for one in found if self.span_s[0] <= one.time_s < self.span_s[1])
        return tuple(sorted(inside, key=lambda one: one.time_s))

    def phase_at(self, leg: int, time_s: float) -> str | None:
        start_s, end_s = self.span_s
        if self.loops:
            time_s = start_s + (time_s - start_s) % (end_s - start_s)
        if not (self.footfalls and start_s <= time_s <= end_s):
            return None
        is_down = any(one.leg == leg and one.strike_s <= time_s < one.off_s for one in self.footfalls)
        return "stance" if is_down else "swing"

    def as_dict(self) -> dict[str, Any]:
        def means(own: Sequence[AnimalStride]) -> list[dict[str, Any]]:
            return [{"strides": one.count} | one.as_dict(self.legs) for one in own]

        return {
            "legs": list(self.legs),
            "events": [{"side": self.legs[one.side], "event": one.kind, "time_s": one.time_s} for one in self.events],
            "strides": [one.as_dict(self.legs) for one in self.strides],
            "stretches": means(self.stretches),
            "summary": next(iter(means(self.gaits)), None),
        }

    def lines(self) -> list[str]:
        if not self.strides:
            return [f"No strides: the {label(self.legs[-2])} leg takes no two steps in a row."]
        lines = [
            f"{one.start_s:6.2f} to {one.end_s:6.2f} s  {counted(one)}" for one in self.stretches[:_MOST_LINES]
        ] + [f"and {len(self.stretches) - _MOST_LINES} more stretches"] * (len(self.stretches) > _MOST_LINES)
        for one in self.steady:
            sizes = (
                f"A stride takes {one.time_s:.2f} s and {one.length_m:.3f} m, at {one.length_m / one.time_s:.2f} m/s"
            )
            lines += ["", f"{counted(one)}. {sizes}.", f"{'':<14}{'duty factor':>12}{'phase':>7}  footfalls"]
            for leg, duty, phase in zip(self.legs, one.duty_factors, one.phases):
                bar = "".join("#" if ((at + 0.5) / 40 - phase) % 1 < duty else "." for at in range(40))
                lines.append(f"{label(leg):<14}{share_text(duty):>12}{share_text(phase, True):>7}  {bar}")
        return lines


def counted(mean: AnimalStride) -> str:
    return f"{mean.words.capitalize()}: {mean.count} stride{'s' * (mean.count != 1)}"


def share_text(share: float | None, wraps: bool = False) -> str:
    return "-" if share is None or np.isnan(share) else f"{round(share, 2) % 1 if wraps else share:.2f}"


def find_animal_gait(
    tracks: Tracks, ground: Ground, contacts: Sequence[Contact], first_s: float, loop_s: tuple[float, float] | None
) -> AnimalGait:
    """`first_s` is the time of the tracks' first frame. With `loop_s`, a lap's start and length, they are unrolled."""
    step_s, bears = tracks.frame_time_s, bearing(tracks, ground, contacts)
    footfalls, legs = footfalls_of(bears, step_s, first_s), tuple(one.removesuffix("_foot") for one in tracks.sites)
    strides = _steadied(list(_strides(tracks, ground, bears, footfalls, first_s)))
    if not loop_s:
        return AnimalGait(legs, footfalls, strides, (0.0, first_s + (tracks.frames - 1) * step_s))
    start_s, end_s = loop_s[0], sum(loop_s)
    strides = tuple(one for one in strides if start_s <= one.start_s < end_s)
    return AnimalGait(legs, footfalls, strides, (start_s, end_s), True)


def may_be_one_stride(tracks: Tracks) -> bool:
    """Whether the paws step, and end about where they began. Keyed cycles often miss by part of a frame."""
    paws_m = tracks.soles_m[:, :, BALL] - tracks.pelvis_m[:, None]
    if tracks.frames < 2 or norm(np.ptp(paws_m, axis=0)).min() < _ON_SPOT_M * tracks.size:
        return False
    return bool(norm(paws_m[-1] - paws_m[0]).max() < _SEAM_STEPS * norm(np.diff(paws_m, axis=0)).max())


def _strides(
    tracks: Tracks, ground: Ground, bears: Array, footfalls: Sequence[Footfall], first_s: float
) -> Iterator[AnimalStride]:
    step_s = tracks.frame_time_s
    by_leg = [[one for one in footfalls if one.leg == leg and one.strike_s > -np.inf] for leg in range(bears.shape[1])]
    hips_m = (tracks.pelvis_m - ground.treadmill_travel_m(tracks.frames, step_s))[:, :2]
    lefts = np.zeros((tracks.frames, 2))
    if tracks.knees_m is not None:
        lefts = (tracks.knees_m[:, ::2] - tracks.knees_m[:, 1::2]).sum(1)[:, :2]
    for one, following in pairwise(by_leg[-2]):
        start_s, time_s = one.strike_s, following.strike_s - one.strike_s
        if one.off_s - start_s > _STANDS_DUTY * time_s:
            continue
        steps = np.array([_step(own, start_s, time_s) for own in by_leg])
        phases, duties = (steps[:, 0] - start_s) / time_s, (steps[:, 1] - steps[:, 0]) / time_s
        frames = slice(*(round((at_s - first_s) / step_s + 0.5) for at_s in (start_s, following.strike_s)))
        (way_m,) = np.diff(
            interpolated(np.array([frames.start, frames.stop]) - 0.5, np.arange(len(hips_m)), hips_m), 1, 0
        )
        # A model is often built at any size, and a retarget keeps the timing: a slow step is slow on a giant too.
        froude = float(norm(way_m) / time_s) ** 2 / (GRAVITY_M_S2 * tracks.leg_m * max(tracks.size, 1.0))
        name = IRREGULAR if np.isnan(steps).any() else name_gait(phases + duties / 2, float(duties.mean()), froude)
        yield AnimalStride(
            start_s,
            following.strike_s,
            name,
            _direction(way_m / tracks.size, lefts[frames].sum(0)),
            time_s,
            float(norm(way_m)),
            float(np.mean(~bears[frames].any(1))),
            tuple(duties.tolist()),
            tuple((phases % 1).tolist()),
        )


def _step(own: Sequence[Footfall], start_s: float, time_s: float) -> tuple[float, float]:
    """The strike and the off of a leg's stance in this stride. NaN unless it keeps the stride's time."""
    at = bisect_left(own, start_s - _EARLY * time_s, key=lambda one: one.strike_s)
    if at and (at == len(own) or own[at].off_s == np.inf):  # the take ends, so the stance before must do
        at, start_s = at - 1, start_s - time_s
    if at == len(own) or not -0.5 < (own[at].strike_s - start_s) / time_s < 1 + _EARLY:
        return np.nan, np.nan
    times_s = [other.strike_s - one.strike_s for one, other in pairwise(own[max(at - 1, 0) : at + 2])] or [time_s]
    keeps_time = any(1 / _SAME_TIME < one / time_s < _SAME_TIME for one in times_s)
    is_step = keeps_time and own[at].off_s - own[at].strike_s < time_s
    return (own[at].strike_s, own[at].off_s) if is_step else (np.nan, np.nan)


def _direction(way: Array, left: Array) -> str:
    if norm(way) < _ON_SPOT_M:
        return "on the spot"
    ahead = float(unit(way) @ unit(np.array([left[1], -left[0]])))
    return "forward" if ahead > 0.5 else "backward" if ahead < -0.5 else "sideways"


def _steadied(strides: list[AnimalStride]) -> tuple[AnimalStride, ...]:
    """A gait near the border of two names keeps its own, if a single stride is across that border."""
    for at in range(1, len(strides) - 1):
        before, one, after = strides[at - 1 : at + 2]
        names = {before.name.gait, one.name.gait}
        is_near = names <= {*_SYMMETRICAL} or (names == {"canter", "gallop"} and one.name.lead == before.name.lead)
        if (
            before.name == after.name
            and is_near
            and np.cos(2 * np.pi * np.subtract(one.phases, before.phases)).min() > 0.7
        ):
            strides[at] = replace(one, name=before.name)
    return tuple(strides)


def _mean(strides: Sequence[AnimalStride]) -> AnimalStride:
    duties, phases = (np.array([getattr(one, name) for one in strides]).T for name in ("duty_factors", "phases"))
    known = ~np.isnan(duties)
    time_s, length_m, flight = np.mean([(one.time_s, one.length_m, one.flight_share) for one in strides], 0).tolist()
    return replace(
        strides[0],
        end_s=strides[-1].end_s,
        time_s=time_s,
        length_m=length_m,
        flight_share=flight,
        duty_factors=tuple(float(own[seen].mean()) if seen.any() else np.nan for own, seen in zip(duties, known)),
        phases=tuple(mean_phase(own[seen]) if seen.any() else np.nan for own, seen in zip(phases, known)),
        count=len(strides),
    )
