"""The Dynamics panel's work, judged by the bones as Blender itself poses them."""

import csv
import json
from dataclasses import fields, replace

import numpy as np
import pytest
import takes
from control_rigs import with_ik
from stage import bpy, curves, heads, on_stage, scene  # noqa: F401
from takes import hands

import gaitrig
from gaitrig.core.maths.rotations import GRAVITY_M_S2
from gaitrig.scene.dynamics import force_drawing, force_shapes, weighing
from gaitrig.scene.dynamics.force_shapes import RED, Picture, picture, spread

ops = bpy.ops.gaitrig
WALK, STAND = takes.walk(seconds=1.5), takes.stand(seconds=4, sway=0.0)


def state():
    """As drawing gets it: it asks, a timer works, and it asks again."""
    bpy.context.view_layer.update()
    if force_drawing.current_state(bpy.context).is_waiting:
        while weighing.refresh() is not None:
            pass
    return force_drawing.current_state(bpy.context)


def shapes():
    assert state().notice == ""
    return state().shapes


def weighed(folder, made=WALK, **options):
    owner = on_stage(folder, made.motion, **options)
    assert ops.analyze_weight() == {"FINISHED"}
    return owner


def leaning(owner, *spells):
    """Far forwards from the waist in these frames."""
    bone = owner.pose.bones["Spine"]
    for (path, _), curve in curves(owner).items():
        if path.startswith(bone.path_from_id()):
            curve.keyframe_points.clear()
    owner.animation_data.action.update_tag()
    for first, last in spells:
        for frame, push_m in ((first - 12, 0), (first, 0.9), (last, 0.9), (last + 12, 0)):
            bone.location = bone.bone.matrix_local.to_3x3().inverted() @ type(bone.location)((0, -push_m, 0))
            bone.keyframe_insert("location", frame=frame)


def knee_gap_m(owner, bone, frame=20):
    found, unit_m = shapes(), bpy.context.scene.unit_settings.scale_length
    drawn = found.joints_m[found.index(frame), list(found.loads.torques_n_m).index("left_knee")]
    return np.linalg.norm(drawn - heads(owner, [frame])[bone][0] * unit_m)


def test_a_standing_figure_is_borne_by_its_weight_under_its_centre(tmp_path):
    owner = weighed(tmp_path, STAND)
    body, sized_kg = owner.gaitrig_physique, shapes().loads.mass_kg
    body.from_size = False
    assert 55 < body.mass_kg == pytest.approx(sized_kg) and sized_kg < 85
    body.mass_kg, body.sex = 90, "FEMALE"
    found = shapes()
    _, (shafts, _), labels = found.reactions(30)
    assert sum(float(one.text.removesuffix(" N")) for one in labels) == pytest.approx(90 * GRAVITY_M_S2, rel=0.02)
    np.testing.assert_allclose(shafts[::2], found.loads.pressure_centres_m[30], atol=1e-6)
    np.testing.assert_allclose(found.zmp(30, marked=True)[0][0].mean(0)[:2], found.loads.centre_m[30, :2], atol=0.01)
    assert (found.verdict(30), found.off_count, body.version) == ("In balance", 0, 1)
    assert not ops.jump_off_balance.poll()
    ops.export_gait(filepath=str(tmp_path / "gait.json"))
    written = json.loads((tmp_path / "gait.json").read_text())["dynamics"]
    assert (written["mass_kg"], written["sex"]) == (90, "female")
    ops.export_gait(filepath=str(tmp_path / "forces.csv"), file_format="FORCES")
    row = list(csv.DictReader((tmp_path / "forces.csv").read_text().splitlines()))[30]
    assert float(row["left_reaction_z_n"]) == pytest.approx(found.loads.reactions_n[30, 0, 2], rel=1e-3)
    body.sex = "MALE"
    assert abs(shapes().loads.centre_m[30, 2] - found.loads.centre_m[30, 2]) > 0.001


def test_hands_that_bear_weight_get_arrows(tmp_path):
    weighed(tmp_path, hands.handstand())
    found, frame = shapes(), 15
    _, (shafts, _), labels = found.reactions(frame)
    assert sum(float(one.text.removesuffix(" N")) for one in labels) == pytest.approx(found.loads.weight_n, rel=0.05)
    wrists_m = [heads(bpy.context.object, [frame + 1])[f"{side}Hand"][0] for side in ("Left", "Right")]
    np.testing.assert_allclose(shafts[::2], wrists_m, atol=0.15)


@pytest.mark.parametrize(("onto", "knee"), [("OWN", "LeftLeg"), ("ANATOMICAL", "tibia.L")])
def test_it_follows_the_object_in_any_unit(tmp_path, scene, onto, knee):  # noqa: F811
    scene.unit_settings.scale_length = 0.01
    owner = on_stage(tmp_path, WALK.motion, onto=onto, frame_start=11)
    bpy.data.batch_remove(owner.children_recursive)
    scene.gaitrig_weight.show = True
    first = shapes()
    assert 0.85 < first.loads.centre_m[:, 2].mean() < 1.1
    owner.location, owner.rotation_euler.z = (300, -200, 50), 1.0
    assert knee_gap_m(owner, knee) < 1e-3
    np.testing.assert_allclose(shapes().floors_m, first.floors_m + 0.5, atol=0.02)
    owner.scale = [2 * one for one in owner.scale]
    assert knee_gap_m(owner, knee) < 1e-3
    assert shapes().loads.mass_kg == pytest.approx(8 * first.loads.mass_kg, rel=0.05)
    owner.scale.z *= 1.5
    assert "scale is uneven" in state().notice
    assert force_drawing.current_picture(state(), scene) is None


def test_a_keyed_object_stays_current_through_playback(tmp_path, scene):  # noqa: F811
    owner = weighed(tmp_path)
    for frame, x in ((1, 0.0), (45, 0.3)):
        owner.location.x = x
        owner.keyframe_insert("location", frame=frame)
    scene.frame_set(5)
    first = shapes()
    for frame in (-10, 1, 33, 500):
        scene.frame_set(frame)
        assert force_drawing.current_state(bpy.context).notice == ""
    assert knee_gap_m(owner, "LeftLeg", 40) < 1e-3 and shapes() is first


def test_an_ik_rig_waits_for_the_button_but_follows_its_mass_and_contacts(tmp_path, scene):  # noqa: F811
    owner, picked = with_ik()
    on_stage(tmp_path, WALK.motion)
    ops.pick_controls()
    for role, bone in picked.items():
        owner.gaitrig.controls[role].bone = bone
    ops.retarget()
    scene.gaitrig_weight.show = True
    assert (state().shapes, state().notice) == (None, "For this rig, press Analyse Dynamics")
    ops.analyze_weight()
    assert knee_gap_m(owner, "mixamorig:LeftLeg") < 1e-3
    owner.gaitrig_physique.mass_kg = 50
    assert shapes().loads.reactions_n[..., 2].sum(1).mean() == pytest.approx(50 * GRAVITY_M_S2, rel=0.05)
    row = max(owner.animation_data.action.gaitrig[0].contacts, key=lambda one: one.frame_end - one.frame_start)
    middle, side = (row.frame_start + row.frame_end) // 2 - 1, int(row.effector == "RIGHT_FOOT")
    assert shapes().loads.reactions_n[middle, side, 2] > 300
    row.mode = "SUPPRESSED"
    assert shapes().loads.reactions_n[middle, side, 2] == 0
    curves(owner)['pose.bones["Body"].location', 0].keyframe_points[9].co.y += 0.1
    assert state().notice == "Out of date: press Analyse Dynamics"


def test_off_balance_frames_are_marked_counted_and_visited(tmp_path, scene):  # noqa: F811
    owner = weighed(tmp_path, STAND, frame_start=101)
    bpy.ops.object.mode_set(mode="EDIT")
    owner.data.edit_bones["Spine"].use_connect = False
    bpy.ops.object.mode_set(mode="OBJECT")
    leaning(owner, (125, 135), (190, 200))
    found = shapes()
    off = set((101 + np.flatnonzero(found.loads.off_balance)).tolist())
    assert {130, 195} <= off and not {101, 162} & off and found.off_count == len(off)
    boxes = found.bands()[0][0].reshape(-1, 6, 3)[..., 0]
    assert {frame for frame in range(400) if ((boxes.min(1) < frame) & (frame < boxes.max(1))).any()} == off
    scene.frame_set(101)
    starts = []
    while ops.jump_off_balance() == {"FINISHED"}:
        starts.append(scene.frame_current)
    assert starts == sorted(frame for frame in off if frame - 1 not in off)
    ops.jump_off_balance(direction="PREVIOUS")
    assert scene.frame_current == starts[-2]

    scene.frame_set(130)
    marked = force_drawing.current_picture(state(), scene)
    assert marked is force_drawing.current_picture(state(), scene)
    assert marked.labels[0].text.startswith("Off balance by") and np.isclose(marked.thick[1][0, :3], RED).all()
    scene.gaitrig_weight.show_off_balance = False
    assert not any("Off" in one.text for one in force_drawing.current_picture(state(), scene).labels)


def test_every_frame_of_a_jump_can_be_drawn_from_its_own_neighbourhood(tmp_path):
    weighed(tmp_path, takes.jumps(seconds=2.5))
    found = shapes()
    assert {found.verdict(frame) for frame in range(found.span.count)} >= {"In balance", "No foot is down"}
    for frame in range(found.span.count):
        drawn = picture(found, frame, Picture.PARTS, 0.1)
        for points, colours in (drawn.fills, drawn.thin, drawn.thick):
            assert np.isfinite(points).all() and colours.shape == (len(points), 4)
            assert points.dtype == colours.dtype == np.float32
    nothing = picture(found, 5, (), 0.1)
    assert not (len(nothing.fills[0]) or len(nothing.thin[0]) or nothing.labels) and nothing.centre_m is None

    def endless(values):
        """Frame 5, more often than memory could hold."""
        return np.broadcast_to(values[5], (10**12, *values.shape[1:]))

    def stretched(whole, *left_out):
        own = {one.name: getattr(whole, one.name) for one in fields(whole) if one.name not in left_out}
        return replace(whole, **{name: endless(one) for name, one in own.items() if isinstance(one, np.ndarray)})

    long = replace(stretched(found, "spells"), loads=stretched(found.loads), span=replace(found.span, count=10**12))
    assert len(picture(long, 10**9, Picture.PARTS, 0.1).thin[0]) == len(picture(found, 5, Picture.PARTS, 0.1).thin[0])


def test_arcs_turn_about_their_axes_and_labels_do_not_overlap():
    random = np.random.default_rng(0)
    axes, sweeps = np.vstack([random.normal(size=(20, 3)), [(0, 0, 1), (0, 0, -1)]]), random.uniform(0.5, 5.5, 22)
    (cones, _), (lines, _) = force_shapes.arcs(np.zeros_like(axes), axes, sweeps, 1.0, np.ones_like(axes))
    lines, tips = lines.reshape(22, -1, 2, 3), cones.reshape(22, -1, 3)[:, 0]
    assert ((np.cross(lines[:, 0, 0], tips) * axes).sum(1) > 0).all()
    turned = np.cross(lines[:, :, 1], lines[:, :, 0]).sum(1)
    np.testing.assert_allclose(turned, axes * (sweeps / np.linalg.norm(axes, axis=1))[:, None], atol=0.08)
    places = np.array(spread([(x, y, 40) for x, y in random.uniform(0, 60, (12, 2))], 15))
    apart = (np.abs(places[:, None] - places) >= (40, 14.999)).any(-1)
    assert (apart | np.eye(12, dtype=bool)).all()


def test_it_survives_undo_loading_deleting_and_disabling(tmp_path):
    owner = weighed(tmp_path)
    owner.gaitrig_physique.mass_kg = 61
    bpy.ops.ed.undo_push()
    owner.gaitrig_physique.mass_kg = 99
    bpy.ops.ed.undo_push()
    assert shapes().loads.mass_kg == pytest.approx(99)
    bpy.ops.ed.undo()
    assert shapes().loads.mass_kg == pytest.approx(61)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    assert shapes().loads.mass_kg == pytest.approx(61)
    bpy.context.object.gaitrig_physique.sex = "MALE"
    assert force_drawing.current_state(bpy.context).is_waiting
    bpy.data.objects.remove(bpy.context.object)
    bpy.context.view_layer.update()
    assert weighing.refresh() is None and force_drawing.current_state(bpy.context) is None
    gaitrig.unregister()
    assert not bpy.app.timers.is_registered(weighing.refresh)
    assert not hasattr(bpy.types.Object, "gaitrig_physique")


def test_what_is_no_biped_is_refused_once(scene):  # noqa: F811
    bpy.ops.object.armature_add()
    bpy.context.object.pose.bones[0].keyframe_insert("location", frame=1)
    bpy.context.object.pose.bones[0].keyframe_insert("location", frame=9)
    with pytest.raises(RuntimeError, match="Armature"):
        ops.analyze_weight()
    assert not scene.gaitrig_weight.show
    scene.gaitrig_weight.show = True
    assert "Armature" in state().notice and not state().is_waiting
