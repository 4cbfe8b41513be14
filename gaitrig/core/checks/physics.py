"""How much of the forces that a take needs no contact explains, and where it is impossible."""

from __future__ import annotations

from dataclasses import replace
from itertools import pairwise

import numpy as np

from ..anim.motion import Motion
from ..correct.balance import Departures
from ..correct.methods import Correction
from ..correct.physics.cone import FRICTION
from ..correct.physics.laws import Demands, Laws
from ..correct.working_range import WorkingRange
from ..maths.rotations import GRAVITY_M_S2, Array, norm
from ..maths.signals import frames_in, running_max, running_min, runs
from .report import Forces, Problem, Report

_IMPOSSIBLE, _STEADILY = 0.08, 0.035  # of the body's weight: at any moment, and to one side for long
_FALSE_LEAP = 0.2
_STATED_M = 0.05  # a move of the hips that is worth a word
_JOIN_S, _AROUND_LEAP_S = 0.1, 0.8


def leaps(work: WorkingRange, laws: Laws) -> Array:
    """The take's frames, after its calibration pose, in and around the leaps that were far from a free fall.

    They have to rise or sink far, and to leave and meet the ground at another speed.
    """
    lacking, false = norm(laws.lasting(laws.demands(work.motion).wrenches)), np.zeros(len(laws.nodes))
    for start, stop in runs(laws.leaping):
        false[start:stop] = lacking[start:stop].mean() > _FALSE_LEAP
    near = running_max(false, frames_in(_AROUND_LEAP_S, laws.step_s))
    return np.interp(work.shown[work.skip :], laws.nodes, near) > 0


def with_physics(report: Report, work: WorkingRange, job: Correction, planted: Motion, had: Demands) -> Report:
    """With the figures of Balance and of Physics, whichever were on."""
    laws, motions = had.laws, {"before": work.motion, "after": work.blended(planted, job)}
    if job.balance:
        pairs = {when: (job.balance.departure_mm(one), laws.off_arcs_mm(one)) for when, one in motions.items()}
        report = replace(report, balance={when: Departures(*pair) for when, pair in pairs.items()})
    if not job.settings.physics:
        return report
    was, now = laws.demands(motions["before"]), laws.demands(motions["after"], had.jitter)
    lead, frames = work.lead, range(work.skip, work.count)
    before = _with_moves(_forces(was, lead, frames), was, now, lead, frames)
    forces = {"before": before, "after": _forces(now, lead, frames)}
    problems = sorted((*report.problems, *forces["after"].impossible), key=lambda one: one.first_frame)
    return replace(report, physics=forces, problems=tuple(problems))


def _forces(demands: Demands, lead: int, frames: range) -> Forces:
    laws = demands.laws
    at = laws.nodes - lead
    inside = (at >= frames.start) & (at < frames.stop)
    unknown, judged = inside[2:-3] & ~laws.judged[2:-3], laws.judged & inside
    left, sure = laws.lasting(demands.left)[judged], demands.surely_left * judged[:, None]
    over = (norm(sure) > _IMPOSSIBLE) | (norm(demands.steadily_left) > _STEADILY) & judged
    half = frames_in(_JOIN_S, laws.step_s)
    problems = []
    for where in (over & laws.flying, over & ~laws.flying):
        joined = running_min(running_max(np.pad(where * 1.0, half), half), half)[half : half + len(where)] > 0
        for start, stop in runs(joined):
            own = start + np.flatnonzero(where[start:stop])
            problems.append(Problem(int(at[start]), int(at[stop - 1]), _words(demands, own), "physics"))
    return Forces(
        force_percent=100 * float(norm(left[:, :3]).sum()) / max(len(left), 1),
        torque_mm=1000 * laws.lever_m * float(norm(left[:, 3:]).sum()) / max(len(left), 1),
        impossible_frames=min(int(over.sum()) * laws.every, len(frames)),
        held_frames=min(int(unknown.sum()) * laws.every, len(frames)),
        impossible=sorted(problems, key=lambda one: one.first_frame),
    )


def _with_moves(forces: Forces, was: Demands, now: Demands, lead: int, frames: range) -> Forces:
    """Each stretch also says how far the hips moved, in it and up to halfway to its neighbours."""
    body, at, stretches = was.laws.support.goals.body, was.laws.nodes - lead, forces.impossible
    moves_m = norm(now.posed.at_m(body.parts.pelvis) - was.posed.at_m(body.parts.pelvis))
    halfway = [(one.last_frame + after.first_frame) / 2 for one, after in pairwise(stretches)]
    stated = []
    for one, (first, last) in zip(stretches, pairwise([frames.start, *halfway, frames.stop - 1])):
        own = (at >= min(first, one.first_frame)) & (at <= max(last, one.last_frame))
        move_m = moves_m[own].max()
        words = f"; the hips moved by {1000 * move_m:.0f} mm" * bool(move_m > _STATED_M * body.size)
        stated.append(replace(one, text=one.text + words))
    return replace(forces, impossible=stated)


def _words(demands: Demands, nodes: Array) -> str:
    """What is wrong with a stretch, by its greatest faults."""
    laws, left = demands.laws, demands.surely_left[nodes]
    if laws.flying[nodes[0]]:
        left = laws.lasting(demands.wrenches)[nodes]
        level, upright, spin = (float(norm(left[:, axes]).mean()) for axes in (slice(2), slice(2, 3), slice(3, 6)))
        fall_m_s2 = float(np.median(laws.gravities_m_s2[nodes] - GRAVITY_M_S2 * left[:, 2]))
        is_even = abs(left[:, 2].mean()) > upright / 2
        falls = f"falls at {fall_m_s2:.1f} m/s2" if is_even else "falls unevenly"
        faults = {falls: upright, "changes its course": level, "changes its spin": spin}
        *named, last = (words for words, own in faults.items() if own >= max(faults.values()) / 2)
        return f"in the air the body {', '.join(named)}{' and ' * bool(named)}{last}"
    force = laws.lasting(demands.wrenches)[nodes[norm(left).argmax()], :3]
    if force[2] < 0:
        return "the ground would have to pull the body down"
    if norm(force[:2]) > FRICTION * force[2]:
        return "the body would slip"
    is_twist = np.abs(left[:, 5]).mean() > 2 * norm(left[:, :5]).mean()
    return "the body turns faster than its grip allows" if is_twist else "the body would topple"
