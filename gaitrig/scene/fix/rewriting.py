"""Fixing a long take again writes into its last result, and only the keys that differ."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...core.correct.amending import LONG_S
from ...core.maths.rotations import Array
from .. import compat
from ..animation import fingerprints, keys
from ..animation.baking import Change, bake, changed_curves
from ..animation.channels import Channels
from ..animation.timing import Span
from ..armature.subject import Subject
from ..stored import records, results


@dataclass(frozen=True)
class _Made:
    """What a result was made of. While that is the same, a new one would differ only in the written curves' values."""

    original: str  # the fingerprint of its curves
    written: dict[tuple[str, int], list[float] | None]  # with the values of what has no curve in the original
    frames: tuple[Span, slice]
    result: tuple[object, ...] = ()


_last: list[_Made] = []


def write(
    subject: Subject,
    channels: Channels,
    changes: Sequence[Change],
    within: slice,
    report: dict[str, Any],
    *,
    is_sure: bool,
) -> Any:
    """Play the fix, and return its action. `is_sure`: nothing can have touched either action since the last call."""
    owner, slot, made = subject.owner, subject.slot, None
    if channels.span.time_s(channels.span.last) > LONG_S:
        curves = {name: (change, new) for name, change, new in changed_curves(changes, within)}
        written = {name: None if name in channels.curves else own.old[0].tolist() for name, (own, _) in curves.items()}
        original = (
            _last[0].original
            if is_sure and _last
            else fingerprints.of_curves(subject.original, dense=channels.span.count)
        )
        made = _Made(original, written, (channels.span, within))
    is_same = made and subject.fixed and not subject.layer and _last == [replace(made, result=_state(subject))]
    if is_same and (is_sure or results.is_spare(owner, subject.fixed, slot)):
        for curve in compat.curves(subject.fixed, slot):
            if own := curves.get((curve.data_path, curve.array_index)):
                _rewrite(curve, channels, own[1], within)
        subject.readopt(report)
    else:
        subject.adopt(bake(owner, subject.original, slot, channels, changes, within), report)
        subject = Subject.of(owner)
    _last[:] = [replace(made, result=_state(subject))] if made else []
    return subject.fixed


def _state(subject: Subject) -> tuple[object, ...]:
    """One that a strip or another armature has come to use must stay as it is."""
    action, record = subject.fixed, records.find(subject.fixed, subject.slot)
    users = action.users - subject.shows_fixed
    original = subject.original.session_uid, subject.slot, fingerprints.of_settings(subject.original)
    return *original, action.session_uid, record.checksum, users, bool(record.dense)


def _rewrite(curve: Any, channels: Channels, values: Array, within: slice) -> None:
    points = keys.read(curve)
    differs = np.flatnonzero(keys.sample(curve, points, channels.span)[within] != values[within].astype(np.float32))
    if len(differs):
        changed = slice(within.start + differs[0], within.start + differs[-1] + 1)
        keys.overwrite(curve, points, channels.span, values, changed)


def forget() -> None:
    _last.clear()
