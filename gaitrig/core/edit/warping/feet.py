"""Feet as paths in the world, and a body that reaches them."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...anim.kinematics import Pose
from ...anim.motion import Motion
from ...body.body import Body, move_pelvis, pose_limbs, sole_points_m
from ...body.tracks import BALL
from ...correct.reach import limb_bend, reach
from ...maths.fold import Fold
from ...maths.rotations import UP, Array, from_axis_angle, inverse, multiply, norm, rotate, slerp, to_rotvec
from ...maths.signals import ease, frames_in, running_max, since_and_until, smooth
from ...maths.two_bone import Bend

_GIVE_S = 0.06
_LETTING_GO_S = 0.1
_NEARLY_STRAIGHT_RAD = 0.17


@dataclass(frozen=True, eq=False)
class Feet:
    """Arrays are (frames, 2, ...), in the world."""

    ankles_m: Array
    rotations: Array
    toes: Array

    @classmethod
    def of(cls, motion: Motion, body: Body) -> Feet:
        world, legs = pose_limbs(motion, body.parts), body.parts.legs
        return cls(
            np.stack([world.positions_m[leg.ankle] for leg in legs], 1),
            np.stack([world.rotations[leg.ankle] for leg in legs], 1),
            np.stack([world.rotations[sole.toes or leg.ankle] for leg, sole in zip(legs, body.soles)], 1),
        )

    def soles_m(self, body: Body) -> Array:
        """(frames, 2, 3, 3): heel, ball and tip."""
        own = (self.ankles_m, self.rotations, self.toes)
        return np.stack([sole_points_m(body.soles[side], *(one[:, side] for one in own)) for side in (0, 1)], 1)

    def shifted(self, by_m: Array) -> Feet:
        return replace(self, ankles_m=self.ankles_m + by_m)

    def turned(self, body: Body, by_rad: Array) -> Feet:
        """About the vertical through each ball."""
        change, balls = from_axis_angle(UP, by_rad), self.soles_m(body)[:, :, BALL]
        ankles = balls + rotate(change, self.ankles_m - balls)
        return Feet(ankles, multiply(change, self.rotations), multiply(change, self.toes))

    def towards(self, other: Feet, share: Array, body: Body, spare_m: float) -> Feet:
        """`share` (frames, 2) of the way. A foot comes no nearer to the floor than `spare_m`, or than it was."""
        mixed = Feet(
            self.ankles_m + share[..., None] * (other.ankles_m - self.ankles_m),
            slerp(self.rotations, other.rotations, share),
            slerp(self.toes, other.toes, share),
        )
        was, now = (one.soles_m(body)[..., 2].min(2) for one in (self, mixed))
        sunk = np.maximum(np.minimum(was, spare_m) - now, 0)
        return mixed.shifted(np.maximum(sunk, share * _envelope(sunk, 1.5))[..., None] * UP)


def _envelope(least: Array, sigma_frames: float) -> Array:
    """A smooth curve that is nowhere under `least`, and not much over it."""
    curve = smooth(least, sigma_frames)
    for _ in range(4):
        curve = curve + smooth(running_max(np.maximum(least - curve, 0), round(sigma_frames)), sigma_frames)
    return np.maximum(curve, least)


def swing_times_s(touching: Array, step_s: float) -> tuple[Array, Array]:
    """How long since each foot left the ground, and until it lands; infinite where the take does not show."""
    since, until = since_and_until(touching)
    return since * step_s, until * step_s


def airborne(touching: Array, step_s: float, ramp_s: float = _LETTING_GO_S) -> Array:
    """0 on the ground, easing to 1 over `ramp_s` from it."""
    since, until = swing_times_s(touching, step_s)
    return ease(since / ramp_s) * ease(until / ramp_s)


def flexions_rad(motion: Motion, body: Body) -> Array:
    """(frames, 2)."""
    return np.stack([bend.flexion_rad for bend in _bends(motion, body, pose_limbs(motion, body.parts))], 1)


def straightest_rad(flexion_rad: Array, kept: Array | float) -> Array:
    """How far a knee may straighten: it keeps a share of its bend, and nearly all of a slight one."""
    bend = np.abs(flexion_rad)
    return kept * bend + (1 - kept) * _NEARLY_STRAIGHT_RAD * np.tanh(bend / _NEARLY_STRAIGHT_RAD)


def drops_m(motion: Motion, body: Body, feet: Feet, flexion_rad: Array) -> Array:
    """(frames, 2): how far the pelvis must sink for each leg to reach its foot with its knee bent so."""
    world, drops = pose_limbs(motion, body.parts), []
    for side, (leg, bend) in enumerate(zip(body.parts.legs, _bends(motion, body, world))):
        up = world.positions_m[leg.hip] - feet.ankles_m[:, side]
        height = np.sqrt(np.maximum(bend.span_m(flexion_rad[:, side]) ** 2 - norm(up[:, :2]) ** 2, 0))
        drops.append(up[:, 2] - height)
    return np.stack(drops, 1)


def on_feet(
    motion: Motion, body: Body, feet: Feet, touching: Array, straightest: Array, within: Array | float = 1.0
) -> Motion:
    """With its feet there. The pelvis sinks for a planted foot that is too far, and a swinging one falls short.

    Both give way only as far as `within` (frames,) lets them, which is from 0 to 1.
    """
    step_s, free = motion.frame_time_s, airborne(touching, motion.frame_time_s)
    needed = (np.maximum(drops_m(motion, body, feet, straightest), 0) * (1 - free)).max(1)
    drop = np.maximum(needed, within * _envelope(needed, _GIVE_S / step_s))
    motion = move_pelvis(motion, body.parts, -drop[:, None] * UP)
    world, rotations = pose_limbs(motion, body.parts), motion.rotations.copy()
    for side, (leg, bend) in enumerate(zip(body.parts.legs, _bends(motion, body, world))):
        span, most = norm(feet.ankles_m[:, side] - world.positions_m[leg.hip]), bend.span_m(straightest[:, side])
        short = _envelope(np.maximum(span - most, 0), max(1, frames_in(_GIVE_S / 2, step_s))) * free[:, side] * within
        flexion, beyond = bend.flexion_for(np.minimum(span - short, most)), np.minimum(bend.flexion_rad, 0)
        flexion += 2 * beyond * np.exp(-(((flexion + beyond) / 0.1) ** 2))  # a knee locked backwards stays so
        change = multiply(feet.rotations[:, side], inverse(world.rotations[leg.ankle]))
        toes = multiply(change, world.rotations[body.soles[side].toes or leg.ankle])
        shift_m = feet.ankles_m[:, side] - world.positions_m[leg.ankle]
        rotvecs = to_rotvec(change), to_rotvec(multiply(feet.toes[:, side], inverse(toes)))
        changes = shift_m, flexion - bend.flexion_rad, *rotvecs
        for joint, turned in reach(motion.skeleton, body, world, body.feet[side], *changes).items():
            rotations[:, joint] = turned
    return replace(motion, rotations=rotations)


def through_swings(values: Array, touching: Array, balls_m: Array, step_s: float) -> Array:
    """`values` (frames, 2, n) hold in stance. A swing goes from one to the next as the foot covers its ground."""
    speeds = norm(np.gradient(smooth(balls_m[..., :2], 0.02 / step_s), axis=0)) + 0.1 * step_s
    steps = speeds * (airborne(touching, step_s, 0.08) + 1e-6)
    covered, filled = np.cumsum(steps, 0) - steps / 2, np.zeros_like(values)
    for side in np.flatnonzero(touching.any(0)):
        down = touching[:, side]
        for column in range(values.shape[2]):
            filled[:, side, column] = np.interp(covered[:, side], covered[down, side], values[down, side, column])
    return filled


def _bends(motion: Motion, body: Body, world: Pose) -> list[Bend | Fold]:
    return [limb_bend(motion.skeleton, body, world, site.limb) for site in body.feet]
