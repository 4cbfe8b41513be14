"""The choices of the main jobs, as properties that the operators and the panel both mix in."""

# Blender declares properties as annotations.
# mypy: disable-error-code="valid-type, func-returns-value"

import math
from typing import Any

from bpy.props import (
    BoolProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    StringProperty,
)

from ...core.correct.kovar.options import LONGEST_WINDOW_S
from ...core.correct.settings import Settings
from ..flags import ONCE

_DEFAULTS = Settings()
_KOVAR = _DEFAULTS.kovar
_LEVELS = [
    ("GLOBAL", "Global", "Only scale and shift the path of the hips; every joint keeps its rotation", 0),
    ("SMOOTH", "Smooth", "Also plant each foot, easing the hips and legs to suit", 1),
    ("STRIDE", "Stride", "Savenko's second layer, to compare with: correct each walking stride as a whole", 2),
    ("FRAME", "Frame", "Savenko's third layer, to compare with: then correct what is left, frame by frame", 3),
    ("KOVAR", "Kovar", "Kovar's footskate cleanup, to compare with: pin heels and balls, and stretch the legs", 4),
]
_ROLLS = [
    ("VERTICAL", "Vertical", "Stand a flat foot upright", 0),
    ("ORIGINAL", "Original", "Keep the lean that the foot was captured with", 1),
]
_LOOPS = [
    ("AUTO", "Auto", "Keep the action closed if it is marked as cyclic or ends as it begins", 0),
    ("ON", "Yes", "Make the correction the same at both ends", 1),
    ("OFF", "No", "Correct the two ends independently", 2),
]
_GROUNDS = [
    ("AUTO", "Auto", "Keep stairs and slopes, and level a floor that only wanders", 0),
    ("LEVEL", "Level", "The floor was level: take out every change of its height", 1),
    ("UNEVEN", "Uneven", "The changes of height are real: keep them", 2),
]
_ROOTS = [
    ("HIPS", "On Hips", "Keep the travel on the hips", 0),
    ("BONE", "On Root Bone", "Move it to the root bone, smoothed and on the ground; with none, to the object", 1),
    ("IN_PLACE", "In Place", "Take it out", 2),
    ("RECOVER", "From Feet", "Recover it from the planted feet, for a take that has none", 3),
]
_OUTPUTS = [
    ("ACTION", "New Action", "A corrected copy of the action", 0),
    ("LAYER", "NLA Layer", "Only the correction, as an additive strip above the original", 1),
]


class Tolerance:
    tolerance_mm: FloatProperty(
        name="Tolerance (mm)",
        description="How far Reduce Keys may move any joint in the world, in millimetres. A planted foot gets half",
        default=2.0,
        min=0.05,
        soft_max=20.0,
        max=1000.0,
        step=10,
        options=ONCE,
    )


class BakeOptions(Tolerance):
    reduce_keys: BoolProperty(
        name="Reduce Keys",
        description="Give the new action few Bezier keys within the tolerance, instead of one on every frame",
        options=ONCE,
    )


class GroundOptions:
    ground: EnumProperty(
        name="Ground", description="What the take was captured on", items=_GROUNDS, default="AUTO", options=ONCE
    )
    hands: BoolProperty(
        name="Plant Hands",
        description="Also plant hands that rest on the floor, or that have a contact in the list",
        default=_DEFAULTS.hands,
        options=ONCE,
    )


class GroundName:
    """An operator cannot hold an object, so it takes the name of what the panel holds."""

    ground_mesh: StringProperty(
        name="Ground Mesh", description="The name of the object to walk on; empty for none", options=ONCE
    )


class KeepPath:
    keep_path: BoolProperty(
        name="Keep Path",
        description="Never move the hips along the ground, whatever the feet show, so that the take stays on its marks",
        default=_DEFAULTS.keep_path,
        options=ONCE,
    )


class TakeOptions(GroundOptions, KeepPath):
    root: EnumProperty(name="Travel", description="Root motion: what carries the travel", items=_ROOTS, options=ONCE)
    cyclic: EnumProperty(name="Loop", description="Whether the action is a cycle", items=_LOOPS, options=ONCE)
    denoise: BoolProperty(
        name="Remove Jitter",
        description="First remove spikes and jitter from the whole body, without lag. For noisy captures",
        default=_DEFAULTS.denoise,
        options=ONCE,
    )
    balance: BoolProperty(
        name="Balance",
        description="Keep the centre of mass over the feet as the performer had it, and on a parabola in flight",
        default=_DEFAULTS.balance,
        options=ONCE,
    )


def _window(name: str, description: str, default_s: float) -> Any:
    return FloatProperty(
        name=name,
        description=description,
        default=default_s,
        min=0.0,
        max=LONGEST_WINDOW_S,
        subtype="TIME_ABSOLUTE",
        unit="TIME_ABSOLUTE",
        options=ONCE,
    )


class KovarChoices:
    joint_blend: _window("Joint Blend", "How long a foot's adjustment fades into its swing", _KOVAR.joint_blend_s)
    ankle_blend: _window("Ankle Blend", "How long a flat foot's turn fades into its roll", _KOVAR.ankle_blend_s)
    root_filter: _window("Root Filter", "How far the shift of the hips is averaged, each way", _KOVAR.root_filter_s)
    knee_damping: FloatProperty(
        name="Knee Damping",
        description="A knee that is straighter than this turns less, and the leg stretches instead",
        default=_KOVAR.knee_damping_rad,
        min=0.0,
        max=math.pi / 2,
        subtype="ANGLE",
        step=100,
        options=ONCE,
    )
    stretch: BoolProperty(
        name="Stretch Legs",
        description="Let the legs change length, by keying the locations of their bones. These must not be connected",
        default=_KOVAR.stretch,
        options=ONCE,
    )
    fix_penetration: BoolProperty(
        name="Fix Penetration",
        description="Keep free feet and toes above the floor",
        default=_KOVAR.fix_penetration,
        options=ONCE,
    )
    ankle_roll: EnumProperty(
        name="Ankle Roll",
        description="A flat foot's lean to the side",
        items=_ROLLS,
        default=_KOVAR.ankle_roll.upper(),
        options=ONCE,
    )


class FixOptions(TakeOptions, KovarChoices):
    level: EnumProperty(
        name="Level", description="How much may change", items=_LEVELS, default=_DEFAULTS.level.upper(), options=ONCE
    )
    strength: FloatProperty(
        name="Strength",
        description="The share of the correction that is applied, from 0 to 1",
        default=_DEFAULTS.strength,
        min=0.0,
        max=1.0,
        subtype="FACTOR",
        options=ONCE,
    )
    left: BoolProperty(name="Left", description="Correct the left foot", default=_DEFAULTS.left, options=ONCE)
    right: BoolProperty(name="Right", description="Correct the right foot", default=_DEFAULTS.right, options=ONCE)
    use_range: BoolProperty(
        name="Frame Range",
        description="Correct only these frames, easing in and out. Keys outside them stay as they are",
        options=ONCE,
    )
    frame_start: IntProperty(name="Start Frame", description="The first frame of the range", default=1, options=ONCE)
    frame_end: IntProperty(name="End Frame", description="The last frame of the range", default=250, options=ONCE)
    output: EnumProperty(name="Output", description="Where the correction goes", items=_OUTPUTS, options=ONCE)


class RetargetOptions(TakeOptions):
    keep_footprints: BoolProperty(
        name="Keep Footprints",
        description="Step where the source steps, instead of scaling the strides with the legs",
        options=ONCE,
    )
    offset: FloatVectorProperty(
        name="Offset", description="How far the take is moved, in the world", subtype="TRANSLATION", options=ONCE
    )
    heading: FloatProperty(
        name="Heading",
        description="How far the take is turned to the left, about the place where it starts",
        subtype="ANGLE",
        step=100,
        options=ONCE,
    )
    fit_axes: BoolProperty(
        name="Fit Axes",
        description="If the target is a figure, fit its joints' axes to the performer. Its other actions follow them",
        options=ONCE,
    )
