"""How strong gravity is in a take's own measures, which ties its unit to its rate."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from ..anim.kinematics import pose
from ..anim.motion import Motion
from ..body.parts import BodyMap
from ..maths.rotations import UP, Array, cross, dot, norm, unit
from ..maths.signals import runs

# Lengths are in legs.
_CLEAR = 0.06  # of the floor, in flight
_LEAST_STEP = 0.2
_STRIDE = 2.65  # at a Froude number of 1
_MOST_UNEVEN = 0.25  # of a step's time; a dance has no cadence
_LEAST_FLIGHT_FRAMES, _LEAST_STEPS = 4, 2


def gravity(motion: Motion, body: BodyMap) -> float | None:
    """In legs a frame squared, from how it falls or else how it steps. None if it does neither. Z must be up."""
    feet = [joint for leg in body.legs for joint in leg.joints[2:]]
    places = pose(motion, [*feet, *body.spine]).positions_m
    hips, knees, ankles = (np.array([places[leg.joints[at]] for leg in body.legs]) for at in range(3))
    leg = float(np.median(norm(hips - knees) + norm(knees - ankles)))
    if leg < 1e-9:
        return None
    trunk = np.mean([*hips, *(places[joint] for joint in body.spine[-1:])], 0)
    lowest = np.min([places[joint][:, 2] for joint in feet], 0)
    return _of_falls(trunk[:, 2] / leg, lowest / leg) or _of_steps(hips / leg, ankles / leg)


def _of_falls(trunk: Array, lowest: Array) -> float | None:
    """From the arcs of the trunk's height while both feet are off the floor."""
    found = []
    for start, stop in runs(lowest > np.percentile(lowest, 10) + _CLEAR):
        heights = trunk[start:stop]
        if stop - start >= _LEAST_FLIGHT_FRAMES and 0 < heights.argmax() < len(heights) - 1:
            frames = np.arange(len(heights))
            arc = np.polyfit(frames, heights, 2)
            if arc[0] < 0 and np.std(np.polyval(arc, frames) - heights) < 0.1 * np.std(heights):
                found.append(-2 * arc[0])
    return float(np.median(found)) if found else None


def _of_steps(hips: Array, ankles: Array) -> float | None:
    """By Alexander's rule for all gaits: a stride grows with the Froude number to the power 0.3."""
    lead = dot(ankles[0] - ankles[1], unit(cross(hips[0] - hips[1], UP)))
    apart = np.flatnonzero(np.abs(lead) > _LEAST_STEP)
    passes = apart[1:][np.diff(np.sign(lead[apart])) != 0]
    if len(passes) <= _LEAST_STEPS:
        return None
    path = hips.mean(0)[:, :2]
    # On a treadmill, only the feet show a step's length.
    lengths = [max(norm(path[stop] - path[start]), np.abs(lead[start:stop]).max()) for start, stop in pairwise(passes)]
    stride, frames = 2 * np.median(lengths), 2 * np.median(np.diff(passes))
    if np.median(np.abs(2 * np.diff(passes) / frames - 1)) > _MOST_UNEVEN:
        return None
    return float((stride / frames) ** 2 / (stride / _STRIDE) ** (1 / 0.3))
