"""Generated animals whose footfalls are known. In metres with Z up, facing -Y; no name says what a bone is.

Legs go left before right, from front to back. At `size=1` they are about 0.85 m long.
"""

from dataclasses import dataclass

import numpy as np

from gaitrig.core.anim.motion import Motion, Skeleton
from gaitrig.core.maths.rotations import between, cross, from_axis_angle, inverse, multiply, norm, rotate, unit

X, Y, Z = np.eye(3)
# A left leg's bones as (outward, backward, up). The last is the paw, which keeps its angle to the ground.
FORE = (0, 0.17, -0.24), (0, -0.12, -0.28), (0, -0.04, -0.14), (0, -0.07, -0.03)
HIND = (0, -0.17, -0.23), (0, 0.22, -0.21), (0, -0.02, -0.22), (0, -0.07, -0.03)
HORSE_FORE = (0, 0.17, -0.17), (0, -0.11, -0.23), (0, 0.01, -0.2), (0, -0.05, -0.08), (0, -0.03, -0.07)
HORSE_HIND = (0, -0.16, -0.19), (0, 0.19, -0.19), (0, 0.0, -0.22), (0, -0.05, -0.08), (0, -0.03, -0.07)
STUMP_FORE, STUMP_HIND = (((0, way * 0.22, -0.32), (0, -way * 0.22, -0.32), (0, -0.04, -0.06)) for way in (1, -1))


def sprawling(back):
    return tuple((out, back * out, up) for out, up in ((0.25, 0.17), (0.22, -0.2), (0.06, -0.24), (0.02, -0.06)))


@dataclass(frozen=True)
class Build:
    legs: tuple  # for each pair, the spine bone that it hangs from (0 is the pelvis) and its bones
    spine: int = 3
    neck: int = 2
    tail: int = 3
    limbs: tuple = ()  # pairs that are no legs, as `legs`
    vertebra_m: float = 0.27


BUILDS = {
    "dog": Build(((3, FORE), (0, HIND))),
    "horse": Build(((4, HORSE_FORE), (0, HORSE_HIND)), 4, 4, 5, vertebra_m=0.22),
    "stumpy": Build(((2, STUMP_FORE), (0, STUMP_HIND)), 2, 1, 0, vertebra_m=0.5),
    "dragon": Build(((3, FORE), (0, HIND)), tail=6, limbs=((2, ((0.4, 0, 0.3), (0.45, 0.1, 0.1), (0.4, 0.2, -0.2))),)),
    "bird": Build(((0, HIND),), 2, 3, 2, ((2, ((0.1, 0.2, 0), (0.03, -0.15, -0.05), (0, 0.3, 0))),), 0.18),
    "crab": Build(
        tuple((at, sprawling(back)) for at, back in ((2, -0.4), (1, 0), (0, 0.4))),
        *(3, 0, 0, ((3, ((0.2, -0.2, 0.1), (0, -0.3, 0.1), (-0.1, -0.2, 0))),), 0.15),
    ),
    "spider": Build(
        tuple((at, sprawling(back)) for at, back in ((3, -0.9), (2, -0.3), (1, 0.3), (0, 0.9))), 3, 0, 2, (), 0.1
    ),
}


@dataclass(frozen=True)
class Gait:
    strikes: tuple  # shares of the stride: left and right front, left and right hind
    duty: float
    speed_m_s: float
    stride_s: float


GAITS = {
    "walk": Gait((0.25, 0.75, 0, 0.5), 0.68, 0.8, 1.0),
    "trot": Gait((0.5, 0, 0, 0.5), 0.45, 2.0, 0.58),
    "pace": Gait((0, 0.5, 0, 0.5), 0.45, 2.0, 0.58),
    "canter": Gait((0.55, 0.3, 0.3, 0), 0.38, 2.8, 0.52),
    "gallop": Gait((0.57, 0.42, 0.13, 0), 0.26, 4.5, 0.44),
    "rotary gallop": Gait((0.45, 0.58, 0.13, 0), 0.26, 4.5, 0.44),
    "stand": Gait((0, 0, 0, 0), 1.0, 0.0, 2.0),
}


@dataclass(frozen=True, eq=False)
class Animal:
    motion: Motion
    planted: np.ndarray  # (frames, legs)
    legs: tuple  # of each leg, its joints from the hip to the tip
    spine: tuple
    neck: tuple
    head: int
    tail: tuple


def animal(build="dog", gait="walk", seconds=6, fps=60, size=1.0, *, right_lead=False, ground=None):
    """`build` and `gait` are names or one's own. On other than four legs, every second leg steps together.

    `ground` gives the height at any y.
    """
    build, gait = BUILDS.get(build, build), GAITS.get(gait, gait)
    skeleton, legs, spine, neck, head, tail = _skeleton(build, size)
    times = np.arange(round(seconds * fps)) / fps / np.sqrt(size)
    strikes = gait.strikes if len(legs) == 4 else [(side + side // 2) % 2 / 2 for side in range(len(legs))]
    turns, ground = times / gait.stride_s, ground or np.zeros_like
    rest_m = np.zeros_like(skeleton.offsets_m)
    for joint, parent in enumerate(skeleton.parents):
        rest_m[joint] = rest_m[parent] + skeleton.offsets_m[joint]
    path_m = rest_m[0] + size * (np.outer(-gait.speed_m_s * times, Y) + np.outer(0.012 * np.cos(4 * np.pi * turns), Z))
    back_m, front_m = (ground(path_m[:, 1] + rest_m[legs[side][0], 1]) for side in (-1, 0))
    path_m[:, 2] += back_m
    pitch = from_axis_angle(X, -np.arctan2(front_m - back_m, 1e-9 - rest_m[legs[0][0], 1]))
    rotations = Motion.at_rest(skeleton).rotations.repeat(len(times), 0)
    rotations[:, 0] = pitch
    for joint in (*neck, head, *tail):
        rotations[:, joint] = from_axis_angle(Z if joint in tail else X, 0.08 * np.sin(2 * np.pi * turns - joint))
    planted = []
    for side, leg in enumerate(legs):
        strike = strikes[side ^ right_lead]
        stride, share = np.divmod(turns - strike, 1)
        swing = np.maximum(share - gait.duty, 0) / max(1 - gait.duty, 1e-9)
        eased, arc = swing**2 * (3 - 2 * swing), np.sin(np.pi * swing) ** 1.5
        from_m, to_m = (
            rest_m[leg[-1], 1] - size * gait.speed_m_s * gait.stride_s * (stride + more + strike + gait.duty / 2)
            for more in (0, 1)
        )
        height_m = ground(from_m) + eased * (ground(to_m) - ground(from_m)) + 0.12 * size * arc
        tip_m = np.stack([0 * arc + rest_m[leg[-1], 0], from_m + eased * (to_m - from_m), height_m], 1)
        paw, bones_m = from_axis_angle(X, 0.6 * arc**2), skeleton.offsets_m[list(leg[1:])]
        hip_m = path_m + rotate(pitch, rest_m[leg[0]] - rest_m[0])
        world = [pitch, *_folded(bones_m[:-1], tip_m - rotate(paw, bones_m[-1]) - hip_m), paw]
        for joint, above, own in zip(leg, world, world[1:]):
            rotations[:, joint] = multiply(inverse(above), own)
        planted.append(swing == 0)
    return Animal(
        Motion(skeleton, rotations, {0: path_m}, 1 / fps), np.stack(planted, 1), legs, spine, neck, head, tail
    )


def _folded(bones_m, span_m):
    """Each bone's rotation in the world. All leave the line of the leg by the same multiple of their own angle."""
    line = unit(bones_m.sum(0))
    axis = unit(cross(bones_m[0], bones_m[1]))
    angles = np.arctan2(cross(line, bones_m) @ axis, bones_m @ line)
    gains = np.linspace(0, 1.9, 400)
    spans_m = np.minimum.accumulate(np.abs(np.exp(1j * np.outer(gains, angles)) @ norm(bones_m)))
    assert spans_m[-1] < norm(span_m).min() < norm(span_m).max() < spans_m[0], "the paw is out of reach"
    folds = [from_axis_angle(axis, (np.interp(-norm(span_m), -spans_m, gains) - 1) * angle) for angle in angles]
    aim = between(sum(rotate(fold, bone) for fold, bone in zip(folds, bones_m)), span_m)
    return [multiply(aim, fold) for fold in folds]


def _skeleton(build, size):
    height_m = -sum(bone[2] for bone in build.legs[-1][1])
    parents, offsets_m = [-1], [(0, 0, height_m + 0.05)]

    def chain(parent, bones_m):
        for bone_m in bones_m:
            parents.append(parent)
            offsets_m.append(bone_m)
            parent = len(parents) - 1
        return tuple(range(len(parents) - len(bones_m), len(parents)))

    def pairs(limbs):
        return tuple(
            chain((0, *spine)[at], np.multiply([(0.11, 0, -0.05), *bones_m], (way, 1, 1)))
            for at, bones_m in limbs
            for way in (1, -1)
        )

    spine = chain(0, [(0, -build.vertebra_m, 0)] * build.spine)
    *neck, head, _ = chain(spine[-1], [(0, -0.1, 0.08)] * (build.neck + 1) + [(0, -0.22, -0.03)])
    tail = chain(0, [(0, 0.13, -0.03)] * (build.tail + bool(build.tail)))[:-1]
    legs = pairs(build.legs)
    pairs(build.limbs)
    is_end = tuple(joint not in parents for joint in range(len(parents)))
    names = tuple(f"bone{parent}_end" if end else f"bone{at}" for at, (parent, end) in enumerate(zip(parents, is_end)))
    return (
        Skeleton(names, tuple(parents), size * np.array(offsets_m, float), is_end),
        legs,
        spine,
        tuple(neck),
        head,
        tail,
    )
