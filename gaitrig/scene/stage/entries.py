"""What is compared, and how it is shown."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

from bpy.types import Object

from ...core.anim.motion import Motion
from ...core.errors import GaitRigError
from ...core.figure.figure import Figure
from ...core.gait.analysis import Analysis
from ...core.report.comparison.versions import MOST, Version
from .props import COLOURS


@dataclass(frozen=True, eq=False)
class Entry:
    label: str
    motion: Motion  # in the world
    analysis: Analysis
    figure: Figure | None = None  # if the motion is on its skeleton
    character: Object | None = None  # the armature whose skinned meshes are copied


@dataclass(frozen=True)
class Look:
    layout: Literal["side", "overlap"] = "side"
    body: Literal["skinned", "skeleton"] = "skinned"
    labels: bool = True
    close_up: bool = True
    marks: bool = True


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
