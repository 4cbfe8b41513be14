"""Making a result again, with the options that it was made with.

It happens at once, inside the change that calls for it, so that Blender's undo step holds both.
"""

from __future__ import annotations

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

from ...core.errors import GaitRigError
from ...core.maths.progress import Steps, T
from .. import compat
from ..armature.subject import Subject, armature_of, hindrance, tweak_hindrance
from ..fix import contacts, feet
from ..fix.options import Remembered, TakeOptions
from ..registry import redraw
from ..retarget import onto_character
from ..stored import records, results
from ..stored.renames import follow_renames

Cause = Literal["contact", "option", "bone"]

PATIENCE_S = 5.0  # of work. Nothing can cancel an update, so a longer one is given up
_notes: dict[int, str] = {}  # by armature: why its result does not show the last change
_slow: set[int] = set()  # the armatures whose update took too long


class _TooSlowError(Exception):
    pass


def note(owner: Any) -> str:
    return _notes.get(owner.session_uid, "") if owner else ""


def settle(owner: Any) -> None:
    """A button has brought its result up to date."""
    _slow.discard(owner.session_uid)
    _notes.pop(owner.session_uid, None)


def has_result(owner: Any) -> bool:
    """Whether it plays one whose options are known."""
    if hindrance(owner):
        return False
    subject = Subject.of(owner)
    return bool(_made_with(subject.fixed or subject.original, subject.slot))


def follow(context: Any, owner: Any, cause: Cause, **changed: Any) -> None:
    """Update the armature's result, and the characters that it is retargeted onto. `changed` are options."""
    if not context.scene.gaitrig.live or hindrance(owner):
        return
    follow_renames()
    with _still_chosen(context, owner):
        _update(context, owner, cause, changed)
        for character in _characters_of(context, owner):
            _update(context, character, "bone" if cause == "bone" else "contact", {}, source=owner)
    redraw()


def follow_by_hand(context: Any, owner: Any, cause: Cause, **changed: Any) -> None:
    """Only in the sidebar. A script sets its properties one by one, and then calls the operator."""
    if context.area and context.area.type == "VIEW_3D":
        follow(context, owner, cause, **changed)


def follow_options(context: Any, *names: str) -> None:
    """Those of the panel."""
    owner = armature_of(context)
    if hindrance(owner):
        return
    if Subject.of(owner).fixed or (names[0] in TakeOptions.__annotations__ and has_result(owner)):
        follow_by_hand(context, owner, "option", **{name: getattr(context.scene.gaitrig, name) for name in names})


class Drag:
    """The steps of a drag in a modal operator, which keeps all other input away.

    So the take is read once, and the report and the other characters wait for `follow` at its end.
    """

    def __init__(self) -> None:
        self._last: tuple[Any, Any] | None = None

    def step(self, context: Any, owner: Any) -> None:
        if not context.scene.gaitrig.live:
            return
        with _still_chosen(context, owner):
            if self._last and self._last[0].again:
                last, self._last = self._last, None
                with _noting(owner, "Fix Feet"):
                    _within_patience(feet.fix_again(owner, *last))
                    self._last = last
            else:
                self._last = _update(context, owner, "contact", {})
        redraw()


def _update(
    context: Any, owner: Any, cause: Cause, changed: dict[str, Any], source: Any = None
) -> tuple[Any, Any] | None:
    """Returns the fix and its options, if one was made."""
    subject, scene = Subject.of(owner), context.scene
    fix, take = (_made_with(action, subject.slot) for action in (subject.fixed, subject.original))
    _notes.pop(owner.session_uid, None)
    if source and subject.fixed and cause != "bone":
        _notes[owner.session_uid] = f'"{source.name}" has changed. Press Retarget to follow it.'
        return None
    if take and (cause == "bone" or not subject.fixed) and (source := source or _source_of(context, subject)):
        with _noting(owner, "Retarget"):
            _check(owner, subject.original, subject.slot)
            _within_patience(onto_character.retarget(context, source, owner, Remembered(scene, take, **changed)))
    elif take and not subject.fixed:
        _notes[owner.session_uid] = "Its source no longer plays that action. Press Fix Feet to apply the change."
    elif not subject.fixed and subject.record and subject.record.source:
        _notes[owner.session_uid] = "Press Retarget to apply the change."
    if fix and not note(owner):
        subject, chosen = Subject.of(owner), Remembered(scene, fix, **changed)
        with _noting(owner, "Fix Feet"):
            if subject.fixed:
                _check(owner, subject.fixed, _slot_of_fix(subject))
            return _within_patience(feet.fixing(context, owner, chosen))[1], chosen
    elif subject.fixed and not (fix or note(owner)):
        _notes[owner.session_uid] = "Press Fix Feet to apply the change."
    return None


def _slot_of_fix(subject: Subject) -> int:
    return compat.slot_of(subject.layer.tracks[1].strips[0]) if subject.layer else subject.slot


def _made_with(action: Any, slot: int) -> str:
    """Empty for one with reduced keys, which take too long to reduce again."""
    record = action and records.find(action, slot)
    is_known = record and record.options and not (record.dense or json.loads(record.options).get("reduce_keys"))
    return record.options if is_known else ""


def _check(owner: Any, result: Any, slot: int) -> None:
    if owner.session_uid in _slow:
        raise _TooSlowError
    if reason := tweak_hindrance(owner):
        raise GaitRigError("it cannot follow in tweak mode", reason)
    if not results.is_spare(owner, result, slot):
        raise GaitRigError("you have changed this result, so it stays as it is", "Press {} for a new one")


@contextmanager
def _noting(owner: Any, button: str) -> Iterator[None]:
    try:
        yield
    except _TooSlowError:
        _slow.add(owner.session_uid)
        _notes[owner.session_uid] = f"This take is too slow to follow. Press {button} to apply the change."
    except GaitRigError as error:
        text = f"{error.cause}. {error.remedy}.".replace("Press {}", f"Press {button}")
        _notes[owner.session_uid] = text[:1].upper() + text[1:]


def _within_patience(steps: Steps[T]) -> T:
    """The process's time would also count a viewport's render and NumPy's waiting threads, once for each core."""
    until = time.thread_time() + PATIENCE_S
    try:
        while time.thread_time() < until:
            next(steps)
    except StopIteration as done:
        return done.value
    steps.close()
    raise _TooSlowError


def _source_of(context: Any, subject: Subject) -> Any:
    wanted = subject.record.source
    return next((one for one in _armatures(context) if wanted and _token_of(one) == wanted), None)


def _characters_of(context: Any, source: Any) -> list[Any]:
    token = _token_of(source)
    found = [(one, Subject.of(one).record) for one in _armatures(context) if token and not hindrance(one)]
    return [one for one, record in found if record and record.source == token and record.options]


def _armatures(context: Any) -> list[Any]:
    return [one for one in context.scene.objects if one.type == "ARMATURE" and not hindrance(one, to_change=False)]


def _token_of(owner: Any) -> str:
    subject = Subject.of(owner)
    return results.source_token(owner, subject.original, subject.slot)


@contextmanager
def _still_chosen(context: Any, owner: Any) -> Iterator[None]:
    """A job may sort the list of contacts or make a new one, and Retarget selects its character."""
    objects, record = context.view_layer.objects, Subject.of(owner).record
    active, selected, place = objects.active, set(objects.selected), contacts.chosen_place(record)
    try:
        yield
    finally:
        contacts.choose(Subject.of(owner).record, place)
        for one in set(objects.selected) - selected:
            one.select_set(False)
        if objects.active != active:
            objects.active = active


def forget() -> None:
    _notes.clear()
    _slow.clear()
