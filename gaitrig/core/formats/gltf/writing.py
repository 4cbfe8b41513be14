"""Clips as animations in a copy of a character."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...anim.motion import Motion
from ...errors import FormatError
from ...maths.rotations import Array, continuous, dot
from ..files import StrPath, write_atomically
from .animations import Played, channel_target
from .armature import OBJECT, Armature, unique
from .copying import Copy
from .document import parsing
from .model import Model
from .nodes import PATHS, SCENE, Transform, matrix_of

_SAME = 2e-6  # of a quaternion's parts and of scales
_SAME_M = 2e-5

Channel = tuple[int, str]  # a node, and one of PATHS


@dataclass(frozen=True, eq=False)
class Clip:
    name: str
    motion: Motion  # on the skeleton of `Model.rest`, or as `Model.as_stored` gives it
    extras: Mapping[str, Any] | None = None
    # By joint of `Model.as_stored(motion)`: the frames that get keys, in order. For any other joint, all do.
    rotation_keys: Mapping[int, Array] = field(default_factory=dict)
    translation_keys: Mapping[int, Array] = field(default_factory=dict)
    # The file's animation of which it is a correction. All of that which the motion has not changed stays as it is.
    corrects: Played | None = None


def write_clips(
    path: StrPath,
    model: Model,
    clips: Sequence[Clip],
    *,
    add_root: bool = False,
    keep_animations: bool = True,
    name: StrPath | None = None,
    keep_links: bool = True,
) -> tuple[str, ...]:
    """Write the model with the clips, and return any warnings. A clip replaces an animation of the same name.

    `add_root` puts a joint above all others, which moves as joint 0 does. `name` chooses between .glb and .gltf, if
    `path` is only a draft. Without `keep_links`, an image that cannot be taken along becomes plain white.
    """
    armature, motions = model.armature, [model.as_stored(clip.motion) for clip in clips]
    found = [
        armature.transforms_of(motion, clip.corrects.transforms if clip.corrects else armature.zero, rooted=add_root)
        for clip, motion in zip(clips, motions)
    ]
    if not all(np.isfinite(values).all() for own in found for one in own.values() for values in one.values()):
        raise FormatError("the motion has values that are not numbers", "Check the take", source=str(name or path))
    with parsing(model.document.path):
        copy = Copy(model.document)
        joints, usual = dict(armature.joints), dict(armature.nodes.transforms)
        if add_root:
            joints[root := _add_root(copy, armature)] = OBJECT
            usual[root] = {"translation": np.zeros(3), "rotation": np.eye(4)[0], "scale": np.ones(3)}
            found = [{root if node == armature.top else node: one for node, one in own.items()} for own in found]
        old = copy.json.pop("animations", [])
        corrected, names = {clip.corrects.number for clip in clips if clip.corrects}, {clip.name for clip in clips}
        animations = {
            number: one
            for number, one in enumerate(old)
            if keep_animations and (number in corrected or one.get("name") not in names)
        }
        # An engine may leave a channel as the clip before left it, so each clip keys all that any other does.
        keyed = {channel_target(one) for animation in animations.values() for one in animation["channels"]}
        keyed |= {channel for own in found for channel in _changed(armature, own, usual)}
        keyed |= {(node, "rotation") for node in joints}
        for at, (clip, motion, own) in enumerate(zip(clips, motions, found)):
            if played := clip.corrects:
                channels = _changed(armature, own, usual | played.transforms)
                entry, times_s = _without(old[played.number], set(channels)), played.times_s
                if len(times_s) != motion.frames:
                    raise FormatError("a correction has not the frames of its animation", "Write it as a new clip")
            else:
                channels = [(node, path) for node in joints for path in PATHS if (node, path) in keyed]
                entry = {"name": clip.name, "channels": [], "samplers": []}
                times_s = np.arange(motion.frames) * motion.frame_time_s
            folded = motion.skeleton.children[OBJECT] if not add_root and _moves(motion, OBJECT) else ()
            for node, kind in channels:
                chosen = {"rotation": clip.rotation_keys, "translation": clip.translation_keys}.get(kind, {})
                frames = None if joints[node] in folded else chosen.get(joints[node])
                _add_channel(copy, entry, (node, kind), times_s, own[node][kind], frames)
                _as_parts(copy.json["nodes"][node], usual[node])
            if clip.extras is not None:
                entry["extras"] = dict(clip.extras)
            animations[played.number if played else len(old) + at] = entry
        if animations:
            copy.json["animations"] = list(animations.values())
        pieces = copy.pieces(name or path, keep_links)
    write_atomically(path, pieces)
    return tuple(copy.warnings)


def _moves(motion: Motion, joint: int) -> bool:
    return max(np.ptp(own, axis=0).max() for own in (motion.translation_m(joint), motion.rotations[:, joint])) > 1e-9


def _changed(armature: Armature, now: dict[int, Transform], was: dict[int, Transform]) -> list[Channel]:
    channels = []
    for node, own in now.items():
        unit_m = np.abs(armature.worlds[armature.nodes.parents.get(node, armature.top)][:3, :3]).max()
        if np.abs(own["translation"] - was[node]["translation"]).max() * unit_m > _SAME_M:
            channels.append((node, "translation"))
        signs = np.sign(dot(own["rotation"], was[node]["rotation"]))[:, None]
        if np.abs(own["rotation"] * signs - was[node]["rotation"]).max() > _SAME:
            channels.append((node, "rotation"))
    return channels


def _without(animation: dict[str, Any], channels: set[Channel]) -> dict[str, Any]:
    kept = [one for one in animation["channels"] if channel_target(one) not in channels]
    numbers = {old: new for new, old in enumerate(sorted({one["sampler"] for one in kept}))}
    samplers = [animation["samplers"][old] for old in numbers]
    return animation | {"channels": [one | {"sampler": numbers[one["sampler"]]} for one in kept], "samplers": samplers}


def _add_channel(
    copy: Copy, animation: dict[str, Any], channel: Channel, times_s: Array, values: Array, frames: Array | None
) -> None:
    node, path = channel
    values = np.broadcast_to(values, (len(times_s), values.shape[-1]))
    if np.ptp(values, axis=0).max() <= 1e-9 * max(1.0, np.abs(values).max()):
        frames = np.array([], int)
    frames = np.arange(len(times_s)) if frames is None else np.union1d(frames, [0, len(times_s) - 1]).astype(int)
    values = continuous(values[frames])[:, [1, 2, 3, 0]] if path == "rotation" else values[frames]
    animation["channels"].append({"sampler": len(animation["samplers"]), "target": {"node": node, "path": path}})
    sampler = {"input": copy.accessor(times_s[frames], "SCALAR"), "output": copy.accessor(values, PATHS[path])}
    animation["samplers"].append(sampler)


def _as_parts(entry: dict[str, Any], transform: Transform) -> None:
    """A node that is animated may not have a matrix."""
    if entry.pop("matrix", None) is not None:
        entry.update({path: transform[path].tolist() for path in PATHS})
        entry["rotation"] = transform["rotation"][[1, 2, 3, 0]].tolist()


def _add_root(copy: Copy, armature: Armature) -> int:
    """It has no transform of its own, so the file's animations play as they did."""
    tree, tops = copy.json, [node for node in armature.joints if armature.nodes.parents[node] == armature.top]
    name = unique([*dict.fromkeys(str(entry.get("name")) for entry in tree["nodes"]), "Root"])[-1].replace(".", "_")
    root = copy.append("nodes", {"name": name, "children": tops})
    holders = [(one, "nodes") for one in tree.get("scenes", ())]
    for holder, key in holders if armature.top == SCENE else [(tree["nodes"][armature.top], "children")]:
        if set(holder.get(key, ())) & set(tops):
            holder[key] = [root, *(node for node in holder[key] if node not in tops)]
    for number, (joints, inverses) in armature.binds.items():
        skin, first = tree["skins"][number], min(joints, key=lambda node: len(armature.nodes.lineage(node)))
        own = inverses[joints.index(first)]
        for node in armature.nodes.lineage(first):
            own = matrix_of(armature.zero[node]) @ own if node in armature.joints else own
        matrices = np.concatenate([inverses, own[None]])
        matrices[-1, 3] = 0, 0, 0, 1
        skin["joints"] = [*joints, root]
        skin["inverseBindMatrices"] = copy.accessor(matrices.swapaxes(1, 2).reshape(-1, 16), "MAT4")
        if skin.get("skeleton") in armature.joints:
            skin["skeleton"] = root
    return root
