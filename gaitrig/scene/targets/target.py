"""An armature's rest pose where the object stands, and the armature as the core sees it, with the way back to keys."""

from __future__ import annotations

import json
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import bpy
import numpy as np
from bpy.types import Scene

from ...core.anim.motion import Motion
from ...core.body.parts import BodyMap
from ...core.body.skin import Skin
from ...core.correct.joint_limits import Limits
from ...core.errors import GaitRigError
from ...core.maths.rotations import Array, from_matrix, multiply, norm, rotate, to_matrix
from .. import compat
from ..animation.baking import Track
from ..animation.channels import Channels, Held, rotation_name
from ..animation.timing import Span, current_frame, frame_time_s, unit_m
from ..armature import placement
from ..armature.joints import OBJECT, Rig, rig_of
from ..armature.reading import Reading
from ..armature.skin import skin_of
from ..stored import records
from .sizes import Sizes, kept_scales

RESTING = {
    "location": (0.0, 0.0, 0.0),
    "rotation_quaternion": (1.0, 0.0, 0.0, 0.0),
    "rotation_axis_angle": (0.0, 0.0, 1.0, 0.0),
    "rotation_euler": (0.0, 0.0, 0.0),
    "scale": (1.0, 1.0, 1.0),
}
_STAND, _STAND_VERSION = "gaitrig_stand", 1
_MOST_STRETCH = 0.005
CARRIED = "Look-at (GaitRig)"  # the group of the keys that carry a look-at target, which tells them from the user's


@dataclass(frozen=True, eq=False)
class Rest:
    """Directions and offsets are in the zero pose, which has the world's axes."""

    owner: Any
    reading: Reading
    stand: Held  # the object's own location and rotation
    sizes: Sizes  # the scale that its bones keep. The skeleton, `head_m` and `tail_m` have it

    @classmethod
    def of(cls, owner: Any, scene: Scene, unscaled: Collection[str] = ()) -> Rest:
        """As `reading.read` would give for bones at rest, but for all at once. The scale of some does not count."""
        rig, stand, metres = rig_of(owner.data), _stand(owner), unit_m(scene)
        span = Span(current_frame(scene), 1, frame_time_s(scene))
        (world,), (space,) = placement.matrices(owner, Channels({}, span, stand), scene)
        scales = norm(world[:3, :3].T)
        if np.linalg.det(world) <= 0 or np.ptp(scales) > _MOST_STRETCH * scales[1]:
            remedy = "Use Object > Apply > Scale, or give it one scale above zero for all axes"
            raise GaitRigError("the object's scale is uneven or mirrored", remedy)
        rotation, size_m = from_matrix(world[:3, :3] / scales), float(scales[1] * metres)
        sizes = Sizes.of(owner, kept_scales(owner, players(owner), unscaled))
        skeleton = replace(rig.skeleton, offsets_m=rotate(rotation, _offsets(rig, sizes)) * size_m)
        motion = replace(
            Motion.at_rest(skeleton, span.frame_time_s), translations_m={OBJECT: world[None, :3, 3] * metres}
        )
        axes_m, sizes_m = {OBJECT: space[None, :3, :3] * metres}, np.full(len(rig.bones), size_m)
        reading = Reading(motion, rig, span, multiply(rotation, rig.rests), axes_m, sizes_m, motion)
        return cls(owner, reading, stand, sizes)

    @property
    def modelled(self) -> Rest:
        """For the places of bones that have no scale."""
        return replace(self, sizes=Sizes({}, {}, {}))

    @property
    def held(self) -> Held:
        """What a clip leaves as it is, where it has no keys."""
        bones = self.owner.pose.bones
        return {**self.stand, **{bones[name].path_from_id("scale"): own for name, own in self.sizes.scales.items()}}

    @property
    def to_zero_pose_m(self) -> Array:
        """(3, 3), from the armature's space."""
        return self._matrix(None) * self.reading.size_m

    @property
    def motion(self) -> Motion:
        return self.reading.motion

    @cached_property
    def skin(self) -> Skin | None:
        """At the size that the bones keep, and by their names."""
        skin = skin_of(bpy.context, self.owner, self.to_zero_pose_m)
        return skin and self.sizes.skin(skin, self.to_zero_pose_m)

    @cached_property
    def joints(self) -> dict[str, int]:
        """By bone name."""
        return {name: joint for joint, name in enumerate(self.reading.rig.bones) if name}

    def axes(self, name: str | None) -> Array:
        """Of a bone, or of the object."""
        return self.reading.rests[self.joints[name] if name else OBJECT]

    def place_m(self, point: Any) -> Array:
        """A point of the armature's space, from the object's origin."""
        return rotate(self.reading.rests[OBJECT], np.array(point, float)) * self.reading.size_m

    def head_m(self, name: str) -> Array:
        return self.place_m(self.sizes.point(name, self.owner.data.bones[name].head_local))

    def tail_m(self, name: str) -> Array:
        return self.place_m(self.sizes.point(name, self.owner.data.bones[name].tail_local))

    def own_rotations(self, name: str | None, rotations: Array) -> Array:
        """Rotations about the zero pose's axes, as rotations about the bone's."""
        own = np.array(rotations, float, order="F")
        own[:, 1:] = (self._matrix(name).T @ own[:, 1:].T).T
        return own

    def locations(self, name: str, shifts_m: Array) -> Array:
        """The values of the bone's location that move it so far in its parent's frame."""
        bone = self.owner.data.bones[name]
        along = bone if bone.use_local_location else bone.parent
        if self.sizes.bases:
            shifts_m = shifts_m @ (self._matrix(None) @ np.linalg.inv(self._matrix(None) @ self.sizes.bases[name])).T
        return shifts_m @ self._matrix(along and along.name) / self.reading.size_m

    @cached_property
    def _matrices(self) -> Array:
        return to_matrix(self.reading.rests)

    def _matrix(self, name: str | None) -> Array:
        return self._matrices[self.joints[name] if name else OBJECT]


def _offsets(rig: Rig, sizes: Sizes) -> Array:
    """The skeleton's, in the armature's space."""
    if not sizes.maps:
        return rig.skeleton.offsets_m
    parents, modelled = rig.skeleton.parents, np.zeros((len(rig.bones), 3))
    heads = modelled.copy()
    for joint, parent in list(enumerate(parents))[1:]:
        modelled[joint] = modelled[parent] + rig.skeleton.offsets_m[joint]
        heads[joint] = sizes.point(str(rig.bones[joint] or rig.bones[parent]), modelled[joint])
    return heads - heads[np.maximum(parents, 0)]


def remember_stand(action: Any, stand: Held) -> None:
    """Note where the object stood before this action moved it, so that the next take starts there too."""
    action[_STAND] = json.dumps({"version": _STAND_VERSION, "channels": stand})


def players(owner: Any) -> list[Any]:
    """The NLA strips that play, from the bottom up, and then the animation data if it has an action."""
    if not (data := owner.animation_data):
        return []
    strips = [strip for track in data.nla_tracks if not track.mute for strip in track.strips if not strip.mute]
    return [user for user in (*strips, data) if user.action]


def _stand(owner: Any) -> Held:
    stand = {name: getattr(owner, name)[:] for name in ("location", rotation_name(owner))}
    for user in players(owner):
        record = records.find(user.action, compat.slot_of(user))
        held = json.loads(record.held or "{}") if record else {}  # by a fix that moved the travel to the object
        stand |= {name: values for name, values in held.items() if name in stand}
        stored = json.loads(user.action.get(_STAND, "{}"))
        stand |= stored["channels"] if stored.get("version") == _STAND_VERSION else {}
    return stand


def control_roles(feet: Iterable[str]) -> list[str]:
    return ["torso", *(foot.removesuffix("foot") + kind for foot in feet for kind in ("foot", "toe", "pole"))]


def mapped_joints(parts: BodyMap) -> list[int]:
    joints = [parts.pelvis, *parts.spine, *parts.neck, parts.head, *parts.tail]
    joints += [joint for leg in parts.legs for joint in leg.chain or leg.joints]
    for arm in filter(None, parts.arms):
        joints += [arm.collar, arm.shoulder, arm.elbow, arm.wrist, *(joint for one in arm.fingers for joint in one)]
    return [joint for joint in joints if joint is not None]


@dataclass(frozen=True, eq=False)
class Look:
    """A bone that another points at, and that a take carries along."""

    bones: tuple[str, ...]  # that target and its carriers, up to the one that is keyed
    joint: int  # it moves as this one does
    point_m: Array  # from this place at rest
    cause: str  # the constraint, for the user


@dataclass(frozen=True, eq=False, kw_only=True)
class Target:
    """Holds Blender's data, so it must not outlive an undo."""

    kind: str  # "fk", "rigify" or "ik"
    rest: Rest
    motion: Motion  # one frame of the rest pose, in the world; joint 0 is the object
    parts: BodyMap | None  # None: the skeleton does not show which joint is which
    root: int | None  # the bone for root motion; None: the object
    groups: tuple[tuple[str, ...], ...]  # the vertex groups that follow each joint
    tracks: Callable[[Motion], Iterable[Track]]  # the values of the bones' channels that play a motion
    posable: tuple[str, ...]  # the bones that must be at rest wherever no track moves them
    warnings: tuple[str, ...] = ()  # for the user
    controls: Mapping[str, str] = field(default_factory=dict)  # the IK controls by role, found or picked
    follows: Mapping[str, int] = field(default_factory=dict)  # under constraints: bone -> the joint that it moves as
    markers: Mapping[str, int] = field(default_factory=dict)  # likewise, of bones that nothing ties to their limbs
    goals: Mapping[int, str] = field(default_factory=dict)  # an ankle -> the bone that its leg's IK reaches for
    limits: Limits = field(default_factory=dict)
    looks: tuple[Look, ...] = ()
