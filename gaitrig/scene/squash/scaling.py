"""Where Blender shows bones under any scale, worked out from the curves alone.

The keys of place and rotation make an *unscaled* motion, in which every bone keeps one even size. Scale then moves the
joints from there, and shears what hangs below. `_inherited` follows Blender's rules for each Inherit Scale mode.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from ...core.anim.motion import Motion
from ...core.maths.rotations import Array, cross, frame, inverse, multiply, norm, reject, rotate, to_matrix, unit
from ..armature.joints import OBJECT

Aim = tuple[Array, Array]  # a line and a second that spans a plane with it, in the zero pose
_UNSEEN_M = 1e-6


@dataclass(frozen=True, eq=False)
class Link:
    """A bone's own scale, and what it takes from its parent."""

    scales: Array  # (frames or 1, 3)
    inherit_scale: str
    inherit_rotation: bool


@dataclass(frozen=True, eq=False)
class Shown:
    """World values by joint. A sheared bone has no one rotation: this one gets its aim right."""

    positions_m: dict[int, Array] = field(default_factory=dict)
    rotations: dict[int, Array] = field(default_factory=dict)
    maps: dict[int, Array] = field(default_factory=dict)  # (frames, 3, 3), from the zero pose's offsets to the world's
    unscaled: dict[int, Array] = field(default_factory=dict)  # the unscaled motion's rotations that show this


@dataclass(frozen=True, eq=False)
class Scaling:
    rests: Array  # (joints, 4): each bone's axes in the zero pose
    sizes: Array  # (joints,): each one's size in the unscaled motion, as a share of the object's
    links: Mapping[int, Link]  # of the joints that are bones
    strain: Array  # (frames or 1, 3, 3): the object's scale and shear along the zero pose's axes, less its size
    scaled: frozenset[int]  # the joints whose scale, or that of one above, is uneven or changes
    flattened: frozenset[int]  # those whose scale, or that of one above, is ever zero or negative

    def motion(self, unscaled: Motion) -> Motion:
        """As Blender shows it, with bones whose lengths change."""
        skeleton, shown = unscaled.skeleton, self.show(unscaled, self.scaled)
        rotations, paths_m = unscaled.rotations.copy("K"), dict(unscaled.translations_m)
        for joint in sorted(self.scaled - {OBJECT}):
            parent = skeleton.parents[joint]
            back = inverse(shown.rotations[parent])
            if joint in self.links:
                rotations[:, joint] = multiply(back, shown.rotations[joint])
            path_m = rotate(back, shown.positions_m[joint] - shown.positions_m[parent])
            if np.abs(path_m - unscaled.translation_m(joint)).max() > _UNSEEN_M:
                paths_m[joint] = path_m
        return replace(unscaled, rotations=rotations, translations_m=paths_m)

    def show(
        self,
        unscaled: Motion,
        joints: Iterable[int],
        aims: Mapping[int, Aim] | None = None,
        wanted: Mapping[int, Array] | None = None,
    ) -> Shown:
        """These joints and their ancestors. Those that are `wanted` at a rotation in the world are rotated to it.

        A joint that is not in `aims` aims its Y axis, and then its X axis.
        """
        skeleton, axes, shown = unscaled.skeleton, to_matrix(self.rests), Shown()
        rotation = unscaled.rotations[:, OBJECT]
        to_world = to_matrix(rotation) @ self.strain
        shown.positions_m[OBJECT], shown.rotations[OBJECT] = unscaled.translation_m(OBJECT), rotation
        shown.maps[OBJECT] = to_world
        # In the armature: each pose bone's matrix, and its rotation in the unscaled motion.
        matrices, rotations = {OBJECT: axes[OBJECT][None]}, {OBJECT: multiply(rotation, inverse(rotation))}
        for joint in sorted({above for one in joints for above in skeleton.lineage(one)} - {OBJECT}):
            parent, local = skeleton.parents[joint], unscaled.rotations[:, joint]
            step_m = applied(shown.maps[parent], unscaled.translation_m(joint))
            shown.positions_m[joint] = shown.positions_m[parent] + step_m
            if not (link := self.links.get(joint)):
                shown.rotations[joint], shown.maps[joint] = shown.rotations[parent], shown.maps[parent]
                continue
            before, after = _inherited(link, matrices[parent], axes[parent], axes[joint])
            scales = link.scales * after
            first, second = (aims or {}).get(joint, (axes[joint][:, 1], axes[joint][:, 0]))
            if wanted and joint in wanted:
                back = np.linalg.inv(to_world @ before)
                there = frame(*(applied(back, rotate(wanted[joint], one)) for one in (first, second)))
                own = multiply(there, inverse(frame(*(scales * (one @ axes[joint]) for one in (first, second)))))
                local = multiply(self.rests[joint], multiply(own, inverse(self.rests[joint])))
                local = local if link.inherit_rotation else multiply(inverse(rotations[parent]), local)
            rotations[joint], shown.unscaled[joint] = multiply(rotations[parent], local), local
            basis = axes[joint].T @ to_matrix(local if link.inherit_rotation else rotations[joint]) @ axes[joint]
            matrices[joint] = before @ basis * scales[:, None]
            shown.maps[joint] = linear = to_world @ matrices[joint] @ axes[joint].T / self.sizes[joint]
            if joint in self.flattened:  # it has no direction of its own
                shown.rotations[joint] = multiply(shown.rotations[parent], local)
            else:
                aimed = frame(applied(linear, first), applied(linear, second))
                shown.rotations[joint] = multiply(aimed, inverse(frame(first, second)))
        return shown


def applied(matrices: Array, vectors: Array) -> Array:
    return (matrices @ vectors[..., None])[..., 0]


def _inherited(link: Link, parent: Array, parent_rest: Array, rest: Array) -> tuple[Array, Array]:
    """The matrix that goes before a bone's own rotation and scale, and the scale that goes after them."""
    mode, offset, after = link.inherit_scale, parent_rest.T @ rest, np.ones((1, 3))
    if link.inherit_rotation and mode == "FULL":
        return parent @ offset, after
    lengths, volume = norm(parent.swapaxes(1, 2)), np.abs(np.linalg.det(parent))
    if not link.inherit_rotation:
        true_lengths = lengths * np.cbrt(volume / np.maximum(lengths.prod(1), 1e-30))[:, None]
        taken = parent_rest * {"FULL": lengths, "FIX_SHEAR": true_lengths}.get(mode, after)[:, None]
        after = true_lengths if mode == "ALIGNED" else after
    elif mode == "FIX_SHEAR":
        taken = parent
    else:
        columns = (parent if mode == "NONE_LEGACY" else _without_shear(parent)).swapaxes(1, 2)
        taken, after = unit(columns).swapaxes(1, 2), norm(columns) if mode == "ALIGNED" else after
    if mode == "AVERAGE":
        taken = taken * np.cbrt(volume)[:, None, None]
    return _without_shear(taken @ offset) if mode == "FIX_SHEAR" else taken @ offset, after


def _without_shear(matrices: Array) -> Array:
    """The Y axis and the volume stay. X and Z turn by the same angle until they are square."""
    y = matrices[..., 1]
    x, z = (reject(matrices[..., axis], unit(y)) for axis in (0, 2))
    middle, apart = unit(unit(x) + unit(z)), unit(unit(x) - unit(z))
    kept = np.sqrt(norm(cross(unit(x), unit(z))) / 2)
    x, z = ((middle + sign * apart) * (kept * norm(one))[:, None] for sign, one in ((1, x), (-1, z)))
    return np.stack([x, y, z], -1)
