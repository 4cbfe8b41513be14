"""The fix of an action with scale keys, and the places and rotations to key so that it shows under those keys."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...core.anim.kinematics import Pose, pose
from ...core.anim.motion import Motion
from ...core.character import Character
from ...core.checks.report import Report
from ...core.correct.amending import Draft
from ...core.correct.methods import METHODS
from ...core.correct.settings import Settings
from ...core.gait.analysis import Analysis
from ...core.gait.contacts import Contact, contact_mask
from ...core.maths.progress import Steps, part
from ...core.maths.rotations import Array, cross, from_rotvec, inverse, multiply, norm, rotate, unit
from ...core.maths.signals import smooth
from ...core.pipeline import Result, analyse_steps, fix_steps
from ..armature.joints import OBJECT
from ..armature.reading import Reading
from .scaling import Scaling, Shown, applied
from .soles import RigidFeet

_MOST_PASSES = 12
_GOOD_ENOUGH_M = 5e-5
_NUDGE_RAD = 1e-4
_NEARLY_STRAIGHT_RAD = 0.02
_TAKE_HOLD_S = 0.04
# Metres of the pelvis that a radian is worth: for the hip's three axes, and for the knee. So a straight leg that
# is a hair too short or too long moves the pelvis, and its knee does not pop.
_COSTS_M_RAD = np.array([0.01, 0.01, 0.01, 0.05])
_PLANTED_GIVE, _LIMB_GIVE = 0.02, 0.3  # damping, against the pelvis's 1


def fixed_steps(
    reading: Reading,
    settings: Settings,
    edits: Sequence[Contact],
    known: Analysis | None,
    character: Character,
    draft: Draft,
    report: Report | None,
) -> Steps[tuple[Result, Motion]]:
    """The result, and the motion to bake in place of `reading.unscaled`."""
    if not (feet := RigidFeet.of(reading, character)):
        result = yield from fix_steps(
            reading.motion, settings, edits, known, character=character, draft=draft, report=report
        )
        return result, result.motion
    given = feet.motion()
    if feet.sides:
        found = yield from part(analyse_steps(given, settings, edits, character=character), 0.0, 0.15)
        planted = contact_mask(found.contacts, given.frames, given.frame_time_s, effectors=feet.body.parts.feet)
        feet, known = replace(feet, planted=planted), None
        given = feet.motion()
    steps = fix_steps(given, settings, edits, known, character=character, draft=draft, report=report)
    result = yield from part(steps, 0.15, 0.7)
    # Denoise also smooths the lengths that scale keys give, which is no reason to key a bone's location.
    parts, feet = feet.body.parts, feet.as_fixed(result.motion)
    free = {*reading.unscaled.translations_m, *given.skeleton.lineage(parts.pelvis)}
    free |= {joint for leg in parts.legs for joint in (leg.knee, leg.ankle) if METHODS[settings.level].stretches}
    return result, (yield from part(unscaled_steps(feet, given, result.motion, free - character.connected), 0.7, 1.0))


@dataclass(frozen=True, eq=False)
class _Limb:
    root: int
    middle: int
    end: int
    side: int | None  # of a leg
    turned: Array  # (frames,): where the core has changed it


def unscaled_steps(feet: RigidFeet, given: Motion, result: Motion, free: Collection[int]) -> Steps[Motion]:
    """The core made `result` of `given`, which is `feet.motion()`. Only joints that are `free` may change places."""
    scaling, old, aims, parts = feet.scaling, feet.reading.unscaled, feet.aims, feet.body.parts
    rotated = (given.rotations != result.rotations).any(-1)
    moved = {joint: (path != given.translation_m(joint)).any(1) for joint, path in result.translations_m.items()}
    changed = np.any([rotated.any(1), *moved.values()], 0)

    masks = {joint: rotated[:, joint] for joint in range(rotated.shape[1]) if rotated[:, joint].any()}
    limbs, held = [], []
    chains: list[tuple[int | None, list[int]]] = [(None, [a.shoulder, a.elbow, a.wrist]) for a in parts.arms if a]
    for side, (leg, sole) in enumerate(zip(parts.legs, feet.body.soles)):
        chains.append((side, [leg.hip, leg.knee, leg.ankle, *filter(None, [sole.toes])]))
    for leg_side, chain in chains:
        joints = [joint for joint in chain if joint in scaling.links]
        own = rotated[:, joints].any(1)
        if own.any() and scaling.scaled & {*joints} and not scaling.flattened & {*joints}:
            limbs.append(_Limb(chain[0], chain[1], chain[2], leg_side, own))
            masks |= dict.fromkeys(joints, own)
            held += joints[2:]

    goal = pose(result, [parts.pelvis, *masks, *(limb.end for limb in limbs)])
    direct = [joint for joint in masks if joint == OBJECT or joint not in scaling.scaled]
    now = _turned(old, {joint: result.rotations[:, joint] for joint in direct}, masks)
    wanted = {joint: goal.rotations[joint] for joint in masks if joint not in direct and joint in scaling.links}
    wanted = {joint: rotation for joint, rotation in wanted.items() if joint not in scaling.flattened}
    aimed = scaling.show(now, wanted, aims, wanted).unscaled
    now = _turned(now, {joint: aimed[joint] for joint in wanted}, masks)
    for joint in (joint for joint in sorted(moved) if joint in free and moved[joint].any()):
        parent = old.skeleton.parents[joint]
        shift_m = result.translation_m(joint) - given.translation_m(joint)
        if parent not in scaling.flattened:
            now = _shifted(scaling, now, joint, rotate(pose(result, [parent]).rotations[parent], shift_m))

    mover = next(joint for joint in old.skeleton.lineage(parts.pelvis) if joint in now.translations_m)
    if parts.pelvis in scaling.scaled:
        short_m = goal.positions_m[parts.pelvis] - scaling.show(now, [parts.pelvis]).positions_m[parts.pelvis]
        now = _shifted(scaling, now, mover, short_m * changed[:, None])
    if limbs:
        now = yield from _reached(feet, now, limbs, goal, {joint: goal.rotations[joint] for joint in held}, mover)
        aimed = scaling.show(now, held, aims, {joint: goal.rotations[joint] for joint in held}).unscaled
        now = _turned(now, {joint: aimed[joint] for joint in held}, masks)
    return now


def _reached(
    feet: RigidFeet, now: Motion, limbs: list[_Limb], goal: Pose, held: Mapping[int, Array], mover: int
) -> Steps[Motion]:
    """With each limb's end at its `goal`. Feet, toes and hands count as `held` at their rotations in the world."""
    scaling, aims, size = feet.scaling, feet.aims, feet.body.size
    weights = smooth(feet.planted * 1.0, _TAKE_HOLD_S / now.frame_time_s) ** 2
    eases = (_COSTS_M_RAD * size) ** -2.0

    def ends_m(motion: Motion) -> tuple[Array, Shown]:
        shown = scaling.show(motion, [*held, *(limb.end for limb in limbs)], aims, held)
        ends = [shown.positions_m[one.end] if one.side is None else feet.ankle_m(shown, one.side) for one in limbs]
        return np.array(ends), shown

    rotated = np.array([limb.turned for limb in limbs])[..., None]
    weight = np.array([np.zeros(now.frames) if one.side is None else weights[:, one.side] for one in limbs])[..., None]
    for number in range(_MOST_PASSES):
        at_m, shown = ends_m(now)
        rolls_m = [np.zeros((now.frames, 3)) if one.side is None else feet.roll_m(shown, one.side) for one in limbs]
        short_m = (np.array([goal.positions_m[limb.end] for limb in limbs]) - at_m - rolls_m) * rotated
        if np.abs(short_m).max() < _GOOD_ENOUGH_M * size:
            break
        bends = _bends(now, limbs)
        nudges = (np.broadcast_to(one, (*rotated.shape[:2], 4)) for one in _NUDGE_RAD * np.eye(4))
        slopes = np.stack([ends_m(_bent(now, limbs, bends, one))[0] - at_m for one in nudges], -1) / _NUDGE_RAD
        give = slopes * eases @ slopes.swapaxes(-1, -2)
        stiffness = np.linalg.inv(give + _PLANTED_GIVE * np.eye(3)) * (weight * rotated)[..., None]
        pelvis_m = applied(np.linalg.inv(np.eye(3) + stiffness.sum(0)), applied(stiffness, short_m).sum(0))
        pull = applied(np.linalg.inv(give + _LIMB_GIVE * np.eye(3)), short_m - pelvis_m)
        angles = eases * applied(slopes.swapaxes(-1, -2), pull)
        angles[..., 3] = np.maximum(angles[..., 3], -norm(bends) / 2)  # a knee must not pass through straight
        now = _shifted(scaling, _bent(now, limbs, bends, angles), mover, pelvis_m)
        yield (number + 1) / _MOST_PASSES
    return now


def _bends(motion: Motion, limbs: Iterable[_Limb]) -> Array:
    """(limbs, frames, 3): the axis that each is bent about, in its middle joint's parent, times the angle's sine."""
    bends = []
    for limb in limbs:
        world = pose(motion, [limb.end])
        root, middle, end = (world.positions_m[joint] for joint in (limb.root, limb.middle, limb.end))
        back = inverse(world.rotations[motion.skeleton.parents[limb.middle]])
        bends.append(rotate(back, cross(unit(middle - root), unit(end - middle))))
    return np.array(bends)


def _bent(motion: Motion, limbs: list[_Limb], bends: Array, angles: Array) -> Motion:
    """`angles` (limbs, frames, 4) holds a rotation vector for each root, and more flexion."""
    rotations, masks = {}, {}
    for limb, bend, own in zip(limbs, bends, angles):
        hinge = bend / np.hypot(norm(bend), _NEARLY_STRAIGHT_RAD)[:, None]
        for joint, rotvecs in ((limb.root, own[:, :3]), (limb.middle, hinge * own[:, 3:])):
            rotations[joint], masks[joint] = multiply(from_rotvec(rotvecs), motion.rotations[:, joint]), limb.turned
    return _turned(motion, rotations, masks)


def _turned(motion: Motion, new: Mapping[int, Array], masks: Mapping[int, Array]) -> Motion:
    rotations = motion.rotations.copy("K")
    for joint, own in new.items():
        rotations[masks[joint], joint] = own[masks[joint]]
    return replace(motion, rotations=rotations)


def _shifted(scaling: Scaling, motion: Motion, joint: int, shift_m: Array) -> Motion:
    """With the joint moved so far in the world."""
    if (parent := motion.skeleton.parents[joint]) >= 0:
        shift_m = applied(np.linalg.inv(scaling.show(motion, [parent]).maps[parent]), shift_m)
    return replace(motion, translations_m={**motion.translations_m, joint: motion.translation_m(joint) + shift_m})
