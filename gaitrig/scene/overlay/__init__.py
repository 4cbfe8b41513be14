"""Contacts, drawn in the viewport and the timeline."""

from __future__ import annotations

from contextlib import ExitStack

from . import drawing, traces


def register(undo: ExitStack) -> None:
    traces.register(undo)
    drawing.register(undo)
