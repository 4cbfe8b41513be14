"""When limbs bear weight, which is not quite when they are planted: a foot is loaded from its strike to its off."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from ..anim.motion import Motion
from ..body.body import track
from ..body.parts import FEET, HANDS
from ..gait.analysis import Analysis
from ..gait.contacts import Contact, contact_mask
from ..gait.events import Event, find_events
from ..maths.rotations import Array

_NEAR_S = 0.12
_TOUCHING_M = 0.03


def bearing(motion: Motion, analysis: Analysis, events: Sequence[Event] | None = None) -> Array:
    """(frames, 4): the feet, then the hands. With no `events`, they are found."""
    frames, step_s, contacts = motion.frames, motion.frame_time_s, analysis.contacts
    tracks = track(motion, analysis.body)
    events = find_events(tracks, contacts, analysis.ground) if events is None else events
    down = contact_mask([*contacts, *_from_strike_to_off(contacts, events)], frames, step_s, effectors=(*FEET, *HANDS))
    # Under a body that lies on its hands, feet prop it up in poses in which none is taken to be planted.
    touching = tracks.soles_m[..., 2].min(2) < analysis.ground.height_m + _TOUCHING_M * tracks.size
    denied = contact_mask(contacts, frames, step_s, ("suppressed",)) & ~contact_mask(contacts, frames, step_s)
    down[:, :2] = (down[:, :2] | (touching & down[:, 2:].any(1, keepdims=True))) & ~denied
    return np.asarray(down)


def _from_strike_to_off(contacts: Iterable[Contact], events: Sequence[Event]) -> list[Contact]:
    times_s = {
        (foot, kind): [one.time_s for one in events if (one.side, one.kind) == (side, kind)]
        for side, foot in enumerate(FEET)
        for kind in ("strike", "off")
    }

    def moved_s(contact: Contact, kind: str, edge_s: float) -> float:
        own_s = times_s.get((contact.effector, kind), [])
        after = bisect_left(own_s, edge_s)
        nearest_s = min(own_s[max(after - 1, 0) : after + 1], key=lambda at_s: abs(at_s - edge_s), default=edge_s)
        return nearest_s if abs(nearest_s - edge_s) < _NEAR_S else edge_s

    return [
        replace(one, start_s=moved_s(one, "strike", one.start_s), end_s=moved_s(one, "off", one.end_s))
        for one in contacts
    ]
