"""The coders that the shipped one is measured against."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
import takes
from coders import CODERS
from coders.gesture import GestureBased, Hybrid
from coders.measure import Point, bytes_s_at, measure
from coders.posture import PostureBased
from coders.predictive import AdaptivePredictive, DeadReckoning, Predictive, Quantised
from coders.tables import from_bytes, to_bytes
from coders.transform import Transform
from coders.vector import SpatialVectors, TemporalVectors
from corpus import ROOT
from hatchling.builders.wheel import WheelBuilder

from gaitrig.core.anim.motion import Motion
from gaitrig.core.compress.coder import worst_errors
from gaitrig.core.maths.rotations import UP, from_axis_angle

WALK = takes.walk(seconds=1.2).motion
each = pytest.mark.parametrize("coder", CODERS, ids=lambda coder: coder.name)


def size(method, signals):
    return len(to_bytes(method.split(signals)))


@each
def test_a_coder_that_has_never_seen_the_take_decodes_its_bytes(coder):
    stranger = pickle.loads(pickle.dumps(coder))
    decoded = stranger.decode(coder.encode(WALK, 0.002), WALK.skeleton, WALK.frames, WALK.frame_time_s)
    assert decoded.frames == WALK.frames and 0.001 < worst_errors(WALK, decoded)[0] < 0.012


@each
@pytest.mark.parametrize("frames", [1, 2, 70])
def test_each_method_errs_by_about_half_a_step(coder, frames):
    signals = 500 + np.random.default_rng(frames).normal(size=(frames, 6)).cumsum(0).cumsum(0)
    gaps = coder.method.join(iter(from_bytes(to_bytes(coder.method.split(signals)))), frames, 6) - signals
    assert gaps.shape == signals.shape and np.abs(gaps).max() < 2.5 and np.sqrt(np.square(gaps).mean()) < 0.7


def test_a_spin_and_a_take_at_rest_come_back():
    rotations = WALK.rotations.copy()
    rotations[:, 0] = from_axis_angle(UP, np.linspace(0, 15, WALK.frames))
    assert measure(CODERS[1], replace(WALK, rotations=rotations), 0.0002).worst_mm < 1
    assert measure(CODERS[1], Motion.at_rest(WALK.skeleton), 0.002) == Point(0, 0, 0)


@pytest.mark.parametrize(
    ("kind", "better", "worse"),
    [
        ("wave", Predictive(), Quantised()),
        ("quick", AdaptivePredictive(), Predictive()),
        ("wave", Transform(), Predictive()),
        ("ramp", DeadReckoning(), Quantised()),
        ("ramp", PostureBased(), Predictive()),
        ("poses", SpatialVectors(), Quantised()),
        ("repeat", TemporalVectors(), Quantised()),
        ("repeat", GestureBased(), Transform()),
        ("varied", Hybrid(), GestureBased()),
    ],
)
def test_each_method_gains_on_the_motion_that_it_is_made_for(kind, better, worse):
    random, time = np.random.default_rng(0), np.arange(320)[:, None] * [1.0, 1.1, 1.3]
    repeat = np.tile(50 * random.normal(size=(40, 3)), (8, 1))
    signals = {
        "wave": 20 * np.sin(time / 30),
        "quick": 300 * np.sin(time),
        "ramp": np.abs(time - 150) * 1.5,
        "poses": 50 * random.normal(size=(4, 3))[random.integers(4, size=320)],
        "repeat": repeat,
        "varied": repeat + random.normal(size=repeat.shape),
    }[kind]
    assert size(better, signals) < 0.8 * size(worse, signals)
    assert np.abs(better.join(iter(better.split(signals)), 320, 3) - signals).max() < 2.5


def test_the_entropy_stage_is_lossless():
    random = np.random.default_rng(0)
    wide = random.integers(-9, 9, (3, 200)) ** 9 * (np.arange(200) < [[0], [70], [200]])
    tables = [wide, np.zeros((2, 0), int), np.zeros((0, 4), int), random.integers(2, size=(1, 1))]
    back = from_bytes(to_bytes(tables))
    assert len(back) == len(tables) and all(map(np.array_equal, back, tables))


def test_rates_are_read_between_the_best_points_and_never_beyond_them():
    points = [Point(400, 1, 0), Point(900, 2, 0), Point(100, 4, 0)]
    assert bytes_s_at(points, "worst_mm", np.array([0.5, 2])) == pytest.approx([np.nan, 200], nan_ok=True)


def test_the_wheel_has_the_shipped_coder_and_none_of_these():
    files = {one.relative_path.replace("\\", "/") for one in WheelBuilder(str(ROOT)).recurse_included_files()}
    assert "gaitrig/core/compress/coder.py" in files and not [name for name in files if not name.startswith("gaitrig/")]
