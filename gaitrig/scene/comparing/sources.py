"""What an armature plays, or would play, as takes to compare. The armature is left as it was."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ...core.character import Character
from ...core.onto_figure import character_of
from ...core.report.comparison.versions import Source
from .. import compat
from ..armature import characters
from ..armature.playing import as_played, played_channels
from ..armature.reading import read
from ..armature.subject import Subject
from ..figure.shown import shown
from ..fix import contacts, options
from ..fix.feet import marked_cyclic

_POSE = ("location", "rotation_quaternion", "rotation_euler", "rotation_axis_angle", "scale")


def playing(context: Any, owner: Any, chosen: Any) -> Source:
    subject, scene = Subject.of(owner), context.scene
    context.view_layer.update()  # for the parents' matrices
    channels = played_channels(subject, scene)
    settings = replace(options.ground_settings(chosen, marked_cyclic(subject, channels)), keep_path=chosen.keep_path)
    edits = contacts.edits(subject.record, channels.span)
    if not (keyed := shown(subject, scene)):
        reading = read(owner, channels, scene)
        character = characters.of_reading(context, owner, reading, chosen.ground_mesh, with_root=False)
        return Source(as_played(owner, channels, reading, scene), settings, character, edits)
    figure, ground = keyed.figure, characters.ground_of(context, owner, chosen.ground_mesh, keyed.stand)
    if np.allclose(keyed.stand[2], (0, 0, 1, keyed.stand[2, 3]), atol=1e-4):  # upright, and of its own size
        return Source(figure.motion(keyed.angles), settings, character_of(figure, ground), edits, figure)
    ground = characters.ground_of(context, owner, chosen.ground_mesh)
    return Source(keyed.in_world(), settings, Character(parts=figure.body.parts, surface=ground), edits)


def of_fix(context: Any, owner: Any, chosen: Any, *, fixed: bool) -> Source:
    subject = Subject.of(owner)
    if (was := subject.shows_fixed) == fixed:
        return playing(context, owner, chosen)
    with _pose_kept(context, owner):
        try:
            subject.show(fixed=fixed)
            return playing(context, owner, chosen)
        finally:
            subject.show(fixed=was)


def of_action(context: Any, owner: Any, chosen: Any, action: Any) -> Source:
    subject, data = Subject.of(owner), owner.animation_data
    if action in (subject.original, subject.fixed):
        return of_fix(context, owner, chosen, fixed=action == subject.fixed)
    was, slot, used_nla = data.action, compat.slot_of(data), data.use_nla
    with _pose_kept(context, owner):
        try:
            data.use_nla = False
            compat.assign(owner, action, _slot_for(owner, action) or 0)
            return playing(context, owner, chosen)
        finally:
            data.action, data.use_nla = was, used_nla
            if was:
                compat.assign(owner, was, slot)


def fitting_actions(owner: Any) -> list[Any]:
    """Those that key this armature's bones and no others, by name. A layer's correction is no motion by itself."""
    added = {
        strip.action
        for one in bpy.data.objects
        for track in (one.animation_data.nla_tracks if one.animation_data else ())
        for strip in track.strips
        if strip.blend_type != "REPLACE"
    }
    return [action for action in bpy.data.actions if action not in added and _slot_for(owner, action) is not None]


def _slot_for(owner: Any, action: Any) -> int | None:
    own = {bone.path_from_id() for bone in owner.pose.bones}
    for handle, _ in sorted(compat.slots(action), key=lambda slot: slot[1] != owner.name):
        paths = (curve.data_path for curve in compat.curves(action, handle))
        bones = {path.rpartition('"].')[0] + '"]' for path in paths if path.startswith("pose.bones") and '"].' in path}
        if bones and bones <= own:
            return handle
    return None


@contextmanager
def _pose_kept(context: Any, owner: Any) -> Iterator[None]:
    """An action leaves its values behind in whatever the next one does not key."""
    values = [(part, name, getattr(part, name)[:]) for part in (owner, *owner.pose.bones) for name in _POSE]
    sliders = [
        (part, key, value)
        for part in (owner, *owner.pose.bones)
        for key, value in part.items()
        if isinstance(value, int | float)
    ]
    try:
        yield
    finally:
        for part, name, value in values:
            setattr(part, name, value)
        for part, key, value in sliders:
            part[key] = value
        context.view_layer.update()
