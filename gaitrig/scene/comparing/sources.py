"""What an armature plays, or would play, as takes to compare. The armature is left as it was."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import bpy

from ...core.report.comparison.versions import Source
from .. import compat
from ..adapters import adapter_of
from ..armature.subject import Subject
from ..fix import contacts, options

_POSE = ("location", "rotation_quaternion", "rotation_euler", "rotation_axis_angle", "scale")


def playing(context: Any, owner: Any, chosen: Any) -> Source:
    played = adapter_of(owner).played(context, chosen.ground_mesh, "upright")
    settings = replace(options.ground_settings(chosen, played.is_cyclic), keep_path=chosen.keep_path)
    edits = contacts.edits(Subject.of(owner).record, played.span)
    return Source(played.motion, settings, played.character, edits, played.figure)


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
