"""Finds where the hands meet, or rest on the body. Lengths and speeds are those of a figure of size 1."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from ..body.body import Body
from ..body.parts import HANDS, OWN_SUPPORTS
from ..body.sites import Capsule, hand_line_m, has_site, limb_of, share_along
from ..body.volumes import Posed
from ..maths.rotations import Array, angle_between, norm, unit
from ..maths.signals import frames_in, running_max, runs
from .contacts import Contact, contact_mask
from .detect import gaps

_NEAR_WRISTS_M = 0.36  # worth a look
_TOUCHING_HANDS_M, _TOUCHING_WRISTS_M = 0.085, 0.145  # between the hands' own lines, and between the wrists
_PARTING_M = 0.03
_GLANCE_S = 0.1
_PALM_GAP_M = 0.07  # from the middle of the hand to the capsule
_RESTING_M_S, _SHORTEST_S = 0.2, 0.4
_BENT_ELBOW_RAD, _HANGING = np.radians(50), np.cos(np.radians(25))  # a straight arm that hangs rests on nothing
_NEAR_BODY_M = 0.3


def self_contacts(posed: Posed, body: Body, others: Sequence[Contact]) -> list[Contact]:
    """A hand that has one of the `others` is busy. Where the hands meet, the contact is the left one's."""
    motion, step_s = posed.motion, posed.motion.frame_time_s
    if not body.hands:
        return []
    busy = contact_mask(others, motion.frames, step_s, effectors=HANDS)
    found = list(_meetings(posed, body, busy.any(1))) if len(body.hands) == 2 else []
    busy[:, 0] |= contact_mask(found, motion.frames, step_s, effectors=HANDS[:1])[:, 0]
    every = max(1, frames_in(_GLANCE_S, step_s))
    glances = posed.take(slice(None, None, every))
    for name in body.hands:
        for start, stop, support in _rests(glances, body, name, busy[::every, HANDS.index(name)], every * step_s):
            last = motion.frames - 1 if stop == glances.motion.frames else (stop - 1) * every
            found.append(Contact(name, start * every * step_s, last * step_s, confidence=0.7, support=support))
    return found


def hands_apart_m(posed: Posed, body: Body) -> Array:
    """(frames,): between the lines from each wrist to its fingers' ends."""
    one, other = (hand_line_m(posed, body, name) for name in HANDS)
    points_m = one[0] + np.linspace(0, 1, 7)[:, None, None] * (one[1] - one[0])
    return norm(points_m - other[0] - share_along(*other, points_m)[..., None] * (other[1] - other[0])).min(0)


def _meetings(posed: Posed, body: Body, busy: Array) -> Iterator[Contact]:
    left, right = (hand.joints[0] for hand in body.hands.values())
    step_s, wrists_m = posed.motion.frame_time_s, norm(posed.at_m(left) - posed.at_m(right)) / body.size
    if not (near := np.flatnonzero((wrists_m < _NEAR_WRISTS_M) & ~busy)).size:
        return
    gap_m = np.full(len(wrists_m), np.inf)
    apart_m = hands_apart_m(posed.take(near), body) / body.size
    gap_m[near] = np.minimum(apart_m - _TOUCHING_HANDS_M, wrists_m[near] - _TOUCHING_WRISTS_M)
    for start, stop in runs(gap_m < _PARTING_M):
        if gap_m[start:stop].min() < 0:
            yield Contact(HANDS[0], start * step_s, (stop - 1) * step_s, confidence=0.8, support=HANDS[1])


def _rests(posed: Posed, body: Body, name: str, busy: Array, step_s: float) -> Iterator[tuple[int, int, str]]:
    site = limb_of(body, name)
    if not site or posed.motion.frames < 3:
        return
    shoulder_m, elbow_m, wrist_m = map(posed.at_m, (site.limb.base, site.limb.middle, site.limb.end))
    bent = angle_between(elbow_m - shoulder_m, wrist_m - elbow_m) > _BENT_ELBOW_RAD
    # A hand on the body keeps its distance from its own shoulder or from a hip, as a swinging one does not.
    spans_m = np.array([norm(wrist_m - posed.at_m(joint)) for leg in body.parts.legs for joint in (leg.hip, leg.knee)])
    steady = (np.abs(np.diff([*spans_m, norm(wrist_m - shoulder_m)])) < _RESTING_M_S * body.size * step_s).sum(0) > 1
    seated = np.any([unit(posed.at_m(leg.knee) - posed.at_m(leg.hip))[:, 2] > -_HANGING for leg in body.parts.legs], 0)
    bent_over = (spans_m[1::2].min(0) < _NEAR_BODY_M / 2 * body.size) & (unit(wrist_m - shoulder_m)[:, 2] > -0.999)
    likely = np.append(steady, steady[-1]) & (bent | seated | bent_over) & ~busy
    shortest = max(2, frames_in(_SHORTEST_S, step_s))
    if not any(stop - start >= shortest for start, stop in runs(likely)):
        return
    palm_m = np.mean(hand_line_m(posed, body, name), 0)
    supports = [one for one in OWN_SUPPORTS if one not in HANDS and has_site(body, one)]
    gaps_m = np.empty((len(supports), len(palm_m)))
    for row, support in enumerate(supports):
        capsule = Capsule.of(posed, body, support)
        away_m = palm_m - capsule.axis_m(capsule.share(palm_m))
        own_m = ((palm_m - capsule.start_m)[:, None] @ posed.matrix(capsule.joint)[..., :3])[:, 0]
        slow = norm(np.diff(own_m, axis=0)) < _RESTING_M_S * body.size * step_s
        rests = (np.append(slow, slow[-1]) | np.append(slow[0], slow)) & (bent | ("_" in support))
        gaps_m[row] = np.where(rests, (norm(away_m) - capsule.radius_m) / body.size, np.inf)
    touches = (gaps_m.min(0) < _PALM_GAP_M) & (running_max(likely * 1.0, 1) > 0) & ~busy
    for gap in gaps(touches, 1.5 * step_s, step_s):
        touches[gap] = True
    for start, stop in runs(touches):
        if stop - start >= shortest:
            yield start, stop, supports[int(np.minimum(gaps_m[:, start:stop], 2 * _PALM_GAP_M).mean(1).argmin())]
