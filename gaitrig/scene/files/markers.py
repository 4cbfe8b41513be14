"""A lab's marker trials as new figures."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import bpy

from ...core.character import Placement
from ...core.correct.settings import Settings
from ...core.errors import GaitRigError
from ...core.formats.markers import FittedTrial, fit_trial_steps, read_trials
from ...core.markers.subjects import name_of
from ...core.markers.trial import Trial, held, is_seen
from ...core.maths.progress import Steps, part
from ...core.onto_figure import fix_figure_steps
from .. import compat
from ..animation import timing
from ..animation.timing import Span
from ..figure.originals import Landed
from ..outcome import Outcome, unplanted
from ..targets.tracks import Track, action_of
from .importing import Placing, Prepared, add_all

_MARKER_RADIUS_M = 0.009


def import_trials(
    context: Any, paths: Sequence[Path], placing: Placing, overruled: Mapping[str, Any], *, plant: bool, show: bool
) -> Steps[Outcome]:
    """Import each subject that can be fitted. `overruled` goes to `read_trials`. The first may set the rate."""
    if not paths:
        raise GaitRigError("no file is chosen", "Choose a C3D or TRC file")
    ready: list[Prepared] = []
    trials, errors, warnings = [], list[GaitRigError](), []
    step_s = timing.frame_time_s(context.scene)
    for path, name, found, (start, middle, stop) in _subjects(paths, overruled, errors):
        try:
            read = yield from part(fit_trial_steps(found, overruled.get("given"), path), start, middle)
            if placing.use_file_rate and not ready:
                step_s = read.angles.frame_time_s
            own = read.resampled(timing.as_in_file(step_s, read.angles.frame_time_s))
            landed = yield from part(_land(own, plant), middle, stop)
        except GaitRigError as error:
            error.place = error.place or name.removeprefix(path.stem).strip()
            errors.append(error.within(str(path)))
            continue
        notes = list(read.trial.notes)
        if own.angles.frames != read.angles.frames:
            notes.append(f"Resampled from {1 / read.angles.frame_time_s:.4g} to {1 / step_s:.4g} frames a second.")
        ready.append(Prepared(name, read.as_take(), landed.motion, None, 0.0, tuple(notes), landed, path=path))
        trials.append(own.trial)
        warnings += [f"{path.name}: {warning}" for warning in (*read.trial.warnings, *unplanted(landed.analysis))]
    if not ready:
        raise errors[0]
    for owner, trial in zip(add_all(context, ready, placing), trials):
        if show:
            _add_markers(context, owner, trial, Span(placing.first_frame, trial.frames, trial.frame_time_s))
    said = [" ".join([f"Imported {one.name}, {one.motion.frames} frames.", *one.notes]) for one in ready]
    return Outcome("\n".join(said), (*warnings, *map(str, errors)))


def _subjects(
    paths: Sequence[Path], overruled: Mapping[str, Any], errors: list[GaitRigError]
) -> Iterator[tuple[Path, str, Trial, list[float]]]:
    """Each with its name and its shares of the progress. A file that cannot be read adds to `errors`."""
    for number, path in enumerate(paths):
        try:
            trials = read_trials(path, **overruled)
        except GaitRigError as error:
            errors.append(error)
            continue
        for index, trial in enumerate(trials):
            name = f"{path.stem} {name_of(trial.subject)}" if len(trials) > 1 else path.stem
            yield path, name, trial, [(number + (index + share) / len(trials)) / len(paths) for share in (0, 0.6, 0.95)]


def _land(own: FittedTrial, plant: bool) -> Steps[Landed]:
    settings = Settings(skip_frames=0, cyclic=False, strength=float(plant))
    fitted = yield from fix_figure_steps(own.figure, own.angles, settings, own.edits)
    return Landed.of(fitted, settings, Placement(), "")


def _add_markers(context: Any, owner: Any, trial: Trial, span: Span) -> None:
    """Empties that go with the figure, in a collection of their own. One shrinks to nothing while it is unseen."""
    collection, metres = bpy.data.collections.new(compat.fitted(f"{owner.name} Markers")), timing.unit_m(context.scene)
    owner.users_collection[0].children.link(collection)
    for label, path_m in zip(trial.labels, trial.positions_m.swapaxes(0, 1)):
        if not (seen := is_seen(path_m)).any():
            continue
        marker = bpy.data.objects.new(compat.fitted(label), None)
        marker.empty_display_type, marker.empty_display_size = "SPHERE", _MARKER_RADIUS_M / metres
        marker.parent, marker.show_in_front = owner, True
        collection.objects.link(marker)
        tracks = [Track.of(marker, "location", held(path_m) / metres)]
        if not seen.all():
            tracks.append(Track.of(marker, "scale", seen[:, None] * (1.0, 1.0, 1.0)))
        compat.assign(marker, *action_of(tracks, f"{owner.name} {label}", marker, span.frames))
