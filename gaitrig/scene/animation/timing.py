"""Blender's frames and units as the core's seconds and metres."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from bpy.types import Scene

from ...core.maths.rotations import Array
from .clock import Strip


@dataclass(frozen=True)
class Span:
    """The whole frames of a take. The first is at time 0."""

    first: int
    count: int
    frame_time_s: float
    strip: Strip | None = None  # where the frames are an action's: what puts them on the timeline
    inner: Strip | None = None  # where they are the timeline's: what puts the action with the contacts there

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


def as_in_file(step_s: float, file_step_s: float) -> float:
    """The file's own frame time if it means this rate, so that Blender and the command line get the same result."""
    return file_step_s if abs(file_step_s / step_s - 1) < 2e-4 else step_s  # 0.008333 means 120 a second


def set_frame_time(scene: Scene, step_s: float) -> None:
    fps = scene.render.fps = max(round(1 / step_s), 1)
    scene.render.fps_base = 1.0 if as_in_file(1 / fps, step_s) == step_s else fps * step_s


def unit_m(scene: Scene) -> float:
    """The length of one Blender unit."""
    return 1.0 if scene.unit_settings.system == "NONE" else scene.unit_settings.scale_length
