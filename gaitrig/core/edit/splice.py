"""Pieces of clips end to end.

What differs at a seam, in pose and in velocity, is spread smoothly to both sides. Unlike a cross-fade, that needs no
frames beyond the cut, and never mixes a swinging foot with a planted one.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ..anim.motion import Motion
from ..body.parts import HANDS
from ..correct.posture.goals import Unedited, is_held
from ..gait.contacts import Contact
from ..maths.rotations import UP, Array, continuous, from_rotvec, inverse, multiply, to_rotvec, unit
from ..maths.signals import ease, frames_in, smooth
from .clip import Clip, are_alike
from .footing import LEAST_RISE_M, levels_m, soles_m
from .pelvis import heading_rad, moved, pelvis_of

_MARGIN_S = 0.45
_SLOPE_S = 0.04  # over which velocities are compared
_HEADING_S = 0.25  # likewise headings
_SHORTEST_CONTACT_S = 0.05  # but a clap may last one frame


@dataclass(frozen=True, eq=False)
class Piece:
    clip: Clip
    first: int
    last: int  # it becomes the next piece's first frame
    blur_s: float = 0.0  # how much the motion is smoothed about that frame


def margin_frames(clip: Clip) -> int:
    """How far a seam reaches to either side, if the pieces are that long."""
    return frames_in(_MARGIN_S, clip.motion.frame_time_s)


def spliced(pieces: Sequence[Piece], *, turns: bool = True) -> tuple[Motion, tuple[Contact, ...], Unedited | None]:
    """Each piece goes on from where the last one ends and, if it `turns`, the way that one faces.

    Where more than the feet touch or the ground is uneven, the same with its seams left open comes too.
    """
    clip, pieces = pieces[0].clip, _unbroken(pieces)
    step_s, paths = (
        clip.motion.frame_time_s,
        sorted({joint for one in pieces for joint in one.clip.motion.translations_m}),
    )
    placed = _placed(pieces, frames_in(_HEADING_S, step_s) + 1, turns)
    starts = np.cumsum([0, *(piece.last - piece.first for piece in pieces)])
    rotations = np.empty((starts[-1] + 1, *clip.motion.rotations.shape[1:]))
    places = np.empty((starts[-1] + 1, len(paths), 3))
    for (motion, first, last), start in zip(placed, starts):
        own = slice(start, start + last - first + 1)
        rotations[own], places[own] = motion.rotations[first : last + 1], _places_m(motion, paths)[first : last + 1]
    contacts = chained(((piece.clip.contacts, piece.first, piece.last) for piece in pieces), step_s)
    contacts, unedited = tuple(_let_go(contacts, starts[1:-1] * step_s, step_s)), None
    if any(map(is_held, contacts)) or any(piece.clip.uneven for piece in pieces):
        cut = replace(
            clip.motion, rotations=rotations.copy(), translations_m=dict(zip(paths, places.swapaxes(0, 1).copy()))
        )
        unedited = Unedited(cut, tuple(starts[1:-1].tolist()))

    for number, ((before, _, last), (after, first, _)) in enumerate(pairwise(placed), 1):
        near = _shared(before, last, after, first, max(1, frames_in(_SLOPE_S, step_s)))
        gaps = _gaps(before.take(last + near), after.take(first + near), paths)
        slope = (gaps[-1] - gaps[0]) / max(np.ptp(near), 1)
        if len(near) == 1:  # the very end of one clip and the very start of the next
            steps = [
                _gaps(one.take(slice(at, at + 1)), one.take(slice(at + 1, at + 2)), paths)
                for one, at in ((before, last - 1), (after, first))
            ]
            slope = steps[1][0] - steps[0][0]
        reaches = np.minimum(np.diff(starts[number - 1 : number + 2]), margin_frames(clip))
        rotvecs, shifts_m = np.split(_closing(gaps[-near[0]], slope, *reaches), [rotations.shape[1]], axis=1)
        own = slice(starts[number] - reaches[0], starts[number] + reaches[1])
        rotations[own], places[own] = multiply(from_rotvec(rotvecs), rotations[own]), places[own] + shifts_m
    for piece, seam in zip(pieces[:-1], starts[1:]):
        if piece.blur_s:
            own = slice(max(0, seam - 2 * margin_frames(clip)), seam + 2 * margin_frames(clip))
            share = ease(3 - 2 * np.abs(np.arange(len(places))[own] - seam) / margin_frames(clip))[:, None, None]
            for values in (rotations, places):
                was = continuous(values[own]) if values is rotations else values[own]
                values[own] = was + share * (smooth(was, piece.blur_s / step_s) - was)
            rotations[own] = unit(rotations[own])
    motion = replace(clip.motion, rotations=rotations, translations_m=dict(zip(paths, places.swapaxes(0, 1))))
    return motion, contacts, unedited


def chained(runs: Iterable[tuple[Sequence[Contact], int, int]], step_s: float) -> tuple[Contact, ...]:
    """The contacts between each first and last frame, end to end. One that goes over a seam is one contact."""
    contacts: list[Contact] = []
    latest: dict[str, int] = {}
    start_s = 0.0
    for own, first, last in runs:
        for contact in (one.shifted(start_s - first * step_s) for one in within(own, first * step_s, last * step_s)):
            known = contacts[latest[contact.effector]] if contact.effector in latest else None
            if known and contact.start_s - known.end_s < 1.5 * step_s and are_alike(known, contact):
                later = (phase for phase in contact.phases[:1] if phase.pivot != known.pivot_at(known.end_s))
                phases = (*known.phases, *later, *contact.phases[1:])
                contacts[latest[contact.effector]] = replace(known, end_s=contact.end_s, phases=phases)
            else:
                latest[contact.effector] = len(contacts)
                contacts.append(contact)
        start_s += (last - first) * step_s
    at_an_end = (min(one.start_s, start_s - one.end_s) < step_s / 2 for one in contacts)
    return tuple(
        one
        for one, cut in zip(contacts, at_an_end)
        if cut or one.support in HANDS or one.end_s - one.start_s >= _SHORTEST_CONTACT_S
    )


def _let_go(contacts: Iterable[Contact], seams_s: Array, step_s: float) -> Iterator[Contact]:
    """A seat or a clasp that one side of a seam lacks is left while the pose changes, and not all at once."""
    margin_s = frames_in(_MARGIN_S, step_s) * step_s
    for one in contacts:
        if one.support == "ground":
            yield one
            continue
        begins, ends = (bool((np.abs(seams_s - time_s) < 1.5 * step_s).any()) for time_s in (one.start_s, one.end_s))
        start_s, end_s = one.start_s + begins * margin_s, one.end_s - ends * margin_s
        if start_s <= end_s:
            yield one.cut(start_s, end_s, 1e-6)


def within(contacts: Iterable[Contact], first_s: float, last_s: float) -> list[Contact]:
    """What lies of them between these times, in order."""
    found = []
    for contact in contacts:
        start_s, end_s = max(contact.start_s, first_s), min(contact.end_s, last_s)
        if start_s <= end_s + 1e-9:
            found.append(contact.cut(start_s, max(start_s, end_s), 1e-6))
    return sorted(found, key=lambda contact: contact.start_s)


def _unbroken(pieces: Sequence[Piece]) -> list[Piece]:
    """A piece that goes on where the last one ended makes no seam."""
    pieces = [piece for piece in pieces if piece.last > piece.first] or pieces[:1]
    whole = [pieces[0]]
    for piece in pieces[1:]:
        if piece.clip is whole[-1].clip and piece.first == whole[-1].last:
            whole[-1] = replace(piece, first=whole[-1].first)
        else:
            whole.append(piece)
    return whole


def _placed(pieces: Sequence[Piece], spare: int, turns: bool) -> list[tuple[Motion, int, int]]:
    """Each piece in the world with some frames to spare, and its first and last frame among them."""
    parts = pieces[0].clip.parts
    placed: list[tuple[Motion, int, int]] = []
    lift_m = 0.0
    for earlier, piece in zip([pieces[0], *pieces], pieces):
        lead = min(spare, piece.first)
        motion = piece.clip.motion.take(slice(piece.first - lead, piece.last + spare + 1))
        if placed:
            before, _, last = placed[-1]
            near = _shared(before, last, motion, lead, spare)
            gaps = heading_rad(before.take(last + near), parts) - heading_rad(motion.take(lead + near), parts)
            here, there = (
                pelvis_of(one.take(np.array([at])), parts)[0] * (1, 1, 0)
                for one, at in ((motion, lead), (before, last))
            )
            lift_m += _rise_m(earlier, piece)
            motion = moved(motion, parts, turns * float(gaps.mean()), here, there + lift_m * UP)
        placed.append((motion, lead, lead + piece.last - piece.first))
    return placed


def _rise_m(ending: Piece, beginning: Piece) -> float:
    """How far the later piece must be lifted to stand where the earlier one does: on one tread, if a foot is down."""
    if not (ending.clip.uneven or beginning.clip.uneven):
        return 0.0
    ends, body = ((ending.clip, ending.last), (beginning.clip, beginning.first)), ending.clip.body
    if (down := ending.clip.touching[ending.last] & beginning.clip.touching[beginning.first]).any():
        was_m, now_m = (soles_m(clip.motion.take(slice(at, at + 1)), body)[0, down].mean() for clip, at in ends)
    else:
        was_m, now_m = (levels_m(clip.motion, body, clip.touching)[at] for clip, at in ends)
    is_level = ending.clip is beginning.clip and abs(was_m - now_m) < LEAST_RISE_M * body.size  # a lap on a landing
    return 0.0 if is_level else float(was_m - now_m)


def _shared(one: Motion, at: int, other: Motion, other_at: int, reach: int) -> Array:
    """The steps from these two frames, up to `reach` either way, that both motions have."""
    return np.arange(-min(reach, at, other_at), min(reach, one.frames - 1 - at, other.frames - 1 - other_at) + 1)


def _gaps(one: Motion, other: Motion, paths: Sequence[int]) -> Array:
    """From the one to the other: a rotation vector for every joint, then a step for each of those with `paths`."""
    rotvecs = to_rotvec(multiply(other.rotations, inverse(one.rotations)))
    return np.concatenate([rotvecs, _places_m(other, paths) - _places_m(one, paths)], 1)


def _places_m(motion: Motion, joints: Sequence[int]) -> Array:
    return np.stack([motion.translation_m(joint) for joint in joints], 1)


def _closing(gap: Array, slope: Array, before: int, after: int) -> Array:
    """Offsets for the frames before a seam and from it on, which meet a `gap` that grows by `slope` a frame.

    Quintics, so that neither end of them adds a jolt; the side with more room takes more.
    """
    sides = []
    for reach, way, steps in ((before, -1, np.arange(before, 0, -1)), (after, 1, np.arange(after))):
        away = (steps / max(reach, 1))[:, None, None]
        level, lean = 1 - away**3 * (10 - away * (15 - 6 * away)), away * (1 - away) ** 3 * (1 + 3 * away)
        share = reach / (before + after)
        sides.append(-way * share * (gap * level + slope * way * reach * lean))
    return np.concatenate(sides)
