"""A source that an importer left in its file's units, such as centimetres taken for metres."""

from __future__ import annotations

from dataclasses import replace

from ...core.anim.motion import Motion, Skeleton
from ...core.body.parts import BodyMap
from ...core.maths.rotations import norm
from .joints import OBJECT

_LONGEST_LEG_M = 2.0  # no performer has longer ones
_MOST_TIMES = 3.0  # the character's legs


def at_size_of(target: Skeleton, target_parts: BodyMap | None, motion: Motion, parts: BodyMap) -> Motion:
    """`motion`, shrunk about its object to the target's size if it dwarfs both the target and any person.

    Otherwise a take that starts four steps from its origin would put the character hundreds of metres away.
    """
    leg_m = _leg_m(motion.skeleton, parts)
    if not target_parts or leg_m < _LONGEST_LEG_M or (scale := _leg_m(target, target_parts) / leg_m) * _MOST_TIMES > 1:
        return motion
    paths_m = {joint: path_m * scale for joint, path_m in motion.translations_m.items()}
    origin_m = motion.translation_m(OBJECT)
    paths_m[OBJECT] = origin_m[0] + (origin_m - origin_m[0]) * scale
    skeleton = replace(motion.skeleton, offsets_m=motion.skeleton.offsets_m * scale)
    return replace(motion, skeleton=skeleton, translations_m=paths_m)


def _leg_m(skeleton: Skeleton, parts: BodyMap) -> float:
    leg = parts.legs[0]
    joints = sorted({*skeleton.lineage(leg.ankle)} - {*skeleton.lineage(leg.hip)})
    return float(norm(skeleton.offsets_m[joints]).sum())
