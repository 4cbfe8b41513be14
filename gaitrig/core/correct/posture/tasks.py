"""What the whole-body solve asks for. Weights are for metres at size 1, and compare with those of `linkage.Unknown`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from ...body.parts import HANDS
from ...body.volumes import Patch
from ...maths.least_squares import Rows
from ...maths.rotations import Array, dot, norm
from .holds import Hold
from .linkage import Moved, collar_of


class ContactWeights(NamedTuple):
    weight: float  # on its support
    no_slip: float
    most_force: float


_END = ContactWeights(1e4, 3e5, np.inf)  # a hand or foot
_RESTING = ContactWeights(500.0, 3e3, 2.0)  # any other site
_SLIDING = ContactWeights(100.0, 0.0, 1.0)
_ON_BODY = ContactWeights(300.0, 0.0, 1.0)
_MEETING = ContactWeights(3e3, 0.0, 20.0)
_FIRMER = 10.0
_NEAR_ITS_PLACE = {"plant": 0.3, "slide": 100.0}
_GAZE = 0.4
_FOOTPRINT, _SWING = 3.0, 0.3

Needs = Iterator[tuple[str, Array]]  # groups of unknowns, each with the nodes on which it must move


class BodyTask(Protocol):
    def rows(self, moved: Moved) -> Iterable[Rows]:
        """Linearised about `moved`: each target is what is still missing."""


class SkinTask(BodyTask, Protocol):
    """One that holds on every frame, and knows on which it is not met."""

    def needs(self) -> Needs: ...


@runtime_checkable
class HiddenTask(BodyTask, Protocol):
    """One with unknowns of its own, which it has eliminated from its rows."""

    def follow(self, step: Array) -> None:
        """Updates them from the whole step that those rows led to."""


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
            yield self._on_body(moved, hold.carrier, now_m, moved.place_m(hold.carrier, wanted_m, nodes))
            return
        is_end = hold.contact.kind in ("hand", "foot")
        weight, no_slip, force = _END if is_end else _RESTING if hold.sticks else _SLIDING
        if not is_end and (hold.is_firm or hold.contact.origin == "user"):
            no_slip, force = _FIRMER * no_slip, _FIRMER * force
        slopes, errors_m = _along_axes(moved, hold.joint, nodes, now_m), wanted_m - now_m
        if hold.normals is not None:
            normals = hold.normals[self.at]
            yield self._on_support(moved, normals, now_m, errors_m, ContactWeights(weight, no_slip, force))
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

    def _on_body(self, moved: Moved, carrier: int, now_m: Array, wanted_m: Array) -> Rows:
        """Only the arms give way."""
        contact, nodes, errors_m = self.hold.contact, self.nodes, wanted_m - now_m
        arms = [name for name in HANDS if name in (contact.effector, contact.support)]
        groups, weights = [*arms, *map(collar_of, arms)], _MEETING if contact.support in HANDS else _ON_BODY
        slopes = _along_axes(moved, self.hold.joint, nodes, now_m, groups)
        slopes -= _along_axes(moved, carrier, nodes, wanted_m, groups)
        firmness = capped(weights.weight, norm(errors_m), weights.most_force, moved.linkage.body.size)
        return _rows(nodes, slopes, self.shares * firmness, errors_m)

    def _on_support(self, moved: Moved, normals: Array, now_m: Array, errors_m: Array, weights: ContactWeights) -> Rows:
        """Once the site has turned, another of its points may be the lowest."""
        hold, nodes, posed, size = self.hold, self.nodes, moved.linkage.posed, moved.linkage.body.size
        if not hold.patches:
            slopes, missing_m = moved.slopes(hold.joint, nodes, now_m, normals), dot(errors_m, normals)
        else:
            heights_m, slopes = on_support(moved, hold.patches, nodes, normals)
            was_m = [
                ((normals[:, None] @ posed.points_m(one)[nodes])[:, 0] - one.radii_m).min(1) for one in hold.patches
            ]
            missing_m = np.min(was_m, 0) + dot(hold.offsets_m[self.at], normals) - heights_m
        return Rows(nodes, slopes, self.shares * capped(weights.weight, missing_m, weights.most_force, size), missing_m)


def on_support(moved: Moved, patches: Sequence[Patch], nodes: Array, normals: Array) -> tuple[Array, Array]:
    """The height of the lowest of the patches' points, and its slopes."""
    lows = [lowest(moved, patch, nodes, normals) for patch in patches]
    heights_m, slopes = np.array([height_m for height_m, _ in lows]), np.zeros((len(nodes), moved.linkage.size))
    for number, (patch, (_, points_m)) in enumerate(zip(patches, lows)):
        if (own := heights_m.argmin(0) == number).any():
            slopes[own] = moved.slopes(patch.joint, nodes[own], points_m[own], normals[own])
    return heights_m.min(0), slopes


def lowest(moved: Moved, patch: Patch, nodes: Array, up: Array) -> tuple[Array, Array]:
    """The height of the patch's lowest point, and where that point is."""
    change, points_m = moved.change(patch.joint)[nodes], moved.linkage.posed.points_m(patch)[nodes]
    row = up[..., None, :] @ change
    heights_m = (row[..., :3] @ points_m)[:, 0] + row[..., 3] - patch.radii_m
    each, lowest = np.arange(len(nodes)), heights_m.argmin(1)
    return heights_m[each, lowest], moved.place_m(patch.joint, points_m[each, :, lowest], nodes)


@dataclass(frozen=True, eq=False)
class Stand:
    """A foot stays as it was planted, though its whole footprint may shift. In the air it keeps near its path."""

    ankle: int
    touching: Array  # (nodes,)
    stuck: Array  # (nodes - 1,): from each node to the next
    loose: Array  # (nodes,): another task has it

    def rows(self, moved: Moved) -> Iterator[Rows]:
        was_m, size = moved.linkage.posed.at_m(self.ankle), moved.linkage.body.size
        nodes, now_m = np.arange(len(was_m)), moved.place_m(self.ankle, was_m)
        slopes = _along_axes(moved, self.ankle, nodes, now_m)
        weights = np.where(self.touching[:, None], (_FOOTPRINT, _FOOTPRINT, _END.weight), _SWING) * ~self.loose[:, None]
        yield _rows(nodes, slopes, weights / size**2, was_m - now_m)
        yield _no_slip(nodes, slopes, was_m - now_m, self.stuck * _END.no_slip / size**2)


@dataclass(frozen=True, eq=False)
class Gaze:
    """The neck makes up for the trunk, so that the head looks where the performer's did."""

    head: int
    shares: Array | float = 1.0  # of its full weight, by node

    def rows(self, moved: Moved) -> Iterator[Rows]:
        nodes, axes = np.arange(len(moved.values)), moved.change(self.head)[..., :3]
        still = _along_axes(moved, self.head, nodes, np.zeros((len(nodes), 3)))
        for was, now in zip(np.eye(3), axes.transpose(2, 0, 1)):
            slopes = _along_axes(moved, self.head, nodes, now) - still
            yield _rows(nodes, slopes, np.full(len(nodes), _GAZE) * self.shares, was - now)
