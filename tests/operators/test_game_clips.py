"""Root bones, Make Game Clips and their export, judged as Blender evaluates and imports them."""

import json
import struct

import characters
import numpy as np
import pytest
import takes
from stage import bpy, frames, gap_mm, heads, on_stage, scene, world  # noqa: F401

from gaitrig.core.formats.bvh import write_bvh
from gaitrig.scene import compat
from gaitrig.scene.game.clip_set import plain_name

ops = bpy.ops.gaitrig
WALK = takes.walk(seconds=3.5)


def chosen(owner):
    bpy.context.view_layer.objects.active = owner
    return owner


def play(owner, action):
    compat.assign(owner, action, compat.slots(action)[0][0])


def waving(figure):
    """An action of the character's own, and its skin in the world."""
    bone = figure.owner.pose.bones[figure.arms[0][0]]
    for frame in (1, 9):
        bone.rotation_quaternion = (1, 0.05 * frame, 0, 0)
        for one in figure.owner.pose.bones:
            one.keyframe_insert("rotation_quaternion", frame=frame)
            one.keyframe_insert("location", frame=frame)
    return figure.owner.animation_data.action, characters.played(figure.skin, [1, 9])


def made(folder, figure, **options):
    (folder / "takes").mkdir(exist_ok=True)
    write_bvh(folder / "takes/walk.bvh", takes.walk(seconds=3.5, turn_deg_s=4).motion.take(slice(20, None)))
    write_bvh(folder / "takes/jump.bvh", takes.jumps(seconds=2).motion)
    chosen(figure.owner)
    assert ops.make_game_clips(directory=str(folder / "takes"), **options) == {"FINISHED"}
    return {row.name: row.action for row in figure.owner.gaitrig_game.clips}


def state(owner):
    data, objects = owner.animation_data, bpy.data.objects
    strips = [(track.name, strip.mute) for track in data.nla_tracks for strip in track.strips]
    return (
        data.action,
        strips,
        [(one.name, one.location[:], one.select_get()) for one in objects],
        len(bpy.data.actions),
    )


@pytest.mark.parametrize("as_fbx", [False, True])
def test_retargeted_root_motion_leaves_the_object_and_its_other_clips_in_place(tmp_path, as_fbx):
    on_stage(tmp_path, takes.walk(seconds=2, turn_deg_s=40).motion)
    figure = characters.build(as_fbx=as_fbx, roll=2)
    owner = figure.owner
    owner.location.x = 2
    (own, was), stand = waving(figure), np.array(owner.matrix_world)
    ops.retarget(source="take", target=owner.name)
    on_hips = characters.played(figure.skin, [1, 30, 60])
    ops.retarget(source="take", target=owner.name, root="BONE")
    assert np.abs(characters.played(figure.skin, [1, 30, 60]) - on_hips).max() < 1e-3
    assert np.array(owner.matrix_world) == pytest.approx(stand) and np.ptp(heads(owner)["root"][:, 1]) > 1
    assert '"rig"' not in owner.animation_data.action.gaitrig[0].report
    play(owner, own)
    assert np.abs(characters.played(figure.skin, [1, 9]) - was).max() < 1e-4


@pytest.mark.parametrize("edit", ["loop", "join", "warp", "blend", "mirror", "trim", "fix_feet"])
def test_root_motion_survives_an_edit(tmp_path, edit):
    on_stage(tmp_path, WALK.motion)
    owner = characters.build("unreal4").owner
    ops.retarget(source="take", target=owner.name, root="BONE")
    for _ in range(2):
        ops.add_clip(action=owner.animation_data.action.name)
    assert getattr(ops, edit)() == {"FINISHED"}
    at = heads(owner)
    assert np.ptp(at["root"][:, 1]) > 1 and np.abs(at["root"][:, 2]).max() < 0.005 and owner.location.length == 0
    assert np.abs(at["pelvis"] - at["root"])[:, :2].max() < 0.1
    assert gap_mm({"foot_l": at["ik_foot_l"], "hand_r": at["ik_hand_gun"]}, at) < 1


def test_clips_start_where_the_character_stands_and_face_as_it_does(tmp_path):
    figure = characters.build()
    owner = figure.owner
    owner.location, owner.rotation_euler.z = (3, 1, 0), 0.5
    own, was = waving(figure)
    clips = made(tmp_path, figure)
    assert {name: action.use_cyclic for name, action in clips.items()} == {"jump": False, "walk": True}
    at, rests = world(owner), np.array(owner.matrix_world)
    root, hips = at["root"][:, :3, 3], at[figure.hips][:, :3, 3]
    assert root[0] == pytest.approx((3, 1, 0), abs=1e-4) and np.abs(at["root"][:, :3, :3] - rests[:3, :3]).max() < 1e-4
    travel = -rests[:3, 1] * clips["walk"]["gaitrig_speed_m_s"] * (len(root) - 1) / 30
    assert np.linalg.norm(travel) > 1 and hips[-1] - hips[0] == pytest.approx(travel, abs=1e-3)
    play(owner, own)
    assert np.abs(characters.played(figure.skin, [1, 9]) - was).max() < 1e-4
    count = len(bpy.data.actions), len(owner.data.bones)
    assert [one.name for one in made(tmp_path, figure, in_place=True).values()] == ["jump", "walk"]
    assert (len(bpy.data.actions), len(owner.data.bones)) == count and np.ptp(
        heads(owner)[figure.hips], axis=0
    ).max() < 0.15


def test_actions_become_plainly_named_clips(tmp_path):
    source = on_stage(tmp_path, WALK.motion, "walk").animation_data.action
    owner = characters.build().owner
    ops.retarget(source="walk", target=owner.name)
    ops.fix_feet()
    assert ops.make_game_clips(actions=[{"name": one.name} for one in (owner.animation_data.action, source)]) == {
        "FINISHED"
    }
    assert [row.name for row in owner.gaitrig_game.clips] == ["walk", "walk 2"]
    for number in (0, 1):
        owner.gaitrig_game.active_clip = number
        root = heads(owner)["root"]
        assert np.abs(root[0]).max() < 1e-4 and root[-1, 1] < -1 and owner.location.length == 0
    names = "walk on Hero loop fixed.001", "Armature|run|Layer0", "walk on ice", "walk on Hero mirrored trimmed", "loop"
    assert [*map(plain_name, names)] == ["walk", "run", "walk on ice", "walk mirrored", "loop"]


@pytest.mark.parametrize("engine", ["UNITY", "UNREAL", "GODOT"])
def test_an_export_comes_back_with_just_its_clips_and_their_root_motion(tmp_path, engine):
    figure = characters.build(as_fbx=engine == "UNREAL")
    owner, path = figure.owner, tmp_path / ("out.glb" if engine == "GODOT" else "out.fbx")
    compat.add_strip(
        owner.animation_data_create().nla_tracks.new(), *(own := waving(figure)[0], compat.slots(own)[0][0])
    )
    owner.location.x = 2
    speed_m_s = made(tmp_path, figure)["walk"]["gaitrig_speed_m_s"]
    owner.gaitrig_game.clips[0].name = "leap"
    wanted, before = {name: at - (2, 0, 0) for name, at in heads(owner).items()}, state(owner)
    assert ops.export_game_clips(filepath=str(path), engine=engine) == {"FINISHED"}
    assert state(owner) == before
    if engine == "GODOT":
        (size,) = struct.unpack_from("<I", data := path.read_bytes(), 12)
        notes = {one["name"]: one["extras"]["gaitrig"] for one in json.loads(data[20 : 20 + size])["animations"]}
    else:
        notes = {one["name"]: one for one in json.loads((tmp_path / "out.clips.json").read_text())["clips"]}
    assert {name: one["loop"] for name, one in notes.items()} == {"leap": False, "walk": True}
    assert notes["walk"]["speed_m_s"] == pytest.approx(speed_m_s, abs=1e-4)
    assert {row["effector"] for row in notes["walk"]["contacts"]} == {"LEFT_FOOT", "RIGHT_FOOT"}

    bpy.data.batch_remove([*bpy.data.objects, *bpy.data.actions])
    (bpy.ops.import_scene.gltf if engine == "GODOT" else bpy.ops.import_scene.fbx)(filepath=str(path))
    (back,) = (one for one in bpy.data.objects if one.type == "ARMATURE")
    actions = {name: action for action in bpy.data.actions for name in notes if name in action.name}
    assert len(actions) == len(bpy.data.actions) == 2 and any(one.find_armature() for one in bpy.data.objects)
    play(back, actions["walk"])
    assert np.ptp(wanted["root"][:, 1]) > 1 and gap_mm(wanted, heads(back)) < 1


def test_a_bad_take_or_file_name_changes_nothing(tmp_path):
    owner = chosen(characters.build().owner)
    write_bvh(tmp_path / "walk.bvh", WALK.motion)
    (tmp_path / "worse.bvh").write_text("HIERARCHY\n")
    with pytest.raises(RuntimeError, match=r"worse\.bvh"):
        ops.make_game_clips(directory=str(tmp_path))
    assert "root" not in owner.data.bones and not bpy.data.actions and not ops.export_game_clips.poll()
    ops.make_game_clips(directory=str(tmp_path), files=[{"name": "walk.bvh"}])
    with pytest.raises(RuntimeError, match=r"End it with \.glb"):
        ops.export_game_clips(filepath=str(tmp_path / "out.fbx"))
