"""A unit or a rate that is in doubt is settled by the take's tempo, with a warning."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import takes
from bvh_sample import column, saved, text, values

from gaitrig.core.formats.bvh import Layout, read_bvh, write_bvh


@cache
def motion_of(kind, fps=60):
    return takes.walk(seconds=3, fps=fps).motion if kind == "walk" else takes.jumps(seconds=2.5, fps=fps).motion


def reread(folder, motion, unit_m=0.01, **given):
    write_bvh(folder / "a.bvh", motion, Layout(unit_m))
    return read_bvh(folder / "a.bvh", **given)


def shrunk(motion, share):
    """Under the same gravity, so that it moves faster."""
    skeleton = replace(motion.skeleton, offsets_m=share * motion.skeleton.offsets_m)
    paths_m = {joint: share * path for joint, path in motion.translations_m.items()}
    return replace(motion, skeleton=skeleton, translations_m=paths_m, frame_time_s=motion.frame_time_s * share**0.5)


@pytest.mark.parametrize("kind", ["walk", "jump"])
@pytest.mark.parametrize(("share", "unit_m"), [(0.4, 0.01), (0.52, 0.01), (0.45, 1.0), (0.45, 0.001)])
def test_a_child(tmp_path, kind, share, unit_m):
    take = reread(tmp_path, shrunk(motion_of(kind), share), unit_m)
    assert take.layout.unit_m == unit_m and "unit is in doubt" in take.warnings[0]
    assert not read_bvh(tmp_path / "a.bvh", unit_m=unit_m).warnings


@pytest.mark.parametrize("kind", ["walk", "jump"])
def test_an_adult_with_as_many_units(tmp_path, kind):
    take = reread(tmp_path, motion_of(kind), 0.0254)
    assert (take.layout.unit_m, take.warnings) == (0.0254, ())
    take = reread(tmp_path, motion_of(kind), 2.0)
    assert take.layout.unit_m == pytest.approx(2.0, rel=0.1) and "unit is in doubt" in take.warnings[0]


@pytest.mark.parametrize("kind", ["walk", "jump"])
@pytest.mark.parametrize(("fps", "stated"), [(30, 1), (120, 1), (30, 33.333), (120, 120), (25, 25), (100, 10)])
def test_a_frame_time_that_cannot_be(tmp_path, kind, fps, stated):
    take = reread(tmp_path, replace(motion_of(kind, fps), frame_time_s=stated))
    assert take.motion.frame_time_s == pytest.approx(1 / fps, rel=1e-3) and take.layout.unit_m == 0.01
    assert f"The frame time, {stated} s, is in doubt" in take.warnings[0]


def test_an_up_axis_that_nothing_settles(tmp_path):
    rows = values(1)
    rows[:, :6] = 300, 500, 400, 0, 60, 0  # leaning far forward, with no floor near zero
    take = read_bvh(saved(tmp_path, text(rows)))
    assert take.layout.up == "Y" and "up axis is in doubt" in take.warnings[0]


@pytest.mark.parametrize("up", "YZ")
def test_a_swimmer_stays_level(tmp_path, up):
    rows = values()
    rows[:, :6] = 0, 200, 70, 0, 75, 0
    rows[:, [column("LeftFoot", "X"), column("RightFoot", "X")]] += 50  # a swimmer points its feet
    motion = read_bvh(saved(tmp_path, text(rows)), up="Y").motion
    write_bvh(tmp_path / "a.bvh", motion, Layout(up=up))
    assert read_bvh(tmp_path / "a.bvh").layout.up == up


def test_a_figure_that_stands_off_the_floor_is_not_laid_down_by_its_zero_pose(tmp_path):
    rows = values()
    rows[:, :6] = 0, 200, 70, 0, 88, 0  # as in AMASS: the zero pose stands along Y, and the motion along Z
    assert read_bvh(saved(tmp_path, text(rows))).layout.up == "Z"


def test_a_still_figure_in_inches_may_be_a_child(tmp_path):
    take = reread(tmp_path, motion_of("walk").take(np.zeros(9, int)), 0.0254)
    assert (take.layout.unit_m, take.warnings) == (0.0254, ()) and "small child in centimetres" in take.notes[1]


def test_with_no_tempo_to_go_by(tmp_path):
    assert read_bvh(saved(tmp_path, text(frame_time="1"))).motion.frame_time_s == 1 / 30
    poses = read_bvh(saved(tmp_path, text(np.random.default_rng(0).permutation(values()), frame_time="1")))
    assert poses.motion.frame_time_s == 1 and "It is kept" in poses.warnings[0]
