"""Holds on an object of the scene, still or moving."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...anim.kinematics import pose
from ...anim.motion import Motion
from ...body.sites import centre, hand_line_m, limb_of
from ...body.volumes import Posed
from ...character import Prop
from ...errors import GaitRigError
from ...gait.contacts import Contact
from ...maths.rotations import IDENTITY, UP, Array, continuous, cross, dot, inverse, multiply, norm, rotate, slerp, unit
from ...maths.signals import ease, frames_in
from .goals import Goals
from .holds import Hold, pivot_points_m, slid_m

_PALM_M = 0.02  # from the middle of a hand to its palm
_ABOVE_M = 0.3  # a seat that is higher by up to this is still sat on, and not under
_ASIDE = 4.0  # what is beside a site counts as so many times further than what is under it
_TURNING_S = 0.4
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


def prop_hold(posed: Posed, goals: Goals, contact: Contact, frames: slice) -> Hold:
    """It keeps its mean place in the object's frame, moved on to the nearest of its surface."""
    body, prop, patches = goals.body, prop_of(goals, contact, frames), goals.volumes.of_site(contact.effector)
    (joint, path_m), back = centre(posed, body, contact.effector), inverse(prop.rotations)
    points_m, pivots = pivot_points_m(posed, goals, contact, frames)
    own_m = -slid_m(rotate(back[:, None], points_m - prop.positions_m[:, None]), pivots)
    hold = Hold(contact, frames, joint, path_m, rotate(prop.rotations, own_m), is_placed=contact.mode == "plant")
    if prop.triangles_m is None or not len(prop.triangles_m):
        return replace(hold, is_placed=True)

    middle_m = np.mean(hand_line_m(posed, body, contact.effector), 0) if contact.kind == "hand" else path_m
    if patches and (goals.volumes.is_skin or contact.kind == "foot"):
        middle_m = posed.middle_m(patches)
    place_m = (rotate(back, middle_m - prop.positions_m) + own_m).mean(0)
    if contact.kind in _RESTS_ON_TOP:
        normal = unit(rotate(back, UP).mean(0))
        on_m = _top_m(prop.triangles_m, place_m + _ABOVE_M * body.size * normal, normal)
    else:
        on_m, normal = _nearest_m(prop.triangles_m, place_m)
    normals = rotate(prop.rotations, normal)
    lowest_m = posed.lowest_m(patches, normals) if patches else dot(middle_m, normals)
    if contact.kind == "hand":  # fingers close round a bar, so it is the palm that touches
        lowest_m = np.maximum(lowest_m, dot(middle_m, normals) - _PALM_M * max(goals.volumes.size, body.size))
    aside_m = rotate(prop.rotations, own_m + on_m - place_m) * hold.is_placed
    height_m = dot(prop.positions_m + rotate(prop.rotations, on_m), normals) - lowest_m
    if contact.kind == "hand" and hold.is_placed:  # it is rigid with the object
        height_m = dot(aside_m, normals) + np.mean(height_m - dot(aside_m, normals))
    offsets_m = aside_m + normals * (height_m - dot(aside_m, normals))[:, None]
    return replace(hold, offsets_m=offsets_m, normals=normals, patches=() if contact.kind == "hand" else patches)


def _top_m(triangles_m: Array, point_m: Array, up: Array) -> Array:
    """The nearest point, where straight down is nearest."""
    stretch = _ASIDE * np.eye(3) + (1 - _ASIDE) * np.outer(up, up)
    sides = unit(cross(triangles_m[:, 1] - triangles_m[:, 0], triangles_m[:, 2] - triangles_m[:, 0]))
    level = (np.abs(sides @ up) > 0.5) & ((triangles_m @ up).min(1) < point_m @ up)
    chosen_m = triangles_m[level] if level.any() else triangles_m
    return np.linalg.solve(stretch, _nearest_m(chosen_m @ stretch, point_m @ stretch)[0])


def _nearest_m(triangles_m: Array, point_m: Array) -> tuple[Array, Array]:
    """The nearest point of the triangles, and the way out of their surface there."""
    edges_m, to_point_m = np.roll(triangles_m, -1, 1) - triangles_m, point_m - triangles_m
    normals = unit(cross(edges_m[:, 0], edges_m[:, 1]))
    shares = np.clip(dot(to_point_m, edges_m) / (dot(edges_m, edges_m) + 1e-18), 0, 1)
    inside = (dot(cross(edges_m, to_point_m), normals[:, None]) > 0).all(1)
    on_face_m = point_m - normals * dot(to_point_m[:, 0], normals)[:, None]
    places_m = np.where(inside[:, None, None], on_face_m[:, None], triangles_m + shares[..., None] * edges_m)
    triangle, edge = np.unravel_index(norm(places_m - point_m).argmin(), shares.shape)
    away = unit(point_m - places_m[triangle, edge])
    closed = abs(dot(triangles_m[:, 0] - triangles_m.mean((0, 1)), cross(edges_m[:, 0], edges_m[:, 1])).sum()) > 1e-9
    is_inside = closed and away @ normals[triangle] < -0.99
    return places_m[triangle, edge], normals[triangle] if is_inside or not away.any() else away
