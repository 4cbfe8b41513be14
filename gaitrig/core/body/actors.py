"""The performers of a take that holds several: each as a take of its own, and back."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from ..anim.kinematics import pose, world_positions_m
from ..anim.motion import Motion, Skeleton
from ..errors import BodyError, GaitRigError
from ..maths.rotations import inverse, multiply, norm, rotate
from .anatomy import find_anatomy
from .mapping import map_body
from .parts import BodyMap

_LEAST_JOINTS = 7  # a pelvis and two legs
_SAMPLE_FRAMES = 64
_APART = 0.2  # in thighs; nearer than this, two skeletons are layers of one rig
_MOST_NAMED = 6


@dataclass(frozen=True, eq=False)
class Actor:
    joints: tuple[int, ...]  # in the whole skeleton; the first carries the others
    motion: Motion  # of these alone, in the world

    @property
    def name(self) -> str:
        return self.motion.skeleton.names[0]


def find_actors(motion: Motion, parts: BodyMap | None = None) -> tuple[Actor, ...]:
    """The bipeds that have a root each, or move apart under a shared one. Empty unless there are several.

    What holds the given `parts` counts as a biped. Props and animals belong to no actor.
    """
    roots = [joint for joint, parent in enumerate(motion.skeleton.parents) if parent < 0]
    sample, tops = motion.take(slice(None, None, 1 + motion.frames // _SAMPLE_FRAMES)), []
    for root in roots:
        if shared := _sharing(sample, root, parts):
            tops += shared
        elif len(roots) > 1 and _legs_of(sample, root, parts) is not None:
            tops.append(root)
    return tuple(_actor(motion, top) for top in tops) if len(tops) > 1 else ()


def leading(actors: Sequence[Actor], motion: Motion, parts: BodyMap | None = None) -> Actor:
    """The one that an analysis of the whole take describes, and so the one whose contacts the user edits."""
    ankle = None
    with suppress(BodyError):  # their feet may hang from their roots
        ankle = (parts or map_body(motion)).legs[0].ankle
    return next((actor for actor in actors if ankle in actor.joints), actors[0])


def chosen(motion: Motion, which: str | int) -> Actor:
    """By its top joint's name, or its number from 1."""
    actors = find_actors(motion) or (Actor(tuple(range(len(motion.skeleton.names))), motion),)
    named = {str(number): actor for number, actor in enumerate(actors, 1)} | {actor.name: actor for actor in actors}
    if str(which) not in named:
        raise GaitRigError(f"it has no actor {which!r}", f"Choose one of {_listed(actors)}, or a number from 1")
    return named[str(which)]


def check_alone(motion: Motion, remedy: str = "Read each by itself, with read_bvh(path, actor=NAME)") -> None:
    if actors := find_actors(motion):
        raise GaitRigError(f"it holds {len(actors)} actors ({_listed(actors)}), and this job takes one", remedy)


def joined(whole: Motion, actors: Sequence[Actor]) -> Motion:
    """`whole` with these actors' motions, which have its frames. All other joints stay as they are."""
    rotations, paths_m = whole.rotations.copy("K"), dict(whole.translations_m)
    for actor in actors:
        top, own = actor.joints[0], actor.motion
        rotations[:, actor.joints] = own.rotations
        paths_m |= {actor.joints[joint]: path for joint, path in own.translations_m.items()}
        if (parent := whole.skeleton.parents[top]) >= 0:
            world = pose(whole, [parent])
            back = inverse(world.rotations[parent])
            rotations[:, top] = multiply(back, own.rotations[:, 0])
            paths_m[top] = rotate(back, own.translation_m(0) - world.positions_m[parent])
    return replace(whole, rotations=rotations, translations_m=paths_m)


def parted(motion: Motion) -> tuple[Actor, ...]:
    """As `find_actors`, with the leading one first. That one also gets all joints that are no actor's."""
    if not (actors := find_actors(motion)):
        return ()
    lead = leading(actors, motion)
    others = [actor for actor in actors if actor is not lead]
    rest = set(range(len(motion.skeleton.names))).difference(*(actor.joints for actor in others))
    return _part(motion, sorted(rest)), *others


def rejoined(skeleton: Skeleton, parts: Sequence[Actor]) -> Motion:
    """The inverse of `parted`."""
    first = parts[0].motion
    whole = Motion.at_rest(skeleton, first.frame_time_s).take(np.zeros(first.frames, int))
    return joined(joined(whole, parts[:1]), parts[1:])


def _listed(actors: Sequence[Actor]) -> str:
    return ", ".join([*(repr(actor.name) for actor in actors[:_MOST_NAMED]), *["..."] * (len(actors) > _MOST_NAMED)])


def _below(skeleton: Skeleton, top: int) -> list[int]:
    """With `top` itself, in the skeleton's order."""
    joints = [top]
    for joint in joints:
        joints += skeleton.children[joint]
    return sorted(joints)


def _actor(motion: Motion, top: int) -> Actor:
    return _part(motion, _below(motion.skeleton, top))


def _part(motion: Motion, joints: list[int]) -> Actor:
    skeleton, top = motion.skeleton, joints[0]
    places = {joint: at for at, joint in enumerate(joints)}
    own = Skeleton(
        tuple(skeleton.names[joint] for joint in joints),
        tuple(places.get(skeleton.parents[joint], -1) for joint in joints),
        skeleton.offsets_m[joints],
        tuple(skeleton.is_end[joint] for joint in joints),
    )
    rotations = np.asfortranarray(motion.rotations[:, joints])
    paths_m = {places[joint]: path for joint, path in motion.translations_m.items() if joint in places}
    if skeleton.parents[top] >= 0:
        world = pose(motion, [top])
        rotations[:, 0], paths_m[0] = world.rotations[top], world.positions_m[top]
    return Actor(tuple(joints), Motion(own, rotations, paths_m, motion.frame_time_s))


def _legs_of(sample: Motion, top: int, parts: BodyMap | None) -> list[int] | None:
    """The left hip and knee of the biped that hangs from `top`, if one does."""
    if parts and top in sample.skeleton.lineage(parts.pelvis):
        return [parts.legs[0].hip, parts.legs[0].knee]
    if len(_below(sample.skeleton, top)) >= _LEAST_JOINTS:
        with suppress(BodyError):
            actor = _actor(sample, top)
            found = find_anatomy(actor.motion)
            leg = found.parts.legs[0]
            return [actor.joints[found.rehanging.sources[joint]] for joint in (leg.hip, leg.knee)]
    return None


def _sharing(sample: Motion, root: int, parts: BodyMap | None) -> list[int]:
    """The top joints of the actors under one root, if there are several. Unlike limbs, they travel by themselves."""
    skeleton, branches = sample.skeleton, [root]
    sizes, travels = [1] * len(skeleton.parents), [False] * len(skeleton.parents)
    for joint, parent in reversed(list(enumerate(skeleton.parents))):
        travels[joint] |= joint in sample.translations_m and sizes[joint] >= _LEAST_JOINTS
        if parent >= 0:
            sizes[parent] += sizes[joint]
            travels[parent] |= travels[joint]
    while len(branches) == 1:
        branches = [child for child in skeleton.children[branches[0]] if travels[child]]
    legs = {top: leg for top in branches if (leg := _legs_of(sample, top, parts))}
    if len(legs) < 2:
        return []
    places_m, tops = world_positions_m(sample), list[int]()
    for top, (hip, knee) in legs.items():
        least_m = _APART * norm(places_m[:, hip] - places_m[:, knee]).mean()
        if all(norm(places_m[:, hip] - places_m[:, legs[other][0]]).mean() > least_m for other in tops):
            tops.append(top)
    return tops if len(tops) > 1 else []
