"""The GaitRig tab of the 3D view's sidebar. Layout only."""

from __future__ import annotations

from contextlib import ExitStack

from ..scene.registry import add_classes
from . import character, compare, contacts, dynamics, edit, figure, fix, gait, game, start, warp


def register(undo: ExitStack) -> None:
    """Blender shows them in this order: the five steps of the job, and then the rest, folded."""
    add_classes(undo, compare.GAITRIG_PT_comparison, start.GAITRIG_PT_import, start.GAITRIG_PT_import_notes)
    character.register(undo)
    contacts.register_menus(undo)
    add_classes(undo, contacts.GAITRIG_UL_contacts, contacts.GAITRIG_PT_contacts)
    add_classes(undo, fix.GAITRIG_PT_fix, fix.GAITRIG_PT_fix_options)
    add_classes(undo, compare.GAITRIG_PT_compare, compare.GAITRIG_PT_more_figures, compare.GAITRIG_PT_compare_options)
    add_classes(undo, fix.GAITRIG_PT_take, contacts.GAITRIG_PT_overlay, fix.GAITRIG_PT_keys)
    edit.register(undo)
    warp.register(undo)
    add_classes(undo, edit.GAITRIG_PT_blend, edit.GAITRIG_PT_follow, game.GAITRIG_UL_game_clips, game.GAITRIG_PT_game)
    add_classes(undo, gait.GAITRIG_PT_gait, dynamics.GAITRIG_PT_weight)
    figure.register(undo)
