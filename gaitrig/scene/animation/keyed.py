"""An action's curves, if they are fit to be read as the armature's motion."""

from __future__ import annotations

from typing import Any

from ...core.errors import GaitRigError
from ..armature.subject import Subject
from ..stored import records
from . import bone_names
from .channels import Channels


def keyed_channels(subject: Subject, action: Any, scene: Any) -> Channels:
    records.check_version(subject.original)
    channels = subject.channels(action, scene)
    if not channels.curves:
        remedy = "Choose another action or slot in the Action Editor"
        raise GaitRigError(f'action "{action.name}" has no keys for it', remedy, source=subject.owner.name)
    _check_bones(subject, action, channels)
    return channels


def _check_bones(subject: Subject, action: Any, channels: Channels) -> None:
    """Keys for bones that are not there would be read as a pose that stands still."""
    owner, keyed = subject.owner, bone_names.in_paths(path for path, _ in channels.curves)
    if keyed and not any(name in owner.pose.bones for name in keyed):
        cause = f'action "{action.name}" moves none of its bones, but others such as "{min(keyed)}"'
        raise GaitRigError(cause, "Play it on the armature that it was made for, and Retarget", source=owner.name)
