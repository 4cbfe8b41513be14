"""Doubts the contacts that only a large change could make hold: the capture is right until shown wrong.

Lengths are scaled to `LEG_M`; masks are by step between frames. A doubted contact comes back suppressed.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median

import numpy as np

from ..body.tracks import BALL, TIP, Tracks
from ..maths.rotations import Array, norm
from ..maths.signals import frames_in, local_mean, runs
from . import thresholds as th
from .contacts import Contact
from .detect import reaches_up, supported_share
from .paws import PACE_SHARE
from .stillness import Stillness, any_other, least_other, midway


@dataclass(frozen=True, eq=False)
class _Rest:
    contact: Contact
    side: int
    start: int
    stop: int
    level_m: float = 0.0
    speed_m_s: float = 0.0

    @property
    def steps(self) -> tuple[slice, int]:
        return slice(self.start, self.stop), self.side


def doubted(
    contacts: Sequence[Contact], tracks: Tracks, still: Stillness, treadmill_m_s: Array, stage_m: float | None
) -> tuple[Contact, ...]:
    """The detected `contacts`, less what moves too far to be an error and what rests on a floor that nothing shows.

    `stage_m` is the floor's height, where a character's shoes tell it.
    """
    if not contacts:
        return ()
    step_s, in_place, treadmill = tracks.frame_time_s, bool(treadmill_m_s.any()), np.zeros_like(still.drift_m_s)
    rests = [
        _Rest(one, tracks.sites.index(one.effector), round(one.start_s / step_s), round(one.end_s / step_s))
        for one in contacts
    ]
    touching = _mask(rests, tracks)
    treadmill[:, :2] = np.broadcast_to(treadmill_m_s, (tracks.frames, 2))[:-1] / tracks.size
    unexplained = still.slip_m_s + (still.drift_m_s - (treadmill if in_place else still.steady_m_s))[:, None]
    velocities = local_mean(unexplained, touching * 1.0, th.CALM_S / step_s)
    speeds = norm(velocities)
    # A foot keyed on a treadmill seldom keeps to its speed.
    slack_m_s = th.TREADMILL_SLACK_SHARE * norm(treadmill) + tracks.paws * PACE_SHARE * still.pace_m_s
    excess = np.maximum(1 - slack_m_s[:, None] / (speeds + 1e-12), 0)
    unsure = _gliding(rests, velocities * excess[..., None], tracks)
    kept = _remains(rests, unsure | _rising(rests, velocities[..., 2], touching, step_s), speeds, tracks)
    if stage_m is not None:  # above a floor that is known, only a flat shoe shows another
        flat = {one for one in kept if tracks.ups[one.steps][:, 2].max() > np.cos(th.FLAT_SHOE_RAD)}
        low_m = max(stage_m / tracks.size, median([one.level_m for one in flat] or [-np.inf])) + th.SAME_LEVEL_M
        kept = [one for one in kept if one in flat or one.level_m < low_m]
    believed = _on_a_floor(kept, tracks, norm(unexplained), unsure.any(1), in_place) if kept else []
    if sum(rest.stop - rest.start for rest in believed) < min(th.SHORTEST_REST_S / step_s, len(unsure) / 4):
        believed = []
    if believed:  # a take with no floor at all is not in doubt
        unsure |= _mask(kept, tracks) & ~_mask(believed, tracks)
    found = [replace(rest.contact, start_s=rest.start * step_s, end_s=rest.stop * step_s) for rest in believed]
    for side, effector in enumerate(tracks.sites):
        for start, stop in runs(unsure[:, side]):
            if stop - start > 1:  # the frames at its ends may be a contact's
                found.append(Contact(effector, (start + 1) * step_s, (stop - 1) * step_s, (), 0.0, "suppressed"))
    return tuple(sorted(found, key=lambda contact: contact.start_s))


def _mask(rests: Sequence[_Rest], tracks: Tracks) -> Array:
    mask = np.zeros((tracks.frames - 1, len(tracks.sites)), bool)
    for rest in rests:
        mask[rest.steps] = True
    return mask


def _remains(rests: Sequence[_Rest], moving: Array, speeds: Array, tracks: Tracks) -> list[_Rest]:
    """What is left where the feet are not `moving`, measured and in order of time."""
    heights, kept = midway(tracks.soles_m[..., 2].min(2)) / tracks.size, []
    firm_m_s = th.FIRM_M_S[0]
    if len(rests) > th.FEW_FOOTHOLDS:  # as firm as the take's other stances
        firm_m_s = max(firm_m_s, th.AT_REST_RATIO * _usual(rests, speeds))
    for rest in rests:
        whole = not moving[rest.steps].any()
        for first, last in [(0, rest.stop - rest.start)] if whole else runs(~moving[rest.steps]):
            start, stop = rest.start + first, rest.start + last
            level_m, speed_m_s = (median(values[start:stop, rest.side].tolist()) for values in (heights, speeds))
            lasts_s = (stop - start) * tracks.frame_time_s
            # What the take's end leaves of a contact may as well be a moment of a swing.
            sliver = speed_m_s > firm_m_s and (start == 0 or stop == len(moving)) and stop - start < len(moving)
            if (whole and not sliver) or lasts_s >= th.SHORTEST_REST_S:
                kept.append(_Rest(rest.contact, rest.side, start, stop, level_m, speed_m_s))
    return sorted(kept, key=lambda rest: rest.start)


def _usual(rests: Sequence[_Rest], speeds: Array) -> float:
    return median(median(speeds[rest.steps].tolist()) for rest in rests)


def _gliding(rests: Sequence[_Rest], velocities: Array, tracks: Tracks) -> Array:
    """Where a foot goes along the ground much faster than this take's feet err, and far."""
    step_s, level = tracks.frame_time_s, velocities[..., :2]
    speeds, found = norm(level), np.zeros(level.shape[:2], bool)
    # Feet that are ever quite still, as keyed ones are, show that the take does not err at all.
    own = np.concatenate([speeds[rest.steps] for rest in rests])
    usual = _usual(rests, speeds) * (np.percentile(own, th.KEYED_PERCENT) > th.KEYED_M_S)
    fast_m_s = np.clip(th.UNUSUAL_RATIO * usual, *th.GLIDING_M_S)
    least_m = float(np.interp(fast_m_s, th.GLIDING_M_S, th.GLIDE_M))
    if np.ptp(tracks.pelvis_m[:, :2], axis=0).max() < th.PINNED_M * tracks.size and usual:
        return found  # the path is missing, so feet must travel
    for rest in rests if own.max() > fast_m_s else ():
        own = speeds[rest.steps]
        # A glide is taken from where it gathers speed to where it has lost it.
        for start, stop in runs(own > fast_m_s / 2) if own.max() > fast_m_s else ():
            run = slice(rest.start + start, rest.start + stop), rest.side
            if (speed := speeds[run].sum() / (stop - start)) > th.GLIDE_MEAN_SHARE * fast_m_s:
                far_m = norm(np.ptp(level[run].cumsum(0), axis=0)) * step_s
                found[run] = far_m >= np.interp(speed, th.SKID_M_S, (least_m, 0))
    strides = [bool(found[rest.steps].any()) and _is_a_stride(rest, tracks) for rest in rests] if found.any() else []
    for number in np.flatnonzero(strides):
        if sum(strides[max(0, number - 1) : number + 2]) > 1:  # steps in a row that slip show a wrong path
            found[rests[number].steps] = False
    return found


def _is_a_stride(rest: _Rest, tracks: Tracks) -> bool:
    """The body passes over the foot, which does not keep up with it, while another foot is lifted."""
    ball_m = tracks.soles_m[rest.stop, rest.side, BALL, :2] - tracks.soles_m[rest.start, rest.side, BALL, :2]
    passed_m = norm(tracks.pelvis_m[rest.stop, :2] - tracks.pelvis_m[rest.start, :2] - ball_m)
    lowest_m = tracks.soles_m[rest.start : rest.stop, :, :, 2].min(2)
    lifted = (lowest_m - lowest_m[:, [rest.side]]).max() > th.STRIDE_LIFT_M * tracks.size
    return bool(lifted and passed_m > max(th.STRIDE_M * tracks.size, norm(ball_m) / th.STRIDE_SLIP_RATIO))


def _rising(rests: Sequence[_Rest], rise_m_s: Array, touching: Array, step_s: float) -> Array:
    """Where a foot is slowly lifted or lowered beside another. A floor that wanders takes all feet with it."""
    alone = rise_m_s * (least_other(np.where(touching, abs(rise_m_s), np.inf)) < abs(rise_m_s) / 2)
    if abs(alone).max() < th.LIFTING_M_S[0]:
        return np.zeros_like(touching)
    fast = touching & (abs(alone) > np.clip(th.UNUSUAL_RATIO * _usual(rests, abs(rise_m_s)), *th.LIFTING_M_S))
    for side in range(fast.shape[1]):
        for start, stop in runs(fast[:, side]):
            fast[start:stop, side] = abs(alone[start:stop, side]).sum() * step_s > th.LIFT_M
    return fast


def _on_a_floor(rests: list[_Rest], tracks: Tracks, speeds: Array, gliding: Array, in_place: bool) -> list[_Rest]:
    """After a glide, or a spell in which something else held the body up, the feet must show their floor anew: by
    standing firm, or by stepping. Otherwise they count only at a level that is known."""
    step_s, overhead = tracks.frame_time_s, reaches_up(tracks)
    starts, stops, heights, usual = np.array([(one.start, one.stop, one.level_m, one.speed_m_s) for one in rests]).T
    near, down = frames_in(th.NEIGHBOURS_S, step_s), _mask(rests, tracks)
    # A swinging body pauses at each end, so beside a glide or under a raised hand a foot must be stiller.
    hangs = (_counts(~overhead, starts, stops) == 0).any(1) & (usual > th.SWINGING_M_S)
    swings = _counts(gliding, starts - near, stops + near) > 0
    alone_s = _counts(any_other(~down), starts, stops)[range(len(rests)), [one.side for one in rests]] * step_s
    limits = np.interp((stops - starts) * step_s, th.FIRM_S, th.FIRM_M_S, left=0)
    limits[swings] = th.SWINGING_M_S * (stops - starts > near)[swings]
    firm = (usual < limits) & ~hangs & (not in_place)

    bouts: list[list[int]] = []
    ended = 0
    for number, rest in enumerate(rests):
        if not firm[number] and (rest.speed_m_s > th.NEW_LEVEL_M_S or alone_s[number] < th.SHORTEST_REST_S):
            beside = heights[firm & (starts < rest.stop + near) & (stops > rest.start - near)]
            if len(beside) and abs(beside - rest.level_m).min() > th.OTHER_LEVEL_M:
                continue  # a foot that pauses in the air
        parted = (rest.start - ended) * step_s > th.LONGEST_FLIGHT_S or gliding[ended : rest.start].any()
        if not bouts or parted or hangs[number] != hangs[bouts[-1][-1]]:
            bouts.append([])
        bouts[-1].append(number)
        ended = max(ended, rest.stop)

    sure = np.zeros(len(rests), bool)
    for bout in bouts:
        walks = len(bout) >= th.WALK_STEPS or not hangs[bout[0]]
        sure[bout] = firm[bout].any() or (walks and _steps([rests[number] for number in bout], tracks, speeds))
    levels, slack_m = (heights[sure], th.SAME_LEVEL_M) if sure.any() else (np.zeros(1), th.AT_ZERO_M)
    return [
        rests[number]
        for bout in bouts
        for number in bout
        if sure[number] or (usual[number] < th.KNOWN_LEVEL_M_S and abs(levels - heights[number]).min() < slack_m)
    ]


def _counts(mask: Array, starts: Array, stops: Array) -> Array:
    """How many steps of `mask` are true in each span."""
    sums = np.concatenate([np.zeros((1, *mask.shape[1:]), int), mask.cumsum(0)])
    first, last = (np.clip(at, 0, len(mask)).astype(int) for at in (starts, stops))
    return sums[last] - sums[first]


def _steps(bout: list[_Rest], tracks: Tracks, speeds: Array) -> bool:
    """The feet take turns, are much stiller than in their swings, and keep their height."""
    first, last = bout[0].start, max(rest.stop for rest in bout)
    down, lasting = _mask(bout, tracks)[first:last], np.array([rest.stop - rest.start for rest in bout])
    if (down & any_other(~down)).sum(0).min() < th.ALTERNATING_SHARE * lasting.sum() / len(tracks.sites):
        return False
    contrast = np.median(speeds[first:last][~down]) / (np.median(speeds[first:last][down]) + 1e-9)
    if contrast < th.SWING_RATIOS[0]:
        return False
    if abs(median(rest.level_m for rest in bout)) < th.AT_ZERO_M:
        return True
    step_s, aloft = tracks.frame_time_s, ~down.any(1)
    if aloft.mean() > th.ALOFT_SHARE and supported_share(tracks)[first:last][aloft].mean() > th.ALOFT_SUPPORT_SHARE:
        return False  # it does not fall between its steps
    if contrast > th.SWING_RATIOS[1]:
        return True
    heights = tracks.soles_m[..., 2] / tracks.size
    if len(bout) >= th.WALK_STEPS and heights[first:last].min((1, 2)).std() < th.WALKING_LEVEL_M:
        return True  # some foot is always at one level
    steady = []
    for rest in bout:
        edge = min((rest.stop - rest.start) // 5, frames_in(th.CALM_S, step_s))
        core = slice(rest.start + edge, rest.stop + 1 - edge)
        own = [heights[core, rest.side, :points].min(1) for points in (BALL + 1, TIP + 1)]
        steady.append(np.ptp(own, axis=1).min() < th.STEADY_HEIGHT_M)
    return bool(np.dot(lasting, steady) > th.STEADY_HEIGHT_SHARE * lasting.sum())
