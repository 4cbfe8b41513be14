"""The demo's mannequin, in the scene and in the command line's file, as Blender deforms it."""

import numpy as np
import pytest
from stage import bpy, compat, scene  # noqa: F401

from gaitrig.cli import main
from gaitrig.scene.armature.skin import skins
from gaitrig.scene.meshes import vertices
from gaitrig.scene.retarget.pairing import guess


def slide_and_sink_mm(owner, metres=1.0):
    """The skin's stillest point near the floor, from frame to frame (median); and its deepest."""
    (mesh,), frames = skins(bpy.context, owner), []
    for frame in range(30, 75):
        bpy.context.scene.frame_set(frame)
        now = mesh.evaluated_get(bpy.context.evaluated_depsgraph_get())
        frames.append(1000 * metres * vertices(now.data, now.matrix_world))
    points_mm = np.array(frames)
    heights_mm = points_mm[..., 2]
    assert 1600 < heights_mm.max() < 1950
    is_low = heights_mm[1:] < heights_mm[1:].min(1, keepdims=True) + 10
    steps_mm = np.linalg.norm(np.diff(points_mm[..., :2], axis=0), axis=-1)
    return np.median(np.where(is_low, steps_mm, np.inf).min(1)), -heights_mm.min()


def assert_planted(before, after):
    assert after[0] < 0.5 and before[0] > 5 and abs(after[1]) < 5 and before[1] > 15, (before, after)


@pytest.mark.parametrize("metres", [1.0, 0.01])
def test_the_mannequin_slides_until_it_is_fixed(scene, metres):  # noqa: F811
    scene.unit_settings.scale_length = metres
    bpy.ops.gaitrig.demo()
    before = slide_and_sink_mm(owner := bpy.context.object, metres)
    bpy.ops.gaitrig.fix_feet()
    assert_planted(before, slide_and_sink_mm(owner, metres))


def test_its_mannequin_does_not_make_the_demo_the_target_of_a_retarget():
    bpy.ops.gaitrig.demo()
    walker = bpy.context.object
    bpy.ops.gaitrig.add_figure()
    assert guess(bpy.context) == (walker, bpy.context.object)


def test_the_command_s_file_plays_both_and_serves_as_a_character(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["demo", "-o", "."]) == 0
    assert main(["fix", "demo_before.bvh", "--onto", "demo.glb", "-o", "hero.glb"]) == 0
    bpy.ops.import_scene.gltf(filepath=str(tmp_path / "hero.glb"))
    (owner,), found = (one for one in bpy.data.objects if one.type == "ARMATURE"), {}
    for action in bpy.data.actions:
        compat.assign(owner, action, compat.slots(action)[0][0])
        found[action.name.removesuffix(f"_{owner.name}")] = slide_and_sink_mm(owner)
    assert_planted(found["before"], found["after"])
    assert_planted(found["before"], found["demo_before"])
