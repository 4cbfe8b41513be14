"""What the clips animate that an edit does not carry, so that the user is told."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import compat
from ..armature.actors import actor_of

_STILL = 0.01
_NAMED = 3


def left_out(scene: Any, owner: Any, sources: Sequence[Any]) -> tuple[str, ...]:
    """A warning if channels move in the armature's own clips, and not in the action that it now plays."""
    data, lost = owner.animation_data, set()
    for source in set(sources) - {data.action}:
        actor, slot = actor_of(scene, owner, source)
        if actor == owner:
            lost |= {path for path in _moving(source, slot, _STILL) if not _is_carried(owner, path)}
    if not lost or not (lost := lost - _moving(data.action, compat.slot_of(data), 0.0)):
        return ()
    names = ", ".join(sorted(lost)[:_NAMED]) + f" and {len(lost) - _NAMED} more" * (len(lost) > _NAMED)
    return (f"The new action does not animate {names}. Key that again on it",)


def _moving(action: Any, slot: int, least: float) -> set[str]:
    found = set()
    for curve in compat.curves(action, slot):
        points = np.empty((len(curve.keyframe_points), 2), np.float32)
        curve.keyframe_points.foreach_get("co", points.ravel())
        if len(points) and np.ptp(points[:, 1]) > least:
            found.add(curve.data_path)
    return found


def _is_carried(owner: Any, path: str) -> bool:
    """Places, turns and a figure's angles are, though perhaps on another channel."""
    is_angle = path.startswith("[") and "gaitrig_figure" in owner.data
    return is_angle or path.rpartition(".")[2].removeprefix("delta_").startswith(("location", "rotation_"))
