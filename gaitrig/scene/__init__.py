"""Blender's data as the core's values, and back."""

from __future__ import annotations

from contextlib import ExitStack

import bpy  # first: where Blender is a module, blf and gpu exist only once this is imported

from . import compat, origins, overlay, recall, records, renames, results, setups, sidebar
from .comparing import choices as compare_choices
from .edit import choices as edit_choices
from .edit import warp_choices
from .figure import drawing, fields, originals
from .gait import choices, freshness, kept
from .registry import add_callback, add_forgetting
from .weight import choices as weight_choices
from .weight import drawing as weight_drawing
from .weight import following


def register(undo: ExitStack) -> None:
    for module in (
        records,
        results,
        setups,
        sidebar,
        overlay,
        fields,
        drawing,
        choices,
        freshness,
        kept,
        compare_choices,
    ):
        module.register(undo)
    add_callback(undo, bpy.app.handlers.load_post, bpy.app.handlers.persistent(compat.drop_doubled_properties))
    add_callback(undo, bpy.app.handlers.load_post, bpy.app.handlers.persistent(renames.follow_renames))
    add_forgetting(undo, recall.forget)
    add_forgetting(undo, originals.forget)
    edit_choices.register(undo)
    warp_choices.register(undo)
    for module in (origins, weight_choices, following, weight_drawing):
        module.register(undo)
