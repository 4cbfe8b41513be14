"""What is imported and exported with the defaults is the file again, and the file itself is never replaced."""

import os
from dataclasses import replace

import characters
import numpy as np
import pytest
import takes
from stage import bpy, by_name, curves, frames, gap_mm, heads, imported, scene, sliding_file  # noqa: F401

from gaitrig.core.anim.motion import Motion, Skeleton
from gaitrig.core.formats.bvh import read_bvh, write_bvh
from gaitrig.core.formats.packed import read_packed
from gaitrig.core.maths.rotations import from_rotvec, multiply
from gaitrig.scene import compat
from gaitrig.scene.stored import origins, source

ops = bpy.ops.gaitrig


def shaky(motion, seed=0, radians=0.004):
    """With detail on every frame, which no interpolation could bring back."""
    noise = np.random.default_rng(seed).normal(0, radians, (*motion.rotations.shape[:2], 3))
    noise[:, np.array(motion.skeleton.is_end)] = 0
    return replace(motion, rotations=multiply(motion.rotations, from_rotvec(noise)))


def written(folder, motion, name="take.bvh"):
    write_bvh(folder / name, motion)
    return folder / name


def exported(folder, **options):
    assert ops.export_bvh(filepath=str(folder / "out.bvh"), **options) == {"FINISHED"}
    return read_bvh(folder / "out.bvh", unit_m=0.01, up="Y").motion


def seam_mm(motion):
    paths = by_name(motion)
    return 1000 * max(np.linalg.norm(np.diff((path - paths["Hips"])[[0, -1]], axis=0)) for path in paths.values())


def slide_mm(motion, made):
    truth, paths, slides = by_name(made.motion), by_name(motion), []
    for name in ("LeftToeBase", "RightToeBase"):
        still = np.flatnonzero(np.linalg.norm(np.diff(truth[name], axis=0), axis=1) < 1e-6)
        runs = [run[4:-4] for run in np.split(still, np.flatnonzero(np.diff(still) > 1) + 1) if len(run) > 12]
        slides += [np.linalg.norm(np.ptp(paths[name][run, :2], axis=0)) for run in runs]
    return 1000 * np.median(slides)


def pair(motion, shared_root=False):
    """Two performers a metre apart, the second a few frames ahead."""
    own, count, lead = motion.skeleton, len(motion.skeleton.names), int(shared_root)
    one, two = motion.take(slice(None, -7)), takes.moved(motion.take(slice(7, None)), np.array([1.0, 0, 0]))
    parents = [at + shift if at >= 0 else lead - 1 for shift in (lead, lead + count) for at in own.parents]
    skeleton = Skeleton(
        ("Stage",) * lead + own.names + tuple(f"B_{name}" for name in own.names),
        (-1,) * lead + tuple(parents),
        np.vstack([np.zeros((lead, 3)), own.offsets_m, own.offsets_m]),
        (False,) * lead + own.is_end * 2,
    )
    rotations = np.hstack([np.tile([1.0, 0, 0, 0], (one.frames, lead, 1)), one.rotations, two.rotations])
    paths = {lead: one.translation_m(0), lead + count: two.translation_m(0)}
    return Motion(skeleton, rotations, paths, motion.frame_time_s)


@pytest.mark.parametrize("seed", range(8))
def test_any_rate_comes_back_from_any_scene(tmp_path, scene, seed):  # noqa: F811
    random = np.random.default_rng(seed)
    scene.render.fps, scene.render.fps_base = int(random.choice([12, 24, 25, 30, 60])), random.choice([1, 1.001])
    motion = shaky(takes.walk(seconds=random.uniform(1, 2), fps=random.choice([20, 24, 29.97, 100, 120])).motion, seed)
    path = written(tmp_path, takes.t_posed(motion) if seed % 2 else motion)
    right = read_bvh(path).motion
    imported(path, frame_start=int(random.integers(-50, 50)))
    path.unlink()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "work.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "work.blend"))
    got = exported(tmp_path)
    assert (got.frames, got.frame_time_s) == (right.frames, right.frame_time_s)
    assert gap_mm(by_name(got), by_name(right)) < 0.02


def test_the_calibration_pose_can_be_left_out_and_is_marked_in_a_packed_file(tmp_path):
    path = written(tmp_path, takes.t_posed(takes.walk(seconds=2, fps=120).motion))
    motion = read_bvh(path).motion.take(slice(1, None))
    imported(path)
    assert gap_mm(by_name(exported(tmp_path, calibration=False)), by_name(motion)) < 0.02
    ops.export_packed(filepath=str(tmp_path / "out.gait"), tolerance_mm=20)
    packed = read_packed(tmp_path / "out.gait")
    assert (packed.motion.frames, packed.skip_frames) == (motion.frames + 1, 1)
    assert min(one.start_s for one in packed.contacts) == pytest.approx(1 / 120, rel=1e-3)


@pytest.mark.parametrize("output", ["ACTION", "LAYER"])
def test_a_fix_holds_between_the_scenes_frames_and_the_arms_keep_their_detail(tmp_path, scene, output):  # noqa: F811
    scene.render.fps, made = 24, takes.walk(seconds=3, fps=120)
    path = written(tmp_path, shaky(takes.drifting(made.motion), radians=0.002))
    motion = read_bvh(path).motion
    imported(path)
    ops.fix_feet(output=output)
    got = exported(tmp_path)
    assert got.frames == motion.frames
    assert slide_mm(got, made) < 2 and slide_mm(motion, made) > 20
    arm = motion.skeleton.names.index("LeftForeArm")
    assert np.abs(got.rotations[:, arm] - motion.rotations[:, arm]).max() < 1e-5


def test_jitter_that_was_removed_stays_away(tmp_path):
    motion = shaky(takes.walk(seconds=2, fps=120).motion)
    imported(written(tmp_path, motion))
    ops.fix_feet(denoise=True)
    was, now = (np.abs(np.diff(by_name(one)["Head"], 2, axis=0)).mean() for one in (motion, exported(tmp_path)))
    assert now < was / 5


def test_edits_go_out_as_they_play(tmp_path):
    path = written(tmp_path, shaky(takes.walk(seconds=2, fps=120).motion))
    owner, motion = imported(path), read_bvh(path).motion
    for (name, _), curve in curves(owner).items():
        points = curve.keyframe_points
        for key in list(points)[:10][::-1] if len(points) > 2 else ():
            points.remove(key)
        for key in points if "LeftForeArm" in name else ():
            key.co.y = points[0].co.y
        if len(points) == 2:
            points[0].co.x = 11
    got = exported(tmp_path)
    frozen, other = map(motion.skeleton.names.index, ("LeftForeArm", "RightForeArm"))
    assert np.ptp(got.rotations[:, frozen], axis=0).max() < 1e-6
    assert np.abs(got.rotations[:, other] - motion.rotations[40:, other]).max() < 1e-5


@pytest.mark.parametrize(("fps", "scene_fps"), [(30, 24), (30, 50), (120, 25)])
def test_a_loop_stays_closed_in_the_scene_and_in_the_file(tmp_path, scene, fps, scene_fps):  # noqa: F811
    scene.render.fps = fps
    imported(sliding_file(tmp_path, fps=fps)[0])
    ops.loop()
    ops.export_bvh(filepath=str(tmp_path / "loop.bvh"))
    loop, scene.render.fps = read_bvh(tmp_path / "loop.bvh").motion, scene_fps
    owner = imported(tmp_path / "loop.bvh")
    ends = heads(owner, [frames(owner)[0], frames(owner)[-1]])
    assert max(np.ptp(path - ends["Hips"], axis=0).max() for path in ends.values()) < 1e-4
    ops.fix_feet()
    got = exported(tmp_path)
    assert got.frames == loop.frames and seam_mm(got) < 0.1


def test_a_loop_that_was_made_in_the_scene_is_closed_at_the_files_rate(tmp_path, scene):  # noqa: F811
    scene.render.fps = 24
    imported(sliding_file(tmp_path, fps=30)[0])
    ops.loop()
    assert seam_mm(exported(tmp_path)) < 0.1


@pytest.mark.parametrize("shared_root", [False, True])
def test_each_actor_is_an_armature_and_all_go_out_together(tmp_path, shared_root, capfd):
    path = written(tmp_path, shaky(pair(takes.walk(seconds=2, fps=60).motion, shared_root), radians=0.001))
    motion = read_bvh(path).motion
    imported(path)
    assert [one.name for one in bpy.context.selected_objects] == ["take 1", "take 2"]
    got = exported(tmp_path)
    assert (got.skeleton.names, got.skeleton.parents) == (motion.skeleton.names, motion.skeleton.parents)
    assert gap_mm(by_name(got), by_name(motion)) < 0.02
    assert "Hips" not in exported(tmp_path, all_actors=False).skeleton.names
    bpy.data.objects.remove(bpy.data.objects["take 1"])
    assert "B_Hips" in exported(tmp_path).skeleton.names
    assert 'Only "take 2" was written' in capfd.readouterr().out


def test_two_actors_in_one_armature_are_both_fixed(tmp_path, capfd):
    made = takes.walk(seconds=3)
    bpy.ops.import_anim.bvh(filepath=str(written(tmp_path, pair(takes.drifting(made.motion)))), global_scale=0.01)
    owner, truth = bpy.context.object, by_name(pair(made.motion))
    before = heads(owner)
    ops.fix_feet()
    after = heads(owner)
    for name in ("LeftToeBase", "B_LeftToeBase"):
        still = np.linalg.norm(np.diff(truth[name], axis=0), axis=1) < 1e-6
        was, now = (np.median(np.linalg.norm(np.diff(one[name], axis=0), axis=1)[still]) for one in (before, after))
        assert now < was / 10
    ops.analyze_gait()
    assert "holds 2 actors" in capfd.readouterr().out


@pytest.mark.parametrize("suffix", [".fbx", ".glb"])
def test_a_folder_gives_an_action_for_each_take_and_actor(tmp_path, suffix):
    (folder := tmp_path / "takes").mkdir()
    write_bvh(folder / "two.bvh", pair(takes.walk(seconds=1.5).motion))
    ann, spare, bob = (
        imported(written(tmp_path, motion, f"{name}.bvh"))
        for name, motion in (
            ("Ann", takes.walk(seconds=1).motion),
            ("Long", takes.walk(seconds=2).motion),
            ("Bob", pair(takes.walk(seconds=3).motion)),
        )
    )
    for owner, user in ((ann, ann), (ann, spare), (bob, bob)):
        data = user.animation_data
        compat.add_strip(owner.animation_data.nla_tracks.new(), data.action, compat.slot_of(data))
    for owner in (ann, bob):
        owner.animation_data.action = None
    bpy.data.batch_remove([spare, bpy.data.objects["Bob 1"], bpy.data.actions["Bob 1"]])
    if suffix == ".fbx":
        bpy.ops.export_scene.fbx(
            filepath=str(folder / "all.fbx"), bake_anim_simplify_factor=0, bake_anim_use_nla_strips=False
        )
    else:
        bpy.ops.export_scene.gltf(filepath=str(folder / "all.glb"))
    bpy.data.batch_remove([*bpy.data.objects, *bpy.data.actions])
    hero = characters.build().owner
    ops.retarget_folder(directory=str(folder))
    lengths = {one.name: round(np.ptp(one.frame_range)) + 1 for one in bpy.data.actions}
    assert sorted(lengths.values()) == [31, 39, 39, 61, 84]
    assert lengths["two 2 on Hero"] == 39 and not any(name[-3:].isdigit() for name in lengths)
    for action in bpy.data.actions:
        compat.assign(hero, action, 0)
        assert np.ptp(next(iter(heads(hero, frames(hero)[::10]).values())), axis=0).max() > 0.5
    with pytest.raises(RuntimeError, match="replace a capture"):
        ops.export_bvh(filepath=str(folder / "two.bvh"))


@pytest.mark.parametrize("way", ["same", "spelling", "symlink", "hardlink", "moved", "retargeted", "old", "blender"])
def test_an_export_never_replaces_its_capture(tmp_path, scene, way):  # noqa: F811
    path = other = sliding_file(tmp_path, fps=60)[0]
    content = path.read_bytes()
    if way == "blender":
        bpy.ops.import_anim.bvh(filepath=str(path), global_scale=0.01)
    else:
        imported(path)
    owner = bpy.context.object
    ops.fix_feet()
    if way == "spelling":
        other = f"{tmp_path}/../{tmp_path.name}/./walk.bvh"
    elif way in ("symlink", "hardlink", "moved"):
        {"symlink": os.symlink, "hardlink": os.link, "moved": os.rename}[way](path, other := tmp_path / "other.bvh")
    elif way == "retargeted":
        ops.retarget(source=owner.name, target=characters.build().owner.name)
        bpy.data.batch_remove([owner, owner.data])
    elif way == "old":
        owner.data.property_unset("gaitrig_origin")
        scene.gaitrig_origins.clear()
    with pytest.raises(RuntimeError, match="replace a capture"):
        ops.export_bvh(filepath=str(other))
    assert (other if way == "moved" else path).read_bytes() == content


def test_an_earlier_export_is_replaced_even_after_it_was_read_back(tmp_path):
    bpy.ops.import_anim.bvh(filepath=str(sliding_file(tmp_path)[0]), global_scale=0.01)
    owner, out = bpy.context.object, tmp_path / "out"
    out.mkdir()
    ops.fix_feet()
    ops.export_bvh(filepath=str(out / "walk.bvh"))
    first = (out / "walk.bvh").read_bytes()
    imported(out / "walk.bvh")
    origins._exported.clear()  # as after a restart
    bpy.context.view_layer.objects.active = owner
    ops.fix_feet(strength=0.5)
    ops.export_bvh(filepath=str(out / "walk.bvh"))
    assert (out / "walk.bvh").read_bytes() != first


@pytest.mark.parametrize(
    ("name", "file", "options"),
    [
        ("export_bvh", "a.gait", {}),
        ("export_bvh", "a.fbx", {}),
        ("export_packed", "a.bvh", {}),
        ("export_gait", "a.json", {"file_format": "HTML"}),
        ("export_gait", "a.bvh", {"file_format": "FORCES"}),
    ],
)
def test_a_suffix_is_never_given_another_format(tmp_path, name, file, options):
    imported(sliding_file(tmp_path, seconds=1)[0])
    with pytest.raises(RuntimeError, match="another format"):
        getattr(ops, name)(filepath=str(tmp_path / file), **options)
    assert not (tmp_path / file).exists()


def test_the_encoding_is_said_and_can_be_overruled(tmp_path):
    path = sliding_file(tmp_path, seconds=1)[0]
    path.write_bytes(path.read_text().replace("JOINT Head", "JOINT Голова").encode("koi8-r"))
    assert any("encoding" in note for note in source.notes(imported(path).data))
    assert "Голова" in imported(path, encoding="koi8-r").data.bones
    ops.export_bvh(filepath=str(tmp_path / "out.bvh"))
    assert "JOINT Голова".encode("koi8-r") in (tmp_path / "out.bvh").read_bytes()
    with pytest.raises(RuntimeError, match="no text encoding"):
        imported(path, encoding="klingon")
