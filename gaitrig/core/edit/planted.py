"""What Trim and Mirror start from. They make no new steps, so any ground will do and the travel stays where it is."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ..anim.motion import Motion
from ..character import Character
from ..correct.settings import Settings
from ..errors import GaitRigError
from ..gait.analysis import Analysis
from ..maths.progress import Steps
from ..pipeline import fix_steps
from .clip import Source


@dataclass(frozen=True, eq=False)
class Planted:
    """With no calibration pose."""

    name: str
    before: Motion  # for the report
    motion: Motion
    found: Analysis
    character: Character


def as_it_is_steps(source: Source) -> Steps[Planted]:
    settings = Settings(skip_frames=source.skip_frames)
    try:
        result = yield from fix_steps(source.motion, settings, source.edits, character=source.character)
    except GaitRigError as error:
        error.source = source.name
        raise
    live = slice(result.analysis.skip_frames, None)
    found = result.analysis.from_frame(live.start, source.motion.frame_time_s)
    character = replace(source.character, props={})
    return Planted(source.name, source.motion.take(live), result.motion.take(live), found, character)
