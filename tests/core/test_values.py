"""The promised names refuse what they do not know, and say what they do."""

from math import inf, nan

import numpy as np
import pytest

from gaitrig.core.character import Placement
from gaitrig.core.correct.kovar.live import Footplants, KovarOptions
from gaitrig.core.correct.settings import Settings
from gaitrig.core.errors import GaitRigError
from gaitrig.core.formats.bvh import read_bvh, write_bvh
from gaitrig.core.gait.contacts import Contact, Phase
from gaitrig.core.pipeline import analyse, fix, retarget
from gaitrig.core.study import study_motion
from gaitrig.core.synthetic.demo import demo_motion

WALK = demo_motion().take(slice(60))


def contact(**fields):
    return Contact(**{"effector": "left_foot", "start_s": 0.2, "end_s": 0.5} | fields)


@pytest.mark.parametrize(
    ("make", "fields", "words"),
    [
        (contact, {"effector": "left_fot"}, "'left_fot'.*left_foot, right_foot, left_hand, right_hand"),
        (contact, {"mode": "PLANT"}, "plant, slide, suppressed"),
        (contact, {"origin": "me"}, "detected, user"),
        (contact, {"pivot": "wrist"}, "heel, flat, toe, toe_end"),
        (contact, {"effector": "left_hand", "pivot": "heel"}, "wrist, fingers"),
        *((contact, {"end_s": value}, "times in seconds") for value in (nan, inf, "1", None)),
        (Settings, {"level": "smoth"}, "global, stride"),
        (Settings, {"root": "in-place"}, "in_place"),
        (Settings, {"ground": None}, "auto, level, uneven"),
        *((Settings, {name: "no"}, "True or False") for name in ("left", "hands", "cyclic", "keep_path", "balance")),
        *((Settings, {"strength": value}, "0 to 1") for value in (nan, "1", None)),
        *((Settings, {"range_s": value}, "first and last") for value in ((0, nan), (0, 1, 2), 3, ("0", "1"))),
        *((Settings, {"skip_frames": value}, "whole number") for value in (-1, 1.5, nan, "auto")),
        (Settings, {"kovar": {"stretch": False}}, "KovarOptions"),
        (KovarOptions, {"stretch": "off"}, "True or False"),
        (KovarOptions, {"joint_blend_s": "0.1"}, "joint blend is '0.1'"),
        (KovarOptions, {"ankle_roll": "upright"}, "vertical, original"),
        *((Placement, {"offset_m": value}, "three numbers") for value in ((1, 2), (0, 0, nan), 1, "xyz")),
        (Placement, {"heading_rad": nan}, "radians"),
        (Placement, {"keep_footprints": "no"}, "True or False"),
        *(
            (Footplants.on_floor, {"held": [[1, 0], row]}, "True or False")
            for row in ([1], ["no", "no"], [nan, 0], [None, 0])
        ),
    ],
)
def test_a_value_is_refused(make, fields, words):
    with pytest.raises(GaitRigError, match=words):
        make(**fields)


def test_numpy_s_values_will_do():
    settings = Settings(left=np.True_, strength=np.float32(0.5), skip_frames=np.int64(0), range_s=np.array([0.1, inf]))
    edit = contact(end_s=np.float32(0.5), target_m=np.zeros(3), origin="user")
    assert fix(WALK, settings, iter([edit])).motion.frames == 60


@pytest.mark.parametrize("job", [analyse, fix, lambda *args: retarget(WALK, *args)])
def test_edits_that_can_be_read_only_once_count(job):
    done = job(WALK, Settings(), iter([contact(mode="slide", origin="user")]))
    assert [one.mode for one in getattr(done, "analysis", done).contacts if one.origin == "user"] == ["slide"]


@pytest.mark.parametrize("job", [analyse, fix, study_motion, lambda *args: retarget(WALK, *args)])
@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (contact(end_s=0.1), "before it starts"),
        (contact(confidence=80), "0 to 1"),
        (contact(target_m=(0, nan, 0)), "three numbers"),
        (contact(phases=(Phase("ball", 0.2),)), "heel, flat"),
        (contact(phases="user"), "not a phase"),
        (("left_foot", 0.2, 0.5), "not a contact"),
    ],
)
def test_an_edit_is_refused(job, edit, words):
    with pytest.raises(GaitRigError, match=f"edit 2: .*{words}"):
        job(WALK, Settings(), [contact(), edit])


def test_a_study_has_two_sides():
    study = study_motion(WALK)
    for side, time_s in [("left", 0.5), (-1, 0.5), (2, 0.5), (0, nan)]:
        with pytest.raises(GaitRigError, match=r"0 for left|seconds"):
            study.phase_at(side, time_s)


def test_files(tmp_path):
    with pytest.raises(GaitRigError, match=r"End it with \.bvh"):
        write_bvh(tmp_path / "walk.fbx", WALK)
    assert not list(tmp_path.iterdir())
    write_bvh(path := tmp_path / "walk.bvh", WALK)
    for given, words in [({"unit_m": "cm"}, "0.01"), ({"up": 2}, "Y, Z"), ({"skip_frames": 1.5}, "0 to 59")]:
        with pytest.raises(GaitRigError, match=words):
            read_bvh(path, **given)
