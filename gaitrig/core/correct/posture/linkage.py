"""The unknowns of the whole-body solve, built from the body, and where they move its points.

Each is a rotation that is added to a joint, in the frame of its parent; the pelvis also shifts. They come in groups
that are set free together: the `trunk`, a limb by the name of its site, and an arm's `SITE collar`.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from ...anim.motion import Skeleton
from ...body.body import Body, Site
from ...body.parts import HANDS
from ...body.sites import trunk_m
from ...body.volumes import Posed
from ...maths.rotations import IDENTITY, Array, cross, from_rotvec, multiply, rotate, slerp, to_matrix
from ..reach import limb_hinge

TRUNK = "trunk"
SHIFT = -1  # in place of a joint
_MOST_BENDS = 2  # of the spine


@dataclass(frozen=True)
class Unknown:
    joint: int
    group: str
    weight: float  # for a radian, where 1 is that of a metre
    smooth_s: float
    stiff_rad: float = np.inf  # from here on it resists ever more
    site: Site | None = field(default=None, compare=False)  # of which it is the hinge

    @property
    def size(self) -> int:
        return 1 if self.site else 3


def unknowns_of(skeleton: Skeleton, body: Body) -> list[Unknown]:
    """Parents first."""
    parts = body.parts
    hips, shoulders = [leg.hip for leg in parts.legs], [arm.shoulder for arm in parts.arms if arm]
    under_legs, under_arms = ({above for one in own for above in skeleton.lineage(one)} for own in (hips, shoulders))
    spine = [joint for joint in parts.spine if joint not in under_legs]
    bends = spine if len(spine) <= _MOST_BENDS else [spine[0], spine[len(spine) // 2]]
    neck = [
        one
        for one in (*parts.neck, parts.head)
        if one is not None and one not in under_arms and not skeleton.is_end[one]
    ]
    found = [Unknown(SHIFT, TRUNK, 1.5, 0.15), Unknown(parts.pelvis, TRUNK, 0.3, 0.15, 0.3)]
    found += [Unknown(joint, TRUNK, 0.3, 0.15, 0.2) for joint in bends]
    found += [Unknown(joint, TRUNK, 0.05, 0.12, 0.3) for joint in neck[:1]]
    for site in body.sites:
        is_arm = site.name in HANDS
        weight, smooth_s = (0.03, 0.16) if is_arm else (0.1, 0.08)
        found += [Unknown(site.limb.base, site.name, weight, smooth_s)]
        found += [Unknown(site.limb.middle, site.name, weight * 0.6, smooth_s, site=site)]
        if is_arm and (arm := parts.arms[HANDS.index(site.name)]) and arm.collar is not None:
            found += [Unknown(arm.collar, collar_of(site.name), 0.04, 0.2, 0.15)]
    return sorted(found, key=lambda one: one.joint)


def collar_of(site: str) -> str:
    return f"{site} collar"


class Linkage:
    """Some of the unknowns, on some frames. `keeps` is how far each limb's end keeps its rotation in the world."""

    def __init__(self, posed: Posed, body: Body, unknowns: Iterable[Unknown], keeps: Mapping[int, Array]) -> None:
        self.posed, self.body, self.unknowns, self.keeps = posed, body, list(unknowns), keeps
        skeleton, stops = posed.motion.skeleton, np.cumsum([one.size for one in self.unknowns]).tolist()
        self.columns = {one.joint: slice(stop - one.size, stop) for one, stop in zip(self.unknowns, stops)}
        self._chains: dict[int, list[int]] = {-1: []}
        self.size = stops[-1] if stops else 0
        self.axes: dict[int, Array] = {}  # (frames, 3, size) in the world
        hips = [leg.hip for leg in body.parts.legs]
        for one in self.unknowns:
            if one.site:
                limb = one.site.limb
                self.axes[one.joint] = limb_hinge(skeleton, body, posed.world(limb.end, *hips), limb)[..., None]
            elif one.joint in (SHIFT, body.parts.pelvis):
                self.axes[one.joint] = np.broadcast_to(np.eye(3), (posed.motion.frames, 3, 3))
            else:
                self.axes[one.joint] = posed.matrix(skeleton.parents[one.joint])[..., :3]

    def has(self, group: str) -> bool:
        return any(one.group == group for one in self.unknowns)

    def moves(self, joint: int) -> bool:
        return bool(self.chain(joint))

    def chain(self, joint: int) -> list[int]:
        """The unknowns that move it and the ends that they carry, the nearest first."""
        if joint not in self._chains:
            above = self.chain(self.posed.motion.skeleton.parents[joint])
            if joint == self.body.parts.pelvis and joint in self.columns:
                above = [SHIFT]
            self._chains[joint] = [joint] * (joint in self.columns or (joint in self.keeps and bool(above))) + above
        return self._chains[joint]

    def pivot_m(self, joint: int) -> Array:
        """The pelvis turns about the hips, wherever its own joint is."""
        return trunk_m(self.posed, self.body.parts)[0] if joint == self.body.parts.pelvis else self.posed.at_m(joint)

    def rotvecs(self, values: Array, joint: int) -> Array:
        """In the world as it was."""
        return (self.axes[joint] @ values[:, self.columns[joint], None])[..., 0]


class Moved:
    """A linkage with values for its unknowns: each joint's change in the world, as a rotation and then a shift."""

    def __init__(self, linkage: Linkage, values: Array) -> None:
        self.linkage, self.values = linkage, values
        self._rotations: dict[int, Array] = {}
        self._changes: dict[int, Array] = {}
        self._axes: dict[int, Array] = {}

    def rotation(self, joint: int) -> Array:
        linkage = self.linkage
        if not (chain := linkage.chain(joint)) or chain[0] == SHIFT:
            return np.broadcast_to(IDENTITY, (len(self.values), 4))
        if (own := chain[0]) not in self._rotations:
            above = self.rotation(linkage.posed.motion.skeleton.parents[own])
            if own in linkage.keeps:
                keep = linkage.keeps[own]
                self._rotations[own] = slerp(above, IDENTITY, keep) if keep.any() else above
            else:
                self._rotations[own] = multiply(above, from_rotvec(linkage.rotvecs(self.values, own)))
        return self._rotations[own]

    def change(self, joint: int) -> Array:
        """(frames, 3, 4)."""
        linkage = self.linkage
        own = next(iter(linkage.chain(joint)), SHIFT)
        if own not in self._changes:
            if own == SHIFT:
                self._changes[own] = np.broadcast_to(np.eye(3, 4), (len(self.values), 3, 4))
            else:
                rotation, pivot_m = self.rotation(own), linkage.pivot_m(own)
                shift_m = self.pivot_m(own) - rotate(rotation, pivot_m)
                self._changes[own] = np.concatenate([to_matrix(rotation), shift_m[..., None]], -1)
        return self._changes[own]

    def matrix(self, joint: int) -> Array:
        """(frames, 3, 4): the joint's place and axes now."""
        was = self.linkage.posed.matrix(joint)
        if not self.linkage.moves(joint):
            return was
        now = self.change(joint)[..., :3] @ was
        now[..., 3] += self.change(joint)[..., 3]
        return now

    def pivot_m(self, joint: int) -> Array:
        linkage = self.linkage
        if joint == linkage.body.parts.pelvis:
            return linkage.pivot_m(joint) + self.values[:, linkage.columns[SHIFT]] * linkage.body.size
        return self.place_m(linkage.posed.motion.skeleton.parents[joint], linkage.pivot_m(joint))

    def place_m(self, joint: int, points_m: Array, frames: Array | slice = slice(None)) -> Array:
        """Where (frames, 3) points that were fixed to the joint are now."""
        if not self.linkage.moves(joint):
            return points_m
        change = self.change(joint)[frames]
        return np.einsum("fij,fj->fi", change[..., :3], points_m) + change[..., 3]

    def slopes(
        self, joint: int, frames: Array, points_m: Array, ways: Array, groups: Collection[str] | None = None
    ) -> Array:
        """(rows, unknowns): how fast each of the joint's points, where it is now, moves along its way."""
        linkage, slopes = self.linkage, np.zeros((len(frames), self.linkage.size))
        chosen = {one.joint for one in linkage.unknowns if groups is None or one.group in groups}
        for own in linkage.chain(joint):
            if own in linkage.keeps:
                pivot_m = self._pivot_and_axes(own)[frames, :, 0]
                points_m = points_m + linkage.keeps[own][frames, None] * (pivot_m - points_m)
            elif own == SHIFT and own in chosen:
                slopes[:, linkage.columns[own]] = ways * linkage.body.size
            elif own in chosen:
                both = self._pivot_and_axes(own)[frames]
                moment = cross(points_m - both[..., 0], ways)
                slopes[:, linkage.columns[own]] = np.einsum("fi,fij->fj", moment, both[..., 1:])
        return slopes

    def twist(self, joint: int, points_m: Array) -> tuple[Array, Array]:
        """(frames, 3, unknowns) each: how fast the joint's point on each frame moves, and how fast the joint turns."""
        linkage, turning = self.linkage, np.ones((len(points_m), 1, 1))
        shifts, turns = np.zeros((2, len(points_m), 3, linkage.size))
        for own in linkage.chain(joint):
            if own in linkage.keeps:
                keep = linkage.keeps[own][:, None]
                points_m = points_m + keep * (self._pivot_and_axes(own)[..., 0] - points_m)
                turning = turning * (1 - keep[..., None])
            elif own == SHIFT:
                shifts[..., linkage.columns[own]] = np.eye(3) * linkage.body.size
            else:
                pivot_m, axes = np.split(self._pivot_and_axes(own).swapaxes(1, 2), [1], 1)
                shifts[..., linkage.columns[own]] = cross(axes, points_m[:, None] - pivot_m).swapaxes(1, 2)
                turns[..., linkage.columns[own]] = turning * axes.swapaxes(1, 2)
        return shifts, turns

    def _pivot_and_axes(self, joint: int) -> Array:
        if joint not in self._axes:
            linkage, columns = self.linkage, [self.pivot_m(joint)[..., None]]
            if joint not in linkage.keeps:
                # A change of a rotation vector turns about axes that are half of the way round.
                half = from_rotvec(linkage.rotvecs(self.values, joint) / 2)
                above = self.rotation(linkage.posed.motion.skeleton.parents[joint])
                columns.append(to_matrix(multiply(above, half)) @ linkage.axes[joint])
            self._axes[joint] = np.concatenate(columns, -1)
        return self._axes[joint]
