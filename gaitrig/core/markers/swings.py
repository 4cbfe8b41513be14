"""When a trial's feet are in the air, as edits that shorten the contacts of the figure that is fitted to it.

Markers that a lab has smoothed slow down before the foot lands, so the figure's contacts can outlast its stances.
"""

from __future__ import annotations

import math

from ..body.parts import FEET
from ..errors import GaitRigError
from ..gait.contacts import Contact
from .landmarks import Roles
from .tracks import observe
from .trial import Trial

_SHORTEST_STANCE_S = 0.11  # less would be dropped as the remnant of an edit
_REACH_S = 0.15  # no further into a swing, where the markers' own detector may have missed a step


def swings(trial: Trial, roles: Roles) -> tuple[Contact, ...]:
    """Suppressed contacts just before each strike and just after each off."""
    try:
        events = observe(trial, roles).events
    except GaitRigError:  # a fit can do with fewer frames than events can
        return ()
    step_s, edits = trial.frame_time_s, []
    reach = math.ceil(_REACH_S / step_s)
    for side, foot in enumerate(FEET):
        own = [event for event in events if event.side == side and event.kind in ("strike", "off")]
        # The first frame after each event, and the take's ends.
        frames = [0, *(math.ceil(event.time_s / step_s) for event in own), trial.frames]
        for event, before, at, after in zip(own, frames, frames[1:], frames[2:]):
            if event.kind == "strike":
                stance, start, stop = after - at, max(at - reach, before), at
            else:
                stance, start, stop = at - before, at, min(at + reach, after)
            if start < stop and (stance - 1) * step_s >= _SHORTEST_STANCE_S:
                edits.append(Contact(foot, start * step_s, (stop - 1) * step_s, mode="suppressed", origin="user"))
    return tuple(edits)
