"""Position channels that add to the offsets, bare joints, and files that must play alike in every reader."""

import re
from dataclasses import replace

import numpy as np
import pytest
import takes
from bvh_sample import HIERARCHY, JOINTS, saved, stored_values, text, values

from gaitrig.core.anim.kinematics import world_positions_m
from gaitrig.core.anim.motion import Motion
from gaitrig.core.body.mapping import map_body
from gaitrig.core.formats.bvh import read_bvh, write_bvh
from gaitrig.core.formats.bvh_channels import to_motion
from gaitrig.core.formats.bvh_text import parse
from gaitrig.core.formats.packed import read_packed, write_packed
from gaitrig.core.pipeline import fix

WALK = takes.drifting(takes.walk(seconds=1.5, fps=30).motion)


def by_name(motion, names):
    return world_positions_m(motion)[:, [motion.skeleton.names.index(name) for name in names]]


def test_positions_that_add_are_read_and_written_so(tmp_path):
    hierarchy = HIERARCHY.replace("CHANNELS 3", "CHANNELS 6 Xposition Yposition Zposition")
    rows = np.insert(values(), np.repeat(np.arange(6, 3 + 3 * len(JOINTS), 3), 3), 0, 1)
    rows[:, 1] -= 90
    take = read_bvh(saved(tmp_path, text(rows, hierarchy.replace("0.0 0.0 0.0", "0 90 0", 1))))
    assert world_positions_m(take.motion) == pytest.approx(world_positions_m(read_bvh(saved(tmp_path)).motion))
    assert "add to the offsets" in take.notes[-1]
    write_packed(tmp_path / "a.gait", take.motion, take.layout)
    write_bvh(tmp_path / "out.bvh", take.motion, read_packed(tmp_path / "a.gait").layout)
    assert stored_values(tmp_path / "out.bvh") == pytest.approx(rows, abs=1e-5)


def test_hips_that_travel_far_from_their_offset_do_not_add(tmp_path):
    hierarchy = HIERARCHY.replace("ROOT Hips", "ROOT Top { OFFSET 0 0 0\nJOINT Hips") + "}"
    assert not read_bvh(
        saved(tmp_path, text(values(), hierarchy.replace("0.0 0.0 0.0", "0 94 900", 1)))
    ).layout.adds_offsets


@pytest.mark.parametrize("moving", [(), ("LeftLeg", "LeftFoot", "Spine")])
def test_a_motion_with_no_layout_plays_alike_in_both_kinds_of_reader(tmp_path, moving):
    names, swell = WALK.skeleton.names, np.linspace(1, 1.05, WALK.frames)[:, None]
    paths_m = {at: WALK.translation_m(at) * (swell if name in moving else 1) for at, name in enumerate(names)}
    motion = replace(WALK, translations_m=paths_m)
    write_bvh(tmp_path / "out.bvh", motion)
    table, joints = parse(tmp_path / "out.bvh")[0], [name for name, end in zip(names, WALK.skeleton.is_end) if not end]
    for adds in (False, True):
        read = to_motion(replace(table, adds_offsets=adds), 0.01, "Y")
        assert by_name(read, joints) == pytest.approx(by_name(motion, joints), abs=1e-6)
    was, now = (by_name(Motion.at_rest(one.skeleton), joints)[0] for one in (motion, read))
    assert now - now[0] == pytest.approx(was - was[0], abs=1e-6)
    assert len(read.skeleton.names) == len(names) + len(moving)
    legs = [[one.skeleton.names[joint] for joint in map_body(one).legs[0].joints[:4]] for one in (motion, read)]
    assert legs[0] == legs[1]


def test_a_bare_joint_is_an_end_site_and_goes_back_as_a_joint(tmp_path):
    write_bvh(path := tmp_path / "walk.bvh", WALK)
    bare = read_bvh(saved(tmp_path, re.sub(r"End Site([^}]*)", r"JOINT Tip\1CHANNELS 0\n", path.read_text())))
    assert bare.motion.skeleton.is_end == read_bvh(path).motion.skeleton.is_end
    write_bvh(path, fix(bare.motion).motion, bare.layout)
    assert path.read_text().count("JOINT Tip\n") == path.read_text().count("CHANNELS 0") == 5


@pytest.mark.parametrize("renamed", [lambda name: f"West End {name}", lambda name: name.replace("ToeBase", "End")])
def test_end_in_a_name_does_not_make_a_tip(renamed):
    names = tuple(map(renamed, WALK.skeleton.names))
    assert names != WALK.skeleton.names
    assert map_body(replace(WALK, skeleton=replace(WALK.skeleton, names=names))) == map_body(WALK)
