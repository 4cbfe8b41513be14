"""The whole job. A panel button, a script and the command line all call these."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from .anim.motion import Motion
from .body.actors import Actor, check_alone, find_actors, joined, leading
from .body.body import track
from .body.parts import BodyMap
from .body.reference import reference_pose, standing_pose
from .body.roles import from_roles, to_roles
from .character import Character, Placement
from .checks.quality import assess
from .checks.report import Report
from .correct.balance import Balance, Performer, centre_from_feet_m
from .correct.blending import blend, freedom_by_frame
from .correct.passes import plant_steps
from .correct.root_motion import in_place, on_root_bone, recovered, root_bone
from .correct.settings import Settings
from .correct.working_range import Stretch
from .errors import GaitRigError
from .gait.analysis import Analysis
from .gait.contacts import Contact
from .maths.progress import Steps, finish, part
from .retarget.carry import Carry
from .retarget.target import learn_target
from .retarget.turns import Figure

__all__ = ["Analysis", "Result", "analyse", "analyse_steps", "fix", "fix_steps", "retarget", "retarget_steps"]

_DEFAULTS, _BARE, _IN_ITS_PLACE = Settings(), Character(), Placement()


@dataclass(frozen=True, eq=False)
class Result:
    motion: Motion
    analysis: Analysis
    report: Report
    actors: Mapping[str, Result] = field(default_factory=dict, kw_only=True)  # if several: each one's own


def analyse(
    motion: Motion, settings: Settings = _DEFAULTS, edits: Sequence[Contact] = (), *, character: Character = _BARE
) -> Analysis:
    """Find the body, the ground and the contacts. The user's `edits` win over what is detected."""
    return finish(analyse_steps(motion, settings, edits, character=character))


def fix(
    motion: Motion, settings: Settings = _DEFAULTS, edits: Sequence[Contact] = (), *, character: Character = _BARE
) -> Result:
    """Return the motion with planted feet still and nothing below the ground, and the figures."""
    if actors := find_actors(motion, character.parts):
        return _fix_each(motion, actors, settings, edits, character.parts)
    return finish(fix_steps(motion, settings, edits, character=character))


def _fix_each(
    motion: Motion, actors: Sequence[Actor], settings: Settings, edits: Sequence[Contact], parts: BodyMap | None
) -> Result:
    """The edits, the analysis and the figures are the leading actor's. The problems are everyone's."""
    lead, results = leading(actors, motion, parts), {}
    own_parts = parts and from_roles(lead.motion.skeleton, to_roles(motion.skeleton, parts))
    for actor in actors:
        own_edits, character = (edits, Character(parts=own_parts)) if actor is lead else ((), _BARE)
        try:
            results[actor.name] = finish(fix_steps(actor.motion, settings, own_edits, character=character))
        except GaitRigError as error:
            error.place = error.place or f"actor {actor.name!r}"
            raise
    whole = joined(motion, [replace(actor, motion=results[actor.name].motion) for actor in actors])
    problems = (
        replace(one, text=f"{name}: {one.text}") for name, own in results.items() for one in own.report.problems
    )
    first = results[lead.name]
    return Result(whole, first.analysis, replace(first.report, problems=tuple(problems)), actors=results)


def retarget(
    source: Motion,
    target: Motion,
    settings: Settings = _DEFAULTS,
    edits: Sequence[Contact] = (),
    *,
    character: Character = _BARE,
    placement: Placement = _IN_ITS_PLACE,
    source_parts: BodyMap | None = None,
) -> Result:
    """Return the source's motion, planted, on the target's skeleton. `target` only shows how that stands.

    `edits` are the source's, `character` is the target's, and the report's "before" is the uncorrected retarget.
    """
    for name, motion in (("source", source), ("target", target)):
        try:
            check_alone(motion)
        except GaitRigError as error:
            raise error.within(name) from None
    return finish(
        retarget_steps(
            source, target, settings, edits, character=character, placement=placement, source_parts=source_parts
        )
    )


def analyse_steps(
    motion: Motion, settings: Settings = _DEFAULTS, edits: Sequence[Contact] = (), *, character: Character = _BARE
) -> Steps[Analysis]:
    stretch = Stretch.of(motion, settings, character.parts)
    found = yield from stretch.examine(edits, settings, character)
    return replace(stretch.in_take(found), lapped=(stretch.cycle, found) if stretch.cycle else None)


def fix_steps(
    motion: Motion,
    settings: Settings = _DEFAULTS,
    edits: Sequence[Contact] = (),
    known: Analysis | None = None,
    *,
    character: Character = _BARE,
) -> Steps[Result]:
    """`known` is what `analyse` gave for the same arguments, and saves working it out again."""
    stretch = Stretch.of(motion, settings, known.body.parts if known else character.parts)
    found = yield from part(stretch.examine(edits, settings, character, known), 0.0, 0.2)
    return (yield from part(_correct(motion, stretch, found, settings, character), 0.2, 0.95))


def retarget_steps(
    source: Motion,
    target: Motion,
    settings: Settings = _DEFAULTS,
    edits: Sequence[Contact] = (),
    *,
    character: Character = _BARE,
    placement: Placement = _IN_ITS_PLACE,
    source_parts: BodyMap | None = None,
) -> Steps[Result]:
    carrying = carry_steps(source, target, settings, edits, character, placement, source_parts)
    stretch, found = yield from part(carrying, 0.0, 0.35)
    return (yield from part(correct_carried_steps(stretch, found, settings, character), 0.35, 0.95))


def carry_steps(
    source: Motion,
    target: Motion,
    settings: Settings,
    edits: Sequence[Contact],
    character: Character,
    placement: Placement,
    source_parts: BodyMap | None,
) -> Steps[tuple[Stretch, Analysis]]:
    """The first half of `retarget`: the take and what was found in it, on the target."""
    stretch = Stretch.of(source, settings, source_parts)
    try:
        figure, floor_m = learn_target(target, character)
        if settings.root == "bone":
            root_bone(target.skeleton, figure.body.parts, character.root)
    except GaitRigError as error:
        raise error.within("target") from None
    found = yield from part(stretch.examine(edits, settings, _BARE), 0.15, 0.7)
    reference = reference_pose(*standing_pose(stretch.motion, stretch.parts), stretch.motion, found.body)
    first = track(source.take(slice(stretch.skip, stretch.skip + 1)), found.body).pelvis_m[0]
    carry = Carry(
        Figure(found.body, reference), figure, placement, np.append(first[:2], found.ground.height_m), floor_m
    )
    carried = replace(stretch, motion=carry.motion(stretch.motion), parts=figure.body.parts)
    if settings.balance:
        from_feet_m = carry.vectors_m(centre_from_feet_m(stretch.motion, found.body))
        carried = replace(carried, performer=Performer(from_feet_m, figure.body.leg_m / found.body.leg_m))
    return carried, carry.analysis(found, stretch.motion)


def correct_carried_steps(stretch: Stretch, found: Analysis, settings: Settings, character: Character) -> Steps[Result]:
    """The second half of `retarget`."""
    # A calibration pose means nothing on another skeleton, so its frames hold the first real one.
    result = yield from _correct(stretch.motion.take(stretch.shown), stretch, found, settings, character)
    return replace(result, motion=result.motion.take(stretch.shown - stretch.lead)) if stretch.skip else result


def _correct(
    take: Motion, stretch: Stretch, found: Analysis, settings: Settings, character: Character
) -> Steps[Result]:
    """`found` belongs to the stretch; the result, to the take."""
    freedom = freedom_by_frame(take.frames, take.frame_time_s, settings.range_s, bool(stretch.cycle))
    given, legs = stretch.motion, (settings.left, settings.right)
    if settings.root in ("recover", "in_place"):
        given, found = (recovered if settings.root == "recover" else in_place)(given, found)
        given = stretch.as_started(given)
        take = stretch.as_take(given, take)
    found = replace(found, skip_frames=stretch.lead + stretch.skip)  # the path is scaled about the take's own start
    balance = Balance.of(given, found, stretch.performer, all(legs)) if settings.balance else None
    planted, found = yield from plant_steps(given, found, settings, character, freedom[stretch.frames], balance)
    if stretch.cycle and not character.surface:
        planted = stretch.cycle.closed(given, planted, stretch.parts)
    share = np.where(freedom > 0, settings.strength, 0.0)
    shown = (given, blend(given, planted, share[stretch.frames])) if balance else ()
    fixed = stretch.as_take(planted, take)
    del planted  # each copy of an hour's take is half a gigabyte
    fixed = blend(take, fixed, share)
    if character.joints and settings.level != "global":
        whole = (freedom * share == 1) & (np.arange(take.frames) >= stretch.skip)
        fixed = blend(take, character.joints.allowed(fixed, np.outer(whole, legs) * 1.0, True), np.ceil(share))

    analysis, live = stretch.in_take(found), slice(stretch.skip, None)
    own = analysis.from_frame(stretch.skip, take.frame_time_s)
    report = assess(take.take(live), fixed.take(live), own.body, own.ground, own.contacts)
    if balance:
        report = replace(report, balance=dict(zip(("before", "after"), map(balance.departures, shown))))
    if settings.root == "bone":
        fixed = on_root_bone(fixed, analysis, character.root)
    return Result(fixed, analysis, report.shifted(stretch.skip))
