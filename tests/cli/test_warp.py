import json

import numpy as np
import pytest
import takes

from gaitrig.cli import main
from gaitrig.core.anim.kinematics import world_positions_m
from gaitrig.core.edit.warping.footprints import read_footprints
from gaitrig.core.errors import FormatError
from gaitrig.core.formats.bvh import Layout, read_bvh, write_bvh
from gaitrig.core.maths.rotations import inverse, multiply, to_rotvec

ROW = {"foot": "left", "frame": 3, "place_m": [0, 0, 0], "heading_deg": 0}


@pytest.fixture(autouse=True)
def walk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_bvh("in.bvh", takes.walk(seconds=2.5).motion, Layout())


def warped(words):
    assert main(["warp", "in.bvh", "-o", "out.bvh", *words.split()]) == 0
    return read_bvh("out.bvh").motion


def test_a_speed_is_shared_and_reported(capsys):
    motion = warped("--speed 1.21 --band 4 inf 0.5 --json")
    figures = json.loads(capsys.readouterr().out)
    assert (figures["stride"], figures["cadence"], motion.frames) == pytest.approx((1.1, 1.1, 69))


def test_offsets_are_in_the_axes_of_the_file():
    plain, motion = warped(""), warped("--move 30 0 -0.1 0 --turn head 30 0 40 0")
    head, hips = (motion.skeleton.names.index(name) for name in ("Head", "Hips"))
    turn = to_rotvec(multiply(inverse(plain.rotations[30, head]), motion.rotations[30, head]))
    assert np.degrees(turn) == pytest.approx([0, 0, 40], abs=0.01)
    assert (world_positions_m(motion) - world_positions_m(plain))[30, hips] == pytest.approx([0, 0, -0.1], abs=1e-3)


def test_an_edited_file_of_footprints_moves_the_foot(tmp_path):
    warped("--write-footprints steps.json")
    document = json.loads((tmp_path / "steps.json").read_text())
    row = document["footprints"][2]
    row["place_m"][0] += 0.2
    (tmp_path / "steps.json").write_text(json.dumps(document))
    motion = warped("--footprints steps.json")
    toes = motion.skeleton.names.index(f"{row['foot'].title()}ToeBase")
    assert world_positions_m(motion)[row["frame"], toes, :2] == pytest.approx(row["place_m"][:2], abs=0.002)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--speed 0", "the speed is 0 times"),
        ("--band 3 1 1", "no band from 3 to 1"),
        ("--turn Heed 3 0 0 0", "the nearest is 'Head'"),
        ("--move 900 0 0 0", "no frame 900"),
        ("--move 9 0 up 0", "not a frame and three amounts"),
        ("--write-footprints in.bvh", "would replace the input"),
    ],
)
def test_bad_flags_get_one_message_and_write_nothing(tmp_path, capsys, words, message):
    assert main(["warp", "in.bvh", "-o", "out.bvh", *words.split()]) == 2
    assert message in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["in.bvh"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 1}, "not a list of footprints"),
        ({"version": 2}, "Update GaitRig"),
        ({"footprints": [ROW, {}]}, "footprint 2: its keys"),
        ({"footprints": [ROW | {"foot": []}]}, "foot"),
        ({"footprints": [ROW | {"place_m": [0, float("nan"), 0]}]}, "three numbers"),
    ],
)
def test_a_bad_file_of_footprints_is_explained(tmp_path, change, message):
    (tmp_path / "steps.json").write_text(json.dumps({"format": "gaitrig-footprints", "version": 1} | change))
    with pytest.raises(FormatError, match=message):
        read_footprints("steps.json", 1 / 30, 0)
