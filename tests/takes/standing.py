"""Takes that stay on one spot."""

from dataclasses import replace

import numpy as np

from gaitrig.core.maths.rotations import UP
from gaitrig.core.maths.signals import Curve, ease, wander
from gaitrig.core.synthetic.humanoid import AHEAD, LEFT, SIDES, Footsteps, arms, assemble, headroom_m, turn

from .generated import sized, with_truth

ZERO = Curve(np.array([0.0, 1.0]), np.zeros(2))


def planted(sign, **changes):
    """The plan of a foot that stays beside the origin."""
    place_m = 0.1 * sign * LEFT + 0.1 * AHEAD
    return replace(Footsteps(np.zeros((0, 2)), place_m[None], np.zeros((0, 2)), ZERO, ZERO, ZERO), **changes)


def repeated(keys, period_s, count):
    """A curve through (seconds, degrees) keys, `count` times over."""
    times_s, degrees = np.array(keys, float).T
    return Curve((np.arange(count)[:, None] * period_s + times_s).ravel(), np.tile(np.radians(degrees), count))


def hanging_arms(swing=0.0):
    """Rotations by name of two relaxed arms."""
    return {side + name: one for side, sign in SIDES for name, one in zip(("Arm", "ForeArm"), arms(swing, 0.3, sign))}


def _standing(times_s, foot, plans, root_m, yaw=0.0, feet=None):
    """The pelvis sways a little about `root_m`, lifted as far as the legs allow."""
    feet = feet or [plan.path(foot, times_s) for plan in plans]
    sway = wander(times_s, 4.0, 7)
    pelvis = turn(yaw + 0.04 * sway[:, 2], roll=0.02 * sway[:, 0])
    root_m = root_m + sway * (0.02, 0.015, 0)
    root_m += UP * headroom_m(root_m, pelvis, feet, np.radians(8)).min()
    return with_truth(assemble(foot, root_m, pelvis, feet, hanging_arms(), times_s[1]), plans, foot)


@sized
def stand(times_s, foot, sway=0.03):
    """Both feet flat throughout, while the weight shifts from side to side."""
    return _standing(times_s, foot, [planted(1), planted(-1)], LEFT * sway * np.sin(1.7 * times_s)[:, None])


@sized
def one_leg(times_s, foot, height=0.15):
    """The right foot rises after a second, is held level and dead still at `height`, and is down for the last one."""
    up_s, down_s = 1.0, times_s[-1] - 1.0
    assert down_s - up_s > 1, "too short a take to lift a foot in"
    left, right = planted(1), planted(-1)
    feet = [left.path(foot, times_s), right.path(foot, times_s)]
    inside_s = np.minimum(times_s - up_s, down_s - times_s)[:, None]
    feet[1].ankle_m[:] += (UP + 0.3 * AHEAD) * height * ease(inside_s / 0.5)
    right = replace(right, swings_s=np.array([[up_s, down_s]]), places_m=right.places_m[[0, 0]])
    return _standing(times_s, foot, [left, right], 0.08 * LEFT * ease(inside_s / 0.7 + 1), feet=feet)


@sized
def tiptoe(times_s, foot, degrees=35.0):
    """Rises on to the balls of both feet, holds, and comes down, every 3 s."""
    pitch = repeated([(0.7, 0), (1.3, degrees), (2.2, degrees), (2.8, 0)], 3.0, int(times_s[-1] / 3) + 1)
    plans = [planted(sign, pitch=pitch) for _, sign in SIDES]
    ankle_m = plans[0].path(foot, times_s).ankle_m
    return _standing(times_s, foot, plans, ankle_m - ankle_m[0])


@sized
def twist(times_s, foot, degrees=35.0):
    """Lifts both heels, turns on the balls of the feet and sets the heels down; then back, every 4 s."""
    count = int(times_s[-1] / 4) + 1
    pitch = repeated([(0.6, 0), (0.9, 18), (1.6, 18), (1.9, 0)], 2.0, 2 * count)
    heading = repeated([(0.9, 0), (1.6, degrees), (2.9, degrees), (3.6, 0)], 4.0, count)
    plans = [planted(sign, pitch=pitch, heading=heading) for _, sign in SIDES]
    ankle_m = plans[0].path(foot, times_s).ankle_m
    return _standing(times_s, foot, plans, (ankle_m - ankle_m[0]) * (0.5, 0.5, 0.8), 0.7 * heading(times_s))
