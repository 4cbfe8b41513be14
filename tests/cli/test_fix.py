import json
import os
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from bvh_sample import saved, stored_values, text
from corpus import ROOT
from marked_figure import marked
from marker_files import write_c3d

from gaitrig.cli import main
from gaitrig.core.anim.kinematics import world_positions_m
from gaitrig.core.correct.settings import Settings
from gaitrig.core.formats.bvh import read_bvh, write_bvh
from gaitrig.core.maths.rotations import IDENTITY, slerp
from gaitrig.core.pipeline import fix
from gaitrig.core.synthetic.demo import demo_motion

IN, OUT = Path("walk.bvh"), Path("out.bvh")
FIX = "fix walk.bvh -o out.bvh"


@pytest.fixture(autouse=True)
def walk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_bvh(IN, demo_motion())


def run(line):
    return main(shlex.split(line))


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize(
    ("flags", "settings"),
    [
        ("", Settings()),
        ("--level global", Settings(level="global")),
        ("--strength 0.5 --feet left", Settings(strength=0.5, right=False)),
        ("--feet right --denoise", Settings(left=False, denoise=True)),
        ("--frames 30 120", Settings(range_s=(30 * 0.0333333333, 120 * 0.0333333333))),
        ("--root in-place --ground uneven --no-hands", Settings(root="in_place", ground="uneven", hands=False)),
        ("--cyclic", Settings(cyclic=True)),
        ("--balance", Settings(balance=True)),
        ("--physics --physics-strength 0.5 --gravity 2", Settings(physics=True, physics_strength=0.5, gravity_m_s2=2)),
        ("--keep-path", Settings(keep_path=True)),
        ("--no-cyclic --skip-frames 7", Settings(cyclic=False, skip_frames=7)),
    ],
)
def test_flags_give_what_the_same_settings_give(flags, settings):
    assert run(f"{FIX} {flags}") == 0
    wanted = world_positions_m(fix(read_bvh(IN).motion, settings).motion)
    assert np.abs(world_positions_m(read_bvh(OUT).motion) - wanted).max() < 1e-5


@pytest.mark.parametrize(("flags", "kept"), [("--skip-frames 7", np.r_[:7]), ("--frames 30 120", np.r_[:30, 121:181])])
def test_frames_that_are_left_alone_keep_their_numbers(flags, kept):
    assert run(f"{FIX} {flags}") == 0
    before, after = stored_values(IN), stored_values(OUT)
    assert np.array_equal(before[kept], after[kept]) and before.shape == after.shape and (before != after).any()


def test_a_calibration_pose_that_blends_out_moves_with_the_first_real_frame():
    walk = demo_motion()
    (root,) = walk.translations_m
    blending = walk.take(np.r_[0, 0, 0, : walk.frames])
    blending.rotations[:3] = slerp(IDENTITY, walk.rotations[0], np.array([[0.0], [0.4], [0.8]]))
    write_bvh(IN, blending)
    assert run(FIX) == 0
    given = read_bvh(IN)
    moved_m = (world_positions_m(read_bvh(OUT).motion) - world_positions_m(given.motion))[: given.skip_frames + 1, root]
    assert given.skip_frames > 1 and np.abs(moved_m[-1]).max() > 0.002
    assert np.ptp(moved_m, axis=0).max() < 1e-5


def test_json_goes_to_a_file_or_alone_to_standard_output(capsys):
    IN.write_text(IN.read_text().replace("Frames: ", "Frames: 9"))
    assert run(f"{FIX} --unit CM --up y --json") == 0
    out, err = capsys.readouterr()
    report = json.loads(out)
    assert (report["version"], report["unit_m"], report["up"], report["frames"]) == (1, 0.01, "Y", 181)
    assert report["report"] and report["warnings"][0] in err
    assert run(f"{FIX} --unit 0.01 --up Y --json report.json") == 0
    assert json.loads(Path("report.json").read_text()) == report


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("fix absent.bvh -o out.bvh", "absent.bvh: the file cannot be read"),
        ("fix 'two\nlines.bvh' -o out.bvh", r"two\nlines.bvh"),
        ("fix picture.bvh -o out.bvh", "picture.bvh, line 1: this is not a BVH file"),
        ("fix stick.bvh -o out.bvh", "stick.bvh: "),
        ("fix walk.bvh -o ./walk.bvh", "replace the input"),
        ("fix walk.bvh -o link.bvh", "replace the input"),
        ("fix walk.bvh -o absent/out.bvh", "folder does not exist"),
        ("fix walk.bvh -o .", "is a folder"),
        (f"{FIX} --json walk.bvh", "replace the input"),
        (f"{FIX} --json out.bvh", "two outputs"),
        (f"{FIX} --json absent/report.json", "folder does not exist"),
        (f"{FIX} --level best", "--level"),
        (f"{FIX} --strength nan", "strength"),
        (f"{FIX} --frames 50 999", "from 0 to 180"),
        (f"{FIX} --skip-frames -1", "cannot be skipped"),
        (f"{FIX} --unit cubit", "no unit 'cubit'"),
        (f"{FIX} --up W", "no axis 'W'"),
    ],
)
def test_bad_input_gets_one_message_and_changes_nothing(capsys, line, cause):
    saved(Path(), b"\x89PNG\r\n", "picture.bvh")
    saved(Path(), text([[1], [2]], "HIERARCHY\nROOT a { OFFSET 0 0 0 CHANNELS 1 Xrotation }"), "stick.bvh")
    Path("link.bvh").hardlink_to(IN)
    before = files()
    assert run(line) == 2
    out, err = capsys.readouterr()
    assert cause in err and err.count("\n") == 1 and not out
    assert files() == before


def test_ctrl_c_while_writing_leaves_nothing(monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    before = files()
    monkeypatch.setattr(os, "fsync", interrupt)
    assert run(FIX) == 130
    assert files() == before


def test_the_manuals_examples_run():
    saved(Path(), name="rig.bvh")
    Path("takes").mkdir()
    Path("takes", IN).hardlink_to(IN)
    trial = marked()
    write_c3d(Path("trial.c3d"), trial.labels, 1000 * trial.positions_m, rate_hz=1 / trial.frame_time_s)
    examples = re.findall(r"(?m)^gaitrig (.*)", (ROOT / "docs/command-line.md").read_text("utf-8"))
    assert len(examples) > 3 and [run(line) for line in examples] == [0] * len(examples)
