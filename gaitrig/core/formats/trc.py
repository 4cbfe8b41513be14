"""The points of a TRC file."""

from __future__ import annotations

import io
import re
from array import array
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, dropwhile, islice, pairwise
from typing import BinaryIO

import numpy as np

from ..errors import FormatError
from ..maths.rotations import Array
from .marker_points import EXPORT_AGAIN, Points, check_size, is_rate
from .text import BOTH, Marks, above_table, are_whole, header_encoding, lacks_its_end

_HEADER_LINES = 50
_SAMPLE_ROWS = 20
_QUOTED_COMMA = "\N{FULLWIDTH COMMA}"  # stands for one inside a number until the row is split
_LONGEST_LINE = 1 << 21
_GAP = re.compile(r"|[-+]?nan(\(\w*\))?|#?n/?a|null|none|-|[-+]?1\.#(qnan|ind|inf)\d*", re.IGNORECASE)
_SPACED = re.compile(r"\d \d")
_GROUP = re.compile(r"0\d\d")

Lines = Iterator[tuple[int, str]]


def sniff(start: bytes) -> bool:
    words = start[:4096].replace(b"\0", b"")  # ASCII, in any encoding
    return bool(re.match(rb"(?i)\W*PathFileType", words) or re.search(rb'(?im)^"?DataRate\W+CameraRate', words))


def read_points(file: BinaryIO, size: int, encoding: str | None = None) -> Points:
    encoding = header_encoding(above_table(file.read(1 << 16)), encoding)
    file.seek(0)
    with io.TextIOWrapper(file, encoding, "replace") as text:
        lines = _lines(text)
        stated, names, separator = _header(lines)
        labels, warnings = _labels(names, separator, _count(stated, "nummarkers")), list[str]()
        check_size(0, len(labels))
        table = _table(lines, separator, len(labels), warnings)
    labels += [""] * (table.shape[1] // 3 - len(labels))
    if _count(stated, "numframes") not in (0, len(table)) and re.sub(r"\D", "", stated["numframes"]) != str(len(table)):
        warnings.append(f"The header gives {_count(stated, 'numframes'):,} frames, but the file holds {len(table):,}.")
    table = _with_skipped_frames(table, warnings)
    rate_hz = _rate_hz(_stated(stated, "datarate"), table[:, 1], warnings)
    values = table[:, 2:].reshape(len(table), -1, 3)
    return Points(labels, values, rate_hz, stated.get("units", ""), set(), warnings, encoding)


def _lines(text: io.TextIOWrapper) -> Lines:
    for number, line in enumerate(iter(lambda: text.readline(_LONGEST_LINE), ""), 1):
        if len(line) == _LONGEST_LINE:
            raise FormatError(f"it is over {_LONGEST_LINE:,} characters long", EXPORT_AGAIN, place=f"line {number}")
        if line.strip(' \t\n,;"\0\x1a'):
            line = re.sub(r'"[^"]*"', _held_together, line) if '"' in line else line
            yield number, line.replace('"', "").replace("\xa0", " ").replace("\N{MINUS SIGN}", "-")


def _held_together(quoted: re.Match[str]) -> str:
    is_number = re.fullmatch(r"\"\s*[-+]?\d[-+\d.,'\u2019 \xa0\u202feE]*\"", quoted[0])
    return quoted[0].replace(",", _QUOTED_COMMA) if is_number else quoted[0]


def _cells(line: str, separator: str) -> list[str]:
    line = line.strip()
    cells = list(map(str.strip, line.split(separator))) if separator in line else line.split()
    return [cell.replace(_QUOTED_COMMA, ",") for cell in cells] if _QUOTED_COMMA in line else cells


def _header(lines: Lines) -> tuple[dict[str, str], str, str]:
    """The stated values by key, the line of labels, and what separates cells."""
    above: list[str] = []
    for _, line in islice(lines, _HEADER_LINES):
        if start := re.match(r"(?i)\s*Frame ?#?( *[\t,;] *| +)Time", line):
            separator = start[1].strip(" ") or "\t"
            rows = [[cell for cell in _cells(row, separator) if cell] for row in above]
            for keys, values in pairwise(rows):
                if "datarate" in (keys := [key.lower() for key in keys]):
                    return _by_key(keys, values), line, separator
            return {}, line, separator
        above.append(line)
    raise FormatError("this is not a TRC file: no line starts with Frame# and Time", "Export the trial as C3D or TRC")


def _by_key(keys: list[str], values: list[str]) -> dict[str, str]:
    """Writers pad this row with extra tabs, so a blank value shows only in that the row is short."""
    unit = next((value for value in values if value[0].isalpha()), "")
    if unit and "units" in keys and values.index(unit) != keys.index("units"):
        keys = keys[:1]
    return dict(zip(keys, values)) | {"units": unit}


def _stated(stated: dict[str, str], key: str) -> float:
    try:
        return float(stated.get(key, "").replace(",", "."))
    except ValueError:
        return 0.0


def _count(stated: dict[str, str], key: str) -> int:
    return int(count) if 0 < (count := _stated(stated, key)) < 1e15 else 0


def _labels(line: str, separator: str, stated: int) -> list[str]:
    cells = _cells(line, separator)[2:]
    if separator not in line and len(wide := re.split(r"\s{2,}", line.split(None, 2)[-1].strip())) == stated:
        return wide  # labels with spaces in them
    if not any(cells[1::3]) and not any(cells[2::3]):  # each stands over its X column, and may be blank
        cells = cells[::3]
        return cells[: max((at + 1 for at, cell in enumerate(cells) if cell), default=0)]
    return [cell for cell in cells if cell]


def _table(lines: Lines, separator: str, markers: int, warnings: list[str]) -> Array:
    """Frame number, time and coordinates. A row may stop early only where separators show which cells are blank."""
    lines = dropwhile(_is_heading, lines)
    numbers, lengths, width = array("d"), array("q"), 2 + 3 * markers
    cells: list[str] = []
    sample = list(islice(lines, _SAMPLE_ROWS))
    marks = _marks([_cells(line, separator) for _, line in sample[:-1] or sample])  # the last may be cut off
    for number, line in chain(sample, lines):
        before, cells = cells, _plain_cells(line, separator, marks, number)
        given = max(len(cells), line.count(separator) + 1)
        while len(cells) > 2 and not cells[-1]:
            cells.pop()
        if before and not line.endswith("\n") and (given < len(before) or _is_cut(cells, before, line)):
            warnings.append(f"The last row, on line {number}, is cut off and is left out.")
            break
        spaced = separator not in line.strip() and len(cells) != 2
        if (len(cells) - 2) % 3 or (spaced and len(cells) < width):
            cause = f"{markers} markers need {width} cells, but the row has {len(cells)}"
            remedy = "Give each marker three cells, with NaN in gaps and no thousands separators"
            raise FormatError(cause, remedy, place=f"line {number}")
        if len(cells) > 2 + 3 * markers and (separator == "," or spaced) and any(map(_GROUP.match, cells[2:])):
            cause = f"the row has more cells than {markers} markers need, as if its thousands were set apart"
            raise FormatError(cause, "Save the numbers without thousands separators", place=f"line {number}")
        numbers.extend(_numbers(cells, number))
        lengths.append(len(cells))
        width = max(width, len(cells))
        check_size(len(lengths), width // 3)
    if not lengths or width == 2:
        raise FormatError(f"it holds no {'markers' if lengths else 'frames'}", EXPORT_AGAIN)
    table = np.full((len(lengths), width), np.nan)
    table[np.arange(width) < np.array(lengths)[:, None]] = numbers
    blanks = np.isnan(table[:, 2:]).reshape(len(table), -1, 3).sum(axis=2)
    if ((blanks % 3 > 0).sum(axis=1) > 1).mean() > 0.5:
        raise FormatError("its columns do not line up in threes under the labels", "Put one tab between cells")
    return table


def _is_heading(line: tuple[int, str]) -> bool:
    """X1 Y1 Z1, or a row of units."""
    if re.search(r"(?<!\w)\d", line[1]):
        return False
    if (axes := "".join(re.findall(r"\b([XYZ])\d+\b", line[1].upper()))[:3]) != "XYZ" and len(set(axes)) == 3:
        remedy = "Give each marker its X, Y and Z, in that order"
        raise FormatError(f"the columns are in the order {', '.join(axes)}", remedy, place=f"line {line[0]}")
    return True


def _marks(rows: list[list[str]]) -> tuple[Marks, Marks]:
    """Those of the frame numbers and times, and those of the coordinates."""
    timed = Marks.shown_by(cell for row in rows for cell in row[1:2])
    coordinates = [cell for row in rows for cell in row[2:]]
    counting = timed or Marks(BOTH)
    if shown := Marks.shown_by(coordinates):
        return counting, shown
    if not are_whole(coordinates):
        return counting, counting
    # Among whole numbers, 1.234 is in doubt even if the times have decimal points.
    return counting, Marks(grouping=timed.grouping)


def _plain_cells(line: str, separator: str, marks: tuple[Marks, Marks], number: int) -> list[str]:
    decimal = marks[0].decimal & marks[1].decimal
    is_odd = not line.isascii() or "'" in line or (" " in line and separator in line.strip() and _SPACED.search(line))
    if not is_odd and "." in decimal and (separator == "," or "," not in line):
        return _cells(line, separator)
    if not is_odd and "," in decimal and separator != "," and "." not in line:
        return _cells(line.replace(",", "."), separator)
    cells = _cells(line, separator)
    for column, cell in enumerate(cells):
        try:
            cells[column] = marks[column > 1].plain(cell)
        except FormatError as error:
            error.place = f"line {number}, column {column + 1}"
            raise
    return cells


def _is_cut(cells: list[str], before: list[str], line: str) -> bool:
    """Whether a file's last row ends inside a marker."""
    if (len(cells) - 2) % 3 or _GAP.fullmatch(cells[-1]):
        return (len(cells) - 2) % 3 > 0 or not _GAP.fullmatch(cells[-2])
    numbers, above = ([cell for cell in row[2:] if not _GAP.fullmatch(cell)] for row in (cells, before))
    return bool(numbers) and lacks_its_end(numbers, above, line[-1] in " \t,;")


def _numbers(cells: list[str], line: int) -> list[float]:
    with suppress(ValueError):
        return list(map(float, cells))
    numbers = []
    for column, cell in enumerate(cells, 1):
        try:
            numbers.append(float(cell or "nan"))
        except ValueError:
            if not _GAP.fullmatch(cell):
                place = f"line {line}, column {column}"
                remedy = "Save it without thousands separators" if cell.count(".") > 1 else "Fix it or leave it blank"
                raise FormatError(f"{cell[:40]!r} is not a number", remedy, place=place) from None
            numbers.append(np.nan)
    return numbers


def _with_skipped_frames(table: Array, warnings: list[str]) -> Array:
    """Rows that both the frame numbers and the times jump over become gaps."""
    if len(table) < 3 or not (np.abs(table[:, :2]) < 1e12).all():
        return table
    steps, steps_s = np.diff(table[:, :2], axis=0).T
    if (steps_s < 0).any() or ((steps == 0) & (steps_s == 0)).any():
        row = int(np.argmax((steps_s < 0) | ((steps == 0) & (steps_s == 0)))) + 2
        warnings.append(f"Time does not advance at row {row:,}; the rows are taken as evenly spaced.")
        table[:, 1] = np.nan
        return table
    jumps = steps > 1
    if (steps < 1).any() or (steps % 1).any() or not 0 < jumps.mean() < 0.5:
        return table
    if not np.allclose(steps_s[jumps] / steps[jumps], steps_s[~jumps].mean(), rtol=0.3, atol=0):
        return table
    rows = (table[:, 0] - table[0, 0]).round().astype(np.int64)
    frames = int(rows[-1]) + 1
    if frames > 10 * len(table):
        cause = f"its {len(table):,} rows are numbered as if there were {frames:,}"
        raise FormatError(cause, "Split it where the frame numbers jump")
    check_size(frames, table.shape[1] // 3)
    whole = np.full((frames, table.shape[1]), np.nan)
    whole[rows] = table
    warnings.append(f"The frame numbers skip {frames - len(table):,} of {frames:,} frames; those are gaps.")
    return whole


def _rate_hz(stated_hz: float, times_s: Array, warnings: list[str]) -> float:
    """The header's, which is exact where the times are rounded, unless the times are clearly of another rate."""
    steps, span_s = len(times_s) - 1, float(times_s[-1]) - float(times_s[0])
    timed_hz = steps / span_s if span_s > 0 else 0.0
    if is_rate(stated_hz):
        agree = abs(span_s - steps / stated_hz) <= 0.011 + 0.02 * span_s
        if agree or not is_rate(timed_hz):
            return stated_hz
    if not is_rate(timed_hz):
        raise FormatError("neither DataRate nor the Time column gives a frame rate", "Put the rate under DataRate")
    warnings.append(f"DataRate is {stated_hz:g}, but the Time column gives {timed_hz:.5g} frames a second and is used.")
    return timed_hz
