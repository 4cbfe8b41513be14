"""Contacts, and how a user's edits combine with detected ones."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np

from ..body.parts import BODY_SITES, FEET, HANDS, OWN_SUPPORTS, SITES
from ..body.tracks import Tracks
from ..errors import GaitRigError, check_choice, check_point, is_finite, is_within
from ..maths.rotations import Array

Pivot = Literal["heel", "flat", "toe", "toe_end", "wrist", "fingers"]
Mode = Literal["plant", "slide", "suppressed"]
Origin = Literal["detected", "user"]

PIVOTS: tuple[Pivot, ...] = ("heel", "flat", "toe", "toe_end")
HAND_PIVOTS: tuple[Pivot, ...] = ("wrist", "fingers")

# The floor; something that the take does not show, such as a chair or a rung; an object of the scene; or, for a hand, a
# part of the same body.
SUPPORTS = ("ground", "unseen", "object", *OWN_SUPPORTS)

_PIVOTS_BY_KIND = {"foot": PIVOTS, "hand": HAND_PIVOTS}
_MODES, _ORIGINS = get_args(Mode), get_args(Origin)
_SHORTEST_REMNANT_S = 0.1


@dataclass(frozen=True)
class Phase:
    """What a contact rests on, from `start_s` until the next phase."""

    pivot: Pivot
    start_s: float


@dataclass(frozen=True)
class Contact:
    """A site on its support, from `start_s` to `end_s`: seconds from the take's start to its first and last frames.

    `confidence` is from 0 to 1, and `target_m` is (x, y, z) in the world, in metres with Z up.
    A `slide` is held on its support but free to move along it. A `suppressed` contact says that there is none.
    """

    effector: str  # the name of a site: where it is, then its kind, as in `left_foot` or `seat`
    start_s: float
    end_s: float
    phases: tuple[Phase, ...] = ()
    confidence: float = 1.0
    mode: Mode = "plant"
    origin: Origin = "detected"
    pivot: Pivot | None = None  # the user's choice, which wins over the lowest point
    target_m: tuple[float, float, float] | None = None  # where the ball or wrist (or the chosen pivot) is to rest
    support: str = "ground"  # one of SUPPORTS
    object_name: str = ""  # with the support `object`: which of `Character.props`
    move_m: tuple[float, float] | None = None  # of a foot with no target: ahead and to its left of where it was

    def __post_init__(self) -> None:
        if not isinstance(self.effector, str) or self.kind != "foot":
            check_choice("effector", self.effector, SITES)
        if self.support != "ground":
            own = SUPPORTS if self.kind == "hand" else SUPPORTS[:3]
            check_choice(f"{self.effector} support", self.support, [one for one in own if one != self.effector])
        check_choice("mode", self.mode, _MODES)
        check_choice("origin", self.origin, _ORIGINS)
        if self.pivot is not None:
            if self.kind not in _PIVOTS_BY_KIND:
                raise GaitRigError(f"{self.effector} has no pivots", "Leave the pivot out")
            check_choice(f"{self.effector} pivot", self.pivot, _PIVOTS_BY_KIND[self.kind])
        if not (is_finite(self.start_s) and is_finite(self.end_s)):
            raise GaitRigError(f"a contact lasts from {self.start_s!r} to {self.end_s!r}", "Give two times in seconds")

    @property
    def kind(self) -> str:
        return self.effector.rpartition("_")[2]

    def frames(self, frame_time_s: float, count: int) -> slice:
        """Its frames in a take of `count` frames."""
        start, stop = round(self.start_s / frame_time_s), round(self.end_s / frame_time_s) + 1
        if 0 <= start <= stop <= count:  # as nearly all are, and a fix asks thousands of times
            return slice(start, stop)
        return slice(min(max(start, 0), count), min(max(stop, 0), count))

    def pivot_at(self, time_s: float) -> Pivot:
        begun = [phase for phase in self.phases if phase.start_s <= time_s + 1e-6] or self.phases[:1]
        return self.pivot or (begun[-1].pivot if begun else "wrist" if self.kind == "hand" else "flat")

    def retimed(self, time_s: Callable[[float], float]) -> Contact:
        phases = tuple(Phase(phase.pivot, time_s(phase.start_s)) for phase in self.phases)
        moved = object.__new__(Contact)  # without the checks, which a long take would pass thousands of times
        vars(moved).update(vars(self), start_s=time_s(self.start_s), end_s=time_s(self.end_s), phases=phases)
        return moved

    def shifted(self, by_s: float) -> Contact:
        return self.retimed(lambda was_s: was_s + by_s)

    def cut(self, start_s: float, end_s: float, slack_s: float) -> Contact:
        """With these ends. A phase that begins within `slack_s` of the start gets no entry of its own."""
        later = (phase for phase in self.phases if start_s + slack_s < phase.start_s <= end_s)
        phases = (Phase((replace(self, pivot=None) if self.pivot else self).pivot_at(start_s), start_s), *later)
        return replace(self, start_s=start_s, end_s=end_s, phases=phases)


def checked_edits(
    edits: Iterable[Contact], frame_time_s: float, feet: tuple[str, ...] | None = FEET
) -> tuple[Contact, ...]:
    """What making a contact does not check: the stages make thousands, and trim some to less than nothing.

    While the `feet` are not known, any site will do.
    """
    edits = tuple(edits)
    for number, edit in enumerate(edits, 1):
        try:
            _check_edit(edit, frame_time_s)
            if feet:
                check_choice("effector", edit.effector, (*feet, *HANDS, *BODY_SITES))
        except GaitRigError as error:
            error.place = f"edit {number}"
            raise
    return edits


def _check_edit(edit: Contact, frame_time_s: float) -> None:
    if not isinstance(edit, Contact):
        raise GaitRigError(f"{edit!r} is not a contact", "Give Contact(effector, start_s, end_s)")
    if edit.end_s < edit.start_s - frame_time_s / 2:
        cause = f"the contact ends at {edit.end_s:g} s, before it starts at {edit.start_s:g} s"
        raise GaitRigError(cause, "Give the earlier time first")
    if not is_within(edit.confidence, 0, 1):
        raise GaitRigError(f"the confidence is {edit.confidence!r}", "Give a number from 0 to 1")
    if edit.target_m is not None:
        check_point("target_m", edit.target_m)
    if edit.move_m is not None and not (np.shape(edit.move_m) == (2,) and all(map(is_finite, edit.move_m))):
        raise GaitRigError(f"move_m is {edit.move_m!r}", "Give two lengths in metres, ahead and to the left")
    for phase in edit.phases:
        if not isinstance(phase, Phase) or not is_finite(phase.start_s):
            raise GaitRigError(f"{phase!r} is not a phase", "Give those of a detected contact, or leave phases out")
        check_choice("pivot", phase.pivot, (*PIVOTS, *HAND_PIVOTS))


def of_feet(contacts: Iterable[Contact]) -> tuple[Contact, ...]:
    return tuple(contact for contact in contacts if contact.effector.endswith("_foot"))


def of_others(contacts: Iterable[Contact]) -> tuple[Contact, ...]:
    """Those of every site but the feet."""
    return tuple(contact for contact in contacts if not contact.effector.endswith("_foot"))


def is_plain(contact: Contact) -> bool:
    """Whether it is a foot or a hand on the ground."""
    return contact.support == "ground" and contact.kind in _PIVOTS_BY_KIND


def of_ground(contacts: Iterable[Contact]) -> tuple[Contact, ...]:
    return tuple(contact for contact in contacts if contact.support == "ground")


def contact_mask(
    contacts: Iterable[Contact],
    frames: int,
    frame_time_s: float,
    modes: tuple[Mode, ...] = ("plant", "slide"),
    effectors: tuple[str, ...] = FEET,
) -> Array:
    """(frames, effectors): where each has a contact of these modes."""
    mask = np.zeros((frames, len(effectors)), bool, order="F")
    for contact in contacts:
        if contact.mode in modes and contact.effector in effectors:
            mask[contact.frames(frame_time_s, frames), effectors.index(contact.effector)] = True
    return mask


def feet_down(contacts: Iterable[Contact], tracks: Tracks, modes: tuple[Mode, ...] = ("plant", "slide")) -> Array:
    """(frames, sites): `contact_mask` for the frames and sites of `tracks`."""
    return contact_mask(of_ground(contacts), tracks.frames, tracks.frame_time_s, modes, tracks.sites)


def merge(detected: Iterable[Contact], edits: Iterable[Contact], frame_time_s: float) -> tuple[Contact, ...]:
    """The edits, and what is left of the detected contacts outside the edits' spans, in order of time.

    To delete or retime a detected contact for good, add a suppressed one over its old span.
    """
    edits = tuple(edits)
    kept = list(detected)
    for edit in edits:
        kept = [rest for contact in kept for rest in _outside(contact, edit, frame_time_s)]
    return tuple(sorted([*kept, *edits], key=lambda contact: (contact.start_s, contact.effector)))


def _outside(contact: Contact, edit: Contact, frame_time_s: float) -> list[Contact]:
    gap_s = max(edit.start_s - contact.end_s, contact.start_s - edit.end_s)
    if contact.effector != edit.effector or gap_s > frame_time_s / 2:
        return [contact]
    rests = replace(contact, end_s=edit.start_s - frame_time_s), replace(contact, start_s=edit.end_s + frame_time_s)
    return [rest for rest in rests if rest.end_s - rest.start_s >= _SHORTEST_REMNANT_S]
