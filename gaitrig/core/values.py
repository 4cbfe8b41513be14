"""Checks of what a program hands to the library."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from .errors import GaitRigError


def check_choice(name: str, value: Any, choices: Sequence[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise GaitRigError(f"there is no {name} {value!r}", f"Choose one of {', '.join(choices)}")


def check_flags(owner: object, *names: str) -> None:
    """Any text would count as true, "no" included."""
    for name in names:
        if (value := getattr(owner, name)) not in (True, False):
            raise GaitRigError(f"{name} is {value!r}", "Give True or False")


def is_finite(value: Any) -> bool:
    try:
        return math.isfinite(value)
    except (TypeError, OverflowError):
        return False


def is_within(value: Any, least: float, most: float) -> bool:
    return is_finite(value) and least <= value <= most


def is_count(value: Any) -> bool:
    return hasattr(value, "__index__") and is_within(value, 0, math.inf)


def check_point(name: str, value: Any) -> None:
    try:
        is_point = len(value) == 3 and all(is_within(part, -1e15, 1e15) for part in value)
    except TypeError:
        is_point = False
    if not is_point:
        raise GaitRigError(f"{name} is {value!r}", "Give three numbers: X, Y and Z in metres")
