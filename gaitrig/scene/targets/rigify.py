"""A generated Rigify rig. The core gets its ORG- bones with the metarig's parents, and the keys go to its controls."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache, partial

import numpy as np

from ...core.anim.motion import Motion
from ...core.maths.rotations import norm, rotate
from .ik_stretch import Squash, measure
from .places import joint_places
from .poles import hinged, pole_path_m
from .posing import Poser
from .rigify_bones import Layout, Limb, is_control, original_of
from .skeletons import Figure
from .target import Target
from .tracks import Track

_KEPT = ("FK_limb_follow", "IK_parent", "pole_parent", "neck_follow", "head_follow", "torso_parent")


def open_rigify(figure: Figure, layout: Layout) -> Target:
    bones = figure.rest.owner.data.bones

    def joint_of(name: str) -> int | None:
        bone = bones[name]
        lineage = (original_of(one) for one in (bone, *bone.parent_recursive))
        return next((figure.joints[one] for one in lineage if one in figure.joints), None)

    return Target(
        kind="rigify",
        rest=figure.rest,
        motion=figure.motion,
        parts=figure.parts,
        root=figure.root,
        groups=figure.groups(joint_of),
        tracks=partial(_tracks, figure, layout, cache(partial(measure, figure.rest, layout.limbs))),
        posable=tuple(filter(is_control, bones.keys())),
    )


def _tracks(figure: Figure, layout: Layout, squashes: Callable[[], list[Squash]], motion: Motion) -> Iterator[Track]:
    """A limb's IK and FK controls are both keyed, so its switch can be flipped on any frame."""
    rest, poser, by_joint = figure.rest, Poser(figure.rest), joint_places(motion)
    places = {name: by_joint[joint] for name, joint in figure.joints.items()}
    for name, controls in layout.controls.items():
        for control in controls:
            poser.put(control, places[name])
    # The spine's controls turn about a point halfway up, so only the torso has to travel.
    pivot_m = rest.head_m(layout.pivot)
    middle = min(layout.spine, key=lambda name: float(norm(rest.head_m(name) - pivot_m)))
    poser.put(layout.torso, places[middle].turned(places[layout.spine[0]].turns, pivot_m))

    for limb, squash in zip(layout.limbs, squashes()):
        heads_m = np.array([rest.head_m(name) for name in limb.bones])
        upper, lower = (places[name] for name in limb.bones[:2])
        joints_m = upper.carry(heads_m[0]), lower.carry(heads_m[1]), lower.carry(heads_m[2])
        yield Track.of(rest.owner.pose.bones[limb.solved[0]], "scale", squash.scale(joints_m))
        upper = hinged(upper, lower, heads_m, rotate(rest.axes(limb.solved[1]), np.eye(3)[limb.hinge]))
        path_m = pole_path_m(rest, limb.solved[0], upper, joints_m[2], limb.pole, limb.pole_angle_rad)
        poser.move(limb.pole, limb.pole, path_m)
    yield from poser.tracks()
    yield from _switches(figure, layout)


def _switches(figure: Figure, layout: Layout) -> Iterator[Track]:
    """Legs play in IK and arms in FK. What the controls hang from is keyed as it is, since their keys depend on it."""
    bones, parts = figure.rest.owner.pose.bones, figure.parts
    shoulders = [figure.bones[arm.shoulder] for arm in parts.arms if arm] if parts else []

    def chosen(limb: Limb) -> dict[str, float]:
        return {"IK_FK": limb.bones[0] in shoulders, "pole_vector": 1, "IK_Stretch": 0}

    for name, values in ((layout.torso, {}), *((limb.switches, chosen(limb)) for limb in layout.limbs)):
        posed = bones[name]
        for key, value in ({key: posed.get(key) for key in _KEPT} | values).items():
            if key in posed:
                yield Track.of(posed, f'["{key}"]', float(value))
