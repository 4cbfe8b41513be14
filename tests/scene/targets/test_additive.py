import characters
import numpy as np
import pytest
import stage
import takes
from control_rigs import Played, opened
from stage import bpy, scene  # noqa: F401

from gaitrig.core.errors import GaitRigError
from gaitrig.core.pipeline import fix, retarget
from gaitrig.scene import compat
from gaitrig.scene.animation.baking import changes_of
from gaitrig.scene.animation.channels import Channels
from gaitrig.scene.armature.reading import read
from gaitrig.scene.targets import find_additive, remove_additive, write_action, write_additive

WALK, FRAMES = takes.walk(seconds=1), range(-5, 26)
ROUNDING_MM = 1  # Combine takes a quaternion's angle from its 32-bit w, which loses turns under 0.04 degrees


def sliding(mode="QUATERNION"):
    """A figure with a sliding walk on FRAMES. One toe is posed but has no curves."""
    owner = characters.build(roll=1, as_fbx=True).owner
    for bone in owner.pose.bones:
        bone.rotation_mode = mode
    target = opened(owner)
    motion = retarget(WALK.motion, target.motion).motion
    motion.translations_m[target.parts.pelvis][:, 1] *= 1.2
    action = write_action(target, motion, "Walk", FRAMES[0])
    for curve in stage.curves(owner).values():
        if "LeftToeBase" in curve.data_path:
            curve.mute = True
    toe = owner.pose.bones["mixamorig:LeftToeBase"]
    toe.matrix_basis = toe.matrix_basis.Rotation(0.15, 4, "X")
    return owner, action, compat.slot_of(owner.animation_data)


def lay(owner, original, slot):
    earlier = find_additive(owner)
    channels = Channels.of(original, slot, 1 / 30, earlier.held if earlier else {})
    before = read(owner, channels, bpy.context.scene)
    after = fix(before.motion).motion
    changes = changes_of(owner, channels, before, after)
    return write_additive(owner, original, slot, channels, changes), stage.by_name(after)


@pytest.mark.parametrize("mode", ["QUATERNION", "AXIS_ANGLE", "ZXY"])
def test_the_layer_plays_the_fix_over_the_untouched_original(mode):
    owner, original, slot = sliding(mode)
    was, keys = stage.heads(owner), stage.keys(owner)
    layer, wanted = lay(owner, original, slot)
    assert stage.gap_mm(was, wanted) > 10
    assert stage.gap_mm(stage.heads(owner, FRAMES), wanted) < (ROUNDING_MM if mode == "QUATERNION" else 0.05)
    seen = Played(owner, opened(owner), FRAMES)
    assert seen.slide_mm(WALK) < 2 or mode == "QUATERNION"  # whose rounding adds up as a path, though it goes nowhere
    assert [strip.blend_type for track in layer.tracks for strip in track.strips] == ["REPLACE", "COMBINE"]
    assert not any(
        "Arm" in curve.data_path for curve in compat.curves(layer.correction, compat.slot_of(layer.tracks[1].strips[0]))
    )

    assert remove_additive(owner) and not remove_additive(owner)
    assert (list(bpy.data.actions), len(owner.animation_data.nla_tracks)) == ([original], 0)
    assert stage.keys(owner) == keys
    assert stage.gap_mm(stage.heads(owner), was) < 1e-3


def test_half_the_influence_gives_half_the_correction():
    owner, original, slot = sliding()
    was = stage.heads(owner)["mixamorig:Hips"]
    layer, wanted = lay(owner, original, slot)
    strip = layer.tracks[1].strips[0]
    strip.influence, strip.use_animated_influence = 0.5, True
    assert np.allclose(stage.heads(owner, FRAMES)["mixamorig:Hips"], (was + wanted["mixamorig:Hips"]) / 2, atol=1e-4)


@pytest.mark.parametrize("edited", [False, True])
def test_a_second_layer_replaces_the_first_but_an_edit_is_not_lost(edited):
    owner, original, slot = sliding()
    layer, wanted = lay(owner, original, slot)
    stage.heads(owner, [7])
    if edited:
        compat.curves(layer.correction, compat.slot_of(layer.tracks[1].strips[0]))[0].keyframe_points[3].co.y += 1
    lay(owner, original, slot)
    assert (len(bpy.data.actions), len(owner.animation_data.nla_tracks)) == (2 + edited, 2)
    assert stage.gap_mm(stage.heads(owner, FRAMES), wanted) < ROUNDING_MM


def test_a_stack_that_is_switched_off_is_left_alone():
    owner, original, slot = sliding()
    owner.animation_data.nla_tracks.new()
    owner.animation_data.use_nla = False
    with pytest.raises(GaitRigError, match="switched off"):
        lay(owner, original, slot)
    assert list(bpy.data.actions) == [owner.animation_data.action]
