"""What Trim and Mirror start from. They make no new steps, so any ground will do and the travel stays where it is."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ..anim.motion import Motion
from ..character import Character
from ..correct.settings import Settings
from ..errors import GaitRigError
from ..gait.analysis import Analysis
from ..maths.progress import Steps
from ..pipeline import analyse_steps
from .clip import Source


@dataclass(frozen=True, eq=False)
class Analysed:
    """With no calibration pose."""

    name: str
    motion: Motion
    found: Analysis
    character: Character


def as_it_is_steps(source: Source) -> Steps[Analysed]:
    settings = Settings(skip_frames=source.skip_frames)
    try:
        whole = yield from analyse_steps(source.motion, settings, source.edits, character=source.character)
    except GaitRigError as error:
        error.source = source.name
        raise
    live = slice(whole.skip_frames, None)
    found = whole.from_frame(live.start, source.motion.frame_time_s)
    character = replace(source.character, props={})
    return Analysed(source.name, source.motion.take(live), found, character)
