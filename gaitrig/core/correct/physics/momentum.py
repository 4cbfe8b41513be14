"""The wrench that a motion needs from outside, and how it changes with the unknowns of the whole-body solve.

A wrench is a force and a torque about the centre of mass, side by side, in body weights. Torques are divided by a
`lever_m`, so that the two compare. Each is the mean over the steps before and after its node.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...dynamics.masses import Masses
from ...maths.rotations import GRAVITY_M_S2, Array, cross
from ..posture.linkage import Moved


def skew(vectors: Array) -> Array:
    """The matrices of `vector x ...`."""
    return cross(np.eye(3), vectors[..., None, :])


@dataclass(frozen=True, eq=False)
class Momentum:
    """Of one pose on each node. Every segment is a point mass and three spokes, which carry its inertia."""

    joints: list[int]
    shares: Array  # (segments,) of the mass
    centre_m: Array  # (nodes, 3)
    arms_m: Array  # (nodes, segments, 4, 3): from that centre to the segment's, and then its spokes

    @classmethod
    def of(cls, matrix: Callable[[int], Array], masses: Masses) -> Momentum:
        """`matrix` gives a joint's axes and place, as (nodes, 3, 4)."""
        joints = np.flatnonzero(masses.masses_kg)
        moments, axes = np.linalg.eigh(masses.inertias_kg_m2[joints] / masses.masses_kg[joints, None, None])
        spokes_m = axes * np.sqrt(np.maximum(moments.sum(1, keepdims=True) / 2 - moments, 0))[:, None]
        own_m = np.concatenate([masses.centres_m[joints, :, None], spokes_m], -1)
        matrices, shares = np.stack([matrix(one) for one in joints.tolist()], 1), masses.masses_kg[joints]
        arms_m, shares = (matrices[..., :3] @ own_m).swapaxes(-1, -2), shares / masses.total_kg
        arms_m[:, :, 0] += matrices[..., 3]
        centre_m = shares @ arms_m[:, :, 0]
        arms_m[:, :, 0] -= centre_m[:, None]
        return cls(joints.tolist(), shares, centre_m, arms_m)

    def needs(self, step_s: float, lever_m: float) -> Array:
        """(nodes - 2, 6), with no gravity."""
        arms_m = self.arms_m
        torque = self.shares @ cross(arms_m[1:-1], arms_m[:-2] + arms_m[2:]).sum(2) / lever_m
        return np.concatenate([np.diff(self.centre_m, 2, axis=0), torque], 1) / (GRAVITY_M_S2 * step_s**2)

    def twists(self, moved: Moved) -> tuple[Array, Array]:
        """(nodes, segments, 3, unknowns) each: how fast each segment moves and turns, times its share."""
        twists = [moved.twist(one, self.centre_m + self.arms_m[:, at, 0]) for at, one in enumerate(self.joints)]
        shifts, turns = (np.stack(own, 1) * self.shares[:, None, None] for own in zip(*twists))
        return shifts, turns

    def slopes(self, moved: Moved, step_s: float, lever_m: float) -> tuple[Array, Array]:
        """(3, nodes - 2, 6, unknowns): of `needs`, by those of the node before, its own and the next's.

        And (nodes, 3, unknowns), of the centre of mass.
        """
        arms_m, count = self.arms_m, len(self.arms_m)
        shifts, turns = self.twists(moved)
        centre = shifts.sum(1)
        rates = np.concatenate([shifts, turns], 2).reshape(count, -1, centre.shape[-1])

        def crossed(by_m: Array, nodes: slice) -> Array:
            """The sum of `by_m` x the arms' changes. That of the centre drops out, as the arms' mean is 0."""
            spokes_m, others_m = arms_m[nodes, :, 1:], by_m[:, :, 1:]
            outer = spokes_m.swapaxes(-1, -2) @ others_m
            by_turn = np.trace(outer, axis1=-2, axis2=-1)[..., None, None] * np.eye(3) - outer
            both = np.concatenate([skew(by_m[:, :, 0]), by_turn], -1).swapaxes(1, 2)
            return both.reshape(count - 2, 3, -1) @ rates[nodes] / lever_m

        before, own, after = slice(None, -2), slice(1, -1), slice(2, None)
        slopes = [
            np.concatenate([centre[before], crossed(arms_m[own], before)], 1),
            np.concatenate([-2 * centre[own], -crossed(arms_m[before] + arms_m[after], own)], 1),
            np.concatenate([centre[after], crossed(arms_m[own], after)], 1),
        ]
        return np.array(slopes) / (GRAVITY_M_S2 * step_s**2), centre
