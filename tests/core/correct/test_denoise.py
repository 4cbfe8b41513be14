import numpy as np
import pytest
import takes

from gaitrig.core.anim.kinematics import world_positions_m
from gaitrig.core.correct.denoise import denoise


def errors_mm(motion, truth):
    return 1000 * np.linalg.norm(world_positions_m(motion) - world_positions_m(truth), axis=-1)[3:-3]


@pytest.mark.parametrize("fps", [30, 120])
def test_spikes_go(fps):
    truth = takes.walk(fps=fps).motion
    spiky = takes.spiky(truth)
    assert errors_mm(denoise(spiky), truth).max() < 0.2 * errors_mm(spiky, truth).max()


@pytest.mark.parametrize(("fps", "left"), [(30, 0.8), (120, 0.5)])
def test_jitter_shrinks_with_no_lag(fps, left):
    truth = takes.walk(fps=fps).motion
    noisy = takes.jittery(truth, degrees=1.0)
    calm = denoise(noisy)
    assert errors_mm(calm, truth).mean() < left * errors_mm(noisy, truth).mean()
    error, speed = world_positions_m(calm) - world_positions_m(truth), np.gradient(world_positions_m(truth), axis=0)
    assert abs((error * speed).sum() / (speed**2).sum()) < 0.05  # frames of lag


@pytest.mark.parametrize("make", [takes.walk, takes.run, takes.jumps])
def test_clean_motion_is_kept(make):
    truth = make(fps=60).motion
    assert np.percentile(errors_mm(denoise(truth), truth), 99) < 6
