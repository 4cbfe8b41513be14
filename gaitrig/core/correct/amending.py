"""A few edited contacts in a long take: each is solved over its own stretch, on top of the fix without edits.

So an edit moves nothing far from it, and with that first fix kept, the next edit costs only its stretch. The result
depends on the take and the edits alone, never on the order in which they were made.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ..anim.kinematics import pose
from ..anim.motion import Motion
from ..body.body import Body, track
from ..body.parts import upper_joints
from ..character import Character
from ..gait.analysis import Analysis
from ..gait.contacts import Contact, feet_down, merge, of_feet
from ..gait.ground import floor_under, wander_m
from ..gait.refine import with_phases
from ..maths.progress import Steps, part
from ..maths.rotations import Array, norm
from ..maths.signals import ease, frames_in
from .blending import blend
from .global_fit import strays_m
from .methods import Correction, plant_steps
from .settings import Settings
from .solve import coarse_frames
from .working_range import WorkingRange

if TYPE_CHECKING:
    from .physics.laws import Demands

LONG_S = 20.0  # a shorter take is quick to solve whole, and has so few contacts that each bears on its path
_MOST_EDITED = 0.2  # of the take's length
_SETTLES_S, _SLOW_S = 2.0, 5.0  # how far from an edit its effect is gone: the first try, and the second
_SEAM_S = 0.5  # over which a stretch then passes into the rest
_MARGIN_S = 2.0  # solved beyond that and dropped, since a solve's ends are loose
_SEAM_M = 0.003  # the most by which the two may differ in a seam
_STRAYS_M = 0.01

_Group = tuple[tuple[Contact, ...], tuple[float, float]]  # edits, and the times between which they have an effect


def is_local(motion: Motion, settings: Settings, character: Character, edits: Sequence[Contact]) -> bool:
    """Whether nothing that was asked for makes an edit bear on the whole take."""
    is_whole = settings.balance or settings.physics or settings.range_s or settings.recovers_root
    placed = character.surface or character.joints or any(one.target_m is not None or one.object_name for one in edits)
    edited_s = sum(one.end_s - one.start_s for one in edits)
    return (
        settings.level == "smooth"
        and not (is_whole or placed)
        and motion.duration_s > max(LONG_S, edited_s / _MOST_EDITED)
    )


def has_local_ground(found: Analysis) -> bool:
    """Steps are known only by the contacts on them."""
    return not found.ground.uneven and any(one.mode == "plant" and one.kind == "foot" for one in found.contacts)


@dataclass(frozen=True, eq=False)
class Planted:
    """A take once its working range is solved."""

    given: Motion
    take: Motion  # with its travel as `Settings.root` has it
    work: WorkingRange
    job: Correction
    motion: Motion  # of the working range
    physics: Demands | None = None


@dataclass(frozen=True, eq=False)
class _Patch:
    frames: slice
    motion: Motion
    edits: tuple[Contact, ...]  # with their phases


@dataclass(eq=False)
class Draft:
    """Keeps the fix without edits from one `fix_steps` to the next, and the stretches last solved on top of it."""

    base: Planted | None = None
    _givens: tuple[Any, ...] = ()
    _patches: dict[_Group, _Patch | None] = field(default_factory=dict)

    def is_of(self, motion: Motion, settings: Settings, character: Character) -> bool:
        return bool(self.base) and _same(self._givens, self._key(motion, settings, character))

    def keep(self, base: Planted, motion: Motion, settings: Settings, character: Character) -> None:
        self.base, self._patches = base, {}
        self._givens = self._key(motion, settings, character)

    def clear(self) -> None:
        self.base, self._givens, self._patches = None, (), {}

    def _key(self, motion: Motion, settings: Settings, character: Character) -> tuple[Any, ...]:
        # Strength is applied after the solve, except to the levelling of a tilted world.
        is_levelled = self.base and self.base.work.up is not None
        return settings if is_levelled else replace(settings, strength=float(settings.strength > 0)), character, motion

    def amended_steps(self, edits: Sequence[Contact], settings: Settings) -> Steps[Planted | None]:
        """None if some edit's effect does not stay in a stretch."""
        assert self.base
        base, job = self.base, replace(self.base.job, settings=settings)
        edits = [one for one in base.work.own_edits(edits) if one.end_s >= 0 and one.start_s <= base.motion.duration_s]
        if not edits:
            return replace(base, job=job)
        if not (has_local_ground(job.found) and len(job.path.shift_m)):
            return None
        if (patches := (yield from self._patches_steps(base, edits))) is None:
            return None
        phased = [one for patch in patches for one in patch.edits]
        found = replace(job.found, contacts=merge(job.found.contacts, phased, base.motion.frame_time_s))
        return replace(base, job=_with_contacts(base, job, found), motion=_patched(base.motion, patches))

    def _patches_steps(self, base: Planted, edits: Sequence[Contact]) -> Steps[list[_Patch] | None]:
        """Edits that need the longer stretch may then meet their neighbours', so all are grouped anew."""
        known, self._patches = self._patches, {}
        settles_s = dict.fromkeys(edits, _SETTLES_S)
        while True:
            groups, patches = _groups(edits, base.job.found.contacts, settles_s, base.motion.frame_time_s), []
            for group in groups:
                if group not in known:
                    done = len(self._patches) / (len(self._patches) + len(edits))
                    known[group] = yield from part(_patch_steps(base, *group), done, done)
                self._patches[group] = patch = known[group]
                if not patch:
                    break
                patches.append(patch)
            else:
                return patches
            unsettled, _ = group
            if all(settles_s[one] == _SLOW_S for one in unsettled):
                return None
            settles_s |= dict.fromkeys(unsettled, _SLOW_S)


def _same(one: Any, other: Any) -> bool:
    if one is other or type(one) is not type(other):
        return one is other
    if isinstance(one, np.ndarray):
        return np.array_equal(one, other)
    if is_dataclass(one):
        return all(_same(getattr(one, own.name), getattr(other, own.name)) for own in fields(one))
    if isinstance(one, dict):
        return one.keys() == other.keys() and all(_same(own, other[key]) for key, own in one.items())
    if isinstance(one, tuple | list):
        return len(one) == len(other) and all(map(_same, one, other))
    return bool(one == other)


def _widened(span_s: tuple[float, float], contacts: Sequence[Contact], by_s: float) -> tuple[float, float]:
    """A site is held in one place throughout a contact, so a change reaches to both ends of each that it meets."""
    met = [one for one in contacts if one.start_s <= span_s[1] and span_s[0] <= one.end_s]
    times_s = [*span_s, *(one.start_s for one in met), *(one.end_s for one in met)]
    return min(times_s) - by_s, max(times_s) + by_s


def _groups(
    edits: Sequence[Contact], contacts: Sequence[Contact], settles_s: Mapping[Contact, float], step_s: float
) -> list[_Group]:
    """The edits whose stretches meet, each group in the order given."""
    reaches_s = {one: _widened((one.start_s, one.end_s), contacts, settles_s[one] + _SEAM_S) for one in edits}
    spans_s: list[tuple[float, float]] = []
    for start_s, end_s in sorted(reaches_s.values()):
        if spans_s and start_s <= spans_s[-1][1] + 2 * step_s:
            spans_s[-1] = spans_s[-1][0], max(spans_s[-1][1], end_s)
        else:
            spans_s.append((start_s, end_s))
    return [(tuple(one for one in edits if span[0] < one.start_s < span[1]), span) for span in spans_s]


def _with_contacts(base: Planted, job: Correction, found: Analysis) -> Correction:
    if not job.goals:
        return replace(base.work.correction(found, job.settings, job.character, ()), path=job.path)
    contacts = [one for one in found.contacts if job.goals.counts(one)]
    return replace(job, found=found, goals=replace(job.goals, contacts=contacts))


def _patch_steps(base: Planted, edits: tuple[Contact, ...], reach_s: tuple[float, float]) -> Steps[_Patch | None]:
    motion, found = base.work.motion, base.job.found
    step_s, count, every = motion.frame_time_s, motion.frames, coarse_frames(motion.frame_time_s)
    drops_m = found.ground.drops_m
    if drops_m is not None and any(drops_m[one.frames(step_s, count)].any() for one in edits):
        return None  # the ground was taken to end there
    job = _with_contacts(base, base.job, replace(found, contacts=merge(found.contacts, edits, step_s)))
    start_s, end_s = reach_s
    kept = slice(min(max(0, round(start_s / step_s)), count - 1), min(max(round(end_s / step_s) + 1, 1), count))
    start_s, end_s = _widened((kept.start * step_s, kept.stop * step_s), found.contacts, _MARGIN_S)
    # The coarse solve has the nodes that it had in the whole take.
    solved = slice(max(0, round(start_s / step_s)) // every * every, min(round(end_s / step_s), count))
    given, own = motion.take(solved), job.take(solved, step_s)
    if not _keeps_path(given, base.job.take(solved, step_s), own):
        return None
    planted, _ = yield from plant_steps(given, own)
    was, now = base.motion.take(kept), planted.take(slice(kept.start - solved.start, kept.stop - solved.start))
    at = np.arange(kept.start, kept.stop)
    inside = np.minimum(at - kept.start + count * (kept.start == 0), kept.stop - 1 - at + count * (kept.stop == count))
    shares = ease(inside / frames_in(_SEAM_S, step_s))
    if _gap_m(was, now, found.body, np.flatnonzero(shares < 1)) >= _SEAM_M * found.body.size:
        return None
    return _Patch(kept, blend(was, now, shares), _phased(edits, given, own.found, solved.start * step_s))


def _keeps_path(motion: Motion, before: Correction, after: Correction) -> bool:
    """A path follows feet that slip far, so an edit of such a foot moves all that comes after it."""
    found, path = before.found, before.path
    if before.settings.keep_path or found.ground.in_place:
        return True
    tracks = track(motion, found.body, hands=False)
    strays = []
    for held in (before.plants(motion), after.plants(motion)):
        floor = floor_under(tracks, found.ground, held.touching)
        strays.append(strays_m(tracks, floor, held, path.shift_m[:, :2] + path.drift_m))
    return bool(norm(strays[1] - strays[0]).max() < _STRAYS_M * found.body.size)


def _gap_m(was: Motion, now: Motion, body: Body, frames: Array) -> float:
    parts = body.parts
    joints = [parts.pelvis, *upper_joints(parts).values()]
    joints += [joint for leg in parts.legs for joint in (leg.ankle, leg.ball) if joint is not None]
    old, new = (pose(one.take(frames), joints).positions_m for one in (was, now))
    return max(float(norm(new[joint] - old[joint]).max(initial=0.0)) for joint in joints)


def _phased(edits: Sequence[Contact], motion: Motion, found: Analysis, first_s: float) -> tuple[Contact, ...]:
    """`motion` and `found` begin at `first_s`."""
    tracks = track(motion, found.body, hands=False)
    touching = feet_down(found.contacts, tracks)
    floor = floor_under(tracks, found.ground, touching)
    feet = of_feet(edits)
    own = with_phases([one.shifted(-first_s) for one in feet], tracks, floor, wander_m(tracks, floor, touching))
    phases = {edit: one.shifted(first_s).phases for edit, one in zip(feet, own)}
    return tuple(replace(one, phases=phases.get(one, one.phases)) for one in edits)


def _patched(motion: Motion, patches: Sequence[_Patch]) -> Motion:
    rotations, paths_m = motion.rotations.copy("K"), {}
    for joint in {*motion.translations_m, *(joint for one in patches for joint in one.motion.translations_m)}:
        paths_m[joint] = motion.translation_m(joint).copy()
    for patch in patches:
        rotations[patch.frames] = patch.motion.rotations
        for joint, path_m in paths_m.items():
            path_m[patch.frames] = patch.motion.translation_m(joint)
    return replace(motion, rotations=rotations, translations_m=paths_m)
