"""The sliding walk that the demo fixes."""

from __future__ import annotations

from ..anim.motion import Motion
from .spoil import drifting, shaky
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
