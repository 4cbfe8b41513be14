"""A producer's contact labels as evidence. They are often wrong, so the motion must bear one out."""

from __future__ import annotations

import numpy as np

from ...anim.motion import Motion
from ...body.body import track
from ...body.mapping import map_body
from ...correct.denoise import denoise
from ...gait.analysis import examine
from ...gait.contacts import Contact, contact_mask
from ...gait.detect import opened
from ...maths.progress import finish
from ...maths.rotations import Array, norm
from ...maths.signals import frames_in, rate, runs, smooth

_SHORTEST_S = 0.12
_BLUR_S = 0.04
_LONGEST_FLIGHT_S = 1.0
_NEAR_FLOOR_M = 0.04
_FASTEST_M_S = 0.6


def labelled_stances(motion: Motion, labels: Array, from_video: bool) -> tuple[Contact, ...]:
    """Edits for labelled stances that detection mostly misses or calls slides, if the foot is low and slow.

    A foot with no label may still be down: producers label by speed, and so leave out the feet that slide most.
    """
    step_s = motion.frame_time_s
    if labels.shape != (motion.frames, 2) or motion.duration_s < 2 * _SHORTEST_S or motion.frames < 4:
        return ()
    motion = denoise(motion) if from_video else motion
    found = finish(examine(motion, map_body(motion), (), "auto"))
    tracks, detected = track(motion, found.body), contact_mask(found.contacts, motion.frames, step_s, ("plant",))
    soles_m = smooth(tracks.soles_m, _BLUR_S / step_s) / tracks.size
    lowest_m = soles_m[..., 2].min(2)
    floor_m = opened(lowest_m.min(1), frames_in(_LONGEST_FLIGHT_S / 2, step_s))
    slow = norm(rate(soles_m, step_s)).min(2) < _FASTEST_M_S
    likely = labels & slow & (lowest_m < floor_m[:, None] + _NEAR_FLOOR_M)
    stances = []
    for side, site in enumerate(tracks.sites):
        for start, stop in runs(likely[:, side] | detected[:, side]):
            missed = np.count_nonzero(~detected[start:stop, side])
            if missed * step_s >= _SHORTEST_S and 2 * missed > stop - start:
                stances.append(Contact(site, start * step_s, (stop - 1) * step_s, confidence=0.5, origin="user"))
    return tuple(sorted(stances, key=lambda one: one.start_s))


def foot_labels(columns: Array | None, threshold: float = 0.5) -> Array | None:
    """From as many columns for the left foot as then follow for the right."""
    if columns is None or columns.ndim != 2 or columns.shape[1] not in (2, 4, 6):
        return None
    return np.asarray((columns > threshold).reshape(len(columns), 2, columns.shape[1] // 2).any(2))
