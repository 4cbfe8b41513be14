from dataclasses import replace

import numpy as np
import pytest
import takes
from takes import hands

from gaitrig.core.anim.kinematics import pose
from gaitrig.core.body.body import track
from gaitrig.core.character import Character
from gaitrig.core.checks.whole_body import missed_contacts
from gaitrig.core.correct.methods import Correction, plant_steps
from gaitrig.core.correct.posture.goals import goals_of
from gaitrig.core.correct.settings import Settings
from gaitrig.core.correct.tasks import Task
from gaitrig.core.gait.analysis import Analysis
from gaitrig.core.gait.contacts import Contact, of_others
from gaitrig.core.gait.ground import Ground
from gaitrig.core.maths.least_squares import Term
from gaitrig.core.maths.progress import finish
from gaitrig.core.maths.rotations import angle_between, dot, norm
from gaitrig.core.maths.signals import ease
from gaitrig.core.pipeline import fix

TAKES = [hands.crawl, hands.push_ups, hands.crouch, hands.handstand, hands.cartwheel]
FLOOR = Ground()


def planted(motion, contacts, ground=FLOOR, blend_weights=1.0):
    found = Analysis(hands.body_of(motion), ground, of_others(contacts))
    job = Correction(found, Settings(), Character(), blend_weights * np.ones(motion.frames))
    return finish(plant_steps(motion, replace(job, goals=goals_of(motion, found, Settings(), Character()))))[0]


def problems(motion, contacts, ground=FLOOR):
    found = Analysis(hands.body_of(motion), ground, of_others(contacts))
    return missed_contacts(motion, goals_of(motion, found, Settings(), Character()))


def path(motion, name):
    return pose(motion).positions_m[motion.skeleton.names.index(name)]


def pivot_path(motion, contact):
    name = contact.effector[:-5].title() + ("Hand_End" if contact.pivot_at(0) == "fingers" else "Hand")
    return path(motion, name)[contact.frames(motion.frame_time_s, motion.frames)]


def spread(points):
    return norm(np.ptp(points, axis=0))


def elbow_deg(motion):
    shoulder, elbow, wrist = (path(motion, "Left" + name) for name in ("Arm", "ForeArm", "Hand"))
    return np.degrees(angle_between(elbow - shoulder, wrist - elbow))


def by_user(start_s, end_s, **options):
    return Contact("left_hand", start_s, end_s, origin="user", **options)


@pytest.mark.parametrize(("fps", "arms"), [(30, 0.97), (30, 1.12), (120, 1.0)])
@pytest.mark.parametrize("make", TAKES)
def test_hands_stay_still_on_the_floor_with_other_arms_and_drift(make, fps, arms):
    take = make(fps)
    motion = takes.drifting(hands.scaled(take.motion, arms, ("ForeArm", "Hand")), up_m=0.015)
    fixed = planted(motion, take.contacts)
    assert problems(motion, take.contacts)
    assert problems(fixed, take.contacts) == []
    for contact in take.contacts:
        points = pivot_path(fixed, contact)
        assert spread(points) < 0.002
        assert points[:, 2] == pytest.approx(hands.WRIST_M if take.pivot == "wrist" else hands.FINGER_M, abs=0.002)
    assert path(fixed, "LeftHand_End")[:, 2].min() > hands.FINGER_M - 0.002
    hand = motion.skeleton.names.index("LeftHand")
    assert np.abs(dot(pose(fixed).rotations[hand], pose(motion).rotations[hand])) == pytest.approx(1)


@pytest.mark.parametrize("make", TAKES)
def test_a_true_take_is_left_alone(make):
    take = make()
    assert (
        norm(path(planted(take.motion, take.contacts), "LeftForeArm") - path(take.motion, "LeftForeArm")).max() < 1e-3
    )


def test_only_that_arm_changes_and_only_near_its_contact():
    take = hands.crouch()
    motion = takes.drifting(take.motion)
    changed = (planted(motion, take.contacts).rotations != motion.rotations).any(2)
    names = {motion.skeleton.names[joint] for joint in np.flatnonzero(changed.any(0))}
    assert names == {"LeftArm", "LeftForeArm", "LeftHand"}
    assert np.flatnonzero(changed.any(1))[[0, -1]].tolist() == [30, 120]


def test_frames_with_no_blend_weight_stay_identical():
    take = hands.push_ups()
    motion, blend_weights = takes.drifting(take.motion), ease((np.arange(take.motion.frames) - 90) / 9)
    fixed = planted(motion, take.contacts, blend_weights=blend_weights)
    assert (fixed.rotations[:91] == motion.rotations[:91]).all()
    assert spread(path(fixed, "LeftHand")[100:]) < 0.002


def test_nothing_to_plant_returns_the_motion_itself():
    motion = hands.crawl().motion
    idle = [Contact("left_foot", 0, 1), by_user(0, 1, mode="suppressed"), by_user(50, 60)]
    assert planted(motion, idle) is motion
    armless = hands.without(motion, ("Shoulder", "Arm", "Hand", "Hand_End"))
    assert planted(armless, [by_user(0, 1)]) is armless


@pytest.mark.parametrize("frames", [1, 2, 3, 60])
def test_no_hands_and_few_frames(frames):
    motion = hands.without(takes.moved(hands.handstand().motion, (0, 0, -0.03)), ("Hand_End",)).take(slice(frames))
    fixed = planted(motion, [Contact("left_hand", 0, 9, pivot="fingers")])
    assert path(fixed, "LeftHand")[:, 2] == pytest.approx(hands.WRIST_M, abs=0.002)


def test_a_slide_rests_on_the_floor_and_goes_on_sliding():
    take = hands.push_ups()
    motion = takes.moved(takes.drifting(take.motion, up_m=0.015), (0, 0, -0.03))
    was, now = path(motion, "LeftHand"), path(planted(motion, [replace(take.contacts[0], mode="slide")]), "LeftHand")
    assert now[:, 2] == pytest.approx(hands.WRIST_M, abs=0.002)
    assert now[:, :2] == pytest.approx(was[:, :2], abs=0.003)


def test_hands_ride_a_treadmill_but_a_hand_on_the_rail_does_not():
    take, treadmill = hands.crawl(), Ground(treadmill_m_s=np.array([0, 0.33]))
    motion = takes.moved(take.motion, np.outer(np.arange(take.motion.frames) / 30, (0, 0.3, 0)))
    steps = np.diff(pivot_path(planted(motion, take.contacts, treadmill), take.contacts[2]), axis=0)
    assert np.abs(steps * 30 - (0, 0.33, 0)).max() < 0.002
    rail = Contact("right_hand", 1, 3, origin="user")
    assert spread(pivot_path(planted(takes.drifting(hands.crouch().motion), [rail], treadmill), rail)) < 0.002


@pytest.mark.parametrize("pivot", ["wrist", "fingers"])
def test_a_users_contact_holds_where_the_hand_is_or_at_its_target(pivot):
    motion, contact = takes.drifting(hands.crouch(gap_m=0.3).motion), by_user(1.5, 3.5, pivot=pivot)
    was, now = pivot_path(motion, contact), pivot_path(planted(motion, [contact]), contact)
    assert spread(now) < 0.002 < 0.02 < spread(was)
    assert norm(now[0] - was.mean(0)) < 0.01
    aimed = replace(contact, target_m=(0.3, -0.5, 0.4))
    assert norm(pivot_path(planted(motion, [aimed]), aimed) - aimed.target_m).max() < 0.002


def test_a_users_slide_keeps_to_its_wall():
    motion, contact = hands.crouch(gap_m=0.2).motion, by_user(0, 5, mode="slide", pivot="fingers")
    turns = np.arange(motion.frames)[:, None] / 30 * (3, 11, 0)
    motion = takes.moved(motion, np.sin(turns) * (0.1, 0.01, 0))
    ranges = np.ptp(pivot_path(planted(motion, [contact]), contact), axis=0)
    assert ranges[1] < 0.004 < 0.15 < ranges[[0, 2]].min()


def test_a_target_beside_a_detected_contact_is_reached_without_a_jump():
    take = hands.push_ups()
    contacts = [replace(take.contacts[0], end_s=3), by_user(3 + 1 / 30, 6, target_m=(0.33, -1.27, 0))]
    wrist = path(planted(take.motion, contacts), "LeftHand")
    assert norm(np.diff(wrist, axis=0)).max() < 0.025
    assert wrist[-1] == pytest.approx((0.33, -1.27, hands.WRIST_M), abs=0.002)


def test_on_uneven_ground_a_hand_keeps_its_height():
    take = hands.push_ups()
    motion = takes.moved(takes.drifting(take.motion, up_m=0.01), (0, 0, 0.5))
    wrist = path(planted(motion, take.contacts, Ground(treads=np.zeros((motion.frames, 2, 4)))), "LeftHand")
    assert spread(wrist) < 0.002
    assert wrist[0, 2] == pytest.approx(0.53, abs=0.01)


@pytest.mark.parametrize("fps", [30, 120])
@pytest.mark.parametrize("straight", [False, True])
def test_no_elbow_pops_through_full_reach(straight, fps):
    take = hands.handstand(fps)
    motion = take.motion
    if straight:
        motion.rotations[:, motion.skeleton.names.index("LeftForeArm")] = (1, 0, 0, 0)
    motion = takes.moved(motion, np.outer(np.sin(np.arange(motion.frames) / fps * 3), (0, 0, 0.06)))
    fixed = planted(motion, take.contacts)
    elbow = elbow_deg(fixed)[:: fps // 30]
    assert np.ptp(path(fixed, "Hips")[:, 2]) < 0.6 * np.ptp(path(motion, "Hips")[:, 2])  # the body gives, too
    assert np.abs(np.diff(elbow, 2)).max() < 3
    assert norm(np.diff(path(fixed, "LeftForeArm")[:: fps // 30], 2, axis=0)).max() < 0.008
    assert problems(fixed, take.contacts) == []


def test_a_handstand_that_drifts_further_than_arms_reach_is_held():
    take = hands.handstand()
    motion = takes.moved(take.motion, np.outer(np.linspace(0, 1, take.motion.frames), (0.5, 0, 0.15)))
    assert problems(fix(motion, edits=take.contacts).motion, take.contacts) == []


def test_a_target_out_of_reach_is_reported_and_does_not_drag_the_body():
    contact, motion = by_user(1, 2, target_m=(3, 0, 1)), hands.crouch().motion
    fixed = fix(motion, edits=[contact]).motion
    assert norm(path(fixed, "Hips") - path(motion, "Hips")).max() < 0.15
    (problem,) = problems(fixed, [contact])
    assert (problem.first_frame, problem.last_frame) == (30, 60)
    assert "misses its target" in problem.text


@pytest.mark.parametrize("arms", [0.6, 0.75])
def test_arms_far_too_short_for_the_floor_fall_short_calmly(arms):
    take = hands.crouch()
    motion = hands.scaled(take.motion, arms, ("ForeArm", "Hand"))
    fixed = fix(motion, edits=take.contacts).motion
    assert norm(path(fixed, "Hips") - path(motion, "Hips")).max() < 0.12
    assert norm(path(fixed, "LeftHand") - path(motion, "LeftHand"))[45:105].max() < 0.3
    assert norm(np.diff(path(fixed, "Hips"), 2, axis=0)).max() < 0.004


@pytest.mark.parametrize("options", [{"level": "kovar"}, {"level": "frame"}, {"left": False}])
def test_legs_that_cannot_give_are_not_pushed_into_the_floor_for_the_hands(options):
    take = hands.push_ups()
    motion = hands.scaled(take.motion, 0.85, ("ForeArm", "Hand"))
    alone, both = (fix(motion, Settings(hands=one, **options), take.contacts) for one in (False, True))
    lowest_m = [track(one.motion, one.analysis.body).soles_m[..., 2].min() for one in (alone, both)]
    assert lowest_m[1] > min(lowest_m[0], both.analysis.ground.height_m) - 0.002
    assert path(both.motion, "LeftHand")[:, 2].mean() < path(alone.motion, "LeftHand")[:, 2].mean() - 0.03


def test_a_hand_that_holds_goes_on_holding_while_the_body_moves_for_the_other():
    take = hands.handstand()
    target_m = path(take.motion, "LeftHand")[60] + (0.14, 0, 0)
    fixed = planted(take.motion, [by_user(0, 4, target_m=tuple(target_m)), take.contacts[1]])
    assert take.contacts[1].effector == "right_hand" and spread(pivot_path(fixed, take.contacts[1])) < 0.002


def test_a_task_is_done_where_only_hands_touch():
    class Sideways(Task):
        def terms(self, state):
            yield Term({"pelvis": np.array([1.0, 0, 0])}, 1e3, 0.05)

    take = hands.handstand()
    fixed = fix(take.motion, edits=take.contacts, tasks=[Sideways()]).motion
    assert (path(fixed, "Hips") - path(take.motion, "Hips"))[:, 0] == pytest.approx(0.05, abs=0.003)
    assert problems(fixed, take.contacts) == []
