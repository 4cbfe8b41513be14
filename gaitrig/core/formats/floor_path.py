"""A path over the floor, as a text or CSV file of points."""

from __future__ import annotations

import csv
import re
from itertools import takewhile

import numpy as np

from ..errors import FormatError
from ..rotations import Array
from .files import StrPath
from .reading import reading, small_file
from .text import decoded

_MOST_MB = 20
_FARTHEST = 1e12
_LONGEST_LINE = 10_000
_NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)
_COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?]).*")  # a spreadsheet's error is not one
_AXIS = re.compile(r"([xyz])(?:[ _]*[(\[]?(m|cm|mm)[)\]]?)?", re.IGNORECASE)
_UNITS_M = {"m": 1.0, "cm": 0.01, "mm": 0.001}
_STEEPEST = 0.25  # of height over extent; more is a path whose up axis is another
_REMEDY = "Write one point a line: X and Y in metres, such as 1.5, -2"


def read_points_m(path: StrPath, encoding: str | None = None) -> Array:
    """(points, 2), seen from above with Z up. A header may name the columns; `x, z` alone is a floor with Y up."""
    with reading(path):
        return _points_m(_cleaned(decoded(small_file(path, _MOST_MB, "a path", _REMEDY), encoding)))


def _cleaned(text: str) -> str:
    if "\0" in text:
        raise FormatError("it is not a text file", _REMEDY)
    return text.replace("\N{MINUS SIGN}", "-").replace("\x1a", "")


def _cells(line: str) -> list[str]:
    """A comma is a decimal mark where something else parts the numbers."""
    if ";" in line:
        mark = ";"
    else:
        spaced = re.search(r"[\d\"]\s+[-+.\d\"]", line) and not re.search(r",\s|\s,|[^\d],|,[^\d]", line)
        mark = "," if "," in line and not spaced else "\t" if "\t" in line else " "
    line = re.sub(r"\s+", " ", line) if mark == " " else re.sub(r"\t+", "\t", line)
    cells = next(csv.reader([line[:_LONGEST_LINE]], delimiter=mark, skipinitialspace=True), [])
    cells = [cell.strip().replace(",", ".") for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _is_words(cells: list[str]) -> bool:
    return not any(map(_NUMBER.fullmatch, cells))


def _points_m(text: str) -> Array:
    lines = ((number, _COMMENT.sub("", line).strip()) for number, line in enumerate(text.splitlines(), 1))
    rows = [(number, cells) for number, line in lines if (cells := _cells(line))]
    words = sum(1 for _ in takewhile(lambda row: _is_words(row[1]), rows))
    del rows[: max(words - 1, 0)]  # a title above the header
    if len(rows) < 2:
        raise FormatError("it holds fewer than two points", _REMEDY)
    first_line, first = rows[0]
    columns = {axis: (column, 1.0) for column, axis in enumerate("xyz"[: len(first)])}
    if _is_words(first):
        named = ((column, _AXIS.fullmatch(cell)) for column, cell in enumerate(first))
        columns = {one[1].lower(): (column, _UNITS_M[(one[2] or "m").lower()]) for column, one in named if one}
        if "x" not in columns or len(columns) < 2:
            raise FormatError("this is neither a point nor a header with x and y", _REMEDY, place=f"line {first_line}")
        rows = rows[1:]
    elif len(first) not in (2, 3):
        raise FormatError(f"a point has 2 or 3 numbers, not {len(first)}", _REMEDY, place=f"line {first_line}")
    for number, cells in rows:
        if not max(column for column, _ in columns.values()) < len(cells) <= len(first):
            cause = f"line {first_line} has {len(first)} columns and this has {len(cells)}"
            raise FormatError(cause, _REMEDY, place=f"line {number}")
        for column, _ in columns.values():
            if not _NUMBER.fullmatch(cells[column]) or abs(float(cells[column])) > _FARTHEST:
                raise FormatError(f"{cells[column][:20]!r} is not a number", _REMEDY, place=f"line {number}")
    axes = {axis: np.array([float(cells[at]) for _, cells in rows]) * unit for axis, (at, unit) in columns.items()}
    points = np.stack([axes["x"], axes["y"] if "y" in axes else -axes["z"]], 1)
    if len(axes) == 3 and np.ptp(axes["z"]) > max(_STEEPEST * np.ptp(points, axis=0).min(), 0.3):
        cause = f"the path is not level: Z, its height, changes by {np.ptp(axes['z']):.3g} m"
        raise FormatError(cause, "Keep only X and Y; or, if Y is up, only X and Z under the header x,z")
    return points
