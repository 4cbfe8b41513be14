"""Footfalls on the timeline: the Gait panel's choice of events, and markers, which are the user's once moved."""

# Blender declares properties as annotations.
# mypy: disable-error-code="valid-type, func-returns-value"

import json
from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack
from typing import Any

import bpy
from bpy.props import EnumProperty, PointerProperty, StringProperty
from bpy.types import PropertyGroup

from ...core.errors import GaitRigError
from .. import compat
from ..animation.timing import Clock
from ..armature.subject import Subject
from ..overlay.shapes import short_name
from ..registry import ONCE, add_classes, add_property
from ..stored import results

VERSION = 2
# The list is kept beside the markers, since an action's markers cannot hold properties of their own.
_KEY = "gaitrig_footfalls"
Marker = tuple[str, int]  # its name and frame
# The numbers are what a .blend file holds: never change them.
_SIDES = [
    ("BOTH", "Both", "Either foot", 0),
    ("LEFT", "Left", "The left foot", 1),
    ("RIGHT", "Right", "The right foot", 2),
]
_EVENTS = [
    ("ANY", "Any Event", "Each of the four", 0),
    ("STRIKE", "Strike", "The foot lands", 1),
    ("FLAT", "Foot Flat", "The whole sole is down", 2),
    ("HEEL_OFF", "Heel Off", "The heel lifts", 3),
    ("OFF", "Toe Off", "The foot leaves the ground", 4),
]
_PLACES = [
    ("SCENE", "Scene", "The scene's markers, which the Timeline and the Video Sequencer show", 0),
    ("ACTION", "Action", "The action's pose markers, which go with it into NLA strips and other files", 1),
]


def holder_of(owner: Any, scene: Any, where: str) -> Any:
    """The scene, or the action that plays. Under a layer that is the original, whose strip never goes."""
    subject = Subject.of(owner)
    holder = scene if where == "SCENE" else subject.original if subject.layer else subject.playing
    if holder.library:
        raise GaitRigError("it is linked from another file", "Make it local", source=holder.name)
    return holder


def as_held(footfalls: Iterable[tuple[str, int]], holder: Any, clock: Clock) -> list[tuple[str, int]]:
    """From the timeline's frames to the scene's or the action's. A strip's repeats share the action's markers."""
    is_scene = isinstance(holder, bpy.types.Scene)
    shown = ((side, frame * clock.stretch) for side, frame in footfalls)
    return list(dict.fromkeys((side, round(frame) if is_scene else clock.to_action(frame)) for side, frame in shown))


def place(holder: Any, owner: Any, footfalls: Iterable[tuple[str, int]], name: str) -> None:
    """Replace this armature's markers with one for each side and frame."""
    remove(holder, owner)
    stem, markers = compat.fitted(name, 61), _markers(holder)
    placed = [(f"{stem} {short_name(side + '_foot')}".strip(), frame) for side, frame in footfalls]
    for label, frame in placed:
        marker = markers.new(label)
        marker.frame, marker.select = frame, False  # or the user's next move or deletion would take them along
    results.token_of(owner, make=True)
    _save(holder, _load(holder) | {owner.name: placed})


def remove(holder: Any, owner: Any) -> int:
    """Also those of an armature that has since been deleted. Returns how many."""
    lists, markers = _load(holder), _markers(holder)
    is_shared = isinstance(holder, bpy.types.Scene)
    others = {name: own for name, own in lists.items() if is_shared and name != owner.name and name in holder.objects}
    left = Counter((label, frame) for name, own in lists.items() if name not in others for label, frame in own)
    count = len(markers)
    for marker in reversed(list(markers)):
        if left[marker.name, marker.frame] > 0 and not marker.camera:
            left[marker.name, marker.frame] -= 1
            markers.remove(marker)
    _save(holder, others)
    return count - len(markers)


def _markers(holder: Any) -> Any:
    return holder.timeline_markers if isinstance(holder, bpy.types.Scene) else holder.pose_markers


def _tokens(holder: Any) -> dict[str, str]:
    """Of a scene's armatures, by name."""
    owners = [one for one in getattr(holder, "objects", ()) if one.type == "ARMATURE"]
    return {one.name: token for one in owners if (token := results.token_of(one))}


def _load(holder: Any) -> dict[str, list[Marker]]:
    """By each armature's present name."""
    names = {token: name for name, token in _tokens(holder).items()}
    try:
        stored = json.loads(holder[_KEY])
        if stored["version"] > VERSION:
            raise GaitRigError("its markers were placed by a later GaitRig", "Update the add-on", source=holder.name)
        lists: dict[str, list[Marker]] = {}
        for name, own in stored["markers"].items():
            now = names.get(stored.get("tokens", {}).get(name), name)
            lists.setdefault(now, []).extend((label, frame) for label, frame in own)
        return lists
    except (KeyError, TypeError, ValueError, AttributeError):  # there is none, or it was edited by hand
        return {}


def _save(holder: Any, lists: dict[str, list[Marker]]) -> None:
    if any(lists.values()):
        tokens = {name: token for name, token in _tokens(holder).items() if name in lists}
        holder[_KEY] = json.dumps({"version": VERSION, "markers": lists, "tokens": tokens})
    else:
        holder.pop(_KEY, None)


class EventFilter:
    side: EnumProperty(name="Side", description="Whose events to go to", items=_SIDES, options=ONCE)
    event: EnumProperty(name="Event", description="Which events to go to", items=_EVENTS, options=ONCE)


class MarkerPlace:
    place: EnumProperty(name="Markers In", description="Where the markers are", items=_PLACES, options=ONCE)


class MarkerName:
    marker_name: StringProperty(
        name="Name", description="What the markers are called, before L or R", default="Step", options=ONCE
    )


class GaitRigGaitChoices(EventFilter, MarkerPlace, MarkerName, PropertyGroup):
    pass


def register(undo: ExitStack) -> None:
    add_classes(undo, GaitRigGaitChoices)
    add_property(undo, bpy.types.Scene, PointerProperty(type=GaitRigGaitChoices), "gaitrig_gait")
