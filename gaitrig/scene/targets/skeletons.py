"""The skeleton that the core is given, of all bones or of some with other parents, and keying those one for one."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from ...core.anim.motion import Motion, Skeleton
from ...core.body.parts import BodyMap
from ...core.body.rehanging import Rehanging
from ...core.errors import BodyError
from ...core.maths.rotations import multiply
from ...core.retarget.target import floor_root
from ..animation.baking import Track
from ..animation.channels import rotation_name
from ..armature.anatomy import anatomy_of, rehung_bones
from ..armature.joints import OBJECT
from ..stored.setups import Bones
from .target import RESTING, Rest, Target


@dataclass(frozen=True, eq=False)
class BoneTree:
    """Bones on the parents that their anatomy calls for."""

    rest: Rest
    skeleton: Skeleton
    bones: tuple[str | None, ...]  # for each joint; the object and the ends have none
    roles: Mapping[str, str]  # the user's bone map, or empty
    parts: BodyMap | None  # None: the skeleton does not show which joint is which
    rehanging: Rehanging  # from the bones' parents as they were given

    @classmethod
    def whole(cls, rest: Rest, roles: Mapping[str, str]) -> BoneTree:
        return cls._rehung(rest, rest.motion.skeleton, rest.reading.rig.bones, roles)

    @classmethod
    def of(cls, rest: Rest, parents: Mapping[str, str | None], roles: Mapping[str, str]) -> BoneTree:
        """The bones that are the keys of `parents`."""
        joints: list[tuple[str, int, object, str | None]] = [(rest.motion.skeleton.names[OBJECT], -1, (0, 0, 0), None)]
        waiting = [(name, OBJECT) for name, parent in parents.items() if parent is None][::-1]
        while waiting:
            name, above = waiting.pop()
            joints.append((name, above, rest.head_m(name), name))
            children = [(child, len(joints) - 1) for child, parent in parents.items() if parent == name]
            waiting += children[::-1]
            if not children:
                joints.append((f"{name}/end", len(joints) - 1, rest.tail_m(name), None))
        names, aboves, heads, bones = zip(*joints)
        heads_m = np.array(heads, float)
        offsets_m = heads_m - heads_m[np.maximum(aboves, 0)]
        is_end = tuple(joint != OBJECT and bone is None for joint, bone in enumerate(bones))
        return cls._rehung(rest, Skeleton(names, aboves, offsets_m, is_end), bones, roles)

    @classmethod
    def _rehung(cls, rest: Rest, skeleton: Skeleton, bones: Bones, roles: Mapping[str, str]) -> BoneTree:
        try:
            found = anatomy_of(rest.owner, Motion.at_rest(skeleton), bones, rest.skin, roles)
        except BodyError:
            if roles:
                raise
            return cls(rest, skeleton, tuple(bones), roles, None, Rehanging.none(skeleton))
        rehanging = found.rehanging
        return cls(rest, rehanging.skeleton, rehung_bones(rehanging, bones), roles, found.parts, rehanging)

    @cached_property
    def joints(self) -> dict[str, int]:
        """By bone name."""
        return {name: joint for joint, name in enumerate(self.bones) if name}

    @cached_property
    def movers(self) -> list[int]:
        """The pelvis and its ancestors, as far as they can travel. With no known pelvis, whatever may be one."""
        skeleton, bones = self.skeleton, self.rest.owner.data.bones
        forks = [joint for joint, below in enumerate(skeleton.children) if len(below) > 1] or [OBJECT]
        above = {joint for one in ([self.parts.pelvis] if self.parts else forks) for joint in skeleton.lineage(one)}
        free = {OBJECT, *self.rehanging.moved}
        return [joint for joint in sorted(above) if joint in free or not bones[self.bones[joint]].use_connect]

    @property
    def motion(self) -> Motion:
        still = Motion.at_rest(self.skeleton, self.rest.motion.frame_time_s)
        paths = {joint: still.translation_m(joint) for joint in self.movers}
        return replace(still, translations_m=paths | {OBJECT: self.rest.motion.translation_m(OBJECT)})

    @property
    def root(self) -> int | None:
        return floor_root(self.skeleton, self.parts, self.movers) if self.parts else None

    def groups(self, joint_of: Callable[[str], int | None]) -> tuple[tuple[str, ...], ...]:
        """For each joint, the deforming bones that `joint_of` gives to it."""
        found: list[list[str]] = [[] for _ in self.bones]
        for bone in self.rest.owner.data.bones:
            if bone.use_deform and (joint := joint_of(bone.name)) is not None:
                found[joint].append(bone.name)
        return tuple(map(tuple, found))


def open_fk(tree: BoneTree) -> Target:
    return Target(
        kind="fk",
        rest=tree.rest,
        motion=tree.motion,
        parts=tree.parts,
        root=tree.root,
        groups=tree.groups(tree.joints.get),
        tracks=partial(_tracks, tree.rest, tree.rehanging),
        posable=tuple(tree.joints),
    )


def _tracks(rest: Rest, rehanging: Rehanging, motion: Motion) -> Iterator[Track]:
    motion = rehanging.undone(motion)
    skeleton = motion.skeleton
    for name, joint in rest.joints.items():
        posed, rotations = rest.owner.pose.bones[name], motion.rotations[:, joint]
        if joint in motion.translations_m and not posed.bone.use_connect:
            shifts_m = motion.translations_m[joint] - skeleton.offsets_m[joint]
            yield Track.of(posed, "location", rest.locations(name, shifts_m))
        if not posed.bone.use_inherit_rotation:
            for above in skeleton.lineage(joint)[1:-1]:
                rotations = multiply(motion.rotations[:, above], rotations)
        if rotations[:, 1:].any():
            yield Track.of_rotations(posed, rest.own_rotations(name, rotations))
        else:
            yield Track.of(posed, rotation_name(posed), RESTING[rotation_name(posed)])
