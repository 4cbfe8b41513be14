"""Bodies of simple solids, built on a take's own skeleton: a stick figure, and a rough one to cast shadows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...anim.kinematics import pose, world_positions_m
from ...anim.motion import Motion
from ...body.body import Body, track
from ...body.reference import reference_pose, standing_pose
from ...body.standing import animal_standing, headings
from ...figure.mesh.segments import Segment
from ...figure.mesh.surface import Surface, joined
from ...maths.rotations import UP, Array, between, cross, inverse, norm, reject, rotate, unit

Parts = dict[int, Segment]  # by each one's parent joint, in that joint's frame
JointPiece = tuple[int, Segment]  # in the world, in a known pose
_SNOUT_M = np.array([0, -0.18, -0.04])
_TOE_END_M = 0.17  # ahead of the ankle, on a foot whose bones stop short


@dataclass(frozen=True, eq=False)
class Standing:
    """A take's own skeleton, standing in the reference pose."""

    pose: Motion
    body: Body
    at_m: Array  # (joints, 3)
    soles_m: Array  # (feet, 3, 3)
    snout_m: Array | None = None  # of an animal, from its head's joint

    @classmethod
    def of(cls, motion: Motion, body: Body) -> Standing:
        snout_m = None
        if body.parts.is_animal:
            upright = animal_standing(motion, body.parts)
            snout_m = _snout_m(motion, upright, body)
        else:
            upright = reference_pose(*standing_pose(motion, body.parts), motion, body)
        return cls(upright, body, world_positions_m(upright)[0], track(upright, body).soles_m[0], snout_m)

    @property
    def column(self) -> list[int]:
        parts = self.body.parts
        return [parts.pelvis, *parts.spine, *parts.neck, *([] if parts.head is None else [parts.head])]

    @property
    def hips_m(self) -> Array:
        return self.at_m[[leg.hip for leg in self.body.parts.legs]].mean(0)

    @property
    def shoulders_m(self) -> Array:
        arms = [arm.shoulder for arm in self.body.parts.arms if arm]
        return self.at_m[arms].mean(0) if len(arms) == 2 else self.hips_m + 0.48 * self.body.size * UP

    @property
    def skull_m(self) -> Array:
        """Skeletons put the head's joint anywhere from the nape to the crown."""
        head, size = self.body.parts.head, self.body.size
        above = 0.17 * size * UP if head is None else self.at_m[head] - self.shoulders_m
        return self.shoulders_m + above.clip(size * np.array([-0.02, -0.04, 0.14]), size * np.array([0.02, 0.02, 0.2]))

    def head_m(self) -> Array:
        """The middle of the head, in the frame of the column's last joint."""
        top = self.column[-1]
        if self.body.parts.is_animal:
            return np.zeros(3)
        rotation = pose(self.pose, [top]).rotations[top][0]
        return rotate(inverse(rotation), self.skull_m + 0.06 * self.body.size * UP - self.at_m[top])

    def joint_at(self, level_m: float) -> int:
        """The joint of the column that moves the flesh at this height."""
        return [self.column[0], *(joint for joint in self.column if self.at_m[joint, 2] <= level_m)][-1]

    def foot(self, side: int) -> tuple[Array, Array, Array]:
        """The floor under the ankle, the axes (left, back, up), and how far back toe end, ball and heel lie."""
        (heel, ball, tip), ankle = self.soles_m[side], self.at_m[self.body.parts.legs[side].ankle]
        back = unit(reject(heel - ball, UP))
        origin, size = np.array([*ankle[:2], ball[2]]), self.body.size
        along = (np.array([tip, ball, heel]) - origin) @ back
        if along[1] - along[0] < 0.01 * size:
            along[0] = min(along[0], -_TOE_END_M * size)
            along[1] = max(along[1], 0.7 * along[0])
        return origin, np.array([cross(back, UP), back, UP]), along


def _snout_m(motion: Motion, upright: Motion, body: Body) -> Array | None:
    """A head's bones may point anywhere, but it mostly looks the way that the body does."""
    if (head := body.parts.head) is None:
        return None
    world = pose(motion.take(slice(None, None, motion.frames // 200 + 1)))
    seen = rotate(inverse(world.rotations[head]), rotate(headings(world, body.parts), _SNOUT_M))
    return rotate(pose(upright, [head]).rotations[head][0], body.size * norm(_SNOUT_M) * unit(seen.sum(0)))


def parented(posed: Motion, pieces: list[JointPiece]) -> Parts:
    world, parts = pose(posed), {}
    for joint in sorted({joint for joint, _ in pieces}):
        own = [segment for joint_at, segment in pieces if joint_at == joint]
        surface = joined([segment.surface for segment in own])
        points_m = rotate(inverse(world.rotations[joint]), surface.points - world.positions_m[joint])
        parts[joint] = Segment(Surface(points_m, surface.faces), np.concatenate([one.is_joint for one in own]))
    return parts


def sticks(standing: Standing) -> Parts:
    """A rod for each bone, a dark ball at each joint, and the outline of each sole."""
    parts, at, size = standing.body.parts, standing.at_m, standing.body.size
    if parts.is_animal:
        return animal_body(standing, 0.0)
    chains, pieces = [(standing.column, 0.014)], []

    def rod(joint: int, start: Array, end: Array, radius_m: float, dark: bool = False) -> None:
        surface = capsule(start, end, radius_m * size, radius_m * size)
        pieces.append((joint, Segment(surface, np.full(len(surface.faces), dark))))

    for side, leg in enumerate(parts.legs):
        chains += [([parts.pelvis, *leg.joints[:3]], 0.016), (leg.joints[2:4], 0.011)]
        origin, axes, along = standing.foot(side)
        tip, ball, heel = origin + np.outer(along, axes[1]) + 0.007 * size * UP
        wide, toes = 0.035 * size * axes[0], standing.body.soles[side].toes or leg.ankle
        for start, end in pairwise([at[leg.ankle], heel, ball + wide, ball - wide, heel]):
            rod(leg.ankle, start, end, 0.007)
        for start in (ball + wide, ball - wide):
            rod(toes, start, tip, 0.007)
    for arm in filter(None, parts.arms):
        top = [(parts.pelvis, *parts.spine)[-1], *([] if arm.collar is None else [arm.collar])]
        chains += [([*top, arm.shoulder, arm.elbow, arm.wrist], 0.013)]
        chains += [([arm.wrist, *finger], 0.005) for finger in arm.fingers if finger]
        if not any(arm.fingers):
            rod(arm.wrist, at[arm.wrist], at[arm.wrist] + 0.1 * size * unit(at[arm.wrist] - at[arm.elbow]), 0.011)
    for chain, radius_m in chains:
        for start, end in pairwise(chain):
            rod(start, at[start], at[end], radius_m)
            rod(end, at[end], at[end], 1.6 * radius_m, True)
    if parts.head is not None:
        rod(parts.head, at[parts.head], standing.skull_m + 0.05 * size * UP, 0.014)
        rod(parts.head, standing.skull_m + 0.05 * size * UP, standing.skull_m + 0.09 * size * UP, 0.068)
    return parented(standing.pose, pieces)


def casters(standing: Standing, girth: float) -> Parts:
    """A few coarse shapes that stand for the body in its shadow."""
    parts, at, size = standing.body.parts, standing.at_m, standing.body.size
    if parts.is_animal:
        return animal_body(standing, girth, 8)
    waist = (standing.hips_m + standing.shoulders_m) / 2
    rods = [
        (parts.pelvis, standing.hips_m, waist, 0.14, 0.12),
        (standing.joint_at(waist[2] + 0.1 * size), waist, standing.shoulders_m - 0.08 * size * UP, 0.12, 0.15),
        (standing.column[-1], standing.skull_m, standing.skull_m + 0.08 * size * UP, 0.07, 0.09),
    ]
    for side, leg in enumerate(parts.legs):
        origin, axes, along = standing.foot(side)
        tip, _, heel = origin + np.outer(along, axes[1]) + 0.04 * size * UP
        rods += [
            (leg.hip, at[leg.hip], at[leg.knee], 0.08, 0.055),
            (leg.knee, at[leg.knee], at[leg.ankle], 0.055, 0.035),
        ]
        rods += [(leg.ankle, heel - 0.015 * size * axes[1], tip + 0.035 * size * axes[1], 0.042, 0.05)]
    for arm in filter(None, parts.arms):
        rods += [(arm.shoulder, at[arm.shoulder], at[arm.elbow], 0.05, 0.04)]
        rods += [(arm.elbow, at[arm.elbow], 1.4 * at[arm.wrist] - 0.4 * at[arm.elbow], 0.04, 0.03)]
    made = [(joint, capsule(start, end, girth * size * a, girth * size * b, 8)) for joint, start, end, a, b in rods]
    return parented(standing.pose, [(joint, Segment(one, np.zeros(len(one.faces), bool))) for joint, one in made])


def animal_body(standing: Standing, girth: float, sides: int = 16) -> Parts:
    """Limbs that taper, on a trunk as thick as the legs are long. With no `girth`, rods and dark joints."""
    parts, at, size, skeleton = standing.body.parts, standing.at_m, standing.body.size, standing.pose.skeleton
    trunk, pieces = [parts.pelvis, *parts.spine], []
    neck = standing.column[len(trunk) - 1 :]
    chains = [(trunk, 0.11, 0.13), (neck, 0.1, 0.06), ([parts.pelvis, *parts.tail], 0.04, 0.012)]
    chains += [([skeleton.parents[leg.hip], *leg.chain], 0.075, 0.015) for leg in parts.legs]

    def rod(joint: int, start: Array, end: Array, radii_m: Sequence[float], dark: bool = False) -> None:
        surface = capsule(start, end, radii_m[0] * size, radii_m[1] * size, sides)
        pieces.append((joint, Segment(surface, np.full(len(surface.faces), dark))))

    for chain, *ends_m in chains:
        radii_m = np.maximum(girth * np.geomspace(ends_m[0], ends_m[1], len(chain)), 0.013)
        for (start, end), own_m in zip(pairwise(chain), pairwise(radii_m)):
            rod(start, at[start], at[end], own_m)
            if not girth and end != chain[-1]:
                rod(end, at[end], at[end], (0.021, 0.021), True)
    if parts.head is not None and standing.snout_m is not None:
        rod(parts.head, at[parts.head], at[parts.head] + standing.snout_m, (0.05 + 0.03 * girth, 0.035))
    return parented(standing.pose, pieces)


def sheet(grid_m: Array, closed: bool = False) -> Surface:
    """Through (rows, columns, 3) points. A `closed` one joins each row's ends."""
    index = np.arange(grid_m[..., 0].size).reshape(grid_m.shape[:2])
    index = np.c_[index, index[:, 0]] if closed else index
    faces = np.stack([index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]], -1)
    return Surface(grid_m.reshape(-1, 3), faces.reshape(-1, 4))


def fan(outline_m: Array) -> Surface:
    """Fills an outline from its middle, facing up whichever way the outline runs."""
    spokes, ring = outline_m - outline_m.mean(0), np.arange(len(outline_m))
    ring = ring if np.cross(spokes, np.roll(spokes, -1, 0))[:, 2].sum() > 0 else ring[::-1]
    faces = np.stack([np.full(len(ring), len(ring)), ring, np.roll(ring, -1), np.roll(ring, -1)], 1)
    return Surface(np.vstack([outline_m, outline_m.mean(0)]), faces)


def capsule(start_m: Array, end_m: Array, start_radius_m: float, end_radius_m: float, sides: int = 16) -> Surface:
    around, cap = np.linspace(0, 2 * np.pi, sides, endpoint=False), np.linspace(0.01, np.pi / 2, sides // 4 + 1)
    length_m = float(norm(end_m - start_m))
    radii = np.r_[start_radius_m * np.sin(cap), end_radius_m * np.sin(cap[::-1])][:, None]
    levels = np.r_[-start_radius_m * np.cos(cap), length_m + end_radius_m * np.cos(cap[::-1])][:, None]
    grid = np.stack([radii * np.cos(around), radii * np.sin(around), levels + 0 * around], -1)
    rotation = between(UP, unit(end_m - start_m) if length_m > 1e-9 else UP)
    return sheet(start_m + rotate(rotation, grid), closed=True)


def stroke(start: Array, end: Array, radius: float) -> Surface:
    """A level line with round ends."""
    half = np.arctan2(*(end - start)[1::-1]) + np.linspace(-np.pi / 2, np.pi / 2, 9)
    rim = radius * np.stack([np.cos(half), np.sin(half), 0 * half], 1)
    return fan(np.vstack([end + rim, start - rim]))


def block(top_m: Array, depth_m: float) -> list[Surface]:
    """The top and the four sides under (4, 3) corners that run anticlockwise, finely divided."""
    share = np.linspace(0, 1, 13)[:, None]

    def patch(a: Array, b: Array, c: Array, d: Array) -> Surface:
        near, far = a + share * (b - a), d + share * (c - d)
        return sheet(near + share[..., None] * (far - near))

    low = np.column_stack([top_m[:, :2], np.maximum(top_m[:, 2] - depth_m, 0)])
    return [patch(*top_m), *(patch(low[n - 1], low[n], top_m[n], top_m[n - 1]) for n in range(4))]
