"""What an armature plays, as a take to analyse."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from ...core.anim.motion import Motion
from ...core.character import Character
from ...core.onto_figure import character_of
from ..animation.timing import Span
from ..armature import characters, placement
from ..armature.playing import as_played, played_channels, plays_as_read
from ..armature.reading import read
from ..armature.subject import Subject
from ..figure.actions import Keyed, scale_of
from ..figure.shown import needs_stepping, shown
from ..fix.feet import marked_cyclic


@dataclass(frozen=True, eq=False)
class Take:
    motion: Motion
    span: Span
    character: Character
    is_cyclic: bool  # marked so in Blender
    is_stepped: bool = False  # whether only stepping the scene could tell it


def played(context: Any, subject: Subject, ground_mesh: str, *, in_world: bool = False) -> Take:
    """A figure's is in its own space, unless it is scaled or wanted `in_world`."""
    context.view_layer.update()  # for the parents' matrices
    owner, scene = subject.owner, context.scene
    channels, is_stepped = played_channels(subject, scene), _needs_stepping(subject, scene)
    is_cyclic = marked_cyclic(subject, channels)
    if keyed := shown(subject, scene):
        return replace(_of_figure(context, keyed, ground_mesh, is_cyclic, in_world), is_stepped=is_stepped)
    reading = read(owner, channels, scene)
    character = characters.of_reading(context, owner, reading, ground_mesh, with_root=False)
    motion = as_played(owner, channels, reading, scene)
    return Take(motion, reading.span, character, is_cyclic, is_stepped or motion is not reading.motion)


def at_a_glance(context: Any, subject: Subject, ground_mesh: str) -> Take | None:
    """In the world, without touching the scene. None where only stepping it tells what plays."""
    owner, scene = subject.owner, context.scene
    if _needs_stepping(subject, scene):
        return None
    channels = played_channels(subject, scene)
    if keyed := shown(subject, scene):
        return _of_figure(context, keyed, ground_mesh, marked_cyclic(subject, channels), True)
    if not plays_as_read(owner, channels):
        return None
    reading = read(owner, channels, scene)
    character = characters.at_a_glance(context, owner, reading)
    character = replace(character, surface=characters.ground_of(context, owner, ground_mesh))
    return Take(reading.motion, reading.span, character, marked_cyclic(subject, channels))


def _needs_stepping(subject: Subject, scene: Any) -> bool:
    return placement.is_carried(subject.owner) or needs_stepping(subject, scene)


def _of_figure(context: Any, keyed: Keyed, ground_mesh: str, is_cyclic: bool, in_world: bool) -> Take:
    figure, is_scaled = keyed.figure, abs(scale_of(keyed.stand) - 1) > 1e-4
    stand = None if in_world or is_scaled else keyed.stand
    surface = characters.ground_of(context, keyed.owner, ground_mesh, stand)
    # Lengths are to be the world's, so a scaled figure's own soles do not fit.
    character = Character(parts=figure.body.parts, surface=surface) if is_scaled else character_of(figure, surface)
    return Take(keyed.in_world() if stand is None else figure.motion(keyed.angles), keyed.span, character, is_cyclic)
