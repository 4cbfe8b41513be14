"""What shapes an analysis besides the armature's keys: its pose, constraints, drivers, parents, and the ground."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Iterator
from typing import Any

import bpy
import numpy as np

from .. import compat
from ..animation.channels import rotation_name
from ..animation.clock import clips_in, playing_tracks
from ..animation.fingerprints import settings_of

_UNSEEN = {"name", "use_pin", "select"}


def of_objects(owner: Any, ground: Any, of_action: Callable[[Any, int], Any]) -> list[Any]:
    """The same on every frame, since an animated value is left to its keys or its driver."""
    objects, facts = [owner, *([ground] if ground else [])], []
    for one in objects:
        objects += [other for other in dict.fromkeys(_leaders(one)) if other and other not in objects]
    for one in objects:
        data = one.animation_data
        strips = [strip for track in playing_tracks(data) for strip in clips_in(track.strips)] if data else []
        users = [user for user in (data, *strips) if user and user.action]
        drivers = [curve for curve in data.drivers if not curve.mute] if data else []
        curves = [curve for user in users for curve in compat.curves(user.action, compat.slot_of(user))]
        moved = {(curve.data_path, curve.array_index) for curve in (*curves, *drivers)}
        # Alone, an armature walks the same wherever it stands.
        parts = [*([one] if len(objects) > 1 else []), *(one.pose.bones if one.pose else ())]
        facts += [
            [_still(part, moved) for part in parts],
            [_of_constraint(own, moved) for own in _constraints(one)],
            [_of_driver(curve, moved) for curve in drivers],
            [(strip.frame_start, strip.frame_end, _of_blending(strip)) for strip in strips],
            [of_action(user.action, compat.slot_of(user)) for user in users if one != owner],
            one.parent and (one.parent_type, one.parent_bone, [row[:] for row in one.matrix_parent_inverse]),
            _of_shape(one) if one == ground or one.type == "CURVE" else None,
        ]
    return facts


def _constraints(one: Any) -> list[Any]:
    return [own for part in (one, *(one.pose.bones if one.pose else ())) for own in part.constraints]


def _leaders(one: Any) -> Iterator[Any]:
    yield one.parent
    for own in _constraints(one):
        yield from (getattr(own, name, None) for name in ("target", "pole_target", "space_object"))
        yield from (row.target for row in getattr(own, "targets", ()))
    for curve in one.animation_data.drivers if one.animation_data else ():
        targets = (target.id for variable in curve.driver.variables for target in variable.targets)
        yield from (block for block in targets if isinstance(block, bpy.types.Object))


def _still(part: Any, moved: set[tuple[str, int]]) -> list[Any]:
    stem = "" if part == part.id_data else f"{part.path_from_id()}."
    names = ("location", rotation_name(part), "scale")
    values = ((stem + name, index, one) for name in names for index, one in enumerate(getattr(part, name)))
    return [round(one, 5) + 0 for path, index, one in values if (path, index) not in moved]


def _of_constraint(own: Any, moved: set[tuple[str, int]]) -> list[Any]:
    stem = own.path_from_id()
    animated = {name for name in own.bl_rna.properties.keys() if (f"{stem}.{name}", 0) in moved}  # noqa: SIM118
    return settings_of(own, _UNSEEN | animated | ({"mute", "enabled"} if {"mute", "enabled"} & animated else set()))


def _of_driver(curve: Any, moved: set[tuple[str, int]]) -> list[Any]:
    driver = curve.driver
    facts = [curve.data_path, curve.array_index, driver.type, driver.expression]
    facts += [[key.co[:] for key in curve.keyframe_points], [settings_of(one) for one in curve.modifiers]]
    for variable in driver.variables:
        for target in variable.targets:
            facts += [variable.type, target.data_path, target.bone_target, target.transform_type]
            if target.id == curve.id_data and target.data_path.endswith('"]') and (target.data_path, 0) not in moved:
                facts.append(_number(target.id, target.data_path))  # a switch, such as Rigify's between IK and FK
    return facts


def _number(block: Any, path: str) -> float | None:
    try:
        return float(block.path_resolve(path))
    except (ValueError, TypeError):
        return None


def _of_blending(strip: Any) -> list[Any]:
    keyed = [key.co[:] for curve in strip.fcurves for key in curve.keyframe_points]
    return [strip.blend_in, strip.blend_out, strip.extrapolation, strip.use_animated_influence, keyed]


def _of_shape(one: Any) -> Any:
    if one.type == "CURVE":
        return [point.co[:] for spline in one.data.splines for point in (*spline.points, *spline.bezier_points)]
    if one.type != "MESH":
        return None
    points = np.empty(3 * len(one.data.vertices), np.float32)
    one.data.vertices.foreach_get("co", points)
    return zlib.crc32(points.data), [(own.type, own.show_viewport) for own in one.modifiers]
