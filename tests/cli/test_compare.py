import hashlib
import json
import sys

import pytest
import takes
from PIL import Image
from stage import bpy, scene  # noqa: F401

from gaitrig.cli import compare_blender, main
from gaitrig.core.formats.bvh import write_bvh

SMALL = ["--body", "skeleton", "--no-close-up", "--size", "64x36"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("BLENDER", raising=False)
    write_bvh("secret.bvh", takes.drifting(takes.walk(seconds=2, fps=30).motion))
    return tmp_path


def compare(*words):
    return main(["compare", "secret.bvh", *words])


def test_a_gif_of_before_and_after(folder, capfd):
    assert compare("-o", "out.gif", "--frames", "10", "14", *SMALL) == 0
    assert capfd.readouterr() == ("Green: Before\nViolet: After\nWrote out.gif\n", "")
    video = Image.open("out.gif")
    assert (video.size, video.n_frames) == ((64, 36), 3)
    assert len(video.convert("RGB").getcolors()) > 10
    assert sorted(path.name for path in folder.iterdir()) == ["out.gif", "secret.bvh"]


def test_a_blind_scene_gives_nothing_away(folder, capfd):
    assert compare("-o", "out.blend", "--levels", "smooth", "--blind", "--seed", "2", *SMALL) == 0
    key = json.loads((folder / "out-key.json").read_text())
    assert [(one["colour"], one["label"]) for one in key["entries"]] == [("green", "Smooth"), ("violet", "Before")]
    assert (key["version"], key["sha256"]) == (1, hashlib.sha256((folder / "out.blend").read_bytes()).hexdigest())
    with bpy.data.libraries.load(str(folder / "out.blend")) as (held, _):
        names = [name for kind in dir(held) if isinstance(own := getattr(held, kind), list) for name in own]
        assert held.scenes == ["Comparison"] and held.actions and not held.curves
    seen = " ".join([*names, capfd.readouterr().out, (folder / "out-questionnaire.html").read_text()]).lower()
    assert [word for word in ("secret", "smooth", "before", "slides", "footprints") if word in seen] == []


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("-o out.avi", "does not tell the format"),
        ("-o nowhere/out.png", "folder does not exist"),
        ("out.png -o out.png", "would replace the input"),
        ("other.bvh -o out.png --levels", "is for one file"),
        ("-o out.png --levels best", "has no 'best'"),
        ("-o out.png --levels --joints", "not allowed with"),
        ("-o out.png --joints anatomical", "nothing to compare"),
        ("a b c d e f -o out.png", "at most 6"),
        ("-o out.png --label one", "Give one for each"),
        ("-o out.png --size 0x9", "such as 1280x720"),
        ("-o out.mp4 --size 65x36", "odd width"),
        ("-o out.mp4 --frame 3", "is for a picture"),
        ("-o out.png --seed 3", "Add --blind"),
        ("-o out.png --blind --marks", "give the blind test away"),
        ("missing.bvh -o out.png", "missing.bvh: "),
        ("-o out.png --frame 900", "frame 900 is not shown"),
    ],
)
def test_bad_input_gets_one_message_and_writes_nothing(folder, capfd, words, message):
    assert compare(*words.split()) == 2
    out, err = capfd.readouterr()
    assert (out, err.count("\n")) == ("", 1) and message in err
    assert [path.name for path in folder.iterdir()] == ["secret.bvh"]


def test_with_no_blender_it_says_how_to_get_one(folder, monkeypatch, capfd):
    monkeypatch.delitem(sys.modules, "bpy")
    monkeypatch.setattr(compare_blender.importlib.util, "find_spec", lambda name: None)
    monkeypatch.setenv("PATH", str(folder))
    assert compare("-o", "out.png") == 2
    assert "pip install bpy" in capfd.readouterr().err


@pytest.mark.skipif(sys.platform == "win32", reason="needs a shell script")
def test_a_blender_that_dies_leaves_the_old_output(folder, monkeypatch, capfd):
    (folder / "broken").write_text("#!/bin/sh\necho no library >&2\nexit 127\n")
    (folder / "broken").chmod(0o755)
    (folder / "out.png").write_text("old")
    monkeypatch.setenv("BLENDER", str(folder / "broken"))
    assert compare("-o", "out.png") == 2
    assert "status 127 (no library)" in capfd.readouterr().err
    assert (folder / "out.png").read_text() == "old"
