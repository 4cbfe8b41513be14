"""Holds of a hand on the other hand or on the body, at the place where the performer had it."""

from __future__ import annotations

import numpy as np

from ...body.body import Body
from ...body.parts import HANDS
from ...body.sites import Capsule, centre, hand_line_m
from ...body.volumes import Posed, Volumes
from ...gait.contacts import Contact
from ...gait.self_contacts import hands_apart_m
from ...maths.rotations import Array, dot, norm, rotate, unit
from ...maths.signals import frames_in, running_min, smooth
from .goals import Goals
from .holds import Hold

_KEY_S = 0.25  # how often the hands' skin is fitted together
_MOST_KEYS = 24
_SKIN_GRAIN_M = 0.005  # points of two hands that are this near touch
_TOUCHING_HANDS_M = 0.085  # between their own lines
_BLUR_S = 0.08


def meeting_hold(posed: Posed, goals: Goals, contact: Contact, frames: slice) -> Hold:
    """The hands keep the source's distance, changed so that their skin just touches where they are nearest."""
    body, source, was = goals.body, goals.source, goals.in_source(frames)
    names = contact.effector, contact.support
    (joint, path_m), (other, other_m) = (_hand(posed, goals, name) for name in names)
    if not (goals.is_retargeted and goals.volumes.surfaces.keys() >= {*names}):
        wanted_m = np.subtract(*(centre(was, source.body, name)[1] for name in names)) * goals.scale
        now_m = np.subtract(*(centre(posed, body, name)[1] for name in names))
        offsets_m = rotate(source.heading, source.unedited.eased(wanted_m, frames)) - now_m
        if contact.origin == "user":  # the source's hands may not have met at all
            gap_m = np.maximum(hands_apart_m(was, source.body) * goals.scale - _TOUCHING_HANDS_M / 2 * body.size, 0)
            offsets_m -= unit(now_m + offsets_m) * gap_m[:, None]
        return Hold(contact, frames, joint, path_m, offsets_m, is_placed=True, carrier=other)

    scale = _arm_m(posed, body) / _arm_m(was, source.body)
    palms_m = np.subtract(*(np.mean(hand_line_m(was, source.body, name), 0) for name in names))
    wrists_m = np.subtract(*(centre(was, source.body, name)[1] for name in names))
    offsets_m = rotate(source.heading, palms_m) * scale - (path_m - other_m)
    # Big hands make room for each other sideways, or one arm would have to reach much further than the other.
    apart = rotate(source.heading, unit(wrists_m))
    across = unit(
        np.subtract(*(posed.at_m(site.limb.base) for name in names for site in body.sites if site.name == name))
    )
    apart = unit(apart + 2 * across * np.maximum(dot(apart, across), 0)[:, None])
    half = max(frames_in(_KEY_S / 2, posed.motion.frame_time_s), len(path_m) // (2 * _MOST_KEYS), 1)
    widths_m = norm(wrists_m) + 1e-9 * np.arange(len(path_m))
    keys = np.union1d(
        np.flatnonzero(widths_m == running_min(widths_m, half)), np.arange(4 * half, len(path_m), 4 * half)
    )
    skins_m = [
        np.concatenate([posed.take(keys).points_m(one) for one in goals.volumes.surfaces[name]], -1) for name in names
    ]
    shifts_m = [
        _clearing_m(own.T + offsets_m[key], others.T, apart[key], _SKIN_GRAIN_M * goals.volumes.size)
        for key, own, others in zip(keys, *skins_m)
    ]
    offsets_m += apart * smooth(np.interp(np.arange(len(path_m)), keys, shifts_m), half / 2)[:, None]
    return Hold(contact, frames, joint, path_m, offsets_m, is_placed=True, carrier=other)


def _hand(posed: Posed, goals: Goals, name: str) -> tuple[int, Array]:
    """Its joint, and the middle of its palm."""
    if goals.volumes.is_skin and (patches := goals.volumes.of_site(name)):
        return patches[0].joint, posed.middle_m(patches)
    return centre(posed, goals.body, name)[0], np.mean(hand_line_m(posed, goals.body, name), 0)


def _arm_m(posed: Posed, body: Body) -> float:
    limb = next(site.limb for site in body.sites if site.name in HANDS)
    return float(norm(np.diff([posed.at_m(joint)[0] for joint in (limb.base, limb.middle, limb.end)], axis=0)).sum())


def _clearing_m(points_m: Array, others_m: Array, way: Array, grain_m: float) -> float:
    """How far the first points must go along `way` to just touch the others from that side."""
    origin_m = others_m.mean(0)
    points_m, others_m = (one - origin_m for one in (points_m, others_m))
    along_m, other_along_m = points_m @ way, others_m @ way
    flat_m, other_flat_m = points_m - np.outer(along_m, way), others_m - np.outer(other_along_m, way)
    aside_m2 = dot(flat_m, flat_m)[:, None] + dot(other_flat_m, other_flat_m) - 2 * flat_m @ other_flat_m.T
    rows, columns = np.nonzero(aside_m2 <= aside_m2.min() + grain_m**2)
    return float((other_along_m[columns] - along_m[rows]).max())


def resting_hold(posed: Posed, goals: Goals, contact: Contact, frames: slice) -> Hold:
    """The palm lies in the same direction from the same height of that part, on its surface."""
    body, source, was, blur = goals.body, goals.source, goals.in_source(frames), _BLUR_S / posed.motion.frame_time_s
    (joint, path_m), part = _hand(posed, goals, contact.effector), Capsule.of(posed, body, contact.support)
    if goals.is_retargeted:
        palm_m = np.mean(hand_line_m(was, source.body, contact.effector), 0)
    else:
        palm_m = _hand(was, goals, contact.effector)[1]
    had = Capsule.of(was, source.body, contact.support)
    shares = had.share(palm_m)
    shares, away_m = (source.unedited.eased(one, frames) for one in (shares, palm_m - had.axis_m(shares)))
    way, start_m = rotate(source.heading, unit(away_m)), part.axis_m(shares)
    if not goals.is_retargeted and contact.origin == "detected":
        far_m = norm(away_m)
    else:
        surface_m = _surface_m(was, source.volumes, had, contact.support, had.axis_m(shares), unit(away_m))
        gap_m = (norm(away_m) - surface_m) * goals.scale * (contact.origin == "detected")
        if goals.volumes.is_skin and (patches := goals.volumes.of_site(contact.effector)):
            gap_m = np.maximum(gap_m - np.percentile(gap_m, 75), 0) + dot(path_m, way) - posed.lowest_m(patches, way)
        far_m = smooth(_surface_m(posed, goals.volumes, part, contact.support, start_m, way) + gap_m, blur)
    return Hold(
        contact, frames, joint, path_m, start_m + way * far_m[:, None] - path_m, is_placed=True, carrier=part.joint
    )


def _surface_m(posed: Posed, volumes: Volumes, part: Capsule, name: str, start_m: Array, way: Array) -> Array:
    """How far each ray goes until it has left that part of the body."""
    side, _, kind = name.rpartition("_")
    segments = {"hips": ("pelvis", "trunk"), "chest": ("trunk",), "head": ("head",)}.get(kind, (f"{side}_thigh",))
    far_m = np.full(len(way), -np.inf)
    for hull in (hull for segment in segments for hull in volumes.hulls.get(segment, ())):
        axes, origin_m = posed.matrix(hull.joint)[..., :3], posed.at_m(hull.joint)
        own_m, own_way = ((one[:, None] @ axes)[:, 0] for one in (start_m - origin_m, way))
        far_m = np.maximum(far_m, hull.exit_m(own_m, own_way))
    return np.where(far_m > 0, far_m, part.radius_m)
