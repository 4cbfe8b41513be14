"""What the whole-body solve asks for. Weights are for metres at size 1, and compare with those of `linkage.Unknown`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ...body.parts import HANDS
from ...body.sites import limb_of
from ...body.volumes import Patch, Posed
from ...maths.least_squares import Rows
from ...maths.rotations import UP, Array, dot, norm
from .goals import Goals
from .holds import Hold
from .linkage import TRUNK, Moved, collar_of

_END = 3e3, 1e5, np.inf  # a hand or foot: on its support, against slipping, and the greatest force
_RESTING = 500.0, 3e3, 2.0  # any other site
_SLIDING = 100.0, 0.0, 1.0
_ON_BODY = 300.0, 0.0, 1.0
_MEETING = 1e3, 0.0, 4.0
_NEAR_ITS_PLACE = {"plant": 0.3, "slide": 30.0}
_FOOTPRINT, _SWING = 3.0, 0.3
_FLOOR, _FLOOR_ONSET_M = 2e3, 0.006
_FLOOR_SLACK_M, _SHOE_SLACK_M = 0.004, 0.009  # less deep is not worth a solve
_NO_FLOOR_M = 0.13  # where the source goes this far under, as in water or downstairs, it has none

Needs = Iterator[tuple[str, Array]]  # groups of unknowns, each with the nodes on which it must move


class BodyTask(Protocol):
    def rows(self, moved: Moved) -> Iterable[Rows]:
        """Linearised about `moved`: each target is what is still missing."""


def capped(weight: Array | float, errors_m: Array, most_force: float, size: float) -> Array:
    """Weights that never pull harder than that, so that what cannot be met does not wreck the pose."""
    return weight / np.hypot(1, weight * errors_m / (most_force * size)) / size**2


def pushing(depths_m: Array, weight: float, onset_m: float) -> tuple[Array, Array]:
    """Weights and targets of a force that sets in gently. No step overshoots it, so it never lets go and hits again."""
    return weight * np.minimum(depths_m / onset_m, 1), depths_m - np.minimum(depths_m, onset_m) / 2


def _along_axes(moved: Moved, joint: int, nodes: Array, points_m: Array, groups: Sequence[str] | None = None) -> Array:
    """(nodes, 3, unknowns)."""
    ways = np.tile(np.eye(3), (len(nodes), 1))
    return moved.slopes(joint, nodes.repeat(3), points_m.repeat(3, 0), ways, groups).reshape(len(nodes), 3, -1)


def _rows(nodes: Array, slopes: Array, weights: Array, targets_m: Array, later: Array | None = None) -> Rows:
    """For all three axes. `weights` is (nodes,) or (nodes, 3)."""
    weights, size = np.broadcast_to(weights.reshape(len(nodes), -1), targets_m.shape), slopes.shape[-1]
    following = None if later is None else later.reshape(-1, size)
    return Rows(nodes.repeat(3), slopes.reshape(-1, size), weights.ravel(), targets_m.ravel(), following)


def _no_slip(nodes: Array, slopes: Array, errors_m: Array, weights: Array) -> Rows:
    """`weights` are for each step from one node to the next."""
    return _rows(nodes[:-1], -slopes[:-1], weights, np.diff(errors_m, axis=0), slopes[1:])


@dataclass(frozen=True, eq=False)
class Keep:
    """A site meets its contact."""

    hold: Hold
    nodes: Array
    at: Array  # for each of those, the hold's own frame
    shares: Array  # of its full weight
    joined: Array  # (nodes - 1,): whether the next node follows on

    def rows(self, moved: Moved) -> Iterator[Rows]:
        hold, nodes, size = self.hold, self.nodes, moved.linkage.body.size
        was_m, offsets_m = hold.path_m[self.at], hold.offsets_m[self.at]
        now_m, wanted_m = moved.place_m(hold.joint, was_m, nodes), was_m + offsets_m
        if hold.carrier is not None:
            wanted_m, meets = moved.place_m(hold.carrier, wanted_m, nodes), hold.contact.support in HANDS
            arms = [hold.contact.effector, *([hold.contact.support] * meets)]
            groups, (weight, _, force) = [*arms, *map(collar_of, arms)], _MEETING if meets else _ON_BODY
            slopes = _along_axes(moved, hold.joint, nodes, now_m, groups)
            slopes -= _along_axes(moved, hold.carrier, nodes, wanted_m, groups)
            yield _rows(
                nodes, slopes, self.shares * capped(weight, norm(wanted_m - now_m), force, size), wanted_m - now_m
            )
            return
        is_end = hold.contact.kind in ("hand", "foot")
        weight, no_slip, force = _END if is_end else _RESTING if hold.sticks else _SLIDING
        force *= 1 + 9 * (hold.contact.origin == "user")
        slopes, errors_m = _along_axes(moved, hold.joint, nodes, now_m), wanted_m - now_m
        if hold.normals is not None:
            normals = hold.normals[self.at]
            yield self._on_support(moved, normals, now_m, errors_m, (weight, force))
            across = np.eye(3) - normals[:, :, None] * normals[:, None]
            slopes, errors_m = across @ slopes, (across @ errors_m[..., None])[..., 0]
        if hold.is_placed:
            yield _rows(nodes, slopes, self.shares * capped(weight, norm(errors_m), force, size), errors_m)
            return
        near = _NEAR_ITS_PLACE[hold.contact.mode if is_end else "plant"]
        yield _rows(nodes, slopes, self.shares * near / size**2, errors_m)
        if hold.sticks and len(nodes) > 1:
            weights = capped(no_slip, norm(np.diff(errors_m, axis=0)), 10 * force, size)
            yield _no_slip(
                nodes, slopes, errors_m, weights * self.joined * np.minimum(self.shares[1:], self.shares[:-1])
            )

    def _on_support(
        self, moved: Moved, normals: Array, now_m: Array, errors_m: Array, firmness: tuple[float, float]
    ) -> Rows:
        """Once the site has turned, another of its points may be the lowest."""
        hold, nodes, posed, size = self.hold, self.nodes, moved.linkage.posed, moved.linkage.body.size
        if not hold.patches:
            slopes, missing_m = moved.slopes(hold.joint, nodes, now_m, normals), dot(errors_m, normals)
        else:
            lows = [_lowest(moved, patch, nodes, normals) for patch in hold.patches]
            heights_m, slopes = np.array([height_m for height_m, _ in lows]), np.zeros((len(nodes), moved.linkage.size))
            for number, (patch, (_, points_m)) in enumerate(zip(hold.patches, lows)):
                own = heights_m.argmin(0) == number
                slopes[own] = moved.slopes(patch.joint, nodes[own], points_m[own], normals[own])
            was_m = [
                ((normals[:, None] @ posed.points_m(one)[nodes])[:, 0] - one.radii_m).min(1) for one in hold.patches
            ]
            missing_m = np.min(was_m, 0) + dot(hold.offsets_m[self.at], normals) - heights_m.min(0)
        return Rows(nodes, slopes, self.shares * capped(firmness[0], missing_m, firmness[1], size), missing_m)


def _lowest(moved: Moved, patch: Patch, nodes: Array, up: Array) -> tuple[Array, Array]:
    """The height of the patch's lowest point, and where that point is."""
    change, points_m = moved.change(patch.joint)[nodes], moved.linkage.posed.points_m(patch)[nodes]
    row = up[..., None, :] @ change
    heights_m = (row[..., :3] @ points_m)[:, 0] + row[..., 3] - patch.radii_m
    each, lowest = np.arange(len(nodes)), heights_m.argmin(1)
    return heights_m[each, lowest], moved.place_m(patch.joint, points_m[each, :, lowest], nodes)


@dataclass(frozen=True, eq=False)
class Stand:
    """A planted foot stays as it was planted, though its whole footprint may shift. In the air it keeps near its path."""

    ankle: int
    touching: Array  # (nodes,)
    stuck: Array  # (nodes - 1,): from each node to the next
    loose: Array  # (nodes,): another task has it

    def rows(self, moved: Moved) -> Iterator[Rows]:
        was_m, size = moved.linkage.posed.at_m(self.ankle), moved.linkage.body.size
        nodes, now_m = np.arange(len(was_m)), moved.place_m(self.ankle, was_m)
        slopes = _along_axes(moved, self.ankle, nodes, now_m)
        weights = np.where(self.touching[:, None], (_FOOTPRINT, _FOOTPRINT, _END[0]), _SWING) * ~self.loose[:, None]
        yield _rows(nodes, slopes, weights / size**2, was_m - now_m)
        yield _no_slip(nodes, slopes, was_m - now_m, self.stuck * _END[1] / size**2)


class OffFloor:
    """No patch goes under the floor; or, where its volume is a guess or the take is its own, deeper than it was."""

    def __init__(self, posed: Posed, goals: Goals, frames: Array, shares: Array, pressed: dict[str, Array]) -> None:
        """`pressed` is, by segment, how far it must come out of the floor whatever the source did."""
        self.posed, self.goals, self.shares, self.pressed = posed, goals, shares, pressed
        self._source = goals.in_source(frames)
        self._least_m: dict[Patch, Array] = {}
        self._floors_m = {
            patch: goals.floor_m(posed.place_m(patch.joint, patch.centre_m))
            for own in goals.volumes.patches.values()
            for patch in own
        }

    def depths_m(self) -> Iterator[tuple[str, Array]]:
        """Of each patch that comes near the floor, with its segment."""
        for segment, own in self.goals.volumes.patches.items():
            for patch in own:
                centre_m = self.posed.place_m(patch.joint, patch.centre_m)
                if (centre_m[:, 2] - patch.reach_m < self._floors_m[patch]).any():
                    yield segment, self._limit_m(segment, patch) - self.posed.lowest_m([patch])

    def needs(self) -> Needs:
        size = self.goals.volumes.size
        for segment, depth_m in self.depths_m():
            side, _, kind = segment.rpartition("_")
            under = depth_m > (_SHOE_SLACK_M if kind == "foot" else _FLOOR_SLACK_M) * size
            site = limb_of(self.goals.body, f"{side}_hand" if kind == "forearm" else segment)
            yield site.name if site and kind in ("hand", "forearm", "foot") else TRUNK, under
            if kind == "forearm":  # an elbow under the floor may have nowhere to go
                yield TRUNK, depth_m > 10 * _FLOOR_SLACK_M * size

    def rows(self, moved: Moved) -> Iterator[Rows]:
        size, onset_m = self.goals.body.size, _FLOOR_ONSET_M * self.goals.volumes.size
        for segment, own in self.goals.volumes.patches.items():
            for patch in own:
                if not any(joint in moved.linkage.columns for joint in moved.linkage.chain(patch.joint)):
                    continue
                centre_m = moved.place_m(patch.joint, self.posed.place_m(patch.joint, patch.centre_m))
                if (near := np.flatnonzero(centre_m[:, 2] - patch.reach_m < self._floors_m[patch])).size:
                    heights_m, points_m = _lowest(moved, patch, near, UP)
                    depths_m = self._limit_m(segment, patch)[near] - heights_m
                    if (under := depths_m > 0).any():
                        weights, targets_m = pushing(depths_m[under], _FLOOR / size**2, onset_m)
                        slopes = moved.slopes(patch.joint, near[under], points_m[under], np.tile(UP, (under.sum(), 1)))
                        yield Rows(near[under], slopes, weights * self.shares[near[under]], targets_m)

    def _limit_m(self, segment: str, patch: Patch) -> Array:
        if patch not in self._least_m:
            self._least_m[patch] = self._floors_m[patch] - self._allowed_m(segment, patch) * (
                1 - self.pressed.get(segment, 0.0)
            )
        return self._least_m[patch]

    def _allowed_m(self, segment: str, patch: Patch) -> Array:
        goals, source = self.goals, self.goals.source
        own_m = np.maximum(self._floors_m[patch] - self.posed.lowest_m([patch]), 0)
        had = source.volumes.patches.get(segment, ())
        if not (goals.is_retargeted and goals.has_floor) or (segment.endswith("foot") and not goals.volumes.is_skin):
            return own_m
        if not goals.volumes.is_skin and len(had) == len(goals.volumes.patches[segment]):
            had = [had[goals.volumes.patches[segment].index(patch)]]
        had_m = np.maximum(source.ground.height_m - self._source.lowest_m(had), 0) * goals.scale if had else 0 * own_m
        gone = np.clip(had_m / (_NO_FLOOR_M * goals.body.size) - 1, 0, 1)
        if segment.endswith("foot"):  # planting has seen to a sole, also on steps
            return (
                own_m
                if goals.ground.uneven
                else np.maximum(np.minimum(own_m, _FLOOR_SLACK_M * goals.volumes.size), own_m * gone)
            )
        guess_m = 0.0 if goals.volumes.is_skin else np.minimum(had_m, patch.radii_m.min())
        return np.maximum(guess_m, own_m * gone)
