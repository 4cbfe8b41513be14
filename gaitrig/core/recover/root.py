"""The path of a take whose root is pinned, in all three axes.

While something bears the weight, it is still and on the floor, which gives the velocity of the centre of mass. A wrong
choice of it, or a flight, gives velocities that no body could have. So the cheapest chain of supports and parabolas is
searched for, where sudden changes of velocity cost most. The floor is taken to be level.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..anim.kinematics import pose
from ..anim.motion import Motion
from ..body.body import fit_body, pose_legs, track, travelling_joint
from ..body.parts import BodyMap
from ..body.sole import BALL_HEIGHT_M
from ..body.tracks import TIP
from ..maths.rotations import GRAVITY_M_S2, UP, Array, dot
from ..maths.signals import frames_in, interpolated, smooth, spline
from .stick import Stick

_PINNED_M = 0.002
_STEP_S, _LONGEST_FLIGHT_S = 1 / 30, 1.2
_TOES_DIG_M, _PIVOT_M = 0.025, 0.008
_GLIDE_BLUR_S, _HEIGHT_BLUR_S = 0.04, 0.02
# The unit of cost is a change of velocity by 1 m/s in one step, squared.
_RAISED_M, _SUNK_M = 0.125, 0.063  # cost 1 a step: a support above the lowest point, and a flight under the floor
_LIGHTEST_SHARE = 0.44  # of its weight: a body that presses less on the floor is likely to be flying
_FALLING, _PUSHING, _GLIDING = 3.0, 0.05, 0.6  # weights: of falling while supported, of any push, of steering in flight
_SWAP, _TAKE_OFF, _AIRBORNE = 0.03, 0.2, 0.01  # a change of support, a flight, and each of its steps


@dataclass(frozen=True)
class _Flight:
    first: int  # the frames at which it leaves the floor and meets it again
    last: int
    rise_m_s: float  # at the first
    height_m: float


def is_pinned(motion: Motion, parts: BodyMap) -> bool:
    """Whether the body neither rises nor sinks, as no performer can help doing."""
    sample = motion.take(slice(None, None, 1 + motion.frames // 100))
    at = pose(sample, [leg.hip for leg in parts.legs]).positions_m
    paths = [at[parts.pelvis], at[travelling_joint(motion, parts)], np.mean([at[leg.hip] for leg in parts.legs], 0)]
    paths = paths if travelling_joint(motion, parts) == parts.pelvis else paths[::2]
    return min(np.ptp(path[:, 2]) for path in paths) < _PINNED_M


def lost_travel_m(motion: Motion, parts: BodyMap) -> Array:
    """(frames, 3): how far the body must move to stand on a floor at zero. It starts where it did."""
    stick, every = Stick.of(motion, parts), max(1, frames_in(_STEP_S, motion.frame_time_s))
    step_s = every * motion.frame_time_s
    kept = np.minimum(np.arange(0, max(motion.frames + every - 1, 3 * every), every), motion.frames - 1)
    sites = [points[kept] - stick.centre_m[kept, None] for points in _sites(motion, parts, stick)]
    lows_m = np.stack([points[..., 2].min(1) for points in sites], 1)
    heights_m = -lows_m.min(1)
    raised_m = (lows_m + heights_m[:, None]) / stick.size
    speeds = np.stack([_velocity_m_s(points, step_s, stick.size) for points in sites], 1)
    supports, flights = _cheapest(speeds / stick.size**0.5, heights_m, (raised_m[1:] + raised_m[:-1]) / 2, step_s)

    down = np.flatnonzero(supports >= 0)
    chosen = interpolated(np.arange(len(supports)), down, speeds[down, supports[down]])
    for one in flights:
        ends = chosen[max(0, one.first - 2) : one.first][::-1], chosen[one.last : one.last + 2]
        chosen[max(0, one.first - 1) : one.last + 1] = np.mean([_launch(own) for own in ends if len(own)], 0)
        times_s = np.arange(one.last - one.first + 1) * step_s
        heights_m[one.first : one.last + 1] = one.height_m + times_s * (one.rise_m_s - GRAVITY_M_S2 * times_s / 2)
    chosen = smooth(chosen, _GLIDE_BLUR_S / step_s)
    path_m = np.column_stack(
        [np.pad(chosen.cumsum(0) * step_s, [(1, 0), (0, 0)]), smooth(heights_m, _HEIGHT_BLUR_S / step_s)]
    )
    path_m[:, :2] += stick.centre_m[0, :2]
    return spline(path_m, np.arange(motion.frames) / every) - stick.centre_m


def _launch(speeds: Array) -> Array:
    """From the steps nearest to a flight, nearest first. A foot that already goes along makes that one read slow."""
    nearest, other = speeds[0], speeds[-1]
    return other if nearest @ other > nearest @ nearest else nearest


def _sites(motion: Motion, parts: BodyMap, stick: Stick) -> list[Array]:
    """For each foot, and for the rest of the body: (frames, points, 3) of where it would touch the floor."""
    world, heights_m = pose_legs(motion, parts), stick.feet_heights_m(UP)
    rests = 1 / (1 + ((heights_m - heights_m.min(1, keepdims=True)) / (0.01 * stick.size)) ** 2)
    soles_m = track(motion, fit_body(motion, parts, world, rests), world).soles_m
    soles_m[..., 2] -= BALL_HEIGHT_M * stick.size
    soles_m[:, :, TIP, 2] += _TOES_DIG_M * stick.size
    return [*soles_m.swapaxes(0, 1), stick.others_m - stick.radii_m[:, None] * UP]


def _velocity_m_s(points_m: Array, step_s: float, size: float) -> Array:
    """(steps, 2): of the centre of mass along the floor, if the lowest of these points about it is still."""
    heights_m = (points_m[1:, :, 2] + points_m[:-1, :, 2]) / 2
    weights = np.exp((heights_m.min(1, keepdims=True) - heights_m) / (_PIVOT_M * size))[..., None]
    return -(np.diff(points_m[..., :2], axis=0) * weights).sum(1) / weights.sum(1) / step_s


def _cheapest(speeds: Array, heights_m: Array, raised_m: Array, step_s: float) -> tuple[Array, list[_Flight]]:
    """The site that bears the weight in each step, or -1 in flight; and the flights."""
    steps, sites = raised_m.shape
    rises, fall = np.diff(heights_m) / step_s, GRAVITY_M_S2 * step_s
    standing = (raised_m / _RAISED_M) ** 2
    pushes = np.diff(rises)
    bending = _FALLING * np.minimum(pushes + (1 - _LIGHTEST_SHARE) * fall, 0) ** 2 + _PUSHING * pushes**2
    changes = speeds[1:, None] - speeds[:-1, :, None]
    moves = _soft(dot(changes, changes)) + bending[:, None, None] + _SWAP * (1 - np.eye(sites))
    lengths = np.arange(2, frames_in(_LONGEST_FLIGHT_S, step_s) + 1)
    flying = _flight_costs(heights_m, rises, lengths, step_s)

    totals, came = np.zeros((steps, sites)), np.full((steps, sites, 2), -1)
    totals[0] = standing[0]
    for step in range(1, steps):
        # From the step before, or from the step before a flight.
        before = np.append(step - 1, step - 1 - lengths[lengths < step])
        glides = speeds[before[1:], :, None] - speeds[step]
        through = _GLIDING * _soft(dot(glides, glides)) + flying[step, : len(before) - 1, None, None]
        ways = (totals[before, :, None] + np.concatenate([moves[step - 1 : step], through])).reshape(-1, sites)
        best = ways.argmin(0)
        totals[step], came[step, :, 0], came[step, :, 1] = ways.min(0), before[best // sites], best % sites
        if (
            step <= lengths[-1]
            and (opening := _cut_cost(heights_m[step::-1], -rises[step], step_s)) < totals[step].max()
        ):
            came[step, totals[step] > opening] = -1
            totals[step] = np.minimum(totals[step], opening)
        totals[step] += standing[step]

    ends = np.arange(steps - 1, max(-1, steps - 1 - lengths[-1]), -1)
    closing = [_cut_cost(heights_m[end + 1 :], rises[end], step_s) * (end < steps - 1) for end in ends]
    step = int(ends[(totals[ends].min(1) + closing).argmin()])
    site, supports = int(totals[step].argmin()), np.full(steps, -1)
    flights = [_Flight(step + 1, steps, rises[step] - fall / 2, heights_m[step + 1])] * (step < steps - 1)
    while step >= 0:
        supports[step] = site
        earlier, site = came[step, site].tolist()
        if earlier < step - 1:
            first, time_s = earlier + 1, (step - earlier - 1) * step_s
            if earlier < 0:
                rise = rises[step] + fall / 2 + GRAVITY_M_S2 * time_s
                height_m = heights_m[step] - time_s * (rise - GRAVITY_M_S2 * time_s / 2)
            else:
                height_m = heights_m[first]
                rise = (heights_m[step] - height_m) / time_s + GRAVITY_M_S2 * time_s / 2
            flights.append(_Flight(first, step, rise, height_m))
        step = earlier
    return supports, flights


def _soft(squares: Array) -> Array:
    """A jump in the data must not outweigh all else."""
    return 2 * (np.sqrt(1 + squares) - 1)


def _flight_costs(heights_m: Array, rises: Array, lengths: Array, step_s: float) -> Array:
    """(steps, lengths): of the parabola that lands at the start of each step."""
    costs, fall = np.full((len(rises), len(lengths)), np.inf), GRAVITY_M_S2 * step_s
    for number, length in enumerate(lengths[lengths < len(rises) - 1].tolist()):
        last = np.arange(length + 1, len(rises))
        first, frames = last - length, np.arange(1, length)
        mean = (heights_m[last] - heights_m[first]) / (length * step_s)
        arcs_m = heights_m[first, None] + step_s * frames * (mean[:, None] + fall * (length - frames) / 2)
        sunk_m = np.maximum(heights_m[first[:, None] + frames] - arcs_m, 0)
        misses = np.array([mean + fall * length / 2 - rises[first - 1], rises[last] - mean + fall * length / 2])
        costs[last, number] = (misses**2).sum(0) + ((sunk_m / _SUNK_M) ** 2).sum(1)
    return costs + _TAKE_OFF + _AIRBORNE * lengths


def _cut_cost(heights_m: Array, rise_m_s: float, step_s: float) -> float:
    """Of a flight that the take's end cuts off. It leaves the floor at the first of these heights."""
    frames = np.arange(len(heights_m))
    arc_m = heights_m[0] + step_s * frames * (rise_m_s - GRAVITY_M_S2 * step_s * (frames + 1) / 2)
    sunk_m = np.maximum(heights_m - arc_m, 0)
    return float(((sunk_m / _SUNK_M) ** 2).sum() + 3 * _TAKE_OFF + _AIRBORNE * len(frames))
