"""Takes spikes and jitter out of a noisy capture. Every filter is symmetric in time, so nothing lags."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..anim.kinematics import world_positions_m
from ..anim.motion import Motion
from ..maths.rotations import Array, continuous, norm, unit
from ..maths.signals import frames_in, jolt, local_mean, low_pass, running_max, smooth
from .blending import blend

_SIGMAS_S = (0.01, 0.015, 0.022, 0.033, 0.05)
_SPIKE = 8.0  # times the usual departure from the neighbouring frames
_POP, _POP_S, _UNSEEN_M, _ROUNDS = 1.1, 0.06, 0.003, 2


def denoise(motion: Motion) -> Motion:
    if motion.frames < 8:
        return motion
    step_s, rotations = motion.frame_time_s, motion.rotations.copy()
    for joint in np.flatnonzero(np.ptp(rotations, axis=0).any(1)):
        rotations[:, joint] = unit(_calm(_without_spikes(continuous(rotations[:, joint]), 0.01), step_s))
    paths = {joint: _calm(_without_spikes(path, 0.005), step_s) for joint, path in motion.translations_m.items()}
    calm = replace(motion, rotations=rotations, translations_m=paths)
    for _ in range(_ROUNDS):
        if not (popped := _popped(motion, calm)).any():
            break
        reach = max(1, frames_in(_POP_S, step_s))
        calm = blend(calm, motion, smooth(running_max(popped * 1.0, 2 * reach), reach / 1.5).clip(0, 1))
    return calm


def _popped(motion: Motion, calm: Motion) -> Array:
    """(frames,): joints that absorb a blow together no longer do, where only some of them were smoothed."""
    step_s = motion.frame_time_s
    before, after = (jolt(world_positions_m(one), step_s) for one in (motion, calm))
    return (after > _POP * running_max(before, max(1, frames_in(_POP_S, step_s))) + _UNSEEN_M).any(1)


def _without_spikes(signal: Array, least: float) -> Array:
    """A spike leaves the curve's course for a frame or two and comes back; a quick move does not come back."""
    steps = np.pad(np.diff(signal, axis=0), [(3, 3), (0, 0)], "symmetric")
    course = np.concatenate([signal[:1], np.median(sliding_window_view(steps, 7, axis=0), axis=-1)]).cumsum(0)
    rest = signal - course
    usual = np.median(sliding_window_view(np.pad(rest, [(2, 2), (0, 0)], "reflect"), 5, axis=0), axis=-1)
    departure = norm(rest - usual)
    busy = np.median(sliding_window_view(np.pad(norm(np.diff(signal, 2, axis=0)), 8, "symmetric"), 15), axis=-1)
    spikes = departure > np.maximum(least, _SPIKE / 3 * busy)
    if not spikes.any():
        return signal
    return np.where(spikes[:, None], course + local_mean(rest, ~spikes * 1.0, 0.8, usual), signal)


def _calm(signal: Array, step_s: float) -> Array:
    """The blur that best predicts each frame from the others: much for jitter, little for clean motion."""
    best, least = signal, np.inf
    for sigma_frames in [max(0.5, sigma_s / step_s) for sigma_s in _SIGMAS_S]:
        impulse = np.eye(1, 2 * int(7 * sigma_frames) + 3, int(7 * sigma_frames) + 1)[0]
        calm = low_pass(signal, sigma_frames)
        error = ((signal - calm) ** 2).mean() / (1 - low_pass(impulse, sigma_frames).max()) ** 2
        if error < least:
            best, least = calm, error
    return best
