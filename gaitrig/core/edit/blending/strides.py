"""The steady strides of a clip, which a blend plays round and round."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...errors import GaitRigError
from ...gait.cycle import find_cycle
from ...maths.rotations import Array, norm
from ...maths.signals import runs
from ..clip import Clip
from ..metric import features
from ..pelvis import pelvis_of

_FLICKER_S = 0.08  # a foot that is up for less has not stepped
_LONGEST_STRIDE_S = 4.0
_STEADY = 0.25  # how far a stride's time and speed may lie from the usual, as a share
_CREEP_M_S = 0.15
_FAIR_GAP_M = 0.015  # in the pose metric; a seam that is better hardly shows, and more strides are worth more
_ENDS_MEET_M = 0.12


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
