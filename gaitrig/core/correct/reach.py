"""From the offset of a limb's end in the world back to its joints' own rotations."""

from __future__ import annotations

import numpy as np

from ..anim.kinematics import Pose
from ..anim.motion import Skeleton
from ..body.body import Body, Limb, Site
from ..body.sole import Sole
from ..maths.fold import Fold
from ..maths.rotations import Array, cross, dot, from_rotvec, inverse, multiply, norm, reject, rotate, unit
from ..maths.two_bone import Bend, solve_two_bone


def limb_bend(skeleton: Skeleton, body: Body, world: Pose, limb: Limb) -> Bend | Fold:
    if limb.folds and limb.hinge is not None:
        joints_m = np.stack([world.positions_m[joint] for joint in (limb.base, *limb.folds, limb.end)], 1)
        frames = np.stack([world.rotations[skeleton.parents[joint]] for joint in limb.folds], 1)
        return Fold.of(joints_m, rotate(frames, limb.hinge))
    return hinge_bend(skeleton, body, world, limb)


def hinge_bend(skeleton: Skeleton, body: Body, world: Pose, limb: Limb) -> Bend:
    """Of a limb with one hinge."""
    base, middle, end = (world.positions_m[joint] for joint in (limb.base, limb.middle, limb.end))
    return Bend.of(base, middle, end, limb_hinge(skeleton, body, world, limb))


def limb_hinge(skeleton: Skeleton, body: Body, world: Pose, limb: Limb) -> Array:
    """(frames, 3): the axis that the limb is seen to bend about, or its usual one while it is straight."""
    at, frame = world.positions_m, world.rotations[skeleton.parents[limb.middle]]
    if limb.hinge is not None and limb.hinged:
        return rotate(frame, limb.hinge)
    upper = unit(at[limb.middle] - at[limb.base])
    seen, hinge = cross(upper, unit(at[limb.end] - at[limb.middle])), limb.hinge
    if hinge is None:  # an elbow that is never seen to bend goes out, back and down
        hips = np.array([at[leg.hip] for leg in body.parts.legs])
        left = unit(hips[0] - hips[1])
        outward = left * np.sign(dot(left, at[limb.base] - hips.mean(0)).sum())
        up = unit(reject(at[limb.base] - hips.mean(0), left))
        guess = cross(upper, cross(left, up) + up - outward)
        hinge = unit(rotate(inverse(frame), seen * norm(seen)[:, None] + 1e-3 * guess).sum(0))
        # Captured elbows are seldom true hinges, so one that is plainly bent is never taken to be bent backwards.
        return unit(reject(0.05 * rotate(frame, hinge) + seen * norm(seen)[:, None], upper))
    usual = rotate(frame, hinge)
    return unit(reject(0.05 * usual + seen * dot(seen, usual)[:, None], upper))


def reach(
    skeleton: Skeleton,
    body: Body,
    world: Pose,
    site: Site,
    shift_m: Array,
    flexion_rad: Array,
    rotvec: Array,
    toes_rotvec: Array,
) -> dict[int, Array]:
    """New local rotations for a site's limb. Its end moves by `shift_m` from its base and rotates by `rotvec`, its toes
    by `toes_rotvec` more, both in the world; and its hinge bends by `flexion_rad` more."""
    limb, parents, was = site.limb, skeleton.parents, world.rotations
    base, middle, end = (world.positions_m[joint] for joint in (limb.base, limb.middle, limb.end))
    if limb.folds and isinstance(fold := limb_bend(skeleton, body, world, limb), Fold):
        bones = fold.rotations(fold.flexion_rad + flexion_rad, end + shift_m - base)
    else:
        hinge = limb_hinge(skeleton, body, world, limb)
        flexion_rad = Bend.of(base, middle, end, hinge).flexion_rad + flexion_rad
        bones = [*solve_two_bone(base, middle, end, end + shift_m, hinge, flexion_rad)]
    # Each joint's change in the world, and its parent's.
    joints, rotation = (limb.base, *(limb.folds or [limb.middle])), from_rotvec(rotvec)
    changes: dict[int, tuple[Array, Array | None]] = dict(zip(joints, zip(bones, [None, *bones])))
    if not skeleton.is_end[limb.end]:
        changes[limb.end] = rotation, bones[-1]
    if isinstance(site.shape, Sole) and site.shape.toes is not None:
        changes[site.shape.toes] = multiply(from_rotvec(toes_rotvec), rotation), rotation
    return {
        joint: multiply(
            inverse(was[parents[joint]] if above is None else multiply(above, was[parents[joint]])),
            multiply(own, was[joint]),
        )
        for joint, (own, above) in changes.items()
    }
