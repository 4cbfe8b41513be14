"""Segment masses and inertias (de Leva 1996, J Biomech 29(9), table 4), laid on a humanoid in its reference pose."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from ..anim.kinematics import Pose, pose
from ..anim.motion import Motion, Skeleton
from ..body.body import Body
from ..body.mapping import without_loose_paths
from ..body.reference import AHEAD, LEFT, reference_pose, standing_pose
from ..errors import GaitRigError
from ..maths.rotations import UP, Array, cross, inverse, norm, reject, rotate, unit

Sex = Literal["mean", "female", "male"]
SEXES: tuple[Sex, ...] = ("mean", "female", "male")
# Female, then male. The head runs from the vertex to the cervicale, and the trunk from there to between the hips.
_SEGMENTS = {
    "head": ((0.2437, 0.0668, 0.4841, 0.271, 0.295, 0.261), (0.2429, 0.0694, 0.5002, 0.303, 0.315, 0.261)),
    "upper trunk": ((0.2280, 0.1545, 0.5050, 0.466, 0.314, 0.449), (0.2421, 0.1596, 0.5066, 0.505, 0.320, 0.465)),
    "middle trunk": ((0.2053, 0.1465, 0.4512, 0.433, 0.354, 0.415), (0.2155, 0.1633, 0.4502, 0.482, 0.383, 0.468)),
    "lower trunk": ((0.1815, 0.1247, 0.4920, 0.433, 0.402, 0.444), (0.1457, 0.1117, 0.6115, 0.615, 0.551, 0.587)),
    "upper arm": ((0.2751, 0.0255, 0.5754, 0.278, 0.260, 0.148), (0.2817, 0.0271, 0.5772, 0.285, 0.269, 0.158)),
    "forearm": ((0.2643, 0.0138, 0.4559, 0.261, 0.257, 0.094), (0.2689, 0.0162, 0.4574, 0.276, 0.265, 0.121)),
    "hand": ((0.0780, 0.0056, 0.7474, 0.531, 0.454, 0.335), (0.0862, 0.0061, 0.7900, 0.628, 0.513, 0.401)),
    "thigh": ((0.3685, 0.1478, 0.3612, 0.369, 0.364, 0.162), (0.4222, 0.1416, 0.4095, 0.329, 0.329, 0.149)),
    "shank": ((0.4386, 0.0481, 0.4352, 0.267, 0.263, 0.092), (0.4403, 0.0433, 0.4395, 0.251, 0.246, 0.102)),
    "foot": ((0.2283, 0.0129, 0.4014, 0.299, 0.279, 0.139), (0.2581, 0.0137, 0.4415, 0.257, 0.245, 0.124)),
}
_MASS_KG = 61.9, 73.0
_HIPS_TO_SHOULDERS_M = 0.4979, 0.5155
_WEIGHTS: dict[Sex, tuple[float, float]] = {"female": (1.0, 0.0), "male": (0.0, 1.0), "mean": (0.5, 0.5)}
_LIGHTEST_KG, _HEAVIEST_KG = 0.0001, 1_000_000
_TRUNK = ("lower trunk", "middle trunk", "upper trunk")
_FOOT_OVER_HEEL_TO_BALL = 1.35
_HALF_SHOULDERS = 0.3  # of the trunk's length: where arms hang that the skeleton lacks
_LARGEST_HEAD = 2.5  # times the usual; a bone that reaches further is a hat or an ear


class Segment(NamedTuple):
    length_m: float  # in the study's mean subject
    mass_share: float  # of the body's
    centre_share: float  # this and the radii of gyration are shares of the length; from the upper end, or the heel
    about_sagittal: float
    about_transverse: float
    about_length: float


def segments(sex: Sex) -> dict[str, Segment]:
    return {name: Segment(*np.dot(_WEIGHTS[sex], pair).tolist()) for name, pair in _SEGMENTS.items()}


def subject_mass_kg(sex: Sex) -> float:
    return float(np.dot(_WEIGHTS[sex], _MASS_KG))


def hips_to_shoulders_m(sex: Sex) -> float:
    return float(np.dot(_WEIGHTS[sex], _HIPS_TO_SHOULDERS_M))


@dataclass(frozen=True, kw_only=True)
class Physique:
    mass_kg: float | None = None  # None: that of the study's subjects, at the skeleton's size
    sex: Sex = "mean"

    def __post_init__(self) -> None:
        if self.sex not in SEXES:
            raise GaitRigError(f"there are no segment masses for {self.sex!r}", f"Choose one of {', '.join(SEXES)}")
        if self.mass_kg is not None and not _LIGHTEST_KG <= self.mass_kg <= _HEAVIEST_KG:
            remedy = f"Give kilograms, from {_LIGHTEST_KG} to {_HEAVIEST_KG}"
            raise GaitRigError(f"the body's mass is {self.mass_kg:g} kg", remedy)


@dataclass(frozen=True, eq=False)
class Masses:
    """The mass that is rigidly attached to each joint, in its own frame."""

    masses_kg: Array  # (joints,)
    centres_m: Array  # (joints, 3), from the joint
    inertias_kg_m2: Array  # (joints, 3, 3), about that centre

    @property
    def total_kg(self) -> float:
        return float(self.masses_kg.sum())


class _Rod(NamedTuple):
    """A segment in the reference pose."""

    name: str
    joint: int
    from_m: Array
    to_m: Array


def segment_masses(motion: Motion, body: Body, physique: Physique) -> Masses:
    """`motion` shows how the skeleton stands, where its zero pose does not."""
    skeleton, table = motion.skeleton, segments(physique.sex)
    standing = standing_pose(without_loose_paths(motion, body.parts), body.parts)
    world = pose(reference_pose(*standing, motion, body))
    at = np.concatenate([world.positions_m[joint] for joint in range(len(skeleton.names))])
    trunk = list(_trunk(skeleton, at, body, physique.sex))
    rods = [*trunk, *_arms(at, body, trunk, table), *_legs(at, world, body)]
    usual_m = sum(table[name].length_m for name in (*_TRUNK, "thigh", "shank"))
    size = (body.leg_m + float(norm(trunk[2].from_m - trunk[0].to_m))) / usual_m
    total_kg = physique.mass_kg or subject_mass_kg(physique.sex) * size**3
    kg_a_share = total_kg / sum(table[rod.name].mass_share for rod in rods)  # the table's shares are rounded

    count = len(skeleton.names)
    masses, moments, inertias = np.zeros(count), np.zeros((count, 3)), np.zeros((count, 3, 3))
    for rod in rods:
        joint = skeleton.parents[rod.joint] if skeleton.is_end[rod.joint] else rod.joint
        mass, into_joint = table[rod.name].mass_share * kg_a_share, inverse(world.rotations[joint][0])
        centre = rotate(into_joint, _centre_m(rod, table[rod.name]) - at[joint])
        radii = rotate(into_joint, _radii_m(rod, table[rod.name]))
        masses[joint] += mass
        moments[joint] += mass * centre
        inertias[joint] += mass * (radii.T @ radii + _parallel_axes_m2(centre))
    centres = moments / np.where(masses > 0, masses, 1.0)[:, None]
    return Masses(masses, centres, inertias - masses[:, None, None] * _parallel_axes_m2(centres))


def centre_of_mass_m(motion: Motion, masses: Masses) -> Array:
    """(frames, 3)."""
    joints = np.flatnonzero(masses.masses_kg).tolist()
    world = pose(motion, joints)
    places = (world.positions_m[joint] + rotate(world.rotations[joint], masses.centres_m[joint]) for joint in joints)
    return np.sum([masses.masses_kg[joint] * place for joint, place in zip(joints, places)], axis=0) / masses.total_kg


def _trunk(skeleton: Skeleton, at_m: Array, body: Body, sex: Sex) -> Iterator[_Rod]:
    """Its three parts from below, then the head. Shoulders tell its length best: rigs start a neck anywhere."""
    parts, table = body.parts, segments(sex)
    hips = at_m[[leg.hip for leg in parts.legs]].mean(0)
    lengths = np.array([table[name].length_m for name in _TRUNK])
    shoulders, neck = [arm.shoulder for arm in parts.arms if arm], [*parts.neck, parts.head][0]
    if shoulders:
        span = reject(at_m[shoulders].mean(0) - hips, LEFT) * lengths.sum() / hips_to_shoulders_m(sex)
    elif neck is not None:
        span = at_m[neck] - hips
    else:
        span = UP * lengths.sum() * body.leg_m / (table["thigh"].length_m + table["shank"].length_m)
    marks = hips + np.append(0.0, np.cumsum(lengths))[:, None] / lengths.sum() * span
    for name, low, high in zip(_TRUNK, marks, marks[1:]):
        below = [joint for joint in parts.spine if at_m[joint, 2] <= (low[2] + high[2]) / 2]
        owner = [parts.pelvis, *below][-1]
        yield _Rod(name, owner, high, low)
    head_m = table["head"].length_m * float(norm(span)) / lengths.sum()
    if parts.head is not None and skeleton.children[parts.head]:
        seen_m = at_m[list(skeleton.children[parts.head]), 2].max() - marks[-1, 2]
        head_m = float(np.clip(seen_m, head_m, _LARGEST_HEAD * head_m))
    owner = [owner, *parts.neck][-1] if parts.head is None else parts.head
    yield _Rod("head", owner, marks[-1] + head_m * UP, marks[-1])


def _arms(at_m: Array, body: Body, trunk: list[_Rod], table: dict[str, Segment]) -> Iterator[_Rod]:
    chest, trunk_m = trunk[2], float(norm(trunk[2].from_m - trunk[0].to_m))
    for outward, arm in zip((LEFT, -LEFT), body.parts.arms):
        if arm:
            joints = [arm.shoulder, arm.elbow, arm.wrist]
            shoulder, elbow, wrist = at_m[joints]
        else:
            joints, scale = [chest.joint] * 3, trunk_m / sum(table[name].length_m for name in _TRUNK)
            shoulder = chest.from_m + 0.4 * (chest.to_m - chest.from_m) + _HALF_SHOULDERS * trunk_m * outward
            elbow = shoulder - scale * table["upper arm"].length_m * UP
            wrist = elbow - scale * table["forearm"].length_m * UP
        knuckle = wrist + (wrist - elbow) * table["hand"].length_m / table["forearm"].length_m
        yield from map(
            _Rod, ("upper arm", "forearm", "hand"), joints, (shoulder, elbow, wrist), (elbow, wrist, knuckle)
        )


def _legs(at_m: Array, world: Pose, body: Body) -> Iterator[_Rod]:
    for leg, sole in zip(body.parts.legs, body.soles):
        heel, ball = at_m[leg.ankle] + rotate(world.rotations[leg.ankle][0], np.array([sole.heel_m, sole.ball_m]))
        heel[2] = ball[2] = (at_m[leg.ankle, 2] + ball[2]) / 2  # the foot's bulk lies between its sole and the ankle
        yield _Rod("thigh", leg.hip, at_m[leg.hip], at_m[leg.knee])
        yield _Rod("shank", leg.knee, at_m[leg.knee], at_m[leg.ankle])
        yield _Rod("foot", leg.ankle, heel, heel + _FOOT_OVER_HEEL_TO_BALL * (ball - heel))


def _centre_m(rod: _Rod, segment: Segment) -> Array:
    return rod.from_m + segment.centre_share * (rod.to_m - rod.from_m)


def _radii_m(rod: _Rod, segment: Segment) -> Array:
    """(3, 3): each principal axis, as long as the radius of gyration about it."""
    length = rod.to_m - rod.from_m
    along = unit(length)
    sagittal = unit(reject(UP if rod.name == "foot" else AHEAD, along))
    shares = np.array([segment.about_sagittal, segment.about_transverse, segment.about_length])
    return norm(length) * shares[:, None] * np.array([sagittal, cross(along, sagittal), along])


def _parallel_axes_m2(offsets_m: Array) -> Array:
    outer = offsets_m[..., :, None] * offsets_m[..., None, :]
    return np.trace(outer, axis1=-2, axis2=-1)[..., None, None] * np.eye(3) - outer
