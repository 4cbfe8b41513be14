"""Which joint is which."""

from __future__ import annotations

import re

import numpy as np

from ..errors import BodyError
from ..motion import Motion
from ..rotations import norm
from .parts import BodyMap, Leg


def map_body(motion: Motion) -> BodyMap:
    """Find the pelvis and the legs."""
    skeleton = motion.skeleton
    lengths = np.array([np.median(norm(motion.translation_m(j)[:300])) for j in range(len(skeleton.names))])
    left, right = (_leg(motion, lengths, side) for side in ("l|left", "r|right"))
    above = skeleton.lineage(right.hip)
    return BodyMap(next(joint for joint in skeleton.lineage(left.hip) if joint in above), (left, right))


def _leg(motion: Motion, lengths: np.ndarray, side: str) -> Leg:
    skeleton = motion.skeleton
    pattern = rf"(.*:)?(({side})_?(foot|ankle)|(foot|ankle)[._]({side}))"
    for ankle, name in enumerate(skeleton.names):
        chain = skeleton.lineage(ankle)
        if re.fullmatch(pattern, name.lower()) and len(chain) > 3:
            knee, hip = [joint for joint in chain[1:] if lengths[joint] > 0][:2]
            ends: list[int] = []
            joint = ankle
            while len(ends) < 2 and skeleton.children[joint]:
                joint = max(skeleton.children[joint], key=lambda child: lengths[child])
                if lengths[joint] > 0.02 * lengths[knee]:
                    ends.append(joint)
            return Leg(hip, knee, ankle, *ends)
    raise BodyError("the skeleton has no two legs", "Use a skeleton with a hip, a knee and an ankle on each side")
