"""A skeleton as limbs, and the sites at their ends that can touch something."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import numpy as np

from ..anim.kinematics import Pose, from_pose, pose
from ..anim.motion import Motion, Skeleton
from ..maths.rotations import UP, Array, cross, inverse, norm, rotate, stacked, unit
from .hand import Hand
from .parts import HANDS, BodyMap, Leg
from .paws import fit_paws, fold_hinges, paw_rests
from .shoes import Shoe, flat_up, shod
from .sole import Sole, fit_sole, seems_at_rest
from .tracks import LEG_M, Tracks


@dataclass(frozen=True, eq=False)
class Limb:
    """A chain that bends at one hinge, as hip, knee and ankle do, or that folds at several.

    Twist joints may lie between these.
    """

    base: int
    middle: int
    end: int
    hinge: Array | None  # in the frame of the middle joint's parent, flexion positive; None: as the motion shows it
    hinged: bool = False  # it bends about that axis alone
    folds: tuple[int, ...] = ()  # all the joints between base and end, if several; `hinge` then has a row for each


@dataclass(frozen=True, eq=False)
class Site:
    """A patch of the body that can touch something, and the limb that moves it."""

    name: str  # as in `Contact.effector`
    limb: Limb
    shape: Sole | Hand


@dataclass(frozen=True, eq=False)
class Body:
    parts: BodyMap
    sites: tuple[Site, ...]  # the feet first, in the order of `parts.legs`
    leg_m: float  # hip to ankle; of an animal, hip to tip

    @classmethod
    def of(
        cls,
        skeleton: Skeleton,
        parts: BodyMap,
        soles: Sequence[Sole],
        knee_hinges: Sequence[Array],
        leg_m: float,
        hinged: bool = False,
    ) -> Body:
        sites = [
            Site(name, Limb(leg.hip, leg.knee, leg.ankle, hinge, hinged, _folds(leg)), sole)
            for name, leg, sole, hinge in zip(parts.feet, parts.legs, soles, knee_hinges, strict=True)
        ]
        sites += [
            Site(name, Limb(arm.shoulder, arm.elbow, arm.wrist, None), Hand.of(skeleton, arm, leg_m))
            for name, arm in zip(HANDS, parts.arms)
            if arm
        ]
        return cls(parts, tuple(sites), leg_m)

    @property
    def size(self) -> float:
        return self.leg_m / LEG_M

    @property
    def feet(self) -> tuple[Site, ...]:
        return self.sites[: len(self.parts.legs)]

    @property
    def soles(self) -> tuple[Sole, ...]:
        return tuple(site.shape for site in self.sites if isinstance(site.shape, Sole))

    @property
    def hands(self) -> dict[str, Hand]:
        return {site.name: site.shape for site in self.sites if isinstance(site.shape, Hand)}

    @property
    def knee_hinges(self) -> tuple[Array, ...]:
        return tuple(site.limb.hinge for site in self.feet if site.limb.hinge is not None)

    def with_soles(self, soles: Iterable[Sole]) -> Body:
        feet = (replace(site, shape=sole) for site, sole in zip(self.feet, soles, strict=True))
        return replace(self, sites=(*feet, *self.sites[len(self.feet) :]))


def _folds(leg: Leg) -> tuple[int, ...]:
    inner = leg.chain[1 : leg.chain.index(leg.ankle)] if leg.chain else ()
    return inner if len(inner) > 1 else ()


def joints_of_legs(parts: BodyMap) -> list[int]:
    return [joint for leg in parts.legs for joint in leg.joints]


def joints_of_limbs(parts: BodyMap) -> list[int]:
    return joints_of_legs(parts) + [arm.wrist for arm in parts.arms if arm]


def pose_limbs(motion: Motion, parts: BodyMap) -> Pose:
    return pose(motion, joints_of_limbs(parts))


def pose_legs(motion: Motion, parts: BodyMap) -> Pose:
    """Enough for all but the detector, which also watches the hands."""
    return pose(motion, joints_of_legs(parts))


def pose_to_detect(motion: Motion, parts: BodyMap, known: Pose | None) -> Pose:
    """The part of `pose_limbs`, which may be `known`, that `fit_body` and `track` read."""
    bending = (joint for leg in parts.legs for joint in (leg.knee, *leg.chain[1:-1]))
    ends = (joint for leg in parts.legs for joint in (leg.ankle, leg.ball) if joint is not None)
    placed = sorted({*joints_of_limbs(parts), *(joint for leg in parts.legs for joint in leg.chain)})
    rotated = sorted({*ends, *(motion.skeleton.parents[joint] for joint in bending)})

    def read(world: Pose) -> list[Array]:
        return [world.positions_m[joint] for joint in placed] + [world.rotations[joint] for joint in rotated]

    found = from_pose(motion, placed, read, known)
    return Pose(dict(zip(placed, found)), dict(zip(rotated, found[len(placed) :])))


def leg_lengths_m(world: Pose, parts: BodyMap) -> Array:
    """(legs, frames), along the bones."""
    at = world.positions_m
    return np.array([sum(norm(at[low] - at[high]) for high, low in pairwise(leg.long_joints)) for leg in parts.legs])


def fit_body(
    motion: Motion,
    parts: BodyMap,
    world: Pose,
    rests: Array | None = None,
    normals: Array | None = None,
    only_runs: bool = False,
    shoes: Sequence[Shoe] | None = None,
) -> Body:
    """`rests` (frames, feet) weighs the frames in which each foot rests on ground with `normals`; default: a guess.

    A take that `only_runs` may never put its heels down.
    """
    leg_m = float(np.median(leg_lengths_m(world, parts), axis=1).mean())
    if parts.is_animal:
        rests = paw_rests(world, parts, leg_m / LEG_M, motion.frame_time_s) if rests is None else rests
        paws = fit_paws(motion.skeleton, world, parts, rests, leg_m / LEG_M, shoes)
        folds = [fold_hinges(motion.skeleton, world, parts, leg) for leg in parts.legs]
        return Body.of(motion.skeleton, parts, paws, [own if len(own) > 1 else own[0] for own in folds], leg_m)
    soles = []
    for side, leg in enumerate(parts.legs):
        rest = seems_at_rest(world, leg, leg_m / LEG_M, motion.frame_time_s) if rests is None else rests[:, side]
        normal = UP if normals is None else normals[:, side]
        shoe = shoes[side] if shoes and len(shoes[side].points_m) else None
        sole = fit_sole(
            motion.skeleton, world, leg, rest, leg_m, normal, only_runs, partial(flat_up, shoe) if shoe else None
        )
        soles.append(shod(sole, shoe) if shoe else sole)
    hinges = [_knee_hinge(motion, world, leg, sole) for leg, sole in zip(parts.legs, soles)]
    return Body.of(motion.skeleton, parts, soles, hinges, leg_m)


def _knee_hinge(motion: Motion, world: Pose, leg: Leg, sole: Sole) -> Array:
    """The axis that the knee is seen to bend about; one that stays straight bends towards the toes."""
    hip, knee, ankle = (world.positions_m[joint] for joint in (leg.hip, leg.knee, leg.ankle))
    bend = cross(unit(knee - hip), unit(ankle - knee))
    across_foot = rotate(world.rotations[leg.ankle], cross(sole.up, sole.ahead))
    axes = bend * norm(bend)[:, None] + 0.03 * across_foot
    return unit(rotate(inverse(world.rotations[motion.skeleton.parents[leg.knee]]), axes).sum(0))


def sole_points_m(sole: Sole, ankle_m: Array, foot: Array, toes: Array) -> Array:
    """(frames, 3, 3) heel, ball and tip, from the foot's and the toes' world rotations."""
    ball = rotate(foot, sole.ball_m)
    points = (rotate(foot, sole.heel_m), ball, ball + rotate(toes, sole.tip_m))
    return stacked([ankle_m + point - lift_m * UP for point, lift_m in zip(points, sole.lifts_m)])


def track(motion: Motion, body: Body, world: Pose | None = None, *, hands: bool = True) -> Tracks:
    """`world` saves working out `pose_limbs` again. One of `pose_legs` leaves the hands out."""
    parts, feet = body.parts, list(zip(body.parts.legs, body.soles))

    def read(own: Pose) -> list[Array]:
        at, turn = own.positions_m, own.rotations
        soles = [
            sole_points_m(sole, at[leg.ankle], turn[leg.ankle], turn[sole.toes or leg.ankle]) for leg, sole in feet
        ]
        ups = [rotate(turn[leg.ankle], sole.up) for leg, sole in feet]
        wrists = [at[arm.wrist] for arm in parts.arms if arm and arm.wrist in at]
        pairs = [soles, ups, [at[leg.knee] for leg in parts.legs], *[wrists] * (len(wrists) == 2)]
        return [np.add.reduce([at[leg.hip] for leg in parts.legs]) / len(feet), *map(stacked, pairs)]

    joints = joints_of_limbs(parts) if hands else joints_of_legs(parts)
    pelvis_m, soles_m, ups, knees_m, *hands_m = from_pose(motion, joints, read, world)
    return Tracks(
        soles_m=soles_m,
        ups=ups,
        pelvis_m=pelvis_m,
        leg_m=body.leg_m,
        frame_time_s=motion.frame_time_s,
        knees_m=knees_m,
        hands_m=hands_m[0] if hands_m else None,
        half_widths_m=tuple(sole.half_width_m for sole in body.soles),
        sites=parts.feet,
        paws=parts.is_animal,
    )


def travelling_joint(motion: Motion, parts: BodyMap) -> int:
    """The nearest joint that translates, from the pelvis up; or else the root."""
    lineage = motion.skeleton.lineage(parts.pelvis)
    return next((joint for joint in lineage if joint in motion.translations_m), lineage[-1])


def move_pelvis(motion: Motion, parts: BodyMap, shift_m: Array) -> Motion:
    """Move the whole body by (frames, 3) in the world, on the nearest joint that already travels."""
    mover = travelling_joint(motion, parts)
    parent = motion.skeleton.parents[mover]
    path = motion.translation_m(mover) + rotate(inverse(pose(motion, [parent]).rotations[parent]), shift_m)
    return replace(motion, translations_m={**motion.translations_m, mover: path})
