"""Repairs the short faults of a tracker: swapped legs, flips, teleports, and frozen or empty frames.

As much of the capture is kept as can be. Legs are swapped back, and a joint that was only displaced is put back with
its own movement. What is lost is bridged.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..anim.kinematics import few_poses, pose
from ..anim.motion import Motion
from ..body.parts import BodyMap
from ..body.tracks import LEG_M
from ..maths.rotations import Array, continuous, dot, inverse, multiply, norm, slerp, to_rotvec, unit
from ..maths.signals import frames_in, hermite, interpolated, runs
from .faults import Fault, around, find_faults, turning, turns_rad

_LONGEST_S, _FEWEST_FRAMES = 0.52, 8
_SUDDEN = 4.0  # a jump, over the steps around it
_BODY_JUMP_RAD, _LIMB_JUMP_RAD = np.radians([30, 45])
_TELEPORT_M, _TELEPORT_M_S = 0.06, 3.0
_LEAST_RAD, _LEAST_M = np.radians(2), 0.004  # of a jump that comes with a fault of another joint
_HELD_RAD = 1e-5  # stepped keys jump from hold to hold, and mean it
_CATCH_UP = 2.0  # the step out of frozen frames, over those beside them
_UNEASED = 0.65  # a step over the one before it; a keyed hold is eased into, and a snap eased out of
_SAME_SHARE = 0.4  # of a displacement: how much it may change while it lasts
_SWAP_RAD, _CLEAR_SWAP, _LIKELY_SWAP = np.radians(10), 0.35, 0.9  # the shares of a kink that swapping back leaves
_CONTEXT_S, _BORROW_S, _ALIKE = 0.1, 0.15, 0.5
_COAST_S = 0.3  # over a longer gap, the speeds at its ends count for less


def repaired(motion: Motion, parts: BodyMap) -> tuple[Motion, tuple[Fault, ...]]:
    """The repaired take, and its faults. A take that has none is returned as it is."""
    if motion.frames < _FEWEST_FRAMES:
        return motion, ()
    longest, repairs = frames_in(_LONGEST_S, motion.frame_time_s), list[Fault]()
    paths = {joint: np.array(path, float) for joint, path in motion.translations_m.items()}
    own = replace(motion, rotations=np.array(motion.rotations, float), translations_m=paths)
    for find in (_lost, _swapped, _flipped, _teleported):
        repairs += find(own, parts, longest)
    return (own, tuple(sorted(repairs, key=lambda one: one.first_frame))) if repairs else (motion, ())


def _hips_and_size(motion: Motion, parts: BodyMap) -> tuple[Array, float]:
    at = pose(motion, [leg.ankle for leg in parts.legs]).positions_m
    leg_m = np.median([norm(at[leg.knee] - at[leg.hip]) + norm(at[leg.ankle] - at[leg.knee]) for leg in parts.legs])
    return np.mean([at[leg.hip] for leg in parts.legs], 0), float(leg_m) / LEG_M


def _lost(motion: Motion, parts: BodyMap, longest: int) -> Iterator[Fault]:
    """Like the other finders, it repairs `motion` in place."""
    # Told of no path, the check also finds a pose that freezes on a root that goes on.
    found = find_faults(motion, parts, np.zeros((motion.frames, 3)), 1.0)
    faults = [one for one in found if one.kind in ("zeros", "frozen")]
    faults += [one for one in _stalls(motion, parts) if not any(map(one.overlaps, faults))]
    sound = np.ones(motion.frames, bool)
    for one in faults:
        sound[one.first_frame : one.last_frame + 1] = False
    for one in faults:
        start, stop = one.first_frame, one.last_frame + 1
        if stop - start > min(longest, motion.frames - 2):
            continue
        lender = _lender(motion, parts, start, stop, sound)
        for joint in range(motion.rotations.shape[1]):
            above = joint in motion.skeleton.lineage(parts.pelvis)  # another moment has another heading
            _bridge(motion.rotations[:, joint], start, stop, motion.frame_time_s, None if above else lender)
        for path in motion.translations_m.values():
            if np.ptp(path[start:stop], axis=0).any():
                _put_back(path, start, stop, motion.frame_time_s)
            else:
                _bridge(path, start, stop, motion.frame_time_s)
        yield one


def _stalls(motion: Motion, parts: BodyMap) -> Iterator[Fault]:
    """Frozen frames in a movement too slow to be named a fault: it stops dead, and jumps to catch up."""
    steps_rad = turns_rad(motion.rotations[:, list(turning(motion, parts).values())]).mean(1)
    for start, stop in runs(steps_rad < _HELD_RAD):
        if start > 1 and stop + 2 < len(steps_rad) and stop - start > 1:
            earlier, before, jump, after, later = steps_rad[[start - 2, start - 1, stop, stop + 1, stop + 2]]
            goes_on = min(earlier, after) > _HELD_RAD and before > _UNEASED * earlier and later > _UNEASED * after
            if goes_on and jump > _CATCH_UP * (before + after) / 2:
                yield Fault("frozen", start + 1, stop, f"pose is frozen for {stop - start} frames")


def _lender(motion: Motion, parts: BodyMap, start: int, stop: int, sound: Array) -> int | None:
    """The start of another stretch of the take that begins and ends as this long gap does, as in the next stride."""
    side, length = max(2, frames_in(_CONTEXT_S, motion.frame_time_s)), stop - start
    if length * motion.frame_time_s < _BORROW_S or start < side or stop + side > motion.frames:
        return None
    poses = continuous(motion.rotations[:, list(turning(motion, parts).values())])
    spoilt = np.convolve(~sound, np.ones(length + 2 * side), "valid") > 0
    if not len(starts := side + np.flatnonzero(~spoilt)):
        return None
    context = np.r_[-side:0, length : length + side]
    misfits = sum((1 - dot(poses[starts + at], poses[start + at]) ** 2).sum(1) for at in context) / len(context)
    best = int(starts[np.argmin(misfits)])
    moves = (1 - dot(poses[best : best + length], poses[best - 1]) ** 2).sum(1).mean()
    return best if np.min(misfits) < _ALIKE**2 * moves else None


def _bridge(curve: Array, start: int, stop: int, step_s: float, lender: int | None = None) -> None:
    """A cubic over the frames from `start` to before `stop`, added to those from `lender`. The take's ends are held."""
    if start == 0 or stop == len(curve):
        curve[start:stop] = curve[start - 1 if start else stop]
        return
    frames, turns = np.arange(start - 2, stop + 2).clip(0, len(curve) - 1), curve.shape[1] == 4
    own = curve[frames]
    lent = np.zeros_like(own) if lender is None else curve[frames + lender - start]
    if turns:
        ends = [0, 1, -2, -1]
        own[ends], lent = continuous(own[ends]), continuous(lent)
        lent = lent * np.copysign(1.0, lent[1] @ own[1])
    if lender is None and (own[[0, -2, -1]] == own[1]).all():
        curve[start:stop] = own[1]
        return
    rest, steps = own - lent, stop - start + 1
    coast = steps * (min(1.0, _COAST_S / (steps * step_s)) if turns else 1.0)
    shares = np.arange(1, steps)[:, None] / steps
    values = lent[2:-2] + hermite(shares, rest[1], (rest[1] - rest[0]) * coast, rest[-2], (rest[-1] - rest[-2]) * coast)
    curve[start:stop] = unit(values) if turns else values


def _swapped(motion: Motion, parts: BodyMap, longest: int) -> Iterator[Fault]:
    """Each leg has the other's rotations, as they are or mirrored."""
    if len(parts.legs) != 2:
        return
    pairs = [pair for pair in zip(*(leg.joints[:4] for leg in parts.legs)) if not motion.skeleton.is_end[pair[0]]]
    joints, others = np.ravel(pairs), np.ravel([pair[::-1] for pair in pairs])
    hips_m = few_poses(Motion.at_rest(motion.skeleton))[0][joints[:2], 0]
    across = unit(hips_m[0] - hips_m[1])
    mirror = np.diag([1.0, -1, -1, -1]) + np.pad(2 * np.outer(across, across), (1, 0))
    spans = []
    for exchange in (mirror, np.eye(4)):
        legs, swapped = motion.rotations[:, joints[:4]], motion.rotations[:, others[:4]] @ exchange
        kinks = _kinks_rad(legs, legs)
        left = _kinks_rad(legs, swapped) / (kinks + 1e-9)
        for edge in np.flatnonzero((left < _CLEAR_SWAP) & (kinks > _SWAP_RAD)).tolist():
            near = np.arange(max(0, edge - longest), min(len(left), edge + longest + 1))
            near = near[near != edge]
            other = int(near[left[near].argmin()])
            if left[other] < _LIKELY_SWAP:
                spans.append((left[edge] + left[other], min(edge, other) + 1, max(edge, other) + 1, exchange))
    used = np.zeros(motion.frames + 1, bool)
    for _, start, stop, exchange in sorted(spans, key=lambda span: (round(span[0], 1), span[2] - span[1], span[0])):
        if not used[start : stop + 1].any():
            used[start : stop + 1] = True
            motion.rotations[start:stop, joints] = motion.rotations[start:stop, others] @ exchange
            yield Fault("swap", start, stop - 1, "legs are swapped")


def _kinks_rad(before: Array, after: Array) -> Array:
    """(steps,): how badly curves (frames, joints, 4) join, if they are `before` up to each step and then `after`."""
    first, second = (np.pad(own, [(1, 1), (0, 0), (0, 0)], "edge") for own in (before, after))
    a, b, c, d = continuous(np.array([first[:-3], first[1:-2], second[2:-1], second[3:]]))
    return np.sqrt(((a - 2 * b + c) ** 2).sum((1, 2))) + np.sqrt(((b - 2 * c + d) ** 2).sum((1, 2)))


def _flipped(motion: Motion, parts: BodyMap, longest: int) -> Iterator[Fault]:
    """A joint or the whole body jumps away, and back."""
    body = {"body": pose(motion, [parts.pelvis]).rotations[parts.pelvis]}
    for name in (*body, *(joints := turning(motion, parts))):
        curve = body[name] if name in body else motion.rotations[:, joints[name]]
        steps_rad = turns_rad(curve)
        at = np.flatnonzero(steps_rad > (_BODY_JUMP_RAD if name in body else _LIMB_JUMP_RAD))
        usual_rad = around(steps_rad, at)
        at = at[(steps_rad[at] > _SUDDEN * usual_rad) & (usual_rad > _HELD_RAD)]
        for start, stop in _there_and_back(curve, at.tolist(), longest, name in body):
            degrees = np.degrees(steps_rad[start - 1 if start else stop - 1])
            for own in (*motion.rotations.swapaxes(0, 1), *motion.translations_m.values()):
                _put_back(own, start, stop, motion.frame_time_s)
            yield Fault("flip", start, stop - 1, f"{name} flips by {degrees:.0f} degrees")


def _teleported(motion: Motion, parts: BodyMap, longest: int) -> Iterator[Fault]:
    path_m, size = _hips_and_size(motion, parts)
    steps_m, every = np.diff(path_m, axis=0), np.arange(motion.frames - 1)
    jumps_m = steps_m - around(steps_m, every)
    off_m, least_m = norm(jumps_m), max(_TELEPORT_M, _TELEPORT_M_S * motion.frame_time_s) * size
    at = np.flatnonzero(off_m > np.maximum(least_m, _SUDDEN * around(off_m, every)))
    at = at[around(turns_rad(motion.rotations[:, parts.legs[0].hip]), at) > _HELD_RAD]
    level = np.pad((jumps_m * np.isin(every, at)[:, None]).cumsum(0), [(1, 0), (0, 0)])
    for start, stop in _there_and_back(level, at.tolist(), longest, True):
        for path in motion.translations_m.values():
            _put_back(path, start, stop, motion.frame_time_s)
        far_mm = 1000 * off_m[start - 1 if start else stop - 1]
        yield Fault("teleport", start, stop - 1, f"root teleports by {far_mm:.0f} mm")


def _there_and_back(curve: Array, jumps: list[int], longest: int, at_ends: bool) -> Iterator[tuple[int, int]]:
    """Start and stop of the frames between a jump and the one that undoes it, or with `at_ends` the take's end."""

    def apart(a: int, b: int) -> float:
        return float(turns_rad(curve[[a, b]])[0] if curve.shape[1] == 4 else norm(curve[a] - curve[b]))

    while jumps:
        first = jumps.pop(0)
        near = [one for one in jumps if one - first <= longest]
        away = [apart(first, one + 1) / max(apart(first, first + 1), apart(one, one + 1)) for one in near]
        if back := [one for one, share in zip(near, away) if share < 1 - _SAME_SHARE / 2]:
            jumps = [one for one in jumps if one > back[0]]
            yield first + 1, back[0] + 1
        elif at_ends and not near and min(first + 1, len(curve) - first - 1) <= min(longest, len(curve) // 4):
            yield (0, first + 1) if 2 * first < len(curve) else (first + 1, len(curve))


def _put_back(curve: Array, start: int, stop: int, step_s: float) -> None:
    """If it jumps at the ends of these frames: less its displacement where that is steady, or else bridged."""
    turns, edges = curve.shape[1] == 4, [(start, -1)] * (start > 0) + [(stop - 1, 1)] * (stop < len(curve))
    near = curve[(first := max(0, start - 5)) : stop + 5]
    moves = to_rotvec(multiply(inverse(near[:-1]), near[1:])) if turns else np.diff(near, axis=0)
    at, every = np.array([frame + min(way, 0) - first for frame, way in edges]), np.arange(len(moves))
    course = interpolated(every, np.delete(every, at), np.delete(moves, at, 0))
    jumps, kinks = norm(moves - course)[at], norm(course - around(course, every))
    least = _LEAST_RAD if turns else _LEAST_M
    if not (jumps > 2 * around(kinks, at) + least).any():
        return
    # A long bridge loses more than a small jump costs.
    is_lost = stop - start < 3 or jumps.max() > _SUDDEN * (least + np.median(norm(course)))
    if stop - start < 3 or kinks.max() > jumps.max() / 2:
        if is_lost:
            _bridge(curve, start, stop, step_s)
        return
    own = curve[start:stop]
    shares = np.linspace(0, 1, stop - start)
    # Where each end should be: a step on from outside, as long as the mean of the steps on either side of the jump.
    outer, beyond, inner, within = (
        curve[np.clip([frame + way * by for frame, way in edges], 0, len(curve) - 1)] for by in (1, 2, 0, -1)
    )
    if not turns:
        offsets = outer + (outer - beyond + within - inner) / 2 - inner
        if norm(offsets[0] - offsets[-1]) < _SAME_SHARE * norm(offsets).max():
            own += offsets[0] + shares[:, None] * (offsets[-1] - offsets[0])
            return
    else:
        step = slerp(multiply(inverse(beyond), outer), multiply(inverse(inner), within), 0.5)
        wanted = multiply(outer, step)
        sides = multiply(wanted, inverse(inner)), multiply(inverse(inner), wanted)  # in its parent's frame, or its own
        changes = [turns_rad(offsets[[0, -1]])[0] for offsets in sides]
        offsets = sides[side := int(changes[1] < changes[0])]
        if changes[side] < _SAME_SHARE * norm(to_rotvec(offsets)).max():
            offset = slerp(offsets[[0] * len(own)], offsets[[-1] * len(own)], shares)
            own[:] = multiply(own, offset) if side else multiply(offset, own)
            return
    if is_lost:
        _bridge(curve, start, stop, step_s)
