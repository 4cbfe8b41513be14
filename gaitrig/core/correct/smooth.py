"""The smooth layer: offsets to the pelvis and the limbs' ends, solved over many frames at once, then IK."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ..anim.kinematics import Pose
from ..anim.motion import Motion, Skeleton
from ..body.body import Body, Site, move_pelvis, pose_legs, sole_points_m, track
from ..body.tracks import BALL, TIP
from ..gait.ground import Floor
from ..maths.least_squares import Values, pin
from ..maths.progress import Steps
from ..maths.rotations import Array, cross, dot, from_rotvec, multiply, norm, reject, rotate
from ..maths.signals import frames_in, ramp, running_max, runs, smooth
from .foot_rotations import calming_rotvecs, levelling_rotvecs, toe_rotvecs
from .plants import Plants, moved_footprints_m, pivot_steps_m
from .reach import limb_bend, reach
from .solve import coarse_frames, solve
from .tasks import END_SMOOTH_S, AboveFloor, LimbTasks, Reach, State, Stay, Task, Touch

Levelling = Literal["level", "keep_pitch", "none"]  # what may be done to a foot that lies nearly flat

_WINDOW_NODES, _WINDOW_FRAMES = 1500, 2400  # in longer windows the solve waits for fresh memory
_LOOSEST = 1e-4  # the contact weight at the ends of a frame range
_ROOM_M, _DEEPEST_M = 0.0005, 0.02  # of a sound swing: under its path, and at most under the floor
_STEEPEST = 0.4  # of a slope under the toes
_LEAVING_M_S, _LIFTING_M_S = (0.15, 0.35), (0.01, 0.03)
_SPIKE_M, _SPIKE_S = 0.005, 0.025
_SWING_SHARE, _GENTLEST_S = 0.1, 0.12
_LOOK_AHEAD_S = 2.5
_SWING_CLEARANCE_M = 0.003, 0.008  # a swinging foot keeps what it had, within these bounds


@dataclass(frozen=True, eq=False)
class Footing:
    """The ground and the contacts of a take, frame by frame."""

    floor: Floor
    wander_m: Array  # (frames, feet): how far above that the capture has its own floor
    treadmill_m: Array  # (frames, 3): how far the ground has moved
    held: Plants
    sound: Array  # (frames, feet): what needs nothing
    made: bool  # by GaitRig, so that its contacts' edges are sure
    anchored: bool  # the floor's heights hold only where the feet are now
    levelling: Levelling
    feet: Sequence[int]  # those whose legs may change. The pelvis answers to all, or it would drag the others

    def take(self, frames: slice) -> Footing:
        floor = Floor(self.floor.heights_m[frames], self.floor.normals[frames])
        own = {name: getattr(self, name)[frames] for name in ("wander_m", "treadmill_m", "sound")}
        return replace(self, floor=floor, held=self.held.take(frames), **own)


def smooth_steps(
    motion: Motion,
    body: Body,
    footing: Footing | None,
    stay: Array,
    tasks: Sequence[Task],
    blend_weights: Array,
) -> Steps[Motion]:
    """`stay` (frames, 3) is how firmly the pelvis keeps to its path. `blend_weights` (frames,) are 1,
    falling to 0 on frames that must stay as they are. With no `footing` the legs go along with the pelvis."""
    skeleton, step_s, every = motion.skeleton, motion.frame_time_s, coarse_frames(motion.frame_time_s)
    kept, ahead = min(_WINDOW_NODES, _WINDOW_FRAMES // every) * every, frames_in(_LOOK_AHEAD_S, step_s) + 2 * every
    rotations, pelvis_m = motion.rotations.copy("K"), np.zeros((motion.frames, 3))
    # Each window starts as the one before ended, so no seam shows and memory stays flat.
    begun: Values = {}
    start = 0
    while start < motion.frames:
        window = slice(max(0, start - 2 * every), start + kept + ahead)
        stop = motion.frames if window.stop >= motion.frames else start + kept
        part = motion.take(window)
        world = pose_legs(part, body.parts)
        limbs, rotvecs = (
            _legs(part, body, world, footing.take(window), blend_weights[window], begun) if footing else ([], {})
        )
        free = (blend_weights[window] > 0) & bool(tasks or (footing and not footing.sound[window].all()))
        starts_m = {site.name: world.positions_m[site.limb.end] for site in body.feet}
        starts_m["pelvis"] = world.positions_m[body.parts.pelvis]
        state = State(np.arange(part.frames), window.start, step_s, body.size, starts_m)
        offsets = solve(state, limbs, Stay(stay[window]), tasks, free, begun) | rotvecs

        new, still = slice(start - window.start, stop - window.start), np.zeros((part.frames, 3))
        for site in (body.feet[foot] for foot in (footing.feet if footing else ())):
            shift_m, flexion_rad = offsets[site.name] - offsets["pelvis"], offsets[f"{site.name} flexion"][:, 0]
            own = (offsets.get(f"{site.name} {name}", still) for name in ("rotation", "toes"))
            for joint, rotated in reach(skeleton, body, world, site, shift_m, flexion_rad, *own).items():
                rotations[start:stop, joint] = rotated[new]
        pelvis_m[start:stop] = offsets["pelvis"][new]
        begun = {name: values[new.stop - 2 * every : new.stop + every + 1] for name, values in offsets.items()}
        start = stop
        yield stop / motion.frames
    return move_pelvis(replace(motion, rotations=rotations), body.parts, pelvis_m)


def _reach(skeleton: Skeleton, body: Body, world: Pose, site: Site) -> Reach:
    reach_m = world.positions_m[site.limb.end] - world.positions_m[site.limb.base]
    return Reach(site.name, reach_m, limb_bend(skeleton, body, world, site.limb))


def _legs(
    motion: Motion, body: Body, world: Pose, footing: Footing, blend_weights: Array, begun: Values
) -> tuple[list[LimbTasks], Values]:
    """Their tasks once feet and toes have been rotated, and those rotations."""
    tracks = track(motion, body, world)
    step_s, size, held, floor = motion.frame_time_s, tracks.size, footing.held, footing.floor
    contact_weight = held.contact_weight * _LOOSEST ** (1 - blend_weights[:, None])
    sound = footing.sound
    rotvecs: Values = {}
    edges = np.empty(tracks.ups.shape)
    soles = np.empty_like(tracks.soles_m)
    for side, (leg, sole) in enumerate(zip(body.parts.legs, body.soles)):
        heights, ankle = floor.heights_m[:, side], world.positions_m[leg.ankle]
        fixed = pin("rotvec", 3, blend_weights > 0, begun.get(f"{tracks.sites[side]} rotation"))
        rotvec = levelling_rotvecs(
            tracks, floor, side, contact_weight[:, side] * (footing.levelling != "none") * ~sound[:, side], fixed
        )
        if footing.levelling == "level":
            rotvec = rotvec + calming_rotvecs(
                world.rotations[leg.ankle], (contact_weight[:, side] == 1) & ~sound[:, side], step_s
            )
        if footing.levelling == "keep_pitch":
            rotvec = reject(rotvec, rotate(world.rotations[leg.ankle], cross(sole.up, sole.ahead)))
        foot, toes = (
            multiply(from_rotvec(rotvec), world.rotations[one]) for one in (leg.ankle, sole.toes or leg.ankle)
        )
        soles[:, side] = sole_points_m(sole, ankle, foot, toes)
        ball_clearance = tracks.soles_m[:, side, BALL, 2] - heights[:, BALL] - footing.wander_m[:, side]
        sloping = np.abs(heights[:, TIP] - heights[:, BALL]) < _STEEPEST * norm(sole.tip_m)
        under_toes = np.where(
            (held.touching[:, side] | sloping)[:, None], heights, heights[:, [BALL]]
        )  # no flick at an edge
        ups = rotate(foot, sole.up)
        bend = toe_rotvecs(sole, soles[:, side], ups, under_toes, ball_clearance, contact_weight[:, side], step_s, size)
        bend *= blend_weights[:, None]
        soles[:, side] = sole_points_m(sole, ankle, foot, multiply(from_rotvec(bend), toes))
        # A rolled shoe stands on its edge, and its toes may roll further than its heel.
        across = rotate(np.stack([foot, foot, multiply(from_rotvec(bend), toes)], 1), cross(sole.up, sole.ahead))
        edges[:, side] = sole.half_width_m * (np.hypot(dot(across, floor.normals[:, side, None]), 0.02) - 0.02)
        rotvecs |= {f"{tracks.sites[side]} rotation": rotvec, f"{tracks.sites[side]} toes": bend}

    clearance = soles[..., 2] - floor.heights_m
    slips = pivot_steps_m(soles - footing.treadmill_m[:, None, None], clearance, held.chosen, size)
    slips[sound[1:] & sound[:-1]] = 0
    sticks = (
        held.sticks
        if footing.made or tracks.paws
        else held.sticks * _LOOSEST ** _leaving(slips / (size * step_s), held)
    )
    slid = np.concatenate([np.zeros_like(tracks.ups[:1]), np.cumsum(slips, axis=0)])
    lowest = (clearance - edges).min(2) + _slid_downhill_m(slid, floor, held)
    if step_s < _SPIKE_S / 2:  # a spike stays in the foot, where it is, and does not become a pop in the leg
        slid, lowest = _without_spikes(slid, size), _without_spikes(lowest[..., None], size)[..., 0]
    airborne = 1 - smooth(running_max(held.touching * 1.0, frames_in(0.06, step_s)), 0.03 / step_s)
    keeps = np.clip(lowest - footing.wander_m, *np.multiply(_SWING_CLEARANCE_M, size)) * airborne
    lowest[sound & held.touching] = 0
    keeps = np.where(sound & ~held.touching, np.clip(lowest - _ROOM_M * size, -_DEEPEST_M * size, keeps), keeps)
    keeps += (1 - blend_weights[:, None]) * np.minimum(lowest - keeps, 0)
    shares = np.where(held.chosen.any(2, keepdims=True), held.chosen, np.eye(3)[BALL])
    to_targets = held.targets_m - np.einsum("fsp,fspi->fsi", shares, soles)
    to_targets = np.where(np.isnan(to_targets), moved_footprints_m(tracks.soles_m, held), to_targets)
    if footing.anchored:
        to_targets[:] = 0
    limbs, smooth_s = [], _paw_smooth_s(held, step_s) if tracks.paws else END_SMOOTH_S
    for side, site in enumerate(body.feet):
        touch = Touch(site.name, *(values[:, side] for values in (contact_weight, sticks, slid, lowest, to_targets)))
        above = AboveFloor(site.name, keeps[:, side] - lowest[:, side], contact_weight[:, side] > 0)
        limbs.append(LimbTasks(_reach(motion.skeleton, body, world, site), touch, above, smooth_s))
    return limbs, rotvecs


def _paw_smooth_s(held: Plants, step_s: float) -> float:
    """An animal that steps slowly has little jolt of its own, and time to take a change gently."""
    swings = [stop - start for own in held.touching.T for start, stop in runs(~own)]
    return float(np.clip(_SWING_SHARE * step_s * np.median(swings or [0]), END_SMOOTH_S, _GENTLEST_S))


def _leaving(slips_m_s: Array, held: Plants) -> Array:
    """(frames, feet), from 0 to 1: a foot that still lands or already leaves at a contact's very edge.

    Held there, it would be let go with a jerk.
    """
    moves = ramp(norm(slips_m_s[..., :2]), _LEAVING_M_S) * ramp(np.abs(slips_m_s[..., 2]), _LIFTING_M_S)
    moves = np.pad(moves * (held.stuck > 0), [(1, 1), (0, 0)])
    return np.maximum(moves[1:], moves[:-1]) * (held.contact_weight < 1)


def _without_spikes(path_m: Array, size: float) -> Array:
    """`path_m` is (frames, sites, axes)."""
    calm = path_m.copy()
    before, own, after = path_m[:-2], path_m[1:-1], path_m[2:]
    middle = np.clip(own, np.minimum(before, after), np.maximum(before, after))
    np.copyto(calm[1:-1], middle, where=(norm(own - middle) > _SPIKE_M * size)[..., None])
    return calm


def _slid_downhill_m(slid_m: Array, floor: Floor, held: Plants) -> Array:
    """(frames, feet): the clearance that a foot on a slope gains by being held where it is on average."""
    gain = np.zeros(held.contact_weight.shape)
    dropped = dot(slid_m[..., :2], floor.normals[..., :2]) / floor.normals[..., 2]
    for side in np.flatnonzero(dropped.any(0)):
        for start, stop in runs(held.sticks[:, side] > 0):
            gain[start:stop, side] = np.median(dropped[start:stop, side]) - dropped[start:stop, side]
    return gain
