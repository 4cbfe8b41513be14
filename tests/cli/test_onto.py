import json
import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from bvh_sample import HIERARCHY, saved, stored_values, text, values
from rigs import CHILD, build

from gaitrig.cli import main
from gaitrig.core.anim.kinematics import world_positions_m
from gaitrig.core.anim.motion import Motion
from gaitrig.core.body.mapping import map_body
from gaitrig.core.character import Placement
from gaitrig.core.correct.settings import Settings
from gaitrig.core.formats.bone_map import BoneMap, read_bone_map, write_bone_map
from gaitrig.core.formats.bvh import Layout, read_bvh, write_bvh
from gaitrig.core.formats.table import read_take
from gaitrig.core.formats.take import UP_AXES
from gaitrig.core.pipeline import retarget
from gaitrig.core.synthetic.demo import demo_motion

IN, RIG, OUT = Path("walk.bvh"), Path("rig.bvh"), Path("out.bvh")
ONTO = "fix walk.bvh -o out.bvh --onto rig.bvh"
WALK = demo_motion().take(slice(70))


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_bvh(IN, WALK)
    saved(Path(), text(values(1) * 0, frame_time="0.01"), RIG.name)


def run(line):
    return main(shlex.split(line))


def test_the_output_has_the_rigs_layout_and_the_takes_timing():
    rig = build("mixamo", "A", CHILD)
    channels = dict.fromkeys(rig.skeleton.names[1:], ("Yrotation", "Zrotation", "Xrotation"))
    write_bvh(RIG, replace(rig.motion, frame_time_s=0.01), Layout(0.0254, "Z", channels))
    assert run(ONTO) == 0
    assert OUT.read_text().split("MOTION")[0] == RIG.read_text().split("MOTION")[0]
    take = read_bvh(OUT)
    assert (take.motion.frames, take.motion.frame_time_s, take.layout.up) == (70, pytest.approx(1 / 30), "Z")
    travel_m = np.ptp(world_positions_m(read_bvh(OUT, unit_m=0.0254).motion)[:, 0], axis=0).max()
    assert 0.45 < travel_m / np.ptp(world_positions_m(WALK)[:, 0], axis=0).max() < 0.65


@pytest.mark.parametrize(
    ("flags", "settings", "placement"),
    [
        ("--keep-footprints --ground level", Settings(ground="level"), Placement(keep_footprints=True)),
        ("--offset 100 20 -300 --heading -90", Settings(), Placement(offset_m=(1, 3, 0.2), heading_rad=-np.pi / 2)),
        ("--root in-place --no-hands", Settings(root="in_place", hands=False), Placement()),
    ],
)
def test_flags_give_what_the_same_call_gives(flags, settings, placement):
    assert run(f"{ONTO} {flags}") == 0
    wanted = retarget(read_bvh(IN).motion, read_bvh(RIG).motion, settings, placement=placement).motion
    assert np.abs(world_positions_m(read_bvh(OUT, up="Y").motion) - world_positions_m(wanted)).max() < 1e-5


@pytest.mark.parametrize("ending", ["", "\nMOTION\n", "\nMOTION\nFrames: 0\nFrame Time: 0\n\n"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_rig_needs_no_frames(ending, encoding):
    assert run(ONTO) == 0
    wanted = stored_values(OUT)
    RIG.write_text(HIERARCHY + ending, encoding, newline="\r\n")
    assert run(ONTO) == 0
    assert np.array_equal(stored_values(OUT), wanted)


@pytest.mark.parametrize("up", UP_AXES)
@pytest.mark.parametrize("hips_m", [0.0, 0.94])
def test_a_zero_pose_shows_which_way_is_up(up, hips_m):
    skeleton = read_bvh(RIG, up="Y").motion.skeleton
    skeleton.offsets_m[0, 2] = hips_m
    write_bvh(RIG, Motion.at_rest(skeleton), Layout(0.001, up))
    rig = read_take(RIG, as_rig=True)
    assert (rig.layout.up, rig.layout.unit_m, rig.warnings) == (up, 0.001, ())


def test_a_zero_pose_that_does_not_stand_is_taken_for_y_up_with_a_warning():
    skeleton = read_bvh(RIG, up="Y").motion.skeleton
    write_bvh(RIG, Motion.at_rest(replace(skeleton, offsets_m=np.abs(skeleton.offsets_m[:, ::-1]))))
    rig = read_take(RIG, as_rig=True)
    assert rig.layout.up == "Y" and "--onto-up" in rig.warnings[0]


def test_zeros_in_position_channels_do_not_fold_the_rig():
    hierarchy = HIERARCHY.replace("CHANNELS 3", "CHANNELS 6 Xposition Yposition Zposition")
    wanted = world_positions_m(read_take(RIG, as_rig=True).motion)
    saved(Path(), text(np.zeros((1, 6 * hierarchy.count("CHANNELS"))), hierarchy), RIG.name)
    assert np.array_equal(world_positions_m(read_take(RIG, as_rig=True).motion), wanted)


def test_the_rigs_unit_and_axis_can_be_given(capsys):
    assert run(f"{ONTO} --onto-unit 0.02 --onto-up y --json") == 0
    document = json.loads(capsys.readouterr().out)
    assert document["onto"] == {"path": "rig.bvh", "unit_m": 0.02, "up": "Y", "notes": [], "warnings": []}
    assert document["unit_m"] == 0.01


@pytest.mark.parametrize("side", ["source", "target"])
def test_a_saved_map_repeats_the_result_and_an_edited_one_is_obeyed(side):
    assert run(f"{ONTO} --save-map map.json") == 0
    found, bone_map = OUT.read_bytes(), read_bone_map("map.json")
    assert run(f"{ONTO} --map map.json") == 0 and OUT.read_bytes() == found

    roles = {role: name for role, name in getattr(bone_map, side).items() if "Left" not in name}
    roles |= {role: name for role, name in getattr(bone_map, side).items() if "Leg" in name or "Foot" in name}
    write_bone_map("map.json", BoneMap(**{side: roles}))
    assert run(f"{ONTO} --map map.json") == 0
    motion = read_bvh(OUT).motion
    left, right = (np.ptp(motion.rotations[:, arm.shoulder], axis=0).max() for arm in map_body(motion).arms)
    assert left < 1e-6 and right > 0.05


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("fix walk.bvh -o out.bvh --onto absent.bvh", "absent.bvh: the file cannot be read"),
        ("fix walk.bvh -o out.bvh --onto stick.bvh", "gaitrig: stick.bvh: the skeleton has no two legs"),
        ("fix stick.bvh -o out.bvh --onto rig.bvh", "gaitrig: stick.bvh: the skeleton has no two legs"),
        ("fix walk.bvh -o out.bvh --onto cut.bvh", "cut.bvh, line"),
        ("fix walk.bvh -o out.bvh --onto short.bvh", "the row has 2 numbers"),
        ("fix walk.bvh -o rig.bvh --onto rig.bvh", "replace the input"),
        ("fix walk.bvh -o out.bvh --heading 0", "--heading needs a rig"),
        ("fix walk.bvh -o out.bvh --map source.json", 'walk.bvh, with "source" of source.json: '),
        (f"{ONTO} --map target.json", 'rig.bvh, with "target" of target.json: '),
        (f"{ONTO} --map walk.bvh", "walk.bvh, line 1: the file is not valid JSON"),
        (f"{ONTO} --save-map rig.bvh", "replace the input"),
        (f"{ONTO} --offset 0 nan 0", "out of range"),
        (f"{ONTO} --onto-up W", "rig.bvh: there is no axis 'W'"),
    ],
)
def test_bad_input_names_the_right_file_and_changes_nothing(capsys, line, cause):
    saved(Path(), text([[1], [2]], "HIERARCHY\nROOT a { OFFSET 0 0 0 CHANNELS 1 Xrotation }"), "stick.bvh")
    saved(Path(), HIERARCHY[: HIERARCHY.rindex("End Site")], "cut.bvh")
    saved(Path(), text([[1, 2]]), "short.bvh")
    for side in ("source", "target"):
        write_bone_map(f"{side}.json", BoneMap(**{side: {"pelvis": "Becken"}}))
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert run(line) == 2
    out, err = capsys.readouterr()
    assert cause in err and err.count("\n") == 1 and not out
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
