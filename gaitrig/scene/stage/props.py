"""Making the stage's objects, materials and keys."""

from __future__ import annotations

import colorsys
from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np

from ...core.figure.mesh.surface import Surface
from ...core.maths.rotations import Array, continuous
from .. import compat
from ..animation import keys
from ..meshes import new_mesh

Colour = tuple[float, float, float]  # linear

FIRST_FRAME = 1
# Green and violet as in the thesis. Red is kept for slides.
COLOURS = {
    "green": (0.03, 0.5, 0.16),
    "violet": (0.3, 0.1, 0.75),
    "yellow": (0.85, 0.5, 0.02),
    "blue": (0.02, 0.33, 0.8),
    "pink": (0.8, 0.25, 0.55),
    "grey": (0.2, 0.2, 0.2),
}


def colour_of(index: int) -> Colour:
    if index < len(COLOURS):
        return list(COLOURS.values())[index]
    return colorsys.hsv_to_rgb(0.12 + 0.7 * (0.618 * index + 0.8) % 0.7, 0.9, (0.6, 0.25)[index % 2])


def mixed(colour: Colour, other: float, share: float) -> Colour:
    red, green, blue = (part + share * (other - part) for part in colour)
    return red, green, blue


def material(name: str, colour: Colour, alpha: float = 1.0, roughness: float = 1.0) -> Any:
    made: Any = bpy.data.materials.new(compat.fitted(name))
    made.diffuse_color, made.roughness = (*colour, alpha), roughness
    inputs = compat.shader_of(made).inputs
    inputs["Base Color"].default_value, inputs["Alpha"].default_value = (*colour, 1), alpha
    return made


def ink(name: str, colour: Colour) -> Any:
    """For flat shapes, whose colour the sheen of Workbench's lights would wash out."""
    made = material(name, colour)
    made.metallic = 1.0
    return made


def collection(name: str, parent: Any = None) -> Any:
    made = bpy.data.collections.new(compat.fitted(name))
    if parent:
        parent.children.link(made)
    return made


def add(name: str, data: Any, within: Any, parent: Any = None) -> Any:
    made = bpy.data.objects.new(compat.fitted(name), data)
    made.parent = parent
    within.objects.link(made)
    return made


def mesh(name: str, surface: Surface | None, materials: Sequence[Any] = (), shades: Array | None = None) -> Any:
    """`shades` picks each face's material."""
    if surface is None:
        return bpy.data.meshes.new(name)
    made = new_mesh(compat.fitted(name), surface, np.zeros(len(surface.faces)) if shades is None else shades)
    for one in materials:
        made.materials.append(one)
    return made


def animate(owner: Any, places_m: Array, rotations: Array) -> None:
    owner.rotation_mode, owner.location, owner.rotation_quaternion = "QUATERNION", places_m[0], rotations[0]
    key(owner, [("location", places_m), ("rotation_quaternion", continuous(rotations))])


def key(owner: Any, channels: Sequence[tuple[str, Array]]) -> None:
    """A new action with (frames, width) values for each path."""
    action, slot = compat.new_action(owner.name, owner)
    for path, values in channels:
        for index, column in enumerate(values.T):
            kept = column if np.ptp(column) > 1e-7 else column[:1]
            keys.fill(compat.new_curve(action, slot, path, index, "Motion"), FIRST_FRAME + np.arange(len(kept)), kept)
    compat.assign(owner, action, slot)
