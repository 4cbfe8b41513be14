"""The last analysis and the last fix, so that what has not changed since is not worked out again."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...core.anim.motion import Motion
from ...core.character import Character
from ...core.correct.amending import Draft
from ...core.correct.settings import Settings
from ...core.gait.contacts import Contact
from ...core.maths.rotations import Array, norm
from ...core.option_fields import options_of
from ...core.pipeline import Analysis

_SAME = 2e-5  # keys hold less precision than the motion that they were made from
_SAME_SHARE = 5e-7  # and less the further it has travelled, along whichever axis


@dataclass(frozen=True, eq=False)
class _Known:
    givens: tuple[object, ...]
    marks: Array
    slack: Array
    analysis: Analysis


_last: list[_Known] = []
draft = Draft()


def remember(
    motion: Motion, settings: Settings, character: Character, edits: Sequence[Contact], analysis: Analysis
) -> None:
    if _is_plain(settings, character):
        _last[:] = [_Known(_givens(motion, settings, edits), *_marks(motion), analysis)]


def recall(motion: Motion, settings: Settings, character: Character, edits: Sequence[Contact]) -> Analysis | None:
    for known in _last if _is_plain(settings, character) else ():
        if known.givens != _givens(motion, settings, edits):
            continue
        if (np.abs(known.marks - _marks(motion)[0]) <= known.slack).all():
            return known.analysis
    return None


def forget() -> None:
    _last.clear()
    draft.clear()


def _is_plain(settings: Settings, character: Character) -> bool:
    """Only an analysis with the default options is kept, looping or not, and of a skeleton that needs no help."""
    is_usual = _key(settings) == _key(Settings(cyclic=settings.cyclic))
    return is_usual and not (character.parts or character.shoes or character.surface)


def _key(settings: Settings) -> list[object]:
    return [getattr(settings, one.name) for one in options_of(Settings) if one.changes_contacts]


def _givens(motion: Motion, settings: Settings, edits: Sequence[Contact]) -> tuple[object, ...]:
    skeleton, moving, step_s = motion.skeleton, sorted(motion.translations_m), round(motion.frame_time_s, 7)
    return skeleton.names, skeleton.parents, moving, motion.frames, step_s, _key(settings), tuple(edits)


def _marks(motion: Motion) -> tuple[Array, Array]:
    """A few numbers a frame that any change of pose alters, and a quaternion's sign does not; and their slack."""
    joints = motion.rotations.shape[1]
    rotations = np.einsum("fjq,q->fj", motion.rotations, [0.9, 0.5, -0.7, 0.3]) ** 2 @ np.linspace(0.5, 1.0, joints)
    points = np.concatenate([motion.skeleton.offsets_m, *map(motion.translation_m, sorted(motion.translations_m))])
    sizes = np.concatenate([rotations, np.repeat(norm(points), 3)])
    return np.concatenate([rotations, points.ravel()]), _SAME + _SAME_SHARE * sizes
