"""Small rotations of the feet and toes: a flat foot lies level and does not wobble, and toes bend at the floor."""

from __future__ import annotations

import numpy as np

from ..body.sole import Sole
from ..body.tracks import BALL, HEEL, TIP, Tracks
from ..gait.ground import Floor
from ..gait.refine import pitch_rad
from ..maths.least_squares import Problem, Term
from ..maths.rotations import UP, Array, between, continuous, cross, dot, inverse, multiply, norm, to_rotvec, unit
from ..maths.signals import ease, frames_in, local_mean, rate, running_max, running_min, smooth, weighted_median

_SMOOTH_S = 0.04
_NO_WOBBLE_S = 1.0
_BALL_DOUBT = 0.12  # of the toes' length: a ball that rises less may not have left the floor
_DUG_IN = 3.0
_TWITCH_S = 0.02
_SETTLES_S = 0.1  # landing and push-off are abrupt by nature
_LEVEL = 300.0
_NEAR_FLAT_RAD = np.radians(7)
_FLAT_RAD = np.radians(2.5)
_RESTING_RAD_S = np.radians(45)
ON_EDGE_RAD = np.radians(14)  # a foot rolled further than this to one side means it
_LEAST_TWIST_RAD = np.radians(8)  # likewise for a turn on the spot
_MOST_TOE_BEND_RAD = np.radians(60)
_ROLL_S, _KINK_M = 0.025, 0.002  # a corner in the toes' path that stands out by less is left


def levelling_rotvecs(tracks: Tracks, floor: Floor, side: int, contact_weight: Array, fixed: Term) -> Array:
    """(frames, 3) world rotation vectors for one foot, as the unknown `rotvec`."""
    soles, ups, step_s = tracks.soles_m[:, side], tracks.ups[:, side], tracks.frame_time_s
    tilt = to_rotvec(between(ups, floor.normals[:, side]))
    ahead = unit(soles[:, BALL] - soles[:, HEEL])
    pitch = np.arcsin(np.clip(dot(cross(cross(ups, ahead), ups), floor.normals[:, side]), -1, 1))
    spin = norm(rate(smooth(ups, 0.015 / step_s), step_s))
    resting = contact_weight * _bell(spin / _RESTING_RAD_S) * _bell(dot(tilt, ahead) / ON_EDGE_RAD) * (ups[:, 2] > 0)
    # A stance may be a few degrees off as a whole; a heel that lifts from there means it.
    # The steadier the capture's feet, the smaller the tilt that is meant.
    scatter_rad = weighted_median(norm(tilt), resting * _bell(pitch / _NEAR_FLAT_RAD) + 1e-12)
    doubt = float(np.clip(3 * scatter_rad / _FLAT_RAD, 0.2, 1))
    near = resting * _bell(pitch / (doubt * _NEAR_FLAT_RAD)) ** 2
    off_rad = local_mean(pitch, near, 0.1 / step_s) * ease(local_mean(near, contact_weight + 1e-9, 0.1 / step_s) / 0.15)
    flat = resting * _bell(np.where(pitch < off_rad, 1, 0.6) * (pitch - off_rad) / (doubt * _FLAT_RAD)) ** 2
    calm = (_NO_WOBBLE_S / step_s) ** 2 * np.minimum(flat[1:], flat[:-1])
    terms = [
        fixed,
        Term({"rotvec": 1.0}, 1.0),
        Term({"rotvec": 1.0}, (_SMOOTH_S / step_s) ** 4, order=2),
        Term({"rotvec": 1.0}, _LEVEL * flat[:, None] * [1, 1, 0], tilt),
        Term({"rotvec": 1.0}, calm[:, None] * [1, 1, 0], np.diff(tilt, axis=0), order=1),
        _no_wobble(ahead, flat, step_s),
    ]
    return Problem(len(ups), {"rotvec": 3}, terms).solve()["rotvec"]


def calming_rotvecs(rotations: Array, planted: Array, step_s: float) -> Array:
    """(frames, 3) world rotation vectors that take the twitches out of a planted foot. The leg would have to make
    up for them, and the knee would pop."""
    if step_s > _TWITCH_S:
        return np.zeros((len(rotations), 3))
    twitch = to_rotvec(multiply(unit(smooth(continuous(rotations), _TWITCH_S / step_s)), inverse(rotations)))
    settled = smooth(running_min(planted * 1.0, frames_in(_SETTLES_S, step_s)), _TWITCH_S / step_s)
    return twitch * (settled * planted)[:, None]


def _no_wobble(ahead: Array, flat: Array, step_s: float) -> Term:
    heading = np.unwrap(np.arctan2(ahead[:, 1], ahead[:, 0]))
    steps, hold = np.diff(heading), np.minimum(flat[1:], flat[:-1])
    # Only the moments around a real twist are left free.
    turned, half = np.cumsum(steps * hold), frames_in(0.4, step_s)
    hold = hold * (1 - ease(2 * (running_max(turned, half) - running_min(turned, half)) / _LEAST_TWIST_RAD - 1))
    return Term({"rotvec": np.array([0.0, 0.0, 1.0])}, hold * (_NO_WOBBLE_S / step_s) ** 2, -steps, order=1)


def toe_rotvecs(
    sole: Sole,
    soles_m: Array,
    ups: Array,
    floor_m: Array,
    ball_clearance_m: Array,
    contact_weight: Array,
    step_s: float,
    size: float,
) -> Array:
    """(frames, 3) world rotation vectors that bend toes up where they would otherwise dig into the floor.

    Many captures have no toe motion. `ball_clearance_m` is over the floor as captured: it tells a ball that stays
    down, whose toes must bend, from one that lifts on to the toes' end.
    """
    below_m = sole.lifts_m[BALL] - sole.lifts_m[TIP]  # the end of toes that lie flat, under their joint
    toes = soles_m[:, TIP] - soles_m[:, BALL]
    drop = floor_m[:, TIP] - floor_m[:, BALL] - toes[:, 2]
    toes = toes - below_m * UP
    length, hinge = norm(toes) + 1e-12, unit(cross(soles_m[:, BALL] - soles_m[:, HEEL], ups))
    lift = np.maximum(smooth(ball_clearance_m, 0.015 / step_s), 0)
    lift *= lift / (lift + _BALL_DOUBT * length)
    # Under a raised heel, only toes that do dig in cast doubt on a lifted ball.
    pitch = pitch_rad(soles_m, floor_m)
    lift = np.maximum(
        lift, (drop - _DUG_IN * np.maximum(drop - ball_clearance_m, 0)) * ease(-pitch / _NEAR_FLAT_RAD - 1)
    )
    now, allowed, flat = (np.arcsin(np.clip((depth + below_m) / length, -1, 1)) for depth in (drop, lift, 0.0))
    # Toes that curl past the vertical under a foot that still faces the floor are wrong, and must not lift the leg.
    ahead = cross(hinge, toes)[:, 2] / length
    curl = np.where((ahead < 0) & (drop > 0), np.pi - 2 * now, 0) * ease((drop - lift) / (_BALL_DOUBT * length))
    pointing_ahead = np.maximum(ease(4 * ahead), ease(4 * ups[:, 2]))
    most = _MOST_TOE_BEND_RAD + np.maximum(now + curl - flat - np.arccos(np.clip(ups[:, 2], -1, 1)), 0)
    bend = np.clip(now + curl - allowed, 0, most) * pointing_ahead
    # Toes that are all but down under a planted forefoot lie on the floor.
    forefoot_down = ease(1 - pitch / _FLAT_RAD) * smooth(contact_weight, 0.02 / step_s)
    press = np.minimum(now - flat, 0) * _bell(((now - flat) / _NEAR_FLAT_RAD) ** 2) * forefoot_down * pointing_ahead
    bend = np.maximum(bend, smooth(bend, 0.012 / step_s)) + press
    down, on_forefoot = now + curl - flat - bend, forefoot_down * pointing_ahead
    return hinge * (bend + _roll_rad(down, length / size, ball_clearance_m / size, on_forefoot, step_s))[:, None]


def _roll_rad(down_rad: Array, length_m: Array, ball_m: Array, on_forefoot: Array, step_s: float) -> Array:
    """The further bend that passes the weight smoothly between the ball and the toes' end. Lengths are at size 1.

    Toes that swing down to the floor under a held ball would lift the leg with a jerk. Where the take's own ball rises
    with them, nothing is added.
    """
    down_rad, sigma, half = np.minimum(down_rad, np.pi / 2), _ROLL_S / step_s, frames_in(2 * _ROLL_S, step_s)
    rise_rad = np.maximum(down_rad, 0)
    even_rad, gap_m = smooth(rise_rad, sigma), ball_m - length_m * np.sin(rise_rad)
    kink_m = np.minimum(np.abs(even_rad - rise_rad) * length_m, np.abs(smooth(gap_m, sigma) - gap_m)) * on_forefoot
    if kink_m.max() <= _KINK_M:
        return np.zeros(len(down_rad))
    near, held = (smooth(running_max(one, half), sigma) for one in (ease(kink_m / _KINK_M - 1), on_forefoot))
    return (down_rad - even_rad) * near * held


def _bell(value: Array) -> Array:
    return np.exp(-np.minimum(value**2, 50))
