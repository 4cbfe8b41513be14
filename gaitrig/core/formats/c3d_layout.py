"""Where a C3D file's frames lie. Its header and its parameters both say, and writers get either wrong."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import product
from typing import BinaryIO, NamedTuple

import numpy as np

from ..errors import FormatError
from ..maths.rotations import Array
from .c3d_parameters import Parameters, floats, words
from .marker_points import EXPORT_AGAIN, check_size, is_rate

BLOCK = 512
_FULL_WORD = 0xFFFF
_CHUNK_BYTES = 1 << 22
_SAMPLE_FRAMES, _SAMPLE_RUNS = 8, 12


class Header(NamedTuple):
    parameter_block: int
    points: int
    analog: int  # values in a frame
    first: int
    last: int
    scale: float  # negative where the points are floats
    block: int
    samples: int  # of each analog channel in a frame
    rate_hz: float

    @classmethod
    def of(cls, data: bytes, processor: int) -> Header:
        _, points, analog, first, last, _, _, _, block, samples = words(data[:20], processor).tolist()
        scale, _, rate_hz = floats(data[12:24], processor).tolist()
        return cls(data[0], points, analog, first, last, scale, block, samples, rate_hz)


@dataclass(frozen=True)
class Layout:
    points: int
    analog: int
    is_float: bool
    block: int
    processor: int
    size: int  # the file's
    stated: int = 0  # frames; 0 if only the size can tell

    @property
    def frame_bytes(self) -> int:
        return (4 * self.points + self.analog) * (4 if self.is_float else 2)

    @property
    def room(self) -> int:
        """In frames."""
        return max(self.spare_bytes(0), 0) // self.frame_bytes

    @property
    def frames(self) -> int:
        return min(self.stated or self.room, self.room)

    def spare_bytes(self, frames: int) -> int:
        return self.size - (self.block - 1) * BLOCK - frames * self.frame_bytes

    def is_filled_by(self, frames: int) -> bool:
        return frames > 0 and 0 <= self.spare_bytes(frames) < BLOCK

    def read(self, file: BinaryIO, first: int, frames: int) -> Array:
        """`(frames, points, 3)`, unscaled, with NaN in gaps."""
        file.seek((self.block - 1) * BLOCK + first * self.frame_bytes)
        values = np.empty((frames, self.points, 3))
        step = max(_CHUNK_BYTES // self.frame_bytes, 1)
        for start in range(0, frames, step):
            chunk = values[start : start + step]
            rows = np.frombuffer(file.read(len(chunk) * self.frame_bytes), np.uint8).reshape(len(chunk), -1)
            data = rows[:, : self.points * (16 if self.is_float else 8)].tobytes()
            numbers = floats(data, self.processor) if self.is_float else words(data, self.processor, signed=True)
            points = numbers.reshape(-1, self.points, 4)
            chunk[:] = points[..., :3]
            chunk[(points[..., 3] < 0) | (points[..., 3].astype(float) == _FULL_WORD)] = np.nan  # -1, also as unsigned
        return values


def find_layout(file: BinaryIO, size: int, header: Header, parameters: Parameters, processor: int) -> Layout:
    """Of all that the two allow, the one whose frames fill the file and whose points move as markers do."""
    counts = [count for count in (header.points, int(parameters.number("POINT:USED"))) if count > 0]
    if not counts:
        raise FormatError("it holds no markers", "Export the trial with its marker trajectories")
    check_size(0, min(counts))
    starts = header.block, int(parameters.number("POINT:DATA_START"))
    if not (blocks := [block for block in starts if block > 1 and block != header.parameter_block]):
        raise FormatError(f"its frames cannot start in block {header.block}", EXPORT_AGAIN, place="header")
    kinds = [scale < 0 for scale in scales(header, parameters)]
    choices = dict.fromkeys(product(counts, _analog_counts(header, parameters), kinds, blocks))
    layouts = [Layout(*choice, processor, size) for choice in choices]
    layouts = [replace(one, stated=_stated_frames(header, parameters, one)) for one in layouts if one.room]
    if not layouts:
        raise FormatError("it ends before its first frame", "Copy or export it again")
    if len(choices) == 1:
        return layouts[0]

    filling = [one for one in layouts if one.is_filled_by(one.stated)]
    smooth = [one for one in layouts if _is_smooth(file, one)]
    best = [one for one in filling if one in smooth] or smooth or filling
    if len({(one.frame_bytes, one.is_float, one.block) for one in best}) == 1:
        return best[0]
    topics = ("the number of points", "the number of analog values", "whether points are floats", "where frames start")
    disputed = " and ".join(topic for topic, told in zip(topics, zip(*choices)) if len(set(told)) > 1)
    cause = f"its header and its parameters disagree on {disputed}, and its size does not tell which is right"
    raise FormatError(cause, "Copy or export it again")


def scales(header: Header, parameters: Parameters) -> list[float]:
    """Those that can be, the parameter's first."""
    found = [scale for scale in (parameters.number("POINT:SCALE"), header.scale) if scale and np.isfinite(scale)]
    if not found:
        raise FormatError(f"the scale of its points is {header.scale}", EXPORT_AGAIN, place="POINT:SCALE")
    return found


def _analog_counts(header: Header, parameters: Parameters) -> list[int]:
    """Some writers put the number of channels in the header, where that of a frame's values belongs."""
    channels = int((*parameters.numbers("ANALOG:USED"), header.analog)[0])
    rate_hz = next(filter(is_rate, (parameters.number("POINT:RATE"), header.rate_hz)), np.inf)
    samples = (round(parameters.number("ANALOG:RATE") / rate_hz), header.samples)
    return [header.analog, *(channels * each for each in samples if 0 <= channels * each < 1 << 24 and each)]


def _stated_frames(header: Header, parameters: Parameters, layout: Layout) -> int:
    """The header's words hold no more than 65,535."""
    span, room = header.last - header.first + 1, layout.room
    short, counted = max(span, 0), max(int(parameters.number("POINT:FRAMES")), 0)
    longer = [int(parameters.number("POINT:LONG_FRAMES")), counted]
    start, end = (parameters.numbers(f"TRIAL:ACTUAL_{edge}_FIELD") for edge in ("START", "END"))
    if len(start) == len(end) == 2:
        longer.insert(0, int(end[0] - start[0] + (end[1] - start[1]) * 65536) + 1)
    if header.last == _FULL_WORD:
        return next((frames for frames in longer if frames >= short and frames != _FULL_WORD), 0)
    # The other counts may be left over from before a crop: they hold where the header's has wrapped round.
    wrapped = [frames for frames in longer if 0 < frames <= room and (frames - span) % 65536 == 0]
    if layout.is_filled_by(laps := room - (room - span) % 65536):
        wrapped.append(laps)
    if wrapped and max(wrapped) > _FULL_WORD:
        return max(wrapped)
    if filling := [frames for frames in (short, counted, *longer) if layout.is_filled_by(frames)]:
        return max(filling)
    least, most = sorted((short, counted))
    return least if least and 0 <= layout.spare_bytes(least) < 4 * BLOCK and most > room else most


def _is_smooth(file: BinaryIO, layout: Layout) -> bool:
    """Read by a wrong layout, a point jumps about among other points' numbers."""
    if (frames := min(_SAMPLE_FRAMES, layout.frames)) < 3:
        return False
    firsts = np.unique(np.linspace(0, layout.frames - frames, _SAMPLE_RUNS).astype(int)).tolist()
    runs = np.stack([layout.read(file, first, frames) for first in firsts])
    runs[(runs == 0).all(axis=3) | ~(np.abs(runs) < 1e9).all(axis=3)] = np.nan
    jolts = np.abs(np.diff(runs, 2, axis=1)).max(axis=3)
    if not (jolts := jolts[np.isfinite(jolts)]).size:
        return False
    seen = runs[np.isfinite(runs[..., 0])]
    spread = np.median(np.abs(seen - np.median(seen, axis=0)).max(axis=1))
    return bool((jolts < 0.2 * spread).mean() > 0.8)
