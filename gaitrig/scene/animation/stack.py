"""What plays on an armature: its action alone, or its NLA stack added up."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from bpy.types import Scene

from ...core.maths.rotations import Array
from .. import compat
from ..armature import placement
from ..armature.subject import Subject
from . import keys
from .channels import Channels, present
from .timing import Span, Strip, clips_in, playing_tracks, solo_tracks

_NOT_SUMMED = ("scale", "rotation_quaternion", "rotation_axis_angle")  # Combine multiplies these


@dataclass(frozen=True, eq=False)
class _Sheet:
    channels: Channels  # over the action's frames that play
    shift: int  # from those to the scene's
    adds: bool


@dataclass(frozen=True, eq=False, kw_only=True)
class Stack(Channels):
    """Several actions at once. `sheets` is None where only stepping the scene tells what they add up to."""

    owner: Any
    scene: Scene
    sheets: Sequence[_Sheet] | None
    _stepped: dict[str, Array] = field(default_factory=dict)

    def values(self, owner: Any, name: str) -> Array:
        path, now = owner.path_from_id(name), present(owner, name)
        if not self.is_keyed(owner, name):
            return np.array([now], float)
        if self.sheets is None:
            return self._step()[path]
        values = np.tile(np.array(now, float), (self.span.count, 1))
        for index, column in enumerate(values.T):
            total = None
            for sheet in self.sheets:
                if curve := sheet.channels.curves.get((path, index)):
                    span = sheet.channels.span
                    at = np.clip(self.span.frames - sheet.shift - span.first, 0, span.count - 1)
                    own = keys.sample(curve, sheet.channels.points(curve), span)[at].astype(float)
                    total = own if total is None or not sheet.adds else total + own
            column[:] = column if total is None else total
        return values

    def _step(self) -> dict[str, Array]:
        if not self._stepped:
            widths = {path: len(now) for path, _ in self.curves if (now := _present(self.owner, path))}
            rows = placement.stepped(
                self.owner, self.scene, self.span, lambda: [one for path in widths for one in present(self.owner, path)]
            )
            self._stepped.update(zip(widths, np.split(rows, np.cumsum([*widths.values()])[:-1], 1)))
        return self._stepped


def playing(subject: Subject, scene: Scene) -> Channels:
    """A `Stack`, in the timeline's frames, if more than one action has a say or a strip retimes the only one."""
    own = subject.channels(subject.playing, scene)
    return _stack(subject, scene, own.span.frame_time_s) if is_stacked(subject) else own


def is_stacked(subject: Subject) -> bool:
    if subject.layer and (subject.shows_fixed or not Strip.of(subject.own_tracks[0].strips[0]).is_in_place):
        return True
    return is_layered(subject)


def is_layered(subject: Subject) -> bool:
    """Whether anything but the subject's original and its fix moves the armature."""
    data = subject.owner.animation_data
    strips = _strips(data)
    if subject.layer:
        own = [track.strips[0] for track in subject.own_tracks]
        strips = [strip for strip in strips if strip not in own]
    if data.action_influence < 1 or data.use_tweak_mode:
        return True
    if not strips:
        return False
    if (
        not data.action
        or (data.action_blend_type, data.action_extrapolation) != ("REPLACE", "HOLD")
        or solo_tracks(data)
    ):
        return True
    return any(not _keyed(strip) <= _keyed(data) for strip in strips)


def _keyed(user: Any) -> set[tuple[str, int]]:
    curves = compat.curves(user.action, compat.slot_of(user))
    return {(one.data_path, one.array_index) for one in curves if keys.plays(one)}


def _strips(data: Any) -> list[Any]:
    """Those that play, from the bottom up, without any that another wholly replaces."""
    found: list[Any] = []
    for track in playing_tracks(data):
        own = clips_in(track.strips)
        if found and len(own) == 1 and own[0].blend_type == "REPLACE" and is_plain(own[0]):
            found = [strip for strip in found if not _keyed(strip) <= _keyed(own[0])]
        found += own
    return found


def _stack(subject: Subject, scene: Scene, step_s: float) -> Stack:
    owner, sheets, ends = subject.owner, [], []
    data, inner = owner.animation_data, subject.clock(scene).strip
    plain = all(len(track.strips) < 2 and all(map(is_plain, track.strips)) for track in playing_tracks(data))
    for strip in _strips(data):
        curves = Channels.of(strip.action, compat.slot_of(strip), step_s, {}).curves
        first, last = round(strip.action_frame_start), round(strip.action_frame_end)
        own = Channels(curves, Span(first, last - first + 1, step_s), {})
        sheets.append(_Sheet(own, round(strip.frame_start) - first, strip.blend_type != "REPLACE"))
        ends += [round(strip.frame_start), round(strip.frame_end)]
    top = Channels.of(data.action, compat.slot_of(data), step_s, {}) if data.action and not solo_tracks(data) else None
    if top and (top.curves or not ends) and not data.use_tweak_mode:
        ends += [top.span.first, top.span.last]
    if data.use_tweak_mode and inner:  # the other strips of its track fall silent
        ends = [round(inner.start), round(inner.end)]
    first, last = min(ends, default=1), max(ends, default=1)
    span = Span(first, last - first + 1, step_s, inner=None if inner and inner.is_in_place else inner)
    if top:
        sheets.append(_Sheet(Channels(top.curves, span, {}), 0, data.action_blend_type != "REPLACE"))
        plain &= data.action_blend_type in ("REPLACE", "ADD", "COMBINE") and data.action_extrapolation == "HOLD"
    plain &= data.action_influence == 1 and not data.use_tweak_mode
    plain &= not any(path.endswith(_NOT_SUMMED) for one in sheets if one.adds for path, _ in one.channels.curves)
    curves = {name: curve for sheet in sheets for name, curve in sheet.channels.curves.items()}
    return Stack(curves, span, {}, owner=owner, scene=scene, sheets=sheets if plain else None)


def is_plain(strip: Any) -> bool:
    """Whether it plays its action's frames one for one, in full."""
    bent = strip.use_reverse or strip.use_animated_time or strip.use_animated_influence or strip.modifiers
    frames = (strip.frame_start, strip.action_frame_start, strip.action_frame_end)
    return (
        (strip.type, strip.extrapolation, strip.scale, strip.repeat) == ("CLIP", "HOLD", 1, 1)
        and strip.blend_type in ("REPLACE", "ADD", "COMBINE")
        and not (bent or strip.blend_in or strip.blend_out)
        and all(frame.is_integer() for frame in frames)
    )


def _present(owner: Any, path: str) -> list[float]:
    """Nothing for a path that leads to no numbers."""
    try:
        return [float(one) for one in present(owner, path)]
    except (ValueError, TypeError):
        return []


def needs_stepping(subject: Subject, scene: Scene) -> bool:
    """Whether curves alone cannot tell what plays. Drawing must not step the scene."""
    channels = playing(subject, scene)
    return isinstance(channels, Stack) and channels.sheets is None
