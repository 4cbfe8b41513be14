"""Angles in closed form. One rotation has several sets of them, of which a joint's range holds one."""

from __future__ import annotations

import numpy as np

from ..maths.rotations import Array, about, cross, dot, inverse, multiply, reject, rotate, to_rotvec, wrapped


def twist_rad(rotations: Array, axis: Array) -> Array:
    sign = np.where(rotations[..., 0] < 0, -1.0, 1.0)
    return 2 * np.arctan2(sign * (rotations[..., 1:] @ axis), sign * rotations[..., 0])


def swing_and_twist(rotations: Array, axes: Array) -> Array:
    """One turn about an axis in the plane of the first two, and then one about the third."""
    normal = cross(axes[0], axes[1])
    real, vector = rotations[:, :1], rotations[:, 1:]
    twist = 2 * np.arctan2(vector @ normal, (real * axes[2] + cross(vector, axes[2])) @ normal)
    swing = to_rotvec(multiply(rotations, about(axes[2], -twist)))
    return np.column_stack([swing @ np.linalg.pinv(axes[:2]), np.unwrap(wrapped(twist))])


def about_three(rotations: Array, axes: Array) -> list[Array]:
    """Both sets of angles about three unit axes, square or not. The set that holds the zero pose comes first."""
    first, second, last = axes
    reached = rotate(rotations, last)
    # Only the middle turn changes the angle between the first axis and the last.
    cos, sin = first @ reject(last, second), first @ cross(second, last)
    share = (reached @ first - (first @ second) * (second @ last)) / np.hypot(cos, sin)
    found = []
    for sign in (1, -1) if sin < 0 else (-1, 1):
        middle = np.arctan2(sin, cos) + sign * np.arccos(np.clip(share, -1, 1))
        was, now = reject(rotate(about(second, middle), last), first), reject(reached, first)
        outer = np.arctan2(cross(was, now) @ first, dot(was, now))
        rest = multiply(inverse(multiply(about(first, outer), about(second, middle))), rotations)
        found.append(np.column_stack([outer, middle, twist_rad(rest, last)]))
    return found


def near_range(angles_rad: Array, ranges_rad: Array) -> Array:
    """Less the whole turns that keep each angle from the middle of its range."""
    return angles_rad - 2 * np.pi * np.round((angles_rad - ranges_rad.mean(1)) / (2 * np.pi))


def excess_rad(angles_rad: Array, ranges_rad: Array) -> Array:
    """How far each angle is outside its range; negative inside."""
    return np.maximum(ranges_rad[:, 0] - angles_rad, angles_rad - ranges_rad[:, 1])
