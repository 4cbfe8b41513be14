"""Where each bone of a skeleton lies at rest, going by its skin if it has any."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from ..anim.motion import Skeleton
from ..maths.rotations import Array, dot, norm, unit
from .names import label
from .rehanging import rest_positions_m
from .skin import Skin

_FEWEST_BONES = 7  # a skin on fewer is shoes or a prop, and says nothing of the body
_OWN_SHARE = 0.45  # of a bone's greatest weight: a vertex with more is part of its shape
_BLENDED = 0.1  # of a vertex's weight
_COPY = 1e-3  # of the figure's size: nearer than this, two heads are in one place


def shows_body(skin: Skin, skeleton: Skeleton) -> bool:
    """A rig's only mesh may be a prop."""
    return len(skin.loads.keys() & {*skeleton.names}) >= _FEWEST_BONES


@dataclass(frozen=True, eq=False)
class Extents:
    """Arrays run over the joints. Lengths are in the zero pose."""

    heads_m: Array
    flesh: Array  # whether each is a bone of the body, as opposed to a control
    is_known: bool  # whether skin or names have told that. Otherwise every bone that may be counts as flesh
    loads: Array  # vertices' worth of skin
    boxes_m: Array  # (joints, 2, 3): the lowest and highest corner of the skin; the head, where there is none
    tips_m: Array  # the far end of the skin, or else its only child, or else its own head
    blends: Array  # (joints, joints): whether the two move a vertex together
    skin: Skin | None = None

    @classmethod
    def of(cls, skeleton: Skeleton, skin: Skin | None, deforming: Collection[str] | None = None) -> Extents:
        heads_m, names = rest_positions_m(skeleton), skeleton.names
        boxes_m, tips_m, loads = np.stack([heads_m, heads_m], 1), heads_m.copy(), np.zeros(len(names))
        for joint, children in enumerate(skeleton.children):
            if len(children) == 1:
                tips_m[joint] = heads_m[children[0]]
        blends = np.zeros((len(names), len(names)), bool)
        if skin is None or not shows_body(skin, skeleton):
            return cls(heads_m, *_likely_flesh(skeleton, deforming), loads, boxes_m, tips_m, blends)

        joints = {name: joint for joint, name in enumerate(names)}
        known = {bone: joints[name] for bone, name in enumerate(skin.bones) if name in joints}
        # A pose's scale may have changed the skeleton's size since the skin was bound.
        spreads = [norm(at - at.mean(0)).mean() for at in (heads_m[[*known.values()]], skin.heads_m[[*known]])]
        scale = spreads[0] / max(spreads[1], 1e-12)
        rows, columns = np.nonzero(skin.weights)
        order = np.argsort(skin.influences[rows, columns].astype(np.int16), kind="stable")
        rows, columns = rows[order], columns[order]
        starts = np.searchsorted(skin.influences[rows, columns], np.arange(len(skin.bones) + 1))
        for bone, joint in known.items():
            if (own := slice(starts[bone], starts[bone + 1])).start == own.stop:
                continue
            weights = skin.weights[rows[own], columns[own]]
            points_m = (skin.points_m[rows[own][weights >= _OWN_SHARE * weights.max()]] - skin.heads_m[bone]) * scale
            box_m = np.array([points_m.min(0), points_m.max(0)])
            along = unit(box_m.mean(0))
            loads[joint], boxes_m[joint] = weights.sum(), heads_m[joint] + box_m
            tips_m[joint] = heads_m[joint] + along * (points_m @ along).max()
        pairs = np.zeros((len(skin.bones), len(skin.bones)), bool)
        rows, columns = np.nonzero(skin.weights[:, 1:] > _BLENDED)
        pairs[skin.owners[rows], skin.influences[rows, columns + 1]] = True
        blends[np.ix_([*known.values()], [*known.values()])] = (pairs | pairs.T)[np.ix_([*known], [*known])]
        np.fill_diagonal(blends, False)
        extents = cls(heads_m, loads > 0, True, loads, boxes_m, tips_m, blends, skin)
        extents._credit_originals(skeleton)
        return extents

    @property
    def size_m(self) -> float:
        """About the figure's height."""
        corners_m = self.boxes_m[self.flesh].reshape(-1, 3)
        return float(np.ptp(corners_m, axis=0).max() if len(corners_m) else 0) or 1.0

    @property
    def bulks(self) -> Array:
        """The volume of each one's skin, roughly. Without skin it is 1 for all flesh."""
        sides_m = np.diff(self.boxes_m, axis=1)[:, 0] + 1e-3 * self.size_m
        return self.flesh * (sides_m.prod(1) if self.loads.any() else 1.0)

    def adjoining(self, names: Sequence[str]) -> Array:
        """(joints, joints): how many edges of the skin run from one's vertices to the other's."""
        counts = np.zeros((len(names) + 1, len(names) + 1), int)
        if self.skin:
            joints = np.array([names.index(bone) if bone in names else -1 for bone in self.skin.bones])
            corners = joints[self.skin.owners[self.skin.triangles]]
            np.add.at(counts, (corners, np.roll(corners, 1, axis=1)), 1)
        return (counts + counts.T)[:-1, :-1]

    def middle_m(self, joint: int) -> Array:
        return self.boxes_m[joint].mean(0) if self.loads[joint] else (self.heads_m[joint] + self.tips_m[joint]) / 2

    def gap_m(self, point_m: Array, joints: int | Array) -> Array:
        """From the point to each one's skin."""
        return norm(point_m - np.clip(point_m, self.boxes_m[joints, 0], self.boxes_m[joints, 1]))

    def _credit_originals(self, skeleton: Skeleton) -> None:
        """Where the skin is on childless copies that hang from bare bones, those bones are the body."""
        parents, near_m = skeleton.parents, _COPY * self.size_m
        copies = [
            joint
            for joint in np.flatnonzero(self.flesh).tolist()
            if not self.flesh[parents[joint]]
            and norm(skeleton.offsets_m[joint]) < near_m
            and not any(self.flesh[child] for child in skeleton.children[joint])
        ]
        for copy in copies if len(copies) >= _FEWEST_BONES else ():
            for values in (self.loads, self.boxes_m, self.tips_m, self.blends, self.blends.T):
                values[parents[copy]] = values[copy]
            self.flesh[parents[copy]], self.flesh[copy], self.loads[copy] = True, False, 0


def _likely_flesh(skeleton: Skeleton, deforming: Collection[str] | None) -> tuple[Array, bool]:
    labels = [label(name) for name in skeleton.names]
    bones = ~np.array(skeleton.is_end) & [one.kind != "tip" for one in labels]
    if deforming is not None:
        flagged = bones & [name in deforming for name in skeleton.names]
        bones = flagged if flagged.sum() >= _FEWEST_BONES else bones
    named = bones & [one.layer == "DEF" for one in labels]  # importers switch Deform on for all of Rigify's bones
    if named.sum() >= _FEWEST_BONES:
        return named, True
    return bones & [one.kind != "control" for one in labels], False


def along_segment(points_m: Array, starts_m: Array, ends_m: Array) -> tuple[Array, Array]:
    """The share of the way at which each point lies, and its distance from the segment."""
    spans_m = ends_m - starts_m
    shares = dot(points_m - starts_m, spans_m) / np.maximum(dot(spans_m, spans_m), 1e-24)
    return shares, norm(points_m - starts_m - np.clip(shares, 0, 1)[..., None] * spans_m)
