import json

import numpy as np
import pytest
import takes
from stage import ball_slide_mm, bpy, curves, frames, gap_mm, heads, imported, keys, scene, sliding_file, through  # noqa: F401

from gaitrig.core.formats.bvh import write_bvh
from gaitrig.scene import compat
from gaitrig.scene.fix import feet

ops = bpy.ops.gaitrig


@pytest.fixture
def walk(tmp_path):
    path, made = sliding_file(tmp_path)
    return imported(path), made


def remove_curves(owner, word):
    action = owner.animation_data.action
    held = action.layers[0].strips[0].channelbags[0] if getattr(action, "layers", None) else action
    for (path, _), curve in curves(owner).items():
        if word in path:
            held.fcurves.remove(curve)


@pytest.mark.parametrize("importer", ["gaitrig", "bvh", "fbx", "gltf"])
def test_one_click_plants_the_feet(tmp_path, importer):
    path, made = sliding_file(tmp_path)
    owner = imported(path) if importer == "gaitrig" else through(importer, path)
    before = ball_slide_mm(owner, made)
    assert ops.fix_feet() == {"FINISHED"}
    assert ball_slide_mm(owner, made) < 2 < before / 10


def test_travel_on_the_object_counts(tmp_path):
    made = takes.treadmill(seconds=3)
    write_bvh(tmp_path / "a.bvh", made.motion)
    owner = imported(tmp_path / "a.bvh")
    for frame in frames(owner):
        owner.location.y = -1.15 * made.treadmill_m_s[1] * frame / 30
        owner.keyframe_insert("location", frame=frame)
    truth = takes.walk(seconds=3)
    before = ball_slide_mm(owner, truth)
    ops.fix_feet()
    assert ball_slide_mm(owner, truth) < 2 < before / 10


def test_the_demo_slides_until_it_is_fixed():
    ops.demo()
    ops.fix_feet()
    report = json.loads(bpy.context.object.animation_data.action.gaitrig[0].report)
    assert report["after"]["slide_mm"] < 2 < report["before"]["slide_mm"] / 10


def test_the_original_and_the_rig_are_left_as_found(walk, scene):  # noqa: F811
    owner, _ = walk
    bpy.ops.object.mode_set(mode="POSE")
    scene.frame_set(17)
    original, before = owner.animation_data.action, keys(owner)
    ops.fix_feet()
    after = keys(owner)
    assert (owner.mode, scene.frame_current, bpy.context.object) == ("POSE", 17, owner)
    assert original.use_fake_user
    assert owner.animation_data.action.name == "walk fixed"
    changed = {
        path.split('"')[1] + path.split("]")[1][:4]
        for path, index in before
        if before[path, index] != after[path, index]
    }
    assert {"Hips.loc", "LeftLeg.rot"} <= changed
    assert not any(word in name for name in changed for word in ("Spine", "Arm", "Head", "Hips.rot"))
    ops.compare()
    assert keys(owner) == before
    ops.compare()
    assert keys(owner) == after


def test_fixing_again_starts_from_the_original(walk):
    owner, _ = walk
    ops.fix_feet(strength=0.5)
    half = keys(owner)
    ops.fix_feet()
    assert keys(owner) != half
    ops.fix_feet(strength=0.5)
    assert keys(owner) == half
    assert bpy.data.actions.keys() == ["walk", "walk fixed"]


def test_a_fix_that_was_edited_is_not_replaced(walk):
    ops.fix_feet()
    next(iter(curves(walk[0]).values())).keyframe_points[3].co.y += 1
    ops.fix_feet()
    assert len(bpy.data.actions) == 3
    assert all(action.use_fake_user for action in bpy.data.actions)


def test_a_foot_can_be_switched_off(walk):
    before = keys(walk[0])
    ops.fix_feet(left=False)
    changed = [path for (path, index), now in keys(walk[0]).items() if now != before[path, index]]
    assert any("Right" in path for path in changed)
    assert not any("Left" in path for path in changed)


@pytest.mark.parametrize("sparse", [False, True])
def test_a_range_leaves_other_keys_and_poses_identical(walk, sparse):
    owner, _ = walk
    for curve in curves(owner).values() if sparse else ():
        for index in reversed(range(1, len(curve.keyframe_points) - 1)):
            if index % 3:
                curve.keyframe_points.remove(curve.keyframe_points[index], fast=True)
        for key in curve.keyframe_points:
            key.interpolation = "BEZIER"
        curve.update()

    def outside():
        return {name: [key for key in own if not 30 <= key[0] <= 62] for name, own in keys(owner).items()}

    others = [frame for frame in frames(owner) if not 30 < frame < 62]
    before, poses, inside = outside(), heads(owner, others), heads(owner, [45])
    ops.fix_feet(use_range=True, frame_start=30, frame_end=62)
    assert outside() == before
    assert gap_mm(heads(owner, others), poses) < 0.01
    assert gap_mm(heads(owner, [45]), inside) > 2


def test_a_range_outside_the_action_is_refused(walk):
    with pytest.raises(RuntimeError, match="within frames 1 to"):
        ops.fix_feet(use_range=True, frame_start=500, frame_end=600)


def test_a_cycle_stays_closed(tmp_path):
    made = takes.cycle(in_place=True)
    write_bvh(tmp_path / "a.bvh", made.motion)
    owner = imported(tmp_path / "a.bvh")
    for key in curves(owner)['pose.bones["LeftLeg"].rotation_quaternion', 1].keyframe_points:
        key.co.y += 0.03
    for curve in curves(owner).values():
        curve.modifiers.new("CYCLES")
    before = keys(owner)
    ops.fix_feet()
    assert keys(owner) != before
    assert all(own[0][1] == pytest.approx(own[-1][1], abs=1e-5) for own in keys(owner).values())
    assert all(curve.modifiers for curve in curves(owner).values())


def test_before_restores_channels_that_only_the_fix_animates(walk):
    owner, _ = walk
    remove_curves(owner, "LeftFoot")
    before = heads(owner)
    ops.fix_feet()
    first = heads(owner)
    ops.fix_feet()
    assert gap_mm(heads(owner), first) < 0.001
    ops.compare(show="BEFORE")
    assert gap_mm(heads(owner), before) < 0.001


def constrained(owner):
    constraint = owner.pose.bones["LeftLeg"].constraints.new("IK")
    constraint.target, constraint.chain_count = bpy.data.objects.new("Target", None), 2


def reached_from_the_hand(owner):
    owner.pose.bones["LeftHand"].constraints.new("IK").target = bpy.data.objects.new("Target", None)


def driven(owner):
    owner.pose.bones["Hips"].driver_add("location", 0)


def layered(owner):
    data = owner.animation_data
    data.nla_tracks.new().strips.new("Base", 1, data.action.copy())
    data.action_blend_type = "COMBINE"


def solo(owner):
    track = owner.animation_data.nla_tracks.new()
    track.strips.new("Base", 1, owner.animation_data.action.copy())
    track.is_solo = True


def showing_through(owner):
    owner.animation_data.nla_tracks.new().strips.new("Base", 1, owner.animation_data.action.copy())
    remove_curves(owner, "LeftFoot")


def flattened(owner):
    owner.scale.z = 0


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (constrained, 'constraint "IK" on bone "LeftLeg"'),
        (reached_from_the_hand, "LeftHand"),
        (driven, "driver"),
        (layered, "NLA"),
        (solo, "solo"),
        (showing_through, "NLA strip"),
        (flattened, "scale"),
    ],
)
def test_what_would_override_the_result_is_named_and_nothing_changes(walk, spoil, said):
    owner, _ = walk
    spoil(owner)
    before = owner.animation_data.action, len(bpy.data.actions), keys(owner)
    with pytest.raises(RuntimeError, match=said):
        ops.fix_feet()
    assert (owner.animation_data.action, len(bpy.data.actions), keys(owner)) == before


def test_what_does_not_reach_the_legs_is_no_hindrance(walk):
    owner, made = walk
    owner.pose.bones["Head"].constraints.new("LIMIT_ROTATION")
    owner.pose.bones["LeftLeg"].constraints.new("LIMIT_ROTATION").mute = True
    owner.animation_data.nla_tracks.new().strips.new("Covered", 1, owner.animation_data.action.copy())
    ops.fix_feet()
    assert ball_slide_mm(owner, made) < 2


def test_stopping_at_any_step_changes_nothing(walk, scene):  # noqa: F811
    owner, _ = walk
    shares, scene.gaitrig.ground = [], "LEVEL"  # not what the import analysed, so that every step runs
    for share in feet.fix(bpy.context, owner, scene.gaitrig):
        shares.append(share)
        assert bpy.data.actions.keys() == ["walk"]
        assert not owner.animation_data.action.use_fake_user
    assert len(shares) > 3
    assert shares == sorted(shares)
    assert len(bpy.data.actions) == 2


def test_undo_takes_the_fix_back(walk):
    bpy.ops.ed.undo_push()
    ops.fix_feet()
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    assert bpy.data.actions.keys() == [bpy.data.objects["walk"].animation_data.action.name] == ["walk"]


def test_a_disabled_button_says_why(scene):  # noqa: F811
    with pytest.raises(RuntimeError, match="Select an armature"):
        ops.fix_feet()
    ops.demo()
    with pytest.raises(RuntimeError, match="Press Fix Feet first"):
        ops.compare()
    bpy.context.object.animation_data.action = None
    with pytest.raises(RuntimeError, match="no action"):
        ops.detect_contacts()


@pytest.mark.skipif(bpy.app.version < (4, 4), reason="actions have no slots")
def test_two_characters_can_share_an_action(walk):
    first, made = walk
    second = first.copy()
    bpy.context.scene.collection.objects.link(second)
    data = second.animation_data
    slot = data.action.slots.new("OBJECT", "Second")
    data.action.layers[0].strips[0].channelbags.new(slot)
    for (path, index), own in keys(first).items():
        curve = compat.new_curve(data.action, slot.handle, path, index, "All")
        curve.keyframe_points.add(len(own))
        curve.keyframe_points.foreach_set("co", np.ravel(own))
    data.action_slot = slot
    for owner in (first, second):
        bpy.context.view_layer.objects.active = owner
        ops.fix_feet()
    for owner in (first, second):
        bpy.context.view_layer.objects.active = owner
        ops.compare()
        assert ball_slide_mm(owner, made) > 20
        ops.compare()
        assert ball_slide_mm(owner, made) < 2
