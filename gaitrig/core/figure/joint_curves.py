"""One joint's angles, stance and errors over a take, for plotting (thesis 4.5.5)."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..body.parts import SIDES
from ..errors import GaitRigError
from ..gait.contacts import Contact, contact_mask, of_ground
from ..maths.rotations import Array
from ..maths.signals import runs
from .anatomy import side_of
from .figure import Angles, Figure
from .joint import excess_rad, near_range

_LEAST_EXCESS_RAD = np.radians(0.05)


class Outside(NamedTuple):
    """A stretch of frames in which an angle is outside its range. Frames count from 0."""

    angle: str
    first: int
    last: int
    worst_rad: float  # the angle itself, where it is furthest out


@dataclass(frozen=True, eq=False)
class JointCurves:
    joint: str
    names: tuple[str, ...]
    angles_rad: Array  # (frames, names)
    ranges_rad: Array  # (names, 2)
    stance: Mapping[str, Array]  # "left" or "right" -> (frames,): the joint's own side, or both for one in the middle
    error_rad: Array | None  # (frames,): the part of the captured rotation that the joint cannot make
    correction_rad: Array | None  # (frames, names): the angles less those of the decomposition

    @cached_property
    def excess_rad(self) -> Array:
        """(frames, names): how far each angle is outside its range. Whole turns do not count."""
        excess = excess_rad(near_range(self.angles_rad, self.ranges_rad), self.ranges_rad)
        return np.where(excess >= _LEAST_EXCESS_RAD, excess, 0.0)

    @cached_property
    def outside(self) -> tuple[Outside, ...]:
        """In order of time."""
        found = [
            Outside(name, start, stop - 1, float(angle[start + excess[start:stop].argmax()]))
            for name, angle, excess in zip(self.names, self.angles_rad.T, self.excess_rad.T)
            for start, stop in runs(excess > 0)
        ]
        return tuple(sorted(found, key=lambda one: one.first))

    def beyond_rad(self, stretch: Outside) -> float:
        """How far outside it gets."""
        return float(self.excess_rad[stretch.first : stretch.last + 1, self.names.index(stretch.angle)].max())


def joint_curves(
    figure: Figure,
    joint: str,
    angles: Angles,
    contacts: Iterable[Contact],
    decomposed: Angles | None = None,
    error_rad: Array | None = None,
) -> JointCurves:
    """`contacts` are timed from the first frame of `angles`; `decomposed` are the angles before correction."""
    if joint not in figure.joints:
        raise GaitRigError(f"the figure has no joint {joint!r}", f"Choose one of {', '.join(figure.joints)}")
    own = figure.joints[joint]
    down = contact_mask(of_ground(contacts), angles.frames, angles.frame_time_s)
    stance = {side: mask for side, mask in zip(SIDES, down.T) if side_of(joint) in ("", f"{side}_")}
    values = angles.of(own.angles)
    correction = None if decomposed is None else values - decomposed.of(own.angles)
    return JointCurves(joint, own.angles, values, own.ranges_rad, stance, error_rad, correction)
