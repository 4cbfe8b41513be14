"""Measures of edited motion."""

import numpy as np

from gaitrig.core.anim.kinematics import pose
from gaitrig.core.body.body import track
from gaitrig.core.body.parts import FEET
from gaitrig.core.gait.contacts import of_feet
from gaitrig.core.gait.stillness import stillest_velocity
from gaitrig.core.maths.rotations import norm


def slides_mm(result):
    """For each contact that the edit carried over from its source, how far the sole's stillest point travels."""
    motion, found = result.motion, result.analysis
    dt, slides = motion.frame_time_s, []
    soles = track(motion, found.body).soles_m - found.ground.treadmill_travel_m(motion.frames, dt)[:, None, None]
    steps, trim = norm(stillest_velocity(np.diff(soles, axis=0))), max(1, round(0.033 / dt))
    for contact in of_feet(found.contacts):
        frames = contact.frames(dt, motion.frames)
        if len(own := steps[frames.start + trim : max(0, frames.stop - 1 - trim), FEET.index(contact.effector)]):
            slides.append(1000 * own.sum() / max(1.0, len(own) * dt) / found.body.size)
    return np.array(slides)


def peaks(motion, parts, frames=slice(None)):
    """The greatest acceleration, in m/s2 at about 30 frames a second, of the pelvis, knees, ankles and wrists."""
    groups = [[parts.pelvis], *([getattr(leg, name) for leg in parts.legs] for name in ("knee", "ankle"))]
    groups.append([arm.wrist for arm in parts.arms if arm] or groups[0])
    at, lag = pose(motion).positions_m, max(1, round(1 / 30 / motion.frame_time_s))
    found = []
    for joints in groups:
        path, bends = np.stack([at[joint] for joint in joints], 1), np.zeros(motion.frames)
        bends[lag:-lag] = norm(path[2 * lag :] - 2 * path[lag:-lag] + path[: -2 * lag]).max(1)
        found.append(bends[frames].max() / (lag * motion.frame_time_s) ** 2)
    return np.array(found)
