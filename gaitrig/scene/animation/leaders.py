"""The objects that an object follows: by its parent, its constraints and its drivers."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import bpy


def with_leaders(objects: Iterable[Any], *, even_muted: bool = False) -> list[Any]:
    """These, then those that they follow, however indirectly."""
    found = list(objects)
    for one in found:
        found += [other for other in dict.fromkeys(_leaders(one, even_muted)) if other and other not in found]
    return found


def constraints_of(one: Any) -> list[Any]:
    """With those of its bones."""
    return [own for part in (one, *(one.pose.bones if one.pose else ())) for own in part.constraints]


def _leaders(one: Any, even_muted: bool) -> Iterator[Any]:
    yield one.parent
    for own in (own for own in constraints_of(one) if even_muted or not own.mute):
        yield from (getattr(own, name, None) for name in ("target", "pole_target", "space_object"))
        yield from (row.target for row in getattr(own, "targets", ()))
    for curve in one.animation_data.drivers if one.animation_data else ():
        targets = (target.id for variable in curve.driver.variables for target in variable.targets)
        yield from (block for block in targets if isinstance(block, bpy.types.Object))
