"""A clip on another clock."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...anim.sampling import sampled
from ...gait.contacts import Contact
from ...maths.rotations import Array
from ..clip import Clip


def retimed(clip: Clip, at_frames: Array) -> Clip:
    """Its frames are the clip's at `at_frames`, which must rise."""
    step_s, frames = clip.motion.frame_time_s, np.arange(len(at_frames))

    def time_s(was_s: float) -> float:
        return round(float(np.interp(was_s / step_s, at_frames, frames))) * step_s

    contacts = [
        one.retimed(time_s)
        for one in _whole(clip.contacts, step_s)
        if one.end_s / step_s > at_frames[0] - 0.5 and one.start_s / step_s < at_frames[-1] + 0.5
    ]
    same = np.array_equal(at_frames, np.round(at_frames))
    motion = clip.motion.take(at_frames.astype(int)) if same else sampled(clip.motion, at_frames)
    return replace(clip, motion=motion, contacts=tuple(contacts))


def _whole(contacts: tuple[Contact, ...], step_s: float) -> list[Contact]:
    """With those that meet made one, as at a loop's seam. Slowing down would open a gap between them."""
    whole: list[Contact] = []
    for one in sorted(contacts, key=lambda contact: (contact.effector, contact.start_s)):
        last = whole[-1] if whole else None
        alike = last and (last.effector, last.mode, last.pivot) == (one.effector, one.mode, one.pivot)
        if last and alike and one.start_s - last.end_s < 1.5 * step_s:
            whole[-1] = replace(last, end_s=max(last.end_s, one.end_s), phases=last.phases + one.phases)
        else:
            whole.append(one)
    return sorted(whole, key=lambda contact: contact.start_s)
