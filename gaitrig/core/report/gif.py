"""Looping GIF animations."""

from __future__ import annotations

import struct
from collections.abc import Iterable, Iterator

import numpy as np

from ..maths.rotations import Array

_BITS = 7
_CLEAR = (1 << _BITS) - 1  # the index that shows the frame before; those below it are colours
_MOST_CODES = 4096
_CELLS = 64  # of colour space, along each channel
_UNSEEN = 6  # a pixel may be off by this much in each channel, if that packs better
_CHOICES = 4
_LOOP = b"\x21\xff\x0bNETSCAPE2.0\x03\x01\x00\x00\x00"


def gif(pictures: Iterable[Array], samples: Array, frame_time_s: float) -> Iterator[bytes]:
    """Pictures are (height, width, 3) bytes, top row first. The palette is made from `samples`, a stack of them."""
    height, width = samples.shape[1:3]
    palette = _palette(samples)
    nearest = _nearest(palette)
    table = np.zeros((1 << _BITS, 3), np.uint8)
    table[: len(palette)] = palette
    yield b"GIF89a" + struct.pack("<HHBBB", width, height, 0xF0 | _BITS - 1, 0, 0) + table.tobytes() + _LOOP
    shown, step_cs = np.full((height, width, 3), -256), 100 * frame_time_s
    for number, picture in enumerate(pictures):
        best, *others = np.moveaxis(nearest[_cells(picture)], -1, 0)
        choices = [np.where(np.abs(palette[one] - picture).max(-1) <= _UNSEEN, one, best) for one in others]
        kept = (np.abs(shown - picture).max(-1) <= _UNSEEN) | (shown == palette[best]).all(-1)
        packed, chosen = _packed(np.stack([best, np.where(kept, _CLEAR, best), *choices]).reshape(-1, height * width))
        indices = np.frombuffer(chosen, np.uint8).reshape(height, width)
        shown = np.where(indices[..., None] == _CLEAR, shown, table[indices])
        delay_cs = round((number + 1) * step_cs) - round(number * step_cs)
        yield b"\x21\xf9\x04" + struct.pack("<BHBB", 0b101, delay_cs, _CLEAR, 0)
        yield b"\x2c" + struct.pack("<HHHHBB", 0, 0, width, height, 0, _BITS)
        for start in range(0, len(packed), 255):
            yield bytes([len(block := packed[start : start + 255])]) + block
        yield b"\x00"
    yield b"\x3b"


def _cells(pixels: Array) -> Array:
    return (pixels // (256 // _CELLS)).astype(np.int32) @ np.array([_CELLS**2, _CELLS, 1], np.int32)


def _palette(samples: Array) -> Array:
    """Splits the widest box of colours at its mean. Counts weigh by their roots, so that a small mark keeps its hue."""
    pixels = samples.reshape(-1, 3)
    cells = _cells(pixels)
    counts = np.bincount(cells)
    used = np.flatnonzero(counts)
    colours = np.stack([np.bincount(cells, channel)[used] for channel in pixels.T], 1) / counts[used, None]
    weights = np.sqrt(counts[used])

    def box(members: Array) -> tuple[Array, Array, Array]:
        mean = np.average(colours[members], 0, weights[members])
        return members, mean, weights[members] @ (colours[members] - mean) ** 2

    boxes = [box(np.arange(len(used)))]
    while len(boxes) < min(_CLEAR, len(used)):
        members, mean, spread = boxes.pop(int(np.argmax([one[2].max() for one in boxes])))
        low = colours[members, spread.argmax()] <= mean[spread.argmax()]
        boxes += [box(members[low]), box(members[~low])]
    return np.array([mean for _, mean, _ in boxes]).round().astype(int)


def _nearest(palette: Array) -> Array:
    """For each cell of colour space, the indices of the nearest colours, the best first."""
    centres = (np.indices((_CELLS,) * 3).reshape(3, -1).T + 0.375) * (256 // _CELLS)
    distances = ((palette**2).sum(1) - 2 * part @ palette.T for part in np.split(centres, _CELLS))
    return np.concatenate([part.argsort(1)[:, :_CHOICES].astype(np.uint8) for part in distances])


def _packed(choices: Array) -> tuple[bytes, bytes]:
    """LZW, and the indices that it holds: of each pixel's `choices`, the first that makes a run longer.

    Each code depends on all before it, so this loop cannot be one over arrays.
    """
    restart, first_free = 1 << _BITS, (1 << _BITS) + 2
    known: dict[int, int] = {}
    pixels = zip(*(row.astype(np.uint8).tobytes() for row in choices))
    run = next(pixels)[0]
    chosen, codes, sizes, free = bytearray([run]), [restart], [first_free], first_free
    for pixel in pixels:
        for index in pixel:
            if longer := known.get(run << 8 | index):
                break
        else:
            index = pixel[0]
        chosen.append(index)
        if longer:
            run = longer
            continue
        codes.append(run)
        sizes.append(free)
        known[run << 8 | index], free, run = free, free + 1, index
        if free == _MOST_CODES:
            codes.append(restart)
            sizes.append(free)
            known, free = {}, first_free
    codes += [run, restart + 1]
    widths = np.ceil(np.log2([*sizes, free, free + 1]))
    bits = np.array(codes)[:, None] >> np.arange(12) & 1
    return np.packbits(bits[np.arange(12) < widths[:, None]], bitorder="little").tobytes(), bytes(chosen)
