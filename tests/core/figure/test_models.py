"""The joints against their sources, and against what a clinician means by each angle."""

import numpy as np
import pytest

from gaitrig.core.anim.kinematics import world_positions_m
from gaitrig.core.figure.anatomy import NECK, SHARES, TRUNK
from gaitrig.core.figure.design import MODELS, Design
from gaitrig.core.figure.figure import Angles, Figure
from gaitrig.core.maths.rotations import IDENTITY, inverse, multiply, rotate, to_rotvec

FIGURE = Figure.of(Design())
LEFT, FORWARDS, UP = np.diag([1.0, -1.0, 1.0])


def posed(figure=FIGURE, **degrees):
    return figure.motion(Angles.pose({name: np.radians(value) for name, value in degrees.items()}))


def turn_of(motion, link):
    """In the world."""
    total = IDENTITY
    for joint in motion.skeleton.lineage(motion.skeleton.names.index(link)):
        total = multiply(motion.rotations[0, joint], total)
    return total


def own_deg(motion, links):
    return np.degrees(to_rotvec(motion.rotations[0, [FIGURE.index[link] for link in links]]))


@pytest.mark.parametrize(("joint", "links"), [("spine", TRUNK), ("neck", NECK)])
def test_the_vertebrae_share_the_whole_of_each_angle(joint, links):
    assert SHARES[joint].sum(0) == pytest.approx(1)
    for axis, angle in enumerate(FIGURE.joints[joint].angles):
        motion = posed(**{angle: 40})
        assert own_deg(motion, links)[:, axis] == pytest.approx(40 * SHARES[joint][:, axis])
        if angle != "neck_lateral_flexion":
            assert np.degrees(to_rotvec(turn_of(motion, "head"))) == pytest.approx(40 * np.eye(3)[axis])


def test_the_shares_are_those_of_table_a2():
    assert own_deg(posed(neck_rotation=40), ["C1"])[0, 2] == pytest.approx(40 * 0.55)
    assert own_deg(posed(spine_flexion=40), ["L5", "T1"])[:, 0] == pytest.approx([40 * 0.11, 40 * 0.025])
    assert own_deg(posed(spine_lateral_flexion=40), ["T11"])[0, 1] == pytest.approx(40 * 8.5 / 99.5)


def test_a_neck_that_bends_aside_turns_to_that_side_ten_to_three():
    assert own_deg(posed(neck_lateral_flexion=30), NECK).sum(0) == pytest.approx([0, 30, 9])
    assert own_deg(posed(spine_lateral_flexion=30), TRUNK).sum(0) == pytest.approx([0, 30, 0])


@pytest.mark.parametrize("angle", ["left_shoulder_abduction", "left_shoulder_flexion"])
def test_the_girdle_follows_the_arm_and_leaves_its_direction_alone(angle):
    robot = Figure.of(Design(model="robotic"))
    for raised, retraction, elevation in ((0, 0, 0), (90, 5, 7.5), (180, 20, 30)):
        motion, plain = posed(**{angle: raised}), posed(robot, **{angle: raised})
        x, y, z = rotate(turn_of(motion, "clavicle.L"), LEFT)
        assert np.degrees([np.arctan2(y, x), np.arcsin(z)]) == pytest.approx([retraction, elevation])
        assert turn_of(motion, "humerus.L") == pytest.approx(turn_of(plain, "humerus.L"))
        assert not own_deg(plain, ["clavicle.L"]).any() and not own_deg(motion, ["clavicle.R"]).any()


# Walker's polynomials worked out: varus and inward rotation in degrees; the femur forwards and up in millimetres.
@pytest.mark.parametrize(
    ("flexion", "varus", "inwards", "forwards", "up"),
    [(30, 1.696, 8.630, -3.417, -1.358), (60, 1.769, 13.177, -5.971, -1.739), (120, -0.096, 14.992, -8.490, -1.998)],
)
@pytest.mark.parametrize("height_m", [1.75, 1.2])
def test_the_knee_moves_as_walker_measured(flexion, varus, inwards, forwards, up, height_m):
    knee = Figure.of(Design(height_m=height_m)).joints["left_knee"]
    rotation, slide_m = knee.transform(np.radians([flexion]))
    plain = Figure.of(Design(model="robotic")).joints["left_knee"].transform(np.radians([flexion]))[0]
    coupled = multiply(inverse(plain), rotation)
    assert np.degrees(np.arcsin(rotate(coupled, -UP) @ -LEFT)) == pytest.approx(varus, abs=0.01)
    assert np.degrees(np.arcsin(rotate(inverse(coupled), FORWARDS) @ LEFT)) == pytest.approx(inwards, abs=0.01)
    femur_mm = 1000 * rotate(inverse(plain), -slide_m) * 1.75 / height_m
    assert femur_mm == pytest.approx(forwards * FORWARDS + up * UP, abs=0.05)


@pytest.mark.parametrize("model", ["anatomical", "robotic"])
@pytest.mark.parametrize(
    ("angle", "link", "pointer", "towards"),
    [
        ("pelvis_tilt", "pelvis", UP, FORWARDS),
        ("pelvis_obliquity", "pelvis", LEFT, UP),
        ("pelvis_rotation", "pelvis", FORWARDS, LEFT),
        *((f"{joint}_flexion", "head", UP, FORWARDS) for joint in ("spine", "neck", "head")),
        *((f"{joint}_lateral_flexion", "head", UP, LEFT) for joint in ("spine", "neck", "head")),
        *((f"{joint}_rotation", "head", FORWARDS, LEFT) for joint in ("spine", "neck", "head")),
        ("jaw_opening", "mandible", FORWARDS, -UP),
        *((f"left_{joint}_flexion", link, -UP, FORWARDS) for joint, link in (("hip", "femur.L"), ("elbow", "ulna.L"))),
        ("left_hip_abduction", "femur.L", -UP, LEFT),
        ("left_hip_rotation", "femur.L", FORWARDS, -LEFT),
        ("left_knee_flexion", "tibia.L", -UP, -FORWARDS),
        ("left_ankle_dorsiflexion", "foot.L", FORWARDS, UP),
        ("left_subtalar_inversion", "foot.L", -UP, -LEFT),
        ("left_toe_extension", "toes.L", FORWARDS, UP),
        ("left_girdle_protraction", "clavicle.L", LEFT, FORWARDS),
        ("left_girdle_elevation", "clavicle.L", LEFT, UP),
        ("left_shoulder_flexion", "humerus.L", -UP, FORWARDS),
        ("left_shoulder_abduction", "humerus.L", -UP, LEFT),
        ("left_shoulder_rotation", "humerus.L", FORWARDS, -LEFT),
        ("left_forearm_pronation", "hand.L", -LEFT, -FORWARDS),  # the palm
        ("left_wrist_flexion", "hand.L", -UP, -LEFT),
        ("left_wrist_deviation", "hand.L", -UP, FORWARDS),  # towards the thumb
    ],
)
def test_a_positive_angle_is_what_its_name_says(model, angle, link, pointer, towards):
    motion = posed(Figure.of(Design(model=model)), **{angle: 10})
    assert rotate(turn_of(motion, link), pointer) @ towards > np.sin(np.radians(6.5))


def test_oblique_axes_couple_as_in_a_real_limb():
    def points(link, pointer, **degrees):
        return rotate(turn_of(posed(**degrees), link), pointer) @ LEFT

    assert points("foot.L", FORWARDS, left_ankle_dorsiflexion=20) > 0.02  # the toes turn out
    assert points("foot.L", FORWARDS, left_subtalar_inversion=20) < -0.2  # and here in
    assert points("ulna.L", -UP, left_elbow_flexion=150) < -0.1  # the hand comes in towards the mouth


@pytest.mark.parametrize("model", MODELS)
def test_the_same_angles_on_the_other_side_give_the_mirror_image(model):
    def other(name):
        swaps = {"left_": "right_", "right_": "left_", ".L": ".R", ".R": ".L"}
        return next((name.replace(old, new) for old, new in swaps.items() if old in name), name)

    figure, rng = Figure.of(Design(model=model, valgus_rad=0.2)), np.random.default_rng(2)
    values = {name: rng.uniform(-40, 40) for name in figure.angles}
    even = ("pelvis_tilt", "spine_flexion", "neck_flexion", "head_flexion", "jaw_opening")
    flipped = {other(name): value if other(name) != name or name in even else -value for name, value in values.items()}
    one, two = (world_positions_m(posed(figure, **each))[0] for each in (values, flipped))
    names = figure.skeleton.names
    assert np.abs(one[[names.index(other(name)) for name in names]] * [-1, 1, 1] - two).max() < 1e-9


@pytest.mark.parametrize("valgus", [-20, 12])
def test_valgus_angles_the_knee_and_keeps_the_foot_flat_under_the_hip(valgus):
    motion = posed(Figure.of(Design(valgus_rad=np.radians(valgus))))
    hip, knee, ankle = world_positions_m(motion)[0, [FIGURE.index[f"{link}.L"] for link in ("femur", "tibia", "foot")]]
    thigh, shin = (np.degrees(np.arctan2(bone[0], -bone[2])) for bone in (knee - hip, ankle - knee))
    assert (shin - thigh, ankle[0]) == pytest.approx((valgus, hip[0]))
    assert turn_of(motion, "foot.L") == pytest.approx(IDENTITY)
