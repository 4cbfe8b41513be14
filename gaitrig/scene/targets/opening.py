"""Which kind of rig an armature is, whether it can take an action, and a motion as a new action on it."""

from __future__ import annotations

from collections.abc import Container, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import Action, Scene

from ...core.anim.motion import Motion
from ...core.body.parts import FEET
from ...core.errors import GaitRigError
from ...core.maths.rotations import multiply
from .. import compat
from ..animation.baking import Track, action_of
from ..animation.channels import restore, rotation_name, to_quaternions
from ..animation.timing import action_users
from ..armature.joints import OBJECT
from ..armature.overrides import blended
from ..stored import results
from .ik import open_constrained
from .keeping import Kept, steady_tracks
from .rigify import find_layout, open_rigify
from .sizes import Scales, is_flat
from .skeletons import BoneTree, open_fk
from .target import RESTING, Rest, Target, control_roles, players, remember_stand

_UNSEEN = 1e-6


def open_target(
    owner: Any, scene: Scene, controls: Mapping[str, str] | None = None, roles: Mapping[str, str] | None = None
) -> Target:
    """The armature `owner`, ready to take a motion. Changes nothing.

    `controls` maps some of `control_roles` to bone names, for an IK rig that is not Rigify's. Empty names are ignored.
    `roles` is the user's bone map. Without it the parts are found.
    """
    check_writable(owner)
    for layer in scene.view_layers:
        layer.update()  # for the parents' matrices, and for what drivers make of the rig's switches
    picked = {role: name for role, name in (controls or {}).items() if name}
    roles = roles or {}
    try:
        layout = find_layout(owner)
        rest = Rest.of(owner, scene, [limb.solved[0] for limb in layout.limbs] if layout else ())
        if layout:
            target = open_rigify(BoneTree.of(rest, layout.parents, roles), layout)
        elif picked or any(bone.constraints for bone in owner.pose.bones) or _drivers(owner):
            target = open_constrained(rest, picked, roles)
        else:
            target = open_fk(BoneTree.whole(rest, roles))
    except GaitRigError as error:
        raise error.within(owner.name) from None
    if owner.data.pose_position == "REST":
        warning = f'"{owner.name}" shows its Rest Position. Choose Pose Position to see the action'
        return replace(target, warnings=(*target.warnings, warning))
    return target


def controls_to_show(owner: Any, scene: Scene, picked: Mapping[str, str], roles: Mapping[str, str]) -> dict[str, str]:
    """The user's picks, and what is found for the other roles."""
    try:
        return {**open_target(owner, scene, picked, roles).controls, **picked}
    except GaitRigError:  # picking is the remedy
        return dict(picked)


def control_rows(owner: Any, scene: Scene, roles: Mapping[str, str]) -> list[str]:
    """The roles of the controls that its legs may have."""
    try:
        parts = BoneTree.whole(Rest.of(owner, scene), roles).parts
    except GaitRigError:
        parts = None
    return control_roles(parts.feet if parts else FEET)


def check_writable(owner: Any) -> None:
    check_editable(owner)
    if owner.animation_data and (problem := blended(owner)):
        raise problem.within(owner.name)


def check_editable(owner: Any) -> None:
    problem = None
    if owner.type != "ARMATURE":
        problem = GaitRigError("it is not an armature", "Choose the character's armature")
    elif owner.library or (owner.override_library and owner.override_library.is_system_override):
        problem = GaitRigError("it is linked from another file", "Use Object > Library Override > Make")
    elif owner.mode == "EDIT":
        problem = GaitRigError("it is in Edit Mode", "Leave Edit Mode")
    if problem:
        raise problem.within(owner.name)


def _drivers(owner: Any) -> bool:
    return bool(owner.animation_data and owner.animation_data.drivers)


def write_action(target: Target, motion: Motion, name: str, first_frame: int, *, keep: bool = False) -> Action:
    """Play `motion`, which is on `target.motion.skeleton` and at the scene's rate, as a new action.

    The action that played before is kept, with a fake user. With `keep`, the face and props go on as they did.
    """
    rest, owner = target.rest, target.rest.owner
    if motion.skeleton.names != target.motion.skeleton.names:
        raise ValueError("the motion is not on the target's skeleton")
    check_writable(owner)
    of_object = list(_object_tracks(rest, motion))
    tracks = {track.path: track for track in (*of_object, *target.tracks(motion))}
    if not all(np.isfinite(track.values).all() for track in tracks.values()):
        raise GaitRigError("the motion has values that are not numbers", "Fix the source's keys", source=owner.name)
    kept, frames = Kept.of(target, tracks) if keep else Kept(), first_frame + np.arange(motion.frames)
    stilling = [
        *_stilling_tracks(target, tracks),
        *_standing_tracks(rest, tracks),
        *steady_tracks(target, kept, tracks),
    ]
    action, slot = action_of([one for one in (*tracks.values(), *stilling) if not kept.takes(one)], name, owner, frames)
    kept.write(action, slot, frames)
    if of_object:
        remember_stand(action, rest.stand)
    results.keep_playing(owner)
    restore(owner, {path: values for path, values in rest.stand.items() if getattr(owner, path)[:] != tuple(values)})
    compat.assign(owner, action, slot)
    return action


def moves_object(target: Target, motion: Motion) -> bool:
    return any(_object_tracks(target.rest, motion))


def _object_tracks(rest: Rest, motion: Motion) -> Iterator[Track]:
    """None, unless the motion moves the object itself."""
    owner, reading = rest.owner, rest.reading
    shifts_m = motion.translation_m(OBJECT) - rest.motion.translation_m(OBJECT)
    if np.abs(shifts_m).max() > _UNSEEN:
        to_location = np.linalg.pinv(reading.location_axes_m[OBJECT][0])
        yield Track.of(owner, "location", np.add(rest.stand["location"], shifts_m @ to_location.T))
    if np.abs(motion.rotations[:, OBJECT, 1:]).max() > _UNSEEN:
        own = to_quaternions(np.array([rest.stand[rotation_name(owner)]]), owner.rotation_mode)
        yield Track.of_rotations(owner, multiply(own, rest.own_rotations(None, motion.rotations[:, OBJECT])))


def _standing_tracks(rest: Rest, tracks: Container[str]) -> Iterator[Track]:
    """The object's place, where an NLA strip would carry it off."""
    strips = [user for user in players(rest.owner) if user != rest.owner.animation_data]
    played = {one.data_path for strip in strips for one in compat.curves(strip.action, compat.slot_of(strip))}
    for name, values in rest.stand.items():
        if name in played and name not in tracks:
            yield Track.of(rest.owner, name, values)


def _stilling_tracks(target: Target, tracks: Container[str]) -> Iterator[Track]:
    """Rest for the bones' other channels, where the present pose, action or NLA strips take them away from it.

    The character's own scale is always keyed, since exporters reset what an action leaves out.
    """
    owner, scales = target.rest.owner, _scales(target)
    played = {one.data_path for user in action_users(owner) for one in compat.curves(user.action, compat.slot_of(user))}
    driven = {one.data_path for one in owner.animation_data.drivers} if owner.animation_data else set()
    for posed in (owner.pose.bones[name] for name in target.posable):
        for name in ("location", rotation_name(posed), "scale"):
            path = posed.path_from_id(name)
            if path in tracks or path in driven:
                continue
            if name == "scale" and posed.name in scales:
                yield Track.of(posed, name, scales[posed.name])
            elif path in played or getattr(posed, name)[:] != RESTING[name]:
                yield Track.of(posed, name, RESTING[name])


def _scales(target: Target) -> Scales:
    """Any bone may stay hidden by its scale, except one that carries a foot."""
    skeleton = target.motion.skeleton
    feet = [leg.ankle for leg in target.parts.legs] if target.parts else []
    legs = {skeleton.names[joint] for foot in feet for joint in skeleton.lineage(foot)}
    return {name: own for name, own in target.rest.sizes.scales.items() if not (is_flat(own) and name in legs)}
