"""What every edit starts from and ends in."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..anim.motion import Motion, sampled
from ..body.body import Body, move_pelvis, track
from ..body.followers import fixed_followers, still_following
from ..body.parts import BodyMap, check_person
from ..body.tracks import BALL
from ..character import Character
from ..checks.quality import assess
from ..checks.report import Report
from ..correct.posture.goals import Goals, Unedited, goals_of
from ..correct.root_motion import RootPath, on_root_bone, travelling_root
from ..correct.settings import Settings
from ..errors import GaitRigError
from ..gait.analysis import Analysis
from ..gait.contacts import Contact, contact_mask, merge, of_ground
from ..gait.ground import Ground
from ..maths.progress import Steps, part
from ..maths.rotations import UP, Array
from ..pipeline import Result, analyse_steps, fix_steps, retarget_steps
from .footing import ground_under
from .holding import without_scene
from .pelvis import on_pelvis

_SHORTEST_S = 0.25
_SAME_BONE_M = 0.004
_AS_EDITED = Settings(skip_frames=0, cyclic=False)


@dataclass(frozen=True, eq=False)
class Source:
    """A take as the user has it."""

    name: str  # for messages
    motion: Motion
    edits: Sequence[Contact] = ()
    character: Character = field(default_factory=Character)
    skip_frames: int | None = None


@dataclass(frozen=True, eq=False)
class Clip:
    """A planted take that travels, with no calibration pose and no joint above its pelvis moving.

    Clips that were prepared together share their skeleton, rate, body and floor.
    """

    name: str
    motion: Motion
    body: Body
    floor_m: float
    contacts: tuple[Contact, ...]
    character: Character
    in_place: bool  # its source was, and the travel comes from the feet
    unedited: Motion | None = None  # frame for frame, once an edit has changed poses in which more than feet touch
    root: int | None = None  # the joint that carried its source's root motion, and is to carry an edit's
    uneven: bool = False  # it goes over steps or a slope, and `floor_m` is only the lowest of that

    @property
    def parts(self) -> BodyMap:
        return self.body.parts

    @property
    def ground(self) -> Ground:
        return self.ground_under(self.motion, self.contacts)

    def ground_under(self, motion: Motion, contacts: Sequence[Contact]) -> Ground:
        """Of an edit of it."""
        return ground_under(motion, self.body, contacts, self.floor_m) if self.uneven else Ground(self.floor_m)

    @property
    def touching(self) -> Array:
        """(frames, feet)."""
        return contact_mask(self.contacts, self.motion.frames, self.motion.frame_time_s, effectors=self.parts.feet)

    @property
    def as_it_was(self) -> Unedited:
        return Unedited(self.unedited or self.motion)


def prepare_steps(sources: Sequence[Source]) -> Steps[tuple[Clip, ...]]:
    """All on the skeleton of the first, and at its rate."""
    clips: list[Clip] = []
    for number, source in enumerate(sources):
        try:
            steps = _prepared(source, clips[0] if clips else None)
            clips.append((yield from part(steps, number / len(sources), (number + 1) / len(sources))))
        except GaitRigError as error:
            error.source = sources[0].name if error.source == "target" else source.name
            raise
    return tuple(clips)


def planted_steps(
    clip: Clip,
    motion: Motion,
    contacts: Sequence[Contact],
    unedited: Unedited | None = None,
    settings: Settings = _AS_EDITED,
) -> Steps[Result]:
    """Corrects an edit of the clip, or of those prepared with it, by the contacts that the edit kept.

    `unedited` shows how hands lay on the body and how knees rolled, if the edit has changed that.
    """
    contacts, unedited = tuple(sorted(contacts, key=lambda contact: contact.start_s)), unedited or Unedited(motion)
    ground = clip.ground_under(unedited.motion, contacts)  # closing a seam lifts the feet, but not the treads
    known = Analysis(clip.body, ground, tuple(without_scene(contacts, unedited, clip.body)), made=True)
    result = yield from fix_steps(motion, settings, (), known, character=clip.character, unedited=unedited)
    return replace(result, analysis=replace(result.analysis, contacts=contacts))


def with_root_motion(clips: Sequence[Clip], result: Result, path: RootPath | None = None) -> Result:
    """An edit of these clips, with its travel and heading on the root bone if any of them had its own there."""
    if (root := next((clip.root for clip in clips if clip.root is not None), None)) is None:
        return result
    motion, found = result.motion, result.analysis
    rooted = on_root_bone(motion, found, root, path, clips[0].character.turned_rad)
    return replace(result, motion=still_following(motion, rooted, found.body.parts))


def goals_for(clip: Clip, ground: Ground) -> Goals | None:
    """None if only its feet touch."""
    found = Analysis(clip.body, ground, tuple(without_scene(clip.contacts, clip.as_it_was, clip.body)))
    goals = goals_of(clip.motion, found, _AS_EDITED, clip.character)
    return goals and goals.of_edit(clip.as_it_was)


def assessed(before: Motion, after: Clip, ground: Ground) -> Report:
    goals = goals_for(replace(after, unedited=None), ground)
    return assess(before, after.motion, after.body, ground, after.contacts, goals)


def like(first: Clip, clip: Clip) -> Clip:
    """A clip that has the first one's bones, at its rate and with its body and floor."""
    floor_m, motion = clip.floor_m, _at_rate(replace(clip.motion, skeleton=first.motion.skeleton), first.motion)
    motion, uneven = on_pelvis(motion, first.parts, first.motion), clip.uneven
    moving = first.motion.translations_m.keys() | motion.translations_m.keys()
    motion = replace(motion, translations_m={joint: np.array(motion.translation_m(joint)) for joint in moving})
    clip = replace(first, name=clip.name, motion=motion, contacts=clip.contacts, in_place=clip.in_place, root=clip.root)
    clip = replace(clip, uneven=uneven)
    down = contact_mask(of_ground(clip.contacts), motion.frames, motion.frame_time_s, effectors=first.parts.feet)
    if down.any() and not uneven:
        floor_m = float(np.percentile(track(motion, first.body).soles_m[:, :, : BALL + 1, 2].min(2)[down], 30))
    return replace(clip, motion=move_pelvis(motion, first.parts, (first.floor_m - floor_m) * UP))


def _prepared(source: Source, first: Clip | None) -> Steps[Clip]:
    settings, motion = Settings(skip_frames=source.skip_frames), source.motion
    found = yield from part(analyse_steps(motion, settings, source.edits, character=source.character), 0.0, 0.2)
    _check(motion, found)
    settings = replace(settings, root="recover" if found.ground.in_place else "hips")
    own_bones = first is None or _same_bones(motion, first)
    # An object that is not given, or a treadmill's rail, is not where the clip will be.
    loose = [
        one
        for one in found.contacts
        if (one.support == "object" and not (own_bones and one.object_name in source.character.props))
        or (one.support in ("object", "unseen") and found.ground.in_place)
    ]
    gaps = [Contact(one.effector, one.start_s, one.end_s, mode="suppressed", origin="user") for one in loose]
    edits = merge(source.edits, gaps, motion.frame_time_s) if loose else source.edits
    if first is None or own_bones:
        known = replace(found, contacts=tuple(one for one in found.contacts if one not in loose), made=True)
        known = replace(known, lapped=None) if loose else known
        steps = fix_steps(motion, settings, edits, known, character=source.character)
    else:
        character = replace(first.character, parts=first.parts)
        steps = retarget_steps(
            motion,
            first.motion,
            settings,
            edits,
            character=character,
            performer=Character(parts=found.body.parts, shoes=source.character.shoes),
        )
    result = yield from part(steps, 0.2, 1.0)
    every = merge(result.analysis.contacts, loose, motion.frame_time_s) if loose else result.analysis.contacts
    own = replace(result.analysis, contacts=every).from_frame(found.skip_frames, motion.frame_time_s)
    motion = result.motion.take(slice(found.skip_frames, None))
    contacts = tuple(replace(one, target_m=None) for one in own.contacts if one.mode != "suppressed")
    character = replace(source.character, props={}, followers=fixed_followers(motion, own.body.parts))
    clip = Clip(source.name, motion, own.body, own.ground.height_m, contacts, character, found.ground.in_place)
    clip = replace(clip, uneven=own.ground.uneven)
    clip = (
        replace(clip, root=travelling_root(source.motion.take(slice(found.skip_frames, None)), found.body))
        if own_bones
        else clip
    )
    return like(first, clip) if first else replace(clip, motion=on_pelvis(motion, clip.parts, motion))


def _check(motion: Motion, found: Analysis) -> None:
    if motion.duration_s - found.skip_frames * motion.frame_time_s < _SHORTEST_S:
        raise GaitRigError(f"it lasts under {_SHORTEST_S} s", "Use a longer take")
    if all(one.mode == "suppressed" for one in found.contacts if one.support == "ground" or one.kind == "foot"):
        raise GaitRigError("no foot rests on the ground", "Use a take that stands, walks or crawls, or add contacts")


def on_ground_of(clips: Sequence[Clip]) -> Clip:
    """The first, to plant an edit of them all by."""
    return replace(clips[0], uneven=any(clip.uneven for clip in clips))


def check_people(clips: Sequence[Clip], job: str) -> None:
    """For the edits that count on two feet in turn."""
    for clip in clips:
        try:
            check_person(
                clip.parts, job, "Use a person's take; an animal's can be looped, joined, mirrored and trimmed"
            )
        except GaitRigError as error:
            raise error.within(clip.name) from None


def check_level(clips: Sequence[Clip]) -> None:
    """For the edits that move footprints, which know no ground to put them on."""
    for clip in clips:
        if clip.uneven:
            remedy = "Use a take on level ground, or trim this one to its level part"
            raise GaitRigError("it goes over steps or a slope", remedy, source=clip.name)


def _same_bones(motion: Motion, first: Clip) -> bool:
    ours, theirs = motion.skeleton, first.motion.skeleton
    if (ours.names, ours.parents) != (theirs.names, theirs.parents):
        return False
    parts = first.parts
    ends = [*parts.spine[-1:], parts.head, *(leg.joints[-1] for leg in parts.legs)]
    ends += [arm.wrist for arm in parts.arms if arm]
    # The body's alone, as a prop may be anywhere. Some files give a bone's length only in its frames.
    bones = {joint for end in ends if end is not None for joint in ours.lineage(end)} - set(ours.lineage(parts.pelvis))
    gaps_m = [motion.translation_m(joint).mean(0) - first.motion.translation_m(joint).mean(0) for joint in bones]
    return bool(np.abs(gaps_m).max() < _SAME_BONE_M * first.body.size)


def _at_rate(motion: Motion, other: Motion) -> Motion:
    stride = other.frame_time_s / motion.frame_time_s
    if abs(stride - 1) > 2e-4:  # files round their frame time
        motion = sampled(motion, np.arange(0, motion.frames - 1 + 1e-3, stride))
    return replace(motion, frame_time_s=other.frame_time_s)


def retimed(clip: Clip, at_frames: Array) -> Clip:
    """Its frames are the clip's at `at_frames`, which must rise."""
    step_s, frames = clip.motion.frame_time_s, np.arange(len(at_frames))

    def time_s(was_s: float) -> float:
        return round(float(np.interp(was_s / step_s, at_frames, frames))) * step_s

    contacts = [
        one.retimed(time_s)
        for one in _whole(clip.contacts, step_s)
        if one.end_s / step_s > at_frames[0] - 0.5 and one.start_s / step_s < at_frames[-1] + 0.5
    ]
    same = np.array_equal(at_frames, np.round(at_frames))

    def then(motion: Motion) -> Motion:
        return motion.take(at_frames.astype(int)) if same else sampled(motion, at_frames)

    unedited = clip.unedited and then(clip.unedited)
    return replace(clip, motion=then(clip.motion), contacts=tuple(contacts), unedited=unedited)


def are_alike(one: Contact, other: Contact) -> bool:
    """Whether they are one contact if they meet in time."""
    return all(
        getattr(one, name) == getattr(other, name) for name in ("effector", "mode", "pivot", "support", "object_name")
    )


def _whole(contacts: tuple[Contact, ...], step_s: float) -> list[Contact]:
    """With those that meet made one, as at a loop's seam. Slowing down would open a gap between them."""
    whole: list[Contact] = []
    for one in sorted(contacts, key=lambda contact: (contact.effector, contact.start_s)):
        last = whole[-1] if whole else None
        if last and are_alike(last, one) and one.start_s - last.end_s < 1.5 * step_s:
            whole[-1] = replace(last, end_s=max(last.end_s, one.end_s), phases=last.phases + one.phases)
        else:
            whole.append(one)
    return sorted(whole, key=lambda contact: contact.start_s)
