"""The user's choices about a figure: as Blender's properties, and as changes to its design."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, fields, replace
from typing import Any

import numpy as np
from bpy.props import EnumProperty, FloatProperty

from ...core.errors import GaitRigError
from ...core.figure.anatomy import JOINT_SPECS, mirrored, usual_design
from ...core.figure.design import HEIGHTS_M, MOST_VALGUS_RAD, SHARES, Design, JointDesign, Proportions
from ...core.figure.moves import vector
from .body import dress, kind_of
from .rig import figure_of, redesign
from .sliders import opposite

PROPORTIONS = tuple(asdict(Proportions()))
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
    return getattr(design.proportions if name in PROPORTIONS else design, _ANGLES.get(name, name))


def chosen(design: Design, choices: Mapping[str, Any]) -> Design:
    """The design with these of the CHOICES changed."""
    numbers = choices.keys() - {"body", "model"}
    values: dict[str, Any] = {_ANGLES.get(name, name): _tidy(choices[name]) for name in numbers}
    shares = {name: values.pop(name) for name in PROPORTIONS if name in values}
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
