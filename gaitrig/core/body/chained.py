"""What carries what in a person. A rig may differ: in Rigify's, each of the spine's bones hangs from a control."""

from __future__ import annotations

from dataclasses import replace
from itertools import pairwise

from ..anim.motion import Motion, Skeleton
from .parts import BodyMap


def carriers(parts: BodyMap) -> dict[int, int]:
    """Of each mapped joint, parents first. The pelvis's is -1."""
    chest = (parts.pelvis, *parts.spine)[-1]
    chains: list[list[int | None]] = [[-1, parts.pelvis, *parts.spine, *parts.neck, parts.head]]
    chains += [[parts.pelvis, *leg.joints] for leg in parts.legs]
    chains += [[chest, arm.collar, arm.shoulder, arm.elbow, arm.wrist] for arm in parts.arms if arm]
    known = ([joint for joint in chain if joint is not None] for chain in chains)
    return {joint: parent for chain in known for parent, joint in pairwise(chain)}


def loose(skeleton: Skeleton, parts: BodyMap) -> dict[int, int]:
    """The same, of only those joints that do not hang from their carrier."""
    return {joint: by for joint, by in carriers(parts).items() if by >= 0 and by not in skeleton.lineage(joint)}


def without_loose_paths(motion: Motion, parts: BodyMap) -> Motion:
    """Such a joint travels because the body bends, so its usual place is not its place in the zero pose."""
    skeleton = motion.skeleton
    bent = {one for joint in loose(skeleton, parts) for one in skeleton.lineage(joint) if skeleton.offsets_m[one].any()}
    bent -= {*skeleton.lineage(parts.pelvis)}
    return replace(motion, translations_m={at: path for at, path in motion.translations_m.items() if at not in bent})
