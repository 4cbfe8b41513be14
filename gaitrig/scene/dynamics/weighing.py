"""Working out the weight of what plays. Each job reads Blender's data only before its first pause."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from ...core.errors import GaitRigError
from ...core.maths.progress import Steps, part
from ...core.maths.rotations import Array, norm
from ...core.study import study_motion_steps
from ..adapters import Played, adapter_of
from ..armature import placement
from ..armature.playing import left_out, played_channels
from ..armature.subject import Subject
from ..fix import contacts
from ..gait.freshness import signature
from ..outcome import Outcome
from . import cache
from .dynamics_settings import physique_of, sized_kg
from .force_shapes import Shapes, figure

_MOST_STRETCH = 0.05


def analyse(context: Any, owner: Any, chosen: Any) -> Steps[Outcome]:
    """Steps through the scene if it must, and switches the drawing on."""
    subject, grounds, scene = Subject.of(owner), cache.Grounds.of(chosen), context.scene
    take = adapter_of(owner).played(context, grounds.ground_mesh, "world")
    shapes = yield from _weigh(subject, scene, take, grounds, _stands(subject, scene))
    scene.gaitrig_weight.show = True
    found = f"{off_balance_words(shapes)}, at {figure(shapes.loads.mass_kg)} kg"
    return Outcome(found, left_out(owner, take.motion, take.character.parts))


def follow(context: Any, subject: Subject) -> Steps[None]:
    """The same, where it takes no stepping through the scene: that would drop unkeyed poses."""
    last, scene = cache.load(subject), context.scene
    offered = cache.Grounds.of(scene.gaitrig)
    grounds = last.grounds if last and last.offered == offered else offered
    if take := adapter_of(subject.owner).at_a_glance(context, grounds.ground_mesh):
        yield from _weigh(subject, scene, take, grounds, _stands(subject, scene))
    elif last and last.stepped and last.stands_as_before(subject.owner, scene):
        take, of_keys = last.stepped
        if of_keys == signature(subject, scene, with_edits=False):
            yield from _weigh(subject, scene, take, grounds, last.stands)


def off_balance_words(shapes: Shapes) -> str:
    return f"{shapes.off_count or 'None'} of {shapes.span.count} frames off balance"


def _stands(subject: Subject, scene: Any) -> Array:
    stands = placement.matrices(subject.owner, played_channels(subject, scene), scene)[0]
    if np.ptp(scales := norm(stands[:, :3, :3].swapaxes(1, 2))) > _MOST_STRETCH * scales.max():
        remedy = "Give it one scale for all axes and frames"
        raise GaitRigError("the object's scale is uneven or changes", remedy, source=subject.owner.name)
    return stands if np.ptp(stands, axis=0).any() else stands[:1]


def _weigh(subject: Subject, scene: Any, take: Played, grounds: cache.Grounds, stands: Array) -> Steps[Shapes]:
    key, name, stamp = cache.key_of(subject), subject.owner.name, cache.stamp(subject, scene)
    stepped = (take, signature(subject, scene, at_a_glance=True, with_edits=False)) if take.is_stepped else None
    physique, edits = physique_of(subject.owner), contacts.edits(subject.record, take.span)
    settings, offered = replace(grounds.settings, cyclic=take.is_cyclic or None), cache.Grounds.of(scene.gaitrig)
    yield 0.2
    try:
        steps = study_motion_steps(take.motion, settings, edits, character=take.character, physique=physique)
        study = yield from part(steps, 0.2, 0.95)
    except GaitRigError as error:
        raise error.within(name) from None
    shapes = Shapes.of(take.span, take.motion, study)
    if not physique.mass_kg:
        sized_kg[key[0]] = shapes.loads.mass_kg
    cache.store(key, cache.Result(shapes, grounds, offered, stamp, stands, stepped))
    return shapes
