"""Any action as it would play alone on an armature, which is left as it is."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...core.anim.kinematics import pose
from ...core.anim.motion import Motion
from ...core.body.parts import BodyMap, Leg
from ...core.gait.contacts import Contact
from ...core.maths.progress import Steps
from ...core.maths.rotations import Array, inverse, multiply, norm, rotate
from .. import compat
from ..animation.channels import Channels, Held, restore
from ..animation.timing import frame_time_s, unit_m
from ..fix import contacts
from ..stored import records, results, setups
from ..targets import Target, open_target
from ..targets.rest import RESTING, players
from . import characters
from .joints import OBJECT
from .overrides import check_scale
from .reading import read, rotations_of
from .stand_in import is_rigged, stand_in

_UNSEEN_M = 1e-5
_MOST_STRETCH = 0.03  # of a leg's length: the edit's own fix makes up for less


@dataclass(frozen=True, eq=False)
class Solo:
    motion: Motion  # in the world
    parts: BodyMap
    edits: list[Contact]
    is_stretched: bool = False  # so that its bones at their own lengths would miss the ground


def target_of(owner: Any, scene: Any) -> Target:
    return open_target(owner, scene, setups.controls_of(owner), setups.roles_of(owner))


def own_steps(scene: Any, target: Target, action: Any, slot: int, unscaled: Sequence[str] = ()) -> Steps[Solo]:
    """On the target's very skeleton, so that bones with no role keep their motion. Some bones are read `unscaled`."""
    owner, rest, skeleton = target.rest.owner, target.rest, target.motion.skeleton
    channels, bones = channels_of(scene, owner, action, slot, rest.stand), characters.bones_of(target)
    joints = [OBJECT, *(joint for joint, name in enumerate(bones) if name)]
    names = [bones[joint] for joint in joints]
    if is_rigged(owner):
        axes, heads_m = yield from _stepped(scene, owner, action, slot, channels, names)
    else:
        ones = {owner.pose.bones[name].path_from_id("scale"): RESTING["scale"] for name in unscaled}
        curves = {name: curve for name, curve in channels.curves.items() if name[0] not in ones}
        axes, heads_m = _from_curves(scene, owner, Channels(curves, channels.span, {**channels.held, **ones}), names)
    turns = dict(zip(joints, (multiply(own, inverse(rest.axes(name))) for own, name in zip(axes, names))))
    heads, still = dict(zip(joints, heads_m)), target.motion.take(np.zeros(channels.span.count, int))
    rotations, paths_m = still.rotations.copy(), {OBJECT: heads[OBJECT]}
    rotations[:, OBJECT] = turns[OBJECT]
    true_paths_m = dict(paths_m)
    for joint in joints[1:]:
        back = inverse(turns[skeleton.parents[joint]])
        rotations[:, joint] = multiply(back, turns[joint])
        true_paths_m[joint] = path_m = rotate(back, heads[joint] - heads[skeleton.parents[joint]])
        free = target.kind == "fk" and not owner.data.bones[bones[joint]].use_connect
        if joint in still.translations_m or (free and np.abs(path_m - skeleton.offsets_m[joint]).max() > _UNSEEN_M):
            paths_m[joint] = path_m
    motion = Motion(skeleton, rotations, paths_m, channels.span.frame_time_s)
    parts = target.parts or characters.found_parts(owner, motion)
    is_stretched = any(_stretch(motion, leg, heads) > _MOST_STRETCH for leg in parts.legs)
    motion = replace(motion, translations_m=true_paths_m) if is_stretched else motion
    return Solo(motion, parts, edits_of(action, slot, channels), is_stretched)


def _stretch(motion: Motion, leg: Leg, heads_m: dict[int, Array]) -> float:
    """How far the motion's ankle gets from the true one, as a share of the leg's length."""
    at_m = pose(motion, [leg.ankle]).positions_m
    leg_m = norm(at_m[leg.knee] - at_m[leg.hip]) + norm(at_m[leg.ankle] - at_m[leg.knee])
    return float((norm(at_m[leg.ankle] - heads_m.get(leg.ankle, at_m[leg.ankle])) / leg_m).max())


def edits_of(action: Any, slot: int, channels: Channels) -> list[Contact]:
    record = records.find(action, slot)
    return contacts.edits(records.find(record.original, slot) if record and record.original else record, channels.span)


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
    check_scale(owner, reading, characters.edited_parts(owner, reading))
    joints = [reading.rig.bones.index(name) for name in names]
    world = pose(reading.motion, joints)
    axes = [multiply(world.rotations[joint], reading.rests[joint]) for joint in joints]
    return np.array(axes), np.array([world.positions_m[joint] for joint in joints])


def _stepped(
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
