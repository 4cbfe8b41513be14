"""Inverse kinematics on all frames at once: the pose and Jacobian of a tree of links, and a chain's solve.

The solve is the damped inverse Jacobian of the thesis's appendix A.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..maths.gauss_newton import solve_frames
from ..maths.rotations import Array, cross, dot, multiply, rotate
from .joint import Joint
from .moves import Move, Named, evaluate, slopes

_MOST_STEPS = 20
_SETTLED_RAD = 2e-5
_LONGEST_STEP_RAD = 0.3


@dataclass(frozen=True, eq=False)
class LinkPose:
    """One link in the world."""

    rotation: Array  # (frames, 4)
    head_m: Array  # (frames, 3)
    # By each unknown that moves the link, (frames, 6): the angular velocity, and the velocity at the world's origin.
    twists: Mapping[str, Array]

    def child(self, offset_m: Array, move: Move | None, angles: Named, free: Iterable[str]) -> LinkPose:
        """The link at `offset_m` in this one, with twists for the `free` angles."""
        shape, above = self.rotation.shape[:1], self.rotation[:, None]
        slide_m = evaluate(move.slide_m, angles, shape) if move and move.slide_m else 0.0
        head_m = self.head_m + rotate(self.rotation, offset_m + slide_m)
        if not move:
            return LinkPose(self.rotation, head_m, self.twists)
        read = {term.angle for polynomial in move.rotvecs for term in polynomial}
        if not (names := [name for name in free if name in read]):
            return LinkPose(multiply(self.rotation, move.rotation(angles, shape)), head_m, self.twists)
        own, spins = move.spins(angles, shape, names)
        spins = rotate(above, spins)
        moving = np.concatenate([spins, cross(head_m[:, None], spins)], 2)
        if move.slide_m:
            moving[..., 3:] += rotate(above, slopes(move.slide_m, angles, shape, names))
        twists = {name: self.twists.get(name, 0.0) + moving[:, column] for column, name in enumerate(names)}
        return LinkPose(multiply(self.rotation, own), head_m, {**self.twists, **twists})

    @cached_property
    def _stacked(self) -> Array:
        return np.array(list(self.twists.values()))[:, None]

    def jacobian(self, vectors: Array, are_points: bool = True) -> Array:
        """(twists, n, frames, 3): how (n, frames, 3) points or directions in the world move with the link."""
        rates = cross(self._stacked[..., :3], vectors[None])
        return rates + self._stacked[..., 3:] if are_points else rates


@dataclass(frozen=True, eq=False)
class Goal:
    """Takes a point of one link, or a direction in it, to a target. A point's is measured from the chain's start."""

    link: int  # its place in the chain
    local: Array  # (3,) or (frames, 3)
    target: Array  # (frames, 3)
    weight: Array | float = 1.0  # a direction's is the length, in metres, that it counts as
    is_point: bool = True


@dataclass(frozen=True, eq=False)
class Chain:
    joints: Sequence[Joint]  # each moves one link
    base: Array  # (frames, 4): the world rotation of the first link's parent

    @cached_property
    def angles(self) -> tuple[str, ...]:
        return tuple(name for joint in self.joints for name in joint.angles)

    def pose(self, angles_rad: Array) -> tuple[list[Array], list[Array]]:
        """The world rotations of the base and of each link, and each link's place."""
        links = self._links(angles_rad, self.base, ())
        return [self.base, *(link.rotation for link in links)], [link.head_m for link in links]

    def solve(self, goals: Sequence[Goal], start_rad: Array, damping_m_rad: Array, bounds_rad: Array) -> Array:
        """The angles, within `bounds_rad` (2, frames, angles), that best meet the goals and stay near the start.

        Damping pulls towards the start and not towards the last step. The answer is then a smooth function of the
        goals, however many steps a frame took, so no limb pops where it is nearly straight.
        """
        pull = damping_m_rad**2

        def equations(now: Array, frames: Array, number: int) -> tuple[Array, Array]:
            jacobian, gaps, stiffening = self._linearised(goals, now, frames)
            damping = pull * (1 + 2.0 ** (number - 10)) + stiffening
            normal = jacobian @ jacobian.swapaxes(1, 2) + damping[:, None] * np.eye(len(pull))
            return normal, (jacobian @ gaps[..., None])[..., 0] + pull * (start_rad[frames] - now)

        return solve_frames(equations, start_rad, _MOST_STEPS, _LONGEST_STEP_RAD, _SETTLED_RAD, bounds_rad)

    def _links(self, angles_rad: Array, base: Array, free: Sequence[str]) -> list[LinkPose]:
        named, links = dict(zip(self.angles, angles_rad.T)), [LinkPose(base, np.zeros(3), {})]
        for joint, above in zip(self.joints, (self.joints[0], *self.joints)):
            links.append(links[-1].child(joint.pivot_m - above.pivot_m, joint.moves[0], named, free))
        return links[1:]

    def _linearised(self, goals: Sequence[Goal], angles_rad: Array, frames: Array) -> tuple[Array, Array, Array]:
        """The Jacobian (frames, angles, rows), the gaps (frames, rows), and damping for goals out of reach."""
        links = self._links(angles_rad, self.base[frames], self.angles)
        spins = np.array(list(links[-1].twists.values()))[..., :3]
        jacobian, stiffening = np.zeros((*angles_rad.shape, len(goals), 3)), np.zeros(angles_rad.shape)
        gaps = []
        for row, goal in enumerate(goals):
            link, weight = links[goal.link], np.broadcast_to(goal.weight, len(self.base))[frames, None]
            now = rotate(link.rotation, goal.local[frames] if goal.local.ndim > 1 else goal.local)
            now = now + link.head_m if goal.is_point else now
            rates = link.jacobian(now[None], goal.is_point)[:, 0] * weight
            jacobian[:, : len(rates), row] = rates.swapaxes(0, 1)
            gaps.append((goal.target[frames] - now) * weight)
            # A limb stretched towards what it cannot reach would swing to and fro about straight.
            bends = dot(cross(spins[: len(rates)], rates), gaps[-1][None])
            stiffening[:, : len(rates)] += np.maximum(-bends.T, 0) / 2
        return jacobian.reshape(*angles_rad.shape, -1), np.concatenate(gaps, 1), stiffening
