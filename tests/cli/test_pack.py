import json
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
import takes
from corpus import ROOT

from gaitrig.cli import main
from gaitrig.core.anim.kinematics import world_positions_m
from gaitrig.core.formats.bvh import Layout, read_bvh, write_bvh
from gaitrig.core.formats.packed import read_packed, write_packed
from gaitrig.core.formats.table import read_take
from gaitrig.core.gait.contacts import Contact
from gaitrig.core.pipeline import analyse, fix

WALK = takes.drifting(takes.walk(seconds=2).motion)
NO_LEFT = Contact("left_foot", 0.0, 2.0, mode="suppressed", origin="user")
STICK = """HIERARCHY
ROOT a { OFFSET 0 0 0 CHANNELS 3 Zrotation Xrotation Yrotation End Site { OFFSET 0 80 0 } }
MOTION
Frames: 2
Frame Time: 0.04
0 0 0
5 6 7
"""


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packed")
    write_bvh(folder / "walk.bvh", takes.t_posed(WALK), Layout(unit_m=0.0254, up="Z"))
    write_packed(folder / "edited.gait", WALK, Layout(), [NO_LEFT])
    return files(folder)


@pytest.fixture(autouse=True)
def folder(samples, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, content in samples.items():
        Path(name).write_bytes(content)


def files(folder=Path()):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def run(line):
    return main(shlex.split(line))


def told(capsys, line):
    assert run(f"{line} --json") == 0
    return json.loads(capsys.readouterr().out)


def gap_mm(one, other):
    """By name, since a BVH file has its own order of joints."""
    places = (world_positions_m(own)[:, np.argsort(np.char.lower(own.skeleton.names))] for own in (one, other))
    return 1000 * np.linalg.norm(np.subtract(*places), axis=-1).max()


def test_a_take_comes_back_within_the_tolerance_with_its_contacts(capsys):
    tolerance_mm = 9
    packed, unpacked = told(capsys, "pack walk.bvh -o a.gait --tolerance 9"), told(capsys, "unpack a.gait -o a.bvh")
    given, back = read_bvh("walk.bvh"), read_bvh("a.bvh")
    assert back.layout == given.layout and back.skip_frames == unpacked["skip_frames"] == 1
    assert tolerance_mm / 2 < gap_mm(given.motion, back.motion) <= packed["worst_mm"] + 0.005
    assert packed["worst_mm"] <= packed["tolerance_mm"] == unpacked["tolerance_mm"] == tolerance_mm
    assert packed["output_bytes"] == Path("a.gait").stat().st_size < packed["input_bytes"] / 10
    starts_s = [one.start_s for one in analyse(given.motion).contacts]
    assert len(starts_s) > 2 and [one["start_s"] for one in unpacked["contacts"]] == pytest.approx(starts_s, abs=1e-4)
    manual = (
        (ROOT / "docs/command-line.md").read_text("utf-8").split("## `gaitrig pack")[1].split("## `gaitrig demo")[0]
    )
    assert {*packed, *unpacked} <= set(re.findall(r"`(\w+)`", manual))


def test_a_skeleton_that_is_no_humanoid_packs_with_no_contacts(capsys):
    Path("stick.bvh").write_text(STICK)
    assert run("pack stick.bvh -o a.gait --json a.json") == 0
    assert "No contacts can be found" in capsys.readouterr().out
    assert json.loads(Path("a.json").read_text())["contacts"] == [] and read_packed("a.gait").motion.frames == 2
    assert read_packed("a.gait").tolerance_m == 0.002


def test_the_reading_flags_are_stored_and_later_commands_keep_to_them(capsys):
    told(capsys, "pack walk.bvh -o a.gait --unit 0.03 --skip-frames 9 --tolerance 20")
    for line in ("fix a.gait -o a.bvh --level global", "analyze a.gait"):
        document = told(capsys, line)
        assert (document["unit_m"], document["up"], document["skip_frames"]) == (0.03, "Z", 9)
    assert min(one["start_s"] for one in document["contacts"]) == pytest.approx(0.3)


def test_flags_overrule_a_packed_file_as_they_would_the_unpacked_one():
    assert run("unpack edited.gait -o a.bvh") == 0
    given = {"unit_m": 0.02, "up": "-Y", "skip_frames": 3}
    packed, unpacked = read_take("edited.gait", **given), read_bvh("a.bvh", **given)
    assert gap_mm(packed.motion, unpacked.motion) < 0.01 and packed.skip_frames == 3
    assert packed.layout == unpacked.layout and [one.mode for one in packed.contacts] == ["suppressed"]


def test_unpacking_says_that_the_contacts_stay_behind(capsys):
    assert run("unpack edited.gait -o a.bvh") == 0
    assert "cannot hold the contacts; --json lists them. Keep edited.gait for the 1 that" in capsys.readouterr().out


def test_a_folder_fixes_packed_files_that_have_no_bvh_beside_them(capsys):
    Path("in").mkdir()
    Path("edited.gait").rename("in/a.GAIT")
    Path("in/b.bvh").write_text("bad")
    Path("in/b.gait").write_text("bad")
    for words in ("2 to fix.", "1 to fix, 1 done already."):
        assert run("fix in -o in/out --level global --jobs 1") == 1
        assert words in capsys.readouterr().out
    assert read_bvh("in/out/a.bvh").motion.frames == WALK.frames


def test_the_content_tells_the_format():
    Path("edited.gait").rename("packed.bvh")
    Path("walk.bvh").rename("text.gait")
    assert read_take("packed.bvh").contacts and read_take("text.gait").notes


def test_other_commands_follow_the_stored_edits(capsys):
    assert {one["side"] for one in told(capsys, "analyze edited.gait")["contacts"]} == {"right"}
    told(capsys, "fix edited.gait -o a.bvh")
    motion, fixed = read_packed("edited.gait").motion, read_bvh("a.bvh").motion
    assert gap_mm(fixed, fix(motion, edits=[NO_LEFT]).motion) < 0.01 < 10 < gap_mm(fixed, fix(motion).motion)
    again = told(capsys, "pack edited.gait -o a.gait --tolerance 50")["contacts"]
    assert {(one["side"], one["origin"]) for one in again} == {("left", "user"), ("right", "detected")}


@pytest.mark.parametrize("line", ["fix {} --onto edited.gait", "warp {} --speed 1.1"])
def test_edits_reach_every_way_of_fixing(line):
    assert run("unpack edited.gait -o bare.bvh") == 0
    assert run(line.format("edited.gait") + " -o a.bvh") == run(line.format("bare.bvh") + " -o b.bvh") == 0
    assert gap_mm(read_bvh("a.bvh").motion, read_bvh("b.bvh").motion) > 10


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("pack walk.bvh -o walk.bvh", "replace the input"),
        ("pack edited.gait -o ./edited.gait", "replace the input"),
        ("unpack edited.gait -o a.bvh --json edited.gait", "replace the input"),
        ("pack walk.bvh -o a.bvh", "End it with .gait"),
        ("unpack edited.gait -o a.gait", "End it with .bvh"),
        ("pack . -o a.gait", "folder"),
        ("pack absent.bvh -o a.gait", "absent.bvh: the file cannot be read"),
        ("pack walk.bvh -o a.gait --tolerance 0", "tolerance"),
        ("pack walk.bvh -o a.gait --tolerance nan", "tolerance"),
        ("unpack walk.bvh -o a.bvh", "walk.bvh: this is not a packed take"),
        ("unpack cut.gait -o a.bvh", "cut.gait: the file is damaged"),
        ("fix cut.gait -o a.bvh", "cut.gait: the file is damaged"),
        ("analyze edited.gait --skip-frames 900", "edited.gait: 900 of its"),
        ("analyze edited.gait --unit 0", "edited.gait: a unit"),
        ("analyze edited.gait --up W", "edited.gait: "),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(capsys, line, words):
    Path("cut.gait").write_bytes(Path("edited.gait").read_bytes()[:-9])
    before = files()
    assert run(line) == 2
    out, err = capsys.readouterr()
    assert not out and err.count("\n") == 1 and words in err and files() == before


def test_bvh_under_a_packed_name_is_refused(capsys):
    assert run("fix edited.gait -o a.gait --level global") == 2
    assert "'gaitrig pack'" in capsys.readouterr().err and not Path("a.gait").exists()
