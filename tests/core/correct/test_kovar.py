from dataclasses import replace
from functools import cache

import measures
import numpy as np
import pytest
import rigs
import takes

from gaitrig.core.anim.kinematics import world_positions_m
from gaitrig.core.character import Character
from gaitrig.core.correct.kovar.cleanup import damped_rad, within_reach_m
from gaitrig.core.correct.kovar.fading import enveloped, faded
from gaitrig.core.correct.kovar.options import KovarOptions
from gaitrig.core.correct.settings import Settings
from gaitrig.core.errors import GaitRigError
from gaitrig.core.gait.contacts import Contact
from gaitrig.core.maths.rotations import from_axis_angle, multiply, norm, rotate
from gaitrig.core.maths.two_bone import Bend
from gaitrig.core.pipeline import fix, retarget

WALK = takes.walk(seconds=3)
SLIDING = takes.drifting(WALK.motion, gain=1.1)
JOINT = {name: number for number, name in enumerate(WALK.motion.skeleton.names)}
STANCE = WALK.stances[0][1]


def kovar(motion=SLIDING, edits=(), settings=None, **options):
    return fix(motion, Settings(level="kovar", kovar=KovarOptions(**options), **(settings or {})), edits).motion


@cache
def by_default():
    return kovar()


def stretch_mm(motion):
    return 1000 * np.ptp(norm(motion.translation_m(JOINT["LeftLeg"])) + norm(motion.translation_m(JOINT["LeftFoot"])))


def floor_m(motion, made=WALK):
    return np.median(measures.heights_mm(motion, made)[made.planted]) / 1000


def users(**more):
    return [Contact("left_foot", STANCE.start / 30, (STANCE.stop - 1) / 30, origin="user", **more)]


@pytest.mark.parametrize("stretch", [True, False])
@pytest.mark.parametrize("kind", ["walk", "run", "treadmill", "stairs", "slope", "twist"])
def test_planted_feet_stay_still(kind, stretch):
    made = getattr(takes, kind)(seconds=3)
    given = takes.shaky(takes.drifting(made.motion, gain=1.1, up_m=0.005), degrees=0.3)
    assert (
        measures.slides_mm(kovar(given, stretch=stretch), made).mean() < 6 < measures.slides_mm(given, made).mean() / 3
    )


def test_a_sound_take_is_left_nearly_alone():
    made = takes.tiptoe(seconds=4)
    assert np.abs(world_positions_m(kovar(made.motion)) - world_positions_m(made.motion)).max() < 0.003


def test_damping_trades_knee_pops_for_stretch():
    loose, damped, rigid = kovar(knee_damping_rad=0), by_default(), kovar(stretch=False)
    assert measures.jolts(damped, SLIDING, WALK)["knee"] < 0.8 * measures.jolts(loose, SLIDING, WALK)["knee"]
    assert stretch_mm(damped) > stretch_mm(loose) + 3
    assert rigid.translations_m.keys() == SLIDING.translations_m.keys()


@pytest.mark.parametrize(("option", "part"), [("joint_blend_s", "foot"), ("root_filter_s", "hips")])
def test_a_window_takes_out_a_pop(option, part):
    assert (
        measures.jolts(kovar(**{option: 0}), SLIDING, WALK)[part]
        > 1.5 * measures.jolts(by_default(), SLIDING, WALK)[part]
    )


def test_a_flat_foot_is_stood_upright_if_asked_and_eased_into_it():
    ankle, rotations = JOINT["LeftFoot"], WALK.motion.rotations.copy()
    lean = 0.08 * np.exp(-(((np.arange(len(rotations)) - STANCE.start - 8) / 12) ** 4))
    rotations[:, ankle] = multiply(rotations[:, ankle], from_axis_angle(np.array([0.0, 1, 0]), lean))

    def leans(**options):
        turns = measures.bones(kovar(replace(WALK.motion, rotations=rotations), **options), WALK).rotations["LeftFoot"]
        return rotate(turns, np.array([1.0, 0, 0]))[STANCE.start : STANCE.stop, 2]

    upright, sudden = leans(ankle_roll="vertical"), leans(ankle_roll="vertical", ankle_blend_s=0)
    assert abs(upright[7]) < 0.5 * abs(leans(ankle_roll="original")[7])
    assert np.abs(np.diff(upright)).max() < 0.7 * np.abs(np.diff(sudden)).max()


def test_penetration_is_fixed_if_asked():
    given = takes.drifting(WALK.motion, gain=1.0, up_m=0.06)
    fixed, left = kovar(given), kovar(given, fix_penetration=False)
    assert measures.sink_mm(fixed, WALK, floor_m(fixed)) < 2 < measures.sink_mm(left, WALK, floor_m(left)) / 2


def test_a_leg_and_frames_that_are_switched_off_keep_their_numbers():
    fixed, right = kovar(settings={"right": False, "range_s": (0.5, 2.5)}), [JOINT["RightUpLeg"], JOINT["RightLeg"]]
    outside = np.r_[:16, 75:91]
    assert np.array_equal(fixed.rotations[:, right], SLIDING.rotations[:, right])
    assert JOINT["RightLeg"] not in fixed.translations_m and stretch_mm(fixed) > 1
    assert np.array_equal(world_positions_m(fixed)[outside], world_positions_m(SLIDING)[outside])


def test_the_users_contacts_are_followed():
    own = slice(STANCE.start + 6, STANCE.stop - 5)

    def ball_m(motion):
        return world_positions_m(motion)[own, JOINT["LeftToeBase"], :2]

    target = ball_m(SLIDING)[0] + (0.04, 0.02)
    assert np.abs(ball_m(kovar(edits=users(target_m=(*target, 0.0)))) - target).max() < 0.002
    assert np.ptp(ball_m(kovar(edits=users(pivot="toe"))), axis=0).max() < 1e-6
    for mode in ("slide", "suppressed"):
        assert np.ptp(ball_m(kovar(edits=users(mode=mode))), axis=0).max() > 0.02


@pytest.mark.parametrize(("level", "in_place"), [("stride", False), ("frame", True), ("kovar", False), ("kovar", True)])
def test_a_loop_stays_closed(level, in_place):
    given = takes.cycle(in_place=in_place).motion
    given = replace(given, translations_m={0: given.translation_m(0) * (1, 1.1, 1)})
    fixed = fix(given, Settings(level=level, cyclic=True)).motion
    at = world_positions_m(fixed)
    assert np.abs((at[0] - at[0, 0]) - (at[-1] - at[-1, 0])).max() < 1e-6
    assert not np.array_equal(fixed.rotations, given.rotations)


@pytest.mark.parametrize("family", ["legs", "mmd", "rigify-deform", "unreal5"])
def test_any_skeleton_is_planted(family):
    report = retarget(SLIDING, rigs.build(family).motion, Settings(level="kovar")).report.as_dict()
    assert report["after"]["slide_mm"] < 4 < report["before"]["slide_mm"] / 5


def test_feet_land_on_a_surface():
    class Ramp:
        def under(self, points_m, headroom_m):
            return 0.3 - 0.1 * points_m[..., 1]

    fixed = fix(SLIDING, Settings(level="kovar"), character=Character(surface=Ramp())).motion
    on_ramp = replace(WALK, grade=0.1)
    assert measures.slides_mm(fixed, WALK).mean() < 4
    assert np.abs(measures.heights_mm(fixed, on_ramp, 0.3)[WALK.planted]).max() < 6


def test_the_root_goes_to_the_nearest_place_within_reach():
    random = np.random.default_rng(0)
    centres, radii = random.normal(size=(2, 200, 3)), random.uniform(0.5, 2, (2, 200))
    found, tried = within_reach_m(centres, radii), random.normal(size=(2000, 1, 1, 3))
    meet, inside = norm(centres[0] - centres[1]) < radii.sum(0), (norm(tried - centres) <= radii).all(1)
    assert (norm(found - centres) <= radii + 1e-7)[:, meet].all() and 50 < meet.sum() < 200
    assert (norm(found) <= np.where(inside, norm(tried)[:, 0], np.inf).min(0)).all()


def test_a_knee_is_damped_only_near_full_extension():
    bend = Bend(np.array([1.2, 0.1, -0.1]), np.full(3, 0.36), np.full(3, 0.36))
    bent, straight, overstretched = damped_rad(bend, bend.span_m(np.array([1.0, 0.0, 0.1])), 0.7)
    assert bent == pytest.approx(1.0) and 0.095 < straight < 0.1 and overstretched == pytest.approx(-0.1)


def test_a_fade_meets_both_ends_of_any_gap():
    for gap in (30, 150, 400):
        curve = faded(np.r_[1.0, np.zeros(gap), -2.0][:, None], np.r_[True, np.zeros(gap, bool), True], 100)[:, 0]
        assert curve[[0, -1]].tolist() == [1, -2] and np.abs(curve[[1, -2]] - [1, -2]).max() < 0.01
    assert not curve[100:-100].any()
    sizes = np.random.default_rng(0).random(50)
    assert (enveloped(sizes, 3)[:, 0] >= sizes - 1e-12).all()


@pytest.mark.parametrize(
    "bad", [{"joint_blend_s": -1}, {"root_filter_s": np.nan}, {"knee_damping_rad": 40}, {"ankle_roll": "flat"}]
)
def test_bad_options_are_named(bad):
    with pytest.raises(GaitRigError, match=" ".join(next(iter(bad)).split("_")[:2])):
        KovarOptions(**bad)
