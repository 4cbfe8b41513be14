"""Studies a take's gait, from a skeleton or from markers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .actors import check_alone
from .analysis import Analysis, ground_notes
from .body.body import pose_limbs, track
from .body.clinical import NAMES, clinical_angles_rad, heading_and_rotation
from .character import Character
from .correct.settings import Settings
from .dynamics.loads import loads_steps
from .dynamics.masses import Physique
from .dynamics.trial import trial_loads_steps
from .errors import GaitRigError
from .findings import Study
from .gait.contacts import Contact
from .gait.events import find_events
from .gait.strides import find_strides
from .markers.fit import fit_figure_steps
from .markers.handedness import right_handed
from .markers.landmarks import Roles
from .markers.tracks import observe
from .markers.trial import Trial
from .motion import Motion
from .rotations import Array
from .steps import Steps, finish, part
from .stretch import Stretch

__all__ = ["Study", "study_motion", "study_motion_steps", "study_trial", "study_trial_steps"]

_DEFAULTS, _BARE, _ANYONE = Settings(), Character(), Physique()


def study_motion(
    motion: Motion,
    settings: Settings = _DEFAULTS,
    edits: Sequence[Contact] = (),
    *,
    character: Character = _BARE,
    physique: Physique | None = _ANYONE,
) -> Study:
    """Describe a skeleton's gait, from the contacts that `pipeline.analyse` finds. No `physique`, no loads."""
    check_alone(motion)
    return finish(study_motion_steps(motion, settings, edits, character=character, physique=physique))


def study_trial(trial: Trial, roles: Roles, *, physique: Physique | None = _ANYONE) -> Study:
    """Describe the gait of a marker trial, from its markers alone."""
    return finish(study_trial_steps(trial, roles, physique=physique))


def study_motion_steps(
    motion: Motion,
    settings: Settings = _DEFAULTS,
    edits: Sequence[Contact] = (),
    *,
    character: Character = _BARE,
    known: Analysis | None = None,
    physique: Physique | None = _ANYONE,
) -> Steps[Study]:
    """`known` is what `pipeline.analyse` gave for the same arguments, and saves working it out again."""
    stretch, step_s = Stretch.of(motion, settings, known.body.parts if known else character.parts), motion.frame_time_s
    found = yield from part(stretch.examine(edits, settings, character, known), 0.0, 0.5)
    world = pose_limbs(stretch.motion, found.body.parts)
    tracks, angles = track(stretch.motion, found.body, world), clinical_angles_rad(stretch.motion, found.body, world)
    yield 0.6
    events = find_events(tracks, found.contacts, found.ground)
    strides = find_strides(tracks, found.ground, found.contacts, events, angles)
    loads = (yield from part(loads_steps(stretch.motion, found, physique, events), 0.7, 0.95)) if physique else None

    loop_s = (stretch.skip * step_s, stretch.cycle.period * step_s) if stretch.cycle else None
    by_s, first_s = -stretch.lead * step_s, stretch.skip * step_s
    events = tuple(replace(event, time_s=event.time_s + by_s) for event in events)
    strides = tuple(stride.shifted(by_s) for stride in strides) if by_s else strides
    if loop_s:
        low_s, high_s = first_s - 1e-6, sum(loop_s) - 1e-6
        events = tuple(replace(one, time_s=max(one.time_s, first_s)) for one in events if low_s <= one.time_s < high_s)
        strides = tuple(
            one.shifted(max(first_s - one.start_s, 0.0)) for one in strides if low_s <= one.start_s < high_s
        )
    analysis, shown = stretch.in_take(found), stretch.shown
    angles = {name: values[shown] for name, values in angles.items()}
    notes = (*analysis.notes, *(["The take loops"] if loop_s and strides else []))
    tracks, loads = tracks.take(shown), loads and loads.take(shown if stretch.skip else slice(shown[0], shown[-1] + 1))
    return Study(tracks, analysis.ground, analysis.contacts, events, strides, angles, notes, loop_s, loads, physique)


def study_trial_steps(trial: Trial, roles: Roles, *, physique: Physique | None = _ANYONE) -> Steps[Study]:
    trial, mirrored = right_handed(trial, roles)
    found = observe(trial, roles)
    yield 0.1
    angles: dict[str, Array] = {}
    loads = None
    try:
        fit = yield from part(fit_figure_steps(trial, roles), 0.1, 0.9)
    except GaitRigError as error:  # the rest of a study needs no angles
        notes: tuple[str, ...] = (f"No joint angles: {error}",)
    else:
        angles = dict(fit.angles.values_rad)
        angles |= heading_and_rotation(angles["root_heading"] + angles["pelvis_rotation"], trial.frame_time_s)
        angles = {name: np.where(fit.seen, angles[name], np.nan) for name in NAMES}
        notes = tuple(note for note in fit.notes if "carriage" not in note)  # of the upper body, which is not described
        if physique:
            loads = yield from part(trial_loads_steps(fit, found, physique), 0.9, 1.0)
    strides = find_strides(found.tracks, found.ground, found.contacts, found.events, angles, found.seen)
    notes = (*ground_notes(found.ground, found.contacts), *found.notes, *notes, *mirrored)
    return Study(
        found.tracks, found.ground, found.contacts, found.events, strides, angles, notes, None, loads, physique
    )
