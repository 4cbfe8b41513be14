"""When each stride starts and ends, and what both feet do meanwhile (thesis 5.2.2)."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from ..body.tracks import BALL
from ..maths.rotations import Array, norm
from .contacts import Contact, contact_mask
from .course import Course, level, spread
from .events import Event

# For a leg of the usual length.
_STAND_S, _STILL_STAND_S, _STILL_M_S = 1.0, 0.4, 0.12  # both feet down for so long, or for less with the body still
_SHORTEST_S, _LONGEST_SWING_S, _LONGEST_S = 0.25, 1.6, 4.0
_LEAST_REACH_M, _LEAST_LIFT_M = 0.12, 0.04

_FLAT_SHARE = 0.35  # of a stance


@dataclass(frozen=True, eq=False)
class Timing:
    """Each is (strides,), in order of time."""

    side: Array
    start_s: Array
    off_s: Array
    end_s: Array
    other_strike_s: Array  # NaN unless the other foot lands just once
    other_off_s: Array  # the lift-off before that: in a run, before the stride starts
    double_support_s: Array
    flight_s: Array
    by_stand: Array  # the first stride after standing, or the last before it
    confidence: Array
    settle_s: Array  # how long after a strike its footprint is taken: when the foot is flat, unless it is lost first

    @property
    def duration_s(self) -> Array:
        return self.end_s - self.start_s

    def take(self, which: Array) -> Timing:
        return Timing(*(getattr(self, one.name)[which] for one in fields(self)))


def time_strides(course: Course, contacts: Sequence[Contact], events: Sequence[Event], seen: Array | None) -> Timing:
    """From each strike to the same foot's next, unless the figure stands or a foot is not `seen` between them."""
    strikes, offs = ([_times_s(events, side, kind) for side in (0, 1)] for kind in ("strike", "off"))
    edges_s, down = _support(course, contacts, strikes, offs)
    feet_down = down.sum(1)
    stands_s = _stands_s(course, edges_s, feet_down == 2)
    every_s = np.sort(np.concatenate(strikes))

    def during(state: Array, start_s: Array, end_s: Array) -> Array:
        total_s = np.append(0.0, np.cumsum(np.diff(edges_s) * state))
        return np.interp(end_s, edges_s, total_s) - np.interp(start_s, edges_s, total_s)

    step_s = course.tracks.frame_time_s
    unseen = np.zeros(0) if seen is None else np.flatnonzero(~seen.all(1))
    lost_s = np.append(unseen, course.tracks.frames) * step_s
    columns = []
    for side in (0, 1):
        start_s, end_s = strikes[side][:-1], strikes[side][1:]
        off_s, others_s = _next(offs[side], start_s), strikes[1 - side]
        other_s = np.where(_count(others_s, start_s, end_s) == 1, _next(others_s, start_s), np.nan)
        sure = np.array([one.confidence for one in events if (one.side, one.kind) == (side, "strike")], float)
        first_s, last_s = _next(every_s, stands_s[:, 1] - 1e-9), stands_s[:, 0]
        columns.append(
            (
                np.full(len(start_s), side),
                start_s,
                off_s,
                end_s,
                other_s,
                -_next(-offs[1 - side][::-1], -other_s),
                during(feet_down == 2, start_s, end_s),
                during(feet_down == 0, start_s, end_s),
                np.isin(start_s, first_s) | np.isin(end_s, last_s),
                np.minimum(sure[:-1], sure[1:]),
                np.clip(_next(lost_s, end_s) - step_s - end_s, 0, _FLAT_SHARE * (off_s - start_s)),
                during(~down[:, 1 - side], start_s, end_s) > 0,
            )
        )
    *own, other_lifts = (np.concatenate(column) for column in zip(*columns))
    timing = Timing(*own)
    kept = other_lifts & _is_stride(course, timing) & (_count(stands_s.mean(1), timing.start_s, timing.end_s) == 0)
    timing = timing.take(kept & (_count(lost_s[:-1], timing.start_s - step_s, timing.end_s + step_s) == 0))
    return timing.take(np.argsort(timing.start_s, kind="stable"))


def _is_stride(course: Course, timing: Timing) -> Array:
    """It takes a stride's time, and the foot goes somewhere, if only up."""
    size, side = course.tracks.size, timing.side[:, None]
    duration_s, swing_s = timing.duration_s / size**0.5, (timing.end_s - timing.off_s) / size**0.5
    swing = spread(timing.off_s, timing.end_s, 9)
    ball_m = course.point_m(BALL, swing, side)
    reach_m, lift_m = norm(level(ball_m - ball_m[:, :1])).max(1), np.ptp(course.lowest_m(swing, side), axis=1)
    moves = (reach_m > _LEAST_REACH_M * size) | (lift_m > _LEAST_LIFT_M * size)
    return moves & (swing_s > 0) & (swing_s < _LONGEST_SWING_S) & (duration_s > _SHORTEST_S) & (duration_s < _LONGEST_S)


def _support(
    course: Course, contacts: Sequence[Contact], strikes: list[Array], offs: list[Array]
) -> tuple[Array, Array]:
    """The times at which a foot lands or leaves, with the take's ends; and (spans, 2), which feet are down between."""
    frames, step_s = course.tracks.frames, course.tracks.frame_time_s
    edges_s = np.unique(np.concatenate([[0.0, frames * step_s], *strikes, *offs]))
    middles_s = (edges_s[1:] + edges_s[:-1]) / 2
    down = []
    for side, rests in enumerate(contact_mask(contacts, frames, step_s).mean(0) > 0.5):
        times_s = np.concatenate([offs[side], strikes[side]])
        order = np.argsort(times_s, kind="stable")
        lands = order >= len(offs[side])
        states = np.append(~lands[0] if len(lands) else rests, lands)
        down.append(states[np.searchsorted(times_s[order], middles_s)])
    return edges_s, np.stack(down, 1)


def _stands_s(course: Course, edges_s: Array, both_down: Array) -> Array:
    """(stands, 2): the start and end of each."""
    spans_s = np.stack([edges_s[:-1], edges_s[1:]], 1)[both_down]
    pace, lasts_s = course.tracks.size**0.5, spans_s[:, 1] - spans_s[:, 0]
    path_m = course.pelvis_m(spread(spans_s[:, 0], spans_s[:, 1], 4))
    slowest_m_s = norm(level(np.diff(path_m, axis=1))).min(1) / (lasts_s / 3)
    return spans_s[lasts_s > np.where(slowest_m_s < _STILL_M_S * pace, _STILL_STAND_S, _STAND_S) * pace]


def _times_s(events: Sequence[Event], side: int, kind: str) -> Array:
    return np.array([event.time_s for event in events if (event.side, event.kind) == (side, kind)], float)


def _next(sorted_s: Array, after_s: Array) -> Array:
    return np.append(sorted_s, np.nan)[np.searchsorted(sorted_s, after_s, "right")]


def _count(sorted_s: Array, after_s: Array, until_s: Array) -> Array:
    return np.searchsorted(sorted_s, until_s, "right") - np.searchsorted(sorted_s, after_s, "right")
