"""Forward dynamics of the model of `newton_euler`, by Featherstone's articulated bodies.

Six-vectors are angular and then linear, for motion and force alike, in the world's axes and about the first joint.
"""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from ..anim.kinematics import pose
from ..anim.motion import Motion
from ..maths.rotations import Array, cross, inverse, rotate, to_matrix
from .masses import Masses
from .newton_euler import Push, Rates, Segments, Wrenches, inverse_dynamics

_NO_INERTIA = 1e-12  # as a share of the whole mass


def forward_dynamics(
    motion: Motion, masses: Masses, velocities: Rates, efforts: Wrenches, pushes: Iterable[Push] = ()
) -> Rates:
    """The accelerations that the joints' `efforts` cause. Only a joint that slides uses its force.

    A joint that moves no mass is given no acceleration.
    """
    parents, world = motion.skeleton.parents, pose(motion)
    angular, slides = np.zeros((2, motion.frames, len(parents), 3))
    # Less what gravity, pushes and velocity need, the rest of the efforts acts as on a weightless body at rest.
    paid = inverse_dynamics(motion, masses, velocities, Rates(angular, slides), pushes)
    spare = np.concatenate([efforts.torques_n_m - paid.torques_n_m, efforts.forces_n - paid.forces_n], -1)[..., None]
    segments = Segments.of(world, masses)
    places_m = segments.places_m - segments.places_m[:, :1]
    inertias = _inertias(masses, segments.rotations, places_m + segments.levers_m)
    biases, solved = np.zeros_like(spare), {}
    for joint, parent in reversed(list(enumerate(parents))):
        axes = _about(places_m[:, joint])[..., : 6 if joint in motion.translations_m else 3]
        loads = inertias[:, joint] @ axes
        give = _pseudo_inverse(_flipped(axes) @ loads, _NO_INERTIA * masses.total_kg)
        free = give @ (spare[:, joint, : axes.shape[-1]] - _flipped(axes) @ biases[:, joint])
        solved[joint] = axes, free, give @ _flipped(loads)
        if parent >= 0:
            inertias[:, parent] += inertias[:, joint] - loads @ solved[joint][2]
            biases[:, parent] += biases[:, joint] + loads @ free

    changes = {-1: np.zeros((motion.frames, 6, 1))}
    for joint, parent in enumerate(parents):
        axes, free, dragged = solved[joint]
        own = free - dragged @ changes[parent]
        changes[joint] = changes[parent] + axes @ own
        angular[:, joint] = rotate(inverse(world.rotations[joint]), own[:, :3, 0])
        if joint in motion.translations_m:
            slides[:, joint] = rotate(inverse(world.rotations[parent]), own[:, 3:, 0])
    return Rates(angular, slides)


def _about(places_m: Array) -> Array:
    """(..., 6, 6): takes a rotation about each place, and a translation, to a six-vector."""
    moves = np.tile(np.eye(6), (*places_m.shape[:-1], 1, 1))
    moves[..., 3:, :3] = cross(np.eye(3), places_m[..., None, :])
    return moves


def _inertias(masses: Masses, rotations: Array, centres_m: Array) -> Array:
    matrices, own = to_matrix(rotations), np.zeros((*centres_m.shape[:2], 6, 6))
    own[..., :3, :3] = matrices @ masses.inertias_kg_m2 @ _flipped(matrices)
    own[..., 3:, 3:] = masses.masses_kg[:, None, None] * np.eye(3)
    to_centre = _about(-centres_m)
    return np.asarray(_flipped(to_centre) @ own @ to_centre)


def _pseudo_inverse(symmetric: Array, least: float) -> Array:
    values, vectors = np.linalg.eigh(symmetric)
    return np.asarray(vectors / np.where(values > least, values, np.inf)[:, None] @ _flipped(vectors))


def _flipped(matrices: Array) -> Array:
    return matrices.swapaxes(-1, -2)
