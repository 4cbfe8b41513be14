"""Where a take's travel is kept: on the hips, on a root bone, or nowhere."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..anim.kinematics import pose
from ..anim.motion import Motion, Skeleton
from ..body.body import move_pelvis, pose_limbs, track
from ..body.parts import BodyMap
from ..errors import GaitRigError
from ..gait.analysis import Analysis
from ..gait.contacts import feet_down, of_ground
from ..gait.ground import floor_under
from ..maths.rotations import UP, Array, from_axis_angle, inverse, multiply, rotate
from ..maths.signals import local_mean, smooth
from .plants import pivot_steps_m, plants
from .settings import RootMotion
from .working_range import WorkingRange

_STRIDE_S = 0.6  # a blur this wide leaves the path and takes out the sway
_ROOT_SMOOTH_S = 0.3


def with_travel(
    take: Motion, work: WorkingRange, found: Analysis, root: RootMotion
) -> tuple[Motion, WorkingRange, Analysis]:
    """With the travel recovered from the feet or taken out, if `root` asks for either. The take moves as its range."""
    change = {"recover": recovered, "in_place": in_place}.get(root)
    if not change and work.travel_m is None:
        return take, work, found
    moved, found = change(work.motion, found) if change else (work.motion, found)
    moved, pelvis = work.as_started(moved), work.parts.pelvis
    was, now = (pose(one, [pelvis]).positions_m[pelvis] for one in (work.motion, moved))
    shift_m = (now - was + (0.0 if work.travel_m is None or work.source else work.travel_m))[work.shown]
    shift_m[: work.skip] *= work.blends_in
    return move_pelvis(take, work.parts, shift_m), replace(work, motion=moved), found


def recovered(motion: Motion, found: Analysis) -> tuple[Motion, Analysis]:
    """With the travel that its planted feet call for."""
    step_s, tracks = motion.frame_time_s, track(motion, found.body)
    held = plants(of_ground(found.contacts), motion.frames, step_s, tracks.sites)
    weights = held.stuck
    if not (known := np.flatnonzero(weights.sum(1) > 0)).size:
        return motion, found
    clearance = tracks.soles_m[..., 2] - floor_under(tracks, found.ground, held.touching).heights_m
    slips = pivot_steps_m(tracks.soles_m, clearance, held.chosen, tracks.size)
    mass = weights.sum(1)
    mean = (slips * weights[..., None]).sum(1) / np.maximum(mass, 1e-12)[:, None]
    calm = local_mean(mean, mass, 0.08 / step_s, mean)
    shift = np.zeros((motion.frames, 3))
    for axis in (0, 1):  # a body in flight keeps its speed
        shift[1:, axis] = -np.cumsum(np.interp(np.arange(len(mass)), known, calm[known, axis]))
    return move_pelvis(motion, found.body.parts, shift), replace(
        found, ground=replace(found.ground, treadmill_m_s=np.zeros(2))
    )


def in_place(motion: Motion, found: Analysis) -> tuple[Motion, Analysis]:
    """With its travel handed to the ground, as on a treadmill."""
    motion, found = recovered(motion, found)
    pelvis = found.body.parts.pelvis
    travel = smooth(pose(motion, [pelvis]).positions_m[pelvis], _STRIDE_S / motion.frame_time_s) * [1, 1, 0]
    treadmill = -np.diff(travel[:, :2], axis=0) / motion.frame_time_s
    ground = replace(found.ground, treadmill_m_s=np.concatenate([treadmill, treadmill[-1:]]))
    # A place on the ground means nothing once the ground moves.
    contacts = tuple(replace(one, target_m=None) if one.kind == "foot" else one for one in found.contacts)
    return move_pelvis(motion, found.body.parts, travel[0] - travel), replace(found, ground=ground, contacts=contacts)


def root_bone(skeleton: Skeleton, parts: BodyMap, chosen: int | None) -> int:
    """The joint that is to take the root motion: the `chosen` one, or else the topmost."""
    lineage = skeleton.lineage(parts.pelvis)
    root = lineage[-1] if chosen is None else chosen
    if root not in lineage[1:]:
        remedy = "Add a root bone as the parent of the hips, or keep the motion on the hips"
        raise GaitRigError("the skeleton has no bone above its hips to take the root motion", remedy)
    return root


def on_root_bone(motion: Motion, found: Analysis, root: int | None) -> Motion:
    """The same poses in the world, with a root that follows the hips smoothly along the ground and turns with them."""
    skeleton, parts, step_s = motion.skeleton, found.body.parts, motion.frame_time_s
    lineage = skeleton.lineage(parts.pelvis)
    root = root_bone(skeleton, parts, root)
    world = pose_limbs(motion, parts)
    at, turn, tracks = world.positions_m, world.rotations, track(motion, found.body, world)
    floor = floor_under(tracks, found.ground, feet_down(found.contacts, tracks))
    path = np.column_stack([tracks.pelvis_m[:, :2], floor.heights_m.mean((1, 2))])
    live = np.maximum(np.arange(motion.frames), found.skip_frames)  # a calibration pose shows no place or heading
    path, across = path[live], (at[parts.legs[0].hip] - at[parts.legs[1].hip])[live]
    heading = smooth(np.unwrap(np.arctan2(across[:, 1], across[:, 0])), _STRIDE_S / step_s)
    # The hips carry what the root does not, on the joint that travelled before.
    below = lineage[: lineage.index(root)]
    hips = next((joint for joint in below if joint in motion.translations_m), below[0])
    placed = _placed(
        motion,
        root,
        smooth(path, _ROOT_SMOOTH_S / step_s),
        multiply(from_axis_angle(UP, heading - heading[0]), turn[root][0]),
    )
    return _placed(placed, hips, at[hips], turn[hips])


def _placed(motion: Motion, joint: int, position_m: Array, rotation: Array) -> Motion:
    parent = motion.skeleton.parents[joint]
    world, rotations = pose(motion, [parent]), motion.rotations.copy()
    into_parent = inverse(world.rotations[parent])
    rotations[:, joint] = multiply(into_parent, rotation)
    path = rotate(into_parent, position_m - world.positions_m[parent])
    return replace(motion, rotations=rotations, translations_m={**motion.translations_m, joint: path})
