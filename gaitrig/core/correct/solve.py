"""Finds the offsets that best meet all tasks.

Pelvis and limbs are solved together at about 30 frames a second, which is as fast as the eye sees a jolt and keeps the
capture's jitter from pushing the body about. Each site is then made exact at the take's own rate.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..maths.least_squares import Problem, Term, Values, pin
from ..maths.rotations import Array, norm, unit
from ..maths.signals import frames_in, running_max, smooth, spline
from .tasks import KEPT, LimbTasks, State, Stay, Task

_COARSE_S = 1 / 30
_MOST_PASSES = 12
_GOOD_ENOUGH_M = 0.001
_RIPPLE_S = 0.5  # how far from a misfit the next pass looks
_FIRST_BEND_RAD = 0.12
_EXACT_SMOOTH_S = 0.06
_SOFT_M_RAD = 0.06, 0.015  # in the air and in contact: a hinge that gives less leaves the last of the reach unmet
_HINGE_M_RAD = 0.035  # that last part comes half from the pelvis where the hinge gives this little


def coarse_frames(step_s: float) -> int:
    return max(1, frames_in(_COARSE_S, step_s))


def solve(
    window: State, limbs: Sequence[LimbTasks], stay: Stay, tasks: Sequence[Task], free: Array, begun: Values
) -> Values:
    """Offsets that are zero where not `free` and start as `begun` does. They include the coarse answer, by frame.

    `window` has a node for each frame. The unknowns are the pelvis's and those of the `limbs`.
    """
    frames, every = len(free), coarse_frames(window.step_s)
    nodes = np.minimum(np.arange(0, frames + every - 1, every), frames - 1)
    first = {"pelvis": np.zeros((len(nodes), 3))} | {limb.reach.site: np.zeros((len(nodes), 3)) for limb in limbs}
    first |= {limb.reach.flexion: np.zeros((len(nodes), 1)) for limb in limbs}
    state = replace(window, nodes=nodes, step_s=window.step_s * every, offsets=first)
    pins = [
        pin(name, values.shape[1], free[nodes], begun[f"coarse {name}"][::every] if f"coarse {name}" in begun else None)
        for name, values in first.items()
    ]
    far = any(task.moves_far for task in tasks)
    ripple = frames_in(_RIPPLE_S, state.step_s)
    tasks = [stay, *tasks, *(task for limb in limbs for task in limb.every)]
    if far:  # too far for a linear step, so everything first goes there as if limbs had any length
        first |= _minimised(state, [task for task in tasks if task.linear], pins, free[nodes], ripple)
    for reach in (limb.reach.take(nodes) for limb in limbs):
        flexion_rad = reach.bend.flexion_for(norm(reach.span_m(first))) if far else reach.bend.flexion_rad
        # A straight limb shows no way to shorten, or either way. Starting it bent chooses forwards.
        first[reach.flexion] = (np.maximum(flexion_rad, _FIRST_BEND_RAD) - reach.bend.flexion_rad)[:, None]
    coarse = _minimised(replace(state, offsets=first, moves_far=far), tasks, pins, free[nodes], ripple)
    answer = {name: spline(values, np.arange(frames) / every) * free[:, None] for name, values in coarse.items()}
    answer |= {f"coarse {name}": values for name, values in answer.items()}
    for limb in limbs:
        site = limb.reach.site
        own = replace(window, offsets={site: answer[site]}, refines=every)
        answer |= _exact(own, limb, pin(site, 3, free, begun.get(site)))
    _close_reach(window, limbs, answer, stay.weights < KEPT, free)
    return answer


def _minimised(state: State, tasks: Sequence[Task], fixed: list[Term], free: Array | bool, ripple: int) -> Values:
    """Each further pass solves only the `ripple` nodes around a misfit."""
    steady = [term for task in tasks if task.linear for term in task.terms(state)]
    problem = Problem(len(state.nodes), {name: one.shape[1] for name, one in state.offsets.items()}, steady + fixed)
    tasks, unsettled = [task for task in tasks if not task.linear], np.ones(len(state.nodes), bool)
    while unsettled.any() and state.number < _MOST_PASSES:
        offsets = problem.solve([term for task in tasks for term in task.terms(state)], state.offsets, unsettled)
        state, misfit_m = replace(state, offsets=offsets, number=state.number + 1), np.zeros(len(unsettled))
        for task in tasks:
            misfit_m = np.maximum(misfit_m, task.misfit_m(state))
        unsettled = running_max(misfit_m * free, ripple) > _GOOD_ENOUGH_M * state.size
    return state.offsets


def _exact(state: State, limb: LimbTasks, pinned: Term) -> Values:
    """The nearest offsets to the coarse ones that meet the ground on every frame."""
    ((site, coarse_m),), step_s = state.offsets.items(), state.step_s
    near = [
        Term({site: 1.0}, 1.0, coarse_m),
        Term({site: 1.0}, (_EXACT_SMOOTH_S / step_s) ** 4, np.diff(coarse_m, 2, axis=0), order=2),
    ]
    return _minimised(
        state, [limb.touch, limb.floor], [*near, pinned], True, frames_in(5 * _EXACT_SMOOTH_S, step_s) + 1
    )


def _close_reach(state: State, limbs: Sequence[LimbTasks], offsets: Values, ways: Array, free: Array) -> None:
    """Shares what limbs still lack in length between their hinges and the pelvis, which may move along `ways`."""
    offsets["pelvis"] = offsets["pelvis"] * ways
    normal, right = np.tile(np.eye(3), (len(free), 1, 1)), np.zeros((len(free), 3))
    for limb in limbs:
        along, slope = unit(limb.reach.span_m(offsets)) * ways, limb.reach.slope_m_rad(offsets)
        pull = along * (limb.touch.weight / ((slope / (_HINGE_M_RAD * state.size)) ** 2 + 0.05))[:, None]
        normal += pull[:, :, None] * along[:, None]
        right += pull * limb.reach.overreach_m(offsets)[:, None]
    offsets["pelvis"] += np.linalg.solve(normal, right[..., None])[..., 0] * free[:, None]
    for limb in limbs:
        short, slope, flexion = limb.reach.overreach_m(offsets), limb.reach.slope_m_rad(offsets), limb.reach.flexion
        soft = state.size * np.interp(smooth(limb.touch.weight, 0.03 / state.step_s), (0, 1), _SOFT_M_RAD)
        offsets[flexion] = offsets[flexion] + (short * slope / (slope**2 + soft**2) * free)[:, None]
