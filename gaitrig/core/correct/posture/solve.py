"""Finds the joints' rotations that meet the whole body's tasks by the least and smoothest change.

It works at about 30 frames a second, and only on the frames and the groups of unknowns that some task needs: an arm that
brushes the hip costs four unknowns, and a take that needs nothing is returned as it is.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...anim.motion import Motion
from ...body.body import move_pelvis
from ...body.parts import HANDS
from ...body.sites import has_site, limb_of
from ...body.volumes import Posed
from ...gait.contacts import Contact, contact_mask
from ...maths.least_squares import Problem, Term
from ...maths.progress import Steps
from ...maths.rotations import Array, dot, inverse, multiply, norm, rotate, unit
from ...maths.signals import ease, frames_in, running_max, runs, smooth, spline
from ..reach import limb_bend, reach
from ..solve import coarse_frames
from .clearance import Clear
from .goals import Goals, is_held
from .holds import EASY_ELBOW_RAD, SOUND_M, Hold, arm_strain_m, marked, still_hold, within_reach
from .linkage import SHIFT, TRUNK, Linkage, Moved, Unknown, collar_of, unknowns_of
from .on_body import meeting_hold, resting_hold
from .on_props import prop_hold, turned_with_props
from .tasks import BodyTask, Keep, Needs, OffFloor, Stand

_MARGIN_S = 0.5  # a joint stays as it is on frames further from where it is needed
_WINDOW_NODES, _LOOK_AHEAD_S = 1200, 2.0
_LOOSEST = 1e-4  # a task's weight at the ends of a frame range
_HANDOVER_S = 0.25  # a contact lets go for this long to reach its neighbour's target
_FOLLOWS_M = (
    0.12,
    0.35,
)  # how far beyond an arm's reach the body follows a hand that is only placed, and one that bears it
_TRUNK_FROM_M = 0.012  # of an arm's strain
_MOST_PASSES, _LONGEST_STEP, _SETTLED = 24, 0.3, 0.004
_FIRST_BEND_RAD, _MOST_FLEXION_RAD = 0.12, np.radians(155)
_LOCKING = 0.01
_PINNED = 1e7
_SOFT_M_RAD = 0.01  # a hinge that gives less leaves the last of the reach unmet


def holds_of(motion: Motion, goals: Goals) -> Iterator[tuple[Hold, Posed]]:
    """One for each contact that planting the feet does not see to, with the pose on its frames."""
    for contact in goals.contacts:
        frames = contact.frames(motion.frame_time_s, motion.frames)
        if is_held(contact) and frames.start < frames.stop and _has_parts(goals, contact):
            posed = Posed(motion.take(frames))
            make = {"ground": still_hold, "unseen": still_hold, "object": prop_hold} | dict.fromkeys(
                HANDS, meeting_hold
            )
            yield make.get(contact.support, resting_hold)(posed, goals, contact, frames), posed


def _has_parts(goals: Goals, contact: Contact) -> bool:
    names = {contact.effector, contact.support} - {"ground", "unseen", "object"}
    return all(has_site(body, name) for body in (goals.body, goals.source.body) for name in names)


@dataclass(frozen=True, eq=False)
class Posture:
    """One solve. Arrays run over the frames of `motion`."""

    motion: Motion
    goals: Goals
    blend_weights: Array
    frozen: Sequence[str] = ()  # groups that keep their rotations
    keep_path: bool = False

    @cached_property
    def every(self) -> int:
        return coarse_frames(self.motion.frame_time_s)

    @cached_property
    def _holds_and_needs(self) -> tuple[list[Hold], dict[str, Array]]:
        body, holds = self.goals.body, []
        needs: dict[str, Array] = {}

        def need(group: str, frames: slice, where: Array | bool = True) -> None:
            needs.setdefault(group, np.zeros(self.motion.frames, bool))[frames] |= where

        for hold, posed in holds_of(self.motion, self.goals):
            contact, site = hold.contact, limb_of(body, hold.contact.effector)
            if site and contact.kind == "hand" and hold.carrier is None:
                bears = contact.origin == "detected" or contact.support == "object" or hold.contact.target_m is None
                hold = within_reach(hold, posed, site, _FOLLOWS_M[bears] * body.size)
            holds.append(hold)
            if hold.is_sound(body.size) and not (self.goals.is_retargeted and hold.carrier is not None):
                continue
            if not site or contact.kind != "hand":
                need(TRUNK, hold.frames)
                continue
            strain_m = norm(arm_strain_m(hold, posed, site)) / body.size
            for arm in {site.name, contact.support} & {*HANDS}:
                need(arm, hold.frames)
                need(
                    collar_of(arm),
                    hold.frames,
                    bool(strain_m.max() > SOUND_M / 2 or (hold.carrier is not None and self.goals.is_retargeted)),
                )
            need(TRUNK, hold.frames, hold.carrier is None and bool(strain_m.max() > _TRUNK_FROM_M))
        return holds, needs

    @property
    def holds(self) -> list[Hold]:
        return self._holds_and_needs[0]

    @cached_property
    def keeps(self) -> dict[int, Array]:
        """How far each foot and hand keeps its rotation in the world: a hand only near a contact."""
        found, margin = {}, frames_in(_MARGIN_S, self.motion.frame_time_s)
        for site in self.goals.body.sites:
            if self.motion.skeleton.is_end[site.limb.end] or site.name in self.frozen:
                continue
            own = (one.frames for one in self.holds if site.name in (one.contact.effector, one.contact.support))
            held = marked(own, self.motion.frames) if site.name in HANDS else np.ones(self.motion.frames)
            if held.any() and not held.all():
                held = np.clip(smooth(running_max(held, 3 * margin // 2), margin / 4) * 1.04 - 0.02, 0, 1)
                held = ease(held)
            found[site.limb.end] = held
        return found

    @cached_property
    def pressed(self) -> dict[str, Array]:
        """The floor lets go gradually of a hand that goes on lying in it after its contact."""
        half, found = frames_in(_MARGIN_S / 2, self.motion.frame_time_s), {}
        for name in HANDS if not self.goals.is_retargeted else ():
            own = [one.frames for one in self.holds if one.on_floor and one.contact.effector == name]
            if own:
                found[name] = ease(1.2 * smooth(running_max(marked(own, self.motion.frames), half), half / 3) - 0.1)
        return found

    @cached_property
    def hold_shares(self) -> list[Array]:
        count, half = self.motion.frames, frames_in(_HANDOVER_S, self.motion.frame_time_s)
        aimed = [one for one in self.holds if one.contact.target_m is not None]
        near = {}
        for name in {one.contact.effector for one in aimed}:
            own = marked((one.frames for one in aimed if one.contact.effector == name), count)
            near[name] = running_max(own, half) > own
        loosened = _LOOSEST ** (1 - self.blend_weights)
        return [
            loosened[one.frames] * (~near[one.contact.effector][one.frames] if one.contact.effector in near else 1)
            for one in self.holds
        ]

    def spatial_tasks(self, posed: Posed, frames: Array, groups: Sequence[str]) -> list[OffFloor | Clear]:
        goals, shares = self.goals, _LOOSEST ** (1 - self.blend_weights[frames])
        floor = OffFloor(posed, goals, frames, shares, {name: own[frames] for name, own in self.pressed.items()})
        return [floor, *(Clear.every(posed, goals, frames, shares, groups) if goals.clearance else ())]

    def contact_tasks(self, frames: Array, free: Sequence[str]) -> Iterator[BodyTask]:
        body, step_s = self.goals.body, self.motion.frame_time_s
        for hold, shares in zip(self.holds, self.hold_shares):
            start, stop = hold.frames.start, hold.frames.stop
            nodes = np.arange(*np.searchsorted(frames, (start, stop)))
            if not len(nodes) and start - self.every < frames[-1] and stop > frames[0]:  # a brief one, between two
                continue
            site = limb_of(body, hold.contact.effector)
            if len(nodes) and (TRUNK in free or (site and site.name in free)):
                yield Keep(hold, nodes, frames[nodes] - start, shares[frames[nodes] - start])
        planted = [one for one in self.goals.contacts if one.support == "ground"]
        for site in body.feet:
            if TRUNK in free or site.name in free:
                touching, sticks = (
                    contact_mask(planted, self.motion.frames, step_s, modes, (site.name,))[frames, 0]
                    for modes in (("plant", "slide"), ("plant",))
                )
                held = marked(
                    (one.frames for one in self.holds if one.contact.effector == site.name), self.motion.frames
                )
                yield Stand(site.limb.end, touching, sticks, np.diff(frames) <= self.every, held[frames] > 0)

    def needs(self, frames: Array, tasks: Sequence[OffFloor | Clear]) -> Needs:
        for group, own in self._holds_and_needs[1].items():
            yield (
                group,
                running_max(own[max(frames[0] - self.every, 0) : frames[-1] + self.every] * 1.0, self.every // 2)[
                    frames - max(frames[0] - self.every, 0)
                ]
                > 0,
            )
        for task in tasks:
            yield from task.needs()


def posture_steps(
    motion: Motion, goals: Goals, blend_weights: Array, frozen: Sequence[str] = (), keep_path: bool = False
) -> Steps[Motion]:
    """`blend_weights` (frames,) are 1, falling to 0 on frames that must stay as they are."""
    job = Posture(turned_with_props(motion, goals), goals, blend_weights, frozen, keep_path)
    if not (goals.is_retargeted or job._holds_and_needs[1] or job.pressed):
        return motion
    every, unknowns = job.every, unknowns_of(motion.skeleton, goals.body)
    frames = np.minimum(np.arange(0, motion.frames + every - 1, every), motion.frames - 1)
    values = {one: np.zeros((len(frames), one.size)) for one in unknowns if one.group not in frozen}
    rotvecs = {one.joint: np.zeros((len(frames), 3)) for one in values}
    ahead, start = frames_in(_LOOK_AHEAD_S, every * motion.frame_time_s), 0
    while start < len(frames):
        window = slice(max(start - 2, 0), start + _WINDOW_NODES + ahead)
        own = ({key: one[window] for key, one in whole.items()} for whole in (values, rotvecs))  # type: ignore[attr-defined]
        _solve_window(job, frames[window], start - window.start, *own)
        start = len(frames) if window.stop >= len(frames) else start + _WINDOW_NODES
        yield start / len(frames)
    return _applied(job, frames, {joint: own for joint, own in rotvecs.items() if own.any()})


def _solve_window(
    job: Posture, frames: Array, begun: int, values: dict[Unknown, Array], rotvecs: dict[int, Array]
) -> None:
    """Fills in the values, and the same as rotations in the parents' frames. The first `begun` nodes stay as they are."""
    groups, margin = list({one.group for one in values}), frames_in(_MARGIN_S, job.every * job.motion.frame_time_s)
    posed = Posed(job.motion.take(frames))
    tasks = job.spatial_tasks(posed, frames, groups)
    free = {group: np.zeros(len(frames), bool) for group in groups}
    for group, needed in job.needs(frames, tasks):
        for own in groups if group == TRUNK else {group} & {*groups}:
            free[own] |= needed
    for one, own in values.items():
        free[one.group][:begun] |= own[:begun].any()
    free = {
        group: (running_max(own * 1.0, margin) > 0) & (job.blend_weights[frames] > 0) for group, own in free.items()
    }
    free = {group: own for group, own in free.items() if own.any()}
    for own in (*values.values(), *rotvecs.values()):
        own[begun:] = 0
    if not free:
        return
    nodes = np.flatnonzero(running_max(np.any(list(free.values()), 0) * 1.0, 2))
    if len(nodes) < 0.8 * len(frames):
        posed = posed.take(nodes)
        tasks = job.spatial_tasks(posed, frames[nodes], list(free))
    else:
        nodes, tasks = (
            np.arange(len(frames)),
            [one for one in tasks if isinstance(one, OffFloor) or one.pairing.site in free],
        )
    chosen = [one for one in values if one.group in free]
    linkage = Linkage(posed, job.goals.body, chosen, {end: own[frames[nodes]] for end, own in job.keeps.items()})
    loose = np.concatenate([np.tile(free[one.group][nodes, None], one.size) for one in chosen], 1)
    loose[nodes < begun] = False
    if job.keep_path and SHIFT in linkage.columns:
        loose[:, :2] = False
    first = np.concatenate([values[one][nodes] for one in chosen], 1)
    step_s = job.every * job.motion.frame_time_s
    found = _minimised(linkage, [*tasks, *job.contact_tasks(frames[nodes], list(free))], first, loose, step_s)
    for one in chosen:
        values[one][nodes], rotvec = found[:, linkage.columns[one.joint]], linkage.rotvecs(found, one.joint)
        if one.joint != SHIFT:
            parent = posed.motion.skeleton.parents[one.joint]
            rotvec = rotate(inverse(posed.world(parent).rotations[parent]), rotvec)
        rotvecs[one.joint][nodes] = rotvec


def _minimised(linkage: Linkage, tasks: Sequence[BodyTask], values: Array, loose: Array, step_s: float) -> Array:
    """Gauss-Newton, with each node's step cut short where it is long, and more so where it swings to and fro."""
    skeleton, nodes = linkage.posed.motion.skeleton, len(values)
    weights, smooth_s, stiff_rad = (
        np.array([getattr(one, name) for one in linkage.unknowns for _ in range(one.size)])
        for name in ("weight", "smooth_s", "stiff_rad")
    )
    hinges = {
        linkage.columns[one.joint].start: (
            limb_bend(skeleton, linkage.body, linkage.posed.world(), one.site.limb).flexion_rad,
            one,
        )
        for one in linkage.unknowns
        if one.site
    }
    for column, (was_rad, _) in hinges.items():  # a straight limb shows no way to shorten
        values[:, column] += np.maximum(_FIRST_BEND_RAD - was_rad, 0) * loose[:, column]
    damping, last = np.full(nodes, 0.1), np.zeros_like(values)
    for _ in range(_MOST_PASSES):
        moved = Moved(linkage, values)
        rows = [one for task in tasks for one in task.rows(moved)]
        strain = (values / stiff_rad) ** 2
        firmness, pull = weights * (1 + 3 * strain), -weights * (1 + strain) * values
        for column, (was_rad, one) in hinges.items():
            own = _locking(was_rad, values[:, column], EASY_ELBOW_RAD)
            firmness[:, column] += own[0]
            pull[:, column] += own[1]
        firmness += weights * damping[:, None] + _PINNED * ~loose
        terms = [Term({"joints": 1.0}, firmness, pull / firmness)]
        for order in (1, 2):
            own_weights = np.broadcast_to(
                weights * (smooth_s / step_s) ** (2 * order), (max(nodes - order, 0), linkage.size)
            )
            terms.append(Term({"joints": 1.0}, own_weights, -np.diff(values, order, axis=0), order))
        step = Problem(nodes, {"joints": linkage.size}, terms, rows).solve()["joints"] * loose
        longest = running_max(np.abs(step).max(1), 2)
        step *= np.minimum(smooth(_LONGEST_STEP / np.maximum(longest, _LONGEST_STEP), 1.0), 1)[:, None]
        swings = running_max(1.0 * ((step * last).sum(1) < -0.25 * (last**2).sum(1) - _SETTLED**2), 2)
        damping = np.where(swings > 0, 4 * damping + 2, damping * 0.7)
        values, last = values + step * (1 - 0.4 * smooth(swings, 1.0))[:, None], step
        if longest.max() < _SETTLED:
            break
    return values


def _locking(was_rad: Array, added_rad: Array, stiff_rad: float) -> tuple[Array, Array]:
    """The stiffness and the pull that keep a hinge from snapping straight or folding through itself."""
    easy_rad = np.maximum(was_rad - stiff_rad, 0)
    span_rad, room_rad = np.maximum(was_rad - easy_rad, 0.03), np.maximum(_MOST_FLEXION_RAD - was_rad, 0)
    used = np.maximum(-added_rad - easy_rad, 0) / span_rad
    over_rad = np.maximum(added_rad - room_rad, 0)
    return 12 * _LOCKING * (
        used / span_rad
    ) ** 2 + 200 * over_rad, 4 * _LOCKING * used**3 / span_rad - 100 * over_rad**2


def _applied(job: Posture, nodes: Array, rotvecs: dict[int, Array]) -> Motion:
    """On every frame, with each foot and hand exactly where the nodes and its contacts want it."""
    if not rotvecs:
        return job.motion
    motion, body, every = job.motion, job.goals.body, job.every
    rotations, shift_m = motion.rotations.copy("K"), np.zeros((motion.frames, 3))
    moving = {joint: own.any(1) for joint, own in rotvecs.items()}
    for first, last in runs(running_max(np.any(list(moving.values()), 0) * 1.0, 1) > 0):
        frames = slice(nodes[first], nodes[last - 1] + 1)
        at = np.arange(frames.start, frames.stop) / every - first
        part = Posed(motion.take(frames))
        world, parents = (
            part.world(*(site.limb.end for site in body.sites), *(set(rotvecs) - {SHIFT})),
            motion.skeleton.parents,
        )
        own = {joint: one[first:last] for joint, one in rotvecs.items() if moving[joint][first:last].any()}
        changed = {
            joint: np.interp(at, np.arange(last - first), moving[joint][first:last]) * job.blend_weights[frames] > 0
            for joint in own
        }
        if SHIFT in own or body.parts.pelvis in own:
            for joint in (SHIFT, body.parts.pelvis):
                own.setdefault(joint, np.zeros((last - first, 3)))
                changed.setdefault(joint, np.zeros(len(at), bool))
        linkage = Linkage(
            part,
            body,
            [Unknown(joint, "", 0, 0) for joint in sorted(own)],
            {end: one[frames] for end, one in job.keeps.items()},
        )
        columns = [spline(own[joint], at) * changed[joint][:, None] for joint in sorted(own)]
        if body.parts.pelvis in own:
            index = sorted(own).index(body.parts.pelvis)
            columns[index] = rotate(world.rotations[parents[body.parts.pelvis]], columns[index])
        moved = Moved(linkage, np.concatenate(columns, 1))
        for joint in (*(set(own) - {SHIFT}), *job.keeps):
            where = (
                [changed[one] for one in linkage.chain(joint) if one in changed]
                if joint in job.keeps
                else [changed[joint]]
            )
            if where:
                above, now = (multiply(moved.rotation(one), world.rotations[one]) for one in (parents[joint], joint))
                np.copyto(rotations[frames, joint], multiply(inverse(above), now), where=np.any(where, 0)[:, None])
        if SHIFT in own:
            shift_m[frames] = moved.place_m(body.parts.pelvis, part.at_m(body.parts.pelvis)) - part.at_m(
                body.parts.pelvis
            )
            shift_m[frames] *= (changed[SHIFT] | changed[body.parts.pelvis])[:, None]
        if every > 1:
            _make_exact(job, frames, nodes[first:last] - frames.start, moved, changed, rotations)
    motion = replace(motion, rotations=rotations)
    return move_pelvis(motion, body.parts, shift_m) if shift_m.any() else motion


def _make_exact(
    job: Posture, frames: slice, nodes: Array, moved: Moved, changed: dict[int, Array], rotations: Array
) -> None:
    """Between the nodes a limb's end strays, and a hand's contact has jitter that they do not show."""
    body, was, count = job.goals.body, moved.linkage.posed, frames.stop - frames.start
    now = Posed(replace(was.motion, rotations=rotations[frames]))
    for site in body.sites:
        if (limb := site.limb).base not in changed:
            continue
        offsets_m = moved.place_m(limb.end, was.at_m(limb.end)) - was.at_m(limb.end)
        wanted_m = spline(offsets_m[nodes], np.arange(count) / job.every)
        for hold, shares in zip(job.holds, job.hold_shares):
            own = np.arange(max(hold.frames.start, frames.start), min(hold.frames.stop, frames.stop))
            inside = np.intersect1d(nodes, own - frames.start)
            if hold.contact.effector == site.name and hold.carrier is None and len(inside):
                asked_m = hold.offsets_m[own - hold.frames.start]
                left_m = offsets_m[inside] - hold.offsets_m[inside + frames.start - hold.frames.start]
                exact_m = asked_m + np.stack([np.interp(own - frames.start, inside, one) for one in left_m.T], 1)
                wanted_m[own - frames.start] += (exact_m - wanted_m[own - frames.start]) * shares[
                    own - hold.frames.start, None
                ]
        world, shift_m = now.world(limb.end), (wanted_m - offsets_m) * changed[limb.base][:, None]
        span_m, bend = now.at_m(limb.end) - now.at_m(limb.base), limb_bend(now.motion.skeleton, body, world, limb)
        slope = bend.slope_m_rad(bend.flexion_rad)
        flexion_rad = dot(shift_m, unit(span_m)) * slope / (slope**2 + (_SOFT_M_RAD * body.size) ** 2)
        bare = replace(site, shape=None)
        for joint, rotated in reach(
            now.motion.skeleton, body, world, bare, shift_m, flexion_rad, 0 * shift_m, 0 * shift_m
        ).items():
            np.copyto(rotations[frames, joint], rotated, where=changed[limb.base][:, None])
