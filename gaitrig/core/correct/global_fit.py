"""The first layer: linear or slow changes to the root's path, which add no jerk (after thesis 6.1.1).

The path is right until planted feet show plainly that it is not, so each change has a dead zone.
"""

from __future__ import annotations

import numpy as np

from ..body.tracks import BALL, Tracks
from ..gait.ground import Floor, Ground, hover_m
from ..gait.stillness import blurred, shake_m
from ..maths.rotations import Array, dot, norm, unit
from ..maths.signals import local_mean, ramp, runs, smooth, weighted_median
from .plants import Plants, pivot_steps_m

# Each is the size of evidence that counts as much as leaving the path alone.
_DOUBT_M_S = 0.15
_DOUBT_BOB_M = 0.06
_DOUBT_SPREAD_M = 0.2
# Each pair is where a change begins to be made, and where it is made in full.
_PLAIN_SCALE = 0.04, 0.07  # good captures show up to the first, since a real foot is not rigid
_PLAIN_ERRORS = 1.5, 3.0  # the scale, in its standard errors
_FLUKE = 0.08  # and this much more over the number of stances
_COVERED, _MANY = (0.3, 0.45), (4.0, 6.0)
_PLAIN_GAIN = 0.1, 0.25  # the share of the usual slip that it takes away
_LUNGE, _FAR_M = -0.35, (1.0, 2.0)  # feet that follow the body so closely show a wrong scale only over a long way
_ENOUGH_S = 0.2, 0.3  # of contacts
_MOSTLY_PLANTED = 0.75, 0.9  # the share of them that are no slides
_LEAST_OTHERS = 0.15
_UNEVEN_GAIN = 0.12, 0.7  # halves whose scales differ by more, and by more than this share, have none in common
_ROUNDS = 4
# How far a planted foot must slip to show that the root drifts: in a long stand, in steps in a row, and in one step.
_STAND_DRIFT_M, _STEPS_DRIFT_M, _STEP_DRIFT_M = (0.05, 0.09), (0.09, 0.13), (0.2, 0.28)
_STAND_S = 2.5  # a shorter one shows only the root's wobble
_STEADY = 25, 1.5  # a stance's slip counts for at most so many times that percentile of its speed
_CALM_S, _DRIFT_BLUR_S, _WOBBLE_S = 0.05, 0.25, 0.8


def level_shift_m(
    tracks: Tracks, ground: Ground, floor: Floor, held: Plants, margin: int, calms: bool
) -> tuple[Array, Array]:
    """(frames, 2) each: the level move that leaves planted feet with the least slip, and the drift that it undoes.

    The path is scaled about the take's start, which `margin` frames of other laps precede and follow.
    Where it drifts besides, it follows the feet. With `calms`, it also loses its shake.
    """
    step_s, size, clearance = tracks.frame_time_s, tracks.size, tracks.soles_m[..., 2] - floor.heights_m
    soles = tracks.soles_m - ground.treadmill_travel_m(tracks.frames, step_s)[:, None, None]
    weights = held.stuck * _flatness(tracks, clearance)[1:]  # a rolling foot's pivot is less certain
    begins = np.diff(weights > 0, axis=0, prepend=False) & (weights > 0)
    planted = np.count_nonzero(held.sticks)
    trust = ramp(planted * step_s, _ENOUGH_S) * ramp(planted / held.touching.sum(), _MOSTLY_PLANTED)
    drift = np.zeros((tracks.frames, 2))
    if not trust or not begins.any():
        return drift, drift
    mass, stances = weights.sum(1), np.cumsum(begins.any(1))
    by_foot = pivot_steps_m(soles, clearance, held.chosen, size)[..., :2] / size
    slips = np.einsum("fs,fsi->fi", weights, by_foot) / (mass[:, None] + 1e-18)
    paths = blurred(tracks.pelvis_m[:, :2] / size, step_s)
    steps, travel = np.diff(paths[0], axis=0), np.diff(paths[-1], axis=0) * (not ground.in_place)

    laps = tracks.frames / (tracks.frames - 2 * margin)
    gain = _gain(slips, steps, travel, mass, stances, laps, step_s)
    shake = shake_m((1 + gain) * paths, slips + gain * steps, mass, step_s)
    if shake.any():  # the scale shows better without it
        shaken = np.diff(shake, axis=0) / (1 + gain)
        gain = _gain(slips - shaken, steps - shaken, travel, mass, stances, laps, step_s)
        shake = shake_m((1 + gain) * paths, slips + gain * steps, mass, step_s)
    shift = gain * (paths[0] - paths[0, margin]) - calms * shake
    if not ground.in_place:
        drift = _drift_m(by_foot + np.diff(shift, axis=0)[:, None], weights, held.stuck == 1, step_s)
        shift -= drift - drift[margin]
    return trust * size * shift, trust * size * drift


def strays_m(tracks: Tracks, floor: Floor, held: Plants, shift_m: Array) -> Array:
    """(frames, 2): the drift that `level_shift_m` would find in a path that is already moved by `shift_m`."""
    size, clearance = tracks.size, tracks.soles_m[..., 2] - floor.heights_m
    slips_m = pivot_steps_m(tracks.soles_m, clearance, held.chosen, size)[..., :2] + np.diff(shift_m, axis=0)[:, None]
    weights = held.stuck * _flatness(tracks, clearance)[1:]
    return size * _drift_m(slips_m / size, weights, held.stuck == 1, tracks.frame_time_s)


def _drift_m(slips_m: Array, weights: Array, firm: Array, step_s: float) -> Array:
    """(frames, 2): how far the root has strayed in those stances that slip more than legs could take up."""
    drift, blur = np.zeros((len(firm) + 1, 2)), _DRIFT_BLUR_S / step_s
    shares = np.maximum(_slipping_steps(slips_m, firm, step_s), _drifting_stands(slips_m, firm, step_s))
    if shares.any():
        mass = (weights * firm).sum(1)
        mean = np.einsum("fs,fsi->fi", weights * firm, slips_m) / (mass[:, None] + 1e-18)
        drift[1:] = local_mean(mean * shares[:, None], mass, blur).cumsum(0)
    return drift


def _slipping_steps(slips_m: Array, firm: Array, step_s: float) -> Array:
    """By step, from 0 to 1. A root's error lasts the whole stance, whereas a shuffle or a twist comes in bursts."""
    stances = sorted((start, stop, side) for side, own in enumerate(firm.T) for start, stop in runs(own))
    starts, stops, sides = np.array(stances, int).reshape(-1, 3).T
    slid_m = np.cumsum(slips_m, axis=0)
    net_m = slid_m[stops - 1, sides] - slid_m[starts, sides]
    far_m, shares = norm(net_m), firm.any(1) * 1.0
    if not (far := np.flatnonzero(far_m > _STEPS_DRIFT_M[0])).size:
        return 0 * shares
    for number in far:
        own_m = smooth(slips_m[starts[number] : stops[number], sides[number]], _CALM_S / step_s) @ unit(net_m[number])
        far_m[number] = min(far_m[number], _STEADY[1] * np.percentile(own_m, _STEADY[0]) * len(own_m))
    in_a_row_m = np.minimum(far_m, np.maximum(np.r_[0, far_m[:-1]], np.r_[far_m[1:], 0]))
    plain = np.maximum(ramp(in_a_row_m, _STEPS_DRIFT_M), ramp(far_m, _STEP_DRIFT_M))
    for (start, stop, _), share in zip(stances, plain):  # a foot that holds beside one that slips clears the root
        shares[start:stop] = np.minimum(shares[start:stop], share)
    return shares


def _drifting_stands(slips_m: Array, firm: Array, step_s: float) -> Array:
    """By step, from 0 to 1. All feet must slip alike, since a real one is shifted while the others hold."""
    shares = np.zeros(len(firm))
    for start, stop in runs(firm.all(1)):
        if (stop - start) * step_s > _STAND_S:
            slid_m = smooth(slips_m[start:stop].cumsum(0), _WOBBLE_S / step_s)
            together_m = norm(np.ptp(slid_m.mean(1), axis=0))
            apart_m = 2 * norm(np.ptp(slid_m - slid_m.mean(1, keepdims=True), axis=0)).max()
            shares[start:stop] = ramp(together_m - apart_m, _STAND_DRIFT_M)
    return shares


def _gain(
    slips_m: Array, steps_m: Array, travel_m: Array, mass: Array, stances: Array, laps: float, step_s: float
) -> float:
    """The k for which slip + k · step is least, if that is plain; the path is scaled by 1 + k."""
    # The root's jitter is in its steps and in the slip alike, so both are measured along its blurred travel.
    along, far, weights = [dot(one, travel_m) for one in (slips_m, steps_m)], norm(travel_m), mass
    going = np.minimum(far / (_DOUBT_M_S * step_s), 1)  # standing says nothing either way
    for _ in range(_ROUNDS):
        slid, went = (np.bincount(stances, weights * one) for one in along)
        total = max(went.sum(), 0.0) + (weights @ going + _ENOUGH_S[0] / step_s) * (_DOUBT_M_S * step_s) ** 2
        gain = -slid.sum() / total
        # A skid in one stance says nothing of the whole path.
        left = norm(slips_m + gain * steps_m)
        weights = mass / (1 + (left / (2 * weighted_median(left, mass * far) + 1e-12)) ** 2)
    # Each stance is judged by the others, and a further lap is no further evidence.
    others = np.maximum(1 - laps * went / total, _LEAST_OTHERS)
    error = np.linalg.norm((slid + gain * went) / np.sqrt(others)) * np.sqrt(laps) / total + 1e-9
    error = error if others.min() > _LEAST_OTHERS else np.inf
    count = 1 / max(laps * ((went / total) ** 2).sum(), 1e-3)
    if count > _MANY[1]:
        first = went.cumsum() < went.sum() / 2
        halves = [-slid[own].sum() / (went[own].sum() + 1e-18) for own in (first, ~first)]
        if abs(halves[0] - halves[1]) > max(_UNEVEN_GAIN[0], _UNEVEN_GAIN[1] * abs(gain)):
            return 0.0
    plain: Array = ramp(abs(gain) - _FLUKE / count, _PLAIN_SCALE) * ramp(abs(gain) / error, _PLAIN_ERRORS)
    # A few stances speak only for a path that they cover well.
    plain *= max(ramp(far @ (mass > 0) / (far.sum() + 1e-18), _COVERED), ramp(count, _MANY))
    if plain:
        before, after = (weighted_median(np.abs(along[0] + k * along[1]), (mass > 0) * far) + 1e-18 for k in (0, gain))
        plain = plain * ramp(1 - after / before, _PLAIN_GAIN)
        plain = plain * (ramp(norm(np.ptp(travel_m.cumsum(0), axis=0)), _FAR_M) if gain < _LUNGE else 1)
    return float(np.clip(gain * plain, -0.7, 2.0))


def lift_m(tracks: Tracks, ground: Ground, floor: Floor, held: Plants) -> Array:
    """(frames,): hover + A · pelvis + B is least. The pelvis's place along the floor takes up a tilt."""
    clearance = tracks.soles_m[..., 2] - floor.heights_m
    weights = held.contact_weight * _flatness(tracks, clearance)
    weights = weights / weights.sum()
    mass, hover = weights.sum(1), (weights * hover_m(tracks, floor)).sum(1)
    if ground.uneven:
        return np.full(tracks.frames, -hover.sum())
    path = tracks.pelvis_m - mass @ tracks.pelvis_m
    doubt = np.diag(np.array([_DOUBT_SPREAD_M, _DOUBT_SPREAD_M, _DOUBT_BOB_M]) * tracks.size) ** 2
    return -hover.sum() - path @ np.linalg.solve((path.T * mass) @ path + doubt, hover @ path)


def _flatness(tracks: Tracks, clearance_m: Array) -> Array:
    tilt_m = np.ptp(clearance_m[..., : BALL + 1], axis=-1) * (not tracks.paws)
    return 1 / (1 + (tilt_m / (0.02 * tracks.size)) ** 2)
