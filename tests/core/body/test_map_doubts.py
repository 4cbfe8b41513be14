from dataclasses import replace

import rigs

from gaitrig.core.body.map_doubts import doubts

RIG = rigs.build("mixamo")


def test_a_right_map_has_no_doubts():
    assert doubts(RIG.motion, RIG.body) == {}


def test_missing_swapped_and_misplaced_parts_are_named():
    left, right = RIG.body.legs
    assert doubts(RIG.motion, replace(RIG.body, head=None)) == {"head": "not found"}
    assert doubts(RIG.motion, replace(RIG.body, legs=(right, left)))["left_knee"] == "named for the other side"
    found = doubts(RIG.motion, replace(RIG.body, legs=(replace(left, knee=left.ankle, ankle=left.ball), right)))
    assert found["left_ankle"] == "named as another part"
    assert found["right_knee"] == "left and right differ in length"
