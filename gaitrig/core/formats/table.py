"""A take from a BVH file or a packed one, whichever it is."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from ..body.actors import chosen, find_actors, leading
from ..body.calibration import calibration_frames
from ..gait.contacts import Contact
from .bvh import Take, interpret, read_bvh
from .bvh_channels import to_table
from .files import StrPath
from .packed import PackedTake, read_packed
from .packed_container import MARK
from .reading import check_unit, reading
from .take import checked_up

SUFFIX = ".gait"
_MARK = MARK.rstrip()  # so that a file that was sent as text is called damaged


def is_packed(path: StrPath) -> bool:
    """By content, or else by suffix."""
    try:
        if Path(path).is_file():  # a pipe can be read only once
            with Path(path).open("rb") as file:
                start = file.read(64)
            if start.startswith(_MARK) or b"HIERARCHY" in start.upper():
                return start.startswith(_MARK)
    except OSError:
        pass  # the reader will say why
    return Path(path).suffix.lower() == SUFFIX


def read_take(
    path: StrPath,
    *,
    unit_m: float | None = None,
    up: str | None = None,
    skip_frames: int | None = None,
    encoding: str | None = None,
) -> Take:
    """As `read_bvh`. What is given overrules what a packed file stores, as it would on the unpacked file."""
    if not is_packed(path):
        return read_bvh(path, unit_m=unit_m, up=up, skip_frames=skip_frames, encoding=encoding)
    take = read_packed(path)
    layout = take.layout
    with reading(path):
        check_unit(unit_m)
        unit_m, up = unit_m or layout.unit_m, layout.up if up is None else checked_up(up)
        skip_frames = take.skip_frames if skip_frames is None else skip_frames
        if (unit_m, up, skip_frames) == (layout.unit_m, layout.up, take.skip_frames):
            return take
        again = interpret(to_table(take.motion, layout), [], unit_m, up, skip_frames)
    contacts = take.contacts
    if (unit_m, up) != (layout.unit_m, layout.up):  # what was detected is then of another motion
        contacts = tuple(replace(edit, target_m=None) for edit in edits_of(take))
    return replace(take, motion=again.motion, layout=again.layout, skip_frames=again.skip_frames, contacts=contacts)


def one_actor(take: Take, which: str | int) -> Take:
    """As `actors.chosen`. Stored contacts are the leading actor's."""
    actor, actors = chosen(take.motion, which), find_actors(take.motion)
    if isinstance(take, PackedTake) and actors and leading(actors, take.motion).name != actor.name:
        take = replace(take, contacts=())
    return replace(take, motion=actor.motion)


def contacts_of(take: Take) -> tuple[Contact, ...]:
    """Those that its file stores."""
    return take.contacts if isinstance(take, PackedTake) else ()


def edits_of(take: Take) -> tuple[Contact, ...]:
    return tuple(contact for contact in contacts_of(take) if contact.origin == "user")


def skip_setting(take: Take, given: int | None) -> int | None:
    """For `Settings`: None where inferring finds the take's own calibration pose again."""
    if given is None and isinstance(take, PackedTake) and take.skip_frames != calibration_frames(take.motion):
        return take.skip_frames
    return given
