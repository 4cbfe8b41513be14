"""Any action as it would play alone: which armature it belongs to, and its motion on that one."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import bpy
import numpy as np

from ...core.anim.kinematics import pose
from ...core.anim.motion import Motion
from ...core.body.parts import BodyMap, Leg
from ...core.body.shoes import Shoe
from ...core.errors import GaitRigError
from ...core.gait.contacts import Contact
from ...core.maths.progress import Steps
from ...core.maths.rotations import Array, inverse, multiply, norm, rotate
from .. import compat
from ..animation.channels import Channels, Held, restore
from ..animation.timing import Span, action_users, frame_time_s, unit_m
from ..fix import contacts
from ..stored import records, results, setups
from ..targets import Target, find_additive, open_target
from ..targets.target import RESTING, players
from . import characters
from .joints import OBJECT
from .placement import is_rigged, stand_in
from .reading import read, rotations_of

_UNSEEN_M = 1e-5
_MOST_STRETCH = 0.03  # of a leg's length: the edit's own fix makes up for less


def named_actions(names: Sequence[str]) -> list[Any]:
    for name in names:
        if name not in bpy.data.actions:
            raise GaitRigError("there is no action of this name", "Give one that the Action Editor lists", source=name)
    return [bpy.data.actions[name] for name in names]


def listed_actions(scene: Any) -> list[Any]:
    return [row.action for row in scene.gaitrig_edit.clips if row.action]


def playing_action(owner: Any) -> Any:
    """None if there is none. Under a correction layer, the original: every edit plants its clips anyway."""
    data, layer = owner.animation_data, find_additive(owner)
    return data and (data.action or (layer and layer.original))


def players_of(action: Any) -> list[Any]:
    """The armatures that play it, its fix or its original, or have it in an NLA strip."""
    kin = {action, *(one for record in action.gaitrig for one in (record.original, record.fixed))}
    kin |= {row.result for one in _armatures() for row in results.links(one, "FIX") if row.original == action}
    return [one for one in _armatures() if any(user.action in kin for user in action_users(one))]


def actor_of(scene: Any, owner: Any, action: Any) -> tuple[Any, int]:
    """The armature and the slot. `owner` has it wherever nothing speaks for another."""
    noted, players = [row.armature for row in scene.gaitrig_edit.clips if row.action == action], players_of(action)
    best, most = (owner, 0), (False, False, False, False, False, 0.0)
    for one in (owner, *_armatures()):
        for slot, name in _slots(one, action):
            share = _share_moved(one, action, slot)
            rank = (share > 0.5, one in noted, one in players, name == one.name, one.name == action.name, share)
            if share and rank > most:
                best, most = (one, slot), rank
    if not most[0]:
        remedy = "Choose an armature's action, and keep the armature that it was made for in the file"
        raise GaitRigError("no armature has the bones that it moves", remedy, source=action.name)
    return best


def own_actions(scene: Any, owner: Any) -> list[tuple[Any, int]]:
    """Each action of this file that is the armature's more than any other's, with its slot."""
    found = []
    for action in (one for one in bpy.data.actions if not one.library):
        if any(_share_moved(owner, action, slot) > 0.5 for slot, _ in _slots(owner, action)):
            actor, slot = actor_of(scene, owner, action)
            found += [(action, slot)] * (actor.data == owner.data)
    return found


def _armatures() -> list[Any]:
    return [one for one in bpy.data.objects if one.type == "ARMATURE" and one.pose]


def _slots(owner: Any, action: Any) -> list[tuple[int, str]]:
    """Each that the armature might play, with its name."""
    slots = compat.slots(action)
    played = {compat.slot_of(user) for user in action_users(owner) if user.action == action}
    return [one for one in slots if one[0] in played] or slots


def _share_moved(owner: Any, action: Any, slot: int) -> float:
    """Of the bones and custom properties that the action keys, the share that the armature has."""
    stems = {one.data_path.partition('"]')[0] + '"]' for one in compat.curves(action, slot) if '"]' in one.data_path}
    own = {bone.path_from_id() for bone in owner.pose.bones} | {f'["{key}"]' for key in owner.keys()}  # noqa: SIM118
    return len(stems & own) / max(len(stems), 1)


@dataclass(frozen=True, eq=False)
class Solo:
    motion: Motion  # in the world
    parts: BodyMap
    edits: list[Contact]
    span: Span
    is_stretched: bool = False  # so that its bones at their own lengths would miss the ground
    shoes: tuple[Shoe, ...] | None = None


def target_of(owner: Any, scene: Any) -> Target:
    return open_target(owner, scene, setups.controls_of(owner), setups.roles_of(owner))


def own_steps(
    scene: Any, target: Target, action: Any, slot: int, unscaled: Sequence[str] = (), given: Channels | None = None
) -> Steps[Solo]:
    """On the target's very skeleton, so that bones with no role keep their motion. Some bones are read `unscaled`.

    With its channels `given`, every bone is where it is seen, however little a leg stretches.
    """
    owner, rest, skeleton = target.rest.owner, target.rest, target.motion.skeleton
    channels, bones = given or channels_of(scene, owner, action, slot, rest.held), characters.bones_of(target)
    joints = [OBJECT, *(joint for joint, name in enumerate(bones) if name)]
    names = [bones[joint] for joint in joints]
    if is_rigged(owner):
        axes, heads_m = yield from stepped_bones(scene, owner, action, slot, channels, names)
    else:
        bones_at, kept = owner.pose.bones, rest.sizes.scales
        ones = {bones_at[name].path_from_id("scale"): kept.get(name, RESTING["scale"]) for name in unscaled}
        curves = {name: curve for name, curve in channels.curves.items() if name[0] not in ones}
        axes, heads_m = _from_curves(scene, owner, Channels(curves, channels.span, {**channels.held, **ones}), names)
    world_rotations = dict(zip(joints, (multiply(own, inverse(rest.axes(name))) for own, name in zip(axes, names))))
    heads, still = dict(zip(joints, heads_m)), target.motion.take(np.zeros(channels.span.count, int))
    rotations, paths_m = still.rotations.copy(), {OBJECT: heads[OBJECT]}
    rotations[:, OBJECT] = world_rotations[OBJECT]
    true_paths_m = dict(paths_m)
    for joint in joints[1:]:
        back = inverse(world_rotations[skeleton.parents[joint]])
        rotations[:, joint] = multiply(back, world_rotations[joint])
        true_paths_m[joint] = path_m = rotate(back, heads[joint] - heads[skeleton.parents[joint]])
        free = target.kind == "fk" and not owner.data.bones[bones[joint]].use_connect
        if joint in still.translations_m or (free and np.abs(path_m - skeleton.offsets_m[joint]).max() > _UNSEEN_M):
            paths_m[joint] = path_m
    motion = Motion(skeleton, rotations, paths_m, channels.span.frame_time_s)
    parts = target.parts or characters.found_parts(owner, motion)
    is_stretched = any(_stretch(motion, leg, heads) > _MOST_STRETCH for leg in parts.legs)
    motion = replace(motion, translations_m=true_paths_m) if is_stretched or given else motion
    return Solo(
        motion,
        parts,
        contacts.edits(records.with_contacts(action, slot), channels.span),
        channels.span,
        is_stretched,
    )


def _stretch(motion: Motion, leg: Leg, heads_m: dict[int, Array]) -> float:
    """How far the motion's ankle gets from the true one, as a share of the leg's length."""
    at_m = pose(motion, [leg.ankle]).positions_m
    leg_m = norm(at_m[leg.knee] - at_m[leg.hip]) + norm(at_m[leg.ankle] - at_m[leg.knee])
    return float((norm(at_m[leg.ankle] - heads_m.get(leg.ankle, at_m[leg.ankle])) / leg_m).max())


def channels_of(scene: Any, owner: Any, action: Any, slot: int, stand: Held) -> Channels:
    """Where it has no keys, what another action has left in the pose does not count."""
    records.check_version(action)
    played = {one.data_path for user in players(owner) for one in compat.curves(user.action, compat.slot_of(user))}
    bones = {path: path.rpartition(".")[2] for path in played if path.startswith("pose.")}
    held = {path: RESTING[name] for path, name in bones.items() if name in RESTING}
    fix = (fixed := results.fix_of(owner, action, slot)) and records.find(fixed, slot)
    return Channels.of(action, slot, frame_time_s(scene), {**held, **stand, **json.loads((fix and fix.held) or "{}")})


def _from_curves(scene: Any, owner: Any, channels: Channels, names: list[str | None]) -> tuple[Array, Array]:
    """The axes (bones, frames, 4) and heads (bones, frames, 3) of these bones in the world. None is the object."""
    reading = read(owner, channels, scene)
    if reading.scaling and reading.scaling.flattened:
        characters.own_anatomy(bpy.context, owner, reading, reading.motion)  # refuses flattened legs
    joints = [reading.rig.bones.index(name) for name in names]
    world = pose(reading.motion, joints)
    axes = [multiply(world.rotations[joint], reading.rests[joint]) for joint in joints]
    return np.array(axes), np.array([world.positions_m[joint] for joint in joints])


def stepped_bones(
    scene: Any, owner: Any, action: Any, slot: int, channels: Channels, names: list[str | None]
) -> Steps[tuple[Array, Array]]:
    """The same, as constraints and drivers leave them."""
    found = np.empty((len(names), channels.span.count, 4, 4))
    with stand_in(owner, scene) as (double, stage):
        compat.assign(double, action, slot)
        restore(double, channels.held)
        for number, frame in enumerate(channels.span.frames.tolist()):
            stage.frame_set(frame)
            played = double.evaluated_get(stage.view_layers[0].depsgraph)
            world, bones = played.matrix_world, played.pose.bones
            found[:, number] = [world @ bones[name].matrix if name else world for name in names]
            yield number / channels.span.count
    return rotations_of(found), found[..., :3, 3] * unit_m(scene)
