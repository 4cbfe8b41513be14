"""Each threshold of detection has a generated take that notices it.

thresholds.jsonl lists the takes, what is found in each, and the thresholds that change it. After adding a threshold
or changing the detector on purpose, run tests/find_threshold_takes.py.
"""

import json
import re
from functools import cache
from pathlib import Path

import pytest
from noticing import NAMES, RECORD, detected, differ, is_right, scaled, summary
from takes import recipes

from gaitrig.core.gait import thresholds

TAKES = [json.loads(line) for line in RECORD.read_text().splitlines()]
NOTICED = {
    name: (number, factor)
    for number, take in enumerate(TAKES)
    for key, factor in (("doubled", 2), ("halved", 0.5))
    for name in take[key]
}


@cache
def case(number):
    return recipes.made(TAKES[number]["recipe"])


@pytest.mark.parametrize("number", range(len(TAKES)))
def test_a_take_comes_out_right_and_as_recorded(number):
    contacts, ground, soles = detected(case(number))
    found = summary(case(number), contacts, ground, soles)
    assert is_right(case(number), contacts, ground)
    assert not differ(found, TAKES[number]), found


@pytest.mark.parametrize("name", NOTICED)
def test_a_changed_threshold_changes_its_take(name):
    number, factor = NOTICED[name]
    with scaled([name], factor):
        assert differ(summary(case(number), *detected(case(number))), TAKES[number])


def test_every_threshold_has_a_take():
    assert set(NAMES) == set(NOTICED)


def test_every_threshold_has_a_unit_and_a_comment():
    source = Path(thresholds.__file__).read_text(encoding="utf-8")
    for name in NAMES:
        assert re.search(r"_(M|S|RAD|SHARES?|RATIOS?|PERCENT)$", name) or type(getattr(thresholds, name)) is int
        assert re.search(rf"^{name} = .*  # \w", source, re.MULTILINE), name
