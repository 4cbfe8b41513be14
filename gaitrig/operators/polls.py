"""When a button is enabled, and why not."""

from __future__ import annotations

from typing import Any

import bpy

from ..scene.armature.subject import armature_of, beyond_undo, hindrance, tweak_hindrance
from .job import progress


def allowed(operator: Any, reason: str | None) -> bool:
    """The answer to `poll`. The reason shows in a disabled button's tooltip."""
    if "UNDO" in getattr(operator, "bl_options", ()):
        reason = beyond_undo(bpy.context) or reason
    if reason := "Wait for the running job, or press Esc" if progress else reason:
        operator.poll_message_set(reason)
    return not reason


class OnArmature:
    """Needs an armature that plays an action. A subclass may give `lack`, for what else it needs."""

    changes = True  # whether it writes to the armature or its action
    swaps_action = False  # whether it plays another action in place of the one that plays
    strips_do = False  # in place of an action

    @classmethod
    def lack(cls, context: Any, owner: Any) -> str | None:
        return None

    @classmethod
    def poll(cls, context: Any) -> bool:
        reason = hindrance(owner := armature_of(context), to_change=cls.changes, strips_do=cls.strips_do)
        if not reason and cls.swaps_action:
            reason = tweak_hindrance(owner)
        return allowed(cls, reason or cls.lack(context, owner))


class OutsideEditMode:
    @classmethod
    def poll(cls, context: Any) -> bool:
        return allowed(cls, "Leave Edit Mode" if context.mode.startswith("EDIT") else None)
