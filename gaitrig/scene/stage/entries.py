"""What is compared, and how it is shown."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from bpy.types import Object

from ...core.anim.motion import Motion
from ...core.figure.figure import Figure
from ...core.gait.analysis import Analysis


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
