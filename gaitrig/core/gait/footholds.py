"""Where the feet came to rest, and the floor that this shows: level, stepped or sloping."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..rotations import UP, Array, angle_between, norm, unit
from ..signals import runs
from .ground import Ground
from .tracks import BALL, Tracks

_LEAST_STEP_M = 0.07
_LEAST_GRADE = np.tan(np.radians(3))  # anything gentler is an error of calibration
_STEEPEST_SLOPE = np.tan(np.radians(22))  # anything steeper is a stair
_LEAST_CLIMB_M = 0.12


@dataclass(frozen=True, eq=False)
class Foothold:
    side: int
    frames: slice
    flattest: Array  # those of its frames that show the floor best
    heights_m: Array  # of the floor in those frames, as captured
    place_m: Array  # the middle of the sole
    up: Array  # the sole's normal


@dataclass(frozen=True, eq=False)
class Floor:
    """The ground as each foot meets it."""

    heights_m: Array  # (frames, 2, 3): under heel, ball and tip
    normals: Array  # (frames, 2, 3)


def footholds(tracks: Tracks, touching: Array) -> list[Foothold]:
    """One for each stretch of `touching` (frames, 2), in order of time."""
    found = []
    for side in (0, 1):
        soles, ups = tracks.soles_m[:, side, : BALL + 1], tracks.ups[:, side]
        tilt = np.arccos(np.clip(ups[:, 2], -1, 1))
        lowest, middle = soles[..., 2].min(1), soles.mean(1)
        for start, stop in runs(touching[:, side]):
            flattest = start + np.flatnonzero(tilt[start:stop] < tilt[start:stop].min() + 0.1)
            place, up = middle[flattest].mean(0), unit(ups[flattest].sum(0))
            found.append(Foothold(side, slice(start, stop), flattest, lowest[flattest], place, up))
    return sorted(found, key=lambda hold: hold.frames.start + hold.frames.stop)


def captured_floor_m(holds: list[Foothold], frames: int, default_m: float) -> Array:
    """(frames, 2): the floor as captured, however it tilts or wanders."""
    floor = np.full((frames, 2), default_m)
    known = np.zeros((frames, 2), bool)
    for hold in holds:  # the floor stays where it was last seen until the foot leaves it
        floor[hold.frames, hold.side] = np.interp(np.r_[hold.frames], hold.flattest, hold.heights_m)
        known[hold.frames, hold.side] = True
    for side in np.flatnonzero(known.any(0)):
        floor[:, side] = np.interp(np.arange(frames), np.flatnonzero(known[:, side]), floor[known[:, side], side])
    return floor


def climbs(holds: list[Foothold], tracks: Tracks) -> tuple[Array, Array]:
    """From each foothold to the next: the ground's true rise (zero where it is level), and whether it slopes.

    A wandering capture carries a planted foot with it, and real ground does not. So two footholds are compared at
    the moments nearest to each other, and a rise must be more than the wander could have made between them.
    """
    if len(holds) < 2:
        return np.zeros(0), np.zeros(0, bool)
    rises, gaps_s = np.array([_rise(a, b, tracks.frame_time_s) for a, b in pairwise(holds)]).T
    sides = np.diff([hold.side for hold in holds])
    if (sides > 0).any() and (sides < 0).any():  # one sole may have been fitted lower than the other
        bias = (np.median(rises[sides > 0]) - np.median(rises[sides < 0])) / 2
        rises = rises - sides * np.clip(bias, -0.03 * tracks.size, 0.03 * tracks.size)
    spans_s = np.array([np.ptp(hold.flattest) for hold in holds]) * tracks.frame_time_s
    wander_m_s = sum(abs(hold.heights_m[-1] - hold.heights_m[0]) for hold in holds) / (spans_s.sum() + 0.1)
    doubt = 3 * wander_m_s * gaps_s
    strides = norm(np.diff([hold.place_m[:2] for hold in holds], axis=0))

    real = np.abs(rises) > _LEAST_STEP_M * tracks.size + doubt
    sloping = np.zeros(len(rises), bool)
    for sign in (1, -1):
        for start, stop in runs(sign * rises > 0.6 * _LEAST_GRADE * strides + 0.005 * tracks.size):
            climb, run = abs(rises[start:stop].sum()), strides[start:stop].sum()
            least = max(_LEAST_CLIMB_M * tracks.size + doubt[start:stop].sum() / 2, _LEAST_GRADE * run)
            spread_out = np.abs(rises[start:stop]).max() < 0.6 * climb
            if stop - start >= 3 and climb > least and spread_out:
                real[start:stop] = True
                sloping[start:stop] = climb < _STEEPEST_SLOPE * run
    return np.where(real, rises, 0.0), sloping


def _rise(first: Foothold, second: Foothold, step_s: float) -> tuple[float, float]:
    moment = (max(first.flattest[0], second.flattest[0]) + min(first.flattest[-1], second.flattest[-1])) / 2
    gap = max(0, second.flattest[0] - first.flattest[-1], first.flattest[0] - second.flattest[-1])
    before, after = (np.interp(moment, hold.flattest, hold.heights_m) for hold in (first, second))
    return float(after - before), gap * step_s


def floor_under(tracks: Tracks, ground: Ground, touching: Array) -> Floor:
    heights, normals = np.full((tracks.frames, 2, 3), ground.height_m), np.tile(UP, (tracks.frames, 2, 1))
    if not ground.uneven or not (holds := footholds(tracks, touching)):
        return Floor(heights, normals)
    planes = dict(zip(holds, _planes(holds, tracks, ground.height_m)))
    for side in (0, 1):
        own = [hold for hold in holds if hold.side == side]
        heights[:, side] = np.inf if own else ground.height_m
        # Between two footholds, all that is known is that the ground is no lower than the lower one.
        for number, hold in enumerate(own):
            start = own[number - 1].frames.stop if number else 0
            near = slice(start, own[number + 1].frames.start if number + 1 < len(own) else tracks.frames)
            point, normal = planes[hold]
            under = point[2] - (tracks.soles_m[near, side, :, :2] - point[:2]) @ normal[:2] / normal[2]
            heights[near, side] = np.minimum(heights[near, side], under)
            normals[hold.frames, side] = normal
    return Floor(heights, normals)


def _planes(holds: list[Foothold], tracks: Tracks, lowest_m: float) -> list[tuple[Array, Array]]:
    """A point and a normal for each foothold. Those with no true rise between them share one height."""
    rises, sloping = climbs(holds, tracks)
    places = np.array([hold.place_m for hold in holds])
    terraces = np.concatenate([[0], np.cumsum(rises != 0)])
    levels = np.array([np.median(places[terraces == number, 2]) for number in range(terraces[-1] + 1)])
    # The lowest terrace is the floor, and so is any other that differs from it by less than a step.
    wide = np.bincount(terraces) > 1
    levels[wide & (np.abs(levels - lowest_m) < _LEAST_STEP_M * tracks.size)] = lowest_m
    places[:, 2] = levels[terraces]
    normals = np.tile(UP, (len(holds), 1))
    for start, stop in runs(sloping):
        for number in range(start, stop + 1):
            near = places[max(start, number - 2) : min(stop, number + 2) + 1]
            spread = near - near.mean(0)
            # Footholds along a line say little about the slope across it.
            steady = spread[:, :2].T @ spread[:, :2] + (0.25 * tracks.size) ** 2 * np.eye(2)
            normals[number] = unit(np.append(-np.linalg.solve(steady, spread[:, :2].T @ spread[:, 2]), 1.0))
        for end in (start, stop):  # this foot may be on the slope or on the landing
            if angle_between(holds[end].up, UP) < angle_between(holds[end].up, normals[end]) and 0 < end < len(rises):
                normals[end] = UP
    return list(zip(places, normals))
