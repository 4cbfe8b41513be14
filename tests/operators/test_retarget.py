"""Retarget, judged on the skin as Blender evaluates it."""

from dataclasses import replace

import characters
import numpy as np
import pytest
import rigs
import takes
from characters import arms_deg, heights_mm, hover_mm, played, slide_mm
from stage import bpy, frames, gap_mm, heads, imported, on_stage, scene  # noqa: F401
from takes import hands

from gaitrig.core.maths.rotations import IDENTITY, angle_between, from_rotvec, inverse, multiply, norm, rotate
from gaitrig.core.synthetic.humanoid import AHEAD

ops = bpy.ops.gaitrig
WALK = takes.walk(seconds=3)


def retargeted(figure, **options):
    assert ops.retarget(**options) == {"FINISHED"}
    return played(figure.skin, frames(figure.owner))


def assert_planted(figure, points, made=WALK, height_m=None, most_hover_mm=5):
    figures = (
        slide_mm(figure, points, made),
        -heights_mm(points, height_m).min(),
        hover_mm(figure, points, made, height_m),
    )
    assert np.less(figures, (2, 5, most_hover_mm)).all(), f"slide, sink and hover are {np.round(figures, 1)} mm"


def travel_m(owner, bone):
    path = heads(owner)[bone]
    return path[-1] - path[0]


@pytest.mark.parametrize(
    ("family", "proportions", "pose", "shoe"),
    [
        ("mixamo", rigs.ADULT, "T", "flat"),
        ("unreal5", rigs.BRUTE, "A", "big"),
        ("vroid", rigs.CHILD, "T", "flat"),
        ("genesis", rigs.LANKY, "A", "heels"),
        ("mmd", rigs.CHILD, "A", "big"),
        ("biped", rigs.BRUTE, "A", "flat"),
        ("rigify", rigs.ADULT, "A", "heels"),
        ("smpl", rigs.LANKY, "T", "big"),
        ("poser", rigs.ADULT, "T", "flat"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_one_click_plants_any_character(tmp_path, family, proportions, pose, shoe):
    figure = characters.build(family, proportions, pose, shoe)
    source = on_stage(tmp_path, takes.drifting(WALK.motion))
    points = retargeted(figure)
    assert frames(figure.owner) == frames(source)
    assert arms_deg(figure, heads(figure.owner), heads(source)) < 5
    assert_planted(figure, points)


def test_roll_units_axes_and_names_do_not_matter(tmp_path):
    on_stage(tmp_path, WALK.motion)
    plain = characters.build(name="Plain")
    odd = characters.build(name="Odd", roll=3, as_fbx=True)
    for number, bone in enumerate(odd.owner.data.bones):
        bone.name = f"b{number}"
    expected, found = (retargeted(one, source="take", target=one.owner.name) for one in (plain, odd))
    assert np.abs(found - expected).max() < 0.002


def test_t_pose_and_a_pose_give_the_same(tmp_path):
    on_stage(tmp_path, WALK.motion)
    figures = [characters.build(pose=pose, name=pose) for pose in "TA"]
    for figure in figures:
        ops.retarget(source="take", target=figure.owner.name)
    assert gap_mm(*(heads(figure.owner) for figure in figures)) < 5


def test_a_dead_straight_leg_bends_forward(tmp_path):
    figure = characters.build(straight=True)
    on_stage(tmp_path, WALK.motion)
    assert_planted(figure, retargeted(figure))
    at = heads(figure.owner)
    for leg in figure.rig.body.legs:
        hip, knee, ankle = (at[figure.bone(joint)] for joint in (leg.hip, leg.knee, leg.ankle))
        assert np.cross(knee - hip, ankle - knee)[:, 0].min() > -1e-4
        assert np.degrees(angle_between(knee - hip, ankle - knee)).max() > 40


def test_the_source_need_not_stand_in_its_zero_pose(tmp_path):
    motion, parents = WALK.motion, list(WALK.motion.skeleton.parents)
    turns = np.vstack([from_rotvec(np.random.default_rng(1).normal(0, 1, (len(parents), 3))), IDENTITY])
    turns[:-1][list(motion.skeleton.is_end)] = turns[parents][list(motion.skeleton.is_end)]
    skeleton = replace(motion.skeleton, offsets_m=rotate(inverse(turns[parents]), motion.skeleton.offsets_m))
    rotations = multiply(multiply(inverse(turns[parents]), motion.rotations), turns[:-1])
    figure, source = characters.build(), on_stage(tmp_path, replace(motion, skeleton=skeleton, rotations=rotations))
    assert_planted(figure, retargeted(figure))
    assert arms_deg(figure, heads(figure.owner), heads(source)) < 5


@pytest.mark.parametrize(("width", "shin"), [(0.5, 0.6), (2.0, 0.4)])
def test_odd_hips_and_shins_stay_planted_and_the_legs_pass_each_other(tmp_path, width, shin):
    figure = characters.build(proportions=rigs.Proportions(width=width), shin=shin)
    on_stage(tmp_path, WALK.motion)
    assert_planted(figure, retargeted(figure))
    at = heads(figure.owner)
    for part in ("knee", "ankle"):
        left, right = (at[figure.bone(getattr(leg, part))] for leg in figure.rig.body.legs)
        assert (left - right)[:, 0].min() > 0.05


@pytest.mark.parametrize("legs", [0.95, 1.0, 1.05])
def test_knees_do_not_pop_around_full_reach(tmp_path, legs):
    def sharpest_bend(at, names):
        hip, knee, ankle = (at[name] for name in names)
        return np.abs(np.diff(angle_between(knee - hip, ankle - knee), 2)).max()

    figure, source = characters.build(proportions=rigs.Proportions(legs=legs)), on_stage(tmp_path, WALK.motion)
    assert_planted(figure, retargeted(figure, keep_footprints=True))
    own = sharpest_bend(heads(figure.owner), map(figure.bone, figure.rig.body.legs[0].joints[:3]))
    assert own < 1.5 * sharpest_bend(heads(source), ("LeftUpLeg", "LeftLeg", "LeftFoot"))


def test_strides_scale_with_the_legs_unless_footprints_are_kept(tmp_path):
    figure = characters.build(proportions=rigs.Proportions(legs=1.15, feet=1.15))
    walked_m = norm(travel_m(on_stage(tmp_path, WALK.motion), "Hips"))
    ops.retarget()
    assert norm(travel_m(figure.owner, figure.hips)) == pytest.approx(1.15 * walked_m, rel=0.03)
    assert_planted(figure, retargeted(figure, keep_footprints=True))
    assert norm(travel_m(figure.owner, figure.hips)) == pytest.approx(walked_m, rel=0.02)


def test_offset_and_heading_place_the_take(tmp_path):
    figure = characters.build()
    on_stage(tmp_path, WALK.motion)
    ops.retarget()
    start, (x, y, _) = heads(figure.owner)[figure.hips][0], travel_m(figure.owner, figure.hips)
    points = retargeted(figure, offset=(2, 1, 0.5), heading=np.pi / 2)
    assert heads(figure.owner)[figure.hips][0] - start == pytest.approx((2, 1, 0.5), abs=0.03)
    assert travel_m(figure.owner, figure.hips)[:2] == pytest.approx((-y, x), abs=0.01)
    assert_planted(figure, points - (0, 0, 0.5))


@pytest.mark.parametrize("shoe", ["flat", "big", "heels"])
def test_feet_land_on_a_bumpy_mesh(tmp_path, shoe):
    figure = characters.build(shoe=shoe)
    characters.ground()
    on_stage(tmp_path, WALK.motion)
    points = retargeted(figure, ground_mesh="Ground")
    # The heel of a long shoe lands on the plane that the shoe will lie in, which a bump falls away from.
    assert_planted(figure, points, height_m=characters.bumps_m, most_hover_mm=10 if shoe == "big" else 5)


def test_stairs_are_kept_unless_the_floor_is_said_to_be_level(tmp_path):
    figure, made = characters.build(), takes.stairs(seconds=4)
    climbed_m = travel_m(on_stage(tmp_path, made.motion), "Hips")[2]
    assert slide_mm(figure, retargeted(figure), made) < 2
    assert travel_m(figure.owner, figure.hips)[2] == pytest.approx(climbed_m, rel=0.05)
    ops.retarget(ground="LEVEL")
    assert abs(travel_m(figure.owner, figure.hips)[2]) < 0.2 * climbed_m


def test_a_wandering_floor_is_levelled(tmp_path):
    figure, made = characters.build(), takes.walk(seconds=5)
    on_stage(tmp_path, takes.wandering_floor(made.motion, 0.08))
    assert_planted(figure, retargeted(figure), made)


@pytest.mark.parametrize("family", ["unreal4", "mixamo"])
def test_travel_moves_to_the_root_bone_which_is_added_if_need_be(tmp_path, family):
    figure = characters.build(family)
    on_stage(tmp_path, WALK.motion)
    on_hips = retargeted(figure)
    assert np.abs(retargeted(figure, root="BONE") - on_hips).max() < 0.001
    path = []
    for frame in frames(figure.owner):
        bpy.context.scene.frame_set(frame)
        path.append(figure.owner.pose.bones["root"].head[:])
    hips = heads(figure.owner)[figure.hips]
    assert np.abs(np.array(path)[:, 2]).max() < 0.005
    assert norm((hips - path)[:, :2]).max() < 0.1
    assert np.ptp(np.array(path)[15:-15, 0]) < 0.5 * np.ptp(hips[:, 0])


def test_in_place_stays_put(tmp_path):
    figure = characters.build()
    on_stage(tmp_path, WALK.motion)
    points = retargeted(figure, root="IN_PLACE")
    assert np.ptp(heads(figure.owner)[figure.hips], axis=0).max() < 0.15
    assert heights_mm(points).min() > -5


def test_travel_is_recovered_from_the_feet(tmp_path):
    figure, made = characters.build(), takes.treadmill(seconds=3)
    on_stage(tmp_path, made.motion)
    assert_planted(figure, retargeted(figure, root="RECOVER"), made)
    assert travel_m(figure.owner, figure.hips) @ AHEAD == pytest.approx(3 * made.treadmill_m_s[1], rel=0.08)


def test_hands_on_the_floor_are_planted(tmp_path):
    figure = characters.build(proportions=rigs.Proportions(arms=1.1, trunk=1.1))
    on_stage(tmp_path, takes.shaky(hands.push_ups().motion), up="Y")
    wrist, wanders_mm = figure.arms[0][2], []
    for planted in (False, True):
        ops.retarget(hands=planted)
        wanders_mm.append(1000 * np.ptp(heads(figure.owner)[wrist][10:-10], axis=0).max())
    assert wanders_mm[1] < 2 < wanders_mm[0] / 3
    assert {"LEFT_HAND", "RIGHT_HAND"} <= {
        row.effector for row in figure.owner.animation_data.action.gaitrig[0].contacts
    }


def test_a_hand_contact_can_be_set_anywhere(tmp_path):
    figure = characters.build()
    on_stage(tmp_path, takes.stand(seconds=3).motion)
    ops.retarget()
    free = heads(figure.owner)[figure.arms[0][2]][20:70]
    ops.add_contact(effector="LEFT_HAND", frame_start=15, frame_end=75)
    ops.retarget()
    held = heads(figure.owner)[figure.arms[0][2]][20:70]
    assert np.ptp(held, axis=0).max() < 0.002 < np.ptp(free, axis=0).max() / 5
