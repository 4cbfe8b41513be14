"""The keys that put bones and poles in place with no scene step."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...core.anim.kinematics import pose
from ...core.anim.motion import Motion
from ...core.maths.rotations import (
    IDENTITY,
    Array,
    angle_between,
    cross,
    dot,
    frame,
    from_axis_angle,
    inverse,
    multiply,
    norm,
    reject,
    rotate,
    slerp,
    unit,
)
from ...core.maths.two_bone import Bend
from ..animation.baking import Track
from ..armature.joints import OBJECT
from .constraints import acting, copied, parent_by
from .target import Rest

_UNSEEN_M = 1e-5
_MOST_OFF_LINE_RAD, _SQUARE_RAD = 1.0, 0.03
_STRAIGHT = 0.04  # the squared sine of the bend below which the limb's plane says little, and would twist it about


@dataclass(frozen=True, eq=False)
class Place:
    """Relative to the object, with the zero pose's axes. Arrays have a row for each frame, or one for all."""

    rotations: Array
    pivot_m: Array  # (3,): any point at rest
    path_m: Array  # where that point goes

    def apply(self, point_m: Array) -> Array:
        return self.path_m + rotate(self.rotations, point_m - self.pivot_m)

    def undo(self, points_m: Array) -> Array:
        return self.pivot_m + rotate(inverse(self.rotations), points_m - self.path_m)

    def rotated(self, rotations: Array, pivot_m: Array) -> Place:
        """With other rotations, and `pivot_m` still where it was."""
        return Place(rotations, pivot_m, self.apply(pivot_m))

    def then(self, outer: Place) -> Place:
        return Place(multiply(outer.rotations, self.rotations), self.pivot_m, outer.apply(self.path_m))

    def towards(self, other: Place, share: float, pivot_m: Array) -> Place:
        if share >= 1 or other is self:
            return other
        path_m = self.apply(pivot_m) * (1 - share) + other.apply(pivot_m) * share
        return Place(slerp(self.rotations, other.rotations, share), pivot_m, path_m)


STILL = Place(IDENTITY[None], np.zeros(3), np.zeros((1, 3)))


def joint_places(motion: Motion) -> dict[int, Place]:
    rotations = motion.rotations.copy()
    rotations[:, OBJECT] = IDENTITY
    paths = {joint: path for joint, path in motion.translations_m.items() if joint != OBJECT}
    joints = [joint for joint, is_end in enumerate(motion.skeleton.is_end) if not is_end]
    now = pose(replace(motion, rotations=rotations, translations_m=paths), joints)
    was = pose(Motion.at_rest(motion.skeleton), joints)
    return {joint: Place(now.rotations[joint], was.positions_m[joint][0], now.positions_m[joint]) for joint in joints}


class Poser:
    """Bones that are not posed stay at rest on whatever carries them: parents, and constraints that act as such."""

    def __init__(self, rest: Rest) -> None:
        self.rest = rest
        self._wanted: dict[str, Place] = {}
        self._rotation_only: set[str] = set()
        self.known: dict[str, Place] = {}  # bones that get no keys, and whose constraints will not be as they are now
        self._places: dict[str, Place] = {}

    def put(self, name: str, place: Place, *, rotation_only: bool = False) -> None:
        self._wanted[name] = place
        (self._rotation_only.add if rotation_only else self._rotation_only.discard)(name)
        self._places.clear()

    def move(self, name: str, rider: str, path_m: Array) -> None:
        """Shift the bone, without turning it on its parent, so that the head of `rider` follows the path."""
        self.put(name, Place(self._base(name).rotations, self.rest.head_m(rider), path_m))

    def place(self, name: str) -> Place:
        if name not in self._places:
            self._places[name] = STILL  # stands in, should the rig have a cycle
            self._places[name] = self._find(name)
        return self._places[name]

    def tracks(self) -> Iterator[Track]:
        for name, place in self._wanted.items():
            posed, base, head_m = self.rest.owner.pose.bones[name], self._base(name), self.rest.head_m(name)
            under = base if posed.bone.use_inherit_rotation else self._outer(name)
            yield Track.of_rotations(
                posed, self.rest.own_rotations(name, multiply(inverse(under.rotations), place.rotations))
            )
            if name not in self._rotation_only and not posed.bone.use_connect:
                shifts_m = base.undo(place.apply(head_m)) - head_m
                if np.abs(shifts_m).max() > _UNSEEN_M:
                    yield Track.of(posed, "location", self.rest.locations(name, shifts_m))

    def _find(self, name: str) -> Place:
        posed, head_m = self.rest.owner.pose.bones[name], self.rest.head_m(name)
        if name in self.known:
            return self.known[name]
        if wanted := self._wanted.get(name):
            pinned = name in self._rotation_only or posed.bone.use_connect
            return self._base(name).rotated(wanted.rotations, head_m) if pinned else wanted
        place = self._base(name)
        if not posed.bone.use_inherit_rotation:
            place = place.rotated(self._outer(name).rotations, head_m)
        for constraint in acting(posed):
            if (leader := copied(constraint)) and constraint.owner_space in ("WORLD", "POSE"):
                goal = self.place(leader)
                if constraint.type == "COPY_ROTATION":
                    goal = place.rotated(goal.rotations, head_m)
                elif constraint.type == "COPY_LOCATION":
                    goal = Place(place.rotations, head_m, goal.apply(head_m))
                place = place.towards(goal, constraint.influence, head_m)
        return place

    def _base(self, name: str) -> Place:
        parent, outer = self.rest.owner.pose.bones[name].parent, self._outer(name)
        if not parent:
            return outer
        return self.place(parent.name) if outer is STILL else self.place(parent.name).then(outer)

    def _outer(self, name: str) -> Place:
        posed: Any = self.rest.owner.pose.bones[name]
        return next((self.place(bone) for one in acting(posed) if (bone := parent_by(one))), STILL)


def pole_path_m(rest: Rest, upper: str, place: Place, tips_m: Array, pole: str, angle_rad: float) -> Array:
    """For a chain whose first bone, `upper`, is to be at `place` while its tip is at `tips_m`.

    Blender turns the chain about the line from root to tip until one direction of its first bone faces the pole:
    the X axis, turned towards Z by the pole angle.
    """
    head_m = rest.head_m(upper)
    roots_m = place.apply(head_m)
    line = unit(tips_m - roots_m)
    facing = rotate(rest.axes(upper), np.array([np.cos(angle_rad), 0, np.sin(angle_rad)]))
    away_m = max(abs((rest.head_m(pole) - head_m) @ facing), norm(tips_m - roots_m).max() / 2)
    return (roots_m + tips_m) / 2 + away_m * unit(reject(rotate(place.rotations, facing), line))


def unfolded(
    upper: Place, lower: Place, root_m: Array, middle_m: Array, tips_m: Array, *, least: bool
) -> tuple[Place, Place]:
    """A start for Blender's solver: the two bones, less bent where the upper one is far off the line to the tip.

    Blender heeds the pole only as it starts, by an axis of the upper bone, which would then lie along that line.
    With `least`, only where it nearly does: the solver goes astray if it has far to go with a locked bone.
    """
    roots_m, middles_m = upper.apply(root_m), upper.apply(middle_m)
    first, second, line = middles_m - roots_m, tips_m - middles_m, tips_m - roots_m
    off_rad, normal = angle_between(first, line), unit(cross(first, line))
    wanted_rad = np.minimum(off_rad, _MOST_OFF_LINE_RAD)
    if least:
        past_rad = off_rad - np.pi / 2
        wanted_rad = np.where(np.abs(past_rad) < _SQUARE_RAD, np.pi / 2 + np.copysign(_SQUARE_RAD, past_rad), off_rad)
    flexion_rad = wanted_rad + np.arcsin(np.clip(norm(first) * np.sin(wanted_rad) / norm(second), -1, 1))
    opening_rad = np.where(off_rad != wanted_rad, flexion_rad - angle_between(first, second), 0.0)
    upper = upper.rotated(multiply(from_axis_angle(normal, off_rad - wanted_rad), upper.rotations), root_m)
    rotations = multiply(from_axis_angle(normal, off_rad - wanted_rad + opening_rad), lower.rotations)
    return upper, upper.rotated(rotations, middle_m)


def hinged(upper: Place, lower: Place, heads_m: Array, hinge: Array) -> Place:
    """The upper bone's place if the limb bends about `hinge` alone, with its three joints where they are.

    `heads_m` holds the joints at rest. A capture's knee also twists, which a rig's IK cannot.
    """
    root_m, middle_m, end_m = heads_m
    hinge = hinge if cross(middle_m - root_m, end_m - middle_m) @ hinge >= 0 else -hinge
    now = upper.apply(root_m), lower.apply(middle_m), lower.apply(end_m)
    bend = Bend.of(root_m, middle_m, end_m, hinge)
    flex = from_axis_angle(hinge, bend.flexion_for(norm(now[2] - now[0])) - bend.flexion_rad)
    bent = _axes(root_m, middle_m, middle_m + rotate(flex, end_m - middle_m), hinge)
    return upper.rotated(multiply(_axes(*now, rotate(upper.rotations, hinge)), inverse(bent)), root_m)


def _axes(root_m: Array, middle_m: Array, end_m: Array, usual: Array) -> Array:
    seen = cross(unit(middle_m - root_m), unit(end_m - middle_m))
    return frame(end_m - root_m, _STRAIGHT * usual + seen * np.maximum(dot(seen, usual), 0)[:, None])
