"""The weight of each armature and action, kept in memory, and whether it still holds."""

from __future__ import annotations

from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core.correct.settings import Settings
from ...core.maths.rotations import Array
from ..adapters import Played
from ..animation.clock import clock_of, current_frame
from ..armature.subject import Subject
from ..fix.options import ground_settings
from ..gait.freshness import signature
from ..registry import add_forgetting
from .dynamics_settings import physique_of
from .force_shapes import Shapes

_MOST_KEPT = 4

Key = tuple[int, int, int]


@dataclass(frozen=True)
class Grounds:
    """The choices of the ground that an analysis was made with."""

    settings: Settings
    ground_mesh: str

    @classmethod
    def of(cls, chosen: Any) -> Grounds:
        return cls(ground_settings(chosen, False), getattr(chosen.ground_mesh, "name", chosen.ground_mesh) or "")


@dataclass(frozen=True, eq=False)
class Result:
    """Holds none of Blender's data, so it outlives an undo."""

    shapes: Shapes
    grounds: Grounds
    offered: Grounds  # the panel's at the time, which a script may have overruled
    stamp: Any  # of all that it was made from, but for the object's place
    stands: Array  # (frames or 1, 4, 4): the object's world matrix
    # Where reading it took a step through the scene: the take, and the signature of its keys.
    stepped: tuple[Played, str] | None

    def stands_as_before(self, owner: Any, scene: Any) -> bool:
        """A moving object can be compared only on the take's own frames."""
        is_whole = abs(clock_of(scene).to_scene(at := current_frame(scene)) - scene.frame_float) < 1e-3
        frame = 0 if len(self.stands) == 1 else self.shapes.index(at) if is_whole else None
        if frame is None:
            return True
        stand, now = self.stands[frame, :3], [row[:] for row in owner.matrix_world][:3]  # NumPy reads a Matrix slowly
        return bool(np.abs(stand - now).max() <= 1e-4 * np.abs(stand).max())


_results: dict[Key, Result] = {}


def key_of(subject: Subject) -> Key:
    return subject.owner.session_uid, subject.playing.session_uid, subject.slot


def stamp(subject: Subject, scene: Any, *, at_a_glance: bool = False) -> Any:
    return signature(subject, scene, at_a_glance=at_a_glance), physique_of(subject.owner)


def load(subject: Subject) -> Result | None:
    return _results.get(key_of(subject))


def is_current(result: Result, subject: Subject, scene: Any, *, at_a_glance: bool = False) -> bool:
    same = result.stamp == stamp(subject, scene, at_a_glance=at_a_glance)
    return same and result.stands_as_before(subject.owner, scene)


def store(key: Key, result: Result) -> None:
    _results.pop(key, None)
    _results[key] = result
    if len(_results) > _MOST_KEPT:
        del _results[next(iter(_results))]


def register(undo: ExitStack) -> None:
    add_forgetting(undo, _results.clear)
