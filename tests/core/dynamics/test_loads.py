import tracemalloc
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import takes
from takes import hands

from gaitrig.core.dynamics import loads as module
from gaitrig.core.dynamics.loads import loads
from gaitrig.core.dynamics.masses import Physique
from gaitrig.core.dynamics.reactions import Demand, share
from gaitrig.core.dynamics.support_polygon import Patches, hull, margins_m
from gaitrig.core.gait.contacts import Contact, contact_mask
from gaitrig.core.maths.rotations import GRAVITY_M_S2, UP, from_axis_angle, multiply, norm, rotate
from gaitrig.core.pipeline import analyse

PHYSIQUE, WEIGHT_N = Physique(mass_kg=80), 80 * GRAVITY_M_S2


def of(motion):
    return loads(motion, analyse(motion), PHYSIQUE)


@cache
def made(name, **options):
    take = getattr(takes, name)(**options)
    return take, of(take.motion)


def needed_n(found):
    return found.reactions_n.sum(1) + found.residual_n


def still(frames):
    return takes.stand(1).motion.take(np.zeros(frames, int))


@pytest.mark.parametrize("frames", [1, 2, 3, 40])
def test_a_standing_figure_s_reaction_is_its_weight(frames):
    found = of(still(frames))
    assert found.reactions_n.sum(1) == pytest.approx(np.tile(WEIGHT_N * UP, (frames, 1)), abs=1e-6)
    assert found.reactions_n[..., 2] == pytest.approx(WEIGHT_N / 2, rel=0.02)
    assert found.zmp_m == pytest.approx(found.centre_m * [1, 1, 0], abs=0.005)
    assert norm(found.residual_n_m).max() < 1e-3
    assert (found.margin_m > 0.04).all() and not found.off_balance.any()
    assert found.pressure_centres_m.mean(1) == pytest.approx(found.zmp_m, abs=0.002)


@pytest.mark.parametrize("ahead_m", [0.06, 0.14])
def test_a_runner_presses_where_the_zero_moment_point_is_on_average(ahead_m):
    """In a stance of 0.2 s the point swings 0.15 m either way, off the end of a sole that runs from 0 to 0.16 m."""
    phase = np.linspace(-0.5, 1.5, 81)
    down = np.column_stack([(phase > 0) & (phase < 1), np.zeros(81, bool)])
    force_n = np.outer(2.5 * WEIGHT_N * np.sin(np.pi * phase) * down[:, 0], UP)
    zmp_m, centre_m = np.outer(ahead_m - 0.15 * np.cos(np.pi * phase), (1, 0, 0)), np.tile(UP, (81, 1))
    demand = Demand(centre_m, force_n, np.cross(zmp_m - centre_m, force_n), WEIGHT_N)
    heel_m, ball_m, left_m = (np.tile(one, (81, 2, 1)) for one in ((0.0, 0, 0), (0.16, 0, 0), (0, 0.04, 0)))
    found = share(demand, Patches((0, 1), heel_m, ball_m, left_m, heel_m, ball_m), down, 0 * zmp_m, 1.0, 0.005)
    assert found.centres_m[40, 0, 0] == pytest.approx(ahead_m, abs=0.005)


def test_an_arm_held_out_needs_the_torque_of_its_weight():
    motion = still(1)
    rotations, names = motion.rotations.copy(), motion.skeleton.names
    rotations[:, [names.index("LeftArm"), names.index("LeftForeArm")]] = [1, 0, 0, 0]
    torques = of(replace(motion, rotations=rotations)).torques_n_m
    # An arm is about 4.7% of the body, with its centre some 27 cm from the shoulder.
    assert -torques["left_shoulder"][0, 1] == pytest.approx(0.047 * WEIGHT_N * 0.27, rel=0.2)
    assert norm(torques["right_shoulder"][0]) < 3


@pytest.mark.parametrize(("degrees", "marked"), [(2, False), (18, True), (-14, True)])
def test_a_figure_that_leans_beyond_its_feet_is_marked(degrees, marked):
    motion = still(30)
    rotations, turn, feet = (
        motion.rotations.copy(),
        from_axis_angle(np.array([1.0, 0, 0]), np.radians(degrees)),
        0.08 * UP,
    )
    rotations[:, 0] = multiply(turn, rotations[:, 0])
    for leg in analyse(motion).body.parts.legs:
        rotations[:, leg.ankle] = multiply(rotations[:, leg.ankle], turn * [1, -1, -1, -1])
    found = of(
        replace(motion, rotations=rotations, translations_m={0: feet + rotate(turn, motion.translation_m(0) - feet)})
    )
    assert (found.off_balance == marked).all()
    assert (norm(found.residual_n_m) > 30).all() == marked


def test_a_figure_that_stands_on_one_leg_puts_its_weight_on_that():
    found = made("one_leg")[1]
    assert found.reactions_n[60:120, :, 2] == pytest.approx(np.tile([WEIGHT_N, 0], (60, 1)), rel=0.01)
    assert not found.off_balance.any()


def test_lifting_a_foot_without_moving_over_the_other_is_marked():
    motion = still(90)
    analysis = analyse(motion, edits=[Contact("right_foot", 1.0, 3.0, mode="suppressed", origin="user")])
    found = loads(motion, analysis, PHYSIQUE)
    assert not found.reactions_n[30:, 1].any()
    assert found.off_balance[45:].all() and not found.off_balance[:30].any()


@pytest.mark.parametrize("name", ["walk", "run", "stand", "stairs", "slope", "backwards", "jumps"])
def test_ordinary_motion_is_borne_by_the_feet_that_are_down_and_is_hardly_marked(name):
    take, found = made(name)
    assert found.off_balance.mean() < 0.04
    assert found.reactions_n[..., 2].sum(1).mean() == pytest.approx(WEIGHT_N, rel=0.06)
    assert found.reactions_n[..., 2].min() >= 0
    swinging = ~(take.planted | np.roll(take.planted, 2, 0) | np.roll(take.planted, -2, 0))
    assert not found.reactions_n[swinging].any() and np.isnan(found.pressure_centres_m[swinging]).all()
    flying = np.isnan(found.margin_m)
    assert flying.any() == (name in ("run", "jumps"))
    assert np.isnan(found.zmp_m[flying]).all() and np.isnan(found.support_m[flying]).all()
    assert not found.reactions_n[flying].any()


def test_a_walk_has_the_shapes_and_sizes_of_the_textbooks():
    take, found = made("walk", fps=120, seconds=4)
    stance = take.stances[0][2]
    own = slice(stance.start, stance.stop)
    early, middle, late = np.array_split(found.reactions_n[own, 0] / WEIGHT_N, 3)
    assert 1 < early[:, 2].max() < 1.3 and 0.6 < middle[:, 2].min() < 0.95 and 1 < late[:, 2].max() < 1.3
    assert early[:, 1].mean() > 0.02 and late[:, 1].mean() < -0.02  # it brakes, then pushes
    hip, knee, ankle = (np.array_split(found.moments_n_m_kg[f"left_{name}"][own], 3) for name in module.LEG_JOINTS)
    assert 0.3 < hip[0].max() < 1.3 and -1.3 < hip[2].min() < -0.3
    assert 0.3 < knee[0].max() < 1.3
    assert ankle[0].min() < -0.05 and 1.1 < ankle[2].max() < 1.9
    assert np.abs(np.diff(found.reactions_n, axis=0)).max() < 0.12 * WEIGHT_N
    assert np.abs(found.residual_n[:, 2]).max() < 1e-6 and norm(found.residual_n).mean() < 0.1 * WEIGHT_N


@pytest.mark.parametrize("fps", [30, 250])
def test_the_rate_changes_little(fps):
    usual, other = made("walk", fps=120, seconds=4)[1], made("walk", fps=fps, seconds=4)[1]
    gaps_n = needed_n(usual)[::12] - needed_n(other)[:: fps // 10]
    assert norm(gaps_n)[1:-1].max() < 0.02 * WEIGHT_N and norm(gaps_n).max() < 0.1 * WEIGHT_N


def test_a_treadmill_and_a_smaller_figure_load_as_the_walk_does():
    walk, treadmill, small = made("walk")[1], made("treadmill")[1], made("walk", size=0.25, fps=60, seconds=3)[1]
    assert np.abs(treadmill.reactions_n - walk.reactions_n).mean() < 0.01 * WEIGHT_N
    assert np.abs(needed_n(small) - needed_n(walk)).max() < 0.001 * WEIGHT_N


def test_on_stairs_the_pressure_lies_on_the_treads():
    take, found = made("stairs")
    alone = (
        take.planted
        & ~take.planted[:, ::-1]
        & (found.reactions_n[..., 2] > 0.99 * found.reactions_n[..., 2].sum(1)[:, None])
    )
    assert found.pressure_centres_m[alone][:, 2] == pytest.approx(take.ground_m[alone], abs=0.03)
    assert found.zmp_m[alone.any(1), 2] == pytest.approx(take.ground_m[alone], abs=0.03)


def test_a_calibration_pose_adds_no_force():
    take, found = made("walk")
    posed = of(takes.t_posed(take.motion))
    assert posed.reactions_n[1:] == pytest.approx(found.reactions_n, abs=1e-3)
    assert (posed.reactions_n[0] == posed.reactions_n[1]).all()


def test_the_support_shrinks_to_the_forefeet_on_tiptoe():
    lengths_m = np.ptp(made("tiptoe")[1].support_m[[0, 52], :, 1], axis=1)
    assert 0.24 < lengths_m[0] < 0.33 and lengths_m[1] < 0.13


@pytest.mark.parametrize(("take", "low", "high"), [(hands.handstand, 0.99, 1.01), (hands.push_ups, 0.6, 0.8)])
def test_planted_hands_bear_weight(take, low, high):
    found = of(take().motion)
    assert low < found.hand_reactions_n[..., 2].sum(1).mean() / WEIGHT_N < high
    assert not found.off_balance.any()


def test_a_body_with_nothing_to_stand_on_leaves_its_weight_as_the_residual():
    motion = takes.hanging(2).motion
    assert not contact_mask(analyse(motion).contacts, motion.frames, 1 / 30).any()
    found = of(motion)
    assert not found.reactions_n.any() and found.residual_n[:, 2].mean() == pytest.approx(WEIGHT_N, rel=0.02)


def test_stretches_leave_no_seam_and_bound_the_memory(monkeypatch):
    motion = takes.walk(14).motion
    analysis = analyse(motion)
    found, spare = [], []
    for at_once in (800, 150):
        monkeypatch.setattr(module, "_AT_ONCE", at_once)
        tracemalloc.start()
        found.append(loads(motion, analysis).torques_n_m["left_hip"])
        kept, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        spare.append(most - kept)
    assert found[1] == pytest.approx(found[0], abs=1e-6)
    assert spare[1] < 0.8 * spare[0]


@pytest.mark.parametrize("on_a_grid", [False, True])
def test_a_hull_holds_every_point_and_turns_one_way(on_a_grid):
    points = np.random.default_rng(0).normal(size=(500, 8, 3))
    points = points.round() if on_a_grid else points
    corners = hull(points)
    assert min(margins_m(corners, point).min() for point in points.swapaxes(0, 1)) > -1e-9
    assert (corners[:, :, None] == points[:, None]).all(3).any(2).all()
    square = hull(np.array([[[1.0, 1, 0], [-1, -1, 0], [1, -1, 0], [0, 0, 0], [-1, 1, 0]]] * 2))
    assert margins_m(square, np.array([[0.5, 0, 0], [4, 5, 0]])) == pytest.approx([0.5, -5])


@pytest.mark.parametrize("degrees", [10, -15])
def test_a_walk_that_leans_from_its_feet_is_marked(degrees):
    motion = takes.treadmill(3).motion
    rotations, turn = motion.rotations.copy(), from_axis_angle(np.array([1.0, 0, 0]), np.radians(degrees))
    rotations[:, 0] = multiply(turn, rotations[:, 0])
    leaning = replace(motion, rotations=rotations, translations_m={0: rotate(turn, motion.translation_m(0))})
    assert loads(leaning, analyse(motion)).off_balance.mean() > 0.5
