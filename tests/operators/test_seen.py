"""After baking, what Blender shows is compared with what was computed."""

import characters
import numpy as np
import pytest
import rigs
import takes
from characters import played, slide_mm
from stage import bpy, frames, on_stage, scene  # noqa: F401

from gaitrig.core.formats.bvh import write_bvh
from gaitrig.core.maths.progress import finish
from gaitrig.panels.start import next_step
from gaitrig.scene.armature.subject import Subject
from gaitrig.scene.files.captures import retarget_folder
from gaitrig.scene.fix.feet import fix
from gaitrig.scene.retarget.onto_character import retarget
from gaitrig.scene.stored import setups

ops = bpy.ops.gaitrig
WALK = takes.walk(seconds=2)


class Defaults:
    """The panel's options, as an operator has them."""

    ground_mesh = ""

    def __getattr__(self, name):
        return getattr(bpy.context.scene.gaitrig, name)


@pytest.fixture
def source(tmp_path):
    return on_stage(tmp_path, WALK.motion)


@pytest.fixture
def hero():
    return characters.build()


def faults(source, owner):
    """The rig's faults in the stored report. Each is a warning as well."""
    warnings = finish(retarget(bpy.context, source, owner, Defaults())).warnings
    texts = [one["text"] for one in Subject.of(owner).report["problems"] if one["kind"] == "rig"]
    assert {text.lower() for text in texts} <= {text.lower() for text in warnings}
    return texts


def posed(hero, name):
    return hero.owner.pose.bones[f"mixamorig:{name}"]


def empty(place=(0, 0, 0)):
    bpy.context.scene.collection.objects.link(one := bpy.data.objects.new("Empty", None))
    one.location = place
    return one


def give_skin_to_copy(hero, name, parent):
    """The bone's skin goes to a new bone in the same place."""
    bpy.context.view_layer.objects.active = hero.owner
    bpy.ops.object.mode_set(mode="EDIT")
    bones = hero.owner.data.edit_bones
    copy, own = bones.new(f"Skin{name}"), bones[f"mixamorig:{name}"]
    copy.head, copy.tail, copy.parent = own.head, own.tail, parent and bones[parent]
    bpy.ops.object.mode_set(mode="OBJECT")
    hero.skin.vertex_groups[f"mixamorig:{name}"].name = f"Skin{name}"


@pytest.mark.parametrize(
    ("family", "proportions", "as_fbx"),
    [("mixamo", rigs.ADULT, True), ("unreal5", rigs.BRUTE, False), ("mmd", rigs.CHILD, False)],
)
def test_a_right_result_raises_no_alarm(source, family, proportions, as_fbx):
    owner = characters.build(family, proportions, "A", roll=1, as_fbx=as_fbx).owner
    owner.location, owner.rotation_euler.z = (1, 2, 0), 0.7
    assert faults(source, owner) == []


def test_nor_does_the_figure(source):
    ops.add_figure()
    assert faults(source, bpy.context.object) == []


def test_nor_a_limit_that_never_acts_or_a_parent_that_travels(source, hero):
    limit = posed(hero, "LeftLeg").constraints.new("LIMIT_ROTATION")
    limit.owner_space, limit.use_limit_x, limit.min_x, limit.max_x = "LOCAL", True, -3, 3
    hero.owner.parent = ship = empty()
    for frame in (1, 60):
        ship.location.x = frame / 10
        ship.keyframe_insert("location", frame=frame)
    assert faults(source, hero.owner) == []


def test_a_look_at_is_named_and_its_harmless_neighbour_is_not(source, hero):
    posed(hero, "Head").constraints.new("LIMIT_SCALE")
    posed(hero, "Head").constraints.new("DAMPED_TRACK").target = empty((3, 0, 1))
    (text,) = faults(source, hero.owner)
    assert (
        text.startswith('constraint "Damped Track" on bone "mixamorig:Head" overrides the head, by')
        and "Disable" in text
    )
    assert "Compare lists" in next_step(bpy.context)


def test_a_look_at_is_warned_of_once(source, hero):
    posed(hero, "Head").constraints.new("DAMPED_TRACK").target = empty((3, 0, 1))
    outcome = finish(retarget(bpy.context, source, hero.owner, bpy.context.scene.gaitrig))
    assert sum("Damped Track" in one for one in outcome.warnings) == 1


def test_each_of_two_causes_is_named_with_its_own_part(source, hero):
    posed(hero, "Head").constraints.new("DAMPED_TRACK").target = empty((3, 0, 1))
    for curve in posed(hero, "LeftArm").driver_add("rotation_quaternion"):
        curve.driver.expression = "1.0"
    head, arm = faults(source, hero.owner)
    assert "Damped Track" in head and "overrides the head," in head
    assert 'driver on "rotation_quaternion" of bone "mixamorig:LeftArm" overrides the left arm ' in arm


def test_the_figures_are_those_of_what_is_seen(source, hero):
    assert faults(source, hero.owner) == [] and Subject.of(hero.owner).report["after"]["worst_slide_mm"] < 2
    hero.owner.driver_add("location", 0).driver.expression = "frame / 200"
    (text,) = faults(source, hero.owner)
    assert "the driver on the object" in text
    report, seen_mm = Subject.of(hero.owner).report, slide_mm(hero, played(hero.skin, frames(hero.owner)), WALK)
    assert seen_mm > 50 and report["after"]["worst_slide_mm"] == pytest.approx(seen_mm, rel=0.3)
    assert any("slides" in one["text"] for one in report["problems"])


def test_a_strip_that_lifts_the_object_is_named(source, hero):
    hero.owner.delta_location.z = 0.3
    hero.owner.keyframe_insert("delta_location", frame=40)
    hero.owner.delta_location.z = 0
    hero.owner.keyframe_insert("delta_location", frame=1)
    data = hero.owner.animation_data
    data.nla_tracks.new().strips.new("Lift", 1, data.action).name = "Lift"
    data.action = None
    (text,) = faults(source, hero.owner)
    assert text.startswith('NLA strip "Lift" overrides the hips')


def test_a_foot_that_stays_behind_is_named_and_no_slide_is_claimed(source, hero):
    ops.find_bones(source=source.name, target=hero.owner.name)
    hero.owner.gaitrig.is_edited = True  # the map keeps the bones that lose their skin
    give_skin_to_copy(hero, "LeftFoot", None)
    give_skin_to_copy(hero, "LeftToeBase", "SkinLeftFoot")
    assert faults(source, hero.owner) == [] and Subject.of(hero.owner).report["slides_measured"]
    for name in ("SkinLeftFoot", "SkinLeftToeBase"):
        pin = hero.owner.pose.bones[name].constraints.new("COPY_LOCATION")
        pin.target = empty(hero.owner.data.bones[name].head_local)
    texts = faults(source, hero.owner)
    assert texts and all("is left behind by the left leg" in text for text in texts)
    assert any('constraint "Copy Location" on bone "SkinLeftFoot"' in text for text in texts)
    assert not Subject.of(hero.owner).report["slides_measured"]


def test_arms_that_the_map_leaves_out_are_named(source, hero):
    ops.find_bones(source=source.name, target=hero.owner.name)
    for row in hero.owner.gaitrig.roles:
        if row.name.startswith("left") and not row.name.endswith(("hip", "knee", "ankle", "ball", "tip")):
            row.bone = ""
    (text,) = faults(source, hero.owner)
    assert text.startswith("no left arm was found") and setups.WHERE in text


def test_the_scene_is_left_as_it_was(source, hero, scene):  # noqa: F811
    posed(hero, "Head").constraints.new("DAMPED_TRACK").target = prop = empty((3, 0, 1))
    prop.keyframe_insert("scale", frame=1)
    scene.frame_set(7, subframe=0.5)
    prop.scale.x = 2  # not keyed, so a change of frame would undo it
    blocks = len(bpy.data.objects), len(bpy.data.scenes)
    assert faults(source, hero.owner)
    assert (scene.frame_current_final, prop.scale.x) == (7.5, 2)
    assert (len(bpy.data.objects), len(bpy.data.scenes)) == blocks
    assert not posed(hero, "Head").constraints[0].mute


def test_a_folder_names_the_file_and_the_cause(tmp_path, hero):
    write_bvh(tmp_path / "walk.bvh", WALK.motion)
    posed(hero, "Head").constraints.new("DAMPED_TRACK").target = empty((3, 0, 1))
    warnings = finish(retarget_folder(bpy.context, tmp_path, hero.owner, Defaults(), {})).warnings
    assert any(one.startswith('walk.bvh: Constraint "Damped Track"') for one in warnings)


def test_fix_feet_reports_a_weakened_layer_as_it_is_seen(tmp_path):
    owner = on_stage(tmp_path, takes.drifting(WALK.motion))
    bpy.context.scene.gaitrig.output = "LAYER"
    assert finish(fix(bpy.context, owner, Defaults())).warnings == ()
    whole = Subject.of(owner).report
    strip = Subject.of(owner).layer.tracks[1].strips[0]
    strip.use_animated_influence, strip.influence = True, 0.5
    strip.keyframe_insert("influence", frame=1)
    warnings = finish(fix(bpy.context, owner, Defaults())).warnings
    half = Subject.of(owner).report["after"]["slide_mm"]
    assert whole["after"]["slide_mm"] < 2 and np.isclose(half, whole["before"]["slide_mm"] / 2, rtol=0.4)
    assert warnings
