"""The root's shake and wobble: quick motion of the pelvis that planted feet share, so that it cannot be real.

Lengths are scaled to `LEG_M`, and are along the ground.
"""

from __future__ import annotations

import numpy as np

from ..maths.rotations import Array
from ..maths.signals import ramp, rms, smooth

_BLURS_S = 0.03, 0.1, 0.3  # they part the motion into shake, wobble, sway and travel
_DOUBT_M_S = 0.03  # the size of evidence that counts as much as leaving the path alone
_PLAIN = 0.2, 0.4  # the share of a band that the feet must follow for any of it to go, and for all that share
_MOST_M = 0.05, 0.08  # more is a lunge or a recoil


def blurred(path_m: Array, step_s: float) -> Array:
    """(4, frames, 2): the path, and then under each blur."""
    return np.array([path_m, *(smooth(path_m, sigma_s / step_s) for sigma_s in _BLURS_S)])


def shake_m(paths_m: Array, slips_m: Array, weights: Array, step_s: float) -> Array:
    """(frames, 2), from the pelvis's `blurred` path, and the weighted steps (frames - 1, 2) of the planted feet."""
    bands = -np.diff(paths_m, axis=0)
    steps = np.diff(bands, axis=1)
    weighted = (steps * weights[:, None]).reshape(len(bands), -1)
    doubt = weights.sum() * (_DOUBT_M_S * step_s) ** 2 + 1e-18
    normal = weighted @ steps.reshape(len(bands), -1).T + doubt * np.eye(len(bands))
    shares = np.clip(np.linalg.solve(normal, weighted @ slips_m.ravel()), 0, 1)
    shake = np.einsum("b,bfi->fi", shares * ramp(shares, _PLAIN), bands)
    return shake * (1 - ramp(rms(shake), _MOST_M))
