"""One whole-body solve: its holds, its tasks, and which unknowns they need on which frames."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from functools import cached_property

import numpy as np

from ...anim.motion import Motion
from ...body.parts import HANDS
from ...body.sites import has_site, limb_of
from ...body.volumes import Posed
from ...gait.contacts import Contact, contact_mask
from ...maths.rotations import Array, norm
from ...maths.signals import ease, frames_in, running_max, smooth
from ..solve import coarse_frames
from .clearance import Clear
from .floor import NearFloor, OffFloor
from .goals import Goals, is_held
from .holds import SOUND_M, Hold, arm_strain_m, still_hold, within_reach
from .linkage import TRUNK, collar_of
from .on_body import meeting_hold, resting_hold
from .on_props import prop_hold
from .tasks import BodyTask, Gaze, Keep, SkinTask, Stand

MARGIN_S = 0.5  # a joint stays as it is on frames further from where it is needed
_CLEARING_S = 1 / 15
_LANDING_S = 0.1
_LOOSEST = 1e-4  # a task's weight at the ends of a frame range
_HANDOVER_S = 0.25  # a contact lets go for this long to reach its neighbour's target
_FOLLOWS_TARGET_M, _FOLLOWS_M = 0.1, 0.35  # how far beyond its arm's reach the body follows a hand
_TRUNK_FROM_M = 0.012  # of an arm's strain
_EDITED = 0.2  # of what is left alone in a capture: an edit's own errors are not worth keeping
_HOLDS = {"ground": still_hold, "unseen": still_hold, "object": prop_hold} | dict.fromkeys(HANDS, meeting_hold)


def holds_of(motion: Motion, goals: Goals) -> Iterator[tuple[Hold, Posed]]:
    """One for each contact that planting the feet does not see to, with the pose on its frames."""
    for contact in goals.contacts:
        frames = contact.frames(motion.frame_time_s, motion.frames)
        if is_held(contact) and frames.start < frames.stop and _has_parts(goals, contact):
            posed = Posed(motion.take(frames))
            yield _HOLDS.get(contact.support, resting_hold)(posed, goals, contact, frames), posed


def _has_parts(goals: Goals, contact: Contact) -> bool:
    names = {contact.effector, contact.support} - {"ground", "unseen", "object"}
    return all(has_site(body, name) for body in (goals.body, goals.source.body) for name in names)


class Job:
    """Arrays run over the frames of `motion`. The `frozen` groups of unknowns keep their rotations."""

    def __init__(self, motion: Motion, goals: Goals, blend_weights: Array, frozen: Collection[str]) -> None:
        self.motion, self.goals, self.blend_weights, self.frozen = motion, goals, blend_weights, frozen
        self.every = coarse_frames(motion.frame_time_s)
        self.holds: list[Hold] = []
        self.needs: dict[str, Array] = {}  # by group: where a hold needs it
        for hold, posed in holds_of(motion, goals):
            self._add(hold, posed)
        for hold in self.holds:  # an arm that has to change meets all its contacts exactly
            if hold.carrier is None and hold.contact.effector in self.needs:
                self.needs[hold.contact.effector][hold.frames] = True
        if not self.holds:  # staying clear is soft, and changes slowly
            self.every = max(1, frames_in(_CLEARING_S, motion.frame_time_s))

    def _add(self, hold: Hold, posed: Posed) -> None:
        body, contact = self.goals.body, hold.contact
        arm = limb_of(body, contact.effector) if contact.kind == "hand" else None
        if arm and hold.carrier is None:
            hold = within_reach(hold, posed, arm, (_FOLLOWS_TARGET_M if contact.target_m else _FOLLOWS_M) * body.size)
        self.holds.append(hold)
        if hold.is_sound(body.size * (_EDITED if self.goals.source.edit else 1)):
            return
        groups = [TRUNK]
        if arm:
            strain_m = float(norm(arm_strain_m(hold, posed, arm)).max()) / body.size
            groups = [name for name in HANDS if name in (contact.effector, contact.support)]
            if strain_m > SOUND_M / 2 or (hold.carrier is not None and self.goals.is_retargeted):
                groups += [collar_of(name) for name in groups]
            groups += [TRUNK] * (hold.carrier is None and strain_m > _TRUNK_FROM_M)
        for group in groups:
            self.needs.setdefault(group, np.zeros(self.motion.frames, bool))[self.near(hold.frames)] = True

    def near(self, frames: slice) -> slice:
        """Widened to hold a node, if it is so brief that it could fall between two."""
        short = max(self.every - (frames.stop - frames.start), 0)
        return slice(max(frames.start - short // 2, 0), frames.stop + short - short // 2)

    def held(self, site: str, *, on_floor: bool = False) -> Array:
        """(frames,): 1 where the site has a hold, or is the support of one."""
        mask = np.zeros(self.motion.frames)
        for hold in self.holds:
            if site in (hold.contact.effector, hold.contact.support) and (hold.on_floor or not on_floor):
                mask[hold.frames] = 1
        return mask

    def _eased(self, mask: Array, margin_s: float) -> Array:
        """1 near the mask, and 0 from twice the margin on."""
        half = frames_in(margin_s, self.motion.frame_time_s)
        return ease(1.2 * smooth(running_max(mask, half), half / 3) - 0.1) if mask.any() else mask

    @cached_property
    def keeps(self) -> dict[int, Array]:
        """How far each foot and hand keeps its rotation in the world."""
        sites = [one for one in self.goals.body.sites if one.name not in self.frozen]
        return {one.limb.end: self._keep(one.name) for one in sites if not self.motion.skeleton.is_end[one.limb.end]}

    def _keep(self, site: str) -> Array:
        if site in HANDS:
            return self._eased(self.held(site), 1.5 * MARGIN_S)
        if self.goals.has_limits:  # an ankle that cannot twist would later swing the knee round to hold the foot so
            return self._eased(1.0 - self._untouched(site), _LANDING_S)
        return np.ones(self.motion.frames)

    @cached_property
    def pressed(self) -> dict[str, Array]:
        """The floor lets go gradually of a hand that goes on lying in it after its contact."""
        return {name: self._eased(self.held(name, on_floor=True), MARGIN_S / 2) for name in HANDS}

    @cached_property
    def _loosened(self) -> Array:
        return _LOOSEST ** (1 - self.blend_weights)

    @cached_property
    def shares(self) -> list[Array]:
        """Of each hold's full weight, on its frames."""
        half, free = frames_in(_HANDOVER_S, self.motion.frame_time_s), {}
        aimed = [one.contact for one in self.holds if one.contact.target_m is not None]
        for name in {one.effector for one in aimed}:
            own = contact_mask(aimed, self.motion.frames, self.motion.frame_time_s, effectors=(name,))[:, 0]
            free[name] = self._loosened * (own | (running_max(own * 1.0, half) == 0))
        return [free.get(one.contact.effector, self._loosened)[one.frames] for one in self.holds]

    def _untouched(self, site: str) -> Array:
        return ~contact_mask(self.goals.contacts, self.motion.frames, self.motion.frame_time_s, effectors=(site,))[:, 0]

    def skin_tasks(self, posed: Posed, frames: Array, groups: Collection[str]) -> list[SkinTask]:
        """`posed` has only those `frames`."""
        goals, shares = self.goals, self._loosened[frames]
        floor = OffFloor(posed, goals, frames, shares, {name: own[frames] for name, own in self.pressed.items()})
        near = []
        if goals.is_retargeted and goals.has_floor and not (goals.ground.uneven or goals.ground.surface):
            ends = [site.name for site in goals.body.sites if site.name in groups]
            for name in (*ends, *(("left_knee", "right_knee", "seat") if TRUNK in groups else ())):
                if goals.volumes.of_site(name) and goals.source.volumes.of_site(name):
                    near.append(NearFloor(posed, goals, frames, shares * self._untouched(name)[frames], name))
        return [floor, *near, *(Clear.every(posed, goals, frames, shares, groups) if goals.clearance else ())]

    def contact_tasks(self, frames: Array, groups: Collection[str]) -> Iterator[BodyTask]:
        body, count, step_s = self.goals.body, self.motion.frames, self.motion.frame_time_s
        for hold, shares in zip(self.holds, self.shares):
            near = self.near(hold.frames) if hold.carrier is not None else hold.frames
            nodes = np.arange(*np.searchsorted(frames, (near.start, near.stop)))
            site = limb_of(body, hold.contact.effector)
            if len(nodes) and (TRUNK in groups or (site and site.name in groups)):
                at = np.clip(frames[nodes], hold.frames.start, hold.frames.stop - 1) - hold.frames.start
                yield Keep(hold, nodes, at, shares[at], np.diff(frames[nodes]) <= self.every)
        if TRUNK in groups and body.parts.head is not None:
            yield Gaze(body.parts.head)
        planted = [one for one in self.goals.contacts if one.support == "ground"]
        for site in body.feet:
            if TRUNK in groups or site.name in groups:
                touching = contact_mask(planted, count, step_s, effectors=(site.name,))[frames, 0]
                sticks = contact_mask(planted, count, step_s, ("plant",), (site.name,))[frames, 0]
                stuck = sticks[1:] & sticks[:-1] & (np.diff(frames) <= self.every)
                yield Stand(site.limb.end, touching, stuck, self.held(site.name)[frames] > 0)
