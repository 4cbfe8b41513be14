"""FreeMoCap's CSV files, and any other with MediaPipe's names as columns: `left_hip_x` and so on."""

from __future__ import annotations

import csv
import re
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from ...errors import FormatError
from ...joints.human import END, SIDES
from ..files import StrPath
from ..reading import SPLIT, small_file
from ..take import ReadOptions
from ..text import Marks, decoded
from .positions import MEDIAPIPE, from_points, sample_of
from .sample import Built, Sample, check_frames, floats, no_motion

MAX_MB = 512
_PARTS = {
    **{"ear": "Ear", "shoulder": "Arm", "elbow": "ForeArm", "wrist": "Hand", "hip": "UpLeg", "knee": "Leg"},
    **{"ankle": "Foot", "footindex": f"ToeBase{END}", "pinky": "PinkyKnuckle", "index": "IndexKnuckle"},
}
_NAMES = {"nose": "Nose"} | {side.lower() + word: side + name for side in SIDES for word, name in _PARTS.items()}
_COLUMN = re.compile(rf"(?:mediapipe)?(?:body|pose)?({'|'.join(_NAMES)})([xyz])")
_HIP = re.compile(rb"(?i)left[ _.]?hip[ _.]?x")
_HEADER_BYTES = 1 << 17
_LOST = ("", "na", "n/a", "#n/a", "none", "null")


def sniff(start: bytes) -> bool:
    """By its first line, in any encoding."""
    header = start.replace(b"\0", b"").lstrip().partition(b"\n")[0]
    return bool(_HIP.search(header)) and not header.startswith((b"{", b"[", b"PathFileType"))


def samples(path: StrPath, options: ReadOptions) -> list[Sample]:
    with Path(path).open("rb") as file:
        if not sniff(file.read(_HEADER_BYTES)):
            raise no_motion("no columns such as left_hip_x")
    return [sample_of(MEDIAPIPE, partial(_build, path, options.encoding))]


def _build(path: StrPath, encoding: str | None, step_s: float, unit_m: float | None) -> Built:
    lines = decoded(small_file(path, MAX_MB, "a table of landmarks", SPLIT), encoding).splitlines()
    delimiter = max(",;\t", key=next((line for line in lines if line.strip()), "").count)
    reader = csv.reader(lines, delimiter=delimiter)
    try:
        (_, header), *rows = [(reader.line_num, row) for row in reader if any(map(str.strip, row)) or len(row) > 1]
    except (csv.Error, ValueError):
        raise FormatError("this is not a table", "Save it as CSV", place=f"line {reader.line_num}") from None
    columns: dict[str, dict[str, int]] = {}
    for at, title in enumerate(header):
        if found := _COLUMN.fullmatch(re.sub(r"[\W_]", "", title.lower())):
            columns.setdefault(_NAMES[found[1]], {}).setdefault(found[2], at)
    wanted = {name: [own[axis] for axis in "xyz"] for name, own in columns.items() if len(own) == 3}
    check_frames(len(rows))
    values = _numbers(rows, wanted, len(header))
    return from_points(MEDIAPIPE, dict(zip(wanted, values.swapaxes(0, 1))), step_s, unit_m)


def _numbers(rows: Sequence[tuple[int, list[str]]], wanted: Mapping[str, list[int]], width: int) -> np.ndarray:
    columns = [at for own in wanted.values() for at in own]
    marks = Marks.shown_by(
        row[at].strip() for _, row in rows[:: 1 + len(rows) // 50] for at in columns if at < len(row)
    )
    values = np.full((len(rows), len(columns)), np.nan)
    for frame, (line, row) in enumerate(rows):
        if len(row) <= max(columns, default=0) or any(map(str.strip, row[width:])):
            cause = f"the row has {len(row)} cells, and the header {width}"
            raise FormatError(cause, "Correct or delete that row", place=f"line {line}")
        for at, cell in enumerate(row[column].strip() for column in columns):
            try:
                values[frame, at] = np.nan if cell.lower() in _LOST else float(marks.plain(cell))
            except ValueError:
                raise FormatError(
                    f"{cell[:40]!r} is not a number", "Correct or empty it", place=f"line {line}"
                ) from None
    return floats(values).reshape(len(rows), len(wanted), 3)
