"""Contacts that come with a take: those that its file stores, and those that a user lists in a file of their own."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from .anim.motion import Motion
from .body.parts import HANDS, BodyMap, label
from .character import Character
from .correct.settings import Settings
from .errors import BodyError, GaitRigError
from .formats.contact_list import ContactList, read_contacts
from .formats.take import Take
from .gait.contacts import Contact, contact_mask
from .maths.progress import Steps
from .maths.signals import runs
from .ordinary import Ordinary
from .pipeline import analyse, analyse_steps

_MOST_ROUNDS = 4
_PLACE_DIGITS = 6  # in metres
Detect = Callable[[Sequence[Contact]], Sequence[Contact]]  # from edits to all the contacts of the take


def complete_steps(
    motion: Motion, known: Sequence[Contact], skip_frames: int, parts: BodyMap | None = None
) -> Steps[tuple[tuple[Contact, ...], tuple[str, ...]]]:
    """The `known` contacts, with detected ones if they have none, and notes. A skeleton with no legs gains none."""
    if any(contact.origin == "detected" for contact in known):
        return tuple(known), ()
    try:
        own = Ordinary.of(motion, Character(parts=parts), skip_frames)
        found = yield from analyse_steps(own.motion, Settings(skip_frames=skip_frames), known, character=own.character)
    except BodyError as error:
        return tuple(known), (f"No contacts can be found: {error.cause}.",)
    return found.contacts, ()


def after_calibration(take: Take, motion: Motion) -> tuple[Contact, ...]:
    """The file's contacts in the time of `motion`, which is the take without its calibration pose."""
    return within((one.shifted(-take.skip_frames * take.motion.frame_time_s) for one in take.contacts), motion)


def within(contacts: Iterable[Contact], motion: Motion) -> tuple[Contact, ...]:
    """What falls inside the take. A contact that lies wholly inside is kept as it is."""
    end_s, half_s = motion.duration_s, motion.frame_time_s / 2
    return tuple(
        one
        if one.start_s >= 0 and one.end_s <= end_s
        else one.cut(min(max(one.start_s, 0.0), end_s), max(min(one.end_s, end_s), 0.0), half_s)
        for one in contacts
        if one.end_s > -half_s and one.start_s < end_s + half_s
    )


def listed_edits(path: str | None, take: Take, settings: Settings, character: Character) -> Sequence[Contact]:
    """The edits that came with the take, overruled by the list of contacts at `path` if there is one."""
    if path is None:
        return take.edits

    def detect(edits: Sequence[Contact]) -> Sequence[Contact]:
        return analyse(take.motion, settings, edits, character=character).contacts

    found = analyse(take.motion, settings, take.edits, character=character)
    return _edits_for(read_contacts(path, take, found.body.parts), take.motion, take.edits, found.contacts, detect)


def check_no_objects(edits: Iterable[Contact], frame_time_s: float) -> None:
    """For a job that plants a take with no scene round it."""
    for one in edits:
        if one.support == "object" and one.mode != "suppressed":
            first, last = (round(time_s / frame_time_s) for time_s in (one.start_s, one.end_s))
            raise GaitRigError(
                f"the {label(one.effector)} is pinned to the object {one.object_name!r}, which only a scene has",
                'Do this in Blender, or give those frames the "support" unseen in a list for --contacts',
                place=f"frames {first} to {last}",
            )


def _edits_for(
    listed: ContactList, motion: Motion, stored: Sequence[Contact], found: Sequence[Contact], detect: Detect
) -> tuple[Contact, ...]:
    """The edits that bring a list about. `stored` came with the take, and `found` is what `detect` gives for them.

    Only what differs from detection becomes an edit, as in the panel. The fix trusts an edit more than a detected
    contact, so handing it the whole list would change the result of a list that nobody has touched.
    """
    grid, edits = _Grid(motion.frame_time_s, motion.frames), tuple(stored)
    gaps = grid.lacking([one for one in listed.contacts if one.mode == "suppressed"], found)  # a doubt is no edit
    insisted = [one for one in listed.contacts if not listed.complete or one.origin == "user" or one in gaps]
    if grid.lacking(insisted, stored):
        edits = grid.overlaid(edits, insisted, found)
        found = detect(edits) if listed.complete else found
    if not listed.complete:
        return edits
    wanted = _touching(listed.contacts)
    # One edit can change what is detected beside it, or across the seam of a cycle, so look again.
    for _ in range(_MOST_ROUNDS):
        unwanted = grid.lacking([one for one in _touching(found) if listed.covers(one)], wanted)
        gaps = [Contact(one.effector, one.start_s, one.end_s, mode="suppressed") for one in unwanted]
        if not (new := [*grid.lacking(wanted, found), *gaps]):
            break
        edits = grid.overlaid(edits, new, found)
        found = detect(edits)
    return edits


def _touching(contacts: Sequence[Contact]) -> list[Contact]:
    return [one for one in contacts if one.mode != "suppressed"]


@dataclass(frozen=True)
class _Grid:
    """Contacts compared and cut by whole frames."""

    step_s: float
    count: int

    def lacking(self, contacts: Sequence[Contact], among: Sequence[Contact]) -> list[Contact]:
        there = set(map(self._key, among))
        return [one for one in contacts if self._key(one) not in there]

    def overlaid(self, old: Sequence[Contact], new: Sequence[Contact], found: Sequence[Contact]) -> tuple[Contact, ...]:
        """New contacts win over new suppressed spans, and both over the old edits."""
        touching = [self._with_phases(one, found) for one in _touching(new)]
        gaps = self._outside([one for one in new if one.mode == "suppressed"], touching)
        edits = (*self._outside(old, new), *(replace(one, origin="user") for one in (*touching, *gaps)))
        return tuple(sorted(edits, key=lambda one: one.start_s))

    def _key(self, contact: Contact) -> tuple[object, ...]:
        frames, target_m = contact.frames(self.step_s, self.count), contact.mode == "plant" and contact.target_m
        place = tuple(round(part, _PLACE_DIGITS) for part in target_m or ())
        on = contact.support, contact.object_name
        return contact.effector, frames.start, frames.stop, contact.mode, contact.pivot, place, on

    def _outside(self, contacts: Sequence[Contact], others: Sequence[Contact]) -> list[Contact]:
        step_s, rests = self.step_s, []
        sites = tuple({one.effector for one in contacts})
        taken = contact_mask(others, self.count, step_s, ("plant", "slide", "suppressed"), sites)
        for one in contacts:
            frames = one.frames(step_s, self.count)
            if (free := ~taken[frames, sites.index(one.effector)]).all():
                rests.append(one)
                continue
            for start, stop in runs(free):
                start_s, end_s = (frames.start + start) * step_s, (frames.start + stop - 1) * step_s
                rests.append(replace(one, start_s=start_s, end_s=end_s))
        return rests

    def _with_phases(self, contact: Contact, found: Sequence[Contact]) -> Contact:
        """An edited hand still rests on what it was found to rest on. A foot's phases are found anew."""
        for one in found if contact.effector in HANDS else ():
            alike = (one.effector, one.support) == (contact.effector, contact.support)
            if alike and one.start_s <= contact.end_s and contact.start_s <= one.end_s:
                return replace(contact, phases=one.cut(contact.start_s, contact.end_s, self.step_s / 2).phases)
        return contact
