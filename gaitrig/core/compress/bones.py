"""Forward kinematics from location, rotation and scale channels, with matrices as Blender composes them."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..maths.rotations import Array, to_matrix


def basis(locations: Array, rotations: Array, scales: Array) -> Array:
    """(frames or 1, 4, 4)."""
    matrices = np.zeros((max(len(locations), len(rotations), len(scales)), 4, 4))
    matrices[:, :3, :3], matrices[:, :3, 3], matrices[:, 3, 3] = to_matrix(rotations) * scales[:, None], locations, 1
    return matrices


def chained(space: Array, parents: Sequence[int], rests: Array, bases: Sequence[Array]) -> Array:
    """(frames, bones, 3, 4). Parents come first, -1 is the (frames, 4, 4) `space`, and `rests` are in the parents."""
    world = np.empty((len(parents) + 1, *space.shape))
    world[-1] = space
    for bone, (parent, rest, own) in enumerate(zip(parents, rests, bases)):
        np.matmul(world[parent], rest @ own, out=world[bone])
    return world[:-1, :, :3].swapaxes(0, 1)
