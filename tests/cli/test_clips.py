import json
from pathlib import Path

import numpy as np
import pytest
import takes
from gltf_files import hero, parts_of

from gaitrig.cli import main
from gaitrig.core.anim.kinematics import world_positions_m
from gaitrig.core.formats.bvh import write_bvh
from gaitrig.core.formats.gltf import open_model


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("takes").mkdir()
    write_bvh("takes/a=1.bvh", takes.walk(seconds=3).motion)
    write_bvh("takes/b.bvh", takes.jumps(seconds=2.4).motion)
    hero("rolled", "scaled", animations=("walk", "wave")).save("hero.glb")


def clips(words):
    return main(["clips", "--onto", "hero.glb", "-o", "out.glb", *words.split()])


def animations():
    return {one["name"]: one for one in parts_of("out.glb")[0]["animations"]}


@pytest.mark.parametrize("flag", ["", "--in-place"])
def test_the_file_plays_a_closed_lap_at_the_speed_that_it_states(flag, capsys):
    assert clips(f"walk=takes/a=1.bvh --json {flag}") == 0
    told, own = json.loads(capsys.readouterr().out), animations()["walk"]["extras"]["gaitrig"]
    assert set(animations()) == {"walk", "wave"} and told["replaced"] == ["walk"] and told["root_added"] == (not flag)
    assert (
        own["loop"] and own["speed_m_s"] == told["clips"][0]["speed_m_s"] > 0.8 and told["clips"][0]["keys_share"] < 1
    )
    at_m = world_positions_m(open_model("out.glb").playing("walk").played.motion)[:, 1:]
    lap_m = own["speed_m_s"] * told["clips"][0]["duration_s"] * (not flag)
    assert np.abs(at_m[-1] - at_m[0] - (0, -lap_m, 0)).max() < 1e-3


def test_a_folder_gives_a_clip_for_each_take():
    assert clips("takes --only-clips") == 0
    assert {name: one["extras"]["gaitrig"]["loop"] for name, one in animations().items()} == {"a=1": True, "b": False}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("x=takes/b.bvh x=takes/b.bvh", "is named 'x' too"),
        ("x=takes/b.bvh y=lost.bvh", "lost.bvh"),
        ("=takes/b.bvh", "lacks a name or a file"),
        ("x=takes", "names of its files"),
        ("takes --loop c", "no clip is named 'c'"),
        ("takes -o hero.glb", "would replace the input"),
        ("takes -o out.bvh", "End it with .glb"),
    ],
)
def test_bad_input_gets_a_message_and_writes_nothing(words, message, capsys):
    before = {path: path.read_bytes() for path in Path().glob("*.*")}
    assert clips(words) == 2 and message in capsys.readouterr().err
    assert {path: path.read_bytes() for path in Path().glob("*.*")} == before
