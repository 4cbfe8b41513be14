"""Keying a preview on any armature, again and again."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core.anim.motion import Motion
from ...core.figure.decompose import decompose
from ...core.maths.rotations import Array
from .. import compat
from ..animation import keys
from ..animation.clock import scene_range
from ..animation.timing import Span
from ..figure import actions
from ..figure.rig import figure_of
from ..targets import write_action
from ..targets.tracks import Track
from .held_props import released
from .on_figure import Standing
from .solo import target_of

_NAME = "Blend preview"


@dataclass(frozen=True, eq=False)
class Keyer:
    """Holds Blender's data, so it must not outlive an undo."""

    owner: Any
    write: Callable[[Motion], Any]  # plays a new action that has every curve
    tracks: Callable[[Motion], Iterable[Track]]

    @classmethod
    def of(cls, context: Any, owner: Any) -> Keyer:
        first = scene_range(context.scene)[0]
        if not (figure := figure_of(owner)):
            target = target_of(owner, context.scene)
            return cls(
                owner,
                lambda motion: write_action(target, released(target, motion), _NAME, first),
                lambda motion: target.tracks(released(target, motion)),
            )
        standing = Standing.of(context, owner, figure)
        inward = np.linalg.inv(standing.stand)
        return cls(
            owner,
            lambda motion: standing.write(motion, _NAME, Span(first, motion.frames, motion.frame_time_s)),
            lambda motion: actions.tracks(owner, figure, decompose(figure, actions.placed(motion, inward))[0]),
        )

    def rewrite(self, action: Any, tracks: Iterable[Track], frames: Array) -> None:
        slot = compat.slot_of(self.owner.animation_data)
        curves = {(one.data_path, one.array_index): one for one in compat.curves(action, slot)}
        for track in tracks:
            points = np.empty((track.values.shape[1], len(track.values), 2), np.float32)
            points[..., 0], points[..., 1] = frames[: len(track.values)], track.values.T
            for index, own in enumerate(points):
                curve = curves.get((track.path, index))
                curve = curve or compat.new_curve(action, slot, track.path, index, track.group)
                if len(known := curve.keyframe_points) == len(own):
                    known.foreach_set("co", own.reshape(-1))
                else:
                    known.clear()
                    keys.fill(curve, *own.T)
        action.update_tag()
        self.owner.update_tag(refresh={"TIME"})
