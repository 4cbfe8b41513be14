"""Versions as the stage's entries, and the names of their colours."""

from __future__ import annotations

from typing import Any

from ...core.errors import GaitRigError
from ...core.report.comparison.versions import MOST, Version
from ..stage import Entry
from ..stage.props import COLOURS


def entry_of(version: Version, character: Any = None) -> Entry:
    return Entry(version.label, version.motion, version.analysis, version.figure, character)


def colours(count: int) -> dict[str, str]:
    """The first ones' names, with their values in CSS."""
    return {
        name: "#" + bytes(round(255 * part ** (1 / 2.2)) for part in colour).hex()
        for name, colour in list(COLOURS.items())[:count]
    }


def check_count(count: int, what: str, remedy: str) -> None:
    if not 2 <= count <= MOST:
        raise GaitRigError(
            f"a comparison takes 2 to {MOST} {what}, and there {'is' if count == 1 else 'are'} {count}", remedy
        )
