"""Arms stay out of the trunk, the head and the thighs, and legs out of each other."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from ...anim.motion import Motion, Skeleton
from ...body.parts import FEET, HANDS, SIDES
from ...body.proportions import limb_bones
from ...body.sites import trunk_m
from ...body.volumes import Hull, Patch, Posed, Volumes
from ...maths.least_squares import Rows
from ...maths.rotations import Array, reject, unit
from .goals import Goals
from .linkage import Moved, collar_of
from .tasks import Needs, capped, pushing

_ONSET_M = 0.012
_WORTH_M = 0.004  # less deep is not worth a solve
_GUESS_M = 0.015  # how far guessed volumes may overlap beyond the source's
_KEPT, _MOST_KEPT_M = 0.08, 0.015
_COLLAR_FROM_M = 0.06
_SIDEWAYS = 1.0  # how much a way out to the limb's own side is preferred to the straight one

# The direction of a hull's bone and that of the limb's own side, which choose among the ways out of a deep overlap.
Outward = tuple[Array, Array]


@dataclass(frozen=True)
class Firmness:
    weight: float
    most_force: float
    slack_m: float  # hulls fill the hollows of the skin


_ARM, _LEG = Firmness(150.0, 1.0, 0.002), Firmness(100.0, 0.12, 0.012)


@dataclass(frozen=True, eq=False)
class Hits:
    """The deepest point of each patch in a hull, on each node on which there is one."""

    hull: int
    patches: Array
    nodes: Array
    depths_m: Array
    points_m: Array
    ways: Array  # the direction that takes each point out of the hull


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
    """A limb's patches against some hulls, on some frames."""

    def __init__(self, posed: Posed, patches: Sequence[Patch], hulls: Sequence[Hull]) -> None:
        self.posed, self.patches, self.hulls = posed, patches, hulls
        self._centres_m = np.array([posed.place_m(one.joint, one.centre_m).T for one in patches])
        self._reaches_m = np.array([one.reach_m for one in patches])

    @cached_property
    def _points(self) -> tuple[Array, Array]:
        """(patches, frames, 3, points) and the radii. Small patches are filled up with points that hit nothing."""
        radii_m = np.full((len(self.patches), max(len(one.radii_m) for one in self.patches)), -np.inf)
        points_m = np.zeros((len(radii_m), self.posed.motion.frames, 3, radii_m.shape[1]))
        for number, patch in enumerate(self.patches):
            own = slice(len(patch.radii_m))
            points_m[number, ..., own], radii_m[number, own] = self.posed.points_m(patch), patch.radii_m
        return points_m, radii_m

    def hits(self, moved: Moved | None, allowed_m: Array, outward: Sequence[Outward] = ()) -> Iterator[Hits]:
        """In each hull. `allowed_m` is (hulls, frames, patches)."""
        # Frames are the last axis here, along which NumPy is several times quicker than over small matrices.
        count = self.posed.motion.frames
        changes = np.array([moved.change(one.joint).transpose(1, 2, 0) for one in self.patches]) if moved else None
        every_reach_m = self._reaches_m - allowed_m.transpose(0, 2, 1).copy().min(2).clip(max=0)
        seen: dict[int, tuple[Array, Array, Array]] = {}
        for number, (hull, reaches_m) in enumerate(zip(self.hulls, every_reach_m)):
            if hull.joint not in seen:
                seen[hull.joint] = self._seen_from((moved or self.posed).matrix(hull.joint), changes)
            matrix, into, own_m = seen[hull.joint]
            beyond_m = own_m - np.minimum(np.maximum(own_m, hull.low_m[:, None]), hull.high_m[:, None])
            pairs = np.flatnonzero(np.einsum("in,in->n", beyond_m, beyond_m) < np.repeat(reaches_m**2, count))
            if not len(pairs):
                continue
            # No point is further inside than it is behind the plane that the patch's middle is nearest to.
            middles_m = np.ones((4, len(pairs)), np.float32)
            middles_m[:3] = own_m.take(pairs, 1)
            planes_m = middles_m.T @ np.vstack([hull.normals.T, -hull.offsets_m]).astype(np.float32)
            plane = planes_m.argmax(1)
            near = planes_m[np.arange(len(pairs)), plane] < reaches_m[pairs // count]
            if not len(pairs := pairs[near]):
                continue
            (patches, nodes), plane = np.divmod(pairs, count), plane[near]
            facing = np.einsum("in,ijn->jn", hull.normals.T.take(plane, 1), into.take(pairs, 2))
            points_m, radii_m = self._points[0][patches, nodes], self._points[1].take(patches, 0)
            behind_m = radii_m - np.einsum("jn,njp->np", facing[:3], points_m)
            room_m = allowed_m[number, nodes, patches]
            least_m = np.minimum(room_m, 0) + facing[3] - hull.offsets_m[plane]
            rows, points = np.divmod(np.flatnonzero(behind_m > least_m[:, None]), radii_m.shape[1])
            if not len(rows):
                continue
            own = into.take(pairs[rows], 2)
            points_m = np.einsum("ijn,jn->in", own[:, :3], points_m[rows, :, points].T.copy()) + own[:, 3]
            rows, point_m, ways_m = _deepest(hull, rows, points_m.T, radii_m[rows, points], room_m)
            if not len(rows):
                continue
            patches, nodes, room_m, scores_m = patches[rows], nodes[rows], room_m[rows], ways_m
            if outward:
                axes, excess_m = self.posed.matrix(hull.joint)[nodes, :, :3], -ways_m.max(1) - room_m
                bone, side = (np.einsum("fi,fij->fj", one[nodes], axes) for one in outward[number])
                way = unit(unit(reject(own_m.T[pairs[rows]] - hull.centre_m, bone)) + _SIDEWAYS * side)
                scores_m = ways_m + excess_m[:, None] * (way @ hull.normals[: hull.exposed].T)
            plane, own = scores_m.argmax(1), matrix.take(nodes, 2)
            out, in_world_m = (np.einsum("ijf,fj->fi", own[:, :3], one) for one in (hull.normals[plane], point_m))
            depth_m = -ways_m[np.arange(len(nodes)), plane] - room_m
            yield Hits(number, patches, nodes, depth_m, in_world_m + own[:, 3].T, out)

    def _seen_from(self, matrix: Array, changes: Array | None) -> tuple[Array, Array, Array]:
        """A joint's (3, 4, frames) matrix; those that take each patch's points into its frame, and their middles."""
        matrix = matrix.transpose(1, 2, 0).copy()
        into = np.zeros((3, 4, len(self.patches), matrix.shape[2]))
        if changes is None:
            into[:, :3] = matrix[:, :3, None].swapaxes(0, 1)
        else:
            np.einsum("jif,pjkf->ikpf", matrix[:, :3], changes, out=into)
        into[:, 3] -= np.einsum("jif,jf->if", matrix[:, :3], matrix[:, 3])[:, None]
        middles_m = np.einsum("ijpf,pjf->ipf", into[:, :3], self._centres_m) + into[:, 3]
        return matrix, into.reshape(3, 4, -1), middles_m.reshape(3, -1)

    def depths_m(self, allowed_m: Array | float = 0.0) -> Array:
        """(hulls, frames, patches), beyond what is allowed."""
        depths_m = np.zeros((len(self.hulls), self.posed.motion.frames, len(self.patches)))
        for hits in self.hits(None, allowed_m + depths_m):
            depths_m[hits.hull, hits.nodes, hits.patches] = hits.depths_m
        return depths_m


def _deepest(hull: Hull, rows: Array, points_m: Array, radii_m: Array, room_m: Array) -> tuple[Array, Array, Array]:
    """The rows on which a point is deeper than its room, the deepest there, and its distance from each way out."""
    beyond_m = hull.normals.astype(np.float32) @ points_m.T.astype(np.float32)
    beyond_m -= hull.offsets_m[:, None].astype(np.float32)
    depths_m = radii_m - beyond_m[: hull.exposed].max(0)
    inside = (depths_m > room_m[rows]) & (beyond_m[hull.exposed :].max(0, initial=-np.inf) < radii_m)
    order = np.flatnonzero(inside)
    order = order[np.lexsort((-depths_m[order], rows[order]))]
    order = order[np.append(-1, rows[order])[:-1] < rows[order]]
    return rows[order], points_m[order], beyond_m[: hull.exposed, order].T - radii_m[order, None]


class Clear:
    """Skin may overlap as far as it does at rest; guessed volumes, as far as the source's did."""

    def __init__(self, posed: Posed, goals: Goals, frames: Array, shares: Array, pairing: Pairing) -> None:
        self.goals, self.shares, self.pairing, volumes = goals, shares, pairing, goals.volumes
        segments, hulls = zip(*pairing.hulls(volumes))
        self.probes, slack_m = Probes(posed, pairing.patches(volumes), hulls), pairing.firmness.slack_m * volumes.size
        if volumes.is_skin:
            allowed_m = _overlap_at_rest_m(pairing, volumes, posed.motion.skeleton) + slack_m
            self.depths_m = self.probes.depths_m(allowed_m)
        else:
            allowed_m = np.full((1, 1, 1), max(_GUESS_M * volumes.size, slack_m))
            if (depths_m := self.probes.depths_m(allowed_m)).any():
                had_m = (
                    _overlap_m(pairing, goals.source.volumes, goals.in_source(frames)).max((0, 2), keepdims=True)
                    * goals.scale
                )
                allowed_m, depths_m = allowed_m + had_m, np.maximum(depths_m - had_m, 0)
            self.depths_m = depths_m
        # Limbs that are far too thick for the pose would look splayed if they came quite clear.
        kept_m = np.minimum(_KEPT * self.depths_m.max((0, 2), keepdims=True), _MOST_KEPT_M * volumes.size)
        self._allowed_m = (
            allowed_m + np.maximum((1 - goals.clearance) * self.depths_m, kept_m) - _ONSET_M / 2 * volumes.size
        )
        self._segments = segments

    @cached_property
    def _outward(self) -> list[Outward]:
        posed, goals, pairing = self.probes.posed, self.goals, self.pairing
        parts, (seat_m, top_m) = goals.body.parts, trunk_m(posed, goals.body.parts)
        left = unit(posed.at_m(parts.legs[0].hip) - posed.at_m(parts.legs[1].hip))
        bones = {name: unit(posed.at_m(end) - posed.at_m(start)) for name, (start, end) in limb_bones(parts).items()}
        side = left if pairing.site.startswith("left") else -left
        return [(bones.get(segment, unit(top_m - seat_m)), side) for segment in self._segments]

    @classmethod
    def every(cls, posed: Posed, goals: Goals, frames: Array, shares: Array, groups: Collection[str]) -> list[Clear]:
        """For those of the `groups` that have both patches and something to hit."""
        own = [one for one in PAIRINGS if one.site in groups and goals.body.parts.feet == FEET]
        own = [one for one in own if one.patches(goals.volumes) and one.hulls(goals.volumes)]
        return [cls(posed, goals, frames, shares, one) for one in own]

    def needs(self) -> Needs:
        site, depths_m = self.pairing.site, self.depths_m.max((0, 2)) * self.goals.clearance / self.goals.volumes.size
        yield site, depths_m > _WORTH_M
        if site in HANDS:
            yield collar_of(site), depths_m > _COLLAR_FROM_M

    def rows(self, moved: Moved) -> Iterator[Rows]:
        site, firmness, size = self.pairing.site, self.pairing.firmness, self.goals.volumes.size
        if not moved.linkage.has(site):
            return
        if not (hits := list(self.probes.hits(moved, self._allowed_m, self._outward))):
            return
        patches, nodes, depths_m, points_m, ways = map(
            np.concatenate, zip(*((one.patches, one.nodes, one.depths_m, one.points_m, one.ways) for one in hits))
        )
        weights, targets_m = pushing(depths_m, firmness.weight, _ONSET_M * size)
        weights = capped(weights, targets_m, firmness.most_force, size) * self.shares[nodes]
        joints = np.array([one.joint for one in self.probes.patches])[patches]
        for joint in sorted(set(joints.tolist())):
            own = joints == joint
            slopes = moved.slopes(joint, nodes[own], points_m[own], ways[own], (site, collar_of(site)))
            yield Rows(nodes[own], slopes, weights[own], targets_m[own])


def _overlap_m(pairing: Pairing, volumes: Volumes, posed: Posed) -> Array:
    patches, hulls = pairing.patches(volumes), [hull for _, hull in pairing.hulls(volumes)]
    return Probes(posed, patches, hulls).depths_m() if patches and hulls else np.zeros((1, 1, 1))


@lru_cache(maxsize=len(PAIRINGS))  # each window and the report ask again
def _overlap_at_rest_m(pairing: Pairing, volumes: Volumes, skeleton: Skeleton) -> Array:
    return _overlap_m(pairing, volumes, Posed(Motion.at_rest(skeleton)))
