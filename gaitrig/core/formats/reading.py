"""What every reader shares: naming the file in a fault, and checking what the caller overrules."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeGuard

from ..errors import FormatError, GaitRigError, is_within
from .files import StrPath
from .text import decoded

SPLIT = "Split it into shorter files"
_LARGEST = 1e7


@contextmanager
def reading(path: StrPath) -> Iterator[None]:
    """Whatever goes wrong inside becomes one message that names the file."""
    if not (source := os.fspath(path)):
        raise FormatError("no file is named", "Give the name of the file to read")
    try:
        yield
    except GaitRigError as error:
        raise error.within(source) from None
    except OSError as error:
        cause = f"the file cannot be read ({error.strerror or error})"
        raise FormatError(cause, "Check its name and who may read it", source=source) from None
    except MemoryError:
        raise FormatError("the file does not fit in memory", SPLIT, source=source) from None


def check_unit(unit_m: float | None) -> None:
    if unit_m is not None and not is_within(unit_m, 1e-9, 1e6):
        raise FormatError(f"a unit cannot be {unit_m!r} m long", "Give its length in metres, such as 0.01")


def small_file(path: StrPath, most_mb: int, what: str, remedy: str) -> bytes:
    with Path(path).open("rb") as file:
        content = file.read((most_mb << 20) + 1)
    if len(content) > most_mb << 20:
        raise FormatError(f"the file is too large to be {what}: the limit is {most_mb} MB", remedy)
    return content


def json_file(path: StrPath, most_mb: int, what: str, remedy: str, encoding: str | None = None) -> Any:
    """`what` is the kind of file that is expected, as in "a bone map"."""
    return json_value(decoded(small_file(path, most_mb, what, remedy), encoding), what, remedy)


def json_value(content: str, what: str, remedy: str) -> Any:
    if not content.strip():
        raise FormatError("the file is empty", remedy)
    try:
        return json.loads(content, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise FormatError(
            f"the file is not valid JSON ({error.msg})", "Fix that line", place=f"line {error.lineno}"
        ) from None
    except (ValueError, RecursionError):
        raise FormatError(f"the file is not {what}", remedy) from None


def check_header(document: Any, name: str, latest: int, what: str, remedy: str) -> None:
    """That a JSON document is an object of the format with this `name`, in a version up to the `latest`."""
    if not isinstance(document, dict) or document.get("format") != name:
        raise FormatError(f'the file is not {what}: it lacks "format": "{name}"', remedy)
    if not is_number(version := document.get("version")) or version < 1:
        raise FormatError("the file has no valid version", f'Add "version": {latest}')
    if version > latest:
        raise FormatError(f"the file has version {version}, and this GaitRig reads {latest}", "Update GaitRig")


def is_number(value: Any) -> TypeGuard[float]:
    """A JSON number that is finite, and of a size that a frame or a place can have."""
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < _LARGEST


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise FormatError(f'"{key}" is given twice', "Remove one of the two")
        found[key] = value
    return found
