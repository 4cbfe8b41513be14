import pytest

from gaitrig.core.gait.contacts import Contact, merge

DETECTED = [Contact("left_foot", 0.0, 3.0), Contact("right_foot", 1.0, 2.0)]


def spans(contacts, effector):
    return [(one.start_s, one.end_s, one.mode) for one in contacts if one.effector == effector]


def test_an_edit_cuts_its_span_out_of_the_same_foot_only():
    merged = merge(DETECTED, [Contact("left_foot", 1.0, 2.0, mode="slide", origin="user")], 0.25)
    assert spans(merged, "left_foot") == [(0.0, 0.75, "plant"), (1.0, 2.0, "slide"), (2.25, 3.0, "plant")]
    assert spans(merged, "right_foot") == [(1.0, 2.0, "plant")]


@pytest.mark.parametrize("off_s", [0.0, 0.05, -0.05])
def test_a_deletion_survives_a_slightly_different_detection(off_s):
    deleted = Contact("right_foot", 1.0 + off_s, 2.0 + off_s, mode="suppressed", origin="user")
    assert [mode for *_, mode in spans(merge(DETECTED, [deleted], 0.01), "right_foot")] == ["suppressed"]
