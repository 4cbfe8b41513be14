"""The container of a .gait file: its mark, version, chunks and checksum, and the JSON header beside its motion."""

from __future__ import annotations

import json
import struct
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

import numpy as np

from ..anim.motion import Skeleton
from ..body.parts import SITES, is_site
from ..compress.packing.entropy import DamagedError
from ..errors import FormatError, GaitRigError
from ..gait.contacts import SUPPORTS, Contact, Mode, Origin, Phase, Pivot, is_plain
from .bvh import decimals_for
from .bvh_hierarchy import MAX_DEPTH, MAX_JOINTS, MAX_VALUE, POSITIONS, ROTATIONS, SCALES
from .bvh_text import FRAME_TIMES_S, MAX_JOINT_FRAMES
from .take import UP_AXES, Layout, from_z_up, to_z_up

_LETTERS = dict(zip(POSITIONS + ROTATIONS + SCALES, "xyzXYZuvw"))
_CHANNELS = {letter: channel for channel, letter in _LETTERS.items()}
_MOST_CHANNELS = 64
_FRAME_DECIMALS = 6
VERSION = 3
MAX_BYTES = 2**31
_MAX_HEADER_BYTES = 32 * 2**20
MARK = b"\x89GAIT\r\n"  # a transfer as text changes it
_START, _CHUNK, _SUM = struct.Struct("<7sBI"), struct.Struct("<4sI"), struct.Struct("<I")
_HEADER, _MOTION = b"HEAD", b"WAVE"
_MOST_SWELLING = 64
_UPDATE = "Update GaitRig"


@dataclass(frozen=True, eq=False)
class Header:
    skeleton: Skeleton
    layout: Layout
    frames: int
    frame_time_s: float
    skip_frames: int
    tolerance_m: float
    contacts: tuple[Contact, ...]

    @property
    def joint_frames(self) -> int:
        return self.frames * len(self.skeleton.names)

    @property
    def version(self) -> int:
        """The lowest that holds it: 2 added the other sites, and the supports, and 3 an animal's feet."""
        if any(one.effector not in SITES for one in self.contacts):
            return 3
        return 1 if all(map(is_plain, self.contacts)) else 2


def to_json(header: Header) -> bytes:
    skeleton, layout, names = header.skeleton, header.layout, header.skeleton.names

    def time(time_s: float) -> int | float:
        return _short(round(float(time_s / header.frame_time_s), _FRAME_DECIMALS))

    def row(one: Contact) -> list[Any]:
        phases = [[phase.pivot, time(phase.start_s)] for phase in one.phases]
        target_m = None if one.target_m is None else [float(value) for value in one.target_m]
        span = one.effector, time(one.start_s), time(one.end_s)
        support = [] if header.version == 1 else [one.support, one.object_name]
        return [*span, phases, float(one.confidence), one.mode, one.origin, one.pivot, target_m, *support]

    offsets = (from_z_up(skeleton.offsets_m, layout.up) / layout.unit_m).round(decimals_for(layout.unit_m, None))
    fields = {
        "frames": header.frames,
        "frame_time_s": float(header.frame_time_s),
        "skip_frames": int(header.skip_frames),
        "tolerance_m": float(header.tolerance_m),
        "unit_m": float(layout.unit_m),
        "up": layout.up,
        "names": names,
        "parents": [int(joint - parent) for joint, parent in enumerate(skeleton.parents)],
        "ends": [int(is_end) for is_end in skeleton.is_end],
        "offsets": [_short(value) for value in offsets.ravel().tolist()],
        "channels": [
            "".join(_LETTERS.get(one, "") for one in layout.channels[name]) if name in layout.channels else None
            for name in names
        ],
        "file_names": {name: own for name, own in layout.file_names.items() if _is_text(own)},
        "contacts": [row(contact) for contact in header.contacts],
    }
    if layout.adds_offsets:
        fields["adds_offsets"] = True
    if coded := {name: own for name, own in layout.file_names.items() if not _is_text(own)}:
        fields["name_bytes"] = {name: own.encode("utf-8", "surrogateescape").hex() for name, own in coded.items()}
    return json.dumps(fields, separators=(",", ":")).encode()


def _short(value: float) -> int | float:
    return int(value) if value.is_integer() else value


def from_json(text: bytes, version: int) -> Header:
    """Raises `DamagedError`. Keys that it does not know, and further items of a contact, are passed over."""
    try:
        return _header(json.loads(text.decode()), version)
    except DamagedError:
        raise
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
        raise DamagedError("its header is malformed") from None


def _need(holds: object, what: str) -> None:
    if not holds:
        raise DamagedError(f"{what} is out of range")


def _number(value: Any, what: str, least: float = -MAX_VALUE, most: float = MAX_VALUE, whole: bool = False) -> Any:
    _need(type(value) in ((int,) if whole else (int, float)) and least <= value <= most, what)
    return value if whole else float(value)


def _one_of(value: Any, choices: Any) -> Any:
    _need(value in (get_args(choices) or choices), "a contact's kind")
    return value


def _header(fields: dict[str, Any], version: int) -> Header:
    unit_m, up = _number(fields["unit_m"], "the unit", 1e-9, 1e6), fields["up"]
    _need(up in UP_AXES, "the up axis")
    skeleton = _skeleton(fields, unit_m, up)
    frames = _number(fields["frames"], "the number of frames", 1, MAX_JOINT_FRAMES / len(skeleton.names), True)
    frame_time_s = _number(fields["frame_time_s"], "the frame time", *FRAME_TIMES_S)
    listed = {name: own for name, own in zip(skeleton.names, fields["channels"], strict=True) if own is not None}
    _need(all(len(own) <= _MOST_CHANNELS for own in listed.values()), "the number of channels")
    channels = {name: tuple(_CHANNELS[letter] for letter in own) for name, own in listed.items()}
    _need(all(map(_is_text, fields["file_names"].values())), "a joint's name")
    coded = {name: bytes.fromhex(own) for name, own in fields.get("name_bytes", {}).items()}
    file_names = fields["file_names"] | {name: own.decode("ascii", "surrogateescape") for name, own in coded.items()}
    return Header(
        skeleton,
        Layout(unit_m, up, channels, file_names, fields.get("adds_offsets") is True),
        frames,
        frame_time_s,
        _number(fields["skip_frames"], "the number of calibration frames", 0, frames - 1, True),
        _number(fields["tolerance_m"], "the tolerance", 0),
        tuple(_contact(row, frame_time_s, version) for row in fields["contacts"]),
    )


def _is_text(name: Any) -> bool:
    return isinstance(name, str) and name.encode(errors="replace").decode() == name  # no lone surrogate


def _skeleton(fields: dict[str, Any], unit_m: float, up: str) -> Skeleton:
    names = tuple(fields["names"])
    _need(0 < len(names) <= MAX_JOINTS, "the number of joints")
    _need(all(map(_is_text, names)) and len(set(names)) == len(names), "a joint's name")
    _need(len(names) == len(fields["parents"]) == len(fields["ends"]) == len(fields["offsets"]) / 3, "a list's length")
    parents = tuple(at - _number(back, "a parent", 1, at + 1, True) for at, back in enumerate(fields["parents"]))
    depths = {-1: 0}
    for joint, parent in enumerate(parents):
        depths[joint] = depths[parent] + 1
    _need(max(depths.values()) <= MAX_DEPTH, "the skeleton's depth")
    is_end = tuple(bool(_number(end, "an End Site's mark", 0, 1, True)) for end in fields["ends"])
    _need(not all(is_end), "the number of End Sites")
    offsets = np.array([_number(value, "an offset") for value in fields["offsets"]]).reshape(-1, 3)
    return Skeleton(names, parents, to_z_up(offsets, up) * unit_m, is_end)


def _contact(row: list[Any], frame_time_s: float, version: int) -> Contact:
    def time_s(value: Any) -> float:
        return float(_number(value, "a contact's time") * frame_time_s)

    effector, start, end, phases, confidence, mode, origin, pivot, target, *more = row
    support, object_name = more[:2] if version > 1 else ("ground", "")
    _need(is_site(effector) if version > 2 else effector in SITES, "a contact's kind")
    _need(_is_text(object_name), "the name of a contact's object")
    if target is not None:
        x, y, z = (_number(value, "a contact's target") for value in target)
        target = x, y, z
    fields = (
        effector,
        time_s(start),
        time_s(end),
        tuple(Phase(_one_of(name, Pivot), time_s(begins)) for name, begins in phases),
        _number(confidence, "a contact's confidence"),
        _one_of(mode, Mode),
        _one_of(origin, Origin),
        None if pivot is None else _one_of(pivot, Pivot),
        target,
    )
    try:
        return Contact(*fields, _one_of(support, SUPPORTS), object_name)
    except GaitRigError:
        raise DamagedError(f"a contact's pivot or support does not suit its site, {effector}") from None


def least_bytes(joint_frames: int) -> int:
    """A small file must not be able to fill the memory, so that of a long, still take is padded."""
    return (joint_frames - 2**20) // _MOST_SWELLING


def sealed(header: bytes, motion: bytes, least_size: int = 0, version: int = 1) -> bytes:
    packed = zlib.compress(header, 9)
    if len(header) > _MOST_SWELLING * len(packed):
        packed = zlib.compress(header, 0)
    chunks = [_CHUNK.pack(name, len(data)) + data for name, data in ((_HEADER, packed), (_MOTION, motion))]
    if (lack := least_size - sum(map(len, chunks))) > 0:
        chunks.append(_CHUNK.pack(b"fill", lack) + bytes(lack))
    size = _START.size + sum(map(len, chunks)) + _SUM.size
    if size > MAX_BYTES or len(header) > _MAX_HEADER_BYTES:
        raise FormatError("the take is too large for one packed file", "Split it into shorter files")
    content = b"".join([_START.pack(MARK, version, size), *chunks])
    return content + _SUM.pack(zlib.crc32(content))


def content_of(path: Path) -> bytes:
    """The file's bytes, if its start says that they are worth reading."""
    if path.exists() and not path.is_file():
        raise FormatError(f"this is {'a folder' if path.is_dir() else 'not an ordinary file'}", "Choose a .gait file")
    with path.open("rb") as file:
        start = file.read(_START.size)
        _check_start(start, path.stat().st_size)
        return start + file.read()


def _check_start(start: bytes, size: int) -> None:
    if not start or not MARK.startswith(start[: len(MARK)]):
        cause = "this is not a packed take, or its start is damaged" if start else "the file is empty"
        raise FormatError(cause, "Choose a .gait file that GaitRig packed")
    if len(start) < _START.size:
        raise DamagedError("it is cut off")
    stated = _START.unpack(start)[2]
    if stated != size or not _START.size + _SUM.size <= size <= MAX_BYTES:
        raise DamagedError(f"it has {size:,} bytes but says that it has {stated:,}")


def version_of(content: bytes) -> int:
    return content[len(MARK)]


def opened(content: bytes) -> tuple[bytes, bytes]:
    """The header's JSON and the coded motion."""
    _check_start(content[: _START.size], len(content))
    end = len(content) - _SUM.size
    if zlib.crc32(memoryview(content)[:end]) != _SUM.unpack_from(content, end)[0]:
        raise DamagedError("its checksum is wrong")
    if (version := version_of(content)) > VERSION:
        raise FormatError(f"the file is of version {version}, and this GaitRig reads up to version {VERSION}", _UPDATE)
    chunks, at = {}, _START.size
    while at + _CHUNK.size <= end:
        name, size = _CHUNK.unpack_from(content, at)
        at += _CHUNK.size + size
        if not name.isalpha() or name in chunks:
            raise DamagedError("a chunk's name is wrong")
        if name in (_HEADER, _MOTION):
            chunks[name] = content[at - size : at]
        elif name[:1].isupper():
            raise FormatError(f"the file needs a part, {name.decode()}, that this GaitRig does not know", _UPDATE)
    if not version or at != end or len(chunks) != 2:
        raise DamagedError("its parts do not add up")
    return _inflated(chunks[_HEADER]), chunks[_MOTION]


def _inflated(data: bytes) -> bytes:
    inflater = zlib.decompressobj()
    try:
        text = inflater.decompress(data, 1 + min(_MOST_SWELLING * len(data), _MAX_HEADER_BYTES))
    except zlib.error:
        raise DamagedError("its header is malformed") from None
    if not inflater.eof or inflater.unused_data:
        raise DamagedError("its header is malformed or too large")
    return text
