"""A table of numbers that is kept in a temporary file, since a long take's would fill the memory."""

from __future__ import annotations

import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from ..errors import FormatError
from ..maths.rotations import Array

_TILE_ROWS = 2048


@contextmanager
def _room() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = f"a take this long needs room in the temporary folder ({error.strerror or error})"
        raise FormatError(cause, "Make room there, or name another folder in TMPDIR") from None


class Spill:
    """Filled by rows or else by columns, and read as an array is: `[rows]`, or `[:, columns]`."""

    def __init__(self) -> None:
        with _room():
            self._file = tempfile.TemporaryFile()  # noqa: SIM115  # it goes with this object, or with the process
        weakref.finalize(self, self._file.close)
        self.shape, self._size = (0, 0), 0
        self._places: list[list[int]] = []  # by tile of rows and by column: where those numbers begin
        self._tile: tuple[int, Array] = -1, np.empty(0)  # the last that was read

    def __len__(self) -> int:
        return self.shape[0]

    def add_rows(self, rows: Array, *, last: bool) -> int:
        """Returns how many it took: whole tiles only, unless these are the `last`."""
        count = len(rows) if last else len(rows) // _TILE_ROWS * _TILE_ROWS
        for start in range(0, count, _TILE_ROWS):
            tile = rows[start : start + _TILE_ROWS]
            self._places.append((self._write(tile.T) + 8 * len(tile) * np.arange(rows.shape[1])).tolist())
        self.shape = len(self) + count, rows.shape[1]
        return count

    def append(self, column: Array) -> None:
        place, starts = self._write(column), range(0, len(column), _TILE_ROWS)
        self._places = self._places or [[] for _ in starts]
        for places, start in zip(self._places, starts):
            places.append(place + 8 * start)
        self.shape = len(column), self.shape[1] + 1

    def __getitem__(self, chosen: slice | tuple[slice, int | slice | list[int]]) -> Array:
        if isinstance(chosen, tuple):
            columns = np.arange(self.shape[1])[chosen[1]]
            pieces = [self._read(tile, np.ravel(columns).tolist()) for tile in range(len(self._places))]
            return np.concatenate(pieces, 1).T.reshape(len(self), *np.shape(columns))[chosen[0]]
        tiles, rows = np.divmod(np.arange(*chosen.indices(len(self))), _TILE_ROWS)
        found = np.empty((len(rows), self.shape[1]))
        for tile in np.unique(tiles).tolist():
            if tile != self._tile[0]:
                self._tile = tile, self._read(tile, list(range(self.shape[1]))).T
            found[tiles == tile] = self._tile[1][rows[tiles == tile]]
        return found

    def _write(self, values: Array) -> int:
        """Returns where."""
        place = self._file.seek(self._size)
        with _room():
            self._size += self._file.write(np.ascontiguousarray(values, float).data)
            self._file.flush()
        return place

    def _read(self, tile: int, columns: list[int]) -> Array:
        found = np.empty((len(columns), min(_TILE_ROWS, len(self) - tile * _TILE_ROWS)))
        for column, own in zip(columns, found):
            self._file.seek(self._places[tile][column])
            self._file.readinto(own.data)
        return found
