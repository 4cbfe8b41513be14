"""Each listed clip's slider, and its keys."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...core.maths.rotations import Array
from .. import compat
from ..animation import keys

MOST = 100.0
_PATH = "gaitrig_edit.clips[{}].weight"
_ANY_ROW = re.compile(r"gaitrig_edit\.clips\[(\d+)\]\.weight")


def weights_at(scene: Any, frames: Array) -> Array:
    """(frames, listed clips), or one row while no slider is keyed."""
    rows = [(number, row.weight) for number, row in enumerate(scene.gaitrig_edit.clips) if row.action]
    curves = {number: curve for number, curve in _curves(scene) if keys.plays(curve)}
    keyed = any(number in curves for number, _ in rows)
    weights = np.tile([weight for _, weight in rows], (len(frames) if keyed else 1, 1))
    for column, (number, _) in zip(weights.T, rows):
        if number in curves:
            column[:] = [curves[number].evaluate(frame) for frame in frames.tolist()]
    return np.clip(weights, 0, MOST)


def keep_keys(scene: Any, old_rows: Sequence[int]) -> None:
    """Keys go by a row's number, so they must follow the list's changes. `old_rows` are the new rows' old numbers."""
    for number, curve in _curves(scene):
        if number in old_rows:
            curve.data_path = _PATH.format(old_rows.index(number))
        else:
            compat.remove_curve(scene.animation_data.action, compat.slot_of(scene.animation_data), curve)


def _curves(scene: Any) -> list[tuple[int, Any]]:
    data = scene.animation_data
    curves = compat.curves(data.action, compat.slot_of(data)) if data and data.action else []
    return [(int(found[1]), curve) for curve in curves if (found := _ANY_ROW.fullmatch(curve.data_path))]
