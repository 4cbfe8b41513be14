"""A path over the floor, as a text or CSV file of points."""

from __future__ import annotations

import csv
import re
from itertools import takewhile, zip_longest

import numpy as np

from ..errors import FormatError
from ..maths.rotations import Array
from .files import StrPath
from .inference import UNITS_M
from .reading import reading, small_file
from .text import BOTH, Marks, are_whole, decoded, in_doubt

_MOST_MB = 20
_FARTHEST = 1e12
_LONGEST_LINE = 10_000
_MOST_LINES = 100_000  # a point on each centimetre of the longest path
_NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)
_NUMBER_LIKE = re.compile(r"[+-]?[.,]?\d[\d.,'\u2019\s]*(e[+-]?\d+)?", re.IGNORECASE)
_SPACED_GROUP = re.compile(r"\d\s\d{3}(?!\d)")
_TOTAL = re.compile(r"(grand )?(totals?|sum|mean|average):?", re.IGNORECASE)
_UNIT = re.compile(r"[(\[]?\b(m|cm|mm)\b[)\]]?", re.IGNORECASE)
_COMMENT = re.compile(r"^```.*|#(?!N/A|[A-Z/0]+[!?]).*")  # a spreadsheet's error is not one
_AXIS = re.compile(r"([xyz])(?:[ _]*[(\[]?(m|cm|mm)[)\]]?)?", re.IGNORECASE)
_STEEPEST = 0.25  # of height over extent; more is a path whose up axis is another
_REMEDY = "Write one point a line: X and Y in metres, such as 1.5, -2"
_UNGROUPED = f"{_REMEDY}, with no thousands separators; or name each column in a header"

Row = tuple[int, list[str]]


def read_points_m(path: StrPath, encoding: str | None = None) -> Array:
    """(points, 2), seen from above with Z up. A header may name the columns; `x, z` alone is a floor with Y up."""
    with reading(path):
        return _points_m(_cleaned(decoded(small_file(path, _MOST_MB, "a path", _REMEDY), encoding)))


def _cleaned(text: str) -> str:
    if "\0" in text:
        raise FormatError("it is not a text file", _REMEDY)
    text = re.sub(r"(?<=\d)[\xa0\u2009\u202f](?=\d{3}(?!\d))", "'", text)  # these spaces only group thousands
    return text.replace("\N{MINUS SIGN}", "-").replace("\x1a", "")


def _delimiter(line: str) -> str:
    """A comma is part of a number where something else parts the numbers."""
    line = re.sub(r'"[^"]*"', "0", line)
    if ";" in line:
        return ";"
    if "\t" in line and not re.search(r",\s|\s,|[^\d],|,[^\d]", line):
        return "\t"
    spaced = re.search(r"\d\s+[-+.\d]", line) and not re.search(r",\s|\s,|[^\d],|,[^\d]", line)
    return "," if "," in line and not spaced else " "


def _cells(line: str, mark: str) -> list[str]:
    line = re.sub(r"\s+", " ", line) if mark == " " else re.sub(r"\t+", "\t", line)
    cells = [cell.strip() for cell in next(csv.reader([line], delimiter=mark, skipinitialspace=True), [])]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _rows(text: str) -> tuple[list[Row], bool]:
    """With their line numbers; and whether commas part them, as they do only where the decimal mark is a dot."""
    if text.count("\n") > _MOST_LINES or len(lines := text.splitlines()) > _MOST_LINES:  # counting is the quicker
        raise FormatError(
            f"it is beyond the limit of {_MOST_LINES:,} lines", "Keep fewer points; one every 5 cm is enough"
        )
    lines = [_COMMENT.sub("", line[:_LONGEST_LINE]).strip() for line in lines]
    marks = list(map(_delimiter, lines))
    by_commas = any(mark == "," and not _is_title(_cells(line, mark)) for line, mark in zip(lines, marks))
    rows = []
    for number, (line, mark) in enumerate(zip(lines, marks), 1):
        is_grouped = by_commas and mark == " " and "," in line and _SPACED_GROUP.search(line)  # as in 2 500,900
        if cells := _cells(line, "," if is_grouped else mark):
            rows.append((number, cells))
    return rows, by_commas


def _is_title(cells: list[str]) -> bool:
    return _is_words(cells) and not any(map(_AXIS.fullmatch, cells))


def _is_words(cells: list[str]) -> bool:
    return not any(map(_NUMBER_LIKE.fullmatch, cells))


def _table(rows: list[Row]) -> list[Row]:
    """The header, if any, and the points: no title, no total, and a row of units joined to the header."""
    above = list(takewhile(lambda row: _is_words(row[1]), rows))
    points = rows[len(above) :]
    if points and _TOTAL.fullmatch(points[-1][1][0]):
        points.pop()
    if len(above) > 1 and sum(bool(_UNIT.fullmatch(cell)) for cell in above[-1][1]) > 1:
        (line, names), (_, units) = above[-2:]
        pairs = zip_longest(names, units, fillvalue="")
        above = [
            (line, [f"{name} {unit}" if len(name) == 1 and _UNIT.fullmatch(unit) else name for name, unit in pairs])
        ]
    if above and points and _is_title(last := above[-1][1]) and len(last) == 1 and not _UNIT.search(last[0]):
        return points
    return above[-1:] + points


def _points_m(text: str) -> Array:
    rows, by_commas = _rows(text)
    rows = _table(rows)
    if len(rows) < 2:
        raise FormatError("it holds fewer than two points", _REMEDY)
    first_line, first = rows[0]
    columns = {axis: (column, 1.0) for column, axis in enumerate("xyz"[: len(first)])}
    if _is_words(first):
        named = ((column, _AXIS.fullmatch(cell)) for column, cell in enumerate(first))
        columns = {one[1].lower(): (column, UNITS_M[(one[2] or "m").lower()]) for column, one in named if one}
        if "x" not in columns or len(columns) < 2:
            raise FormatError("this is neither a point nor a header with x and y", _REMEDY, place=f"line {first_line}")
        rows = rows[1:]
    elif len(first) not in (2, 3):
        raise FormatError(f"a point has 2 or 3 numbers, not {len(first)}", _UNGROUPED, place=f"line {first_line}")
    for number, cells in rows:
        if not max(column for column, _ in columns.values()) < len(cells) <= len(first):
            cause = f"line {first_line} has {len(first)} columns and this has {len(cells)}"
            raise FormatError(cause, _UNGROUPED if len(cells) > len(first) else _REMEDY, place=f"line {number}")
    marks = _marks([cells[at] for _, cells in rows for at, _ in columns.values()], columns["x"][1], by_commas)
    axes = {axis: np.array([_number(row, at, marks) for row in rows]) * unit for axis, (at, unit) in columns.items()}
    if len(first) == 3 and not _is_words(first) and _counts_rows(axes):
        cause = "the first column may be X or may number the rows"
        raise FormatError(cause, "Add a header that names the columns, such as n,x,y or x,y,z")
    points = np.stack([axes["x"], axes["y"] if "y" in axes else -axes["z"]], 1)
    if len(axes) == 3 and np.ptp(axes["z"]) > max(_STEEPEST * np.ptp(points, axis=0).min(), 0.3):
        cause = f"the path is not level: Z, its height, changes by {np.ptp(axes['z']):.3g} m"
        raise FormatError(cause, "Keep only X and Y; or, if Y is up, only X and Z under the header x,z")
    return points


def _marks(cells: list[str], unit_m: float, by_commas: bool) -> Marks:
    """Where no number shows what dots and commas are, the unit may: no path is kilometres long."""
    if shown := Marks.shown_by(cells):
        return shown
    doubtful = in_doubt(cells)
    if len(doubtful) == len(cells) or (unit_m == 1 and not are_whole(cells)):
        return Marks(BOTH)
    # What writes 900 without decimals does not write 2.5 as 2,500.
    if unit_m == UNITS_M["mm"] and any(cell.endswith("0") for cell in doubtful):
        return Marks(grouping=BOTH)
    return Marks(BOTH) if by_commas and not any("," in cell for cell in doubtful) else Marks()


def _number(row: Row, column: int, marks: Marks) -> float:
    line, cells = row
    try:
        plain = marks.plain(cells[column])
        if not _NUMBER.fullmatch(plain) or abs(float(plain)) > _FARTHEST:
            raise FormatError(f"{cells[column][:20]!r} is not a number", _REMEDY)
    except FormatError as error:
        error.place = f"line {line}"
        raise
    return float(plain)


def _counts_rows(axes: dict[str, Array]) -> bool:
    """Whether X goes 1, 2, 3 while the other two could be a path."""
    x, y, z = axes.values()
    is_count = x[0] % 1 == 0 and x[0] >= 0 and (np.diff(x) == 1).all()
    return bool(is_count and (np.ptp(y) > 0 or (np.ptp(z) > 0 and len(x) > 2)))
