from dataclasses import replace

import numpy as np
import pytest

from gaitrig.core.synthetic.demo import demo_motion
from gaitrig.scene.fix import recall


@pytest.mark.parametrize(
    ("away_m", "moved_m", "known"), [(0, 0, True), (4000, 0, True), (0, 1e-4, False), (4000, 0.01, False)]
)
def test_the_rounding_of_keys_is_no_change_however_far_the_take_goes(away_m, moved_m, known):
    motion, analysis = demo_motion(), object()
    path = motion.translation_m(0) + np.array([0, away_m, 0])
    recall.remember(replace(motion, translations_m={0: path}), None, (), analysis)
    bone_axes = np.array([[1, 0, 0], [0, 0.6, 0.8], [0, -0.8, 0.6]])
    keyed = (path @ bone_axes).astype(np.float32) @ bone_axes.T
    keyed[5, 2] += moved_m
    found = recall.recall(replace(motion, translations_m={0: keyed}), None, ())
    recall._last.clear()
    assert found is (analysis if known else None)
