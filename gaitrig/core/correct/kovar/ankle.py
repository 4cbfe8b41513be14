"""Steps two and five: each ankle's place and orientation, on the ground and off it, and the toes."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...body.body import sole_points_m
from ...body.sole import Sole
from ...body.tracks import BALL, HEEL, TIP
from ...maths.rotations import (
    UP,
    Array,
    between,
    cross,
    dot,
    from_axis_angle,
    from_rotvec,
    multiply,
    norm,
    rotate,
    to_rotvec,
    unit,
)
from ...maths.signals import ease
from .fading import enveloped, faded
from .footplants import Footplants
from .options import KovarOptions, Windows

_SWING_CLEARANCE = 0.03  # of the length from heel to ball


@dataclass(frozen=True, eq=False)
class Foot:
    """One foot as captured, in the world."""

    side: int
    sole: Sole
    ankle_m: Array
    rotations: Array
    toes: Array  # their rotations
    points_m: Array  # (frames, 3, 3): heel, ball and tip

    def moved_m(self, shift_m: Array, rotvecs: Array) -> Array:
        """The points, once the ankle has been shifted, and rotated by these rotation vectors."""
        foot, toes = (multiply(from_rotvec(rotvecs), own) for own in (self.rotations, self.toes))
        return sole_points_m(self.sole, self.ankle_m + shift_m, foot, toes)

    def depths_m(self, moved_m: Array, plants: Footplants) -> Array:
        return plants.ground_m(self.side, self.points_m, moved_m) - moved_m[..., 2]


def planted(
    foot: Foot, places_m: Array, plants: Footplants, options: KovarOptions, windows: Windows
) -> tuple[Array, Array]:
    """The ankle's shift and its rotation, each (frames, 3), that meet the constraints on the frames that have any."""
    sole, held, shift = foot.sole, plants.held[:, foot.side], plants.shift_m[:, foot.side, None]
    level = places_m + shift[..., :2]
    targets = np.dstack([level, plants.ground_m(foot.side, foot.points_m, level) + shift[..., 2]])

    along = rotate(foot.rotations, sole.ball_m - sole.heel_m)
    wanted = unit(targets[:, BALL] - targets[:, HEEL] + (sole.lifts_m[BALL] - sole.lifts_m[HEEL]) * UP)
    # Heading first, then pitch: the least rotation would also roll a foot that has far to turn.
    turn = between(along * [1, 1, 0] + [1e-12, 0, 0], wanted * [1, 1, 0] + [1e-12, 0, 0])
    turn = multiply(between(rotate(turn, along), wanted), turn)
    if options.ankle_roll == "vertical":
        up = rotate(multiply(turn, foot.rotations), sole.up)
        now, level_across = cross(up, wanted), cross(plants.normals[:, foot.side], wanted)
        turn = multiply(
            from_axis_angle(wanted, np.arctan2(dot(cross(now, level_across), wanted), dot(now, level_across))), turn
        )
    rotvecs = faded(to_rotvec(turn), held.all(1), windows.ankle)

    shares = held / np.maximum(held.sum(1, keepdims=True), 1)

    def meeting(rotvecs: Array) -> Array:
        return np.einsum("fp,fpi->fi", shares, targets - foot.moved_m(np.zeros(3), rotvecs)[:, : BALL + 1])

    if options.fix_penetration:
        # The end that is free swings up about the one that is planted.
        points = foot.moved_m(meeting(rotvecs), rotvecs)
        depth = (np.maximum(foot.depths_m(points, plants)[:, : BALL + 1], 0) * ~held).sum(1)
        lever = rotate(from_rotvec(rotvecs), along) * np.where(held[:, [HEEL]], 1, -1)
        rotvecs = to_rotvec(multiply(from_rotvec(_raising(lever, depth)), from_rotvec(rotvecs)))
    return meeting(rotvecs), rotvecs


def lift_m(foot: Foot, shift_m: Array, rotvecs: Array, contact_weight: Array, plants: Footplants, window: int) -> Array:
    """(frames, 3): what keeps a free foot above the ground. `contact_weight` is 1 in a plant, fading to 0."""
    depths, airborne = foot.depths_m(foot.moved_m(shift_m, rotvecs), plants), ease(2 * (1 - contact_weight))
    # Near a plant it is the toes that give way.
    clear_m = _SWING_CLEARANCE * norm(foot.sole.ball_m - foot.sole.heel_m) * airborne
    depth = np.maximum(depths[:, : BALL + 1].max(1) + clear_m, (depths[:, TIP] + clear_m) * airborne)
    depth = np.maximum(depth, 0) * (contact_weight < 1)
    eased = enveloped(depth, window)[:, 0] * ease(4 * (1 - contact_weight))
    return np.maximum(depth, eased)[:, None] * UP


def toe_bends(foot: Foot, shift_m: Array, rotvecs: Array, plants: Footplants) -> Array:
    """(frames, 3) rotation vectors that bring the toes' end up to the ground."""
    points = foot.moved_m(shift_m, rotvecs)
    toes, depth = points[:, TIP] - points[:, BALL], np.maximum(foot.depths_m(points, plants)[:, TIP], 0)
    toes = toes + (foot.sole.lifts_m[TIP] - foot.sole.lifts_m[BALL]) * UP
    hinge = rotate(multiply(from_rotvec(rotvecs), foot.rotations), cross(foot.sole.ahead, foot.sole.up))
    # About the foot's own axis, so toes that point straight down still bend forwards.
    ahead, upwards = cross(hinge, toes)[:, 2], toes[:, 2] - hinge[:, 2] * dot(hinge, toes)
    radius = np.hypot(ahead, upwards) + 1e-12
    bend = np.arcsin(np.clip((upwards + depth) / radius, -1, 1)) - np.arctan2(upwards, ahead)
    return hinge * (np.clip(bend, 0, np.pi / 2) * (depth > 0) * ease(1 + 2 * ahead / radius))[:, None]


def _raising(lever_m: Array, rise_m: Array) -> Array:
    """The rotation vectors that raise each lever's end so far."""
    length = norm(lever_m) + 1e-12
    was, now = (np.arcsin(np.clip((lever_m[:, 2] + more) / length, -1, 1)) for more in (0.0, rise_m))
    return unit(cross(lever_m, UP)) * (now - was)[:, None]
