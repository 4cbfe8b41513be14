"""The whole job. A panel button, a script and the command line all call these."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from .anim.motion import Motion
from .body.actors import Actor, check_alone, find_actors, joined, leading
from .body.body import move_pelvis, track
from .body.followers import attached, followers_at_rest, still_following
from .body.parts import BodyMap
from .body.proportions import from_proportions
from .body.roles import from_roles, to_roles
from .body.skin import Skin
from .character import Character, Placement
from .checks.animal_skin import with_sunken_skin
from .checks.quality import assess
from .checks.report import Report
from .correct.amending import Draft, Planted, has_local_ground, is_local
from .correct.balance import Performer, centre_from_feet_m
from .correct.methods import Correction, plant_steps
from .correct.necks_and_tails import with_neck_and_tail_clear
from .correct.posture.goals import Goals, Source, Unedited
from .correct.root_motion import on_root_bone, root_bone, with_travel
from .correct.settings import Settings
from .correct.tasks import Task
from .correct.working_range import WorkingRange
from .errors import GaitRigError
from .gait.analysis import Analysis
from .gait.contacts import Contact, checked_edits
from .maths.progress import Steps, finish, part
from .maths.rotations import UP, Array, from_axis_angle
from .ordinary import Ordinary
from .recover.up import find_up
from .recover.upright import levelled
from .retarget.animals import AnimalRetargeting, check_legs
from .retarget.placing import Retargeting, on_true_floor
from .retarget.rotations import Reference
from .retarget.target import learn_target
from .retarget.twist import with_shared_twist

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
    """Find the body, the ground and the contacts.

    `motion` has local rotations (frames, joints, 4) as quaternions wxyz, and lengths in metres with Z up. `edits` are
    contacts that win over the detected ones; their times, and the result's, are seconds from the first frame.
    """
    own = Ordinary.of(motion, character, settings.skip_frames)
    return own.as_given(finish(analyse_steps(own.motion, settings, edits, character=own.character)))


def fix(
    motion: Motion,
    settings: Settings = _DEFAULTS,
    edits: Sequence[Contact] = (),
    *,
    character: Character = _BARE,
    tasks: Sequence[Task] = (),
) -> Result:
    """Remove foot sliding and keep the feet above the ground.

    `motion` and `edits` are as for `analyse`, and `tasks` join the solver's own. The result's `motion` has the same
    skeleton, frames and rate; its `report` is in millimetres and frames.
    """
    if not tasks and (actors := find_actors(motion, character.parts)):
        return _fix_each(motion, actors, settings, edits, character.parts)
    return _fix_one(motion, settings, edits, character, tasks)


def _fix_one(
    motion: Motion, settings: Settings, edits: Sequence[Contact], character: Character, tasks: Sequence[Task] = ()
) -> Result:
    own = Ordinary.of(motion, character, settings.skip_frames)
    result = finish(fix_steps(own.motion, settings, edits, character=own.character, tasks=tasks))
    return replace(result, motion=own.changed(result.motion), analysis=own.as_given(result.analysis))


def _fix_each(
    motion: Motion, actors: Sequence[Actor], settings: Settings, edits: Sequence[Contact], parts: BodyMap | None
) -> Result:
    """The edits, the analysis and the metrics are the leading actor's. The problems are everyone's."""
    lead, results = leading(actors, motion, parts), {}
    own_parts = parts and from_roles(lead.motion.skeleton, to_roles(motion.skeleton, parts))
    for actor in actors:
        own_edits, character = (edits, Character(parts=own_parts)) if actor is lead else ((), _BARE)
        try:
            results[actor.name] = _fix_one(actor.motion, settings, own_edits, character)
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

    Both are as `analyse` takes them, and the result has the source's frames and rate. `placement` is in metres and
    radians. `edits` are the source's, `character` is the target's, and the report's "before" is the uncorrected
    retarget.
    """
    had = _alone("source", source, Character(parts=source_parts), settings.skip_frames)
    has = _alone("target", target, character, 0)
    steps = retarget_steps(
        had.motion,
        has.motion,
        settings,
        edits,
        character=has.character,
        placement=placement,
        performer=had.character,
    )
    result = finish(steps)
    return replace(result, motion=has.rehanging.undone(result.motion), analysis=has.as_given(result.analysis))


def _alone(name: str, motion: Motion, character: Character, skip_frames: int | None) -> Ordinary:
    try:
        check_alone(motion)
        return Ordinary.of(motion, character, skip_frames)
    except GaitRigError as error:
        raise error.within(name) from None


def analyse_steps(
    motion: Motion, settings: Settings = _DEFAULTS, edits: Sequence[Contact] = (), *, character: Character = _BARE
) -> Steps[Analysis]:
    work = WorkingRange.of(motion, settings, character.parts)
    found = yield from work.examine(edits, settings, character)
    return replace(work.in_take(found), lapped=(work.cycle, found) if work.cycle else None)


def fix_steps(
    motion: Motion,
    settings: Settings = _DEFAULTS,
    edits: Sequence[Contact] = (),
    known: Analysis | None = None,
    *,
    character: Character = _BARE,
    tasks: Sequence[Task] = (),
    unedited: Unedited | None = None,
    draft: Draft | None = None,
    report: Report | None = None,
) -> Steps[Result]:
    """`known` is what `analyse` gave for the same arguments, and saves working it out again.

    Given the same `draft` again, a long take is solved only around the edits that have changed. The result is the same.
    A `report` is passed on in place of measuring, for a preview.
    """
    edits = checked_edits(edits, motion.frame_time_s, None)
    if not (tasks or unedited or (known and known.made)) and is_local(motion, settings, character, edits):
        steps = _amended_steps(motion, settings, edits, known, character, draft or Draft())
        if planted := (yield from part(steps, 0.0, 0.9)):
            return _finished(planted, report)
    work, take, found = yield from part(_examined(motion, settings, edits, known, character, tasks, unedited), 0.0, 0.2)
    return _finished((yield from part(_plant(take, work, found, settings, character, tasks), 0.2, 0.95)), report)


def _amended_steps(
    motion: Motion,
    settings: Settings,
    edits: Sequence[Contact],
    known: Analysis | None,
    character: Character,
    draft: Draft,
) -> Steps[Planted | None]:
    """The fix without edits, and then theirs. None if they are not local."""
    if not draft.is_of(motion, settings, character):
        draft.clear()
        work, take, found = yield from part(
            _examined(motion, settings, (), None if edits else known, character), 0, 0.2
        )
        if edits and not has_local_ground(found):
            return None
        base = yield from part(_plant(take, work, found, settings, character), 0.2, 0.9)
        draft.keep(base, motion, settings, character)
    return (yield from part(draft.amended_steps(edits, settings), 0.9, 1.0))


def _examined(
    motion: Motion,
    settings: Settings,
    edits: Sequence[Contact],
    known: Analysis | None,
    character: Character,
    tasks: Sequence[Task] = (),
    unedited: Unedited | None = None,
) -> Steps[tuple[WorkingRange, Motion, Analysis]]:
    """The working range, the take in a level world, and what was found in that range."""
    work = WorkingRange.of(motion, settings, known.body.parts if known else character.parts)
    if not (tasks or unedited or (known and known.made)) and (
        level := _levelled(motion, work, settings, edits, character)
    ):
        (motion, work), known = level, None
    work = replace(work, unedited=unedited)
    return work, motion, (yield from work.examine(edits, settings, character, known))


def _levelled(
    take: Motion, work: WorkingRange, settings: Settings, edits: Sequence[Contact], character: Character
) -> tuple[Motion, WorkingRange] | None:
    """The take and its range in a level world, if theirs is tilted and nothing ties the take to its place."""
    kept = (
        settings.keep_path or settings.range_s is not None or settings.ground == "uneven" or settings.level == "global"
    )
    placed = character.surface or character.body or any(one.target_m is not None or one.object_name for one in edits)
    if kept or placed or not settings.strength:
        return None
    own = work.motion if work.travel_m is None else move_pelvis(work.motion, work.parts, -work.travel_m)
    if (up := find_up(own, work.parts)) is None:
        return None
    take = levelled(take, work.parts, up, 0 if work.blends_in else work.skip, settings.strength)
    settings = replace(settings, skip_frames=work.skip)
    return take, replace(WorkingRange.of(take, settings, work.parts), blends_in=work.blends_in, up=up)


def retarget_steps(
    source: Motion,
    target: Motion,
    settings: Settings = _DEFAULTS,
    edits: Sequence[Contact] = (),
    *,
    character: Character = _BARE,
    placement: Placement = _IN_ITS_PLACE,
    performer: Character = _BARE,
) -> Steps[Result]:
    """`performer` has the source's parts and shoes."""
    uncorrected = uncorrected_steps(source, target, settings, edits, character, placement, performer)
    work, found = yield from part(uncorrected, 0.0, 0.35)
    followers = character.followers or followers_at_rest(
        target.skeleton, work.parts, character.skin, character.constrained, character.connected
    )
    result = yield from part(
        correct_retargeted_steps(work, found, settings, replace(character, followers=followers)), 0.35, 0.95
    )
    return replace(result, motion=with_shared_twist(result.motion, target, work.parts, character.constrained))


def uncorrected_steps(
    source: Motion,
    target: Motion,
    settings: Settings,
    edits: Sequence[Contact],
    character: Character,
    placement: Placement,
    performer: Character,
) -> Steps[tuple[WorkingRange, Analysis]]:
    """The first half of `retarget`: the take and what was found in it, on the target."""
    work = WorkingRange.of(source, settings, performer.parts)
    edits = checked_edits(edits, source.frame_time_s, work.parts.feet)
    source, work = _levelled(source, work, settings, edits, performer) or (source, work)
    try:
        figure, floor_m = learn_target(target, character)
        if settings.root == "bone":
            root_bone(target.skeleton, figure.body.parts, character.root)
    except GaitRigError as error:
        raise error.within("target") from None
    check_legs(work.parts, figure.body.parts)
    found = yield from part(work.examine(edits, settings, performer), 0.15, 0.7)
    first = track(source.take(slice(work.skip, work.skip + 1)), found.body).pelvis_m[0]
    own = Reference.of(work.motion, found.body), figure, placement, np.append(first[:2], found.ground.height_m), floor_m
    is_animal = figure.body.parts.is_animal
    retargeting = AnimalRetargeting(*own).suited_to(found, work.motion) if is_animal else Retargeting(*own)
    levelled, heading = on_true_floor(work.motion, found), from_axis_angle(UP, placement.heading_rad)
    had = Source(levelled, found.body, from_proportions(work.motion, found.body), found.ground, heading)
    moved = replace(work, motion=retargeting.motion(found, work.motion), parts=figure.body.parts, source=had)
    if (settings.balance or settings.physics) and not is_animal:
        from_feet_m = retargeting.vectors_m(centre_from_feet_m(work.motion, found.body))
        moved = replace(moved, performer=Performer(from_feet_m, figure.body.leg_m / found.body.leg_m))
    return moved, retargeting.analysis(found, work.motion)


def correct_retargeted_steps(
    work: WorkingRange, found: Analysis, settings: Settings, character: Character
) -> Steps[Result]:
    """The second half of `retarget`."""
    # A calibration pose means nothing on another skeleton, so its frames hold the first real one.
    result = _finished((yield from _plant(work.motion.take(work.shown), work, found, settings, character)))
    return replace(result, motion=result.motion.take(work.shown - work.lead)) if work.skip else result


def _plant(
    take: Motion,
    work: WorkingRange,
    found: Analysis,
    settings: Settings,
    character: Character,
    tasks: Sequence[Task] = (),
) -> Steps[Planted]:
    """`found` belongs to the working range."""
    given = take
    take, work, found = with_travel(take, work, found, settings.root)
    job = work.correction(found, settings, character, tasks)
    weighs = settings.balance or settings.physics
    planted, found = yield from part(plant_steps(work.motion, job), 0.0, 0.4 if weighs else 1.0)
    job, had = replace(job, found=found), None
    if weighs:  # imported here, since a plain fix needs none of it
        from .correct.physics.job import physics_steps

        planted, had = yield from part(physics_steps(planted, job, work), 0.4, 1.0)
    if (pelt := _pelt(work, job)) and job.method.bends_limbs:
        planted = with_neck_and_tail_clear(planted, found, pelt, job.blend_weights)
    return Planted(given, take, work, job, planted, had)


def _pelt(work: WorkingRange, job: Correction) -> Skin | None:
    """The skin of an animal that is retargeted onto."""
    return job.character.skin if job.found.body.parts.is_animal and work.source else None


def _finished(planted: Planted, report: Report | None = None) -> Result:
    given, take, work, job, had = planted.given, planted.take, planted.work, planted.job, planted.physics
    settings, character = job.settings, job.character
    fixed, analysis = work.applied(planted.motion, take, job), work.in_take(job.found)
    analysis = replace(analysis, undone=work.notes)
    if not report:
        if had:
            from .checks.physics import leaps, with_physics
        goals = job.goals and job.goals.take(work.shown[analysis.skip_frames :])
        report = _report(
            take, fixed, analysis, goals, work, leaps(work, had.laws) if had and settings.physics else False
        )
        report = with_physics(report, work, job, planted.motion, had) if had else report
        report = with_sunken_skin(report, fixed, analysis, pelt) if (pelt := _pelt(work, job)) else report
    if settings.root == "bone":
        fixed = on_root_bone(fixed, analysis, character.root, turned_rad=character.turned_rad)
    fixed = attached(fixed, character.followers) if character.followers else still_following(given, fixed, work.parts)
    return Result(fixed, analysis, report)


def _report(
    take: Motion, fixed: Motion, analysis: Analysis, goals: Goals | None, work: WorkingRange, leaps: Array | bool
) -> Report:
    skip = analysis.skip_frames
    own, live = analysis.from_frame(skip, take.frame_time_s), slice(skip, None)
    goals = goals and replace(goals, ground=own.ground, contacts=[one for one in own.contacts if goals.counts(one)])
    takes, new_body = (take.take(live), fixed.take(live)), own.body.parts.is_animal and work.source is not None
    report = assess(*takes, own.body, own.ground, own.contacts, goals, work.repairs, new_body=new_body, leaps=leaps)
    return report.shifted(skip)
