from dataclasses import replace

import numpy as np
import pytest
import rigs
import takes
from takes import hands

from gaitrig.core.anim.kinematics import pose, world_positions_m
from gaitrig.core.anim.motion import Motion, Skeleton
from gaitrig.core.body.body import track
from gaitrig.core.body.mapping import map_body
from gaitrig.core.body.shoes import Shoe
from gaitrig.core.character import Character, Placement
from gaitrig.core.correct.settings import Settings
from gaitrig.core.errors import BodyError, GaitRigError
from gaitrig.core.gait.stillness import stillest_velocity
from gaitrig.core.maths.rotations import (
    UP,
    angle_between,
    dot,
    from_axis_angle,
    from_rotvec,
    inverse,
    multiply,
    norm,
    rotate,
    to_rotvec,
    unit,
)
from gaitrig.core.maths.signals import smooth
from gaitrig.core.pipeline import analyse, fix, retarget

WALK = takes.walk(seconds=4)
PARTS = map_body(WALK.motion)
SHAPES = {"child": rigs.CHILD, "lanky": rigs.LANKY, "brute": rigs.BRUTE}


def slides_mm(result, made):
    """Over the true stances."""
    dt, ground = result.motion.frame_time_s, result.analysis.ground
    soles = (
        track(result.motion, result.analysis.body).soles_m
        - ground.treadmill_travel_m(made.motion.frames, dt)[:, None, None]
    )
    steps = norm(stillest_velocity(np.diff(soles, axis=0)))
    trim = round(0.033 / dt)
    spans = [(side, one.start + trim, one.stop - 1 - trim) for side in (0, 1) for one in made.stances[side]]
    return [1000 * steps[start:stop, side].sum() for side, start, stop in spans if stop > start]


def assert_planted(result, made=WALK):
    assert np.median(slides_mm(result, made)) < 2
    assert np.percentile(slides_mm(result, made), 90) < 5
    assert result.report.after.penetration_mm < 5


def bones(motion, parts):
    """(frames, 8, 3): upper arms, forearms, thighs and shins."""
    at = world_positions_m(motion)
    chains = [(arm.shoulder, arm.elbow, arm.wrist) for arm in parts.arms] + [leg.joints[:3] for leg in parts.legs]
    return np.concatenate([np.diff(at[:, list(chain)], axis=1) for chain in chains], 1)


def hips_m(result):
    return track(result.motion, result.analysis.body).pelvis_m


@pytest.mark.parametrize("family", ["armless", "legs"])
def test_a_walk_goes_on_to_and_off_a_figure_that_lacks_parts(family):
    result = retarget(WALK.motion, rigs.build(family).motion)
    assert_planted(result)
    assert_planted(retarget(result.motion, rigs.build("mixamo").motion))


@pytest.mark.parametrize("family", sorted(set(rigs.FAMILIES) - {"armless", "legs"}))
def test_a_walk_goes_on_to_every_family(family):
    rig = rigs.build(family, pose="A")
    result = retarget(takes.drifting(WALK.motion), rig.motion)
    assert_planted(result)
    off_deg = np.degrees(angle_between(bones(result.motion, rig.body), bones(WALK.motion, PARTS)))
    assert off_deg[:, :4].max() < 0.1
    assert off_deg[:, 4:].mean() < 3
    assert result.analysis.ground.height_m == 0


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("make", [takes.walk, takes.run, takes.jumps, takes.stairs, takes.slope, takes.treadmill])
def test_other_proportions_stay_planted_and_do_not_pop(make, shape):
    made = make(seconds=4, fps=60)
    result = retarget(made.motion, rigs.build("mixamo", proportions=SHAPES[shape]).motion)
    assert_planted(result, made)
    assert result.report.jolts["knee"] < 1.5


def test_the_rest_pose_does_not_matter():
    t_pose, a_pose = (rigs.build("mixamo", pose=rest).motion for rest in "TA")
    expected = world_positions_m(retarget(WALK.motion, t_pose).motion)
    assert norm(world_positions_m(retarget(WALK.motion, a_pose).motion) - expected).max() < 0.005


def with_other_joint_axes(motion, seed):
    """The same poses in the world, on a skeleton whose zero pose is a heap."""
    skeleton = motion.skeleton
    axes = from_rotvec(np.random.default_rng(seed).normal(size=(len(skeleton.names), 3)))
    parents = np.concatenate([axes, [[1.0, 0, 0, 0]]])[list(skeleton.parents)]
    axes[list(skeleton.is_end)] = parents[list(skeleton.is_end)]
    rotations = multiply(inverse(parents), multiply(motion.rotations, axes))
    paths = {joint: rotate(inverse(parents[joint]), path) for joint, path in motion.translations_m.items()}
    heap = replace(skeleton, offsets_m=rotate(inverse(parents), skeleton.offsets_m))
    return Motion(heap, rotations, paths, motion.frame_time_s)


@pytest.mark.parametrize("heaped", ["source", "target"])
def test_a_zero_pose_that_does_not_stand_does_not_matter(heaped):
    plain = takes.start_and_stop().motion
    given = {"source": plain, "target": plain, heaped: with_other_joint_axes(plain, 3)}
    result = retarget(given["source"], given["target"])
    assert norm(world_positions_m(result.motion) - world_positions_m(fix(plain).motion)).max() < 0.04


@pytest.mark.parametrize("shape", SHAPES)
def test_strides_scale_with_the_legs_or_keep_the_footprints(shape):
    rig, source = rigs.build("mixamo", proportions=SHAPES[shape]).motion, analyse(WALK.motion).body
    walked = np.ptp(track(WALK.motion, source).pelvis_m[:, 1])
    scaled = retarget(WALK.motion, rig)
    assert np.ptp(hips_m(scaled)[:, 1]) == pytest.approx(walked * scaled.analysis.body.leg_m / source.leg_m, rel=0.15)
    kept = retarget(WALK.motion, rig, placement=Placement(keep_footprints=True))
    balls = [
        track(motion, body).soles_m[:, :, 1]
        for motion, body in ((kept.motion, kept.analysis.body), (WALK.motion, source))
    ]
    assert np.median(norm(balls[0] - balls[1])[WALK.pivots == 1]) < 0.005
    assert_planted(kept)


def test_a_take_is_placed_by_an_offset_and_a_heading():
    rig = rigs.build("mixamo").motion
    own = hips_m(retarget(WALK.motion, rig))
    placed = retarget(WALK.motion, rig, placement=Placement(offset_m=(1.0, 2.0, 0.5), heading_rad=1.0))
    path = hips_m(placed)
    assert norm(path[0] - own[0] - [1, 2, 0.5]) < 0.05
    assert norm(path - path[0] - rotate(from_axis_angle(UP, 1.0), own - own[0])).max() < 0.005
    assert_planted(placed)


def test_legs_on_narrow_hips_still_pass_each_other():
    offsets = WALK.motion.skeleton.offsets_m.copy()
    offsets[[leg.hip for leg in PARTS.legs], 0] *= 0.3
    result = retarget(WALK.motion, Motion.at_rest(replace(WALK.motion.skeleton, offsets_m=offsets)))
    at = world_positions_m(result.motion)
    for joint in ("knee", "ankle"):
        gap = at[:, getattr(PARTS.legs[0], joint)] - at[:, getattr(PARTS.legs[1], joint)]
        assert gap[np.abs(gap[:, 1]) < 0.1, 0].min() > 0.055
    assert_planted(result)


@pytest.mark.parametrize("reach", [0.95, 1.0, 1.05])
def test_knees_bend_forwards_and_do_not_pop_near_full_reach(reach):
    made = takes.walk(seconds=4, fps=60)
    offsets = made.motion.skeleton.offsets_m.copy()
    offsets[[joint for leg in PARTS.legs for joint in (leg.knee, leg.ankle)]] /= reach
    rig = Motion.at_rest(replace(made.motion.skeleton, offsets_m=offsets))
    result = retarget(made.motion, rig, placement=Placement(keep_footprints=True))
    legs = unit(bones(result.motion, PARTS)[:, 4:])
    assert np.cross(legs[:, ::2], legs[:, 1::2])[..., 0].min() > -0.01
    assert result.report.jolts["knee"] < 1.3
    assert_planted(result, made)


def test_travel_is_recovered_from_the_feet():
    made = takes.treadmill()
    result = fix(made.motion, Settings(root="recover"))
    assert not result.analysis.ground.in_place
    assert_planted(result, made)
    travel = hips_m(result)[-1] - hips_m(result)[0]
    assert -travel[1] == pytest.approx(made.treadmill_m_s[1] * made.motion.duration_s, rel=0.02)


@pytest.mark.parametrize("made", [WALK, takes.cycle()])
def test_a_take_plays_in_place(made):
    result = fix(made.motion, Settings(root="in_place"))
    assert np.ptp(hips_m(result)[:, :2], axis=0).max() < 0.15
    assert_planted(result, made)


def test_kept_footprints_and_slopes_play_in_place():
    rig, settings = rigs.build("mixamo").motion, Settings(root="in_place")
    kept = retarget(WALK.motion, rig, settings, placement=Placement(keep_footprints=True))
    assert np.ptp(hips_m(kept)[:, :2], axis=0).max() < 0.15
    assert_planted(kept)
    slope = takes.slope()
    assert_planted(fix(slope.motion, settings), slope)


def test_a_calibration_pose_does_not_turn_the_root_bone():
    posed = takes.t_posed(takes.walk(seconds=4, turn_deg_s=40).motion.take(slice(60, None)))
    rig, settings = rigs.build("unreal5").motion, Settings(root="bone")
    with_pose, without = (retarget(take, rig, settings).motion for take in (posed, posed.take(slice(1, None))))
    np.testing.assert_allclose(with_pose.rotations[1:, 0], without.rotations[:, 0], atol=0.02)


def test_root_motion_moves_to_a_root_bone():
    made, rig = takes.walk(seconds=4, turn_deg_s=30), rigs.build("unreal5")
    on_hips, on_root = (retarget(made.motion, rig.motion, Settings(root=root)) for root in ("hips", "bone"))
    body = [joint for leg in rig.body.legs for joint in leg.joints]
    np.testing.assert_allclose(*(world_positions_m(one.motion)[:, body] for one in (on_root, on_hips)), atol=1e-9)
    root = pose(on_root.motion, [0])
    assert np.abs(root.positions_m[0][:, 2]).max() < 1e-9
    assert norm((root.positions_m[0] - hips_m(on_root))[:, :2]).max() < 0.1
    assert 2 * np.arccos(abs(dot(*root.rotations[0][[0, -1]]))) == pytest.approx(np.radians(120), abs=0.2)


def test_root_motion_needs_a_root_bone():
    with pytest.raises(GaitRigError, match="no bone above its hips"):
        fix(WALK.motion, Settings(root="bone"))


def test_the_user_says_what_kind_of_ground_it_is():
    stairs, ramp = takes.stairs().motion, takes.tilted(takes.walk().motion, 2.0)
    assert np.ptp(hips_m(fix(stairs, Settings(ground="level")))[:, 2]) < 0.25
    assert np.ptp(hips_m(fix(ramp, Settings(ground="uneven")))[:, 2]) > 0.2 > np.ptp(hips_m(fix(ramp))[:, 2])


class Hills:
    def __init__(self, height):
        self.height = height

    def under(self, points_m, headroom_m):
        return self.height(points_m[..., 0], points_m[..., 1])


@pytest.mark.parametrize(
    "height",
    [
        lambda x, y: 0.08 * np.sin(2.5 * y) + 0.05 * np.sin(3 * x + y) + 2.0,
        lambda x, y: -0.2 * y + 0.1 * x,
        lambda x, y: 0.12 * np.floor(-y / 1.4),
    ],
    ids=["bumps", "slope", "steps"],
)
def test_a_walk_follows_a_surface(height):
    made = takes.walk(fps=60)
    result = fix(takes.drifting(made.motion), character=Character(surface=Hills(height)))
    soles = track(result.motion, result.analysis.body).soles_m
    above = soles[..., 2] - height(soles[..., 0], soles[..., 1])
    assert above.min() > -0.005
    assert np.median(above[made.pivots == 1].max(1)) < 0.005
    assert_planted(result, made)
    assert result.report.jolts["knee"] < 2


@pytest.mark.parametrize(("on_toes", "toe_roll_rad"), [(0.0, 0.0), (1.0, 0.0), (1.0, 0.4)])
def test_a_long_shoe_stays_above_the_floor_however_it_bends(on_toes, toe_roll_rad):
    rotations, balls = WALK.motion.rotations.copy(), [leg.ball for leg in PARTS.legs]
    # Captured toes often roll as they leave the floor.
    roll = from_axis_angle(np.array([0, 1.0, 0]), toe_roll_rad * (WALK.pivots >= 2))
    rotations[:, balls] = multiply(rotations[:, balls], roll)
    corners = np.array([(x, y, -0.12) for y in (0.08, -0.26) for x in (-0.05, 0.05)] + [(0, -0.18, -0.07)])
    shoe = Shoe(corners, np.array([0, 0, on_toes, on_toes, 1]))
    rig = Motion.at_rest(WALK.motion.skeleton)
    world = pose(
        retarget(replace(WALK.motion, rotations=rotations), rig, character=Character(shoes=(shoe, shoe))).motion
    )
    for leg in PARTS.legs:
        rigid, bent = (
            world.positions_m[joint][:, None] + rotate(world.rotations[joint][:, None], corners - from_ankle)
            for joint, from_ankle in ((leg.ankle, 0), (leg.ball, rig.skeleton.offsets_m[leg.ball]))
        )
        lowest = np.where(shoe.on_toes[:, None], bent, rigid)[..., 2].min(1)
        assert lowest.min() > -0.005
        assert np.median(lowest[WALK.planted[:, PARTS.legs.index(leg)]]) < 0.002


@pytest.mark.parametrize("fps", [30, 60, 120])
def test_long_toes_that_come_down_late_in_the_push_off_do_not_jerk_the_leg(fps):
    made, balls = takes.walk(seconds=4, fps=fps), np.array([leg.ball for leg in PARTS.legs])
    rotations, offsets_m = made.motion.rotations.copy(), made.motion.skeleton.offsets_m.copy()
    raised_rad = 0.5 * smooth(1.0 * (made.pivots == 2), 0.04 * fps)
    rotations[:, balls] = multiply(rotations[:, balls], from_axis_angle(np.array([-1.0, 0, 0]), raised_rad))
    offsets_m[balls, 1] *= 0.7
    offsets_m[balls + 1] *= 1.6
    rig = Motion.at_rest(replace(made.motion.skeleton, offsets_m=offsets_m))
    report = retarget(replace(made.motion, rotations=rotations), rig).report
    assert report.jolts["hips"] < 1.5 and report.jolts["knee"] < 1.2 and report.after.slide_mm < 1


def test_feet_that_are_never_flat_keep_their_angle():
    source, rig = hands.push_ups().motion, rigs.build("mixamo")
    turns = retarget(source, rig.motion).motion.rotations[:, rig.body.legs[0].ankle]
    assert norm(to_rotvec(turns)).max() < np.radians(45)


def test_a_handstand_reaches_the_floor_on_short_arms():
    source = hands.handstand().motion
    offsets = source.skeleton.offsets_m.copy()
    offsets[[joint for arm in map_body(source).arms for joint in (arm.elbow, arm.wrist)]] *= 0.7
    result = retarget(source, Motion.at_rest(replace(source.skeleton, offsets_m=offsets)))
    assert any(contact.effector == "left_hand" for contact in result.analysis.contacts)
    assert not result.report.problems


def test_a_target_with_no_legs_is_named_as_the_cause():
    stick = Skeleton(("a", "b"), (-1, 0), np.array([[0, 0, 0], [0, 0, 1.0]]), (False, True))
    with pytest.raises(BodyError, match=r"^target"):
        retarget(WALK.motion, Motion.at_rest(stick))
