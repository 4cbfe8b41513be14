from dataclasses import replace

import rigs
from takes.animals import animal

from gaitrig.core.body.map_doubts import doubts
from gaitrig.core.body.mapping import map_body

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


def test_an_animal_s_legs_that_differ_in_length_are_named():
    motion = animal(seconds=1).motion
    parts = map_body(motion)
    assert doubts(motion, parts) == {}
    short = replace(parts.legs[0], chain=parts.legs[0].chain[1:])
    found = doubts(motion, replace(parts, legs=(short, *parts.legs[1:])))
    assert found == dict.fromkeys(("left_front_leg_1", "right_front_leg_1"), "left and right differ in length")
