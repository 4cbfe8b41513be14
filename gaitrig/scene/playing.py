"""An armature's motion as the viewport shows it."""

from __future__ import annotations

from typing import Any

from bpy.types import Scene

from ..core.motion import Motion
from . import overrides
from .channels import Channels
from .reading import Reading, evaluated


def as_played(owner: Any, channels: Channels, reading: Reading, scene: Scene) -> Motion:
    """The reading's own motion, unless more than the action's curves make the pose: then the scene is stepped."""
    return reading.motion if plays_as_read(owner, channels) else evaluated(owner, reading, scene)


def plays_as_read(owner: Any, channels: Channels) -> bool:
    plain = owner.animation_data.action and not overrides.blended(owner)
    return bool(plain and not any(overrides.overridden(owner, channels)))
