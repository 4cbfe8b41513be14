"""Pitches and rolls an animal's trunk, so that no leg has to make up alone for the ground or for its length."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..anim.kinematics import pose
from ..anim.motion import Motion
from ..body.body import move_pelvis
from ..body.parts import BodyMap
from ..maths.least_squares import Problem, Term
from ..maths.rotations import UP, Array, cross, from_rotvec, inverse, multiply

_TILT_SMOOTH_S, _LIFT_SMOOTH_S = 0.15, 0.12
_KEEP_M = 0.08  # a radian of tilt costs as much as leaving every paw this far from its height
_TURNS_HEAD = 0.5  # of the tilt: the neck takes the rest back, so that the gaze stays near the horizon


def suited(hips_m: Array, rises_m: Array, weights: Array, size: float, step_s: float) -> tuple[Array, Array]:
    """The level rotation vectors (frames, 3) and the lift with which hips (frames, legs, 3) rise by about `rises_m`.

    `weights` (frames, legs) are how far each leg counts. Two legs alone tilt nothing.
    """
    count, arms_m = hips_m.shape[1], hips_m - hips_m.mean(1, keepdims=True)
    levers = cross(arms_m, UP)[..., :2] / size * (count > 2)
    terms = [
        Term({"tilt": levers[:, leg], "lift": np.ones(1)}, weights[:, leg] / count, rises_m[:, leg] / size)
        for leg in range(count)
    ]
    stiffness = float((levers**2).sum(-1).mean()) * (_TILT_SMOOTH_S / step_s) ** 4
    terms += [Term({"tilt": 1.0}, _KEEP_M**2), Term({"tilt": 1.0}, stiffness, order=2)]
    terms += [Term({"lift": 1.0}, (_LIFT_SMOOTH_S / step_s) ** 4, order=2)]
    found = Problem(len(hips_m), {"tilt": 2, "lift": 1}, terms).solve()
    return np.pad(found["tilt"], [(0, 0), (0, 1)]), found["lift"][:, 0] * size


def tilted(motion: Motion, parts: BodyMap, rotvecs: Array) -> Motion:
    """About the middle of the hips. The legs keep their directions, and frames with no tilt keep every bit."""
    hips, parents, where = [leg.hip for leg in parts.legs], motion.skeleton.parents, rotvecs.any(1)
    necks = [joint for joint in parts.neck if not any(joint in motion.skeleton.lineage(hip) for hip in hips)][:1]
    world, tilt, rotations = pose(motion, [*hips, *necks]), from_rotvec(rotvecs), motion.rotations.copy("K")
    was = world.rotations
    wanted = {hip: was[hip] for hip in hips} | {
        one: multiply(from_rotvec(_TURNS_HEAD * rotvecs), was[one]) for one in necks
    }
    for joint, own in wanted.items():
        rotations[where, joint] = multiply(inverse(multiply(tilt, was[parents[joint]])), own)[where]
    rotations[where, parts.pelvis] = multiply(inverse(was[parents[parts.pelvis]]), multiply(tilt, was[parts.pelvis]))[
        where
    ]
    motion = replace(motion, rotations=rotations)
    now = pose(motion, hips).positions_m
    return move_pelvis(motion, parts, np.mean([world.positions_m[hip] - now[hip] for hip in hips], 0) * where[:, None])
