"""The file that lists a take's contacts, for editing by hand: versioned JSON."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, get_args

import numpy as np

from ..body.parts import BODY_SITES, HANDS, SIDES, BodyMap, is_site, label
from ..errors import FormatError
from ..gait.contacts import HAND_PIVOTS, PIVOTS, SUPPORTS, Contact, Mode, Origin, is_plain
from .files import StrPath, write_atomically
from .reading import check_header, is_number, json_value, reading, small_file
from .take import Take, from_z_up, to_z_up
from .text import decoded

_FORMAT, _VERSION = "gaitrig-contacts", 2
_HEAD_KEYS = ("format", "version", "frames", "frames_per_s", "complete", "contacts")
_NEEDED_KEYS = ("effector", "first", "last")
_KEYS = (*_NEEDED_KEYS, "mode", "support", "object", "pivot", "place", "origin")
_MOST_MB = 8
_SAME_RATE = 2e-3  # as a share: 29.97 passes for 30
_WHAT, _AGAIN = "a list of contacts", "Write one for this take with --save-contacts, and edit that"
_LAST_COMMA = re.compile(r",(?=\s*\])")  # deleting the last line of a list leaves one


@dataclass(frozen=True)
class ContactList:
    contacts: tuple[Contact, ...]
    complete: bool  # the take has no others; if false, detection finds the rest
    version: int = _VERSION

    def covers(self, contact: Contact) -> bool:
        """Whether a complete list would have it. Version 1 knew only feet and hands on the ground."""
        return self.version >= 2 or is_plain(contact)


def write_contacts(path: StrPath, contacts: Sequence[Contact], take: Take) -> None:
    """A complete list, one to a line. Of the suppressed spans it has those in doubt, for the user to decide."""
    listed = [one for one in contacts if one.mode != "suppressed" or one.origin == "detected"]
    head = {"format": _FORMAT, "version": _VERSION, "frames": take.motion.frames, "frames_per_s": _rate(take)}
    rows = ",\n".join(f"  {json.dumps(_row(one, take), ensure_ascii=False)}" for one in listed)
    text = f'{json.dumps(head)[:-1]}, "complete": true, "contacts": [\n{rows}\n]}}\n'
    write_atomically(path, [text.encode()])


def read_contacts(path: StrPath, take: Take, parts: BodyMap) -> ContactList:
    """Check the file against the take, and give its contacts in seconds and metres."""
    with reading(path):
        text = decoded(small_file(path, _MOST_MB, _WHAT, _AGAIN))
        document = json_value(_LAST_COMMA.sub("", text), _WHAT, _AGAIN)
        check_header(document, _FORMAT, _VERSION, _WHAT, _AGAIN)
        _check_keys(document, _HEAD_KEYS)
        _check_take(document, take)
        if not isinstance(complete := document.get("complete", False), bool):
            raise FormatError('"complete" is neither true nor false', "Write one of the two, without quotes")
        if not isinstance(rows := document.get("contacts"), list):
            raise FormatError('the file has no list of "contacts"', _AGAIN)
        contacts = tuple(_contacts(rows, take, parts))
        _check_apart(rows, complete)
        return ContactList(contacts, complete, document["version"])


def _rate(take: Take) -> float:
    return float(f"{1 / take.motion.frame_time_s:.5g}")


def _row(contact: Contact, take: Take) -> dict[str, Any]:
    frames, layout = contact.frames(take.motion.frame_time_s, take.motion.frames), take.layout
    row = {"effector": contact.effector, "first": frames.start, "last": frames.stop - 1, "mode": contact.mode}
    if contact.support != "ground":
        row["support"] = contact.support
    if contact.support == "object":
        row["object"] = contact.object_name
    if contact.pivot:
        row["pivot"] = contact.pivot
    if contact.target_m is not None and contact.mode == "plant":
        place = from_z_up(np.array(contact.target_m), layout.up) / layout.unit_m
        row["place"] = [float(f"{part:.9g}") + 0.0 for part in place]
    if contact.origin == "user":
        row["origin"] = contact.origin
    return row


def _check_keys(found: dict[str, Any], known: Sequence[str]) -> None:
    if unknown := [key for key in found if key not in known]:
        raise FormatError(f'the key "{unknown[0][:40]}" is unknown', f"Use only {', '.join(known)}")


def _check_take(document: dict[str, Any], take: Take) -> None:
    count, rate = take.motion.frames, _rate(take)
    its_count, its_rate = document.get("frames", count), document.get("frames_per_s", rate)
    if not is_number(its_count) or not is_number(its_rate):
        raise FormatError('"frames" or "frames_per_s" is not a number', "Write it without quotes, or leave it out")
    if its_count != count or abs(its_rate - rate) > _SAME_RATE * rate:
        cause = f"the list is for a take of {its_count} frames at {its_rate:g} a second, not {count} at {rate:g}"
        raise FormatError(cause, _AGAIN)


def _contacts(rows: list[Any], take: Take, parts: BodyMap) -> Iterator[Contact]:
    for index, row in enumerate(rows):
        try:
            yield _contact(row, take, parts)
        except FormatError as error:
            error.place = _name(rows, index)
            raise


def _name(rows: list[Any], index: int) -> str:
    """With what to search the file for, if the entry has it."""
    effector, first, last = map((rows[index] if isinstance(rows[index], dict) else {}).get, _NEEDED_KEYS)
    is_legible = is_site(effector) and is_number(first) and is_number(last)
    return f"contact {index + 1}" + (f" ({effector}, frames {first} to {last})" if is_legible else "")


def _contact(row: Any, take: Take, parts: BodyMap) -> Contact:
    if not isinstance(row, dict):
        raise FormatError(
            "it is not an object", f'Write it as {{"effector": "{parts.feet[0]}", "first": 10, "last": 25}}'
        )
    _check_keys(row, _KEYS)
    if missing := [key for key in _NEEDED_KEYS if row.get(key) is None]:
        raise FormatError(f'it lacks "{missing[0]}"', f"Give it {', '.join(_NEEDED_KEYS)}")
    effector = _choice(row, "effector", (*parts.feet, *parts.other_sites))
    mode: Mode = _choice(row, "mode", get_args(Mode)) or "plant"
    support = _support(row, effector)
    for name in (effector, support) if mode != "suppressed" else ():
        _check_part(name, parts)
    if effector in BODY_SITES and row.get("pivot") is not None:
        raise FormatError("only a foot or a hand has a pivot", 'Remove its "pivot"')
    if support not in ("ground", "unseen") and row.get("place") is not None:
        raise FormatError("its support sets its place", 'Remove its "place", or make its "support" unseen')
    if mode == "slide" and row.get("place") is not None:
        raise FormatError("a slide cannot be held at a place", 'Remove its "place", or make it a plant')
    return Contact(
        effector,
        *_span_s(row, take),
        mode=mode,
        origin=_choice(row, "origin", get_args(Origin)) or "detected",
        pivot=_choice(row, "pivot", HAND_PIVOTS if effector in HANDS else PIVOTS),
        target_m=_target_m(row.get("place"), take),
        support=support,
        object_name=row.get("object") or "",
    )


def _support(row: dict[str, Any], effector: str) -> str:
    own = [one for one in (SUPPORTS if effector in HANDS else SUPPORTS[:3]) if one != effector]
    name = row.get("object")
    support = _choice(row, "support", own) or ("ground" if name is None else "object")
    if support != "object" and name is not None:
        raise FormatError(f'it names an "object", but its "support" is "{support}"', "Remove one of the two")
    if support == "object" and not (isinstance(name, str) and name.encode(errors="replace").decode() == name):
        raise FormatError('it has no name for its "object"', 'Write it as "object": "Chair"')
    return support


def _check_part(name: str, parts: BodyMap) -> None:
    side, _, kind = name.rpartition("_")
    if kind in ("hand", "elbow") and not parts.arms[SIDES.index(side)]:
        raise FormatError(f"the skeleton has no such {kind}", "Remove the contact, or name the arm's joints with --map")
    if (kind == "head" and parts.head is None) or (kind in ("back", "chest") and not parts.spine):
        raise FormatError(f"the skeleton has no {label(name)}", "Remove the contact, or name its joints with --map")


def _choice(row: dict[str, Any], key: str, choices: Sequence[str]) -> Any:
    if (value := row.get(key)) is not None and value not in choices:
        shown = f'"{value[:40]}"' if isinstance(value, str) else "no word"
        raise FormatError(f'its "{key}" is {shown}', f"Choose one of {', '.join(choices)}")
    return value


def _span_s(row: dict[str, Any], take: Take) -> tuple[float, float]:
    first, last, motion, skip = row["first"], row["last"], take.motion, take.skip_frames
    if not all(is_number(frame) and frame % 1 == 0 for frame in (first, last)):
        raise FormatError('its "first" or its "last" is not a frame', "Write whole numbers, without quotes")
    if last < first:
        raise FormatError("it ends before it starts", "Give the earlier frame first")
    if first < 0 or last >= motion.frames:
        raise FormatError("it reaches outside the take", f"Give frames from 0 to {motion.frames - 1}")
    if last < skip:
        cause = f"it lies in the calibration pose, which is left as it is up to frame {skip - 1}"
        raise FormatError(cause, "Remove the contact, or skip fewer frames with --skip-frames")
    return max(first, skip) * motion.frame_time_s, last * motion.frame_time_s


def _target_m(place: Any, take: Take) -> tuple[float, float, float] | None:
    if place is None:
        return None
    if not isinstance(place, list) or len(place) != 3 or not all(map(is_number, place)):
        raise FormatError('its "place" is not three numbers', "Write it as [X, Y, Z], in the take's units and axes")
    x_m, y_m, z_m = (to_z_up(np.array(place, float), take.layout.up) * take.layout.unit_m).tolist()
    return x_m, y_m, z_m


def _check_apart(rows: list[Any], complete: bool) -> None:
    """Where detection finds the rest, a contact may lie over a suppressed span: that is how one is retimed."""
    spans = sorted(
        (row["effector"], row["first"], row["last"], index)
        for index, row in enumerate(rows)
        if complete or row.get("mode") != "suppressed"
    )
    for (effector, _, last, index), (next_effector, next_first, _, next_index) in pairwise(spans):
        if effector == next_effector and next_first <= last:
            remedy = "Shorten or remove one of the two"
            raise FormatError(f"it overlaps {_name(rows, index)}", remedy, place=_name(rows, next_index))
