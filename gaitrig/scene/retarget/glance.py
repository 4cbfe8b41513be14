"""What Retarget would find in an armature, for the panel and the viewport. A timer finds it, so no redraw waits."""

from __future__ import annotations

from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any, Literal

import bpy
import numpy as np

from ...core.body.map_doubts import doubts
from ...core.body.parts import FINGERS, SIDES
from ...core.body.roles import animal_legs
from ...core.errors import GaitRigError
from ..armature.characters import found_parts
from ..armature.placement import is_moved_by_others, is_rigged
from ..armature.skin import skins
from ..figure.rig import figure_of
from ..registry import add_forgetting, cancel_timer, is_running, redraw
from ..stored import setups
from ..targets.opening import controls_to_show
from . import pairing

# Each part, with the roles that belong to it. It is found if it has the first.
PARTS = {
    "Legs": ("hip", "knee", "ankle"),
    "Toes": ("ball", "tip"),
    "Spine": ("spine", "pelvis"),
    "Head": ("head", "neck"),
    "Arms": ("shoulder", "collar", "elbow"),
    "Hands": ("wrist",),
    "Fingers": FINGERS,
}
ANIMAL_PARTS = {"Legs": ("leg",), "Spine": PARTS["Spine"], "Head": PARTS["Head"], "Tail": ("tail",)}
_PAIRED = ("Legs", "Toes", "Arms", "Hands", "Fingers")
_SETTLE_S = 0.25
_MOST_KEPT = 8

State = Literal["found", "doubtful", "absent"]


@dataclass(frozen=True, eq=False)
class Glance:
    roles: dict[str, str] = field(default_factory=dict)  # the bone in each that has one
    doubts: dict[str, str] = field(default_factory=dict)  # a reason, by role
    note: str = ""  # why no more can be told
    controls: dict[str, str] = field(default_factory=dict)  # of an IK rig, by role

    @property
    def legs(self) -> int:
        """Of an animal; 0 for a person."""
        return animal_legs(self.roles)

    @property
    def parts(self) -> dict[str, tuple[str, ...]]:
        return ANIMAL_PARTS if self.legs else PARTS

    def state(self, part: str) -> State:
        if any(part_of(role) == part for role in self.doubts):
            return "doubtful"
        return "found" if _sides(self.roles, part) else "absent"


_known: dict[tuple[int, bool], tuple[int, Glance]] = {}  # (armature, whether as the target) -> (its print, what it is)


def part_of(role: str) -> str:
    return next(part for parts in (PARTS, ANIMAL_PARTS) for part, own in parts.items() if _stem(role) in own)


def _stem(role: str) -> str:
    return "leg" if "_leg_" in role else role.removeprefix("left_").removeprefix("right_").partition("_")[0]


def _sides(roles: dict[str, str], part: str) -> set[str]:
    telling = FINGERS if part == "Fingers" else [parts[part][0] for parts in (PARTS, ANIMAL_PARTS) if part in parts]
    return {role.partition("_")[0] for role in roles if _stem(role) in telling}


def chosen_pair(context: Any) -> tuple[Any, Any]:
    return pairing.guess(context, context.scene.gaitrig.source, context.scene.gaitrig.target)


def get(context: Any, owner: Any, is_target: bool) -> Glance | None:
    """The last that was found. If there is none, or the armature has changed since, a timer sees to it."""
    if context.mode not in ("OBJECT", "POSE"):  # parents or weights may be changing
        _known.clear()
        return None
    known = _known.get((owner.session_uid, is_target))
    if (not known or known[0] != _fingerprint(context, owner, is_target)) and not bpy.app.timers.is_registered(refresh):
        bpy.app.timers.register(refresh, first_interval=_SETTLE_S)
    return known[1] if known else None


def last(owner: Any, is_target: bool) -> Glance | None:
    """Without asking whether it still holds."""
    return _known.get((owner.session_uid, is_target), (0, None))[1]


def refresh() -> float | None:
    """Look at the source and the target, if they have changed. Returns the time until it wants to try again."""
    context: Any = bpy.context
    if is_running("TRANSFORM_OT", "GAITRIG_OT") or bpy.app.is_job_running("RENDER"):  # type: ignore[func-returns-value]
        return _SETTLE_S
    for owner, is_target in zip(chosen_pair(context), (False, True)):
        if not owner or context.mode not in ("OBJECT", "POSE"):
            continue
        key, now = (owner.session_uid, is_target), _fingerprint(context, owner, is_target)
        if key not in _known or _known[key][0] != now:
            _known[key] = now, Glance()  # so that an error is not met again at every redraw
            _known[key] = now, _look(context, owner, is_target)
    for key in list(_known)[:-_MOST_KEPT]:
        del _known[key]
    redraw()
    return None


def _look(context: Any, owner: Any, is_target: bool) -> Glance:
    if figure := figure_of(owner):
        names = figure.skeleton.names
        return Glance(
            setups.as_roles(figure.body.parts, figure.skeleton, [one if one in figure.index else None for one in names])
        )
    if is_moved_by_others(owner):  # to read it would step the scene, and drop any pose that has no key yet
        return _stored(owner, "" if owner.gaitrig.roles else f"press Find Bones under {setups.WHERE}")
    try:
        motion, bones, character = pairing.mapped(context, owner, is_target)
        parts = character.parts or found_parts(owner, motion)
    except GaitRigError as error:
        return _stored(owner, error.cause)
    roles = setups.as_roles(parts, motion.skeleton, bones)
    doubted = doubts(motion, parts, character.skin)
    for part in _PAIRED:
        if len(sides := _sides(roles, part)) == 1 and not any(part_of(role) == part for role in doubted):
            role = f"{min({*SIDES} - sides)}_{PARTS[part][0]}{'_1' * (part == 'Fingers')}"
            doubted[role] = "found on the other side only"
    picked, edited = setups.controls_of(owner) or {}, setups.roles_of(owner)
    controls = controls_to_show(owner, context.scene, picked, edited) if is_target and is_rigged(owner) else {}
    return Glance(roles, doubted, controls=controls)


def _stored(owner: Any, note: str) -> Glance:
    return Glance({row.name: row.bone for row in owner.gaitrig.roles if row.bone}, {}, note)


def _fingerprint(context: Any, owner: Any, is_target: bool) -> int:
    """Changes with what the map depends on, and is quick enough for every redraw."""
    bones, setup, data = owner.data.bones, owner.gaitrig, owner.animation_data
    deforms, places = np.empty(len(bones), bool), np.empty(3 * len(bones), np.float32)
    bones.foreach_get("use_deform", deforms)
    bones.foreach_get("head_local", places)
    rows = tuple(row.bone for row in (*setup.roles, *setup.controls))
    rigging = tuple(not one.mute for bone in owner.pose.bones for one in bone.constraints)
    action = not is_target and data and data.action and data.action.session_uid
    shape = tuple(bones.keys()), deforms.tobytes(), places.tobytes(), owner.scale[:], len(skins(context, owner))
    return hash((shape, rows, setup.is_edited, rigging, action))


def _forget() -> None:
    _known.clear()
    cancel_timer(refresh)


def register(undo: ExitStack) -> None:
    add_forgetting(undo, _forget)
