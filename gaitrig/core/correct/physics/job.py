"""A second whole-body solve, which keeps what the first achieved and makes the take possible."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from ...anim.motion import Motion
from ...body.flesh import volumes_of
from ...body.parts import HANDS
from ...body.sites import limb_of
from ...body.volumes import Posed
from ...maths.progress import Steps, part
from ...maths.rotations import GRAVITY_M_S2, Array, norm
from ...maths.signals import frames_in, ramp, running_max, smooth
from ..methods import Correction
from ..posture.clearance import Clear
from ..posture.floor import OffFloor
from ..posture.goals import Goals, Source
from ..posture.holds import Hold
from ..posture.job import Job
from ..posture.linkage import SHIFT, TRUNK, collar_of, unknowns_of
from ..posture.solve import HELD_CLEAR, solved_steps
from ..posture.tasks import BodyTask, Gaze, Keep, SkinTask
from ..working_range import WorkingRange
from .laws import Demands, Laws
from .props import propped, vaulting
from .tasks import CentreOfMassTarget, Even, Possible, Steady, Stiff, Tread

_WORTH = 0.02, 0.04  # of the body's weight: less is left as it is, and more is taken out
_AROUND_S = 0.3
_INSIDE_S, _INSIDE_M = 0.03, 0.015
_PLANTED, _SKIMMING, _SWINGING = 1e5, 300.0, 1.0
_SKIMS_M, _ALOFT_M = (0.0, 0.06), (0.0, 0.15)
_STEP_SMOOTH_S, _LEAP_SMOOTH_S = 0.2, 0.08  # of a foot's change. In a leap it has to go with the body
_ARM_SMOOTH_S = 0.08
_UNBENT = 300.0
_KNEE = 0.05  # of that weight, for a radian of a knee's
_STIFF = 3.0  # an arm, or any joint in flight: the whole body is to turn, and no limb to flail


def physics_steps(motion: Motion, job: Correction, work: WorkingRange) -> Steps[tuple[Motion, Demands]]:
    """For a take that meets its contacts; its demands are returned too. Balance alone only corrects the falls."""
    found, settings = job.found, job.settings
    volumes = volumes_of(motion, found.body, job.character.skin)
    goals = Goals(found.body, found.ground, found.contacts, volumes, Source(motion, found.body, volumes, found.ground))
    clearance = HELD_CLEAR * bool(volumes.is_skin and job.goals and job.goals.clearance)
    goals = replace(goals, clearance=clearance, has_limits=job.character.joints is not None)
    scale = work.performer.scale if work.performer else 1.0
    gravity_m_s2 = settings.gravity_m_s2 if settings.physics else None
    laws = Laws.of(motion, goals, scale, gravity_m_s2, work.cycle)
    if settings.physics:
        # The performer tells a prop from a fault: what only the new body or another gravity lacks is to be corrected.
        had = job.goals.source if job.goals and job.goals.is_retargeted else goals.source
        own = replace(goals, body=had.body, ground=had.ground, volumes=had.volumes, source=had)
        performed = Laws.of(had.motion, own, 1.0, GRAVITY_M_S2).demands(had.motion)
        laws = laws.without(propped(performed), vaulting(performed))
    yield 0.1
    solve = PhysicsJob(motion, laws, job)
    if solve.needs[TRUNK].any():
        motion = yield from part(solved_steps(solve, settings.keep_path), 0.1, 1.0)
    return motion, solve.demands


class PhysicsJob(Job):
    def __init__(self, motion: Motion, laws: Laws, job: Correction) -> None:
        self.laws, self.demands = laws, laws.demands(motion)
        goals, settings, blend_weights = laws.support.goals, job.settings, job.blend_weights
        super().__init__(motion, goals, blend_weights, job.frozen)
        self.every = laws.every
        # An arm has to move only to keep a contact, or to stay out of the floor or the body.
        busy = {site.name for one in self.holds if (site := limb_of(goals.body, one.contact.effector))}
        busy |= {one.contact.support for one in self.holds} | set(HANDS * bool(goals.clearance or laws.support.flesh))
        self.frozen = {*job.frozen, *map(collar_of, HANDS), *(set(HANDS) - busy)}

        self.counts = np.tile(np.repeat([1.0, not laws.falls_only], 3), (len(laws.nodes), 1))
        self.counts[laws.flying, :2] *= not settings.keep_path
        self.counts *= laws.judged[:, None]
        around = frames_in(_AROUND_S, laws.step_s)
        sure, steady = (norm(own * self.counts) for own in (self.demands.surely_left, self.demands.steadily_left))
        worth = ramp(np.maximum(sure, steady), _WORTH) * (blend_weights[laws.nodes] > 0)
        shares = smooth(running_max(worth, around), around / 4).clip(0, 1) * blend_weights[laws.nodes]
        shares *= settings.physics_strength if settings.physics else 1.0
        self.excused = (1 - shares[:, None]) * self.demands.left
        # A lean that ended on the very edge of the support would still look about to topple.
        (edges, self.bears), inside = self.demands.corners(), self.demands.corners(-_INSIDE_S, -_INSIDE_M)[0]
        # Between flights the stances are too brief to give any of them up.
        leans = shares * ramp(steady, _WORTH) * (1 - smooth(running_max(1.0 * laws.flying, 2 * around), around / 4))
        self.corners = edges + (inside - edges) * leans[:, None, None]
        self.needs = {TRUNK: np.interp(np.arange(motion.frames), laws.nodes, shares * laws.judged) > 0}

    def _add(self, hold: Hold, posed: Posed) -> None:
        """Each site stays as it is now."""
        self.holds.append(replace(hold, offsets_m=0 * hold.offsets_m, is_placed=True, normals=None))

    @cached_property
    def _flying(self) -> Array:
        return np.interp(np.arange(self.motion.frames), self.laws.nodes, self.laws.flying) == 1

    @cached_property
    def _aloft(self) -> Array:
        """(frames,): from 0 on the ground to 1 well into a flight."""
        clear_m = self.laws.support.clearances_m.min(1) / self.goals.body.size
        away = smooth(1.0 * self._flying, 0.05 / self.motion.frame_time_s)
        return ramp(clear_m, _ALOFT_M) * ramp(away, (0.5, 1.0))

    def _keep(self, site: str) -> Array:
        return super()._keep(site) * (1 - self._aloft)

    def skin_tasks(self, posed: Posed, frames: Array, groups: Collection[str]) -> list[SkinTask]:
        goals, shares = self.goals, self._loosened[frames]
        clear = Clear.every(posed, goals, frames, shares, groups) if goals.clearance else ()
        return [OffFloor(posed, goals, frames, shares, {}), *clear]

    def contact_tasks(self, frames: Array, groups: Collection[str]) -> Iterator[BodyTask]:
        laws, body, aloft = self.laws, self.goals.body, self._aloft[frames]
        support, at = laws.support, np.searchsorted(laws.nodes, frames)
        yield from (task for task in super().contact_tasks(frames, groups) if isinstance(task, Keep))
        yield Possible(self.demands, at, self.corners, self.bears, self.excused, self.counts)
        if laws.falls_only:
            yield CentreOfMassTarget(laws.masses, [leg.ankle for leg in body.parts.legs])
        if body.parts.head is not None:
            yield Gaze(body.parts.head, 1 - aloft)
        planted = running_max(support.feet * 1.0, self.every // 2)[frames] > 0
        leaping = running_max(1.0 * laws.leaping, 1)[at[1:-1]] > 0
        smoothness = (np.where(leaping, _LEAP_SMOOTH_S, _STEP_SMOOTH_S) / laws.step_s) ** 4
        for site, down, clear_m in zip(body.feet, planted.T, support.clearances_m[frames].T):
            swinging = _SWINGING * (_SKIMMING / _SWINGING) ** (1 - ramp(clear_m / body.size, _SKIMS_M))
            weights = np.where(down, _PLANTED, swinging * ~laws.flying[at])
            yield Tread(site.limb.end, weights, np.maximum(clear_m, 0), smoothness)
            yield Even(site.limb.middle, _KNEE * smoothness)
        unknowns = [one for one in unknowns_of(self.motion.skeleton, body) if one.joint != SHIFT]
        joints = [one for one in unknowns if one.joint != body.parts.pelvis]
        yield Stiff({one.joint: _STIFF * np.maximum(aloft, one.group in HANDS) for one in joints})
        if laws.falls_only:  # Balance has leaned the trunk already, and a fall needs only the legs
            yield Stiff({one.joint: np.full(len(frames), _UNBENT) for one in unknowns if one.group == TRUNK})
        of_arms = np.full(len(smoothness), _STIFF * (_ARM_SMOOTH_S / laws.step_s) ** 4)
        yield from (Even(one.joint, of_arms) for one in joints if one.group in HANDS)
        # Hold both ends steady, or the least change would be to topple just outside the take.
        first, last = (np.flatnonzero(np.isin(at[:-1], own)) for own in ([0, 1], len(laws.nodes) - np.array([2, 3])))
        yield Steady(np.concatenate([own for own in (first, last) if not laws.flying[at[own]].any()] + [first[:0]]))
