from dataclasses import replace

import numpy as np
import pytest

from gaitrig.core.character import Character
from gaitrig.core.correct.settings import Settings
from gaitrig.core.synthetic.demo import demo_motion
from gaitrig.scene.fix import recall


@pytest.mark.parametrize(
    ("away_m", "moved_m", "known"), [(0, 0, True), (4000, 0, True), (0, 1e-4, False), (4000, 0.01, False)]
)
def test_the_rounding_of_keys_is_no_change_however_far_the_take_goes(away_m, moved_m, known):
    motion, analysis = demo_motion(), object()
    path = motion.translation_m(0) + np.array([0, away_m, 0])
    recall.remember(replace(motion, translations_m={0: path}), Settings(), Character(), (), analysis)
    bone_axes = np.array([[1, 0, 0], [0, 0.6, 0.8], [0, -0.8, 0.6]])
    keyed = (path @ bone_axes).astype(np.float32) @ bone_axes.T
    keyed[5, 2] += moved_m
    found = recall.recall(replace(motion, translations_m={0: keyed}), Settings(), Character(), ())
    recall._last.clear()
    assert found is (analysis if known else None)


@pytest.mark.parametrize(
    ("change", "known"),
    [({"level": "global"}, True), ({"ground": "level"}, False), ({"hands": False}, False)]
    + [({name: True}, name == "balance") for name in ("denoise", "cyclic", "balance")],
)
def test_only_options_that_change_contacts_ask_for_a_new_analysis(change, known):
    motion, analysis = demo_motion(), object()
    recall.remember(motion, Settings(), Character(), (), analysis)
    found = recall.recall(motion, Settings(**change), Character(), ())
    recall.forget()
    assert found is (analysis if known else None)
