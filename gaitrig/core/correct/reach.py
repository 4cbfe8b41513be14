"""From offsets in the world back to a skeleton's own rotations and translations."""

from __future__ import annotations

from ..anim.kinematics import Pose
from ..anim.motion import Motion
from ..body.body import Body
from ..maths.least_squares import Values
from ..maths.rotations import Array, cross, dot, from_rotvec, inverse, multiply, reject, rotate, unit
from ..maths.two_bone import Bend, solve_two_bone


def knee_hinge(motion: Motion, body: Body, world: Pose, side: int) -> Array:
    """(frames, 3): the plane that the leg is seen to bend in, or the knee's usual one while it is straight."""
    leg = body.parts.legs[side]
    hip, knee, ankle = (world.positions_m[joint] for joint in (leg.hip, leg.knee, leg.ankle))
    usual = rotate(world.rotations[motion.skeleton.parents[leg.knee]], body.knee_hinges[side])
    if body.feet[side].limb.hinged:
        return usual
    thigh = unit(knee - hip)
    seen = cross(thigh, unit(ankle - knee))
    return unit(reject(0.05 * usual + seen * dot(seen, usual)[:, None], thigh))


def reach(motion: Motion, body: Body, world: Pose, side: int, offsets: Values) -> dict[int, Array]:
    """New local rotations for the joints of one leg."""
    leg, parents, was = body.parts.legs[side], motion.skeleton.parents, world.rotations
    hip, knee, ankle = (world.positions_m[joint] for joint in (leg.hip, leg.knee, leg.ankle))
    target: Array = ankle + offsets[f"foot{side}"] - offsets["pelvis"]
    hinge = knee_hinge(motion, body, world, side)
    flexion = Bend.of(hip, knee, ankle, hinge).flexion_rad + offsets[f"knee{side}"][:, 0]
    upper, lower = solve_two_bone(hip, knee, ankle, target, hinge, flexion)

    foot = from_rotvec(offsets[f"turn{side}"])
    # Each joint's turn in the world, and its parent's.
    turns: dict[int, tuple[Array, Array | None]] = {
        leg.hip: (upper, None),
        leg.knee: (lower, upper),
        leg.ankle: (foot, lower),
    }
    if (toes := body.soles[side].toes) is not None:
        turns[toes] = multiply(from_rotvec(offsets[f"toes{side}"]), foot), foot
    return {
        joint: multiply(
            inverse(was[parents[joint]] if above is None else multiply(above, was[parents[joint]])),
            multiply(own, was[joint]),
        )
        for joint, (own, above) in turns.items()
    }
