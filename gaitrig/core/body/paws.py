"""An animal's paws and the way that its legs fold, learnt from the frames in which they rest."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..anim.kinematics import Pose
from ..anim.motion import Skeleton
from ..maths.rotations import UP, Array, cross, dot, inverse, norm, reject, rotate, unit
from ..maths.signals import frames_in, rate, running_min, smooth, weighted_median
from .parts import BodyMap, Leg
from .rehanging import rest_positions_m
from .shoes import Shoe, shod
from .sole import Sole, stillest

_PAD_M = 0.004  # a bare paw is a point, with just enough length to show which way it faces
_TREAD_M, _BENT_RAD = 0.01, np.radians(5)
_FLAT, _HEEL_SHARE = np.sin(np.radians(45)), 0.4
_MODELLED_UP = np.cos(np.radians(35))
_LEAST_CLIMB_M = 0.2  # less may be the capture's own wander
_SLOPE_SPREAD_M = 0.1  # paws that go less far say little of a slope


def left_of(at_m: Array | dict[int, Array], parts: BodyMap) -> Array:
    """From the right legs to the left ones, by their top two joints: hips may lie side by side on the spine."""
    sides = [sum(at_m[leg.hip] + 0.25 * at_m[leg.knee] for leg in parts.legs[side::2]) for side in (0, 1)]
    return unit(np.asarray(sides[0] - sides[1]))


def across_m(at_m: Array | dict[int, Array], parts: BodyMap) -> Array:
    """Towards the body's left. A long trunk shows that more steadily than narrow hips, unless it rears."""
    hips_m = np.array([at_m[leg.hip] for leg in parts.legs])
    pairs_m = hips_m[::2] + hips_m[1::2]
    return np.asarray((hips_m[::2] - hips_m[1::2]).sum(0) + cross(UP, pairs_m[0] - pairs_m[-1]))


def paw_rests(world: Pose, parts: BodyMap, size: float, step_s: float) -> Array:
    """(frames, feet): a first guess from what no drift of the root can spoil. The paw is low, and does not rise."""
    heights = np.stack([world.positions_m[leg.chain[-1]][:, 2] for leg in parts.legs], 1) / size
    hips = np.mean([world.positions_m[leg.hip][:, 2:] for leg in parts.legs], 0) / size
    rises = np.abs(rate(smooth(heights, 0.02 / step_s), step_s))
    unrest = rises + 3 * np.maximum(heights - running_min(heights, frames_in(0.6, step_s)) - 0.015, 0)
    standing = np.where(hips - heights > 0.6 * np.percentile(hips - heights, 90, axis=0), 1.0, 1e-3)
    return np.stack([stillest(own) for own in unrest.T], 1) * standing


def fit_paws(
    skeleton: Skeleton, world: Pose, parts: BodyMap, rests: Array, size: float, shoes: Sequence[Shoe] | None
) -> list[Sole]:
    """`rests` (frames, feet) weighs the frames. Bare paws all end up as low as the lowest, each by its own lift."""
    at, rests, soles = world.positions_m, rests + 1e-12, []
    ahead, modelled = cross(left_of(at, parts), UP), modelled_up(skeleton, parts)
    for side, leg in enumerate(parts.legs):
        into_paw = inverse(world.rotations[leg.ankle])
        up, forward = (unit(rests[:, side] @ rotate(into_paw, way)) for way in (UP, ahead))
        if shoes and modelled is not None:
            up, forward = modelled, cross(left_of(rest_positions_m(skeleton), parts), modelled)
        tip_m = np.median(rotate(into_paw, at[leg.chain[-1]] - at[leg.ankle]), axis=0)
        toes = leg.ball if shoes and _bends_toes(skeleton, world, leg) else None
        if shoes and toes is None:  # the skin may touch well to one side of the bone
            heights_m = shoes[side].points_m @ up
            tip_m = shoes[side].points_m[heights_m <= heights_m.min() + _TREAD_M * size].mean(0)
        sole = Sole(up, tip_m - _PAD_M * size * unit(reject(forward, up)), tip_m, np.zeros(3), toes)
        soles.append(shod(sole, shoes[side]) if shoes else sole)
    if shoes:
        return soles
    lifts_m = _standing_heights_m(np.stack([at[leg.chain[-1]] for leg in parts.legs], 1), rests, size)
    return [with_heel(*own) for own in zip(soles, lifts_m - lifts_m.min())]


def _bends_toes(skeleton: Skeleton, world: Pose, leg: Leg) -> bool:
    """Otherwise the paw is rigid. A hoof's last joint lies too high in it to roll on."""
    if leg.ball is None or skeleton.is_end[leg.ball]:
        return False
    return bool(np.abs(dot(world.rotations[leg.ankle], world.rotations[leg.ball])).min() < np.cos(_BENT_RAD / 2))


def with_heel(sole: Sole, lift_m: float) -> Sole:
    """A paw that stands nearly flat also rocks back on its ankle, which never comes as low as its tip."""
    ankle_m = -float(sole.ball_m @ sole.up)
    if ankle_m < _FLAT * norm(sole.ball_m):
        return replace(sole, heel_m=np.zeros(3), lifts_m=lift_m + np.array([_HEEL_SHARE * ankle_m, 0, 0]))
    return replace(sole, lifts_m=np.full(3, lift_m))


def modelled_up(skeleton: Skeleton, parts: BodyMap) -> Array | None:
    """The axis along which the zero pose stands on all its legs, if it does."""
    at_m = rest_positions_m(skeleton)
    hips_m, tips_m = (at_m[[leg.chain[end] for leg in parts.legs]] for end in (0, -1))
    rise_m = (hips_m - tips_m).mean(0)
    up = np.sign(rise_m) * (np.arange(3) == np.abs(rise_m).argmax())
    is_level = np.ptp(tips_m @ up) < 0.3 * (rise_m @ up) and abs(left_of(at_m, parts) @ up) < 0.2
    bends = [norm(np.diff(unit(np.diff(at_m[list(leg.chain)], axis=0)), axis=0)).max() for leg in parts.legs]
    # Many captures' zero poses are heaps of bones that all lie along one axis.
    return up if unit(rise_m) @ up > _MODELLED_UP and is_level and max(bends) > 0.05 else None


def _standing_heights_m(tips_m: Array, rests: Array, size: float) -> Array:
    """Of each tip over the ground. On a slope, hind paws step where the front ones did."""
    weights = rests / rests.sum(0)
    spread_m = tips_m - np.einsum("fs,fsi->si", weights, tips_m)
    moments = np.einsum("fs,fsi,fsj->ij", weights, spread_m, spread_m) / weights.shape[1]
    grade = np.linalg.solve(moments[:2, :2] + (_SLOPE_SPREAD_M * size) ** 2 * np.eye(2), moments[:2, 2])
    grade *= np.ptp((spread_m[..., :2] @ grade)[weights > 0.5 * weights.max(0)]) > _LEAST_CLIMB_M * size
    return np.array([weighted_median(*own) for own in zip((tips_m[..., 2] - tips_m[..., :2] @ grade).T, weights.T)])


def fold_hinges(skeleton: Skeleton, world: Pose, parts: BodyMap, leg: Leg) -> Array:
    """(inner joints, 3): the axis that each is seen to flex about, in its parent's frame. A straight one is a knee."""
    chain = leg.chain[: leg.chain.index(leg.ankle) + 1]
    bones = unit(np.diff([world.positions_m[joint] for joint in chain], axis=0))
    bends = cross(bones[:-1], bones[1:])
    axes = bends * norm(bends)[..., None] + 1e-4 * left_of(world.positions_m, parts)
    parents = np.array([world.rotations[skeleton.parents[joint]] for joint in chain[1:-1]])
    return unit(rotate(inverse(parents), axes).sum(1))
