"""A C3D file's numbers, in its processor's form, and its parameter section."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..maths.rotations import Array
from .text import checked_encoding, encoding_of

INTEL, DEC, MIPS = 84, 85, 86
_TEXT, _BYTE, _WORD, _FLOAT = -1, 1, 2, 4


def words(data: bytes, processor: int, *, signed: bool = False) -> Array:
    return np.frombuffer(data, f"{'>' if processor == MIPS else '<'}{'i' if signed else 'u'}2")


def floats(data: bytes, processor: int) -> Array:
    if processor == DEC:
        high, low = words(data, processor).reshape(-1, 2).T.astype(np.int32)
        exponent = high >> 7 & 0xFF
        size = np.ldexp(((high & 0x7F | 0x80) << 16 | low).astype(float), exponent - 152)
        return np.where(exponent == 0, 0.0, np.where(high >> 15, -size, size))
    with np.errstate(invalid="ignore"):  # a signalling NaN
        return np.frombuffer(data, ">f4" if processor == MIPS else "<f4").astype(float)


@dataclass(frozen=True)
class _Value:
    kind: int
    shape: tuple[int, ...]
    data: bytes


class Parameters:
    """By `GROUP:NAME`. A damaged record ends the section, and what came before it stands."""

    def __init__(self, section: bytes, processor: int, encoding: str | None = None) -> None:
        self._processor = processor
        groups: dict[int, str] = {}
        values: dict[tuple[int, str], _Value] = {}
        at = 4
        while at + 2 <= len(section):
            length, group = (byte - 256 * (byte > 127) for byte in section[at : at + 2])
            link = at + 2 + abs(length)  # a negative length marks a locked record
            if not length or link + 2 > len(section):
                break
            name = section[at + 2 : link].decode("ascii", "replace").strip().upper()
            step = int(words(section[link : link + 2], processor)[0])
            if group < 0:
                groups.setdefault(-group, name)
            elif value := _value(section, link + 2, link + step if step else len(section)):
                values.setdefault((group, name), value)
            if not step:
                break
            at = link + step
        self._values = {f"{groups.get(group)}:{name}": value for (group, name), value in values.items()}
        # The keys keep a few short labels from being all the evidence.
        sample = b"\n".join([*(key.encode("ascii", "replace") for key in self._values), *self._rows("POINT:LABELS")])
        self.encoding = encoding_of(sample) if encoding is None else checked_encoding(encoding)

    def numbers(self, key: str) -> list[float]:
        """Whole numbers are read as unsigned, as counts are."""
        value = self._values.get(key)
        if value is None or value.kind == _TEXT:
            return []
        if value.kind == _BYTE:
            return list(value.data)
        found = (floats if value.kind == _FLOAT else words)(value.data, self._processor)
        return found.tolist() if np.isfinite(found).all() else []

    def number(self, key: str) -> float:
        """0 where there is none."""
        return (*self.numbers(key), 0)[0]

    def texts(self, key: str) -> list[str]:
        return [row.decode(self.encoding, "replace").strip() for row in self._rows(key)]

    def _rows(self, key: str) -> list[bytes]:
        """With those of KEY2, KEY3 and so on, in which a list goes on after 255 entries."""
        rows, part = [], 1
        while (value := self._values.get(f"{key}{part if part > 1 else ''}")) and value.kind == _TEXT:
            width = (*value.shape, 1)[0]
            count = min(math.prod(value.shape[1:]), len(value.data) if width else 255)
            rows += [value.data[row * width : (row + 1) * width].partition(b"\0")[0] for row in range(count)]
            part += 1
        return rows


def _value(section: bytes, at: int, stop: int) -> _Value | None:
    if at + 2 > len(section):
        return None
    kind, start = section[at] - 256 * (section[at] > 127), at + 2 + section[at + 1]
    shape = tuple(section[at + 2 : start])
    end = start + abs(kind) * math.prod(shape)
    if kind not in (_TEXT, _BYTE, _WORD, _FLOAT) or end > min(stop, len(section)):
        return None
    return _Value(kind, shape, section[start:end])
