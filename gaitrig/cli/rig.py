"""The file that `--onto` names."""

from __future__ import annotations

from dataclasses import replace

from ..core.formats import bvh_rig
from ..core.formats.bvh import Take
from ..core.formats.takes import is_packed, read_take
from .reading import check_not_markers


def read_rig(path: str, unit_m: float | None, up: str | None, encoding: str | None = None) -> Take:
    """Where the up axis is a guess, the warning names the flag that sets it."""
    check_not_markers(path)
    if is_packed(path):
        return read_take(path, unit_m=unit_m, up=up, skip_frames=0)
    take = bvh_rig.read_rig(path, unit_m=unit_m, up=up, encoding=encoding)
    warnings = (f"{one[:-1]}; see --onto-up." if one == bvh_rig.UP_IS_A_GUESS else one for one in take.warnings)
    return replace(take, warnings=tuple(warnings))
