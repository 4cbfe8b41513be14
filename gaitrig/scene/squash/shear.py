"""The keys that show a new motion on plain bones whose own scale is uneven, and so shears what hangs from them."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from ...core.anim.kinematics import pose
from ...core.anim.motion import Motion
from ...core.body.parts import Leg
from ...core.maths.rotations import Array, cross, inverse, multiply, norm, rotate, to_matrix, unit
from ...core.maths.two_bone import solve_two_bone
from ..animation.channels import Channels, rotation_name
from ..armature.joints import OBJECT
from ..armature.reading import Reading, read
from ..targets.sizes import is_flat
from ..targets.target import RESTING, Target, mapped_joints

_MOST_PASSES = 20
_GOOD_ENOUGH = 1e-4  # of the leg's length
_UNEVEN = 1e-3


def unsheared(target: Target, motion: Motion, scene: Any) -> Motion:
    """With the rotations under which each bone points as in `motion`, and the balls of the feet are where they were."""
    rest, parts, skeleton = target.rest, target.parts, motion.skeleton
    uneven = _uneven(target)
    if not uneven or not parts or target.kind != "fk" or skeleton.parents != rest.motion.skeleton.parents:
        return motion
    joints = sorted({above for joint in mapped_joints(parts) for above in skeleton.lineage(joint)})
    reading = _at_rest(target, scene)
    if not (scaling := reading.scaling) or not uneven & {skeleton.names[joint] for joint in joints}:
        return motion
    aimed = [joint for joint in joints if joint in (scaling.scaled & scaling.links.keys()) - scaling.flattened]
    at_rest, goal = scaling.show(reading.unscaled, aimed).rotations, pose(motion, joints)
    balls = [leg.ankle if leg.ball is None else leg.ball for leg in parts.legs]
    mover = next(joint for joint in skeleton.lineage(parts.pelvis) if joint in motion.translations_m)
    leg_m = norm(goal.positions_m[balls[0]] - goal.positions_m[parts.legs[0].hip]).max()
    rigid = keyed = motion
    for _ in range(_MOST_PASSES):
        world = pose(rigid, joints)
        wanted = {joint: multiply(world.rotations[joint], at_rest[joint]) for joint in aimed}
        shown = scaling.show(_unscaled(target, reading, rigid), joints, None, wanted)
        keyed = _rotated(rigid, {joint: shown.unscaled[joint] for joint in aimed})
        misses_m = [goal.positions_m[ball] - shown.positions_m[ball] for ball in balls]
        if np.abs(misses_m).max() < _GOOD_ENOUGH * leg_m:
            break
        shorts_m = []
        for leg, miss_m in zip(parts.legs, misses_m):
            rigid, short_m = _moved(rigid, leg, miss_m)
            shorts_m.append(short_m)
        # The pelvis makes up what a straight leg lacks.
        shift_m = rotate(inverse(world.rotations[skeleton.parents[mover]]), np.mean(shorts_m, 0))
        rigid = replace(rigid, translations_m={**rigid.translations_m, mover: rigid.translation_m(mover) + shift_m})
    return keyed


def shear_warnings(target: Target) -> list[str]:
    """A foot that changes shape as the leg turns can be held at one point only."""
    skeleton, uneven, bones = target.motion.skeleton, _uneven(target), target.rest.owner.data.bones
    legs = {joint for leg in (target.parts.legs if target.parts else ()) for joint in skeleton.lineage(leg.ankle)}
    below = (bones[name] for joint in sorted(legs) if (name := skeleton.names[joint]) in bones)
    sheared = [one for one in below if one.parent and one.parent.name in uneven and one.inherit_scale == "FULL"]
    return [
        f'The uneven scale of bone "{bone.parent.name}" stretches the leg and the foot as they turn. '
        f'Set Inherit Scale of bone "{bone.name}" to Aligned or None, on both sides'
        for bone in sheared[:1]
    ]


def _uneven(target: Target) -> set[str]:
    scales = target.rest.sizes.scales
    return {name for name, own in scales.items() if not is_flat(own) and np.ptp(own) > _UNEVEN * max(own)}


def _at_rest(target: Target, scene: Any) -> Reading:
    rest = target.rest
    names = ((posed, name) for posed in rest.owner.pose.bones for name in ("location", rotation_name(posed), "scale"))
    held = {posed.path_from_id(name): RESTING[name] for posed, name in names}
    return read(rest.owner, Channels({}, rest.reading.span, {**held, **rest.held}), scene)


def _unscaled(target: Target, reading: Reading, motion: Motion) -> Motion:
    """As the keys of `motion` would be read."""
    skeleton, paths_m = reading.unscaled.skeleton, {OBJECT: motion.translation_m(OBJECT)}
    for joint, path_m in motion.translations_m.items():
        if name := reading.rig.bones[joint]:
            parent, bone = skeleton.parents[joint], target.rest.owner.data.bones[name]
            axes_m = to_matrix(reading.rests[joint if bone.use_local_location else parent]) * reading.sizes_m[parent]
            locations = target.rest.locations(name, path_m - motion.skeleton.offsets_m[joint])
            paths_m[joint] = skeleton.offsets_m[joint] + locations @ axes_m.T
    return replace(motion, skeleton=skeleton, translations_m=paths_m)


def _moved(motion: Motion, leg: Leg, shift_m: Array) -> tuple[Motion, Array]:
    """With the foot shifted and not rotated, and how far it falls short."""
    world, parents = pose(motion, [leg.ankle]), motion.skeleton.parents
    hip, knee, ankle = (world.positions_m[joint] for joint in leg.joints[:3])
    thigh = world.rotations[leg.hip]
    hinge = rotate(thigh, unit(rotate(inverse(thigh), cross(knee - hip, ankle - knee)).sum(0)))
    upper, lower = solve_two_bone(hip, knee, ankle, ankle + shift_m, hinge)
    turns = {leg.hip: upper, leg.knee: multiply(inverse(upper), lower), leg.ankle: inverse(lower)}
    rotations = {
        joint: multiply(inverse(world.rotations[parents[joint]]), multiply(turn, world.rotations[joint]))
        for joint, turn in turns.items()
        if not motion.skeleton.is_end[joint]
    }
    reached_m = hip + rotate(upper, knee - hip) + rotate(lower, ankle - knee)
    return _rotated(motion, rotations), ankle + shift_m - reached_m


def _rotated(motion: Motion, new: dict[int, Array]) -> Motion:
    rotations = motion.rotations.copy("K")
    for joint, own in new.items():
        rotations[:, joint] = own
    return replace(motion, rotations=rotations)
