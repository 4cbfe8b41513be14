"""What has been written to an output folder, and from what, so that a run can resume.

The file is JSON, a value a line: the version, then an entry for each output. A later entry replaces an earlier one,
so that recording a file costs one line however many there are.
"""

from __future__ import annotations

import hashlib
import json
import os
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from ..core.errors import FormatError
from ..core.formats.files import write_atomically

LEDGER_NAME = ".gaitrig-done.jsonl"
_VERSION = 2


@dataclass(frozen=True)
class Entry:
    name: str
    options: str  # these three are digests
    input: str
    output: str
    figures: dict[str, Any]
    source: str = ""  # the input folder, as `Ledger.way_to` gives it; version 1 does not say


def digest(path: Path) -> str:
    """Of the content, since copying a folder changes its dates. Empty for what cannot be read."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return ""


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
        return entry if entry and entry.options == options and entry.input == digest(source) else None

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
