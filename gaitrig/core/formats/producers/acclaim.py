"""Acclaim's pair of files, as CMU publishes them: a skeleton in .asf, and its motion in .amc."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from ...anim.motion import Motion, Skeleton
from ...errors import FormatError, NoMotionError
from ...maths.euler import from_euler
from ...maths.rotations import IDENTITY, Array, continuous, inverse, multiply, rotate, unit
from ..bvh_hierarchy import MAX_DEPTH, number_at
from ..containers.limits import check_size
from ..files import StrPath
from ..reading import SPLIT, reading, small_file
from ..take import ReadOptions
from ..text import decoded
from .sample import Built, Sample, check_frames

_MAX_ASF_MB, _MAX_AMC_MB = 4, 512
_INCH_M = 0.0254
_DOFS = ("tx", "ty", "tz", "rx", "ry", "rz", "l")
_AGAIN = "Correct that line, or export the file again"
Lines = Iterator[tuple[int, list[str]]]


@dataclass
class _Bone:
    reach: Array = field(default_factory=lambda: np.zeros(3))  # a direction, until the length is known
    length: float = 0.0
    axis: Array = field(default_factory=lambda: np.zeros(3))  # angles about X, Y and Z
    axis_order: str = "xyz"
    dofs: Sequence[str] = ()
    parent: str = ""


@dataclass
class _Rig:
    bones: dict[str, _Bone]  # the root first, and parents before their children
    unit_m: float
    to_rad: float


def sniff(start: bytes) -> bool:
    start = start[:4096].replace(b"\0", b"")
    lines = (line.strip() for line in start.lstrip(b"\xef\xbb\xbf\xff\xfe").splitlines())
    first = [line for line in lines if line and line[:1] not in b"#:"][:2]
    return (len(first) == 2 and first[0].isdigit() and first[1].lower().startswith(b"root ")) or _is_skeleton(start)


def _is_skeleton(start: bytes) -> bool:
    return b":bonedata" in start.replace(b"\0", b"").lower()


def samples(path: StrPath, options: ReadOptions) -> list[Sample]:
    with Path(path).open("rb") as file:
        is_skeleton = _is_skeleton(file.read(4096))
    if is_skeleton and not options.as_rig:
        raise NoMotionError("this is a skeleton, with no motion", "Give one of the .amc files that go with it")
    build = partial(_build, None if is_skeleton else Path(path), Path(path), options.encoding)
    return [Sample("Acclaim's ASF and AMC", build, 120.0, knows_up=True)]


def files(path: StrPath) -> list[Path]:
    return list(dict.fromkeys(filter(None, [Path(path), skeleton_file(path)])))


def skeleton_file(path: StrPath) -> Path | None:
    """That of `11_01.amc` is `11_01.asf`, or `11.asf`, or the one that its first line names, or the only one there."""
    if (path := Path(path)).suffix.lower() == ".asf":
        return path
    beside = {one.stem.lower(): one for one in path.parent.iterdir() if one.suffix.lower() == ".asf"}
    beside = {stem: one for stem, one in beside.items() if not stem.startswith("._")}
    with path.open("rb") as file:
        named = re.search(r"(?i)([^\\/\s]+)\.asf", file.readline(500).decode("latin-1"))
    stem = path.stem.lower()
    stems = [stem[: found.start()] for found in re.finditer(r"[\W_]|$", stem)]
    likely = [*reversed(stems), *([named[1].lower()] if named else []), *(beside if len(beside) == 1 else [])]
    return next((beside[one] for one in likely if one in beside), None)


def _lines(path: Path, most_mb: int, encoding: str | None) -> Lines:
    text = decoded(small_file(path, most_mb, "one of Acclaim's", SPLIT), encoding)
    split = ((line, row.partition("#")[0].replace(",", " ").split()) for line, row in enumerate(text.splitlines(), 1))
    return ((line, words) for line, words in split if words)


def _fault(line: int, cause: str) -> FormatError:
    return FormatError(cause, _AGAIN, place=f"line {line}")


def _numbers(line: int, words: Sequence[str], count: int) -> Array:
    if len(words) < count:
        raise _fault(line, f"it has {len(words)} numbers, not {count}")
    return np.array([number_at(line, word) for word in words[:count]])


def _read_rig(lines: Lines) -> _Rig:
    root, section = _Bone(dofs=_DOFS[:6]), ""
    rig, described, bone = _Rig({"root": root}, _INCH_M, np.pi / 180), dict[str, _Bone](), root
    for line, (word, *rest) in lines:
        key, lowered = word.lower(), [one.lower() for one in rest]
        if key.startswith(":"):
            section, bone = key, root
        elif section == ":units" and key == "length":
            if not 1e-6 < (scale := _numbers(line, rest, 1)[0]) < 1e6:
                raise _fault(line, "the unit of length is out of range")
            rig.unit_m = _INCH_M / scale
        elif section == ":units" and key == "angle":
            rig.to_rad = 1.0 if lowered[:1] == ["rad"] else np.pi / 180
        elif section == ":bonedata" and key == "begin":
            bone = _Bone()
        elif section == ":bonedata" and key == "name" and rest:
            described[rest[0]] = bone
        elif section in (":root", ":bonedata"):
            _describe(bone, line, key, lowered)
        elif section == ":hierarchy" and key not in ("begin", "end"):
            for name in rest:
                if name not in described or described[name].parent or described[name] is root or name == "root":
                    raise _fault(line, f"the bone {name[:40]!r} is not described, or has two parents")
                described[name].parent = word
    if len(described) > MAX_DEPTH:
        raise FormatError(f"the skeleton is over the limit of {MAX_DEPTH:,} bones", "Export fewer bones")
    names = ["root"]
    for name in names:
        names += [child for child, own in described.items() if own.parent == name]
    if len(names) == 1:
        raise FormatError("no bone hangs from the root", "Check its :bonedata and :hierarchy")
    rig.bones |= {name: described[name] for name in names[1:]}
    return rig


def _describe(bone: _Bone, line: int, key: str, words: list[str]) -> None:
    if key == "direction":
        bone.reach = unit(_numbers(line, words, 3))
    elif key == "length":
        bone.length = float(_numbers(line, words, 1)[0])
    elif key in ("axis", "orientation"):
        if key == "orientation" or len(words) > 1:  # the root's axis is only an order
            bone.axis = _numbers(line, words, 3)
        if words and sorted(words[-1]) == ["x", "y", "z"]:
            bone.axis_order = words[-1]
    elif key in ("dof", "order"):
        if not set(words) <= set(_DOFS) or len(set(words)) < len(words):
            raise _fault(line, f"its degrees of freedom are not among {' '.join(_DOFS)}")
        bone.dofs = words


def _read_frames(lines: Lines, rig: _Rig) -> tuple[dict[str, Array], float]:
    """Each bone's values, which stay as they were in a frame that leaves it out, and what makes radians of them."""
    frames: list[dict[str, Array]] = []
    to_rad, line = rig.to_rad, 0
    for line, (word, *rest) in lines:
        if word.startswith(":"):
            to_rad = {":radians": 1.0, ":degrees": np.pi / 180}.get(word.lower(), to_rad)
        elif not rest and word.isdigit():
            frames.append({})
            check_frames(len(frames))
            check_size(32 * len(frames) * len(rig.bones), "the take")
        elif not frames or word not in rig.bones:
            raise _fault(line, f"{word[:40]!r} is no bone of its skeleton" if frames else "a frame's number is missing")
        elif len(rest) != len(dofs := rig.bones[word].dofs):
            raise _fault(line, f"{word[:40]!r} has {len(rest)} numbers, and its skeleton gives it {len(dofs)}")
        else:
            frames[-1][word] = _numbers(line, rest, len(rest))
    check_frames(len(frames))
    if len(frames) > 1 and len(frames[-1]) < min(map(len, frames[:-1])):
        raise FormatError("the file is cut off in its last frame", "Delete that frame", place=f"line {line}")
    curves = {}
    for name, bone in rig.bones.items():
        held: Array = np.zeros(len(bone.dofs))
        curves[name] = np.array([held := own.get(name, held) for own in frames])
    return curves, to_rad


def _turned(angles_rad: Array, axes: Sequence[str]) -> Array:
    """About the first of the axes first."""
    return from_euler(angles_rad[..., ::-1], ["xyz".index(axis) for axis in axes[::-1]])


def _build(amc: Path | None, given: Path, encoding: str | None, step_s: float, unit_m: float | None) -> Built:
    if not (asf := skeleton_file(amc) if amc else given):
        wanted = re.split(r"[\W_]", given.stem)[0]
        raise FormatError("its skeleton is not beside it", f"Put the .asf file in its folder, as {wanted}.asf")
    with reading(asf):
        rig = _read_rig(_lines(asf, _MAX_ASF_MB, encoding))
    resting = {name: np.zeros((1, len(bone.dofs))) for name, bone in rig.bones.items()}
    curves, to_rad = _read_frames(_lines(amc, _MAX_AMC_MB, encoding), rig) if amc else (resting, 1.0)
    names, unit_m, frames = list(rig.bones), unit_m or rig.unit_m, len(curves["root"])
    ends_m = {"": np.zeros(3)} | {name: bone.reach * bone.length * unit_m for name, bone in rig.bones.items()}
    leaves = [name for name in names if all(bone.parent != name for bone in rig.bones.values())]
    rotations = np.tile(IDENTITY, (frames, len(names) + len(leaves), 1))
    paths_m: dict[int, Array] = {0: np.zeros((frames, 3))}
    for joint, (name, bone) in enumerate(rig.bones.items()):
        own = dict(zip(bone.dofs, curves[name].T))
        axes = _turned(bone.axis[["xyz".index(axis) for axis in bone.axis_order]] * rig.to_rad, bone.axis_order)
        if turning := [dof for dof in bone.dofs if dof[0] == "r"]:
            turn = _turned(np.stack([own[dof] for dof in turning], 1) * to_rad, [dof[1] for dof in turning])
            rotations[:, joint] = continuous(multiply(multiply(axes, turn), inverse(axes)))
        if any(dof[0] == "t" for dof in bone.dofs):
            moves_m = np.stack([own.get(dof, np.zeros(frames)) for dof in _DOFS[:3]], 1) * unit_m
            paths_m[joint] = ends_m[bone.parent] + (rotate(axes, moves_m) if joint else moves_m)
    above = [*(bone.parent for bone in rig.bones.values()), *leaves]
    parents = tuple(names.index(name) if name else -1 for name in above)
    is_end = (False,) * len(names) + (True,) * len(leaves)
    offsets_m = np.array([ends_m[name] for name in above])
    skeleton = Skeleton((*names, *(f"{name}_end" for name in leaves)), parents, offsets_m, is_end)
    return Built(Motion(skeleton, rotations, paths_m, step_s), [f"Its skeleton is {asf.name}."])
