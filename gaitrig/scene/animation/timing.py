"""Blender's frames and units as the core's seconds and metres, and how an action's frames map to the scene's.

There are three counts of frames. Keys and contacts are in the action's. An NLA strip moves, scales, repeats or reverses
those on the timeline. Time Stretching plays the timeline over more or fewer of the scene's frames. Ask `clock_of`.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from bpy.types import Scene

from ...core.maths.rotations import Array

LEAVE_TWEAK = "Leave tweak mode: press Tab in the NLA editor"


@dataclass(frozen=True)
class Strip:
    """Plays its action's frames `first` to `last`, `repeat` times over, from `start` to `end` on the timeline."""

    start: float
    end: float
    first: float
    last: float
    repeat: float = 1.0
    is_reversed: bool = False

    @classmethod
    def of(cls, strip: Any) -> Strip:
        frames = strip.frame_start, strip.frame_end, strip.action_frame_start, strip.action_frame_end
        return cls(*frames, strip.repeat, strip.use_reverse)

    @property
    def lap_frames(self) -> float:
        return (self.end - self.start) / self.repeat or 1.0

    @property
    def is_in_place(self) -> bool:
        """Whether it plays each frame once, on the timeline's frame of that number."""
        return (self.start, self.end, self.repeat, self.is_reversed) == (self.first, self.last, 1, False)

    def to_timeline(self, frame: Any, lap: int = 0) -> Any:
        share = (frame - self.first) / (self.last - self.first or 1.0)
        return self.start + (lap + (1 - share if self.is_reversed else share)) * self.lap_frames

    def to_action(self, frame: float) -> float:
        laps = (min(max(frame, self.start), self.end) - self.start) / self.lap_frames
        share = 1.0 if frame >= self.end and self.repeat % 1 == 0 else laps % 1
        return self.first + (1 - share if self.is_reversed else share) * (self.last - self.first)

    def passes(self, first: float, last: float) -> Iterator[tuple[int, int, int]]:
        """Each lap that plays some of these frames of the action, with their first and last on the timeline."""
        first, last = max(first, self.first), min(last, self.last)
        for lap in range(math.ceil(self.repeat) if first <= last else 0):
            start, end = sorted(self.to_timeline(frame, lap) for frame in (first, last))
            if start <= self.end:
                yield lap, round(start), round(min(end, self.end))


@dataclass(frozen=True)
class Clock:
    strip: Strip | None  # None where the action's frames are the timeline's
    stretch: float  # the scene's frames to one of the timeline's

    def to_scene(self, frame: Any) -> Any:
        """The scene's frame that first shows this one of the action. It need not be whole."""
        return (self.strip.to_timeline(frame) if self.strip else frame) * self.stretch

    def to_action(self, scene_frame: float) -> int:
        """The action's frame that is nearest to what this one of the scene shows."""
        frame = scene_frame / self.stretch
        return math.floor((self.strip.to_action(frame) if self.strip else frame) + 0.5)


def clock_of(scene: Any, owner: Any = None, action: Any = None) -> Clock:
    """For this action as `owner` plays it. With neither, for the timeline, and so for any new action."""
    strip = _strip_of(owner.animation_data, action) if owner and owner.animation_data else None
    return Clock(strip, scene.render.frame_map_new / scene.render.frame_map_old)


def current_frame(scene: Any, owner: Any = None, action: Any = None) -> int:
    return clock_of(scene, owner, action).to_action(scene.frame_current)


def scene_range(scene: Any) -> tuple[int, int]:
    """The first and the last frame of the timeline that the scene plays."""
    clock = clock_of(scene)
    return clock.to_action(scene.frame_start), clock.to_action(scene.frame_end)


def marked_range(scene: Any) -> tuple[int, int]:
    """The same, or the preview range while that is on."""
    if not scene.use_preview_range:
        return scene_range(scene)
    clock = clock_of(scene)
    return clock.to_action(scene.frame_preview_start), clock.to_action(scene.frame_preview_end)


def play_until(scene: Any, last: int) -> None:
    """Lengthen the scene, if it ends before this frame of the timeline."""
    scene.frame_end = max(scene.frame_end, math.ceil(clock_of(scene).to_scene(last)))


def go_to(scene: Any, scene_frame: float) -> None:
    whole = math.floor(scene_frame + 1e-4)
    scene.frame_set(whole, subframe=max(scene_frame - whole, 0.0))


def playing_tracks(data: Any) -> list[Any]:
    return (solo_tracks(data) or [track for track in data.nla_tracks if not track.mute]) if data.use_nla else []


def solo_tracks(data: Any) -> list[Any]:
    return [track for track in data.nla_tracks if track.is_solo and data.use_nla]


def clips_in(strips: Any) -> list[Any]:
    """The strips that play an action, those inside meta strips included."""
    return [one for strip in strips if not strip.mute for one in (*clips_in(strip.strips), strip) if one.action]


def player(data: Any) -> Any:
    """The animation data, if it has an action. Otherwise the first strip that plays, if there is one."""
    return (
        data if data.action else next((one for track in playing_tracks(data) for one in clips_in(track.strips)), None)
    )


def tweaked_strip(data: Any) -> Any:
    """The strip whose action tweak mode has opened, or None."""
    own = [one for track in data.nla_tracks for one in clips_in(track.strips) if one.action == data.action]
    return max(own, key=lambda one: (one.active, one.select), default=None) if data.use_tweak_mode else None


def _strip_of(data: Any, action: Any) -> Strip | None:
    is_tweaked = data.use_tweak_mode and action == data.action
    if action == data.action and not is_tweaked and not solo_tracks(data):
        return None
    own = [one for track in playing_tracks(data) for one in clips_in(track.strips) if one.action == action]
    if not own:
        return None
    return _tweaked(data, max(own, key=lambda one: one.active)) if is_tweaked else Strip.of(own[0])


def _tweaked(data: Any, own: Any) -> Strip:
    """With Sync Length it plays the whole action already, and when pinned it plays on the action's own frames."""
    strip = Strip.of(own)
    first, last = own.action.frame_range
    if strip.start != strip.first and all(data.nla_tweak_strip_time_to_scene(end) == end for end in (first, last)):
        return Strip(first, last, first, last)
    if not own.use_sync_length:
        return strip
    start = strip.start + (first - strip.first) * own.scale
    return replace(strip, start=start, end=start + (last - first) * own.scale * strip.repeat, first=first, last=last)


@dataclass(frozen=True)
class Span:
    """The whole frames of a take. The first is at time 0."""

    first: int
    count: int
    frame_time_s: float
    strip: Strip | None = None  # where the frames are an action's: what puts them on the timeline
    inner: Strip | None = None  # where they are the timeline's: what puts the action with the contacts there

    @property
    def last(self) -> int:
        return self.first + self.count - 1

    @property
    def frames(self) -> Array:
        return np.arange(self.first, self.last + 1)

    def time_s(self, frame: float) -> float:
        return (frame - self.first) * self.frame_time_s

    def frame(self, time_s: float) -> int:
        return self.first + round(time_s / self.frame_time_s)


def frame_time_s(scene: Scene) -> float:
    return scene.render.fps_base / scene.render.fps


def as_in_file(step_s: float, file_step_s: float) -> float:
    """The file's own frame time if it means this rate, so that Blender and the command line get the same result."""
    return file_step_s if abs(file_step_s / step_s - 1) < 2e-4 else step_s  # 0.008333 means 120 a second


def set_frame_time(scene: Scene, step_s: float) -> None:
    fps = scene.render.fps = max(round(1 / step_s), 1)
    scene.render.fps_base = 1.0 if as_in_file(1 / fps, step_s) == step_s else fps * step_s


def unit_m(scene: Scene) -> float:
    """The length of one Blender unit."""
    return 1.0 if scene.unit_settings.system == "NONE" else scene.unit_settings.scale_length


def action_users(owner: Any) -> Iterator[Any]:
    """Its animation data and its NLA strips, muted or not, as far as they have an action."""
    if data := owner.animation_data:
        waiting = [data, *(strip for track in data.nla_tracks for strip in track.strips)]
        for user in waiting:
            waiting += getattr(user, "strips", ())  # of a meta strip
            if user.action:
                yield user
