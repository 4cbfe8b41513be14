"""A figure's motion as the viewport shows it, for exporting, for retargeting and for the overlay."""

from __future__ import annotations

from collections.abc import Container
from typing import Any

from bpy.types import Scene

from ...core.figure.figure import Figure
from ..animation import stack
from ..armature.subject import Subject
from .actions import Keyed
from .bones import TRAVELLING
from .rig import figure_of
from .sliders import path


def shown(subject: Subject, scene: Scene) -> Keyed | None:
    """None unless it is a figure that its angles alone pose. Any other armature is read by its bones."""
    owner = subject.owner
    if not (figure := figure_of(owner)) or overriding(owner, figure, figure.index):
        return None
    return Keyed.of(owner, figure, stack.playing(subject, scene), scene)


def needs_stepping(subject: Subject, scene: Scene) -> bool:
    """Whether curves alone cannot tell what plays. Drawing must not step the scene."""
    channels = stack.playing(subject, scene)
    return isinstance(channels, stack.Stack) and channels.sheets is None


def overriding(owner: Any, figure: Figure, bones: Container[str]) -> str | None:
    """A constraint or a driver of the user's that moves one of these bones, in words."""
    moving = (joint for joint in figure.joints.values() if any(move.link in bones for move in joint.moves))
    paths = {path(name) for joint in moving for name in joint.angles}
    paths |= {f'pose.bones["{name}"].location' for name in TRAVELLING}
    for curve in owner.animation_data.drivers:
        if curve.data_path in paths and not curve.mute:
            return f"the driver on {curve.data_path}"
    for bone in owner.pose.bones:
        for one in bone.constraints:
            chain = [bone, *bone.parent_recursive][: getattr(one, "chain_count", 1) or None]
            if one.is_valid and one.influence and not one.mute and any(link.name in bones for link in chain):
                return f'constraint "{one.name}" on bone "{bone.name}"'
    return None
