"""Damped inverse-Jacobian IK for a chain of joints (thesis appendix A), on all frames at once."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..maths.rotations import Array, cross, multiply, rotate
from .joint import Joint

_MOST_STEPS = 20
_SETTLED_RAD = 2e-5
_LONGEST_STEP_RAD = 0.3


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

    def split(self, angles_rad: Array) -> list[Array]:
        return np.split(angles_rad, np.cumsum([len(joint.angles) for joint in self.joints])[:-1], axis=1)

    def pose(self, angles_rad: Array, frames: Array | slice = slice(None)) -> tuple[list[Array], list[Array]]:
        """The world rotations of the base and of each link, and each link's place."""
        rotations, places, place = [self.base[frames]], [], np.zeros(3)
        for joint, above, own in zip(self.joints, (self.joints[0], *self.joints), self.split(angles_rad)):
            rotation, slide_m = joint.transform(own)
            place = place + rotate(rotations[-1], joint.pivot_m - above.pivot_m + slide_m)
            places.append(place)
            rotations.append(multiply(rotations[-1], rotation))
        return rotations, places

    def solve(self, goals: Sequence[Goal], start_rad: Array, damping_m_rad: Array, bounds_rad: Array) -> Array:
        """The angles, within `bounds_rad` (2, frames, angles), that best meet the goals and stay near the start.

        Damping pulls towards the start and not towards the last step. The answer is then a smooth function of the
        goals, however many steps a frame took, so no limb pops where it is nearly straight.
        """
        angles, todo = np.clip(start_rad, *bounds_rad), np.arange(len(start_rad))
        pull = damping_m_rad**2
        for number in range(_MOST_STEPS):
            now, (low, high) = angles[todo], bounds_rad[:, todo]
            jacobian, gaps, stiffening = self._linearised(goals, now, todo)
            downhill = (jacobian @ gaps[..., None])[..., 0] + pull * (start_rad[todo] - now)
            held = ((now <= low) & (downhill < 0)) | ((now >= high) & (downhill > 0))
            normal = jacobian @ jacobian.swapaxes(1, 2)
            extra = pull * (1 + 2.0 ** (number - 10)) + stiffening + 1e6 * held
            step = np.linalg.solve(normal + extra[:, None] * np.eye(len(pull)), downhill[..., None])[..., 0]
            step /= np.maximum(np.abs(step).max(1, keepdims=True) / _LONGEST_STEP_RAD, 1)
            angles[todo] = np.clip(now + step, low, high)
            if not (todo := todo[np.abs(angles[todo] - now).max(1) > _SETTLED_RAD]).size:
                break
        return angles

    def _linearised(self, goals: Sequence[Goal], angles_rad: Array, frames: Array) -> tuple[Array, Array, Array]:
        """The Jacobian (frames, angles, rows), the gaps (frames, rows), and damping for goals out of reach."""
        rotations, places = self.pose(angles_rad, frames)
        rates = [
            [rotate(above[:, None], rate) for rate in joint.derivatives(own)]
            for joint, above, own in zip(self.joints, rotations, self.split(angles_rad))
        ]
        blocks, gaps, stiffening = [], [], np.zeros(angles_rad.shape)
        for goal in goals:
            weight = np.broadcast_to(goal.weight, len(self.base))[frames, None]
            now = rotate(rotations[goal.link + 1], goal.local[frames] if goal.local.ndim > 1 else goal.local)
            now = now + places[goal.link] if goal.is_point else now
            moves = [
                cross(spin, (now - place)[:, None]) + slide if goal.is_point else cross(spin, now[:, None])
                for (spin, slide), place in zip(rates, places)
            ]
            block = np.concatenate([move * (link <= goal.link) for link, move in enumerate(moves)], 1)
            blocks.append(block * weight[..., None])
            gaps.append((goal.target[frames] - now) * weight)
            # A limb stretched towards what it cannot reach would swing to and fro about straight.
            bends = cross(np.concatenate([spin for spin, _ in rates], 1), blocks[-1])
            stiffening += np.maximum(-(bends @ gaps[-1][..., None])[..., 0], 0) / 2
        return np.concatenate(blocks, 2), np.concatenate(gaps, 1), stiffening
