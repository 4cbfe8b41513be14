"""A study as a file: a page, JSON, a table of its strides, or a table of its loads by frame."""

from __future__ import annotations

import csv
import io
import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from ..body.parts import SIDES
from ..dynamics.loads import STRIDE_KEYS, Loads
from ..gait.animal_gait import AnimalGait
from ..gait.measures import MEASURES
from ..maths.rotations import Array
from ..study import Study
from .animal_page import animal_page
from .gait_page import page

KINDS = ("html", "json", "csv")
_COLUMNS = ("side", "start_s", "off_s", "end_s", "kind", "direction", "grade", "landing", "confidence", *MEASURES)
_ANIMAL_COLUMNS = ("start_s", "end_s", "gait", "lead", "sequence", "direction")
_ANIMAL_MEASURES = ("stride_time_s", "stride_length_m", "speed_m_s", "flight_share")
_AT_ONCE = 2000


def content(study: Study, kind: str, name: str) -> bytes:
    """`name` is the take's."""
    if kind == "html":
        title = f"Gait of {name}"
        return (animal_page(study, study.animal, title) if study.animal else page(study, title)).encode(
            errors="replace"
        )
    if kind == "json":
        return json.dumps({"input": name} | study.as_dict(), indent=2, allow_nan=False).encode() + b"\n"
    if study.animal:
        return _animal_table(study.animal)
    return _table((*_COLUMNS, *STRIDE_KEYS), map(study.stride_dict, study.strides))


def _animal_table(gait: AnimalGait) -> bytes:
    by_leg = {f"{leg}_{key}": (key, leg) for key in ("duty_factor", "phase") for leg in gait.legs}
    strides = (one.as_dict(gait.legs) for one in gait.strides)
    flat = (one | {column: one[key][leg] for column, (key, leg) in by_leg.items()} for one in strides)
    return _table((*_ANIMAL_COLUMNS, *_ANIMAL_MEASURES, *by_leg), flat)


def _table(columns: Sequence[str], strides: Iterable[dict[str, Any]]) -> bytes:
    text = io.StringIO()
    writer = csv.DictWriter(text, columns, extrasaction="ignore")
    writer.writeheader()
    for stride in strides:  # no cell holds a user's text
        cells = stride.items()
        writer.writerow({key: f"{round(one, 4) + 0.0:.4f}" if isinstance(one, float) else one for key, one in cells})
    return text.getvalue().encode()


def rows(loads: Loads, frame_time_s: float) -> Iterator[bytes]:
    """The header, and then a stretch of rows at a time. What is unknown is an empty cell."""
    frames = len(loads.centre_m)
    columns = {"time_s": np.arange(frames) * frame_time_s, **_xyz("centre", loads.centre_m, "m")}
    columns |= _xyz("zmp", loads.zmp_m, "m") | {"margin_m": loads.margin_m, "off_balance": loads.off_balance}
    for at, side in enumerate(SIDES):
        columns |= _xyz(f"{side}_reaction", loads.reactions_n[:, at], "n")
        columns |= _xyz(f"{side}_pressure_centre", loads.pressure_centres_m[:, at], "m")
        columns |= _xyz(f"{side}_hand_reaction", loads.hand_reactions_n[:, at], "n")
    columns |= _xyz("residual_force", loads.residual_n, "n") | _xyz("residual_moment", loads.residual_n_m, "n_m")
    columns |= {f"{name}_moment_n_m_kg": moment for name, moment in loads.moments_n_m_kg.items()}
    for name, torque in loads.torques_n_m.items():
        columns |= _xyz(f"{name}_torque", torque, "n_m")
    yield ",".join(columns).encode() + b"\r\n"
    line = ",".join("%d" if values.dtype == bool else "%.4f" for values in columns.values()) + "\r\n"
    for start in range(0, frames, _AT_ONCE):
        block = np.column_stack([values[start : start + _AT_ONCE] for values in columns.values()]).round(4) + 0.0
        yield (line * len(block) % tuple(block.ravel().tolist())).replace("nan", "").encode()


def _xyz(name: str, vectors: Array, unit: str) -> dict[str, Array]:
    return {f"{name}_{axis}_{unit}": values for axis, values in zip("xyz", vectors.T)}
