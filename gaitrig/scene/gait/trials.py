"""The lab's trial that is kept with its figure, so that the panel studies the same markers as the command line."""

from __future__ import annotations

import base64
import io
import json
import zlib
from dataclasses import dataclass
from typing import Any
from zipfile import BadZipFile

import numpy as np

from ...core.formats.markers import FittedTrial
from ...core.markers.landmarks import Roles
from ...core.markers.trial import Trial
from ..armature.subject import Subject
from ..stored import origins
from .freshness import signature


@dataclass(frozen=True, eq=False)
class KeptTrial:
    trial: Trial
    roles: Roles
    start_s: float  # the trial's time on the action's first frame


def keep(owner: Any, scene: Any, fit: FittedTrial) -> None:
    """For a figure that has just been given the fit's action."""
    trial, roles = fit.as_read
    header = {
        "labels": trial.labels,
        "frame_time_s": trial.frame_time_s,
        "roles": roles,
        "first_frame": fit.first_frame,
        "signature": signature(Subject.of(owner), scene, with_ground=False),
    }
    text = np.frombuffer(json.dumps(header).encode(), np.uint8)
    np.savez(packed := io.BytesIO(), header=text, positions_m=trial.positions_m)
    origin = owner.data.gaitrig_origin
    origin.version, origin.markers = origins.VERSION, base64.b64encode(packed.getbuffer()).decode()


def has_trial(owner: Any) -> bool:
    return bool(owner.data.gaitrig_origin.markers)


def playing(subject: Subject, scene: Any) -> KeptTrial | None:
    """None unless the figure plays as it was imported, and what is kept can be read."""
    origin = subject.owner.data.gaitrig_origin
    if origin.version != origins.VERSION or not has_trial(subject.owner):
        return None
    try:
        with np.load(io.BytesIO(base64.b64decode(origin.markers))) as arrays:
            header = json.loads(arrays["header"].tobytes())
            if header["signature"] != signature(subject, scene, with_ground=False):
                return None
            trial = Trial(tuple(header["labels"]), arrays["positions_m"], header["frame_time_s"])
            roles = {role: tuple(labels) for role, labels in header["roles"].items()}
            return KeptTrial(trial, roles, header["first_frame"] * trial.frame_time_s)
    except (BadZipFile, EOFError, KeyError, ValueError, zlib.error):
        return None
