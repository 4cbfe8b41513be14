"""Forward kinematics."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..maths.rotations import IDENTITY, Array, inverse, multiply, rotate
from ..maths.signals import in_blocks
from .motion import Motion

_FEW_FRAMES, _KEPT_FRAMES = 200, 50_000


@dataclass(frozen=True, eq=False)
class Pose:
    """World values by joint. Joint -1, the roots' parent, is the world."""

    positions_m: dict[int, Array]  # joint -> (frames, 3)
    rotations: dict[int, Array]  # joint -> (frames, 4)

    def take(self, frames: slice | Array) -> Pose:
        return Pose(*({joint: one[frames] for joint, one in values.items()} for values in vars(self).values()))


def pose(motion: Motion, joints: Iterable[int] | None = None, known: Pose | None = None) -> Pose:
    """The world pose of `joints` (default: all) and of their ancestors, added to what is `known` of it."""
    skeleton = motion.skeleton
    wanted = range(len(skeleton.names)) if joints is None else {j for one in joints for j in skeleton.lineage(one)}
    positions = dict(known.positions_m) if known else {-1: np.zeros((motion.frames, 3))}
    rotations = dict(known.rotations) if known else {-1: np.tile(IDENTITY, (motion.frames, 1))}
    for joint in sorted(set(wanted) - positions.keys()):
        parent = skeleton.parents[joint]
        own = np.asarray(motion.rotations[:, joint], float)
        if parent < 0:
            positions[joint] = np.array(motion.translation_m(joint), float, order="F")
            rotations[joint] = own.copy("F")
            continue
        step = motion.translations_m.get(joint, skeleton.offsets_m[joint])
        positions[joint] = positions[parent] + (rotate(rotations[parent], step) if step.any() else 0.0)
        turns = own[-1:].tolist() != [[1, 0, 0, 0]] or (own != IDENTITY).any()  # one frame mostly tells
        rotations[joint] = multiply(rotations[parent], own) if turns else rotations[parent].copy("F")
    return Pose(positions, rotations)


def kept_pose(motion: Motion, joints: Iterable[int]) -> Pose | None:
    """For `from_pose`. None for a long take, which is better posed again for each use than held in memory."""
    return pose(motion, joints) if motion.frames <= _KEPT_FRAMES else None


def from_pose(
    motion: Motion, joints: Collection[int], read: Callable[[Pose], Sequence[Array]], known: Pose | None = None
) -> list[Array]:
    """What `read` takes, frame by frame, from a pose of these joints, of which only a block is held at a time."""
    if known and motion.frames <= _KEPT_FRAMES:
        return list(read(known))
    return in_blocks(lambda own: read(known.take(own) if known else pose(motion.take(own), joints)), motion.frames)


def with_joint_at(motion: Motion, joint: int, position_m: Array, rotation: Array) -> Motion:
    """Both are in the world. What hangs from the joint goes along."""
    parent = motion.skeleton.parents[joint]
    world, rotations = pose(motion, [parent]), motion.rotations.copy("K")
    into_parent = inverse(world.rotations[parent])
    rotations[:, joint] = multiply(into_parent, rotation)
    path = rotate(into_parent, position_m - world.positions_m[parent])
    return replace(motion, rotations=rotations, translations_m={**motion.translations_m, joint: path})


def few_poses(motion: Motion) -> tuple[Array, Array]:
    """World positions and rotations, (joints, frames, ...). A generation at a time is quicker for few frames."""
    skeleton, depths = motion.skeleton, {-1: 0}
    generations: dict[int, list[tuple[int, int]]] = {}
    for joint, parent in enumerate(skeleton.parents):
        depths[joint] = depths[parent] + 1
        if parent >= 0:
            generations.setdefault(depths[joint], []).append((joint, parent))
    positions = np.repeat(np.asarray(skeleton.offsets_m, float)[:, None], motion.frames, 1)
    for joint, path in motion.translations_m.items():
        positions[joint] = path
    rotations = np.array(motion.rotations.swapaxes(0, 1), float, order="C")
    rotations[np.array(skeleton.is_end, bool)] = IDENTITY
    for generation in generations.values():
        joints, parents = np.array(generation).T
        above = rotations[parents]
        positions[joints] = positions[parents] + rotate(above, positions[joints])
        rotations[joints] = multiply(above, rotations[joints])
    return positions, rotations


def world_positions_m(motion: Motion) -> Array:
    """(frames, joints, 3)."""
    if motion.frames <= _FEW_FRAMES:
        return np.ascontiguousarray(few_poses(motion)[0].swapaxes(0, 1))
    positions = pose(motion).positions_m
    return np.stack([positions[joint] for joint in range(len(motion.skeleton.names))], 1)
