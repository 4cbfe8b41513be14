"""Masses from a character's skin, filled with water."""

from __future__ import annotations

from collections import defaultdict
from functools import lru_cache

import numpy as np

from ..anim.motion import Motion, Skeleton
from ..body.body import Body
from ..body.proportions import heads_of
from ..body.volumes import AXIAL, Posed, Volumes, directions
from ..maths.rotations import Array
from .masses import Masses, Physique, segment_masses

_KG_M3 = 1000.0
_CELLS, _PLANES = 12, 64  # along each side of a solid's box; round it


def masses_of(motion: Motion, body: Body, volumes: Volumes) -> Masses:
    """From the volumes if they are a skin's, and otherwise an ordinary adult's shares."""
    return (volumes.is_skin and _filled(motion.skeleton, volumes)) or segment_masses(motion, body, Physique())


@lru_cache(1)
def _filled(skeleton: Skeleton, volumes: Volumes) -> Masses | None:
    """Each slice of a limb and each bone of the trunk is a convex solid. Room that several take up counts once."""
    rest, pieces = Posed(Motion.at_rest(skeleton)), defaultdict(list)
    for segment, patches in volumes.patches.items():
        for number, patch in enumerate(patches):
            pieces[patch.joint, segment, 0 if segment in AXIAL else number].append(rest.points_m(patch)[0].T)
    ways, count, heads_m = directions(_PLANES), len(skeleton.names), heads_of(skeleton)
    reaches_m = np.array([(np.concatenate(own) @ ways.T).max(0) for own in pieces.values()])
    grid = (np.indices((_CELLS,) * 3).reshape(3, -1).T + 0.5) / _CELLS
    masses, moments, spreads = np.zeros(count), np.zeros((count, 3)), np.zeros((count, 3, 3))
    for (joint, *_), reach_m in zip(pieces, reaches_m):
        sides_m = reach_m[:3] + reach_m[3:6]
        cells_m = grid * sides_m - reach_m[3:6]
        cells_m = cells_m[(cells_m @ ways.T <= reach_m).all(1)]
        along_m = cells_m @ ways.T
        sharers = sum((along_m <= other_m).all(1) * 1 for other_m in reaches_m)
        own_kg, own_m = _KG_M3 * sides_m.prod() / len(grid) / np.maximum(sharers, 1), cells_m - heads_m[joint]
        masses[joint] += own_kg.sum()
        moments[joint] += own_kg @ own_m
        spreads[joint] += own_m.T @ (own_kg[:, None] * own_m)
    if masses.sum() <= 0:  # cut out of paper
        return None
    centres_m = moments / np.where(masses > 0, masses, 1.0)[:, None]
    spreads -= moments[:, :, None] * centres_m[:, None]
    traces: Array = np.trace(spreads, axis1=1, axis2=2)
    return Masses(masses, centres_m, traces[:, None, None] * np.eye(3) - spreads)
