"""Blender's data as the core's values, and back."""

from __future__ import annotations

from contextlib import ExitStack

from . import options, overlay, records


def register(undo: ExitStack) -> None:
    for module in (records, options, overlay):
        module.register(undo)
