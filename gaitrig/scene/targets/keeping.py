"""What a new take leaves to the animator: the face, props, custom properties, and look-at targets that are animated."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from ...core.body.parts import BodyMap
from ...core.maths.rotations import Array, norm
from .. import compat
from ..animation import bone_names, keys
from ..animation.baking import Track
from ..animation.channels import present
from .constraints import TRACKING, reaching
from .target import CARRIED, RESTING, Look, Target, mapped_joints, players

_UNSEEN = 1e-5
_ON_LIMB = 0.15  # of a thigh's or a forearm's length: a bone this near to it is a twist bone or a helper, and no prop
_OBJECT_TRANSFORMS = ("location", "rotation_", "scale", "delta_")


@dataclass(frozen=True, eq=False)
class Kept:
    bones: Collection[str] = ()  # whose pose and animation stay as they are
    curves: Collection[Any] = ()  # of the action that played

    @classmethod
    def of(cls, target: Target, tracks: Mapping[str, Track]) -> Kept:
        owner = target.rest.owner
        aimed = {name for look in animated_looks(target) for name in look.bones}
        bones = aimed | (set(owner.pose.bones.keys()) - _body(target, tracks.values()))
        data = owner.animation_data
        if not data or not data.action:
            return cls(bones)
        steering = _steering(owner, bones)

        def is_kept(path: str) -> bool:
            if bone := _bone(path):
                is_pose = path.endswith(tuple(RESTING))
                return bone in bones or not (is_pose or path in steering or path in tracks)
            return not path.startswith(_OBJECT_TRANSFORMS) and path not in steering

        curves = compat.curves(data.action, compat.slot_of(data))
        return cls(bones, [one for one in curves if keys.plays(one) and is_kept(one.data_path)])

    def takes(self, track: Track) -> bool:
        """Whether the track would overwrite what is kept."""
        return _bone(track.path) in self.bones

    def write(self, action: Any, slot: int, frames: Array) -> None:
        """Keys beyond the take would make the action longer, so a curve that has any is sampled."""
        for old in self.curves:
            new = compat.new_curve(
                action, slot, old.data_path, old.array_index, old.group.name if old.group else "Kept"
            )
            first, last = old.range()
            if frames[0] <= first and last <= frames[-1] and len(old.keyframe_points) and not keys.modifiers(old):
                keys.copy(old, new)
                continue
            values = np.fromiter(map(old.evaluate, frames.tolist()), float, len(frames))
            at = slice(None) if np.ptp(values) else np.unique([0, len(frames) - 1])
            keys.fill(new, frames[at], values[at])


def animated_looks(target: Target) -> list[Look]:
    """Those whose targets the animator has given keys that move them."""
    curves = _played(target.rest.owner) if target.looks else []
    own = (one for one in curves if keys.plays(one) and not (one.group and one.group.name == CARRIED))
    moving = {_bone(one.data_path) for one in own if one.data_path.endswith(tuple(RESTING)) and _moves(one)}
    return [look for look in target.looks if moving & set(look.bones)]


def steady_tracks(target: Target, kept: Kept, tracks: Mapping[str, Track]) -> Iterator[Track]:
    """The body's keys hold for its switches as they stand, and for sliders such as a foot's roll at their defaults."""
    owner = target.rest.owner
    played = {one.data_path for one in _played(owner)}
    for path, moves_bones in _steering(owner, kept.bones).items():
        try:
            values = present(owner, path)
        except (ValueError, TypeError):  # the rig no longer has it, or it is no number
            continue
        stem, _, name = path.rpartition('["')
        wanted = values
        if moves_bones and path.endswith('"]'):
            holder = owner.path_resolve(stem) if stem else owner
            wanted = holder.id_properties_ui(name[:-2]).as_dict().get("default", values)
        if path not in tracks and (path in played or not np.array_equal(np.ravel(wanted), values)):
            yield Track(path, _bone(path) or "Properties", np.array(wanted, float).reshape(1, -1))


def _played(owner: Any) -> list[Any]:
    return [one for user in players(owner) for one in compat.curves(user.action, compat.slot_of(user))]


def _moves(curve: Any) -> bool:
    values = keys.read(curve)[:, 1]
    return not len(values) or np.ptp(values) > _UNSEEN or bool(keys.modifiers(curve) - {"CYCLES"})


def _bone(path: str) -> str | None:
    return next(iter(bone_names.in_paths([path])), None)


def _steering(owner: Any, kept: Collection[str]) -> dict[str, bool]:
    """The paths of the settings and properties that pose the other bones, and whether each places or rotates one."""
    found: dict[str, bool] = {}
    for posed in (one for one in owner.pose.bones if one.name not in kept):
        found |= {one.path_from_id("influence"): False for one in posed.constraints if one.type not in TRACKING}
    for curve in owner.animation_data.drivers if owner.animation_data else ():
        name = curve.data_path.rpartition(".")[2]
        moves_bones = name in RESTING and name != "scale"
        is_posing = name in RESTING or ".constraints[" in curve.data_path
        if is_posing and not curve.mute and _bone(curve.data_path) not in (None, *kept):
            found.pop(curve.data_path, None)
            read = (tie for one in curve.driver.variables if one.type == "SINGLE_PROP" for tie in one.targets)
            for path in (tie.data_path for tie in read if tie.id == owner and tie.data_path.endswith('"]')):
                found[path] = moves_bones or found.get(path, False)
    return found


def _body(target: Target, tracks: Iterable[Track]) -> set[str]:
    """The bones that the take moves, those that can move them, and those along the limbs."""
    owner, skeleton, parts = target.rest.owner, target.motion.skeleton, target.parts
    if not parts:
        return set(owner.pose.bones.keys())
    joints = {above for joint in mapped_joints(parts) for above in skeleton.lineage(joint)}
    names = {skeleton.names[joint] for joint in joints} | {_bone(one.path) for one in tracks if not _rests(one)}
    body = reaching(owner, *(name for name in (*names, *_on_limbs(target, parts)) if name in target.rest.joints))
    return body | reaching(owner, *_flesh(target, parts, body))


def _flesh(target: Target, parts: BodyMap, body: Collection[str]) -> set[str]:
    """Hands, fingers and toes that have no role. Unlike a prop's, their skin is of one piece with the limb's."""
    if not (skin := target.rest.skin):
        return set()
    skeleton, middles = (
        target.motion.skeleton,
        {*(leg.knee for leg in parts.legs), *(arm.elbow for arm in parts.arms if arm)},
    )
    below = {name for joint, name in enumerate(skeleton.names) if middles & {*skeleton.lineage(joint)}}
    corners = skin.owners[skin.triangles]
    blended = skin.influences[skin.weights[:, 1] > 0, :2]
    pairs = np.concatenate([corners[:, :2], corners[:, 1:], blended])
    seams = [(skin.bones[a], skin.bones[b]) for a, b in np.unique(pairs[pairs[:, 0] != pairs[:, 1]], axis=0)]
    found = below & {*body}
    while joined := {name for seam in seams if found.intersection(seam) for name in seam} & below - found:
        found |= joined
    return found & {*target.rest.joints}


def _rests(track: Track) -> bool:
    resting = RESTING.get(track.path.rpartition(".")[2])
    return resting is not None and np.abs(track.values - resting).max() < _UNSEEN


def _on_limbs(target: Target, parts: BodyMap) -> Iterator[str]:
    """Their old keys belong to the old motion of the limb. What hangs from a hand is a prop, wherever it is."""
    rest, skeleton, bones = target.rest, target.motion.skeleton, target.rest.owner.data.bones
    arms = [arm for arm in parts.arms if arm]
    hands = [bones[name] for arm in arms if (name := skeleton.names[arm.wrist]) in bones]
    held = {child.name for hand in hands for child in hand.children_recursive}
    names = [name for name in rest.joints if name not in held]
    heads_m = np.array([rest.head_m(name) for name in names])
    for limb in (
        *(leg.chain or leg.joints for leg in parts.legs),
        *([arm.shoulder, arm.elbow, arm.wrist] for arm in arms),
    ):
        for start_m, end_m in pairwise(skeleton.offsets_m[skeleton.lineage(joint)].sum(0) for joint in limb):
            line_m = end_m - start_m
            along = np.clip((heads_m - start_m) @ line_m / max(line_m @ line_m, 1e-12), 0, 1)
            near = norm(heads_m - start_m - np.outer(along, line_m)) <= _ON_LIMB * norm(line_m)
            yield from (name for name, is_near in zip(names, near) if is_near)
