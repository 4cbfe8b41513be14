"""The floor under the whole body: nothing goes through it, and what came near it does so again."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ...body.parts import HANDS
from ...body.sites import limb_of
from ...body.volumes import Patch, Posed
from ...maths.least_squares import Rows
from ...maths.rotations import UP, Array
from ...maths.signals import ramp
from .goals import Goals
from .linkage import TRUNK, Moved
from .tasks import Needs, capped, lowest, on_support, pushing

_FLOOR, _FLOOR_ONSET_M = 1e4, 0.004
_FLOOR_SLACK_M, _SHOE_SLACK_M = 0.004, 0.009  # less deep is not worth a solve
_NO_FLOOR_M = 0.13  # where the source goes this far under, as in water or downstairs, it has none
_NEAR, _NEAR_FORCE = 20.0, 0.5
_NEAR_M, _BODY_NEAR_M = (0.08, 0.2), (0.06, 0.14)  # over which the source's height ceases to matter


class OffFloor:
    """No patch goes under the floor; or, where its volume is a guess or the take is its own, deeper than it was."""

    def __init__(self, posed: Posed, goals: Goals, frames: Array, shares: Array, pressed: dict[str, Array]) -> None:
        """`pressed` is, by segment, how far it must come out of the floor whatever the source did."""
        self.posed, self.goals, self.shares, self.pressed = posed, goals, shares, pressed
        self._source = goals.in_source(frames)
        self._least_m: dict[Patch, Array] = {}
        self._centres_m = {
            patch: posed.place_m(patch.joint, patch.centre_m) for own in goals.volumes.patches.values() for patch in own
        }
        self._floors_m = {patch: goals.floor_m(centre_m) for patch, centre_m in self._centres_m.items()}

    def depths_m(self) -> Iterator[tuple[str, Array]]:
        """Of each patch that comes near the floor, with its segment."""
        for segment, own in self.goals.volumes.patches.items():
            for patch in own:
                if (self._centres_m[patch][:, 2] - patch.reach_m < self._floors_m[patch]).any():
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
                if not moved.linkage.moves(patch.joint):
                    continue
                centre_m = moved.place_m(patch.joint, self._centres_m[patch])
                if (near := np.flatnonzero(centre_m[:, 2] - patch.reach_m < self._floors_m[patch])).size:
                    heights_m, points_m = lowest(moved, patch, near, UP)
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
        had_m = np.maximum(goals.source_floor_m - self._source.lowest_m(had), 0) * goals.scale if had else 0 * own_m
        gone = np.clip(had_m / (_NO_FLOOR_M * goals.body.size) - 1, 0, 1)
        if segment.endswith("foot"):  # planting has seen to a sole, also on steps
            return (
                own_m
                if goals.ground.uneven
                else np.maximum(np.minimum(own_m, _FLOOR_SLACK_M * goals.volumes.size), own_m * gone)
            )
        guess_m = 0.0 if goals.volumes.is_skin else np.minimum(had_m, patch.radii_m.min())
        return np.maximum(guess_m, own_m * gone)


class NearFloor:
    """A site that came near the floor without a contact does so on the new body too, if that is easy."""

    def __init__(self, posed: Posed, goals: Goals, frames: Array, shares: Array, site: str) -> None:
        source, self.site, self.size = goals.source, site, goals.body.size
        self.patches = goals.volumes.of_site(site)
        had_m = goals.in_source(frames).lowest_m(source.volumes.of_site(site)) - goals.source_floor_m
        self.is_end = site.endswith(("hand", "foot"))
        weights = (
            shares
            * (1 - ramp(had_m / source.body.size, _NEAR_M if self.is_end else _BODY_NEAR_M))
            * (had_m > -_NO_FLOOR_M * source.body.size)
        )
        self.nodes = np.flatnonzero(weights)
        self.weights = weights[self.nodes]
        self.wanted_m = goals.ground.height_m + np.maximum(had_m[self.nodes], 0) * goals.scale
        self._off_m = (
            np.abs(posed.lowest_m(self.patches)[self.nodes] - self.wanted_m) if len(self.nodes) else self.weights
        )
        self._count = len(frames)

    def needs(self) -> Needs:
        """A foot in the air is the business of the feet's own solve, unless the trunk moves."""
        where = np.zeros(self._count, bool)
        where[self.nodes] = self.weights * self._off_m > 3 * _FLOOR_SLACK_M * self.size
        if self.site in HANDS or not self.is_end:
            yield self.site if self.is_end else TRUNK, where

    def rows(self, moved: Moved) -> Iterator[Rows]:
        if len(self.nodes) and (self.site in HANDS or moved.linkage.has(TRUNK)):
            heights_m, slopes = on_support(moved, self.patches, self.nodes, np.tile(UP, (len(self.nodes), 1)))
            missing_m = self.wanted_m - heights_m
            yield Rows(self.nodes, slopes, self.weights * capped(_NEAR, missing_m, _NEAR_FORCE, self.size), missing_m)
