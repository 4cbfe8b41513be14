"""Inverse kinematics for a chain of any length that keeps the way it folds. All values are in the world."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .rotations import Array, between, dot, from_rotvec, multiply, norm, rotate, to_rotvec, unit

_LEAN_RAD = 0.05  # a straight joint bends its usual way, as if it were bent so far already
_NUDGE_RAD = 1e-3
_FLEXIONS_RAD = np.radians(np.linspace(0, 170, 18))


@dataclass(frozen=True, eq=False)
class Fold:
    """As `two_bone.Bend`. Each joint takes a share of any added flexion by how far it is bent, so none flips."""

    flexion_rad: Array  # about that of the joint that is bent most
    bones_m: Array  # (frames, bones, 3)
    shares: Array  # (frames, bones - 1, 3): each joint's rotation vector for one radian more

    @classmethod
    def of(cls, joints_m: Array, hinges: Array) -> Fold:
        """`hinges` (frames, joints - 2, 3) are the axes about which the inner joints usually flex; zero for none."""
        bones_m = np.diff(joints_m, axis=1)
        bends = to_rotvec(between(bones_m[:, :-1], bones_m[:, 1:]))
        bends = bends + hinges * (_LEAN_RAD - np.minimum(dot(bends, unit(hinges)), 0))[..., None]
        most_rad = (norm(bends) ** 4).sum(1) ** 0.25 + 1e-9
        return cls(np.maximum(most_rad - _LEAN_RAD, 0), bones_m, bends / most_rad[:, None, None])

    def take(self, frames: Array) -> Fold:
        return Fold(self.flexion_rad[frames], self.bones_m[frames], self.shares[frames])

    def span_m(self, flexion_rad: Array) -> Array:
        return norm(self._reach_m(self._flexes(flexion_rad)))

    def slope_m_rad(self, flexion_rad: Array) -> Array:
        return (self.span_m(flexion_rad + _NUDGE_RAD) - self.span_m(flexion_rad - _NUDGE_RAD)) / (2 * _NUDGE_RAD)

    def flexion_for(self, span_m: Array) -> Array:
        """The least flexion that comes nearest to `span_m`."""
        spans_m = np.minimum.accumulate([self.span_m(0 * span_m + one) for one in _FLEXIONS_RAD])
        shares = np.clip((spans_m[:-1] - span_m) / np.maximum(spans_m[:-1] - spans_m[1:], 1e-12), 0, 1)
        return np.diff(_FLEXIONS_RAD) @ shares

    def rotations(self, flexion_rad: Array, reach_m: Array) -> list[Array]:
        """To put before each bone's rotation, so that the chain bends so far and points along `reach_m`."""
        flexes = self._flexes(flexion_rad)
        rotations = [between(self._reach_m(flexes), reach_m)]
        for flex in flexes.swapaxes(0, 1):
            rotations.append(multiply(rotations[-1], flex))
        return rotations

    def _flexes(self, flexion_rad: Array) -> Array:
        return from_rotvec(self.shares * (flexion_rad - self.flexion_rad)[:, None, None])

    def _reach_m(self, flexes: Array) -> Array:
        reach_m = self.bones_m[:, -1]
        for joint in reversed(range(flexes.shape[1])):
            reach_m = self.bones_m[:, joint] + rotate(flexes[:, joint], reach_m)
        return reach_m
