"""What would keep a baked action from playing as it was worked out."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from itertools import dropwhile
from typing import Any

from ...core.body.mapping import map_body
from ...core.body.parts import BodyMap
from ...core.errors import BodyError, GaitRigError
from .. import compat
from ..animation import bone_names, keys
from ..animation.channels import Channels
from ..animation.timing import LEAVE_TWEAK, clips_in, solo_tracks, tweaked_strip
from .limits import is_idle
from .reading import Reading

_TRANSFORMS = ("location", "rotation_", "scale", "delta_")


class ConstraintError(GaitRigError):
    """A constraint moves a bone that the action is to move."""


def check(owner: Any, channels: Channels, reading: Reading, parts: BodyMap | None, own_tracks: Collection[Any]) -> None:
    """Raise if anything but the action and `own_tracks` of the NLA moves the legs."""
    data = owner.animation_data
    if strip := tweaked_strip(data):
        # Its track and those above are silent, or blend over the fix as they did over the original.
        own_tracks = list(dropwhile(lambda track: strip not in clips_in(track.strips), data.nla_tracks))
        if strip.blend_type != "REPLACE" and any(_strips(data, own_tracks)):
            remedy = "Set its Blending to Replace, or use Bake Action first"
            raise GaitRigError(f'NLA strip "{strip.name}" only adds to those below it', remedy, source=owner.name)
    elif problem := blended(owner):
        raise problem.within(owner.name)
    _check_legs(owner, reading, parts, dict(overridden(owner, channels, own_tracks)))


def check_scale(owner: Any, reading: Reading, parts: BodyMap | None) -> None:
    """Raise if scale flattens or mirrors the legs. Other bones may be hidden that way."""
    if not (scaling := reading.scaling):
        return
    found = {}
    for joint in sorted(scaling.flattened & scaling.links.keys()):
        name, least = reading.rig.bones[joint], scaling.links[joint].scales.min(1)
        cause = f'the scale of bone "{name}" is zero or negative on frame {reading.span.first + least.argmin()}'
        found[name] = GaitRigError(cause, "Give it a scale above zero on every axis and frame")
    _check_legs(owner, reading, parts, found)


def _check_legs(owner: Any, reading: Reading, parts: BodyMap | None, found: Mapping[str | None, GaitRigError]) -> None:
    """Raise what was `found` of the topmost bone that carries a foot."""
    if not found:
        return
    try:
        legs = (parts or map_body(reading.unscaled)).legs
    except BodyError:
        raise next(iter(found.values())).within(owner.name) from None
    skeleton, bones = reading.rig.skeleton, reading.rig.bones
    for joint in sorted({above for leg in legs for above in skeleton.lineage(leg.joints[-1])}):
        if not skeleton.is_end[joint] and bones[joint] in found:
            raise found[bones[joint]].within(owner.name)


def blended(owner: Any) -> GaitRigError | None:
    """Why the action as a whole does not play as it is."""
    data = owner.animation_data
    if data.use_tweak_mode:
        return GaitRigError("an NLA strip is being tweaked", LEAVE_TWEAK)
    if solo := next(iter(solo_tracks(data)), None):
        return GaitRigError(f'NLA track "{solo.name}" plays solo and overrides the action', "Switch its star off")
    if data.action_influence < 1 or (data.action_blend_type != "REPLACE" and any(_strips(data))):
        remedy = "Set its Blending to Replace and its Influence to 1, or use Bake Action first"
        return GaitRigError("the action is blended in the NLA editor", remedy)
    return None


def overridden(
    owner: Any, channels: Channels, own_tracks: Collection[Any] = ()
) -> Iterator[tuple[str | None, GaitRigError]]:
    """Each bone (None: the object) that something besides the action moves."""
    bake = "or use Pose > Animation > Bake Action with Visual Keying and Clear Constraints"
    data = owner.animation_data
    driven = {curve.data_path for curve in data.drivers if not curve.mute}
    for bone in owner.pose.bones:
        for constraint in bone.constraints:
            influence = constraint.path_from_id("influence")
            if constraint.mute or not (
                constraint.influence or influence in driven or (influence, 0) in channels.curves
            ):
                continue
            is_aid = constraint.type == "IK" and not constraint.target  # it acts only while the user drags a bone
            if not constraint.is_valid or is_aid or is_idle(bone, constraint, channels):
                continue
            length = getattr(constraint, "chain_count", 1)
            error: GaitRigError = ConstraintError(
                f'constraint "{constraint.name}" on bone "{bone.name}" would override the result', f"Disable it, {bake}"
            )
            for moved in [bone, *bone.parent_recursive][
                : length + (not getattr(constraint, "use_tail", True)) if length else None
            ]:
                yield moved.name, error
    for path in sorted(driven):
        for name in _moved_by(owner, path):
            yield name, GaitRigError(f"a driver on {path} would override the result", f"Mute it, {bake}")
    yield from in_strips(owner, channels, own_tracks)


def in_strips(owner: Any, channels: Channels, own_tracks: Collection[Any]) -> Iterator[tuple[str | None, GaitRigError]]:
    """Those that an NLA strip moves where the action has no keys."""
    for strip in _strips(owner.animation_data, own_tracks):
        error = GaitRigError(
            f'NLA strip "{strip.name}" also moves the legs', "Mute its track, or merge it in with Bake Action"
        )
        for curve in compat.curves(strip.action, compat.slot_of(strip)):
            if keys.plays(curve) and (curve.data_path, curve.array_index) not in channels.curves:
                yield from ((name, error) for name in _moved_by(owner, curve.data_path))


def _moved_by(owner: Any, path: str) -> list[str | None]:
    stem, _, name = path.rpartition(".")
    if not name.startswith(_TRANSFORMS):
        return []
    bones = (one for one in bone_names.in_paths([path]) if one in owner.pose.bones)
    return [one for one in bones if owner.pose.bones[one].path_from_id() == stem] if stem else [None]


def _strips(data: Any, left_out: Collection[Any] = ()) -> list[Any]:
    tracks = [track for track in data.nla_tracks if data.use_nla and not track.mute and track not in left_out]
    return [strip for track in tracks for strip in clips_in(track.strips)]
