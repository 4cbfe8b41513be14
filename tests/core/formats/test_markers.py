import csv

import numpy as np
import pytest
from corpus import SHARED
from marker_files import walker, write_c3d, write_trc

from gaitrig.core.errors import FormatError, GaitRigError
from gaitrig.core.formats import marker_points
from gaitrig.core.formats.markers import read_markers, read_trials
from gaitrig.core.formats.table import is_marker_file
from gaitrig.core.formats.take import UP_AXES, from_z_up
from gaitrig.core.markers.roles import PELVIS_ROLES, find_roles

LAB = SHARED / "gait-lab"
LABELS, WALK_M = walker()
UNKNOWN = [f"M{n}" for n in range(12)]
both_formats = pytest.mark.parametrize("write", [write_c3d, write_trc])


@pytest.fixture
def path(tmp_path):
    return tmp_path / "trial.dat"


@pytest.mark.parametrize("labels", [LABELS, UNKNOWN])
@pytest.mark.parametrize("origin_m", [(0, 0, 0), (7, -5, -3)])
@pytest.mark.parametrize("up", UP_AXES)
def test_up_is_found_in_a_short_trial_on_the_spot(path, up, origin_m, labels):
    trial = read_markers(write_c3d(path, labels, 1000 * from_z_up(WALK_M + origin_m, up)))
    assert (trial.up, trial.warnings) == (up, ())
    np.testing.assert_allclose(trial.positions_m, WALK_M + origin_m, atol=1e-6)


def test_a_leaning_body_gets_a_warning(path):
    leaning = WALK_M + WALK_M[..., 2:] * [0.8, 0, 0]
    assert "not upright" in read_markers(write_c3d(path, LABELS, 1000 * leaning)).warnings[0]


@both_formats
@pytest.mark.parametrize("stature", [0.45, 1.25])
@pytest.mark.parametrize("stated", ["mm", "cm", "Meters", ""])
@pytest.mark.parametrize(("unit", "unit_m"), [("mm", 0.001), ("cm", 0.01), ("Meters", 1.0)])
def test_the_body_overrules_the_stated_unit(path, write, unit, unit_m, stated, stature):
    trial = read_markers(write(path, LABELS, stature * WALK_M / unit_m, unit=stated))
    assert trial.unit_m == unit_m
    assert bool(trial.warnings) == (stated not in ("", unit))
    assert any("no known unit" in note for note in trial.notes) == (not stated)


def test_stated_inches_and_given_values_stand(path):
    write_trc(path, LABELS, WALK_M / 0.0254, unit="in")
    np.testing.assert_allclose(read_markers(path).positions_m, WALK_M, atol=1e-6)
    trial = read_markers(path, unit_m=2.0, up="-y")
    assert (trial.unit_m, trial.up, trial.notes) == (2.0, "-Y", ())
    np.testing.assert_allclose(from_z_up(trial.positions_m, "-Y"), 2 * WALK_M / 0.0254, atol=1e-4)


@both_formats
@pytest.mark.parametrize("mark", [":", "_", "_01_"])
def test_the_most_complete_subject_is_used_unless_one_is_named(path, write, mark):
    patchy_m = WALK_M + 1
    patchy_m[:10] = np.nan
    labels = [f"{name}{mark}{label}" for name in ("Bo", "Anna") for label in LABELS]
    write(path, labels, 1000 * np.hstack([patchy_m, WALK_M]))
    trial = read_markers(path)
    assert trial.labels == tuple(LABELS)
    np.testing.assert_allclose(trial.positions_m, WALK_M, atol=1e-6)
    assert "2 subjects" in trial.warnings[0]
    assert find_roles(trial, {"left_heel": [f"Anna{mark}LANK"]})["left_heel"] == ("LANK",)
    given = {"left_heel": [f"Bo{mark}LHEE"]}
    np.testing.assert_allclose(read_markers(path, given=given).positions_m, patchy_m, atol=1e-6)
    with pytest.raises(GaitRigError, match="no marker 'Bo"):
        find_roles(trial, given)


@both_formats
@pytest.mark.parametrize(("first", "second"), [("A:{}", "B:{}"), ("{}_1", "{}_2"), ("{}", "{}.001"), ("{}", "{}")])
def test_every_subject_is_read_or_named(path, write, first, second):
    labels = [form.format(label) for form in (first, second) for label in LABELS]
    write(path, labels, 1000 * np.hstack([WALK_M, WALK_M + 1]))
    assert "2 subjects" in read_markers(path).warnings[0]
    one, other = read_trials(path)
    assert one.labels == other.labels == tuple(LABELS)
    for subject in (other.subject, "2"):
        np.testing.assert_allclose(read_markers(path, subject=subject).positions_m, WALK_M + 1, atol=1e-6)
    with pytest.raises(GaitRigError, match="no subject 'Cy'"):
        read_markers(path, subject="Cy")


def test_a_subject_with_unknown_labels_is_named_and_can_be_chosen(path):
    labels = [*(f"Anna:{label}" for label in LABELS), *(f"Bo:M{n}" for n in range(12))]
    write_trc(path, labels, 1000 * np.hstack([WALK_M, WALK_M + 1]))
    assert any("'Bo' are left out" in note for note in read_markers(path).notes)
    assert read_markers(path, subject="bo").labels[0] == "M0"


def test_virtual_markers_are_no_subject(path):
    labels = [f"V_{label}" for label in LABELS] + LABELS
    trial = read_markers(write_trc(path, labels, 1000 * np.hstack([WALK_M + 1, WALK_M])))
    assert (trial.labels, trial.warnings) == (tuple(labels), ())
    assert find_roles(trial)["left_heel"] == ("LHEE",)


@both_formats
def test_blank_and_repeated_labels(path, write):
    points = 1000 * np.hstack([np.full((30, 1, 3), np.nan), WALK_M, WALK_M[:, :3]])
    trial = read_markers(write(path, ["LHEE", *LABELS, "", "LTOE", "LTOE.001"], points))
    assert trial.labels == ("LHEE.001", *LABELS, "*14", "LTOE.002", "LTOE.001")


@both_formats
def test_content_comes_before_suffix(tmp_path, write):
    for name in ("a.c3d", "a.trc", "a.bvh", "a"):
        assert is_marker_file(write(tmp_path / name, LABELS, 1000 * WALK_M))
        assert read_markers(tmp_path / name).frames == 30
    (tmp_path / "b.trc").write_text("HIERARCHY\nROOT Hips")
    assert not is_marker_file(tmp_path / "b.trc")
    assert is_marker_file(tmp_path / "absent.C3D")
    assert not is_marker_file(tmp_path)


@pytest.mark.parametrize(("data", "message"), [(None, "cannot be read"), (b"", "empty"), (b"Hello", "neither")])
def test_other_files_are_refused(path, data, message):
    if data is not None:
        path.write_bytes(data)
    with pytest.raises(FormatError, match=f"trial.dat: .*{message}"):
        read_markers(path)


@both_formats
def test_trials_that_are_blank_or_too_long_are_refused(path, write, monkeypatch):
    with pytest.raises(FormatError, match="no marker is seen"):
        read_markers(write(path, LABELS, 0 * WALK_M))
    monkeypatch.setattr(marker_points, "MAX_SAMPLES", 359)
    with pytest.raises(FormatError, match="30 frames of 12 markers are over the limit"):
        read_markers(write(path, LABELS, WALK_M))


@pytest.mark.parametrize(
    ("write", "options"), [(write_c3d, {}), (write_c3d, {"processor": "dec", "integer": True}), (write_trc, {})]
)
def test_damage_gives_a_trial_or_a_message(path, write, options, rounds=100):
    whole = write(path, LABELS, 1000 * WALK_M[:6], **options).read_bytes()
    random, refused = np.random.default_rng(5), 0
    for _ in range(rounds):
        data = bytearray(whole)
        for _ in range(random.integers(1, 6)):
            at = random.integers(random.choice([24, 900, len(whole)]))
            piece = random.choice([random.bytes(2).hex(), "00", "ffff", "09", "0a", "2c", "6533303009", "696e66"])
            data[at : at + (len(piece) // 2 if random.random() < 0.8 else random.integers(30))] = bytes.fromhex(piece)
        path.write_bytes(data[: random.integers(len(data))] if random.random() < 0.1 else data)
        try:
            trial = read_markers(path)
            assert trial.positions_m.shape == (trial.frames, len(set(trial.labels)), 3)
            assert not np.isinf(trial.positions_m).any()
            assert 1e-5 <= trial.frame_time_s <= 1
            find_roles(trial)
        except GaitRigError:
            refused += 1
    assert 0 < refused < rounds


@pytest.mark.skipif(not LAB.is_dir(), reason="the lab's trials (../shared/gait-lab) are absent")
def test_the_labs_trials():
    for row in csv.DictReader((LAB / "index.csv").read_text(encoding="utf-8").splitlines()):
        trial = read_markers(LAB / row["file"])
        assert (trial.frames, trial.frame_time_s) == (int(row["frames"]), 1 / float(row["rate_hz"])), row["file"]
        assert (trial.up, trial.unit_m, trial.warnings) == (row["up_axis"], 0.001, ()), row["file"]
        roles = find_roles(trial)
        for role in ("left_heel", "left_toe", "right_heel", "right_toe"):
            assert roles[role][0] == row[role], row["file"]
        assert set(row["pelvis_markers"].split(";")) <= {roles[role][0] for role in PELVIS_ROLES if role in roles}
