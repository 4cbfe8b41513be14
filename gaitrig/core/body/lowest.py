"""How low a limb's skin comes."""

from __future__ import annotations

import numpy as np

from ..anim.kinematics import Pose
from ..anim.motion import Skeleton
from ..maths.rotations import UP, Array, inverse, norm, rotate
from .skin import Skin

_MOST_POINTS = 600  # of a joint's skin


def skin_below(skin: Skin, skeleton: Skeleton, top: int, reach_m: float) -> dict[int, Array]:
    """By joint from `top` down, the points that it moves most. One with any beyond `reach_m` carries a prop."""
    points_m = {}
    for bone, name in enumerate(skin.bones):
        if name in skeleton.names and top in skeleton.lineage(joint := skeleton.names.index(name)):
            own_m = skin.points_m[skin.owners == bone] - skin.heads_m[bone]
            if len(own_m) and norm(own_m).max() < reach_m:
                points_m[joint] = own_m[:: len(own_m) // _MOST_POINTS + 1]
    return points_m


def lowest_m(points_m: dict[int, Array], world: Pose) -> Array:
    """(frames,)."""
    lows_m = [
        world.positions_m[joint][:, 2] + (rotate(inverse(world.rotations[joint]), UP) @ own_m.T).min(1)
        for joint, own_m in points_m.items()
    ]
    return np.min(lows_m, 0)
