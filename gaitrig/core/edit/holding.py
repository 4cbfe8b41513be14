"""What an edit does to keep the contacts that planting the feet does not see to."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..body.body import Body
from ..body.sites import centre, has_site
from ..body.volumes import Posed
from ..correct.posture.goals import Unedited
from ..gait.contacts import Contact
from ..maths.rotations import norm

_MOVES_M = 0.12  # a site that travels further rests on something that moves


def without_scene(contacts: Sequence[Contact], unedited: Unedited, body: Body) -> list[Contact]:
    """As the correction is to take them, once an edit has taken the body from the place and time of its objects.

    What rested on something still stays still. What went along with something, such as a bar or a treadmill's rail in
    a take that now travels, is left as it moves.
    """
    motion, found = unedited.motion, []
    for one in contacts:
        if one.support in ("object", "unseen") and has_site(body, one.effector):
            frames = one.frames(motion.frame_time_s, motion.frames)
            if frames.stop - frames.start > 1:
                path_m = unedited.unmoved(centre(Posed(motion.take(frames)), body, one.effector)[1], frames)
                if norm(np.ptp(path_m, axis=0)) > _MOVES_M * body.size:
                    continue
            one = replace(one, support="unseen", object_name="", origin="user")  # held as firmly as an edit
        found.append(one)
    return found
