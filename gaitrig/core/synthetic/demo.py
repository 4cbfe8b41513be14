"""The sliding walk that the demo fixes, and the faults of a cheap capture. Joint 0 is the body's root."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..anim.motion import Motion
from ..maths.rotations import Array, from_rotvec, multiply
from ..maths.signals import wander
from .walk import Gait, footsteps, straight, walk

_FPS, _SECONDS = 30, 6


def clean_walk() -> Motion:
    """Six seconds of walking towards -Y on a floor at zero, with no slide at all."""
    gait = Gait()
    route = straight(gait.stride_m / gait.stride_s)
    return walk(gait, route, footsteps(gait, route, _SECONDS), _SECONDS * _FPS + 1, 1 / _FPS)


def demo_motion() -> Motion:
    """That walk as a cheap capture would give it: the feet slide, sink, hover and shake."""
    return shaky(drifting(clean_walk(), up_m=0.045), degrees=0.8)


def drifting(motion: Motion, gain: float = 1.2, across_m: float = 0.03, up_m: float = 0.03, seed: int = 0) -> Motion:
    """The root travels `gain` times as far, and wanders by up to `across_m` and `up_m`."""
    root_m = motion.translation_m(0)
    extra_m = (root_m - root_m[0]) * (gain - 1) * (1, 1, 0)
    return moved(motion, extra_m + wander(_times_s(motion), 2.2, seed) * (across_m, across_m, up_m))


def shaky(motion: Motion, degrees: float = 1.5, seed: int = 0) -> Motion:
    """Hips, knees and ankles, known by name, shake by up to `degrees` about each axis."""
    rotations = motion.rotations.copy()
    for joint, name in enumerate(motion.skeleton.names):
        if name.endswith(("Leg", "Foot")):
            shake = from_rotvec(np.radians(degrees) * wander(_times_s(motion), 0.5, 100 * seed + joint))
            rotations[:, joint] = multiply(rotations[:, joint], shake)
    return replace(motion, rotations=rotations)


def moved(motion: Motion, by_m: Array) -> Motion:
    """The whole body moved by (3,) or (frames, 3)."""
    return replace(motion, translations_m={**motion.translations_m, 0: motion.translation_m(0) + by_m})


def _times_s(motion: Motion) -> Array:
    return np.arange(motion.frames) * motion.frame_time_s
