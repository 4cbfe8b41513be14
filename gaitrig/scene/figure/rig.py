"""Making a figure's armature from its design, and changing it."""

from __future__ import annotations

import json
from dataclasses import replace
from functools import lru_cache
from typing import Any

import bpy

from ...core.errors import GaitRigError
from ...core.figure.design import Design
from ...core.figure.figure import Figure
from ..animation.timing import unit_m
from ..armature.subject import armature_of, beyond_undo
from ..files.new_armature import add_armature
from . import bones, drivers, sliders
from .body import Kind, dress, kind_of

KEY = "gaitrig_figure"


def create_figure(context: Any, design: Design, body: Kind = "SEGMENTS") -> Any:
    """The armature object, standing at ease at the origin, left active and alone selected."""
    figure, metres = Figure.of(design), unit_m(context.scene)
    owner = add_armature(context, "Figure")
    owner.data.display_type = "STICK"
    owner.data[KEY] = json.dumps(design.as_dict())
    bones.lay(context, owner, figure, metres)
    sliders.add(owner, figure)
    sliders.set_pose(owner, figure.at_ease, figure.angles)
    drivers.drive(owner, figure)
    dress(owner, figure, body)
    return owner


def figure_of(owner: Any) -> Figure | None:
    """None for any other object, and for a figure whose design cannot be read: `problem_of` says why."""
    found = _read(owner)
    return found if isinstance(found, Figure) else None


def problem_of(owner: Any) -> str:
    found = _read(owner)
    return found if isinstance(found, str) else ""


def figure_in(context: Any) -> Any:
    """The figure's object, if it or a part of its body is active or selected. Its design may be unreadable."""
    active = context.view_layer.objects.active
    for one in (active, active and active.parent, armature_of(context)):
        if _read(one):
            return one
    return None


def hindrance(context: Any, owner: Any, *, to_redesign: bool = False) -> str | None:
    """Why the figure cannot be worked on, as what to do about it."""
    if not figure_of(owner):
        return problem_of(owner).removesuffix(".") or "Select a GaitRig figure"
    if reason := "Leave Edit Mode" if owner.mode == "EDIT" else beyond_undo(context):
        return reason
    if to_redesign and any(one.library or one.override_library for one in (owner, owner.data)):
        return "The figure is linked from another file. Change it there, or make it local"
    if owner.library:
        return "The figure is linked from another file. Give it a library override"
    if to_redesign and context.view_layer.objects.get(owner.name) != owner:
        return "Put the figure in this view layer"
    return None


def redesign(context: Any, owner: Any, design: Design) -> None:
    """Actions, the pose, and the user's own bones and meshes are kept. A bad design changes nothing."""
    if reason := hindrance(context, owner, to_redesign=True):
        raise GaitRigError("the figure cannot be changed", reason, source=owner.name)
    figure, old = Figure.of(design), figure_of(owner)
    only_ranges = old is not None and old.design != design and _shape(old) == _shape(figure)
    if not only_ranges:
        if old:
            bones.name_again(owner, old, unit_m(context.scene))
        bones.lay(context, owner, figure, unit_m(context.scene))
    owner.data[KEY] = json.dumps(design.as_dict())
    for user in [one for one in bpy.data.objects if one.data == owner.data]:  # linked duplicates share the design
        sliders.add(user, figure)
        if not only_ranges:
            drivers.drive(user, figure)
            dress(user, figure, kind_of(user))


def _shape(figure: Figure) -> object:
    """All that the bones, the drivers and the body are made from."""
    return replace(figure.design, joints={}), figure.moves, [joint.design.shift_m for joint in figure.joints.values()]


def _read(owner: Any) -> Figure | str | None:
    stored = owner.data.get(KEY) if owner and owner.type == "ARMATURE" else None
    return None if stored is None else _parsed(str(stored))


@lru_cache(maxsize=32)
def _parsed(text: str) -> Figure | str:
    try:
        stored = json.loads(text)
    except (ValueError, RecursionError):
        stored = {}
    try:
        return Figure.of(Design.from_dict(stored))
    except GaitRigError as error:
        return str(error)
