"""What the laws of motion ask of a take, node by node, and how far it is from that."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...anim.motion import Motion
from ...body.volumes import Posed
from ...dynamics.masses import Masses, centre_of_mass_m
from ...dynamics.skin_masses import masses_of
from ...gait.cycle import Cycle
from ...maths.rotations import GRAVITY_M_S2, UP, Array, norm
from ...maths.signals import frames_in, local_mean, rms, running_max, smooth
from ..posture.goals import Goals
from ..solve import coarse_frames
from .cone import unexplained
from .momentum import Momentum
from .support import Support, widened_m

_LEVER_M = 0.5
_LEAP_STEP_S = 1 / 60  # a take-off is over in a few frames
_BELIEVED_M_S2 = 9.0, 12.7  # Balance leaves a fall within these; floating shows sooner than a hard fall
_MOST_CHANGE_M = 0.2  # to a jump's height. Giants and miniatures get the nearest gravity within it
_DOUBT_M, _DOUBT_S = 0.02, 0.05  # how far the edges of a support, and of a contact, may be off
_NOISE_S = 0.04  # what is briefer is a capture's jitter
_STEADY_S = 0.4
_DROWNS = 1.0  # of the body's weight
_CUT_M = 0.3  # a body that leaps so far between two nodes is in another shot
_JERK_M_S, _SEAM_S = 0.5, 1 / 30  # a step in speed at a loop's seam, beyond the steps so long before and after it


@dataclass(frozen=True, eq=False)
class Laws:
    """Arrays run over the `nodes`, which are frames of the take."""

    support: Support
    masses: Masses
    nodes: Array
    every: int  # frames from one to the next
    step_s: float
    gravities_m_s2: Array
    judged: Array  # it is known what holds the body up
    flying: Array
    falls_only: bool  # nothing counts but the centre of mass's path in flight

    @classmethod
    def of(
        cls, motion: Motion, goals: Goals, scale: float, gravity_m_s2: float | None, cycle: Cycle | None = None
    ) -> Laws:
        """For a body `scale` times its performer's size. With no gravity they are Balance's, in the take's own.

        Each lap of a loop gets the same nodes, or its ends would part.
        """
        masses = masses_of(motion, goals.body, goals.volumes)
        centre_m = centre_of_mass_m(motion, masses)
        support = Support.of(motion, goals, centre_m[:, 2], gravity_m_s2 or GRAVITY_M_S2, scale)
        leaps = any(flight.is_leap for flight in support.flights)
        every = max(1, frames_in(_LEAP_STEP_S, motion.frame_time_s)) if leaps else coarse_frames(motion.frame_time_s)
        period = cycle.period if cycle else 0
        every = next((one for one in range(every, (every - 1) // 4, -1) if period % one == 0), every)
        nodes = np.minimum(np.arange(0, motion.frames + every - 1, every), motion.frames - 1)
        gravities, aloft = np.full(motion.frames, gravity_m_s2 or GRAVITY_M_S2), np.zeros(motion.frames)
        for frames, seen, _ in support.flights:
            aloft[frames.start + 1 : frames.stop - 1] = 1
            if gravity_m_s2 is None:
                span_s = (frames.stop - frames.start - 1) * motion.frame_time_s
                most = 8 * _MOST_CHANGE_M * goals.body.size / span_s**2
                gravities[frames] = np.clip(np.clip(seen, *_BELIEVED_M_S2), seen - most, seen + most)
        flying = aloft[nodes] > 0
        unknown = support.unseen | (
            _jerky_seams(centre_m, cycle, motion.frame_time_s, goals.body.size) if cycle else False
        )
        judged = running_max(unknown * 1.0, every - 1)[nodes] == 0
        judged[1:-1] &= running_max(norm(np.diff(centre_m[nodes], 2, axis=0)), 2) < _CUT_M * goals.body.size
        # Many takes hold their first or their last pose for a frame, which would read as a violent stop.
        judged &= (nodes > every) & (nodes + 2 * every < motion.frames) & (flying | (gravity_m_s2 is not None))
        step_s, falls_only = every * motion.frame_time_s, gravity_m_s2 is None
        return cls(support, masses, nodes, every, step_s, gravities[nodes], judged, flying, falls_only)

    @property
    def lever_m(self) -> float:
        return _LEVER_M * self.support.goals.volumes.size

    @cached_property
    def outside(self) -> Array:
        """(nodes, 6): what gravity and a treadmill's changes of speed add to the wrench that is needed."""
        frames = len(self.support.unseen)
        travel_m = self.support.goals.ground.treadmill_travel_m(frames, self.step_s / self.every)[self.nodes]
        forces = self.gravities_m_s2[:, None] * UP
        forces[1:-1] -= np.diff(travel_m, 2, axis=0) / self.step_s**2
        return np.pad(forces / GRAVITY_M_S2, [(0, 0), (0, 3)])

    def demands(self, motion: Motion, jitter: Array | None = None) -> Demands:
        """A result keeps the `jitter` of the motion that it came from."""
        posed = Posed(motion.take(self.nodes))
        momentum = Momentum.of(posed.matrix, self.masses)
        wrenches = self.outside.copy()
        wrenches[1:-1] += momentum.needs(self.step_s, self.lever_m)
        if jitter is None:
            jitter = _jitter(wrenches - self.outside, self.step_s, self.support.goals.volumes.size)
        return Demands(self, posed, momentum.centre_m, wrenches - jitter, jitter)

    def without(self, propped: Array, vaulting: Array) -> Laws:
        """With nothing judged on the ground on the first frames, and nothing at all on the others."""
        judged = self.judged & (self.flying | ~propped[self.nodes]) & ~vaulting[self.nodes]
        return replace(self, judged=judged, flying=self.flying & ~vaulting[self.nodes])

    def lasting(self, wrenches: Array) -> Array:
        """Without their jitter. Flights and stances are kept apart, or each would blur into the other."""
        found = np.zeros_like(wrenches)
        for where in (self.judged & self.flying, self.judged & ~self.flying):
            found[where] = local_mean(wrenches, where * 1.0, _NOISE_S / self.step_s)[where]
        return found

    @cached_property
    def leaping(self) -> Array:
        """The nodes of the flights that are surely such."""
        leaps = np.zeros(len(self.support.unseen), bool)
        for flight in self.support.flights:
            leaps[flight.frames] |= flight.is_leap
        return leaps[self.nodes] & self.flying

    def off_arcs_mm(self, motion: Motion) -> float:
        """The centre of mass's RMS distance from a free fall between the ends of each flight."""
        misses_m = []
        for frames, *_ in self.support.flights:
            path_m = centre_of_mass_m(motion.take(frames), self.masses)
            times_s = np.arange(len(path_m))[:, None] * motion.frame_time_s
            gravity_m_s2 = np.interp((frames.start + frames.stop - 1) / 2, self.nodes, self.gravities_m_s2)
            arc_m = UP * gravity_m_s2 / 2 * times_s * (times_s[-1] - times_s)
            misses_m.append(path_m - np.linspace(path_m[0], path_m[-1], len(path_m)) - arc_m)
        return 1000 * rms(np.concatenate(misses_m)) if self.support.flights else 0.0


def _jerky_seams(centre_m: Array, cycle: Cycle, step_s: float, size: float) -> Array:
    """(frames,): round the seams of a loop whose ends meet in pose but not in speed. No friction made that jerk.

    One that is only up or down may be a landing.
    """
    seam, reach = cycle.margin, max(1, frames_in(_SEAM_S, step_s))
    speeds_m_s = np.diff(centre_m[seam + reach * np.arange(-2, 3), :2], axis=0) / (reach * step_s)
    before, across, after = np.diff(speeds_m_s, axis=0)
    is_jerky = norm(across - (before + after) / 2) > _JERK_M_S * size**0.5
    return is_jerky & ((np.arange(len(centre_m)) - seam + reach) % cycle.period <= 2 * reach)


def _jitter(needs: Array, step_s: float, size: float) -> Array:
    """What flickers from node to node, where that drowns the rest: in keys on twos, or a shaky track.

    Fixing it would take wild swings of the limbs. It is taken from the double sum, so that it adds up to no impulse.
    """
    flicker = np.pad(norm(np.diff(needs, 2, axis=0)) / 4, 1) / max(size, 1.0)
    drowned = running_max(1.0 * (smooth(1.0 * (flicker > _DROWNS), _STEADY_S / 4 / step_s) > 0.5), 2)
    if not drowned.any():
        return np.zeros_like(needs)
    around = frames_in(_STEADY_S, step_s)
    path, shares = needs.cumsum(0).cumsum(0), smooth(running_max(drowned, around), around / 3)
    shaking = (path - smooth(path, 1.25 * _NOISE_S / step_s)) * shares[:, None]
    return np.pad(np.diff(shaking, 2, axis=0), [(2, 0), (0, 0)])


@dataclass(frozen=True, eq=False)
class Demands:
    """Of one motion, on the nodes."""

    laws: Laws
    posed: Posed
    centre_m: Array
    wrenches: Array
    jitter: Array  # already subtracted from `wrenches`

    def corners(self, doubt_s: float = 0.0, doubt_m: float = 0.0) -> tuple[Array, Array]:
        """Those of the support, in levers from the centre of mass; and where there is one. Doubts below 0 shrink it."""
        laws = self.laws
        reach = int(np.sign(doubt_s)) * frames_in(abs(doubt_s), laws.step_s / laws.every)
        corners_m, bears = laws.support.corners_m(self.posed, laws.nodes, reach)
        corners_m = widened_m(corners_m, doubt_m * laws.support.goals.body.size)
        return (corners_m - self.centre_m[:, None]) / laws.lever_m, bears & laws.judged & (not laws.falls_only)

    @cached_property
    def left(self) -> Array:
        """(nodes, 6): what no contact explains."""
        return self._counted(unexplained(self.wrenches, *self.corners()))

    @cached_property
    def surely_left(self) -> Array:
        """That without jitter, and with the benefit of every doubt about the contacts."""
        doubted = self._counted(unexplained(self.laws.lasting(self.wrenches), *self.corners(_DOUBT_S, _DOUBT_M)))
        plain = self.laws.lasting(self.left)  # smoothing alone can take a wrench out of a support that shifts
        return np.where((norm(doubted) < norm(plain))[:, None], doubted, plain)

    @cached_property
    def steadily_left(self) -> Array:
        """On the ground, what is `left` to one side for steps on end. Errors of a capture cancel out in that time."""
        standing = self.laws.judged & ~self.laws.flying
        return local_mean(self.left, standing * 1.0, _STEADY_S / self.laws.step_s) * standing[:, None]

    def _counted(self, wrenches: Array) -> Array:
        return wrenches * self.laws.judged[:, None] * np.repeat([1, not self.laws.falls_only], 3)
