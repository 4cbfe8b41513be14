"""The first layer: linear changes to the root's whole path, which can add no jerk (thesis 6.1.1).

The path is right until planted feet show plainly that it is not, so each change has a dead zone.
"""

from __future__ import annotations

import numpy as np

from ..gait.footholds import Floor, hover_m
from ..gait.ground import Ground
from ..gait.shake import blurred, shake_m
from ..gait.tracks import BALL, Tracks
from ..rotations import Array, dot, norm
from ..signals import ramp, weighted_median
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
_ROUNDS = 4


def level_shift_m(tracks: Tracks, ground: Ground, floor: Floor, held: Plants, margin: int, calms: bool) -> Array:
    """(frames, 2): the move along the ground that leaves planted feet with the least slip.

    The path is scaled about the take's start, which `margin` frames of other laps precede and follow.
    With `calms`, it also loses its shake.
    """
    step_s, size, clearance = tracks.frame_time_s, tracks.size, tracks.soles_m[..., 2] - floor.heights_m
    soles = tracks.soles_m - ground.belt_travel_m(tracks.frames, step_s)[:, None, None]
    weights = held.stuck * _flatness(clearance, size)[1:]  # a rolling foot's pivot is less certain
    begins = np.diff(weights > 0, axis=0, prepend=False) & (weights > 0)
    planted = np.count_nonzero(held.sticks)
    trust = ramp(planted * step_s, _ENOUGH_S) * ramp(planted / held.touching.sum(), _MOSTLY_PLANTED)
    if not trust or begins.sum() < 2:
        return np.zeros((tracks.frames, 2))
    mass, stances = weights.sum(1), np.cumsum(begins.any(1))
    slips = pivot_steps_m(soles, clearance, held.chosen, size)[..., :2] / size
    slips = np.einsum("fs,fsi->fi", weights, slips) / (mass[:, None] + 1e-18)
    paths = blurred(tracks.pelvis_m[:, :2] / size, step_s)
    steps, travel = np.diff(paths[0], axis=0), np.diff(paths[-1], axis=0) * (not ground.in_place)

    laps = tracks.frames / (tracks.frames - 2 * margin)
    gain = _gain(slips, steps, travel, mass, stances, laps, step_s)
    shake = shake_m((1 + gain) * paths, slips + gain * steps, mass, step_s)
    if shake.any():  # the scale shows better without it
        shaken = np.diff(shake, axis=0) / (1 + gain)
        gain = _gain(slips - shaken, steps - shaken, travel, mass, stances, laps, step_s)
        shake = shake_m((1 + gain) * paths, slips + gain * steps, mass, step_s)
    return trust * size * (gain * (paths[0] - paths[0, margin]) - calms * shake)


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
    weights = held.grip * _flatness(clearance, tracks.size)
    weights = weights / weights.sum()
    mass, hover = weights.sum(1), (weights * hover_m(tracks, floor)).sum(1)
    if ground.uneven:
        return np.full(tracks.frames, -hover.sum())
    path = tracks.pelvis_m - mass @ tracks.pelvis_m
    doubt = np.diag(np.array([_DOUBT_SPREAD_M, _DOUBT_SPREAD_M, _DOUBT_BOB_M]) * tracks.size) ** 2
    return -hover.sum() - path @ np.linalg.solve((path.T * mass) @ path + doubt, hover @ path)


def _flatness(clearance_m: Array, size: float) -> Array:
    return 1 / (1 + (np.ptp(clearance_m[..., : BALL + 1], axis=-1) / (0.02 * size)) ** 2)
