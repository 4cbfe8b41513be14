"""The reference pose (thesis 5.1.2): upright and facing -Y, pelvis level, knees extended, feet flat, arms in a T.

Two skeletons in this pose agree bone for bone, whatever their own rest poses, so rotations from it can be shared.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..anim.kinematics import pose, world_positions_m
from ..anim.motion import Motion
from ..maths.rotations import (
    IDENTITY,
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
from .tracks import BALL, TIP

LEFT, AHEAD = np.array([1.0, 0.0, 0.0]), np.array([0.0, -1.0, 0.0])
_NEAR_ZERO_RAD = np.radians(40)
_MOST_SAMPLES = 600


class Posing:
    def __init__(self, one_frame: Motion) -> None:
        world, joints = pose(one_frame), range(len(one_frame.skeleton.names))
        self._start = one_frame
        self.positions_m = np.concatenate([world.positions_m[joint] for joint in joints])
        self.rotations = np.concatenate([world.rotations[joint] for joint in joints])

    def bone_m(self, start: int, end: int) -> Array:
        return self.positions_m[end] - self.positions_m[start]

    def in_world(self, joint: int, vector: Array) -> Array:
        return rotate(self.rotations[joint], vector)

    def turn(self, joint: int, turn: Array) -> None:
        """Turn a joint and all that hangs from it."""
        moved = [joint]
        for one in moved:
            moved.extend(self._start.skeleton.children[one])
        self.rotations[moved] = multiply(turn, self.rotations[moved])
        self.positions_m[moved] = self.positions_m[joint] + rotate(
            turn, self.positions_m[moved] - self.positions_m[joint]
        )

    def aim(self, joint: int, end: int, direction: Array) -> None:
        self.turn(joint, between(self.bone_m(joint, end), direction))

    def align(self, joint: int, now: tuple[Array, Array], wanted: tuple[Array, Array]) -> None:
        """Take the first direction exactly on to its wanted one, and the second as near as can be."""
        self.turn(joint, multiply(frame(*wanted), inverse(frame(*now))))

    def motion(self) -> Motion:
        parents = np.vstack([self.rotations, IDENTITY])[list(self._start.skeleton.parents)]
        return replace(self._start, rotations=multiply(inverse(parents), self.rotations)[None])


def standing_pose(motion: Motion, parts: BodyMap) -> tuple[Motion, bool]:
    """One upright frame, and whether it is the zero pose. If that does not stand, the take shows how to."""
    motion = _sampled(motion)
    paths = {joint: np.median(path, axis=0)[None] for joint, path in motion.translations_m.items()}
    zero = replace(Motion.at_rest(motion.skeleton, motion.frame_time_s), translations_m=paths)
    posing = Posing(zero)
    if not (stands := _stands(posing.positions_m, parts)):
        lean_rad = angle_between(_trunk_m(world_positions_m(motion).swapaxes(0, 1), parts), UP)
        weights = np.exp(-((lean_rad / 0.15) ** 2).clip(0, 30))
        best = motion.rotations[lean_rad.argmin()]
        usual = unit(np.einsum("f,fj,fjq->jq", weights, np.sign(dot(motion.rotations, best)), motion.rotations))
        above = motion.skeleton.lineage(parts.pelvis)
        usual[above] = best[above]
        # Many such skeletons still have a straight back at zero, which is truer than any performer's usual one.
        unturned = np.abs(usual[:, 0]) > np.cos(_NEAR_ZERO_RAD / 2)
        if len(parts.spine) > 1 and unturned[list(parts.spine[1:])].all():
            usual[[joint for joint in (*parts.spine, *parts.neck, parts.head) if joint and unturned[joint]]] = IDENTITY
        posing = Posing(replace(zero, rotations=usual[None]))
    up = unit(_trunk_m(posing.positions_m, parts))
    if stands and np.abs(up).max() > np.cos(np.radians(15)):
        up = np.round(up)  # a modelled pose leans as its maker meant it to
    posing.align(parts.pelvis, (up, posing.bone_m(parts.legs[1].hip, parts.legs[0].hip)), (UP, LEFT))
    return posing.motion(), stands


def reference_pose(standing: Motion, is_zero: bool, motion: Motion, body: Body) -> Motion:
    """`standing` with its limbs set straight. `motion` shows how the elbows bend, where the zero pose does not."""
    posing, parents = Posing(standing), standing.skeleton.parents
    for leg, sole, hinge in zip(body.parts.legs, body.soles, body.knee_hinges):
        posing.align(
            leg.hip, (posing.bone_m(leg.hip, leg.knee), posing.in_world(parents[leg.knee], hinge)), (-UP, LEFT)
        )
        posing.aim(leg.knee, leg.ankle, -UP)
        posing.align(
            leg.ankle, (posing.in_world(leg.ankle, sole.up), posing.in_world(leg.ankle, sole.ahead)), (UP, AHEAD)
        )
        if sole.toes is not None:
            toes = posing.in_world(sole.toes, sole.tip_m) + (sole.lifts_m[BALL] - sole.lifts_m[TIP]) * UP
            posing.turn(sole.toes, between(toes, reject(toes, UP)))
    for outward, arm in zip((LEFT, -LEFT), body.parts.arms):
        if arm:
            _hold_out(posing, arm, outward, None if is_zero else _elbow_hinge(motion, arm))
    return posing.motion()


def _hold_out(posing: Posing, arm: Arm, outward: Array, hinge: Array | None) -> None:
    if arm.collar is not None and angle_between(posing.bone_m(arm.collar, arm.shoulder), outward) > np.radians(60):
        posing.aim(arm.collar, arm.shoulder, outward)
    posing.aim(arm.shoulder, arm.elbow, outward)
    if hinge is not None:  # in a T-pose the elbow bends forwards
        posing.align(arm.shoulder, (outward, posing.in_world(arm.shoulder, hinge)), (outward, cross(outward, AHEAD)))
    posing.aim(arm.elbow, arm.wrist, outward)
    _, index, middle, _, little = arm.fingers
    if index and little:  # the knuckles show which way the palm faces
        along, thumb_side = posing.bone_m(arm.wrist, (middle or index)[0]), posing.bone_m(little[0], index[0])
        if norm(cross(along, thumb_side)) > 0:
            posing.align(arm.wrist, (along, thumb_side), (outward, AHEAD))


def _elbow_hinge(motion: Motion, arm: Arm) -> Array | None:
    """In the shoulder's frame, if the elbow is seen to bend."""
    world = pose(_sampled(motion), [arm.shoulder, arm.elbow, arm.wrist])
    shoulder, elbow, wrist = (world.positions_m[joint] for joint in (arm.shoulder, arm.elbow, arm.wrist))
    hinge = rotate(inverse(world.rotations[arm.shoulder]), cross(unit(elbow - shoulder), unit(wrist - elbow))).mean(0)
    return hinge if norm(hinge) > 0.05 else None


def _stands(at_m: Array, parts: BodyMap) -> bool:
    up, left = _trunk_m(at_m, parts), at_m[parts.legs[0].hip] - at_m[parts.legs[1].hip]
    legs = [at_m[leg.hip] - at_m[leg.ankle] for leg in parts.legs]
    checks = [(legs[0] + legs[1], up, 25), (legs[0], up, 40), (legs[1], up, 40)]
    checks += [(at_m[leg.ball] - at_m[leg.ankle], cross(left, up), 75) for leg in parts.legs if leg.ball is not None]
    if parts.arms[0] and parts.arms[1]:
        checks.append((at_m[parts.arms[0].shoulder] - at_m[parts.arms[1].shoulder], left, 20))
    return all(angle_between(one, other) < np.radians(most) for one, other, most in checks)


def _trunk_m(at_m: Array, parts: BodyMap) -> Array:
    """From between the hips to the neck; up the legs, where there is no trunk. `at_m` is indexed by joint."""
    hips = at_m[[leg.hip for leg in parts.legs]].mean(0)
    tops = [*parts.neck[:1]] or [arm.shoulder for arm in parts.arms if arm] or [*parts.spine[-1:]]
    return at_m[tops].mean(0) - hips if tops else hips - at_m[[leg.ankle for leg in parts.legs]].mean(0)


def _sampled(motion: Motion) -> Motion:
    return motion.take(slice(None, None, motion.frames // _MOST_SAMPLES + 1))
