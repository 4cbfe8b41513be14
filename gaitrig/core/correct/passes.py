"""Every correction of a stretch, in order: the feet in as many passes as they need, balance, then the hands."""

from __future__ import annotations

import numpy as np

from ..anim.motion import Motion
from ..character import Character
from ..gait.analysis import Analysis
from ..gait.contacts import of_hands
from ..maths.progress import Steps, part
from ..maths.rotations import Array
from .balance import Balance
from .drape import draped
from .hands import onto_hands, plant_hands
from .kovar.level import as_allowed
from .layers import correct_steps
from .settings import Settings
from .smooth import Turns

# A heel that had to lift, since the ankle bends no further, must not be levelled again; and the last pass asks for no
# turn that the ankle might not make.
_WITHIN_JOINTS: tuple[Turns, ...] = ("level", "keep_pitch", "none")


def plant_steps(
    motion: Motion, found: Analysis, settings: Settings, character: Character, freedom: Array, balance: Balance | None
) -> Steps[tuple[Motion, Analysis]]:
    """A surface changes the ground that was `found`, so that is returned too."""
    settings = as_allowed(settings, motion.skeleton, found.body.parts, character)
    joints = character.joints if settings.level != "global" else None
    # On a surface, the feet find their places first; each further pass moves them less, so it meets them better.
    passes = len(_WITHIN_JOINTS) if character.surface or joints else 1
    for number in range(passes):
        if character.surface and number:
            motion, found = draped(motion, found, character.surface)
        if joints:
            motion = joints.allowed(motion, np.outer(freedom, [settings.left, settings.right]), False)
        steps = correct_steps(motion, found, settings, freedom, _WITHIN_JOINTS[number] if joints else "level", balance)
        motion = yield from part(steps, number / passes, (number + 1) / passes)
    if balance:
        motion = balance.finished(motion, freedom, settings.keep_path)
    if settings.hands and settings.level != "global":
        motion = onto_hands(motion, found.body, found.ground, found.contacts, freedom)
        motion = plant_hands(motion, found.body, found.ground, of_hands(found.contacts), freedom)
    return motion, found
