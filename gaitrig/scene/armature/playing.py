"""An armature's motion as the viewport shows it."""

from __future__ import annotations

from typing import Any

from bpy.types import Scene

from ...core.anim.motion import Motion
from ...core.body.actors import find_actors, leading
from ...core.body.parts import BodyMap
from ..animation import stack
from ..animation.channels import Channels
from ..animation.clock import playing_tracks
from ..animation.keyed import keyed_channels
from ..stored import records
from . import overrides
from .reading import Reading, evaluated
from .subject import Subject


def played_channels(subject: Subject, scene: Scene) -> Channels:
    """For every job that reads what plays: the action's curves, or all that the NLA editor makes of them."""
    records.check_version(subject.original)
    if stack.is_stacked(subject):  # then the top action may be empty
        return stack.playing(subject, scene)
    return keyed_channels(subject, subject.playing, scene)


def as_played(owner: Any, channels: Channels, reading: Reading, scene: Scene) -> Motion:
    """The reading's own motion, unless more than the channels make the pose: then the scene is stepped."""
    return reading.motion if plays_as_read(owner, channels) else evaluated(owner, reading, scene)


def left_out(owner: Any, motion: Motion, parts: BodyMap | None) -> tuple[str, ...]:
    """A warning for a job that takes one performer, if the armature holds several."""
    if not (actors := find_actors(motion, parts)):
        return ()
    taken = f'only the one under bone "{leading(actors, motion, parts).name}" was taken'
    return (f'"{owner.name}" holds {len(actors)} actors, and {taken}. Choose another in the Bone Map',)


def plays_as_read(owner: Any, channels: Channels) -> bool:
    if isinstance(channels, stack.Stack):
        return not any(overrides.overridden(owner, channels, playing_tracks(owner.animation_data)))
    plain = owner.animation_data.action and not overrides.blended(owner)
    return bool(plain and not any(overrides.overridden(owner, channels)))
