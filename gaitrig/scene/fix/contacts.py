"""The stored list of contacts as the core's, and back."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import bpy
import numpy as np

from ...core.body.parts import HANDS, SIDES, BodyMap
from ...core.gait.analysis import Analysis
from ...core.gait.contacts import HAND_PIVOTS, Contact, Phase, merge
from ...core.maths.rotations import Array
from ..animation.timing import Span
from ..stored.records import object_name, pivot_name, without_going
from ..stored.setups import Bones

Handed = tuple[Any, bool]  # a row, and whether it is the capture's
Place = tuple[str, int, int, str]  # what tells a row from the others, wherever it comes to stand in the list
_LONGEST_FRAME_S = 0.05  # of the scene that a file came from
_DETECTED = ("was_detected", "detected_effector", "detected_start", "detected_end")
_COPIED = ("mode", "pivot", "hand_pivot", "object", "object_name", "support", *_DETECTED)  # an object sets the last two
_ALSO_PLAYED = ("effector", "origin", "confidence", "from_capture", "move_m", "keyed_move_m")


def listed(record: Any, span: Span) -> list[Contact]:
    """Every row, as it stands."""
    return [_contact(row, span) for row in _as_played(record.contacts, span)] if record else []


def standing(record: Any, span: Span) -> tuple[Contact, ...]:
    """The user's, and what they leave of the detected ones."""
    detected = (one for one in listed(record, span) if one.origin == "detected")
    return merge(detected, edits(record, span), span.frame_time_s)


def edits(record: Any, span: Span, *, with_moves: bool = False) -> list[Contact]:
    """Footprints' moves are for fixing the original alone: what plays has them already."""
    rows = _as_played(_edited(record), span)
    return _edits_in([(row, np.subtract(row.move_m, row.keyed_move_m) * with_moves) for row in rows], span)


def handed_edits(rows: Iterable[Handed], span: Span) -> list[Contact]:
    return _edits_in([(row, np.array(row.move_m) * (not from_capture)) for row, from_capture in rows], span)


def _as_played(rows: Iterable[Any], span: Span | None) -> list[Any]:
    """Rows are in their action's frames. Where a strip retimes that, these are copies for each time that they play."""
    if not span or not (strip := span.inner):
        return list(rows)
    found = []
    for row in rows:
        own = {name: getattr(row, name) for name in (*_COPIED, *_ALSO_PLAYED)}
        detected = {lap: ends for lap, *ends in strip.passes(row.detected_start, row.detected_end)}
        for lap, start, end in strip.passes(row.frame_start, row.frame_end):
            phases = [] if strip.is_reversed else json.loads(row.phases or "[]")
            one = SimpleNamespace(**own, frame_start=start, frame_end=end)
            one.phases = json.dumps([(pivot, round(strip.to_timeline(frame, lap))) for pivot, frame in phases])
            one.was_detected &= lap in detected
            one.detected_start, one.detected_end = detected.get(lap, (start, end))
            found.append(one)
    return found


def _edited(record: Any) -> list[Any]:
    return [row for row in record.contacts if row.origin == "USER"] if record else []


def _edits_in(rows: Iterable[tuple[Any, Array]], span: Span) -> list[Contact]:
    """The user's contacts, and a suppressed one wherever they have moved a detected one away."""
    found = []
    for row, move_m in rows:
        is_moved = move_m.any() and pivot_name(row) == "pivot" and row.support == "GROUND"
        found.append(replace(_contact(row, span), move_m=tuple(move_m.tolist()) if is_moved else None))
        left = [(row.detected_start, row.detected_end)] if row.was_detected else []
        if left and row.detected_effector == row.effector:
            left = [
                (row.detected_start, min(row.detected_end, row.frame_start - 1)),
                (max(row.detected_start, row.frame_end + 1), row.detected_end),
            ]
        effector = row.detected_effector.lower()
        found += [
            Contact(effector, span.time_s(start), span.time_s(end), mode="suppressed", origin="user")
            for start, end in left
            if start <= end
        ]
    return [contact for contact in found if contact.end_s >= 0 and contact.start_s <= span.time_s(span.last)]


def _contact(row: Any, span: Span) -> Contact:
    effector, phases = row.effector.lower(), []
    chosen: Any = getattr(row, pivot_name(row), "AUTO")
    if pivot_name(row):
        phases = [Phase(pivot.lower(), span.time_s(frame)) for pivot, frame in json.loads(row.phases or "[]")]
    return Contact(
        effector,
        span.time_s(row.frame_start),
        span.time_s(row.frame_end),
        phases=tuple(one for one in phases if (one.pivot in HAND_PIVOTS) == (effector in HANDS)),  # it may change limb
        confidence=row.confidence,
        mode=row.mode.lower(),
        origin=row.origin.lower(),
        pivot=None if chosen == "AUTO" else chosen.lower(),
        support=row.support.lower(),
        object_name=object_name(row),
    )


def store(record: Any, analysis: Analysis, span: Span, bones: Bones = ()) -> None:
    """Replace the detected rows. The user's stay, and learn their phases. `bones` tell the overlay the sites."""
    if bones:
        record.wrists = json.dumps([arm and bones[arm.wrist] for arm in analysis.body.parts.arms])
        sites = _site_joints(analysis.body.parts).items()
        record.site_bones = json.dumps({site: [bones[joint] for joint in joints] for site, joints in sites})
    record.paws = json.dumps(analysis.body.parts.feet) if analysis.body.parts.is_animal else ""
    rows, record.notes = record.contacts, "\n".join(analysis.notes)
    stands = _holds(rows, [contact for contact in analysis.contacts if contact.origin == "detected"], span)
    for index in () if stands else reversed(range(len(rows))):
        if rows[index].origin == "DETECTED":
            rows.remove(index)
    own = {(row.effector, row.frame_start, row.frame_end): at for at, row in enumerate(rows) if row.origin == "USER"}
    for contact in analysis.contacts:
        if contact.origin == "detected":
            if not stands:
                _add_row(record, contact, span)
        elif (place := _place(contact, span)) in own:
            rows[own[place]].phases = _phases(contact, span)
    _sort(record)


def _site_joints(parts: BodyMap) -> dict[str, list[int]]:
    if not parts.other_sites:
        return {}
    hips, tops = [leg.hip for leg in parts.legs], [arm.shoulder for arm in parts.arms if arm]
    found = {"seat": hips, "belly": [parts.pelvis], "head": [] if parts.head is None else [parts.head]}
    found |= {site: [*parts.spine[-1:], *tops] for site in ("back", "chest")}
    for foot, leg in zip(parts.feet, parts.legs):
        found |= {foot.replace("_foot", "_knee"): [leg.knee], foot.replace("_foot", "_shin"): [leg.knee, leg.ankle]}
    return found | {f"{side}_elbow": [arm.elbow] for side, arm in zip(SIDES, parts.arms) if arm}


def _holds(rows: Any, detected: list[Contact], span: Span) -> bool:
    """Whether these are the detected rows already. Reading a row is several times quicker than writing it."""
    stored = sorted(
        ((row.effector, row.frame_start, row.frame_end), row.mode, row.support, row.phases, round(row.confidence, 3))
        for row in rows
        if row.origin == "DETECTED"
    )
    return len(stored) == len(detected) and stored == sorted(
        (_place(one, span), one.mode.upper(), one.support.upper(), _phases(one, span), round(one.confidence, 3))
        for one in detected
    )


def append(record: Any, contacts: Iterable[Contact], span: Span) -> None:
    """Add a row for each of a file's contacts, detected or the user's."""
    waiting = list(contacts)
    # `edits` made these of the frames that a shortened contact left. They go back into its row.
    vacated = [one for one in waiting if one.mode == "suppressed" and not one.phases]
    for contact in sorted(waiting, key=lambda one: one.mode == "suppressed"):
        if contact not in waiting:
            continue
        row = _add_row(record, contact, span)
        if contact.origin == "user" and contact.mode != "suppressed":
            beside = [one for one in vacated if one in waiting and _abut(contact, one)]
            if beside:
                _, starts, ends = zip(*(_place(one, span) for one in (contact, *beside)))
                _note_detected(row, row.effector, min(starts), max(ends))
                waiting = [one for one in waiting if one not in beside]
    _sort(record)


def _abut(one: Contact, other: Contact) -> bool:
    gap_s = max(one.start_s - other.end_s, other.start_s - one.end_s)
    return one.effector == other.effector and 0 < gap_s < _LONGEST_FRAME_S


def _note_detected(row: Any, effector: str, start: int, end: int) -> None:
    row.was_detected, row.detected_effector, row.detected_start, row.detected_end = True, effector, start, end


def _add_row(record: Any, contact: Contact, span: Span) -> Any:
    row = _new_row(record, *(place := _place(contact, span)))
    row.mode, row.confidence, row.phases = contact.mode.upper(), contact.confidence, _phases(contact, span)
    if contact.support == "object":
        row.object = next((one for one in bpy.data.objects if one.name_full == contact.object_name), None)
        row.object_name = contact.object_name
    if contact.support != "ground":
        row.support = contact.support.upper()
    if contact.pivot and (contact.pivot in HAND_PIVOTS) == (contact.kind == "hand"):
        setattr(row, pivot_name(row), contact.pivot.upper())
    if contact.origin == "detected":
        _note_detected(row, *place)
    row.origin = contact.origin.upper()  # last, since each edit above makes the row the user's
    return row


def _place(contact: Contact, span: Span) -> tuple[str, int, int]:
    start, end = sorted(_own_frame(time_s, span) for time_s in (contact.start_s, contact.end_s))
    return contact.effector.upper(), start, end


def _own_frame(time_s: float, span: Span) -> int:
    return round(span.inner.to_action(span.frame(time_s))) if span.inner else span.frame(time_s)


def _phases(contact: Contact, span: Span) -> str:
    return json.dumps([(phase.pivot.upper(), _own_frame(phase.start_s, span)) for phase in contact.phases])


def handed(capture: Any, last: Any, span: Span) -> list[Handed]:
    """The edits for a new retargeting: those made on the last result, and elsewhere those made on the capture."""
    own = [row for row in _edited(last) if not row.from_capture]

    def is_overruled(row: Any) -> bool:
        same = (one for one in own if one.effector == row.effector)
        return any(one.frame_start <= row.frame_end and row.frame_start <= one.frame_end for one in same)

    theirs = _as_played(_edited(capture), span)
    return [*((row, False) for row in own), *((row, True) for row in theirs if not is_overruled(row))]


def hand_over(rows: Iterable[Handed], record: Any) -> None:
    for row, from_capture in rows:
        new = _new_row(record, row.effector, row.frame_start, row.frame_end)
        for name in _COPIED:
            setattr(new, name, getattr(row, name))
        if not from_capture:
            new.move_m = new.keyed_move_m = row.move_m
        new.from_capture = from_capture


def copy(old: Any, new: Any, span: Span | None = None) -> None:
    """Every row of one record, if there is one, into an empty one, whose action has the frames of `span`."""
    if not old:
        return
    rows = _as_played(old.contacts, span)
    hand_over([(row, row.from_capture) for row in rows], new)
    for was, row in zip(rows, new.contacts):
        row.keyed_move_m = was.keyed_move_m
        row.confidence, row.phases, row.origin = was.confidence, was.phases, was.origin
    new.notes, new.wrists, new.site_bones, new.paws = old.notes, old.wrists, old.site_bones, old.paws


def add(record: Any, effector: str, start: int, end: int) -> Any:
    """Add a contact of the user's, and make it the active one."""
    _new_row(record, effector, start, end).origin = "USER"
    last = len(record.contacts) - 1
    index = _sort(record).index(last)
    record.active_contact = index
    return record.contacts[index]


def place_of(row: Any) -> Place:
    return row.effector, row.frame_start, row.frame_end, row.mode


def chosen_place(record: Any) -> Place | None:
    is_chosen = record and 0 <= record.active_contact < len(record.contacts)
    return place_of(record.contacts[record.active_contact]) if is_chosen else None


def choose(record: Any, place: Place | None) -> None:
    """Make that contact the active one, if it is still there, and stay on the current frame."""
    if record and place and chosen_place(record) != place:
        with without_going():
            own = (at for at, row in enumerate(record.contacts) if place_of(row) == place)
            record.active_contact = next(own, record.active_contact)


def delete(record: Any, index: int) -> None:
    """A detected contact leaves a suppressed row, so that it stays away. Deleting that row lets it come back."""
    row = record.contacts[index]
    if row.was_detected and row.mode != "SUPPRESSED":
        row.effector, row.mode, row.object, row.support = row.detected_effector, "SUPPRESSED", None, "GROUND"
        row.frame_start, row.frame_end = row.detected_start, row.detected_end
    else:
        record.contacts.remove(index)
        if record.active_contact >= len(record.contacts) > 0:
            record.active_contact = len(record.contacts) - 1


def _new_row(record: Any, effector: str, start: int, end: int) -> Any:
    row = record.contacts.add()
    row.effector, row.frame_start, row.frame_end = effector, start, end
    return row


def _sort(record: Any) -> list[int]:
    """Put the rows in order of time. Returns where each of them was."""
    places = [(row.frame_start, row.effector) for row in record.contacts]
    wanted = sorted(range(len(places)), key=places.__getitem__)
    order = list(range(len(places)))
    for place, row in enumerate(wanted):
        if order[place] != row:
            was = order.index(row)
            record.contacts.move(was, place)
            order.insert(place, order.pop(was))
    return wanted
