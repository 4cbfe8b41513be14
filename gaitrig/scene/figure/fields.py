"""The Figure panel's fields. They hold nothing: each reads and changes the design that is stored on the armature."""

# Blender declares properties as annotations.
# mypy: disable-error-code="func-returns-value"

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import bpy
from bpy.props import EnumProperty, FloatVectorProperty, PointerProperty, StringProperty
from bpy.types import PropertyGroup

from ...core.errors import GaitRigError
from ...core.figure.anatomy import JOINT_SPECS
from ...core.figure.design import Design
from ..flags import FIXED
from ..redraw import redraw
from ..registry import add_classes, add_forgetting, add_property
from . import edits
from .rig import figure_of, redesign

KIND_ITEMS = [(kind.upper(), *words, number) for number, (kind, words) in enumerate(edits.KINDS.items())]
_KINDS_BY_JOINT = {
    name: [one for one in KIND_ITEMS if one[0].lower() in site.kinds] for name, site in JOINT_SPECS.items()
}
_AXIS = "In the zero pose, with X to the figure's left, Y behind it and Z up. The angle grows anticlockwise about it"
JOINT_VECTORS: dict[str, dict[str, Any]] = {
    "shift_m": {
        "name": "Pivot Shift (m)",
        "description": "Moves the pivot from its usual place",
        **{"subtype": "XYZ", "step": 0.1, "precision": 3, "min": -1, "max": 1},
    },
    **{
        f"axis_{number}": {"name": "Axis", "description": _AXIS, "subtype": "XYZ", "soft_min": -1, "soft_max": 1}
        for number in (1, 2, 3)
    },
    **{
        f"range_{number}": {
            "name": "Range",
            "description": "The least and the greatest angle",
            **{"size": 2, "unit": "ROTATION", "step": 100, "precision": 1},
        }
        for number in (1, 2, 3)
    },
}

_refusals: dict[tuple[int, Any], str] = {}  # the last edit's message, by the object and its design at the time


def chosen_joint() -> str:
    manager: Any = bpy.context.window_manager
    return manager.gaitrig.joint


def refusal(owner: Any) -> str:
    """Why the last edit in the panel changed nothing, if so."""
    return _refusals.get((owner.session_uid, figure_of(owner)), "")


def _attempt(owner: Any, edit: Callable[[], None]) -> None:
    """A field cannot report as an operator does, so the panel shows the message."""
    _refusals.clear()
    try:
        edit()
    except GaitRigError as error:
        _refusals[owner.session_uid, figure_of(owner)] = str(error)
    redraw()


def _design(group: Any) -> Design:
    figure = figure_of(group.id_data)
    return figure.design if figure else Design()


def _figure_field(name: str) -> Any:
    make, arguments = edits.CHOICES[name]
    items = [item[0] for item in arguments.get("items", ())]

    def read(group: Any) -> Any:
        value = edits.choice(group.id_data, _design(group), name)
        return items.index(value) if items else value

    def write(group: Any, value: Any) -> None:
        choices = {name: items[value] if items else value}
        _attempt(group.id_data, lambda: edits.apply(bpy.context, group.id_data, choices))

    return make(**arguments, get=read, set=write, options=FIXED)


def _joint_field(name: str, make: Any, /, **arguments: Any) -> Any:
    items = [item[0] for item in KIND_ITEMS] if name == "kind" else []

    def read(group: Any) -> Any:
        value = edits.joint_choices(edits.joint_of(_design(group), chosen_joint()))[name]
        return items.index(value) if items else value

    def write(group: Any, value: Any) -> None:
        def edit() -> None:
            design = edits.with_joint_choices(_design(group), chosen_joint(), {name: items[value] if items else value})
            redesign(bpy.context, group.id_data, design)

        _attempt(group.id_data, edit)

    return make(**arguments, get=read, set=write, options=FIXED)


class GaitRigFigureFields(PropertyGroup):
    __annotations__ = {
        **{name: _figure_field(name) for name in edits.CHOICES},
        **{name: _joint_field(name, FloatVectorProperty, **arguments) for name, arguments in JOINT_VECTORS.items()},
        "kind": _joint_field(
            "kind",
            EnumProperty,
            name="Type",
            description="The joint's model",
            items=lambda group, context: _KINDS_BY_JOINT[chosen_joint()],
        ),
    }


def _show_chosen(view: Any, context: Any) -> None:
    _refusals.clear()
    if view.show_joints == "NONE":
        view.show_joints = "CHOSEN"
    redraw()


class GaitRigFigureView(PropertyGroup):
    """What the panel is looking at. It is not saved."""

    __annotations__ = {
        "joint": EnumProperty(
            name="Joint",
            description="The joint to look at and change",
            items=edits.JOINTS,
            default="left_knee",
            update=_show_chosen,
        ),
        "show_joints": EnumProperty(
            name="Show",
            description="Draw axes, pivots and ranges in the viewport",
            items=[
                ("NONE", "None", "Draw no joint"),
                ("CHOSEN", "Chosen", "Draw the chosen joint"),
                ("ALL", "All", "Draw every joint"),
            ],
            update=lambda view, context: redraw(),
        ),
        "link": StringProperty(name="Link", description="The bone whose mesh is to be replaced"),
        "mesh": StringProperty(name="Mesh", description="The object that takes its place"),
    }


def register(undo: ExitStack) -> None:
    add_forgetting(undo, _refusals.clear)
    add_classes(undo, GaitRigFigureFields, GaitRigFigureView)
    # On the object, so that Blender gives each edit an undo step.
    add_property(undo, bpy.types.Object, PointerProperty(type=GaitRigFigureFields), "gaitrig_fields")
    add_property(undo, bpy.types.WindowManager, PointerProperty(type=GaitRigFigureView))
