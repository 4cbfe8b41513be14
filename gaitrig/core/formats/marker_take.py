"""A marker file as a take of the anatomical figure."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..errors import GaitRigError
from ..figure.figure import Angles, Figure
from ..gait.contacts import Contact
from ..markers.fit import fit_figure_steps
from ..markers.landmarks import Roles
from ..markers.observe import swings
from ..markers.roles import Given, find_roles
from ..markers.trial import Trial
from ..maths.progress import Steps
from ..maths.rotations import Array
from ..maths.signals import frames_in, runs
from .bvh import Layout, Take
from .files import StrPath
from .markers import read_markers

_LONG_GAP_S = 0.2


@dataclass(frozen=True, eq=False)
class MarkerTake:
    """From the subject's coming into view to their leaving it."""

    figure: Figure
    angles: Angles
    trial: Trial  # the same frames, in the figure's space, with all that there is to tell of the fit
    first_frame: int  # in the file
    rms_m: float
    roles: Roles

    @cached_property
    def take(self) -> Take:
        trial = self.trial
        return Take(self.figure.motion(self.angles), Layout(trial.unit_m, trial.up), 0, trial.notes, trial.warnings)

    @cached_property
    def edits(self) -> tuple[Contact, ...]:
        """For the correction, so that it plants no foot while the markers show it in the air."""
        return swings(self.trial, self.roles)

    def resampled(self, frame_time_s: float) -> MarkerTake:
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


def read_take_steps(
    path: StrPath,
    *,
    unit_m: float | None = None,
    up: str | None = None,
    given: Given | None = None,
    encoding: str | None = None,
    subject: str | None = None,
) -> Steps[MarkerTake]:
    trial = read_markers(path, unit_m=unit_m, up=up, given=given, encoding=encoding, subject=subject)
    return (yield from fit_take_steps(trial, given, path))


def fit_take_steps(trial: Trial, given: Given | None, path: StrPath) -> Steps[MarkerTake]:
    try:
        roles = find_roles(trial, given)
        fit = yield from fit_figure_steps(trial, roles)
    except GaitRigError as error:
        raise error.within(os.fspath(path)) from None
    span, notes = fit.in_view, [*trial.notes, *fit.notes]
    if span.stop - span.start < trial.frames:
        notes.append(f"Only frames {span.start} to {span.stop - 1} are kept: in the others the legs are out of view.")
    longest = frames_in(_LONG_GAP_S, trial.frame_time_s)
    gaps = [f"{start} to {stop - 1}" for start, stop in runs(~fit.seen[span]) if stop - start > longest]
    guessed = [f"the legs are not all in view in frames {', '.join(gaps)}, where the motion is a guess"] if gaps else []
    shown = replace(
        trial, positions_m=fit.trial.positions_m[span], notes=tuple(notes), warnings=(*trial.warnings, *guessed)
    )
    return MarkerTake(fit.figure, fit.angles.take(span), shown, span.start, fit.rms_m, roles)
