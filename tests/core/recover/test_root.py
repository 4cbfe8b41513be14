import numpy as np
import pytest
import takes

from gaitrig.core.correct.settings import Settings
from gaitrig.core.pipeline import fix, retarget

RECOVER = Settings(root="recover")


def pinned(motion):
    return takes.moved(motion, -motion.translation_m(0))


def check_path(motion, truth):
    ours, theirs = (one.translation_m(0) - one.translation_m(0)[0] * [1, 1, 0] for one in (motion, truth))
    assert np.abs(ours - theirs)[:, 2].max() < 0.04
    assert np.linalg.norm((ours - theirs)[:, :2], axis=1).max() < 0.03 + 0.08 * np.linalg.norm(theirs[-1, :2])


@pytest.mark.parametrize("fps", [30, 120])
@pytest.mark.parametrize("make", [takes.walk, takes.run, takes.tiptoe, takes.start_and_stop])
def test_the_path_comes_back_in_all_three_axes(make, fps):
    truth = make(fps=fps).motion
    check_path(fix(pinned(truth), RECOVER).motion, truth)


@pytest.mark.parametrize(("flight_s", "ahead"), [(0.3, 0.0), (0.6, 0.0), (0.45, 0.8)])
def test_a_squat_goes_down_and_a_jump_flies(flight_s, ahead):
    truth = takes.jumps(seconds=2.4, flight_s=flight_s, ahead=ahead).motion
    ours, theirs = (one.translation_m(0) for one in (fix(pinned(truth), RECOVER).motion, truth))
    assert ours[:, 2].min() == pytest.approx(theirs[:, 2].min(), abs=0.02)
    assert ours[:, 2].max() == pytest.approx(theirs[:, 2].max(), abs=0.05)
    # Only the generated height is ballistic: along the floor its centre of mass turns back at take-off.
    assert np.linalg.norm(ours[-1, :2] - ours[0, :2]) == pytest.approx(ahead, abs=0.15)


def test_a_pinned_format_is_recovered_unasked_unless_the_path_is_kept():
    truth = takes.walk(seconds=3).motion
    given, settings = pinned(truth), Settings().for_capture(False, True)
    check_path(fix(given, settings).motion, truth)
    check_path(retarget(given, truth, settings).motion, truth)
    kept = fix(given, Settings(keep_path=True).for_capture(False, True)).motion
    assert np.ptp(kept.translation_m(0)[:, :2], axis=0).max() < 1e-4


@pytest.mark.parametrize("frames", [1, 2, 3, 5, 9])
def test_a_few_frames_stand_on_the_floor(frames):
    truth = takes.walk().motion.take(slice(frames))
    fixed = fix(pinned(truth), Settings(root="recover", denoise=True)).motion
    assert np.abs(fixed.translation_m(0) - truth.translation_m(0))[:, 2].max() < 0.05
