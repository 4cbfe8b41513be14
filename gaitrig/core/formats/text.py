"""What the readers of text share: the encoding, numbers that were cut off, and numbers as spreadsheets write them."""

from __future__ import annotations

import codecs
import re
import string
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from ..errors import FormatError

_NEIGHBOURS = 12  # a root's position often has decimals of its own
# Each further one would take names from these. Latin-1 fits any bytes, so there is always an answer.
CODE_PAGES = ("cp1252", "cp1251", "latin_1", "cp932", "gbk")
_TABLE = re.compile(rb"(?:\d[-+.,;eE\s\0]*+){120}")
BOTH = frozenset(".,")
_NAMES = {".": "dot", ",": "comma"}
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(?P<by>[.,'\u2019\s])\d{3}(?:(?P=by)\d{3})*(?:(?!(?P=by))(?P<point>[.,])\d*)?")
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")
_FRACTION = re.compile(r"[-+]?\d*([.,])\d+(?:[eE][-+]?\d+)?")
_HUNDREDS = re.compile(r"[-+]?[1-9]\d\d")
_REMEDY = "Save the numbers without thousands separators"


def encoding_of(data: bytes, candidates: Sequence[str] = CODE_PAGES) -> str:
    """The likeliest of Unicode's encodings and the `candidates`."""
    from charset_normalizer import from_bytes  # takes 20 ms, which a packed take need not wait for

    # Only arguments of version 2.0, which comes with Blender 4.2. Names are not prose, so none is too odd.
    likely = ["ascii", "utf_8", "utf_16", "utf_32", *candidates]
    matches = from_bytes(data, 4, 4096, threshold=1e9, cp_isolation=likely, preemptive_behaviour=False)
    # A code page is hardly ever valid UTF-8 by chance, while a minus sign among digits scores better as three letters.
    best = next((one for one in matches if one.encoding == "utf_8" and not data.isascii()), matches.best())
    if best is None:
        raise FormatError(f"the text is neither Unicode nor {' or '.join(candidates)}", "Save it as UTF-8")
    return checked_encoding(best.encoding)


def checked_encoding(name: str) -> str:
    """Python's name for it. That of UTF-8 and ASCII is the one that passes over a byte-order mark."""
    with suppress(LookupError, TypeError, ValueError):
        known = codecs.lookup(name).name
        if is_unicode(known) or string.printable.encode(known) == string.printable.encode():
            return "utf-8-sig" if known in ("ascii", "utf-8") else known
    raise FormatError(f"there is no text encoding {name!r}", "Give one such as utf-8, cp1252, cp1251, cp932 or gbk")


def is_unicode(encoding: str) -> bool:
    return encoding.startswith(("utf-8", "utf-16", "utf-32"))


def decoded(data: bytes, code_page: str | None = None) -> str:
    """A small file that goes with a capture. It may be Unicode even where the capture's `code_page` is given."""
    return data.decode(encoding_of(data, [checked_encoding(code_page)] if code_page else CODE_PAGES))


def above_table(start: bytes) -> bytes:
    """A capture's header, whose names tell its encoding. It ends among numbers, and so between letters."""
    table = _TABLE.search(start)
    return start[: ((table.start() + 8) if table else len(start)) // 2 * 2]


def header_encoding(header: bytes, given: str | None) -> str:
    if given is None:
        return encoding_of(header, ("utf_16_le", "utf_16_be", *CODE_PAGES))  # a shorter text can pass for those two
    encoding = checked_encoding(given)
    try:
        codecs.getincrementaldecoder(encoding)().decode(header)
    except UnicodeError as error:
        line = len(header[: getattr(error, "start", 0) + 1].splitlines())
        remedy = "Give the encoding that it was saved in, or none"
        raise FormatError(f"the text is not {given}", remedy, place=f"line {line}") from None
    return encoding


def encoding_notes(encoding: str, names: Iterable[str]) -> list[str]:
    """Where it matters, with a name by which the user can tell whether it is right."""
    odd = next((name for name in names if not name.isascii()), "")[:40]
    shown = encoding.removesuffix("-sig").replace("utf", "UTF")
    return [f"The text encoding is taken to be {shown}, in which one name reads {odd!r}."] if odd else []


def lacks_its_end(words: Sequence[str], before: Sequence[str], is_closed: bool) -> bool:
    """Whether a file's last number was cut. `before` is the row above; `is_closed` if anything follows the number."""
    if re.search(r"([-+\d.][eE]|[-+]|(?<!\d)\.)$", words[-1]):
        return True
    # Only where the numbers near it have one form can a short one be told from a file with no final newline.
    *others, last = (len(word.partition(".")[2]) for word in (*before[-_NEIGHBOURS:], *words[-_NEIGHBOURS:]))
    return not is_closed and len(set(others)) == 1 and last < others[0]


@dataclass(frozen=True)
class Marks:
    """Whether a file's dots and commas are decimal marks or group thousands. That settles what 1,234 means."""

    decimal: frozenset[str] = frozenset()
    grouping: frozenset[str] = frozenset()

    @classmethod
    def shown_by(cls, cells: Iterable[str]) -> Marks:
        decimal, grouping = set[str](), set[str]()
        for cell in cells:
            if _EITHER.fullmatch(cell):
                continue
            if grouped := _GROUPED.fullmatch(cell):
                grouping.add(grouped["by"])
                decimal.add(grouped["point"])
            elif fraction := _FRACTION.fullmatch(cell):
                decimal.add(fraction[1])
        marks = BOTH & decimal or (BOTH - grouping if BOTH & grouping else frozenset())
        return cls(marks, BOTH - marks if marks else frozenset())

    def __bool__(self) -> bool:
        return bool(self.decimal or self.grouping)

    def plain(self, cell: str) -> str:
        """As `float` takes it, if it is a number."""
        if not (grouped := _GROUPED.fullmatch(cell)):
            return cell.replace(",", ".")
        by = grouped["by"]
        if _EITHER.fullmatch(cell) and by not in self.grouping:
            if by in self.decimal:
                return cell.replace(",", ".")
            cause = f"the {_NAMES[by]} in {cell!r} may be a decimal mark or may group thousands"
            raise FormatError(cause, f"{_REMEDY}, or with other than three decimals")
        if by in self.decimal:
            raise FormatError(
                f"{_NAMES[by]}s group thousands in {cell[:40]!r}, but are decimal marks elsewhere", _REMEDY
            )
        return cell.replace(by, "").replace(",", ".")


def are_whole(cells: Iterable[str]) -> bool:
    """Whether some have hundreds and no decimals, as a file has whose 1,234 is a whole number too."""
    return any(map(_HUNDREDS.fullmatch, cells))


def in_doubt(cells: Iterable[str]) -> list[str]:
    return list(filter(_EITHER.fullmatch, cells))
