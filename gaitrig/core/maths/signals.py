"""Small tools for values that run along their first axis, in time."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from .rotations import Array, norm

_ENOUGH_SAMPLES = 2500
_BLOCK_FRAMES = 2**14


def frames_in(span_s: float, frame_time_s: float) -> int:
    """Rounds halves up with room to spare, so that a file's last digit of frame time changes nothing."""
    return int(span_s / frame_time_s + 0.52)


def smooth(signal: Array, sigma_frames: float) -> Array:
    """A Gaussian blur with no lag, which keeps the value and the slope at both ends."""
    half = int(3 * sigma_frames + 0.5)
    if half == 0 or len(signal) < 2:
        return signal
    if half < len(signal):  # as below, in a tenth of the time
        padded = np.concatenate(
            [2 * signal[:1] - signal[half:0:-1], signal, 2 * signal[-1:] - signal[-2 : -half - 2 : -1]]
        )
    else:
        padded = np.pad(signal, [(half, half)] + [(0, 0)] * (signal.ndim - 1), "reflect", reflect_type="odd")
    return _blur(padded, _gaussian(float(sigma_frames), half))


def local_mean(signal: Array, weights: Array, sigma_frames: float, default: Array | float = 0.0) -> Array:
    """The weighted mean near each frame; it fades to `default` where nothing near has any weight."""
    half = max(1, int(3 * sigma_frames + 0.5))
    weights = weights.reshape(weights.shape + (1,) * (signal.ndim - weights.ndim))
    reach = min(half, len(signal))  # beyond the signal, the kernel meets only zeros
    kernel = _gaussian(float(sigma_frames), half)[half - reach : half + reach + 1]
    parts = ((part, np.zeros((reach, *part.shape[1:]))) for part in (signal * weights, weights))
    total, mass = (_blur(np.concatenate([zeros, part, zeros]), kernel) for part, zeros in parts)
    return (total + 1e-4 * default) / (mass + 1e-4)


@lru_cache(maxsize=64)
def _gaussian(sigma_frames: float, half: int) -> Array:
    kernel = np.exp(-0.5 * (np.arange(-half, half + 1) / sigma_frames) ** 2)
    return kernel / kernel.sum()


def _blur(padded: Array, kernel: Array) -> Array:
    """It may overwrite `padded`."""
    columns = np.asarray(padded, float).reshape(len(padded), -1)
    count = len(padded) - len(kernel) + 1
    for column in columns.T:
        column[:count] = np.convolve(column, kernel, "valid")
    return columns[:count].reshape(-1, *padded.shape[1:])


def in_blocks(work: Callable[[slice], Sequence[Array]], frames: int) -> list[Array]:
    """What `work` gives for all the frames, a block at a time, so that a long take's steps on the way stay small."""
    wholes = list(work(slice(0, _BLOCK_FRAMES)))
    for start in range(0, frames, _BLOCK_FRAMES) if frames > _BLOCK_FRAMES else ():
        parts = work(slice(start, start + _BLOCK_FRAMES)) if start else wholes
        wholes = wholes if start else [np.empty_like(one, shape=(frames, *one.shape[1:])) for one in parts]
        for whole, own in zip(wholes, parts):
            whole[start : start + _BLOCK_FRAMES] = own
    return wholes


def rate(signal: Array, frame_time_s: float) -> Array:
    """Change a second, by central differences."""
    return np.gradient(signal, frame_time_s, axis=0) if len(signal) > 1 else np.zeros_like(signal)


def running_min(signal: Array, half_frames: int) -> Array:
    """The least value within `half_frames` of each frame."""
    least = np.concatenate([signal[:1].repeat(half_frames, 0), signal, signal[-1:].repeat(half_frames, 0)])
    covered, width = 1, 2 * half_frames + 1
    while covered < width:
        step = min(covered, width - covered)
        least, covered = np.minimum(least[:-step], least[step:]), covered + step
    return least


def running_max(signal: Array, half_frames: int) -> Array:
    return -running_min(-signal, half_frames)


def runs(mask: Array) -> list[tuple[int, int]]:
    """Start and stop (exclusive) of each stretch of true values."""
    edges = np.flatnonzero(np.diff(np.concatenate([[0], mask, [0]])))
    return list(zip(edges[::2].tolist(), edges[1::2].tolist()))


def ease(share: Array) -> Array:
    """From 0 at 0 to 1 at 1, level at both ends."""
    share = np.clip(share, 0.0, 1.0)
    return share * share * (3 - 2 * share)


def ramp(value: Array | float, bounds: tuple[float, float]) -> Array:
    """Eases from 0 at the first bound to 1 at the second."""
    return ease(np.asarray(value - bounds[0]) / (bounds[1] - bounds[0]))


def weighted_median(values: Array, weights: Array, share: float = 0.5) -> float:
    """The value below which `share` of the weight lies. Of very many values, a sample is taken."""
    every = len(values) // _ENOUGH_SAMPLES | 1  # odd, so that it takes both of interleaved feet
    values, weights = values[::every], weights[::every]
    order = np.argsort(values)
    total = np.cumsum(weights[order])
    return float(values[order][min(np.searchsorted(total, share * total[-1]), len(values) - 1)])


def interpolated(at: Array, known: Array, rows: Array) -> Array:
    """`np.interp` for each column of `rows`, which lie at `known`: straight between them and level beyond."""
    return np.stack([np.interp(at, known, column) for column in rows.T], 1)


def spline(nodes: Array, at: Array) -> Array:
    """A Catmull-Rom curve through `nodes`, at fractional indices."""
    padded = np.pad(nodes, [(1, 2)] + [(0, 0)] * (nodes.ndim - 1), "reflect", reflect_type="odd")
    index = np.minimum(at.astype(int), len(nodes) - 1)
    share = (at - index).reshape(-1, *(1,) * (nodes.ndim - 1))
    a, b, c, d = (padded[index + k] for k in range(4))
    return b + share * (c - a + share * (2 * a - 5 * b + 4 * c - d + share * (3 * (b - c) + d - a))) / 2


def rms(vectors: Array) -> float:
    """The root mean square of their lengths."""
    return float(np.sqrt((vectors**2).sum(1).mean()))


def low_pass(signal: Array, sigma_frames: float) -> Array:
    """Blurring the remainder back in keeps peaks at their height, and a circle at its size."""
    blurred = smooth(signal, sigma_frames)
    return blurred + smooth(signal - blurred, sigma_frames)


def jolt(signal: Array, frame_time_s: float) -> Array:
    """The lengths of second differences over about a thirtieth of a second, which is what the eye catches."""
    lag, sizes = max(1, frames_in(1 / 30, frame_time_s)), np.zeros(signal.shape[:-1])
    if len(signal) > 2 * lag:
        sizes[lag:-lag] = norm(signal[2 * lag :] - 2 * signal[lag:-lag] + signal[: -2 * lag])
    return sizes


def since_and_until(mask: Array) -> tuple[Array, Array]:
    """The frames since the last true value, and until the next: 0 on one, and infinite where there is none."""
    at = np.arange(len(mask), dtype=float).reshape(-1, *(1,) * (mask.ndim - 1))
    last = np.maximum.accumulate(np.where(mask, at, -np.inf))
    return at - last, np.minimum.accumulate(np.where(mask, at, np.inf)[::-1])[::-1] - at


def hermite(share: Array, start: Array, start_slope: Array, end: Array, end_slope: Array) -> Array:
    rest = 1 - share
    return start + share**2 * (3 - 2 * share) * (end - start) + share * rest * (rest * start_slope - share * end_slope)


@dataclass(frozen=True, eq=False)
class Curve:
    """A smooth curve through keys. It never overshoots, so it is exactly level between equal keys and beyond all."""

    times_s: Array
    values: Array

    def __call__(self, times_s: Array) -> Array:
        spans = np.diff(self.times_s)
        grades = np.diff(self.values) / spans
        product = grades[:-1] * grades[1:]
        slopes = np.pad(2 * np.maximum(product, 0) / np.where(product > 0, grades[:-1] + grades[1:], 1), 1)
        key = np.clip(np.searchsorted(self.times_s, times_s) - 1, 0, len(spans) - 1)
        span = spans[key]
        share = np.clip((times_s - self.times_s[key]) / span, 0, 1)
        return hermite(share, self.values[key], slopes[key] * span, self.values[key + 1], slopes[key + 1] * span)


def wander(times_s: Array, period_s: float, seed: int, count: int = 3) -> Array:
    """(frames, count) of smooth noise within -1 and 1, alike at every frame rate."""
    # Unlike Generator's, RandomState's numbers are the same in every NumPy.
    rates, phases = np.random.RandomState(seed).uniform(size=(2, 3, count))
    turns = times_s[:, None, None] / period_s * (0.6 + rates) + phases
    return np.sin(2 * np.pi * turns).mean(1)
