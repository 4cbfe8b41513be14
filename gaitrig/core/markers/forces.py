"""The loads of a marker trial, from the figure that is fitted to it."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..dynamics.loads import Loads, loads_steps
from ..dynamics.masses import Physique
from ..gait.analysis import Analysis
from ..maths.progress import Steps
from ..maths.signals import frames_in, running_min, runs
from .fit import MarkerFit
from .tracks import Observed

_BRIDGED_S = 0.1  # the fit's guess across a shorter gap is believed
_WARY_S = 0.08  # and nothing is, this near to a longer one


def trial_loads_steps(fit: MarkerFit, found: Observed, physique: Physique) -> Steps[Loads]:
    """On every frame of the trial, with NaN where the legs are out of view. The stances are the markers' own."""
    span, step_s, frames = fit.in_view, fit.angles.frame_time_s, len(fit.seen)
    analysis = Analysis(fit.figure.body, found.ground, found.contacts).from_frame(span.start, step_s)
    events = [replace(one, time_s=one.time_s - span.start * step_s) for one in found.events]
    whole = yield from loads_steps(fit.figure.motion(fit.angles.take(span)), analysis, physique, events)
    known = np.ones(frames)
    for start, stop in runs(~(fit.seen & found.seen.all(1))):
        known[start:stop] = start > 0 and stop < frames and (stop - start) * step_s <= _BRIDGED_S
    shown = np.clip(np.arange(frames), span.start, span.stop - 1) - span.start
    return whole.take(shown).only(running_min(known, frames_in(_WARY_S, step_s)) > 0)
