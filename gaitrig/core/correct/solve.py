"""Finds the offsets of least cost.

Pelvis, feet and knees are solved together at about 30 frames a second, which is as fast as the eye sees a jolt and
keeps the capture's jitter from pushing the body about. Each foot is then made exact at the take's own rate.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..maths.least_squares import Problem, Term, Values, pin
from ..maths.rotations import UP, Array, unit
from ..maths.signals import frames_in, running_max, smooth, spline
from .costs import KEPT, SIZES, Limb, Poise, balance_terms, contact_terms, floor_term, leg_terms, style_terms

_COARSE_S = 1 / 30
_MOST_PASSES = 12
_GOOD_ENOUGH_M = 0.001
_RIPPLE_S = 0.5  # how far from a misfit the next pass looks
_FIRST_BEND_RAD = 0.12
_DAMPING = 0.05
_EXACT_SMOOTH_S = 0.06
_SOFT_M_RAD = 0.06, 0.015  # in swing and in stance: a knee that gives less lets the last hair of reach go
_KNEE_M_RAD = 0.035  # a last hair of reach comes half from the pelvis where the knee gives this little


def coarse_frames(step_s: float) -> int:
    return max(1, frames_in(_COARSE_S, step_s))


def solve(
    limbs: list[Limb], poise: Poise | None, free: Array, begun: Values, size: float, step_s: float, stay: Array
) -> Values:
    """Offsets that are zero where not `free` and start as `begun` does. They include the coarse answer, by frame."""
    frames, every = len(free), coarse_frames(step_s)
    nodes = np.minimum(np.arange(0, frames + every - 1, every), frames - 1)
    start = {name: begun[f"coarse {name}"][::every] for name in SIZES} if begun else {}
    wishes = style_terms(size, step_s * every, stay[nodes])
    wishes += balance_terms(poise.take(nodes), step_s * every) if poise else []
    coarse = _together([limb.take(nodes) for limb in limbs], wishes, free[nodes], start, size, step_s * every)
    offsets = {name: spline(values, np.arange(frames) / every) * free[:, None] for name, values in coarse.items()}
    answer = offsets | {f"coarse {name}": values for name, values in offsets.items()}
    for side, limb in enumerate(limbs):
        foot = f"foot{side}"
        answer[foot] = _exact(limb, offsets[foot], pin("foot", 3, free, begun.get(foot)), step_s)
    ways = stay[0] < KEPT
    answer["pelvis"] = answer["pelvis"] * ways
    answer["pelvis"] += _last_give_m(limbs, answer, size, ways) * free[:, None]
    for side, limb in enumerate(limbs):
        knee = f"knee{side}"
        short = limb.overreach_m(answer[f"foot{side}"], answer["pelvis"], answer[knee])
        slope = limb.bend.slope_m_rad(limb.bend.flexion_rad + answer[knee][:, 0])
        soft = size * np.interp(smooth(limb.grip, 0.03 / step_s), (0, 1), _SOFT_M_RAD)
        answer[knee] = answer[knee] + (short * slope / (slope**2 + soft**2) * free)[:, None]
    return answer


def _together(limbs: list[Limb], wishes: list[Term], free: Array, begun: Values, size: float, step_s: float) -> Values:
    steady = wishes + [pin(name, count, free, begun.get(name)) for name, count in SIZES.items()]
    now = {name: np.zeros((len(free), count)) for name, count in SIZES.items()}
    for side, limb in enumerate(limbs):
        # A straight leg shows no way to shorten, or either way. Starting it bent chooses forwards.
        now[f"knee{side}"][:, 0] = np.maximum(_FIRST_BEND_RAD - limb.bend.flexion_rad, 0)
        steady += contact_terms(f"foot{side}", limb, step_s)
    hits = np.zeros((2, len(free)), bool)
    problem, unsettled = Problem(len(free), SIZES, steady), np.ones(len(free), bool)
    for number in range(_MOST_PASSES):
        terms = []
        for side, limb in enumerate(limbs):
            foot, knee = f"foot{side}", f"knee{side}"
            terms += [floor_term(foot, limb, hits[side]), *leg_terms(side, limb, now, size)]
            terms.append(Term({knee: 1.0}, _DAMPING * size**2 * (2**number - 1), now[knee]))
        now = problem.solve(terms, now, unsettled)
        misfit = np.zeros(len(free))
        for side, limb in enumerate(limbs):
            moved = now[f"foot{side}"]
            # Letting go of the floor and hitting it again could go on for ever, so after a while hits are kept.
            hits[side] = limb.is_low(moved) | (hits[side] & (number >= 2))
            sink = limb.least_clearance_m - limb.clearance_m - moved[:, 2]
            misfit = np.max([misfit, sink / 3, np.abs(limb.overreach_m(moved, now["pelvis"], now[f"knee{side}"]))], 0)
        unsettled = running_max(misfit * free, frames_in(_RIPPLE_S, step_s)) > _GOOD_ENOUGH_M * size
        if not unsettled.any():
            break
    return now


def _exact(limb: Limb, foot_m: Array, fixed: Term, step_s: float) -> Array:
    """The nearest offsets to `foot_m` that meet the ground on every frame."""
    near = [
        Term({"foot": 1.0}, 1.0, foot_m),
        Term({"foot": 1.0}, (_EXACT_SMOOTH_S / step_s) ** 4, np.diff(foot_m, 2, axis=0), order=2),
    ]
    firm = replace(limb, grip=limb.grip**2, sticks=limb.sticks**2)  # edge frames were weighted in the coarse solve
    problem = Problem(len(foot_m), {"foot": 3}, [*near, fixed, *contact_terms("foot", firm, step_s)])
    now, hits = {"foot": foot_m}, limb.is_low(foot_m) & (limb.grip == 0)
    unsettled = np.ones(len(foot_m), bool)
    for _ in range(_MOST_PASSES):
        now = problem.solve([floor_term("foot", limb, hits, coarse_frames(step_s) ** 3)], now, unsettled)
        sinks = limb.is_low(now["foot"] + 0.0005 * UP) & ~hits
        if not sinks.any():
            break
        hits, unsettled = hits | sinks, running_max(sinks * 1.0, frames_in(5 * _EXACT_SMOOTH_S, step_s) + 1) > 0
    return now["foot"]


def _last_give_m(limbs: list[Limb], now: Values, size: float, ways: Array) -> Array:
    """The pelvis's share of what planted legs still lack in length: nearly all of it where they are straight."""
    normal, right = np.tile(np.eye(3), (len(now["pelvis"]), 1, 1)), np.zeros_like(now["pelvis"])
    for side, limb in enumerate(limbs):
        foot, knee = now[f"foot{side}"], now[f"knee{side}"]
        along = unit(limb.reach_m + foot - now["pelvis"]) * ways
        slope = limb.bend.slope_m_rad(limb.bend.flexion_rad + knee[:, 0]) / (_KNEE_M_RAD * size)
        pull = along * (limb.grip / (slope**2 + 0.05))[:, None]
        normal += pull[:, :, None] * along[:, None]
        right += pull * limb.overreach_m(foot, now["pelvis"], knee)[:, None]
    return np.linalg.solve(normal, right[..., None])[..., 0]
