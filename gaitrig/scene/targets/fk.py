"""Bones that are keyed one for one, each as its joint."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from ...core.anim.motion import Motion
from ...core.maths.rotations import multiply
from ..animation.channels import rotation_name
from .rest import RESTING, Rest
from .skeletons import Figure
from .target import Target
from .tracks import Track


def open_fk(figure: Figure) -> Target:
    return Target(
        kind="fk",
        rest=figure.rest,
        motion=figure.motion,
        parts=figure.parts,
        root=figure.root,
        groups=figure.groups(figure.joints.get),
        tracks=partial(_tracks, figure.rest),
        posable=tuple(figure.joints),
    )


def _tracks(rest: Rest, motion: Motion) -> Iterator[Track]:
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
