"""A clip's steady strides, closed into an endless gait that is independent of its place and heading."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...anim.kinematics import pose
from ...anim.motion import Skeleton
from ...body.parts import BodyMap
from ...errors import GaitRigError
from ...gait.cycle import find_cycle
from ...maths.rotations import (
    UP,
    Array,
    continuous,
    from_axis_angle,
    from_rotvec,
    inverse,
    multiply,
    norm,
    rotate,
    to_rotvec,
    unit,
)
from ...maths.signals import runs, smooth
from ..clip import Clip, check_level, check_people
from ..pelvis import heading_rad, pelvis_of
from ..seams import features

_FLICKER_S = 0.08  # a foot that is up for less has not stepped
_LONGEST_STRIDE_S = 4.0
_STEADY = 0.25  # how far a stride's time and speed may lie from the usual, as a share
_CREEP_M_S = 0.15
_FAIR_GAP_M = 0.015  # in the pose metric; a seam that is better hardly shows, and more strides are worth more
_ENDS_MEET_M = 0.12
_STRAIGHT_RAD, _STRAIGHT_RAD_S = np.radians(6), np.radians(1.5)  # less turning is sway, and must not add up
_HEADING_STRIDES = 0.4
_SEAM_S = 0.25
_PAD = 2  # frames of the laps on either side, for the spline
_CATMULL_ROM = np.array([[-1, 3, -3, 1], [2, -5, 4, -1], [-1, 0, 1, 0], [0, 2, 0, 0]]) / 2


@dataclass(frozen=True, eq=False)
class Strides:
    """Whole strides, from frame `first` of the clip to the like pose `period` frames later, which is not its last."""

    clip: Clip
    first: int
    period: int
    stances: Array  # (steps, 2): the frames of each strike and off, counted from `first`; the left foot leads
    slides: Array  # (steps,): which of them are free to slide


def steady_strides(clip: Clip) -> Strides:
    """Leaves out standing, starting and stopping. A clip whose ends meet needs no more than one stride."""
    if found := _longest(clip) or ((longer := _unrolled(clip)) and _longest(longer)):
        return found
    raise GaitRigError(
        "it has no whole stride of walking or running to blend",
        "Use a take in which the feet step in turn and one of them lands twice, or correct its contacts",
        source=clip.name,
    )


def _longest(clip: Clip) -> Strides | None:
    sides, stances = _stances(clip)
    if len(sides) < 3 or not (stretches := runs(_steady(clip, sides, stances))):
        return None
    start, stop = max(stretches, key=lambda stretch: stretch[1] - stretch[0])
    poses = features(clip)
    # Giving up a stride or so at either end may find a much better seam.
    spans = [
        (lead, end)
        for lead in range(start, min(start + 3, stop))
        for end in range(max(lead + 2, stop - 1), stop + 2)
        if (end - lead) % 2 == 0
    ]
    seams = [(*_seam(poses, stances, lead, end), lead, end) for lead, end in spans]
    gap_m, first, period, lead, end = min(seams, key=lambda seam: (seam[0] + _FAIR_GAP_M) / (seam[4] - seam[3]))
    if not np.isfinite(gap_m):
        return None
    steps = np.arange(lead, end)
    own = stances[steps]
    # An event outside the frames that are kept plays as its twin inside them.
    later, earlier = (
        np.pad(stances, [(len(steps),) * 2, (0, 0)], constant_values=np.nan)[steps + lap * len(steps)] for lap in (2, 0)
    )
    twins = np.where(own < first, later - period, np.where(own > first + period, earlier + period, np.nan))
    own = np.where(np.abs(twins - own) < 0.25 * period / len(steps), twins, own) - first
    middles = np.clip(np.round(own.mean(1)).astype(int) + first, 0, clip.motion.frames - 1)
    planted = replace(clip, contacts=tuple(one for one in clip.contacts if one.mode == "plant")).touching
    slides = ~planted[middles, sides[steps]] & clip.touching[middles, sides[steps]]
    if sides[lead] == 1:
        own, slides = np.concatenate([own[1:], own[:1] + period]), np.roll(slides, -1)
    return Strides(clip, first, period, own, slides)


def _stances(clip: Clip) -> tuple[Array, Array]:
    """The side, and the frames of strike and off, in order. A stance that the clip cuts is as long as its neighbour."""
    found, last = [], clip.motion.frames - 1
    for down in clip.touching.T:
        for start, stop in runs(~down):
            down[start:stop] = start > 0 and stop <= last and (stop - start) * clip.motion.frame_time_s < _FLICKER_S
        own = np.array(runs(down), float).reshape(-1, 2) - [0, 1]
        whole = np.diff(own[(own[:, 0] > 0) & (own[:, 1] < last)])[:, 0]
        found.append((own, whole))
    rows = []
    for side, (own, whole) in enumerate(found):
        if len(own) and len(lengths := whole if len(whole) else found[1 - side][1]):
            if own[0, 0] == 0:
                own[0, 0] = min(0, own[0, 1] - lengths[0])
            if own[-1, 1] == last:
                own[-1, 1] = max(last, own[-1, 0] + lengths[-1])
            rows += [(strike, off, side) for strike, off in own]
    table = np.array(sorted(rows)).reshape(-1, 3)
    return table[:, 2].astype(int), table[:, :2]


def _steady(clip: Clip, sides: Array, stances: Array) -> Array:
    """For each stance but the last two: whether the stride that it opens is like the clip's others."""
    step_s, last = clip.motion.frame_time_s, clip.motion.frames - 1
    strikes, offs = stances.T
    lasts_s = (stances[2:] - stances[:-2]) * step_s  # by strikes, and by offs
    in_turn = (sides[1:] != sides[:-1]) & (np.diff(offs) > 0) & (np.diff(strikes) > 0.1 / step_s)
    stepping = in_turn[1:] & in_turn[:-1] & (lasts_s[:, 0] < np.minimum(_LONGEST_STRIDE_S, clip.motion.duration_s))
    # A last stance may go on as a stand, so only the earlier two must be brief.
    brief = (offs - strikes)[:-1] * step_s
    stepping &= np.maximum(brief[:-1], brief[1:]) < 0.9 * lasts_s[:, 0]
    if not stepping.any():
        return stepping
    place_m, at = pelvis_of(clip.motion, clip.parts)[0][:, :2], np.clip(strikes, 0, last).astype(int)
    speeds = norm(place_m[at[2:]] - place_m[at[:-2]]) / (np.maximum(at[2:] - at[:-2], 1) * step_s)
    usual_s, usual_m_s = (np.sort(own[stepping])[stepping.sum() // 2] for own in (lasts_s[:, 0], speeds))
    steady = stepping & (np.abs(lasts_s[:, 0] - usual_s) <= _STEADY * usual_s)
    paced = steady & (np.abs(speeds - usual_m_s) <= _STEADY * usual_m_s + _CREEP_M_S * clip.body.size)
    return paced if paced.any() else steady


def _seam(poses: Array, stances: Array, lead: int, end: int) -> tuple[float, int, int]:
    """The gap, first frame and period of the best match within a step of the stances `lead` and `end`."""
    step = (stances[lead + 2, 0] - stances[lead, 0]) / 2
    slack = np.arange(-int(0.08 * step) - 1, int(0.08 * step) + 2)
    firsts, periods = np.meshgrid(
        np.arange(-int(step), int(step) + 1) + int(stances[lead, 0]), slack + int(stances[end, 0] - stances[lead, 0])
    )
    inside = (firsts >= 0) & (firsts + periods + 1 < len(poses))
    if not inside.any():
        return np.inf, 0, 0
    firsts, periods = firsts[inside], periods[inside]
    gaps_m = norm(poses[firsts + periods] - poses[firsts])
    return float(gaps_m.min()), int(firsts[gaps_m.argmin()]), int(periods[gaps_m.argmin()])


def _unrolled(clip: Clip) -> Clip | None:
    """Three laps of a clip that is a cycle."""
    poses = features(clip)
    meets = norm(poses[-1] - poses[0]) < _ENDS_MEET_M * clip.body.size and clip.touching.any(0).all()
    if not (cycle := find_cycle(clip.motion, clip.parts, True if meets else None)):
        return None
    cycle = replace(cycle, margin=cycle.period)
    contacts = tuple(cycle.repeated(clip.contacts, clip.motion.frame_time_s))
    return replace(clip, motion=cycle.unrolled(clip.motion, clip.parts), contacts=contacts)


@dataclass(frozen=True, eq=False)
class GaitCycle:
    """Its arrays run along one lap and `_PAD` frames more at both ends. Frames count from the lap's start."""

    strides: Strides
    groups: tuple[Array, ...]  # the joints of the left leg, of the right one, and the others; no ends
    rotations: tuple[Array, ...]  # for each group: local, but the pelvis's and the thighs' are from the heading
    translations_m: dict[int, Array]  # of the joints under the pelvis
    course: Array  # (frames, 4): the pelvis's travel summed along the heading's x and y, its height, and the heading
    lap: Array  # (4,): what a lap adds to the course
    spread: Array  # (joints, 4, 4): the mean outer product of each joint's rotations, which has no sign

    @classmethod
    def of(cls, clip: Clip) -> GaitCycle:
        check_people([clip], "blending")
        check_level([clip])
        strides = steady_strides(clip)
        parts, period = strides.clip.parts, strides.period
        motion = strides.clip.motion.take(slice(strides.first, strides.first + period + 2))
        seam_frames = min(_SEAM_S / motion.frame_time_s, period / 4)
        heading = _heading_rad(heading_rad(motion, parts), len(strides.stances) // 2, motion.duration_s)
        to_heading, rotations = from_axis_angle(UP, -heading), motion.rotations.copy()
        free = [parts.pelvis, *(leg.hip for leg in parts.legs)]
        world = pose(motion, free)
        for joint in free:
            rotations[:, joint] = multiply(to_heading, world.rotations[joint])
        rotations = _closed_rotations(rotations, seam_frames)

        place_m = pelvis_of(motion, parts)[0]
        moves_m = rotate(from_axis_angle(UP, -(heading[1:] + heading[:-1]) / 2), np.diff(place_m, axis=0))
        course = np.column_stack([np.pad(np.cumsum(moves_m[:, :2], 0), [(1, 0), (0, 0)]), place_m[:, 2], heading])
        lap = (course[period] - course[0]) * [1, 1, 0, 1]
        above = motion.skeleton.lineage(parts.pelvis)
        paths = {joint: path for joint, path in motion.translations_m.items() if joint not in above}
        groups = _groups(motion.skeleton, parts)
        return cls(
            strides,
            groups,
            tuple(np.ascontiguousarray(continuous(_padded(rotations[:, joints]))) for joints in groups),
            {joint: _padded(_closed(path, seam_frames)) for joint, path in paths.items()},
            _padded(_closed(course, seam_frames)),
            lap,
            np.einsum("fja,fjb->jab", rotations, rotations) / len(rotations),
        )

    @property
    def clip(self) -> Clip:
        return self.strides.clip

    @property
    def step_frames(self) -> float:
        return self.strides.period / len(self.strides.stances)

    @property
    def step_m(self) -> Array:
        """(2,): along the heading's x and y."""
        return self.lap[:2] / len(self.strides.stances)

    def stances(self, steps: Array) -> Array:
        """(steps, 2): the frames of strike and off. Even steps are the left foot's, on any lap."""
        laps, own = np.divmod(steps, len(self.strides.stances))
        return self.strides.stances[own] + laps[:, None] * self.strides.period

    def at(self, values: Array, frames: Array) -> Array:
        """One of its arrays at fractional frames of any lap."""
        # As `signals.spline`, but as one product, which a slider needs.
        before, share = np.divmod(frames % self.strides.period, 1)
        near = values.reshape(len(values), -1)[before.astype(int)[:, None] + np.arange(_PAD - 1, _PAD + 3)]
        return ((np.vander(share, 4) @ _CATMULL_ROM)[:, None] @ near).reshape(-1, *values.shape[1:])

    def course_at(self, frames: Array) -> Array:
        return self.at(self.course, frames) + np.outer(frames / self.strides.period, self.lap)


def _groups(skeleton: Skeleton, parts: BodyMap) -> tuple[Array, ...]:
    turning = ~np.array(skeleton.is_end)
    left, right = (
        np.array([leg.hip in skeleton.lineage(joint) for joint in range(len(turning))]) for leg in parts.legs
    )
    return tuple(np.flatnonzero(own & turning) for own in (left, right, ~left & ~right))


def _heading_rad(hips_rad: Array, strides: int, duration_s: float) -> Array:
    """The way that the hips face, without each stride's sway."""
    period, turn_rad = len(hips_rad) - 2, hips_rad[-2] - hips_rad[0]
    share = np.arange(period + 2) / period
    rest = np.tile((hips_rad - turn_rad * share)[:period], 5)
    calm = smooth(rest, _HEADING_STRIDES * period / strides)[2 * period : 3 * period + 2]
    straight = abs(turn_rad) < _STRAIGHT_RAD + _STRAIGHT_RAD_S * duration_s
    return calm + turn_rad * (0.5 if straight else share)


def _seam_offsets(gap: Array, slope_gap: Array, frames: int, seam_frames: float) -> Array:
    """What to add so that the end meets the start: the gap is spread over the lap, that in slope near the seam."""
    at = np.arange(frames, dtype=float)
    early, late = (since * np.maximum(1 - since / seam_frames, 0) ** 2 for since in (at, at[::-1]))
    return np.multiply.outer(0.5 - at / at[-1], gap) + np.multiply.outer((early + late) / 2, slope_gap)


def _closed(values: Array, seam_frames: float) -> Array:
    """One lap, from one with a frame more, which tells the slope at its end."""
    slope_gap = (values[-1] - values[-2]) - (values[1] - values[0])
    return values[:-1] + _seam_offsets(values[-2] - values[0], slope_gap, len(values) - 1, seam_frames)


def _closed_rotations(rotations: Array, seam_frames: float) -> Array:
    def change(start: int, stop: int) -> Array:
        return to_rotvec(multiply(rotations[stop], inverse(rotations[start])))

    offsets = _seam_offsets(change(0, -2), change(-2, -1) - change(0, 1), len(rotations) - 1, seam_frames)
    return unit(multiply(from_rotvec(offsets), rotations[:-1]))


def _padded(values: Array) -> Array:
    return np.pad(values[:-1], [(_PAD, _PAD + 1)] + [(0, 0)] * (values.ndim - 1), "wrap")
