import json
import shlex
from pathlib import Path

import numpy as np
import pytest
from marked_figure import marked, truth
from marker_files import write_c3d, write_trc

from gaitrig.cli import main
from gaitrig.core.anim.kinematics import world_positions_m
from gaitrig.core.formats.bvh import read_bvh, write_bvh
from gaitrig.core.synthetic.demo import demo_motion


@pytest.fixture(autouse=True)
def trial(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    made = marked()
    made.positions_m[:10] = np.nan
    write_c3d(Path("in.c3d"), made.labels, made.positions_m[:100] * 1000, rate_hz=60)
    labels = [label.replace("LKNE", "M7").replace("LTHI", "M8") for label in made.labels]
    write_trc(Path("in.trc"), labels, made.positions_m[:100] * 1000, rate_hz=60)


def run(line):
    return main(shlex.split(line))


def test_a_trial_becomes_the_figure_where_it_was_seen():
    assert run("fix in.c3d -o out.bvh --json out.json --angles out.csv") == 0
    told, take = json.loads(Path("out.json").read_text()), read_bvh("out.bvh")
    assert (told["frames"], told["unit_m"], told["markers"]["first_frame"]) == (90, 0.001, 10)
    assert told["markers"]["rms_mm"] < 4 and take.layout.unit_m == 0.01
    figure, angles = truth()
    ankle_m = world_positions_m(take.motion)[:, take.motion.skeleton.names.index("foot.L")]
    assert np.abs(ankle_m - world_positions_m(figure.motion(angles))[10:100, figure.index["foot.L"]]).max() < 0.025


def test_named_markers_go_onto_a_rig(capsys):
    write_bvh("rig.bvh", demo_motion().take(slice(30)))
    assert run("fix in.trc -o out.bvh --onto rig.bvh") == 2
    assert "in.trc: a figure cannot be fitted with no marker for left_knee" in capsys.readouterr().err
    assert not Path("out.bvh").exists()
    assert run("fix in.trc -o out.bvh --onto rig.bvh --marker left_knee=M7") == 0
    out = read_bvh("out.bvh").motion
    assert (out.skeleton.names, out.frames) == (read_bvh("rig.bvh").motion.skeleton.names, 90)


def test_a_height_resizes_the_figure():
    assert run("fix in.c3d -o out.bvh --height 1.2") == 0
    assert world_positions_m(read_bvh("out.bvh").motion)[..., 2].max() == pytest.approx(1.2, abs=0.04)


@pytest.mark.parametrize(
    ("flags", "said"),
    [("in.c3d --marker M7", "left_heel=M12"), ("in.c3d --skip-frames 1", "for BVH"), (". --marker a=b", "one C3D")],
)
def test_flags_that_do_not_apply_are_refused(flags, said, capsys):
    assert run(f"fix {flags} -o out") == 2
    assert said in capsys.readouterr().err
