"""Two-footed jumps."""

import numpy as np

from gaitrig.core.maths.rotations import UP
from gaitrig.core.maths.signals import ease, hermite
from gaitrig.core.synthetic.humanoid import AHEAD, SIDES, assemble, turn

from .gaits import GRAVITY_M_S2
from .generated import sized, with_truth
from .standing import hanging_arms, planted, repeated

PERIOD_S, TAKE_OFF_S = 2.5, 1.1
STAND_M, CROUCH_M = 0.984, 0.8  # heights of the root


@sized
def jumps(times_s, foot, flight_s=0.4, ahead=0.0, box=0.0):
    """A ballistic jump every 2.5 s, in place or `ahead`; each lands `box` (up to 0.4 m) higher."""
    flight_s = max(flight_s, 1.6 * (2 * abs(box) / GRAVITY_M_S2) ** 0.5)  # so that it lands falling
    leap_m = AHEAD * (ahead or (0.55 if box else 0.0)) + UP * box
    count, off_s, on_s = int(times_s[-1] / PERIOD_S) + 1, TAKE_OFF_S, TAKE_OFF_S + flight_s
    pitch = [(off_s - 0.15, 0), (off_s, 34), (off_s + 0.07, 42), (on_s - 0.06, 30), (on_s, 23), (on_s + 0.12, 0)]
    shared = {
        "swings_s": np.arange(count)[:, None] * PERIOD_S + (off_s, on_s),
        "lifts_m": np.zeros((count, 2)),
        "pitch": repeated(pitch, PERIOD_S, count),
        "toe_pitch": repeated([(off_s, 0), (off_s + flight_s / 2, 25), (on_s, 0)], PERIOD_S, count),
    }
    leaps_m = np.arange(count + 1)[:, None] * leap_m
    plans = [planted(sign, places_m=planted(sign).places_m + leaps_m, **shared) for _, sign in SIDES]

    jump, since_s = np.divmod(times_s, PERIOD_S)
    root_m = _root_m(since_s, flight_s, leap_m) + jump[:, None] * leap_m
    feet = [plan.path(foot, times_s) for plan in plans]
    aloft = (since_s > off_s) & (since_s < on_s)
    share = (since_s[aloft, None] - off_s) / flight_s
    edges_s = np.array([off_s - 1e-5, off_s, on_s, on_s + 1e-5])
    for plan, path in zip(plans, feet):
        # In the air the ankle goes with the pelvis, once it has lost the speed at which the leg was extending.
        before, off, on, after = plan.path(foot, edges_s).ankle_m - _root_m(edges_s, flight_s, leap_m)
        carried_m = (
            ((off - before) * (1 - share) ** 9 - (after - on) * share**9) * share * (1 - share) * flight_s / 1e-5
        )
        tuck_m = UP * (0.03 + 0.3 * max(box, 0)) * (4 * share * (1 - share)) ** 2
        path.ankle_m[aloft] = root_m[aloft] + off + (on - off) * ease(share) + carried_m + tuck_m
    lean = repeated([(0.4, 0), (off_s - 0.25, 25), (off_s + 0.1, 5), (on_s + 0.2, 20), (2.4, 0)], PERIOD_S, count)
    swing = repeated([(0.4, 0), (off_s - 0.3, -35), (off_s + 0.1, 70), (2.4, 0)], PERIOD_S, count)
    motion = assemble(foot, root_m, turn(pitch=lean(times_s)), feet, hanging_arms(swing(times_s)), times_s[1])
    return with_truth(motion, plans, foot)


def _root_m(since_s, flight_s, leap_m):
    """One jump. A cubic between the velocities of a free fall is that fall's parabola."""
    off_m = UP * (STAND_M + 0.015) + AHEAD * 0.05 + leap_m * (0.25, 0.25, 0)
    on_m = UP * (STAND_M - 0.005) + leap_m * (0.8, 0.8, 0.7)
    mean_m_s, fall_m_s, still = (on_m - off_m) / flight_s, UP * GRAVITY_M_S2 * flight_s / 2, np.zeros(3)
    keys = [
        (0.0, UP * STAND_M, still),
        (0.4, UP * STAND_M, still),
        (TAKE_OFF_S - 0.22, UP * CROUCH_M, still),
        (TAKE_OFF_S, off_m, mean_m_s + fall_m_s),
        (TAKE_OFF_S + flight_s, on_m, mean_m_s - fall_m_s),
        (TAKE_OFF_S + flight_s + 0.22, UP * CROUCH_M + leap_m, still),
        (PERIOD_S, UP * STAND_M + leap_m, still),
    ]
    at_s, places_m, velocities = map(np.array, zip(*keys))
    key = np.searchsorted(at_s, since_s, "right") - 1
    span_s = np.diff(at_s)[key, None]
    share = (since_s - at_s[key])[:, None] / span_s
    return hermite(share, places_m[key], velocities[key] * span_s, places_m[key + 1], velocities[key + 1] * span_s)
