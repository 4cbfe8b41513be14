from dataclasses import replace

import corpus
import numpy as np
import pytest
import takes
from takes import hands, stunts, touching

from gaitrig.core.correct.settings import Settings
from gaitrig.core.errors import GaitRigError
from gaitrig.core.formats.bvh import read_bvh
from gaitrig.core.gait.contacts import Contact, is_plain
from gaitrig.core.pipeline import analyse


def others(motion, **options):
    return [one for one in analyse(motion, Settings(**options)).contacts if not is_plain(one)]


def kinds(motion):
    return {(one.effector, one.support) for one in others(motion)}


@pytest.mark.parametrize("size", [0.5, 1.0, 2.0])
@pytest.mark.parametrize("fps", [24, 120])
def test_knees_seat_and_back_are_found_at_any_size_and_rate(size, fps):
    assert {("left_knee", "ground"), ("right_knee", "ground")} <= kinds(
        hands.scaled(takes.kneeling(fps=fps).motion, size)
    )
    assert {("seat", "ground"), ("back", "ground")} <= kinds(hands.scaled(takes.lying(fps=fps).motion, size))
    assert ("seat", "unseen") in kinds(hands.scaled(takes.chair(fps=fps).motion, size))


def test_a_body_that_lies_face_down_rests_on_its_front():
    found = {site for site, _ in kinds(takes.lying(face_down=True).motion)}
    assert {"belly", "chest"} <= found and not {"seat", "back"} & found


def test_a_rest_lasts_as_long_as_the_body_lies():
    motion = takes.lying().motion
    (seat,) = (one for one in others(motion) if one.effector == "seat")
    assert (seat.start_s, seat.end_s, seat.mode) == (
        pytest.approx(0, abs=0.1),
        pytest.approx(motion.duration_s),
        "plant",
    )


def test_a_body_that_is_dragged_slides():
    motion = takes.lying().motion
    times_s = np.arange(motion.frames) * motion.frame_time_s
    found = others(takes.moved(motion, np.outer(0.6 * np.maximum(times_s - 3, 0), (1, 0, 0))))
    assert [one.mode for one in found if one.effector == "seat"] == ["plant", "slide"]


def test_hands_that_hold_a_hanging_body_are_on_something_unseen():
    assert kinds(takes.hanging().motion) == {("left_hand", "unseen"), ("right_hand", "unseen")}


@pytest.mark.parametrize("fps", [30, 120])
def test_each_clap_is_a_contact(fps):
    found = others(touching.clap(fps))
    assert [(one.effector, one.support) for one in found] == [("left_hand", "right_hand")] * 4
    assert [(one.start_s + one.end_s) / 2 for one in found] == pytest.approx([0.25, 0.75, 1.25, 1.75], abs=0.04)
    assert not others(touching.clap(fps, nearest_m=0.2))


@pytest.mark.parametrize("part", ["hips", "chest", "head"])
def test_a_hand_on_the_body_names_the_part(part):
    assert kinds(touching.hand_on(part)) == {("left_hand", part)}


@pytest.mark.parametrize("make", [takes.walk, takes.run, takes.stand, takes.one_leg, stunts.swim])
def test_only_feet_touch_in_walking_standing_and_swimming(make):
    made = make()
    assert not others(getattr(made, "motion", made))


def test_whole_body_off_finds_none():
    assert not others(takes.kneeling().motion, hands=False)


@pytest.mark.parametrize(
    "wrong",
    [{"effector": "nose"}, {"support": "chair"}, {"support": "head"}, {"pivot": "heel"}],
)
def test_a_contact_that_cannot_be_is_refused(wrong):
    with pytest.raises(GaitRigError):
        Contact(**{"effector": "left_knee", "start_s": 0, "end_s": 1} | wrong)


@corpus.needs_corpus
def test_the_floor_is_under_a_stools_rungs_though_the_feet_are_mostly_on_them():
    motion = read_bvh(corpus.MOCAP / "whole-body/14_27_high-stool.bvh").motion.take(slice(120, 960, 4))
    found = analyse(replace(motion, frame_time_s=1 / 30))
    assert found.ground.uneven and found.ground.height_m == pytest.approx(0, abs=0.02)
    assert ("seat", "unseen") in {(one.effector, one.support) for one in found.contacts}
