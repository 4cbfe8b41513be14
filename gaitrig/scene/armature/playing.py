"""An armature's curves and motion as the viewport plays them."""

from __future__ import annotations

from typing import Any

from bpy.types import Scene

from ...core.anim.motion import Motion
from ...core.body.actors import find_actors, leading
from ...core.body.parts import BodyMap
from ...core.errors import GaitRigError
from ..animation import bone_names, keys, stack
from ..animation.channels import Channels
from ..animation.timing import playing_tracks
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


def marked_cyclic(subject: Subject, channels: Channels) -> bool:
    action = subject.original
    ends, strip = (channels.span.first, channels.span.last), channels.span.inner
    if strip and strip.repeat % 1 == 0:
        ends = (round(strip.first), round(strip.last))
    if action.use_frame_range and action.use_cyclic and tuple(map(round, action.frame_range)) == ends:
        return True
    # Curves that repeat several times within the action say nothing about its two ends.
    moving = [curve for curve in channels.curves.values() if len(curve.keyframe_points) > 2]
    return bool(moving) and all("CYCLES" in keys.modifiers(curve) and curve.range()[:] == ends for curve in moving)


def keyed_channels(subject: Subject, action: Any, scene: Any) -> Channels:
    records.check_version(subject.original)
    channels = subject.channels(action, scene)
    if not channels.curves:
        remedy = "Choose another action or slot in the Action Editor"
        raise GaitRigError(f'action "{action.name}" has no keys for it', remedy, source=subject.owner.name)
    _check_bones(subject, action, channels)
    return channels


def _check_bones(subject: Subject, action: Any, channels: Channels) -> None:
    """Keys for bones that are not there would be read as a pose that stands still."""
    owner, keyed = subject.owner, bone_names.in_paths(path for path, _ in channels.curves)
    if keyed and not any(name in owner.pose.bones for name in keyed):
        cause = f'action "{action.name}" moves none of its bones, but others such as "{min(keyed)}"'
        raise GaitRigError(cause, "Play it on the armature that it was made for, and Retarget", source=owner.name)
