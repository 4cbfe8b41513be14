"""The method as a level of the correction."""

from __future__ import annotations

from dataclasses import replace

from ...anim.motion import Skeleton
from ...body.parts import BodyMap
from ...character import Character
from ..settings import Settings
from .cleanup import stretched


def unstretchable(skeleton: Skeleton, parts: BodyMap, character: Character) -> list[int]:
    """The joints that a stretch of the legs would move, and that the character does not let move."""
    joints = [joint for leg in parts.legs for joint in stretched(skeleton, leg)]
    return [joint for joint in joints if character.joints or joint in character.connected]


def as_allowed(settings: Settings, skeleton: Skeleton, parts: BodyMap, character: Character) -> Settings:
    """With no stretch where the character allows none."""
    if settings.level == "kovar" and unstretchable(skeleton, parts, character):
        return replace(settings, kovar=replace(settings.kovar, stretch=False))
    return settings
