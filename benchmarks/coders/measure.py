"""Rate against distortion, from the bytes alone."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from gaitrig.core.anim.kinematics import world_positions_m
from gaitrig.core.anim.motion import Motion
from gaitrig.core.compress.coder import Coder
from gaitrig.core.formats.packed import TOLERANCE_M
from gaitrig.core.maths.rotations import Array, norm

Error = Literal["worst_mm", "rms_mm"]

_RATIO = 3.0


@dataclass(frozen=True)
class Point:
    """The errors are distances in the world, over all joints and frames."""

    bytes_s: float
    worst_mm: float
    rms_mm: float


def measure(coder: Coder, motion: Motion, tolerance_m: float) -> Point:
    data = coder.encode(motion, tolerance_m)
    decoded = coder.decode(data, motion.skeleton, motion.frames, motion.frame_time_s)
    gaps_mm = 1000 * norm(world_positions_m(decoded) - world_positions_m(motion))
    seconds = motion.frames * motion.frame_time_s
    return Point(len(data) / seconds, float(gaps_mm.max()), float(np.sqrt(np.square(gaps_mm).mean())))


def sweep(coder: Coder, motion: Motion, spans_mm: dict[Error, tuple[float, float]]) -> list[Point]:
    """At tolerances a fixed ratio apart, until the points lie on both sides of each error's span, or come no nearer."""
    points = {0: measure(coder, motion, TOLERANCE_M)}
    for way, end in ((-1, 0), (1, 1)):
        for power in range(way, 7 * way, way):
            last = points[power - way]
            if all(way * (getattr(last, error) - span[end]) >= 0 for error, span in spans_mm.items()):
                break
            points[power] = measure(coder, motion, TOLERANCE_M * _RATIO**power)
    return [points[power] for power in sorted(points)]


def bytes_s_at(points: Sequence[Point], error: Error, levels_mm: Array) -> Array:
    """Between the points that no other beats, on logarithmic axes. NaN for an error smaller than any reached."""
    errors, rates = np.array(sorted((getattr(point, error), point.bytes_s) for point in points)).T
    best = rates <= np.minimum.accumulate(rates)
    wanted, known, sizes = (np.log(np.maximum(values, 1e-12)) for values in (levels_mm, errors[best], rates[best]))
    return np.exp(np.interp(wanted, known, sizes, left=np.nan))
