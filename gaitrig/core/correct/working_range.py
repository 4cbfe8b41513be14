"""The frames that are worked on: a take without its calibration pose, and with more laps if it is a cycle."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..anim.kinematics import pose
from ..anim.motion import Motion
from ..body.body import move_pelvis
from ..body.calibration import calibration_frames
from ..body.mapping import map_body
from ..body.parts import FEET, BodyMap, check_person
from ..character import Character
from ..errors import GaitRigError
from ..gait.analysis import Analysis, examine
from ..gait.contacts import Contact, checked_edits
from ..gait.cycle import Cycle, find_cycle
from ..maths.progress import Steps
from ..maths.rotations import Array
from ..maths.signals import frames_in
from ..recover.faults import Fault
from ..recover.repair import repaired
from ..recover.root import is_pinned, lost_travel_m
from ..recover.upright import tilt_note
from .balance import Balance, Performer
from .blending import blend, range_weights
from .denoise import denoise
from .methods import Correction
from .posture.goals import Source, Unedited, goals_of
from .settings import Settings
from .tasks import Task

_LEAST_FRAMES = 4
_SHORTEST_S = 0.06


@dataclass(frozen=True, eq=False)
class WorkingRange:
    motion: Motion
    parts: BodyMap
    frames: Array  # for each of these frames, the take's own
    lead: int  # where the take's frame 0 falls among them
    skip: int
    blends_in: bool  # the calibration pose passes gradually into the first real frame
    count: int  # of the take's frames
    cycle: Cycle | None
    performer: Performer | None = None  # of a retargeted take that is to balance
    source: Source | None = None  # of a retargeted take
    unedited: Unedited | None = None  # of an edit
    repairs: tuple[Fault, ...] = ()  # in the frames after the calibration pose
    travel_m: Array | None = None  # (frames, 3): how far a pinned root was moved
    up: Array | None = None  # of a world that was levelled

    @classmethod
    def of(cls, take: Motion, settings: Settings, parts: BodyMap | None = None) -> WorkingRange:
        skip = calibration_frames(take) if settings.skip_frames is None else settings.skip_frames
        if skip >= take.frames:
            raise GaitRigError(f"skipping {skip} frames leaves none of its {take.frames}", "Skip fewer frames")
        motion = take.take(slice(skip, None))
        parts = parts or map_body(motion)
        motion, repairs = repaired(motion, parts) if settings.denoise else (motion, ())
        frames, margin = np.arange(motion.frames), 0
        if cycle := find_cycle(motion, parts, settings.cyclic):
            margin, frames = cycle.margin, cycle.laps(motion.frames)[1]
            motion = cycle.unrolled(motion, parts)
        elif motion.frames < _LEAST_FRAMES or motion.duration_s < _SHORTEST_S:  # a pose is a figure standing still
            frames = np.minimum(np.arange(_LEAST_FRAMES + frames_in(0.2, take.frame_time_s)), motion.frames - 1)
            motion = motion.take(frames)
        if settings.denoise:
            motion = denoise(motion)
        travel_m = None
        if settings.recovers_root and (settings.pinned_root or is_pinned(motion, parts)):
            travel_m = lost_travel_m(motion, parts)
            travel_m[:, :2] -= travel_m[margin, :2]
            motion = move_pelvis(motion, parts, travel_m)
        blends_in = settings.skip_frames is None and skip > 1
        work = cls(motion, parts, frames + skip, margin - skip, skip, blends_in, take.frames, cycle)
        return replace(work, repairs=repairs, travel_m=travel_m)

    @property
    def shown(self) -> Array:
        """For each frame of the take, one of these. The frames of a calibration pose show the first real one."""
        return np.maximum(np.arange(self.count), self.skip) + self.lead

    @property
    def notes(self) -> tuple[str, ...]:
        """What was done to the whole take."""
        count = len(self.repairs)
        notes = [] if self.up is None else [tilt_note(self.up)]
        notes += ["The root was pinned, and its path was recovered"] * (self.travel_m is not None)
        return (*notes, *[f"{count} fault{'s' * (count > 1)} of tracking repaired"] * bool(count))

    def examine(
        self, edits: Sequence[Contact], settings: Settings, character: Character, known: Analysis | None = None
    ) -> Steps[Analysis]:
        """What is `known` of the take serves, unless it knows nothing of the frames that were added."""
        step_s = self.motion.frame_time_s
        known = known if self.travel_m is None else None
        if known and len(self.frames) == self.count - self.skip:
            return known.from_frame(self.skip, step_s)
        if known and known.lapped and known.lapped[0] == self.cycle:
            return known.lapped[1]
        edits = self.own_edits(edits)
        steps = examine(
            self.motion,
            self.parts,
            edits,
            settings.ground,
            character.shoes,
            settings.hands,
            character.body,
            settings.denoise,
        )
        return (yield from steps)

    def own_edits(self, edits: Sequence[Contact]) -> Sequence[Contact]:
        """The take's, in the time of these frames."""
        step_s = self.motion.frame_time_s
        edits = [edit.shifted(-self.skip * step_s) for edit in checked_edits(edits, step_s, self.parts.feet)]
        return self.cycle.repeated_with_targets(edits, self.motion, self.parts) if self.cycle else edits

    def correction(
        self, found: Analysis, settings: Settings, character: Character, tasks: Sequence[Task]
    ) -> Correction:
        found = replace(found, skip_frames=self.lead + self.skip)  # the path is scaled about the take's own start
        if settings.balance or settings.physics:
            name = "Physics" if settings.physics else "Balance"
            check_person(self.parts, name, "Switch it off")
            if found.body.parts.feet != FEET:
                raise GaitRigError(f"{name} needs a left and a right leg", "Switch it off")
        both_legs = settings.left and settings.right
        balance, share = None, 1.0 if settings.balance else settings.physics_strength
        if settings.balance or (self.performer and share):
            balance = Balance.of(self.motion, found, self.performer, both_legs, share)
        goals = goals_of(self.motion, found, settings, character, self.source)
        goals = goals and replace(goals, props={name: one.take(self.frames) for name, one in goals.props.items()})
        goals = goals.of_edit(self.unedited) if goals and self.unedited else goals
        return Correction(found, settings, character, self._weights(settings)[self.frames], balance, tasks, goals=goals)

    def applied(self, planted: Motion, take: Motion, job: Correction) -> Motion:
        """The take with as much of the correction as the strength and the frame range ask for."""
        weights = self._weights(job.settings)
        share = np.where(weights > 0, job.settings.strength, 0.0)
        fixed = self._closed(planted, job)
        if self.skip or any(np.may_share_memory(fixed.rotations, one.rotations) for one in (take, self.motion)):
            fixed = self.as_take(fixed, take)  # a copy, which a long take is spared where it can be
        else:
            fixed = fixed.take(slice(self.lead, self.lead + self.count))
        fixed = blend(take, fixed, share)
        if job.joints:
            whole = (weights * share == 1) & (np.arange(take.frames) >= self.skip)
            fixed = blend(take, job.joints.allowed(fixed, np.outer(whole, job.legs) * 1.0, True), np.ceil(share))
        return fixed

    def blended(self, planted: Motion, job: Correction) -> Motion:
        """These frames, with as much of the correction as the take gets."""
        share = np.where(job.blend_weights > 0, job.settings.strength, 0.0)
        return blend(self.motion, self._closed(planted, job), share)

    def _closed(self, planted: Motion, job: Correction) -> Motion:
        return (
            self.cycle.closed(self.motion, planted, self.parts) if self.cycle and not job.character.surface else planted
        )

    def _weights(self, settings: Settings) -> Array:
        return range_weights(self.count, self.motion.frame_time_s, settings.range_s, bool(self.cycle))

    def as_started(self, moved: Motion) -> Motion:
        """`moved`, shifted so that the take starts where it did."""
        first = slice(self.lead + self.skip, self.lead + self.skip + 1)
        was, now = (pose(one.take(first), [self.parts.pelvis]).positions_m for one in (self.motion, moved))
        return move_pelvis(moved, self.parts, was[self.parts.pelvis] - now[self.parts.pelvis])

    def as_take(self, fixed: Motion, take: Motion) -> Motion:
        """The take's own frames of `fixed`. A calibration pose that blends into the first of them moves with it."""
        fixed = fixed.take(self.shown)
        fixed.rotations[: self.skip] = take.rotations[: self.skip]
        for joint, path in fixed.translations_m.items():
            was = take.translation_m(joint)
            path[: self.skip] = was[: self.skip] + self.blends_in * (path[self.skip] - was[self.skip])
        return fixed

    def in_take(self, found: Analysis) -> Analysis:
        """The analysis in the take's own time."""
        step_s = self.motion.frame_time_s
        first_s, last_s = self.skip * step_s, (self.count - 1) * step_s
        contacts = []
        for contact in (one.shifted(-self.lead * step_s) if self.lead else one for one in found.contacts):
            start_s, end_s = max(contact.start_s, first_s), min(contact.end_s, last_s)
            if end_s - start_s > (step_s / 2 if self.cycle and contact.end_s > contact.start_s else -step_s / 2):
                whole = (start_s, end_s) == (contact.start_s, contact.end_s) and contact.phases
                contacts.append(contact if whole else contact.cut(start_s, end_s, step_s / 2))
        ground = found.ground.take(np.clip(np.arange(self.count) + self.lead, 0, None))
        return Analysis(found.body, ground, tuple(contacts), self.skip)
