"""Coders that take a frame at a time, as a live stream needs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from gaitrig.core.maths.rotations import Array

from .method import changes, whole

_TAPS, _MEMORY, _PRIOR = 4, 0.998, 4.0
_SPEED_STEP = 0.125  # steps a frame


class Quantised:
    """Each sample is rounded alone, about its channel's middle."""

    def split(self, signals: Array) -> Sequence[Array]:
        middles = whole(np.median(signals, axis=0))
        return middles[None], whole(signals - middles).T

    def join(self, tables: Iterator[Array], frames: int, channels: int) -> Array:
        return next(tables) + next(tables).T.astype(float)


class Predictive:
    """What a fixed predictor misses. A channel either holds its last value or carries on at its last speed."""

    def split(self, signals: Array) -> Sequence[Array]:
        rounded = whole(signals).T
        speeds = np.diff(rounded, axis=1)
        carries_on = np.abs(changes(speeds)).sum(1) < np.abs(speeds).sum(1)
        return rounded[:, :1].T, whole(carries_on[None] * 1), np.where(carries_on[:, None], changes(speeds), speeds)

    def join(self, tables: Iterator[Array], frames: int, channels: int) -> Array:
        starts, carries_on, misses = next(tables), next(tables), next(tables)
        return np.hstack([starts.T, np.where(carries_on.T, misses.cumsum(1), misses)]).cumsum(1).T.astype(float)


class AdaptivePredictive:
    """Both ends refit each channel's predictor to the decoded past on every frame, so no weight is sent."""

    def split(self, signals: Array) -> Sequence[Array]:
        rounded = whole(signals)
        speeds, learner = np.diff(rounded, axis=0), _Learner(signals.shape[1])
        misses = np.zeros_like(speeds)
        for frame, speed in enumerate(speeds):
            misses[frame] = speed - learner.guess()
            learner.learn(speed)
        return rounded[:1], misses.T

    def join(self, tables: Iterator[Array], frames: int, channels: int) -> Array:
        starts, speeds, learner = next(tables), next(tables).T.copy(), _Learner(channels)
        for speed in speeds:
            speed += learner.guess()
            learner.learn(speed)
        return np.vstack([starts, speeds]).cumsum(0).astype(float)


class _Learner:
    def __init__(self, channels: int) -> None:
        self._past = np.zeros((channels, _TAPS, 1))
        self._squares, self._products = np.zeros((channels, _TAPS, _TAPS)), np.zeros((channels, _TAPS, 1))

    def guess(self) -> Array:
        weights = np.linalg.solve(self._squares + _PRIOR * np.eye(_TAPS), self._products)
        return whole((weights * self._past).sum((1, 2)))

    def learn(self, speed: Array) -> None:
        self._squares = _MEMORY * self._squares + self._past * self._past.swapaxes(1, 2)
        self._products = _MEMORY * self._products + self._past * speed[:, None, None]
        self._past = np.concatenate([speed[:, None, None], self._past[:, :-1]], 1)


class DeadReckoning:
    """The decoder carries on in a straight line. A new place and speed are sent when that strays by a step."""

    def split(self, signals: Array) -> Sequence[Array]:
        true_speeds = np.gradient(signals, axis=0) if len(signals) > 1 else np.zeros_like(signals)
        place, speed = whole(signals[0]).astype(float), np.zeros(signals.shape[1])
        jumps, turns = np.zeros((2, *signals.shape), np.int64)
        for frame in range(1, len(signals)):
            place += speed
            strays = np.abs(signals[frame] - place) > 1
            jumps[frame] = strays * whole(signals[frame] - place)
            turns[frame] = strays * whole((true_speeds[frame] - speed) / _SPEED_STEP)
            place += jumps[frame]
            speed += turns[frame] * _SPEED_STEP
        sent = jumps.T != 0
        return whole(signals[:1]), jumps.T, (turns.T * np.sign(jumps.T))[sent][None]  # a turn goes the way of its jump

    def join(self, tables: Iterator[Array], frames: int, channels: int) -> Array:
        starts, jumps = next(tables), next(tables)
        turns = np.sign(jumps)
        turns[jumps != 0] *= next(tables)[0]
        speeds = turns.cumsum(1) * _SPEED_STEP
        return starts + (jumps.cumsum(1) + speeds.cumsum(1) - speeds).T
