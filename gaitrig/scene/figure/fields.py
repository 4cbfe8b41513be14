"""The user's choices about a figure, as Blender's properties and as changes to its design.

The panel's fields hold nothing: each reads and changes the design that is stored on the armature.
"""

# Blender declares properties as annotations.
# mypy: disable-error-code="func-returns-value"

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import asdict, fields, replace
from typing import Any

import bpy
import numpy as np
from bpy.props import EnumProperty, FloatProperty, FloatVectorProperty, PointerProperty, StringProperty
from bpy.types import PropertyGroup

from ...core.errors import GaitRigError
from ...core.figure.anatomy import JOINT_SPECS, mirrored, usual_design
from ...core.figure.design import (
    HEIGHTS_M,
    MOST_ASYMMETRY,
    MOST_VALGUS_RAD,
    SHARES,
    Asymmetry,
    Design,
    JointDesign,
    Proportions,
)
from ...core.figure.moves import vector
from ..registry import FIXED, add_classes, add_forgetting, add_property, redraw
from .body import dress, kind_of
from .rig import figure_of, redesign
from .sliders import opposite

PROPORTIONS = tuple(asdict(Proportions()))
ASYMMETRIES = {f"{name}_asymmetry": name for name in asdict(Asymmetry())}
JOINTS = [
    (name, name.replace("_", " ").title(), f"The figure's {name.replace('_', ' ')}", number)
    for number, name in enumerate(JOINT_SPECS)
]
KINDS = {
    "hinge": ("Hinge", "One fixed axis"),
    "knee": ("Knee", "An axis that moves and turns as the knee bends"),
    "pair": ("Two Axes", "Two hinges, one after the other"),
    "girdle": ("Girdle", "Two axes that also follow the arm as it rises"),
    "ball": ("Ball", "Three hinges, one after the other"),
    "swing": ("Swing and Twist", "A ball whose first two angles make one swing"),
    "spine": ("Spine", "Three angles, spread over the vertebrae"),
}
_MODELS = [
    ("ANATOMICAL", "Anatomical", "Moving knee axes, oblique ankle axes, a bending spine and girdles that follow"),
    ("ROBOTIC", "Robotic", "Fixed, square axes, with two at each ankle"),
    ("ROBOTIC_HINGE", "Robotic, Hinged Ankles", "Fixed, square axes, with one at each ankle"),
]
_BODIES = [
    ("SEGMENTS", "Segments", "A mannequin with one mesh for each link"),
    ("SKIN", "Skin", "One skinned mesh"),
    ("NONE", "None", "Bones only"),
]
_ANGLES = {"valgus": "valgus_rad", "bind_abduction": "bind_abduction_rad"}
KIND_ITEMS = [(kind.upper(), *words, number) for number, (kind, words) in enumerate(KINDS.items())]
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


def _number(
    name: str, tip: str, default: float, limits: tuple[float, float], **more: Any
) -> tuple[Any, dict[str, Any]]:
    return FloatProperty, dict(name=name, description=tip, default=default, min=limits[0], max=limits[1], **more)


# Each is a function that makes a property, and its arguments.
CHOICES: dict[str, tuple[Any, dict[str, Any]]] = {
    "height_m": _number("Height (m)", "From the soles to the crown", Design.height_m, HEIGHTS_M, soft_max=2.5, step=1),
    **{
        name: _number(
            f"{name.title()} (×)", "Relative to an average adult's. The height stays as it is", 1.0, SHARES, step=1
        )
        for name in PROPORTIONS
    },
    **{
        choice: _number(
            f"{name.title()} Asymmetry",
            "The left length less the right, over their mean",
            0.0,
            (-MOST_ASYMMETRY, MOST_ASYMMETRY),
            subtype="FACTOR",
        )
        for choice, name in ASYMMETRIES.items()
    },
    "model": (EnumProperty, {"name": "Joints", "description": "The joint models", "items": _MODELS}),
    "valgus": _number(
        "Knee Valgus", "Knock knees; negative for bow legs", 0.0, (-MOST_VALGUS_RAD, MOST_VALGUS_RAD), subtype="ANGLE"
    ),
    "bind_abduction": _number(
        "Bind Abduction",
        "How far the arms are held out in the rest pose, in which meshes are skinned",
        Design.bind_abduction_rad,
        (0.0, np.pi / 2),
        subtype="ANGLE",
    ),
    "body": (EnumProperty, {"name": "Body", "description": "The generated meshes", "items": _BODIES}),
}


def choice(owner: Any, design: Design, name: str) -> Any:
    if name in ("body", "model"):
        return kind_of(owner) if name == "body" else design.model.upper()
    if name in ASYMMETRIES:
        return getattr(design.asymmetry, ASYMMETRIES[name])
    return getattr(design.proportions if name in PROPORTIONS else design, _ANGLES.get(name, name))


def chosen(design: Design, choices: Mapping[str, Any]) -> Design:
    """The design with these of the CHOICES changed."""
    numbers = choices.keys() - {"body", "model"}
    values: dict[str, Any] = {_ANGLES.get(name, name): _tidy(choices[name]) for name in numbers}
    shares = {name: values.pop(name) for name in PROPORTIONS if name in values}
    sides = {name: values.pop(choice) for choice, name in ASYMMETRIES.items() if choice in values}
    values["asymmetry"] = replace(design.asymmetry, **sides)
    design = replace(design, proportions=replace(design.proportions, **shares), **values)
    return _with_model(design, choices["model"].lower()) if "model" in choices else design


def apply(context: Any, owner: Any, choices: Mapping[str, Any]) -> None:
    old = _design_of(owner)
    if (design := chosen(old, choices)) != old:
        redesign(context, owner, design)
    if choices.get("body", kind_of(owner)) != kind_of(owner) and (figure := figure_of(owner)):
        dress(owner, figure, choices["body"])


def _design_of(owner: Any) -> Design:
    if not (figure := figure_of(owner)):
        raise GaitRigError("it is not a GaitRig figure", "Select one", source=owner.name)
    return figure.design


def joint_of(design: Design, joint: str) -> JointDesign:
    return design.joints.get(joint) or usual_design(joint, design.model)


def joint_choices(own: JointDesign) -> dict[str, Any]:
    """A joint's design under the names of its properties."""
    return {
        "kind": own.kind.upper(),
        "shift_m": own.shift_m,
        **{f"axis_{number}": axis for number, axis in enumerate(own.axes, 1)},
        **{f"range_{number}": limits for number, limits in enumerate(own.ranges_rad, 1)},
    }


def with_joint_choices(design: Design, joint: str, choices: Mapping[str, Any]) -> Design:
    values = joint_choices(joint_of(design, joint))
    for name, value in choices.items():
        if name == "kind":
            values[name] = value
        elif not np.array_equal(np.float32(value), np.float32(values[name])):  # else it would count as edited
            values[name] = tuple(map(_tidy, value))
    axes, ranges = (tuple(values[f"{name}_{number}"] for number in (1, 2, 3)) for name in ("axis", "range"))
    own = JointDesign(kind=values["kind"].lower(), axes=axes, ranges_rad=ranges, shift_m=values["shift_m"])
    return with_joint(design, joint, own)


def with_joint(design: Design, joint: str, own: JointDesign | None) -> Design:
    """With None, the joint is its model's again."""
    joints = {name: other for name, other in design.joints.items() if name != joint}
    return replace(
        design, joints=joints if own in (None, usual_design(joint, design.model)) else {**joints, joint: own}
    )


def with_mirrored_joint(design: Design, joint: str) -> Design:
    if opposite(joint) == joint:
        raise GaitRigError("it has no other side", "Choose a joint of an arm or a leg", place=f"joint {joint}")
    own = joint_of(design, joint)
    axes, shift_m = tuple(mirrored("right_", axis) for axis in own.axes), vector(np.multiply(own.shift_m, (-1, 1, 1)))
    return with_joint(design, opposite(joint), replace(own, axes=axes, shift_m=shift_m))


def _with_model(design: Design, model: Any) -> Design:
    """What the user has not edited of a joint follows the switch."""
    switched = replace(design, model=model, joints={})
    for joint, own in design.joints.items():
        usual, names = usual_design(joint, design.model), [field.name for field in fields(own)]
        edited = {name: getattr(own, name) for name in names if getattr(own, name) != getattr(usual, name)}
        switched = with_joint(switched, joint, replace(usual_design(joint, model), **edited))
    return switched


def _tidy(value: float) -> float:
    """Blender's properties hold seven digits: 1.8 arrives as 1.7999999523."""
    return float(f"{value:.7g}")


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
    make, arguments = CHOICES[name]
    items = [item[0] for item in arguments.get("items", ())]

    def read(group: Any) -> Any:
        value = choice(group.id_data, _design(group), name)
        return items.index(value) if items else value

    def write(group: Any, value: Any) -> None:
        choices = {name: items[value] if items else value}
        _attempt(group.id_data, lambda: apply(bpy.context, group.id_data, choices))

    return make(**arguments, get=read, set=write, options=FIXED)


def _joint_field(name: str, make: Any, /, **arguments: Any) -> Any:
    items = [item[0] for item in KIND_ITEMS] if name == "kind" else []

    def read(group: Any) -> Any:
        value = joint_choices(joint_of(_design(group), chosen_joint()))[name]
        return items.index(value) if items else value

    def write(group: Any, value: Any) -> None:
        def edit() -> None:
            design = with_joint_choices(_design(group), chosen_joint(), {name: items[value] if items else value})
            redesign(bpy.context, group.id_data, design)

        _attempt(group.id_data, edit)

    return make(**arguments, get=read, set=write, options=FIXED)


class GaitRigFigureFields(PropertyGroup):
    __annotations__ = {
        **{name: _figure_field(name) for name in CHOICES},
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
            items=JOINTS,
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
