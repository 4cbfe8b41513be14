"""Keeps core/gait/thresholds.jsonl: `python tests/find_threshold_takes.py SECONDS [FACTOR [KIND ...]]`.

It records anew what is found in each take, so run it after changing the detector on purpose. It then tries random
takes for SECONDS, to find one for each threshold that has none: the take must come out right as the threshold is, and
otherwise when it is multiplied by FACTOR (2 or 0.5). A KIND limits the search to such takes.
"""

import json
import random
import sys
import time
from dataclasses import replace

import numpy as np
from noticing import NAMES, RECORD, SAME_MM, detected, differ, is_right, scaled, summary
from takes import jittery, recipes

_KEYS = "doubled", "halved"
_GROUP = 10  # thresholds that are changed at once, since most change nothing
_PITCHES, _HEIGHTS = (0.0, 0.0, 0.3, 0.7, 1.2), (-0.6, -0.3, -0.15, -0.08, -0.003, 0.03, 0.07, 0.15, 0.4, 0.4)
# A tuple is a choice and a list is a range.
_TAKES = {
    "walk": {"seconds": (1.2, 2, 4), "speed": [0.4, 1.8], "turn_deg_s": (0, 0, 40)},
    "backwards": {"seconds": (3,)},
    "start_and_stop": {"seconds": (5,)},
    "run": {"seconds": (1, 2, 3), "speed": [2, 5], "forefoot": (False, True)},
    "treadmill": {"seconds": (2, 4), "run": (False, True)},
    "jumps": {"seconds": (2.5, 5), "flight_s": [0.15, 0.5], "ahead": (0, 0.5), "box": (0, 0.1, 0.3, -0.15, -0.5)},
    "stand": {"seconds": (1, 3)},
    "one_leg": {"seconds": (4,), "height": [0.05, 0.3]},
    "tiptoe": {"seconds": (3,), "degrees": [10, 70]},
    "twist": {"seconds": (4,)},
    "stairs": {"seconds": (1.5, 3, 5), "down": (False, True), "rise": [0.04, 0.24], "tread": [0.05, 0.35]},
    "slope": {"seconds": (2, 3, 5), "degrees": [-12, 12]},
    **{name: {"seconds": (0.7, 2), "after_walking": (False, True)} for name in ("chair", "dangling", "hanging")},
    **{name: {"seconds": (2,), "after_walking": (False, True)} for name in ("kneeling", "lying")},
    "crawl": {"speed_m_s": [0.1, 0.4]},
    "crouch": {"gap_m": (0, 0, 0.04)},
    **{name: {} for name in ("push_ups", "handstand", "cartwheel", "rope_swing")},
    "dodge": {"distance_m": [0.1, 0.8]},
    "shuffle": {"speed_m_s": [-0.7, 0.7], "seconds": (3,)},
    "swim": {"upright": (False, True)},
    "fidget": {
        **{"seed": tuple(range(1000)), "seconds": (2, 4), "lift_m": (0, 0.015, 0.04, 0.1, 0.3), "reach_m": [0, 0.6]},
        **{"move_s": [0.2, 1.5], "rest_s": [0.1, 1], "climb_m": (0, 0, 0, 0.1, 0.3), "pitch": _PITCHES},
        **{"both": (0, 0.3, 1), "toes": (0, 0, 0, 0.5)},
    },
    "patting": {
        **{"seed": tuple(range(1000)), "lift_m": (0, 0.03, 0.08, 0.35), "reach_m": [0, 0.2], "move_s": [0.1, 1.5]},
        **{"rest_s": [0.1, 1], "gap_m": (0, 0, 0.015, 0.035, 0.06), "pitch": (0.125, 0.125, 0.25, 0.4, 0.9)},
    },
    "circling": {
        **{"lap_s": [0.35, 0.9], "reach_m": [0.2, 0.45], "lift_m": [0.03, 0.25], "pelvis_m": [0.55, 0.9]},
        **{"bob_m": [0, 0.05], "speed_m_s": (0, 0, 1, 2), "limp_m": (0, 0, 0.04, 0.1)},
    },
}
_CHANGES = {
    "slowed": {"by": (0.5, 0.7, 1.5, 2, 3)},
    "pinned": {"share": (1, 1, 0.99, 0.7)},
    "drifting": {"gain": [0.5, 1.8], "across_m": [0, 0.12], "up_m": [0, 0.06], "seed": tuple(range(9))},
    "shaky": {"degrees": [0.1, 4]},
    "jittery": {"degrees": (0.02, 0.1, 0.5, 1), "root_m": (0.0002, 0.002, 0.008)},
    "wandering_floor": {"height_m": [0.02, 0.4], "period_s": [3, 9]},
    "tilted": {"degrees": [0.5, 4], "towards_deg": (0, 90, 180)},
    "wobbling": {"across_m": (0, 0.005, 0.02, 0.06, 0.15), "up_m": (0, 0, 0.01, 0.04), "period_s": [0.2, 2]},
    "sliding": {"velocity_m_s": ([0.02, 0, 0], [0.1, 0, 0], [0, 0.25, 0], [0, -0.5, 0])},
    "limping": {"by_m": [-0.06, 0.06]},
    "raised": {"by_m": _HEIGHTS},
    "cut": {"start": [0, 0.45], "stop": [0.55, 1]},
    "given": {"shod": (False, True, True), "ground": ("auto", "auto", "uneven")},
}


def _step(name, options):
    pick = {tuple: random.choice, list: lambda bounds: round(random.uniform(*bounds), 3)}
    return [name, {key: pick[type(values)](values) for key, values in options.items()}]


def _recipe(kinds):
    kind = random.choice(kinds)
    changes = [_step(name, options) for name, options in _CHANGES.items() if random.random() < 0.2]
    return [_step(kind, {"fps": (24, 30, 30, 60, 120), **_TAKES[kind]}), *changes]


def _noticed(case, found, names, factor):
    with scaled(names, factor):
        if not differ(found, summary(case, *detected(case)), 2 * SAME_MM):
            return []
    half = len(names) // 2
    return _noticed(case, found, names[:half], factor) + _noticed(case, found, names[half:], factor) if half else names


def _entry(recipe, wanted):
    """`wanted` has the names to try as `doubled` and as `halved`. None if the take is wrong or notices none."""
    case = recipes.made(recipe)
    contacts, ground, soles = detected(case)
    if not is_right(case, contacts, ground):
        return None
    entry, found = {}, summary(case, contacts, ground, soles)
    for key, factor in (("doubled", 2), ("halved", 0.5)):
        names = wanted.get(key, [])
        groups = (names[first : first + _GROUP] for first in range(0, len(names), _GROUP))
        entry[key] = sorted(name for group in groups for name in _noticed(case, found, group, factor))
    if not any(entry.values()):
        return None
    # A take that hangs on a tie would come out otherwise under another machine's rounding.
    nudged = (replace(case, motion=jittery(case.motion, 1e-9, 1e-11, seed)) for seed in range(6))
    tied = any(differ(found, summary(one, *detected(one)), 0) for one in nudged)
    return None if tied else {**entry, "recipe": recipe, **found}


def main(seconds, factor="2", *kinds):
    entries = []
    for old in map(json.loads, RECORD.read_text().splitlines()):
        entries.append(_entry(old["recipe"], {key: [one for one in old[key] if one in NAMES] for key in _KEYS}))
    entries, until = [one for one in entries if one], time.time() + float(seconds)
    while True:
        left = sorted(set(NAMES) - {name for one in entries for key in _KEYS for name in one[key]})
        if not left or time.time() > until:
            break
        random.shuffle(left)
        recipe = _recipe(kinds or [*_TAKES, *["fidget"] * 12])
        try:
            with np.errstate(invalid="raise"):
                case = recipes.made(recipe)
        except FloatingPointError:  # its legs cannot reach
            continue
        names = [name for name in left if case.of_hands or not name.startswith("HAND_")]
        if entry := _entry(recipe, {_KEYS[float(factor) < 1]: names}):
            entries.append(entry)
    RECORD.write_text("".join(json.dumps(one, separators=(",", ":")) + "\n" for one in entries))
    print(len(entries), "takes;", len(left), "thresholds have none:", *left)


if __name__ == "__main__":
    main(*sys.argv[1:])
