import re
from dataclasses import replace

import corpus
import numpy as np
import pytest
import takes
from bvh_sample import JOINTS, column, saved, text, values
from takes import hands

from gaitrig.core.anim.kinematics import world_positions_m
from gaitrig.core.formats.bvh import Layout, read_bvh, write_bvh
from gaitrig.core.formats.take import UP_AXES
from gaitrig.core.maths.rotations import UP, from_axis_angle, multiply, rotate


def rewritten(folder, motion, layout):
    write_bvh(folder / "out.bvh", motion, layout)
    return read_bvh(folder / "out.bvh")


@pytest.mark.parametrize("up", UP_AXES)
@pytest.mark.parametrize("unit_m", [1.0, 0.01, 0.001, 0.0254, 0.3048])
def test_standard_units_and_every_axis(tmp_path, unit_m, up):
    found = rewritten(tmp_path, read_bvh(saved(tmp_path)).motion, Layout(unit_m, up)).layout
    assert (found.unit_m, found.up) == (unit_m, up)


def test_another_unit_gives_life_size_and_says_so(tmp_path):
    take = rewritten(tmp_path, read_bvh(saved(tmp_path)).motion, Layout(0.07))
    assert take.layout.unit_m == pytest.approx(0.07, rel=0.05) and "life size" in take.notes[1]


def test_what_is_given_is_obeyed_and_not_noted(tmp_path):
    take = read_bvh(saved(tmp_path), unit_m=0.5, up="z", skip_frames=3)
    assert (take.layout.unit_m, take.layout.up, take.skip_frames, take.notes) == (0.5, "Z", 3, ())


def lying(pitch_deg, forward_cm):
    rows = values()
    rows[:, :3], rows[:, column("Hips", "X")] = (0, 14, forward_cm), pitch_deg
    return rows


def crawling():
    rows = values(60)
    rows[:, 1], rows[:, column("Hips", "X")] = 50, 85
    for side in ("Left", "Right"):
        rows[:, column(side + "UpLeg", "X")] -= 85
        rows[:, column(side + "Leg", "X")] += 95
    return rows


def shifted(by_cm):
    rows = values()
    rows[:, :3] += by_cm
    return rows


POSES = {
    "prone": lying(90, 0),
    "supine": lying(-90, 0),
    "prone, away from the origin": lying(90, 130),
    "crawling": crawling(),
    "one frame": values(1),
    "hips at the origin": shifted([0, -94, 0]),
    "floor far above zero": shifted([0, 300, 0]),
}


@pytest.mark.parametrize("up", "YZ")
@pytest.mark.parametrize("pose", POSES)
def test_up_whatever_the_figure_does(tmp_path, pose, up):
    motion = read_bvh(saved(tmp_path, text(POSES[pose])), unit_m=0.01, up="Y").motion
    found = rewritten(tmp_path, motion, Layout(0.01, up)).layout
    assert (found.unit_m, found.up) == (0.01, up)


def placed(motion, heading_deg, joint, at_m):
    """Turned about the vertical, with this joint starting over `at_m`."""
    turn, rotations = from_axis_angle(UP, np.radians(heading_deg)), motion.rotations.copy()
    rotations[:, 0] = multiply(turn, rotations[:, 0])
    start_m = world_positions_m(motion)[0, motion.skeleton.names.index(joint)] * (1, 1, 0)
    root_m = rotate(turn, motion.translation_m(0) - start_m) + np.append(at_m, 0)
    return replace(motion, rotations=rotations, translations_m={0: root_m})


TAKES = {
    "push-ups": hands.push_ups,
    "crawl": hands.crawl,
    "crouch": hands.crouch,
    "handstand": hands.handstand,
    "cartwheel": hands.cartwheel,
    "supine": takes.lying,
    "prone": lambda: takes.lying(face_down=True),
    "kneeling": takes.kneeling,
    "sitting": takes.chair,
    "standing": takes.stand,
}


@pytest.mark.parametrize("up", "YZ")
@pytest.mark.parametrize("name", TAKES)
def test_up_wherever_the_figure_is_and_however_it_faces(tmp_path, name, up):
    motion, near_m = TAKES[name]().motion.take(slice(None, None, 15)), np.random.default_rng(0).uniform(-0.3, 0.3, 2)
    for place in (0, "LeftFoot", (0, 0)), (180, "LeftFoot", (0, 0)), (90, "LeftHand", (0, 0)), (180, "Hips", near_m):
        assert rewritten(tmp_path, placed(motion, *place), Layout(0.01, up)).layout.up == up, place


def test_the_motion_counts_for_more_than_the_zero_pose(tmp_path):
    rows = values()
    rows[:, :3], rows[:, column("Hips", "X")] = rows[:, [0, 2, 1]], 90
    assert read_bvh(saved(tmp_path, text(rows))).layout.up == "Z"


def test_names_are_not_needed(tmp_path):
    nameless = re.sub(r"(?<=ROOT |OINT )\w+", lambda found: f"joint{JOINTS.index(found[0])}", text())
    found = rewritten(tmp_path, read_bvh(saved(tmp_path, nameless)).motion, Layout(0.0254, "Z")).layout
    assert (found.unit_m, found.up) == (0.0254, "Z")


@corpus.each(corpus.index()[::4] + corpus.index(motion="non-humanoid"))
def test_captures_turned_to_the_other_axis_and_cut_to_one_frame(tmp_path, row):
    take = read_bvh(corpus.MOCAP / row["file"])
    other = "Z" if row["up_axis"] == "Y" else "Y"
    for frames in np.arange(0, take.motion.frames, 10), [take.motion.frames // 2]:
        assert rewritten(tmp_path, take.motion.take(frames), Layout(take.layout.unit_m, other)).layout.up == other
