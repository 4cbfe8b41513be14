"""Loop and Join, judged on the bones as Blender evaluates them."""

import json

import characters
import numpy as np
import pytest
import takes
from control_rigs import with_ik
from stage import bpy, by_name, curves, frames, gap_mm, heads, keys, on_stage, scene, world  # noqa: F401

from gaitrig.core.maths.progress import finish
from gaitrig.scene.armature.solo import actor_of
from gaitrig.scene.edit.clips import clips_steps
from gaitrig.scene.stored import setups

ops = bpy.ops.gaitrig
WALK, SHORT = takes.walk(seconds=3), takes.walk(seconds=2)
TOES = ("LeftToeBase", "RightToeBase")


def action_of(owner):
    return owner.animation_data.action


def named(*names):
    return [{"name": name} for name in names]


def slides_mm(owner, toes=TOES, treadmill_m=(0, 0, 0)):
    """For each whole contact, how far the stiller of the toe bone's ends travels while it bears the foot."""
    played, first, found = world(owner), frames(owner)[0], []
    for row in action_of(owner).gaitrig[0].contacts:
        name, count = toes[row.effector == "RIGHT_FOOT"], row.frame_end - row.frame_start
        toes_down = next(frame for pivot, frame in [*json.loads(row.phases), ("", row.frame_start)] if pivot != "HEEL")
        own = played[name][
            max(row.frame_start + count // 3, toes_down) - first : row.frame_end - first - count // 6 + 1
        ]
        if len(own) > 4:
            ends = own[:, :3] @ np.array([[0, 0, 0, 1], [0, owner.pose.bones[name].length, 0, 1]]).T
            steps = np.diff(ends, axis=0).swapaxes(1, 2) + treadmill_m
            found.append(1000 * np.linalg.norm(steps[..., :2], axis=-1).min(1).sum())
    assert len(found) > 1
    return found


def assert_plays_on(owner, hips="Hips", laps=20):
    """Many laps on, every bone is where it was, but for the travel. Returns that of one lap."""
    own = frames(owner)
    lap, at = len(own) - 1, np.array(own[:-1:4])
    now, ends, later = (heads(owner, one) for one in (at.tolist(), [own[0], own[-1]], (at + laps * lap).tolist()))
    travel = ends[hips][1] - ends[hips][0]
    carried = [name for name, path in ends.items() if np.abs(path[1] - path[0] - travel).max() < 1e-3]
    assert len(carried) > 0.5 * len(ends)
    assert gap_mm({name: now[name] + laps * travel for name in carried}, later) < 1
    return travel


def test_a_loop_is_planted_plays_on_and_leaves_its_source(tmp_path):
    owner = on_stage(tmp_path, takes.drifting(WALK.motion))
    source, before, path = action_of(owner), keys(owner), by_name(WALK.motion)["Hips"]
    assert ops.loop(repeat=2) == {"FINISHED"}
    action = action_of(owner)
    assert (action.name, action.use_cyclic, action.use_frame_range) == ("take loop", True, True)
    assert max(slides_mm(owner)) < 2
    speed = np.linalg.norm(assert_plays_on(owner)) * 30 / (len(frames(owner)) - 1)
    assert action["gaitrig_speed_m_s"] == pytest.approx(speed, abs=1e-3)
    assert speed == pytest.approx(np.linalg.norm(path[-1] - path[0]) * 30 / (len(path) - 1), rel=0.1)
    for operator in (ops.analyze_gait, ops.fix_feet):
        assert operator() == {"FINISHED"}
    assert ops.export_bvh(filepath=str(tmp_path / "out.bvh")) == {"FINISHED"}
    owner.animation_data.action = source
    assert source.use_fake_user
    assert keys(owner) == before


def test_a_loop_in_place_is_planted_at_its_stored_speed(tmp_path):
    owner = on_stage(tmp_path, WALK.motion)
    ops.loop(repeat=2, travel="IN_PLACE")
    assert np.abs(assert_plays_on(owner)).max() < 1e-5
    assert max(slides_mm(owner, treadmill_m=(0, -action_of(owner)["gaitrig_speed_m_s"] / 30, 0))) < 2


def with_tail_and_sword(owner):
    """The tail wags and slides on the hips. The sword has no parent, and is keyed to stay in the hand."""
    hand = world(owner)["RightHand"]
    bpy.ops.object.mode_set(mode="EDIT")
    bones = owner.data.edit_bones
    tail, sword, hips = bones.new("Tail"), bones.new("Sword"), bones["Hips"]
    tail.parent, tail.head, tail.tail = hips, np.add(hips.head, (0, 0.1, 0)), np.add(hips.head, (0, 0.4, 0))
    sword.head, sword.tail = (0.5, 0, 1), (0.5, 0.2, 1.3)
    bpy.ops.object.mode_set(mode="OBJECT")
    tail, sword = owner.pose.bones["Tail"], owner.pose.bones["Sword"]
    tail.rotation_mode, sword.rotation_mode = "XYZ", "QUATERNION"
    for frame, matrix in zip(frames(owner), hand):
        tail.rotation_euler.z, tail.location.y, tail.scale.x = 0.5 * np.sin(frame / 3), frame / 2000, 1 + frame / 1000
        sword.matrix_basis = (np.linalg.inv(sword.bone.matrix_local) @ matrix).T.tolist()
        for posed, names in ((tail, ("rotation_euler", "scale")), (sword, ("rotation_quaternion",))):
            for name in ("location", *names):
                posed.keyframe_insert(name, frame=frame)


def test_a_join_keeps_tail_and_prop_and_the_place_turn_and_scale_of_the_object(tmp_path, capfd):
    owner = on_stage(tmp_path, WALK.motion)
    with_tail_and_sword(owner)
    owner.location, owner.rotation_euler.z, owner.scale = (3, -2, 0.5), 1.0, (0.5, 0.5, 0.5)
    ops.fix_feet()
    before = world(owner, range(1, 11))
    ops.join(actions=named("take", "take"))
    after = world(owner)
    assert "does not animate" not in capfd.readouterr().out
    assert curves(owner)['pose.bones["Tail"].scale', 0].evaluate(10) == pytest.approx(1.01, abs=1e-4)
    assert max(np.abs(after[name][:10] - before[name])[..., 3].max() for name in before if name != "Sword") < 0.01
    assert np.abs(after["Tail"][:10] - before["Tail"]).max() < 0.01
    assert np.abs(after["Sword"] - after["RightHand"]).max() < 0.01
    assert not any(path in ("location", "rotation_euler") for path, _ in curves(owner))
    late = [curves(owner)['pose.bones["Tail"].rotation_euler', 2].evaluate(frame) for frame in frames(owner)[-19:]]
    assert np.ptp(late) == pytest.approx(1, abs=0.05)
    assert len(frames(owner)) > 1.4 * WALK.motion.frames
    assert max(slides_mm(owner)) < 2


def test_the_list_joins_the_actions_of_other_armatures_onto_a_character(tmp_path):
    first, second = (on_stage(tmp_path, WALK.motion, name) for name in ("a", "b"))
    second.scale = (0.7, 0.7, 0.7)
    hero = characters.build("unreal4", as_fbx=True, roll=3).owner
    for one in (first, second, hero):
        one.select_set(True)
    bpy.context.view_layer.objects.active = hero
    chosen = bpy.context.scene.gaitrig_edit
    ops.add_clip()
    ops.add_clip()
    assert [row.armature for row in chosen.clips] == [first, second, None]
    ops.remove_clip()
    ops.move_clip(direction="UP")
    assert [row.action.name for row in chosen.clips] == ["b", "a"]
    ops.join()
    assert action_of(hero).name == "b to a"
    assert max(slides_mm(hero, ("ball_l", "ball_r"))) < 2
    assert np.ptp(heads(hero)["pelvis"][:, 1]) > 5

    action, second.animation_data.action = action_of(second), None
    second.name, action.name = "other", "unrelated"
    assert actor_of(bpy.context.scene, first, action)[0] == second


def test_edited_contacts_are_carried_and_stay_the_users(tmp_path):
    owner = on_stage(tmp_path, WALK.motion)
    ops.detect_contacts()
    action_of(owner).gaitrig[0].contacts[2].pivot = "TOE"
    ops.fix_feet()
    ops.join(actions=named("take fixed", "take"))
    assert {(row.origin, row.pivot) for row in action_of(owner).gaitrig[0].contacts} == {
        ("USER", "TOE"),
        ("DETECTED", "AUTO"),
    }


def test_an_ik_rig_loops_its_own_action_on_its_controls(tmp_path):
    owner, picked = with_ik()
    on_stage(tmp_path, WALK.motion)
    ops.pick_controls()
    for role, bone in picked.items():
        owner.gaitrig.controls[role].bone = bone
    ops.retarget()
    counts = len(bpy.data.objects), len(bpy.data.scenes)
    ops.loop(repeat=2)
    assert (len(bpy.data.objects), len(bpy.data.scenes)) == counts
    assert len(curves(owner)['pose.bones["LeftFootControl"].location', 1].keyframe_points) == len(frames(owner))
    assert max(slides_mm(owner, [f"mixamorig:{name}" for name in TOES])) < 2
    assert np.linalg.norm(assert_plays_on(owner, "mixamorig:Hips", laps=5)) > 2


def test_a_figure_gets_angles_within_its_ranges(tmp_path):
    owner = on_stage(tmp_path, SHORT.motion, onto="ANATOMICAL")
    bpy.data.batch_remove(owner.children_recursive)  # a body slows the stepping
    owner.location, owner.rotation_euler.z = (3, -2, 0.5), 1.0
    ops.edit_joint(joint="left_knee", range_1=(0, 0.8))
    start, knee = heads(owner, [1])["pelvis"], ('["left_knee_flexion"]', 0)
    assert max(value for _, value in keys(owner)[knee]) > 0.9
    ops.join(actions=named("take", "take"))
    assert 0.7 < max(value for _, value in keys(owner)[knee]) < 0.801
    assert not any("rotation_" in path.rpartition(".")[2] for path, _ in curves(owner) if "." in path)
    assert np.abs(heads(owner, [1])["pelvis"] - start).max() < 0.05
    assert max(slides_mm(owner, ("toes.L", "toes.R"))) < 2


def test_reading_clips_changes_nothing(tmp_path):
    owner = on_stage(tmp_path, WALK.motion)
    playing, other = action_of(owner), action_of(owner).copy()
    clips = finish(clips_steps(bpy.context, owner, [other, playing, other]))
    assert [clip.name for clip in clips] == [other.name, playing.name, other.name]
    assert (action_of(owner), len(bpy.data.actions)) == (playing, 2)


def test_bad_input_gets_one_message_and_makes_nothing(tmp_path):
    with pytest.raises(RuntimeError, match="Select the armature"):
        ops.loop()
    owner = on_stage(tmp_path, WALK.motion)
    bpy.data.actions.new("empty")
    for call, message in (
        (ops.join, "list of clips is empty"),
        (lambda: ops.join(actions=named("take")), "only one clip"),
        (lambda: ops.loop(action="nope"), "nope: there is no action"),
        (lambda: ops.loop(action="empty"), "empty: no armature has the bones"),
        (lambda: ops.loop(repeat=10**6), "cannot be repeated"),
    ):
        with pytest.raises(RuntimeError, match=message):
            call()
    assert (action_of(owner).name, len(bpy.data.actions)) == ("take", 2)


def follow_a_line():
    data = bpy.data.curves.new("Path", "CURVE")
    points = data.splines.new("POLY").points
    points.add(1)
    points[1].co = (0, -4, 0, 1)
    bpy.context.scene.collection.objects.link(bpy.data.objects.new("Path", data))
    ops.follow_path(curve="Path", actions=named("take"))


def blend_one():
    ops.add_clip(action="take")
    ops.blend(frames=50)


EDITS = {
    "loop": lambda: ops.loop(repeat=2),
    "join": lambda: ops.join(actions=named("take", "take")),
    "warp": lambda: (setattr(bpy.data.actions["take"].gaitrig_warp, "speed", 1.3), ops.warp()),
    "blend": blend_one,
    "follow": follow_a_line,
}


@pytest.mark.parametrize("edit", EDITS)
def test_scale_and_custom_properties_keep_step_with_the_body(tmp_path, edit):
    owner = on_stage(tmp_path, WALK.motion)
    chest, head = owner.pose.bones["Spine"], owner.pose.bones["Head"]

    def lead_m():
        at = heads(owner)
        return at["LeftFoot"][:, 1] - at["RightFoot"][:, 1]

    head.scale, owner["mood"] = (1.5, 1.5, 1.5), 2
    owner.keyframe_insert('["mood"]', frame=1)
    for frame, value in zip(frames(owner), lead_m().tolist()):
        chest["breath"], chest.scale = value, [1 + value / 5] * 3
        for name in ('["breath"]', "scale"):
            chest.keyframe_insert(name, frame=frame)
    EDITS[edit]()
    assert action_of(owner).name != "take" and head.scale[:] == pytest.approx([1.5] * 3)
    assert curves(owner)['["mood"]', 0].evaluate(20) == 2
    breath, scale = (
        np.array([curves(owner)[f'pose.bones["Spine"]{name}', 0].evaluate(frame) for frame in frames(owner)])
        for name in ('["breath"]', ".scale")
    )
    assert np.corrcoef(breath, lead_m())[0, 1] > 0.97 and np.abs(scale - 1 - breath / 5).max() < 1e-4
    at = heads(owner)
    length_m = np.linalg.norm(at[chest.children[0].name] - at["Spine"], axis=1) / scale
    assert np.ptp(length_m) < 1e-4


def test_a_control_rigs_face_is_carried(tmp_path):
    source = on_stage(tmp_path, WALK.motion)
    owner, picked = with_ik()
    bpy.ops.object.mode_set(mode="EDIT")
    jaw, head = owner.data.edit_bones.new("Lip"), owner.data.edit_bones["mixamorig:Head"]
    jaw.head, jaw.tail, jaw.parent, jaw.use_deform = head.head, np.add(head.head, (0, -0.05, 0)), head, False
    bpy.ops.object.mode_set(mode="OBJECT")
    setups.store_controls(owner, picked, picked)
    ops.retarget(source=source.name, target=owner.name)
    for frame, value in ((1, 0.0), (11, 0.02)):
        owner.pose.bones["Lip"].location.x = value
        owner.pose.bones["Lip"].keyframe_insert("location", frame=frame)
    bpy.context.view_layer.objects.active = owner
    ops.join(actions=named(*[action_of(owner).name] * 2))
    lip = curves(owner)['pose.bones["Lip"].location', 0]
    assert [lip.evaluate(frame) for frame in (1, 11)] == pytest.approx([0, 0.02], abs=1e-4)
