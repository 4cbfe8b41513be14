"""Animals from end to end: their legs are found, their paws planted, and their motion put on others."""

from dataclasses import replace

import numpy as np
import pytest
import rigs
import takes
from takes.animals import BUILDS, GAITS, animal

from gaitrig.core.anim.kinematics import world_positions_m
from gaitrig.core.anim.motion import Motion
from gaitrig.core.body.mapping import map_body
from gaitrig.core.body.roles import all_roles, from_roles, to_roles
from gaitrig.core.character import Character
from gaitrig.core.correct.settings import Settings
from gaitrig.core.errors import BodyError
from gaitrig.core.gait.contacts import Contact, contact_mask
from gaitrig.core.maths.rotations import cross, dot, norm, unit
from gaitrig.core.maths.signals import runs
from gaitrig.core.pipeline import analyse, fix, retarget


def tips_m(motion, parts):
    return world_positions_m(motion)[:, [leg.chain[-1] for leg in parts.legs]]


def worst_slide_m(motion, planted):
    at_m = tips_m(motion, map_body(motion))
    stances = [(side, *span) for side, own in enumerate(planted.T) for span in runs(own)]
    return max(norm(np.ptp(at_m[a + 1 : b - 1, side], axis=0)) for side, a, b in stances if b - a > 3)


def bends(motion, legs):
    """The axis of each inner joint's bend, times its sine."""
    at_m = world_positions_m(motion)
    bones = [unit(np.diff(at_m[:, leg[:-1]], axis=1)) for leg in legs]
    return np.concatenate([cross(own[:, :-1], own[:, 1:]) for own in bones], 1)


def too_far(motion, share=1.15):
    path_m = motion.translations_m[0].copy()
    path_m[:, :2] *= share
    path_m[:, 0] += 0.02 * np.sin(np.arange(len(path_m)) * motion.frame_time_s * 3)
    return replace(motion, translations_m={0: path_m})


def pitch_deg(motion):
    parts = map_body(motion)
    along = unit(np.subtract(*(world_positions_m(motion)[:, parts.legs[side].hip] for side in (0, -2))))
    return np.degrees(np.arcsin(along[:, 2]))


class Hills:
    def under(self, points_m, headroom_m=0):
        return 0.08 * np.sin(2.2 * points_m[..., 1]) - 0.12 * points_m[..., 1]


@pytest.mark.parametrize("gait", ["walk", "stand"])
@pytest.mark.parametrize("build", BUILDS)
def test_the_legs_are_found_and_wings_claws_and_tails_are_none(build, gait):
    given = animal(build, gait, 2, 30)
    parts = map_body(given.motion)
    assert all(leg.chain in (own, own[:-1]) for leg, own in zip(parts.legs, given.legs, strict=True))
    assert parts.tail == given.tail
    if build != "crab":  # whose claws mark its head
        assert (parts.spine, parts.neck, parts.head) == (given.spine, given.neck, given.head)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("build", BUILDS)
def test_units_axes_and_the_order_of_bones_do_not_matter(build, seed):
    given = animal(build, "walk", 2, 30)
    hidden, old = rigs.disguised(given.motion, seed)
    assert [old[leg.hip] for leg in map_body(hidden).legs] == [leg[0] for leg in given.legs]


@pytest.mark.parametrize("fps", [24, 120])
@pytest.mark.parametrize("gait", GAITS)
@pytest.mark.parametrize(("build", "size"), [("dog", 0.4), ("horse", 1.8), ("stumpy", 1.0)])
def test_each_paw_s_contacts_are_found(build, size, gait, fps):
    given = animal(build, gait, 3, fps, size)
    found = analyse(given.motion)
    down = contact_mask(found.contacts, given.motion.frames, 1 / fps, effectors=found.body.parts.feet)
    assert not found.ground.uneven
    for own, true in zip(down.T, given.planted.T, strict=True):
        edges, slack = np.flatnonzero(np.diff(true, prepend=0, append=0)) - 0.5, max(1, 0.035 * fps)
        assert all(np.abs(edges - frame).min() < slack for frame in np.flatnonzero(own != true))
        assert all(own[start:stop].any() for start, stop in runs(true) if start > 0 and stop < len(true))


@pytest.mark.parametrize(("build", "gait"), [*((one, "walk") for one in BUILDS), ("dog", "gallop"), ("horse", "trot")])
def test_sliding_paws_are_planted_and_no_joint_flips(build, gait):
    given = animal(build, gait, 3)
    sliding = too_far(given.motion)
    result = fix(sliding)
    assert worst_slide_m(sliding, given.planted) > 0.04
    assert worst_slide_m(result.motion, given.planted) < 0.002
    assert (dot(bends(result.motion, given.legs), bends(given.motion, given.legs)) > -1e-3).all()
    assert not result.report.problems


@pytest.mark.parametrize("build", BUILDS)
def test_a_good_take_is_left_alone(build):
    given = animal(build, "walk", 3, 30).motion
    assert norm(world_positions_m(fix(given).motion) - world_positions_m(given)).max() < 0.001


@pytest.mark.parametrize("grade", [-0.3, 0.15, 0.4])
def test_a_climb_stays_a_climb(grade):
    given = animal("horse", replace(GAITS["walk"], speed_m_s=0.5), 5, 30, ground=lambda y: -grade * y)
    result = fix(given.motion)
    assert len(result.analysis.body.feet) == 4
    assert norm(world_positions_m(result.motion) - world_positions_m(given.motion)).max() < 0.01


@pytest.mark.parametrize("build", ["dog", "horse", "spider"])
def test_on_a_mesh_the_paws_stand_on_it(build):
    given = animal(build, "walk", 4, 30)
    result = fix(given.motion, character=Character(surface=Hills()))
    at_m = world_positions_m(result.motion)[:, [leg[-1] for leg in given.legs]]
    gaps_m = at_m[..., 2] - Hills().under(at_m)
    assert np.abs(gaps_m[given.planted]).max() < 0.015
    assert gaps_m.min() > -0.015
    assert pitch_deg(result.motion).mean() > 4


def test_a_user_s_edit_frees_one_paw():
    given = animal("dog", "walk", 3)
    sliding, (start, stop) = too_far(given.motion, 1.0), runs(given.planted[:, 3])[1]
    result = fix(sliding, edits=[Contact("right_hind_foot", start / 60, stop / 60, mode="suppressed", origin="user")])
    held = contact_mask(result.analysis.contacts, sliding.frames, 1 / 60, effectors=result.analysis.body.parts.feet)
    assert not held[start:stop, 3].any()
    assert held[start:stop, :3].any(0).all()


@pytest.mark.parametrize("gait", ["walk", "gallop"])
@pytest.mark.parametrize(("build", "size"), [("horse", 1.7), ("stumpy", 0.5), ("dragon", 1.0)])
def test_a_dog_s_motion_goes_onto_another_quadruped(build, size, gait):
    given, other = animal("dog", gait, 3), animal(build, "stand", size=size)
    result = retarget(given.motion, Motion.at_rest(other.motion.skeleton))
    lows_m = world_positions_m(result.motion)[:, [leg[-1] for leg in other.legs], 2]
    assert worst_slide_m(result.motion, given.planted) < 0.003 * size
    assert lows_m.min() > -0.015 * size
    assert np.ptp(lows_m, axis=0).min() > 0.08 * size
    for joint in (*other.tail[-1:], other.head):
        assert np.ptp(result.motion.rotations[:, joint], axis=0).max() > 0.01


def test_short_front_legs_pitch_the_trunk():
    given = animal("dog", "walk", 3)
    offsets_m = given.motion.skeleton.offsets_m.copy()
    offsets_m[[joint for leg in given.legs[:2] for joint in leg[1:3]]] *= 0.75
    result = retarget(given.motion, Motion.at_rest(replace(given.motion.skeleton, offsets_m=offsets_m)))
    assert -12 < pitch_deg(result.motion).mean() < -4
    assert worst_slide_m(result.motion, given.planted) < 0.003


@pytest.mark.parametrize(
    ("source", "target", "said"),
    [
        ("dog", "spider", "4 legs.*8 legs"),
        ("dog", None, "animal with 4 legs.*person"),
        (None, "horse", "person.*animal with 4 legs"),
    ],
)
def test_another_number_of_legs_is_refused(source, target, said):
    source, target = ((animal(one, seconds=2) if one else takes.walk(seconds=2)).motion for one in (source, target))
    with pytest.raises(BodyError, match=said):
        retarget(source, target)


@pytest.mark.parametrize("settings", [Settings(balance=True), Settings(level="kovar")])
def test_what_is_for_people_says_so(settings):
    with pytest.raises(BodyError, match="is for people"):
        fix(animal(seconds=2).motion, settings)


@pytest.mark.parametrize("build", BUILDS)
def test_the_bone_map_holds_an_animal(build):
    motion = animal(build, seconds=1).motion
    roles = to_roles(motion.skeleton, parts := map_body(motion))
    assert from_roles(motion.skeleton, roles) == parts
    assert from_roles(motion.skeleton, {role: roles.get(role, "") for role in all_roles(roles)}) == parts
    assert from_roles(motion.skeleton, {role: name for role, name in roles.items() if "_tip" not in role}) == parts


def test_the_bone_map_can_make_a_person_of_an_animal_and_back():
    given = animal(seconds=1)
    skeleton, names = given.motion.skeleton, given.motion.skeleton.names
    limbs = list(zip(("left", "right"), given.legs[2:]))
    person = {f"{side}_{part}": names[at] for side, leg in limbs for part, at in zip(("hip", "knee", "ankle"), leg)}
    bird = {f"{side}_leg_{number + 1}": names[leg[number]] for side, leg in limbs for number in range(3)}
    assert not from_roles(skeleton, person | {"pelvis": names[0]}).is_animal
    assert [leg.chain for leg in from_roles(skeleton, bird | {"pelvis": names[0]}).legs] == [
        one[:4] for _, one in limbs
    ]
    with pytest.raises(BodyError, match="an animal's legs, and also left_wrist"):
        from_roles(skeleton, bird | {"pelvis": names[0], "left_wrist": names[1]})
    with pytest.raises(BodyError, match="no right_leg_1"):
        from_roles(skeleton, {role: name for role, name in bird.items() if "left" in role} | {"pelvis": names[0]})
