import errno
import itertools
import json
from dataclasses import asdict, replace

import corpus
import numpy as np
import pytest
from bvh_sample import ROOT_CHANNELS, column, saved, stored_values, text, values

from gaitrig.core.anim.kinematics import world_positions_m
from gaitrig.core.anim.motion import Motion, Skeleton
from gaitrig.core.errors import FormatError
from gaitrig.core.formats.bvh import Layout, read_bvh, write_bvh
from gaitrig.core.formats.files import write_atomically
from gaitrig.core.formats.take import UP_AXES
from gaitrig.core.maths.rotations import UP, from_axis_angle, multiply, unit


def round_trip(folder, motion, layout=None, **more):
    write_bvh(folder / "out.bvh", motion, layout, **more)
    layout = layout or Layout()
    return read_bvh(folder / "out.bvh", unit_m=layout.unit_m, up=layout.up)


def chain(channels):
    own = f"CHANNELS {len(channels.split())} {channels}"
    return f"HIERARCHY\nROOT a {{ OFFSET 0 0 0 {own}\nEnd Site {{ OFFSET 10 20 30 }} }}"


@corpus.each(corpus.index())
def test_a_capture_is_understood_and_goes_back_out_with_its_own_numbers(tmp_path, row):
    take = read_bvh(corpus.MOCAP / row["file"])
    assert (take.motion.frames, take.layout.up, take.warnings) == (int(row["frames"]), row["up_axis"], ())
    units_m = {"probably centimetres": 0.01, "probably metres": 1, "probably millimetres": 1e-3, "inches": 0.0254}
    assert all(take.layout.unit_m == unit_m for words, unit_m in units_m.items() if words in row["oddities"])
    assert row["motion"] == "non-humanoid" or 1.3 < take.layout.unit_m * float(row["height_units"]) < 2.3
    assert round_trip(tmp_path, take.motion, take.layout, original=take).layout == take.layout
    assert np.abs(stored_values(tmp_path / "out.bvh") - stored_values(corpus.MOCAP / row["file"])).max() < 1e-6


@pytest.mark.parametrize("up", UP_AXES)
def test_any_skeleton_in_any_channel_order_keeps_its_pose(tmp_path, up):
    rng = np.random.default_rng(UP_AXES.index(up))
    parents = (-1, *(int(rng.integers(-1, joint)) for joint in range(1, 12)))  # not depth first; several roots
    names = tuple(f"j{joint}" for joint in range(12))
    skeleton = Skeleton(names, parents, rng.normal(size=(12, 3)), (False,) * 12)
    motion = Motion(skeleton, unit(rng.normal(size=(9, 12, 4))), {0: rng.normal(size=(9, 3))}, 1 / 120)
    channels = {name: rng.permutation(ROOT_CHANNELS.split())[: rng.integers(7)].tolist() for name in names}
    again = round_trip(tmp_path, motion, Layout(0.0254, up, channels)).motion
    order = [again.skeleton.names.index(name) for name in names]
    assert world_positions_m(again)[:, order] == pytest.approx(world_positions_m(motion), abs=1e-5)
    assert again.frame_time_s == pytest.approx(1 / 120)


def test_the_default_layout_and_a_stored_one_write_the_sample_as_it_was(tmp_path):
    take = read_bvh(saved(tmp_path))
    for layout in None, Layout(**json.loads(json.dumps(asdict(take.layout)))):
        assert round_trip(tmp_path, take.motion, layout).layout == take.layout
        assert stored_values(tmp_path / "out.bvh") == pytest.approx(values(), abs=1e-6)


@pytest.mark.parametrize("order", [axes for count in (1, 2, 3) for axes in itertools.permutations("XYZ", count)])
def test_curves_that_wind_past_half_a_turn_do_not_flip_or_gain_channels(tmp_path, order):
    rows = np.linspace(0, 1, 200)[:, None] * [400, 500, -300][: len(order)]
    take = read_bvh(saved(tmp_path, text(rows, chain(" ".join(axis + "rotation" for axis in order)))))
    write_bvh(tmp_path / "out.bvh", take.motion, take.layout)
    assert stored_values(tmp_path / "out.bvh") == pytest.approx(rows, abs=1e-3)


def test_only_what_changed_is_written_anew(tmp_path):
    rows = values()
    rows[:, column("Head", "X")] = 90  # gimbal lock
    rows[::2, column("Neck", "Y")] += 360
    rows[:, column("LeftLeg", "Y")] += 720
    take = read_bvh(saved(tmp_path, text(rows)))
    rotations, knee = take.motion.rotations.copy(), take.motion.skeleton.names.index("LeftLeg")
    rotations[5, knee] = multiply(rotations[5, knee], from_axis_angle(UP, np.radians(3)))
    write_bvh(tmp_path / "out.bvh", replace(take.motion, rotations=rotations), original=take)
    rows[5, column("LeftLeg", "Y")] += 3
    assert stored_values(tmp_path / "out.bvh") == pytest.approx(rows, abs=1e-9)


def test_missing_channels_are_added_rather_than_motion_lost(tmp_path):
    take = read_bvh(saved(tmp_path, text([[10], [20]], chain("Xrotation"))))
    turned = take.motion.rotations.copy()
    turned[:, 0] = multiply(turned[:, 0], from_axis_angle(UP, 0.3))
    motion = replace(take.motion, rotations=turned, translations_m={0: np.eye(3)[:2], 1: np.eye(3)[1:]})
    again = round_trip(tmp_path, motion, take.layout, original=take)
    assert world_positions_m(again.motion) == pytest.approx(world_positions_m(motion), abs=1e-6)


def test_scale_channels_warn_and_go_back_out(tmp_path):
    take = read_bvh(saved(tmp_path, text([[10, 1], [20, 2]], chain("Xrotation Yscale"))))
    assert "scale" in take.warnings[0]
    write_bvh(tmp_path / "out.bvh", take.motion, original=take)
    assert stored_values(tmp_path / "out.bvh").tolist() == [[10, 1], [20, 2]]


def test_a_motion_with_nan_is_not_written(tmp_path):
    motion = read_bvh(saved(tmp_path)).motion
    with pytest.raises(FormatError, match="not numbers"):
        write_bvh(tmp_path / "out.bvh", replace(motion, rotations=motion.rotations * np.nan))
    assert not (tmp_path / "out.bvh").exists()


@pytest.mark.parametrize(
    ("fault", "raised"), [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space"), FormatError)]
)
def test_a_write_that_fails_half_way_leaves_the_old_file_alone(tmp_path, fault, raised):
    def pieces():
        yield b"new"
        raise fault

    path = saved(tmp_path, "old")
    with pytest.raises(raised):
        write_atomically(path, pieces())
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]


def test_replacing_a_file_keeps_its_permissions_and_the_link_to_it(tmp_path):
    path, link = saved(tmp_path, "old"), tmp_path / "link.bvh"
    path.chmod(0o640)
    link.symlink_to(path)
    write_atomically(link, [b"new"])
    assert (path.read_text(), path.stat().st_mode & 0o777, link.is_symlink()) == ("new", 0o640, True)
