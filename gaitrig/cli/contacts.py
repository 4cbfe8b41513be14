"""`--contacts` and `--save-contacts`: a take's contacts as a file that the user edits."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..core.character import Character
    from ..core.correct.settings import Settings
    from ..core.formats.bvh import Take
    from ..core.gait.contacts import Contact
    from ..core.pipeline import Analysis


def add_contact_flags(parser: argparse.ArgumentParser, *, saves: bool = False) -> None:
    add = parser.add_argument_group("contacts").add_argument
    add("--contacts", metavar="FILE", help="a list of the input's contacts, which overrules those that are detected")
    if saves:
        add("--save-contacts", metavar="FILE", help="write the input's contacts, to edit and give to --contacts")


@dataclass(frozen=True, eq=False)
class Detection:
    """A take, and how a command finds its contacts."""

    take: Take
    settings: Settings
    character: Character

    def analyse(self, edits: Sequence[Contact]) -> Analysis:
        from ..core.pipeline import analyse

        return analyse(self.take.motion, self.settings, edits, character=self.character)

    def edits(self, path: str | None, stored: Sequence[Contact]) -> Sequence[Contact]:
        """The edits that are `stored` with the take, overruled by the list at `path` if there is one."""
        from ..core.formats.contact_edits import edits_for
        from ..core.formats.contact_list import read_contacts

        if path is None:
            return stored
        found = self.analyse(stored)
        listed = read_contacts(path, self.take, found.body.parts)
        return edits_for(listed, self.take.motion, stored, found.contacts, lambda edits: self.analyse(edits).contacts)
