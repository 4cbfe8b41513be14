"""The points of a C3D file, from its header, parameters and frames. Analog channels and events are not read."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from itertools import product
from typing import BinaryIO, NamedTuple

import numpy as np

from ..errors import FormatError
from ..maths.rotations import Array
from .marker_points import EXPORT_AGAIN, Points, check_size, is_rate, stated_unit_m
from .text import checked_encoding, encoding_of

_KEY = 0x50
_PARAMETER_BYTES = 1 << 20
_SAME = 2e-3  # as a share: 59.94 passes for 60
_BODY_M = 0.6, 2.3  # from a child's legs to a tall adult
_OUTPUTS = ("ANGLES", "FORCES", "MOMENTS", "POWERS", "SCALARS", "REACTIONS", "MODELED_MARKERS")
_BLOCK = 512
_FULL_WORD = 0xFFFF
_CHUNK_BYTES = 1 << 22
_SAMPLE_FRAMES, _SAMPLE_RUNS = 8, 12
INTEL, DEC, MIPS = 84, 85, 86
_TEXT, _BYTE, _WORD, _FLOAT = -1, 1, 2, 4


def sniff(start: bytes) -> bool:
    """`start` must reach the parameters, which can lie 255 blocks in."""
    at = (start[0] - 1) * _BLOCK + 3 if start else 0
    return _BLOCK < at < len(start) and start[1] == _KEY and start[at] in (INTEL, DEC, MIPS) and 0 in start[:_BLOCK]


def read_points(file: BinaryIO, size: int, encoding: str | None = None) -> Points:
    header = file.read(_BLOCK)
    if len(header) < _BLOCK or header[1] != _KEY or header[0] < 2:
        raise FormatError("this is not a C3D file", "Export the trial as C3D or TRC", place="header")
    file.seek((header[0] - 1) * _BLOCK)
    section = file.read(_PARAMETER_BYTES)
    if len(section) < 4 or section[3] not in (INTEL, DEC, MIPS):
        raise FormatError("they are missing or name no known byte order", EXPORT_AGAIN, place="parameters")
    processor = section[3]
    stated = Header.of(header, processor)
    if stated.block > header[0]:
        section = section[: max(stated.block - header[0], section[2]) * _BLOCK]
    parameters = Parameters(section, processor, encoding)
    layout = _find_frames(file, size, stated, parameters, processor)
    unit, warnings = (*parameters.texts("POINT:UNITS"), "")[0], list[str]()
    rate_hz = _rate_hz(stated, parameters, warnings)
    check_size(layout.frames, layout.points)
    values = layout.read(file, 0, layout.frames)
    if layout.frames < layout.stated:
        warnings.append(f"The file is cut off: it holds {layout.frames:,} of its {layout.stated:,} frames.")
    elif layout.frames != stated.last - stated.first + 1 or layout.frames != parameters.number("POINT:FRAMES"):
        values = values[: len(values) - int(np.argmax(values[::-1].any(axis=(1, 2))))]  # the last block's padding
    if layout.room > layout.frames and not parameters.numbers("ROTATION:USED"):  # rotations follow the frames
        spare = layout.spare_bytes(layout.frames)
        if spare >= _BLOCK and any(file.read(_PARAMETER_BYTES)[_BLOCK:]):
            warnings.append(f"The file counts {layout.frames:,} frames; {spare:,} bytes after them are not read.")
    if not layout.is_float:
        values *= _scale([scale for scale in _scales(stated, parameters) if scale > 0], values, unit, warnings)

    kinds = {*_OUTPUTS, *(name.upper() for name in parameters.texts("POINT:TYPE_GROUPS"))} - {"LABELS"}
    outputs = {label for kind in kinds for label in parameters.texts(f"POINT:{kind}") if label}
    labels = _labels(parameters, layout.points)
    return Points(labels, values, float(f"{rate_hz:.7g}"), unit, outputs, warnings, parameters.encoding)


def _rate_hz(header: Header, parameters: Parameters, warnings: list[str]) -> float:
    """The parameter's, unless the analog channels side with the header."""
    if not (rates := list(filter(is_rate, (parameters.number("POINT:RATE"), header.rate_hz)))):
        raise FormatError(f"a frame rate cannot be {header.rate_hz:g}", EXPORT_AGAIN, place="POINT:RATE")
    if math.isclose(rates[0], rates[-1], rel_tol=_SAME):
        return rates[0]
    analog_hz = parameters.number("ANALOG:RATE") if header.analog else 0.0
    used = rates[analog_hz > 0 and math.isclose(rates[1] * header.samples, analog_hz, rel_tol=_SAME)]
    warnings.append(f"POINT:RATE gives {rates[0]:g} frames a second and the header {rates[1]:g}; {used:g} is used.")
    return used


def _scale(given: list[float], values: Array, unit: str, warnings: list[str]) -> float:
    """The parameter's, unless the header's alone gives the points the size of a body."""
    if math.isclose(given[0], given[-1], rel_tol=_SAME):
        return given[0]
    sample = values[:: 1 + len(values) // 100]
    sample = np.where((sample == 0).all(axis=2, keepdims=True), np.nan, sample)
    extents = (np.fmax.reduce(sample, axis=1) - np.fmin.reduce(sample, axis=1)).max(axis=1)
    extents = extents[extents > 0]
    size_m = float(np.median(extents)) * stated_unit_m(unit) if len(extents) else 0.0
    used = next((scale for scale in given if _BODY_M[0] < scale * size_m < _BODY_M[1]), given[0])
    warnings.append(f"POINT:SCALE is {given[0]:g} and the header's scale {given[1]:g}; {used:g} is used.")
    return used


def _labels(parameters: Parameters, count: int) -> list[str]:
    """Labels cut to four letters collide, as `RKNE` does for `R.Knee.Medial`; the description then has the name."""
    labels, descriptions = (
        (parameters.texts(f"POINT:{key}") + [""] * count)[:count] for key in ("LABELS", "DESCRIPTIONS")
    )
    earlier = set()
    for column, (label, description) in enumerate(zip(labels, descriptions)):
        letters = "".join(filter(str.isalnum, description)).upper()
        if label in earlier and len(label) == 4 and letters.startswith(label.upper()):
            labels[column] = description
        earlier.add(label)
    return labels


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
class Frames:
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
        return self.size - (self.block - 1) * _BLOCK - frames * self.frame_bytes

    def is_filled_by(self, frames: int) -> bool:
        return frames > 0 and 0 <= self.spare_bytes(frames) < _BLOCK

    def read(self, file: BinaryIO, first: int, frames: int) -> Array:
        """`(frames, points, 3)`, unscaled, with NaN in gaps."""
        file.seek((self.block - 1) * _BLOCK + first * self.frame_bytes)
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


def _find_frames(file: BinaryIO, size: int, header: Header, parameters: Parameters, processor: int) -> Frames:
    """Of all that the two allow, the one whose frames fill the file and whose points move as markers do."""
    counts = [count for count in (header.points, int(parameters.number("POINT:USED"))) if count > 0]
    if not counts:
        raise FormatError("it holds no markers", "Export the trial with its marker trajectories")
    check_size(0, min(counts))
    starts = header.block, int(parameters.number("POINT:DATA_START"))
    if not (blocks := [block for block in starts if block > 1 and block != header.parameter_block]):
        raise FormatError(f"its frames cannot start in block {header.block}", EXPORT_AGAIN, place="header")
    kinds = [scale < 0 for scale in _scales(header, parameters)]
    choices = dict.fromkeys(product(counts, _analog_counts(header, parameters), kinds, blocks))
    layouts = [Frames(*choice, processor, size) for choice in choices]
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
    disputed = " and ".join(topic for topic, values in zip(topics, zip(*choices)) if len(set(values)) > 1)
    cause = f"its header and its parameters disagree on {disputed}, and its size does not tell which is right"
    raise FormatError(cause, "Copy or export it again")


def _scales(header: Header, parameters: Parameters) -> list[float]:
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


def _stated_frames(header: Header, parameters: Parameters, layout: Frames) -> int:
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
    return least if least and 0 <= layout.spare_bytes(least) < 4 * _BLOCK and most > room else most


def _is_smooth(file: BinaryIO, layout: Frames) -> bool:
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
