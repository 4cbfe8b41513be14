"""What the detector finds in a take of `takes.recipes`, and whether a changed threshold changes it."""

from contextlib import contextmanager
from functools import cache
from pathlib import Path

import numpy as np
from takes import hands, stand

from gaitrig.core.body.mapping import map_body
from gaitrig.core.body.parts import FEET, HANDS
from gaitrig.core.body.shoes import Shoe
from gaitrig.core.gait import thresholds
from gaitrig.core.gait.analysis import examine
from gaitrig.core.gait.contacts import contact_mask
from gaitrig.core.gait.ground import Ground
from gaitrig.core.gait.hands import detect_hands
from gaitrig.core.maths.progress import finish
from gaitrig.core.maths.signals import running_min, runs
from gaitrig.core.synthetic.humanoid import FOOT

RECORD = Path(__file__).parent / "core" / "gait" / "thresholds.jsonl"
NAMES = [name for name in vars(thresholds) if name.isupper()]
SLACK_S, SAME_MM = 0.1, 1
_BOX_M = np.array([(x, y, z) for x in (-0.04, 0.04) for y in (FOOT.heel_m[1], FOOT.tip_m[1]) for z in (0, 0.06)])
_SHOES = (Shoe(_BOX_M - FOOT.ankle_m, 1.0 * (_BOX_M[:, 1] < 0)),) * 2


@contextmanager
def scaled(names, factor):
    """With these thresholds multiplied."""
    before = {name: getattr(thresholds, name) for name in names}
    for name, value in before.items():
        new = tuple(one * factor for one in value) if isinstance(value, tuple) else type(value)(value * factor)
        setattr(thresholds, name, new)
    try:
        yield
    finally:
        vars(thresholds).update(before)


@cache
def _standing():
    motion = stand(1.0).motion
    return map_body(motion), hands.body_of(motion)


def detected(case):
    """The contacts, the ground and the soles."""
    parts, body = _standing()
    if case.of_hands:
        return detect_hands(case.motion, body, Ground(), np.zeros(case.motion.frames)), Ground(), ()
    found = finish(examine(case.motion, parts, (), case.ground, _SHOES if case.shod else None))
    return found.contacts, found.ground, found.body.soles


def is_right(case, contacts, ground):
    """Right everywhere but within `SLACK_S` of a true landing or lift-off, and about the kind of ground."""
    step_s = case.motion.frame_time_s
    found = contact_mask(contacts, case.motion.frames, step_s, effectors=HANDS if case.of_hands else FEET)
    slack = max(1, round(SLACK_S / step_s))
    down, up = (running_min(np.pad(mask * 1.0, [(1, 1), (0, 0)]), slack)[1:-1] > 0 for mask in (case.down, case.up))
    stances = [(slice(a, b), side) for side in (0, 1) for a, b in runs(case.down[:, side]) if a > 0 and b < len(found)]
    kinds = case.uneven in (None, ground.uneven) and case.in_place in (None, ground.in_place)
    return bool(kinds and found[down].all() and not found[up].any() and all(found[one].any() for one in stances))


def summary(case, contacts, ground, soles):
    """Each contact as text, with times in frames; and the ground and the soles as a few lengths in millimetres."""
    step_s, words = case.motion.frame_time_s, []
    for one in contacts:
        phases = "".join(f" {phase.pivot} {round(phase.start_s / step_s)}" for phase in one.phases)
        words.append(f"{one.effector[0]} {one.mode}{phases} to {round(one.end_s / step_s)}")
    treadmill = np.atleast_2d(ground.treadmill_m_s)
    lengths = [[ground.height_m], treadmill.mean(0), np.ptp(treadmill, axis=0)]
    lengths += [[*sole.heel_m[1:], *sole.lifts_m[:2], *0.2 * sole.up[:2]] for sole in soles]
    if ground.treads is not None:
        lengths += [ground.treads[..., :3].mean((0, 1)), np.ptp(ground.treads[..., :3], axis=0).ravel()]
    if ground.drops_m is not None:
        lengths += [ground.drops_m.max(0).ravel(), ground.drops_m.sum((0, 1)) / 4]
    return {"contacts": words, "mm": np.rint(1000 * np.concatenate(lengths)).astype(int).tolist()}


def differ(one, other, by_mm=SAME_MM):
    if one["contacts"] != other["contacts"] or len(one["mm"]) != len(other["mm"]):
        return True
    return bool(np.abs(np.subtract(one["mm"], other["mm"])).max() > by_mm)
