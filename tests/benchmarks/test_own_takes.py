"""The reader's own measurement, against takes whose slide and harm are known."""

import csv
from pathlib import Path

import measures
import numpy as np
import own_takes
import pytest
import takes

from gaitrig.core.formats.bvh import write_bvh
from gaitrig.core.pipeline import analyse
from gaitrig.core.synthetic.demo import moved


@pytest.mark.parametrize("made", [takes.walk(seconds=4), takes.run(seconds=3)], ids=["walk", "run"])
def test_its_stances_and_slide_are_near_the_true_ones(made):
    sliding, body = takes.drifting(made.motion), analyse(made.motion).body
    row, true_mm = own_takes.measure(sliding, made.motion, body), measures.slides_mm(sliding, made)
    assert all(made.planted[span, foot].all() for foot, span in own_takes.stances(sliding, body))
    assert abs(row["stances"] - len(true_mm)) <= 1 and row["slide_after_mm"] < 2
    assert 0.6 < row["slide_before_mm"] * body.size / np.median(true_mm) <= 1  # its stances lose their edges


def test_harm_is_measured():
    walk = takes.walk(seconds=3).motion
    body, kick_m = analyse(walk).body, np.zeros((walk.frames, 3))
    same = own_takes.measure(walk, walk, body)
    assert [same[key] for key in ("path_mm", "height_mm", "joint_mm", "pop")] == [0, 0, 0, 1]
    kick_m[40] = 0.03, 0.04, 0.02
    kicked = own_takes.measure(walk, moved(walk, kick_m), body)
    assert (kicked["path_mm"], kicked["height_mm"]) == pytest.approx((50 / body.size, 20 / body.size))
    assert kicked["pop"] > 3 and kicked["joint_mm"] < 1e-6
    assert own_takes.measure(walk, takes.shaky(walk), body)["joint_mm"] > 10


def test_a_folder_is_measured_past_a_bad_file_and_left_as_it_was(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("takes/day 2").mkdir(parents=True)
    assert own_takes.main(["takes"]) == own_takes.main(["absent"]) == 2
    write_bvh("takes/=good.bvh", walk := takes.walk(seconds=3).motion)
    write_bvh("takes/day 2/sliding.bvh", takes.drifting(walk))
    Path("takes/bad.bvh").write_text("nonsense")
    before = {path: path.read_bytes() for path in Path("takes").rglob("*.*")}
    assert own_takes.main(["takes", "--csv", "takes/bad.bvh"]) == 2
    assert own_takes.main(["takes", "--csv", "table.csv"]) == 1
    out, err = capsys.readouterr()
    assert "bad.bvh, line 1" in err and "median" in out and "day 2/sliding.bvh" in out
    good, sliding = csv.DictReader(Path("table.csv").read_text("utf-8-sig").splitlines())
    assert good["file"] == "'=good.bvh" and float(good["path_mm"]) < 5 and float(good["pop"]) < 1.2
    assert float(sliding["slide_after_mm"]) < 3 and float(sliding["slide_before_mm"]) > 50
    assert {path: path.read_bytes() for path in Path("takes").rglob("*.*")} == before
