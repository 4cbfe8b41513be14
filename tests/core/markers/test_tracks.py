import csv
from dataclasses import replace

import corpus
import measures
import numpy as np
import pytest
import takes
from marked_figure import marked

from gaitrig.core.anim.kinematics import pose
from gaitrig.core.errors import GaitRigError
from gaitrig.core.formats.markers import read_markers
from gaitrig.core.gait.contacts import contact_mask
from gaitrig.core.markers.observe import observe, swings
from gaitrig.core.markers.roles import find_roles
from gaitrig.core.markers.trial import Trial, bridged, from_neighbours
from gaitrig.core.maths.rotations import UP, from_axis_angle, from_rotvec, rotate
from gaitrig.core.maths.signals import smooth
from gaitrig.core.study import study_trial

LAB = corpus.SHARED / "gait-lab"


def trial_of(made, lost=None):
    """Markers on the heels, the forefeet and the pelvis. `lost` maps labels to frames."""
    world, soles = pose(made.motion), measures.soles_m(made.motion, made)
    hips = made.motion.skeleton.names.index("Hips")
    paths = {
        label: world.positions_m[hips] + rotate(world.rotations[hips], np.array(place))
        for label, place in (("LASI", (0.12, -0.07, 0.05)), ("RASI", (-0.12, -0.07, 0.05)), ("SACR", (0, 0.11, 0.08)))
    }
    for side, letter in enumerate("LR"):
        paths |= {f"{letter}HEE": soles[:, side, 0] + (0, 0, 0.05), f"{letter}TOE": soles[:, side, 1] + (0, 0, 0.03)}
    for label, frames in (lost or {}).items():
        paths[label][frames] = np.nan
    return Trial(tuple(paths), np.stack(list(paths.values()), 1), made.motion.frame_time_s, 1.0, "Z", (), ())


def observed(trial):
    return observe(trial, find_roles(trial))


def strikes_s(found, side):
    return np.array([event.time_s for event in found.events if (event.side, event.kind) == (side, "strike")])


@pytest.mark.parametrize("take", [takes.walk, takes.treadmill, takes.run, takes.stairs])
def test_markers_give_the_true_strikes_and_ground(take):
    made = take(fps=100)
    found = observed(trial_of(made))
    true_s = np.array([one.start / 100 for one in made.stances[0] if 15 < one.start < made.motion.frames - 15])
    assert np.abs(true_s[:, None] - strikes_s(found, 0)).min(1).max() < 0.045
    assert np.allclose(found.ground.treadmill_m_s, made.treadmill_m_s, atol=0.05)
    assert found.ground.uneven == (take is takes.stairs)
    assert found.tracks.leg_m == pytest.approx(0.85, rel=0.06)


def test_short_gaps_change_nothing_and_long_ones_hide_only_their_own_events():
    made = takes.walk(fps=100)
    whole = observed(trial_of(made))
    lost = {"RHEE": slice(200, 205), "LTOE": slice(150, 400), "SACR": slice(100, 300), "LASI": slice(0, 80)}
    found = observed(trial_of(made, lost))
    assert strikes_s(found, 1) == pytest.approx(strikes_s(whole, 1), abs=0.005)
    left_s = strikes_s(whole, 0)
    assert strikes_s(found, 0) == pytest.approx(left_s[(left_s < 1.5) | (left_s > 4)], abs=0.005)
    assert found.notes == ("The left foot is not seen in 42% of the frames.",)


def test_no_steps_are_read_where_the_tracking_throws_the_body_about():
    trial = trial_of(takes.walk(fps=60))
    trial.positions_m[90:150, :, 1] += np.random.default_rng(0).normal(0, 0.15, 15).repeat(4)[:, None]
    study = study_trial(trial, find_roles(trial))
    assert len(study.strides) > 2 and {one.kind for one in study.strides} == {"walk"}
    assert not [one for one in study.events if 1.5 < one.time_s < 2.5] and "jumps about" in study.notes[1]


def shaken(trial, by_m):
    """The whole body trembles, as in video."""
    noise = smooth(np.random.default_rng(0).normal(size=(trial.frames, 1, 3)), 0.015 / trial.frame_time_s)
    return replace(trial, positions_m=trial.positions_m + noise / noise.std() * by_m * np.array([1, 1, 0.4]))


def test_a_foot_that_jitters_does_not_land_late():
    trial = trial_of(takes.walk(fps=60))
    steady, shaky = observed(trial), observed(shaken(trial, 0.008))
    late_s = np.concatenate([strikes_s(shaky, side)[-4:] - strikes_s(steady, side)[-4:] for side in (0, 1)])
    assert abs(late_s.mean()) < 2 / 60  # its speed alone is four frames late


def test_a_foot_that_comes_into_view_standing_has_no_strike():
    made = takes.walk(fps=60)
    strike_s = strikes_s(observed(trial_of(made)), 0)[1]
    hidden = slice(int(60 * strike_s) - 20, int(60 * strike_s) + 12)
    found = observed(shaken(trial_of(made, {"LHEE": hidden, "LTOE": hidden}), 0.005))
    assert np.abs(strikes_s(found, 0) - strike_s).min() > 1


@pytest.mark.parametrize("take", [takes.walk, takes.run, takes.treadmill])
def test_a_trial_cut_from_strike_to_strike_is_a_stride(take):
    trial = trial_of(take(fps=100))
    roles = find_roles(trial)
    whole = study_trial(trial, roles).strides[2]
    cut = replace(trial, positions_m=trial.positions_m[round(100 * whole.start_s) : round(100 * whole.end_s) + 1])
    strides = study_trial(cut, roles).strides
    assert [one.kind for one in strides] == [whole.kind] * 2
    for key in ("stride_time_s", "speed_m_s", "stance_share"):
        assert strides[0].measures[key] == pytest.approx(whole.measures[key], rel=0.04)


def test_a_foot_that_is_never_seen_gets_a_message():
    trial = trial_of(takes.walk())
    roles = find_roles(trial)
    with pytest.raises(GaitRigError, match="not seen together"):
        observe(trial_of(takes.walk(), {"LHEE": slice(2, None)}), roles)


@pytest.mark.parametrize("seed", range(3))
def test_gaps_in_a_rigid_part_are_fixed_exactly(seed):
    rng = np.random.default_rng(seed)
    true = rotate(from_rotvec(rng.normal(size=(30, 1, 3))), rng.normal(size=(5, 3))) + rng.normal(size=(30, 1, 3))
    paths = true.copy()
    paths[:12, 0] = paths[8:20, 3] = np.nan
    assert np.allclose(from_neighbours(paths), true)


def test_a_bridge_follows_the_curve_and_leaves_long_gaps():
    true = np.sin(np.arange(60)[:, None] / 10 + np.arange(3))
    path = true.copy()
    path[10:15] = path[30:45] = np.nan
    corrected = bridged(path, 5)
    assert np.abs(corrected[:30] - true[:30]).max() < 0.01
    assert np.isnan(corrected[30:45]).all()


@pytest.mark.parametrize("take", [takes.walk, takes.backwards, takes.run])
def test_a_left_handed_trial_that_cannot_be_fitted_keeps_its_step_width(take):
    trial = trial_of(take(seconds=4, fps=60))
    roles = find_roles(trial)
    right, left = (study_trial(replace(trial, positions_m=trial.positions_m * (x, 1, 1)), roles) for x in (1, -1))
    assert left.summary.both["step_width_m"] == pytest.approx(right.summary.both["step_width_m"])
    assert left.summary.both["step_width_m"] > 0
    assert "mirror" in left.notes[-1] and "mirror" not in right.notes[-1]


def test_the_labs_heading_is_no_part_of_the_pelvis_rotation():
    trial = marked()
    study = study_trial(
        replace(trial, positions_m=rotate(from_axis_angle(UP, 2.0), trial.positions_m)), find_roles(trial)
    )
    assert np.degrees(np.abs(study.angles_rad["pelvis_rotation"]).max()) < 10
    assert np.median(study.angles_rad["root_heading"]) == pytest.approx(2.0, abs=0.2)


def test_swings_shorten_a_contact_to_its_strike_and_its_off():
    trial = trial_of(takes.run(fps=100))
    lifted = contact_mask(swings(trial, find_roles(trial)), trial.frames, 0.01, ("suppressed",))
    events = [one for one in observed(trial).events if one.kind in ("strike", "off") and 0.5 < one.time_s < 3]
    assert len(events) > 8
    for event in events:
        before = int(event.time_s * 100)
        assert lifted[before : before + 2, event.side].tolist() == [event.kind == "strike", event.kind == "off"]


@pytest.mark.skipif(not LAB.is_dir(), reason="the lab's trials (../shared/gait-lab) are absent")
def test_a_stance_that_is_long_for_the_legs_is_still_a_runners():
    trial = read_markers(LAB / "opensim/subject02_running.trc")
    small = replace(trial, positions_m=0.6 * trial.positions_m)
    offs_s = [np.array([one.time_s for one in observed(own).events if one.kind == "off"]) for own in (trial, small)]
    assert np.abs(offs_s[0][1:-1, None] - offs_s[1]).min(1).mean() < 0.003


def at_30_fps(trial):
    at = np.arange(0, trial.frames - 1, 1 / 30 / trial.frame_time_s)
    before, share = at.astype(int), (at % 1)[:, None, None]
    positions = trial.positions_m[before] * (1 - share) + trial.positions_m[before + 1] * share
    return replace(trial, positions_m=positions, frame_time_s=1 / 30)


@pytest.mark.skipif(not LAB.is_dir(), reason="the lab's trials (../shared/gait-lab) are absent")
def test_the_labs_trials_at_30_fps_stay_within_20_ms_of_the_plates():
    rows, truths = (list(csv.DictReader((LAB / name).read_text().splitlines())) for name in ("index.csv", "events.csv"))
    errors_ms = {}
    for row in rows:
        events = observed(at_30_fps(read_markers(LAB / row["file"]))).events
        for true in (true for true in truths if true["file"] == row["file"]):
            wanted = ("left", "right").index(true["side"]), true["event"]
            gap_s = min(abs(one.time_s - float(true["time_s"])) for one in events if (one.side, one.kind) == wanted)
            errors_ms.setdefault((row["motion"], true["event"]), []).append(1000 * gap_s)
    means_ms = {key: np.mean([gap for gap in gaps if gap <= 150]) for key, gaps in errors_ms.items()}
    missed = sum(gap > 150 for gaps in errors_ms.values() for gap in gaps)
    print(means_ms, missed)
    assert len(means_ms) == 4 and max(means_ms.values()) <= 20
    assert missed <= 0.02 * len(truths)
