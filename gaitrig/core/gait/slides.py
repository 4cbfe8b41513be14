"""Finds the slides that are meant: a foot that travels and never leaves the floor. Lengths are scaled to `LEG_M`."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..body.tracks import BALL, Tracks
from ..maths.rotations import Array, norm
from ..maths.signals import runs
from . import thresholds as th
from .contacts import Contact, feet_down, merge
from .ground import Ground


def with_slides(contacts: Sequence[Contact], tracks: Tracks, ground: Ground, clearance_m: Array) -> tuple[Contact, ...]:
    """`clearance_m` (frames, sites, 3) is over the floor as captured. A slide takes the place of a doubted contact."""
    step_s, frames = tracks.frame_time_s, tracks.frames
    planted = feet_down(contacts, tracks)
    doubted, forbidden = (
        feet_down((one for one in contacts if one.origin == origin), tracks, ("suppressed",))
        for origin in ("detected", "user")
    )
    lowest, highest = clearance_m.min(2) / tracks.size, clearance_m[..., : BALL + 1].max(2) / tracks.size
    down = (lowest < th.SLIDE_HEIGHT_M) & (lowest > -th.SLIDE_DEPTH_M) & (tracks.ups[..., 2] > 0)
    belt_m, touches_m = ground.belt_travel_m(frames, step_s), _touches_m(lowest, planted, step_s)
    slides = []
    for side, effector in enumerate(tracks.sites):
        for start, stop in runs(down[:, side] & ~planted[:, side] & ~forbidden[:, side]):
            if (lasts_s := (stop - start + 1) * step_s) < th.SLIDE_S:
                continue
            own, ends = (slice(start, stop), side), [max(start - 1, 0), min(stop, frames - 1)]
            cut = (planted[ends, side] | [start == 0, stop == frames]).all()
            if not (planted[ends, side].all() or (lasts_s > th.OPEN_SLIDE_S and (cut or doubted[own].mean() > 0.5))):
                continue
            # A swing may skim the floor or drag through it too, but the foot then rolls.
            steady = lowest[own].min() > -th.SLIDE_HEIGHT_M and np.ptp(highest[own]) < th.SLIDE_FLAT_M
            flat = np.percentile(highest[own], th.SLIDE_FLAT_PERCENT) < th.SLIDE_FLAT_M
            span = slice(ends[0], ends[1] + 1)
            path_m = tracks.soles_m[span, side, : BALL + 1] - belt_m[span, None]
            far = norm(np.ptp(path_m[..., :2], axis=0)).min() > th.SLIDE_M * tracks.size
            if (steady or flat) and far and np.median(lowest[own]) < touches_m:
                slides.append(Contact(effector, start * step_s, (stop - 1) * step_s, confidence=0.5, mode="slide"))
    return merge(contacts, slides, step_s) if slides else tuple(contacts)


def _touches_m(lowest: Array, planted: Array, step_s: float) -> float:
    bobs = np.abs(np.diff(lowest, axis=0))[planted[1:] & planted[:-1]]
    return (
        float(np.clip(np.median(bobs) * th.SLIDE_BOB_S / step_s, *th.SLIDE_USUAL_M))
        if len(bobs)
        else th.SLIDE_USUAL_M[1]
    )
