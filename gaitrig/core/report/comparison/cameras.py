"""Cameras that follow. A place in the picture is a tangent: x / depth to the right and y / depth upwards."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...maths.rotations import UP, Array, between, from_axis_angle, inverse, multiply, rotate, unit
from ...maths.signals import running_max, smooth

HALF_WIDTH, HALF_HEIGHT = 0.25, 0.25 * 9 / 16
MARGIN = 0.006
_COLUMN, _TALLEST = 0.2, 0.15  # a close-up's width and height
WIDE_RAD, _CLOSE_RAD = np.radians([36, 18]), np.radians([72, 28])  # round from the front, and down
_CALM_S, _TURN_S = 0.5, 1.0
_LEAST_CLOSE_M = 1.25


@dataclass(frozen=True)
class Box:
    left: float
    right: float
    bottom: float
    top: float

    @property
    def middle(self) -> Array:
        return np.array([self.left + self.right, self.bottom + self.top]) / 2

    @property
    def size(self) -> Array:
        return np.array([self.right - self.left, self.top - self.bottom])

    def corners(self, grown: float = 0.0) -> Array:
        """Anticlockwise, at a depth of 1."""
        signs = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
        return np.column_stack([self.middle + signs * (self.size / 2 + grown), -np.ones(4)])


@dataclass(frozen=True, eq=False)
class CameraPath:
    places_m: Array  # (frames, 3)
    rotations: Array  # (frames, 4)


def divide(close_ups: int) -> tuple[Box, list[Box]]:
    """The wide view, and a column of close-ups on its right."""
    right, top = HALF_WIDTH - MARGIN, HALF_HEIGHT - MARGIN
    edges = np.linspace(min(top, close_ups * _TALLEST - top), -top - MARGIN, close_ups + 1)
    boxes = [Box(right - _COLUMN, right, low + MARGIN, high) for high, low in pairwise(edges)]
    return Box(-right, right - (_COLUMN + MARGIN) * bool(boxes), -top, top), boxes


def follow(points_m: Array, box: Box, frame_time_s: float) -> CameraPath:
    """A camera that keeps (frames, points, 3) inside the box without turning."""
    rotation = _looking(-WIDE_RAD[0] + np.arctan(box.middle[0]), WIDE_RAD[1])
    return CameraPath(_fitted_m(points_m, rotation[None], box, frame_time_s), np.tile(rotation, (len(points_m), 1)))


def close_up(feet_m: list[Array], facing: list[Array], box: Box, frame_time_s: float) -> list[CameraPath]:
    """For each set of (frames, points, 3), a camera at its side that has it in the middle. All have one scale."""
    rotations, middles, widths = [], [], []
    for points_m, ahead in zip(feet_m, facing):
        ahead = smooth(ahead, _CALM_S / frame_time_s)
        heading_rad = smooth(np.unwrap(np.arctan2(ahead[:, 0], -ahead[:, 1])), _TURN_S / frame_time_s)
        rotations.append(_looking(heading_rad - _CLOSE_RAD[0], _CLOSE_RAD[1]))
        middle_m = smooth((points_m.min(1) + points_m.max(1)) / 2, 0.25 / frame_time_s)
        middle_m[:, 2] = smooth(points_m[..., 2].min(1), 0.25 / frame_time_s) + 0.11
        seen = rotate(inverse(rotations[-1])[:, None], points_m - middle_m[:, None])
        middles.append(middle_m)
        widths.append(2.2 * np.abs(seen[..., 0]).max(1))
    width_m = _envelope(np.max(widths, 0).clip(_LEAST_CLOSE_M), 2 * _TURN_S / frame_time_s)
    away_m = np.maximum(width_m / box.size[0], 0.42 / box.size[1])[:, None]
    # The box lies off the lens's axis, so the camera looks past the feet.
    aside = inverse(between(-UP, unit(np.array([*box.middle, -1]))))
    return [
        CameraPath(middle + away_m * rotate(rotation, UP), multiply(rotation, aside))
        for middle, rotation in zip(middles, rotations)
    ]


def _looking(round_rad: Array | float, down_rad: float) -> Array:
    return multiply(from_axis_angle(UP, round_rad), from_axis_angle(np.array([1.0, 0, 0]), np.pi / 2 - down_rad))


def _envelope(values: Array, sigma_frames: float) -> Array:
    """Smooth, and hardly ever below the values."""
    reach = int(2 * sigma_frames) + 1
    return smooth(np.pad(running_max(values, reach), 2 * reach, "edge"), sigma_frames)[2 * reach : -2 * reach]


def _fitted_m(points_m: Array, rotation: Array, box: Box, frame_time_s: float) -> Array:
    sigma = _CALM_S / frame_time_s
    middle_m = smooth((points_m.min(1) + points_m.max(1)) / 2, sigma)
    x, y, z = np.moveaxis(rotate(inverse(rotation), points_m - middle_m[:, None]), -1, 0)
    sides = (x, box.left, -1), (x, box.right, 1), (y, box.bottom, -1), (y, box.top, 1)
    left, right, bottom, top = (sign * _envelope((sign * (on + at * z)).max(1), sigma) for on, at, sign in sides)
    away = _envelope(np.maximum((right - left) / box.size[0], (top - bottom) / box.size[1]), sigma)
    across = np.stack([left + right, bottom + top], 1) / 2 - np.outer(away, box.middle)
    return middle_m + rotate(rotation, np.column_stack([across, away]))
