"""A performer's feet in bigger shoes, which would otherwise work as stilts and rockers."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..anim.kinematics import Pose, pose
from ..body.body import Body
from ..body.sole import Sole
from ..body.tracks import Tracks
from ..gait.ground import Floor
from ..maths.rotations import (
    Array,
    cross,
    dot,
    from_axis_angle,
    from_rotvec,
    inverse,
    multiply,
    norm,
    rotate,
    twist_rad,
    unit,
)
from ..maths.signals import ramp, smooth
from .rotations import Reference

_USUAL_LENGTH_M, _USUAL_HALF_WIDTH_M = 0.3, 0.06  # of a large shoe, on a leg of 0.85 m
_NEAR_FLOOR_M = 0.35, 0.1
_UPRIGHT_SHIN_RAD = np.radians(85), np.radians(55)
_MOST_DORSIFLEXION_RAD = np.radians(35)
_CALM_S = 0.04


def in_shoes(world: Pose, tracks: Tracks, floor: Floor, source: Reference, target: Body) -> Pose:
    """The source's pose, with its feet and toes rotated as suits the `target`'s shoes.

    Near the floor a big shoe tips less, so that its heel or edge rises no higher than a usual one's. Its toes only
    bend: if they rolled too, a wide shoe would stand on its edge.
    """
    rotations, at, body, rest = dict(world.rotations), world.positions_m, source.body, pose(source.reference).rotations
    for side, (leg, sole, shoe) in enumerate(zip(body.parts.legs, body.soles, target.soles)):
        foot, normals = world.rotations[leg.ankle], floor.normals[:, side]
        across, shin = rotate(foot, cross(sole.up, sole.ahead)), unit(at[leg.knee] - at[leg.ankle])
        clearance_m = (tracks.soles_m[:, side, :, 2] - floor.heights_m[:, side]).min(1) / body.size
        treads = ramp(clearance_m, _NEAR_FLOOR_M) * ramp(np.arccos(np.clip(shin[:, 2], -1, 1)), _UPRIGHT_SHIN_RAD)
        treads = smooth(treads, _CALM_S / tracks.frame_time_s)
        too_long = _excess(_length_m(shoe) / target.size, max(_USUAL_LENGTH_M, _length_m(sole) / body.size))
        too_wide = _excess(shoe.half_width_m / target.size, max(_USUAL_HALF_WIDTH_M, sole.half_width_m / body.size))

        pitch = _pitch_rad(sole, foot, normals)
        room = np.maximum(_MOST_DORSIFLEXION_RAD + _pitch_rad(sole, foot, shin), 1e-6)
        less = too_long * treads
        back = np.where(pitch > 0, room * np.tanh(less * pitch / room), less * pitch)
        level = from_rotvec(cross(normals, across) * (too_wide * treads * dot(across, normals))[:, None])
        rotations[leg.ankle] = multiply(level, multiply(from_axis_angle(across, -back), foot))
        if sole.toes is not None:
            flat = multiply(foot, multiply(inverse(rest[leg.ankle]), rest[sole.toes]))
            bend = twist_rad(multiply(world.rotations[sole.toes], inverse(flat)), across)
            bend *= 1 - back / np.where(pitch == 0, 1, pitch)
            rotations[sole.toes] = multiply(level, multiply(from_axis_angle(across, bend - back), flat))
    return replace(world, rotations=rotations)


def _excess(own: float, usual: float) -> float:
    """As a share of the whole."""
    return 1 - usual / max(own, usual)


def _length_m(sole: Sole) -> float:
    return float(dot(sole.ball_m - sole.heel_m, sole.ahead) + norm(sole.tip_m))


def _pitch_rad(sole: Sole, foot: Array, normals: Array) -> Array:
    """How far the heel is raised from a plane."""
    return np.arctan2(-dot(rotate(foot, sole.ahead), normals), dot(rotate(foot, sole.up), normals))
