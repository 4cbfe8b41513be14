"""Reading a marker file: as trials, or as a take of the anatomical figure."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from ..errors import FormatError, GaitRigError
from ..figure.figure import Angles, Figure
from ..gait.contacts import Contact
from ..markers.fit import fit_figure_steps
from ..markers.heels import with_heels
from ..markers.landmarks import Roles
from ..markers.observe import swings
from ..markers.roles import Given, as_labels, find_roles
from ..markers.subjects import name_of, subjects, unique
from ..markers.trial import Trial
from ..maths.progress import Steps, finish
from ..maths.rotations import Array
from ..maths.signals import frames_in, runs
from .files import StrPath
from .marker_points import EXPORT_AGAIN, MAX_BYTES, Points, infer_unit_and_up
from .reading import SPLIT, check_unit, reading
from .table import format_of
from .take import Layout, ReadOptions, Take, check_rate, checked_up, to_z_up
from .text import encoding_notes

_LARGEST = 1e9
_OUTPUT = re.compile(r"(?i)(angles?|forces?|moments?|powers?|grf|cent(re|er)ofmass(floor)?)(?-i:V|_?\d*)$")
_LONG_GAP_S = 0.2


def read_markers(
    path: StrPath,
    *,
    unit_m: float | None = None,
    up: str | None = None,
    given: Given | None = None,
    encoding: str | None = None,
    subject: str | None = None,
    fps: float | None = None,
) -> Trial:
    """Read a trial into metres with Z up. What is not given is inferred; `given` is as for `find_roles`."""
    first, *others = read_trials(path, unit_m=unit_m, up=up, given=given, encoding=encoding, subject=subject, fps=fps)
    if not others:
        return first
    names = [repr(name_of(trial.subject)) for trial in (first, *others)]
    warning = f"The file holds {len(names)} subjects ({', '.join(names)}); {names[0]} is the most complete and is used."
    return replace(first, warnings=(f"{warning} Choose another with --actor.", *first.warnings))


def read_trials(
    path: StrPath,
    *,
    unit_m: float | None = None,
    up: str | None = None,
    given: Given | None = None,
    encoding: str | None = None,
    subject: str | None = None,
    fps: float | None = None,
) -> list[Trial]:
    """One for each subject, the most complete first. `subject`, or a label that is given with its prefix, picks one."""
    with reading(path):
        check_unit(unit_m)
        up = None if up is None else checked_up(up)
        check_rate(fps)
        points = _parse(Path(path), encoding)
        points = replace(points, rate_hz=fps or points.rate_hz)
        trials = _interpret(points, unit_m, up, given, subject)
    if encoding:
        return trials
    return [replace(one, notes=(*one.notes, *encoding_notes(points.encoding, one.labels))) for one in trials]


def _parse(path: Path, encoding: str | None) -> Points:
    size = path.stat().st_size
    if not path.is_file():
        raise FormatError("this is not a file", "Choose a C3D or TRC file")
    if not size:
        raise FormatError("the file is empty", EXPORT_AGAIN)
    if size > MAX_BYTES:
        raise FormatError(f"the file is over the limit of {MAX_BYTES >> 30} GB", SPLIT)
    if not (read_points := format_of(path).read_points):
        raise FormatError("this is neither a C3D nor a TRC file", "Export the trial as one of those")
    with path.open("rb") as file:
        return read_points(file, size, encoding)


def _interpret(
    points: Points, unit_m: float | None, up: str | None, given: Given | None, subject: str | None
) -> list[Trial]:
    values = points.values
    values[~(np.abs(values) < _LARGEST).all(axis=2) | (values == 0).all(axis=2)] = np.nan
    seen = np.isfinite(values[..., 0]).sum(axis=0)
    markers = [at for at, label in enumerate(points.labels) if not (label in points.outputs or _OUTPUT.search(label))]
    outputs = len(points.labels) - len(markers)
    notes = [f"Model outputs, such as angles and forces, are left out: {outputs} of the points."] if outputs else []
    groups, unknown = subjects([_printable(points.labels[at]) for at in markers], seen[markers].tolist())
    chosen = _chosen(sorted(groups, key=lambda prefix: max(groups[prefix], default=0)), given, subject)
    if unknown and not chosen:
        names = ", ".join(repr(name_of(prefix)) for prefix in unknown[:20])
        notes.append(f"The markers of {names} are left out: their labels are not those of a body.")
    trials = []
    for prefix in chosen or [prefix for prefix in groups if prefix not in unknown]:
        columns = [markers[at] for at in groups[prefix]]
        if not seen[columns].any():
            continue
        labels, repeats = unique(list(groups[prefix].values()), seen[columns].tolist())
        own = values if len(columns) == len(seen) else values[:, columns]
        raw = Trial(labels, own, 1 / points.rate_hz, subject=prefix)
        own_unit_m, own_up, inferred, doubts = infer_unit_and_up(raw, points.unit, unit_m, up, given)
        positions_m = to_z_up(own, own_up)
        positions_m *= own_unit_m
        all_notes, warnings = (*inferred, *notes, *repeats), (*points.warnings, *doubts)
        trials.append(Trial(labels, positions_m, raw.frame_time_s, own_unit_m, own_up, all_notes, warnings, prefix))
    if not trials:
        raise FormatError("no marker is seen in any frame", "Export the trial with its marker trajectories")
    return trials


def _chosen(prefixes: list[str], given: Given | None, subject: str | None) -> list[str]:
    """The one that the user has picked, if any."""
    if subject is None:
        named = [label.casefold() for labels in (given or {}).values() for label in as_labels(labels)]
        return [one for one in prefixes if one and any(label.startswith(one.casefold()) for label in named)][:1]
    if found := [one for one in prefixes if name_of(one).casefold() == name_of(subject).casefold()]:
        return found[:1]
    if subject in (numbers := [str(number) for number in range(1, len(prefixes) + 1)]):
        return [prefixes[numbers.index(subject)]]
    raise FormatError(f"there is no subject {subject!r}", f"Choose one of {', '.join(map(name_of, prefixes[:20]))}")


def _printable(label: str) -> str:
    return "".join(letter if letter.isprintable() else "?" for letter in label[:255])


@dataclass(frozen=True, eq=False)
class FittedTrial:
    """The figure fitted to a trial, from the subject's coming into view to their leaving it."""

    figure: Figure
    angles: Angles
    trial: Trial  # the same frames, in the figure's space, with the fit's notes and warnings
    first_frame: int  # in the file
    rms_m: float
    roles: Roles
    as_read: tuple[Trial, Roles]  # every frame, in the lab's space

    def as_take(self) -> Take:
        trial, motion = self.trial, self.figure.motion(self.angles)
        return Take(motion, Layout(trial.unit_m, trial.up), 0, trial.notes, trial.warnings, fit=self)

    @cached_property
    def edits(self) -> tuple[Contact, ...]:
        """For the correction, so that it plants no foot while the markers show it in the air."""
        return swings(self.trial, self.roles)

    def resampled(self, frame_time_s: float) -> FittedTrial:
        angles = self.angles
        stride = frame_time_s / angles.frame_time_s
        at = np.minimum(np.arange(int((angles.frames - 1) / stride * (1 + 2e-4)) + 1) * stride, angles.frames - 1)

        def sampled(values: Array) -> Array:
            before, after = values[np.floor(at + 1e-6).astype(int)], values[np.ceil(at - 1e-6).astype(int)]
            return np.asarray(before + ((after - before).T * (at % 1)).T)

        values = {name: sampled(curve) for name, curve in angles.values_rad.items()}
        angles = Angles(values, sampled(angles.root_m), sampled(angles.pelvis_m), frame_time_s)
        trial = replace(self.trial, positions_m=sampled(self.trial.positions_m), frame_time_s=frame_time_s)
        return replace(self, angles=angles, trial=trial)


def read_fitted(path: StrPath, options: ReadOptions) -> Take:
    trial = read_markers(
        path,
        unit_m=options.unit_m,
        up=options.up,
        given=options.roles,
        encoding=options.encoding,
        subject=options.actor,
        fps=options.fps,
    )
    return finish(fit_trial_steps(trial, options.roles, path)).as_take()


def fit_trial_steps(trial: Trial, given: Given | None, path: StrPath) -> Steps[FittedTrial]:
    try:
        as_read = trial, find_roles(trial, given)
        trial, roles, virtual = with_heels(*as_read)
        fit = yield from fit_figure_steps(trial, roles)
    except GaitRigError as error:
        raise error.within(os.fspath(path)) from None
    span, notes = fit.in_view, [*trial.notes, *virtual, *fit.notes]
    if span.stop - span.start < trial.frames:
        notes.append(f"Only frames {span.start} to {span.stop - 1} are kept: in the others the legs are out of view.")
    longest = frames_in(_LONG_GAP_S, trial.frame_time_s)
    gaps = [f"{start} to {stop - 1}" for start, stop in runs(~fit.seen[span]) if stop - start > longest]
    guessed = [f"the legs are not all in view in frames {', '.join(gaps)}, where the motion is a guess"] if gaps else []
    shown = replace(
        trial, positions_m=fit.trial.positions_m[span], notes=tuple(notes), warnings=(*trial.warnings, *guessed)
    )
    return FittedTrial(fit.figure, fit.angles.take(span), shown, span.start, fit.rms_m, roles, as_read)
