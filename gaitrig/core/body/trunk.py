"""Pelvis, spine, neck and head, once the limbs are known."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..maths.rotations import Array, dot, norm, unit
from .parts import BodyMap
from .survey import Survey

_HEAD_SHARE = 0.55


def with_trunk(survey: Survey, limbs: BodyMap, chest: int | None) -> BodyMap:
    """`limbs.pelvis` is the joint from which the legs hang, and `chest` that from which the arms do."""
    labels, seat = survey.labels, limbs.pelvis
    length = float(survey.distance(limbs.legs[0].hip, limbs.legs[0].knee)) * 2
    column = _column(survey, limbs, chest, length)
    top = chest if chest is not None else column[-1] if column else seat
    pelvis = int(survey.fork(seat, top))
    parent = survey.skeleton.parents[pelvis]
    if labels[pelvis].part == "spine" and parent >= 0 and labels[parent].part == "pelvis":
        pelvis = parent  # 3ds Max hangs the thighs from the first spine bone

    layer = labels[limbs.legs[0].hip].layer
    ordered = _rigify_column(survey, layer, seat) if layer else []
    if chest in ordered:
        spine, column = ordered[: ordered.index(chest) + 1], ordered[ordered.index(chest) + 1 :]
    elif chest is not None:
        spine = survey.path(pelvis, chest)
    else:
        column = survey.path(pelvis, top)
        spine, column = column[:-2] or column[:1], column[max(len(column) - 2, 1) :]

    if survey.flesh is not None and len(spine) > 1 and not survey.flesh[pelvis] and pelvis == seat:
        # Hips that lie beside the thighs, on a bare bone that holds them all, are no vertebra.
        hips = survey.middle(limbs.legs[0].hip, limbs.legs[1].hip)
        rise = dot(survey.positions[spine[0]] - hips, unit(survey.positions[spine[-1]] - hips)).mean()
        if labels[spine[0]].part == "pelvis" or rise < (0 if labels[spine[0]].part else 0.1 * length):
            spine = spine[1:]

    # Character Creator's only neck bones are NeckTwist01 and 02.
    joints = [joint for joint in spine + column if labels[joint].kind != "helper" or labels[joint].part == "neck"]
    head = joints.pop() if column and joints else None
    necks = [at for at, joint in enumerate(joints) if labels[joint].part == "neck"]
    split = sum(joint in spine or (chest is None and labels[joint].part == "spine") for joint in joints)
    split = min([split, *necks])  # 3ds Max hangs the collars from the neck
    return replace(limbs, pelvis=pelvis, spine=tuple(joints[:split]), neck=tuple(joints[split:]), head=head)


def _column(survey: Survey, limbs: BodyMap, chest: int | None, length: float) -> list[int]:
    """The joints that lead to the head, from the chest or else from the lowest joint that has a trunk on it."""
    labels = survey.labels
    tops = [leg.hip for leg in limbs.legs] + [arm.collar or arm.shoulder for arm in limbs.arms if arm]
    free = ~survey.carries[:, tops].any(1) & ~survey.carries[tops].any(0)
    free &= np.array([label.part != "other" for label in labels])
    if (free & ~survey.is_bare).any():
        free &= ~survey.is_bare | (survey.is_end & ~survey.is_bare[survey.parents])
    hips = survey.middle(*tops[:2])
    if chest is None:
        up = unit(hips - survey.middle(limbs.legs[0].knee, limbs.legs[1].knee))
    else:
        shoulders = [arm.shoulder for arm in limbs.arms if arm]
        up = unit(survey.middle(shoulders[0], shoulders[-1]) - hips)

    for base in survey.skeleton.lineage(limbs.pelvis) if chest is None else [chest]:
        joints = np.flatnonzero(free & survey.carries[:, base])
        named = [joint for joint in joints if labels[joint].part == "head" and not labels[joint].kind]
        if named:
            return survey.path(base, min(named, key=lambda joint: survey.depths[joint]))
        if chest is not None and survey.bulks is not None and len({*survey.bulks[joints], 0}) > 2:
            # The head is the last joint that carries most of what rises from the chest: more than a horn or a plume.
            rises = _heights(survey.span(base, joints), up) > 0
            carried = (survey.bulks[joints] * rises) @ survey.carries[np.ix_(joints, joints)]
            if carried.any():
                return survey.path(base, joints[carried > _HEAD_SHARE * carried.max()][-1])
        spans = survey.span(base, joints)
        heights = _heights(spans, up)
        if len(joints) and heights.max() > 0.02 * length:
            return _up_to_head(survey, survey.path(base, joints[heights.argmax()]), length, chest is None)
    return []


def _heights(spans: Array, up: Array) -> Array:
    """How far each span rises, less a share of how far it strays: wings and hair stray more than a head."""
    rise = dot(spans, up)
    return (rise - 0.7 * norm(spans - rise[..., None] * up)).mean(-1)


def _up_to_head(survey: Survey, path: list[int], length: float, from_pelvis: bool) -> list[int]:
    path = [joint for joint in path if not survey.is_end[joint] and survey.labels[joint].kind != "tip"]
    if not path:
        return []
    # Eyes, jaw and hair branch from the head.
    branches = [at for at, joint in enumerate(path) if at > 2 * from_pelvis and len(survey.bones_on(joint)) > 1]
    if branches:
        path = path[: branches[0] + 1]
    else:
        if len(path) == 1:  # a bowed head is no higher than its neck
            path += [joint for joint in survey.bones_on(path[0]) if survey.labels[joint].kind != "tip"][:1]
        before, last = survey.lengths[path[-2:]] if len(path) > 1 else (0.0, 0.0)
        if before > 0.03 * length and last > max(0.15 * length, 1.5 * before):
            path.pop()  # a leaf bone on the crown
    while len(path) > 1 and survey.lengths[path[-1]] < 0.005 * length:
        path.pop()
    return path


def _rigify_column(survey: Survey, layer: str, seat: int) -> list[int]:
    """A generated rig hangs each vertebra from a control of its own, so only their numbers give their order."""
    joints = [
        joint
        for joint, label in enumerate(survey.labels)
        if label.layer == layer
        and label.part == "spine"
        and not (survey.is_end[joint] or label.kind == "tip")
        and joint != seat
    ]
    return sorted(joints, key=lambda joint: survey.skeleton.names[joint])
