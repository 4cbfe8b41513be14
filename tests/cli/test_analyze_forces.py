import csv
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import takes
from corpus import ROOT
from marked_figure import marked

from gaitrig.cli import main
from gaitrig.core.dynamics.loads import STRIDE_KEYS
from gaitrig.core.formats.bvh import write_bvh
from gaitrig.core.markers.roles import find_roles
from gaitrig.core.report.gait_files import content
from gaitrig.core.study import study_motion, study_trial


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_bvh("walk.bvh", takes.walk(seconds=4).motion)


def analysed(*flags):
    assert main(["analyze", "walk.bvh", "--json", "out.json", *flags]) == 0
    return json.loads(Path("out.json").read_text())


def table(name):
    return list(csv.DictReader(Path(name).read_text().splitlines()))


def test_every_output_has_the_forces_of_the_given_body(capsys):
    found = analysed("--mass", "50", "--sex", "female", "--csv", "s.csv", "--forces", "f.csv", "--html", "p.html")
    dynamics, stride, frames = found["dynamics"], found["strides"][1], table("f.csv")
    assert (dynamics["mass_kg"], dynamics["mass_given"], dynamics["sex"]) == (pytest.approx(50), True, "female")
    assert 500 < stride["peak_vertical_n"] < 600 and 1.1 < stride["peak_ankle_plantarflexion_n_m_kg"] < 1.9
    assert float(table("s.csv")[1]["peak_vertical_n"]) == pytest.approx(stride["peak_vertical_n"], abs=1e-4)
    assert len(frames) == found["frames"]
    upward_n = [float(row["left_reaction_z_n"]) + float(row["right_reaction_z_n"]) for row in frames]
    assert np.mean(upward_n) == pytest.approx(490, rel=0.01)
    assert all((row["left_pressure_centre_x_m"] == "") == (float(row["left_reaction_z_n"]) == 0) for row in frames)
    assert "Body mass: 50.0 kg." in capsys.readouterr().out
    assert "Ankle plantar flexion (N m/kg)" in Path("p.html").read_text()
    manual = (ROOT / "docs/command-line.md").read_text()
    assert [key for key in (*dynamics, *STRIDE_KEYS) if f"`{key}`" not in manual] == []


def test_the_sex_moves_the_masses_and_the_mass_only_scales_the_torques():
    usual, heavy, male = (
        analysed(*flags)["dynamics"] for flags in ([], ["--mass", "200"], ["--mass", "200", "--sex", "male"])
    )
    knees = [one["peak_torques_n_m"]["left_knee"] / one["mass_kg"] for one in (usual, heavy, male)]
    assert not usual["mass_given"] and knees[0] == pytest.approx(knees[1]) and knees[1] != pytest.approx(knees[2])


@pytest.mark.parametrize("mass", ["0", "-3", "nan", "1e308"])
def test_an_impossible_mass_is_refused(mass, capsys):
    assert main(["analyze", "walk.bvh", f"--mass={mass}", "--forces", "f.csv"]) != 0
    assert "mass" in capsys.readouterr().err and not Path("f.csv").exists()


def test_a_loop_s_strides_have_the_forces_of_an_endless_walk():
    loop, walk = (
        study_motion(make(seconds=4, fps=60).motion).as_dict()["strides"] for make in (takes.cycle, takes.walk)
    )
    assert [one["peak_vertical_bw"] for one in loop] == pytest.approx([walk[1]["peak_vertical_bw"]] * 2, rel=0.03)


def test_a_trial_of_the_legs_alone_has_forces_except_round_a_gap():
    trial = marked()
    positions_m, middle = trial.positions_m.copy(), trial.frames // 2
    positions_m[middle : middle + round(0.2 / trial.frame_time_s)] = np.nan
    study = study_trial(replace(trial, positions_m=positions_m), find_roles(trial))
    upward = study.loads.reactions_n[..., 2].sum(1) / study.loads.weight_n
    assert np.isnan(upward[middle - 1]) and 0.7 < np.nanmin(upward) < np.nanmax(upward) < 1.4
    assert 0.4 < json.loads(content(study, "json", ""))["dynamics"]["known_share"] < 0.95
    assert b"nan" not in content(study, "html", "") + content(study, "csv", "")
