"""Blender's data as the core's values, and back."""

from __future__ import annotations

from contextlib import ExitStack

import bpy  # first: where Blender is a module, blf and gpu exist only once this is imported

from . import compat, overlay
from .comparing import compare_settings as compare_choices
from .dynamics import dynamics_settings as weight_choices
from .dynamics import following
from .dynamics import force_drawing as weight_drawing
from .edit import clip_list as edit_choices
from .edit import warp_choices
from .figure import fields, gauge_drawing, originals
from .fix import recall
from .gait import freshness, gait_settings, stored_gait
from .registry import add_callback, add_forgetting
from .stored import origins, records, renames, results, setups, sidebar


def register(undo: ExitStack) -> None:
    for module in (
        records,
        results,
        setups,
        sidebar,
        overlay,
        fields,
        gauge_drawing,
        gait_settings,
        freshness,
        stored_gait,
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
