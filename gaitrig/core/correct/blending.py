"""How much of a correction each frame gets."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..anim.motion import Motion
from ..errors import GaitRigError
from ..maths.rotations import Array, dot, slerp
from ..maths.signals import ease

_EASE_S = 0.4


def range_weights(frames: int, step_s: float, range_s: tuple[float, float] | None, loops: bool = False) -> Array:
    """For each frame, from 0 outside the range to 1 well inside it."""
    if range_s is None:
        return np.ones(frames)
    times, (start_s, end_s) = np.arange(frames) * step_s, range_s
    if start_s >= times[-1] or end_s <= 0:
        raise GaitRigError("the frame range lies outside the take", "Choose frames that the take has")
    ramp_s = min(_EASE_S, (end_s - start_s) / 3)
    late, early = start_s > step_s / 2, end_s < times[-1] - step_s / 2
    since = times - max(start_s, 0) if late or (loops and early) else np.inf
    until = min(end_s, times[-1]) - times if early or (loops and late) else np.inf
    return ease((np.minimum(since, until) - 1e-9) / ramp_s) * np.ones(frames)


def blend(before: Motion, after: Motion, share: Array) -> Motion:
    """Frames with no share, and joints that were not changed, stay identical to the last bit."""
    rotations = after.rotations if (share == 1).all() else _blended_rotations(before, after, share)
    paths = dict(before.translations_m)
    for joint, path in after.translations_m.items():
        if (gap := (path - before.translation_m(joint)) * share[:, None]).any():
            paths[joint] = before.translation_m(joint) + gap
    return replace(before, rotations=rotations, translations_m=paths)


def _blended_rotations(before: Motion, after: Motion, share: Array) -> Array:
    rotations, changed = before.rotations.copy("K"), share[:, None] > 0
    partly = (share > 0) & (share < 1)
    for joint in range(rotations.shape[1]):
        was, now = before.rotations[:, joint], after.rotations[:, joint]
        if ((was != now) & changed).any():
            np.copyto(rotations[:, joint], now * np.copysign(1.0, dot(was, now))[:, None], where=changed)
            rotations[partly, joint] = slerp(was[partly], now[partly], share[partly])
    return rotations
