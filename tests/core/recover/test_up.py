import numpy as np
import pytest
import takes
from corpus import SHARED
from takes import hands, stunts

from gaitrig.core.anim.kinematics import world_positions_m
from gaitrig.core.body.mapping import map_body
from gaitrig.core.correct.settings import Settings
from gaitrig.core.formats.table import read_take
from gaitrig.core.maths.rotations import UP, angle_between
from gaitrig.core.pipeline import fix, retarget
from gaitrig.core.recover.stick import Stick
from gaitrig.core.recover.up import find_up
from gaitrig.core.recover.upright import upright

WALK = takes.walk(seconds=4).motion


def lean_deg(motion, truth):
    """Of the one rotation that best lays the poses on the truth's."""
    ours, theirs = (at - at[:, :1] for at in map(world_positions_m, (motion, truth)))
    left, _, right = np.linalg.svd(np.einsum("fji,fjk->ik", ours, theirs))
    return np.degrees(np.arccos(min(1.0, (left @ right)[2, 2])))


def lowest_m(motion):
    return world_positions_m(motion)[..., 2].min(1)


@pytest.mark.parametrize(("degrees", "towards_deg"), [(8, 0), (8, 90), (8, 200), (40, 130), (90, 60), (170, 20)])
def test_a_fix_levels_a_tilted_world_and_says_so(degrees, towards_deg):
    result = fix(takes.tilted(WALK, degrees, towards_deg))
    assert lean_deg(result.motion, WALK) < 1.5
    assert np.abs(lowest_m(result.motion) - lowest_m(WALK)).max() < 0.04
    assert "levelled" in result.analysis.notes[0] and not result.report.problems


def test_a_retarget_levels_it_too():
    assert lean_deg(retarget(takes.tilted(WALK, 10, 45), WALK).motion, WALK) < 1.5


@pytest.mark.parametrize("make", [takes.slope, takes.stairs])
def test_real_ground_keeps_its_rise_under_a_tilted_camera(make):
    truth = make().motion
    assert lean_deg(upright(takes.tilted(truth, 30, 70))[0], truth) < 6  # balance alone tells, and a climber leans


@pytest.mark.parametrize(
    "make",
    [takes.walk, takes.run, takes.slope, takes.stairs, takes.chair, takes.lying, takes.hanging, takes.kneeling,
     takes.tiptoe, takes.treadmill, takes.jumps, takes.dangling, stunts.swim, stunts.shuffle, stunts.rope_swing],
)  # fmt: skip
def test_a_good_take_is_not_turned(make):
    made = make()
    motion = getattr(made, "motion", made)
    assert find_up(motion, map_body(motion)) is None


@pytest.mark.parametrize("kept", [{"keep_path": True}, {"ground": "uneven"}, {"strength": 0.0}])
def test_the_user_can_keep_a_tilt(kept):
    assert lean_deg(fix(takes.tilted(WALK, 8), Settings(**kept)).motion, WALK) > 7


@pytest.mark.parametrize("make", [takes.walk, takes.stand, takes.jumps])
@pytest.mark.parametrize("degrees", [0, 25, 90, 180])
def test_a_take_in_camera_space_comes_out_standing_on_zero(make, degrees):
    truth = make(seconds=3).motion
    stood, _ = upright(takes.moved(takes.tilted(truth, degrees, 30), np.tile([0.3, 4.0, -1.5], (truth.frames, 1))))
    assert lean_deg(stood, truth) < 3
    assert abs(np.median(lowest_m(stood) - lowest_m(truth))) < 0.03


def test_a_pinned_dancer_is_not_balanced_over_the_lower_foot():
    path = SHARED / "sources/videopose3d/dance.npy"
    if not path.is_file():
        pytest.skip("needs the shared files")
    motion = read_take(path).motion
    stick = Stick.of(motion, map_body(motion))
    assert np.degrees(angle_between((stick.hips_m - stick.ankles_m.mean(1)).mean(0), UP)) < 5


@pytest.mark.parametrize("degrees", [0, 60, 110])
def test_push_ups_in_camera_space_are_not_stood_on_their_feet(degrees):
    truth = hands.push_ups().motion
    stood, _ = upright(takes.moved(takes.tilted(truth, degrees, 30), np.tile([0.3, 4.0, -1.5], (truth.frames, 1))))
    assert lean_deg(stood, truth) < 8


def test_a_floor_that_a_video_loses_in_a_jump_is_put_back_but_a_high_box_is_kept():
    for box_m, left_m in ((0.15, 0.0), (0.4, 0.4)):
        lows_m = lowest_m(upright(takes.jumps(seconds=2.4, box=box_m).motion, knows_up=True, from_video=True)[0])
        assert lows_m[-1] - lows_m[0] == pytest.approx(left_m, abs=0.03)


def test_a_format_that_knows_its_up_is_only_grounded():
    given = takes.tilted(WALK, 20)
    assert np.array_equal(upright(takes.moved(given, UP[None]), knows_up=True)[0].rotations, given.rotations)
