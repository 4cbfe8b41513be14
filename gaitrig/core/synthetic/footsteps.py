"""From a plan of footsteps to the path of a foot that rolls without slipping."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..maths.curves import Curve, hermite
from ..maths.rotations import UP, Array, multiply, rotate
from .figure import Foot, FootPath, turn

_INSTANT_S = 1e-5


@dataclass(frozen=True, eq=False)
class Footsteps:
    """One foot's plan. Swing i leads from place i to place i + 1; at all other times the foot is planted."""

    swings_s: Array  # (swings, 2): lift-off and landing
    places_m: Array  # (swings + 1, 3): the ground under the ball
    lifts_m: Array  # (swings, 2): height added to the ankle early and late in the swing
    heading: Curve  # a change in a stance twists the foot on its ball
    pitch: Curve  # below zero the foot stands on its heel, above zero on its toes
    toe_pitch: Curve  # above zero the toes stand on their end
    slope: float = 0.0  # of the ground, rising towards -Y
    landing_m_s: float = 0.0  # how fast the foot is still descending as it lands
    haste: tuple[float, float] = (0.0, 0.0)  # share of the way added to the ankle early and late in a swing

    def stance_at(self, times_s: Array) -> tuple[Array, Array]:
        """The latest place, and whether the foot is still on it."""
        passed = np.searchsorted(self.swings_s.ravel(), times_s)
        return passed // 2, passed % 2 == 0

    def path(self, foot: Foot, times_s: Array) -> FootPath:
        place, planted = self.stance_at(times_s)
        rolled = self._rolled(foot, times_s, place)
        swing = place[~planted]
        start_s, end_s = self.swings_s[swing].T
        span_s = (end_s - start_s)[:, None]
        share = (times_s[~planted] - start_s)[:, None] / span_s
        # The ankle leaves and lands at the velocity that the roll gives it.
        ends = []
        for time_s, at in ((start_s, swing), (end_s, swing + 1)):
            before, now, after = (self._rolled(foot, time_s + by, at).ankle_m for by in (-_INSTANT_S, 0, _INSTANT_S))
            ends += [now, (after - before) / (2 * _INSTANT_S) * span_s]
        ends[3] -= UP * self.landing_m_s * span_s
        lift_m = self.lifts_m[swing, :1] * (1 - share) + self.lifts_m[swing, 1:] * share
        haste_m = (ends[2] - ends[0]) * (1, 1, 0) * (self.haste[0] * (1 - share) + self.haste[1] * share)
        rolled.ankle_m[~planted] = hermite(share, *ends) + (UP * lift_m + haste_m) * (4 * share * (1 - share)) ** 2
        return rolled

    def _rolled(self, foot: Foot, times_s: Array, place: Array) -> FootPath:
        """The foot as if it were planted."""
        pitch = self.pitch(times_s)
        sole, toes = turn(pitch=pitch), turn(pitch=self.toe_pitch(times_s) + np.minimum(pitch, 0))
        on_heel = foot.heel_m + rotate(sole, foot.ankle_m - foot.heel_m)
        on_toes = foot.tip_m + rotate(toes, foot.ball_m - foot.tip_m) + rotate(sole, foot.ankle_m - foot.ball_m)
        facing = multiply(turn(pitch=-self.slope), turn(self.heading(times_s)))
        ankle_m = self.places_m[place] + rotate(facing, np.where(pitch[:, None] < 0, on_heel, on_toes))
        return FootPath(ankle_m, multiply(facing, sole), multiply(facing, toes), facing)
