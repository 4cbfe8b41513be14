"""The one interface to every joint model (thesis 4.5.2), and the closed forms that start its decomposition."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..maths.euler import to_euler
from ..maths.gauss_newton import solve_frames
from ..maths.rotations import (
    Array,
    cross,
    dot,
    frame,
    from_axis_angle,
    inverse,
    multiply,
    norm,
    reject,
    rotate,
    to_rotvec,
    twist_rad,
    unit,
    wrapped,
)
from .design import JointDesign
from .moves import Move, Named, evaluate, slopes

_MOST_STEPS = 30
_SETTLED_RAD = 1e-7
_LONGEST_STEP_RAD = 0.5
_DAMPING = 0.5
_ALL_ROUND_RAD = 2 * np.pi - 1e-5


@dataclass(frozen=True, eq=False)
class Joint:
    """Angles are `(..., len(angles))` in radians. Transforms are in the frame of the first link's parent.

    `others` gives the angles of other joints that this one `follows`; without it they are zero.
    """

    name: str
    design: JointDesign
    angles: tuple[str, ...]
    moves: tuple[Move, ...]  # a chain of links; a column has many
    pivot_m: Array  # with all angles zero, in the figure

    @cached_property
    def follows(self) -> tuple[str, ...]:
        terms = (term for move in self.moves for polynomial in move.rotvecs for term in polynomial)
        return tuple(dict.fromkeys(term.angle for term in terms if term.power and term.angle not in self.angles))

    @property
    def ranges_rad(self) -> Array:
        """(angles, 2): the least and the greatest."""
        return np.array(self.design.ranges_rad[: len(self.angles)]).reshape(-1, 2)

    def transform(self, angles_rad: Array, others: Named | None = None) -> tuple[Array, Array]:
        """The last link's rotation, and how far the pivot slides."""
        named, shape = self._named(angles_rad, others), angles_rad.shape[:-1]
        total = self.moves[0].rotation(named, shape)
        for move in self.moves[1:]:
            total = multiply(total, move.rotation(named, shape))
        return total, evaluate(self.moves[0].slide_m, named, shape)

    def derivatives(self, angles_rad: Array, others: Named | None = None) -> tuple[Array, Array]:
        """Both `(..., angles, 3)`: the angular velocity and the pivot's velocity for a unit rate of each angle."""
        named, shape = self._named(angles_rad, others), angles_rad.shape[:-1]
        return self._spins(named, shape)[1], slopes(self.moves[0].slide_m, named, shape, self.angles)

    def axes(self, angles_rad: Array, others: Named | None = None) -> Array:
        """`(..., angles, 3)`: the axis that each angle rotates about in this pose."""
        return unit(self.derivatives(angles_rad, others)[0])

    def pivots_m(self, angles_rad: Array, others: Named | None = None) -> Array:
        """`(..., angles, 3)`: the point of each such axis that is nearest the link, from `pivot_m`."""
        spins, slides = self.derivatives(angles_rad, others)
        off_centre = cross(spins, slides) / np.maximum(dot(spins, spins), 1e-12)[..., None]
        return self.transform(angles_rad, others)[1][..., None, :] + off_centre

    def decompose(
        self, rotations: Array, others: Named | None = None, near_rad: Array | None = None
    ) -> tuple[Array, Array]:
        """For `(frames, 4)`, the nearest angles and the residual that must follow them to give the rotation.

        The residual's angle is the thesis's decomposition error. The search starts from `near_rad`, if given.
        """
        angles = self._refined(self._first_guess(rotations) if near_rad is None else near_rad, rotations, others)
        # An angle with an unlimited range keeps its whole revolutions.
        if near_rad is None and self.design.kind != "spine" and np.ptp(self.ranges_rad, axis=1).max() < _ALL_ROUND_RAD:
            angles = self._in_range(angles, rotations, others)
        return angles, multiply(rotations, inverse(self.transform(angles, others)[0]))

    def _refined(self, guess: Array, rotations: Array, others: Named | None) -> Array:
        def equations(angles: Array, frames: Array, _: int) -> tuple[Array, Array]:
            their = others and {name: others[name][frames] for name in self.follows}
            reached, spins = self._spins(self._named(angles, their), frames.shape)
            gap = to_rotvec(multiply(rotations[frames], inverse(reached)))
            # Three oblique axes cannot reach every rotation, and come into one plane where they stop.
            damping = 1e-9 + _DAMPING * norm(gap)[:, None, None] * (len(self.angles) == 3 and len(self.moves) == 1)
            return spins @ spins.swapaxes(1, 2) + damping * np.eye(len(self.angles)), (spins @ gap[..., None])[..., 0]

        return solve_frames(equations, guess, _MOST_STEPS, _LONGEST_STEP_RAD, _SETTLED_RAD)

    def _in_range(self, angles: Array, rotations: Array, others: Named | None) -> Array:
        """Frames that have equivalent angles in range take them; the others go on from the last such frame."""
        ranges, is_ball = self.ranges_rad, self.design.kind == "ball"
        inside = excess_rad(angles, ranges).max(1) <= _SETTLED_RAD
        stray, moved = np.flatnonzero(~inside), angles.copy()
        if is_ball:
            guesses = about_three(rotations[stray], unit(np.array(self.design.axes)))
            options = [near_range(self._refined(guess, rotations[stray], None), ranges) for guess in guesses]
        else:
            options = [near_range(angles[stray], ranges)]
            if self.design.kind == "swing":  # only its twist comes round
                options[0][:, :2] = angles[stray, :2]
        for option in options:
            fits = excess_rad(option, ranges).max(1) <= _SETTLED_RAD
            moved[stray[fits]], inside[stray[fits]] = option[fits], True
        if not inside[stray].any():
            return angles
        last = np.maximum.accumulate(np.where(inside, np.arange(len(angles)), inside.argmax()))
        since = angles - angles[last]
        if is_ball:  # in the other set of angles, the middle one runs backwards
            since[np.cos(moved[last, 0] - angles[last, 0]) < 0, 1] *= -1
        moved = moved[last] + since
        if is_ball:
            gaps = [wrapped(option - moved[stray]) for option in options]
            moved[stray] += np.where(norm(gaps[0])[:, None] <= norm(gaps[1])[:, None], *gaps)
        return self._refined(moved, rotations, others)

    def _named(self, angles_rad: Array, others: Named | None) -> dict[str, Array]:
        followed = {name: others[name] if others else np.zeros(angles_rad.shape[:-1]) for name in self.follows}
        return followed | {name: angles_rad[..., column] for column, name in enumerate(self.angles)}

    def _spins(self, named: Named, shape: tuple[int, ...]) -> tuple[Array, Array]:
        total, spins = self.moves[0].spins(named, shape, self.angles)
        for move in self.moves[1:]:
            own, more = move.spins(named, shape, self.angles)
            total, spins = multiply(total, own), spins + rotate(total[..., None, :], more)
        return total, spins

    def _first_guess(self, rotations: Array) -> Array:
        """With no jumps from frame to frame."""
        count = len(self.angles)
        axes = unit(np.array(self.design.axes[:count]))
        if count == 3 and self.design.kind == "swing":
            return swing_and_twist(rotations, axes)
        if count == 1:
            return np.unwrap(twist_rad(rotations, axes[0]))[:, None]
        if self.design.kind == "spine":
            return to_rotvec(rotations) @ np.linalg.pinv(axes)
        basis = frame(axes[0], axes[1])
        signs = np.array([1.0, 1.0, np.copysign(1.0, axes[-1] @ cross(axes[0], axes[1]))])
        local = multiply(inverse(basis), multiply(rotations, basis))
        near = None if count == 3 else np.zeros((len(rotations), 3))
        square = (to_euler(local, (0, 1, 2), near) * signs)[:, :count]
        if count == 2 or abs(np.linalg.det(axes)) > 1 - 1e-12:
            return square
        return square + wrapped(np.where(np.cos(square[:, 1:2]) >= 0, *about_three(rotations, axes)) - square)


def swing_and_twist(rotations: Array, axes: Array) -> Array:
    """One rotation about an axis in the plane of the first two, and then one about the third."""
    normal = cross(axes[0], axes[1])
    real, vector = rotations[:, :1], rotations[:, 1:]
    twist = 2 * np.arctan2(vector @ normal, (real * axes[2] + cross(vector, axes[2])) @ normal)
    swing = to_rotvec(multiply(rotations, from_axis_angle(axes[2], -twist)))
    return np.column_stack([swing @ np.linalg.pinv(axes[:2]), np.unwrap(wrapped(twist))])


def about_three(rotations: Array, axes: Array) -> list[Array]:
    """Both sets of angles about three unit axes, square or not. The set that holds the zero pose comes first."""
    first, second, last = axes
    reached = rotate(rotations, last)
    # Only the middle rotation changes the angle between the first axis and the last.
    cos, sin = first @ reject(last, second), first @ cross(second, last)
    share = (reached @ first - (first @ second) * (second @ last)) / np.hypot(cos, sin)
    found = []
    for sign in (1, -1) if sin < 0 else (-1, 1):
        middle = np.arctan2(sin, cos) + sign * np.arccos(np.clip(share, -1, 1))
        was, now = reject(rotate(from_axis_angle(second, middle), last), first), reject(reached, first)
        outer = np.arctan2(cross(was, now) @ first, dot(was, now))
        rest = multiply(inverse(multiply(from_axis_angle(first, outer), from_axis_angle(second, middle))), rotations)
        found.append(np.column_stack([outer, middle, twist_rad(rest, last)]))
    return found


def near_range(angles_rad: Array, ranges_rad: Array) -> Array:
    """Less the whole revolutions that keep each angle from the middle of its range."""
    return angles_rad - 2 * np.pi * np.round((angles_rad - ranges_rad.mean(1)) / (2 * np.pi))


def excess_rad(angles_rad: Array, ranges_rad: Array) -> Array:
    """How far each angle is outside its range; negative inside."""
    return np.maximum(ranges_rad[:, 0] - angles_rad, angles_rad - ranges_rad[:, 1])
