"""When each stride starts and ends, what both feet do meanwhile (thesis 5.2.2), and the phases of its cycle."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from ..body.tracks import BALL, HEEL, Tracks
from ..maths.rotations import UP, Array, cross, dot, norm, unit
from .contacts import Contact, contact_mask
from .events import Event
from .ground import Ground

_SAMPLES = 41
# For a leg of the usual length.
_STAND_S, _STILL_STAND_S, _STILL_M_S = 1.0, 0.4, 0.12  # both feet down for so long, or for less with the body still
_SHORTEST_S, _LONGEST_SWING_S, _LONGEST_S = 0.25, 1.6, 4.0
_LEAST_REACH_M, _LEAST_LIFT_M = 0.12, 0.04
_FLAT_SHARE = 0.35  # of a stance
# The seven phases of Rancho Los Amigos for a walk (thesis 3.4.2), and five for a run.
WALKING = (
    *("loading_response", "mid_stance", "terminal_stance", "pre_swing"),
    *("initial_swing", "mid_swing", "terminal_swing"),
)
RUNNING = ("absorption", "propulsion", "early_flight", "mid_swing", "late_flight")
PLAIN = ("stance", "swing")
_ANKLE_SHARE = 0.25  # of the way from the heel to the ball


@dataclass(frozen=True, eq=False)
class Course:
    """The body's paths over the ground, at any time.

    Methods take arrays of times, and of sides that broadcast against them. An unknown time gives NaN.
    """

    tracks: Tracks  # on a treadmill, as if that stood still and the body travelled
    ground: Ground

    @classmethod
    def of(cls, tracks: Tracks, ground: Ground) -> Course:
        if ground.in_place:
            tracks = tracks.shifted(-ground.treadmill_travel_m(tracks.frames, tracks.frame_time_s))
        return cls(tracks, ground)

    def at(self, values: Array, times_s: Array, sides: Array | None = None) -> Array:
        """`values` between frames; with `sides`, their second axis is (left, right)."""
        frames = times_s / self.tracks.frame_time_s
        within = np.clip(np.nan_to_num(frames), 0, len(values) - 1)
        low = within.astype(int)
        before, after = (
            values[index] if sides is None else values[index, sides]
            for index in (low, np.minimum(low + 1, len(values) - 1))
        )
        share = np.where(np.isnan(frames), np.nan, within - low)
        return before + (after - before) * share.reshape(share.shape + (1,) * (values.ndim - 1 - (sides is not None)))

    def pelvis_m(self, times_s: Array) -> Array:
        return self.at(self.tracks.pelvis_m, times_s)

    def point_m(self, point: int, times_s: Array, sides: Array) -> Array:
        return self.at(self.tracks.soles_m[:, :, point], times_s, sides)

    def lowest_m(self, times_s: Array, sides: Array) -> Array:
        """The height of the sole's lowest point."""
        return self.at(self.tracks.soles_m[..., 2], times_s, sides).min(-1)

    def along_foot(self, times_s: Array, sides: Array) -> Array:
        return unit(self.point_m(BALL, times_s, sides) - self.point_m(HEEL, times_s, sides))

    def facing(self, times_s: Array) -> Array:
        """Level, from the feet's crosswise axes, which hold still however far a foot pitches."""
        both = np.arange(2)
        lefts = cross(self.at(self.tracks.ups, times_s[..., None], both), self.along_foot(times_s[..., None], both))
        return unit(cross(lefts.sum(-2), UP))

    def pitch_rad(self, times_s: Array, sides: Array) -> Array:
        """How far the ball is raised above the heel, against the ground there."""
        treads = self.ground.treads
        normal = UP if treads is None else unit(self.at(treads[..., 1:], times_s, sides))
        return np.arctan2(
            dot(self.along_foot(times_s, sides), normal), dot(self.at(self.tracks.ups, times_s, sides), normal)
        )


def spread(start_s: Array, end_s: Array, count: int = _SAMPLES) -> Array:
    """(spans, count) even times."""
    return start_s[:, None] + (end_s - start_s)[:, None] * np.linspace(0, 1, count)


def level(vectors: Array) -> Array:
    return vectors * (1.0, 1.0, 0.0)


def turn_rad(before: Array, after: Array) -> Array:
    """From one level direction to another, to the left."""
    return np.arctan2(cross(before, after)[..., 2], dot(before, after))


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


@dataclass(frozen=True)
class CyclePhase:
    name: str
    start_s: float
    end_s: float


def cycle_phases(course: Course, timing: Timing, is_gait: Array, runs: Array) -> list[tuple[CyclePhase, ...]]:
    """For each stride, end to end. A phase that takes no time, as flight may in a jog, is left out."""
    plain = np.stack([timing.start_s, timing.off_s, timing.end_s], 1)
    choices = (PLAIN, plain), (WALKING, _walking_s(course, timing)), (RUNNING, _running_s(course, timing))
    phases = []
    for index, choice in enumerate((is_gait * (1 + runs)).tolist()):
        names, edges_s = choices[choice][0], choices[choice][1][index].tolist()
        phases.append(tuple(CyclePhase(*one) for one in zip(names, edges_s, edges_s[1:]) if one[2] > one[1]))
    return phases


def _walking_s(course: Course, timing: Timing) -> Array:
    start_s, off_s, end_s, side = timing.start_s, timing.off_s, timing.end_s, timing.side[:, None]
    ahead = unit(level(course.pelvis_m(end_s) - course.pelvis_m(start_s)))[:, None]
    alone_s = np.clip(np.nan_to_num(timing.other_off_s), start_s, off_s)
    joined_s = np.clip(np.nan_to_num(timing.other_strike_s), alone_s, off_s)
    times_s = spread(alone_s, joined_s, 11)
    over_s = _passing_s(times_s, dot(course.pelvis_m(times_s) - course.point_m(BALL, times_s, side), ahead), 0.5)
    times_s = spread(off_s, end_s, 11)
    lead_m = dot(_ankle_m(course, times_s, side) - _ankle_m(course, times_s, 1 - side), ahead)
    beside_s = _passing_s(times_s, lead_m, 1 / 3)
    times_s, knees_m = spread(beside_s, end_s, 11), course.tracks.knees_m
    upright_s = (beside_s + end_s) / 2
    if knees_m is not None:
        upright_s = _passing_s(times_s, dot(_ankle_m(course, times_s, side) - course.at(knees_m, times_s, side), ahead))
    return np.stack([start_s, alone_s, over_s, joined_s, off_s, beside_s, upright_s, end_s], 1)


def _running_s(course: Course, timing: Timing) -> Array:
    start_s, off_s, end_s = timing.start_s, timing.off_s, timing.end_s
    times_s = spread(start_s, off_s, 11)
    rising = np.gradient(course.pelvis_m(times_s)[..., 2], axis=1)
    landed_s = np.clip(np.nan_to_num(timing.other_strike_s), off_s, end_s)
    left_s = np.clip(end_s - timing.flight_s + landed_s - off_s, landed_s, end_s)
    left_s = np.where(end_s - left_s < 1e-9, end_s, left_s)
    return np.stack([start_s, _passing_s(times_s, rising), off_s, landed_s, left_s, end_s], 1)


def _ankle_m(course: Course, times_s: Array, side: Array) -> Array:
    heel_m = course.point_m(HEEL, times_s, side)
    return heel_m + _ANKLE_SHARE * (course.point_m(BALL, times_s, side) - heel_m)


def _passing_s(times_s: Array, values: Array, otherwise: float = 0.5) -> Array:
    """When each row first rises through zero; if it never does, at the share `otherwise` of its time."""
    rises = (values[:, :-1] < 0) & (values[:, 1:] >= 0)
    rows, first, found = np.arange(len(values)), rises.argmax(1), rises.any(1)
    before, after = values[rows, first], values[rows, first + 1]
    share = np.where(found, (first - before / np.where(found, after - before, 1.0)) / rises.shape[1], otherwise)
    return times_s[:, 0] + share * (times_s[:, -1] - times_s[:, 0])
