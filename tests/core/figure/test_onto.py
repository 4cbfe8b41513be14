from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import takes

from gaitrig.core.anim.kinematics import pose, world_positions_m
from gaitrig.core.body.mapping import map_body
from gaitrig.core.correct.settings import Settings
from gaitrig.core.figure.anatomy import usual_design
from gaitrig.core.figure.decompose import decompose, untwisted
from gaitrig.core.figure.design import Design, Proportions
from gaitrig.core.figure.figure import Angles, Figure
from gaitrig.core.figure.ik import Chain, Goal
from gaitrig.core.maths.progress import finish
from gaitrig.core.maths.rotations import (
    UP,
    angle_between,
    from_axis_angle,
    from_rotvec,
    inverse,
    multiply,
    norm,
    rotate,
    unit,
)
from gaitrig.core.onto_figure import fix_figure_steps, onto_figure, performer_height_m

WALK = takes.walk(seconds=3)
LIMITED = [f"{side}_{joint}" for side in ("left", "right") for joint in ("knee", "ankle", "toe")]


@cache
def walked():
    return onto_figure(takes.drifting(WALK.motion), Design())


def soles_m(fitted):
    """(frames, 2, 3, 3): the floor's points under heel, ball and toe end, as the feet carry them."""
    figure, world = fitted.figure, pose(fitted.figure.motion(fitted.angles))
    points = [
        world.positions_m[at] + rotate(world.rotations[at], point * (sign, 1, 1) - figure.links[at].head_m)
        for side, sign in (("L", 1), ("R", -1))
        for link, point in (
            ("foot", figure.feet[0].heel_m),
            ("toes", figure.feet[0].ball_m),
            ("toes", figure.feet[0].tip_m),
        )
        for at in [figure.index[f"{link}.{side}"]]
    ]
    return np.stack(points, 1).reshape(-1, 2, 3, 3)


def assert_planted(fitted, made=WALK):
    soles, dt, size = soles_m(fitted), made.motion.frame_time_s, fitted.figure.body.size
    steps = norm(np.diff(soles, axis=0)).min(2)
    trim = round(0.033 / dt)
    spans = [(side, one.start + trim, one.stop - 1 - trim) for side in (0, 1) for one in made.stances[side]]
    slides_mm = [1000 * steps[start:stop, side].sum() / size for side, start, stop in spans if stop > start]
    assert np.median(slides_mm) < 2
    assert np.percentile(slides_mm, 90) < 5
    assert soles[..., 2].min() > -0.005 * size


def assert_in_range(fitted):
    for name in LIMITED:
        joint = fitted.figure.joints[name]
        values, (low, high) = fitted.angles.values_rad[joint.angles[0]], joint.ranges_rad[0]
        assert low - 1e-6 <= values.min() and values.max() <= high + 1e-6, name


def with_range(joint, low_deg, high_deg):
    usual = usual_design(joint, "anatomical")
    return replace(usual, ranges_rad=(tuple(np.radians([low_deg, high_deg])), *usual.ranges_rad[1:]))


def test_a_drifting_walk_is_planted_in_the_figures_own_angles():
    fitted = walked()
    assert_planted(fitted)
    assert_in_range(fitted)
    assert set(fitted.angles.values_rad) == set(fitted.figure.angles)
    assert fitted.result.report.before.slide_mm > 20
    assert max(fitted.result.report.jolts.values()) < 1.3


@pytest.mark.parametrize(
    "design",
    [
        Design(height_m=1.2, model="robotic"),
        Design(height_m=2.1, valgus_rad=-0.2, proportions=Proportions(shins=1.25, feet=1.3, hips=1.3)),
    ],
)
def test_other_designs_are_planted_too(design):
    fitted = onto_figure(WALK.motion, design, fit_axes=False)
    assert fitted.figure.design == design
    assert_planted(fitted)
    assert_in_range(fitted)


def test_limbs_point_as_the_performers_do():
    fitted, parts = walked(), map_body(WALK.motion)

    def bones(motion, parts):
        at = world_positions_m(motion)
        chains = [(arm.shoulder, arm.elbow, arm.wrist) for arm in parts.arms] + [leg.joints[:3] for leg in parts.legs]
        return np.concatenate([np.diff(at[:, list(chain)], axis=1) for chain in chains], 1)

    theirs = bones(WALK.motion, parts)
    off_deg = np.degrees(angle_between(bones(fitted.result.motion, fitted.figure.body.parts), theirs))
    assert off_deg[:, :4].max() < 1
    assert off_deg[:, 4:].mean() < 3
    assert np.degrees(angle_between(bones(fitted.original, fitted.figure.body.parts), theirs)).max() < 0.1


def test_what_a_knee_cannot_do_goes_to_its_neighbours_and_the_foot_stays():
    rotations, names = WALK.motion.rotations.copy(), WALK.motion.skeleton.names
    knee, ankle = names.index("LeftLeg"), names.index("LeftFoot")
    sway = from_axis_angle(np.array([0, 1.0, 0]), np.radians(8) * np.sin(np.arange(WALK.motion.frames) / 4))
    rotations[:, knee] = multiply(rotations[:, knee], sway)
    rotations[:, ankle] = multiply(inverse(sway), rotations[:, ankle])
    fitted = onto_figure(replace(WALK.motion, rotations=rotations), Design(model="robotic"), Settings(strength=0))
    foot = fitted.figure.index["foot.L"]
    was, now = pose(fitted.original), pose(fitted.figure.motion(fitted.decomposed))
    assert 6 < np.degrees(fitted.errors_rad["left_knee"].max()) < 10
    assert fitted.errors_rad["right_knee"].max() < 0.01
    assert norm(was.positions_m[foot] - now.positions_m[foot]).max() < 0.002
    assert np.degrees(angle_between(rotate(was.rotations[foot], UP), rotate(now.rotations[foot], UP))).max() < 2


def test_fitted_axes_find_a_performers_own():
    usual = usual_design("left_ankle", "anatomical")
    turned = tuple(rotate(from_axis_angle(UP, np.radians(-20)), np.array(usual.axes[0])))
    performer = Figure.of(Design(joints={"left_ankle": replace(usual, axes=(turned, *usual.axes[1:]))}))
    moves = onto_figure(WALK.motion, performer.design, fit_axes=False).result.motion
    fitted, unfitted = (onto_figure(moves, Design(), fit_axes=fit) for fit in (True, False))
    assert fitted.errors_rad["left_ankle"].mean() < 0.6 * unfitted.errors_rad["left_ankle"].mean()
    axes = np.array([one.figure.joints["left_ankle"].design.axes[0] for one in (fitted, unfitted)])
    now, was = angle_between(axes, np.array(turned))
    assert now < 0.7 * was  # anatomy holds it back


def test_narrow_ranges_are_kept_by_bending_knees_and_lifting_heels():
    narrow = {"left_knee": with_range("left_knee", 12, 140), "right_ankle": with_range("right_ankle", -50, 5)}
    assert np.degrees(walked().angles.values_rad["left_knee_flexion"].min()) < 10
    assert np.degrees(walked().angles.values_rad["right_ankle_dorsiflexion"].max()) > 10
    fitted = onto_figure(WALK.motion, Design(joints=narrow))
    assert_in_range(fitted)
    assert_planted(fitted)


def test_a_hand_that_turns_over_is_pronation_and_no_slider_flips():
    figure, twist = Figure.of(Design()), np.radians(np.linspace(-130, 130, 60))
    motion = figure.motion(Angles.pose({"left_elbow_flexion": 1.0}).take(np.zeros(60, int)))
    motion.rotations[:, figure.index["hand.L"]] = multiply(
        from_axis_angle(-UP, twist), from_axis_angle(np.array([0, 1.0, 0]), 0.3)
    )
    found = decompose(figure, untwisted(figure, motion))[0].values_rad
    assert np.degrees(np.abs(found["left_forearm_pronation"] - twist)).max() < 6
    assert np.degrees(np.abs([found["left_wrist_flexion"] - 0.3, found["left_wrist_deviation"]])).max() < 6


@pytest.mark.parametrize("vertebra", ["S1", "T4"])
def test_a_back_that_bends_in_one_place_keeps_most_of_its_lean_and_the_head_its_turn(vertebra):
    figure = Figure.of(Design())
    motion, at = figure.motion(Angles.pose({})), figure.index
    motion.rotations[:, at[vertebra]] = from_axis_angle(np.array([1.0, 0, 0]), np.radians(25))
    evenly = figure.motion(Angles.pose({"spine_flexion": np.radians(25)}))
    was, plain, now = (pose(one) for one in (motion, evenly, figure.motion(decompose(figure, motion)[0])))
    gaps_m = [norm(one.positions_m[at["chest"]] - was.positions_m[at["chest"]]) for one in (now, plain)]
    assert gaps_m[0] < 0.5 * gaps_m[1]
    assert np.allclose(now.rotations[at["head"]], was.rotations[at["head"]], atol=1e-6)


def test_toes_that_spin_about_themselves_change_nothing():
    rotations, toes = WALK.motion.rotations.copy(), WALK.motion.skeleton.names.index("RightToeBase")
    rotations[30:40, toes] = multiply(rotations[30:40, toes], from_axis_angle(np.array([0, 1.0, 0]), np.radians(175)))
    fitted = onto_figure(replace(WALK.motion, rotations=rotations), Design(), fit_axes=False)
    assert np.degrees(np.abs(fitted.angles.values_rad["right_toe_extension"])).max() < 75


def test_fix_feet_on_angles_leaves_all_else_as_it_was():
    figure, angles = walked().figure, walked().decomposed
    spun = {**angles.values_rad, "pelvis_rotation": angles.values_rad["pelvis_rotation"] + 4 * np.pi}
    angles = replace(angles, values_rad=spun)
    fitted = finish(fix_figure_steps(figure, angles))
    assert_planted(fitted)
    assert_in_range(fitted)
    part = finish(fix_figure_steps(figure, angles, Settings(range_s=(1.0, 2.5), right=False))).angles
    for name, was in angles.values_rad.items():
        if not name.startswith(("left_hip", "left_knee", "left_ankle", "left_subtalar", "left_toe")):
            assert np.array_equal(part.values_rad[name], was), name
        assert np.array_equal(part.values_rad[name][:30], was[:30]), name
    assert not np.allclose(part.values_rad["left_knee_flexion"], angles.values_rad["left_knee_flexion"])


@pytest.mark.parametrize("frames", [1, 2])
def test_a_pose_goes_onto_the_figure(frames):
    fitted = onto_figure(takes.stand().motion.take(slice(frames)), Design())
    assert fitted.angles.frames == fitted.original.frames == len(fitted.errors_rad["left_knee"]) == frames
    assert np.abs(soles_m(fitted)[..., 2]).max() < 0.003


def test_root_motion_goes_to_the_figures_root():
    fitted = onto_figure(WALK.motion, Design(), Settings(root="bone"), fit_axes=False)
    assert norm(np.ptp(fitted.angles.root_m, axis=0)) > 2 > 10 * norm(np.ptp(fitted.angles.pelvis_m, axis=0))
    assert_planted(fitted)


def test_the_performers_height_follows_the_legs():
    assert performer_height_m(Figure.of(Design(height_m=1.42)).motion(Angles.pose({}))) == pytest.approx(1.42)


@pytest.mark.parametrize("seed", range(3))
def test_the_inverse_jacobian_reaches_any_pose_that_the_chain_can_take(seed):
    rng, figure = np.random.default_rng(seed), Figure.of(Design(valgus_rad=0.1))
    joints = [figure.joints[f"right_{name}"] for name in ("hip", "knee", "ankle")]
    chain = Chain(joints, from_rotvec(rng.normal(size=(40, 3))))
    true = np.radians(rng.uniform((-30, -20, -20, 20, -30, -10), (80, 30, 20, 110, 10, 15), (40, 6)))
    rotations, places = chain.pose(true)
    goals = [Goal(2, np.zeros(3), places[2])]
    goals += [Goal(2, axis, rotate(rotations[3], axis), 0.2, is_point=False) for axis in np.eye(3)[1:]]
    bounds = np.stack([true - np.inf, true + np.inf])
    solved = chain.solve(goals, true + rng.normal(0, 0.1, true.shape), np.full(6, 1e-4), bounds)
    assert np.abs(solved - true).max() < 1e-3


def test_a_leg_that_cannot_reach_points_at_its_goal_within_its_range():
    joints = [Figure.of(Design()).joints[f"left_{name}"] for name in ("hip", "knee", "ankle")]
    chain, target = Chain(joints, np.array([[1.0, 0, 0, 0]])), np.array([[0.1, -0.4, -1.0]])
    bounds = np.stack([np.full((1, 6), -9.0), np.full((1, 6), 9.0)])
    bounds[0, :, 3] = 0.1
    solved = chain.solve([Goal(2, np.zeros(3), target)], np.full((1, 6), 0.4), np.full(6, 0.01), bounds)
    assert solved[0, 3] == pytest.approx(0.1, abs=0.01)
    assert norm(unit(chain.pose(solved)[1][2]) - unit(target)) < 0.005


def test_the_figures_own_bones_are_recognised():
    figure = walked().figure
    found, known = map_body(walked().result.motion), figure.body.parts
    assert (found.pelvis, found.legs, found.head) == (known.pelvis, known.legs, known.head)
    assert [(arm.shoulder, arm.elbow, arm.wrist) for arm in found.arms] == [
        (arm.shoulder, arm.elbow, arm.wrist) for arm in known.arms
    ]
    assert world_positions_m(figure.motion(Angles.pose({})))[..., 2].max() == pytest.approx(1.75)
