"""The keys that put chosen bones of a constrained rig in their places, without stepping the scene."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from ...core.maths.rotations import Array, inverse, multiply
from .constraints import acting, carrier, copied
from .places import STILL, Place
from .rest import Rest
from .tracks import Track

_UNSEEN_M = 1e-5


class Poser:
    """Bones that are not posed stay at rest on whatever carries them: parents, and constraints that act as such."""

    def __init__(self, rest: Rest) -> None:
        self.rest = rest
        self._wanted: dict[str, Place] = {}
        self._turn_only: set[str] = set()
        self._places: dict[str, Place] = {}

    def put(self, name: str, place: Place, *, turn_only: bool = False) -> None:
        self._wanted[name] = place
        (self._turn_only.add if turn_only else self._turn_only.discard)(name)
        self._places.clear()

    def move(self, name: str, rider: str, path_m: Array) -> None:
        """Shift the bone, without turning it on its parent, so that the head of `rider` follows the path."""
        self.put(name, Place(self._base(name).turns, self.rest.head_m(rider), path_m))

    def place(self, name: str) -> Place:
        if name not in self._places:
            self._places[name] = STILL  # stands in, should the rig have a cycle
            self._places[name] = self._find(name)
        return self._places[name]

    def tracks(self) -> Iterator[Track]:
        for name, place in self._wanted.items():
            posed, base, head_m = self.rest.owner.pose.bones[name], self._base(name), self.rest.head_m(name)
            under = base if posed.bone.use_inherit_rotation else self._carrier(name)
            yield Track.turning(posed, self.rest.own_turns(name, multiply(inverse(under.turns), place.turns)))
            if name not in self._turn_only and not posed.bone.use_connect:
                shifts_m = base.undo(place.carry(head_m)) - head_m
                if np.abs(shifts_m).max() > _UNSEEN_M:
                    yield Track.of(posed, "location", self.rest.locations(name, shifts_m))

    def _find(self, name: str) -> Place:
        posed, head_m = self.rest.owner.pose.bones[name], self.rest.head_m(name)
        if wanted := self._wanted.get(name):
            pinned = name in self._turn_only or posed.bone.use_connect
            return self._base(name).turned(wanted.turns, head_m) if pinned else wanted
        place = self._base(name)
        if not posed.bone.use_inherit_rotation:
            place = place.turned(self._carrier(name).turns, head_m)
        for constraint in acting(posed):
            if (leader := copied(constraint)) and constraint.owner_space in ("WORLD", "POSE"):
                goal = self.place(leader)
                if constraint.type == "COPY_ROTATION":
                    goal = place.turned(goal.turns, head_m)
                elif constraint.type == "COPY_LOCATION":
                    goal = Place(place.turns, head_m, goal.carry(head_m))
                place = place.towards(goal, constraint.influence, head_m)
        return place

    def _base(self, name: str) -> Place:
        parent, outer = self.rest.owner.pose.bones[name].parent, self._carrier(name)
        if not parent:
            return outer
        return self.place(parent.name) if outer is STILL else self.place(parent.name).then(outer)

    def _carrier(self, name: str) -> Place:
        posed: Any = self.rest.owner.pose.bones[name]
        return next((self.place(bone) for one in acting(posed) if (bone := carrier(one))), STILL)
