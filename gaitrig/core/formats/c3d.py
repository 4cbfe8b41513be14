"""The points of a C3D file. Analog channels, force plates and events are not read."""

from __future__ import annotations

from typing import BinaryIO

import numpy as np

from ..errors import FormatError
from ..rotations import Array
from .c3d_parameters import DEC, INTEL, MIPS, Parameters, floats, words
from .marker_points import EXPORT_AGAIN, Points, check_size, is_rate

BLOCK = 512
_KEY = 0x50
_FULL_WORD = 0xFFFF
_PARAMETER_BYTES = 1 << 20
_CHUNK_BYTES = 1 << 22
_OUTPUTS = ("ANGLES", "FORCES", "MOMENTS", "POWERS", "SCALARS", "REACTIONS", "MODELED_MARKERS")


def is_c3d(start: bytes) -> bool:
    """`start` must reach the parameters, which can lie 255 blocks in."""
    at = (start[0] - 1) * BLOCK + 3 if start else 0
    return BLOCK < at < len(start) and start[1] == _KEY and start[at] in (INTEL, DEC, MIPS) and 0 in start[:BLOCK]


def parse_c3d(file: BinaryIO, size: int, encoding: str | None = None) -> Points:
    header = file.read(BLOCK)
    if len(header) < BLOCK or header[1] != _KEY or header[0] < 2:
        raise FormatError("this is not a C3D file", "Export the trial as C3D or TRC", place="header")
    file.seek((header[0] - 1) * BLOCK)
    section = file.read(_PARAMETER_BYTES)
    if len(section) < 4 or section[3] not in (INTEL, DEC, MIPS):
        raise FormatError("they are missing or name no known byte order", EXPORT_AGAIN, place="parameters")
    processor = section[3]
    _, count, analog, first, last, _, _, _, block = words(header[:18], processor).tolist()
    if block > header[0]:
        section = section[: (block - header[0]) * BLOCK]
    parameters = Parameters(section, processor, encoding)
    header_scale, _, header_rate_hz = floats(header[12:24], processor).tolist()

    count = count or int(parameters.number("POINT:USED"))
    if count <= 0:
        raise FormatError("it holds no markers", "Export the trial with its marker trajectories")
    check_size(0, count)
    scale = parameters.number("POINT:SCALE") or header_scale
    if not scale or not np.isfinite(scale):
        raise FormatError(f"the scale of its points is {scale}", EXPORT_AGAIN, place="POINT:SCALE")
    rate_hz = next(filter(is_rate, (parameters.number("POINT:RATE"), header_rate_hz)), None)
    if rate_hz is None:
        raise FormatError(f"a frame rate cannot be {header_rate_hz:g}", EXPORT_AGAIN, place="POINT:RATE")
    block = block if block > 1 else int(parameters.number("POINT:DATA_START"))
    if block < 2 or block == header[0]:
        raise FormatError(f"its frames cannot start in block {block}", EXPORT_AGAIN, place="header")

    frame_bytes = (4 * count + analog) * (4 if scale < 0 else 2)
    room = max(size - (block - 1) * BLOCK, 0) // frame_bytes
    stated = _stated_frames(parameters, first, last, room)
    frames = min(stated or room, room)
    if not frames:
        raise FormatError("it ends before its first frame", "Copy or export it again")
    used = int(parameters.number("POINT:USED"))
    if used and used != count and not 0 <= (room - stated) * frame_bytes < BLOCK + frame_bytes:
        raise FormatError(f"it gives {count} points, but POINT:USED gives {used}", EXPORT_AGAIN, place="header")
    check_size(frames, count)
    file.seek((block - 1) * BLOCK)
    values = _read_frames(file, frames, count, frame_bytes, scale, processor)
    if not stated:  # the last block is padded with zeros
        values = values[: len(values) - int(np.argmax(values[::-1].any(axis=(1, 2))))]

    kinds = {*_OUTPUTS, *(name.upper() for name in parameters.texts("POINT:TYPE_GROUPS"))} - {"LABELS"}
    outputs = {label for kind in kinds for label in parameters.texts(f"POINT:{kind}") if label}
    warnings = [f"The file is cut off: it holds {frames:,} of its {stated:,} frames."] if frames < stated else []
    unit = (*parameters.texts("POINT:UNITS"), "")[0]
    labels = _labels(parameters, count)
    return Points(labels, values, float(f"{rate_hz:.7g}"), unit, outputs, warnings, parameters.encoding)


def _stated_frames(parameters: Parameters, first: int, last: int, room: int) -> int:
    """0 if only the file's size can tell. The header's words hold no more than 65,535."""
    short, counted = max(last - first + 1, 0), max(int(parameters.number("POINT:FRAMES")), 0)
    longer = [int(parameters.number("POINT:LONG_FRAMES")), counted]
    start, end = (parameters.numbers(f"TRIAL:ACTUAL_{edge}_FIELD") for edge in ("START", "END"))
    if len(start) == len(end) == 2:
        longer.insert(0, int(end[0] - start[0] + (end[1] - start[1]) * 65536) + 1)
    if last == _FULL_WORD:
        return next((frames for frames in longer if frames >= short and frames != _FULL_WORD), 0)
    # The other counts may be left over from before a crop: they hold where the header's has wrapped round.
    wrapped = [frames for frames in longer if 0 < frames <= room and (frames - (last - first + 1)) % 65536 == 0]
    if wrapped:
        return max(wrapped)
    return max((frames for frames in (short, counted) if 0 < frames <= room), default=short or counted)


def _read_frames(file: BinaryIO, frames: int, count: int, frame_bytes: int, scale: float, processor: int) -> Array:
    values = np.empty((frames, count, 3))
    step = max(_CHUNK_BYTES // frame_bytes, 1)
    for start in range(0, frames, step):
        chunk = values[start : start + step]
        rows = np.frombuffer(file.read(len(chunk) * frame_bytes), np.uint8).reshape(len(chunk), frame_bytes)
        data = rows[:, : count * (16 if scale < 0 else 8)].tobytes()
        points = (floats(data, processor) if scale < 0 else words(data, processor, signed=True)).reshape(-1, count, 4)
        chunk[:] = points[..., :3] * (1.0 if scale < 0 else scale)
        chunk[(points[..., 3] < 0) | (points[..., 3].astype(float) == _FULL_WORD)] = np.nan  # -1, also as unsigned
    return values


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
