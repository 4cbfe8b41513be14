"""Where and when an action's feet and hands are held, on whichever bones carry them."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...core.body.body import track
from ...core.body.parts import FEET, HANDS
from ...core.character import Character
from ...core.compress.fidelity import Plant
from ...core.errors import GaitRigError
from ...core.maths.progress import Steps, part
from ...core.maths.rotations import UP, Array, norm
from ...core.pipeline import analyse_steps
from ..adapters import adapter_of
from ..animation.channels import Channels
from ..animation.timing import Span
from ..fix import contacts
from ..stored import records
from .world_bones import bones_of

_SAMPLES = 24
_NEARNESS = 1e-3  # of two bones that carry a point equally well, the nearer wins


def plants_steps(scene: Any, owner: Any, action: Any, slot: int, span: Span, poses: Array) -> Steps[list[Plant]]:
    """By the stored contacts, or else by detected ones. `poses` are over `span`. None for what is no biped."""
    try:
        take = yield from part(adapter_of(owner).solo_steps(scene, action, slot), 0.0, 0.5)
        steps = analyse_steps(take.motion, edits=take.edits, character=Character(parts=take.parts))
        analysis = yield from part(steps, 0.5, 1.0)
    except GaitRigError:
        return []
    first = Channels.of(action, slot, span.frame_time_s, {}).span.first - span.first
    record = records.find(action, slot)
    found = contacts.listed(records.find(record.original, slot) if record and record.original else record, span)
    found = found or [contact.shifted(first * span.frame_time_s) for contact in analysis.contacts]

    tracks, soles = track(take.motion, analysis.body), analysis.body.soles
    paths_m = {foot: tracks.soles_m[:, side] + soles[side].lifts_m[:, None] * UP for side, foot in enumerate(FEET)}
    if tracks.hands_m is not None:
        paths_m |= {hand: tracks.hands_m[:, side, None] for side, hand in enumerate(HANDS)}
    common = np.intersect1d(np.arange(take.motion.frames), np.arange(span.count) - first)
    frames = common[:: 1 + len(common) // _SAMPLES]
    seen = np.flatnonzero([bone.bone.use_deform for bone in bones_of(owner)])
    seen = seen if len(seen) else np.arange(poses.shape[1])

    plants = []
    for effector, path_m in paths_m.items():
        own = (one for one in found if one.effector == effector and one.mode != "suppressed")
        spans = [one for one in (one.frames(span.frame_time_s, span.count) for one in own) if one.stop > one.start]
        if spans and len(frames):
            bones, points = _carriers(poses[frames + first][:, seen].astype(float), path_m[frames])
            plants.append(Plant(seen[bones].tolist(), points, spans))
    return plants


def _carriers(poses: Array, paths_m: Array) -> tuple[Array, Array]:
    """For each point the bone in whose frame it stands most still, and its place there."""
    axes, reaches_m = poses[..., :3], paths_m[:, None] - poses[:, :, None, :, 3]
    points = np.einsum("fbij,fbpj->bpi", np.linalg.pinv(axes), reaches_m) / len(poses)
    misses_m = norm(np.einsum("fbij,bpj->fbpi", axes, points) - reaches_m) + _NEARNESS * norm(reaches_m)
    bones = misses_m.mean(0).argmin(0)
    return bones, points[bones, np.arange(len(bones))]
