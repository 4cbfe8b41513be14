"""The armature that is being worked on, with its original action and the fixed one."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any

import bpy
from bpy.types import Scene

from .. import compat
from ..animation.baking import Baked
from ..animation.channels import Channels, Held, restore
from ..animation.timing import LEAVE_TWEAK, Clock, as_in_file, clock_of, frame_time_s, player, tweaked_strip
from ..stored import records, results, source
from ..targets import Layer, find_additive, remove_additive


def armature_of(context: Any) -> Any:
    """The active armature, the one that deforms the active mesh, or else a selected one."""
    layer = context.view_layer.objects
    for one in (layer.active, *layer.selected):
        if one and (found := one if one.type == "ARMATURE" else one.find_armature()):
            return found
    return None


def beyond_undo(context: Any) -> str | None:
    """What to do if undo would miss a change. In Edit Mode and in those with brushes, it covers only what they edit."""
    if context.mode in ("OBJECT", "POSE"):
        return None
    return "Leave Edit Mode" if context.mode.startswith("EDIT") else "Switch to Object Mode or Pose Mode"


def hindrance(owner: Any, *, to_change: bool = True, strips_do: bool = False) -> str | None:
    """Why there is nothing to work on, as what to do about it. Strips do for a job that only reads what plays."""
    if owner is None:
        return "Select an armature, or import a capture"
    data = owner.animation_data
    if not data or not (data.action or find_additive(owner) or (strips_do and player(data))):
        if data and any(track.strips for track in data.nla_tracks):
            return "Only NLA strips move this armature. Tweak one, choose an action, or use Bake Action"
        return "This armature has no action. Choose one in the Action Editor"
    if owner.mode == "EDIT":
        return "Leave Edit Mode"
    if to_change and (reason := beyond_undo(bpy.context)):
        return reason
    if not owner.data.bones:
        return "This armature has no bones. Select another"
    if to_change and (owner.library or (data.action and data.action.library)):
        return "The armature or its action is linked from another file. Make it local"
    return None


def play(owner: Any, action: Any, slot: int) -> None:
    """In place of the action that plays: in tweak mode, in that strip."""
    data = owner.animation_data
    if not (strip := tweaked_strip(data)):
        compat.assign(owner, action, slot)
    elif strip.action != action:
        data.use_tweak_mode = False  # it locks the actions
        compat.assign_strip(strip, action, slot)
        data.use_tweak_mode = True


def tweak_hindrance(owner: Any) -> str | None:
    """What to do if another action could not take the place of the one that is being tweaked."""
    data = owner.animation_data
    if not data.use_tweak_mode:
        return None
    strip = tweaked_strip(data)
    track = next((one for one in data.nla_tracks if strip in one.strips[:]), None)
    if not track or ((layer := find_additive(owner)) and track in layer.tracks):
        return LEAVE_TWEAK
    return None


@dataclass(frozen=True, eq=False)
class Subject:
    """Holds Blender's data, so it must not outlive an undo."""

    owner: Any
    slot: int
    original: Any
    fixed: Any  # None before the first fix
    layer: Layer | None = None  # where the two are NLA strips, and `fixed` holds only the correction

    @classmethod
    def of(cls, owner: Any) -> Subject:
        if not owner.animation_data.action and (layer := find_additive(owner)):
            return cls(owner, layer.slot, layer.original, layer.correction, layer)
        user = player(owner.animation_data)
        playing, slot = user.action, compat.slot_of(user)
        record = records.find(playing, slot)
        if record and record.original:
            row = results.link_to(owner, "FIX", playing)  # a duplicate may have its own copy of the original
            return cls(owner, slot, row.original if row else record.original, playing)
        return cls(owner, slot, playing, results.fix_of(owner, playing, slot))

    @property
    def playing(self) -> Any:
        if self.layer:
            return self.original if self.layer.tracks[1].mute else self.fixed
        return player(self.owner.animation_data).action

    @property
    def shows_fixed(self) -> bool:
        return bool(self.playing == self.fixed)

    @property
    def own_tracks(self) -> tuple[Any, ...]:
        """The NLA tracks that GaitRig laid."""
        return self.layer.tracks if self.layer else ()

    @property
    def record(self) -> Any:
        """The one that holds the contacts, if there is one yet."""
        return records.find(self.original, self.slot)

    @property
    def report(self) -> dict[str, Any]:
        """That of the fix, or else of the retargeting that made the original."""
        record = records.find(self.fixed or self.original, self.slot)
        return json.loads(record.report or "{}") if record else {}

    def clock(self, scene: Scene) -> Clock:
        """For the frames of the contacts and the report."""
        return clock_of(scene, self.owner, self.original if self.layer else self.playing)

    def channels(self, action: Any, scene: Scene) -> Channels:
        """Under a layer they are the original's, since a correction means nothing alone."""
        action = self.original if self.layer else action
        file, step_s = source.load(self.owner.data), frame_time_s(scene)
        step_s = as_in_file(step_s, file.frame_time_s) if file else step_s
        held, strip = self._held() if action == self.original else {}, clock_of(scene, self.owner, action).strip
        return Channels.of(action, self.slot, step_s, held, strip)

    def _held(self) -> Held:
        if self.layer:
            return self.layer.held
        return json.loads(records.find(self.fixed, self.slot).held or "{}") if self.fixed else {}

    def show(self, *, fixed: bool) -> None:
        restore(self.owner, self._held())
        if self.layer:
            self.layer.tracks[1].mute = not fixed
            self.owner.animation_data.action = None  # as it is; this makes Blender look again at what the tracks move
            return
        if self.fixed and not results.link_to(self.owner, "FIX", self.fixed):  # it was chosen in the Action Editor
            results.link(self.owner, "FIX", self.original, self.slot, self.fixed)
        play(self.owner, self.fixed if fixed else self.original, self.slot)

    def adopt_layer(self, layer: Layer, report: dict[str, Any]) -> Any:
        """For a layer that has just been laid. Returns its action."""
        if not self.layer:
            restore(self.owner, self._held())
        record = records.ensure(layer.correction, self.slot)
        record.report = json.dumps(report)
        return layer.correction

    def readopt(self, report: dict[str, Any]) -> None:
        """Play the fix, whose keys have been written again."""
        records.find(self.fixed, self.slot).report = json.dumps(report)
        records.ensure(self.original, self.slot).fixed = self.fixed
        if not self.shows_fixed:
            self.show(fixed=True)
        results.seal(self.owner, self.fixed, self.slot)
        self.fixed.update_tag()
        self.owner.update_tag(refresh={"TIME"})

    def adopt(self, baked: Baked, report: dict[str, Any]) -> Any:
        """Play the new fix and return it. It replaces the last one, unless that is touched or used elsewhere."""
        if self.layer:
            remove_additive(self.owner)
            return Subject.of(self.owner).adopt(baked, report)
        action: Any = baked.action
        spare = results.is_spare(self.owner, self.fixed, self.slot) and not records.find(self.fixed, self.slot).dense
        self.show(fixed=False)
        self.original.use_fake_user = action.use_fake_user = True
        action.name = f"{compat.fitted(self.original.name, 53)} fixed"
        action.gaitrig.clear()
        record = records.ensure(action, self.slot)
        record.original, record.held, record.report = self.original, json.dumps(baked.held), json.dumps(report)
        records.ensure(self.original, self.slot).fixed = action
        results.link(self.owner, "FIX", self.original, self.slot, action)
        play(self.owner, action, self.slot)
        results.seal(self.owner, action, self.slot)
        results.retire(self.fixed, spare=spare, heir=action)
        return action
