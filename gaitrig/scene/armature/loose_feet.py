"""Feet that do not hang from their legs, as an IK rig leaves them once it is baked."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...core.anim.kinematics import world_positions_m
from ...core.anim.motion import Motion
from ...core.body.parts import BodyMap
from ...core.errors import GaitRigError
from ...core.maths.rotations import norm
from .reading import Reading
from .shoes import moves_skin, skins

_NEAR = 0.1  # of the leg's length
_MOST_SAMPLES = 50


def check_feet_attached(context: Any, owner: Any, reading: Reading, parts: BodyMap | None) -> None:
    """Raise if a bone with skin keeps to a leg's end without hanging from the leg: a fix would leave it behind."""
    if not parts or not (meshes := skins(context, owner)):
        return
    motion, bones, skeleton = reading.motion, reading.rig.bones, reading.motion.skeleton
    poses = Motion.at_rest(skeleton), motion.take(slice(None, None, 1 + motion.frames // _MOST_SAMPLES))
    at_m = np.concatenate([world_positions_m(one) for one in poses])
    ends = [joint for leg in parts.legs for joint in leg.joints[2:]]
    leg_m = norm(np.diff(at_m[0, parts.legs[0].joints[:3]], axis=0)).sum()
    apart_m = norm(at_m[:, :, None] - at_m[:, None, ends]).max(0)
    hips = {leg.hip for leg in parts.legs}
    body = {above for hip in hips for above in skeleton.lineage(hip)}
    for joint in np.flatnonzero(apart_m.min(1) < _NEAR * leg_m).tolist():
        if not bones[joint] or joint in body or hips & {*skeleton.lineage(joint)}:
            continue
        bone = owner.data.bones[bones[joint]]
        if any(moves_skin(mesh, owner, {one.name for one in (bone, *bone.children_recursive)}) for mesh in meshes):
            shin = bones[skeleton.parents[ends[apart_m[joint].argmin()]]]
            cause = f'bone "{bone.name}" carries a foot but does not hang from the leg, so a fix would tear it off'
            raise GaitRigError(cause, f'Parent it to "{shin}" and bake the action again', source=owner.name)
