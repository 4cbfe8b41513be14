"""Errors that are the user's to fix. Their text is shown as it is, with no traceback."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from typing import Any

_UNSHOWABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_ENDLESS_WORD = re.compile(r"([^\s/\\]{255})[^\s/\\]+")


class GaitRigError(Exception):
    """Says what is wrong, where, and what to do about it."""

    def __init__(self, cause: str, remedy: str, *, source: str = "", place: str = "") -> None:
        super().__init__(cause, remedy)
        self.cause, self.remedy, self.source, self.place = cause, remedy, source, place

    def __str__(self) -> str:
        where = ", ".join(part for part in (self.source, self.place) if part)
        text = f"{where + ': ' if where else ''}{self.cause}. {self.remedy}."
        # It may quote a damaged file, and must stay one line that any interface can show.
        return _UNSHOWABLE.sub(lambda found: ascii(found[0])[1:-1], _ENDLESS_WORD.sub(r"\1...", text))

    def within(self, source: str) -> GaitRigError:
        """Name the file or object, unless the error already names one."""
        self.source = self.source or source
        return self


class FormatError(GaitRigError):
    """A file cannot be read or written."""


class NoMotionError(FormatError):
    """A file is sound, but holds other data, so a folder run passes over it."""


class BodyError(GaitRigError):
    """A skeleton is not the biped that the job needs."""


class NoBipedError(BodyError):
    """No biped was found in a skeleton, so naming its bones may help."""


def check_choice(name: str, value: Any, choices: Sequence[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise GaitRigError(f"there is no {name} {value!r}", f"Choose one of {', '.join(choices)}")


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
