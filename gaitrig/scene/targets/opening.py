"""Which kind of rig an armature is."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from bpy.types import Scene

from ...core.body.mapping import map_body
from ...core.errors import BodyError, GaitRigError
from .fk import open_fk
from .rest import Rest
from .target import Target


def open_target(owner: Any, scene: Scene, controls: Mapping[str, str] | None = None) -> Target:
    """The armature `owner`, ready to take a motion. Changes nothing.

    `controls` maps some of CONTROL_ROLES to bone names, for an IK rig that is not Rigify's.
    """
    try:
        rest = Rest.of(owner, scene)
        try:
            parts = map_body(rest.motion)
        except BodyError:
            parts = None
        return open_fk(rest, parts)
    except GaitRigError as error:
        raise error.within(owner.name) from None
