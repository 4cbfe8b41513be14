"""A stretch of a take, with its contacts."""

from __future__ import annotations

from ..checks.quality import assess
from ..errors import GaitRigError
from ..gait.analysis import Analysis
from ..pipeline import Result
from .analysed import Analysed
from .splice import within


def trim(take: Analysed, first: int, last: int, counted_from: int = 0) -> Result:
    """Both frames are kept, as far as the take has them. Its first frame has the number `counted_from`."""
    step_s, end = take.motion.frame_time_s, counted_from + take.motion.frames - 1
    start, stop = max(first, counted_from), min(last, end)
    if start >= stop:
        cause = f"frames {first} to {last} leave no motion"
        raise GaitRigError(cause, f"Give two from {counted_from} to {end}, the earlier first", source=take.name)
    own = slice(start - counted_from, stop - counted_from + 1)
    kept = within(take.found.contacts, own.start * step_s, (own.stop - 1) * step_s)
    contacts = tuple(one.shifted(-own.start * step_s) for one in kept)
    motion, found = take.motion.take(own), Analysis(take.found.body, take.found.ground.take(own), contacts)
    return Result(motion, found, assess(motion, motion, found.body, found.ground, contacts))
