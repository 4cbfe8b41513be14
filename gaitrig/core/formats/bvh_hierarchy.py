"""The HIERARCHY section of a BVH file: its joints and their channels, in the file's own units and axes."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from ..errors import FormatError

MAX_JOINTS = 10_000
MAX_DEPTH = 1_000
MAX_VALUE = 1e12
EXPORT_AGAIN = "Mend the line, or export the take again"

POSITIONS, ROTATIONS, SCALES = (tuple(axis + kind for axis in "XYZ") for kind in ("position", "rotation", "scale"))
_CHANNELS = {name.lower(): name for name in POSITIONS + ROTATIONS + SCALES}


@dataclass
class Joint:
    name: str  # as the file has it: perhaps empty, perhaps repeated
    parent: int
    is_end: bool
    offset: tuple[float, ...] = (0.0, 0.0, 0.0)
    channels: tuple[str, ...] = ()
    first_column: int = 0
    line: int = 0
    spelling: str = ""  # what is written in place of the name; see `Layout.file_names`

    def columns(self, kind: tuple[str, ...]) -> list[tuple[int, int]]:
        """Axis and column of each channel of one kind, in the file's order."""
        return [(kind.index(name), self.first_column + i) for i, name in enumerate(self.channels) if name in kind]


def at_line(number: int, cause: str, remedy: str = EXPORT_AGAIN) -> FormatError:
    return FormatError(cause, remedy, place=f"line {number}")


def quoted(word: str) -> str:
    return repr(word if len(word) <= 30 else word[:30] + "...")


def with_points(text: str) -> str:
    """Commas are decimal marks, unless there are points too: then they part the numbers."""
    return text.replace(",", " " if "." in text else ".") if "," in text else text


def number_at(line: int, word: str) -> float:
    try:
        value = float(word if word.isascii() and "_" not in word else "")
    except ValueError:
        raise at_line(line, f"{quoted(word)} is not a number") from None
    if not abs(value) <= MAX_VALUE:
        raise at_line(line, f"{quoted(word)} is not a finite number of a usable size")
    return value


def parse_hierarchy(lines: list[str]) -> list[Joint]:
    """`lines` run from the file's first to the one before MOTION."""
    joints: list[Joint] = []
    inside: list[int] = []
    awaits_brace, width = False, 0
    for line, key, rest in _statements(lines):
        if awaits_brace != (key == "{"):
            raise at_line(line, "a '{' is missing before this line" if awaits_brace else "this '{' follows no joint")
        if key == "{":
            inside.append(len(joints) - 1)
            awaits_brace = False
        elif key in ("root", "joint", "end"):
            if len(joints) == MAX_JOINTS or len(inside) == MAX_DEPTH:
                cause = f"the skeleton is beyond the limit of {MAX_JOINTS:,} joints, nested {MAX_DEPTH:,} deep"
                raise at_line(line, cause, "Export fewer joints")
            if inside and joints[inside[-1]].is_end:
                raise at_line(line, "a joint lies inside an End Site; a '}' may be missing")
            if not inside and (key == "end" or (key == "joint" and joints)):
                raise at_line(line, "this joint lies outside the ROOT; there may be a '}' too many")
            name = re.sub(r"(?i)^site\b\s*", "", rest) if key == "end" else rest
            joints.append(Joint(name.replace("\t", " "), inside[-1] if inside else -1, key == "end", line=line))
            awaits_brace = True
        elif key == "hierarchy" and not inside:
            continue
        elif key not in ("}", "offset", "channels"):
            raise at_line(line, f"{quoted(key)} is not a word of a BVH hierarchy")
        elif not inside:
            raise at_line(line, f"{quoted(key.upper())} lies outside any joint")
        elif key == "}":
            inside.pop()
        elif key == "offset":
            joints[inside[-1]].offset = _offset(line, rest)
        else:
            joint, channels = joints[inside[-1]], _channels(line, rest)
            if joint.channels:
                raise at_line(line, "the joint already has CHANNELS")
            joint.channels, joint.first_column = channels, width
            joint.is_end &= not channels
            width += len(channels)
    if inside or awaits_brace:
        raise at_line(len(lines) + 1, "the hierarchy ends inside a joint; a '}' is missing")
    if not width:
        raise at_line(len(lines) + 1, "the hierarchy has no joint with channels")
    return joints


def _statements(lines: list[str]) -> Iterator[tuple[int, str, str]]:
    """Line number, keyword in lower case and the rest. A brace is a statement of its own."""
    filled = [(number, line) for number, line in enumerate(lines, 1) if line.strip()]
    for (number, line), (_, following) in pairwise([*filled, (0, "")]):
        if line.lstrip().startswith(("#", "//")):
            continue
        # Where the brace has a line of its own, any in this line are part of the name.
        is_name = following.strip() == "{" and re.match(r"(?i)\s*(root|joint)\s(?!.*\{\s*offset\s)", line)
        for piece in [line] if is_name else re.split(r"([{}])", line):
            # A joint's name runs to the end of its line, and may hold any word.
            is_list = re.match(r"(?i)\s*(offset|channels)\s", piece)
            for statement in _parted(piece) if is_list else [piece]:
                if words := statement.split(None, 1):
                    key = words[0].lower()
                    yield number, "end" if key == "endsite" else key, "".join(words[1:]).strip(" \t")


def _parted(text: str) -> list[str]:
    """The statements on a line that starts with OFFSET or CHANNELS."""
    lists, *joint = re.split(r"(?i)\s(?=(?:joint|end|endsite)(?:\s|$))", text, maxsplit=1)
    return [*re.split(r"(?i)\s(?=(?:offset|channels)\s)", lists), *joint]


def _offset(line: int, text: str) -> tuple[float, ...]:
    words = with_points(text).split()
    if len(words) != 3:
        raise at_line(line, f"the OFFSET has {len(words)} numbers, not 3")
    return tuple(number_at(line, word) for word in words)


def _channels(line: int, text: str) -> tuple[str, ...]:
    count, *words = text.split() or [""]
    if count != str(len(words)):
        raise at_line(line, f"CHANNELS gives the count {quoted(count)} but names {len(words)}")
    for word in words:
        if word.lower() not in _CHANNELS:
            raise at_line(line, f"{quoted(word)} is not a channel such as Xposition or Zrotation")
    return tuple(_CHANNELS[word.lower()] for word in words)


def format_hierarchy(joints: list[Joint], decimals: int) -> str:
    """`joints` are in the file's order, depth first."""
    lines = ["HIERARCHY"]
    inside: list[int] = []
    for index, joint in enumerate(joints):
        pad = "\t" * len(inside)
        name = re.sub(r"[\r\n]+", " ", joint.spelling or joint.name).strip(" \t")
        name = re.sub(r"[{}]" if joint.is_end else r"(?<!\S)[{}]|[{}](?=\s)", "_", name)  # a word of its own to readers
        keyword = "End Site" if joint.is_end else "JOINT" if inside else "ROOT"
        offset = " ".join(f"{round(value, decimals) + 0.0:.{decimals}f}" for value in joint.offset)
        lines += [f"{pad}{keyword} {name}".rstrip(" "), pad + "{", f"{pad}\tOFFSET {offset}"]
        if not joint.is_end:
            lines.append(" ".join([f"{pad}\tCHANNELS {len(joint.channels)}", *joint.channels]))
        inside.append(index)
        next_parent = joints[index + 1].parent if index + 1 < len(joints) else -1
        while inside and inside[-1] != next_parent:
            inside.pop()
            lines.append("\t" * len(inside) + "}")
    return "\n".join(lines) + "\n"
