"""Keyed angles over a capture, through Blender's own NLA stack, and the two as one action again."""

from __future__ import annotations

from typing import Any

from ...core.errors import GaitRigError
from ...core.figure.figure import Figure
from .. import compat
from ..animation import stack
from ..animation.baking import Track, action_of
from ..animation.channels import Channels, rotation_name
from ..animation.timing import LEAVE_TWEAK, playing_tracks
from ..armature.subject import Subject
from ..fix import contacts
from ..stored import records
from ..targets.additive import lay_strip
from . import actions


def add_layer(owner: Any) -> Any:
    """Push what plays into the NLA stack, and return the new action on top whose keys add to it."""
    subject, data = Subject.of(owner), owner.animation_data
    check_untweaked(owner)
    if data.nla_tracks and (not data.use_nla or any(track.is_solo for track in data.nla_tracks)):
        remedy = "In the NLA editor, switch the stack on and every star off"
        raise GaitRigError("a layer would not play", remedy, source=owner.name)
    if data.action and not compat.curves(data.action, subject.slot):
        raise GaitRigError(f'action "{data.action.name}" has no keys yet', "Key some sliders", source=owner.name)
    if data.action:
        strip = lay_strip(data, data.action, subject.slot, data.action_blend_type).strips[0]
        if data.action_influence < 1:
            strip.use_animated_influence, strip.influence = True, data.action_influence
            strip.keyframe_insert("influence", frame=strip.frame_start)
    action, slot = compat.new_action(f"{compat.fitted(subject.original.name, 53)} layer", owner)
    contacts.copy(subject.record, records.ensure(action, slot))
    play(owner, action, slot)
    data.use_nla, data.action_blend_type = True, "COMBINE"
    return action


def flatten(owner: Any, figure: Figure, channels: Channels) -> Any:
    """Play the stack's `channels` as one new action, and return it. The layers stay in the NLA editor, muted."""
    subject, data, capture = Subject.of(owner), owner.animation_data, capture_of(owner)[0]
    check_untweaked(owner)
    tracks = actions.tracks(owner, figure, actions.angles_of(owner, figure, channels, figure.angles))
    for name in ("location", rotation_name(owner), "scale"):
        if channels.is_keyed(owner, name):
            tracks.append(Track.of(owner, name, channels.values(owner, name)))
    name = f"{compat.fitted((capture.id_data if capture else subject.original).name, 53)} flat"
    action, slot = action_of(tracks, name, owner, channels.span.frames)
    action.use_fake_user, record = True, records.ensure(action, slot)
    contacts.copy(subject.record, record, channels.span)
    if capture:
        record.capture, record.packed = capture.capture, capture.packed
    if data.action and compat.curves(data.action, subject.slot):
        lay_strip(data, data.action, subject.slot, data.action_blend_type).mute = True
    for track in playing_tracks(data):
        track.is_solo, track.mute = False, True
    play(owner, action, slot)
    return action


def play(owner: Any, action: Any, slot: int) -> None:
    """Make it the active action, in full."""
    compat.assign(owner, action, slot)
    data = owner.animation_data
    data.action_blend_type, data.action_influence, data.action_extrapolation = "REPLACE", 1.0, "HOLD"


def capture_of(owner: Any) -> tuple[Any, Any]:
    """The record that keeps the rotations of the capture that plays, and the strip that plays it, if one does."""
    subject, data = Subject.of(owner), owner.animation_data
    if (record := subject.record) and record.is_property_set("packed"):
        return record, None
    tracks = playing_tracks(data) if stack.is_layered(subject) else []
    for strip in (strip for track in reversed(tracks) for strip in track.strips if strip.action and not strip.mute):
        record = records.with_contacts(strip.action, compat.slot_of(strip))
        if record and record.is_property_set("packed"):
            return record, strip
    return None, None


def check_untweaked(owner: Any) -> None:
    if owner.animation_data and owner.animation_data.use_tweak_mode:
        raise GaitRigError("an NLA strip is being tweaked", LEAVE_TWEAK, source=owner.name)
