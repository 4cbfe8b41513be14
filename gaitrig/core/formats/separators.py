"""Numbers as spreadsheets write them: decimal commas, and thousands grouped by commas, dots, spaces or apostrophes."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass

from ..errors import FormatError

BOTH = frozenset(".,")
_NAMES = {".": "dot", ",": "comma"}
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(?P<by>[.,'\u2019\s])\d{3}(?:(?P=by)\d{3})*(?:(?!(?P=by))(?P<point>[.,])\d*)?")
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")
_FRACTION = re.compile(r"[-+]?\d*([.,])\d+(?:[eE][-+]?\d+)?")
_HUNDREDS = re.compile(r"[-+]?[1-9]\d\d")
_REMEDY = "Save the numbers without thousands separators"


@dataclass(frozen=True)
class Marks:
    """What a file's dots and commas are known to be. That settles 1,234, which could be either number."""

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
