"""A glTF file's JSON and buffers. Every claim is checked before memory is set aside for it."""

from __future__ import annotations

import base64
import json
import os
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import unquote, unquote_to_bytes

import numpy as np

from ...errors import FormatError
from ...maths.rotations import Array
from ..files import StrPath
from ..gltf_signs import MAGIC
from ..reading import reading

MAX_FILE_MB = 1024  # with its buffers
MAX_NUMBERS = 100_000_000  # of all that is read from its accessors
AGAIN = "Export it again as glTF 2.0"
JSON_CHUNK, BINARY_CHUNK = b"JSON", b"BIN\0"
MESHOPT = ("EXT_meshopt_compression", "KHR_meshopt_compression")
FLOAT = 5126
_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", FLOAT: "<f4"}
WIDTHS = {"SCALAR": 1, "VEC3": 3, "VEC4": 4, "MAT4": 16}
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:")
_SMALLER = "Export the character alone, with lighter meshes or fewer animations"


class CompressedError(FormatError):
    def __init__(self, extension: str) -> None:
        super().__init__(f"its data is compressed with {extension}", "Export it again without compression")


def damaged(what: str) -> FormatError:
    return FormatError(f"the file is damaged or cut off: {what}", AGAIN)


def over_limit(what: str, limit: int) -> FormatError:
    return FormatError(f"it has more than the limit of {limit:,} {what}", _SMALLER)


@contextmanager
def parsing(path: StrPath) -> Iterator[None]:
    """Any value of the JSON may be missing or of another type than the format says."""
    with reading(path), np.errstate(all="ignore"):
        try:
            yield
        except KeyError as error:
            raise damaged(f"{error} is missing or unknown") from None
        except (TypeError, ValueError, AttributeError, IndexError, OverflowError, RecursionError, struct.error):
            raise damaged("a value is not of the kind that glTF calls for") from None


def whole(value: Any, what: str) -> int:
    """JSON may spell 3 as 3.0."""
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value < 2**53 or value % 1:
        raise damaged(f"{what} is not a whole number")
    return int(value)


@dataclass(eq=False)
class Document:
    path: Path
    json: dict[str, Any]
    binary: memoryview | None
    _room_bytes: int
    _room_numbers: int = MAX_NUMBERS
    _buffers: dict[int, memoryview | None] = field(default_factory=dict)
    _arrays: dict[tuple[int, str], Array] = field(default_factory=dict)

    @classmethod
    def open(cls, path: StrPath) -> Document:
        content = _content(Path(path), MAX_FILE_MB << 20)
        text, binary = _chunks(content) if content[:4] == MAGIC else (content, None)
        try:
            tree = json.loads(bytes(text).rstrip(b"\0"))
        except json.JSONDecodeError as error:
            raise FormatError(f"the file is not glTF ({error.msg})", AGAIN, place=f"line {error.lineno}") from None
        if not isinstance(tree, dict) or "asset" not in tree:
            raise FormatError('the file is not glTF: it has no "asset"', AGAIN)
        if not str(version := tree["asset"].get("version")).startswith("2."):
            raise FormatError(f"the file is glTF {version}", AGAIN)
        return cls(Path(path), tree, binary, (MAX_FILE_MB << 20) - len(content))

    def all(self, kind: str) -> list[dict[str, Any]]:
        if not isinstance(found := self.json.get(kind, []), list):
            raise damaged(f'"{kind}" is not a list')
        return found

    def number(self, kind: str, value: Any) -> int:
        if (number := whole(value, f'a reference to "{kind}"')) >= len(self.all(kind)):
            raise damaged(f'"{kind}" has no entry {number}')
        return number

    def one(self, kind: str, value: Any) -> dict[str, Any]:
        return self.all(kind)[self.number(kind, value)]

    def beside(self, uri: str) -> Path:
        """The file that a URI names. It must lie in the model's folder or below, once links are followed."""
        folder, name = Path(os.path.realpath(self.path.parent)), unquote(uri).replace("\\", "/")
        # The name alone is judged first: even looking at a network path would reach another machine.
        if not (_SCHEME.match(name) or name.startswith("/") or os.path.normpath(name).split(os.sep)[0] == ".."):  # noqa: PTH206
            path = Path(os.path.realpath(folder / name))
            if path.is_relative_to(folder):
                return path
        cause = f"it refers to {uri[:200]!r}, which is outside its own folder"
        raise FormatError(cause, "Export it as one .glb file, or with its other files beside it")

    def fetch(self, uri: str) -> memoryview:
        if uri[:5].lower() == "data:":
            head, _, body = uri.partition(",")
            return memoryview(base64.b64decode(unquote(body)) if head.endswith(";base64") else unquote_to_bytes(body))
        if not (path := self.beside(uri)).is_file():
            raise FormatError(f"its file {unquote(uri)!r} is missing", "Put that file beside it")
        content = _content(path, self._room_bytes)
        self._room_bytes -= len(content)
        return content

    def buffer(self, number: int) -> memoryview | None:
        """None for the empty stand-in of compressed data."""
        if number not in self._buffers:
            entry = self.all("buffers")[number]
            content = self.fetch(entry["uri"]) if "uri" in entry else self.binary if number == 0 else None
            length = whole(entry["byteLength"], "a buffer's length")
            if content is None and any(name in entry.get("extensions", ()) for name in MESHOPT):
                self._buffers[number] = None
            elif content is None or len(content) < length:
                raise damaged(f"buffer {number} is shorter than it says")
            else:
                self._buffers[number] = content[:length]
        return self._buffers[number]

    def stretch(self, view: dict[str, Any]) -> memoryview:
        """The bytes of a buffer view."""
        if (content := self.buffer(self.number("buffers", view["buffer"]))) is None:
            raise CompressedError("meshopt")
        start, length = whole(view.get("byteOffset", 0), "an offset"), whole(view["byteLength"], "a length")
        if start + length > len(content):
            raise damaged("a buffer view ends after its buffer")
        return content[start : start + length]

    def spend(self, numbers: int) -> None:
        """A small file can use one accessor many times over, or claim a huge one of zeros."""
        self._room_numbers -= numbers
        if self._room_numbers < 0:
            raise over_limit("numbers in its meshes and animations", MAX_NUMBERS)

    def array(self, value: Any, kind: str) -> Array:
        """An accessor as `(count, width)`, not to be changed: floats, or integers unless it is normalised."""
        number = self.number("accessors", value)
        if (number, kind) not in self._arrays:
            self._arrays[number, kind] = self._array(number, kind)
        return self._arrays[number, kind]

    def _array(self, number: int, kind: str) -> Array:
        accessor, width = self.all("accessors")[number], WIDTHS[kind]
        if accessor["type"] != kind:
            raise damaged(f"accessor {number} is not of type {kind}")
        count, component = whole(accessor["count"], "a count"), np.dtype(_COMPONENTS[accessor["componentType"]])
        self.spend(count * width)
        has_view = "bufferView" in accessor
        stored = self._elements(accessor, count, width, component) if has_view else np.zeros((count, width), component)
        values = stored.astype(float if component.kind == "f" else np.int64)
        if sparse := accessor.get("sparse"):
            changed, indices = whole(sparse["count"], "a count"), sparse["indices"]
            rows = self._elements(indices, changed, 1, np.dtype(_COMPONENTS[indices["componentType"]]))
            values[rows[:, 0]] = self._elements(sparse["values"], changed, width, component)
        if component.kind == "f" and not np.isfinite(values).all():
            raise damaged(f"accessor {number} has values that are not numbers")
        if component.kind != "f" and accessor.get("normalized"):
            return np.maximum(values / np.iinfo(component).max, -1.0)
        return values

    def _elements(self, entry: dict[str, Any], count: int, width: int, component: np.dtype) -> Array:
        view, size = self.one("bufferViews", entry["bufferView"]), width * component.itemsize
        content, start = self.stretch(view), whole(entry.get("byteOffset", 0), "an offset")
        stride = whole(view.get("byteStride", 0), "a stride") or size
        if stride < size or start + stride * (count - 1) + size > len(content):
            raise damaged("an accessor ends after its buffer view")
        return np.ndarray((count, width), component, content, start, (stride, component.itemsize))


def _content(path: Path, most_bytes: int) -> memoryview:
    if path.stat().st_size > most_bytes:
        raise over_limit("MB", MAX_FILE_MB)
    with path.open("rb") as file:
        return memoryview(file.read(path.stat().st_size if path.is_file() else most_bytes))


def _chunks(content: memoryview) -> tuple[memoryview, memoryview | None]:
    if len(content) < 20:
        raise damaged("it ends in its header")
    version, length = struct.unpack_from("<II", content, 4)
    if version != 2:
        raise FormatError(f"the file is glTF {version}", AGAIN)
    if length > len(content):
        raise damaged(f"it has {len(content):,} of {length:,} bytes")
    chunks, start = list[tuple[bytes, memoryview]](), 12
    while start + 8 <= length and len(chunks) < 2:
        size, kind = struct.unpack_from("<I4s", content, start)
        if (end := start + 8 + size) > length:
            raise damaged("a chunk ends after the file")
        chunks.append((kind, content[start + 8 : end]))
        start = end
    if not chunks or chunks[0][0] != JSON_CHUNK:
        raise damaged("it does not start with its JSON")
    return chunks[0][1], dict(chunks).get(BINARY_CHUNK)
