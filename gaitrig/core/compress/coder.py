"""What every coder of motion offers, and how its loss is measured."""

from __future__ import annotations

from typing import Protocol

import numpy as np

from ..anim.kinematics import pose
from ..anim.motion import Motion, Skeleton
from ..maths.rotations import inverse, multiply, norm

_BLOCK_FRAMES = 8192


class Coder(Protocol):
    """The bytes hold all that a decoder needs, such as steps and codebooks, but for the skeleton and the timing."""

    @property
    def name(self) -> str: ...

    def encode(self, motion: Motion, tolerance_m: float) -> bytes:
        """A larger tolerance gives fewer bytes. A coder may only aim at it, so measure what comes back."""

    def decode(self, data: bytes, skeleton: Skeleton, frames: int, frame_time_s: float) -> Motion: ...


def worst_errors(source: Motion, decoded: Motion) -> tuple[float, float]:
    """The farthest that any joint is from its place in the world, in metres, and that any is rotated, in radians."""
    distances, sines = [0.0], [0.0]
    for start in range(0, source.frames, _BLOCK_FRAMES):
        a, b = (pose(motion.take(slice(start, start + _BLOCK_FRAMES))) for motion in (source, decoded))
        for joint, is_end in enumerate(source.skeleton.is_end):
            distances.append(norm(a.positions_m[joint] - b.positions_m[joint]).max())
            if not is_end:
                sines.append(norm(multiply(inverse(a.rotations[joint]), b.rotations[joint])[:, 1:]).max())
    return float(np.max(distances)), float(2 * np.arcsin(np.minimum(np.max(sines), 1.0)))
