import corpus
import numpy as np
import pytest
from bvh_sample import column, saved, text, values

from gaitrig.core.body.calibration import calibration_frames
from gaitrig.core.formats.bvh import read_bvh

TAKE = values(60)
T_POSE = np.concatenate([TAKE[0, :3], np.zeros(TAKE.shape[1] - 3)])
A_POSE = T_POSE + 2  # no joint is exactly at zero
A_POSE[[column("LeftArm", "Z"), column("RightArm", "Z")]] = -40, 40
# These conversions leave their T-pose over four frames, which the index counts as three or not at all.
BLENDED = {"cmu-daz/walk.bvh", "cmu-daz/run_filtered.bvh", "cmu-max/walk.bvh"}


def found(folder, rows, fps=120):
    return read_bvh(saved(folder, text(rows, frame_time=f"{1 / fps:.7f}"))).skip_frames


def led_by(pose, copies=1, blend=1):
    return np.vstack([*[pose] * (copies - 1), np.linspace(pose, TAKE[0], blend, endpoint=False), TAKE])


@pytest.mark.parametrize("pose", [T_POSE, A_POSE], ids=["T", "A"])
@pytest.mark.parametrize(("copies", "blend"), [(1, 1), (1, 3), (5, 1), (2, 2)])
def test_a_pose_that_jumps_or_blends_out(tmp_path, pose, copies, blend):
    assert found(tmp_path, led_by(pose, copies, blend)) == copies + blend - 1


def test_an_actor_who_holds_a_t_pose_and_drops_the_arms(tmp_path):
    rows = led_by(T_POSE, copies=20, blend=12)
    assert found(tmp_path, rows, fps=30) == 0
    assert found(tmp_path, rows[19:], fps=30) == 0


@pytest.mark.parametrize("frame", [0, 1, 2])
def test_a_spike_is_not_calibration(tmp_path, frame):
    rows = TAKE.copy()
    rows[frame] += np.random.default_rng(frame).normal(0, 25, rows.shape[1])
    assert found(tmp_path, rows) == 0


def test_a_spike_in_a_held_t_pose_is_not_calibration(tmp_path):
    rows = np.tile(T_POSE, (60, 1))
    rows[1] = TAKE[0]
    assert found(tmp_path, rows) == 0


def test_fast_noisy_and_still_takes(tmp_path):
    noisy = TAKE + np.random.default_rng(0).normal(0, 8, TAKE.shape)
    assert [found(tmp_path, rows, 20) for rows in (TAKE[::6], noisy, np.tile(T_POSE, (9, 1)))] == [0, 0, 0]


@corpus.each(corpus.index())
def test_captures_have_theirs_at_the_start_and_nowhere_else(row):
    take = read_bvh(corpus.MOCAP / row["file"])
    assert take.skip_frames == (4 if row["file"] in BLENDED else int(row["skip_frames"]))
    for start in np.linspace(5, take.motion.frames - 1, 8).astype(int):
        assert calibration_frames(take.motion.take(slice(start, None))) == 0
