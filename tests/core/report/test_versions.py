from collections import Counter

import numpy as np
import pytest
import takes

from gaitrig.core.character import Character
from gaitrig.core.correct.settings import Settings
from gaitrig.core.maths.progress import finish
from gaitrig.core.pipeline import fix
from gaitrig.core.report.comparison.blind_test import blinded, page
from gaitrig.core.report.comparison.versions import Source, on_equal_terms


def source_of(motion):
    return Source(motion, Settings(), Character())


@pytest.fixture(scope="module")
def sliding():
    return takes.drifting(takes.walk(seconds=3, fps=30).motion)


@pytest.fixture(scope="module")
def levels(sliding):
    return finish(source_of(sliding).at_levels(["before", "global", "smooth"]))


def test_levels_are_the_fixes_with_the_contacts_of_the_source(sliding, levels):
    assert [one.label for one in levels] == ["Before", "Global", "Smooth"]
    assert levels[0].motion is sliding
    for one in levels[1:]:
        assert one.analysis is levels[0].analysis
        assert np.allclose(one.motion.rotations, fix(sliding, Settings(level=one.label.lower())).motion.rotations)


def test_joint_models_step_when_the_source_does(sliding, levels):
    versions = finish(source_of(sliding).with_joints(["anatomical", "robotic-hinge"]))
    assert [one.figure.design.model for one in versions] == ["anatomical", "robotic_hinge"]
    for one in versions:
        starts_s = [[contact.start_s for contact in own.analysis.contacts] for own in (one, levels[0])]
        assert starts_s[0] == pytest.approx(starts_s[1])


def test_a_fixed_copy_takes_its_source_s_contacts_and_another_take_does_not(sliding, levels):
    other = takes.walk(seconds=4, fps=30).motion.take(slice(7, 7 + sliding.frames))
    given = [finish(source_of(motion).as_it_is("")) for motion in (sliding, levels[2].motion, other)]
    first, copy, unlike = on_equal_terms(given)
    assert copy.analysis is first.analysis
    assert unlike.analysis is given[2].analysis


def test_a_cut_keeps_each_contact_on_its_frames(levels):
    whole, cut = levels[0], levels[0].cut(1.0, 2.0)
    assert np.array_equal(cut.motion.rotations, whole.motion.rotations[30:61])
    inside = [one for one in whole.analysis.contacts if one.end_s > 0.99 and one.start_s < 2.01]
    ends_s = [(max(one.start_s - 1, 0), min(one.end_s - 1, 1)) for one in inside]
    assert np.allclose([(one.start_s, one.end_s) for one in cut.analysis.contacts], ends_s)
    assert whole.cut(50.0, 60.0).motion.frames == 1


def test_the_key_tells_the_truth_and_every_order_is_as_likely(levels):
    orders = Counter()
    for seed in range(600):
        hidden, key = blinded(levels, ["green", "violet", "yellow"], seed)
        assert [one.label for one in hidden] == ["Green", "Violet", "Yellow"]
        for one, entry in zip(hidden, key["entries"]):
            assert (one.motion, entry["label"]) == (levels[entry["index"]].motion, levels[entry["index"]].label)
        orders[tuple(entry["index"] for entry in key["entries"])] += 1
    assert len(orders) == 6 and min(orders.values()) > 70
    assert blinded(levels, "abc", 5)[1] == blinded(levels, "abc", 5)[1]


def test_the_page_holds_its_video_and_keeps_a_name_as_text():
    text = page('"><script>x\udcff.mp4', b"film", {"green": "#0f0", "violet": "#80f"})
    assert text.encode().count(b"<script") == 1
    assert 'src="data:video/mp4;base64,ZmlsbQ=="' in text
    assert all(text.count(f'name="{colour}-detailed"') == 5 for colour in ("green", "violet"))
