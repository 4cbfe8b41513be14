"""The nearest motion that a rig's rotation limits allow, with planted feet and hands where they were."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..anim.kinematics import Pose, pose
from ..anim.motion import Motion
from ..body.parts import Arm, BodyMap, Leg
from ..maths.euler import from_euler, to_euler
from ..maths.rotations import (
    UP,
    Array,
    cross,
    from_rotvec,
    inverse,
    multiply,
    norm,
    rotate,
    to_rotvec,
    unit,
    wrapped,
)
from ..maths.signals import ramp, rate, smooth

_UNSEEN_RAD = 1e-4
_MOST_PASSES = 25
_LONGEST_STEP = 0.3  # in radians, or leg lengths
_DAMPING = 2e-3
# What it costs to move each by a leg's length, or to rotate it by a radian.
_PLANTED, _FREE_END, _MIDDLE, _PELVIS = 100.0, 1.0, 0.3, 3.0
_BONE_RAD, _END_RAD, _SIDEWAYS_RAD = 0.06, 0.3, 1.0
_STILL_LEGS_S, _LOW_LEGS, _HAND_LOW_LEGS = (0.05, 0.4), (0.005, 0.04), (0.15, 0.3)
_TAKE_HOLD_S = 0.03


@dataclass(frozen=True, eq=False)
class Limit:
    """A range for each of a joint's Euler angles."""

    axes: Array  # (4,): those that the angles are about, in the zero pose
    order: tuple[int, ...]  # as for `to_euler`
    low_rad: Array  # (3,), in that order; infinite where it is free
    high_rad: Array

    def angles_rad(self, rotations: Array) -> Array:
        return to_euler(multiply(inverse(self.axes), multiply(rotations, self.axes)), self.order, np.zeros(3))

    def rotations(self, angles_rad: Array) -> Array:
        return multiply(self.axes, multiply(from_euler(angles_rad, self.order), inverse(self.axes)))

    def nearest_rad(self, rotations: Array) -> Array:
        middle = (np.maximum(self.low_rad, -2 * np.pi) + np.minimum(self.high_rad, 2 * np.pi)) / 2
        return np.clip(middle + wrapped(self.angles_rad(rotations) - middle), self.low_rad, self.high_rad)

    def acts(self, rotations: Array) -> Array:
        """On which frames."""
        return np.abs(wrapped(self.nearest_rad(rotations) - self.angles_rad(rotations))).max(1) > _UNSEEN_RAD

    def clamped(self, rotations: Array) -> Array:
        return np.where(self.acts(rotations)[:, None], self.rotations(self.nearest_rad(rotations)), rotations)


Limits = Mapping[int, Limit]  # by joint


def within_limits(motion: Motion, parts: BodyMap, limits: Limits) -> Motion:
    """`motion` itself if no limit acts. Frames on which none acts stay as they are."""
    frames = np.flatnonzero(np.any([limit.acts(motion.rotations[:, joint]) for joint, limit in limits.items()], 0))
    if not len(frames):
        return motion
    world, arms, rest_m = pose(motion), [arm for arm in parts.arms if arm], pose(Motion.at_rest(motion.skeleton))
    first = parts.legs[0]
    leg_m = float(norm(np.diff([rest_m.positions_m[joint][0] for joint in first.joints[:3]], axis=0)).sum())
    floor_m = np.min([world.positions_m[leg.ankle][:, 2] for leg in parts.legs], 0)
    legs = [_Limb.of_leg(motion, world, rest_m, leg, leg_m).take(frames) for leg in parts.legs]
    trunk = [*parts.spine, *parts.neck, *filter(None, [parts.head])]

    now = motion.take(frames)
    wanted = pose(now)
    now = _clamped(now, wanted, limits, [*trunk, *(arm.shoulder for arm in arms), *(leg.hip for leg in parts.legs)])
    mover = next((joint for joint in motion.skeleton.lineage(parts.pelvis) if joint in motion.translations_m), None)
    now = _reached(now, wanted, limits, legs, mover, leg_m)
    for arm in arms:
        limb = _Limb.of_arm(motion, world, arm, floor_m, leg_m).take(frames)
        # A hand that is not planted goes along with its shoulder.
        shift_m = pose(now, [arm.shoulder]).positions_m[arm.shoulder] - wanted.positions_m[arm.shoulder]
        shift_m = shift_m * (1 - limb.points[-1].weights / _PLANTED)[:, None]
        limb = replace(limb, points=[replace(one, path_m=one.path_m + shift_m) for one in limb.points])
        now = _reached(now, wanted, limits, [limb], None, leg_m)
    now = _clamped(now, wanted, limits, [leg.ball for leg in parts.legs if leg.ball is not None])

    rotations, paths_m = motion.rotations.copy("K"), dict(motion.translations_m)
    rotations[frames] = now.rotations
    if mover is not None:
        paths_m[mover] = np.array(paths_m[mover])
        paths_m[mover][frames] = now.translations_m[mover]
    return replace(motion, rotations=rotations, translations_m=paths_m)


def _clamped(motion: Motion, wanted: Pose, limits: Limits, steady: Sequence[int]) -> Motion:
    """The `steady` joints make up for those above them, so that a head still faces its way on a stiff neck."""
    skeleton, now = motion.skeleton, replace(motion, rotations=motion.rotations.copy("K"))
    for joint in sorted({*limits, *steady}):
        if joint in steady and not skeleton.is_end[joint]:
            above = pose(now, [joint]).rotations[skeleton.parents[joint]]
            now.rotations[:, joint] = multiply(inverse(above), wanted.rotations[joint])
        if joint in limits:
            now.rotations[:, joint] = limits[joint].clamped(now.rotations[:, joint])
    return now


@dataclass(frozen=True, eq=False)
class _Point:
    joint: int
    offset_m: Array  # from the joint, in the zero pose
    path_m: Array  # where it is wanted
    weights: Array  # (frames,)

    @classmethod
    def of(cls, world: Pose, joint: int, weight: float, offset_m: Array | None = None) -> _Point:
        offset_m = np.zeros(3) if offset_m is None else offset_m
        path_m = world.positions_m[joint] + rotate(world.rotations[joint], offset_m)
        return cls(joint, offset_m, path_m, np.full(len(path_m), weight))

    def stillness(self, step_s: float, leg_m: float) -> Array:
        if len(self.path_m) < 3:
            return np.ones(len(self.path_m))
        return 1 - ramp(norm(rate(self.path_m, step_s)) / leg_m, _STILL_LEGS_S)

    def planted(self, share: Array, step_s: float) -> _Point:
        return replace(self, weights=_FREE_END * (_PLANTED / _FREE_END) ** smooth(share, _TAKE_HOLD_S / step_s))


@dataclass(frozen=True, eq=False)
class _Limb:
    joints: list[int]  # those that may rotate, from the base
    points: list[_Point]
    hinge: Array  # the axis that it is seen to bend about, in its base's frame

    @classmethod
    def of_leg(cls, motion: Motion, world: Pose, rest: Pose, leg: Leg, leg_m: float) -> _Limb:
        """Where the ball is planted the heel may lift, which is how a stiff ankle gives way."""
        to_ball_m = rest.positions_m[leg.ankle if leg.ball is None else leg.ball][0] - rest.positions_m[leg.ankle][0]
        heel, ball = (_Point.of(world, leg.ankle, _FREE_END, one) for one in (to_ball_m * UP, to_ball_m))
        step_s, shares = motion.frame_time_s, []
        for point in (heel, ball):  # on a treadmill, a planted point is low but not still
            heights = (point.path_m[:, 2] - np.percentile(point.path_m[:, 2], 10)) / leg_m
            shares.append(np.maximum(point.stillness(step_s, leg_m), 1 - ramp(heights, _LOW_LEGS)))
        points = [heel.planted(shares[0] * (1 - 0.8 * shares[1]), step_s), ball.planted(shares[1], step_s)]
        return cls(
            _rotating(motion, leg.joints[:3]),
            [_Point.of(world, leg.knee, _MIDDLE), *points],
            _hinge(world, leg.joints[:3]),
        )

    @classmethod
    def of_arm(cls, motion: Motion, world: Pose, arm: Arm, floor_m: Array, leg_m: float) -> _Limb:
        wrist, step_s = _Point.of(world, arm.wrist, _FREE_END), motion.frame_time_s
        low = 1 - ramp((wrist.path_m[:, 2] - floor_m) / leg_m, _HAND_LOW_LEGS)
        points = [_Point.of(world, arm.elbow, _MIDDLE), wrist.planted(low * wrist.stillness(step_s, leg_m), step_s)]
        joints = [arm.shoulder, arm.elbow, arm.wrist]
        return cls(_rotating(motion, joints), points, _hinge(world, joints))

    def take(self, frames: Array) -> _Limb:
        points = [replace(one, path_m=one.path_m[frames], weights=one.weights[frames]) for one in self.points]
        return replace(self, points=points)


def _hinge(world: Pose, joints: Sequence[int]) -> Array:
    base, middle, end = (world.positions_m[joint] for joint in joints)
    return unit(rotate(inverse(world.rotations[joints[0]]), cross(middle - base, end - middle)).sum(0))


def _rotating(motion: Motion, joints: Sequence[int]) -> list[int]:
    return [joint for joint in joints if not motion.skeleton.is_end[joint]]


def _reached(
    motion: Motion, wanted: Pose, limits: Limits, limbs: Sequence[_Limb], mover: int | None, leg_m: float
) -> Motion:
    """Gauss-Newton over the limbs' angles and the `mover`'s place. An angle that presses on its bound is left out."""
    skeleton, count = motion.skeleton, motion.frames
    now = replace(motion, rotations=motion.rotations.copy("K"), translations_m=dict(motion.translations_m))
    joints = [joint for limb in limbs for joint in limb.joints]
    columns = {joint: slice(3 * number, 3 * number + 3) for number, joint in enumerate(joints)}
    angles, low, high = (np.full((count, 3 * len(joints) + 3), value) for value in (0.0, -np.inf, np.inf))
    for joint in limits.keys() & set(joints):
        own, limit = columns[joint], limits[joint]
        angles[:, own], low[:, own], high[:, own] = (
            limit.nearest_rad(now.rotations[:, joint]),
            limit.low_rad,
            limit.high_rad,
        )
    if mover is None:
        low[:, -3:] = high[:, -3:] = 0
    for _ in range(_MOST_PASSES):
        world = pose(now, [one.joint for limb in limbs for one in limb.points])
        axes = {
            joint: _axes(world.rotations[skeleton.parents[joint]], limits.get(joint), angles[:, own])
            for joint, own in columns.items()
        }
        rows, misses = [], []
        for limb in limbs:
            for number, joint in enumerate(limb.joints):
                row, weight = np.zeros((count, 3, angles.shape[1])), _END_RAD if number == 2 else _BONE_RAD
                for above in limb.joints[: number + 1]:
                    row[..., columns[above]] = axes[above].swapaxes(1, 2)
                rows.append(weight * row)
                misses.append(weight * to_rotvec(multiply(wanted.rotations[joint], inverse(world.rotations[joint]))))
            base, middle = limb.joints[:2]
            if middle not in limits:  # a knee that is free to bend sideways still should not
                hinge, row = rotate(world.rotations[base], limb.hinge), np.zeros((count, 3, angles.shape[1]))
                across = _SIDEWAYS_RAD * (np.eye(3) - hinge[:, None] * hinge[..., None])
                was = multiply(
                    multiply(world.rotations[base], inverse(wanted.rotations[base])), wanted.rotations[middle]
                )
                row[..., columns[middle]] = across @ axes[middle].swapaxes(1, 2)
                rows.append(row)
                misses.append(
                    np.einsum("fij,fj->fi", across, to_rotvec(multiply(was, inverse(world.rotations[middle]))))
                )
            for point in limb.points:
                at_m = world.positions_m[point.joint] + rotate(world.rotations[point.joint], point.offset_m)
                row = np.zeros((count, 3, angles.shape[1]))
                row[..., -3:] = np.eye(3)
                for above in set(limb.joints) & set(skeleton.lineage(point.joint)):
                    arms = np.broadcast_to((at_m - world.positions_m[above])[:, None] / leg_m, (count, 3, 3))
                    row[..., columns[above]] = cross(axes[above], arms).swapaxes(1, 2)
                rows.append(point.weights[:, None, None] * row)
                misses.append(point.weights[:, None] * (point.path_m - at_m) / leg_m)
        slopes = np.concatenate(rows, 1)
        normal = slopes.swapaxes(1, 2) @ slopes + _DAMPING * np.eye(angles.shape[1])
        pull = (slopes * np.concatenate(misses, 1)[..., None]).sum(1)
        normal[:, -3:, -3:] += _PELVIS**2 * np.eye(3)
        pull[:, -3:] -= _PELVIS**2 * angles[:, -3:]
        step = _bounded_step(normal, pull, low - angles, high - angles)
        angles += step
        for joint, own in columns.items():
            if joint in limits:
                now.rotations[:, joint] = limits[joint].rotations(angles[:, own])
            else:
                now.rotations[:, joint] = multiply(from_rotvec(step[:, own]), now.rotations[:, joint])
        if mover is not None:
            shift_m = rotate(inverse(world.rotations[skeleton.parents[mover]]), angles[:, -3:] * leg_m)
            now = replace(now, translations_m={**now.translations_m, mover: motion.translation_m(mover) + shift_m})
        if np.abs(step).max() < _UNSEEN_RAD:
            break
    return now


def _axes(parent: Array, limit: Limit | None, angles_rad: Array) -> Array:
    """(frames, 3, 3): the axis in the world that each of a joint's three unknowns rotates it about."""
    if not limit:
        return np.stack([rotate(parent, axis) for axis in np.eye(3)], 1)
    axes, frame = [], multiply(parent, limit.axes)
    for number, axis in enumerate(limit.order):
        axes.append(rotate(frame, np.eye(3)[axis]))
        frame = multiply(frame, from_euler(angles_rad[:, number : number + 1], [axis]))
    return np.stack(axes, 1)


def _bounded_step(normal: Array, pull: Array, low: Array, high: Array) -> Array:
    """Each unknown that would pass a bound is put on it, and the others are solved for again."""
    held, step = low == high, np.zeros_like(pull)
    for _ in range(4):
        matrix = np.where(held[..., None], np.eye(pull.shape[1]), normal)
        step = np.linalg.solve(matrix, np.where(held, step, pull)[..., None])[..., 0]
        beyond = ~held & ((step < low) | (step > high))
        held, step = held | beyond, np.clip(step, low, high)
        if not beyond.any():
            break
    return step / np.maximum(np.abs(step).max(1, keepdims=True) / _LONGEST_STEP, 1)
