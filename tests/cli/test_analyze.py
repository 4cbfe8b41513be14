import csv
import json
import re

import numpy as np
import pytest
import takes
from corpus import ROOT, SHARED

from gaitrig.cli import main
from gaitrig.core.formats.bvh import write_bvh
from gaitrig.core.maths.rotations import UP
from gaitrig.core.study import study_motion

LAB = SHARED / "gait-lab"
NAMED = ["left_heel=M1", "left_toe=M2", "right_heel=M3", "right_toe=M4", "sacrum=M5"]


@pytest.fixture(scope="module")
def motion():
    return takes.walk(seconds=5, fps=60).motion


@pytest.fixture
def folder(tmp_path, monkeypatch, motion):
    monkeypatch.chdir(tmp_path)
    write_bvh("walk.bvh", motion)
    return tmp_path


def write_trc(path, motion, hidden=slice(0)):
    """Heels, toes and a sacrum, under names that tell nothing."""
    tracks = study_motion(motion).tracks
    feet_m = tracks.soles_m[:, :, :2] + 0.03 * tracks.ups[:, :, None]
    cells = (1000 * np.hstack([feet_m.reshape(-1, 12), tracks.pelvis_m + 0.1 * UP])).round(2).astype(str)
    cells[hidden, :6] = ""
    lines = [
        f"PathFileType\t4\t(X/Y/Z)\t{path}",
        "DataRate\tCameraRate\tNumFrames\tNumMarkers\tUnits",
        f"60\t60\t{len(cells)}\t5\tmm",
        "Frame#\tTime\t" + "".join(f"M{n}\t\t\t" for n in range(1, 6)),
        "\t\t" + "\t".join(f"{axis}{n}" for n in range(1, 6) for axis in "XYZ"),
        *("\t".join([str(frame + 1), f"{frame / 60:.5f}", *row]) for frame, row in enumerate(cells)),
    ]
    path.write_text("\n".join(lines) + "\n")


def analyzed(capsys, *words):
    assert main(["analyze", *words, "--json"]) == 0
    return json.loads(capsys.readouterr().out, parse_constant=pytest.fail)


def test_the_table_and_the_three_files_agree(folder, capsys):
    assert main(["analyze", "walk.bvh", "--json", "a.json", "--csv", "a.csv", "--html", "a.html"]) == 0
    out, err = capsys.readouterr()
    assert not err and re.search(r"speed \(m/s\) +1\.09", out) and "Wrote a.html" in out
    document = json.loads((folder / "a.json").read_text())
    assert document["version"] == 1 and document["summary"]["speed_m_s"] == pytest.approx(1.09, abs=0.01)
    assert {one["event"] for one in document["events"]} >= {"strike", "off"}
    strikes = {(one["side"], one["time_s"]) for one in document["events"] if one["event"] == "strike"}
    assert all({(one["side"], one["start_s"]), (one["side"], one["end_s"])} <= strikes for one in document["strides"])
    rows = list(csv.DictReader((folder / "a.csv").read_text().splitlines()))
    assert len(rows) == len(document["strides"]) == document["summary"]["strides"]["walk"] > 4
    for row, stride in zip(rows, document["strides"]):
        assert set(row) == set(stride) - {"phases"} and row["side"] == stride["side"]
        assert float(row["step_length_m"]) == pytest.approx(stride["step_length_m"], abs=1e-4)
    assert "Gait of walk.bvh" in (folder / "a.html").read_text(encoding="utf-8")


def test_every_key_is_in_the_manual(folder, capsys):
    def keys(value):
        if isinstance(value, dict):
            return set(value).union(*map(keys, value.values()))
        return set().union(*map(keys, value)) if isinstance(value, list) else set()

    manual = (ROOT / "docs/command-line.md").read_text(encoding="utf-8")
    section = manual.split("## `gaitrig analyze")[1].split("\n## ")[0]
    assert keys(analyzed(capsys, "walk.bvh")) <= set(re.findall(r"`(\w+)`", section))


def test_standing_gives_nulls_and_a_bare_csv(folder, capsys):
    write_bvh("stand.bvh", takes.stand(seconds=2).motion)
    document = analyzed(capsys, "stand.bvh", "--csv", "a.csv", "--html", "a.html")
    assert document["strides"] == [] and document["summary"]["kind"] is document["summary"]["speed_m_s"] is None
    assert len((folder / "a.csv").read_text().splitlines()) == 1


def test_the_reading_flags_apply(folder, capsys):
    document = analyzed(capsys, "walk.bvh", "--unit", "0.02", "--up", "Y", "--skip-frames", "90")
    assert document["summary"]["stride_length_m"] == pytest.approx(2.4, abs=0.02)
    assert min(one["time_s"] for one in document["events"]) >= 1.5


def test_five_named_markers_are_enough_and_no_stride_crosses_their_gap(folder, capsys, motion):
    write_trc(folder / "walk.trc", motion, hidden=slice(140, 160))
    assert main(["analyze", "walk.trc"]) == 2 and "left_heel" in capsys.readouterr().err
    document = analyzed(capsys, "walk.trc", *(f"--marker={pair}" for pair in NAMED), "--html", "a.html")
    summary = document["summary"]
    assert summary["kind"] == "walk" and summary["stride_length_m"] == pytest.approx(1.2, abs=0.02)
    assert summary["stance_knee_flexion_deg"] is None and any("No joint angles" in one for one in document["notes"])
    assert all(one["end_s"] < 140 / 60 or one["start_s"] > 160 / 60 for one in document["strides"])


@pytest.mark.skipif(not LAB.is_dir(), reason="the lab trials (../shared/gait-lab) are absent")
def test_a_lab_trial_with_mirrored_axes_has_every_measure_and_feet_that_do_not_cross(capsys):
    summary = analyzed(capsys, str(LAB / "bmclab/walk1.trc"))["summary"]
    assert summary["kind"] == "walk" and None not in summary.values()
    assert summary["step_width_m"] == pytest.approx(0.08, abs=0.015)  # the heels' markers are 0.08 m apart


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["walk.bvh", "--csv", "./walk.bvh"], "would replace the input"),
        (["walk.bvh", "--json", "a", "--html", "a"], "two outputs"),
        (["walk.bvh", "--json", "a", "--csv", "nowhere/a.csv"], "folder does not exist"),
        (["walk.bvh", "--marker", "left_heel=A"], "walk.bvh: --marker is for C3D"),
        (["walk.bvh", "--skip-frames", "999"], "walk.bvh"),
        (["walk.bvh", "--unit", "cubit"], "no unit"),
        (["absent.c3d", "--skip-frames", "1"], "--skip-frames is for BVH"),
        (["absent.trc", "--json", "a"], "absent.trc"),
        (["absent.bvh"], "absent.bvh"),
        (["."], "is a folder"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(folder, capsys, words, said):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert main(["analyze", *words]) == 2
    out, err = capsys.readouterr()
    assert not out and err.count("\n") == 1 and said in err
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
