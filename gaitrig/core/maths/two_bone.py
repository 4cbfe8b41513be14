"""Closed-form inverse kinematics for two bones that meet at a hinge. All values are in the world."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .rotations import Array, between, cross, dot, from_axis_angle, multiply, norm, reject, rotate


@dataclass(frozen=True, eq=False)
class Bend:
    """How a limb's span follows its flexion: span² = base + swing · cos(flexion)."""

    flexion_rad: Array  # as it is now; negative when overstretched
    base_m2: Array
    swing_m2: Array

    @classmethod
    def of(cls, root_m: Array, middle_m: Array, end_m: Array, hinge: Array) -> Bend:
        upper, lower = middle_m - root_m, end_m - middle_m
        flat_upper, flat_lower = reject(upper, hinge), reject(lower, hinge)
        flexion = np.arctan2(dot(cross(flat_upper, flat_lower), hinge), dot(flat_upper, flat_lower))
        base = dot(upper, upper) + dot(lower, lower) + 2 * dot(upper, hinge) * dot(lower, hinge)
        return cls(flexion, base, 2 * norm(flat_upper) * norm(flat_lower))

    def take(self, frames: Array) -> Bend:
        return Bend(self.flexion_rad[frames], self.base_m2[frames], self.swing_m2[frames])

    def span_m(self, flexion_rad: Array) -> Array:
        return np.sqrt(np.maximum(self.base_m2 + self.swing_m2 * np.cos(flexion_rad), 1e-12))

    def slope_m_rad(self, flexion_rad: Array) -> Array:
        return -self.swing_m2 * np.sin(flexion_rad) / (2 * self.span_m(flexion_rad))

    def flexion_for(self, span_m: Array) -> Array:
        """The flexion that comes nearest to `span_m`."""
        return np.arccos(np.clip((span_m**2 - self.base_m2) / np.maximum(self.swing_m2, 1e-12), -1, 1))


def solve_two_bone(
    root_m: Array, middle_m: Array, end_m: Array, target_m: Array, hinge: Array, flexion_rad: Array | None = None
) -> tuple[Array, Array]:
    """The rotations, to put before the upper and the lower bone's rotations, that bring the end to the target.

    Flexion is positive about the unit `hinge`. A target out of reach gets a straight limb that points at it.
    With `flexion_rad` the limb bends so far and points at the target.
    """
    bend = Bend.of(root_m, middle_m, end_m, hinge)
    if flexion_rad is None:
        flexion_rad = bend.flexion_for(norm(target_m - root_m))
    flex = from_axis_angle(hinge, flexion_rad - bend.flexion_rad)
    aim = between(middle_m - root_m + rotate(flex, end_m - middle_m), target_m - root_m)
    return aim, multiply(aim, flex)
