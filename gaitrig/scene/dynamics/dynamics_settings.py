"""A character's mass and sex, and which of its dynamics are drawn. docs/scripting.md describes both."""

# Blender declares properties as annotations.
# mypy: disable-error-code="valid-type, func-returns-value"

from contextlib import ExitStack
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, PointerProperty
from bpy.types import PropertyGroup

from ...core.dynamics.masses import Physique
from ..registry import FIXED, LOCAL, add_classes, add_forgetting, add_property, redraw, switch

VERSION = 1
# The numbers are what a .blend file holds: never change them.
_SEXES = [
    ("MEAN", "Average", "Share the mass among the limbs halfway between a woman's and a man's", 0),
    ("FEMALE", "Female", "Share the mass among the limbs as in the average woman", 1),
    ("MALE", "Male", "Share the mass among the limbs as in the average man", 2),
]
_USUAL_KG = 70.0

sized_kg: dict[int, float] = {}  # by the object's session_uid: what its size last gave, to start typing from


def _edited(body: Any, context: Any) -> None:
    body.version = max(body.version, VERSION)
    redraw()


def _set_from_size(body: Any, wanted: bool) -> None:
    body.mass_kg = 0.0 if wanted else body.mass_kg or sized_kg.get(body.id_data.session_uid, _USUAL_KG)


class GaitRigPhysique(PropertyGroup):
    version: IntProperty(description="The version of this stored format", options=FIXED, override=LOCAL)
    # Blender's own unit of mass would grow with the cube of the scene's unit scale.
    mass_kg: FloatProperty(
        name="Mass (kg)",
        description="The character's body mass in kilograms. At 0 it is that of a person of the same size",
        min=0.0,
        max=1e6,
        soft_max=200.0,
        step=100,
        precision=1,
        update=_edited,
        options=FIXED,
        override=LOCAL,
    )
    from_size: BoolProperty(
        name="From Size",
        description="Take the mass of a person of the same size. Switch it off to type one",
        get=lambda body: not body.mass_kg,
        set=_set_from_size,
        options=FIXED,
        override=LOCAL,
    )
    sex: EnumProperty(
        name="Sex", description="Whose build to assume", items=_SEXES, update=_edited, options=FIXED, override=LOCAL
    )


def physique_of(owner: Any) -> Physique:
    body = owner.gaitrig_physique
    return Physique(mass_kg=round(body.mass_kg, 4) or None, sex=body.sex.lower() or "mean")


class GaitRigWeightChoices(PropertyGroup):
    show: switch("Dynamics", "Draw the active armature's balance and forces, and keep them up to date", False)
    show_centre: switch("Centre of Mass", "Mark the centre of mass, with its path and a line down to the ground")
    show_zmp: switch("Zero-Moment Point", "Mark where the ground must push for the body to move as it does")
    show_support: switch("Support Polygon", "Outline the ground that the planted feet span")
    show_reactions: switch(
        "Ground Reactions", "Draw the ground's push on each foot and hand, from its centre of pressure"
    )
    show_torques: switch("Joint Torques", "Draw an arc at each joint that grows with its torque, in N·m", False)
    show_off_balance: switch(
        "Off-Balance Frames", "Mark the frames whose zero-moment point lies outside the support, also in the Timeline"
    )


def register(undo: ExitStack) -> None:
    add_forgetting(undo, sized_kg.clear)
    add_classes(undo, GaitRigPhysique, GaitRigWeightChoices)
    add_property(undo, bpy.types.Object, PointerProperty(type=GaitRigPhysique, override=LOCAL), "gaitrig_physique")
    add_property(undo, bpy.types.Scene, PointerProperty(type=GaitRigWeightChoices), "gaitrig_weight")
