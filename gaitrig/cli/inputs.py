"""A command's input file, and the flags that say how to read it."""

from __future__ import annotations

import argparse
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from ..core.errors import GaitRigError

if TYPE_CHECKING:
    from ..core.body.parts import BodyMap
    from ..core.character import Character
    from ..core.correct.settings import Settings
    from ..core.formats.bvh import Take
    from ..core.gait.contacts import Contact
    from ..core.pipeline import Analysis


ACTOR_HELP = "the one to take from a file of several: its top joint or subject, or its number from 1"


def add_input(parser: argparse.ArgumentParser, name: str = "IN", what: str = "a BVH file, or a folder of them") -> None:
    parser.add_argument("input", metavar=name, help=what)
    add_reading(parser, "leading frames of calibration pose, left as is")


def add_reading(parser: argparse.ArgumentParser, skipped: str) -> None:
    group = parser.add_argument_group("reading (inferred unless given)")
    group.add_argument("--unit", help="the file's unit: mm, cm, m, in, ft, or its length in metres")
    group.add_argument("--up", metavar="AXIS", help="the file's up axis: X, Y or Z, or a negative one as in --up=-Y")
    group.add_argument("--skip-frames", type=int, metavar="N", help=skipped)
    group.add_argument("--encoding", metavar="NAME", help="the text encoding of its names, such as cp1251 or gbk")
    group.add_argument("--actor", metavar="NAME", help=ACTOR_HELP)


def is_folder(path: str) -> bool:
    """False where it cannot be looked at; the reader will say why."""
    return os.path.isdir(path)  # noqa: PTH112  (`Path.is_dir` would raise)


def is_file(path: str) -> bool:
    return os.path.isfile(path)  # noqa: PTH113


def check_not_markers(path: str) -> None:
    from ..core.formats.markers import is_marker_file

    if is_file(path) and is_marker_file(path):
        remedy = "First make a BVH file of it with 'gaitrig fix'"
        raise GaitRigError("this is a trial of markers, and a skeleton is needed", remedy, source=path)


def read_input(args: argparse.Namespace, path: str, *, takes_several: bool = False) -> Take:
    """Unless the command `takes_several` actors at once, `--actor` must choose among them."""
    from ..core.body.actors import check_alone
    from ..core.formats.reading import reading
    from ..core.formats.table import one_actor, read_take

    check_not_markers(path)
    unit_m = unit_length_m(args.unit)
    take = read_take(path, unit_m=unit_m, up=args.up, skip_frames=args.skip_frames, encoding=args.encoding)
    with reading(path):
        if args.actor is not None:
            return one_actor(take, args.actor)
        if not takes_several:
            check_alone(take.motion, "Run it for each, with --actor NAME")
    return take


def mapped_parts(
    args: argparse.Namespace, take: Take, roles: Mapping[str, str] | None, side: str = "source"
) -> BodyMap | None:
    """`roles` are one side of `--map`. None leaves the parts to be found."""
    from ..core.body.roles import from_roles
    from ..core.formats.bone_map import respelt

    skeleton = take.motion.skeleton
    try:
        return from_roles(skeleton, respelt(roles, skeleton.names, take.layout.file_names)) if roles else None
    except GaitRigError as error:
        error.place = f'with "{side}" of {args.map}'
        raise


def unit_length_m(word: str | None) -> float | None:
    from ..core.formats.inference import UNITS_M

    if word is None:
        return None
    try:
        return UNITS_M.get(word.lower()) or float(word)
    except ValueError:
        raise GaitRigError(f"there is no unit {word!r}", f"Give {', '.join(UNITS_M)} or a length in metres") from None


def add_marker_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument_group("markers (C3D and TRC files)").add_argument(
        "--marker",
        action="append",
        metavar="ROLE=LABEL",
        help="name a marker that is not recognised, as in left_heel=M12; repeat it for each",
    )


def given_roles(args: argparse.Namespace) -> dict[str, tuple[str, ...]]:
    """A role that is given twice has both labels."""
    given: dict[str, tuple[str, ...]] = {}
    for pair in args.marker or ():
        role, _, label = (text.strip() for text in pair.partition("="))
        if not role or not label:
            raise GaitRigError(f"--marker is {pair!r}", "Give a role and a label, as in left_heel=M12")
        given[role] = (*given.get(role, ()), label)
    return given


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
        from ..core.formats.contact_list import read_contacts
        from ..core.stored_contacts import edits_for

        if path is None:
            return stored
        found = self.analyse(stored)
        listed = read_contacts(path, self.take, found.body.parts)
        return edits_for(listed, self.take.motion, stored, found.contacts, lambda edits: self.analyse(edits).contacts)


def read_rig(path: str, unit_m: float | None, up: str | None, encoding: str | None = None) -> Take:
    """Where the up axis is a guess, the warning names the flag that sets it."""
    from ..core.formats import bvh
    from ..core.formats.table import is_packed, read_take

    check_not_markers(path)
    if is_packed(path):
        return read_take(path, unit_m=unit_m, up=up, skip_frames=0)
    take = bvh.read_rig(path, unit_m=unit_m, up=up, encoding=encoding)
    warnings = (f"{one[:-1]}; see --onto-up." if one == bvh.UP_IS_A_GUESS else one for one in take.warnings)
    return replace(take, warnings=tuple(warnings))
