"""Bones that are keyed one for one, each as its joint."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from ...core.body.parts import BodyMap
from ...core.motion import Motion
from ...core.rotations import multiply, norm
from ..channels import rotation_name
from ..rig import OBJECT
from .rest import RESTING, Rest
from .target import Target
from .tracks import Track

_ROOT_HEIGHT = 0.15  # of the pelvis's height above the ankles: a root bone lies about on the ground


def open_fk(rest: Rest, parts: BodyMap | None) -> Target:
    skeleton, bones = rest.motion.skeleton, rest.reading.rig.bones
    above = skeleton.lineage(parts.pelvis) if parts else [j for j, below in enumerate(skeleton.children) if below]
    movers = [joint for joint in above if joint == OBJECT or not rest.owner.data.bones[bones[joint]].use_connect]
    return Target(
        kind="fk",
        rest=rest,
        motion=replace(rest.motion, translations_m={joint: rest.motion.translation_m(joint) for joint in movers}),
        parts=parts,
        root=_root(rest, parts, movers) if parts else None,
        groups=tuple((name,) if name else () for name in bones),
        tracks=partial(fk_tracks, rest),
    )


def _root(rest: Rest, parts: BodyMap, movers: list[int]) -> int | None:
    """The topmost bone that can move, if the pelvis travels on another and it is no part of the body."""
    if len(movers) < 3:
        return None
    bones = rest.reading.rig.bones
    top, pelvis, ankle = (rest.head_m(str(bones[joint])) for joint in (movers[-2], parts.pelvis, parts.legs[0].ankle))
    return movers[-2] if top[2] - ankle[2] < _ROOT_HEIGHT * norm(pelvis - ankle) else None


def fk_tracks(rest: Rest, motion: Motion) -> Iterator[Track]:
    skeleton = motion.skeleton
    for name, joint in rest.joints.items():
        posed, turns = rest.owner.pose.bones[name], motion.rotations[:, joint]
        if joint in motion.translations_m and not posed.bone.use_connect:
            shifts_m = motion.translations_m[joint] - skeleton.offsets_m[joint]
            yield Track.of(posed, "location", rest.locations(name, shifts_m))
        if not posed.bone.use_inherit_rotation:
            for above in skeleton.lineage(joint)[1:-1]:
                turns = multiply(motion.rotations[:, above], turns)
        if turns[:, 1:].any():
            yield Track.turning(posed, rest.own_turns(name, turns))
        else:
            yield Track.of(posed, rotation_name(posed), RESTING[rotation_name(posed)])
