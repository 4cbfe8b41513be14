"""The wrenches that a support can give: any sum of pushes at its corners, each within friction.

The pushes are unknowns that must not be negative. A primal-dual interior-point method finds them, and they are
eliminated node by node, so that the solve sees six rows for each node however much touches.
"""

from __future__ import annotations

import numpy as np

from ...maths.rotations import Array, cross

FRICTION = 1.0  # a rubber sole's
_AROUND = np.arange(6) * np.pi / 3
_EDGES = np.stack([FRICTION * np.cos(_AROUND), FRICTION * np.sin(_AROUND), np.ones(6)], 1)
_FIRST_GAP, _LAST_GAP, _CLOSING = 3e-3, 1e-6, 0.3  # a push times its slack, and what each pass leaves of that
_LEAST_KEPT = 0.1  # of a push or a slack, in one pass
_PASSES, _WEIGHT, _BATCH = 24, 100.0, 1000


def edges_of(corners: Array, bears: Array) -> Array:
    """(nodes, 6, pushes), from (nodes, corners, 3) in levers from the centre of mass. 0 where nothing `bears`."""
    forces = np.broadcast_to(_EDGES, (*corners.shape[:2], *_EDGES.shape))
    wrenches = np.concatenate([forces, cross(corners[:, :, None], forces)], -1)
    return wrenches.reshape(len(corners), -1, 6).swapaxes(1, 2) * bears[:, None, None]


class Pushes:
    """For the cost `weights · (wrench - edges @ pushes)²` on each node."""

    def __init__(self, edges: Array) -> None:
        self.edges, self._gap = edges, _FIRST_GAP
        self._pushes = np.full(edges[:, 0].shape, 1 / edges.shape[-1])
        self._slacks = self._gap / self._pushes

    def pull(self, weights: Array) -> tuple[Array, Array]:
        """The cost of this pass: a stiffness (nodes, 6, 6), and the wrench to which it pulls."""
        edges, give = self.edges, self._pushes / self._slacks
        self._stiffness = np.linalg.inv((edges * give[:, None]) @ edges.swapaxes(1, 2) + np.eye(6) / weights[:, None])
        self._aim = (edges @ (self._pushes + self._gap / self._slacks)[..., None])[..., 0]
        return self._stiffness, self._aim

    def follow(self, wrenches: Array) -> Array:
        """Takes the wrenches that the pass came to. Returns how hard each is pulled."""
        pulls = (self._stiffness @ (wrenches - self._aim)[..., None])[..., 0]
        slacks = -(pulls[:, None] @ self.edges)[:, 0]
        pushes = self._pushes + (self._gap - self._pushes * slacks) / self._slacks
        self._pushes, self._slacks = _towards(self._pushes, pushes), _towards(self._slacks, slacks)
        self._gap = max(_CLOSING * self._gap, _LAST_GAP)
        return pulls


def _towards(was: Array, now: Array) -> Array:
    shrinks = (1 - now / was).max(1, keepdims=True)
    return np.maximum(was + (now - was) * (1 - _LEAST_KEPT) / np.maximum(shrinks, 1 - _LEAST_KEPT), 1e-12)


def unexplained(wrenches: Array, corners: Array, bears: Array) -> Array:
    """What is left of each wrench when the support gives all that it can."""
    left, nodes = wrenches.copy(), np.flatnonzero(bears)
    for start in range(0, len(nodes), _BATCH):
        own = nodes[start : start + _BATCH]
        pushes, weights = Pushes(edges_of(corners[own], bears[own])), np.full((len(own), 6), _WEIGHT)
        for _ in range(_PASSES):
            pushes.pull(weights)
            left[own] = pushes.follow(wrenches[own]) / _WEIGHT
    return left
