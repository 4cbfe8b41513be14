"""Studies a take's gait, from a skeleton or from markers."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from .anim.motion import Motion
from .body.actors import check_alone
from .body.body import pose_limbs, track
from .body.clinical import NAMES, clinical_angles_rad, heading_and_rotation
from .body.parts import FEET, SIDES
from .body.tracks import Tracks
from .character import Character
from .correct.settings import Settings
from .correct.working_range import WorkingRange
from .dynamics.loads import Loads, loads_steps, of_stride, of_take
from .dynamics.masses import Physique
from .errors import GaitRigError, is_count, is_finite
from .gait.analysis import Analysis, ground_notes
from .gait.animal_gait import AnimalGait, find_animal_gait, may_be_one_stride
from .gait.contacts import Contact, is_plain, of_ground
from .gait.events import Event, find_events, loaded
from .gait.ground import Ground
from .gait.one_stride import in_lap, is_one_cycle, period_frames, unrolled
from .gait.strides import Stride, Summary, find_strides, summarise
from .markers.fit import fit_figure_steps, trial_loads_steps
from .markers.heels import with_heels
from .markers.landmarks import Roles
from .markers.observe import Observed, observe
from .markers.roles import right_handed
from .markers.trial import Trial
from .maths.progress import Steps, finish, part
from .maths.rotations import Array
from .ordinary import Ordinary

_JSON_VERSION = 1
__all__ = ["Study", "study_motion", "study_motion_steps", "study_trial", "study_trial_steps"]
_HYPEREXTENDED_DEG = 10.0  # more than an angle's offset, with no static trial, explains
_LOOPS, _ONE_STRIDE = "The take loops", "The take is one stride, and is read as a loop"
_LAPS = 4  # of a trial of one stride: one before it, and two for its strides to end in
_DEFAULTS, _BARE, _ANYONE = Settings(), Character(), Physique()


@dataclass(frozen=True, eq=False)
class Study:
    """Times and frames count from the first stored frame. Frames of a calibration pose show the first real one."""

    tracks: Tracks
    ground: Ground
    contacts: tuple[Contact, ...]  # a foot's lasts from its strike to its off
    events: tuple[Event, ...]
    strides: tuple[Stride, ...]
    angles_rad: Mapping[str, Array]  # by the figure's names, each (frames,), NaN where unknown; may be empty
    notes: tuple[str, ...]
    # In a take that loops, the last stride of each foot ends in the next lap, after the last frame.
    loop_s: tuple[float, float] | None = None  # where a lap starts, and how long it lasts
    loads: Loads | None = None  # NaN where unknown
    physique: Physique | None = None  # as it was given
    animal: AnimalGait | None = None  # an animal's strides are here, and it has no angles or loads

    @cached_property
    def summary(self) -> Summary:
        return summarise(self.strides)

    @cached_property
    def dynamics(self) -> dict[str, Any] | None:
        return of_take(self.loads, self.physique, self.tracks.frame_time_s) if self.loads and self.physique else None

    def stride_dict(self, stride: Stride) -> dict[str, Any]:
        return stride.as_dict() | of_stride(self.loads, stride, self.tracks.frame_time_s, self.loop_s)

    @cached_property
    def _by_side(self) -> list[tuple[list[Stride], list[Event]]]:
        """Each foot's strides, and its strikes and offs."""
        ends = [event for event in self.events if event.kind in ("strike", "off")]
        return [
            ([one for one in self.strides if one.side == side], [one for one in ends if one.side == side])
            for side in (0, 1)
        ]

    def phase_at(self, side: int, time_s: float) -> str | None:
        """The gait phase of one leg: `side` is 0 for left or 1 for right, and `time_s` is from the first frame.

        Outside a stride it is "stance" or "swing", or None where even that is unknown. An animal has only those,
        and its further legs count on, from front to back.
        """
        if not is_count(side) or side >= len(self.tracks.sites):
            more = f", or up to {len(self.tracks.sites) - 1} for the legs behind" * (len(self.tracks.sites) > 2)
            raise GaitRigError(f"there is no side {side!r}", f"Give 0 for left or 1 for right{more}")
        if not is_finite(time_s):
            raise GaitRigError(f"the time is {time_s!r}", "Give it in seconds")
        if self.animal:
            return self.animal.phase_at(side, time_s)
        laps_s = [time_s]
        if self.loop_s:
            first_s, lap_s = self.loop_s
            laps_s = [first_s + (time_s - first_s) % lap_s + lap * lap_s for lap in (0, 1)]
        own, ends = self._by_side[side]
        for at_s in laps_s:
            begun = bisect_right(own, at_s, key=lambda stride: stride.start_s)
            if begun and at_s < own[begun - 1].end_s:
                return next(phase.name for phase in own[begun - 1].phases if at_s < phase.end_s)
        half_s = self.tracks.frame_time_s / 2
        if not -half_s <= time_s < self.tracks.frames * self.tracks.frame_time_s:
            return None
        if passed := bisect_right(ends, time_s, key=lambda event: event.time_s):
            return "stance" if ends[passed - 1].kind == "strike" else "swing"
        if ends:
            return "swing" if ends[0].kind == "strike" else "stance"
        rests = (one for one in of_ground(self.contacts) if one.effector == FEET[side] and one.mode != "suppressed")
        return "stance" if any(one.start_s - half_s <= time_s <= one.end_s + half_s for one in rests) else None

    def as_dict(self) -> dict[str, Any]:
        """Plain values, as `gaitrig analyze --json` writes them. Keys name their units, and the unknown is None."""
        return {
            "version": _JSON_VERSION,
            "frames": self.tracks.frames,
            "frame_time_s": self.tracks.frame_time_s,
            "notes": list(self.notes),
            "events": [
                {"side": SIDES[one.side], "event": one.kind, "time_s": one.time_s, "confidence": one.confidence}
                for one in self.events
                if not self.animal
            ],
            "strides": [self.stride_dict(stride) for stride in self.strides],
            **contacts_as_dict(one for one in self.contacts if one.mode != "suppressed"),
            "summary": self.summary.as_dict(),
            "dynamics": self.dynamics,
            **(self.animal.as_dict() if self.animal else {}),
        }

    def lines(self) -> list[str]:
        """The table of mean metrics that `gaitrig analyze` prints, a string for each line."""
        if self.animal:
            return self.animal.lines()
        landed = sorted(event.side for event in self.events if event.kind == "strike")
        if landed == [0, 1] and not self.strides and any(event.kind == "off" for event in self.events):
            return ["No strides: neither foot lands twice."]
        return self.summary.lines()


def contacts_as_dict(contacts: Iterable[Contact], *, with_origin: bool = False) -> dict[str, list[dict[str, Any]]]:
    """Programs take every one of `contacts` for a foot or a hand on the ground, so the others have their own list."""
    lists: dict[str, list[dict[str, Any]]] = {"contacts": [], "other_contacts": []}
    for one in contacts:
        row = _contact_as_dict(one) | ({"origin": one.origin} if with_origin else {})
        lists["contacts" if is_plain(one) else "other_contacts"].append(row)
    return lists


def _contact_as_dict(contact: Contact) -> dict[str, Any]:
    side, _, limb = contact.effector.rpartition("_")
    return {
        "side": side or None,
        "limb": limb,
        "support": contact.support,
        "object": contact.object_name if contact.support == "object" else None,
        "start_s": contact.start_s,
        "end_s": contact.end_s,
        "mode": contact.mode,
        "confidence": contact.confidence,
        "pivots": [{"pivot": phase.pivot, "start_s": phase.start_s} for phase in contact.phases],
    }


def _knee_notes(angles_rad: Mapping[str, Array], strides: Sequence[Stride], step_s: float) -> list[str]:
    """The table of means has only each knee's deepest bend."""
    notes = []
    for side, name in enumerate(SIDES if angles_rad else ()):
        own = [one for one in strides if one.side == side and one.kind != "other"]
        stances = [slice(round(one.start_s / step_s), round(one.off_s / step_s)) for one in own]
        least_rad = [np.fmin.reduce(angles_rad[f"{name}_knee_flexion"][one], initial=0.0) for one in stances]
        if least_rad and (beyond_deg := -np.degrees(np.median(least_rad))) > _HYPEREXTENDED_DEG:
            notes.append(f"The {name} knee hyperextends by {beyond_deg:.0f} degrees in a typical stance")
    return notes


def study_motion(
    motion: Motion,
    settings: Settings = _DEFAULTS,
    edits: Sequence[Contact] = (),
    *,
    character: Character = _BARE,
    physique: Physique | None = _ANYONE,
) -> Study:
    """The events, strides, joint angles and loads of a skeleton's gait, from the contacts of `pipeline.analyse`.

    `motion` is one person or animal in metres, Z up, with rotations (frames, joints, 4) as `wxyz`, as `read_bvh` gives.
    `settings` and `edits` are those of `pipeline.analyse`; an edit is timed in seconds from the first frame.
    `character` gives what is already known of the body, such as its bone map. `physique` gives its mass in kilograms
    and its sex; with None, the loads are left out. Raises `GaitRigError` for a take that cannot be studied.
    """
    check_alone(motion)
    own = Ordinary.of(motion, character, settings.skip_frames)
    return finish(study_motion_steps(own.motion, settings, edits, character=own.character, physique=physique))


def study_trial(trial: Trial, roles: Roles, *, physique: Physique | None = _ANYONE) -> Study:
    """As `study_motion`, from a lab's markers alone.

    `trial` is from `read_markers`: positions (frames, markers, 3) in metres, Z up, with NaN in gaps. `roles` is from
    `find_roles`: each role, such as "left_heel", with its labels, best first. Where too few markers fit a figure, the
    study has no joint angles or loads, and a note says why.
    """
    return finish(study_trial_steps(trial, roles, physique=physique))


def study_motion_steps(
    motion: Motion,
    settings: Settings = _DEFAULTS,
    edits: Sequence[Contact] = (),
    *,
    character: Character = _BARE,
    physique: Physique | None = _ANYONE,
) -> Steps[Study]:
    study = yield from part(_of_motion(motion, settings, edits, character, physique), 0.0, 0.95)
    if len(study.strides) > 1 or (study.animal and study.animal.strides) or study.loop_s or settings.cyclic is not None:
        return study
    moves = np.flatnonzero((study.tracks.soles_m != study.tracks.soles_m[0]).any((1, 2, 3)))  # after a calibration pose
    comes_round = may_be_one_stride if study.animal else period_frames
    if len(moves) and comes_round(study.tracks.take(np.arange(moves[0] - 1, motion.frames))):
        lap = yield from part(_of_motion(motion, replace(settings, cyclic=True), edits, character, physique), 0.95, 1)
        if lap.animal.is_one_stride if lap.animal else is_one_cycle(lap.strides):
            return replace(lap, notes=tuple(_ONE_STRIDE if note == _LOOPS else note for note in lap.notes))
    return study


def _of_motion(
    motion: Motion,
    settings: Settings,
    edits: Sequence[Contact],
    character: Character,
    physique: Physique | None,
) -> Steps[Study]:
    stretch, step_s = WorkingRange.of(motion, settings, character.parts), motion.frame_time_s
    found = yield from part(stretch.examine(edits, settings, character), 0.0, 0.5)
    if found.body.parts.is_animal:
        return _of_animal(stretch, found)
    world = pose_limbs(stretch.motion, found.body.parts)
    tracks, angles = track(stretch.motion, found.body, world), clinical_angles_rad(stretch.motion, found.body, world)
    yield 0.6
    events = find_events(tracks, of_ground(found.contacts), found.ground)
    strides = find_strides(tracks, found.ground, of_ground(found.contacts), events, angles)
    loads = (yield from part(loads_steps(stretch.motion, found, physique, events), 0.7, 0.95)) if physique else None
    stances = loaded(found.contacts, events, step_s)

    loop_s = (stretch.skip * step_s, stretch.cycle.period * step_s) if stretch.cycle else None
    by_s = -stretch.lead * step_s
    events = tuple(replace(event, time_s=event.time_s + by_s) for event in events)
    strides = tuple(stride.shifted(by_s) for stride in strides) if by_s else strides
    if loop_s:
        events, strides = in_lap(events, strides, *loop_s)
    analysis, shown = stretch.in_take(replace(found, contacts=stances)), stretch.shown
    angles = {name: values[shown] for name, values in angles.items()}
    notes = (
        *analysis.notes,
        *([_LOOPS] if loop_s and strides else []),
        *_knee_notes(angles, strides, step_s),
    )
    tracks, loads = tracks.take(shown), loads and loads.take(shown if stretch.skip else slice(shown[0], shown[-1] + 1))
    return Study(tracks, analysis.ground, analysis.contacts, events, strides, angles, notes, loop_s, loads, physique)


def _of_animal(stretch: WorkingRange, found: Analysis) -> Study:
    tracks, step_s, own = track(stretch.motion, found.body), stretch.motion.frame_time_s, stretch.in_take(found)
    loop_s = (stretch.skip * step_s, stretch.cycle.period * step_s) if stretch.cycle else None
    gait = find_animal_gait(tracks, found.ground, found.contacts, -stretch.lead * step_s, loop_s)
    notes = (*own.notes, *[_LOOPS] * bool(loop_s and gait.strides))
    return Study(tracks.take(stretch.shown), own.ground, own.contacts, gait.events, (), {}, notes, loop_s, animal=gait)


def study_trial_steps(trial: Trial, roles: Roles, *, physique: Physique | None = _ANYONE) -> Steps[Study]:
    trial, roles, virtual = with_heels(trial, roles)
    trial, mirrored = right_handed(trial, roles)
    found = observe(trial, roles)
    yield 0.1
    angles: dict[str, Array] = {}
    loads = None
    if found.jumps.any():
        trial = replace(trial, positions_m=np.where(found.jumps[:, None, None], np.nan, trial.positions_m))
    try:
        fit = yield from part(fit_figure_steps(trial, roles), 0.1, 0.9)
    except GaitRigError as error:  # the rest of a study needs no angles
        notes: tuple[str, ...] = (f"No joint angles: {error}",)
    else:
        angles = dict(fit.angles.values_rad)
        angles |= heading_and_rotation(angles["root_heading"] + angles["pelvis_rotation"], trial.frame_time_s)
        angles = {name: np.where(fit.seen, angles[name], np.nan) for name in NAMES}
        if not fit.shows_tilt:
            angles["pelvis_tilt"] = np.full(trial.frames, np.nan)
        notes = fit.leg_notes  # a study does not describe the upper body
        if physique:
            loads = yield from part(trial_loads_steps(fit, found, physique), 0.9, 1.0)
    strides = find_strides(found.tracks, found.ground, found.contacts, found.events, angles, found.seen)
    events, loop_s = found.events, None
    if len(strides) < 2 and (lap := _as_loop(trial, roles, found, angles)):
        (events, strides, loop_s), notes = lap, (*notes, _ONE_STRIDE)
    notes = (*ground_notes(found.ground, found.contacts), *virtual, *found.notes, *notes)
    notes += (*_knee_notes(angles, strides, trial.frame_time_s), *mirrored)
    stances = loaded(found.contacts, events, trial.frame_time_s)
    return Study(found.tracks, found.ground, stances, events, strides, angles, notes, loop_s, loads, physique)


def _as_loop(
    trial: Trial, roles: Roles, found: Observed, angles_rad: Mapping[str, Array]
) -> tuple[tuple[Event, ...], tuple[Stride, ...], tuple[float, float]] | None:
    """The events, strides and lap of a trial that was cut to one stride, as labs often keep them."""
    if not found.seen.all() or not (period := period_frames(found.tracks)):
        return None
    long = observe(replace(trial, positions_m=unrolled(trial.positions_m, found.tracks.pelvis_m, period, _LAPS)), roles)
    angles = {name: np.tile(values[:period], _LAPS) for name, values in angles_rad.items()}
    strides = find_strides(long.tracks, long.ground, long.contacts, long.events, angles, long.seen)
    lap_s = period * trial.frame_time_s
    events = [replace(one, time_s=one.time_s - lap_s) for one in long.events]
    own = in_lap(events, [one.shifted(-lap_s) for one in strides], 0.0, lap_s)
    return (*own, (0.0, lap_s)) if is_one_cycle(own[1]) else None
