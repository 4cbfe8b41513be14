"""The core's fix for an armature's own action, whatever its scale keys, and what to key for it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...core.anim.motion import Motion
from ...core.character import Character
from ...core.correct.methods import METHODS
from ...core.correct.settings import Settings
from ...core.gait.analysis import Analysis
from ...core.gait.contacts import Contact, contact_mask
from ...core.maths.progress import Steps, part
from ...core.pipeline import Result, analyse_steps, fix_steps
from ..armature.reading import Reading
from .soles import RigidFeet
from .unscaling import unscaled_steps


def fixed_steps(
    reading: Reading, settings: Settings, edits: Sequence[Contact], known: Analysis | None, character: Character
) -> Steps[tuple[Result, Motion]]:
    """The result, and the motion to bake in place of `reading.unscaled`."""
    if not (feet := RigidFeet.of(reading, character)):
        result = yield from fix_steps(reading.motion, settings, edits, known, character=character)
        return result, result.motion
    given = feet.motion()
    if feet.sides:
        found = yield from part(analyse_steps(given, settings, edits, character=character), 0.0, 0.15)
        feet, known = replace(feet, planted=contact_mask(found.contacts, given.frames, given.frame_time_s)), None
        given = feet.motion()
    result = yield from part(fix_steps(given, settings, edits, known, character=character), 0.15, 0.7)
    # Denoise also smooths the lengths that scale keys give, which is no reason to key a bone's location.
    parts = feet.body.parts
    free = {*reading.unscaled.translations_m, *given.skeleton.lineage(parts.pelvis)}
    free |= {joint for leg in parts.legs for joint in (leg.knee, leg.ankle) if METHODS[settings.level].stretches}
    return result, (yield from part(unscaled_steps(feet, given, result.motion, free - character.connected), 0.7, 1.0))
