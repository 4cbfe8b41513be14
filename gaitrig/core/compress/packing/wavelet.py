"""Curves `(count, frames)` as bands of coefficients, the slowest first, and the steps that round them.

Sums and products are taken one at a time in a fixed order, so every machine gets the same bits.
"""

from __future__ import annotations

import numpy as np

from ...maths.rotations import Array

LEVELS = 6
BLOCK_FRAMES = 16  # share a fineness

# Six-point interpolation. Its curves are smoother than those of the image coders' wavelets, so the loss does not shake.
_PREDICT = (150 / 256, -25 / 256, 3 / 256)
_UPDATE = (150 / 512, -25 / 512, 3 / 512)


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
    beyond = (2 * np.r_[-reach:0, half.shape[1] : half.shape[1] + reach] + parity) % (2 * size - 2)
    ends = half[:, np.minimum(beyond, 2 * size - 2 - beyond) // 2]
    padded, at = np.concatenate([ends[:, :reach], half, ends[:, reach:]], 1), reach - parity
    total = np.zeros((len(half), count))
    for k, tap in enumerate(taps):
        total += tap * (padded[:, at - k : at - k + count] + padded[:, at + 1 + k : at + 1 + k + count])
    return total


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
