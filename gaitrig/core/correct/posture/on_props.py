"""Holds on an object of the scene, still or moving."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...anim.kinematics import pose
from ...anim.motion import Motion
from ...body.body import move_pelvis
from ...body.sites import centre, hand_line_m, has_site, limb_of
from ...body.volumes import Patch, Posed, directions
from ...character import Prop
from ...errors import GaitRigError
from ...gait.contacts import Contact, contact_mask
from ...maths.rotations import (
    IDENTITY,
    UP,
    Array,
    continuous,
    cross,
    dot,
    inverse,
    multiply,
    norm,
    reject,
    rotate,
    slerp,
    unit,
)
from ...maths.signals import ease, frames_in, interpolated, since_and_until, smooth
from ...maths.triangles import heights_along, nearby, nearest
from .goals import Goals
from .holds import Hold, pivot_points_m, slid_m

_PALM_M = 0.02  # from the middle of a hand to its palm
_ABOVE_M = 0.3  # a seat that is higher by up to this is still sat on, and not under
_ASIDE = 4.0  # what is beside a site counts as so many times further than what is under it
_TURNING_S, _TAKING_OVER_S, _CARRY_BLUR_S = 0.4, 0.6, 0.08
_HAND_BEARS = 0.01  # against any other site
_GLANCE_S = 0.1  # between the places at which a slide looks for the surface
_UNDER_HIPS = 0.1  # of a thigh
_MOST_HAND_POINTS, _ALONG_CHORD, _MOST_TRIANGLES = 40, 9, 128
_PALM_AWAY_M, _FACING = 0.1, 0.7  # from there a palm looks for a surface that faces it, by this cosine
_LEVEL_M, _BROAD_M = 0.01, 0.04  # a surface is broad if it stays so level for so far around
_RESTS_ON_TOP = ("foot", "knee", "shin", "seat", "belly", "elbow")


def prop_of(goals: Goals, contact: Contact, frames: slice) -> Prop:
    if (prop := goals.props.get(contact.object_name)) is None:
        cause = (
            f"a contact of the {contact.effector.replace('_', ' ')} is on {contact.object_name!r}, which is not there"
        )
        raise GaitRigError(cause, "Choose another object for that contact, or another support")
    return prop.take(np.arange(frames.start, frames.stop))


def turned_with_props(motion: Motion, goals: Goals, blend_weights: Array) -> Motion:
    """A hand that grips an object is rigid with it. A foot goes on rolling, but turns as the object does."""
    step_s, skeleton = motion.frame_time_s, motion.skeleton
    for contact in goals.contacts:
        frames, site = contact.frames(step_s, motion.frames), limb_of(goals.body, contact.effector)
        if contact.support != "object" or contact.mode != "plant" or not site or site.name != contact.effector:
            continue
        if skeleton.is_end[end := site.limb.end] or frames.start == frames.stop:
            continue
        margin, carried = frames_in(_TURNING_S, step_s), prop_of(goals, contact, frames).rotations
        near = np.arange(max(frames.start - margin, 0), min(frames.stop + margin, motion.frames))
        held, world = np.clip(near, frames.start, frames.stop - 1), pose(motion.take(near), [end]).rotations
        own = world[end][frames.start - near[0] : frames.stop - near[0]]
        if contact.kind == "hand":
            change = multiply(multiply(carried, unit(continuous(multiply(inverse(carried), own)).sum(0))), inverse(own))
        else:
            change = multiply(carried, inverse(carried[0]))
        change = slerp(
            IDENTITY, change[held - frames.start], ease(1 - np.abs(near - held) / (margin + 1)) * blend_weights[near]
        )
        rotations = motion.rotations.copy("K")
        rotations[near, end] = multiply(inverse(world[skeleton.parents[end]]), multiply(change, world[end]))
        motion = replace(motion, rotations=rotations)
    return motion


def carried_by_props(motion: Motion, goals: Goals, blend_weights: Array, keep_path: bool) -> Motion:
    """While objects alone bear the body, as on a lift or a swing, all of it goes with them and not only its limbs."""
    step_s, count = motion.frame_time_s, motion.frames
    touching = [one for one in goals.contacts if one.mode != "suppressed"]
    if not (pinned := [one for one in touching if one.support == "object" and has_site(goals.body, one.effector)]):
        return motion
    still = [one for one in touching if one.support in ("ground", "unseen")]
    fixed = contact_mask(still, count, step_s, effectors=tuple({one.effector for one in still})).any(1)
    sums_m, weights = np.zeros((count, 3)), np.zeros(count)
    for contact in pinned:
        if not fixed[frames := contact.frames(step_s, count)].all():
            weight = _HAND_BEARS if contact.kind == "hand" else 1.0
            sums_m[frames] += weight * prop_hold(Posed(motion.take(frames)), goals, contact, frames).offsets_m
            weights[frames] += weight
    if not len(known := np.flatnonzero(weights)):
        return motion
    shift_m = smooth(
        interpolated(np.arange(count), known, sums_m[known] / weights[known, None]), _CARRY_BLUR_S / step_s
    )
    shares = ease(np.minimum(np.minimum(*since_and_until(fixed)) * step_s / _TAKING_OVER_S, 1)) * blend_weights
    return move_pelvis(motion, goals.body.parts, shift_m * shares[:, None] * (UP if keep_path else 1))


def prop_hold(posed: Posed, goals: Goals, contact: Contact, frames: slice) -> Hold:
    """A plant keeps its mean place in the object's frame, moved to the nearest surface. A slide follows the surface."""
    body, prop, patches = goals.body, prop_of(goals, contact, frames), _patches(posed, goals, contact)
    (joint, path_m), back = centre(posed, body, contact.effector), inverse(prop.rotations)
    points_m, pivots = pivot_points_m(posed, goals, contact, frames)
    own_m = -slid_m(rotate(back[:, None], points_m - prop.positions_m[:, None]), pivots)
    hold = Hold(contact, frames, joint, path_m, rotate(prop.rotations, own_m), is_placed=contact.mode == "plant")
    if prop.triangles_m is None or not len(prop.triangles_m):
        if hold.is_placed:
            return hold
        normals = rotate(prop.rotations, unit(rotate(back, UP).mean(0)))
        return replace(hold, offsets_m=normals * dot(hold.offsets_m, normals)[:, None], normals=normals)

    middle_m = np.mean(hand_line_m(posed, body, contact.effector), 0) if contact.kind == "hand" else path_m
    if patches and (goals.volumes.is_skin or contact.kind == "foot"):
        middle_m = posed.middle_m(patches)
    places_m = rotate(back, middle_m - prop.positions_m)
    if hold.is_placed:
        places_m, asked = (places_m + own_m).mean(0, keepdims=True), np.zeros(1, int)
    else:
        every = max(1, frames_in(_GLANCE_S, posed.motion.frame_time_s))
        asked = np.unique([*range(0, len(path_m), every), len(path_m) - 1])
    up, found = unit(rotate(back, UP).mean(0)), []
    for at in asked:
        if contact.kind in _RESTS_ON_TOP:
            on_m, normal = _top_m(prop.triangles_m, places_m[at] + _ABOVE_M * body.size * up, up), up
        else:
            on_m, normal = nearest(prop.triangles_m, places_m[at])
        if contact.kind == "hand" and patches:
            hand_m = np.concatenate([posed.points_m(one)[at] for one in patches], -1).T - middle_m[at]
            radii_m, size = np.concatenate([one.radii_m for one in patches]), max(goals.volumes.size, body.size)
            on_m, normal = _grip_m(prop.triangles_m, on_m, normal, rotate(back[at], hand_m), radii_m, size)
        found.append([*on_m, *normal])
    on_m, normals = np.split(interpolated(np.arange(len(path_m)), asked, np.array(found)), 2, 1)
    normals = rotate(prop.rotations, unit(normals))

    patches = () if contact.kind == "hand" else patches
    aside_m = rotate(prop.rotations, own_m + on_m - places_m) * hold.is_placed
    if contact.kind == "hand" and hold.is_placed:  # it is rigid with the object
        return replace(hold, offsets_m=aside_m, normals=normals)
    lowest_m = posed.lowest_m(patches, normals) if patches else dot(middle_m, normals)
    height_m = dot(prop.positions_m + rotate(prop.rotations, on_m), normals) - lowest_m
    offsets_m = aside_m + normals * (height_m - dot(aside_m, normals))[:, None]
    return replace(hold, offsets_m=offsets_m, normals=normals, patches=patches)


def _patches(posed: Posed, goals: Goals, contact: Contact) -> Sequence[Patch]:
    """A seat is borne under the hips. Thighs that slope down from a high one would hold it in the air."""
    patches, legs = goals.volumes.of_site(contact.effector), goals.body.parts.legs
    if contact.kind != "seat":
        return patches
    at = posed.motion.frames // 2
    hips_m, knees_m = np.mean([[posed.at_m(joint)[at] for joint in (leg.hip, leg.knee)] for leg in legs], 0)
    ahead, most_m = unit(reject(knees_m - hips_m, UP)), _UNDER_HIPS * norm(knees_m - hips_m)
    kept = ((one, (posed.points_m(one)[at].T - hips_m) @ ahead < most_m) for one in patches)
    own = [replace(one, skinning=one.skinning[:, mask], radii_m=one.radii_m[mask]) for one, mask in kept if mask.any()]
    return own or patches


def _grip_m(
    triangles_m: Array, on_m: Array, normal: Array, hand_m: Array, radii_m: Array, size: float
) -> tuple[Array, Array]:
    """Where a hand's middle is when it touches the surface near `on_m`, and the way out. `hand_m` is about that middle.

    On a broad surface its lowest point touches. A bar or an edge goes into the flat of the hand.
    """
    balls_m = np.column_stack([hand_m, radii_m])[:: 1 + len(hand_m) // _MOST_HAND_POINTS]
    first, second = np.triu_indices(len(balls_m))
    # A thin bar would pass between the points themselves.
    balls_m = np.linspace(balls_m[first], balls_m[second], _ALONG_CHORD).reshape(-1, 4)

    def under_m(place_m: Array, points_m: Array, up: Array) -> Array:
        return heights_along(nearby(triangles_m, place_m, _MOST_TRIANGLES) - place_m, points_m, up)

    lying = on_m + normal * (radii_m - hand_m @ normal).max(), normal
    if (np.abs(under_m(on_m, _BROAD_M * size * directions(16), normal)) < _LEVEL_M * size).all():
        return lying
    spreads, axes = np.linalg.eigh(hand_m.T @ hand_m)
    flat = axes[:, 0] if spreads[1] > 1e-3 * spreads[2] else unit(reject(normal + 1e-3 * UP, axes[:, 2]))
    flat = flat * np.copysign(1, flat @ (normal + 1e-3 * UP))
    on_m, normal = nearest(triangles_m, on_m + _PALM_AWAY_M * size * flat)
    if normal @ flat < _FACING:
        return lying
    half_thick_m = np.ptp(hand_m @ flat) / 2 + radii_m.mean()
    lift_m = (under_m(on_m, balls_m[:, :3], flat) + balls_m[:, 3] - balls_m[:, :3] @ flat).max()
    # Fingers close round a bar, so they do not hold the palm off it.
    return on_m + flat * min(lift_m if lift_m > 0 else half_thick_m, max(_PALM_M * size, half_thick_m)), flat


def _top_m(triangles_m: Array, point_m: Array, up: Array) -> Array:
    """The nearest point, where straight down is nearest."""
    stretch = _ASIDE * np.eye(3) + (1 - _ASIDE) * np.outer(up, up)
    sides = unit(cross(triangles_m[:, 1] - triangles_m[:, 0], triangles_m[:, 2] - triangles_m[:, 0]))
    level = (np.abs(sides @ up) > 0.5) & ((triangles_m @ up).min(1) < point_m @ up)
    chosen_m = triangles_m[level] if level.any() else triangles_m
    return np.linalg.solve(stretch, nearest(chosen_m @ stretch, point_m @ stretch)[0])
