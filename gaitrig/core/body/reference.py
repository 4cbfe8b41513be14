"""The reference pose (thesis 5.1.2): upright and facing -Y, pelvis level, knees extended, feet flat, arms in a T.

Two skeletons in this pose agree bone for bone, whatever their own rest poses, so a turn away from it carries over.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..kinematics import Pose, pose
from ..motion import Motion
from ..rotations import (
    UP,
    Array,
    angle_between,
    between,
    cross,
    dot,
    frame,
    inverse,
    multiply,
    norm,
    reject,
    rotate,
    unit,
)
from .body import Body
from .parts import Arm, BodyMap

LEFT, AHEAD = np.array([1.0, 0.0, 0.0]), np.array([0.0, -1.0, 0.0])
_MOST_SAMPLES = 600


def standing_pose(motion: Motion, parts: BodyMap) -> tuple[Motion, bool]:
    """One upright frame, and whether it is the zero pose. If that does not stand, the take shows how to."""
    motion = motion.take(slice(None, None, motion.frames // _MOST_SAMPLES + 1))
    paths = {joint: np.median(path, axis=0)[None] for joint, path in motion.translations_m.items()}
    zero = replace(Motion.at_rest(motion.skeleton, motion.frame_time_s), translations_m=paths)
    stands = _stands(pose(zero), parts)
    if not stands:
        world = pose(motion)
        weights = np.exp(-((angle_between(_trunk(world, parts), UP) / 0.15) ** 2).clip(0, 30))
        rotations = motion.rotations * np.sign(dot(motion.rotations, motion.rotations[weights.argmax()]))[..., None]
        usual = unit(np.einsum("f,fjq->jq", weights, rotations))
        above = motion.skeleton.lineage(parts.pelvis)
        usual[above] = motion.rotations[weights.argmax(), above]
        zero = replace(zero, rotations=usual[None])
    world = pose(zero)
    up = unit(_trunk(world, parts)[0])
    if stands and np.abs(up).max() > np.cos(np.radians(15)):
        up = np.round(up)  # a modelled pose leans as its maker meant it to
    turn = multiply(frame(UP, LEFT), inverse(frame(up, _across(world, parts)[0])))
    return _turned(zero, parts.pelvis, turn), stands


def reference_pose(standing: Motion, is_zero: bool, motion: Motion, body: Body) -> Motion:
    """`standing` with its limbs set straight. `motion` shows how the elbows bend, where the zero pose does not."""
    posed, parents = standing, standing.skeleton.parents
    for leg, sole, hinge in zip(body.parts.legs, body.soles, body.knee_hinges):
        world = pose(posed, leg.joints)
        now = frame(_bone(world, leg.hip, leg.knee)[0], rotate(world.rotations[parents[leg.knee]][0], hinge))
        posed = _turned(posed, leg.hip, multiply(frame(-UP, LEFT), inverse(now)))
        posed = _aimed(posed, leg.knee, leg.ankle, -UP)
        now = multiply(pose(posed, [leg.ankle]).rotations[leg.ankle][0], frame(sole.up, sole.ahead))
        posed = _turned(posed, leg.ankle, multiply(frame(UP, AHEAD), inverse(now)))
        if sole.toes is not None:
            toes = rotate(pose(posed, [sole.toes]).rotations[sole.toes][0], sole.tip_m)
            toes = toes + (sole.lifts_m[1] - sole.lifts_m[2]) * UP
            posed = _turned(posed, sole.toes, between(toes, reject(toes, UP)))
    for outward, arm in zip((LEFT, -LEFT), body.parts.arms):
        if arm:
            posed = _arm_out(posed, arm, outward, None if is_zero else motion)
    return posed


def _arm_out(posed: Motion, arm: Arm, outward: Array, motion: Motion | None) -> Motion:
    if arm.collar is not None:
        collar = _bone(pose(posed, [arm.collar, arm.shoulder]), arm.collar, arm.shoulder)[0]
        if norm(collar) > 0 and angle_between(collar, outward) > np.radians(60):
            posed = _turned(posed, arm.collar, between(collar, outward))
    posed = _aimed(posed, arm.shoulder, arm.elbow, outward)
    if motion is not None:
        # In a T-pose the elbow bends forwards.
        world = pose(motion, [arm.shoulder, arm.elbow, arm.wrist])
        bends = cross(unit(_bone(world, arm.shoulder, arm.elbow)), unit(_bone(world, arm.elbow, arm.wrist)))
        hinge = rotate(inverse(world.rotations[arm.shoulder]), bends).mean(0)
        if norm(hinge) > 0.05:
            hinge = rotate(pose(posed, [arm.shoulder]).rotations[arm.shoulder][0], hinge)
            twist = multiply(frame(outward, cross(outward, AHEAD)), inverse(frame(outward, hinge)))
            posed = _turned(posed, arm.shoulder, twist)
    posed = _aimed(posed, arm.elbow, arm.wrist, outward)
    _, index, middle, _, little = arm.fingers
    if index and little:  # the knuckles show which way the palm faces
        world = pose(posed, [arm.wrist, index[0], little[0], *middle[:1]])
        along = _bone(world, arm.wrist, (middle or index)[0])[0]
        if norm(cross(along, thumb_side := _bone(world, little[0], index[0])[0])) > 0:
            posed = _turned(posed, arm.wrist, multiply(frame(outward, AHEAD), inverse(frame(along, thumb_side))))
    return posed


def _stands(world: Pose, parts: BodyMap) -> bool:
    up, left = _trunk(world, parts)[0], _across(world, parts)[0]
    ahead = cross(unit(left), unit(up))
    checks = [(np.sum([_bone(world, leg.ankle, leg.hip)[0] for leg in parts.legs], axis=0), up, 25)]
    for leg in parts.legs:
        checks.append((_bone(world, leg.ankle, leg.hip)[0], up, 40))
        if leg.ball is not None:
            checks.append((_bone(world, leg.ankle, leg.ball)[0], ahead, 75))
    if parts.arms[0] and parts.arms[1]:
        checks.append((_bone(world, parts.arms[1].shoulder, parts.arms[0].shoulder)[0], left, 20))
    return all(angle_between(one, other) < np.radians(most) for one, other, most in checks)


def _trunk(world: Pose, parts: BodyMap) -> Array:
    """From between the hips to the neck; up the legs, where there is no trunk."""
    hips = sum(world.positions_m[leg.hip] for leg in parts.legs) / 2
    tops = [*parts.neck[:1]] or [arm.shoulder for arm in parts.arms if arm] or [*parts.spine[-1:]]
    if not tops:
        return sum(_bone(world, leg.ankle, leg.hip) for leg in parts.legs) * np.ones(3)
    return np.mean([world.positions_m[joint] for joint in tops], axis=0) - hips


def _across(world: Pose, parts: BodyMap) -> Array:
    return _bone(world, parts.legs[1].hip, parts.legs[0].hip)


def _bone(world: Pose, start: int, end: int) -> Array:
    return world.positions_m[end] - world.positions_m[start]


def _aimed(posed: Motion, joint: int, end: int, direction: Array) -> Motion:
    return _turned(posed, joint, between(_bone(pose(posed, [joint, end]), joint, end)[0], direction))


def _turned(posed: Motion, joint: int, turn: Array) -> Motion:
    """With a joint, and all that hangs from it, turned in the world."""
    world, rotations = pose(posed, [joint]).rotations, posed.rotations.copy()
    rotations[:, joint] = multiply(inverse(world[posed.skeleton.parents[joint]]), multiply(turn, world[joint]))
    return replace(posed, rotations=rotations)
