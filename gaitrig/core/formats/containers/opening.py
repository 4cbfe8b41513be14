"""From a file to what it holds: an array, or dicts and lists of them."""

from __future__ import annotations

import io
import re
import struct
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import FormatError
from ...maths.rotations import Array
from ..files import StrPath
from ..reading import SPLIT
from .limits import (
    MAX_FILE_MB,
    MAX_MEMBERS,
    SAVE_AGAIN,
    check_size,
    checked_count,
    damaged,
    plain_type,
)
from .pickles import unpickled

_NPY, _ZIP = b"\x93NUMPY", b"PK\3\4"
_PICKLE = re.compile(rb"\x80[\2-\5]")
_DEFLATED = re.compile(rb"x[\x01\x5e\x9c\xda]|\x1f\x8b")  # as joblib compresses
_LONGEST_HEADER = 10_000


def sniff(start: bytes) -> bool:
    if start.startswith(_ZIP):
        name = start[30 : 30 + int.from_bytes(start[26:28], "little")]
        return name.endswith((b".npy", b"data.pkl"))
    return start.startswith(_NPY) or bool(_PICKLE.match(start))


def content_of(path: StrPath) -> Any:
    if Path(path).stat().st_size > MAX_FILE_MB << 20:
        raise FormatError(f"the file is over the limit of {MAX_FILE_MB} MB", SPLIT)
    data = Path(path).read_bytes()
    if not data:
        raise FormatError("the file is empty", SAVE_AGAIN)
    if data.startswith(b"version https://git-lfs"):
        raise FormatError("this is only Git LFS's pointer to the file", "Fetch the file with 'git lfs pull'")
    if data.startswith(_NPY):
        return _npy(data)
    if data.startswith(b"PK"):
        archive = _Archive(data)
        pickle = next((name for name in archive.names if name.rpartition("/")[2] == "data.pkl"), None)
        return _Members(archive) if pickle is None else _torch(archive, pickle.removesuffix("data.pkl"))
    return unpickled(_inflated(data) if _DEFLATED.match(data) else data)


def _npy(data: bytes) -> Any:
    kind, shape, is_fortran, start = _npy_header(data)
    if kind.hasobject:
        return unpickled(memoryview(data)[start:])
    count = checked_count(shape, kind.itemsize)
    if count * kind.itemsize > len(data) - start or not kind.itemsize:
        raise damaged("an array's header claims more bytes than there are")
    return np.frombuffer(data, kind, count, start).reshape(shape, order="F" if is_fortran else "C")


def _npy_header(data: bytes) -> tuple[np.dtype, tuple[int, ...], bool, int]:
    start = 10 if data[6:7] == b"\1" else 12
    length = int.from_bytes(data[8:start], "little")
    text = data[start : start + min(length, _LONGEST_HEADER)].decode("latin-1")
    code, order = (re.search(field, text) for field in (r"'descr':\s*'?([^']*)", r"'fortran_order':\s*(True|False)"))
    shape = re.search(r"'shape':\s*\(([\d\sL,]{0,200})\)", text)
    if not (data.startswith(_NPY) and code and order and shape) or length > _LONGEST_HEADER:
        raise damaged("an array has no valid header")
    return plain_type(code[1]), tuple(map(int, re.findall(r"\d+", shape[1]))), order[1] == "True", start + length


def _inflated(data: bytes) -> bytes:
    """It states no size, so that is first measured a piece at a time."""
    try:
        stream, rest, size = zlib.decompressobj(47), data, 0
        while not stream.eof and (piece := stream.decompress(rest, 1 << 22)):
            rest, size = stream.unconsumed_tail, size + len(piece)
            check_size(size, "the compressed file")
        return zlib.decompress(data, 47, max(size, 1))
    except zlib.error:
        raise damaged("it cannot be unpacked") from None


class _Archive:
    def __init__(self, data: bytes) -> None:
        if data.count(b"PK\1\2") > MAX_MEMBERS:
            raise FormatError(f"the archive is over the limit of {MAX_MEMBERS:,} members", SPLIT)
        with _unzipping():
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        self.names = self._zip.namelist()
        self._read: dict[str, bytes] = {}
        self._size = 0

    def read(self, name: str) -> bytes:
        if name not in self._read:
            with _unzipping():
                member = self._zip.getinfo(name)
                self._size += member.file_size
                check_size(self._size, f"the archive, with its member {name[:80]!r},")
                # Only these two are unpacked no further than is asked for.
                if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise FormatError("the archive is compressed in an unusual way", "Save it with numpy.savez")
                with self._zip.open(member) as file:
                    self._read[name] = file.read(member.file_size)
        return self._read[name]


@contextmanager
def _unzipping() -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, struct.error, EOFError, KeyError, ValueError, RuntimeError, OverflowError):
        raise damaged("its archive cannot be unpacked") from None


class _Members(Mapping[str, Any]):
    """Of an .npz file. Only those that are asked for are unpacked, so a stray one does no harm."""

    def __init__(self, archive: _Archive) -> None:
        self._archive = archive
        self._names = {name.removesuffix(".npy"): name for name in archive.names if name.endswith(".npy")}

    def __getitem__(self, key: str) -> Any:
        return _npy(self._archive.read(self._names[key]))

    def __contains__(self, key: object) -> bool:
        return key in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


def _torch(archive: _Archive, folder: str) -> Any:
    is_big = f"{folder}byteorder" in archive.names and archive.read(f"{folder}byteorder") == b"big"

    def storage(key: str, kind: np.dtype, count: int) -> Array:
        return np.frombuffer(archive.read(f"{folder}data/{key}"), kind.newbyteorder(">" if is_big else "<"), count)

    return unpickled(archive.read(f"{folder}data.pkl"), storage)
