"""E_stance and E_swing. Each contact counts as a stride's stance, and each gap between two as its swing."""

from __future__ import annotations

import numpy as np

from ...body.tracks import BALL, HEEL
from ...maths.rotations import Array, dot
from ...maths.signals import runs

_FRAME_S = 1 / 30  # E_swing is a sum over frames, so it needs one rate to be compared between takes


def stance_error_m(soles_m: Array, down: Array) -> float:
    """The heel's root-mean-square distance from its mean place while it is `down`, on average; plus the toes'.

    The thesis prints n² under the root. A mean square is a sum of n squares over n, as its text says.
    """
    total = 0.0
    for end, point in enumerate((HEEL, BALL)):
        mask = np.pad(down[:, :, end].T, ((0, 0), (1, 0)))
        counts = np.diff(np.reshape(runs(mask.ravel()), (-1, 2)))[:, 0]
        if counts.size:
            places, firsts = soles_m[:, :, point].swapaxes(0, 1)[mask[:, 1:]], np.cumsum(counts) - counts
            off = places - np.repeat(np.add.reduceat(places, firsts) / counts[:, None], counts, axis=0)
            total += float(np.sqrt(np.add.reduceat(dot(off, off), firsts) / counts).mean())
    return total


def swing_error_m(lowest_m: Array, curve_m: Array, frame_time_s: float) -> float:
    """A swing's summed shortfall below the clearance curve, on average, times the share of frames that fall short.

    Both are (frames, 2), and the curve is zero in stance.
    """
    short = np.maximum(curve_m - lowest_m, 0) * (curve_m > 0)
    swings = sum(len(runs(own > 0)) for own in curve_m.T)
    return float(short.sum() * frame_time_s / _FRAME_S / max(swings, 1) * (short > 0).mean())
