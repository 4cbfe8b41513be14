"""Detection on bodies that have other than two feet."""

from dataclasses import replace

import numpy as np
import pytest
import takes

from gaitrig.core.anim.motion import Motion, Skeleton
from gaitrig.core.body.parts import BodyMap, Leg
from gaitrig.core.character import Character
from gaitrig.core.gait.contacts import Contact, contact_mask
from gaitrig.core.maths.signals import running_max, running_min
from gaitrig.core.pipeline import analyse
from gaitrig.core.synthetic.walk import Gait, footsteps, straight, walk

STEP_S, FRAMES, SPEED_M_S = 1 / 60, 330, 1.1
GAIT = Gait()


def walker(count):
    """A body on `count` legs in a row, evenly out of step; its map; and (frames, legs), where each is planted.

    Each leg is a walker's left one, with a pelvis of its own.
    """
    route, lag = straight(SPEED_M_S), round(GAIT.stride_s / STEP_S / count)
    plans = footsteps(GAIT, route, 8)
    long = walk(GAIT, route, plans, FRAMES + count * lag, STEP_S)
    human, times_s = long.skeleton, np.arange(FRAMES) * STEP_S
    hip = human.names.index("LeftUpLeg")
    own = [0, *range(hip, hip + 5)]
    names, parents, legs, planted = ["Body"], [-1], [], []
    rotations, paths = [np.tile(long.rotations[:1, -1:], (FRAMES, 1, 1))], {0: route(times_s)[0]}
    for number in range(count):
        first, late = len(names), long.take(slice(number * lag, number * lag + FRAMES))
        names += [f"{human.names[joint]}{number}" for joint in own]
        parents += [0, *range(first, first + 5)]
        rotations.append(late.rotations[:, own])
        paths[first] = late.translation_m(0) - route(times_s + number * lag * STEP_S)[0] + (0.25 * number, 0, 0)
        legs.append(Leg(*range(first + 1, first + 6)))
        planted.append(plans[0].stance_at(times_s + number * lag * STEP_S)[1])
    offsets_m = np.vstack([np.zeros(3), *[human.offsets_m[own]] * count])
    skeleton = Skeleton(tuple(names), tuple(parents), offsets_m, tuple("_End" in name for name in names))
    parts = BodyMap(0, tuple(legs), feet=tuple(f"leg{number}_foot" for number in range(count)))
    return Motion(skeleton, np.concatenate(rotations, 1), paths, STEP_S), parts, np.stack(planted, 1)


def assert_planted(analysis, parts, planted):
    found = contact_mask(analysis.contacts, FRAMES, STEP_S, ("plant",), parts.feet)[10:-10]
    assert found[running_min(planted * 1.0, 7)[10:-10] > 0].all()
    assert not found[running_max(planted * 1.0, 7)[10:-10] == 0].any()


@pytest.mark.parametrize("spoil", [lambda motion: motion, takes.drifting], ids=["clean", "drifting"])
@pytest.mark.parametrize("count", [3, 4, 6])
def test_every_foot_gets_its_contacts(count, spoil):
    motion, parts, planted = walker(count)
    analysis = analyse(spoil(motion), character=Character(parts=parts))
    assert_planted(analysis, parts, planted)
    assert not analysis.ground.uneven and not analysis.ground.in_place
    assert all(contact.phases for contact in analysis.contacts)


def test_three_feet_show_a_treadmill():
    motion, parts, planted = walker(3)
    on_the_spot = replace(motion, translations_m={**motion.translations_m, 0: np.zeros((FRAMES, 3))})
    analysis = analyse(on_the_spot, character=Character(parts=parts))
    assert_planted(analysis, parts, planted)
    np.testing.assert_allclose(analysis.ground.treadmill_m_s, (0, SPEED_M_S), atol=0.03)


def test_a_sole_that_rests_higher_than_the_others_is_no_step():
    motion, parts, _ = walker(3)
    third = parts.legs[2].hip - 1
    paths = {**motion.translations_m, third: motion.translations_m[third] + (0, 0, 0.015)}
    soles = analyse(replace(motion, translations_m=paths), character=Character(parts=parts)).body.soles
    np.testing.assert_allclose([sole.lifts_m[1] - soles[0].lifts_m[1] for sole in soles], (0, 0, 0.015), atol=0.002)


def test_an_edit_of_the_third_foot_wins():
    motion, parts, _ = walker(3)
    edit = Contact("leg2_foot", 0, 9, mode="suppressed", origin="user")
    contacts = analyse(motion, edits=[edit], character=Character(parts=parts)).contacts
    assert {one.effector for one in contacts if one.mode == "plant"} == {"leg0_foot", "leg1_foot"}
