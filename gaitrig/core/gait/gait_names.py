"""The name of an animal's gait, from when in a stride each leg is down. Times are shares of the stride."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..maths.rotations import Array

_IN_TURN = 0.1  # the most by which left and right miss half a stride, in a symmetrical gait
_TOGETHER, _RUNNING_TOGETHER = 0.1, 0.15  # two legs that make one beat; a run has fewer ways to be four-beat
_PACING = 0.07  # the legs of a side: many a dog's walk is not far from that
_AS_ONE = 0.05  # a pair that has no lead
_WALKING_DUTY = 0.62  # above this, any order of legs is a walk
_SLOW_FROUDE = 0.12  # and below this, if some leg is always down


@dataclass(frozen=True)
class GaitName:
    gait: str  # walk, trot, pace, canter, gallop, bound or pronk; on other than four legs walk, run or hop
    lead: str | None = None  # of a canter or gallop: the side whose front leg lands second
    sequence: str | None = None  # likewise: transverse if the hind legs have the same lead, or else rotary

    def __str__(self) -> str:
        return f"{self.sequence} {self.gait}, {self.lead} lead" if self.lead else self.gait


IRREGULAR = GaitName("irregular")


def name_gait(middles: Array, duty: float, froude: float) -> GaitName:
    """From the middle of each leg's stance, which is surer than its ends, and the legs' mean duty factor.

    `froude` is the speed squared, over gravity and the leg's length.
    """
    lags = _signed(middles[1::2] - middles[::2])  # of each right leg behind the left one
    if len(middles) != 4:
        hops = np.abs(lags).max() < _TOGETHER and duty < _WALKING_DUTY
        return GaitName("hop" if hops else "walk" if duty >= 0.5 else "run")
    in_turn = np.sort(middles % 1)
    never_flies = duty > min(0.5, np.diff(in_turn, append=in_turn[0] + 1).max())
    if duty > _WALKING_DUTY or (never_flies and froude < _SLOW_FROUDE):
        return GaitName("walk")
    if np.mean(0.5 - np.abs(lags)) < _IN_TURN:
        # Hildebrand's limb phase: how long after a hind leg the front one of its side comes.
        limb_phase = abs(mean_phase(middles[:2] - middles[2:]) - 0.5)
        if limb_phase < (_RUNNING_TOGETHER if duty < 0.5 else _TOGETHER):
            return GaitName("trot")
        return GaitName("pace" if limb_phase > 0.5 - _PACING else "walk")
    if np.abs(lags).max() > 0.5 - _IN_TURN:  # one pair has broken step, and the other has not
        return IRREGULAR
    front_lead, hind_lead = (lags > 0).astype(int)
    beat = float(_signed(middles[1 - front_lead] - middles[2 + hind_lead]))  # from the last hind to the first front
    if np.abs(lags).max() < _AS_ONE:
        return GaitName("pronk" if abs(beat) < _TOGETHER else "bound")
    is_canter = -2 * _TOGETHER < beat < _TOGETHER and np.abs(lags).mean() > 1.5 * _TOGETHER
    sequence = "transverse" if front_lead == hind_lead else "rotary"
    return GaitName("canter" if is_canter else "gallop", ("left", "right")[front_lead], sequence)


def mean_phase(phases: Array) -> float:
    """From 0 up to 1. That of 0.9 and 0.1 is 0."""
    return round(float(np.angle(np.exp(2j * np.pi * phases).sum()) / (2 * np.pi)), 9) % 1


def _signed(shares: Array) -> Array:
    return np.asarray((shares + 0.5) % 1 - 0.5)
