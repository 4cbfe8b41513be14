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
EXPORT_AGAIN = "Fix the line, or export the take again"

POSITIONS, ROTATIONS, SCALES = (tuple(axis + kind for axis in "XYZ") for kind in ("position", "rotation", "scale"))
_OPENERS = ("root", "joint", "end")
_KEYS = (*_OPENERS, "{", "}", "offset", "channels")
_MOST_WARNINGS = 3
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
    is_miscounted: bool = False  # its CHANNELS line gives another count than it has names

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


def parse_hierarchy(lines: list[str], may_be_cut: bool = False) -> tuple[list[Joint], list[str]]:
    """The joints, and warnings. `lines` run from the file's first to the one before MOTION."""
    joints: list[Joint] = []
    inside: list[int] = []
    warnings: list[str] = []
    before, width, surplus = "", 0, 0
    for line, key, rest in _statements(lines):
        if (before in _OPENERS) != (key == "{"):
            raise at_line(line, "this '{' follows no joint" if key == "{" else "a '{' is missing before this line")
        if key not in _KEYS and inside:
            key = _meant(key, rest, before)
        if key == "{":
            inside.append(len(joints) - 1)
        elif key in _OPENERS:
            if len(joints) == MAX_JOINTS or len(inside) == MAX_DEPTH:
                cause = f"the skeleton is beyond the limit of {MAX_JOINTS:,} joints, nested {MAX_DEPTH:,} deep"
                raise at_line(line, cause, "Export fewer joints")
            if inside and joints[inside[-1]].is_end:
                raise at_line(line, "a joint lies inside an End Site; a '}' may be missing")
            if not inside and key == "end":
                raise at_line(line, "this joint lies outside the ROOT; there may be a '}' too many")
            name = re.sub(r"(?i)^site\b\s*", "", rest) if key == "end" else rest
            joints.append(Joint(name.replace("\t", " "), inside[-1] if inside else -1, key == "end", line=line))
        elif key == "hierarchy" and not inside:
            continue
        elif key not in _KEYS:
            if before == "{":
                raise at_line(line, f"{quoted(key)} is not a word of a BVH hierarchy")
            warnings.append(f"{quoted(key)}, on line {line}, is not a word of a BVH hierarchy and is passed over.")
            continue
        elif key == "}" and not inside:
            surplus = line
        elif not inside:
            raise at_line(line, f"{quoted(key.upper())} lies outside any joint")
        elif key == "}":
            inside.pop()
        elif key == "offset":
            joints[inside[-1]].offset = _offset(line, rest)
        else:
            joint, channels = joints[inside[-1]], _channels(line, rest, warnings)
            if joint.channels:
                raise at_line(line, "the joint already has CHANNELS")
            joint.channels, joint.first_column = channels, width
            joint.is_end &= not channels
            joint.is_miscounted = rest.split()[0] != str(len(channels))
            width += len(channels)
        before = key
    if before in _OPENERS or (inside and (may_be_cut or not _nests_as_indented(joints, lines))):
        raise at_line(len(lines) + 1, "the hierarchy ends inside a joint; a '}' is missing")
    if surplus and not _nests_as_indented(joints, lines):
        raise at_line(surplus, "'}' lies outside any joint; there is one too many here or above")
    if not width:
        raise at_line(len(lines) + 1, "the hierarchy has no joint with channels")
    return joints, warnings[:_MOST_WARNINGS]


def _meant(key: str, rest: str, before: str) -> str:
    """Blender goes by a line's place and not by its first word, so files with `OFFSET:` or `CHANNEL` exist."""
    if before == "{" and re.match(r"[-+.\d]", rest):
        return "offset"
    return "channels" if before == "offset" and re.search(r"(?i)\s[xyz](position|rotation)", rest) else key


def _nests_as_indented(joints: list[Joint], lines: list[str]) -> bool:
    """If so, a wrong count of braces lies at the very end, and does no harm."""
    margins = [len(lines[joint.line - 1]) - len(lines[joint.line - 1].lstrip()) for joint in joints]
    above: list[int] = []
    for index, joint in enumerate(joints):
        while above and margins[above[-1]] >= margins[index]:
            above.pop()
        if joint.parent != (above[-1] if above else -1):
            return False
        above.append(index)
    return True


def _statements(lines: list[str]) -> Iterator[tuple[int, str, str]]:
    """Line number, keyword in lower case and the rest. A brace is a statement of its own."""
    filled = [(number, line) for number, line in enumerate(lines, 1) if line.strip()]
    for (number, line), (_, following) in pairwise([*filled, (0, "")]):
        for piece in _pieces(line, following):
            if piece.lstrip().startswith(("#", "//")):
                break
            # A joint's name runs to the end of its line, and may hold any word.
            is_list = re.match(r"(?i)\s*(offset|channels)\s", piece)
            for statement in _parted(re.split("#|//", piece)[0]) if is_list else [piece]:
                if words := statement.split(None, 1):
                    key = words[0].lower()
                    yield number, "end" if key == "endsite" else key, "".join(words[1:]).strip(" \t")


def _pieces(line: str, following: str) -> list[str]:
    """A line, cut at its braces. Those before the one that opens a joint are part of its name."""
    if re.match(r"(?i)\s*(root|joint)\s(?!.*\{\s*(offset|channels|joint|end)\b)", line):
        if following.lstrip().startswith("{"):
            return [line]
        if line.rstrip().endswith("{"):
            return [line.rstrip()[:-1], "{"]
    return re.split(r"([{}])", line)


def _parted(text: str) -> list[str]:
    """The statements on a line that starts with OFFSET or CHANNELS."""
    lists, *joint = re.split(r"(?i)\s(?=(?:joint|end|endsite)(?:\s|$))", text, maxsplit=1)
    return [*re.split(r"(?i)\s(?=(?:offset|channels)\s)", lists), *joint]


def _offset(line: int, text: str) -> tuple[float, ...]:
    words = with_points(text).split()
    if len(words) < 3:
        raise at_line(line, f"the OFFSET has {len(words)} numbers, not 3")
    return tuple(number_at(line, word) for word in words[:3])  # some add the first frame's angles


def _channels(line: int, text: str, warnings: list[str]) -> tuple[str, ...]:
    """The names count, as in Blender. If they are wrong, the rows will not fit."""
    count, *words = text.split() or [""]
    if count.lower() in _CHANNELS or not (words or count == "0"):
        raise at_line(line, f"CHANNELS gives the count {quoted(count)} but names {len(words)}")
    if count != str(len(words)):
        warnings.append(f"CHANNELS, on line {line}, gives the count {quoted(count)} but names {len(words)}.")
    channels = tuple(_CHANNELS.get(word.lower(), word) for word in words)
    for word in channels:
        if word.lower() not in _CHANNELS:
            # Beside a whole set it is something extra. Otherwise it may be a slip, or part of a quaternion.
            is_whole = set(ROTATIONS) <= set(channels) and len(set(POSITIONS) & set(channels)) in (0, 3)
            if not is_whole or "rot" in word.lower() or not (word.isascii() and word.isidentifier()):
                raise at_line(line, f"{quoted(word)} is not a channel such as Xposition or Zrotation")
            warnings.append(f"The channel {quoted(word)}, on line {line}, is not known and moves nothing.")
    return channels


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
