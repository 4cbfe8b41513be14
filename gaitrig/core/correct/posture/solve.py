"""Finds the joints' rotations that meet the whole body's tasks by the least and smoothest change.

It works at about 30 frames a second, and only on the frames and the groups of unknowns that some task needs: an arm
that brushes the hip costs four unknowns, and a take that needs nothing is returned as it is.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np

from ...anim.motion import Motion
from ...body.parts import HANDS
from ...body.volumes import Posed
from ...maths.least_squares import Problem, Term
from ...maths.progress import Steps, part
from ...maths.rotations import Array, inverse, rotate
from ...maths.signals import frames_in, running_max, smooth
from ..reach import limb_bend
from .applying import applied
from .goals import Goals
from .holds import EASY_ELBOW_RAD
from .job import MARGIN_S, Job
from .linkage import SHIFT, TRUNK, Linkage, Moved, Unknown, unknowns_of
from .on_props import carried_by_props, turned_with_props
from .tasks import BodyTask, HiddenTask, Keep, SkinTask

_WINDOW_NODES, _LOOK_AHEAD_S = 1200, 2.0
_FREE_PASSES, _MOST_PASSES = 10, 30
_LEAST_BRAKE, _MOST_BRAKINGS = 0.1, 2
_LONGEST_STEP, _DITHER, _SETTLED, _EXACT = 0.3, 0.06, 0.008, 0.002  # in radians, or metres at size 1
_FIRST_BEND_RAD, _MOST_FLEXION_RAD = 0.12, np.radians(155)
_LOCKING, _FOLDING = 0.01, 100.0
HELD_CLEAR = 0.01  # a clearance that only keeps what there is
_PINNED = 1e7
_BEGUN = 2  # nodes that a window takes over from the one before, so that no seam shows


def posture_steps(
    motion: Motion, goals: Goals, blend_weights: Array, frozen: Collection[str] = (), keep_path: bool = False
) -> Steps[Motion]:
    """`blend_weights` (frames,) are 1, falling to 0 on frames that must stay as they are."""
    motion = carried_by_props(turned_with_props(motion, goals, blend_weights), goals, blend_weights, keep_path)
    job = Job(motion, goals, blend_weights, frozen)
    if not (goals.is_retargeted or job.needs):
        return motion
    solved = yield from part(solved_steps(job, keep_path), 0.0, 0.8)
    if goals.volumes.is_skin and any(one.contact.support in HANDS for one in job.holds):
        # Hands turn and their skin deforms as the arms make room, so they are fitted together once more.
        again = Job(solved, replace(goals, clearance=min(goals.clearance, HELD_CLEAR)), blend_weights, frozen)
        if any(one.contact.support in HANDS and not one.is_sound(goals.volumes.size / 2) for one in again.holds):
            return (yield from part(solved_steps(again, keep_path), 0.8, 1.0))
    return solved


def solved_steps(job: Job, keep_path: bool) -> Steps[Motion]:
    motion, goals, frozen = job.motion, job.goals, job.frozen
    frames = np.minimum(np.arange(0, motion.frames + job.every - 1, job.every), motion.frames - 1)
    unknowns = [one for one in unknowns_of(motion.skeleton, goals.body) if one.group not in frozen]
    values = {one: np.zeros((len(frames), one.size)) for one in unknowns}
    rotvecs = {one.joint: np.zeros((len(frames), 3)) for one in unknowns}
    ahead, start = frames_in(_LOOK_AHEAD_S, job.every * motion.frame_time_s), 0
    while start < len(frames):
        window = slice(max(start - _BEGUN, 0), start + _WINDOW_NODES + ahead)
        own = {one: whole[window] for one, whole in values.items()}
        stop = len(frames) if window.stop >= len(frames) else start + _WINDOW_NODES
        steps = _window_steps(job, frames[window], own, start - window.start, keep_path)
        for joint, (nodes, found) in (yield from part(steps, start / len(frames), stop / len(frames))).items():
            rotvecs[joint][window][nodes] = found
        start = stop
        for whole in (*values.values(), *rotvecs.values()):
            whole[start:] = 0
        yield start / len(frames)
    return applied(job, frames, {joint: own for joint, own in rotvecs.items() if own.any()})


def _window_steps(
    job: Job, frames: Array, values: dict[Unknown, Array], begun: int, keep_path: bool
) -> Steps[dict[int, tuple[Array, Array]]]:
    """Fills in the `values`, of which so many are `begun`. Returns each joint's nodes and its rotations on them."""
    posed = Posed(job.motion.take(frames))
    tasks = job.skin_tasks(posed, frames, {one.group for one in values})
    if not (free := _free(job, frames, tasks, values, begun)):
        return {}
    nodes = np.flatnonzero(running_max(np.any(list(free.values()), 0) * 1.0, _BEGUN))
    if len(nodes) < 0.8 * len(frames):
        posed = posed.take(nodes)
        tasks = job.skin_tasks(posed, frames[nodes], free)
    else:
        nodes = np.arange(len(frames))
    chosen = [one for one in values if one.group in free]
    linkage = Linkage(posed, job.goals.body, chosen, {end: own[frames[nodes]] for end, own in job.keeps.items()})
    loose = np.concatenate([np.tile(free[one.group][nodes, None], one.size) for one in chosen], 1)
    loose[nodes < begun] = False
    if keep_path and SHIFT in linkage.columns:
        loose[:, linkage.columns[SHIFT]] &= [False, False, True]
    first = np.concatenate([values[one][nodes] for one in chosen], 1)
    every_task = [*tasks, *job.contact_tasks(frames[nodes], free)]
    found = yield from _minimised(linkage, every_task, first, loose, job.every * job.motion.frame_time_s)
    rotvecs = {}
    for one in chosen:
        values[one][nodes] = found[:, linkage.columns[one.joint]]
        parent = -1 if one.joint == SHIFT else posed.motion.skeleton.parents[one.joint]
        rotvecs[one.joint] = (
            nodes,
            rotate(inverse(posed.world(parent).rotations[parent]), linkage.rotvecs(found, one.joint)),
        )
    return rotvecs


def _free(
    job: Job, frames: Array, tasks: Sequence[SkinTask], values: dict[Unknown, Array], begun: int
) -> dict[str, Array]:
    """The groups that may move, each with its nodes. Where the trunk does, every limb must."""
    needed = {one.group: np.zeros(len(frames), bool) for one in values}
    for one, own in values.items():
        needed[one.group][:begun] |= own[:begun].any()
    of_holds = [(group, own[frames]) for group, own in job.needs.items()]
    for group, where in (*of_holds, *(need for task in tasks for need in task.needs())):
        for name in needed if group == TRUNK else needed.keys() & {group}:
            needed[name] |= where
    margin, allowed = frames_in(MARGIN_S, job.every * job.motion.frame_time_s), job.blend_weights[frames] > 0
    free = {group: (running_max(own * 1.0, margin) > 0) & allowed for group, own in needed.items()}
    return {group: own for group, own in free.items() if own.any()}


def _minimised(linkage: Linkage, tasks: Sequence[BodyTask], values: Array, loose: Array, step_s: float) -> Steps[Array]:
    """Gauss-Newton, with each node's step cut short where it is long, and damped where it swings to and fro."""
    restraint = _Restraint(linkage, step_s)
    hidden = [task for task in tasks if isinstance(task, HiddenTask)]
    settled = _EXACT if hidden or any(isinstance(task, Keep) for task in tasks) else _SETTLED
    for column, was_rad in restraint.flexions_rad.items():  # a straight limb shows no way to shorten
        values[:, column] += np.maximum(_FIRST_BEND_RAD - was_rad, 0) * loose[:, column]
    damping, brake, last = np.full(len(values), 0.1), np.zeros(len(values)), np.zeros_like(values)
    for number in range(_MOST_PASSES):
        yield number / _MOST_PASSES  # a window of a dance can take seconds
        moved = Moved(linkage, values)
        rows = [one for task in tasks for one in task.rows(moved)]
        problem = Problem(len(values), {"joints": linkage.size}, restraint.terms(values, damping, loose), rows)
        step, brake = _braked_step(problem, brake, loose, _MOST_BRAKINGS * linkage.has(TRUNK))
        for task in hidden:
            task.follow(step)
        longest = running_max(np.abs(step).max(1), 2)
        swings = running_max(1.0 * ((step * last).sum(1) < -0.25 * (last**2).sum(1) - _SETTLED**2), 2)
        damping = np.where(swings > 0, 4 * damping + 2, 0.7 * damping)
        shares = smooth(_LONGEST_STEP / np.maximum(longest, _LONGEST_STEP) * (1 - 0.4 * swings), 1.0)
        last = step * np.clip(shares, 0, 1)[:, None]
        values = values + last
        if longest.max() < settled:
            break
        # Skin that lets go of the floor and hits it again would dither for ever, so the last small steps are braked.
        dithers = number >= _FREE_PASSES and longest.max() < _DITHER
        brake = 2 * brake + _LEAST_BRAKE if dithers else 0.3 * brake
    return values


def _braked_step(problem: Problem, brake: Array, loose: Array, tries: int) -> tuple[Array, Array]:
    """A step, and the `brake` (nodes,) on all unknowns alike that keeps it short.

    Arms move most cheaply. Unbraked, they would spin round and round to lift a shoulder that the trunk should lift.
    """
    while True:
        step = problem.solve([Term({"joints": 1.0}, brake)] if brake.any() else [])["joints"] * loose
        too_long = np.maximum(np.abs(step).max(1) / _LONGEST_STEP, 1)
        if not tries or too_long.max() < 2:
            return step, brake
        brake = brake + (brake + _LEAST_BRAKE) * (smooth(running_max(too_long, 4), 2.0) ** 2 - 1).clip(0)
        tries -= 1


class _Restraint:
    """What keeps the unknowns small and smooth, and the hinges within their range."""

    def __init__(self, linkage: Linkage, step_s: float) -> None:
        unknowns, posed = linkage.unknowns, linkage.posed
        self.weights, smooth_s, self.stiff_rad = np.repeat(
            [(one.weight, one.smooth_s, one.stiff_rad) for one in unknowns], [one.size for one in unknowns], 0
        ).T
        self.smooth_nodes = smooth_s / step_s
        self.flexions_rad = {
            linkage.columns[one.joint].start: limb_bend(
                posed.motion.skeleton, linkage.body, posed.world(), one.site.limb
            ).flexion_rad
            for one in unknowns
            if one.site
        }

    def terms(self, values: Array, damping: Array, loose: Array) -> Iterator[Term]:
        """For a step from `values`."""
        weights, strain = self.weights, (values / self.stiff_rad) ** 2
        stiffness, pull = weights * (1 + 3 * strain + damping[:, None]), -weights * (1 + strain) * values
        for column, was_rad in self.flexions_rad.items():
            own_stiffness, own_pull = _hinge_ends(was_rad, values[:, column])
            stiffness[:, column] += own_stiffness
            pull[:, column] += own_pull
        stiffness += _PINNED * ~loose
        yield Term({"joints": 1.0}, stiffness, pull / stiffness)
        for order in (1, 2):
            steps = np.diff(values, order, axis=0)
            own = np.broadcast_to(weights * self.smooth_nodes ** (2 * order), steps.shape)
            yield Term({"joints": 1.0}, own, -steps, order)


def _hinge_ends(was_rad: Array, added_rad: Array) -> tuple[Array, Array]:
    """The stiffness and the pull that keep a hinge from snapping straight or folding through itself."""
    easy_rad = np.maximum(was_rad - EASY_ELBOW_RAD, 0)
    span_rad, room_rad = np.maximum(was_rad - easy_rad, 0.03), np.maximum(_MOST_FLEXION_RAD - was_rad, 0)
    used, over_rad = np.maximum(-added_rad - easy_rad, 0) / span_rad, np.maximum(added_rad - room_rad, 0)
    stiffness = 12 * _LOCKING * (used / span_rad) ** 2 + 2 * _FOLDING * over_rad
    return stiffness, 4 * _LOCKING * used**3 / span_rad - _FOLDING * over_rad**2
