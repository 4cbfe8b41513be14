"""A format from outside the package is one module and one row. This file is that module."""

import io
import json
from pathlib import Path

import numpy as np
import pytest
from takes import drifting, walk

from gaitrig.cli import main
from gaitrig.core.anim.kinematics import world_positions_m
from gaitrig.core.anim.motion import Motion, Skeleton
from gaitrig.core.errors import FormatError
from gaitrig.core.formats import table
from gaitrig.core.formats.bvh import read_bvh, write_bvh
from gaitrig.core.formats.take import Take
from gaitrig.core.pipeline import fix

MARK = b"TOY1"
SLIDING = drifting(walk(seconds=2).motion, gain=1.1)


def read(path, options):
    head, _, arrays = Path(path).read_bytes().removeprefix(MARK).partition(b"\n")
    (names, parents, is_end, frame_time_s), file = json.loads(head), io.BytesIO(arrays)
    offsets_m, rotations, path_m = (np.load(file) for _ in range(3))
    skeleton = Skeleton(tuple(names), tuple(parents), offsets_m, tuple(is_end))
    return Take(Motion(skeleton, rotations, {0: path_m}, frame_time_s), notes=("It is a toy.",))


def write(path, take):
    motion, skeleton = take.motion, take.motion.skeleton
    with Path(path).open("wb") as file:
        head = [skeleton.names, skeleton.parents, skeleton.is_end, motion.frame_time_s]
        file.write(MARK + json.dumps(head).encode() + b"\n")
        for values in (skeleton.offsets_m, motion.rotations, motion.translation_m(0)):
            np.save(file, values)


def add_format(monkeypatch, write):
    row = table.Format((".toy",), lambda start: start.startswith(MARK), read, write)
    monkeypatch.setattr(table, "FORMATS", [*table.FORMATS, row])


@pytest.fixture(autouse=True)
def toy_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    write("in/walk.toy", Take(SLIDING))


def is_fixed(motion):
    """BVH lists joints in an order of its own."""
    made, wanted, before = (np.sort(world_positions_m(one), axis=1) for one in (motion, fix(SLIDING).motion, SLIDING))
    return np.abs(made - wanted).max() < 1e-5 and np.abs(made - before).max() > 0.01


def test_a_file_is_fixed_into_the_format_that_the_output_s_name_asks_for(monkeypatch, capsys):
    add_format(monkeypatch, write)
    assert main(["fix", "in/walk.toy", "-o", "out.toy"]) == main(["fix", "in/walk.toy", "-o", "out.bvh"]) == 0
    assert "It is a toy." in capsys.readouterr().out
    assert is_fixed(read("out.toy", None).motion) and is_fixed(read_bvh("out.bvh").motion)


def test_content_counts_before_the_name(monkeypatch):
    add_format(monkeypatch, write)
    write_bvh("bvh.txt", SLIDING)
    assert table.read_take(Path("in/walk.toy").rename("toy.bvh")).notes == ("It is a toy.",)
    assert table.format_of(Path("bvh.txt").rename("bvh.toy")) is table.BVH


@pytest.mark.parametrize(("writer", "name"), [(write, "walk.toy"), (None, "walk.bvh")])
def test_a_folder_is_fixed_in_its_own_format_if_that_can_be_written(monkeypatch, capsys, writer, name):
    add_format(monkeypatch, writer)
    write("in/misnamed.txt", Take(SLIDING))
    assert main(["fix", "in", "-o", "out"]) == 0
    assert "its name does not end in .toy" in capsys.readouterr().err
    assert table.format_of(f"out/{name}").suffixes == (Path(name).suffix,)
    assert is_fixed(table.read_take(f"out/{name}").motion)


def test_its_suffix_is_refused_for_a_file_of_another_format(monkeypatch):
    add_format(monkeypatch, None)
    with pytest.raises(FormatError, match="another format"):
        write_bvh("out.toy", SLIDING)
    assert main(["fix", "in/walk.toy", "-o", "out.toy"]) == 2
