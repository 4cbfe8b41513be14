"""A joint's path or rotations as a few smooth curves, and those as quantised wavelet coefficients.

Curves are `(count, frames)`, and the slowest band comes first. Sums and products are taken one at a time in a fixed
order, so every machine gets the same bits.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import lru_cache
from itertools import combinations, permutations

import numpy as np

from ...maths.euler import from_euler
from ...maths.rotations import IDENTITY, Array, continuous, cross, from_matrix, inverse, multiply, unit

LEVELS = 6
BLOCK_FRAMES = 16  # share a fineness
# Six-point interpolation. Its curves are smoother than those of the image coders' wavelets, so the loss does not shake.
_PREDICT = (150 / 256, -25 / 256, 3 / 256)
_UPDATE = (150 / 512, -25 / 512, 3 / 512)
PATH, NEAR_CENTRE, SPIN = 1, 2, 3  # a path; rotations near a centre; rotations that go all the way round
HINGES = dict(enumerate([*permutations(range(3), 1), *permutations(range(3), 2)], 4))  # kind -> axes
CURVES = {PATH: 3, NEAR_CENTRE: 3, SPIN: 4, **{kind: len(axes) for kind, axes in HINGES.items()}}
SAME = 5e-7  # in a quaternion's part: what the BVH writer takes for no rotation
_LEAST_W = -0.2  # further from its centre than this, a rotation's curves stretch too much
_CENTRE_SIZE, _AXES_SIZE = 12, 24


def band_sizes(frames: int) -> list[int]:
    sizes: list[int] = []
    while frames > 1 and len(sizes) < LEVELS:
        sizes.append(frames // 2)
        frames -= frames // 2
    return [frames, *reversed(sizes)]


def to_bands(curves: Array) -> list[Array]:
    bands = []
    for _ in band_sizes(curves.shape[1])[1:]:
        even, odd = curves[:, ::2], curves[:, 1::2]
        bands.append(odd - _between(even, 0, curves.shape[1], _PREDICT))
        curves = even + _between(bands[-1], 1, curves.shape[1], _UPDATE)
    return [curves, *reversed(bands)]


def from_bands(bands: list[Array]) -> Array:
    curves = bands[0]
    for band in bands[1:]:
        size = curves.shape[1] + band.shape[1]
        even = curves - _between(band, 1, size, _UPDATE)
        curves = np.empty((len(band), size))
        curves[:, ::2], curves[:, 1::2] = even, band + _between(even, 0, size, _PREDICT)
    return curves


def _between(half: Array, parity: int, size: int, taps: tuple[float, ...]) -> Array:
    """Weighted sums, at the other places of a row of `size`, of `half`: those of this parity. The ends are mirrors."""
    reach, count = len(taps), size - half.shape[1]
    ends = half.take(_mirrored(half.shape[1], parity, size, reach), 1)
    padded, at = np.concatenate([ends[:, :reach], half, ends[:, reach:]], 1), reach - parity
    total = np.zeros((len(half), count))
    for k, tap in enumerate(taps):
        total += tap * (padded[:, at - k : at - k + count] + padded[:, at + 1 + k : at + 1 + k + count])
    return total


@lru_cache(maxsize=256)
def _mirrored(count: int, parity: int, size: int, reach: int) -> Array:
    beyond = (2 * np.r_[-reach:0, count : count + reach] + parity) % (2 * size - 2)
    return np.minimum(beyond, 2 * size - 2 - beyond) // 2


def band_steps(exponents: Array, fineness: Array, frames: int) -> list[Array]:
    """Each coefficient's step, from each curve's exponent and each block's fineness.

    Four more in the exponent doubles a step, and two more in the fineness halves it.
    """
    sizes, steps = band_sizes(frames), []
    for band, size in enumerate(sizes):
        level = len(sizes) - max(band, 1)
        span = 1 << level
        if span > BLOCK_FRAMES:
            finest = np.maximum.reduceat(fineness, np.arange(0, len(fineness), span // BLOCK_FRAMES))
            repeats = 1
        else:
            finest, repeats = fineness, BLOCK_FRAMES // span
        # A slower coefficient moves more frames.
        powers = exponents[:, None] - 2 * finest - 2 * level - (0 if band else 4)
        steps.append(np.repeat(np.ldexp(4.0 + powers % 4, (powers // 4 - 2).astype(np.intc)), repeats, 1)[:, :size])
    return steps


@dataclass(eq=False)
class Track:
    joint: int
    kind: int
    frame: Array = field(default_factory=lambda: np.zeros((2, 4), np.int64))  # quaternions, before and after
    exponents: Array = field(default_factory=lambda: np.zeros(0, np.int64))  # by curve
    fineness: Array = field(default_factory=lambda: np.zeros(0, np.int64))  # by block of frames
    bands: list[Array] = field(default_factory=list)  # in steps

    def decoded(self, frames: int) -> Array:
        steps = band_steps(self.exponents, self.fineness, frames)
        return self.values(from_bands([band * step for band, step in zip(self.bands, steps)]))

    def values(self, curves: Array) -> Array:
        """(frames, 3) metres from the joint's offset, or (frames, 4) rotations."""
        if self.kind == PATH:
            return curves.T
        if self.kind in HINGES:
            return from_euler(curves.T, HINGES[self.kind])
        if self.kind == SPIN:
            return _normal(curves.T)
        x, y, z = curves
        inner = np.array([2 - (x * x + y * y + z * z) / 8, x, y, z]).T
        return _normal(multiply(multiply(self.frame[0].astype(float), inner), self.frame[1].astype(float)))

    def curves(self, values: Array) -> Array:
        """The reverse of `values`. A small change in a rotation's curve is about as many radians."""
        if self.kind == PATH:
            return values.T
        if self.kind in HINGES:
            return _hinge_angles(values, HINGES[self.kind])
        if self.kind == SPIN:
            return 2 * continuous(values).T
        before, after = inverse(unit(self.frame.astype(float)))
        inner = continuous(multiply(multiply(before, values), after)).T
        inner = inner if inner[0].sum() >= 0 else -inner
        return 4 * inner[1:] / (1 + inner[0])


def _normal(rotations: Array) -> Array:
    w, x, y, z = rotations.T
    return rotations / np.sqrt(w * w + x * x + y * y + z * z)[:, None]


def hinge_kind(rotations: Array, own_axes: tuple[int, ...] = ()) -> int | None:
    """The kind for rotations about one or two of the axes. They must stay so, or a BVH joint would gain channels.

    At right angles several kinds fit, so those that keep to `own_axes`, the axes of the joint's channels, come first.
    """

    def fits(some: Array, axes: tuple[int, ...]) -> bool:
        made = from_euler(_hinge_angles(some, axes).T, axes)
        return bool(np.abs(multiply(inverse(some), made)[:, 1:]).max() < SAME)

    sample = rotations[:: 1 + len(rotations) // 8]
    kinds = sorted(HINGES.items(), key=lambda item: item[1] not in combinations(own_axes, len(item[1])))
    return next((kind for kind, axes in kinds if fits(sample, axes) and fits(rotations, axes)), None)


def _hinge_angles(rotations: Array, axes: tuple[int, ...]) -> Array:
    i, j = axes[0], axes[1] if len(axes) > 1 else (axes[0] + 1) % 3
    w, a, b, c = rotations.T[[0, 1 + i, 1 + j, 4 - i - j]]
    c = c if (j - i) % 3 == 1 else -c
    first = np.arctan2(2 * (w * a + b * c), w * w + b * b - a * a - c * c)
    second = np.arctan2(2 * (w * b + a * c), w * w + a * a - b * b - c * c)
    return np.unwrap(np.array([first, second][: len(axes)]))


def free_track(joint: int, rotations: Array, weights: Array) -> tuple[Track, Array]:
    """A track for any rotations, and its curves' levers. `weights` (3, 3) holds the squared lever about any axis.

    One curve is the twist, which may be coarse. Another takes most of the swing, which leaves the third nearly flat.
    """
    steady = continuous(rotations)
    mean = unit(steady.mean(0))
    if (steady @ mean).min() < _LEAST_W or not mean.any():
        return Track(joint, SPIN), np.full(4, np.sqrt(np.linalg.eigvalsh(weights)[-1]))
    track = Track(joint, NEAR_CENTRE, np.array([IDENTITY, IDENTITY], np.int64))
    axes = np.eye(3)
    if len(rotations) > 2:
        track.frame[0] = np.round(_CENTRE_SIZE * mean)
        changes = np.diff(track.curves(rotations))
        spread = changes @ changes.T
        squares, axes = np.linalg.eigh(weights)
        first = 0 if squares[2] < 3 * squares[0] else 1
        axes[:, first:] = axes[:, first:] @ np.linalg.eigh(axes[:, first:].T @ spread @ axes[:, first:])[1]
        axes = np.array([axes[:, 2], axes[:, 1], cross(axes[:, 2], axes[:, 1])]).T
        track.frame[1] = np.round(_AXES_SIZE * inverse(from_matrix(axes)))
        track.frame[0] = np.round(_CENTRE_SIZE * multiply(mean, from_matrix(axes)))
    return track, np.sqrt(np.diag(axes.T @ weights @ axes))
