"""The scale that a character has in its pose, and where that puts its bones and its skin at rest."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...core.body.skin import Skin
from ...core.maths.rotations import Array, norm
from .. import compat
from ..animation import keys
from .constraints import acting, aimed_at, copied, parent_by

Scales = Mapping[str, tuple[float, ...]]  # by bone name
_NOISE = 5e-4  # importers leave scales this far from 1
_FLAT = 1e-4
_SQUASH = 0.1  # a scale that changes, and comes this near to 1, is squash and stretch about the bone's own size


def kept_scales(owner: Any, players: Sequence[Any], left_out: Collection[str] = ()) -> Scales:
    """Those that are not 1, whether they are posed or keyed by one of the `players`."""
    played = {
        (one.data_path, one.array_index): one
        for user in players
        for one in compat.curves(user.action, compat.slot_of(user))
        if one.data_path.endswith("scale") and keys.plays(one)
    }
    found = {}
    for posed in (one for one in owner.pose.bones if one.name not in left_out):
        scale, path = np.array(posed.scale), posed.path_from_id("scale")
        for axis in range(3):
            if (curve := played.get((path, axis))) and len(values := keys.read(curve)[:, 1]):
                squashes = np.ptp(values) > _NOISE and values.min() - _SQUASH < 1 < values.max() + _SQUASH
                scale[axis] = 1.0 if squashes else np.median(values)
        if np.isfinite(scale).all() and np.abs(scale - 1).max() > _NOISE:
            found[posed.name] = tuple(scale.tolist())
    return found


def is_flat(scale: Sequence[float]) -> bool:
    """Whether it hides or mirrors its bone, and so says nothing of its size."""
    return min(scale) < _FLAT


@dataclass(frozen=True, eq=False)
class Sizes:
    """In the armature's space. With no scales, both tables are empty."""

    scales: Scales
    maps: Mapping[str, Array]  # (4, 4) for each bone, from where it and its skin were modelled to where they are
    bases: Mapping[str, Array]  # (3, 3): what its parent's scale does to its location

    @classmethod
    def of(cls, owner: Any, scales: Scales) -> Sizes:
        maps: dict[str, Array] = {}
        bases: dict[str, Array] = {}

        def find(name: str | None) -> Array:
            if name and name not in maps:
                maps[name] = np.eye(4)  # stands in, should the rig have a cycle
                posed = owner.pose.bones[name]
                outer = find(next(filter(None, map(parent_by, acting(posed))), None))
                above = find(posed.parent and posed.parent.name)
                bases[name] = (outer @ above)[:3, :3]
                own = outer @ _own_map(posed.bone, above, scales.get(name))
                maps[name] = constrained(posed, own)
            return maps[name] if name else np.eye(4)

        def constrained(posed: Any, own: Array) -> Array:
            head = np.append(posed.bone.head_local, 1)
            for one in (one for one in acting(posed) if one.influence > 0.5 and one.owner_space in ("WORLD", "POSE")):
                if leader := aimed_at(one) if one.type == "COPY_SCALE" else copied(one):
                    linear = find(leader) if one.type in ("COPY_SCALE", "COPY_TRANSFORMS") else own
                    moved = find(leader) if one.type in ("COPY_LOCATION", "COPY_TRANSFORMS") else own
                    own = _about(linear[:3, :3], head[:3], (moved @ head)[:3])
            return own

        for name in owner.pose.bones.keys() if scales else ():
            find(name)
        return cls(scales, maps, bases)

    def point(self, name: str, point: Any) -> Array:
        """Where points that ride on this bone are."""
        own = np.array(point, float)
        return own @ self.maps[name][:3, :3].T + self.maps[name][:3, 3] if self.maps else own

    def skin(self, skin: Skin, to_zero_pose_m: Array) -> Skin:
        """`to_zero_pose_m` (3, 3) took the skin from the armature's space."""
        if not self.maps:
            return skin
        maps = np.array([self.maps[name] for name in skin.bones])
        linear, shifts_m = to_zero_pose_m @ maps[:, :3, :3] @ np.linalg.inv(to_zero_pose_m), maps[:, :3, 3]
        shifts_m = shifts_m @ to_zero_pose_m.T
        each_m = np.einsum("vkij,vj->vki", linear[skin.influences], skin.points_m) + shifts_m[skin.influences]
        heads_m = np.einsum("bij,bj->bi", linear, skin.heads_m) + shifts_m
        return replace(skin, points_m=np.einsum("vk,vki->vi", skin.weights, each_m), heads_m=heads_m)


def _own_map(bone: Any, above: Array, scale: Sequence[float] | None) -> Array:
    axes, head, taken = np.array(bone.matrix_local)[:3, :3], np.array(bone.head_local), above[:3, :3]
    if bone.inherit_scale.startswith("NONE"):
        taken = np.eye(3)
    elif bone.inherit_scale == "AVERAGE":
        taken = np.eye(3) * np.cbrt(np.linalg.det(taken))
    elif bone.inherit_scale == "ALIGNED" and bone.parent:
        taken = axes * norm((taken @ np.array(bone.parent.matrix_local)[:3, :3]).T) @ axes.T
    own = np.eye(3) if scale is None or is_flat(scale) else axes * scale @ axes.T
    return _about(taken @ own, head, above[:3, :3] @ head + above[:3, 3])


def _about(linear: Array, point: Array, goal: Array) -> Array:
    whole = np.eye(4)
    whole[:3, :3], whole[:3, 3] = linear, goal - linear @ point
    return whole
