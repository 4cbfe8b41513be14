"""Edits keep the contacts of every site, and their results meet them."""

from dataclasses import replace
from functools import cache

import corpus
import numpy as np
import pytest
import takes
from takes import hands
from takes.seated import on_knees, seated

from gaitrig.core.anim.kinematics import world_positions_m
from gaitrig.core.character import Character, Prop
from gaitrig.core.edit.blending.blend import blend
from gaitrig.core.edit.clip import Source, prepare_steps
from gaitrig.core.edit.following.follow import circle_from, follow
from gaitrig.core.edit.join import join
from gaitrig.core.edit.loop import loop
from gaitrig.core.edit.warping.bands import Band
from gaitrig.core.edit.warping.offsets import Offset
from gaitrig.core.edit.warping.stride import Pace
from gaitrig.core.edit.warping.warp import Warp, warp
from gaitrig.core.formats.bvh import read_bvh
from gaitrig.core.gait.contacts import Contact
from gaitrig.core.maths.progress import finish
from gaitrig.core.maths.rotations import IDENTITY, UP, norm

pytestmark = pytest.mark.usefixtures("few_seams_tried")
JOINTS = {"left_hand": "LeftHand", "right_hand": "RightHand", "left_knee": "LeftLeg", "right_knee": "RightLeg"}
JOINTS["seat"] = "Hips"


def clips(*motions, **more):
    return finish(prepare_steps([Source("take", one, skip_frames=0, **more) for one in motions]))


@cache
def crawl():
    return clips(on_knees(5.0))[0]


def path_m(motion, site):
    return world_positions_m(motion)[:, motion.skeleton.names.index(JOINTS[site])]


def spans(result, site, support="ground"):
    own = [one for one in result.analysis.contacts if (one.effector, one.support, one.mode) == (site, support, "plant")]
    return [one.frames(result.motion.frame_time_s, result.motion.frames) for one in own]


def moves_mm(result, site, support="ground"):
    path = path_m(result.motion, site)
    return 1000 * max(norm(np.ptp(path[frames], axis=0)) for frames in spans(result, site, support))


def apart_mm(motion):
    return 1000 * norm(path_m(motion, "left_hand") - path_m(motion, "right_hand"))


def check_crawl(result, least):
    for site, most_mm in (("left_hand", 5), ("right_hand", 5), ("left_knee", 25), ("right_knee", 25)):
        assert len(spans(result, site)) >= least and moves_mm(result, site) < most_mm, site


def test_a_looped_crawl_keeps_its_knees_and_hands():
    made = loop(crawl(), 3)
    assert made.strides == 1 and made.speed_m_s == pytest.approx(0.2, rel=0.05) and made.result.report.body
    check_crawl(made.result, 3)


def test_crawls_of_two_paces_join():
    check_crawl(join(clips(on_knees(3.0), on_knees(3.0, 0.27, 1.0))).result, 3)


def test_a_crawl_follows_a_circle():
    check_crawl(follow([crawl()], circle_from(crawl(), 1.0)).result, 10)


@pytest.mark.parametrize(
    "wanted", [Warp(Pace(stride=1.25)), Warp(Pace(cadence=0.7)), Warp(bands=[Band(0.5, 2.0, 1.5)])]
)
def test_a_warped_crawl(wanted):
    check_crawl(warp(crawl(), wanted).result, 3)


def test_an_offset_leaves_hands_where_they_were_and_other_frames_as_they_were():
    was = crawl().motion
    result = warp(crawl(), Warp(offsets=[Offset(2.5, shift_m=np.array([0.05, 0, -0.02]))])).result
    check_crawl(result, 3)
    for hand in ("left_hand", "right_hand"):
        moved_m = norm(path_m(result.motion, hand) - path_m(was, hand))
        assert max(moved_m[frames].max() for frames in spans(result, hand)) < 0.003
    assert (result.motion.rotations[:59] == was.rotations[:59]).all()


def test_a_joined_sit_keeps_its_seat():
    result = join(clips(seated(2.0), seated(2.0, 0.46))).result
    assert spans(result, "seat", "unseen") == [slice(0, result.motion.frames)]
    assert moves_mm(result, "seat", "unseen") < 12


def test_hands_meet_up_to_a_seam_and_across_one():
    together, apart, further = clips(seated(2.0), seated(2.0, clasped=False), seated(2.0, ahead_m=0.45))
    across = join([together, further]).result
    assert spans(across, "left_hand", "right_hand") == [slice(0, across.motion.frames)]
    assert np.abs(apart_mm(across.motion) - 60).max() < 6
    made = join([together, apart])
    (frames,) = spans(made.result, "left_hand", "right_hand")
    assert np.abs(apart_mm(made.result.motion)[frames] - 60).max() < 10
    assert norm(np.diff(path_m(made.result.motion, "left_hand"), axis=0)).max() < 0.06


def test_a_posed_arm_lets_go_of_the_other_hand():
    (clip,) = clips(seated(3.0))
    raised = Offset(1.5, {clip.parts.arms[1].shoulder: np.array([0, 0.6, 0])})
    made = warp(clip, Warp(offsets=[raised]))
    assert not made.missed_offsets and len(spans(made.result, "left_hand", "right_hand")) == 2


@pytest.mark.parametrize("given", [True, False])
def test_a_seat_stays_on_its_object(given):
    top = np.array([[[-1, -1, 0], [1, -1, 0], [0, 2, 0]]], float)
    props = {"Stool": Prop(0.47 * UP[None], IDENTITY[None], top)} if given else {}
    edit = Contact("seat", 0, 2, origin="user", support="object", object_name="Stool")
    (clip,) = clips(seated(2.0), edits=[edit], character=Character(props=props))
    for result in (loop(clip, 2).result, join([clip, clip]).result, warp(clip, Warp(Pace(cadence=0.5))).result):
        assert {one.object_name for one in result.analysis.contacts if one.effector == "seat"} == {"Stool"}
        assert moves_mm(result, "seat", "object") < 12
        assert (path_m(result.motion, "seat")[0, 2] > 0.54) == given


def test_a_hand_that_carries_something_is_not_held_back():
    edit = Contact("left_hand", 0, 4, origin="user", support="object", object_name="Cart")
    plain, pinned = (loop(clips(takes.walk(seconds=4).motion, edits=own)[0], 2).result for own in ([], [edit]))
    assert spans(pinned, "left_hand", "object") == [slice(0, pinned.motion.frames)]
    assert np.abs(path_m(pinned.motion, "left_hand") - path_m(plain.motion, "left_hand")).max() < 0.005


def test_a_blend_keeps_hands_on_the_floor():
    result = blend(clips(hands.crawl().motion, hands.crawl(speed_m_s=0.2).motion), [1, 1], 4.0).result
    for hand in ("left_hand", "right_hand"):
        assert len(spans(result, hand)) >= 3 and moves_mm(result, hand) < 5


def test_a_blend_keeps_hands_together_only_if_nearly_all_of_it_does():
    def clasped(motion):
        rotations, sitting = motion.rotations.copy(), seated(0.1)
        for joint, name in enumerate(motion.skeleton.names):
            if name.endswith(("Arm", "Hand")):
                rotations[:, joint] = sitting.rotations[0, joint]
        return replace(motion, rotations=rotations)

    walk = takes.walk(seconds=4).motion
    first, second, free = clips(clasped(walk), clasped(takes.walk(seconds=4, speed=1.0).motion), walk)
    for result in (blend([first, second], [1, 1], 3.0).result, warp(first, Warp(Pace(stride=1.3))).result):
        assert spans(result, "left_hand", "right_hand") == [slice(0, result.motion.frames)]
        assert np.abs(apart_mm(result.motion) - apart_mm(first.motion)[0]).max() < 6
    assert not spans(blend([first, free], [2, 1], 3.0).result, "left_hand", "right_hand")


@corpus.needs_corpus
def test_a_knee_that_is_planted_across_a_poor_seam_holds():
    motion = read_bvh(corpus.MOCAP / "whole-body/0007_Crawling001.bvh").motion.resampled(1 / 30)
    assert join(clips(motion) * 2).result.report.body["after"].missed_contacts == 0
