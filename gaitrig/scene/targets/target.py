"""An armature as the core sees it, with the way back to its channels."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from ...core.anim.motion import Motion
from ...core.body.parts import BodyMap
from .rest import Rest
from .tracks import Track

CONTROL_ROLES = ("torso", "left_foot", "left_toe", "left_pole", "right_foot", "right_toe", "right_pole")


@dataclass(frozen=True, eq=False, kw_only=True)
class Target:
    """Holds Blender's data, so it must not outlive an undo."""

    kind: str  # "fk", "rigify" or "ik"
    rest: Rest
    motion: Motion  # one frame of the rest pose, in the world; joint 0 is the object
    parts: BodyMap | None  # None: the skeleton does not show which joint is which
    root: int | None  # the bone for root motion; None: the object
    groups: tuple[tuple[str, ...], ...]  # for each joint
    tracks: Callable[[Motion], Iterable[Track]]  # the values of the bones' channels that play a motion
    posable: tuple[str, ...]  # the bones that must be at rest wherever no track moves them
    warnings: tuple[str, ...] = ()  # for the user

    def skin_groups(self, joint: int) -> list[str]:
        """The names of the vertex groups that follow the joint."""
        return list(self.groups[joint])
