"""A mix's contacts besides its steps: those that enough of its clips have at that moment of the stride."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...body.parts import OWN_SUPPORTS
from ...gait.contacts import Contact, Phase, of_others
from ...maths.rotations import Array
from ...maths.signals import runs
from .gait_cycle import GaitCycle

_BEARS = 0.5 + 1e-6  # of the weight
_ON_BODY = 0.85  # a hand that is mixed with more of a swinging one has left the hip


def other_contacts(gaits: Sequence[GaitCycle], times: Sequence[Array], shares: Array, step_s: float) -> list[Contact]:
    """`times` has, for each gait, its own frame for each of the mix's; `shares` is (frames, gaits)."""
    votes: dict[tuple[str, str, str], list[tuple[Contact, Array]]] = {}
    for gait, at, share in zip(gaits, times, shares.T):
        motion, frames = gait.clip.motion, gait.strides.first + np.round(at).astype(int) % gait.strides.period
        for one in of_others(gait.clip.contacts):
            span = one.frames(motion.frame_time_s, motion.frames)
            vote = share * ((frames >= span.start) & (frames < span.stop))
            votes.setdefault((one.effector, one.support, one.object_name), []).append((one, vote))
    found = []
    for (_, support, _), own in votes.items():
        weights = np.array([vote for _, vote in own])
        touches = weights.sum(0) > (_ON_BODY if support in OWN_SUPPORTS else _BEARS)
        slides = 2 * weights[[one.mode == "slide" for one, _ in own]].sum(0) > weights.sum(0)
        for mode, mask in (("plant", touches & ~slides), ("slide", touches & slides)):
            for start, stop in runs(mask):
                alike = weights[:, start:stop].sum(1) * [one.mode == mode for one, _ in own]
                like = own[int(alike.argmax())][0]
                middle_s = (like.start_s + like.end_s) / 2
                phases = (Phase(like.pivot_at(middle_s), start * step_s),) if like.phases else ()
                found.append(replace(like, start_s=start * step_s, end_s=(stop - 1) * step_s, phases=phases))
    return found
