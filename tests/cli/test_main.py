import subprocess
import sys
import tomllib

import pytest
from corpus import ROOT

from gaitrig.cli import main


def test_every_version_is_the_same(capsys):
    assert main(["--version"]) == 0
    version = capsys.readouterr().out.split()[1]
    assert tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"] == version
    assert tomllib.loads((ROOT / "blender_manifest.toml").read_text())["version"] == version


@pytest.mark.parametrize("words", [[], ["fix"], ["analyze"], ["demo"]])
def test_help_returns(capsys, words):
    assert main([*words, "--help"]) == 0
    assert capsys.readouterr().out.startswith(" ".join(["usage: gaitrig", *words]))


@pytest.mark.parametrize("words", [[], ["mend"], ["fix"], ["demo", "--fast"]])
def test_wrong_usage_gets_one_line(capsys, words):
    assert main(words) == 2
    out, err = capsys.readouterr()
    assert not out and err.count("\n") == 1 and "--help" in err


def test_help_loads_neither_numpy_nor_blender():
    words = [sys.executable, "-X", "importtime", "-m", "gaitrig", "--help"]
    done = subprocess.run(words, capture_output=True, text=True, check=True, cwd=ROOT)
    loaded = {line.split()[-1] for line in done.stderr.splitlines()}
    assert "gaitrig.cli" in loaded and not loaded & {"numpy", "bpy"}


def test_the_demo_writes_files_only_when_asked(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["demo"]) == 0
    assert "slide" in capsys.readouterr().out.split("\n", 1)[1].lower() and not list(tmp_path.iterdir())
    assert main(["demo", "-o", "new/folder"]) == 0
    both, after, before = sorted((tmp_path / "new/folder").iterdir())
    assert (before.name, after.name, both.name) == ("demo_before.bvh", "demo_after.bvh", "demo.glb")
    assert before.read_text() != after.read_text()
    assert main(["demo", "-o", str(before)]) == 2
