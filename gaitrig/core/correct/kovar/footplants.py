"""What the method is told, frame by frame: which heels and balls are planted, and on what."""

from __future__ import annotations

from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import ArrayLike

from ...errors import GaitRigError, is_finite
from ...maths.rotations import UP, Array


@dataclass(frozen=True, eq=False)
class Footplants:
    """The second axis is (left, right)."""

    held: Array  # (frames, 2, 2): whether heel and ball are planted
    floor_m: Array  # (frames, 2, 3): the ground's height under heel, ball and tip
    normals: Array  # (frames, 2, 3)
    steps_m: Array  # (frames, 2, 2, 2): how far a planted heel and ball are to have moved since the frame before
    shift_m: Array  # (frames, 2, 3): from where the method would put a plant to where it is wanted

    @classmethod
    def on_floor(cls, held: ArrayLike, height_m: float = 0.0) -> Footplants:
        """On a level floor. `held` is `[[left heel, left ball], [right heel, right ball]]`, or one such a frame."""
        remedy = "Give [[left heel, left ball], [right heel, right ball]] for each frame, each True or False"
        try:
            given = np.array(held, ndmin=3)
        except ValueError:
            raise GaitRigError("the rows of the contact flags differ in length", remedy) from None
        if given.shape[1:] != (2, 2):
            raise GaitRigError(f"the contact flags have the shape {np.shape(held)}", remedy)
        if given.dtype.kind not in "biuf" or np.isnan(given).any():
            raise GaitRigError("a contact flag is neither true nor false", remedy)
        if not is_finite(height_m):
            raise GaitRigError(f"the floor's height is {height_m!r}", "Give it in metres")
        flags = given.astype(bool)
        each = len(flags), 2
        floor_m, normals = np.full((*each, 3), float(height_m)), np.tile(UP, (*each, 1))
        return cls(flags, floor_m, normals, np.zeros((*each, 2, 2)), np.zeros((*each, 3)))

    @property
    def frames(self) -> int:
        return len(self.held)

    def take(self, frames: slice) -> Footplants:
        return Footplants(*(getattr(self, one.name)[frames] for one in fields(self)))

    def then(self, later: Footplants) -> Footplants:
        return Footplants(
            *(np.concatenate([getattr(self, one.name), getattr(later, one.name)]) for one in fields(self))
        )

    def ground_m(self, side: int, captured_m: Array, moved_m: Array) -> Array:
        """(frames, points): the ground's height under the first points of a sole, once they have been moved."""
        normals, points = self.normals[:, side, None], moved_m.shape[1]
        downhill = ((moved_m[..., :2] - captured_m[:, :points, :2]) * normals[..., :2]).sum(-1) / normals[..., 2]
        return self.floor_m[:, side, :points] - downhill
