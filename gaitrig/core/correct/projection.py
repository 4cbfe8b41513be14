"""Projects a planted take onto terrain of any shape (thesis 5.1.4). The smooth layer then makes it exact."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..anim.motion import Motion
from ..body.body import move_pelvis, pose_limbs, track
from ..body.tracks import BALL, HEEL, TIP, Tracks
from ..character import Surface
from ..gait.analysis import Analysis
from ..gait.contacts import feet_down
from ..gait.ground import Foothold, floor_under, footholds
from ..gait.terrain import by_frame
from ..maths.rotations import UP, Array, between, cross, from_rotvec, inverse, multiply, norm, reject, to_rotvec, unit
from ..maths.signals import interpolated, smooth
from .trunk_tilt import suited, tilted

_HIGHEST_STEP_M = 0.5
_HALF_WIDTH_M = 0.04
_STEEPEST_RAD = np.radians(32)
_ROUGH_M = 0.02  # ground that strays this far from a plane under one foot is an edge


def projected(motion: Motion, found: Analysis, surface: Surface) -> tuple[Motion, Analysis]:
    """The body lifted and the feet tilted to the surface, and the ground that they now stand on."""
    body, step_s, world = found.body, motion.frame_time_s, pose_limbs(motion, found.body.parts)
    tracks = track(motion, body, world)
    touching = feet_down(found.contacts, tracks)
    if not (holds := footholds(tracks, touching)):
        return motion, found
    own = floor_under(tracks, found.ground, touching)
    planes, changes, lift_m = [], [], 0.0
    for hold in holds:
        frame = hold.resting[len(hold.resting) // 2]
        level_m, normal = own.heights_m[frame, hold.side, : BALL + 1].mean(), own.normals[frame, hold.side]
        # Each foot looks for the ground near the last one's, so it climbs stairs and stays under bridges.
        half_width_m = body.soles[hold.side].half_width_m or _HALF_WIDTH_M * tracks.size
        plane = _tread(surface, tracks, hold, level_m + lift_m, half_width_m)
        lift_m = plane[0] - level_m
        planes.append(plane)
        changes.append(np.append(lift_m, to_rotvec(between(normal, plane[1:]))))

    rotations, lifts = motion.rotations.copy(), []
    changed = by_frame(holds, np.array(changes), motion.frames, np.zeros(4), len(tracks.sites))
    for side in np.flatnonzero(touching.any(0)):
        known, ankle = np.flatnonzero(touching[:, side]), body.parts.legs[side].ankle
        curves = interpolated(np.arange(motion.frames), known, changed[known, side])
        sloped = multiply(from_rotvec(smooth(curves[:, 1:], 0.02 / step_s)), world.rotations[ankle])
        rotations[:, ankle] = multiply(inverse(world.rotations[motion.skeleton.parents[ankle]]), sloped)
        lifts.append(curves[:, 0])
    motion, lift = replace(motion, rotations=rotations), smooth(np.mean(lifts, axis=0), 0.15 / step_s)[:, None] * UP
    if body.parts.is_animal:
        hips_m = np.stack([world.positions_m[body.parts.legs[side].hip] for side in np.flatnonzero(touching.any(0))], 1)
        rises_m = np.transpose(lifts)
        motion = tilted(motion, body.parts, suited(hips_m, rises_m, np.ones_like(rises_m), body.size, step_s)[0])
    lowest_m = min(plane[0] for plane in planes)
    treads = by_frame(holds, np.array(planes), motion.frames, np.append(lowest_m, UP), len(tracks.sites))
    ground = replace(found.ground, height_m=lowest_m, treads=treads, surface=surface, drops_m=None)
    return move_pelvis(motion, body.parts, lift), replace(found, ground=ground)


def _tread(surface: Surface, tracks: Tracks, hold: Foothold, near_m: float, half_width_m: float) -> Array:
    """The height at the foothold and the normal of the plane that a flat sole comes to rest on."""
    sole = tracks.soles_m[hold.resting[len(hold.resting) // 2], hold.side]
    ahead = unit(reject(sole[BALL] - sole[HEEL], UP))
    length_m = norm(sole[BALL] - sole[HEEL]) + norm(sole[TIP] - sole[BALL])
    heel = sole[BALL] - ahead * norm(sole[BALL] - sole[HEEL])
    along, across = np.meshgrid(np.linspace(0, length_m, 9), np.linspace(-half_width_m, half_width_m, 3))
    points = heel + along.reshape(-1, 1) * ahead + across.reshape(-1, 1) * cross(UP, ahead)
    points[:, 2] = near_m
    heights = surface.under(points, _HIGHEST_STEP_M * tracks.size)
    if not (known := np.isfinite(heights)).any():
        return np.append(near_m, UP)
    spread, heights = (points - hold.place_m)[known, :2], heights[known]
    terms = np.column_stack([spread, np.ones(len(spread))])
    fit = np.linalg.lstsq(terms, heights, rcond=1e-6)[0]
    edge = np.abs(terms @ fit - heights).max() > _ROUGH_M * tracks.size or known.sum() < 9
    grade = np.zeros(2) if edge else fit[:2] * min(1.0, np.tan(_STEEPEST_RAD) / (norm(fit[:2]) + 1e-12))
    return np.append((heights - spread @ grade).max(), unit(np.append(-grade, 1.0)))
