"""The buttons. Each reads its properties, calls the scene layer and reports. docs/scripting.md lists them."""

from __future__ import annotations

from contextlib import ExitStack

from . import (
    character,
    compare,
    dragging,
    dynamics,
    edit,
    exporting,
    feet,
    figure,
    figure_motion,
    figure_pose,
    gait,
    game,
    importing,
    job,
    reduce,
    reference,
    warp,
)


def register(undo: ExitStack) -> None:
    for module in (importing, character, reference, feet, compare, exporting, reduce, edit, warp, gait, dynamics):
        module.register(undo)
    for module in (
        dragging,
        game,
        figure,
        figure_pose,
        figure_motion,
        job,
    ):  # a running job is stopped before its class goes
        module.register(undo)
