"""The captured rotations that are kept with a figure's action. docs/formats.md describes how they are packed."""

from __future__ import annotations

import base64
import io
import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core.anim.motion import Motion, Skeleton
from ...core.character import Placement
from ...core.correct.settings import Settings
from ...core.errors import GaitRigError
from ...core.figure.figure import Angles
from ...core.maths.rotations import Array, unit
from ...core.onto_figure import Fitted
from ...core.option_fields import options_of
from ...core.pipeline import Result

KEPT_SETTINGS = [one.name for one in options_of(Settings, "detect", "correct", "retarget")]
_VERSION = 1
_last: dict[tuple[int, str], Decomposition] = {}  # a panel asks at every redraw


@dataclass(frozen=True, eq=False)
class Decomposition:
    angles: Angles  # before correction, without the travel
    errors_rad: Mapping[str, Array]


def pack(take: Landed) -> str:
    original, fitted = take.original, take.fitted
    skeleton, moved, angles = original.skeleton, sorted(original.translations_m), fitted.figure.angles
    header = {
        "version": _VERSION,
        "frame_time_s": original.frame_time_s,
        "names": skeleton.names,
        "parents": skeleton.parents,
        "is_end": skeleton.is_end,
        "moved": [int(joint) for joint in moved],
        "angles": angles,
        "joints": list(fitted.errors_rad),
        "choices": take.choices,
    }
    arrays: dict[str, Any] = {
        "offsets_m": skeleton.offsets_m,
        "rotations": original.rotations.transpose(1, 2, 0),
        "translations_m": [original.translation_m(joint).T for joint in moved],
        "decomposed_rad": fitted.decomposed.of(angles).T,
        "errors_rad": list(fitted.errors_rad.values()),
    }
    arrays = {name: np.ascontiguousarray(values, "<f4") for name, values in arrays.items()}
    np.savez_compressed(file := io.BytesIO(), header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)
    return base64.b64encode(file.getvalue()).decode()


def unpack(record: Any) -> tuple[Motion, dict[str, Any]]:
    """The rotations, and the choices that they were put on the figure with."""
    with _opened(record) as (header, arrays):
        names, parents, is_end = (tuple(header[key]) for key in ("names", "parents", "is_end"))
        rotations = unit(arrays["rotations"].astype(float).transpose(2, 0, 1))
        paths_m = dict(zip(header["moved"], arrays["translations_m"].astype(float).swapaxes(-1, -2), strict=True))
        skeleton = Skeleton(names, parents, arrays["offsets_m"].astype(float), is_end)
        return Motion(skeleton, rotations, paths_m, header["frame_time_s"]), dict(header["choices"])


def decomposition(record: Any) -> Decomposition:
    key = record.id_data.session_uid, record.checksum
    if key not in _last:
        with _opened(record) as (header, arrays):
            values = arrays["decomposed_rad"].astype(float)
            still = np.zeros((values.shape[1], 3))
            angles = Angles(dict(zip(header["angles"], values)), still, still, header["frame_time_s"])
            _last.clear()
            _last[key] = Decomposition(angles, dict(zip(header["joints"], arrays["errors_rad"].astype(float))))
    return _last[key]


def forget() -> None:
    _last.clear()


@contextmanager
def _opened(record: Any) -> Iterator[tuple[dict[str, Any], Any]]:
    name = record.id_data.name
    try:
        with np.load(io.BytesIO(base64.b64decode(record.packed)), allow_pickle=False) as arrays:
            header = json.loads(arrays["header"].tobytes())
            if header["version"] > _VERSION:
                raise GaitRigError("its capture was saved by a later GaitRig", "Update the add-on", source=name)
            yield header, arrays
    except (ValueError, KeyError, TypeError, IndexError, OSError, EOFError, zipfile.BadZipFile, zlib.error):
        remedy = "Import or retarget the capture again"
        raise GaitRigError("the capture that is kept with it is damaged", remedy, source=name) from None


@dataclass(frozen=True, eq=False)
class Landed(Result):
    """A take that is ready to be keyed on a figure."""

    fitted: Fitted
    original: Motion  # the captured rotations, which its action keeps
    choices: dict[str, Any]  # how they were put on it

    @classmethod
    def of(
        cls, fitted: Fitted, settings: Settings, placement: Placement, ground_mesh: str, original: Motion | None = None
    ) -> Landed:
        choices = {name: getattr(settings, name) for name in KEPT_SETTINGS}
        choices |= {"keep_footprints": placement.keep_footprints, "lift_m": placement.offset_m[2]}
        result, choices = fitted.result, choices | {"ground_mesh": ground_mesh}
        return cls(result.motion, result.analysis, result.report, fitted, original or fitted.original, choices)
