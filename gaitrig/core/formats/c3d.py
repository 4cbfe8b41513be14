"""The points of a C3D file. Analog channels, force plates and events are not read."""

from __future__ import annotations

import math
from typing import BinaryIO

import numpy as np

from ..errors import FormatError
from ..maths.rotations import Array
from .c3d_layout import BLOCK, Header, find_layout, scales
from .c3d_parameters import DEC, INTEL, MIPS, Parameters
from .marker_inference import stated_unit_m
from .marker_points import EXPORT_AGAIN, Points, check_size, is_rate

_KEY = 0x50
_PARAMETER_BYTES = 1 << 20
_SAME = 2e-3  # as a share: 59.94 passes for 60
_BODY_M = 0.6, 2.3  # from a child's legs to a tall adult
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
    stated = Header.of(header, processor)
    if stated.block > header[0]:
        section = section[: max(stated.block - header[0], section[2]) * BLOCK]
    parameters = Parameters(section, processor, encoding)
    layout = find_layout(file, size, stated, parameters, processor)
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
        if spare >= BLOCK and any(file.read(_PARAMETER_BYTES)[BLOCK:]):
            warnings.append(f"The file counts {layout.frames:,} frames; {spare:,} bytes after them are not read.")
    if not layout.is_float:
        values *= _scale([scale for scale in scales(stated, parameters) if scale > 0], values, unit, warnings)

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
