"""A BVH file as text: its encoding, its header, and a fast reader for its table of numbers."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, TextIO

import numpy as np

from ..errors import FormatError
from ..maths.rotations import Array
from .bvh_hierarchy import (
    MAX_VALUE,
    Joint,
    at_line,
    format_hierarchy,
    number_at,
    parse_hierarchy,
    quoted,
    with_points,
)
from .reading import SPLIT
from .spill import Spill
from .text import above_table, header_encoding, is_unicode, lacks_its_end

MAX_BYTES = 16 * 2**30
MAX_JOINT_FRAMES = 500_000_000
LEAN_BYTES = 64 * 2**20
_MAX_HEADER_CHARS = 16 * 2**20
_LONGEST_LINE = 4 * 2**20
_BLOCK_CHARS = 2**18  # its arrays fit the processor's cache
_BLOCK_NUMBERS = 2**15  # likewise
FRAME_TIMES_S = (1e-5, 1000.0)
_MOTION = r"(motion|frames?)\b"
_TIME = r"frames?[\s_]*(time|duration|rate)|fps"
_MOST_SPARE = 2  # columns; three may be the channels of a joint that the hierarchy lacks
_PADDING = "\0\x1a\ufffd"  # old tools end a file with Ctrl-Z, and an interrupted copy with zeros or half a letter
_PAD = b" " * 8
_U = np.uint64
_ZEROS, _OVER_NINE, _TOP_BITS = (_U(byte * 0x0101010101010101) for byte in (0x30, 0x76, 0x80))
_FIRST_BYTES = np.array([2 ** (8 * count) - 1 for count in range(9)], _U)
_LAST_BYTES = ~_FIRST_BYTES[::-1]
# Digits join in twos, fours and eights: a factor, a shift and a mask for each step.
_JOINS = [(10, 8, 0x00FF00FF00FF00FF), (100, 16, 0x0000FFFF0000FFFF), (10_000, 32, 0xFFFFFFFF)]
_SIGN_BYTE = 7 if np.little_endian else 0
_MOST_ODD = 0.2  # of the words; with more, NumPy's own reader is the faster
_LONG, _SAMPLE_CHARS = re.compile(r"\.\d{9}|e[-+]"), 1000  # most odd words, seen before any work is spent


@dataclass(frozen=True, eq=False)
class Table:
    """What a file holds, uninterpreted."""

    joints: list[Joint]
    values: Array | Spill  # (frames, channels)
    frame_time_s: float
    encoding: str = "utf-8"
    adds_offsets: bool = False


def parse(path: Path, encoding: str | None = None, *, lean: bool = False) -> tuple[Table, list[str]]:
    """The file's content, and warnings. If `lean`, a large file's numbers are kept on the disk."""
    if path.exists() and not path.is_file():
        raise FormatError(f"this is {'a folder' if path.is_dir() else 'not an ordinary file'}", "Choose a BVH file")
    if path.stat().st_size > MAX_BYTES:
        raise FormatError(f"the file is beyond the limit of {MAX_BYTES // 2**30} GB", SPLIT)
    with path.open("rb") as raw:
        start = _start(raw)
        encoding = header_encoding(start, encoding)
        with io.TextIOWrapper(raw, encoding, errors="replace") as file:
            lines = _header(file).rstrip("\n").split("\n")
            motion_at = next((i for i, line in enumerate(lines) if re.match(rf"(?i)\s*{_MOTION}", line)), 0)
            joints, warnings = parse_hierarchy(lines[:motion_at])
            _keep_bytes(joints, lines, start, encoding)
            claimed, frame_time_s = _timing(lines, motion_at)
            if claimed and 2 * claimed * _width(joints) <= path.stat().st_size:  # the claim may be true
                _check_length(claimed, joints, len(lines) - 1)
            may_have_more = not any(joint.is_miscounted for joint in joints)
            spill = Spill() if lean and path.stat().st_size > LEAN_BYTES else None
            values, more = _rows(file, joints, len(lines) + 1, may_have_more, spill)
    values, spare = _without_spare_columns(values, _width(joints), frame_time_s)
    warnings += more + spare
    if claimed is not None and claimed != len(values):
        warnings.append(f"The header says {claimed} frames, but the file holds {len(values)} whole rows; all are used.")
    return Table(joints, values, frame_time_s, encoding), warnings


def parse_frameless(path: Path, encoding: str | None = None) -> Table | None:
    """The file's joints, if they are whole and no number follows them."""
    if path.stat().st_size > _MAX_HEADER_CHARS:
        return None
    content = path.read_bytes()
    encoding = header_encoding(above_table(content), encoding)
    text = content.decode(encoding, "replace")
    hierarchy, *motion = re.split(r"(?im)^[ \t]*(?:motion|frames?)\b.*", re.sub(r"\r\n?", "\n", text))
    if not "".join(motion).strip("\0\x1a \t\n"):
        with suppress(FormatError):
            joints, _ = parse_hierarchy(lines := hierarchy.split("\n"), may_be_cut=not motion)
            _keep_bytes(joints, lines, content, encoding)
            return Table(joints, np.empty((0, 0)), 1 / 30, encoding)
    return None


def _start(file: BinaryIO) -> bytes:
    """The header's bytes. The file is left at its start."""
    for size in (2**16, _MAX_HEADER_CHARS):
        header = above_table(file.read(size))
        file.seek(0)
        if len(header) < size:
            break
    return header


def _keep_bytes(joints: list[Joint], lines: list[str], start: bytes, encoding: str) -> None:
    """Encoding a name again would not do: a code page may have two codes for one letter."""
    if is_unicode(encoding):
        return
    raw_lines = start.splitlines()
    for joint in joints:
        if not joint.name.isascii():
            own = joint.name.encode(encoding, "replace")
            if joint.line < len(raw_lines):
                before = lines[joint.line - 1].replace("\t", " ").partition(joint.name)[0]
                own = raw_lines[joint.line - 1][len(before.encode(encoding, "replace")) :][: len(own)]
            joint.spelling = own.decode("ascii", "surrogateescape")


def _header(file: TextIO) -> str:
    """The text up to and including the Frame Time line."""
    lines: list[str] = []
    size, begun, since_motion = 0, False, 0
    while line := file.readline(_LONGEST_LINE):
        lines.append(line)
        size += len(line)
        words = line.strip().lower()
        if not begun and words and not words.startswith(("#", "//")):
            begun = True
            if not words.startswith(("hierarchy", "root")):
                raise at_line(len(lines), "this is not a BVH file, which starts with HIERARCHY", "Export it as BVH")
        since_motion += bool(words) and not words.startswith(("#", "//")) and (since_motion > 0 or words == "motion")
        # Blender takes the second line after MOTION for the frame time, whatever its words.
        if re.match(_TIME, words) or (since_motion == 3 and re.fullmatch(r"[a-z][a-z_ \t]*[:=\s]\s*\d?[.,]\d+", words)):
            return "".join(lines)
        if re.fullmatch(r"[-+.\d][-+.,e\d\s]*", words):
            raise at_line(len(lines), "numbers begin before any 'Frame Time:' line")
        if size > _MAX_HEADER_CHARS:
            raise at_line(len(lines), "the hierarchy is beyond the limit of 16 MB", "Export fewer joints")
    cause = "the file ends before its motion begins" if begun else "the file is empty"
    raise at_line(max(len(lines), 1), cause, "Copy or export the take again")


def _timing(lines: list[str], motion_at: int) -> tuple[int | None, float]:
    claimed = re.search(r"(?i)frames\s*:?\s*(-?\d{1,18})", " ".join(lines[motion_at:-1]))
    key, word = re.findall(r"([^-+.,\d:=]*)[:=]?(.*)", lines[-1])[0]
    word = re.sub(r"(?i)(?<=\d)\s*(s|secs?|seconds?|fps)?\s*((#|//).*)?$", "", word).strip()
    frame_time_s = number_at(len(lines), with_points(word))
    if re.search("(?i)rate|fps", key) and frame_time_s >= 1:
        frame_time_s = 1 / frame_time_s
    if not FRAME_TIMES_S[0] <= frame_time_s <= FRAME_TIMES_S[1]:
        remedy = "Give the seconds from one frame to the next, such as 0.0333333 for 30 frames a second"
        raise at_line(len(lines), f"the frame time is {quoted(word)}", remedy)
    return int(claimed[1]) if claimed else None, frame_time_s


def _width(joints: list[Joint]) -> int:
    return sum(len(joint.channels) for joint in joints)


def _check_length(frames: int, joints: list[Joint], line: int) -> None:
    if frames * len(joints) > MAX_JOINT_FRAMES:
        raise at_line(line, f"frames times joints is beyond the limit of {MAX_JOINT_FRAMES:,}", SPLIT)


def _rows(
    file: TextIO, joints: list[Joint], line: int, may_have_more: bool, spill: Spill | None
) -> tuple[Array | Spill, list[str]]:
    width, warnings = _width(joints), []
    numbers = bytearray()  # grows in place, where joining blocks would need the memory twice
    text, earlier = _block(file), ""
    counts = {len(with_points(row).split()) for row in text.lstrip().split("\n", 2)[:2] if row.strip()}
    if may_have_more and len(counts) == 1 and 0 < max(counts) - width <= _MOST_SPARE:
        width = max(counts)
    while text:
        following = _block(file)
        while following and not following.lstrip(_PADDING + " \t\n") and len(text) < 4 * _LONGEST_LINE:
            text, following = text + following, _block(file)
        rows = with_points(text if following else text.rstrip(_PADDING + " \t\n"))
        if not following:
            whole, _, last = rows.rpartition("\n")
            before = (earlier + whole).rstrip().rpartition("\n")[2]
            if before and _is_cut(last.split(), before.split(), width, text.rstrip(_PADDING)[-1:].isspace()):
                last_line = line + rows.count("\n")
                warnings.append(f"The last row, on line {last_line}, is cut off and is left out.")
                rows = whole
        if rows and not rows.isspace():
            numbers += _numbers(rows, width, line).data
            earlier = rows
        if spill is not None:
            taken = spill.add_rows(np.frombuffer(numbers).reshape(-1, width), last=not following)
            del numbers[: 8 * width * taken]
        _check_length(len(numbers) // (8 * width) + len(spill or ()), joints, line)
        line += _newlines(text)
        text = following
    if not (numbers or spill):
        raise at_line(line, "the file has no frames", "Export the take again, with its animation")
    return spill or np.frombuffer(numbers).reshape(-1, width), warnings


def _without_spare_columns(values: Array | Spill, width: int, frame_time_s: float) -> tuple[Array | Spill, list[str]]:
    """A frame's number or time may come before its channels. Anything else is taken to follow them, as in Blender."""
    if not (spare := values.shape[1] - width):
        return values, []
    first, steps = 0, np.diff(values[:, :spare], axis=0).T
    while first < spare and len(values) > 1:
        if not ((steps[first] == 1).all() or np.allclose(steps[first], frame_time_s, rtol=0.15, atol=0)):
            break
        first += 1
    where = (
        f"the first {first} and the last {spare - first}" if 0 < first < spare else "the first" if first else "the last"
    )
    warning = f"Each row has {spare} more number{'s' * (spare > 1)} than there are channels; left out: {where}."
    return values[:, first : first + width], [warning]


def _block(file: TextIO) -> str:
    return file.read(_BLOCK_CHARS) + file.readline(_LONGEST_LINE)


def _newlines(text: str) -> int:
    """Ten times as fast as `count`."""
    return int(np.count_nonzero(np.frombuffer(text.encode("latin-1", "replace"), np.uint8) == ord("\n")))


def _is_cut(words: list[str], before: list[str], width: int, is_closed: bool) -> bool:
    """Whether the last row lacks numbers, or the end of its last one. `is_closed` if a space or a newline follows."""
    return lacks_its_end(words, before, is_closed) if len(words) == width else 0 < len(words) < width


def _numbers(rows: str, width: int, first_line: int) -> Array:
    with suppress(ValueError):
        values = read_rows(rows, width)
        if values.min() >= -MAX_VALUE and values.max() <= MAX_VALUE:
            return values
    # The slow way, which can name the line.
    found = []
    for line, words in enumerate(map(str.split, rows.split("\n")), first_line):
        if words:
            found.append([number_at(line, word) for word in words])
            if len(words) != width:
                raise at_line(line, f"the row has {len(words)} numbers, but the hierarchy has {width} channels")
    return np.array(found)


def encode(table: Table, decimals: int) -> Iterator[bytes]:
    """The file, piece by piece."""
    frame_time = np.format_float_positional(table.frame_time_s, precision=10, trim="0")
    frames, width = table.values.shape
    header = f"{format_hierarchy(table.joints, decimals)}MOTION\nFrames: {frames}\nFrame Time: {frame_time}\n"
    yield header.encode("utf-8", "surrogateescape")
    step = max(1, _BLOCK_NUMBERS // width)
    for start in range(0, frames, step):
        yield write_rows(table.values[start : start + step], decimals)


def write_rows(values: Array, decimals: int) -> bytes:
    """As `%f` gives them, but with no "-0.000000", and several times as fast."""
    scaled = np.rint(values.ravel() * 10.0**decimals)
    if not (most := np.abs(scaled).max()) < 1e15:  # beyond that a float does not hold every digit
        row = b" ".join([b"%%.%df" % decimals] * values.shape[1]) + b"\n"
        return row * len(values) % tuple((values.round(decimals) + 0.0).ravel().tolist())
    places, rest = max(len(str(int(most))), decimals + 1), np.abs(scaled).astype(np.uint32 if most < 2**32 else _U)
    chars = np.empty((places + 3, len(rest)), np.uint8)  # a row for each place. Leading zeros are null, and are dropped
    chars[0], chars[-2 - decimals], chars[-1] = (scaled < 0) * np.uint8(ord("-")), ord("."), ord(" ")
    chars[-1, values.shape[1] - 1 :: values.shape[1]] = ord("\n")
    for place in range(places):
        higher = rest // 10
        digits = (rest - 10 * higher).astype(np.uint8) + ord("0")
        chars[-2 - place - (place >= decimals)] = digits * (rest > 0) if place > decimals else digits
        rest = higher
    return chars.T.tobytes().translate(None, b"\0")


def read_rows(text: str, width: int) -> Array:
    """(rows, width), without blank lines. Raises ValueError for anything else.

    It reads eight digits at a time, which gives the same bits as `float` and is faster than `np.loadtxt`.
    """
    data, sample = text.encode("ascii"), text[-_SAMPLE_CHARS:]
    values = None if len(_LONG.findall(sample)) > _MOST_ODD * len(sample.split()) else _plain_rows(data, width)
    if values is None:
        values = np.loadtxt(text.split("\n"), ndmin=2, comments=None)
    if values.shape[1] != width:
        raise ValueError
    return values


def _plain_rows(data: bytes, width: int) -> Array | None:
    """None unless the rows are whole, and most words are like -1234567.12345678 or shorter."""
    padded = b"".join([_PAD, b" ", data, b"" if data.endswith(b"\n") else b"\n", _PAD])
    chars = np.frombuffer(padded, np.uint8)[8:-8]
    blanks = np.flatnonzero(chars <= ord(" "))
    kinds, starts, ends = chars.take(blanks), blanks[:-1] + 1, blanks[1:]
    if not (is_word := starts < ends).all():
        starts, ends = starts[is_word], ends[is_word]
    breaks = blanks[np.flatnonzero(kinds == ord("\n"))]
    if len(breaks) + np.count_nonzero((kinds == ord(" ")) | (kinds == ord("\t"))) < len(kinds):
        return None
    so_far = ends.searchsorted(breaks, "right")
    if not len(ends) or {int(so_far[0]), *(so_far[1:] - so_far[:-1]).tolist()} - {0, width}:
        return None
    points = _points(chars, starts, ends)
    negative = chars.take(starts) == ord("-")
    before, after = points - starts - negative, ends - points - 1
    odd = (before < 1) | (before > 7) | (after > 8)
    if np.count_nonzero(odd) > _MOST_ODD * len(odd):
        return None

    # The 8 bytes on each side of the point, as two integers with the bytes outside the word set to zero.
    around: Array = np.ndarray(len(chars), "V17", padded, strides=1)[points]
    digits = np.empty((2, len(ends)), _U)
    for side, (offset, masks, length) in enumerate([(0, _LAST_BYTES, before), (9, _FIRST_BYTES, after)]):
        digits[side] = np.ndarray(len(ends), "<u8", around.data, offset, 17)
        digits[side] ^= _ZEROS
        digits[side] &= masks.take(length, mode="clip")
    if digits.view(np.uint8).max() > 9:
        odd |= ((digits[0] + _OVER_NINE) | (digits[1] + _OVER_NINE)) & _TOP_BITS != 0
    for factor, shift, mask in _JOINS:
        digits *= _U(1 + (factor << shift))
        digits >>= _U(shift)
        digits &= _U(mask)
    whole, fraction = digits.view(np.int64)
    whole *= 10**8
    whole += fraction
    values = whole / 1e8  # both are exact, so it rounds only once
    values.view(np.uint8)[_SIGN_BYTE::8] |= negative.view(np.uint8) << 7
    if odd.any():
        if b"_" in data:  # which `float` would pass over
            return None
        values[odd] = [float(data[start - 1 : end - 1]) for start, end in zip(starts[odd].tolist(), ends[odd].tolist())]
    return values.reshape(-1, width)


def _points(chars: Array, starts: Array, ends: Array) -> Array:
    """Where each word has a decimal point, or else its end."""
    points = ends - (ends[0] - starts[0] - np.argmax(chars[starts[0] : ends[0]] == ord(".")))
    if (points >= starts).all() and (chars.take(points) == ord(".")).all():  # most writers fix the decimals
        return points
    found = np.flatnonzero(chars == ord("."))
    if len(found) == len(ends) and ((starts <= found) & (found < ends)).all():
        return found
    points = ends.copy()
    points[np.searchsorted(ends, found)] = found
    return points
