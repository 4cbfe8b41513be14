"""Blender's frames and units as the core's seconds and metres."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from bpy.types import Scene

from ..core.rotations import Array


@dataclass(frozen=True)
class Span:
    """The whole frames of a take. The first is at time 0."""

    first: int
    count: int
    frame_time_s: float

    @property
    def last(self) -> int:
        return self.first + self.count - 1

    @property
    def frames(self) -> Array:
        return np.arange(self.first, self.last + 1)

    def time_s(self, frame: float) -> float:
        return (frame - self.first) * self.frame_time_s

    def frame(self, time_s: float) -> int:
        return self.first + round(time_s / self.frame_time_s)


def frame_time_s(scene: Scene) -> float:
    return scene.render.fps_base / scene.render.fps


def playable(step_s: float) -> float:
    """Files round their frame time: 0.008333 means 120 a second."""
    fps = round(1 / step_s)
    return 1 / fps if abs(fps * step_s - 1) < 2e-4 else step_s


def set_frame_time(scene: Scene, step_s: float) -> None:
    scene.render.fps = max(round(1 / step_s), 1)
    scene.render.fps_base = scene.render.fps * step_s


def unit_m(scene: Scene) -> float:
    """The length of one Blender unit."""
    return 1.0 if scene.unit_settings.system == "NONE" else scene.unit_settings.scale_length
