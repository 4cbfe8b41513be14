import json
from dataclasses import replace

import numpy as np
import pytest
import takes

from gaitrig.core.anim.motion import Motion
from gaitrig.core.body.clinical import NAMES
from gaitrig.core.correct.settings import Settings
from gaitrig.core.gait.contacts import Contact
from gaitrig.core.maths.rotations import IDENTITY, from_axis_angle, from_rotvec, inverse, multiply, rotate
from gaitrig.core.pipeline import analyse
from gaitrig.core.study import study_motion

X, Y, Z = np.eye(3)


@pytest.fixture(scope="module")
def motion():
    return takes.walk(seconds=4, fps=60).motion


@pytest.fixture(scope="module")
def study(motion):
    return study_motion(motion)


def test_times_count_the_calibration_frames(motion, study):
    later = study_motion(takes.t_posed(motion))
    assert later.tracks.frames == len(later.angles_rad["left_knee_flexion"]) == motion.frames + 1
    assert [one.time_s for one in later.events] == pytest.approx([one.time_s + 1 / 60 for one in study.events])
    starts_s = [[phase.start_s for stride in one.strides for phase in stride.phases] for one in (study, later)]
    assert starts_s[1] == pytest.approx(np.add(starts_s[0], 1 / 60))


def test_a_suppressed_contact_is_no_footfall(motion, study):
    strike = next(one for one in study.events if one.kind == "strike" and one.side == 0 and one.time_s > 1)
    edit = Contact("left_foot", strike.time_s - 0.2, strike.time_s + 0.9, mode="suppressed", origin="user")
    edited = study_motion(motion, edits=[edit]).as_dict()
    assert len(edited["contacts"]) == len(study.contacts) - 1 and len(edited["strides"]) < len(study.strides)


@pytest.mark.parametrize("start", [0.0, 0.5, 0.9])
@pytest.mark.parametrize("run", [False, True])
def test_a_loop_has_one_stride_of_each_foot_and_a_phase_at_every_time(run, start):
    study = study_motion(takes.cycle(run=run, in_place=True, start=start).motion)
    kind, lap_s = "run" if run else "walk", study.loop_s[1]
    assert sorted((one.side, one.kind) for one in study.strides) == [(0, kind), (1, kind)]
    assert sorted(one.side for one in study.events if one.kind == "strike") == [0, 1]
    assert all(0 <= one.time_s < lap_s for one in study.events)
    assert study.summary.both["speed_m_s"] == pytest.approx(3.0 if run else 1.2 / 1.1, rel=0.03)
    for stride in study.strides:
        seen = {study.phase_at(stride.side, time_s) for time_s in np.linspace(0, lap_s, 100)}
        assert seen == {phase.name for phase in stride.phases}


@pytest.mark.parametrize("calibrated", [False, True])
def test_one_stride_whose_ends_do_not_quite_meet_is_a_stride(motion, study, calibrated):
    cut = takes.jittery(motion.take(slice(20, 85)), degrees=0.1)
    own = study_motion(takes.t_posed(cut) if calibrated else cut)
    assert [one.kind for one in own.strides] == ["walk"] * 2 and "one stride" in own.notes[-1]
    assert own.summary.both["speed_m_s"] == pytest.approx(study.summary.both["speed_m_s"], rel=0.03)
    assert study_motion(cut, Settings(cyclic=False)).strides == ()


@pytest.mark.parametrize("take", [takes.walk, takes.run])
def test_a_contact_lasts_from_its_strike_to_its_off(take):
    study = study_motion(take(seconds=3, fps=60).motion)
    spans_s = [(one.start_s, one.end_s) for one in study.contacts]
    assert len(study.strides) > 2 and all((one.start_s, one.off_s) in spans_s for one in study.strides)
    assert all(one.phases[0].start_s == one.start_s for one in study.contacts)


def test_the_phase_inside_and_outside_strides(study):
    stride = study.strides[1]
    for phase in stride.phases:
        assert study.phase_at(stride.side, (phase.start_s + phase.end_s) / 2) == phase.name
    assert [study.phase_at(1, time_s) for time_s in (0.0, 0.3, -1, 99)] == ["stance", "swing", None, None]
    assert study_motion(takes.stand(seconds=1).motion).phase_at(0, 0.5) == "stance"


@pytest.mark.parametrize("frames", [1, 2, 5, 40, 200])
def test_any_length_gives_strict_json(motion, frames):
    study = study_motion(motion.take(slice(frames)))
    assert json.loads(json.dumps(study.as_dict(), allow_nan=False))["frames"] == frames


def test_a_take_too_short_for_a_stride_says_so(motion):
    assert study_motion(motion.take(slice(15, 85))).lines() == ["No strides: neither foot lands twice."]


def test_angles_do_not_depend_on_the_rest_pose(motion, study):
    """The same motion on a rig that rests with its legs spread, bent and twisted."""
    skeleton, random = motion.skeleton, np.random.default_rng(0)
    rest = np.tile(IDENTITY, (len(skeleton.names) + 1, 1))
    for leg in analyse(motion).body.parts.legs:
        for joint, turn in ((leg.hip, random.normal(0, 0.15, 3)), (leg.knee, 0.3 * X)):
            below = [one for one in range(len(skeleton.names)) if joint in skeleton.lineage(one)]
            rest[below] = multiply(rest[below], from_rotvec(turn))
    above = rest[list(skeleton.parents)]
    other = replace(skeleton, offsets_m=rotate(above, skeleton.offsets_m))
    rotations = multiply(multiply(above, motion.rotations), inverse(rest[:-1]))
    angles = study_motion(Motion(other, rotations, motion.translations_m, motion.frame_time_s)).angles_rad
    assert set(angles) == set(NAMES)
    for name in NAMES:
        assert np.degrees(np.abs(angles[name] - study.angles_rad[name])).max() < 1, name


@pytest.mark.parametrize(
    ("joint", "axis", "name"),
    [
        ("Hips", X, "pelvis_tilt"),
        ("Hips", -Y, "pelvis_obliquity"),
        ("Hips", Z, "pelvis_rotation"),
        ("LeftUpLeg", -X, "left_hip_flexion"),
        ("LeftUpLeg", -Y, "left_hip_abduction"),
        ("RightUpLeg", Y, "right_hip_abduction"),
        ("RightUpLeg", Z, "right_hip_rotation"),
        ("RightLeg", X, "right_knee_flexion"),
        ("LeftFoot", -X, "left_ankle_dorsiflexion"),
    ],
)
def test_angles_have_the_figures_signs(motion, study, joint, axis, name):
    index, rotations = motion.skeleton.names.index(joint), motion.rotations.copy()
    frame = np.argmin(np.abs(study.angles_rad[f"{'right' if 'Right' in joint else 'left'}_hip_flexion"]))
    rotations[frame, index] = multiply(from_axis_angle(axis, 0.2), rotations[frame, index])
    turned = study_motion(replace(motion, rotations=rotations)).angles_rad[name]
    assert turned[frame] - study.angles_rad[name][frame] == pytest.approx(0.2, abs=0.02)
