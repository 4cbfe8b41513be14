"""Scenes as people leave them: things hidden, renamed, linked or in another mode."""

import characters
import numpy as np
import pytest
import takes
from stage import bpy, heads, on_stage, scene  # noqa: F401

from gaitrig.scene import compat

ops = bpy.ops.gaitrig


@pytest.fixture
def capture(tmp_path):
    return on_stage(tmp_path, takes.drifting(takes.walk(seconds=2).motion))


def add_empty():
    bpy.context.scene.collection.objects.link(empty := bpy.data.objects.new("Empty", None))
    return empty


def constrain(owner):
    owner.pose.bones["Head"].constraints.new("DAMPED_TRACK").target = add_empty()


def carry(owner):
    owner.parent = add_empty()
    owner.parent.keyframe_insert("location")


def disable(owner):
    owner.hide_viewport = True


def exclude(owner):
    top = bpy.context.scene.collection
    top.children.link(shelf := bpy.data.collections.new("Shelf"))
    shelf.objects.link(owner)
    top.objects.unlink(owner)
    bpy.context.view_layer.layer_collection.children["Shelf"].exclude = True


def rest(owner):
    owner.data.pose_position = "REST"


@pytest.mark.parametrize(
    ("move", "stop", "remedy"),
    [
        (constrain, disable, "Outliner"),
        (constrain, exclude, "Outliner"),
        (carry, disable, "Outliner"),
        (constrain, rest, "Pose Position"),
    ],
)
def test_a_source_that_blender_does_not_play_is_refused(capture, move, stop, remedy):
    hero = characters.build().owner
    move(capture)
    stop(capture)
    with pytest.raises(RuntimeError, match=f"take: .*{remedy}"):
        ops.retarget(source="take", target=hero.name)
    assert not hero.animation_data


@pytest.mark.parametrize("stop", [disable, exclude, rest])
def test_a_source_with_only_its_keys_needs_no_playing(capture, stop):
    hero = characters.build().owner
    stop(capture)
    ops.retarget(source="take", target=hero.name)
    assert np.ptp(heads(hero)["mixamorig:Hips"], axis=0).max() > 1.5


@pytest.mark.parametrize("count", [1, None])
def test_bones_renamed_after_the_fix_do_not_cost_it(capture, count):
    def rename(change):
        for bone in bones:
            bone.name = change(bone.name)

    bones = [capture.data.bones["LeftLeg"]] if count else capture.data.bones[:]
    ops.fix_feet()
    ankle_m = heads(capture)["LeftFoot"]
    rename(lambda name: f'"{name}')
    ops.fix_feet()
    assert np.allclose(heads(capture)["LeftFoot" if count else '"LeftFoot'], ankle_m, atol=1e-3)


def test_another_skeleton_s_action_is_refused(capture):
    hero = bpy.context.view_layer.objects.active = characters.build().owner
    compat.assign(hero, capture.animation_data.action, compat.slot_of(capture.animation_data))
    with pytest.raises(RuntimeError, match=r"moves none of its bones.*Retarget"):
        ops.fix_feet()


def test_a_stale_bone_map_says_where_to_fix_it(capture):
    ops.find_bones()
    capture.gaitrig.roles["head"].bone = "Head"
    bpy.ops.object.mode_set(mode="EDIT")
    capture.data.edit_bones.remove(capture.data.edit_bones["Head"])
    bpy.ops.object.mode_set(mode="OBJECT")
    with pytest.raises(RuntimeError, match=r"'Head'.*Bone Map, or press Find Bones"):
        ops.fix_feet()
    ops.find_bones()
    assert ops.fix_feet() == {"FINISHED"}


def test_importing_while_a_disabled_armature_is_in_pose_mode(capture):
    bpy.ops.object.mode_set(mode="POSE")
    disable(capture)
    assert ops.demo() == {"FINISHED"} and bpy.context.object.name == "Demo Walk"


def test_nothing_is_fixed_from_a_mesh_s_edit_mode_where_undo_would_miss_it(capture):
    bpy.ops.mesh.primitive_cube_add()
    capture.select_set(True)
    assert ops.fix_feet.poll()
    bpy.ops.object.mode_set(mode="EDIT")
    with pytest.raises(RuntimeError, match="Leave Edit Mode"):
        ops.fix_feet()


def test_an_armature_with_no_bones_is_refused(scene):  # noqa: F811
    scene.collection.objects.link(owner := bpy.data.objects.new("Bare", bpy.data.armatures.new("Bare")))
    owner.keyframe_insert("location")
    bpy.context.view_layer.objects.active = owner
    with pytest.raises(RuntimeError, match="has no bones"):
        ops.add_offset()


def test_controls_are_not_picked_on_a_linked_character(scene, tmp_path):  # noqa: F811
    hero = characters.build().owner
    bpy.data.libraries.write(path := str(tmp_path / "hero.blend"), {hero})
    bpy.data.batch_remove(bpy.data.objects)
    with bpy.data.libraries.load(path, link=True) as (_, linked):
        linked.objects = ["Hero"]
    scene.collection.objects.link(linked.objects[0])
    with pytest.raises(RuntimeError, match="Library Override"):
        ops.pick_controls(target="Hero")
