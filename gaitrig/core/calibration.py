"""Finding the calibration pose that many converters put before a take."""

from __future__ import annotations

import numpy as np

from .kinematics import world_positions_m
from .motion import Motion
from .rotations import norm


def calibration_frames(motion: Motion) -> int:
    """How many leading frames are a calibration pose, or the blend out of one."""
    if motion.frames < 8:
        return 0
    steps = norm(np.diff(world_positions_m(motion.take(slice(40))), axis=0)).mean(1)
    jumps = np.flatnonzero(steps[:4] > 5 * steps[4:].max() + 1e-9)
    return int(jumps[-1]) + 1 if len(jumps) else 0
