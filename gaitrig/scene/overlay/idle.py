"""Work for a timer: in slices, so that the interface stays alive."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

import bpy

from ...core.maths.progress import Steps
from ..armature.subject import Subject, armature_of, hindrance
from ..redraw import redraw

SETTLE_S = 0.25
_SLICE_S = 0.03


def work_a_moment(work: list[Steps[None]], start: Callable[[Subject], Steps[None]]) -> float | None:
    """Go on with `work`, or `start` on the active armature. Returns the time until it wants to go on."""
    manager: Any = bpy.context.window_manager
    running = [operator.bl_idname for window in manager.windows for operator in window.modal_operators]
    if any(name.startswith(("TRANSFORM_OT", "GAITRIG_OT")) for name in running):
        return SETTLE_S
    if not work:
        owner = armature_of(bpy.context)
        if hindrance(owner, to_change=False):
            return None
        work.append(start(Subject.of(owner)))
    steps, until = work.pop(), time.perf_counter() + _SLICE_S
    for _ in steps:
        if time.perf_counter() > until:
            work.append(steps)
            return 0.01
    redraw()
    return None
