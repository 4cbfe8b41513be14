"""How deep the body is in the floor and in itself, and the contacts besides the feet's that it misses."""

from __future__ import annotations

import numpy as np

from ..anim.motion import Motion
from ..body.parts import HANDS, label
from ..body.volumes import Posed
from ..correct.posture.clearance import Clear
from ..correct.posture.floor import OffFloor
from ..correct.posture.goals import Goals
from ..correct.posture.holds import Hold
from ..correct.posture.job import holds_of
from ..maths.rotations import Array
from ..maths.signals import frames_in, running_max, runs
from .report import BodyQuality, Problem

_POOR_END_M, _POOR_FLESH_M = 0.01, 0.03  # of a miss: by a hand or foot, and where flesh gives
_POOR_FLOOR_M, _POOR_OVERLAP_M = 0.02, 0.04
_GLANCE_S, _MOST_AT_ONCE = 1 / 15, 2000
_JOIN_S = 0.3  # stretches this close are named as one


def assess_body(motion: Motion, goals: Goals) -> tuple[BodyQuality, list[Problem]]:
    every, size = max(1, frames_in(_GLANCE_S, motion.frame_time_s)), goals.volumes.size
    frames, missed = np.arange(0, motion.frames, every), missed_contacts(motion, goals)
    pieces = [_depths_m(motion, goals, own) for own in np.array_split(frames, 1 + len(frames) // _MOST_AT_ONCE)]
    under_m, inside_m = np.concatenate(pieces, 1)
    problems, half = list(missed), frames_in(_JOIN_S / 2, every * motion.frame_time_s)
    for depths_m, most_m, text in (
        (under_m, _POOR_FLOOR_M, "the body is {:.0f} mm in the floor"),
        (inside_m * (goals.clearance == 1), _POOR_OVERLAP_M, "an arm is {:.0f} mm in the body"),
    ):
        for start, stop in runs(running_max(depths_m, half) > most_m * size):
            first, last = frames[start:stop][depths_m[start:stop] > most_m * size][[0, -1]].tolist()
            problems.append(Problem(first, last, text.format(1000 * depths_m[start:stop].max()), "artifact"))
    under_mm, inside_mm = (1000 * max(0.0, float(own.max())) for own in (under_m, inside_m))
    return BodyQuality(under_mm, inside_mm, len(missed)), problems


def _depths_m(motion: Motion, goals: Goals, frames: Array) -> Array:
    """(2, frames): in the floor, and of the arms in the body. The feet have their own measures."""
    posed, ones, depths_m = Posed(motion.take(frames)), np.ones(len(frames)), np.zeros((2, len(frames)))
    for segment, own_m in OffFloor(posed, goals, frames, ones, {}).depths_m():
        depths_m[0] = np.maximum(depths_m[0], own_m * (not segment.endswith("foot")))
    for task in Clear.every(posed, goals, frames, ones, HANDS) if goals.is_retargeted else ():
        depths_m[1] = np.maximum(depths_m[1], task.depths_m.max((0, 2)))
    return depths_m


def missed_contacts(motion: Motion, goals: Goals) -> list[Problem]:
    """Those that slide, or that miss their support or their target."""
    problems = []
    for hold, _ in holds_of(motion, goals):
        most_m = _poor_m(hold) * goals.volumes.size
        if poor := [text.format(round(1000 * far_m)) for text, far_m in _faults_m(hold).items() if far_m > most_m]:
            text = f"{label(hold.contact.effector)} {' and '.join(poor)}"
            problems.append(Problem(hold.frames.start, hold.frames.stop - 1, text))
    return problems


def _poor_m(hold: Hold) -> float:
    if hold.contact.kind in ("hand", "foot"):
        return _POOR_END_M if hold.carrier is None else _POOR_FLESH_M
    return _POOR_FLESH_M if hold.sticks else 2 * _POOR_FLESH_M


def _faults_m(hold: Hold) -> dict[str, float]:
    if hold.carrier is not None:
        return {f"misses the {label(hold.contact.support)} by {{}} mm": hold.miss_m}
    if hold.is_placed:
        return {"misses its target by {} mm": hold.miss_m}
    return {"slides {} mm": hold.slide_m, "hovers {} mm": hold.gaps_m.max(), "sinks {} mm": -hold.gaps_m.min()}
