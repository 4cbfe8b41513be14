"""A motion between its frames."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..maths.rotations import Array, continuous, unit
from ..maths.signals import spline
from .motion import Motion


def sampled(motion: Motion, at_frames: Array) -> Motion:
    """At fractional frames, on a curve: straight lines would add a jolt at every frame of the source."""
    at = np.clip(at_frames, 0, motion.frames - 1)
    if motion.frames < 2:
        return motion.take(at.astype(int))
    paths = {joint: spline(path, at) for joint, path in motion.translations_m.items()}
    return replace(motion, rotations=unit(spline(continuous(motion.rotations), at)), translations_m=paths)
