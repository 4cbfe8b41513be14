import csv
from dataclasses import replace

import corpus
import numpy as np
import pytest
from marked_figure import DESIGN, LEGS, marked, truth

from gaitrig.core.anim.kinematics import pose
from gaitrig.core.errors import GaitRigError
from gaitrig.core.formats.markers import read_markers
from gaitrig.core.markers import pose_fit
from gaitrig.core.markers.fit import fit_figure
from gaitrig.core.markers.pose_fit import TRAVEL, posed
from gaitrig.core.markers.roles import find_roles
from gaitrig.core.maths.rotations import UP, from_axis_angle, norm, rotate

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
