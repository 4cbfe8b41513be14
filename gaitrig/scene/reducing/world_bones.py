"""An armature's bones in the world for any values of its reducible curves, and which of them hold each contact."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np

from ...core.body.body import track
from ...core.body.parts import BODY_SITES, HANDS
from ...core.body.sites import centre, has_site
from ...core.body.volumes import Posed
from ...core.character import Character
from ...core.compress.fidelity import Plant, Puppet, chained
from ...core.errors import GaitRigError
from ...core.maths.progress import Steps, part
from ...core.maths.rotations import UP, Array, norm
from ...core.pipeline import analyse_steps
from .. import compat
from ..adapters import adapter_of
from ..animation import keys
from ..animation.channels import Channels, restore, rotation_name, to_quaternions
from ..animation.timing import Span, unit_m
from ..armature import placement
from ..armature.placement import is_rigged, stand_in
from ..fix import contacts
from ..stored import records
from .curves import Name, Table

Pose = Callable[[Array, Array], Array]
_SAMPLES = 24
_NEARNESS = 1e-3  # of two bones that carry a point equally well, the nearer wins


def bones_of(owner: Any) -> list[Any]:
    """The pose bones, with parents first."""
    return sorted(owner.pose.bones, key=lambda bone: len(bone.parent_recursive))


@contextmanager
def puppet_of(scene: Any, owner: Any, action: Any, slot: int, table: Table) -> Iterator[Puppet]:
    lengths, step_s = np.array([bone.bone.length for bone in bones_of(owner)]), table.channels.span.frame_time_s
    if _is_plain(owner) and not any(path.startswith("delta_") for path, _ in table.channels.curves):
        yield Puppet(
            table.values, table.groups, _from_curves(scene, owner, table), lengths, step_s, False, table.cyclic
        )
    else:
        with _through_blender(scene, owner, action, slot, table) as pose:
            yield Puppet(table.values, table.groups, pose, lengths, step_s, True, table.cyclic)


def _is_plain(owner: Any) -> bool:
    """Whether each matrix is only its parent's times its own channels."""
    deltas = (*owner.delta_location, *owner.delta_rotation_euler, *owner.delta_rotation_quaternion[1:])
    if is_rigged(owner) or owner.constraints or any(deltas) or owner.delta_scale[:] != (1, 1, 1):
        return False
    return all(
        one.use_inherit_rotation and one.use_local_location and one.inherit_scale == "FULL" for one in owner.data.bones
    )


def _from_curves(scene: Any, owner: Any, table: Table) -> Pose:
    bones, channels = bones_of(owner), table.channels
    numbers = {bone.name: number for number, bone in enumerate(bones, 1)}
    parents = [-1, *(numbers[bone.parent.name] if bone.parent else 0 for bone in bones)]
    in_armature = np.array([np.eye(4), *(bone.bone.matrix_local for bone in bones)], float)
    rests = np.linalg.inv(in_armature[np.maximum(parents, 0)]) @ in_armature
    space = np.diag([*[unit_m(scene)] * 3, 1]) @ placement.matrices(owner, channels, scene)[1]
    space = np.broadcast_to(space, (channels.span.count, 4, 4))

    # Each part has ten rows: its location, its rotation and its scale. They are reduced, or else given or steady.
    parts, reduced = (owner, *bones), {column.curve: number for number, column in enumerate(table.columns)}
    steady, rows, given = np.zeros((len(parts) * 10, 1), np.float32), {}, {}
    for number, one in enumerate(parts):
        for first, name in ((0, "location"), (3, rotation_name(one)), (7, "scale")):
            if name == "location" and one != owner and one.bone.use_connect:
                continue
            path = one.path_from_id(name)
            for index, own in enumerate(channels.values(one, name).T):
                row = 10 * number + first + index
                steady[row] = table.still.get((path, index), own[0])
                if (path, index) in reduced:
                    rows[row] = reduced[path, index]
                elif (path, index) not in table.still and (own != own[0]).any():
                    given[row] = own
    paths, modes = np.reshape(list(given.values()), (-1, len(space))), np.array([one.rotation_mode for one in parts])
    by_mode = {mode: 10 * np.flatnonzero(modes == mode) + np.c_[3:7] for mode in set(modes.tolist())}
    reduced_rows, columns = np.array(list(rows.items()), int).reshape(-1, 2).T

    def pose(values: Array, frames: Array) -> Array:
        every = np.repeat(steady, len(frames), 1)
        every[reduced_rows], every[list(given)] = values.T[columns], paths[:, frames]
        for mode, own in by_mode.items():
            every[own] = to_quaternions(every[own].reshape(4, -1).T, mode).T.reshape(*own.shape, -1)
        every = every.reshape(len(parts), 10, -1)
        return chained(space[frames], parents, rests, every[:, :3], every[:, 3:7], every[:, 7:])[:, 1:]

    return pose


@contextmanager
def _through_blender(scene: Any, owner: Any, action: Any, slot: int, table: Table) -> Iterator[Pose]:
    """A stand-in plays the values as keys. Setting its channels would have Blender copy the rig for every frame."""
    trial, first = action.copy(), table.channels.span.first
    try:
        trial.use_fake_user = False
        curves = {(curve.data_path, curve.array_index): curve for curve in compat.curves(trial, slot)}

        def key(name: Name, frames: Array, values: Array) -> None:
            curves[name].keyframe_points.clear()
            keys.fill(curves[name], first + frames, values)

        for name, value in table.still.items():
            key(name, np.zeros(1), np.array([value]))
        with stand_in(owner, scene) as (double, stage):
            compat.assign(double, trial, slot)
            restore(double, table.channels.held)
            order = [double.pose.bones.find(bone.name) for bone in bones_of(owner)]
            metres = np.diag([*[unit_m(scene)] * 3, 1])[:3]

            def pose(values: Array, frames: Array) -> Array:
                found, own = [], np.empty((len(order), 4, 4), np.float32)
                for run in np.split(np.arange(len(frames)), 1 + np.flatnonzero(np.diff(frames) <= 0)):
                    for column, path in zip(table.columns, values[run].T):
                        key(column.curve, frames[run], path)
                    trial.update_tag()
                    for frame in (first + frames[run]).tolist():
                        stage.frame_set(frame)
                        played = double.evaluated_get(stage.view_layers[0].depsgraph)
                        played.pose.bones.foreach_get("matrix", own.reshape(-1))
                        found.append(metres @ np.array(played.matrix_world) @ own[order].swapaxes(1, 2))
                return np.array(found, np.float32)

            yield pose
    finally:
        bpy.data.actions.remove(trial)


def plants_steps(scene: Any, owner: Any, action: Any, slot: int, span: Span, poses: Array) -> Steps[list[Plant]]:
    """By the stored contacts, or else by detected ones. `poses` are over `span`. None for what has no legs."""
    try:
        take = yield from part(adapter_of(owner).solo_steps(scene, action, slot), 0.0, 0.5)
        steps = analyse_steps(take.motion, edits=take.edits, character=Character(parts=take.parts))
        analysis = yield from part(steps, 0.5, 1.0)
    except GaitRigError:
        return []
    first = Channels.of(action, slot, span.frame_time_s, {}).span.first - span.first
    found = contacts.listed(records.with_contacts(action, slot), span)
    found = found or [contact.shifted(first * span.frame_time_s) for contact in analysis.contacts]

    tracks, soles = track(take.motion, analysis.body), analysis.body.soles
    paths_m = {
        foot: tracks.soles_m[:, side] + soles[side].lifts_m[:, None] * UP for side, foot in enumerate(tracks.sites)
    }
    if tracks.hands_m is not None:
        paths_m |= {hand: tracks.hands_m[:, side, None] for side, hand in enumerate(HANDS)}
    posed, touching = Posed(take.motion), {one.effector for one in found}
    for site in (site for site in BODY_SITES if site in touching and has_site(analysis.body, site)):
        paths_m[site] = centre(posed, analysis.body, site)[1][:, None]
    common = np.intersect1d(np.arange(take.motion.frames), np.arange(span.count) - first)
    frames = common[:: 1 + len(common) // _SAMPLES]
    seen = np.flatnonzero([bone.bone.use_deform for bone in bones_of(owner)])
    seen = seen if len(seen) else np.arange(poses.shape[1])

    plants = []
    for effector, path_m in paths_m.items():
        own = (one for one in found if effector in (one.effector, one.support) and one.mode != "suppressed")
        spans = [one for one in (one.frames(span.frame_time_s, span.count) for one in own) if one.stop > one.start]
        if spans and len(frames):
            bones, points = _holders(poses[frames + first][:, seen].astype(float), path_m[frames])
            plants.append(Plant(seen[bones].tolist(), points, spans))
    return plants


def _holders(poses: Array, paths_m: Array) -> tuple[Array, Array]:
    """For each point the bone in whose frame it stands most still, and its place there."""
    axes, reaches_m = poses[..., :3], paths_m[:, None] - poses[:, :, None, :, 3]
    points = np.einsum("fbij,fbpj->bpi", np.linalg.pinv(axes), reaches_m) / len(poses)
    misses_m = norm(np.einsum("fbij,bpj->fbpi", axes, points) - reaches_m) + _NEARNESS * norm(reaches_m)
    bones = misses_m.mean(0).argmin(0)
    return bones, points[bones, np.arange(len(bones))]
