import corpus
import numpy as np
import pytest
import takes
from takes import hands

from gaitrig.core.body.parts import HANDS
from gaitrig.core.formats.bvh import read_bvh
from gaitrig.core.gait.contacts import Contact, contact_mask, merge, of_feet, of_others
from gaitrig.core.gait.ground import Ground
from gaitrig.core.gait.hands import detect_hands
from gaitrig.core.maths.rotations import UP
from gaitrig.core.pipeline import analyse

TAKES = [hands.crawl, hands.push_ups, hands.crouch, hands.handstand, hands.cartwheel]
SPOILERS = {
    "clean": lambda motion: motion,
    "drifting": takes.drifting,
    "jittery": takes.jittery,
    "small": lambda motion: hands.scaled(motion, 0.3),
    "giant": lambda motion: hands.scaled(motion, 3.0),
}


def detected(motion, treadmill_m_s=(0.0, 0.0), floor_m=0.0):
    ground = Ground(treadmill_m_s=np.array(treadmill_m_s))
    return detect_hands(motion, hands.body_of(motion), ground, floor_m + np.zeros(motion.frames))


def assert_true_to(take, motion, contacts):
    found = contact_mask(contacts, motion.frames, motion.frame_time_s, effectors=HANDS)
    assert (found != take.planted).sum() <= 2 * len(take.contacts) * round(1 / 30 / take.motion.frame_time_s)
    assert 0 < len(contacts) <= len(take.contacts)


@pytest.mark.parametrize("spoiler", SPOILERS)
@pytest.mark.parametrize("make", TAKES)
def test_contacts_are_found_to_a_frame(make, spoiler):
    take = make()
    motion = SPOILERS[spoiler](take.motion)
    assert_true_to(take, motion, detected(motion))


@pytest.mark.parametrize("make", TAKES)
def test_phases_name_the_pivot_at_a_high_rate(make):
    take = make(fps=120)
    contacts = detected(take.motion)
    assert_true_to(take, take.motion, contacts)
    assert {phase.pivot for contact in contacts for phase in contact.phases} == {take.pivot}


def test_a_treadmill_a_wandering_floor_and_a_fast_drift():
    take = hands.crawl()
    times_s = np.arange(take.motion.frames) / 30
    in_place = takes.moved(take.motion, np.outer(times_s, (0, 0.9, 0)))
    assert_true_to(take, in_place, detected(in_place, treadmill_m_s=(0, 0.9)))
    floor_m = 2 + 0.2 * np.sin(times_s)
    wandering = takes.moved(take.motion, np.outer(floor_m, UP))
    assert_true_to(take, wandering, detected(wandering, floor_m=floor_m))
    drifting = takes.drifting(take.motion, gain=1.8)
    assert_true_to(take, drifting, detected(drifting))


def test_hands_far_below_the_floor_are_not_on_it():
    assert detected(hands.handstand().motion, floor_m=0.4) == ()


def test_skeletons_without_hands_or_arms():
    take = hands.crawl()
    handless = hands.without(take.motion, ("Hand_End",))
    assert_true_to(take, handless, detected(handless))
    assert detected(hands.without(take.motion, ("Shoulder", "Arm", "Hand", "Hand_End"))) == ()


@pytest.mark.parametrize("frames", [1, 2, 4, 5])
def test_the_shortest_takes(frames):
    assert len(detected(hands.handstand().motion.take(slice(frames)))) == (2 if frames >= 4 else 0)


@pytest.mark.parametrize(
    "make",
    [
        lambda: hands.crouch(gap_m=0.04),
        takes.walk,
        takes.kneeling,
        takes.lying,
        lambda: takes.lying(face_down=True),
        lambda: takes.lying(after_walking=True),
    ],
)
def test_no_contact_is_invented(make):
    assert detected(make().motion) == ()


@corpus.each([row for row in corpus.index() if "pick" in row["file"].lower()])
def test_picking_something_up_is_no_contact(row):
    motion = read_bvh(corpus.MOCAP / row["file"]).motion
    found = analyse(motion)
    assert detect_hands(motion, found.body, found.ground, np.full(motion.frames, found.ground.height_m)) == ()


def test_hands_and_feet_keep_apart():
    foot, hand = Contact("left_foot", 0.0, 1.0), Contact("left_hand", 0.5, 2.0, origin="user")
    both = merge([foot], [hand], 0.5)
    assert (of_feet(both), of_others(both)) == ((foot,), (hand,))
    assert contact_mask(both, 5, 0.5).sum(0).tolist() == [3, 0]
    assert contact_mask(both, 5, 0.5, effectors=HANDS).sum(0).tolist() == [4, 0]
