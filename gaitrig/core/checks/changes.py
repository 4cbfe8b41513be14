"""What a correction did to the whole body, and where that is too much. Limits are for a leg of 0.85 m."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..maths.rotations import Array, dot, norm, unit
from ..maths.signals import frames_in, jolt, running_max, runs, smooth, weighted_median
from .landmarks import Landmarks, Support
from .report import Changes, Kind, Problem

_MOST_PATH_M = 0.175
_MOST_LIFT_M = 0.10
_MOST_POSE_M = 0.17  # of a joint, seen from the pelvis
_MOST_POP = 2.2  # times the joint's acceleration in the input: nearby, or in its most violent moments
_GENTLE_M_S2 = 10.0
_UNSUPPORTED_M = 0.07  # more than a foot's lowest joint rises on tiptoe
_LEAST_RISE_M = 0.05
_PUSHED_UNDER_M, _FAR_UNDER_M = 0.06, 0.12
_ON_FLOOR_M = 0.10  # the lowest joint of a foot with no toes is its ankle
_RESCALES = (0.06, 0.35)  # less is within what a good capture slips; more is a slide that was meant
_PLANTED_M_S, _LEAST_PLANTED, _LEAST_SHOWN = 0.1, 0.15, 0.6  # a speed, a share of the take, a share of the rescale
_ENOUGH_SAMPLES = 1500  # to take a median of
_JOIN_S = 0.25  # stretches this close are named as one


@dataclass(frozen=True, eq=False)
class _Namer:
    marks: Landmarks
    size: float
    kind: Kind

    def __call__(self, amounts: Array, limit: float, text: Callable[[int], str]) -> list[Problem]:
        """A problem for each stretch of frames or samples over the limit. `text` gets the worst frame."""
        amounts = self.marks.by_frame(amounts)
        spans: list[list[int]] = []
        for start, stop in runs(amounts > limit):
            if spans and (start - spans[-1][1]) * self.marks.frame_time_s < _JOIN_S:
                spans[-1][1] = stop
            else:
                spans.append([start, stop])
        return [Problem(a, b - 1, text(a + int(amounts[a:b].argmax())), self.kind) for a, b in spans]

    def lengths(self, lengths_m: Array, limit_m: float, words: str) -> list[Problem]:
        lengths_m = self.marks.by_frame(lengths_m)
        return self(lengths_m, limit_m * self.size, lambda at: words.format(f"{1000 * lengths_m[at]:.0f} mm"))


def compare(
    was: Landmarks,
    now: Landmarks,
    size: float,
    broken: Array,
    *,
    leaps: Array | bool = False,
    new_floor: bool = False,
    new_body: bool = False,
) -> tuple[Changes, list[Problem]]:
    """`broken` marks the frames of the input that have to move. With `new_floor`, the user asked for other heights.
    On a `new_body` the arms and the head go where its volumes and contacts want them. `leaps` change speed too."""
    name, artifact = _Namer(was, size, "change"), _Namer(was, size, "artifact")
    shift_m = now.legs_m["pelvis"] - was.legs_m["pelvis"]
    path_m, rise_m, sound = norm(shift_m[:, :2]), shift_m[:, 2], ~(broken | leaps)
    travels_m, rescaled = _travel(was, now, float(path_m.max()), size)
    # Other feet make other strides than the legs' lengths alone do.
    rescaled |= new_body and path_m.max() < _MOST_PATH_M * size + _RESCALES[1] * travels_m[0]
    travel = f"; travel went from {travels_m[0]:.2f} to {travels_m[1]:.2f} m"
    problems = [] if rescaled else name.lengths(path_m * ~broken, _MOST_PATH_M, "the path moved by {}" + travel)

    before, after = Support.of(was, size), Support.of(now, size)
    whole_m, floor_m = float(np.median(rise_m)), before.floor_m()
    grounded = abs(floor_m + whole_m - _ON_FLOOR_M * size / 2) < min(_ON_FLOOR_M * size, abs(floor_m) - 0.02 * size)
    meant_m = whole_m if grounded or new_floor else 0.0
    if not new_floor:
        problems += name.lengths((rise_m - meant_m) * sound, _MOST_LIFT_M, "the hips were raised by {}")
        problems += name.lengths((meant_m - rise_m) * sound, _MOST_LIFT_M, "the hips were lowered by {}")

    levels_m = after.levels_m if new_floor else np.union1d(before.levels_m + meant_m, [0.0])
    gaps_m = before.gap_m(before.levels_m), after.gap_m(levels_m)
    loose = [(gap > _UNSUPPORTED_M * size) & ~one.falling for gap, one in zip(gaps_m, (before, after))]
    floor_now_m = after.floor_m() if new_floor else floor_m + meant_m
    if not new_floor:
        risen = (after.lowest_m - before.lowest_m - meant_m > _LEAST_RISE_M * size) & sound[:: was.stride]
        afloat_m = gaps_m[1] * (risen & (gaps_m[0] < _UNSUPPORTED_M * size / 2))
        problems += artifact.lengths(afloat_m, _UNSUPPORTED_M, "the body floats {} above where it rested")
        pushed_m = np.minimum(before.lowest_m + meant_m, floor_now_m) - after.lowest_m
        pushed = artifact.lengths(
            pushed_m * sound[:: was.stride], _PUSHED_UNDER_M, "the body was pushed {} under its floor"
        )
        problems += pushed or artifact.lengths(_under_m(after), _FAR_UNDER_M, "the body is {} under its floor")

    move_m, moved, move_frame, posed = _moves(was, now, sound, name, new_body)
    gentle_m_s2 = _GENTLE_M_S2 * (max(size, 1) if new_body else 1)  # a giant keeps the performer's pace
    added_m_s2, pops = _pops(was, now, artifact, gentle_m_s2, leaps)
    changes = Changes(
        joint_mm=1000 * move_m,
        joint=moved,
        joint_frame=move_frame,
        path_mm=1000 * float(path_m.max()),
        height_mm=1000 * whole_m,
        added_acceleration_m_s2=added_m_s2,
        travel_mm=(1000 * travels_m[0], 1000 * travels_m[1]),
        lowest_mm=(1000 * (float(before.lowest_m.min()) - floor_m), 1000 * (float(after.lowest_m.min()) - floor_now_m)),
        unsupported_frames=(int(was.by_frame(loose[0]).sum()), int(was.by_frame(loose[1]).sum())),
    )
    return changes, problems + posed + pops


def _travel(was: Landmarks, now: Landmarks, moved_m: float, size: float) -> tuple[list[float], bool]:
    """The length of each path without its sway, and whether the input's own feet show that it had the wrong scale."""
    step_s = was.sample_s
    steps_m = [np.diff(smooth(one.samples_m["pelvis"][:, :2], 0.25 / step_s), axis=0) for one in (was, now)]
    travels_m = [float(norm(steps).sum()) for steps in steps_m]
    change_m = travels_m[1] - travels_m[0]
    if not _RESCALES[0] * travels_m[0] < abs(change_m) < _RESCALES[1] * travels_m[0]:
        return travels_m, False
    some = slice(None, None, 1 + len(steps_m[0]) // _ENOUGH_SAMPLES)
    old_m, new_m = (np.array([path[1:][some] - path[:-1][some] for path in one.feet_m]) for one in (was, now))
    planted, ahead_m = norm(new_m) < _PLANTED_M_S * size * step_s, steps_m[0][some]
    if planted.any(0).mean() < _LEAST_PLANTED or moved_m > 1.5 * abs(change_m) + _MOST_PATH_M * size:
        return travels_m, False
    # Where the result's feet stand, the input's must have slipped by about the share that was taken off the path.
    paces_m = np.broadcast_to(norm(ahead_m), planted.shape)[planted] + 1e-9
    slips_m = dot(old_m[..., :2], unit(ahead_m))[planted]
    return travels_m, weighted_median(slips_m / paces_m, paces_m) * travels_m[0] / -change_m > _LEAST_SHOWN


def _under_m(support: Support) -> Array:
    """How far the body is below every level on which its feet rest. Past its last rest, a foot may be going down."""
    rests = np.flatnonzero(support.resting & support.on_feet)
    if not len(rests):
        return np.zeros(len(support.lowest_m))
    known = ~support.on_feet
    known[rests[0] : rests[-1]] = True
    return (support.floor_m(0) - support.lowest_m) * known


def _moves(
    was: Landmarks, now: Landmarks, sound: Array, name: _Namer, legs_only: bool
) -> tuple[float, str, int, list[Problem]]:
    """The largest move of a joint, with its name and frame; and the changes of pose that are too large."""
    shift_m, largest = now.legs_m["pelvis"] - was.legs_m["pelvis"], (0.0, "pelvis", 0)
    worst_m, whose, joints = np.zeros(was.frames), np.zeros(was.frames, int), [*was.legs_m, *was.upper_m]
    for old, new, stride in ((was.legs_m, now.legs_m, 1), (was.upper_m, now.upper_m, was.stride)):
        for joint in old:
            move_m = new[joint] - old[joint]
            far_m, own_m = norm(move_m), was.by_frame(norm(move_m - shift_m[::stride]))
            if far_m.max() > largest[0]:
                largest = (float(far_m.max()), joint, stride * int(far_m.argmax()))
            if not legs_only or old is was.legs_m:
                whose[own_m > worst_m], worst_m = joints.index(joint), np.maximum(worst_m, own_m)
    posed = name(
        worst_m * sound,
        _MOST_POSE_M * name.size,
        lambda at: f"the {joints[whose[at]]} moved by {1000 * worst_m[at]:.0f} mm against the hips",
    )
    return (*largest, posed)


def _pops(
    was: Landmarks, now: Landmarks, name: _Namer, gentle_m_s2: float, leaps: Array | bool
) -> tuple[float, list[Problem]]:
    """The most that any joint's acceleration grew, and where it is far beyond the input's."""
    added, worst, peaks = 0.0, np.zeros(was.frames), np.zeros(was.frames)
    whose, joints = np.zeros(was.frames, int), [*was.legs_m, *was.upper_m]
    for old, new, step_s in ((was.legs_m, now.legs_m, was.frame_time_s), (was.upper_m, now.upper_m, was.sample_s)):
        for joint in old:
            before, after = (jolt(one[joint], step_s) / was.sample_s**2 for one in (old, new))
            added = max(added, float((after - before).max()))
            if after.max() > _MOST_POP * gentle_m_s2:
                usual = max(float(np.percentile(before, 99)), gentle_m_s2)
                ratio = was.by_frame(after / np.maximum(running_max(before, frames_in(_JOIN_S, step_s)), usual))
                worse = ratio > worst
                worst[worse], peaks[worse], whose[worse] = ratio[worse], was.by_frame(after)[worse], joints.index(joint)
    worst *= np.logical_not(leaps)
    words = "the {} pops at {:.0f} m/s2, {:.1f} times the original"
    return added, name(worst, _MOST_POP, lambda at: words.format(joints[whose[at]], peaks[at], worst[at]))
