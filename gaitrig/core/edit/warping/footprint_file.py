"""The file that keeps a take's footprints: versioned JSON."""

from __future__ import annotations

import json
import math
from collections.abc import Sequence
from typing import Any

from ...body.parts import SIDES
from ...errors import FormatError
from ...formats.files import StrPath, write_atomically
from ...formats.reading import check_header, is_number, json_file, reading
from .footprints import Footprint

_FORMAT, _VERSION = "gaitrig-footprints", 1
_KEYS = ("foot", "frame", "place_m", "heading_deg")
_MOST_MB = 4
_WHAT = "a list of footprints"
_AGAIN = "Write one with --write-footprints, and edit that"


def write_footprints(path: StrPath, footprints: Sequence[Footprint], step_s: float, first_frame: int) -> None:
    """One to a line, for editing by hand. `first_frame` is the number of the clip's first."""
    rows = []
    for one in footprints:
        frame, place = first_frame + round(one.time_s / step_s), [round(part, 5) + 0.0 for part in one.place_m]
        rows.append(
            json.dumps(dict(zip(_KEYS, (SIDES[one.side], frame, place, round(math.degrees(one.heading_rad), 3)))))
        )
    head = f'{{"format": "{_FORMAT}", "version": {_VERSION}, "footprints": [\n  '
    write_atomically(path, [(head + ",\n  ".join(rows) + "\n]}\n").encode()])


def read_footprints(path: StrPath, step_s: float, first_frame: int) -> tuple[Footprint, ...]:
    with reading(path):
        rows = _rows(json_file(path, _MOST_MB, _WHAT, _AGAIN))
        return tuple(_footprint(row, f"footprint {n}", step_s, first_frame) for n, row in enumerate(rows, 1))


def _rows(document: Any) -> list[Any]:
    check_header(document, _FORMAT, _VERSION, _WHAT, _AGAIN)
    if not isinstance(rows := document.get("footprints"), list):
        raise FormatError('the file has no list of "footprints"', _AGAIN)
    return rows


def _footprint(row: Any, where: str, step_s: float, first_frame: int) -> Footprint:
    if not isinstance(row, dict) or set(row) != set(_KEYS):
        raise FormatError("its keys are wrong", f"Give it {', '.join(_KEYS)} and no others", place=where)
    foot, frame, place, heading = (row[key] for key in _KEYS)
    if foot not in SIDES:
        raise FormatError('its "foot" is neither of the two', 'Write "left" or "right"', place=where)
    if not isinstance(place, list) or len(place) != 3 or not all(map(is_number, place)):
        raise FormatError(
            'its "place_m" is not three numbers',
            "Write it as [X, Y, height], with decimal points and no thousands separators",
            place=where,
        )
    if not is_number(frame) or not is_number(heading):
        raise FormatError('its "frame" or its "heading_deg" is not a number', "Write it without quotes", place=where)
    time_s = (frame - first_frame) * step_s
    return Footprint(SIDES.index(foot), time_s, (place[0], place[1], place[2]), math.radians(heading))
