"""The contacts that go into a packed file."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from .anim.motion import Motion
from .body.parts import BodyMap
from .character import Character
from .correct.settings import Settings
from .errors import BodyError
from .formats.bvh import Take
from .formats.takes import contacts_of
from .gait.contacts import Contact
from .maths.progress import Steps
from .pipeline import analyse_steps


def complete_steps(
    motion: Motion, known: Sequence[Contact], skip_frames: int, parts: BodyMap | None = None
) -> Steps[tuple[tuple[Contact, ...], tuple[str, ...]]]:
    """The `known` contacts, with detected ones if they have none, and notes. A skeleton that is no biped gains none."""
    if any(contact.origin == "detected" for contact in known):
        return tuple(known), ()
    try:
        found = yield from analyse_steps(
            motion, Settings(skip_frames=skip_frames), known, character=Character(parts=parts)
        )
    except BodyError as error:
        return tuple(known), (f"No contacts can be found: {error.cause}.",)
    return found.contacts, ()


def after_calibration(take: Take, motion: Motion) -> tuple[Contact, ...]:
    """The file's contacts in the time of `motion`, which is the take without its calibration pose."""
    return within((one.shifted(-take.skip_frames * take.motion.frame_time_s) for one in contacts_of(take)), motion)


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
