"""Where a body that seems to topple or to float in fact sits, leans or vaults on something that has no contact."""

from __future__ import annotations

import numpy as np

from ...maths.rotations import UP, Array, cross, dot, norm, reject, unit
from ...maths.signals import frames_in, local_mean, rate, running_max, running_min, runs, smooth
from .laws import Demands, Laws

_LASTS_S = 0.25
_SHORT, _FAR_SHORT = 0.05, 0.33  # of its weight: a body that a prop would explain, and one that nothing else would
_SEAT = 0.8  # of the legs' length: hips that are lower may sit
_STILL_M_S, _STILL_S = 0.25, 0.1
_REACHES = 0.45  # of the arm's length, level from its shoulder: further than an arm hangs from a body that leans
_SURE_SHARE = 0.25  # of a stretch that lacks support. On steps and ladders a hand's moment of rest is enough
_SETTLES_S, _LEAP_S = 0.5, 0.7
_PASSES_M_S, _PUSH_SHARE = 0.8, 0.3  # hips that go by so fast, and the share of that speed in a hand that pushes off
_PUSHED = 0.2  # of its weight: how much more a body that vaults lacks then than in the rest of its flight


def propped(demands: Demands) -> Array:
    """(frames,). It goes by the lack of support, and by a seat or a hand that keeps still meanwhile."""
    laws, posed, step_s = demands.laws, demands.posed, demands.laws.step_s
    goals, standing = laws.support.goals, laws.judged & ~laws.flying
    parts = goals.body.parts
    lacking = local_mean(demands.surely_left[:, :3], standing * 1.0, _LASTS_S / step_s)

    def is_still(path_m: Array) -> Array:
        slow = _speeds_m_s(laws, path_m, _STILL_S / 2) < _STILL_M_S
        return running_min(1.0 * slow, frames_in(_STILL_S, step_s)) > 0

    left_m, right_m = (posed.at_m(leg.hip) for leg in parts.legs)
    hips_m, feet_m = (left_m + right_m) / 2, np.min([posed.at_m(leg.ankle)[:, 2] for leg in parts.legs], 0)
    falls_back = dot(lacking, unit(cross(left_m - right_m, UP))) > _SHORT
    sure = (norm(lacking) > _FAR_SHORT) | falls_back & is_still(hips_m) & (
        hips_m[:, 2] - feet_m < _SEAT * goals.body.leg_m
    )
    for arm in filter(None, parts.arms):
        shoulder_m, elbow_m, wrist_m = map(posed.at_m, (arm.shoulder, arm.elbow, arm.wrist))
        arm_m = norm(elbow_m - shoulder_m) + norm(wrist_m - elbow_m)
        reaches = norm(reject(wrist_m - shoulder_m, UP)) > _REACHES * arm_m
        sure |= is_still(wrist_m) & (reaches | ~is_still(shoulder_m) | goals.ground.uneven)
    if goals.ground.uneven:
        sure |= _pushes_off(demands) & (norm(demands.surely_left) > _PUSHED) & standing
    else:  # a crouch before a leap, or a stagger after it
        sure &= running_max(1.0 * laws.leaping, frames_in(_LEAP_S, step_s)) == 0
    found = np.zeros(len(hips_m))
    for start, stop in runs(norm(lacking) > _SHORT):
        found[start:stop] = sure[start:stop].mean() > _SURE_SHARE * (not goals.ground.uneven)
    found = running_max(found, frames_in(_SETTLES_S, step_s))
    return _on_frames(laws, found)


def vaulting(demands: Demands) -> Array:
    """(frames,): in and around the flights in which a hand stops, and just then the body is held up."""
    laws, pushes, lacking = demands.laws, _pushes_off(demands), demands.surely_left[:, 2]
    found = np.zeros(len(pushes))
    for start, stop in runs(laws.flying):
        own, lacks = pushes[start:stop], lacking[start:stop]
        if own.any() and not own.all():
            found[start:stop] = lacks[own].mean() > max(float(np.median(lacks[~own])), 0.0) + _PUSHED
    return _on_frames(laws, running_max(found, frames_in(_STILL_S, laws.step_s)))


def _pushes_off(demands: Demands) -> Array:
    """(nodes,): a hand below its shoulder all but stops while the body goes by."""
    laws, posed = demands.laws, demands.posed
    parts, found = laws.support.goals.body.parts, np.zeros(len(laws.nodes), bool)
    hips_m_s = _speeds_m_s(laws, np.mean([posed.at_m(leg.hip) for leg in parts.legs], 0), _STILL_S / 5)
    for arm in filter(None, parts.arms):
        wrist_m = posed.at_m(arm.wrist)
        stops = _speeds_m_s(laws, wrist_m, _STILL_S / 5) < _PUSH_SHARE * hips_m_s
        found |= stops & (hips_m_s > _PASSES_M_S) & (wrist_m[:, 2] < posed.at_m(arm.shoulder)[:, 2])
    return found


def _speeds_m_s(laws: Laws, path_m: Array, blur_s: float) -> Array:
    """At size 1."""
    return norm(rate(smooth(path_m, blur_s / laws.step_s), laws.step_s)) / laws.support.goals.body.size**0.5


def _on_frames(laws: Laws, found: Array) -> Array:
    return np.interp(np.arange(len(laws.support.unseen)), laws.nodes, found) > 0
