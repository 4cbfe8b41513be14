"""The same joints with other parents, and motions taken there and back with every pose in the world kept."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..anim.kinematics import Pose, pose
from ..anim.motion import Motion, Skeleton
from ..maths.rotations import IDENTITY, Array, inverse, multiply, rotate

ADDED = -2
_UNSEEN_M = 1e-5


def rest_positions_m(skeleton: Skeleton) -> Array:
    """(joints, 3) in the zero pose."""
    at = np.array(skeleton.offsets_m, float)
    for joint, parent in enumerate(skeleton.parents):
        if parent >= 0:
            at[joint] += at[parent]
    return at


@dataclass(frozen=True, eq=False)
class Rehanging:
    original: Skeleton
    skeleton: Skeleton
    sources: tuple[int, ...]  # each joint's number in the original, or ADDED for a new end

    @classmethod
    def none(cls, skeleton: Skeleton) -> Rehanging:
        return cls(skeleton, skeleton, tuple(range(len(skeleton.names))))

    @classmethod
    def of(
        cls, original: Skeleton, parents: Sequence[int], ends_m: Mapping[int, Array], dropped: Collection[int] = ()
    ) -> Rehanging:
        """`ends_m` gives some joints an end at that offset, in place of any they have. `dropped` ends are left out."""
        if tuple(parents) == original.parents and not ends_m and not dropped:
            return cls.none(original)
        names, above, is_end = list(original.names), list(parents), list(original.is_end)
        at_m, offsets_m = rest_positions_m(original), list(original.offsets_m)
        for joint, (now, was) in enumerate(zip(parents, original.parents)):
            if now != was:
                offsets_m[joint] = at_m[joint] - (at_m[now] if now >= 0 else 0)
        for joint, offset_m in ends_m.items():
            if ends := [one for one in original.children[joint] if is_end[one] and one not in dropped]:
                offsets_m[ends[0]] = offset_m
            else:
                names, above, is_end = [*names, f"{names[joint]}/end"], [*above, joint], [*is_end, True]
                offsets_m.append(offset_m)
        order = [joint for joint in _parents_first(above) if joint not in dropped]
        place = {-1: -1} | {joint: at for at, joint in enumerate(order)}
        skeleton = Skeleton(
            tuple(names[joint] for joint in order),
            tuple(place[above[joint]] for joint in order),
            np.array(offsets_m)[order],
            tuple(is_end[joint] for joint in order),
        )
        return cls(original, skeleton, tuple(joint if joint < len(parents) else ADDED for joint in order))

    @cached_property
    def joints(self) -> dict[int, int]:
        """By number in the original."""
        return {source: joint for joint, source in enumerate(self.sources) if source != ADDED}

    @cached_property
    def moved(self) -> list[int]:
        """The joints that have another parent."""
        sources, parents = (*self.sources, -1), self.skeleton.parents
        return [at for old, at in self.joints.items() if sources[parents[at]] != self.original.parents[old]]

    def applied(self, motion: Motion) -> Motion:
        """A joint that does not keep its place on its new parent has a translation."""
        if self.skeleton is self.original:
            return motion
        rotations = np.asfortranarray(motion.rotations[:, np.maximum(self.sources, 0)])
        rotations[:, np.equal(self.sources, ADDED)] = IDENTITY
        paths_m = {
            self.joints[old]: path
            for old, path in motion.translations_m.items()
            if old in self.joints and not self._is_new_end(self.joints[old])
        }
        sources, parents = (*self.sources, -1), self.skeleton.parents
        links = {joint: (sources[joint], sources[parents[joint]]) for joint in self.moved}
        world = pose(motion, {one for link in links.values() for one in link})
        for joint, link in links.items():
            rotations[:, joint], paths_m[joint] = _relative(world, *link)
            if np.abs(paths_m[joint] - self.skeleton.offsets_m[joint]).max(initial=0) < _UNSEEN_M:
                del paths_m[joint]
        return Motion(self.skeleton, rotations, paths_m, motion.frame_time_s)

    def undone(self, motion: Motion, before: Motion | None = None) -> Motion:
        """On the original parents. Whatever `motion` has not changed of `applied(before)` stays so to the last bit."""
        if self.skeleton is self.original:
            return motion
        rotations = np.empty((motion.frames, len(self.original.names), 4), order="F")
        rotations[:] = IDENTITY
        rotations[:, list(self.joints)] = motion.rotations[:, list(self.joints.values())]
        is_end, joints = self.original.is_end, self.joints | {-1: -1}
        paths_m = {old: path for old, path in before.translations_m.items() if is_end[old]} if before else {}
        paths_m |= {
            self.sources[at]: path for at, path in motion.translations_m.items() if not self.skeleton.is_end[at]
        }
        links = {self.sources[at]: (at, joints[self.original.parents[self.sources[at]]]) for at in self.moved}
        linked = {one for link in links.values() for one in link}
        world, was = pose(motion, linked), before and pose(self.applied(before), linked)
        for old, link in links.items():
            rotation, path_m = _relative(world, *link)
            usual_m = self.original.offsets_m[old]
            if before and was:
                old_rotation, old_path_m = _relative(was, *link)
                same = np.abs(rotation - old_rotation).max(1, keepdims=True) < 1e-12
                rotation, usual_m = np.where(same, before.rotations[:, old], rotation), before.translation_m(old)
                path_m = np.where(np.abs(path_m - old_path_m).max(1, keepdims=True) < 1e-12, usual_m, path_m)
            rotations[:, old], paths_m[old] = rotation, path_m
            if np.abs(path_m - usual_m).max() < _UNSEEN_M and not (before and old in before.translations_m):
                del paths_m[old]
        return Motion(self.original, rotations, paths_m, motion.frame_time_s)

    def _is_new_end(self, joint: int) -> bool:
        offsets_m = self.skeleton.offsets_m[joint], self.original.offsets_m[self.sources[joint]]
        return self.skeleton.is_end[joint] and not np.array_equal(*offsets_m)


def _relative(world: Pose, joint: int, parent: int) -> tuple[Array, Array]:
    back = inverse(world.rotations[parent])
    return multiply(back, world.rotations[joint]), rotate(back, world.positions_m[joint] - world.positions_m[parent])


def _parents_first(parents: Sequence[int]) -> list[int]:
    """In the given order, as far as that allows."""
    order: dict[int, None] = {}
    for joint in range(len(parents)):
        chain = []
        while joint >= 0 and joint not in order:
            if joint in chain:
                raise ValueError("a joint hangs from itself")
            chain.append(joint)
            joint = parents[joint]
        order.update(dict.fromkeys(reversed(chain)))
    return list(order)
