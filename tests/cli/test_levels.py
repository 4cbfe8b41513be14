import csv
import json
import math
import shlex
from pathlib import Path

import numpy as np
import pytest
import rigs
import takes

from gaitrig.cli import main
from gaitrig.core.anim.kinematics import world_positions_m
from gaitrig.core.correct.kovar.options import KovarOptions
from gaitrig.core.correct.settings import Settings
from gaitrig.core.formats.bvh import read_bvh, write_bvh
from gaitrig.core.pipeline import fix

FIX = "fix in/walk.bvh -o out.bvh"


@pytest.fixture(autouse=True)
def walk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    write_bvh("in/walk.bvh", takes.drifting(takes.walk(seconds=1.5).motion, gain=1.1))


def run(line):
    return main(shlex.split(line))


@pytest.mark.parametrize("level", ["stride", "frame", "kovar"])
@pytest.mark.parametrize("onto", ["--onto rig.bvh", "--onto anatomical --no-fit-axes"])
def test_each_level_plants_any_target(level, onto):
    write_bvh("rig.bvh", rigs.build("mixamo").motion)
    assert run(f"{FIX} --level {level} {onto} --json out.json") == 0
    report = json.loads(Path("out.json").read_text("utf-8"))["report"]
    assert report["after"]["slide_mm"] < report["before"]["slide_mm"] / (1 if level == "stride" else 8)


def test_a_folder_gets_what_a_file_does():
    level = "kovar --knee-damping 10"
    assert run(f"{FIX} --level {level} --json out.json") == run(f"fix in -o out --level {level}") == 0
    assert Path("out/walk.bvh").read_bytes() == Path("out.bvh").read_bytes()
    (row,) = csv.DictReader(Path("out/gaitrig-report.csv").read_text("utf-8-sig").splitlines())
    report = json.loads(Path("out.json").read_text("utf-8"))["report"]
    errors = [(when, key) for key in ("e_stance_mm", "e_swing_mm") for when in ("before", "after")]
    assert list(row.items())[20:24] == [(f"{when}_{key}", str(round(report[when][key], 2))) for when, key in errors]


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("", KovarOptions()),
        ("--no-stretch --no-fix-penetration", KovarOptions(stretch=False, fix_penetration=False)),
        ("--joint-blend 0.4 --ankle-blend 0", KovarOptions(joint_blend_s=0.4, ankle_blend_s=0)),
        ("--root-filter 0 --ankle-roll vertical", KovarOptions(root_filter_s=0, ankle_roll="vertical")),
        ("--knee-damping 15", KovarOptions(knee_damping_rad=math.radians(15))),
    ],
)
def test_kovars_flags_and_stretch_reach_the_file(flags, options):
    assert run(f"{FIX} --level kovar {flags}") == 0
    wanted = fix(read_bvh("in/walk.bvh").motion, Settings(level="kovar", kovar=options)).motion
    written = read_bvh("out.bvh").motion
    assert np.abs(world_positions_m(written) - world_positions_m(wanted)).max() < 1e-5
    assert len(written.translations_m) == (5 if options.stretch else 1)


@pytest.mark.parametrize(
    ("flags", "words"), [("--root-filter 0", "Give --level kovar"), ("--level kovar --knee-damping 120", "120 degrees")]
)
def test_a_flag_that_cannot_apply_is_refused(flags, words, capsys):
    assert run(f"{FIX} {flags}") != 0
    assert words in capsys.readouterr().err and not Path("out.bvh").exists()
