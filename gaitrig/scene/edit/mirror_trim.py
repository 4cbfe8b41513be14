"""Mirror and Trim on an armature. Each job writes only in its last step."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ...core.edit.analysed import as_it_is_steps
from ...core.edit.mirror import mirror_steps
from ...core.edit.trim import trim as trimmed
from ...core.maths.progress import Steps, part
from .. import compat
from ..adapters import adapter_of
from ..outcome import Outcome, named
from ..stored import results
from . import riders
from .clips import source_steps, write_edit
from .loop_join import SPEED, make_cyclic, outcome_of


def mirror(context: Any, owner: Any, source: Any) -> Steps[Outcome]:
    own, riding, _ = yield from part(source_steps(adapter_of(owner).receiver(context), source, True), 0.0, 0.3)
    take = yield from part(as_it_is_steps(own), 0.3, 0.6)
    result, riding = (yield from part(named(mirror_steps(take), source), 0.6, 0.9)), riders.mirrored(owner, riding)
    result = replace(result, motion=riders.mounted(result.motion, take.found.body.parts, owner, [*riding], riding))
    action = write_edit(context, owner, f"{compat.fitted(source.name, 50)} mirrored", result, as_it_is=True)
    if source.use_cyclic:
        slot = compat.slot_of(owner.animation_data)
        make_cyclic(action, slot)
        if SPEED in source:
            action[SPEED] = source[SPEED]
        results.seal(owner, action, slot)
    return outcome_of(owner, f'Mirrored into action "{action.name}"')


def trim(context: Any, owner: Any, source: Any, first: int, last: int) -> Steps[Outcome]:
    """The frames are the action's own."""
    own, riding, span = yield from part(source_steps(adapter_of(owner).receiver(context), source, True), 0.0, 0.3)
    take = yield from part(as_it_is_steps(own), 0.3, 0.9)
    take = replace(take, motion=riders.mounted(take.motion, take.found.body.parts, owner, [*riding], riding))
    result = trimmed(take, first, last, span.last + 1 - take.motion.frames)
    action = write_edit(context, owner, f"{compat.fitted(source.name, 51)} trimmed", result, as_it_is=True)
    return outcome_of(owner, f'Trimmed into action "{action.name}": {result.motion.frames} frames')
