"""The root's shake and wobble: quick motion of the pelvis that planted feet share, so that it cannot be real.

Lengths are scaled to `LEG_M`, and are along the ground.
"""

from __future__ import annotations

import numpy as np

from ..maths.rotations import Array
from ..maths.signals import ramp, rms, smooth
from . import thresholds as th


def blurred(path_m: Array, step_s: float) -> Array:
    """(4, frames, 2): the path, and then under each blur."""
    return np.array([path_m, *(smooth(path_m, sigma_s / step_s) for sigma_s in th.SHAKE_BLURS_S)])


def shake_m(paths_m: Array, slips_m: Array, weights: Array, step_s: float) -> Array:
    """(frames, 2), from the pelvis's `blurred` path, and the weighted steps (frames - 1, 2) of the planted feet."""
    bands = -np.diff(paths_m, axis=0)
    steps = np.diff(bands, axis=1)
    weighted = (steps * weights[:, None]).reshape(len(bands), -1)
    doubt = weights.sum() * (th.SHAKE_EVIDENCE_M_S * step_s) ** 2 + 1e-18
    normal = weighted @ steps.reshape(len(bands), -1).T + doubt * np.eye(len(bands))
    shares = np.clip(np.linalg.solve(normal, weighted @ slips_m.ravel()), 0, 1)
    shake = np.einsum("b,bfi->fi", shares * ramp(shares, th.SHAKE_SHARES), bands)
    return shake * (1 - ramp(rms(shake), th.MOST_SHAKE_M))
