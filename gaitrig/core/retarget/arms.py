"""Collars, palms and fingers in the reference pose, so that two skeletons agree however each was modelled."""

from __future__ import annotations

from collections.abc import Container
from itertools import pairwise

import numpy as np

from ..anim.motion import Skeleton
from ..body.parts import Arm, BodyMap
from ..body.reference import AHEAD, LEFT, Posing
from ..body.skin import Skin
from ..maths.rotations import (
    IDENTITY,
    UP,
    Array,
    angle_between,
    between,
    cross,
    frame,
    from_axis_angle,
    inverse,
    multiply,
    norm,
    reject,
    rotate,
    twist_rad,
    unit,
    wrapped,
)

_SHOULDER_DROP = 0.28  # below the base of the neck, as a share of its distance to the side
_LEAST_ROOT_DROP = 0.08  # likewise. A collar that starts higher is a mere link from the spine
# A collar that is off by the first angle is left, and by the second is set right. A skin shows what its maker meant.
_SHRUG_RAD, _SKINNED_SHRUG_RAD = np.radians([6, 12]), np.radians([18, 28])
_MODELLED_COLLAR_RAD = np.radians([[-6, -20], [20, -4]])  # the least and the most that one points up, and ahead

# Shares of the forearm's length.
_APART, _LONGEST_HAND = 0.02, 1.6
_FLAT = 0.75  # a hand's thickness over its width, below which it shows a palm
_LEAST_POINTS = 8
_MOST_WRIST_BEND_RAD = np.radians(60)
_THUMB_DROP_RAD, _THUMB_PLAY_RAD = np.radians(25), np.radians(40)  # about the arm, below the plane of the palm
_THUMB = (0.76, 0.56, -0.33)  # outward, ahead and up: the direction in which thumbs are compared
_MOST_TIP_BEND_RAD = np.radians(45)  # beyond that of the joint before: an importer made up a tail that bends more


def settle_collar(posing: Posing, parts: BodyMap, arm: Arm, outward: Array, is_made: bool, has_skin: bool) -> None:
    """Undo a shrug or a slump.

    Rigs differ in where a collar starts, and in where a neck does. So a shoulder is out of place only as far as both
    the collar's direction and the shoulder's place by the neck say so.
    """
    if arm.collar is None or not parts.neck:
        return
    collar_m, shoulder_m = posing.bone_m(arm.collar, arm.shoulder), posing.bone_m(parts.neck[0], arm.shoulder)
    length_m, width_m = collar_m @ outward, shoulder_m @ outward
    if length_m < 0.3 * width_m or (collar_m - shoulder_m)[2] < _LEAST_ROOT_DROP * width_m:
        return
    angles = np.arctan2([collar_m[2], collar_m @ AHEAD], length_m)
    by_neck_m = np.array([shoulder_m[2] + _SHOULDER_DROP * width_m, shoulder_m @ AHEAD])
    off = np.median([angles, np.arctan2(by_neck_m, length_m), np.zeros(2)], axis=0)
    angles -= off * np.interp(np.abs(off), _SKINNED_SHRUG_RAD if has_skin else _SHRUG_RAD, [0, 1])
    if not is_made:  # arms that hang pull the collars down and forwards
        angles = np.clip(angles, *_MODELLED_COLLAR_RAD)
    rotation = between(collar_m, outward + np.tan(angles[0]) * UP + np.tan(angles[1]) * AHEAD)
    posing.turn(arm.collar, rotation)
    posing.turn(arm.shoulder, inverse(rotation))


def palm_joint(skeleton: Skeleton, arm: Arm) -> int:
    """The wrist; or where a hand bone follows it and carries the thumb and the fingers, that."""
    thumb, *others = arm.fingers
    if not thumb or not any(others):
        return arm.wrist
    lineages = [skeleton.lineage(finger[0])[1:] for finger in arm.fingers if finger]
    shared = next((joint for joint in lineages[0] if all(joint in one for one in lineages)), arm.wrist)
    return shared if arm.wrist in skeleton.lineage(shared) else arm.wrist


def turn_palm_down(posing: Posing, arm: Arm, outward: Array, is_made: bool, skin: Skin | None) -> None:
    """With the hand in line with the arm, as far as the knuckles, the skin or the thumb show how it lies."""
    forearm_m = float(norm(posing.bone_m(arm.elbow, arm.wrist)))
    if posing.skeleton.is_end[arm.wrist]:  # the hand is the far end of the forearm's skin
        points_m = _hand_skin_m(posing, arm.elbow, (), skin, 2 * forearm_m) - posing.bone_m(arm.elbow, arm.wrist)
        points_m = points_m[points_m @ outward > 0]
        posing.turn(arm.elbow, from_axis_angle(LEFT, _roll_rad(points_m / forearm_m, np.zeros(3))))
        return
    points_m = _hand_skin_m(posing, arm.wrist, arm.fingers[0], skin, _LONGEST_HAND * forearm_m)
    knuckles_m = [posing.bone_m(arm.wrist, finger[0]) for finger in arm.fingers[1:] if finger]
    along = _along(posing, arm, knuckles_m, points_m, outward, forearm_m)
    swing = between(along, outward)
    across_m = reject(knuckles_m[0] - knuckles_m[-1], along) if knuckles_m else np.zeros(3)
    if norm(across_m) > _APART * forearm_m:
        rotation = multiply(frame(outward, AHEAD), inverse(frame(along, across_m)))
    else:
        thumb = arm.fingers[0]
        last = thumb and (*thumb, *posing.skeleton.children[thumb[0]])[1 : max(len(thumb), 2)]
        thumb_m = rotate(swing, posing.bone_m(arm.wrist, last[-1])) if last else np.zeros(3)
        roll = _roll_rad(rotate(swing, points_m) / forearm_m, thumb_m / forearm_m)
        rotation = multiply(from_axis_angle(LEFT, roll), swing)
    wanted = multiply(rotation, posing.rotations[arm.wrist])
    if is_made:  # a wrist's skin would pinch if it took the whole twist
        twist = twist_rad(rotation, outward)
        posing.turn(arm.elbow, from_axis_angle(outward, twist * np.interp(abs(twist), np.radians([20, 45]), [0, 0.5])))
    posing.turn(arm.wrist, multiply(wanted, inverse(posing.rotations[arm.wrist])))


def _along(
    posing: Posing, arm: Arm, knuckles_m: list[Array], points_m: Array, outward: Array, forearm_m: float
) -> Array:
    """The way that the hand points."""
    middle = arm.fingers[2]
    knuckle_m = posing.bone_m(arm.wrist, middle[0]) if middle else np.mean(knuckles_m or [np.zeros(3)], axis=0)
    if norm(knuckle_m) > 5 * _APART * forearm_m:
        is_aside = len(knuckles_m) == 1 and angle_between(knuckle_m, outward) < np.radians(20)
        return outward if is_aside else unit(knuckle_m)  # a lone finger may start off the hand's middle
    children = posing.skeleton.children[arm.wrist]
    if len(points_m):
        way_m, least_rad = (points_m.min(0) + points_m.max(0)) / 2, np.radians(20)  # a thumb draws the middle aside
    elif len(children) == 1:
        way_m, least_rad = posing.bone_m(arm.wrist, children[0]), 0.0
    else:
        return outward
    is_seen = norm(way_m) > _APART * forearm_m and least_rad < angle_between(way_m, outward) < _MOST_WRIST_BEND_RAD
    return unit(way_m) if is_seen else outward


def _roll_rad(points: Array, thumb: Array) -> float:
    """About X, to bring the thumb's edge of the hand ahead. Both are in forearms, with the hand along X."""
    has_thumb = norm(thumb[1:]) > 3 * _APART
    # With no thumb to tell: a modelled palm faces down or ahead, and seldom up or back.
    guess = wrapped(_THUMB_DROP_RAD - np.arctan2(-thumb[2], -thumb[1])) if has_thumb else np.radians(30)
    if len(points) >= _LEAST_POINTS:
        spreads, axes = np.linalg.eigh(np.cov(points[:, 1:].T))
        if spreads[0] < _FLAT**2 * spreads[1]:
            roll = float(guess + wrapped(2 * (-np.arctan2(axes[1, 1], axes[0, 1]) - guess)) / 2)
            return roll if abs(roll) > _THUMB_DROP_RAD else 0.0  # a thumb slants the skin's plane by as much
    return float(guess) if has_thumb and abs(guess) > _THUMB_PLAY_RAD else 0.0


def _hand_skin_m(posing: Posing, top: int, thumb: Container[int], skin: Skin | None, reach_m: float) -> Array:
    """(points, 3) from the joint `top`, less the thumb and what the hand holds."""
    skeleton, none = posing.skeleton, np.zeros((0, 3))
    if skin is None or skeleton.names[top] not in skin.bones:
        return none
    joints = [top]
    for joint in joints:
        joints += [child for child in skeleton.children[joint] if child not in thumb]
    names = {skeleton.names[joint] for joint in joints}
    own = np.array([name in names for name in skin.bones])[skin.owners]
    points_m = skin.points_m[own] - skin.heads_m[skin.bones.index(skeleton.names[top])]
    if not len(points_m):
        return none
    meshes = skin.meshes[own]
    points_m = points_m[meshes == meshes[norm(points_m).argmin()]]
    points_m = points_m[norm(points_m) < reach_m]
    return posing.in_world(top, points_m) if len(points_m) >= _LEAST_POINTS else none


def straight_fingers(posing: Posing, arm: Arm, outward: Array, posed: Container[int]) -> dict[int, Array]:
    """World rotations with which the fingers lie straight and side by side. One that the user has `posed` is so."""
    rotations: dict[int, Array] = {}
    for number, finger in enumerate(arm.fingers):
        if not finger or any(joint in posed for joint in finger):
            rotations |= {joint: posing.rotations[joint].copy() for joint in finger}
            continue
        straight = outward if number else unit(_THUMB @ np.array([outward, AHEAD, UP]))
        ways = [posing.bone_m(*bone) for bone in pairwise(finger)]
        tips = [posing.bone_m(finger[-1], child) for child in posing.skeleton.children[finger[-1]]]
        before = [straight, straight, *ways][-2:]
        most_rad = angle_between(*before) + _MOST_TIP_BEND_RAD
        fitting = [tip for tip in tips if tip.any() and angle_between(before[1], tip) < most_rad]
        rotation = IDENTITY
        for joint, way in zip(finger, [*ways, (*fitting, before[1])[0]]):
            rotation = multiply(_unbent(rotate(rotation, way), straight, is_thumb=not number), rotation)
            rotations[joint] = multiply(rotation, posing.rotations[joint])
    return rotations


def _unbent(way: Array, straight: Array, is_thumb: bool) -> Array:
    """A finger is unbent about its knuckle's hinge and then drawn in: the least rotation would roll a clenched one."""
    if not way.any():
        return IDENTITY
    if is_thumb:
        return between(way, straight)
    lift = from_axis_angle(cross(straight, UP), np.arctan2(-way[2], way @ straight))
    return multiply(between(rotate(lift, way), straight), lift)
