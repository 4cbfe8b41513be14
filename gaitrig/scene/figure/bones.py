"""The figure's bones, at rest in its bind pose."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Vector

from ...core.anim.kinematics import pose
from ...core.anim.motion import Motion
from ...core.body.parts import SIDES
from ...core.figure.anatomy import NECK, TRUNK, Link, link_name
from ...core.figure.figure import Figure
from ...core.maths.rotations import (
    UP,
    Array,
    cross,
    from_matrix,
    inverse,
    multiply,
    norm,
    reject,
    rotate,
    to_matrix,
    unit,
)
from ..targets.rooting import edit_mode

TRAVELLING = ("root", "pelvis")  # their axes are the figure's, so their locations read as X, Y and Z
_BACK = np.array([0.0, 1.0, 0.0])
_PIVOT_SHARE = 0.015  # of the height: the length of a pivot's bone
_LEAST_M = 1e-4  # Blender drops a bone that has no length


def axes_of(link: Link) -> Array:
    """The bone's axes in the zero pose: Y along it, and Z forwards or else up."""
    way = link.tail_m - link.head_m
    way = _BACK if link.name in TRAVELLING or norm(way) < _LEAST_M else unit(way)
    front = unit(reject(UP if abs(way[1]) > 0.7 else -_BACK, way))
    return from_matrix(np.column_stack([cross(way, front), way, front]))


def own_rotations(bone: Any, figure: Figure, motion: Motion) -> Array:
    """Those that the bone's channels have in this motion of the figure. They count from the bind pose."""
    links, rest = {link.name: link for link in figure.links}, bone.matrix_local
    rotations = multiply(motion.rotations[:, figure.index[bone.name]], axes_of(links[bone.name]))
    if not bone.parent or bone.parent.name not in links:
        return multiply(inverse(axes_of(links[bone.name])), rotations)
    bound = np.array((bone.parent.matrix_local.inverted() @ rest).to_quaternion())
    return multiply(inverse(multiply(axes_of(links[bone.parent.name]), bound)), rotations)


def length_m(link: Link) -> float:
    return max(float(norm(link.tail_m - link.head_m)), 10 * _LEAST_M)


def pivots(figure: Figure) -> list[Link]:
    """The heel, the ball and the toe's end, each pointing up from the sole."""
    found = []
    for side, foot in zip(SIDES, figure.feet):
        points = (("heel", "foot", foot.heel_m), ("ball", "foot", foot.ball_m), ("toe_end", "toes", foot.tip_m))
        for name, parent, head_m in points:
            tail_m = head_m + UP * _PIVOT_SHARE * figure.design.height_m
            found.append(Link(link_name(side, f"{name}_pivot"), link_name(side, parent), head_m, tail_m))
    return found


def lay(context: Any, owner: Any, figure: Figure, unit_m: float) -> None:
    """Add the bones that are missing and move the others. Bones of the user's own stay as they are."""
    armature, added = owner.data, []
    lengths = {bone.name: bone.length for bone in armature.bones}
    with _unmirrored(armature), edit_mode(context, owner):
        for link, head_m, tail_m, front in _laid(figure):
            if link.name not in armature.edit_bones:
                added.append(link.name)
                armature.edit_bones.new(link.name).use_deform = link.name in figure.index and link.name != "root"
            bone = armature.edit_bones[link.name]
            bone.use_connect, bone.parent = False, armature.edit_bones.get(link.parent) or bone.parent
            bone.head, bone.tail = head_m / unit_m, tail_m / unit_m
            bone.align_roll(Vector(front.tolist()))
    for name in added:
        group = _group(name)
        (armature.collections_all.get(group) or armature.collections.new(group)).assign(armature.bones[name])
        owner.pose.bones[name].lock_location = (name not in TRAVELLING,) * 3
    for child in bpy.data.objects:  # Blender hangs an object from the bone's tail, but it belongs with the joint
        if child.parent_type == "BONE" and child.parent and child.parent.data == armature:
            _keep_at_head(child, lengths)


def name_again(owner: Any, figure: Figure, unit_m: float) -> None:
    """Give renamed bones their names back, so that their keys and skin do not stay behind on a second skeleton."""
    bones, laid = owner.data.bones, list(_laid(figure))
    known = {link.name for link, *_ in laid}
    for link, head_m, tail_m, _ in (one for one in laid if one[0].name not in bones):
        for bone in (one for one in bones if one.name not in known):
            if np.abs(np.array([bone.head_local, bone.tail_local]) * unit_m - [head_m, tail_m]).max() < _LEAST_M:
                bone.name = link.name
                break


def _laid(figure: Figure) -> Iterator[tuple[Link, Array, Array, Array]]:
    """Each bone with its head, its tail and its Z axis."""
    rotations, places_m = _bound(figure)
    for link in (*figure.links, *pivots(figure)):
        parent = figure.index[link.name if link.name in figure.index else link.parent]
        head_m = places_m[parent] + rotate(rotations[parent], link.head_m - figure.links[parent].head_m)
        _, way, front = rotate(rotations[parent], to_matrix(axes_of(link)).T)
        yield link, head_m, head_m + way * length_m(link), front


def _keep_at_head(child: Any, old_lengths: dict[str, float]) -> None:
    bone = child.parent.data.bones.get(child.parent_bone)
    if bone and bone.name in old_lengths and not bone.use_relative_parent:
        back = Matrix.Translation((0, old_lengths[bone.name] - bone.length, 0))
        child.matrix_parent_inverse = back @ child.matrix_parent_inverse


@contextmanager
def _unmirrored(armature: Any) -> Iterator[None]:
    """With X-Axis Mirror, moving a bone would move its twin."""
    was, armature.use_mirror_x = armature.use_mirror_x, False
    try:
        yield
    finally:
        armature.use_mirror_x = was


def _bound(figure: Figure) -> tuple[Array, Array]:
    posed = pose(figure.motion(figure.bind_pose))
    links = range(len(figure.links))
    return np.array([posed.rotations[link][0] for link in links]), np.array(
        [posed.positions_m[link][0] for link in links]
    )


def _group(bone: str) -> str:
    name = bone.partition(".")[0]
    if name in TRAVELLING:
        return "Travel"
    if name.endswith("_pivot"):
        return "Foot Pivots"
    if name in (*TRUNK, *NECK, "neck", "chest"):
        return "Spine"
    if name in ("head", "mandible"):
        return "Head"
    return "Legs" if name in ("femur", "tibia", "foot", "toes") else "Arms"
