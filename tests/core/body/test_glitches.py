"""Jumps of a foot are eased without taking its own motion away."""

import numpy as np
import takes

from gaitrig.core.body.glitches import steady_feet
from gaitrig.core.body.mapping import map_body
from gaitrig.core.maths.rotations import from_rotvec, inverse, multiply, norm, to_rotvec


def test_a_jump_at_a_landing_leaves_the_landing():
    walk = takes.walk(seconds=1, fps=120).motion
    motion = walk.take(np.zeros(60, int))
    parts, at = map_body(walk), np.arange(60)
    ankle = parts.legs[0].ankle
    rotvecs = np.radians(np.stack([np.maximum(20 - 2.5 * np.abs(at - 30), 0), 0 * at, 14 * (at > 30)], 1))
    motion.rotations[:, ankle] = given = from_rotvec(rotvecs)
    eased = steady_feet(motion, parts).rotations[:, ankle]
    assert np.degrees(norm(to_rotvec(multiply(eased[1:], inverse(eased[:-1]))))).max() < 4
    assert np.degrees(norm(to_rotvec(multiply(eased, inverse(given))))).max() < 7.5
