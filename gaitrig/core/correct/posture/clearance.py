"""Arms stay out of the trunk, the head and the thighs, and legs out of each other."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ...anim.motion import Motion
from ...body.parts import FEET, HANDS, SIDES
from ...body.proportions import limb_bones
from ...body.sites import trunk_m
from ...body.volumes import Hull, Patch, Posed, Volumes
from ...maths.least_squares import Rows
from ...maths.rotations import Array, norm, reject, unit
from .goals import Goals
from .linkage import Linkage, Moved, collar_of
from .tasks import Needs, capped, pushing

_ONSET_M = 0.012
_WORTH_M = 0.004  # less deep is not worth a solve
_GUESS_M = 0.015  # how far guessed volumes may overlap beyond the source's
_COLLAR_FROM_M = 0.06
_SIDEWAYS = 1.0  # how much a way out to the limb's own side is preferred to the straight one


@dataclass(frozen=True)
class Firmness:
    weight: float
    most_force: float
    slack_m: float  # hulls fill the hollows of the skin


_ARM, _LEG = Firmness(150.0, 1.0, 0.002), Firmness(100.0, 0.12, 0.012)


@dataclass(frozen=True, eq=False)
class Hits:
    """The deepest point of each patch that is in a hull, on each node."""

    nodes: Array
    patches: Array
    depths_m: Array
    points_m: Array
    ways: Array  # out


@dataclass(frozen=True)
class Pairing:
    """A limb, and what it must stay out of."""

    site: str
    probes: tuple[tuple[str, int], ...]  # segments, and the first of their patches that counts
    solids: tuple[str, ...]
    firmness: Firmness

    def patches(self, volumes: Volumes) -> list[Patch]:
        return [patch for segment, first in self.probes for patch in volumes.patches.get(segment, ())[first:]]

    def hulls(self, volumes: Volumes) -> list[tuple[str, Hull]]:
        return [(segment, hull) for segment in self.solids for hull in volumes.hulls.get(segment, ())]


_BODY = ("pelvis", "trunk", "head", "left_thigh", "right_thigh")
PAIRINGS = (
    *(Pairing(f"{side}_hand", ((f"{side}_forearm", 0), (f"{side}_hand", 0)), _BODY, _ARM) for side in SIDES),
    *(
        Pairing(
            f"{side}_foot",
            ((f"{side}_thigh", -1), (f"{side}_shin", 0), (f"{side}_foot", 0)),
            tuple(f"{other}_{kind}" for kind in ("thigh", "shin", "foot")),
            _LEG,
        )
        for side, other in (SIDES, SIDES[::-1])
    ),
)


class Probes:
    """A limb's patches on some frames, side by side."""

    def __init__(self, posed: Posed, patches: Sequence[Patch]) -> None:
        self.posed, self.patches = posed, patches
        padded = [np.arange(max(len(one.radii_m) for one in patches)) % len(patch.radii_m) for patch in patches]
        points_m = np.stack([posed.points_m(one)[..., own] for one, own in zip(patches, padded)], 1)
        self.radii_m = np.array([one.radii_m[own] for one, own in zip(patches, padded)], np.float32)
        self.centres_m = (points_m.min(-1) + points_m.max(-1)) / 2  # (frames, patches, 3)
        self.points_m = (points_m - self.centres_m[..., None]).astype(np.float32)
        self.reaches_m = (np.sqrt((self.points_m**2).sum(2)) + self.radii_m).max(-1)

    def hits(
        self, moved: Moved, hulls: Sequence[Hull], allowed_m: Array, outward: Sequence[Array] = ()
    ) -> Iterator[Hits]:
        """One for each hull. `allowed_m` is (hulls, frames or 1, patches). `outward` has, for each hull, the direction
        of its bone and that of the limb's own side, which choose among the ways out of a deep overlap."""
        changes = np.stack([moved.change(patch.joint) for patch in self.patches], 1)
        centres_m = np.einsum("fpij,fpj->fpi", changes[..., :3], self.centres_m) + changes[..., 3]
        for number, hull in enumerate(hulls):
            axes = moved.change(hull.joint)[..., :3] @ self.posed.matrix(hull.joint)[..., :3]
            own_m = (centres_m - moved.place_m(hull.joint, self.posed.at_m(hull.joint))[:, None]) @ axes
            room_m = np.broadcast_to(allowed_m[number], self.reaches_m.shape)
            box_m = np.maximum(own_m - hull.high_m, hull.low_m - own_m)
            nodes, patches = np.nonzero(norm(np.maximum(box_m, 0)) < self.reaches_m - np.minimum(room_m, 0))
            near = hull.distance_m(own_m[nodes, patches]) < (self.reaches_m - np.minimum(room_m, 0))[nodes, patches]
            nodes, patches = nodes[near], patches[near]
            turned = (axes[nodes].swapaxes(1, 2) @ changes[nodes, patches, :, :3]).astype(np.float32)
            points_m = turned @ self.points_m[nodes, patches] + own_m[nodes, patches, :, None].astype(np.float32)
            flat_m = points_m.swapaxes(0, 1).reshape(3, -1)
            beyond_m = hull.normals.astype(np.float32) @ flat_m
            beyond_m -= hull.offsets_m[:, None].astype(np.float32)
            radii_m = self.radii_m[patches]
            depths_m = radii_m - beyond_m[: hull.exposed].max(0).reshape(radii_m.shape)
            if hull.exposed < len(hull.normals):
                depths_m[beyond_m[hull.exposed :].max(0).reshape(radii_m.shape) > radii_m] = -np.inf
            each, deepest = np.arange(len(nodes)), depths_m.argmax(1)
            hit = np.flatnonzero(depths_m[each, deepest] > room_m[nodes, patches])
            nodes, patches, deepest = nodes[hit], patches[hit], deepest[hit]
            point_m, radius_m = points_m[hit, :, deepest], radii_m[hit, deepest]
            ways_m = point_m @ hull.normals[: hull.exposed].T - hull.offsets_m[: hull.exposed] - radius_m[:, None]
            scores_m = ways_m
            if outward:
                bone, side = (
                    (one[nodes, None] @ self.posed.matrix(hull.joint)[nodes, :, :3])[:, 0] for one in outward[number]
                )
                way = unit(unit(reject(own_m[nodes, patches] - hull.centre_m, bone)) + _SIDEWAYS * side)
                excess_m = -ways_m.max(1) - room_m[nodes, patches]
                scores_m = ways_m + excess_m[:, None] * (way @ hull.normals[: hull.exposed].T)
            planes = scores_m.argmax(1)
            in_world_m = (axes[nodes] @ (point_m - own_m[nodes, patches])[..., None])[..., 0] + centres_m[
                nodes, patches
            ]
            depth_m = -ways_m[np.arange(len(nodes)), planes] - room_m[nodes, patches]
            yield Hits(nodes, patches, depth_m, in_world_m, (axes[nodes] @ hull.normals[planes, :, None])[..., 0])

    def depths_m(self, moved: Moved, hulls: Sequence[Hull], allowed_m: Array | None = None) -> Array:
        """(hulls, frames, patches), beyond what is allowed."""
        depths_m = np.zeros((len(hulls), *self.reaches_m.shape))
        for own, hits in zip(depths_m, self.hits(moved, hulls, depths_m.copy() if allowed_m is None else allowed_m)):
            own[hits.nodes, hits.patches] = hits.depths_m
        return depths_m


class Clear:
    """Skin may overlap as far as it does at rest; guessed volumes, as far as the source's did."""

    def __init__(self, posed: Posed, goals: Goals, frames: Array, shares: Array, pairing: Pairing) -> None:
        self.goals, self.shares, self.pairing, volumes = goals, shares, pairing, goals.volumes
        segments, self.hulls = zip(*pairing.hulls(volumes))
        self.probes, slack_m = Probes(posed, pairing.patches(volumes)), pairing.firmness.slack_m * volumes.size
        if volumes.is_skin:
            allowed_m = self._overlap_m(Posed(Motion.at_rest(posed.motion.skeleton)), volumes) + slack_m
        else:
            had_m = self._overlap_m(goals.in_source(frames), goals.source.volumes) * goals.scale
            allowed_m = had_m.max((0, 2), keepdims=True).repeat(len(self.hulls), 0) + max(
                _GUESS_M * volumes.size, slack_m
            )
        self.depths_m = self.probes.depths_m(self._unmoved(posed), self.hulls, allowed_m)
        self._allowed_m = allowed_m + (1 - goals.clearance) * self.depths_m - _ONSET_M / 2 * volumes.size
        parts, (seat_m, top_m) = goals.body.parts, trunk_m(posed, goals.body.parts)
        left = unit(posed.at_m(parts.legs[0].hip) - posed.at_m(parts.legs[1].hip))
        bones = {name: unit(posed.at_m(end) - posed.at_m(start)) for name, (start, end) in limb_bones(parts).items()}
        side = left if pairing.site.startswith("left") else -left
        self._outward = [(bones.get(segment, unit(top_m - seat_m)), side) for segment in segments]

    @classmethod
    def every(cls, posed: Posed, goals: Goals, frames: Array, shares: Array, groups: Collection[str]) -> list[Clear]:
        """For those of the `groups` that have both patches and something to hit."""
        own = [one for one in PAIRINGS if one.site in groups and goals.body.parts.feet == FEET]
        own = [one for one in own if one.patches(goals.volumes) and one.hulls(goals.volumes)]
        return [cls(posed, goals, frames, shares, one) for one in own]

    def _unmoved(self, posed: Posed) -> Moved:
        return Moved(Linkage(posed, self.goals.body, (), {}), np.zeros((posed.motion.frames, 0)))

    def _overlap_m(self, posed: Posed, volumes: Volumes) -> Array:
        patches, hulls = self.pairing.patches(volumes), [hull for _, hull in self.pairing.hulls(volumes)]
        if not (patches and hulls):
            return np.zeros((1, 1, 1))
        return Probes(posed, patches).depths_m(self._unmoved(posed), hulls)

    def needs(self) -> Needs:
        site, depths_m = self.pairing.site, self.depths_m.max((0, 2)) * self.goals.clearance / self.goals.volumes.size
        yield site, depths_m > _WORTH_M
        if site in HANDS:
            yield collar_of(site), depths_m > _COLLAR_FROM_M

    def rows(self, moved: Moved) -> Iterator[Rows]:
        site, firmness, size = self.pairing.site, self.pairing.firmness, self.goals.volumes.size
        if not moved.linkage.has(site):
            return
        found = self.probes.hits(moved, self.hulls, self._allowed_m, self._outward)
        hits = Hits(*map(np.concatenate, zip(*(vars(one).values() for one in found))))
        weights, targets_m = pushing(hits.depths_m, firmness.weight, _ONSET_M * size)
        weights = capped(weights, targets_m, firmness.most_force, size) * self.shares[hits.nodes]
        joints = np.array([patch.joint for patch in self.probes.patches])[hits.patches]
        for joint in np.unique(joints).tolist():
            own = joints == joint
            slopes = moved.slopes(joint, hits.nodes[own], hits.points_m[own], hits.ways[own], (site, collar_of(site)))
            yield Rows(hits.nodes[own], slopes, weights[own], targets_m[own])
