"""Volumes for a skeleton that has no skin: an ordinary adult's, as balls along its bones."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from ..anim.kinematics import world_positions_m
from ..anim.motion import Motion, Skeleton
from ..maths.rotations import Array, dot, norm, unit
from .body import Body
from .parts import SIDES, BodyMap
from .volumes import Cloud, Hull, Patch, Posed, Volumes

# For a leg of 0.85 m: at each end of a bone.
_RADII_M = {"thigh": (0.085, 0.055), "shin": (0.055, 0.04), "upper_arm": (0.045, 0.04), "forearm": (0.04, 0.03)}
_SHARES = ((0.0, 0.15), (0.35, 0.5, 0.65), (0.85, 1.0))  # of a bone's length, for each of its patches
_TRUNK_M, _HEAD_M = 0.095, 0.095
_WAIST_M = 0.045  # from the spine to the middle of each flank
HEAD_ABOVE_M = 0.07  # its middle above its joint
_SAMPLES = 24

Clouds = dict[str, list[tuple[int, Cloud]]]  # by segment: each patch's joint and points


def heads_of(skeleton: Skeleton) -> Array:
    """(joints, 3) in the zero pose."""
    return world_positions_m(Motion.at_rest(skeleton))[0]


def limb_bones(parts: BodyMap) -> dict[str, tuple[int, int]]:
    """The joints at the two ends of each long bone, by segment."""
    bones: dict[str, tuple[int, int]] = {}
    for foot, leg in zip(parts.feet, parts.legs):
        side = foot.removesuffix("_foot")
        bones |= {f"{side}_thigh": (leg.hip, leg.knee), f"{side}_shin": (leg.knee, leg.ankle)}
    for side, arm in zip(SIDES, parts.arms):
        if arm:
            bones |= {f"{side}_upper_arm": (arm.shoulder, arm.elbow), f"{side}_forearm": (arm.elbow, arm.wrist)}
    return bones


def from_proportions(motion: Motion, body: Body) -> Volumes:
    """`motion` shows how the joints lie to each other, which a zero pose that does not stand would not."""
    heads_m, parts, size = heads_of(motion.skeleton), body.parts, body.size
    posed = Posed(motion.take(slice(None, None, 1 + motion.frames // _SAMPLES)))

    def own_m(joint: int, vectors_m: Array) -> Array:
        return np.median((vectors_m[:, None] @ posed.matrix(joint)[..., :3])[:, 0], 0)

    def balls(joint: int, offsets_m: Iterable[Array], radii_m: Array | float) -> tuple[int, Cloud]:
        points_m = heads_m[joint] + np.array(list(offsets_m))
        ones = np.ones((len(points_m), 1))
        return joint, Cloud(points_m, radii_m * size * ones[:, 0], np.full(ones.shape, joint), ones)

    clouds: Clouds = {}
    for name, (start, end) in limb_bones(parts).items():
        bone_m, radii_m = own_m(start, posed.at_m(end) - posed.at_m(start)), _RADII_M[_kind(name)]
        clouds[name] = [balls(start, np.outer(own, bone_m), np.interp(own, (0, 1), radii_m)) for own in _SHARES]
    for name, leg, sole in zip(parts.feet, parts.legs, body.soles):
        clouds[name] = [balls(leg.ankle, (sole.heel_m, sole.ball_m), sole.lifts_m[:2] / size)]
        tip_m = sole.ball_m + sole.tip_m + heads_m[leg.ankle] - heads_m[sole.toes or leg.ankle]
        clouds[name].append(balls(sole.toes or leg.ankle, [tip_m], sole.lifts_m[2:] / size))
    for name, hand in body.hands.items():
        joints = np.array(hand.joints)[:, None]
        clouds[name] = [(hand.joints[0], Cloud(heads_m[hand.joints], hand.thickness_m, joints, np.ones(joints.shape)))]

    hips_m = [posed.at_m(leg.hip) for leg in parts.legs]
    seat_m, across = np.mean(hips_m, 0), unit(hips_m[0] - hips_m[-1])
    tops_m = [posed.at_m(arm.shoulder) for arm in parts.arms if arm] or [posed.at_m(one) for one in parts.spine[-1:]]
    top_m = np.mean(tops_m, 0) if tops_m else seat_m
    seat = [own_m(parts.pelvis, one - posed.at_m(parts.pelvis)) for one in hips_m]
    clouds["pelvis"] = [balls(parts.pelvis, seat, _TRUNK_M)]
    # A pair of balls at each of three heights, on the vertebra that is nearest below.
    chain = [parts.pelvis, *parts.spine]
    length_m2 = max(float(np.median(dot(top_m - seat_m, top_m - seat_m))), 1e-12)
    heights = [float(np.median(dot(posed.at_m(joint) - seat_m, top_m - seat_m))) / length_m2 for joint in chain]
    path_m, heights = [seat_m, *map(posed.at_m, chain), top_m], np.maximum.accumulate([0, *heights, 1]).tolist()
    for height in (0.3, 0.55, 0.8) if tops_m else ():
        below = int(np.searchsorted(heights, height)) - 1
        share, joint = (height - heights[below]) / (heights[below + 1] - heights[below]), chain[max(below - 1, 0)]
        middle_m = own_m(joint, path_m[below] * (1 - share) + path_m[below + 1] * share - posed.at_m(joint))
        flank_m = _WAIST_M * size * unit(own_m(joint, across))
        clouds.setdefault("trunk", []).append(balls(joint, (middle_m + flank_m, middle_m - flank_m), _TRUNK_M))
    if parts.head is not None:
        up_m = own_m(parts.head, posed.at_m(parts.head) - (top_m + seat_m) / 2)
        clouds["head"] = [balls(parts.head, [HEAD_ABOVE_M * size * up_m / max(float(norm(up_m)), 1e-9)], _HEAD_M)]
    return assembled(clouds, clouds, heads_m, size, is_skin=False)


def assembled(patches: Clouds, solids: Clouds, heads_m: Array, size: float, *, is_skin: bool) -> Volumes:
    """Arms get no hulls, and a leg's bone gets one for all its `solids`."""
    hulls: dict[str, list[Hull]] = {}
    for name, own in solids.items():
        if _kind(name) in ("thigh", "shin", "foot"):
            whole = Cloud(*map(np.concatenate, zip(*(vars(cloud).values() for _, cloud in own))))
            hulls[name] = [Hull.of(whole, own[0][0], heads_m)]
        elif name in ("pelvis", "trunk", "head"):
            hulls[name] = [Hull.of(cloud, joint, heads_m) for joint, cloud in own]
    core = [hull for name in ("pelvis", "trunk", "head") for hull in hulls.get(name, ())]
    thighs = [own[0] for name, own in hulls.items() if _kind(name) == "thigh"]

    def neighbours(hull: Hull) -> list[Hull]:
        return [one for one in (*core, *thighs) if one is not hull] if hull in core else core * (hull in thighs)

    return Volumes(
        {name: [Patch.of(cloud, joint, heads_m) for joint, cloud in own] for name, own in patches.items()},
        {name: [hull.among(neighbours(hull), heads_m, size) for hull in own] for name, own in hulls.items()},
        is_skin,
        size,
    )


def _kind(segment: str) -> str:
    return "upper_arm" if segment.endswith("upper_arm") else segment.rpartition("_")[2]
