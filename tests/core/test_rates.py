import numpy as np
import pytest
import takes

from gaitrig.core.anim.kinematics import world_positions_m
from gaitrig.core.anim.motion import Motion
from gaitrig.core.edit.rates import Sampling, at_rate, restored
from gaitrig.core.maths.rotations import from_rotvec

SKELETON = takes.walk(seconds=1).motion.skeleton


def swinging(period, frames, fps):
    phases = 2 * np.pi * (np.arange(frames)[:, None, None] / period + np.random.default_rng(1).random((26, 3)))
    rotations = from_rotvec(0.3 * np.sin(phases))[:, : len(SKELETON.names)]
    return Motion(SKELETON, rotations, {0: np.outer(np.arange(frames) / period, [0, 1, 0])}, 1 / fps)


@pytest.mark.parametrize("repeats_first", [True, False])
@pytest.mark.parametrize("fps", [24, 50, 120])
def test_a_loop_has_a_lap_of_whole_frames_at_any_rate(fps, repeats_first):
    lap = round(31 / 30 * fps)
    got, right = at_rate(swinging(31, 31 + repeats_first, 30), 1 / fps), swinging(lap, lap + repeats_first, fps)
    assert got.frames == right.frames
    assert np.abs(got.rotations - right.rotations).max() < 0.005
    assert np.abs(got.translation_m(0) - right.translation_m(0)).max() < 1e-9


def test_any_other_take_keeps_its_speed():
    motion = swinging(31, 45, 30)
    assert np.allclose(at_rate(motion, 1 / 24).rotations, motion.resampled(1 / 24).rotations)


@pytest.mark.parametrize("frames", [1, 2, 3, 5, 11, 31, 32, 50])
@pytest.mark.parametrize("fps", [6, 24, 70])
def test_every_frame_is_restored_however_few_there_are(frames, fps):
    motion = swinging(31, frames, 30)
    sampling = Sampling.of(motion, 1 / fps)
    back = restored(sampling.applied(motion, 1 / fps), motion, sampling, 0)
    assert np.abs(world_positions_m(back) - world_positions_m(motion)).max() < 1e-9
