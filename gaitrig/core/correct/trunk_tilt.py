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

_SMOOTH_S = 0.25
_KEEP_M = 0.04  # a radian of tilt costs as much as leaving every paw this far from its height
_TURNS_HEAD = 0.5  # of the tilt: the neck takes the rest back, so that the gaze stays near the horizon


def tilt_rotvecs(hips_m: Array, rises_m: Array, weights: Array, size: float, step_s: float) -> Array:
    """(frames, 3): level rotation vectors with which hips (frames, legs, 3) rise by `rises_m`, but for a common part.

    `weights` (frames, legs) are how far each leg's wish counts.
    """
    levers = cross(hips_m - hips_m.mean(1, keepdims=True), UP)[..., :2] / size
    terms = [
        Term({"tilt": levers[:, leg], "lift": np.ones(1)}, weights[:, leg] / hips_m.shape[1], rises_m[:, leg] / size)
        for leg in range(hips_m.shape[1])
    ]
    stiffness = float((levers**2).sum(-1).mean()) * (_SMOOTH_S / step_s) ** 4
    terms += [Term({"tilt": 1.0}, _KEEP_M**2), Term({"tilt": 1.0}, stiffness, order=2), Term({"lift": 1.0}, 1e-6)]
    terms += [Term({"lift": 1.0}, (_SMOOTH_S / 4 / step_s) ** 4, order=2)]
    return np.pad(Problem(len(hips_m), {"tilt": 2, "lift": 1}, terms).solve()["tilt"], [(0, 0), (0, 1)])


def tilted(motion: Motion, parts: BodyMap, rotvecs: Array) -> Motion:
    """About the middle of the hips. The legs keep their directions, and frames with no tilt keep every bit."""
    hips, parents, where = [leg.hip for leg in parts.legs], motion.skeleton.parents, rotvecs.any(1)
    necks = [joint for joint in parts.neck if not any(joint in motion.skeleton.lineage(hip) for hip in hips)][:1]
    world, tilt, rotations = pose(motion, [*hips, *necks]), from_rotvec(rotvecs), motion.rotations.copy("K")
    was = world.rotations
    wanted = {hip: was[hip] for hip in hips} | {one: multiply(from_rotvec(_TURNS_HEAD * rotvecs), was[one]) for one in necks}
    for joint, own in wanted.items():
        rotations[where, joint] = multiply(inverse(multiply(tilt, was[parents[joint]])), own)[where]
    rotations[where, parts.pelvis] = multiply(inverse(was[parents[parts.pelvis]]), multiply(tilt, was[parts.pelvis]))[where]
    motion = replace(motion, rotations=rotations)
    now = pose(motion, hips).positions_m
    return move_pelvis(motion, parts, np.mean([world.positions_m[hip] - now[hip] for hip in hips], 0) * where[:, None])
