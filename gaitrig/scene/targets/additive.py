"""A correction as a Combine strip over a strip of the untouched original action."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core.errors import GaitRigError
from ...core.maths.rotations import IDENTITY, inverse, multiply
from .. import compat
from ..animation import fingerprints
from ..animation.baking import Change, Track, action_of
from ..animation.channels import Channels, Held, present, restore, to_quaternions
from ..stored import results

MARK, _VERSION = "gaitrig_layer", 2


@dataclass(frozen=True, eq=False)
class Layer:
    original: Any  # the action under the correction
    slot: int
    held: Held  # for `Channels.of`, to read the original as it played alone
    correction: Any  # the additive action
    tracks: tuple[Any, Any]  # the original's and the correction's


def write_additive(owner: Any, original: Any, slot: int, channels: Channels, changes: Iterable[Change]) -> Layer:
    """Play these changes to `original`'s channels as an additive layer on top of it, in place of its earlier one.

    Afterwards both actions are NLA strips and none is active. `find_additive` then gives what a new reading needs, and
    `remove_additive` makes the original the active action again.
    """
    data = owner.animation_data
    tracks = [_added(one, channels) for one in changes if (np.float32(one.old) != np.float32(one.new)).any()]
    if not data.use_nla and data.nla_tracks:
        remedy = "Switch it on in the NLA editor, or write the fix as an action"
        raise GaitRigError("the NLA stack is switched off, so a layer would not play", remedy, source=owner.name)
    held = {track.path: list(channels.held.get(track.path, present(owner, track.path))) for track in tracks}
    name = f"{compat.fitted(original.name, 48)} correction"
    action, own_slot = action_of(tracks, name, owner, channels.span.frames)
    action[MARK] = json.dumps({"version": _VERSION, "held": held})
    if not tracks:  # with nothing to correct it has no keys, and its strip must still span the take
        action.use_frame_range, action.frame_range = True, (channels.span.first, channels.span.last)

    last = layer if (layer := find_additive(owner)) and (layer.original, layer.slot) == (original, slot) else None
    spare, as_laid = bool(last and _is_spare(owner, last)), not last or _is_as_laid(owner, last)
    results.keep_playing(owner)
    original.use_fake_user, data.action, data.use_nla = True, None, True
    if last:
        restore(owner, last.held)
        _swap(last, action, own_slot)
    laid = last.tracks if last else (lay_strip(data, original, slot), lay_strip(data, action, own_slot, "COMBINE"))
    results.link(owner, "LAYER", original, slot, action).checksum = fingerprints.of_tracks(laid) if as_laid else ""
    results.seal(owner, action, own_slot)
    results.retire(last and last.correction, spare=spare, heir=action)
    return Layer(original, slot, held, action, laid)


def _swap(last: Layer, action: Any, slot: int) -> None:
    """The tracks and strips stay as the user has set them. One that played the whole take still does."""
    was, now = last.correction.frame_range[:], action.frame_range[:]
    over = last.tracks[1].strips[0]
    if was[0] == was[1]:  # an empty correction of version 1, whose strip is one frame long
        was = over.action_frame_start, over.action_frame_end
    compat.assign_strip(over, action, slot)
    for track in last.tracks:
        track.mute, strip = False, track.strips[0]
        if now != was == (strip.action_frame_start, strip.action_frame_end):
            start = strip.frame_start + (now[0] - was[0]) * strip.scale
            strip.action_frame_end = max(now[1], was[1])  # Blender keeps the start before the end
            strip.action_frame_start, strip.action_frame_end = now
            strip.frame_start_ui = start


def find_additive(owner: Any) -> Layer | None:
    """The topmost layer that `write_additive` left on this armature, if each of its two tracks has just its strip."""
    data = owner.animation_data
    tracks = [one for one in data.nla_tracks if len(one.strips) == 1 and one.strips[0].action] if data else []
    for at in reversed(range(1, len(tracks))):
        if mark := mark_of(correction := tracks[at].strips[0].action):
            row = results.link_to(owner, "LAYER", correction)
            own = (one for one in tracks[at - 1 :: -1] if row and one.strips[0].action == row.original)
            below = next(own, tracks[at - 1])
            under = below.strips[0]
            return Layer(under.action, compat.slot_of(under), mark["held"], correction, (below, tracks[at]))
    return None


def remove_additive(owner: Any) -> bool:
    """Take the layer away, if there is one, and play the original unless another action is active.

    Tracks that the user has changed stay, muted. A correction that they have touched is kept, with a fake user.
    """
    if not (layer := find_additive(owner)):
        return False
    data, spare, as_laid = owner.animation_data, _is_spare(owner, layer), _is_as_laid(owner, layer)
    for track in layer.tracks:
        if as_laid:
            data.nla_tracks.remove(track)
        else:
            track.is_solo, track.mute = False, True
    restore(owner, layer.held)
    if not data.action:
        compat.assign(owner, layer.original, layer.slot)
    if as_laid:
        results.link_to(owner, "LAYER", layer.correction).result = None
        results.retire(layer.correction, spare=spare)
    return True


def _is_spare(owner: Any, layer: Layer) -> bool:
    return results.is_spare(owner, layer.correction, compat.slot_of(layer.tracks[1].strips[0]))


def _is_as_laid(owner: Any, layer: Layer) -> bool:
    row = results.link_to(owner, "LAYER", layer.correction)
    return bool(row and row.checksum == fingerprints.of_tracks(layer.tracks))


def _added(change: Change, original: Channels) -> Track:
    """What Combine turns into the change: it multiplies quaternions and adds all else."""
    track = Track.of(change.owner, change.name, change.new)
    # In the NLA stack, a channel with no curve starts from nothing, whatever its value was.
    keyed = [(track.path, index) in original.curves for index in range(change.new.shape[1])]
    if change.name == "rotation_quaternion":
        under, new = (to_quaternions(one, "QUATERNION") for one in (np.where(keyed, change.old, IDENTITY), change.new))
        return Track.of_rotations(change.owner, multiply(inverse(under), new))
    return Track(track.path, change.group or track.group, change.new - np.where(keyed, change.old, 0))


def lay_strip(data: Any, action: Any, slot: int, blend: str = "REPLACE") -> Any:
    track = data.nla_tracks.new(prev=data.nla_tracks[-1] if data.nla_tracks else None)
    track.name = action.name
    strip = compat.add_strip(track, action, slot)
    strip.blend_type, strip.extrapolation = blend, "HOLD"
    return track


def mark_of(action: Any) -> dict[str, Any]:
    """Empty unless the action is a correction."""
    mark = json.loads(action.get(MARK, "{}"))
    return mark if mark.get("version") in (1, _VERSION) else {}
