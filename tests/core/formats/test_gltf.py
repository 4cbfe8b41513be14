"""glTF and VRM: what is read, what a copy keeps, and what is refused."""

import json
import random
import tracemalloc
from dataclasses import replace
from pathlib import Path

import fuzzing
import numpy as np
import pytest
from gltf_files import NAMES, PNG, WALK, gap_mm, hero, parts_of

from gaitrig.core.anim.kinematics import world_positions_m
from gaitrig.core.errors import FormatError, GaitRigError
from gaitrig.core.formats.gltf import Clip, open_model, write_clips
from gaitrig.core.formats.table import count_takes, read_take
from gaitrig.core.maths.rotations import UP, from_axis_angle

WAYS = ["scaled", "rolled", "posed", "matrices", "skins", "rigid", "sparse", "strided", "normalised", "step", "cubic"]
HARD = ("scaled", "rolled", "posed", "matrices", "skins", "sparse", "strided")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "model").mkdir()
    monkeypatch.chdir(tmp_path / "model")
    return tmp_path


def walking(*ways):
    return open_model(hero(*ways).save("hero.glb")).playing("walk")


@pytest.mark.parametrize("ways", [*((way,) for way in WAYS), HARD, ("rigid", "rolled", "scaled")], ids="-".join)
def test_every_way_to_store_it_gives_one_skin_and_one_motion(ways):
    plain, model = walking(), walking(*ways)
    assert gap_mm(model.motion, WALK) < 0.2 and model.motion.frame_time_s == pytest.approx(WALK.frame_time_s)
    for name in NAMES:
        ours, theirs = (one.points_m[one.owners == one.bones.index(name)] for one in (model.skin, plain.skin))
        assert ours == pytest.approx(theirs, abs=1e-5)
    assert model.skin.points_m[:, 2].min() == pytest.approx(0, abs=1e-5) and model.character.shoes
    assert model.forward.tolist() == [0, -1, 0]


@pytest.mark.parametrize(
    ("kind", "quarter"), [("STEP", 0), ("LINEAR", 0.25), ("CUBICSPLINE", 0.15625 + 2 * 3 * 0.140625)]
)
def test_keys_far_apart_are_interpolated(kind, quarter):
    file = hero(animations=())
    values = np.outer([9, 0, 3, 0, 1, 9] if kind == "CUBICSPLINE" else [0, 1], [1, 0, 0])
    sampler = {"input": file.accessor([1, 3]), "output": file.accessor(values), "interpolation": kind}
    file.add("animations", samplers=[sampler], channels=[{"sampler": 0, "target": {"node": 0, "path": "translation"}}])
    motion = read_take(file.save("hero.gltf")).motion
    assert motion.frames == 61 and world_positions_m(motion)[[0, 15, 60], 1, 0] == pytest.approx([0, quarter, 1])


def test_an_animation_is_chosen_by_name_or_number():
    hero(animations=("Rig|Walk", "run")).save("hero.glb")
    assert count_takes("hero.glb") == 2
    assert [read_take("hero.glb", actor=one).raw.played.name for one in ("walk", "2")] == ["Rig|Walk", "run"]
    for actor in (None, "jump"):
        with pytest.raises(FormatError, match=r"hero\.glb: .*'Rig\|Walk', 'run'"):
            read_take("hero.glb", actor=actor)


@pytest.mark.parametrize("version", [0, 1])
def test_a_vrm_file_s_map_tells_its_bones_and_stays(version):
    file, bones = hero(animations=()), {"hips": "Hips", "spine": "Spine", "chest": "Chest", "head": "Neck"}
    limbs = {
        "UpperLeg": "UpLeg",
        "LowerLeg": "Leg",
        "Foot": "Foot",
        "UpperArm": "Arm",
        "LowerArm": "ForeArm",
        "Hand": "Hand",
    }
    bones |= {side + bone: side.title() + name for side in ("left", "right") for bone, name in limbs.items()}
    nodes = {bone: {"node": 1 + NAMES.index(name)} for bone, name in bones.items()}
    listed = nodes if version else [{"bone": bone, **node} for bone, node in nodes.items()]
    file.json["extensions"] = {"VRMC_vrm" if version else "VRM": {"humanoid": {"humanBones": listed}}}
    file.json["nodes"][0]["rotation"] = [0, 0, 0, 1] if version else [0, 1, 0, 0]  # 0.x faces the other way
    model = open_model(file.save("hero.vrm"))
    assert model.rest.skeleton.names[model.character.parts.head] == "Neck"  # which no search would find
    assert model.forward.tolist() == [0, -1 if version else 1, 0]
    write_clips("out.vrm", model, [Clip("rest", model.rest)], add_root=True)
    assert parts_of("out.vrm")[0]["extensions"] == file.json["extensions"]


@pytest.mark.parametrize("add_root", [False, True])
@pytest.mark.parametrize(("ways", "name"), [(HARD, "out.glb"), (("rigid",), "out.gltf")])
def test_a_clip_plays_as_it_was_given_and_so_do_the_file_s_own(ways, name, add_root):
    model = walking(*ways)
    rotations, path_m = model.motion.rotations.copy(), np.outer(np.arange(WALK.frames), [0.01, 0.02, 0])
    rotations[:, 0] = from_axis_angle(UP, path_m[:, 0])
    motion = replace(model.motion, rotations=rotations, translations_m={**model.motion.translations_m, 0: path_m})
    write_clips(name, model, [Clip("new", motion, {"speed": 2})], add_root=add_root)
    copy = open_model(name)
    assert gap_mm(copy.playing("new").motion, motion) < 0.05 and gap_mm(copy.playing("walk").motion, WALK) < 0.05
    assert copy.skin.points_m == pytest.approx(model.skin.points_m, abs=1e-5)
    tree = copy.document.json
    assert tree["animations"][1]["extras"] == {"speed": 2} and ("Root" in copy.skin.bones) == add_root
    assert not any("matrix" in tree["nodes"][one["target"]["node"]] for one in tree["animations"][1]["channels"])


def test_only_the_chosen_frames_get_keys():
    model = walking()
    hips = model.armature.skeleton.names.index("Hips")
    write_clips("out.glb", model, [Clip("walk", model.played.motion, translation_keys={hips: np.array([7])})])
    tree, _ = parts_of("out.glb")
    (animation,) = tree["animations"]
    (channel,) = (one for one in animation["channels"] if one["target"]["path"] == "translation")
    assert tree["accessors"][animation["samplers"][channel["sampler"]]["input"]]["count"] == 3


@pytest.mark.parametrize("extension", ["KHR_materials_unlit", "ACME_unknown"])
def test_a_copy_in_another_folder_keeps_all_but_the_animations_that_are_dropped(folder, extension):
    file = hero("sparse", animations=("a", "b"))
    file.json["materials"][0]["extensions"], file.json["extensionsUsed"] = {extension: {}}, [extension]
    file.json["images"] = [{"uri": "the%20paint.png"}, {"uri": "../private.png"}, {"uri": "key.txt"}]
    for name, content in (("the paint.png", PNG), ("../private.png", PNG + b"secret"), ("key.txt", b"secret")):
        Path(name).write_bytes(content)
    Path("a b.bin").write_bytes(file.binary)
    model = open_model(file.save("hero.gltf", "a%20b.bin"))
    warnings = write_clips("../out.glb", model, [Clip("rest", model.rest)], keep_animations=False)
    (tree, views), content = parts_of("../out.glb"), (folder / "out.glb").read_bytes()
    assert all(tree[kind] == file.json[kind] for kind in ("nodes", "materials", "meshes", "skins", "extensionsUsed"))
    assert views[tree["images"][0]["bufferView"]] == PNG and len(warnings) == 2 and b"secret" not in content
    assert np.array_equal(open_model("../out.glb").skin.points_m, model.skin.points_m)
    # An extension that is not known may refer to any array by its number.
    assert (len(content) < len(file.binary) / 2) == (extension != "ACME_unknown")


@pytest.mark.parametrize(
    "uri",
    [
        "../a.bin",
        "%2e%2e%2fa.bin",
        "..\\a.bin",
        "x/../../a.bin",
        "link.bin",
        "{}/a.bin",
        "file://{}/a.bin",
        "no-such:a",
    ],
)
def test_nothing_outside_its_folder_is_read(folder, uri):
    file = hero()
    (folder / "a.bin").write_bytes(file.binary)
    Path("link.bin").symlink_to(folder / "a.bin")
    with pytest.raises(FormatError, match="outside its own folder"):
        open_model(file.save("hero.gltf", uri.format(folder)))


def test_a_compressed_mesh_leaves_the_bones_and_is_copied():
    file = hero()
    primitive = file.json["meshes"][0]["primitives"][0]
    primitive["extensions"] = {"KHR_draco_mesh_compression": {"bufferView": file.view(b"DRACO..."), "attributes": {}}}
    del file.json["accessors"][primitive["attributes"]["POSITION"]]["bufferView"]
    model = open_model(file.save("hero.glb"))
    assert model.skin is None and model.character.parts and "Draco" in model.warnings[0]
    write_clips("out.glb", model, [Clip("rest", model.rest)], keep_animations=False)
    tree, views = parts_of("out.glb")
    assert (
        views[tree["meshes"][0]["primitives"][0]["extensions"]["KHR_draco_mesh_compression"]["bufferView"]]
        == b"DRACO..."
    )


def test_a_compressed_skeleton_is_refused():
    file = hero()
    stand_in = {"byteLength": 10**6, "extensions": {"EXT_meshopt_compression": {"fallback": True}}}
    file.json["buffers"] = [*file.whole()["buffers"], stand_in]
    file.json["bufferViews"][0]["buffer"] = 1
    with pytest.raises(FormatError, match="compressed with meshopt"):
        open_model(file.save("hero.glb"))


@pytest.mark.parametrize("claim", ["vertices", "seconds"])
def test_a_huge_claim_takes_no_memory(claim):
    file = hero()
    if claim == "vertices":
        file.json["meshes"][0]["primitives"][0]["attributes"]["POSITION"] = file.add(
            "accessors", componentType=5126, type="VEC3", count=10**9
        )
    else:
        file.json["animations"][0]["samplers"][0]["input"] = file.accessor(np.arange(WALK.frames) * 1e4)
    file.save("hero.glb")
    tracemalloc.start()
    with pytest.raises(FormatError, match="more than the limit"):
        read_take("hero.glb")
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 5e6


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(3))
def test_a_damaged_file_is_read_or_refused(seed):
    rng, file, refused = random.Random(seed), hero("skins", "sparse", "strided", "cubic"), 0
    sound = file.whole()
    for _ in range(60):
        kind = rng.choice(list(sound))
        content = bytearray(file.bytes(sound | {kind: fuzzing.tree(rng, sound[kind])}))
        if rng.random() < 0.3:
            content = bytearray(file.bytes())
            at = rng.choice([rng.randrange(24), len(content) - rng.randrange(len(file.binary))])
            content[at : at + 4 if rng.random() < 0.9 else None] = rng.randbytes(4)
        Path("hero.glb").write_bytes(content)
        try:
            model = read_take("hero.glb").raw
            write_clips("out.glb", model, [Clip("new", model.played.motion)], add_root=True, keep_animations=False)
            json.dumps(parts_of("out.glb")[0])
        except GaitRigError as error:
            refused += 1
            assert ".glb" in str(error)
    assert 10 < refused < 55
