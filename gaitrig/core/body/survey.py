"""Measurements of a skeleton in a few of its poses, for telling its joints apart. Lengths are in any unit."""

from __future__ import annotations

from copy import copy
from dataclasses import replace

import numpy as np

from ..anim.kinematics import few_poses
from ..anim.motion import Motion, Skeleton
from ..maths.rotations import IDENTITY, Array, dot, norm
from .names import Label, label

_MOST_POSES = 64
_MOST_JOINT_POSES = 6000  # a large rig is sampled less often
_TURNED = np.cos(np.radians(2) / 2)


def _labels(sample: Motion) -> list[Label]:
    """A word such as "End" marks a tip only on a joint that stays still, and not where most joints have it."""
    labels, is_end = [label(name) for name in sample.skeleton.names], sample.skeleton.is_end
    tips = [joint for joint, one in enumerate(labels) if one.kind == "tip" and not is_end[joint]]
    is_common = 2 * len(tips) > is_end.count(False)
    for joint in tips:
        if is_common or np.abs(dot(sample.rotations[:, joint], sample.rotations[-1, joint])).min() < _TURNED:
            labels[joint] = replace(labels[joint], kind="")
    _mark_first_twists(sample.skeleton, labels)
    return labels


def _mark_first_twists(skeleton: Skeleton, labels: list[Label]) -> None:
    """Where a limb starts with its twist bone, as Auto-Rig Pro's do, that is its joint and the next only goes on."""
    for joint, parent in enumerate(skeleton.parents):
        first, above = labels[parent], skeleton.parents[parent]
        if parent < 0 or first.kind != "helper" or first.part not in ("thigh", "upperarm", "arm"):
            continue
        goes_on = labels[joint] == replace(first, kind="") and labels[above].part != first.part
        if goes_on and norm(skeleton.offsets_m[joint]) > 0.1 * norm(skeleton.offsets_m[parent]):
            labels[parent], labels[joint] = labels[joint], first


def _some_poses(motion: Motion) -> Motion:
    poses = min(motion.frames, _MOST_POSES, max(8, _MOST_JOINT_POSES // max(len(motion.skeleton.names), 1)))
    return motion.take(np.linspace(0, motion.frames - 1, poses).astype(int))


class Sample:
    """All that a survey sees of a take. Two are equal if that is the same to the bit."""

    def __init__(self, motion: Motion, bulks: Array | None) -> None:
        self.motion, self.bulks = _some_poses(motion), bulks
        skeleton, paths = motion.skeleton, self.motion.translations_m
        numbers = skeleton.offsets_m, self.motion.rotations, *paths.values(), *([] if bulks is None else [bulks])
        joints = skeleton.names, skeleton.parents, skeleton.is_end, paths
        self._key = *map(tuple, joints), *(np.asarray(one, float).tobytes() for one in numbers)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sample) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)


class Survey:
    """Arrays are (joints, poses, ...)."""

    def __init__(self, motion: Motion, bulks: Array | None = None) -> None:
        skeleton = self.skeleton = motion.skeleton
        count = len(skeleton.names)
        self.parents = np.array(skeleton.parents, int)
        self.is_end = np.array(skeleton.is_end, bool)
        self.carries = np.eye(count, dtype=bool)  # [joint, ancestor]; a joint carries itself
        for joint, parent in enumerate(skeleton.parents):
            if parent >= 0:
                self.carries[joint] |= self.carries[parent]
        self.bulks = bulks  # how much of the body each joint moves itself, if that is known
        flesh = self.flesh = None if bulks is None else bulks > 0
        # Controls that an export has left behind move no skin, and neither does anything below them.
        self.is_bare = np.zeros(count, bool) if flesh is None else ~self.carries[flesh].any(0)
        self.depths = self.carries.sum(1)
        sample = _some_poses(motion)
        self.positions, self.rotations = few_poses(sample)
        self.labels = _labels(sample)
        for joint in sorted(sample.translations_m):
            # A helper that only holds its child's slide is no corner of the limb.
            is_carrier = [skeleton.names[child] + "_helper" for child in skeleton.children[joint]] == [
                skeleton.names[joint]
            ]
            if is_carrier and self.parents[joint] >= 0 and not skeleton.offsets_m[joint].any():
                self.positions[joint] = self.positions[self.parents[joint]]

        self.lengths = np.where(self.parents < 0, 0.0, self.distance(np.arange(count), self.parents))
        reaches, leaves, lengths = [0.0] * count, list(range(count)), self.lengths.tolist()
        for joint in reversed(range(count)):
            parent = skeleton.parents[joint]
            if parent >= 0 and reaches[joint] + lengths[joint] > reaches[parent]:
                reaches[parent], leaves[parent] = reaches[joint] + lengths[joint], leaves[joint]
        self.reaches = np.array(reaches)  # the length of the longest chain below each joint
        self.leaves = np.array(leaves, int)  # and where that chain ends

    def at_rest(self) -> Survey:
        """The same, with the zero pose as its only pose."""
        rest = copy(self)
        rest.positions = np.array(self.skeleton.offsets_m, float)[:, None]
        for joint, parent in enumerate(self.skeleton.parents):
            if parent >= 0:
                rest.positions[joint] += rest.positions[parent]
        rest.rotations = np.tile(IDENTITY, (len(self.parents), 1, 1))
        return rest

    def span(self, start: int | Array, end: int | Array) -> Array:
        return self.positions[end] - self.positions[start]

    def distance(self, start: int | Array, end: int | Array) -> Array:
        """The mean over the poses."""
        return norm(self.span(start, end)).mean(-1)

    def middle(self, one: int | Array, other: int | Array) -> Array:
        return (self.positions[one] + self.positions[other]) / 2

    def fork(self, one: int | Array, other: int | Array) -> Array:
        """The lowest joint that carries both; -1 where none does."""
        shared = self.carries[one] & self.carries[other]
        return np.where(shared.any(-1), shared.shape[-1] - 1 - shared[..., ::-1].argmax(-1), -1)

    def below(self, joint: int) -> list[int]:
        """Descendants, parents first."""
        return np.flatnonzero(self.carries[:, joint])[1:].tolist()

    def path(self, ancestor: int, joint: int) -> list[int]:
        """From just below the ancestor down to the joint."""
        return np.flatnonzero(self.carries[joint] & ~self.carries[ancestor]).tolist()

    def bones_on(self, joint: int) -> list[int]:
        """Children other than ends."""
        return [child for child in self.skeleton.children[joint] if not self.is_end[child]]
