"""A long take is kept lean and worked on in blocks. Here every take counts as long."""

import json
import tempfile

import numpy as np
import pytest
import takes

from gaitrig import cli
from gaitrig.core.anim import kinematics
from gaitrig.core.formats import bvh_text, spill
from gaitrig.core.formats.bvh import read_bvh, write_bvh
from gaitrig.core.formats.table import read_take
from gaitrig.core.maths import signals


def make_long(monkeypatch):
    monkeypatch.setattr(bvh_text, "LEAN_BYTES", 0)
    monkeypatch.setattr(bvh_text, "_BLOCK_CHARS", 20_000)
    monkeypatch.setattr(spill, "_TILE_ROWS", 37)
    monkeypatch.setattr(kinematics, "_KEPT_FRAMES", 0)
    monkeypatch.setattr(signals, "_BLOCK_FRAMES", 50)


@pytest.fixture
def walk(tmp_path):
    write_bvh(tmp_path / "walk.bvh", takes.drifting(takes.walk(seconds=5, fps=60).motion))
    return tmp_path / "walk.bvh"


@pytest.mark.parametrize("flags", [[], ["--skip-frames", "2", "--frames", "60", "200"], ["--denoise", "--balance"]])
def test_it_is_fixed_as_a_short_one_is(walk, monkeypatch, flags):
    def fixed(name):
        output, report = walk.with_stem(name), walk.with_name(f"{name}.json")
        assert cli.main(["fix", str(walk), "-o", str(output), "--json", str(report), *flags]) == 0
        return read_bvh(output), json.loads(report.read_text())["report"]

    usual, usual_report = fixed("usual")
    make_long(monkeypatch)
    assert read_take(walk, lean=True).motion.rotations.dtype == np.float32
    lean, report = fixed("lean")
    gaps_m = kinematics.world_positions_m(lean.motion) - kinematics.world_positions_m(usual.motion)
    assert np.abs(gaps_m).max() < 1e-4
    assert report["after"] == pytest.approx(usual_report["after"], rel=0.01, abs=0.02)
    given = read_bvh(walk).raw.values
    untouched = (usual.raw.values == given).all(0)
    assert untouched.any() or "--denoise" in flags
    assert (lean.raw.values == given)[:, untouched].all()


@pytest.mark.parametrize("frames", [1, 36, 37, 74, 100])
def test_a_spill_reads_as_its_array(monkeypatch, frames):
    make_long(monkeypatch)
    values, by_rows, by_columns = np.random.default_rng(frames).random((frames, 5)), spill.Spill(), spill.Spill()
    by_rows.add_rows(values[by_rows.add_rows(values[:50], last=False) :], last=True)
    for column in values.T:
        by_columns.append(column)
    for chosen in (np.s_[:], np.s_[::7], np.s_[30:80], np.s_[:, 3], np.s_[:, 1:4], np.s_[:, [4, 0]], np.s_[:, []]):
        assert np.array_equal(by_rows[chosen], values[chosen])
        assert np.array_equal(by_columns[chosen], values[chosen])


def test_with_no_temporary_folder_it_says_so_and_writes_nothing(walk, monkeypatch, capsys):
    make_long(monkeypatch)
    monkeypatch.setattr(tempfile, "tempdir", str(walk.parent / "gone"))
    assert cli.main(["fix", str(walk), "-o", str(walk.with_stem("fixed"))]) == 2
    assert "needs room in" in capsys.readouterr().err
    assert not walk.with_stem("fixed").exists()
