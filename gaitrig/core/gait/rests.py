"""Finds where the rest of the body is borne: on the floor, or on something that the take does not show.

Lengths and speeds are those of a figure of size 1.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from ..body.body import Body
from ..body.parts import BODY_SITES, HANDS, SIDES
from ..body.proportions import from_proportions
from ..body.sites import centre, has_site, limb_of, trunk_m
from ..body.volumes import Posed
from ..maths.rotations import Array, cross, dot, norm, unit
from ..maths.signals import frames_in, rate, running_max, runs, smooth
from .contacts import Contact, Mode, contact_mask
from .detect import gaps
from .ground import Ground

# A site is on the floor within this gap. Performers differ most in the bulk of the trunk.
_GAPS_M = {
    "knee": 0.06,
    "shin": 0.04,
    "elbow": 0.05,
    "seat": 0.11,
    "belly": 0.11,
    "back": 0.08,
    "chest": 0.08,
    "head": 0.04,
}
_DEEPEST_M = 0.13  # further under the floor, it is swimming or going downstairs
_NEAR_FLOOR_M = {"knee": 0.13, "elbow": 0.11, "hips": 0.22, "shoulder": 0.35}  # joints' heights that are worth a look
_BLUR_S, _CONTEXT_S, _GAP_S = 0.05, 0.3, 0.1
_SHORTEST_S, _SHORTEST_PLANT_S = 0.12, 0.25
_SURE_SHARE, _LONG_REST_S = 0.65, 0.6  # it must come within this share of its gap, unless it rests there so long
_PLANTED_M_S = 0.15
_PRONE = -0.4  # the height of the unit vector that points ahead
# Something unseen holds a limb's site if that stays still while the limb's base moves.
_HELD_M_S, _HELD_S = 0.08, 0.4
_BASE_TRAVEL_M, _BASE_TIMES = 0.07, 3.5
_HANGING = np.cos(np.radians(30))  # an arm this near to plumb swings free
_HANGS_BELOW_M = 0.2  # a shoulder under its hand
_KNEE_BELOW_M = 0.2  # under its hip, to bear weight
# It bears the trunk if that stays still where the feet could not hold it.
_SEATED_M_S, _SEATED_S, _SEATED_SHARE = 0.13, 0.5, 0.35
_BEHIND_FEET_M = 0.04
_LEAST_THIGH_RAD = np.radians(35)  # from plumb
_PERCHED, _PERCHED_UPRIGHT, _PERCHED_S = (-0.2, 0.25), 0.85, 2.0  # the heights of the unit thighs and trunk
_RECLINED_RAD = np.radians(18)
_SEAT_RISE_M = 0.04


def ground_rests(posed: Posed, body: Body, ground: Ground, floor_m: Array, others: Sequence[Contact]) -> list[Contact]:
    """On a floor whose height in the capture is `floor_m`, (frames,). `others` are the feet's and the hands'."""
    motion, parts, size = posed.motion, body.parts, body.size
    step_s, arms = motion.frame_time_s, [arm for arm in parts.arms if arm]
    joints = {"knee": [leg.knee for leg in parts.legs], "hips": [leg.hip for leg in parts.legs]}
    joints |= {"elbow": [arm.elbow for arm in arms], "shoulder": [arm.shoulder for arm in arms]}
    near = np.zeros(motion.frames, bool)
    for kind, own in joints.items():
        for joint in own:
            near |= posed.at_m(joint)[:, 2] < floor_m + _NEAR_FLOOR_M[kind] * size
    if not near.any():
        return []
    volumes, found = from_proportions(motion, body), []
    for start, stop in runs(running_max(near * 1.0, frames_in(_CONTEXT_S, step_s)) > 0):
        frames = slice(start, stop)
        own_pose = Posed(motion.take(frames))
        travel_m = ground.take(frames).treadmill_travel_m(stop - start, step_s)
        prone = smooth(_ahead(own_pose, body)[:, 2], _BLUR_S / step_s) < _PRONE
        for name in BODY_SITES:
            if not (has_site(body, name) and (patches := volumes.of_site(name))):
                continue
            kind, gap_m = name.rpartition("_")[2], (own_pose.lowest_m(patches) - floor_m[frames]) / size
            touches = (gap_m < _GAPS_M[kind]) & (gap_m > -_DEEPEST_M)
            touches &= prone if kind in ("belly", "chest") else ~prone if kind in ("seat", "back") else True
            speed_m_s = _speed_m_s(centre(own_pose, body, name)[1] - travel_m, step_s, size)
            for first, last, mode in _spans(touches, speed_m_s < _PLANTED_M_S, step_s):
                lowest = gap_m[first:last].min() / _GAPS_M[kind]
                if lowest < _SURE_SHARE or (mode == "plant" and (last - first) * step_s > _LONG_REST_S):
                    confidence = float(np.clip(1.2 - lowest / 2, 0.5, 1))
                    found.append(
                        Contact(name, (start + first) * step_s, (start + last - 1) * step_s, (), confidence, mode)
                    )
    # With no foot or hand on it the floor is a guess, unless the body rests on the world's zero.
    on_zero = abs(ground.height_m) < _DEEPEST_M * size and any(one.mode == "plant" for one in found)
    return found if on_zero or any(one.mode != "suppressed" for one in others) else []


def _spans(touches: Array, still: Array, step_s: float) -> Iterator[tuple[int, int, Mode]]:
    for gap in gaps(touches, _GAP_S, step_s):
        touches[gap] = True
    for start, stop in runs(touches):
        if (stop - start) * step_s < _SHORTEST_S:
            continue
        planted = still[start:stop].copy()
        for first, last in runs(~planted):  # landing, leaving and shifting its weight
            planted[first:last] = (last - first) * step_s < _SHORTEST_PLANT_S and not (
                first == 0 or last == len(planted)
            )
        for first, last in runs(planted):
            planted[first:last] = (last - first) * step_s >= min(_SHORTEST_PLANT_S, (stop - start) * step_s * 0.6)
        yield from ((start + first, start + last, "plant") for first, last in runs(planted))
        slides = ((start + first, start + last) for first, last in runs(~planted))
        yield from ((first, last, "slide") for first, last in slides if (last - first) * step_s >= _SHORTEST_S)


def _speed_m_s(path_m: Array, step_s: float, size: float) -> Array:
    return norm(rate(smooth(path_m, _BLUR_S / step_s), step_s)) / size**0.5


def _ahead(posed: Posed, body: Body) -> Array:
    (seat_m, top_m), legs = trunk_m(posed, body.parts), body.parts.legs
    return unit(cross(posed.at_m(legs[0].hip) - posed.at_m(legs[-1].hip), top_m - seat_m))


def unseen_rests(posed: Posed, body: Body, others: Sequence[Contact]) -> list[Contact]:
    """`others` are all the contacts that are known so far."""
    motion = posed.motion
    if motion.duration_s < _HELD_S:
        return []

    def touching(*names: str) -> Array:
        return contact_mask(others, motion.frames, motion.frame_time_s, effectors=names).any(1)

    found: list[Contact] = []
    for name in (*HANDS, *(f"{side}_{kind}" for kind in ("elbow", "knee") for side in SIDES)):
        if site := limb_of(body, name):
            path_m, base_m = centre(posed, body, name)[1], posed.at_m(site.limb.base)
            free = _is_slow(path_m, _HELD_M_S, motion.frame_time_s, body.size)
            if free.any():
                free &= ~touching(name, site.name) & _may_bear(name, path_m - base_m, body.size)
                aloft = ~touching(*body.parts.feet, *BODY_SITES)
                found += _held(name, path_m / body.size, base_m / body.size, free, aloft, motion.frame_time_s)
    seat_m = trunk_m(posed, body.parts)[0]
    if body.parts.spine and (still := _is_slow(seat_m, _SEATED_M_S, motion.frame_time_s, body.size)).any():
        grips = contact_mask(found, motion.frames, motion.frame_time_s, effectors=HANDS)
        for side, name in enumerate(HANDS):  # a hand above the chest may be what bears the body
            if grips[:, side].any():
                still &= ~(grips[:, side] & (centre(posed, body, name)[1][:, 2] > trunk_m(posed, body.parts)[1][:, 2]))
        on_floor = [one for one in others if one.support == "ground"]
        still &= ~contact_mask(on_floor, motion.frames, motion.frame_time_s, effectors=(*HANDS, *BODY_SITES)).any(1)
        feet = contact_mask(others, motion.frames, motion.frame_time_s, effectors=body.parts.feet)
        found += _seated(posed, body, still, feet)
    return found


def _is_slow(path_m: Array, most_m_s: float, step_s: float, size: float) -> Array:
    """Looks closely only where a glance finds it slow."""
    every = max(1, frames_in(_HELD_S / 3, step_s))
    if not (norm(np.diff(path_m[::every], axis=0)) < most_m_s * size**0.5 * every * step_s).any():
        return np.zeros(len(path_m), bool)
    return _speed_m_s(path_m, step_s, size) < most_m_s


def _may_bear(name: str, reach_m: Array, size: float) -> Array:
    if name.endswith("knee"):
        return reach_m[:, 2] < -_KNEE_BELOW_M * size
    return unit(reach_m)[:, 2] > -_HANGING


def _held(name: str, path_m: Array, base_m: Array, free: Array, aloft: Array, step_s: float) -> Iterator[Contact]:
    for start, stop in runs(free):
        own, base = (float(norm(np.ptp(one[start:stop], axis=0))) for one in (path_m, base_m))
        hangs = name in HANDS and aloft[start:stop].all() and (path_m - base_m)[start:stop, 2].min() > _HANGS_BELOW_M
        if (stop - start) * step_s >= _HELD_S and (hangs or base > max(_BASE_TRAVEL_M, _BASE_TIMES * own)):
            yield Contact(name, start * step_s, (stop - 1) * step_s, confidence=0.7, support="unseen")


def _seated(posed: Posed, body: Body, still: Array, feet: Array) -> Iterator[Contact]:
    parts, size, step_s = body.parts, body.size, posed.motion.frame_time_s
    (seat_m, top_m), legs = trunk_m(posed, parts), parts.legs
    knees_m, ankles_m = (np.array([posed.at_m(getattr(leg, joint)) for leg in legs]) for joint in ("knee", "ankle"))
    thighs, up, ahead = unit(knees_m - seat_m), unit(top_m - seat_m), _ahead(posed, body)
    bent = (thighs[..., 2] > -np.cos(_LEAST_THIGH_RAD)).any(0)
    reclined = ahead[:, 2] > np.sin(_RECLINED_RAD)
    if not (still := still & (bent | reclined) & ((up[:, 2] > 0.3) | reclined)).any():
        return
    mass_m = 0.38 * seat_m + 0.36 * top_m + 0.18 * knees_m.mean(0) + 0.08 * ankles_m.mean(0)
    back = unit(cross(np.array([0.0, 0.0, 1.0]), posed.at_m(legs[0].hip) - posed.at_m(legs[-1].hip)))
    behind_m = np.where(feet.T, dot(mass_m - ankles_m, back), np.inf).min(0) / size
    hands_up = np.any([posed.at_m(arm.wrist)[:, 2] > top_m[:, 2] for arm in parts.arms if arm], 0)
    calm = np.max([_speed_m_s(one, step_s, size) for one in knees_m], 0) < _SEATED_M_S
    # With no foot down it may as well swim, hang or run on the spot.
    borne = calm & np.where(feet.any(1), behind_m > _BEHIND_FEET_M, ~hands_up | (up[:, 2] < 0.3))
    # On a stool's rung the feet are under the body, but nobody holds half a squat upright and quite still.
    perched = (np.abs(thighs[..., 2].mean(0) - _PERCHED[0]) < _PERCHED[1]) & (up[:, 2] > _PERCHED_UPRIGHT)
    for start, stop in runs(perched & (_speed_m_s(seat_m, step_s, size) < _HELD_M_S)):
        borne[start:stop] |= (stop - start) * step_s > _PERCHED_S
    for gap in gaps(still, 3 * _GAP_S, step_s):
        still[gap] = True
    for start, stop in runs(still):
        level = np.abs(seat_m[start:stop, 2] - np.median(seat_m[start:stop, 2])) < _SEAT_RISE_M * size
        for first, last in ((start + first, start + last) for first, last in runs(level)):
            if (last - first) * step_s < _SEATED_S or borne[first:last].mean() < _SEATED_SHARE:
                continue
            if bent[first:last].mean() > 0.5:
                yield Contact("seat", first * step_s, (last - 1) * step_s, confidence=0.8, support="unseen")
            leans = reclined[first:last] & (_speed_m_s(top_m[first:last], step_s, size) < _HELD_M_S)
            for begin, end in runs(leans):
                if (end - begin) * step_s >= _SEATED_S:
                    span_s = (first + begin) * step_s, (first + end - 1) * step_s
                    yield Contact("back", *span_s, confidence=0.6, support="unseen")
