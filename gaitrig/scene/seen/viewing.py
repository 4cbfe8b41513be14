"""Frames of the action that an armature plays, evaluated on a stand-in: no mesh is deformed, and no frame changes."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...core.anim.motion import Motion
from ...core.checks.shown import Shown
from ...core.maths.rotations import IDENTITY, Array, inverse, multiply, norm, to_matrix
from .. import compat
from ..animation.timing import Strip, go_to, unit_m
from ..armature.joints import OBJECT
from ..armature.placement import is_moved_by_others, stand_in
from ..armature.reading import rotations_of
from ..armature.subject import Subject
from ..figure.actions import in_metres
from ..figure.bones import axes_of
from ..figure.rig import figure_of

_PARENTING = ("CHILD_OF", "ARMATURE")


@dataclass(frozen=True, eq=False)
class Viewer:
    owner: Any
    double: Any
    stage: Any
    scene: Any
    motion: Motion
    first_frame: int
    strip: Strip | None

    def show(self, frames: Array, only: Collection[str | None] | None = None) -> Shown:
        """These frames of the motion, for all bones or `only` some."""
        axes, every = self._axes, self.owner.pose.bones.keys()
        kept = [at for at, name in enumerate(every) if only is None or name in only]
        worlds, poses = np.empty((len(frames), 4, 4)), np.empty((len(frames), len(kept), 4, 4))
        for at, frame in enumerate(frames.tolist()):
            played = self._played(frame)
            worlds[at], poses[at] = played.matrix_world, _matrices(played.pose.bones, "matrix")[kept]
        rests = self._rests[kept]
        poses = self._spaces(worlds, frames)[:, None] @ poses
        rotations = multiply(rotations_of(poses), inverse(axes[kept]))
        numbers = {every[bone]: at for at, bone in enumerate(kept)}
        return Shown(frames, numbers, rests[:, :3, 3], (poses @ np.linalg.inv(rests))[..., :3, :], rotations)

    def _played(self, frame: int) -> Any:
        frame += self.first_frame
        go_to(self.stage, self.strip.to_timeline(frame) if self.strip else frame)
        return self.double.evaluated_get(self.stage.view_layers[0].depsgraph)

    @cached_property
    def _rests(self) -> Array:
        bones = self.owner.data.bones
        return _matrices(bones, "matrix_local")[[bones.find(name) for name in self.owner.pose.bones.keys()]]  # noqa: SIM118

    @cached_property
    def _start(self) -> Array:
        """From the armature's space to the motion's, on its first frame."""
        metres = np.diag([*[unit_m(self.scene)] * 3, 1])
        if figure := figure_of(self.owner):  # its motion is in its own space
            return np.linalg.inv(in_metres(self.owner, figure, np.eye(4), self.scene)) @ metres
        return metres @ np.array(self._played(0).matrix_world)

    @cached_property
    def _upright(self) -> Array:
        """The armature's axes in the zero pose."""
        return multiply(inverse(self.motion.rotations[0, OBJECT]), rotations_of(self._start[None])[0])

    @cached_property
    def _axes(self) -> Array:
        """Each bone's in the zero pose, which is not a figure's rest pose."""
        if not (figure := figure_of(self.owner)):
            return multiply(self._upright, rotations_of(self._rests))
        own = {link.name: axes_of(link) for link in figure.links}
        return np.array([own.get(bone.name, IDENTITY) for bone in self.owner.pose.bones])

    def _spaces(self, worlds: Array, frames: Array) -> Array:
        """From the armature's space to the motion's. A parent may carry the whole take about, as a ship would."""
        owner = self.owner
        if figure_of(owner):
            return self._start[None]
        spaces = np.diag([*[unit_m(self.scene)] * 3, 1]) @ worlds
        if is_moved_by_others(owner) and all(one.type in _PARENTING or one.mute for one in owner.constraints):
            turns = to_matrix(multiply(self.motion.rotations[frames, OBJECT], self._upright))
            spaces[:, :3, :3] = turns * norm(spaces[:, :3, :3].swapaxes(1, 2))[:, None]
            spaces[:, :3, 3] = self.motion.translation_m(OBJECT)[frames]
        return spaces


@contextmanager
def viewer(owner: Any, scene: Any, motion: Motion, first_frame: int) -> Iterator[Viewer]:
    """`motion` is what the action that plays was made from."""
    data, subject = owner.animation_data, Subject.of(owner)
    with stand_in(owner, scene) as (double, stage):
        if data.use_tweak_mode:  # the strip's neighbours blend with it as they did with the original
            compat.assign(double, subject.playing, subject.slot)
        else:
            double.animation_data.use_nla = data.use_nla
        strip = subject.clock(scene).strip if subject.layer else None
        yield Viewer(owner, double, stage, scene, motion, first_frame, strip)


def _matrices(bones: Any, name: str) -> Array:
    values = np.empty((len(bones), 4, 4), np.float32)
    bones.foreach_get(name, values.ravel())
    return values.swapaxes(1, 2).astype(float)
