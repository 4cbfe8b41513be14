"""A result is replaced only if it is this armature's, from this source, and untouched. Bones may be renamed."""

import shutil

import numpy as np
import pytest
from every_job import SAMPLES, classes
from handiwork import COPIES, TOUCHES, choose, exists, rename_bones, reopen, shown
from stage import bpy, compat, curves, imported, scene  # noqa: F401

from gaitrig.scene.animation import keys
from gaitrig.scene.figure.rig import figure_of, redesign
from gaitrig.scene.targets import find_additive

ops = bpy.ops.gaitrig


@pytest.fixture
def take(scene):  # noqa: F811
    scene.render.fps = 20
    return imported(SAMPLES / "walk.bvh")


def playing(owner):
    return owner.animation_data.action or find_additive(owner).correction


def bare(name):
    owner = imported(SAMPLES / "walk.bvh")
    bpy.data.actions.remove(owner.animation_data.action)
    owner.name = name
    return owner


def retarget(source="walk"):
    ops.retarget(source=source, target=(bpy.data.objects.get("Hero") or bare("Hero")).name)


def decompose():
    if "gaitrig_figure" in bpy.context.object.data:
        ops.decompose_again()
    else:
        imported(SAMPLES / "walk.bvh", onto="ANATOMICAL")


JOBS = {
    "fix": lambda: ops.fix_feet(),
    "fix, reduced as it is baked": lambda: ops.fix_feet(reduce_keys=True, tolerance_mm=20),
    "layer": lambda: ops.fix_feet(output="LAYER"),
    "retarget": retarget,
    "warp": lambda: ops.warp(),
    "reduce": lambda: ops.reduce_keys(tolerance_mm=20),
    "decompose": decompose,
}


@pytest.mark.parametrize("job", JOBS)
def test_every_job_replaces_its_untouched_result_and_keeps_a_touched_one(take, job, tmp_path):
    JOBS[job]()
    bpy.context.object.name = name = "Hero" if job == "retarget" else "Renamed"
    for curve in compat.curves(made := playing(bpy.context.object), compat.slots(made)[0][0]):  # looking is no touch
        curve.select = curve.keyframe_points[0].select_control_point = not curve.select
    assert made.gaitrig_warp.speed == 1
    reopen(tmp_path)
    names, old = bpy.data.actions.keys(), playing(choose(name)).session_uid
    JOBS[job]()
    assert bpy.data.actions.keys() == names and not exists(old)
    playing(choose(name)).pose_markers.new("Hit")
    JOBS[job]()
    reopen(tmp_path)
    assert [one != playing(choose(name)) for one in bpy.data.actions if one.pose_markers] == [True]


def test_any_touch_makes_a_fix_the_user_s(take):
    ops.fix_feet()
    for name, touch in TOUCHES.items():
        untouched = playing(take).session_uid
        ops.fix_feet()
        assert not exists(untouched)
        touched = playing(take).session_uid
        touch(playing(take))
        ops.fix_feet()
        assert exists(touched) and exists(touched).use_fake_user, name


def test_contacts_that_are_edited_on_a_warp_keep_it(take):
    ops.warp()
    ops.add_contact(frame_start=3, frame_end=6)
    edited = playing(take).session_uid
    ops.warp()
    assert exists(edited)


@pytest.mark.parametrize("show", ["BEFORE", "AFTER"])
@pytest.mark.parametrize("copy", COPIES)
def test_a_copy_has_the_fix_too_and_then_each_goes_its_own_way(take, copy, show, tmp_path):
    before = shown(take)
    ops.fix_feet()
    after = shown(take)
    ops.compare(show=show)
    twin = choose(COPIES[copy](take, tmp_path).name)
    ops.compare(show="AFTER")
    assert shown(twin) == after
    ops.fix_feet(strength=0.3)
    weak = shown(twin)
    rename_bones(twin)
    for owner, own in ((take, after), (twin, weak)):
        choose(owner.name)
        for side, pose in (("BEFORE", before), ("AFTER", own)):
            ops.compare(show=side)
            assert shown(owner) == pose
    choose(take.name)
    ops.fix_feet(strength=0.6)
    choose(twin.name)
    assert shown(twin) == weak != after


def test_a_warp_belongs_to_its_armature(take):
    other, source = bare("Other"), playing(take)
    compat.assign(other, source, compat.slot_of(take.animation_data))
    choose("walk")
    ops.warp()
    own = playing(take).session_uid
    compat.assign(take, source, 0)
    choose("Other")
    ops.warp()
    compat.assign(choose("walk"), exists(own), 0)
    ops.warp()
    assert playing(take).gaitrig_warp.source == source and not exists(own)


def test_a_retargeting_belongs_to_its_source_and_its_character(take, tmp_path):
    retarget()
    first = playing(hero := bpy.context.object).session_uid
    ops.add_contact(frame_start=3, frame_end=6)
    bpy.data.batch_remove([playing(take), take])
    source = imported(shutil.copy(SAMPLES / "walk.bvh", tmp_path))
    retarget()
    assert exists(first) and not any(row.origin == "USER" for row in playing(hero).gaitrig[0].contacts)
    second = playing(hero).session_uid
    source.name = playing(source).name = "Renamed"
    retarget("Renamed")
    assert not exists(second)
    third = playing(hero).session_uid
    retarget(COPIES["linked duplicate"](source, tmp_path).name)
    assert exists(third)
    compat.assign(other := bare("Other"), exists(third), 0)
    ops.retarget(source="Renamed", target=other.name)
    assert exists(third)


def test_a_result_keeps_neither_its_armature_nor_its_source_in_the_file(take):
    retarget()
    capture = playing(take)
    bpy.data.objects.remove(take)
    assert capture.users == capture.use_fake_user and bpy.data.objects["Hero"].users == 1


def test_a_library_override_keeps_its_fix(take, tmp_path):
    bpy.data.libraries.write(path := str(tmp_path / "hero.blend"), {bare("Hero")})
    bpy.data.objects.remove(bpy.data.objects["Hero"])
    with bpy.data.libraries.load(path, link=True) as (_, linked):
        linked.objects = ["Hero"]
    bpy.context.scene.collection.objects.link(hero := linked.objects[0].override_create(remap_local_usages=True))
    hero.override_library.is_system_override = False
    ops.retarget(source="walk", target="Hero")
    ops.fix_feet()
    ops.compare(show="BEFORE")
    reopen(tmp_path)
    hero, names = choose("Hero"), bpy.data.actions.keys()
    ops.compare(show="AFTER")
    ops.fix_feet()
    assert playing(hero).name == "walk on Hero fixed" and bpy.data.actions.keys() == names


def test_a_layer_is_fixed_again_in_its_tracks_as_the_user_has_set_them(take):
    def layout():
        names = ("name", "frame_start", "frame_end", "repeat", "blend_in", "extrapolation", "use_animated_influence")
        return [(one.name, one.lock, [[getattr(it, name) for name in names] for it in one.strips]) for one in tracks]

    original = playing(take)
    ops.fix_feet(output="LAYER")
    under, over = tracks = take.animation_data.nla_tracks
    for track in (under, over):
        track.strips[0].frame_start_ui, track.strips[0].repeat = 40, 2
    over.name, over.strips[0].blend_in, over.strips[0].use_animated_influence = "Feet", 5, True
    over.strips[0].influence = 1
    over.strips[0].keyframe_insert("influence", frame=40)
    face, slot = compat.new_action("Face", take)
    compat.new_curve(face, slot, '["smile"]', 0, "Face").keyframe_points.insert(1, 1)
    for below in (over, under):
        compat.add_strip(tracks.new(prev=below), face, slot)
    laid, before = layout(), shown(take, (60, 80))
    ops.fix_feet(output="LAYER", strength=0.5)
    assert layout() == laid and shown(take, (60, 80)) != before and find_additive(take).original == original
    ops.fix_feet()
    assert layout() == laid and [one.mute for one in tracks] == [True, False, True, False]


def test_a_layer_grows_with_its_original(take):
    ops.fix_feet(output="LAYER")
    original = find_additive(take).original
    for curve in compat.curves(original, compat.slots(original)[0][0]):
        curve.keyframe_points.insert(60, curve.evaluate(60))
    ops.fix_feet(output="LAYER")
    assert [one.strips[0].frame_end for one in take.animation_data.nla_tracks] == [60, 60]
    ops.fix_feet()
    assert not take.animation_data.nla_tracks and len(bpy.data.actions) == 2


def test_a_layer_with_nothing_to_correct_costs_the_strips_nothing(take):
    before = shown(take)
    ops.fix_feet(output="LAYER")
    after = shown(take)
    for strength, pose in ((0, before), (1, after)):
        ops.fix_feet(output="LAYER", strength=strength)
        assert shown(take) == pose and [one.strips[0].frame_end for one in take.animation_data.nla_tracks] == [53, 53]


def test_the_layer_of_another_action_stays(take):
    ops.fix_feet(output="LAYER")
    first = playing(take).session_uid
    compat.assign(take, find_additive(take).original.copy(), 0)
    ops.fix_feet(output="LAYER")
    assert exists(first) and len(take.animation_data.nla_tracks) == 4


def swap_sides(owner):
    left, right = owner.data.bones["LeftLeg"], owner.data.bones["RightLeg"]
    left.name, right.name, left.name = "Spare", "LeftLeg", "RightLeg"


def rename_and_add(owner):
    bpy.ops.object.mode_set(mode="EDIT")
    bones = owner.data.edit_bones
    for bone in bones[:]:
        bone.name = f'"{bone.name}\\'
    bones.new("Prop").tail = 0, 0, 1
    bpy.ops.object.mode_set(mode="OBJECT")


@pytest.mark.parametrize("output", ["ACTION", "LAYER"])
@pytest.mark.parametrize("show", ["BEFORE", "AFTER"])
@pytest.mark.parametrize("rename", [rename_bones, swap_sides, rename_and_add])
def test_renamed_bones_break_neither_side(take, rename, show, output, tmp_path):
    count, before = len(take.pose.bones), shown(take)
    ops.fix_feet(output=output, root="BONE")
    after = shown(take)
    ops.compare(show=show)
    rename(take)
    reopen(tmp_path)
    take = choose("walk")
    for side, pose in (("BEFORE", before), ("AFTER", after), ("BEFORE", before)):
        ops.compare(show=side)
        assert shown(take, bones=count) == pose
    if rename is rename_bones:
        ops.fix_feet(output=output, root="BONE")
        assert shown(take) == after and len(bpy.data.actions) == 2


def test_bones_that_are_renamed_to_suit_another_s_action_leave_it_alone(take):
    rename_bones(other := imported(SAMPLES / "walk.bvh"))
    before, action = shown(other), playing(other)
    choose("walk")
    ops.fix_feet()
    rename_bones(take)
    compat.assign(take, action, 0)
    ops.detect_contacts()
    assert shown(other) == shown(take) == before and playing(take) == action


@pytest.mark.parametrize("longer", [0, 30])
@pytest.mark.parametrize("touch", ["key", "interpolation"])
def test_work_on_the_blend_s_preview_outlasts_the_sliders_and_stop(take, scene, touch, longer):  # noqa: F811
    own = playing(take)
    ops.add_clip()
    ops.add_clip(action=own.name)
    ops.start_blend()
    TOUCHES[touch](preview := playing(take))
    key = [*curves(take).values()][1].keyframe_points[-1]
    name = "interpolation" if touch == "interpolation" else "co"
    edited = str(getattr(key, name))
    scene.frame_end += longer
    scene.gaitrig_edit.clips[0].weight = 10
    assert str(getattr([*curves(take).values()][1].keyframe_points[-1], name)) == edited
    ops.stop_blend()
    assert playing(take) == own and preview.use_fake_user


def test_a_renamed_armature_keeps_its_footfalls(take, scene):  # noqa: F811
    ops.analyze_gait()
    ops.mark_footfalls()
    take.name, count = "Renamed", len(scene.timeline_markers)
    imported(SAMPLES / "walk.bvh")
    ops.analyze_gait()
    ops.mark_footfalls(marker_name="Other")
    choose("Renamed")
    assert len(scene.timeline_markers) == 2 * count > 0
    ops.clear_footfalls()
    assert {one.name for one in scene.timeline_markers} == {"Other L", "Other R"}


def test_a_figure_s_parts_with_work_on_them_outlast_a_change_of_body():
    ops.add_figure()
    owner = bpy.context.object
    modified, noted, painted, creased = parts = owner.children[:4]
    modified.modifiers.new("Mine", "TRIANGULATE")
    noted["cost"], painted.data.materials[0] = 3, bpy.data.materials.new("Brass")
    creased.data.attributes.new("crease_edge", "FLOAT", "EDGE")
    ops.edit_figure(body="NONE")
    assert owner.children == parts


@pytest.mark.parametrize("mode", ["EDIT", "CURVE", "SCULPT", "VERTEX_PAINT", "WEIGHT_PAINT", "TEXTURE_PAINT"])
def test_nothing_that_undo_would_miss_starts(take, mode):
    ops.fix_feet()
    ops.add_clip()
    (bpy.ops.curve.primitive_bezier_curve_add if mode == "CURVE" else bpy.ops.mesh.primitive_cube_add)()
    take.select_set(True)
    writers = [getattr(ops, name) for name, cls in classes().items() if "UNDO" in getattr(cls, "bl_options", ())]
    assert sum(one.poll() for one in writers) > 20
    bpy.ops.object.mode_set(mode="EDIT" if mode == "CURVE" else mode)
    assert not [one for one in writers if one.poll()] and ops.export_bvh.poll()
    with pytest.raises(RuntimeError, match=r"Leave Edit Mode|Object Mode"):
        ops.loop()


def test_a_figure_s_bones_may_be_renamed_too(take):
    figure = imported(SAMPLES / "walk.bvh", onto="ANATOMICAL")
    before = shown(figure)
    ops.fix_feet(root="IN_PLACE")
    after = shown(figure)
    rename_bones(figure)
    for side, pose in (("BEFORE", before), ("AFTER", after)):
        ops.compare(show=side)
        assert shown(figure) == pose


def test_a_shared_layer_follows_renamed_bones_in_tweak_mode(take, tmp_path):
    ops.fix_feet(output="LAYER")
    twin, after, data = COPIES["script"](take, tmp_path), shown(take), take.animation_data
    data.nla_tracks.active = data.nla_tracks[1]
    data.nla_tracks[1].strips[0].select = data.use_tweak_mode = True
    assert data.action
    rename_bones(take)
    ops.add_clip()
    assert data.use_tweak_mode
    data.use_tweak_mode = False
    assert shown(take) == shown(twin) == after


@pytest.mark.skipif(bpy.app.version < (4, 4), reason="actions have slots from Blender 4.4")
@pytest.mark.parametrize("show", ["BEFORE", "AFTER"])
def test_two_slots_of_one_action_have_their_own_fixes_and_bone_names(take, show):
    action, other = playing(take), imported(SAMPLES / "walk.bvh")
    slot = action.slots.new("OBJECT", "Other")
    action.layers[0].strips[0].channelbags.new(slot)
    for (path, index), curve in curves(other).items():
        keys.fill(compat.new_curve(action, slot.handle, path, index, curve.group.name), *keys.read(curve).T)
    compat.assign(other, action, slot.handle)
    before, afters = shown(take), {}
    for owner, strength in ((other, 0.5), (take, 1)):
        choose(owner.name)
        ops.fix_feet(strength=strength)
        afters[owner] = shown(owner)
        ops.compare(show=show)
    rename_bones(take)
    for owner, after in afters.items():
        choose(owner.name)
        for side, pose in (("BEFORE", before), ("AFTER", after)):
            ops.compare(show=side)
            assert shown(owner) == pose


def test_an_edited_bone_map_follows_renamed_bones(take):
    ops.find_bones(source=take.name)
    take.gaitrig.roles["head"].bone = "Head"
    rename_bones(take)
    assert ops.fix_feet() == {"FINISHED"}
    assert take.gaitrig.is_edited and take.gaitrig.roles["head"].bone == "rig:Head"


def test_long_curves_are_read_as_blender_gives_them(take):
    curve = next(iter(curves(take).values()))
    points, random = curve.keyframe_points, np.random.default_rng(1)
    points.add(600)
    for name in keys.FIELDS:
        given = keys.read(curve, name)
        given[:] = random.integers(3, size=given.shape) if given.dtype == np.uint8 else random.random(given.shape)
        points.foreach_set(name, given.ravel())
        assert np.array_equal(keys.read(curve, name), given), name


def test_a_rebuilt_figure_keeps_the_keys_of_renamed_bones(scene):  # noqa: F811
    owner = imported(SAMPLES / "walk.bvh", onto="ANATOMICAL")
    names, before = owner.data.bones.keys(), shown(owner)
    ops.fix_feet(strength=0.5)
    rename_bones(owner)
    ops.compare(show="AFTER")
    redesign(bpy.context, owner, figure_of(owner).design)
    ops.compare(show="BEFORE")
    assert owner.data.bones.keys() == names and shown(owner) == before
