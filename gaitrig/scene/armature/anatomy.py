"""An armature's own motion on the parents that its anatomy calls for, and the way back to its bones."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...core.anim.kinematics import pose
from ...core.anim.motion import Motion, Skeleton
from ...core.body.anatomy import Anatomy, find_anatomy
from ...core.body.parts import BodyMap
from ...core.body.rehanging import ADDED, Rehanging
from ...core.body.skin import Skin
from ...core.errors import BodyError
from ..squash.scaling import Scaling, applied
from ..stored import setups
from ..stored.setups import Bones
from .joints import OBJECT
from .placement import is_rigged
from .reading import Reading

BY_HAND = f"If it has legs, name its bones under {setups.WHERE}"
_SAME_PLACE = 0.01  # of a bone's length


@dataclass(frozen=True, eq=False)
class Rehung:
    original: Reading
    rehanging: Rehanging
    reading: Reading  # for the core. It is the original itself where that is an ordinary skeleton
    parts: BodyMap | None  # None: the core finds them as well
    skin: Skin | None  # by the names of the joints

    def to_bake(self, motion: Motion) -> Motion:
        """A changed `reading.unscaled`, as it goes in place of `original.unscaled`."""
        original = self.original
        if not original.scaling or self.reading.scaling:
            return self.rehanging.undone(motion, original.unscaled)
        return _unscaled(original, original.scaling, self.rehanging.undone(motion, original.motion))


def anatomy_of(owner: Any, motion: Motion, bones: Bones, skin: Skin | None, roles: Mapping[str, str]) -> Anatomy:
    """`bones` are those of the motion's joints, and `roles` name bones. Raises BodyError."""
    own, joints = owner.data.bones, joint_names(motion.skeleton, bones)
    deforming = {joint for bone, joint in joints.items() if own[bone].use_deform}
    connected = {joint for joint, bone in enumerate(bones) if bone and own[bone].use_connect}
    named = {role: joints.get(bone, bone) for role, bone in roles.items()}
    try:
        return find_anatomy(motion, skin and skin.renamed(joints), named, deforming=deforming, connected=connected)
    except BodyError as error:
        if not roles:
            error.remedy = BY_HAND
        elif roles == setups.roles_of(owner):  # the armature's own map, and not a file's
            error.remedy = f"Fix it under {setups.WHERE}, or press Find Bones there"
        raise error.within(owner.name) from None


def joint_names(skeleton: Skeleton, bones: Bones) -> dict[str, str]:
    return {bone: name for bone, name in zip(bones, skeleton.names) if bone}


def rehung_bones(rehanging: Rehanging, bones: Bones) -> tuple[str | None, ...]:
    return tuple(None if source == ADDED else bones[source] for source in rehanging.sources)


def rehung(owner: Any, reading: Reading, skin: Skin | None, roles: Mapping[str, str], motion: Motion) -> Rehung:
    """`motion` is the reading's, or what plays in its place."""
    rig, as_it_is = reading.rig, Rehanging.none(reading.motion.skeleton)
    skin = skin and skin.renamed(_leaders(owner))
    by_joint = skin and skin.renamed(joint_names(rig.skeleton, rig.bones))
    if not roles and _is_rigify(owner):  # its own names tell its anatomy
        return Rehung(reading, as_it_is, reading, None, by_joint)
    try:
        anatomy = anatomy_of(owner, motion, rig.bones, skin, roles)
    except BodyError:
        if roles or skin:
            raise
        return Rehung(reading, as_it_is, reading, None, None)
    rehanging = anatomy.rehanging
    if rehanging.skeleton is rehanging.original:
        return Rehung(reading, as_it_is, reading, anatomy.parts if roles or skin else None, by_joint)
    return Rehung(reading, rehanging, _reading(reading, rehanging), anatomy.parts, by_joint)


def _reading(reading: Reading, rehanging: Rehanging) -> Reading:
    sources, rig, motion = np.maximum(rehanging.sources, 0), reading.rig, rehanging.applied(reading.motion)
    rig = replace(rig, skeleton=motion.skeleton, bones=rehung_bones(rehanging, rig.bones), rests=rig.rests[sources])
    if reading.scaling and not rehanging.moved and rehanging.sources == tuple(range(len(reading.rests))):
        return replace(reading, motion=motion, rig=rig, unscaled=rehanging.applied(reading.unscaled))
    return Reading(motion, rig, reading.span, reading.rests[sources], {}, reading.sizes_m[sources], motion)


def _is_rigify(owner: Any) -> bool:
    return any(bone.constraints and bone.name.startswith("ORG-") for bone in owner.pose.bones)


def _leaders(owner: Any) -> dict[str, str]:
    """For each bone that only copies another in the same place, that one: its keys are what moves the skin."""
    leaders = {}
    for posed in owner.pose.bones if is_rigged(owner) else ():
        for one in posed.constraints:
            if one.type in ("COPY_TRANSFORMS", "COPY_ROTATION") and one.target == owner and not one.mute:
                leader, bone = owner.data.bones.get(one.subtarget), posed.bone
                near = _SAME_PLACE * bone.length
                if leader and one.influence and (leader.head_local - bone.head_local).length < near:
                    leaders[posed.name] = leader.name
    return leaders


def _unscaled(reading: Reading, scaling: Scaling, wanted: Motion) -> Motion:
    """The places and rotations that show as `wanted` under the reading's scale keys."""
    given, now, parents = reading.motion, reading.unscaled, wanted.skeleton.parents
    rotated = (given.rotations != wanted.rotations).any(-1)
    turned = np.flatnonzero(rotated.any(0)).tolist()
    goal, rotations = pose(wanted, [*turned, *wanted.translations_m]), now.rotations.copy("K")
    aims = {one: goal.rotations[one] for one in turned if one in scaling.scaled - scaling.flattened - {OBJECT}}
    for joint in (one for one in turned if one not in aims):
        rotations[rotated[:, joint], joint] = wanted.rotations[rotated[:, joint], joint]
    now = replace(now, rotations=rotations)
    aimed = scaling.show(now, aims, None, aims).unscaled
    for joint in aims:
        rotations[rotated[:, joint], joint] = aimed[joint][rotated[:, joint]]
    for joint, path_m in sorted(wanted.translations_m.items()):
        moved = (path_m != given.translation_m(joint)).any(1, keepdims=True)
        if moved.any() and parents[joint] not in scaling.flattened:
            shown = scaling.show(now, [joint])
            short_m = goal.positions_m[joint] - shown.positions_m[joint]
            if parents[joint] >= 0:
                short_m = applied(np.linalg.inv(shown.maps[parents[joint]]), short_m)
            now = replace(now, translations_m={**now.translations_m, joint: now.translation_m(joint) + short_m * moved})
    return now
