"""Keeping the weight up to date while it is shown. Drawing never waits for it."""

from __future__ import annotations

from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import bpy
from bpy.app.handlers import persistent

from ...core.errors import GaitRigError
from ...core.maths.progress import Steps
from ..armature.subject import Subject
from ..overlay.idle import SETTLE_S, work_a_moment
from ..registry import add_callback, add_forgetting, cancel_timer
from . import cache, weighing
from .force_shapes import Shapes

_BY_HAND = "press Analyse Weight"


@dataclass(frozen=True, eq=False)
class State:
    shapes: Shapes | None
    notice: str = ""  # why they are missing or out of date
    is_waiting: bool = False  # for the timer, not for the user


_work: list[Steps[None]] = []
_tried: dict[Any, str] = {}  # the last attempt that is over, and what went wrong in it
_moves = 0  # counts the times that any object was moved


def state(subject: Subject, scene: Any) -> State:
    """If the weight is shown, and missing or out of date, a timer sees to it."""
    result, is_shown = cache.load(subject), scene.gaitrig_weight.show
    if result and cache.is_current(result, subject, scene, at_a_glance=True):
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
    return cache.key_of(subject), cache.stamp(subject, scene, at_a_glance=True), _moves


def _follow(subject: Subject) -> Steps[None]:
    scene, result, problem = bpy.context.scene, cache.load(subject), ""
    if result and cache.is_current(result, subject, scene):
        return
    attempt = _attempt(subject, scene)
    try:
        yield from weighing.follow(bpy.context, subject)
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
    cache.register(undo)
    add_callback(undo, bpy.app.handlers.depsgraph_update_post, _count)
    add_forgetting(undo, _forget, at_undo=True)
