import csv
import json
import shlex
from pathlib import Path

import bpy
import numpy as np
import pytest

from gaitrig.cli import main
from gaitrig.core.anim.kinematics import world_positions_m
from gaitrig.core.character import Placement
from gaitrig.core.figure.design import Design
from gaitrig.core.figure.figure import Angles, Figure
from gaitrig.core.formats.bvh import Layout, read_bvh, write_bvh
from gaitrig.core.onto_figure import onto_figure
from gaitrig.core.synthetic.demo import demo_motion

IN, OUT = Path("walk.bvh"), Path("out.bvh")
ONTO = "fix walk.bvh -o out.bvh --onto anatomical"
WALK = demo_motion().take(slice(40))


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_bvh(IN, WALK)


def run(line):
    return main(shlex.split(line))


def places_m(motion):
    """By name, since a file lists its joints depth first, and adds helpers to knees that slide."""
    names = motion.skeleton.names
    return world_positions_m(motion)[:, [at for at in np.argsort(names) if "_helper" not in names[at]]]


def test_the_flags_and_every_output_agree_with_the_same_call(capsys):
    write_bvh(IN, WALK, Layout(1.0, "Z"))
    flags = "--height 1.2 --valgus -8 --no-fit-axes --offset 100 20 0 --heading 90"
    assert run(f"{ONTO} {flags} --angles a.csv --plot p.html --json r.json --save-map m.json") == 0
    design = Design(height_m=1.2, valgus_rad=np.radians(-8))
    placement = Placement(offset_m=(1, 0.2, 0), heading_rad=np.pi / 2)
    wanted = onto_figure(read_bvh(IN).motion, design, fit_axes=False, placement=placement)
    assert np.abs(places_m(read_bvh(OUT, unit_m=0.01, up="Z").motion) - places_m(wanted.result.motion)).max() < 1e-5

    table = np.genfromtxt("a.csv", delimiter=",", names=True)
    assert table.dtype.names == ("frame", "time_s", "left_stance", "right_stance", *wanted.figure.angles)
    assert table["time_s"] == pytest.approx(np.arange(40) / 30, abs=1e-4)
    assert 0.3 < table["left_stance"].mean() < 0.9
    for name in wanted.figure.angles:
        assert table[name] == pytest.approx(np.degrees(wanted.angles.values_rad[name]), abs=1e-4)

    told = json.loads(Path("r.json").read_text())["figure"]
    assert (told["height_m"], told["joints"], told["valgus_deg"]) == (1.2, "anatomical", -8)
    assert told["errors"]["left_knee"]["worst_deg"] == pytest.approx(np.degrees(wanted.errors_rad["left_knee"].max()))
    assert Path("p.html").read_text(encoding="utf-8").count("<svg") == len(wanted.figure.joints)
    printed = capsys.readouterr().out
    assert all(words in printed for words in ("1.2 m tall", "left knee", "Wrote a.csv", "Wrote p.html"))


def test_blenders_own_importer_reads_the_sliding_knee():
    assert run(f"{ONTO} --level global") == 0
    motion = read_bvh(OUT, unit_m=0.01, up="Y").motion
    names = motion.skeleton.names
    assert np.ptp(motion.translations_m[names.index("tibia.L_helper")], axis=0).max() > 0.003
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_anim.bvh(filepath=str(OUT.resolve()), global_scale=0.01)
    owner = bpy.context.object
    for frame in range(0, 40, 7):
        bpy.context.scene.frame_set(frame + 1)
        for bone in owner.pose.bones:
            wanted = world_positions_m(motion.take(slice(frame, frame + 1)))[0, names.index(bone.name)]
            assert np.abs(np.array(owner.matrix_world @ bone.head) - wanted).max() < 1e-4, bone.name


def test_the_height_is_the_performers_and_frames_outside_a_range_are_listed(capsys):
    figure, zero = Figure.of(Design(height_m=1.5, model="robotic")), np.zeros((20, 3))
    turn = np.radians(np.interp(np.arange(20), [0, 10, 19], [0, 80, 0]))
    write_bvh(IN, figure.motion(Angles({"spine_rotation": turn}, zero, zero, 1 / 30)))
    assert run(f"{ONTO} --level global --joints robotic-hinge --unit cm --up Y --json r.json") == 0
    told = json.loads(Path("r.json").read_text())["figure"]
    assert (told["height_m"], told["joints"]) == (pytest.approx(1.5, abs=0.002), "robotic-hinge")
    outside = {"angle": "spine_rotation", "first_frame": 6, "last_frame": 13, "worst_deg": 80, "excess_deg": 35}
    assert pytest.approx(outside, abs=0.5) in told["outside"]
    assert "deg: frames 6-13" in capsys.readouterr().out


def test_a_folder_goes_onto_the_figure_and_resumes(capsys):
    Path("takes").mkdir()
    IN.rename("takes/walk.bvh")
    line = "fix takes -o anatomical --onto anatomical --level global --joints robotic --height"
    for height, left in ((1.2, 1), (1.2, 0), (2, 1)):  # by then a folder has the figure's name
        assert run(f"{line} {height}") == 0
        assert f"{left} to fix" in capsys.readouterr().out
    written, wanted = read_bvh("anatomical/walk.bvh").motion.skeleton, Figure.of(Design(height_m=2)).skeleton
    below_pelvis = slice(2, None)  # the root and the pelvis have position channels, and so no offsets
    assert np.abs(written.offsets_m[below_pelvis]).sum() == pytest.approx(np.abs(wanted.offsets_m[below_pelvis]).sum())
    with Path("anatomical/gaitrig-report.csv").open(encoding="utf-8-sig") as file:
        assert [row["status"] for row in csv.DictReader(file)] == ["done"]


def test_a_file_with_the_figures_name_is_a_rig(capsys):
    write_bvh("anatomical", WALK)
    assert run(f"{ONTO} --height 2") == 2
    assert "is a file" in capsys.readouterr().err
    assert run(ONTO) == 0
    assert read_bvh(OUT).motion.skeleton.names == read_bvh(IN).motion.skeleton.names


@pytest.mark.parametrize(
    ("line", "words"),
    [
        *(
            (f"fix walk.bvh -o out.bvh {onto} {flag}", f"{flag.split()[0]} needs the figure")
            for flag in ("--height 2", "--joints robotic", "--valgus 0", "--no-fit-axes", "--angles a", "--plot p")
            for onto in ("", "--onto walk.bvh")
        ),
        *((f"{ONTO} --height {height}", "height in metres") for height in (0, 175, "nan")),
        *((f"{ONTO} --valgus {valgus}", "at most 25") for valgus in (-40, "inf")),
        (f"{ONTO} --offset nan 0 0", "out of range"),
        (f"{ONTO} --onto-unit m", "centimetres"),
        (f"{ONTO} --angles walk.bvh", "would replace the input"),
        (f"{ONTO} --angles a --plot a", "two outputs"),
        (f"{ONTO} --plot nowhere/p.html", "folder does not exist"),
        ("fix . -o out --onto anatomical --plot p.html", "is for one file"),
        ("fix . -o out --onto anatomical --height 175", "height in metres"),
    ],
)
def test_bad_flags_are_refused_before_anything_is_written(line, words, capsys):
    assert run(line) == 2
    assert words in capsys.readouterr().err
    assert list(Path().iterdir()) == [IN]
