import csv
from dataclasses import replace

import corpus
import numpy as np
import pytest
from marked_figure import DESIGN, LEGS, marked, truth

from gaitrig.core.anim.kinematics import pose
from gaitrig.core.errors import GaitRigError
from gaitrig.core.figure.design import Asymmetry
from gaitrig.core.formats.markers import fit_trial_steps, read_markers
from gaitrig.core.markers import pose_fit
from gaitrig.core.markers.fit import fit_figure
from gaitrig.core.markers.heels import with_heels
from gaitrig.core.markers.pose_fit import TRAVEL, posed
from gaitrig.core.markers.roles import find_roles
from gaitrig.core.maths.progress import finish
from gaitrig.core.maths.rotations import UP, from_axis_angle, norm, rotate
from gaitrig.core.study import study_motion, study_trial

LAB = corpus.SHARED / "gait-lab"
TRIALS = list(csv.DictReader((LAB / "index.csv").read_text("utf-8").splitlines())) if LAB.is_dir() else []


def both(*names):
    return tuple(f"{side}_{name}" for side in ("left", "right") for name in names)


SAGITTAL = ("pelvis_tilt", *both("hip_flexion", "knee_flexion", "ankle_dorsiflexion"))


def fit(trial):
    return fit_figure(trial, find_roles(trial))


def off_deg(found, names=SAGITTAL, frames=slice(None)):
    gaps = (found.angles.of(names) - truth()[1].of(names))[frames]
    return np.degrees(np.sqrt((gaps**2).mean(0))).max()


def heads_m(figure, angles, *links):
    world = pose(figure.motion(angles))
    return np.stack([world.positions_m[figure.index[f"{link}.{side}"]] for link in links for side in "LR"], 1)


def errors_m(found, trial):
    """Of the leg markers, by the figure's own kinematics and not the fit's."""
    world, gaps = pose(found.figure.motion(found.angles)), []
    for label, (name, place_m) in found.places_m.items():
        if name.partition(".")[0] in ("pelvis", "femur", "tibia", "foot", "toes"):
            link = found.figure.index[name]
            gaps.append(world.positions_m[link] + rotate(world.rotations[link], place_m) - trial.of([label])[:, 0])
    return norm(np.array(gaps))[:, found.seen]


def test_size_joint_centres_and_angles_are_recovered_from_misplaced_markers():
    found = fit(marked(seed=1))
    assert found.figure.design.height_m == pytest.approx(DESIGN.height_m, abs=0.03)
    assert found.rms_m < 0.004 and found.seen.all()
    assert off_deg(found) < 4  # 4 mm at each end of a foot is 2 degrees
    joints = ("femur", "tibia", "foot")
    assert norm(heads_m(found.figure, found.angles, *joints) - heads_m(*truth(), *joints)).mean() < 0.012
    arm, leg = found.angles.of(("left_shoulder_flexion", "left_hip_flexion")).T
    assert np.corrcoef(arm, leg)[0, 1] < -0.8 and "natural carriage" in found.notes[1]


@pytest.mark.parametrize("sides", [Asymmetry(thighs=0.12), Asymmetry(shins=-0.1, feet=-0.1), Asymmetry()])
def test_each_leg_gets_its_own_lengths_and_the_pelvis_its_own_obliquity(sides):
    figure, angles = body = truth(sides)
    found = fit(marked(body=body, misplaced_m=0.002))
    more_m = [np.subtract(*(foot.heel_m[2] for foot in one.feet)) for one in (figure, found.figure)]
    assert more_m[1] == pytest.approx(more_m[0], abs=0.008)
    names = ("pelvis_obliquity", *both("hip_abduction", "knee_flexion"))
    assert np.degrees(np.abs((found.angles.of(names) - angles.of(names)).mean(0))).max() < 2.5
    assert any("longer than" in note for note in found.notes) == (sides != Asymmetry())


def test_a_hyperextended_knee_is_followed_and_named():
    figure, angles = truth(frames=110)
    flexion = angles.values_rad["left_knee_flexion"]
    back = np.radians(25) * np.exp(-((flexion / 0.35) ** 2))
    bent = {"left_knee_flexion": flexion - back, "left_hip_flexion": angles.values_rad["left_hip_flexion"] - back / 2}
    trial = marked(body=(figure, replace(angles, values_rad=angles.values_rad | bent)), misplaced_m=0.002)
    study, least_deg = study_trial(trial, find_roles(trial), physique=None), np.degrees((flexion - back).min())
    assert least_deg < -12
    assert np.degrees(study.angles_rad["left_knee_flexion"].min()) == pytest.approx(least_deg, abs=3)
    assert [note[:27] for note in study.notes if "hyper" in note] == ["The left knee hyperextends "]
    skeleton = study_motion(figure.motion(replace(angles, values_rad=angles.values_rad | bent)), physique=None)
    assert np.degrees(skeleton.angles_rad["left_knee_flexion"].min()) == pytest.approx(least_deg, abs=3)


def test_joint_centres_give_the_legs_angles_but_no_tilt():
    trial = marked(("Hip", "Knee", "Ankle", "HEE", "TOE"), misplaced_m=0.002)
    found = fit(trial)
    assert found.figure.design.height_m == pytest.approx(DESIGN.height_m, abs=0.04)
    assert off_deg(found, ("pelvis_obliquity", *SAGITTAL)) < 4
    study = study_trial(trial, find_roles(trial))
    assert np.isnan(study.angles_rad["pelvis_tilt"]).all() and "tilt" in study.notes[-1]
    assert study.tracks.leg_m == pytest.approx(truth()[0].body.leg_m, rel=0.06)


@pytest.mark.parametrize("mirror", [1, -1])
def test_a_set_with_no_heel_markers_is_given_heels(mirror):
    whole = marked()
    whole = replace(whole, positions_m=whole.positions_m * (mirror, 1, 1))
    labels = tuple(label for label in whole.labels if "HEE" not in label)
    bare = replace(whole, labels=labels, positions_m=whole.of(labels))
    given, _, _ = with_heels(bare, find_roles(bare))
    assert norm(given.positions_m[:, -2:] - whole.of(["LHEE", "RHEE"])).max() < 0.04
    own, right = (study_trial(one, find_roles(one), physique=None) for one in (bare, whole))
    assert any("heel is placed" in note for note in own.notes)
    for name in SAGITTAL:
        assert np.degrees(np.abs(own.angles_rad[name] - right.angles_rad[name]).mean()) < 3
    own_s, right_s = ([one.time_s for one in study.events if one.kind in ("strike", "off")] for study in (own, right))
    assert len(own_s) > 4 and own_s == pytest.approx(right_s, abs=0.03)
    assert any("heel is placed" in note for note in finish(fit_trial_steps(bare, None, "walk.trc")).trial.notes)


def test_arms_follow_their_markers():
    found = fit(marked((*LEGS, "SHO", "ELB", "WRA", "WRB")))
    assert norm(heads_m(found.figure, found.angles, "ulna", "hand") - heads_m(*truth(), "ulna", "hand")).mean() < 0.02
    assert found.notes[1].endswith(": head.")


def test_gaps_are_bridged_across_windows_and_the_figure_rests_out_of_view(monkeypatch):
    monkeypatch.setattr(pose_fit, "_WINDOW", 70)
    monkeypatch.setattr(pose_fit, "_MARGIN", 20)
    trial = marked()
    trial.positions_m[:20] = trial.positions_m[60:64] = np.nan
    trial.positions_m[90:130, trial.labels.index("LKNE")] = np.nan
    trial.positions_m[np.random.default_rng(0).random(trial.positions_m.shape[:2]) < 0.03] = np.nan
    trial.positions_m[110, trial.labels.index("RANK")] += 0.5
    found = fit(trial)
    assert found.in_view == slice(20, trial.frames) and not found.seen[60:64].any()
    assert off_deg(found, frames=found.in_view) < 3 and off_deg(found, frames=slice(60, 64)) < 6
    steps = np.abs(np.diff(found.angles.of(found.figure.angles), axis=0))
    assert steps[:5].max() < 1e-3 and steps[:, :8].max() < 0.05


@pytest.mark.parametrize("mirror", [1, -1])
def test_heading_floor_height_and_handedness_change_no_angle(mirror):
    trial = marked()
    found = fit(
        replace(trial, positions_m=rotate(from_axis_angle(UP, 3.1), trial.positions_m) * (mirror, 1, 1) + (4, 2, 0.3))
    )
    assert off_deg(found) < 3 and ("mirror" in found.notes[-1]) == (mirror < 0)
    lowest_m = [heads_m(*one, "toes")[..., 2].min() for one in (truth(), (found.figure, found.angles))]
    assert lowest_m[1] == pytest.approx(lowest_m[0], abs=0.005)
    assert np.sqrt((errors_m(found, found.trial) ** 2).mean()) == pytest.approx(found.rms_m)


def test_markers_may_be_lost_for_most_of_a_trial():
    trial = marked()
    trial.positions_m[40:, trial.labels.index("LASI")] = trial.positions_m[:75, trial.labels.index("RHEE")] = np.nan
    found = fit(trial)
    assert found.rms_m < 0.004 and off_deg(found) < 4


def test_swapped_markers_are_told_of():
    trial = marked()
    swap = {"LTIB": "RTIB", "RTIB": "LTIB"}
    found = fit(replace(trial, labels=tuple(swap.get(label, label) for label in trial.labels)))
    assert found.rms_m > 0.02 and "LTIB" in found.notes[-1]


def test_too_few_frames_are_not_blamed_on_gaps():
    trial = marked()
    with pytest.raises(GaitRigError, match="fewer than 3 frames"):
        fit(replace(trial, positions_m=trial.positions_m[:2]))


def test_too_few_markers_are_refused():
    trial = marked(("ASI", "PSI", "HEE", "TOE"))
    with pytest.raises(GaitRigError, match="no marker for left_knee, right_knee"):
        fit(trial)


def test_rates_are_the_derivatives_of_the_points():
    figure, random = truth()[0], np.random.default_rng(0)
    free = (*TRAVEL, *(name for name in figure.angles if name != "root_heading"))
    links = np.array([figure.index[name] for name in ("toes.L", "hand.R", "head")])
    poses, places_m = random.normal(0, 0.4, (1, len(free) + 1)), random.normal(0, 0.1, (3, 3))
    poses[:, 3] = 0
    nudged = poses + 1e-6 * np.delete(np.eye(len(free) + 1), 3, 0)
    now = posed(figure, poses, links, places_m, free)
    moved_m = posed(figure, nudged, links, places_m).points_m - now.points_m
    assert np.abs(moved_m.transpose(1, 2, 0) / 1e-6 - now.rates[0]).max() < 1e-4


@corpus.each(TRIALS[::6])  # benchmarks/marker_fit.py takes them all
def test_lab_trials_are_followed_within_20_mm_by_a_figure_that_walks_or_runs(row):
    trial = read_markers(LAB / row["file"])
    first = int(np.isfinite(trial.of([row["left_heel"], row["right_heel"]])).all((1, 2)).argmax())
    found = fit(replace(trial, positions_m=trial.positions_m[first : first + round(1.5 / trial.frame_time_s)]))
    assert np.sqrt(np.nanmean(errors_m(found, found.trial) ** 2)) < 0.02
    assert 1.4 < found.figure.design.height_m < 2
    knees = np.degrees(found.angles.of(both("knee_flexion"))[found.seen])
    least, most = (45, 80) if row["motion"] == "walk" else (75, 140)
    assert least < knees.max() < most and -3 < knees.min() < 30
