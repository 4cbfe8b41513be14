"""What each contact rests on: the heel, the flat foot, the toes or their end."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ..body.tracks import BALL, HEEL, TIP, Tracks
from ..maths.rotations import Array, norm
from ..maths.signals import smooth
from . import thresholds as th
from .contacts import PIVOTS, Contact, Phase
from .footholds import Floor


def pitch_rad(soles_m: Array, floor_heights_m: Array) -> Array:
    """How far the ball is raised above the heel, for `(..., 3, 3)` soles."""
    clearance = soles_m[..., 2] - floor_heights_m
    length = norm(soles_m[..., BALL, :] - soles_m[..., HEEL, :]) + 1e-12
    return np.arcsin(np.clip((clearance[..., BALL] - clearance[..., HEEL]) / length, -1, 1))


def with_phases(contacts: Iterable[Contact], tracks: Tracks, floor: Floor, wander_m: Array) -> tuple[Contact, ...]:
    """A lifting ball shows against the floor as captured, which is `wander_m` above the true one."""
    step_s = tracks.frame_time_s
    pitch = smooth(pitch_rad(tracks.soles_m, floor.heights_m), th.FOOT_BLUR_S / step_s)
    ball, tip = ((tracks.soles_m[..., 2] - floor.heights_m)[..., point] for point in (BALL, TIP))
    lifted = np.minimum(ball - wander_m, ball - tip) > th.LIFTED_BALL_M * tracks.size
    on_end = (pitch < -th.TOE_END_RAD) | (lifted & (pitch < -th.LIFTED_BALL_RAD))
    kinds = np.select([pitch > th.FLAT_RAD, on_end, pitch < -th.FLAT_RAD], [0, 3, 2], 1).T.tolist()
    labelled = []
    for contact in contacts:
        frames = contact.frames(step_s, tracks.frames)
        phases = _phases(kinds[tracks.sites.index(contact.effector)][frames], frames.start, step_s)
        labelled.append(replace(contact, phases=phases))
    return tuple(labelled)


def _phases(kinds: list[int], first_frame: int, step_s: float) -> tuple[Phase, ...]:
    starts = [frame for frame, (kind, last) in enumerate(zip(kinds, [-1, *kinds])) if kind != last]
    kept: list[int] = []
    for start, stop in zip(starts, [*starts[1:], len(kinds)]):
        flicker = kept and stop < len(kinds) and kinds[stop] == kinds[kept[-1]]
        if not kept or (
            kinds[start] != kinds[kept[-1]] and not (flicker and (stop - start) * step_s < th.SHORTEST_PHASE_S)
        ):
            kept.append(start)
    return tuple(Phase(PIVOTS[kinds[start]], (first_frame + start) * step_s) for start in kept)
