"""Actions with squash and stretch, judged by the bones and the skin that Blender evaluates."""

from dataclasses import replace

import characters
import numpy as np
import pytest
import takes
from cartoons import STAND, WALK, keeping_volume, long, walker
from characters import heights_mm, hover_mm, played, slide_mm
from stage import ball_slide_mm, bpy, by_name, frames, gap_mm, heads, imported, keys, on_stage, scene, world  # noqa: F401

from gaitrig.scene.armature.subject import Subject
from gaitrig.scene.gait import analysing

ops = bpy.ops.gaitrig
AT = range(1, WALK.motion.frames + 1)
LEGS = {"thigh": long, "shin": long}
CASES = {
    "thighs and shins": (LEGS, {"inherit": "NONE"}),
    "shear down connected bones": (LEGS, {"connected": True}),
    "volume kept": ({"thigh": keeping_volume(0.3)}, {"connected": True}),
    "aligned": ({"thigh": keeping_volume(0.3)}, {"inherit": "ALIGNED"}),
    "shear fixed": ({"thigh": keeping_volume(0.3)}, {"inherit": "FIX_SHEAR"}),
    "average": ({"thigh": long}, {"inherit": "AVERAGE"}),
    "legacy": ({"thigh": long}, {"inherit": "NONE_LEGACY"}),
    "hips": ({"hips": keeping_volume(-0.25)}, {}),
    "root": ({"root": keeping_volume(-0.25)}, {"family": "unreal4"}),
    "object": ({"object": keeping_volume(-0.25, 2)}, {}),
    "steady object": ({"object": lambda share: (1, 1, 0.7)}, {}),
    "growing feet": ({"foot": lambda share: [1 + 0.3 * share] * 3}, {}),
    "long feet": ({"foot": keeping_volume(0.3)}, {"roll": 3}),
    "centimetres": ({"thigh": long}, {"as_fbx": True, "roll": 1}),
}


def scale_keys(owner):
    return {name: points for name, points in keys(owner).items() if name[0].endswith("scale")}


def sole_slide_mm(figure):
    """A sole that changes its size can keep only one spot still. That may lie between vertices, under the toe joint."""
    skin, owner, soles = played(figure.skin, AT), figure.owner, []
    matrices, stand = world(owner, AT), np.reshape(owner[STAND], (4, 4))
    for leg, sole in zip(figure.rig.body.legs, figure.soles):
        name = figure.bone(leg.ball)
        rest = stand @ owner.data.bones[name].matrix_local
        under = matrices[name] @ np.linalg.solve(rest, rest[:, 3] * (1, 1, 0, 1))
        soles.append([*sole, skin.shape[1]])
        skin = np.concatenate([skin, under[:, None, :3]], 1)
    return slide_mm(replace(figure, soles=soles), skin, WALK)


def toe_slide_mm(figure):
    """The furthest that the stiller end of a toe bone travels while the true toe joint rests."""
    matrices, truth, slides = world(figure.owner, AT), by_name(WALK.motion), []
    for leg, name, stances in zip(figure.rig.body.legs, ("LeftToeBase", "RightToeBase"), WALK.stances):
        resting = np.linalg.norm(np.diff(truth[name], axis=0), axis=1) < 1e-4
        toes = figure.owner.data.bones[figure.bone(leg.ball)]
        ends = matrices[toes.name] @ np.transpose([(0, 0, 0, 1), (0, toes.length, 0, 1)])
        steps = np.linalg.norm(np.diff(ends[:, :2], axis=0), axis=1).min(1) * resting
        slides += [steps[stance.start : stance.stop - 1].sum() for stance in stances]
    return 1000 * max(slides)


@pytest.mark.parametrize("case", CASES)
def test_skin_and_bones_are_planted_under_the_animators_scale_keys(tmp_path, case):
    figure = walker(tmp_path, CASES[case][0], **CASES[case][1])
    owner, scales = figure.owner, scale_keys(figure.owner)
    assert slide_mm(figure, played(figure.skin, AT), WALK) > 40
    ops.fix_feet()
    skin = played(figure.skin, AT)
    assert sole_slide_mm(figure) < 2
    assert hover_mm(figure, skin, WALK) < 3 and heights_mm(skin).min() > -2
    assert scale_keys(owner) == scales

    bpy.data.objects.remove(figure.skin)
    ops.fix_feet()
    assert toe_slide_mm(figure) < 2
    as_action = heads(owner, AT)
    ops.fix_feet(output="LAYER")
    assert not owner.animation_data.action
    assert gap_mm(heads(owner, AT), as_action) < 2  # Blender rounds the least turns of a Combine strip


def test_what_is_not_to_be_fixed_stays(tmp_path):
    owner = walker(tmp_path, LEGS).owner
    before, was = keys(owner), heads(owner)
    ops.fix_feet(use_range=True, frame_start=20, frame_end=45, left=False)
    after, now = keys(owner), heads(owner)
    assert gap_mm(now, was) > 10
    for name, points in before.items():
        assert (after[name][:19], after[name][45:]) == (points[:19], points[45:]) or len(points) < len(AT)
        assert after[name] == points or "Right" in name[0] or "Hips" in name[0]
    ops.fix_feet(strength=0)
    assert keys(owner) == before


@pytest.mark.parametrize("options", [{"root": "BONE"}, {"level": "KOVAR"}, {"denoise": True}], ids=str)
def test_other_ways_to_fix(tmp_path, options):
    figure = walker(tmp_path, {"root": keeping_volume(-0.2), "thigh": long}, family="unreal4")
    ops.fix_feet(**options)
    assert sole_slide_mm(figure) < 2


def test_reducing_keeps_the_bones_and_an_edit_plants_them(tmp_path, capfd):
    figure = walker(tmp_path, LEGS, inherit="NONE", connected=True)
    owner, action = figure.owner, figure.owner.animation_data.action
    shown = heads(owner)
    ops.reduce_keys(tolerance_mm=2)
    assert owner.animation_data.action != action and gap_mm(heads(owner), shown) < 2
    ops.loop(action=action.name)
    assert "scale" in capfd.readouterr().out.partition("does not animate")[2]
    skin = played(figure.skin, frames(owner))
    for sole in (skin[:, own] for own in figure.soles):
        down = heights_mm(sole).min(1) < 1
        steps_mm = 1000 * np.linalg.norm(np.diff(sole[..., :2], axis=0), axis=2).min(1)
        assert down.mean() > 0.5 and np.median(steps_mm[down[1:] & down[:-1]]) < 0.2 and heights_mm(sole).min() > -2


def test_the_other_jobs_see_what_blender_shows(tmp_path):
    source = walker(tmp_path, LEGS, connected=True).owner
    ops.detect_contacts()
    found = [one for one in Subject.of(source).record.contacts if "FOOT" in one.effector]
    assert len(found) == sum(map(len, WALK.stances))
    ops.analyze_gait()
    assert analysing.load(Subject.of(source)).summary["speed_m_s"] == pytest.approx(takes.gaits.WALK_M_S, rel=0.04)
    shown = heads(source)
    ops.export_bvh(filepath=str(tmp_path / "out.bvh"))
    assert gap_mm(shown, heads(imported(tmp_path / "out.bvh", skip_frames=0))) < 0.1

    figure = characters.build(name="Other")
    ops.retarget(source=source.name, target=figure.owner.name)
    skin = played(figure.skin, AT)
    assert slide_mm(figure, skin, WALK) < 2 and hover_mm(figure, skin, WALK) < 2


@pytest.mark.parametrize("scale", [(1, 0, 1), (-1, -1, 1)], ids=str)
def test_a_leg_with_no_size_is_refused_and_a_hidden_hand_is_not(tmp_path, scale):
    owner, target = on_stage(tmp_path, takes.drifting(WALK.motion)), characters.build().owner
    bpy.context.view_layer.objects.active = owner
    for name in ("LeftHand", "LeftLeg"):
        ops.fix_feet()
        assert ball_slide_mm(owner, WALK) < 2
        Subject.of(owner).show(fixed=False)
        for frame, own in ((8, (1, 1, 1)), (9, scale), (10, (1, 1, 1))):
            owner.pose.bones[name].scale = own
            owner.pose.bones[name].keyframe_insert("scale", frame=frame)
    for job in (ops.fix_feet, ops.detect_contacts, lambda: ops.retarget(source=owner.name, target=target.name)):
        with pytest.raises(RuntimeError, match='bone "LeftLeg" is zero or negative on frame 9'):
            job()


@pytest.mark.parametrize("weight", [0, 1])
def test_a_foot_that_does_not_hang_from_its_leg_is_not_torn_off(tmp_path, weight):
    """Without skin it is an IK goal, as game rigs have, and goes on following too."""
    figure = walker(tmp_path, {})
    owner, ankle = figure.owner, figure.bone(figure.rig.body.legs[0].ankle)
    path = heads(owner)[ankle]
    bpy.ops.object.mode_set(mode="EDIT")
    shoe = owner.data.edit_bones.new("Shoe")
    shoe.head = owner.data.edit_bones[ankle].head
    shoe.tail, shoe.use_local_location = np.add(shoe.head, (0, -0.1, 0)), False
    bpy.ops.object.mode_set(mode="OBJECT")
    for frame, place in zip(frames(owner), path):
        owner.pose.bones["Shoe"].location = place - owner.data.bones["Shoe"].head_local
        owner.pose.bones["Shoe"].keyframe_insert("location", frame=frame)
    figure.skin.vertex_groups.new(name="Shoe").add(figure.soles[0][:3], weight, "REPLACE")
    ops.fix_feet()
    fixed = heads(owner)
    assert np.abs(fixed[ankle] - path).max() > 0.01
    assert np.abs(fixed["Shoe"] - fixed[ankle]).max() < 1e-4
