"""A character's meshes at rest, and the joints that move them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..maths.rotations import Array


@dataclass(frozen=True, eq=False)
class Skin:
    """In metres, with the zero pose's axes. Bones go by name, so it holds for any skeleton made of them."""

    points_m: Array  # (vertices, 3)
    triangles: Array  # (triangles, 3) vertices
    meshes: Array  # (vertices,): the number of the mesh that each belongs to
    bones: tuple[str, ...]
    heads_m: Array  # (bones, 3), from the same origin as the points
    influences: Array  # (vertices, most) bones, the strongest first
    weights: Array  # (vertices, most); each row sums to 1

    @property
    def owners(self) -> Array:
        """(vertices,): the bone that moves each most."""
        return self.influences[:, 0]

    @cached_property
    def loads(self) -> dict[str, float]:
        """How many vertices' worth of weight each bone that moves skin has."""
        sums = np.bincount(self.influences.ravel(), self.weights.ravel(), len(self.bones))
        return {name: float(load) for name, load in zip(self.bones, sums) if load > 0}

    def renamed(self, names: Mapping[str, str]) -> Skin:
        """Bones that get one name become one bone, with the head of whichever had that name already."""
        new = [names.get(name, name) for name in self.bones]
        if tuple(new) == self.bones:
            return self
        heads = dict(zip(new, range(len(new)))) | {name: at for at, name in enumerate(new) if name == self.bones[at]}
        numbers = {name: number for number, name in enumerate(heads)}
        influences = np.array([numbers[name] for name in new])[self.influences]
        return replace(self, bones=tuple(heads), heads_m=self.heads_m[list(heads.values())], influences=influences)
