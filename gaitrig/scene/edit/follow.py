"""Follow a Path on an armature, and the panel's choice of curve."""

# Blender declares properties as annotations.
# mypy: disable-error-code="valid-type, func-returns-value"

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import bpy
import numpy as np
from bpy.props import PointerProperty
from bpy.types import Object, PropertyGroup

from ...core.edit.following.follow import follow_steps
from ...core.edit.following.path import FloorPath
from ...core.errors import GaitRigError
from ...core.maths.progress import Steps, part
from .. import compat
from ..animation.clock import play_until, scene_range
from ..armature.subject import Subject
from ..outcome import Outcome, poor
from ..registry import add_classes, add_property
from .clips import clips_steps, write_edit
from .follow_curve import points_m

WORST = "gaitrig_off_path_m"
_LEVEL_M = 0.1


class GaitRigFollowChoices(PropertyGroup):
    curve: PointerProperty(
        type=Object,
        name="Curve",
        description="The path, from its first point to its last, as seen from above",
        poll=lambda _, one: one.type == "CURVE",
    )


def chosen_curve(context: Any) -> Any:
    """The panel's, or else the one curve that is selected; None if there is neither."""
    selected = [one for one in context.view_layer.objects.selected if one.type == "CURVE"]
    curve = context.scene.gaitrig_follow.curve
    if curve and curve.name in context.scene.objects:  # the choice keeps a deleted curve in the file
        return curve
    return selected[0] if len(selected) == 1 else None


def follow(context: Any, owner: Any, sources: Sequence[Any], curve_name: str) -> Steps[Outcome]:
    """Writes only in its last step."""
    curve = bpy.data.objects.get(curve_name) if curve_name else chosen_curve(context)
    if curve is None:
        raise GaitRigError("there is no curve to follow", "Draw one, and choose it as Curve", source=curve_name)
    points = points_m(context, curve)
    try:
        path = FloorPath.through(points)
    except GaitRigError as error:
        raise GaitRigError(error.cause, "Draw it on the floor, or scale it", source=curve.name) from None
    clips = yield from part(clips_steps(context, owner, list(dict.fromkeys(sources))), 0.0, 0.4)
    made = yield from part(follow_steps(clips, path), 0.4, 1.0)
    name = f"{compat.fitted(sources[0].name, 27)} along {compat.fitted(curve.name, 24)}"
    action = write_edit(context, owner, name, made.result)
    action[WORST], first = made.worst_m, scene_range(context.scene)[0]
    play_until(context.scene, first + made.result.motion.frames - 1)
    warnings = [note.removesuffix(".") for note in made.notes]
    if np.ptp(points[:, 2]) > _LEVEL_M:
        warnings.append("The curve is not level. It was followed as seen from above, on the clips' floor")
    frame = first + round(made.worst_s / made.result.motion.frame_time_s)
    return Outcome(
        f'Followed {made.length_m:.1f} m into action "{action.name}"; '
        f"the pelvis is at most {100 * made.worst_m:.0f} cm off, at frame {frame}",
        (*warnings, *poor(Subject.of(owner).report)),
    )


def register(undo: ExitStack) -> None:
    add_classes(undo, GaitRigFollowChoices)
    add_property(undo, bpy.types.Scene, PointerProperty(type=GaitRigFollowChoices), "gaitrig_follow")
