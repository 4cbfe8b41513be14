"""The sole of a foot, learnt from the frames in which it rests."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from ..anim.kinematics import Pose
from ..anim.motion import Skeleton
from ..maths.rotations import Array, angle_between, between, cross, dot, inverse, multiply, norm, reject, rotate, unit
from ..maths.signals import frames_in, rate, running_min, smooth, weighted_median
from .parts import Leg
from .tracks import TIP

BALL_HEIGHT_M = 0.02  # above the floor, where nothing shows the floor

# As shares of the level distance from ankle to ball.
_HEEL_BEHIND = 0.35
_HEEL_BELOW = 0.15
_TOES_AHEAD = 0.4
_STEEP_INSTEP_RAD = np.radians(40)  # few flat feet fall more steeply from ankle to ball


@dataclass(frozen=True, eq=False)
class Sole:
    """Three pivots. Each may lie inside the foot, as the ball joint does, and then rests above the floor."""

    up: Array  # in the foot's frame: the floor's normal when the foot is flat
    heel_m: Array  # in the foot's frame, from the ankle
    ball_m: Array  # likewise
    tip_m: Array  # in the toes' frame, from the ball; zero where the foot has no toes
    toes: int | None  # the joint that bends the toes
    lifts_m: Array = field(default_factory=lambda: np.zeros(3))  # how high heel, ball and tip rest
    half_width_m: float = 0.0  # known only from a skin

    @property
    def ahead(self) -> Array:
        return unit(reject(self.ball_m - self.heel_m, self.up))


def fit_sole(
    skeleton: Skeleton,
    world: Pose,
    leg: Leg,
    rest: Array,
    leg_m: float,
    normals: Array,
    only_runs: bool,
    shoe_up: Callable[[Array, Array], Array] | None = None,
) -> Sole:
    """`rest` weighs each frame by how surely the foot is at rest on ground with these normals.

    A shoe knows better: `shoe_up` gives the sole's normal from the one that is seen and from the leg's direction.
    """
    into_foot = inverse(world.rotations[leg.ankle])
    ups = rotate(into_foot, normals)
    reach = None if leg.ball is None else rotate(into_foot, _from(world, leg.ankle, leg.ball))
    flat = rest * _near_flat(ups, rest, None if reach is None else np.median(reach, axis=0)) + 1e-12
    along_leg = np.asarray(-sum(skeleton.offsets_m[one] for one in skeleton.lineage(leg.ankle) if one > leg.hip))
    up = shoe_up(unit(flat @ ups), unit(along_leg)) if shoe_up else unit(flat @ ups)
    if reach is None:
        reach = _guess_ball(world, leg, up, leg_m)[None]
    ball = np.median(reach, axis=0)
    up = up if shoe_up else _with_heel_down(along_leg, up, ball, only_runs)
    ahead = reject(ball, up)
    heel = ball - (1 + _HEEL_BEHIND) * ahead - _HEEL_BELOW * norm(ahead) * up
    lifts = np.array([-_HEEL_BELOW * norm(ahead), 0.0, 0.0])
    if leg.ball is None or skeleton.is_end[leg.ball]:
        return Sole(up, heel, ball, np.zeros(3), None, lifts)
    into_toes = inverse(world.rotations[leg.ball])
    flat_foot = multiply(between(rotate(world.rotations[leg.ankle], up), normals), world.rotations[leg.ankle])
    tip = _TOES_AHEAD * rotate(flat_foot, ahead)
    if leg.tip is not None:
        own = reject(_from(world, leg.ball, leg.tip), normals)
        # Importers make up the tails of leaf bones; real toes lie ahead, and are not much longer than the foot.
        along = flat @ dot(own, unit(tip)) / flat.sum()
        if 0.15 < along / norm(ahead) < 1.6 and along > 0.7 * (flat @ norm(own)) / flat.sum():
            # Toes that end below their joint turn about that end.
            drop_m = -flat @ dot(_from(world, leg.ball, leg.tip), normals) / flat.sum()
            lifts[TIP] = -np.clip(drop_m, 0, _HEEL_BELOW * norm(ahead))
            tip = own + lifts[TIP] * normals
    return Sole(up, heel, ball, flat @ rotate(into_toes, tip) / flat.sum(), leg.ball, lifts)


def seems_at_rest(world: Pose, leg: Leg, size: float, frame_time_s: float) -> Array:
    """A first guess from what no drift of the root can spoil: the foot is low, and neither turns nor rises."""
    ankle, hip, knee = (world.positions_m[joint][:, 2] / size for joint in (leg.ankle, leg.hip, leg.knee))
    turn = rotate(world.rotations[leg.ankle][:, None], np.eye(3)).reshape(-1, 9)
    spin_rad_s, rise_m_s = (rate(smooth(signal, 0.02 / frame_time_s), frame_time_s) for signal in (turn, ankle))
    above = ankle - running_min(ankle, frames_in(0.6, frame_time_s))
    unrest = np.hypot(0.1 * norm(spin_rad_s), rise_m_s) + 3 * np.maximum(above - 0.015, 0)
    upright = (hip - ankle > 0.25) & (knee - ankle > 0.15)
    return stillest(unrest) * np.where(upright, 1.0, 1e-4)


def stillest(speed_m_s: Array) -> Array:
    """Weights for frames that are still, or else the stillest that the take has."""
    return 1 / (1 + (speed_m_s / max(0.1, np.percentile(speed_m_s, 8))) ** 8)


def _near_flat(ups: Array, rest: Array, ball_m: Array | None) -> Array:
    """A foot also rests on tiptoe, so flat is the commonest tilt among those with a low heel."""
    near = np.ones(len(ups))
    if ball_m is not None:
        heel_lift_rad = np.arcsin(np.clip(-ups @ unit(ball_m), -1, 1))
        usual, low = (weighted_median(heel_lift_rad, rest, share) for share in (0.3, 0.06))
        mostly_on_toes = usual > _STEEP_INSTEP_RAD and usual - low > 0.25
        near = np.exp(-(((heel_lift_rad - (low if mostly_on_toes else usual)) / 0.12) ** 2))
    return near / (1 + (angle_between(ups, unit((rest * near) @ ups)) / 0.1) ** 4)


def _with_heel_down(along_leg: Array, up: Array, ball_m: Array, only_runs: bool) -> Array:
    """The zero pose's sole, if that pose stands and the fitted sole is the same one on tiptoe."""
    upright = np.round(unit(along_leg))
    if norm(upright) != 1 or angle_between(upright, along_leg) > np.radians(12):
        return up
    # A foot modelled flat falls gently from ankle to ball; one that rests far from that is on its toes throughout.
    modelled_flat = np.radians(90) < angle_between(upright, ball_m) < np.radians(90) + _STEEP_INSTEP_RAD
    if modelled_flat and angle_between(up, upright) > np.radians(45) and angle_between(up, ball_m) > np.radians(150):
        return upright
    if not only_runs:
        return up
    lift_rad = float(angle_between(up, ball_m) - angle_between(upright, ball_m))
    pitched_only = angle_between(up, upright) < 1.2 * lift_rad
    return upright if pitched_only and np.radians(9) < lift_rad < np.radians(35) else up


def _guess_ball(world: Pose, leg: Leg, up: Array, leg_m: float) -> Array:
    """For a foot that is only a joint: toes point the way the knee does."""
    thigh, shin = _from(world, leg.hip, leg.knee), _from(world, leg.knee, leg.ankle)
    hinge = rotate(inverse(world.rotations[leg.ankle]), cross(thigh, shin)).sum(0)
    return leg_m * (0.15 * unit(cross(hinge + np.array([1e-9, 1e-10, 0]), up)) - 0.07 * up)


def _from(world: Pose, start: int, end: int) -> Array:
    return world.positions_m[end] - world.positions_m[start]
