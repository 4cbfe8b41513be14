"""The whole job. A panel button, a script and the command line all call these."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from .analysis import Analysis, examine
from .body.mapping import map_body
from .body.parts import BodyMap
from .calibration import calibration_frames
from .correct.cycle import Cycle, find_cycle
from .correct.denoise import denoise
from .correct.layers import correct_steps
from .correct.quality import assess
from .correct.report import Report
from .correct.settings import Settings
from .errors import GaitRigError
from .gait.contacts import Contact, Phase
from .motion import Motion
from .rotations import Array, slerp
from .signals import ease, frames_in
from .steps import Steps, finish, part

__all__ = ["Analysis", "Result", "analyse", "analyse_steps", "fix", "fix_steps"]

_DEFAULTS = Settings()
_EASE_S = 0.3
_LEAST_FRAMES = 4


@dataclass(frozen=True, eq=False)
class Result:
    motion: Motion
    analysis: Analysis
    report: Report


def analyse(motion: Motion, settings: Settings = _DEFAULTS, edits: Sequence[Contact] = ()) -> Analysis:
    """Find the body, the ground and the contacts. The user's `edits` win over what is detected."""
    return finish(analyse_steps(motion, settings, edits))


def fix(motion: Motion, settings: Settings = _DEFAULTS, edits: Sequence[Contact] = ()) -> Result:
    """Return the motion with planted feet still and nothing below the ground, and the figures."""
    return finish(fix_steps(motion, settings, edits))


def analyse_steps(motion: Motion, settings: Settings = _DEFAULTS, edits: Sequence[Contact] = ()) -> Steps[Analysis]:
    stretch = _Stretch.of(motion, settings)
    return stretch.in_take((yield from stretch.examine(edits, settings)))


def fix_steps(
    motion: Motion, settings: Settings = _DEFAULTS, edits: Sequence[Contact] = (), known: Analysis | None = None
) -> Steps[Result]:
    """`known` is what `analyse` gave for the same arguments, and saves working it out again."""
    stretch = _Stretch.of(motion, settings)
    freedom = _freedom(motion.frames, motion.frame_time_s, settings.range_s)
    if known and len(stretch.frames) == motion.frames - stretch.skip:
        found = known.from_frame(stretch.skip, motion.frame_time_s)
    else:
        found = yield from part(stretch.examine(edits, settings), 0.0, 0.2)
    fixed = yield from part(correct_steps(stretch.motion, found, settings, freedom[stretch.frames]), 0.2, 0.9)
    if stretch.cycle:
        fixed = stretch.cycle.closed(stretch.motion, fixed, stretch.parts)
    share = np.where(freedom > 0, settings.strength, 0.0)
    fixed = _blend(motion, stretch.as_take(fixed, motion, settings.skip_frames is None and stretch.skip > 1), share)

    analysis, live = stretch.in_take(found), slice(stretch.skip, None)
    own = analysis.from_frame(stretch.skip, motion.frame_time_s)
    report = assess(motion.take(live), fixed.take(live), own.body, own.ground, own.contacts)
    return Result(fixed, analysis, report.shifted(stretch.skip))


@dataclass(frozen=True, eq=False)
class _Stretch:
    """The frames that are worked on: the take without its calibration pose, and with more laps if it is a cycle."""

    motion: Motion
    parts: BodyMap
    frames: Array  # for each of these frames, the take's own
    lead: int  # where the take's frame 0 falls among them
    skip: int
    count: int  # of the take's frames
    cycle: Cycle | None

    @classmethod
    def of(cls, take: Motion, settings: Settings) -> _Stretch:
        skip = calibration_frames(take) if settings.skip_frames is None else settings.skip_frames
        if skip >= take.frames:
            raise GaitRigError(f"skipping {skip} frames leaves none of its {take.frames}", "Skip fewer frames")
        motion = take.take(slice(skip, None))
        parts = map_body(motion)
        if settings.denoise:
            motion = denoise(motion)
        frames, margin = np.arange(motion.frames), 0
        if cycle := find_cycle(motion, parts, settings.cyclic):
            margin = cycle.margin
            frames = np.arange(-margin, motion.frames + margin)
            frames = np.where((frames < 0) | (frames >= motion.frames), frames % cycle.period, frames)
            motion = cycle.unrolled(motion, parts)
        elif motion.frames < _LEAST_FRAMES:  # a pose is a figure standing still
            frames = np.minimum(np.arange(_LEAST_FRAMES + frames_in(0.2, take.frame_time_s)), motion.frames - 1)
            motion = motion.take(frames)
        return cls(motion, parts, frames + skip, margin - skip, skip, take.frames, cycle)

    def examine(self, edits: Sequence[Contact], settings: Settings) -> Steps[Analysis]:
        step_s = self.motion.frame_time_s
        edits = [edit.shifted(-self.skip * step_s) for edit in edits]
        edits = self.cycle.repeated(edits, step_s) if self.cycle else edits
        return examine(self.motion, self.parts, edits, None)

    def as_take(self, fixed: Motion, take: Motion, blends: bool) -> Motion:
        """The take's own frames of `fixed`. A calibration pose that `blends` into the first of them moves with it."""
        fixed = fixed.take(np.maximum(np.arange(self.count), self.skip) + self.lead)
        fixed.rotations[: self.skip] = take.rotations[: self.skip]
        for joint, path in fixed.translations_m.items():
            was = take.translation_m(joint)
            path[: self.skip] = was[: self.skip] + blends * (path[self.skip] - was[self.skip])
        return fixed

    def in_take(self, found: Analysis) -> Analysis:
        """The analysis in the take's own time."""
        step_s = self.motion.frame_time_s
        first_s, last_s = self.skip * step_s, (self.count - 1) * step_s
        contacts = []
        for contact in (contact.shifted(-self.lead * step_s) for contact in found.contacts):
            start_s, end_s = max(contact.start_s, first_s), min(contact.end_s, last_s)
            if end_s - start_s > (step_s / 2 if self.cycle else -step_s / 2):
                later = [phase for phase in contact.phases if start_s + step_s / 2 < phase.start_s <= end_s]
                phases = (Phase(replace(contact, pivot=None).pivot_at(start_s), start_s), *later)
                contacts.append(replace(contact, start_s=start_s, end_s=end_s, phases=phases))
        ground = found.ground.take(np.clip(np.arange(self.count) + self.lead, 0, None))
        return Analysis(found.body, ground, tuple(contacts), self.skip)


def _freedom(frames: int, step_s: float, range_s: tuple[float, float] | None) -> Array:
    """For each frame, from 0 outside the range to 1 well inside it."""
    if range_s is None:
        return np.ones(frames)
    times, (start_s, end_s) = np.arange(frames) * step_s, range_s
    if start_s >= times[-1] or end_s <= 0:
        raise GaitRigError("the frame range lies outside the take", "Choose frames that the take has")
    ramp_s = min(_EASE_S, (end_s - start_s) / 3)
    since = times - start_s if start_s > step_s / 2 else np.inf
    until = end_s - times if end_s < times[-1] - step_s / 2 else np.inf
    return ease((np.minimum(since, until) - 1e-9) / ramp_s) * np.ones(frames)


def _blend(before: Motion, after: Motion, share: Array) -> Motion:
    """Frames with no share, and joints that were not changed, stay identical to the last bit."""
    rotations, changed = before.rotations.copy(), np.flatnonzero(share > 0)
    for joint in np.flatnonzero((before.rotations[changed] != after.rotations[changed]).any((0, 2))):
        rotations[changed, joint] = slerp(rotations[changed, joint], after.rotations[changed, joint], share[changed])
    paths = dict(before.translations_m)
    for joint, path in after.translations_m.items():
        if (gap := (path - before.translation_m(joint)) * share[:, None]).any():
            paths[joint] = before.translation_m(joint) + gap
    return replace(before, rotations=rotations, translations_m=paths)
