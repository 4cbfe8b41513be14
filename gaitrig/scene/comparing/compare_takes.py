"""The Compare panel's job. It writes only in its last step."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import bpy

from ...core.errors import GaitRigError
from ...core.maths.progress import Steps, part
from ...core.report.comparison.versions import Source, Version, on_equal_terms
from ..armature.subject import Subject, hindrance
from ..outcome import Outcome, named
from ..stage import Look, build_scene
from . import blind, sources, visiting
from .compare_settings import ACTION_FIELDS, JOINT_ITEMS, LEVEL_ITEMS
from .versions import check_count, entry_of


def compare(context: Any, owner: Any, chosen: Any) -> Steps[Outcome]:
    film = blind.film_path(chosen.film) if chosen.blind else None
    if chosen.what == "SELECTED":
        owners = _selected(context, owner)
        takes = [(one.name, sources.playing(context, one, chosen)) for one in owners]
        versions = yield from part(_as_they_are(takes), 0.1, 0.9)
    else:
        versions = yield from part(named(_of_one(context, owner, chosen), owner), 0.1, 0.9)
        owners = [None if chosen.what == "JOINTS" else owner] * len(versions)
    look = Look(
        layout=chosen.arrangement.lower(),
        body=chosen.body.lower(),
        labels=chosen.labels,
        close_up=chosen.close_up,
        marks=chosen.marks,
    )
    versions = [one.cut() for one in versions]
    yield 0.9
    if film:
        visiting.enter(context, blind.build_test(versions, owners, look, film))
        return Outcome(f"Wrote the key and the questionnaire. Render Animation writes {film.name} beside them")
    scene = build_scene([entry_of(one, skin) for one, skin in zip(versions, owners)], look, "Comparison")
    visiting.enter(context, scene)
    return Outcome(f'Scene "{scene.name}" shows {", ".join(one.label for one in versions)}')


def _of_one(context: Any, owner: Any, chosen: Any) -> Steps[list[Version]]:
    if chosen.what == "ACTIONS":
        actions = _actions(owner, chosen)
        return (
            yield from _as_they_are([(one.name, sources.of_action(context, owner, chosen, one)) for one in actions])
        )
    original = sources.of_fix(context, owner, chosen, fixed=False)
    if chosen.what == "LEVELS":
        return (yield from original.at_levels(_ticked(chosen.levels, LEVEL_ITEMS, "levels")))
    if chosen.what == "JOINTS":
        return (yield from original.with_joints(_ticked(chosen.joints, JOINT_ITEMS, "joint models")))
    if not Subject.of(owner).fixed:
        return (yield from original.before_and_after())
    fixed = sources.of_fix(context, owner, chosen, fixed=True)
    return (yield from _as_they_are([("Before", original), ("After", fixed)], of_one_source=True))


def _as_they_are(takes: Sequence[tuple[str, Source]], *, of_one_source: bool = False) -> Steps[list[Version]]:
    versions = []
    for number, (label, source) in enumerate(takes):
        try:
            versions.append((yield from part(source.as_it_is(label), number / len(takes), (number + 1) / len(takes))))
        except GaitRigError as error:
            raise error.within(label) from None
    return on_equal_terms(versions, of_one_source=of_one_source)


def _ticked(chosen: set[str], items: Sequence[tuple[Any, ...]], what: str) -> list[str]:
    check_count(len(chosen), what, "Shift-click to choose several")
    return [item[0].lower() for item in items if item[0] in chosen]


def _actions(owner: Any, chosen: Any) -> list[Any]:
    names = [name for field in ACTION_FIELDS if (name := getattr(chosen, field))]
    if missing := [name for name in names if name not in bpy.data.actions]:
        raise GaitRigError(f'there is no action "{missing[0]}"', "Choose another in the Compare panel")
    actions = [bpy.data.actions[name] for name in names] or sources.fitting_actions(owner)
    check_count(len(actions), "actions", "Name them in the Compare panel")
    return actions


def _selected(context: Any, active: Any) -> list[Any]:
    """The active one first."""
    found = (one if one.type == "ARMATURE" else one.find_armature() for one in context.view_layer.objects.selected)
    owners = sorted(set(filter(None, found)), key=lambda one: (one != active, one.name))
    check_count(len(owners), "armatures", "Select them in the viewport")
    for one in owners:
        if reason := hindrance(one, to_change=False):
            raise GaitRigError("it cannot be compared", reason, source=one.name)
    return owners
