"""The dynamics of what plays: working them out, keeping them in memory, and keeping them up to date while shown.

Each job reads Blender's data only before its first pause. Drawing never waits for one.
"""

from __future__ import annotations

from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Any

import bpy
import numpy as np
from bpy.app.handlers import persistent

from ...core.body.parts import only_people
from ...core.correct.settings import Settings
from ...core.errors import GaitRigError
from ...core.maths.progress import Steps, part
from ...core.maths.rotations import Array, norm
from ...core.study import study_motion_steps
from ..adapters import Played, adapter_of
from ..animation.timing import clock_of, current_frame
from ..armature import placement
from ..armature.playing import left_out, played_channels
from ..armature.subject import Subject
from ..fix import contacts
from ..fix.options import ground_settings
from ..gait.freshness import signature
from ..outcome import Outcome
from ..overlay.traces import SETTLE_S, work_a_moment
from ..registry import add_callback, add_forgetting, cancel_timer
from .dynamics_settings import physique_of, sized_kg
from .force_shapes import ForceShapes, rounded

_MOST_KEPT = 4
Key = tuple[int, int, int]
_MOST_STRETCH = 0.05
_BY_HAND = "press Analyse Dynamics"
_work: list[Steps[None]] = []
_tried: dict[Any, str] = {}  # the last attempt that is over, and what went wrong in it
_moves = 0  # counts the times that any object was moved


@dataclass(frozen=True)
class Grounds:
    """The choices of the ground that an analysis was made with."""

    settings: Settings
    ground_mesh: str

    @classmethod
    def of(cls, chosen: Any) -> Grounds:
        return cls(ground_settings(chosen, False), getattr(chosen.ground_mesh, "name", chosen.ground_mesh) or "")


@dataclass(frozen=True, eq=False)
class Weighed:
    """Holds none of Blender's data, so it outlives an undo."""

    shapes: ForceShapes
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


_results: dict[Key, Weighed] = {}


def key_of(subject: Subject) -> Key:
    return subject.owner.session_uid, subject.playing.session_uid, subject.slot


def stamp(subject: Subject, scene: Any, *, at_a_glance: bool = False) -> Any:
    return signature(subject, scene, at_a_glance=at_a_glance), physique_of(subject.owner)


def load(subject: Subject) -> Weighed | None:
    return _results.get(key_of(subject))


def is_current(result: Weighed, subject: Subject, scene: Any, *, at_a_glance: bool = False) -> bool:
    same = result.stamp == stamp(subject, scene, at_a_glance=at_a_glance)
    return same and result.stands_as_before(subject.owner, scene)


def store(key: Key, result: Weighed) -> None:
    _results.pop(key, None)
    _results[key] = result
    if len(_results) > _MOST_KEPT:
        del _results[next(iter(_results))]


def analyse(context: Any, owner: Any, chosen: Any) -> Steps[Outcome]:
    """Steps through the scene if it must, and switches the drawing on."""
    subject, grounds, scene = Subject.of(owner), Grounds.of(chosen), context.scene
    take = adapter_of(owner).played(context, grounds.ground_mesh, "world")
    shapes = yield from _weigh(subject, scene, take, grounds, _stands(subject, scene))
    scene.gaitrig_weight.show = True
    found = f"{off_balance_words(shapes)}, at {rounded(shapes.loads.mass_kg)} kg"
    return Outcome(found, left_out(owner, take.motion, take.character.parts))


def follow(context: Any, subject: Subject) -> Steps[None]:
    """The same, where it takes no stepping through the scene: that would drop unkeyed poses."""
    last, scene = load(subject), context.scene
    offered = Grounds.of(scene.gaitrig)
    grounds = last.grounds if last and last.offered == offered else offered
    if take := adapter_of(subject.owner).at_a_glance(context, grounds.ground_mesh):
        yield from _weigh(subject, scene, take, grounds, _stands(subject, scene))
    elif last and last.stepped and last.stands_as_before(subject.owner, scene):
        take, of_keys = last.stepped
        if of_keys == signature(subject, scene, with_edits=False):
            yield from _weigh(subject, scene, take, grounds, last.stands)


def off_balance_words(shapes: ForceShapes) -> str:
    return f"{shapes.off_count or 'None'} of {shapes.span.count} frames off balance"


def _stands(subject: Subject, scene: Any) -> Array:
    stands = placement.matrices(subject.owner, played_channels(subject, scene), scene)[0]
    if np.ptp(scales := norm(stands[:, :3, :3].swapaxes(1, 2))) > _MOST_STRETCH * scales.max():
        remedy = "Give it one scale for all axes and frames"
        raise GaitRigError("the object's scale is uneven or changes", remedy, source=subject.owner.name)
    return stands if np.ptp(stands, axis=0).any() else stands[:1]


def _weigh(subject: Subject, scene: Any, take: Played, grounds: Grounds, stands: Array) -> Steps[ForceShapes]:
    key, name, stamped = key_of(subject), subject.owner.name, stamp(subject, scene)
    stepped = (take, signature(subject, scene, at_a_glance=True, with_edits=False)) if take.is_stepped else None
    physique, edits = physique_of(subject.owner), contacts.edits(subject.record, take.span)
    settings, offered = replace(grounds.settings, cyclic=take.is_cyclic or None), Grounds.of(scene.gaitrig)
    yield 0.2
    try:
        steps = study_motion_steps(take.motion, settings, edits, character=take.character, physique=physique)
        study = yield from part(steps, 0.2, 0.95)
        if study.animal:
            raise only_people("working out forces", len(study.animal.legs))
    except GaitRigError as error:
        raise error.within(name) from None
    shapes = ForceShapes.of(take.span, take.motion, study)
    if not physique.mass_kg:
        sized_kg[key[0]] = shapes.loads.mass_kg
    store(key, Weighed(shapes, grounds, offered, stamped, stands, stepped))
    return shapes


@dataclass(frozen=True, eq=False)
class State:
    shapes: ForceShapes | None
    notice: str = ""  # why they are missing or out of date
    is_waiting: bool = False  # for the timer, not for the user


def state(subject: Subject, scene: Any) -> State:
    """If the dynamics are shown, and missing or out of date, a timer sees to it."""
    result, is_shown = load(subject), scene.gaitrig_weight.show
    if result and is_current(result, subject, scene, at_a_glance=True):
        return State(result.shapes)
    shapes = result.shapes if result else None
    problem = _tried.get(_attempt(subject, scene)) if is_shown else ""
    if problem is None:
        if not bpy.app.timers.is_registered(refresh):
            bpy.app.timers.register(refresh, first_interval=SETTLE_S)
        return State(shapes, "Updating…", True)
    by_hand = f"Out of date: {_BY_HAND}" if shapes else f"For this rig, {_BY_HAND}" * is_shown
    return State(shapes, problem or by_hand)


def refresh() -> float | None:
    """Work for a moment on the active armature. Returns the time until it wants to go on."""
    return work_a_moment(_work, _follow)


def _attempt(subject: Subject, scene: Any) -> Any:
    return key_of(subject), stamp(subject, scene, at_a_glance=True), _moves


def _follow(subject: Subject) -> Steps[None]:
    scene, result, problem = bpy.context.scene, load(subject), ""
    if result and is_current(result, subject, scene):
        return
    attempt = _attempt(subject, scene)
    try:
        yield from follow(bpy.context, subject)
    except GaitRigError as error:
        problem = str(error)
    finally:  # whatever went wrong, drawing must not ask for it again and again
        _tried.clear()
        _tried[attempt] = problem


@persistent
def _count(scene: Any, depsgraph: Any) -> None:
    global _moves
    if _tried or _work:
        _moves += any(update.is_updated_transform for update in depsgraph.updates)


def _forget() -> None:
    _work.clear()
    _tried.clear()
    cancel_timer(refresh)


def register(undo: ExitStack) -> None:
    add_forgetting(undo, _results.clear)
    add_callback(undo, bpy.app.handlers.depsgraph_update_post, _count)
    add_forgetting(undo, _forget, at_undo=True)
