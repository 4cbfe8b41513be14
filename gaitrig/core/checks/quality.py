"""How good a take is, in numbers, and where it is still poor."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..anim.kinematics import Pose, from_pose, kept_pose
from ..anim.motion import Motion
from ..body.body import Body, joints_of_legs, track
from ..body.parts import BodyMap, label
from ..body.tracks import BALL, HEEL, Tracks
from ..correct.posture.goals import Goals
from ..correct.thesis.measures import clearance_curve_m, heel_and_toes_down, stance_error_m, swing_error_m
from ..gait.contacts import Contact, contact_mask, is_plain, of_feet
from ..gait.ground import Ground, floor_under
from ..gait.stillness import stillest_velocity
from ..maths.rotations import Array, angle_between, cross, norm, unit
from ..maths.signals import frames_in, in_blocks, jolt, running_max, runs
from ..recover.faults import Fault, find_faults, remains
from .changes import compare
from .landmarks import Landmarks
from .report import Problem, Quality, Report
from .whole_body import assess_body

EDGE_S = 0.03  # a foot is still landing or already leaving for this long at each end of a contact
_POOR_SLIDE_MM = 10.0
_POOR_SINK_MM = 5.0
_POOR_JOLT = 2.0
_UNSEEN = {"knee": np.radians(0.5), "foot": 0.002, "hips": 0.002}  # second differences too small to see


def slip_m_s(tracks: Tracks, ground: Ground) -> Array:
    """(frames, feet): the speed over the ground of each sole's stillest point, on leaving each frame."""
    if tracks.frames < 2:
        return np.zeros((tracks.frames, len(tracks.sites)))
    travel_m = ground.treadmill_travel_m(tracks.frames, tracks.frame_time_s)

    def work(steps: slice) -> list[Array]:
        own = slice(steps.start, steps.stop + 1)
        lines = [soles := tracks.soles_m[own] - travel_m[own, None, None]]
        if any(tracks.half_widths_m):  # a rolling shoe is still along one edge
            across = (
                unit(cross(tracks.ups[own], soles[:, :, BALL] - soles[:, :, HEEL])) * np.c_[list(tracks.half_widths_m)]
            )
            lines += [soles + sign * across[:, :, None] for sign in (1, -1)]
        return [np.min([norm(stillest_velocity(np.diff(line, axis=0))) for line in lines], axis=0)]

    speed = in_blocks(work, tracks.frames - 1)[0] / tracks.frame_time_s
    return np.concatenate([speed, speed[-1:]])


@dataclass(frozen=True, eq=False)
class _Stances:
    """The feet's contacts in frames, which both takes share."""

    contacts: Sequence[Contact]
    touching: Array  # (frames, feet)
    clearance_m: Array  # (frames, feet)
    planted: Array  # rows of side, start and stop
    landings: Array  # the same

    @classmethod
    def of(
        cls, contacts: Sequence[Contact], sites: tuple[str, ...], frames: int, step_s: float, size: float
    ) -> _Stances:
        touching, planted, landings = np.zeros((frames, len(sites)), bool), [], []
        for contact in contacts:
            span, side = contact.frames(step_s, frames), sites.index(contact.effector)
            if contact.mode != "suppressed":
                touching[span, side] = True
                landings += [(side, span.start, span.stop)] * (0 < span.start < span.stop)
            if contact.mode == "plant" and span.stop - span.start > 2 * _edge(step_s) + 1:
                planted.append((side, span.start, span.stop))
        clearance_m = clearance_curve_m(touching, step_s, size) * touching.any()
        return cls(
            contacts, touching, clearance_m, *(np.array(rows, int).reshape(-1, 3) for rows in (planted, landings))
        )


@dataclass(frozen=True, eq=False)
class _Measures:
    quality: Quality
    slides_mm: Array  # of the planted stances
    sink_mm: Array  # (frames, feet)
    down: Array  # (frames, feet, 2): when heel and toes were taken to be planted
    pelvis_m: Array


def assess(
    before: Motion,
    after: Motion,
    body: Body,
    ground: Ground,
    contacts: Sequence[Contact],
    goals: Goals | None = None,
    repairs: Sequence[Fault] = (),
    *,
    new_body: bool = False,
    leaps: Array | bool = False,
) -> Report:
    """With `goals`, the whole body is measured too. `repairs` are the faults of the capture that were repaired.

    A take on a `new_body` was retargeted, which for a person the goals also tell. `leaps` (frames,) is where Physics
    has to change the height and the speed.
    """
    step_s, size, sites = before.frame_time_s, body.size, body.parts.feet
    feet = [one for one in of_feet(contacts) if one.support == "ground"]
    stances = _Stances.of(feet, sites, before.frames, step_s, size)
    takes = [(one, kept_pose(one, joints_of_legs(body.parts))) for one in (before, after)]
    tracks = (track(one, body, world, hands=False) for one, world in takes)
    was = _measure(next(tracks), ground, stances)
    now = _measure(next(tracks), ground, stances, was.down)

    faults, broken = _input_faults(before, after, body, was.pelvis_m, now.pelvis_m, repairs)
    # Shoes, a ground mesh and objects are the user's wish for another height.
    new_floor = bool(ground.surface) or any(sole.half_width_m for sole in body.soles)
    new_floor |= any(one.support == "object" for one in contacts)
    changes, harm = compare(
        Landmarks.of(before, body.parts, takes[0][1]),
        Landmarks.of(after, body.parts, takes[1][1]),
        goals.volumes.size if goals and goals.is_retargeted else size,
        broken,
        leaps=leaps,
        new_floor=new_floor,
        new_body=new_body or bool(goals and goals.is_retargeted),
    )
    problems = [*faults, *harm]
    whole = None
    if goals:
        (had, _), (has, missed) = assess_body(before, goals), assess_body(after, goals)
        whole, problems = {"before": had, "after": has}, problems + missed
    if all(contact.mode == "suppressed" for contact in contacts if is_plain(contact) or contact.kind == "foot"):
        problems.append(Problem(0, after.frames - 1, "no foot rests on the ground, so none was planted", "no_contacts"))
    problems += _doubts(feet, sites, step_s, after.frames)
    for (side, start, stop), slide in zip(stances.planted.tolist(), now.slides_mm.tolist()):
        if slide > _POOR_SLIDE_MM * size:
            problems.append(Problem(start, stop - 1, f"{label(sites[side])} slides {slide:.0f} mm"))
    for side, sink in zip(sites, now.sink_mm.T):
        for start, stop in runs(sink > _POOR_SINK_MM * size):
            problems.append(Problem(start, stop - 1, f"{label(side)} sinks {sink[start:stop].max():.0f} mm"))
    jolts, (old, new) = {}, (_jerks(one, body.parts, world) for one, world in takes)
    for name, unseen in _UNSEEN.items():
        unseen *= 1 if name == "knee" else size
        usual = np.percentile(old[name], 99) + unseen
        jolts[name] = float((np.percentile(new[name], 99) + unseen) / usual)
        nearby = running_max(np.maximum.reduce(list(old[name].T)), frames_in(0.1, step_s))
        excess = np.maximum.reduce(list(new[name].T)) / np.maximum(nearby, usual)
        for start, stop in runs((excess > _POOR_JOLT) & np.logical_not(leaps)):
            problems.append(Problem(start, stop - 1, f"{name} jolt, {excess[start:stop].max():.1f} times the original"))
    problems.sort(key=lambda problem: problem.first_frame)
    count = sum(contact.mode != "suppressed" for contact in feet)
    return Report(was.quality, now.quality, jolts, tuple(problems), changes, count, len(stances.planted), body=whole)


def _doubts(contacts: Sequence[Contact], sites: tuple[str, ...], step_s: float, frames: int) -> list[Problem]:
    """The stretches in which detection could not tell whether a foot rests."""
    doubted = [one for one in contacts if one.mode == "suppressed" and one.origin == "detected"]
    problems = []
    for side, mask in zip(sites, contact_mask(doubted, frames, step_s, ("suppressed",), sites).T):
        text = f"{label(side)} may rest, glide or hang here, so it was left as it was"
        problems += [Problem(start, stop - 1, text) for start, stop in runs(mask)]
    return problems


def _input_faults(
    before: Motion, after: Motion, body: Body, was_m: Array, now_m: Array, repairs: Sequence[Fault]
) -> tuple[list[Problem], Array]:
    """What was broken in the input and whether it still is; and the frames that fixing it had to move.

    `was_m` and `now_m` are the paths of the pelvis.
    """
    faults = find_faults(before, body.parts, was_m, body.size)
    left = find_faults(after, body.parts, now_m, body.size) if faults else []
    problems, broken = [], np.zeros(before.frames, bool)
    for fault in repairs:
        problems.append(Problem(fault.first_frame, fault.last_frame, f"the input's {fault.text}; repaired", "input"))
        broken[max(0, fault.first_frame - 1) : fault.last_frame + 2] = True
    for fault in faults:
        if fault.kind != "shake" and any(map(fault.overlaps, repairs)) and not any(map(fault.overlaps, left)):
            continue
        stays = remains(fault, left, before, after, body.parts)
        text = f"the input's {fault.text}; {'still in' if stays else 'not found in'} the result"
        problems.append(Problem(fault.first_frame, fault.last_frame, text, "input"))
        broken[fault.first_frame : fault.last_frame + 1] |= fault.kind != "shake" and not stays
    return problems, broken


def _edge(step_s: float) -> int:
    return max(1, frames_in(EDGE_S, step_s))


def _over(reduce: np.ufunc, values: Array, sides: Array, starts: Array, stops: Array) -> Array:
    """`values` (frames, feet) reduced over each span, none of which is empty."""
    flat, firsts = np.append(values.T, 0.0), sides * len(values)
    return reduce.reduceat(flat, np.stack([firsts + starts, firsts + stops], 1).ravel())[::2]


def _measure(tracks: Tracks, ground: Ground, stances: _Stances, down: Array | None = None) -> _Measures:
    step_s, touching = tracks.frame_time_s, stances.touching
    floor = floor_under(tracks, ground, touching, wary=False)
    heights_m = tracks.soles_m[..., 2] - floor.heights_m
    lowest_m = np.minimum(np.minimum(heights_m[..., 0], heights_m[..., 1]), heights_m[..., 2])
    del heights_m
    sink_mm = 1000 * np.maximum(-lowest_m, 0) * touching.any()

    sides, starts, stops = stances.planted.T
    starts, stops = starts + _edge(step_s), stops - 1 - _edge(step_s)
    # A long stand counts for no more than a second of it.
    slides_mm = 1000 * step_s * _over(np.add, slip_m_s(tracks, ground), sides, starts, stops)
    slides_mm /= np.maximum(1.0, (stops - starts) * step_s)
    sides, starts, stops = stances.landings.T
    fall_m_s = np.maximum(-np.diff(tracks.soles_m[:, :, BALL, 2], axis=0) / step_s, 0)
    stops = np.minimum(np.minimum(stops, starts + frames_in(0.2, step_s)), len(fall_m_s))
    slaps_mm_s = 1000 * _over(np.maximum, fall_m_s, sides, starts - 1, stops)
    if down is None:
        down = heel_and_toes_down(tracks, floor, [contact for contact in stances.contacts if contact.mode == "plant"])
    del floor, fall_m_s
    quality = Quality(
        float(np.median(slides_mm.tolist() or [0.0])),
        float(slides_mm.max(initial=0.0)),
        float(sink_mm.max()),
        float(np.median(slaps_mm_s.tolist() or [0.0])),
        1000 * stance_error_m(tracks.soles_m - ground.treadmill_travel_m(tracks.frames, step_s)[:, None, None], down),
        1000 * swing_error_m(lowest_m, stances.clearance_m, step_s),
    )
    return _Measures(quality, slides_mm, sink_mm, down, tracks.pelvis_m)


def _jerks(motion: Motion, parts: BodyMap, known: Pose | None) -> dict[str, Array]:
    def read(world: Pose) -> list[Array]:
        at, legs = world.positions_m, parts.legs
        knees = [angle_between(at[leg.knee] - at[leg.hip], at[leg.ankle] - at[leg.knee]) for leg in legs]
        hips_m = np.add.reduce([at[leg.hip] for leg in legs]) / len(legs)
        return [np.stack(knees, 1)[..., None], np.stack([at[leg.ankle] for leg in legs], 1), hips_m[:, None]]

    signals = from_pose(motion, [leg.ankle for leg in parts.legs], read, known)
    return {name: jolt(signal, motion.frame_time_s) for name, signal in zip(("knee", "foot", "hips"), signals)}
