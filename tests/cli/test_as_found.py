"""Files as people have them give what the clean file gives."""

import json
import re

import as_found
import numpy as np
import pytest
from as_found import NAMES, SPELLINGS, clean, places_m, rows_kept, written
from marker_files import walker, write_trc

from gaitrig.cli import main
from gaitrig.core.formats.bvh import read_bvh


def fixed(path, encoding="utf-8"):
    out, told = path.with_name("résultat 1.bvh"), path.with_name("told.json")
    assert main(["fix", str(path), "-o", str(out), "--json", str(told)]) == 0
    return places_m(out), as_found.names(out.read_bytes().decode(encoding)), json.loads(told.read_bytes())["warnings"]


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    path, _ = written(tmp_path_factory.mktemp("clean"))
    before_m, (after_m, _, warnings) = places_m(path), fixed(path)
    assert np.abs(after_m - before_m).max() > 0.005
    return before_m, after_m, warnings


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_each_spelling_alone_is_read(tmp_path, expected, spelling):
    path, _ = written(tmp_path, spellings=[spelling])
    assert path.read_bytes() != clean().encode() and not read_bvh(path).warnings
    assert np.abs(places_m(path) - expected[0]).max() < 1e-6


@pytest.mark.parametrize("naming", NAMES)
def test_names_and_spellings_together_are_fixed(tmp_path, expected, naming):
    path, names = written(tmp_path, naming, as_found.mixed(naming))
    after_m, names_out, warnings = fixed(path, "utf-8" if "utf" in NAMES[naming][0] else NAMES[naming][0])
    assert (names_out, warnings) == (names, expected[2])
    assert np.abs(after_m - expected[1]).max() < 1e-5


def test_childless_joints_are_fixed(tmp_path, expected):
    path, _ = written(tmp_path, text=as_found.childless(clean()))
    assert np.array_equal(places_m(path), expected[0])
    assert np.abs(fixed(path)[0] - expected[1]).max() < 1e-5


@pytest.mark.parametrize(
    ("change", "warning"),
    [
        (lambda text: re.sub(r"Frames: \d+", "Frames: 1000000000", text), "says 1000000000 frames"),
        (lambda text: text + text.splitlines()[-1][:99], "cut off"),
        (lambda text: text + text.splitlines()[-1][:-3], "cut off"),
    ],
)
def test_the_whole_rows_are_fixed_with_a_warning(tmp_path, expected, capsys, change, warning):
    after_m, _, warnings = fixed(written(tmp_path, text=change(clean()))[0])
    assert np.array_equal(after_m, expected[1])
    assert warning in warnings[0] and warning in capsys.readouterr().err


@pytest.mark.parametrize("frames", [1, 2])
def test_one_or_two_frames(tmp_path, expected, frames):
    after_m = fixed(written(tmp_path, text=rows_kept(clean(), frames))[0])[0]
    assert after_m == pytest.approx(expected[0][:frames], abs=0.03)


@pytest.mark.parametrize("command", ["loop trial.trc", "pack trial.trc", "fix take.bvh --onto trial.trc"])
def test_markers_where_a_skeleton_is_needed(tmp_path, monkeypatch, capsys, command):
    monkeypatch.chdir(tmp_path)
    write_trc(tmp_path / "trial.trc", *walker(rate_hz=60), rate_hz=60)
    assert main([*command.split(), "-o", "out"]) == 2
    assert re.search("trial.trc: this is a trial of markers.*'gaitrig fix'", capsys.readouterr().err)


@pytest.mark.parametrize("command", ["fix -o out", "analyze", "pack -o out"])
def test_a_map_that_does_not_fit_is_named(tmp_path, monkeypatch, capsys, command):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "map.json").write_text('{"format": "gaitrig-bone-map", "version": 1, "source": {"pelvis": "None"}}')
    assert main([*command.split(), str(written(tmp_path)[0]), "--map", "map.json"]) == 2
    assert 'with "source" of map.json' in capsys.readouterr().err


@pytest.mark.parametrize("fault", as_found.FAULTS)
def test_a_fault_gets_one_message_and_no_output(tmp_path, capsys, fault):
    path, message = as_found.faulty(tmp_path, fault)
    assert main(["fix", str(path), "-o", str(tmp_path / "out.bvh")]) == 2
    (said,) = capsys.readouterr().err.splitlines()
    assert re.search(message, said) and list(tmp_path.iterdir()) == [path]
