"""Glitches of the feet and toes, which must not reach the legs."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..anim.kinematics import pose
from ..anim.motion import Motion
from ..maths.rotations import Array, dot, from_rotvec, inverse, multiply, slerp, to_rotvec
from ..maths.signals import frames_in
from .parts import BodyMap

_LEAST_RAD, _LEAST_RAD_S = np.radians(8), 18.0  # of a jump between two frames
_SUDDEN = 4.0  # times the rotations around it
_AROUND_S = 0.1
_LONGEST_S = 0.2  # a joint that jumps again so soon was wrong in between
_EASE_S = 0.05


def steady_feet(motion: Motion, parts: BodyMap) -> Motion:
    """With each glitch bridged. A take that has none is returned as it is."""
    rotations, legs = motion.rotations, [leg for leg in parts.legs if not leg.chain]  # a galloping paw is as sudden
    for joint in (joint for leg in legs for joint in (leg.ankle, leg.ball) if joint is not None):
        for first, last in _glitches(motion, joint):
            rotations = rotations.copy("K") if rotations is motion.rotations else rotations
            own, shares = rotations[:, joint], np.linspace(0, 1, last - first + 1)[1:-1]
            if len(shares):
                own[first + 1 : last] = slerp(own[[first] * len(shares)], own[[last] * len(shares)], shares)
            else:
                _ease_over(own, first, frames_in(_EASE_S, motion.frame_time_s))
    return motion if rotations is motion.rotations else replace(motion, rotations=rotations)


def _ease_over(rotations: Array, step: int, ease: int) -> None:
    """Spread a jump that stays over the frames around it. They keep their own motion, which may be a landing's."""
    at = np.arange(max(step - ease, 0), min(step + ease + 2, len(rotations)))
    jump = to_rotvec(multiply(rotations[step + 1], inverse(rotations[step])))
    shares = np.linspace(0, 1, len(at)) - (at > step)
    rotations[at] = multiply(from_rotvec(np.outer(shares, jump)), rotations[at])


def _glitches(motion: Motion, joint: int) -> list[tuple[int, int]]:
    """The good frames on either side of each."""
    rotations, step_s = motion.rotations[:, joint], motion.frame_time_s
    cosines, most = np.abs(dot(rotations[1:], rotations[:-1])), np.cos(max(_LEAST_RAD, _LEAST_RAD_S * step_s) / 2)
    if not (jumps := np.flatnonzero(cosines < most)).size:
        return []
    # A foot that stays put under a quick leg has not jumped.
    before, after = (pose(motion.take(jumps + later), [joint]).rotations[joint] for later in (0, 1))
    jumps = jumps[np.abs(dot(before, after)) < most]
    half = max(3, frames_in(_AROUND_S, step_s))
    spans: list[tuple[int, int]] = []
    for step in jumps.tolist():
        around = np.arccos(np.minimum(cosines[max(0, step - half) : step + half + 1], 1))
        if np.arccos(cosines[step]) > _SUDDEN * np.median(around):
            again = spans and (step - spans[-1][1]) * step_s < _LONGEST_S
            spans.append((spans.pop()[0] if again else step, step + 1))
    return spans
