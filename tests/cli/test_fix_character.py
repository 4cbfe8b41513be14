"""`gaitrig fix` on characters' files, against Blender's own importer and the operators."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
import takes
from corpus import SHARED
from gltf_files import NAMES, PNG, WALK, gap_mm, hero, parts_of
from stage import bpy, by_name, heads, imported, scene  # noqa: F401
from stage import gap_mm as paths_gap_mm

from gaitrig.cli import compare_blender, main
from gaitrig.core.formats.bvh import read_bvh, write_bvh
from gaitrig.core.formats.table import read_take

REAL = ["kaykit/Knight.glb", "quaternius/Formal.glb", "quaternius/Woman.gltf"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_bvh("take.bvh", takes.walk(seconds=2).motion)
    hero("rolled", "scaled").save("hero.glb")


def fix(words):
    return main(["fix", *words.split()])


def opened(path):
    """By Blender's importer, with the file's first animation playing."""
    before = set(bpy.data.objects)
    (bpy.ops.import_scene.fbx if path.endswith(".fbx") else bpy.ops.import_scene.gltf)(
        filepath=str(Path(path).resolve())
    )
    return next(one for one in bpy.data.objects if one not in before and one.type == "ARMATURE")


def paths(path, name):
    return by_name(read_take(path, actor=name).motion)


@pytest.mark.parametrize("name", ["", *REAL])
def test_a_retarget_is_blender_s_within_a_millimetre(name):
    path = str(SHARED / "characters" / name) if name else "hero.glb"
    if not Path(path).exists():
        pytest.skip("the characters (../shared/characters) are absent")
    assert main(["fix", "take.bvh", "--onto", path, "-o", "out.glb"]) == 0
    owner, source = opened(path), imported(Path("take.bvh").resolve())
    owner.animation_data_clear()  # Retarget would leave props and controls as the file's first animation has them
    for bone in owner.pose.bones:
        bone.matrix_basis.identity()
    assert bpy.ops.gaitrig.retarget(source=source.name, target=owner.name) == {"FINISHED"}
    assert paths_gap_mm(heads(owner), paths("out.glb", "take")) < 1


def test_a_fix_is_blender_s_within_a_millimetre_and_plays_so_there():
    assert fix("hero.glb -o out.glb") == 0
    bpy.context.view_layer.objects.active = owner = opened("hero.glb")
    before = heads(owner)
    assert bpy.ops.gaitrig.fix_feet() == {"FINISHED"}
    assert paths_gap_mm(heads(owner), heads(opened("out.glb"))) < 1 < 10 < paths_gap_mm(heads(owner), before)


def test_each_animation_is_fixed_and_keeps_what_else_it_keys():
    file = hero(animations=("a", "b"))
    pose = {"input": file.accessor([0]), "output": file.accessor([[1, 1, 1]])}
    scaled = {"target": {"node": 1 + NAMES.index("Head"), "path": "scale"}}
    file.add("animations", name="pose", samplers=[pose], channels=[scaled | {"sampler": 0}])
    (first := file.json["animations"][0])["channels"].append(scaled | {"sampler": len(first["samplers"])})
    first["samplers"].append(pose)
    file.save("hero.glb")
    for flags, changed in (("", [True, True]), ("--actor b", [False, True])):
        assert fix(f"hero.glb -o out.glb {flags}") == 0
        assert [gap_mm(read_take("out.glb", actor=name).motion, WALK) > 5 for name in "ab"] == changed
        animations = parts_of("out.glb")[0]["animations"]
        assert [one["name"] for one in animations] == ["a", "b", "pose"]
        assert scaled["target"] in [one["target"] for one in animations[0]["channels"]]


def test_a_take_replaces_no_animation_and_gets_a_root_if_it_needs_one():
    Path("take.bvh").rename("walk.bvh")
    assert fix("walk.bvh --onto hero.glb -o out.glb --root bone --json said.json") == 0
    assert json.loads(Path("said.json").read_text())["animation"] == "walk.001"
    assert gap_mm(read_take("out.glb", actor="walk").motion, WALK) < 0.05
    root_m = paths("out.glb", "walk.001")["Root"]
    assert root_m[0, 1] - root_m[-1, 1] > 1 and np.abs(root_m[:, 2]).max() < 0.01


def test_a_folder_gives_a_bvh_file_for_each_animation_and_a_map_serves_again():
    Path("in").mkdir()
    hero(animations=("a", "b")).save("in/hero.gltf")
    hero(animations=()).save("in/still.glb")
    assert fix("in -o out --jobs 1") == 0
    assert sorted(path.name for path in Path("out").glob("*.bvh")) == ["hero.bvh", "hero.take2.bvh"]
    assert fix("in/hero.gltf --actor a -o one.glb --save-map map.json") == 0
    assert fix("in/hero.gltf --actor a -o two.glb --map map.json") == 0
    for motion in (read_take("two.glb", actor="a").motion, read_bvh("out/hero.bvh").motion):
        assert gap_mm(read_take("one.glb", actor="a").motion, motion) < 1


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("take.bvh -o out.glb", "--onto HERO.glb"),
        ("take.bvh --onto hero.glb -o out.vrm", "only a VRM character"),
        ("take.bvh --onto hero.glb -o out.blend", "End it with .glb"),
        ("take.bvh --onto hero.glb -o hero.glb", "replace the input"),
        ("hero.glb -o out.glb --unit cm", "gives its unit"),
        ("hero.glb -o out.glb --fps 60", "cannot retime"),
        ("missing.fbx -o out.glb", "missing.fbx: the file cannot be read"),
    ],
)
def test_what_cannot_be_done_is_said(capsys, words, message):
    assert fix(words) == 2 and message in capsys.readouterr().err
    assert not list(Path().glob("out.*"))


def test_fbx_and_blend_go_through_blender(capsys):
    opened("hero.glb")
    Path("model").mkdir()
    image = bpy.data.images.new("private", 1, 1)
    image.filepath, image.source, image.use_fake_user = str(Path("private.png").resolve()), "FILE", True
    bpy.ops.wm.save_as_mainfile(filepath=str(Path("model/hero.blend").resolve()), copy=True)
    assert fix("take.bvh --onto hero.glb -o wanted.glb") == fix("take.bvh --onto model/hero.blend -o out.fbx") == 0
    assert "private.png' is left out" in capsys.readouterr().err
    assert fix("out.fbx --actor take --strength 0 -o again.glb") == 0
    name = next(one["name"] for one in parts_of("again.glb")[0]["animations"] if one["name"].endswith("take"))
    assert gap_mm(read_take("again.glb", actor=name).motion, read_take("wanted.glb", actor="take").motion) < 1


def test_an_fbx_takes_along_no_image_from_outside_the_models_folder(capsys):
    Path("model").mkdir()
    (private := Path("private.png").resolve()).write_bytes(PNG + b"secret")
    file = hero()
    file.json |= {"images": [{"uri": str(private)}], "textures": [{"source": 0}]}
    file.json["materials"][0]["pbrMetallicRoughness"] = {"baseColorTexture": {"index": 0}}
    file.save("model/hero.glb")
    assert fix("take.bvh --onto model/hero.glb -o out.fbx") == 0
    assert b"secret" not in Path("out.fbx").read_bytes()
    assert "An image is left out" in capsys.readouterr().err


def test_with_no_blender_only_fbx_is_refused(monkeypatch, capsys):
    Path("hero.fbx").write_bytes(b"Kaydara FBX Binary  \0")
    with monkeypatch.context() as without:
        without.delitem(sys.modules, "bpy")
        without.setattr(compare_blender.importlib.util, "find_spec", lambda name: None)
        without.setenv("PATH", str(Path.cwd()))
        assert fix("take.bvh --onto hero.glb -o out.glb") == 0 and fix("take.bvh --onto hero.fbx -o out.glb") == 2
    assert "hero.fbx: reading a .fbx file needs Blender" in capsys.readouterr().err
