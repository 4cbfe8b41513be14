"""How a job ends: its message and warnings, or an error that names the armature."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..core.checks.report import gravest, has_slide
from ..core.errors import GaitRigError, NoBipedError
from ..core.gait.analysis import Analysis
from ..core.maths.progress import Steps, T
from .armature.anatomy import BY_HAND

_UNPLANTED = "No foot rests on the ground, so none was planted. Add contacts in the list if one should"


@dataclass(frozen=True)
class Outcome:
    message: str
    warnings: tuple[str, ...] = ()


def slide_left(report: dict[str, Any]) -> str:
    """The end of a message about a new action."""
    return f"; the feet slide {report['after']['slide_mm']:.1f} mm a step" if has_slide(report) else ""


def poor(report: dict[str, Any]) -> tuple[str, ...]:
    """A warning for each fault of the rig, one if nothing was planted, and one for all other problems."""
    problems = report["problems"]
    others = [one for one in problems if one["kind"] not in ("rig", "no_contacts")]
    return (
        *(sentence(one["text"]) for one in problems if one["kind"] == "rig"),
        *(_UNPLANTED for one in problems if one["kind"] == "no_contacts"),
        *([gravest(others)] if others else []),
    )


def once_each(warnings: Sequence[str]) -> tuple[str, ...]:
    """Without the forecast that a constraint keeps a bone pointing, where another warning has measured that."""

    def is_measured(text: str) -> bool:
        cause, found, _ = text.removeprefix("The ").partition(" keeps it pointing")
        return bool(found) and any(f"{sentence(cause)} overrides" in one for one in warnings)

    return tuple(one for one in warnings if not is_measured(one))


def sentence(text: str) -> str:
    """`str.capitalize` would spoil the names of bones."""
    return text[:1].upper() + text[1:]


def unplanted(analysis: Analysis) -> tuple[str, ...]:
    """A warning if nothing was planted."""
    if any(contact.mode != "suppressed" for contact in analysis.contacts):
        return ()
    return (_UNPLANTED,)


def named(steps: Steps[T], owner: Any) -> Steps[T]:
    try:
        return (yield from steps)
    except GaitRigError as error:
        if isinstance(error, NoBipedError):
            error.remedy = BY_HAND
        raise error.within(owner.name) from None
