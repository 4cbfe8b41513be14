import csv
import io
import json
from dataclasses import replace

import numpy as np
import pytest
from corpus import SHARED
from takes.animals import GAITS, animal

from gaitrig.core.character import Character
from gaitrig.core.correct.settings import Settings
from gaitrig.core.errors import GaitRigError
from gaitrig.core.formats.table import read_take
from gaitrig.core.gait.contacts import Contact, feet_down
from gaitrig.core.gait.gait_names import GaitName, name_gait
from gaitrig.core.maths.signals import runs
from gaitrig.core.report.gait_files import content
from gaitrig.core.study import study_motion

NAMES = {
    "walk": ("walk", None),
    "trot": ("trot", None),
    "pace": ("pace", None),
    "canter": ("canter", "transverse"),
    "gallop": ("gallop", "transverse"),
    "rotary gallop": ("gallop", "rotary"),
}


def apart(one, other):
    return np.abs((np.subtract(one, other) + 0.5) % 1 - 0.5)


@pytest.mark.parametrize("right_lead", [False, True])
@pytest.mark.parametrize(
    ("build", "fps", "size", "faster"),
    [("dog", 60, 0.6, 1.0), ("horse", 30, 1.7, 0.9), ("stumpy", 120, 0.3, 0.7), ("dragon", 24, 3.0, 0.95)],
)
@pytest.mark.parametrize("name", NAMES)
def test_a_quadruped_gets_its_contacts_and_the_name_of_its_gait(name, build, fps, size, faster, right_lead):
    given = replace(GAITS[name], speed_m_s=faster * GAITS[name].speed_m_s)
    stride_s = given.stride_s * np.sqrt(size)
    made = animal(build, given, 5.3 * stride_s, fps, size, right_lead=right_lead)
    study = study_motion(made.motion)

    down, slack = feet_down(study.contacts, study.tracks, ("plant",)), max(1, round(0.04 * stride_s * fps))
    inner = slice(round(stride_s * fps / 2), -round(stride_s * fps / 2))
    for own, true in zip(down.T, made.planted.T):
        found, wanted = (
            [run for run in runs(one) if inner.start < sum(run) / 2 < len(one) + inner.stop] for one in (own, true)
        )
        for run in wanted:
            assert np.abs(np.subtract(runs(own), run)).max(1).min() <= slack
        for run in found:
            assert np.abs(np.subtract(runs(true), run)).max(1).min() <= slack

    (stretch,) = study.animal.stretches
    gait, sequence = NAMES[name]
    leads = ("right", "left") if name == "rotary gallop" else ("left", "right")
    assert stretch.name == GaitName(gait, sequence and leads[right_lead], sequence)
    assert (stretch.direction, stretch.count >= 4) == ("forward", True)
    strikes, frame = np.array(given.strikes)[np.arange(4) ^ right_lead], 1 / (fps * stride_s)
    assert apart(stretch.phases, strikes - strikes[2]).max() < max(frame, 0.015)
    assert stretch.duty_factors == pytest.approx([given.duty] * 4, abs=0.04 + frame)
    assert stretch.time_s == pytest.approx(stride_s, rel=0.02)
    assert stretch.length_m == pytest.approx(size * given.speed_m_s * given.stride_s, rel=0.02)


def test_noise_and_a_drifting_root_leave_the_names():
    random = np.random.default_rng(3)
    for name, (gait, sequence) in NAMES.items():
        motion = animal("dog", name, 4).motion
        path_m = motion.translations_m[0] * (1, 1.06, 1) + random.normal(0, 0.001, (motion.frames, 3))
        (stretch,) = study_motion(replace(motion, translations_m={0: path_m})).animal.stretches
        assert (stretch.name.gait, stretch.name.sequence) == (gait, sequence)


def test_each_stretch_of_a_take_has_its_own_gait():
    walk, gallop = (animal("dog", name, 4).motion for name in ("walk", "gallop"))
    first_m, second_m = walk.translations_m[0], gallop.translations_m[0]
    motion = replace(
        walk,
        rotations=np.concatenate([walk.rotations, gallop.rotations]),
        translations_m={0: np.concatenate([first_m, second_m + (first_m[-1] - second_m[0]) * (1, 1, 0)])},
    )
    first, *_, last = study_motion(motion).animal.stretches
    assert (first.name.gait, last.name.gait) == ("walk", "gallop")
    assert 2.9 < first.end_s < 4.1
    assert 3.9 < last.start_s < 4.6


def test_a_take_played_backwards_goes_backward():
    motion = animal("dog", "trot", 3).motion
    (stretch,) = study_motion(motion.take(slice(None, None, -1))).animal.stretches
    assert (stretch.name.gait, stretch.direction) == ("trot", "backward")


@pytest.mark.parametrize("seconds", [0.44 + 1 / 50, 0.44])
@pytest.mark.parametrize("stride_s", [0.44, 0.43])
def test_one_stride_in_place_is_read_as_a_loop(seconds, stride_s):
    motion = animal("horse", replace(GAITS["gallop"], stride_s=stride_s), seconds, 50).motion
    study = study_motion(replace(motion, translations_m={0: motion.translations_m[0] * (1, 0, 1)}))
    (stride,) = study.animal.strides
    assert str(stride.name) == "transverse gallop, left lead"
    assert stride.length_m / stride.time_s == pytest.approx(4.5, rel=0.06)
    assert [study.phase_at(2, stride.start_s + 7 * stride.time_s + at_s) for at_s in (0.03, 0.3)] == ["stance", "swing"]


@pytest.mark.parametrize(("build", "legs"), [("bird", 2), ("crab", 6), ("spider", 8)])
def test_any_number_of_legs(build, legs):
    study = study_motion(animal(build, replace(GAITS["walk"], speed_m_s=0.3), 4.3).motion)
    (stretch,) = study.animal.stretches
    strikes = np.array([(side + side // 2) % 2 / 2 for side in range(legs)])
    assert stretch.name.gait == "walk"
    assert apart(stretch.phases, strikes - strikes[-2]).max() < 0.03
    with pytest.raises(GaitRigError, match="there is no side"):
        study.phase_at(legs, 0.0)


@pytest.mark.parametrize(
    ("middles", "duty", "froude", "name"),
    [
        ((0.5, 0.5, 0, 0), 0.3, 2, "bound"),
        ((0, 0, 0, 0), 0.3, 2, "pronk"),
        ((0.5, 0, 0, 0.5), 0.7, 0.2, "walk"),
        ((0.05, 0.55, 0, 0.5), 0.55, 0.05, "walk"),
        ((0.05, 0.55, 0, 0.5), 0.55, 0.4, "pace"),
        ((0.05, 0.55, 0, 0.5), 0.48, 0.05, "walk"),
        ((0.05, 0.55, 0, 0.5), 0.4, 0.05, "pace"),
        ((0.3, 0.55, 0.3, 0), 0.4, 1, "rotary canter, right lead"),
        ((0.2, 0.4, 0, 0.5), 0.4, 1, "irregular"),
        ((0, 0), 0.3, 1, "hop"),
        ((0, 0.5), 0.3, 1, "run"),
    ],
)
def test_the_rarer_names(middles, duty, froude, name):
    assert str(name_gait(np.array(middles, float), duty, froude)) == name


@pytest.mark.parametrize("scale", [0.6, 1.0, 3.0])
def test_a_slow_walk_in_lateral_pairs_is_a_walk_on_a_model_of_any_size(scale):
    given = replace(GAITS["walk"], strikes=(0.04, 0.54, 0, 0.5), duty=0.55, stride_s=1.2)
    motion = replace(animal("dog", given, 6 * np.sqrt(scale), 30, scale).motion, frame_time_s=1 / 30 / np.sqrt(scale))
    assert [one.name.gait for one in study_motion(motion).animal.gaits] == ["walk"]


def test_an_edited_contact_lasts_as_the_user_says():
    gap = Contact("left_front_foot", 1.1, 2.1, mode="suppressed", origin="user")
    motion = animal("dog", "walk", 4.3).motion
    own = Contact("left_front_foot", 1.4, 1.7, origin="user")
    gaps = [replace(gap, end_s=1.4 - 1 / 60), replace(gap, start_s=1.7 + 1 / 60)]
    footfalls = study_motion(motion, Settings(), [*gaps, own]).animal.footfalls
    (stance,) = (one for one in footfalls if one.leg == 0 and 1 < one.strike_s < 2)
    assert (stance.strike_s, stance.off_s) == pytest.approx((1.4, 1.7), abs=0.01)


def test_the_files_of_a_study():
    study = study_motion(animal("dog", "trot", 3).motion)
    document = json.loads(content(study, "json", "dog"))
    assert document["legs"] == ["left_front", "right_front", "left_hind", "right_hind"]
    assert document["summary"]["gait"] == document["stretches"][0]["gait"] == "trot"
    assert {one["side"] for one in document["events"]} == set(document["legs"])
    rows = list(csv.DictReader(io.StringIO(content(study, "csv", "dog").decode())))
    assert len(rows) == len(document["strides"]) > 2
    assert float(rows[1]["left_front_phase"]) == pytest.approx(0.5, abs=0.03)
    page = content(study, "html", "<dog>").decode()
    assert "<dog>" not in page
    assert page.count('class="side') >= len(study.animal.footfalls) + 4
    assert "Trot: " in page
    assert "Trot: " in study.lines()[0]


@pytest.mark.parametrize("frames", [1, 2, 90])
def test_a_standing_animal_has_no_strides(frames):
    study = study_motion(animal("dog", "stand", 2).motion.take(slice(frames)))
    assert study.lines()[0].startswith("No strides")
    assert json.loads(content(study, "json", "dog"))["summary"] is None
    assert b"No strides" in content(study, "html", "dog")


@pytest.mark.skipif(not (SHARED / "animals").is_dir(), reason="the animals (../shared/animals) are absent")
@pytest.mark.parametrize(
    ("file", "clip", "gaits"),
    [
        ("dog/dog_quad_walkrun_001.bvh", None, ["walk", "gallop"]),
        ("mann/Dog_example.bvh", None, ["walk"]),
        ("truebones/Chicken_Walk.bvh", None, ["walk"]),
        *((f"quaternius/{name}.glb", clip, [clip.lower()]) for name in ("Fox", "Horse") for clip in ("Walk", "Gallop")),
    ],
)
def test_real_animals(file, clip, gaits):
    take = read_take(SHARED / "animals" / file, actor=clip and f"AnimalArmature|{clip}")
    study = study_motion(take.motion, character=take.character or Character())
    assert [one.name.gait for one in study.animal.steady] == gaits
