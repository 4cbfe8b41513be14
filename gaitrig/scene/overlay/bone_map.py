"""The mapped bones in the viewport: coloured by side, marked where in doubt, and white for the Bone Map's row."""

# The stubs give the gpu module's calls no result.
# mypy: disable-error-code="func-returns-value, attr-defined"

from __future__ import annotations

from contextlib import ExitStack
from itertools import pairwise
from typing import Any

import bpy
import gpu
import numpy as np

from ...core.body.roles import all_roles, animal_legs, leg_stems
from ...core.maths.rotations import Array
from ..figure.rig import figure_of
from ..registry import add_drawing
from ..retarget import glance
from ..retarget.glance import Glance
from ..stored import setups
from .drawing import draw_layers, layer
from .shapes import CIRCLE, Mesh, filled, outlined, tinted

COLOURS = {"left": (0.2, 0.55, 1.0), "right": (0.25, 0.9, 0.35), "middle": (0.8, 0.45, 1.0)}
DOUBT, CHOSEN = (1.0, 0.55, 0.0), (1.0, 1.0, 1.0)
_JOINT = 0.011  # the radius of a joint's dot, as a share of the figure's size
# Imported bones point anywhere, so a line runs to the next joint and not to the tail.
_NEXT = {"hip": "knee", "knee": "ankle", "ankle": "ball", "ball": "tip"}
_NEXT |= {"collar": "shoulder", "shoulder": "elbow", "elbow": "wrist"}


def chosen_role(source: Any, target: Any) -> tuple[Any, str]:
    """The setup whose rows the Bone Map lists, and the role of its active one."""
    owners = (None if figure_of(target) else target, source)
    if not (setup := next((one.gaitrig for one in owners if one and one.gaitrig.roles), None)):
        return None, ""
    role, listed = setup.roles[min(max(setup.active_role, 0), len(setup.roles) - 1)].name, setups.listed(owners)
    return setup, role if role in listed else listed[0]


def marks(owner: Any, found: Glance, chosen: str, facing: Array) -> tuple[Mesh, Mesh, Mesh]:
    """Lines, dots and rings in the world. `facing` (3, 3) turns a circle towards the viewer."""
    bones = {role: owner.pose.bones[name] for role, name in found.roles.items() if name in owner.pose.bones}
    heads = {role: owner.matrix_world @ bone.head for role, bone in bones.items()}
    lines = [(role, heads[role], heads[to]) for role, to in _links(list(bones))]
    led = {role for role, *_ in lines} | {role for role in bones if role.endswith("leg_tip")}
    lines += [(role, heads[role], owner.matrix_world @ bone.tail) for role, bone in bones.items() if role not in led]

    def colours(roles: list[str]) -> Array:
        own = (
            DOUBT if role in found.doubts else COLOURS.get(role.partition("_")[0], COLOURS["middle"]) for role in roles
        )
        return np.reshape([CHOSEN if role == chosen else colour for role, colour in zip(roles, own)], (-1, 3))

    centres = np.reshape(list(heads.values()), (-1, 1, 3))
    size = np.linalg.norm(np.ptp(centres, axis=0)) if len(centres) else 0.0
    radii = np.reshape([0.35 if glance.part_of(role) == "Fingers" else 1.0 for role in heads], (-1, 1, 1))
    circles, tints = radii * _JOINT * size * CIRCLE @ facing.T, colours(list(heads))
    ringed = np.array([role == chosen or role in found.doubts for role in heads], bool)
    return (
        tinted(np.reshape([ends for _, *ends in lines], (-1, 2, 3)), colours([role for role, *_ in lines])),
        filled(centres + circles, tints),
        outlined((centres + 2.2 * circles)[ringed], tints[ringed]),
    )


def _links(roles: list[str]) -> list[tuple[str, str]]:
    """Each role with those that it leads to. `roles` are in the Bone Map's order."""
    trunk = [role for role in roles if not role.startswith(("left_", "right_", "tail_"))]
    chest = [role for role in trunk if role.startswith(("pelvis", "spine"))][-1:]
    links = list(pairwise(trunk))
    if count := animal_legs(filled := dict.fromkeys(roles, "?")):
        for at, stem in enumerate((*leg_stems(count), "tail")):
            top = chest if at < 2 < count else ["pelvis"]
            links += pairwise([*top, *(one for one in all_roles(filled) if one in roles and one.startswith(stem))])
    for role in (one for one in roles if one not in trunk and not count and not one.startswith("tail_")):
        side, stem, *number = role.split("_")
        links.append((role, f"{side}_{stem}_{int(number[0]) + 1}" if number else f"{side}_{_NEXT.get(stem)}"))
        if number == ["1"] or stem == "hip":
            links.append((f"{side}_wrist" if number else "pelvis", role))
        elif stem == "collar" or (stem == "shoulder" and f"{side}_collar" not in roles):
            links += [(one, role) for one in chest]
    return [link for link in links if {*link} <= {*roles}]


def _draw() -> None:
    context: Any = bpy.context
    if not context.scene.gaitrig.show_bone_map or not context.space_data.overlay.show_overlays:
        return
    pair, facing = glance.chosen_pair(context), np.array(context.region_data.view_rotation.to_matrix())
    gpu.state.depth_test_set("NONE")  # the skin must not hide them
    for owner, is_target in zip(pair, (False, True)):
        if owner and (found := glance.get(context, owner, is_target)):
            lines, dots, rings = marks(owner, found, chosen_role(*pair)[1], facing)
            draw_layers([*layer(lines, 3.0), *layer(dots), *layer(rings, 2.5)])


def register(undo: ExitStack) -> None:
    add_drawing(undo, bpy.types.SpaceView3D, _draw, "POST_VIEW")
