"""Blender's data as the core's values, and back."""

from __future__ import annotations

from contextlib import ExitStack

import bpy  # first: where Blender is a module, blf and gpu exist only once this is imported

from . import compat
from .dynamics import dynamics_settings, force_drawing, weighing
from .edit import clip_list, warp_settings
from .figure import fields, gauges, originals
from .fix import recall, rewriting
from .gait import analysing, footfalls, freshness
from .game import clip_set
from .live import chosen_contact
from .overlay import bone_map, drawing, traces
from .registry import add_callback, add_forgetting
from .retarget import glance
from .stage import compare_settings
from .stored import origins, records, reference_poses, renames, results, setups, sidebar


def register(undo: ExitStack) -> None:
    for modules in (
        (records, results, setups, sidebar, origins, traces, drawing, fields, gauges, footfalls, freshness, analysing),
        (
            reference_poses,
            compare_settings,
            clip_list,
            clip_set,
            warp_settings,
            dynamics_settings,
            weighing,
            force_drawing,
            glance,
            bone_map,
            chosen_contact,
        ),
    ):
        for module in modules:
            module.register(undo)
    add_callback(undo, bpy.app.handlers.load_post, bpy.app.handlers.persistent(compat.drop_doubled_properties))
    add_callback(undo, bpy.app.handlers.load_post, bpy.app.handlers.persistent(renames.follow_renames))
    add_forgetting(undo, recall.forget)
    add_forgetting(undo, rewriting.forget)
    add_forgetting(undo, originals.forget)
