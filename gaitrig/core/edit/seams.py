"""Chooses where clips meet: by a pose distance, and then by trial, since like frames may still join with a jolt."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from ..anim.kinematics import pose
from ..anim.motion import Motion
from ..body.parts import HANDS, BodyMap
from ..gait.contacts import Contact, contact_mask
from ..maths.progress import Steps, finish, part
from ..maths.rotations import UP, Array, from_axis_angle, rotate
from ..maths.signals import frames_in, jolt, rate, running_max, smooth
from .clip import Clip, on_ground_of, planted_steps
from .footing import levels_m
from .pelvis import heading_rad
from .splice import Piece, margin_frames, spliced

_AHEAD_S = 0.12  # a difference in velocity counts as the gap that it opens in this time
_CONTACT_M = 0.1  # a foot that is down in one frame and up in the other
_ALSO_PLANTED = (*HANDS, "left_knee", "right_knee", "seat")  # each counts half as much
_BLUR_S = 0.025
_TRIED = 16  # seams, of those that cost least
_APART_S = 0.1
_CALM = 0.92  # of the clips' own greatest acceleration
_JOLT_M = 0.6  # as a gap of the pose metric: a seam that exceeds that by as much again
_NEAR_S = 0.4
_BLURS_S = (0.0, 0.015, 0.022, 0.035)
_BLURRED_JOLTS = 1.01, 1.05  # that get the last two of those, where there is no time to try each
_UNSEEN_M = 1e-5


def features(clip: Clip) -> Array:
    """(frames, n). The distance between two rows is the root mean square gap of the joints, in metres."""
    parts, step_s = clip.parts, clip.motion.frame_time_s
    weights = {parts.pelvis: 2.0} | dict.fromkeys([*parts.spine[-1:], *filter(None, [parts.head])], 1.0)
    weights |= {joint: 1.0 for leg in parts.legs for joint in leg.joints[1:4]}
    weights |= {joint: 0.5 for arm in parts.arms if arm for joint in (arm.elbow, arm.wrist)}
    weights |= dict.fromkeys(parts.tail[-1:], 0.5)
    at = pose(clip.motion, weights).positions_m
    points = np.stack([at[joint] for joint in weights], 1)
    velocities = rate(smooth(points, _BLUR_S / step_s), step_s)
    if clip.uneven:
        points = points - (levels_m(clip.motion, clip.body, clip.touching) - clip.floor_m)[:, None, None] * UP
    to_heading = from_axis_angle(UP, -heading_rad(clip.motion, parts))[:, None]
    shares = np.sqrt(np.array([*weights.values()]) / sum(weights.values()))[:, None]
    rows = [rotate(to_heading, part) * shares for part in (points - points[:, :1] * (1, 1, 0), _AHEAD_S * velocities)]
    rows.append(_CONTACT_M * clip.body.size * smooth(clip.touching * 1.0, _BLUR_S / step_s))
    planted = contact_mask(clip.contacts, len(points), step_s, ("plant",), _ALSO_PLANTED)
    rows.append(_CONTACT_M / 2 * clip.body.size * smooth(planted * 1.0, _BLUR_S / step_s))
    return np.concatenate([part.reshape(len(points), -1) for part in rows], 1)


def distances_m(these: Array, those: Array) -> Array:
    """(these, those), between rows of features."""
    squares = (these**2).sum(1)[:, None] + (those**2).sum(1) - 2 * these @ those.T
    return np.sqrt(np.maximum(squares, 0))


def calmest(
    seams: Sequence[tuple[Piece, Piece]], costs_m: Sequence[float] | Array, *, rough: bool = False
) -> tuple[int, float]:
    """Of pairs of pieces from the same two clips, the one that costs least once its jolt is counted.

    With it comes the least blur that leaves it no more abrupt than the clips are. A `rough` trial plants nothing.
    """
    clips = [piece.clip for piece in seams[0]]
    own = _greatest(clips)

    @cache
    def jolt(number: int, planted: bool, blur_s: float) -> float:
        ending, beginning = seams[number]
        return _jolt(replace(ending, blur_s=blur_s), beginning, own, planted)

    def cost_m(number: int, planted: bool) -> float:
        excess = jolt(number, planted, 0.0) - _CALM
        return costs_m[number] + _JOLT_M * clips[0].body.size * max(0.0, excess)

    best_m, best = np.inf, 0
    for number in np.argsort(costs_m).tolist():
        if costs_m[number] < best_m and cost_m(number, False) < best_m:  # only then is it worth correcting
            best_m, best = min((best_m, best), (cost_m(number, not rough), number))
    jolts = {}
    for blur_s in _BLURS_S:
        jolts[blur_s] = jolt(best, not rough, blur_s)
        if jolts[blur_s] <= 1:
            break
    return best, min(jolts, key=jolts.__getitem__)


def calm_steps(pieces: Sequence[Piece]) -> Steps[tuple[Motion, tuple[Contact, ...]]]:
    """Spliced and planted. For many seams: all are measured at once, and blurred by how abrupt each then is."""
    clip, (motion, contacts, unedited) = pieces[0].clip, spliced(pieces)
    motion = (yield from part(planted_steps(clip, motion, contacts, unedited), 0.0, 0.5)).motion
    shares = (_accelerations(motion, clip.parts) / _greatest({piece.clip for piece in pieces})).max(1)
    seams = np.cumsum([piece.last - piece.first for piece in pieces[:-1]], dtype=int)
    jolts = running_max(shares, frames_in(_NEAR_S, motion.frame_time_s))[seams]
    if not (blurs_s := np.interp(jolts, _BLURRED_JOLTS, _BLURS_S[-2:], left=0.0)).any():
        return motion, contacts
    blurred = spliced([replace(one, blur_s=blur_s) for one, blur_s in zip(pieces, [*blurs_s, 0.0])])
    return (yield from part(planted_steps(clip, *blurred), 0.5, 1.0)).motion, contacts


def _greatest(clips: Iterable[Clip]) -> Array:
    return np.max([_accelerations(clip.motion, clip.parts).max(0) for clip in clips], 0) + _UNSEEN_M


def _jolt(ending: Piece, beginning: Piece, own: Array, planted: bool) -> float:
    clip, reach = on_ground_of([ending.clip, beginning.clip]), 2 * margin_frames(ending.clip)
    ending = replace(ending, first=max(ending.first, ending.last - reach))
    tried = spliced([ending, replace(beginning, last=min(beginning.last, beginning.first + reach))])
    motion = finish(planted_steps(clip, *tried)).motion if planted else tried[0]
    at, near = ending.last - ending.first, frames_in(_NEAR_S, motion.frame_time_s)
    return float((_accelerations(motion, clip.parts)[max(0, at - near) : at + near + 1] / own).max())


def least_apart(costs: Array, step_s: float) -> list[tuple[int, ...]]:
    """Where the least costs are, no two of them neighbours. The axes are frames."""
    costs, apart = costs.copy(), frames_in(_APART_S, step_s)
    found: list[tuple[int, ...]] = []
    while len(found) < _TRIED and np.isfinite(costs.min()):
        found.append(tuple(map(int, np.unravel_index(costs.argmin(), costs.shape))))
        costs[tuple(slice(max(0, at - apart), at + apart + 1) for at in found[-1])] = np.inf
    return found


def _accelerations(motion: Motion, parts: BodyMap) -> Array:
    """(frames, kinds of joint): second differences over what the eye catches, of the quicker side."""
    kinds = [[parts.pelvis], [leg.knee for leg in parts.legs], [leg.ankle for leg in parts.legs]]
    kinds.append([arm.wrist for arm in parts.arms if arm] or kinds[0])
    at = pose(motion, [joint for joints in kinds for joint in joints]).positions_m
    paths = (np.stack([at[joint] for joint in joints], 1) for joints in kinds)
    return np.stack([jolt(path, motion.frame_time_s).max(1) for path in paths], 1)
