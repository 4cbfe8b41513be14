"""A command's input file, and the flags that say how to read it."""

from __future__ import annotations

import argparse
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from ..core.errors import GaitRigError

if TYPE_CHECKING:
    from ..core.character import Character
    from ..core.formats.gltf import Model
    from ..core.formats.take import Take
    from ..core.ordinary import Ordinary


_ACTOR_HELP = (
    "the one to take from a file of several: its top joint, subject, person or animation, or its number from 1"
)


def add_input(parser: argparse.ArgumentParser, name: str = "IN", what: str = "a file of motion, or a folder") -> None:
    parser.add_argument("input", metavar=name, help=what)
    add_reading(parser, "leading frames of calibration pose, left as is")


def add_reading(parser: argparse.ArgumentParser, skipped: str) -> None:
    group = parser.add_argument_group("reading (inferred for each file unless given)")
    group.add_argument("--unit", help="the file's unit: mm, cm, m, in, ft, or its length in metres")
    group.add_argument("--up", metavar="AXIS", help="the file's up axis: X, Y or Z, or a negative one as in --up=-Y")
    group.add_argument("--fps", type=float, metavar="N", help="its frames a second, if it has no rate or a wrong one")
    group.add_argument("--skip-frames", type=int, metavar="N", help=skipped)
    group.add_argument("--encoding", metavar="NAME", help="the text encoding of its names, such as cp1251 or gbk")
    group.add_argument("--actor", metavar="NAME", help=_ACTOR_HELP)


def is_folder(path: str) -> bool:
    """False where it cannot be looked at; the reader will say why."""
    return os.path.isdir(path)  # noqa: PTH112  (`Path.is_dir` would raise)


def is_file(path: str) -> bool:
    return os.path.isfile(path)  # noqa: PTH113


def read_input(
    args: argparse.Namespace,
    path: str,
    *,
    takes_several: bool = False,
    may_fit: bool = False,
    number: int = 0,
    model: Model | None = None,
    lean: bool = False,
) -> Take:
    """Unless the command `takes_several` actors at once, `--actor` must choose among them.

    `number` counts from 1 among the file's takes, if the command goes through them all. `model` is a
    character's file, if it is open already.
    """
    from ..core.body.actors import check_alone
    from .characters import read_any

    given = {name: getattr(args, name) for name in ("up", "skip_frames", "encoding", "fps")}
    given["lean"] = lean
    given["actor"] = str(number) if number else args.actor
    roles = given_roles(args) if may_fit else None
    take = read_any(path, model=model, may_fit=may_fit, unit_m=unit_length_m(args.unit), roles=roles, **given)
    if args.actor is None and not takes_several and not take.fit and not take.character:
        with naming(path):
            check_alone(take.motion, "Run it for each, with --actor NAME")
    return take


def read_source(args: argparse.Namespace, path: str) -> tuple[Take, Character]:
    """A take on an ordinary skeleton, and its character as `--map` gives it."""
    take = read_input(args, path)
    with naming(path):
        own = ordinary(args, take, source_roles(args))
    return replace(take, motion=own.motion), own.character


def recovered(take: Take, *, calms: bool = True) -> Take:
    """For a command that has no such options: with the path and the repairs that a fix would begin with."""
    from ..core.correct.settings import Settings
    from ..core.correct.working_range import WorkingRange

    calms = calms and take.from_video
    if not (calms or take.pinned_root):
        return take
    settings = Settings(skip_frames=take.skip_frames, cyclic=False).for_capture(calms, take.pinned_root)
    work = WorkingRange.of(take.motion, settings)
    notes = (*take.notes, *["Its jitter was removed."] * calms, *(f"{note}." for note in work.notes))
    return replace(take, motion=work.as_take(work.motion, take.motion), notes=notes, pinned_root=False)


def source_roles(args: argparse.Namespace) -> Mapping[str, str] | None:
    from ..core.formats.bone_map import read_bone_map

    return None if args.map is None else read_bone_map(args.map, args.encoding).source


@contextmanager
def naming(source: str, target: str = "") -> Iterator[None]:
    """Put a file's name in errors. The core gives none, or knows its two skeletons as "source" and "target"."""
    try:
        yield
    except GaitRigError as error:
        error.source = {"": source, "source": source, "target": target or source}.get(error.source, error.source)
        raise


def ordinary(args: argparse.Namespace, take: Take, roles: Mapping[str, str] | None, side: str = "source") -> Ordinary:
    """`roles` are one side of `--map`. Without them the parts are found."""
    from ..core.character import Character
    from ..core.formats.bone_map import respelt
    from ..core.ordinary import Ordinary

    try:
        roles = roles and respelt(roles, take.motion.skeleton.names, take.layout.file_names)
        character = take.character or Character()
        return Ordinary.of(take.motion, replace(character, parts=None) if roles else character, take.skip_frames, roles)
    except GaitRigError as error:
        error.place = f'with "{side}" of {args.map}' if roles else error.place
        raise


def unit_length_m(word: str | None) -> float | None:
    from ..core.formats.inference import UNITS_M

    if word is None:
        return None
    try:
        return UNITS_M.get(word.lower()) or float(word)
    except ValueError:
        raise GaitRigError(f"there is no unit {word!r}", f"Give {', '.join(UNITS_M)} or a length in metres") from None


def add_map_flag(parser: argparse.ArgumentParser) -> None:
    words = "a bone map, whose source says which joint is which (default: find them)"
    parser.add_argument("--map", metavar="FILE", help=words)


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
