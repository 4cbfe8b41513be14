"""What the whole-body solve is to achieve, and the take by which it goes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from ...anim.motion import Motion
from ...body.body import Body
from ...body.flesh import volumes_of
from ...body.tracks import BALL
from ...body.volumes import Posed, Volumes
from ...character import Character, Prop
from ...gait.analysis import Analysis
from ...gait.contacts import Contact
from ...gait.ground import Ground
from ...maths.rotations import IDENTITY, Array, rotate
from ...maths.signals import smooth
from ..settings import Settings

_CUT_S = 0.15
_HEADROOM_M = 0.3  # over a ground mesh: anything higher is a ceiling


@dataclass(frozen=True, eq=False)
class Unedited:
    """An edit's frames as its clips had them. On the `cuts` it jumps from one clip to the next."""

    motion: Motion
    cuts: tuple[int, ...] = ()
    yaws: Array | None = None  # (frames, 4): how far the edit has turned each

    def unmoved(self, path_m: Array, frames: slice) -> Array:
        """A site's path over these frames, as if each clip had it where the one before left it."""
        path_m = path_m - (jumps_m := self._jumps(path_m, frames))
        if len(np.unique(jumps_m, axis=0)) > 2:  # nor may it creep from lap to lap
            path_m = path_m - np.linspace(0, path_m[-1] - path_m[0], len(path_m))
        return path_m if self.yaws is None else rotate(self.yaws[(frames.start + frames.stop) // 2], path_m)

    def eased(self, values: Array, frames: slice) -> Array:
        """Numbers or vectors over these frames, passing gradually from one clip's to the next's."""
        if self.yaws is not None and values.ndim > 1:
            values = rotate(self.yaws[frames], values)
        jumps = self._jumps(values, frames)
        return values - jumps + smooth(jumps, _CUT_S / self.motion.frame_time_s) if jumps.any() else values

    def _jumps(self, values: Array, frames: slice) -> Array:
        """Their running sum: what a step over a cut has more than the steps beside it."""
        steps, jumps = np.diff(values, axis=0), np.zeros_like(values)
        for at in (cut - frames.start for cut in self.cuts if frames.start < cut < frames.stop):
            beside = [steps[one] for one in (at - 2, at) if 0 <= one < len(steps)]
            jumps[at] = steps[at - 1] - sum(beside) / max(len(beside), 1)
        return np.cumsum(jumps, 0)


@dataclass(frozen=True, eq=False)
class Source:
    """The take as it came, frame for frame. It shows how near each part came to the floor and to the others."""

    motion: Motion
    body: Body
    volumes: Volumes
    ground: Ground
    heading: Array = field(default_factory=IDENTITY.copy)  # from its world to the result's
    edit: Unedited | None = None  # if the take is an edit of it

    @property
    def unedited(self) -> Unedited:
        return self.edit or Unedited(self.motion)


@dataclass(frozen=True, eq=False)
class Goals:
    body: Body
    ground: Ground
    contacts: Sequence[Contact]
    volumes: Volumes
    source: Source
    props: Mapping[str, Prop] = field(default_factory=dict)
    clearance: float = 0.0  # the share of the limbs' overlap with the body that is to go
    feet_only: bool = False  # the other sites' contacts do not count
    has_limits: bool = False  # its joints cannot make every rotation

    def counts(self, contact: Contact) -> bool:
        return contact.kind == "foot" or not self.feet_only

    @property
    def is_retargeted(self) -> bool:
        return self.source.volumes is not self.volumes

    @property
    def scale(self) -> float:
        return self.body.leg_m / self.source.body.leg_m

    @property
    def source_floor_m(self) -> float:
        """With no skin it is only a guess how far under the feet the floor is, so heights are kept from the feet."""
        had_m, has_m = (np.mean([sole.lifts_m[BALL] for sole in one.soles]) for one in (self.source.body, self.body))
        return self.source.ground.height_m + float(had_m - has_m / self.scale) * (not self.volumes.is_skin)

    @property
    def has_floor(self) -> bool:
        return any(one.support == "ground" and one.mode != "suppressed" for one in self.contacts)

    def take(self, frames: Array) -> Goals:
        """The contacts are left as they are."""
        source = replace(self.source, motion=self.source.motion.take(frames), ground=self.source.ground.take(frames))
        return replace(self, source=source, props={name: one.take(frames) for name, one in self.props.items()})

    def of_edit(self, unedited: Unedited) -> Goals:
        return replace(self, source=replace(self.source, motion=unedited.motion, edit=unedited))

    def in_source(self, frames: slice | Array) -> Posed:
        """Each task of a window asks for the same frames, so the last answer is kept."""
        key, last = frames if isinstance(frames, slice) else frames.tobytes(), self._last_posed
        if not last or last[0] != key:
            last[:] = key, Posed(self.source.motion.take(frames))
        return last[1]

    @cached_property
    def _last_posed(self) -> list[Any]:
        return []

    def floor_m(self, points_m: Array) -> Array:
        """Under each of (frames, 3) points. Of steps, only the lowest is known to go on."""
        level_m = np.full(len(points_m), self.ground.height_m)
        if not self.ground.surface:
            return level_m
        under_m = self.ground.surface.under(points_m, _HEADROOM_M * self.body.size)
        return np.where(np.isnan(under_m), level_m, under_m)


def is_held(contact: Contact) -> bool:
    """Whether it is one that planting the feet does not see to."""
    return contact.mode != "suppressed" and (contact.support != "ground" or contact.kind != "foot")


def goals_of(
    motion: Motion, found: Analysis, settings: Settings, character: Character, source: Source | None = None
) -> Goals | None:
    """`source` is that of a retargeted take. A take's own has goals only if more than its feet touch."""
    contacts = [one for one in found.contacts if settings.hands or one.kind == "foot"]
    if not found.body.parts.other_sites or not (source or any(map(is_held, contacts))):
        return None
    volumes, clearance = volumes_of(motion, found.body, character.skin), settings.clearance if source else 0.0
    source = source or Source(motion, found.body, volumes, found.ground)
    goals = Goals(found.body, found.ground, contacts, volumes, source, character.props, clearance)
    return replace(goals, feet_only=not settings.hands, has_limits=character.joints is not None)
