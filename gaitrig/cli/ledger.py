"""An output folder's record of what was written from what, so that a run can resume, and its CSV table of metrics.

The record is JSON, a value a line: the version, then an entry for each output. A later entry replaces an earlier one,
so that recording a file costs one line however many there are.
"""

from __future__ import annotations

import csv
import hashlib
import io
import json
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from itertools import count
from pathlib import Path
from typing import Any

from ..core.checks.report import gravest, has_slide
from ..core.errors import FormatError
from ..core.formats.files import write_atomically
from ..core.formats.producers.sample import says_rate
from ..core.formats.table import by_suffix

LEDGER_NAME = ".gaitrig-done.jsonl"
_VERSION = 2
TABLE_NAME = "gaitrig-report.csv"
_QUALITIES = ("slide_mm", "worst_slide_mm", "penetration_mm", "slap_mm_s")
_ERRORS = ("e_stance_mm", "e_swing_mm")
_JOLTS = ("knee", "foot", "hips")
_MOVES = ("joint_mm", "path_mm", "height_mm", "added_acceleration_m_s2")
_PAIRS = ("travel_mm", "lowest_mm", "unsupported_frames")
_COLUMNS = (
    *("file", "status", "frames", "frames_per_s", "unit_m", "up", "skip_frames"),
    *(f"{when}_{quality}" for quality in _QUALITIES for when in ("before", "after")),
    *(f"{part}_jolt_ratio" for part in _JOLTS),
    *("poor_stretches", "message"),
    *(f"{when}_{error}" for error in _ERRORS for when in ("before", "after")),
    *("contacts", *_MOVES),
    *(f"{when}_{pair}" for pair in _PAIRS for when in ("before", "after")),
    "problem",
)
_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")  # and their full-width forms


@dataclass(frozen=True)
class Entry:
    name: str
    options: str  # these three are digests
    input: str
    output: str
    figures: dict[str, Any]  # the table's metrics, under the key that the record has always had
    source: str = ""  # the input folder, as `Ledger.way_to` gives it; version 1 does not say


def digest(path: Path) -> str:
    """Of the content, since copying a folder changes its dates. Empty for what cannot be read."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return ""


def source_digest(path: Path) -> str:
    """With the other files that its take is read from, such as a skeleton."""
    with suppress(OSError):
        if (kind := by_suffix(path)) and len(files := kind.files(path)) > 1:
            return hashlib.sha256("".join(map(digest, files)).encode()).hexdigest()
    return digest(path)


class Ledger:
    def __init__(self, folder: Path) -> None:
        self.path = folder / LEDGER_NAME
        self.entries: dict[str, Entry] = {}
        lines: list[bytes] = []
        with suppress(OSError):
            lines = self.path.read_bytes().splitlines()
        for line in lines:
            # A line that a crash cut off costs only the work that it recorded.
            with suppress(ValueError, TypeError, RecursionError):
                self._take(json.loads(line))

    def _take(self, value: Any) -> None:
        if "version" not in value:
            if isinstance((entry := Entry(**value)).figures, dict) and _are_text(entry.name, entry.source):
                self.entries[entry.name] = entry
        elif value["version"] > _VERSION:
            remedy = "Update GaitRig, or choose another output folder"
            raise FormatError("a newer GaitRig wrote this folder", remedy, source=str(self.path))

    def begin(self) -> None:
        """Write the file afresh, without replaced or damaged lines."""
        write_atomically(self.path, map(_line, [{"version": _VERSION}, *map(asdict, self.entries.values())]))

    def add(self, entry: Entry) -> None:
        with self.path.open("ab") as file:
            file.write(_line(asdict(entry)))
        self.entries[entry.name] = entry

    def made_from(self, name: str, options: str, source: Path) -> Entry | None:
        """The entry, if the same input and options made the output."""
        entry = self.entries.get(name)
        return entry if entry and entry.options == options and entry.input == source_digest(source) else None

    def way_to(self, folder: Path) -> str:
        """From the record's own folder, so that the two can be moved together."""
        real = os.path.realpath(folder)
        with suppress(ValueError):  # on another drive
            real = os.path.relpath(real, os.path.realpath(self.path.parent))
        return Path(real).as_posix()

    def other_source(self, name: str, source: str, input_digest: str) -> str:
        """The folder of another take, whose result holds this name. A take that has only moved is no other."""
        entry = self.entries.get(name)
        return entry.source if entry and entry.source != source and entry.input != input_digest else ""

    def may_replace(self, name: str) -> bool:
        """Only what a run wrote, and is still as it was made. Whatever is in doubt is the user's."""
        path, entry = self.path.parent / name, self.entries.get(name)
        return not os.path.exists(path) or (entry is not None and entry.output == digest(path) != "")  # noqa: PTH110


def _are_text(*values: Any) -> bool:
    return all(isinstance(value, str) and "\0" not in value for value in values)


def _line(value: dict[str, Any]) -> bytes:
    return json.dumps(value).encode() + b"\n"


def metrics_of(document: Mapping[str, Any]) -> dict[str, Any]:
    """A file's cells, from what `--json` would say of it."""
    report = document["report"]
    metrics = {key: document[key] for key in ("frames", "unit_m", "up", "skip_frames")}
    metrics["frames_per_s"] = round(1 / document["frame_time_s"], 3)
    # What was measured on nothing is left empty, since a zero would read as perfect.
    measured = [key for key in (*_QUALITIES, *_ERRORS) if (has_slide(report) if "slide" in key else report["contacts"])]
    for number, when in enumerate(("before", "after")):
        metrics |= {f"{when}_{key}": round(report[when][key], 2) for key in measured}
        metrics |= {f"{when}_{key}": round(report["changes"][key][number], 2) for key in _PAIRS}
    metrics |= {key: round(report["changes"][key], 2) for key in _MOVES}
    metrics |= {"contacts": report["contacts"], "problem": gravest(report["problems"]) if report["problems"] else ""}
    metrics |= {f"{part}_jolt_ratio": round(ratio, 3) for part, ratio in report["jolts"].items()}
    said = [*document["warnings"], *filter(says_rate, document["notes"])]
    return metrics | {"poor_stretches": len(report["problems"]), "message": " ".join(said)}


def adopt_table(ledger: Ledger, earlier: Mapping[str, Entry], now: Mapping[str, Mapping[str, Any]]) -> None:
    """The first release did not record its table. Untouched, it holds the `earlier` entries and what fails `now`."""
    if TABLE_NAME not in ledger.entries:
        rows = {name: row for name, row in now.items() if row["status"] == "failed"}
        rows |= {name: {**entry.figures, "status": "done"} for name, entry in earlier.items()}
        entry = _entry(TABLE_NAME, _content(rows, _COLUMNS[: _COLUMNS.index("contacts")]))
        if entry.output == digest(ledger.path.with_name(TABLE_NAME)):
            ledger.entries[TABLE_NAME] = entry


def table_path(ledger: Ledger) -> Path:
    """Numbered, if the user has edited the table or has a file of its name."""
    usual = ledger.path.with_name(TABLE_NAME)
    paths = (usual.with_stem(f"{usual.stem}-{number}") if number > 1 else usual for number in count(1))
    return next(path for path in paths if ledger.may_replace(path.name))


def write_table(ledger: Ledger, rows: Mapping[str, Mapping[str, Any]]) -> Path:
    path, content = table_path(ledger), _content(rows, _COLUMNS)
    write_atomically(path, [content])
    ledger.entries[path.name] = _entry(path.name, content)
    ledger.begin()
    return path


def _entry(name: str, content: bytes) -> Entry:
    return Entry(name, "", "", hashlib.sha256(content).hexdigest(), {})


def _content(rows: Mapping[str, Mapping[str, Any]], columns: Sequence[str]) -> bytes:
    text = io.StringIO()
    writer = csv.DictWriter(text, columns, extrasaction="ignore", quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    for name in sorted(rows):
        writer.writerow({column: inert(cell) for column, cell in {**rows[name], "file": name}.items()})
    # Excel takes a file for UTF-8 only if it has the byte-order mark.
    return text.getvalue().encode("utf-8-sig", "backslashreplace")


def inert(cell: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    is_risky = isinstance(cell, str) and (cell.lstrip().startswith(_FORMULA_STARTS) or cell.startswith(("\t", "\r")))
    return f"'{cell}" if is_risky else cell
