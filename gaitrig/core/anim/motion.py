"""A skeleton and its motion."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..maths.rotations import IDENTITY, Array, continuous, slerp, unit
from ..maths.signals import spline


@dataclass(frozen=True, eq=False)
class Skeleton:
    """Joints with parents before children. In the zero pose every joint's axes are the world's.

    The zero pose need not stand. An end (a BVH End Site, a leaf bone's tail) is a joint that never turns.
    """

    names: tuple[str, ...]
    parents: tuple[int, ...]  # -1 for a root
    offsets_m: Array  # (joints, 3), from the parent
    is_end: tuple[bool, ...]

    @cached_property
    def children(self) -> tuple[tuple[int, ...], ...]:
        found: list[list[int]] = [[] for _ in self.parents]
        for joint, parent in enumerate(self.parents):
            if parent >= 0:
                found[parent].append(joint)
        return tuple(map(tuple, found))

    def lineage(self, joint: int) -> list[int]:
        """The joint, its parent and so on to the root."""
        return lineage(self.parents, joint)


def lineage(parents: Sequence[int], joint: int) -> list[int]:
    chain = []
    while joint >= 0:
        chain.append(joint)
        joint = parents[joint]
    return chain


@dataclass(frozen=True, eq=False)
class Motion:
    """Poses at even steps. Frame 0 is at time 0."""

    skeleton: Skeleton
    rotations: Array  # (frames, joints, 4), each in its parent's frame
    translations_m: Mapping[int, Array]  # joint -> (frames, 3) in its parent's frame, in place of its offset
    frame_time_s: float

    @classmethod
    def at_rest(cls, skeleton: Skeleton, frame_time_s: float = 1 / 30) -> Motion:
        """One frame of the zero pose."""
        return cls(skeleton, np.tile(IDENTITY, (1, len(skeleton.names), 1)), {}, frame_time_s)

    @property
    def frames(self) -> int:
        return len(self.rotations)

    @property
    def duration_s(self) -> float:
        return (self.frames - 1) * self.frame_time_s

    def translation_m(self, joint: int) -> Array:
        """(frames, 3), whether or not the joint moves."""
        own = self.translations_m.get(joint)
        return np.broadcast_to(self.skeleton.offsets_m[joint], (self.frames, 3)) if own is None else own

    def thinned(self, most: int) -> Motion:
        """At most so many evenly spaced frames, as a sample of the poses. The frame time is not adjusted."""
        return self.take(slice(None, None, self.frames // most + 1))

    def take(self, frames: slice | Array) -> Motion:
        """The chosen frames, at the same rate."""
        translations = {joint: path[frames] for joint, path in self.translations_m.items()}
        if isinstance(frames, np.ndarray) and frames.dtype.kind == "i" and self.rotations.flags.f_contiguous:
            # Each curve stays in one piece.
            return replace(self, rotations=self.rotations.T.take(frames, -1).T, translations_m=translations)
        return replace(self, rotations=self.rotations[frames], translations_m=translations)

    def resampled(self, frame_time_s: float) -> Motion:
        """The same motion, at true speed, at another rate."""
        # Files round their frame time: 0.0083333 and 0.008333 both mean 120 a second.
        if abs(frame_time_s / self.frame_time_s - 1) < 2e-4 or self.frames == 1:
            return replace(self, frame_time_s=frame_time_s)
        count = int(self.duration_s / frame_time_s * (1 + 2e-4)) + 1
        at = np.minimum(np.arange(count) * frame_time_s / self.frame_time_s, self.frames - 1)
        before = np.minimum(at.astype(int), self.frames - 2)
        share = (at - before)[:, None]
        rotations = slerp(self.rotations[before], self.rotations[before + 1], share)
        translations = {
            joint: path[before] * (1 - share) + path[before + 1] * share for joint, path in self.translations_m.items()
        }
        return replace(self, rotations=rotations, translations_m=translations, frame_time_s=frame_time_s)


def sampled(motion: Motion, at_frames: Array) -> Motion:
    """At fractional frames, on a curve: straight lines would add a jolt at every frame of the source."""
    at = np.clip(at_frames, 0, motion.frames - 1)
    if motion.frames < 2:
        return motion.take(at.astype(int))
    paths = {joint: spline(path, at) for joint, path in motion.translations_m.items()}
    return replace(motion, rotations=unit(spline(continuous(motion.rotations), at)), translations_m=paths)
