"""The room that a body takes up: patches of points that can touch, and convex hulls that they must stay out of."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np

from ..anim.kinematics import Pose, pose
from ..anim.motion import Motion
from ..maths.rotations import Array, from_rotvec, norm, rotate, to_matrix, unit
from .parts import SIDES

AXIAL = "pelvis", "trunk", "head"  # the segments that belong to no limb
_PLANES = 64
_ERROR_M = 0.003  # of a patch's outline against the skin's
_LEAST_POINTS, _MOST_POINTS = 20, 96
_PAST_M = 0.01
# Models are square and symmetric. Seen along their own axes many points tie, and the last bit would choose among them.
_ASKEW = from_rotvec(np.array([0.013, 0.021, 0.034]))


@cache
def directions(count: int) -> Array:
    """(count + 6, 3): the axes, and so many more, spread evenly."""
    height = 1 - (2 * np.arange(count) + 1) / count
    around = np.pi * (3 - 5**0.5) * np.arange(count)
    ring = np.sqrt(1 - height**2)
    return np.concatenate([np.eye(3), -np.eye(3), np.stack([ring * np.cos(around), ring * np.sin(around), height], 1)])


@dataclass(frozen=True, eq=False)
class Cloud:
    """Balls in the zero pose, each skinned to some joints. A vertex is a ball with no radius."""

    points_m: Array  # (points, 3)
    radii_m: Array
    joints: Array  # (points, influences)
    weights: Array

    def __len__(self) -> int:
        return len(self.points_m)

    def take(self, chosen: Array) -> Cloud:
        return Cloud(*(values[chosen] for values in vars(self).values()))

    def outline(self, size: float, least: int = _LEAST_POINTS) -> Cloud:
        """A few points that reach as far in every direction, and some more spread between them."""
        if len(self) <= least:
            return self
        ways = rotate(_ASKEW, directions(250))
        extremes = np.unique((ways.astype(np.float32) @ self.points_m.T.astype(np.float32)).argmax(1))
        reaches_m = ways @ self.points_m[extremes].T
        chosen: list[int] = []
        favours = 1 + 0.01 * (np.arange(len(ways)) * 0.618 % 1)  # opposite ways tie
        wanted_m, had_m = reaches_m.max(1), reaches_m.min(1)
        while len(chosen) < _MOST_POINTS and (short_m := wanted_m - had_m).max() > _ERROR_M * size:
            best = reaches_m[(short_m * favours).argmax()].argmax()
            chosen.append(extremes[best])
            had_m = np.maximum(had_m, reaches_m[:, best])
        chosen, points_m = chosen or [0], self.points_m + np.roll(self.points_m, 1, 1) * _ASKEW[1:]
        points_m = np.asfortranarray(points_m)  # each axis in one piece, where NumPy is several times quicker
        away_m = np.min([norm(points_m - points_m[one]) for one in chosen], 0)
        for _ in range(max(least - len(chosen), least // 3)):
            chosen.append(int(away_m.argmax()))
            away_m = np.minimum(away_m, norm(points_m - points_m[chosen[-1]]))
        return self.take(np.array(chosen))


@dataclass(frozen=True, eq=False)
class Patch:
    """Some points of the body that move nearly as one."""

    joint: int  # that carries it
    joints: tuple[int, ...]  # all that move its points
    skinning: Array  # (4 * joints, points): from their 3 by 4 matrices, side by side, to the points
    radii_m: Array  # (points,)
    centre_m: Array  # in the frame of `joint`
    reach_m: float  # from there, in any likely pose

    @classmethod
    def of(cls, cloud: Cloud, joint: int, heads_m: Array) -> Patch:
        """`heads_m` holds each joint in the zero pose."""
        joints = np.unique(cloud.joints[cloud.weights > 0])
        shares = (cloud.weights * (cloud.joints == joints[:, None, None])).sum(-1)
        own_m = np.concatenate([cloud.points_m - heads_m[joints, None], np.ones((*shares.shape, 1))], -1)
        skinning = (own_m * shares[..., None]).swapaxes(1, 2).reshape(-1, len(cloud))
        centre_m = (cloud.points_m.min(0) + cloud.points_m.max(0)) / 2
        reach_m = float((norm(cloud.points_m - centre_m) + cloud.radii_m).max())
        if joints.tolist() != [joint]:  # other joints may swing it about
            reach_m = 1.3 * reach_m + 0.5 * float(norm(centre_m - heads_m[joint])) * (joint not in joints)
        return cls(joint, tuple(joints.tolist()), skinning, cloud.radii_m, centre_m - heads_m[joint], reach_m)


@dataclass(frozen=True, eq=False)
class Hull:
    """A convex solid in its joint's frame: the points with `normals @ point <= offsets_m`."""

    joint: int
    normals: Array  # (planes, 3)
    offsets_m: Array
    centre_m: Array
    exposed: int  # so many planes come first and are a way out of the body. The others only lead into a neighbour
    low_m: Array  # the corners of its box
    high_m: Array

    @classmethod
    def of(cls, cloud: Cloud, joint: int, heads_m: Array) -> Hull:
        points_m, normals = cloud.points_m - heads_m[joint], directions(_PLANES)
        offsets_m = (normals @ points_m.T + cloud.radii_m).max(1)
        return cls(
            joint,
            normals,
            offsets_m,
            (offsets_m[:3] - offsets_m[3:6]) / 2,
            len(normals),
            -offsets_m[3:6],
            offsets_m[:3],
        )

    def among(self, others: Iterable[Hull], heads_m: Array, size: float) -> Hull:
        """With the planes that face into its neighbours last."""
        far_m = np.maximum(self.exit_m(self.centre_m, self.normals), 0) + _PAST_M * size
        past_m = heads_m[self.joint] + self.centre_m + far_m[:, None] * self.normals
        hidden = np.zeros(len(far_m), bool)
        for other in others:
            hidden |= other.distance_m(past_m - heads_m[other.joint]) < 0
        order, exposed = np.argsort(hidden, kind="stable"), int((~hidden).sum()) or len(hidden)
        return replace(self, normals=self.normals[order], offsets_m=self.offsets_m[order], exposed=exposed)

    def distance_m(self, points_m: Array) -> Array:
        """Negative inside."""
        return (points_m @ self.normals.T - self.offsets_m).max(-1)

    def exit_m(self, starts_m: Array, ways: Array) -> Array:
        """How far each ray goes before it leaves for good. Minus infinity if its line misses."""
        slopes = ways @ self.normals.T
        far_m = (self.offsets_m - starts_m @ self.normals.T) / np.where(np.abs(slopes) < 1e-9, 1e-9, slopes)
        leaves_m = np.where(slopes > -1e-9, far_m, np.inf).min(-1)
        return np.where(np.where(slopes > -1e-9, -np.inf, far_m).max(-1) <= leaves_m, leaves_m, -np.inf)


@dataclass(frozen=True, eq=False)
class Volumes:
    """By segment: `pelvis`, `trunk`, `head`, and each side's thigh, shin, foot, upper arm, forearm and hand."""

    patches: Mapping[str, Sequence[Patch]]  # of a limb, from the body outwards
    hulls: Mapping[str, Sequence[Hull]]
    is_skin: bool  # or else they are a guess from the skeleton's proportions
    size: float  # over an adult's, which short legs do not show
    surfaces: Mapping[str, Sequence[Patch]] = field(default_factory=dict)  # the hands again, with many more points

    def of_site(self, site: str) -> list[Patch]:
        """The patches with which a site touches."""
        side, _, kind = site.rpartition("_")
        segments = {
            "knee": {f"{side}_thigh": slice(-1, None), f"{side}_shin": slice(1)},
            "shin": {site: slice(1, 2)},
            "elbow": {f"{side}_upper_arm": slice(-1, None), f"{side}_forearm": slice(1)},
            "seat": {"pelvis": slice(None), **{f"{one}_thigh": slice(1) for one in SIDES}},
            "belly": {"pelvis": slice(None)},
            "back": {"trunk": slice(None)},
            "chest": {"trunk": slice(None)},
        }.get(kind, {site: slice(None)})
        return [patch for name, chosen in segments.items() for patch in self.patches.get(name, ())[chosen]]


class Posed:
    """A motion's joints and patches in the world, each worked out when it is first wanted."""

    def __init__(self, motion: Motion, known: Pose | None = None) -> None:
        self.motion = motion
        self._world = known or pose(motion, ())
        self._matrices: dict[int, Array] = {}
        self._points_m: dict[Patch, Array] = {}

    def take(self, frames: slice | Array) -> Posed:
        return Posed(self.motion.take(frames), self._world.take(frames))

    def world(self, *joints: int) -> Pose:
        """With at least these joints."""
        if any(joint not in self._world.positions_m for joint in joints):
            self._world = pose(self.motion, joints, self._world)
        return self._world

    def at_m(self, joint: int) -> Array:
        return self.world(joint).positions_m[joint]

    def matrix(self, joint: int) -> Array:
        """(frames, 3, 4)."""
        if joint not in self._matrices:
            axes = to_matrix(self.world(joint).rotations[joint])
            self._matrices[joint] = np.concatenate([axes, self.at_m(joint)[..., None]], -1)
        return self._matrices[joint]

    def place_m(self, joint: int, point_m: Array) -> Array:
        """(frames, 3), for a point in the joint's frame."""
        return (self.matrix(joint).reshape(-1, 4) @ np.append(point_m, 1.0)).reshape(-1, 3)

    def points_m(self, patch: Patch) -> Array:
        """(frames, 3, points)."""
        if patch not in self._points_m:
            matrices = np.concatenate([self.matrix(joint) for joint in patch.joints], -1)
            points_m = matrices.reshape(-1, len(patch.skinning)) @ patch.skinning
            self._points_m[patch] = points_m.reshape(len(matrices), 3, -1)
        return self._points_m[patch]

    def middle_m(self, patches: Sequence[Patch]) -> Array:
        return np.concatenate([self.points_m(patch) for patch in patches], -1).mean(-1)

    def lowest_m(self, patches: Sequence[Patch], up: Array | None = None) -> Array:
        """(frames,): the least height of any of their points, along `up` (frames, 3) or else Z."""
        points_m = np.concatenate([self.points_m(patch) for patch in patches], -1)
        heights_m = points_m[:, 2] if up is None else (unit(up)[:, None] @ points_m)[:, 0]
        return (heights_m - np.concatenate([patch.radii_m for patch in patches])).min(1)
