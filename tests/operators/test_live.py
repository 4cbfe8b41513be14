"""A result follows a contact, Strength and the bone map, and is what the button would have made."""

import hashlib
import json
import threading
import time

import characters
import numpy as np
import pytest
import stage
import takes
from control_rigs import opened, with_ik
from stage import bpy, gap_mm, heads, keys, on_stage, scene  # noqa: F401
from takes import impossible

from gaitrig.core.character import Character
from gaitrig.core.correct import amending
from gaitrig.core.correct.settings import Settings
from gaitrig.core.pipeline import retarget
from gaitrig.scene.armature.subject import Subject
from gaitrig.scene.fix import recall, rewriting
from gaitrig.scene.live import following
from gaitrig.scene.targets import write_action

ops = bpy.ops.gaitrig
LONG_S = 21


def walker(folder, seconds=3):
    return on_stage(folder, takes.drifting(takes.walk(seconds=seconds, turn_deg_s=7).motion))


def choose(owner, share=0.5):
    """The fields of a whole contact so far through the take."""
    record = Subject.of(owner).record
    feet = [at for at, row in enumerate(record.contacts) if row.effector.endswith("FOOT") and row.mode == "PLANT"]
    record.active_contact = feet[1:-1][int(share * (len(feet) - 2))]
    return bpy.context.scene.gaitrig_contact


def in_sidebar():
    window = bpy.context.window_manager.windows[0]
    return bpy.context.temp_override(
        window=window, area=next(one for one in window.screen.areas if one.type == "VIEW_3D")
    )


def seen(owner):
    return heads(owner, stage.frames(owner)[::3])


def afresh(owner, job, **options):
    recall.forget()
    rewriting.forget()
    job(**options)
    return seen(owner)


def retargeted(folder, seconds=3):
    source = walker(folder, seconds)
    owner = characters.build("mixamo").owner
    ops.retarget(source=source.name, target=owner.name, offset=(1, 0, 0))
    return source, owner


def on_controls(folder):
    owner, _ = with_ik("direct", roll=2)
    target = opened(owner)
    character = Character(parts=target.parts, root=target.root)
    motion = retarget(takes.walk(seconds=4).motion, target.motion, Settings(), character=character).motion
    motion.translations_m[target.parts.pelvis][:] += np.outer(np.sin(np.arange(motion.frames) / 5), (0.02, 0.02, 0))
    write_action(target, motion, "Keyed", 1)
    bpy.context.view_layer.objects.active = owner
    return owner


@pytest.mark.parametrize(
    ("make", "options"),
    [
        (walker, {"keep_path": True}),
        (walker, {"output": "LAYER"}),
        (lambda folder: walker(folder, LONG_S), {}),
        (lambda folder: walker(folder, LONG_S), {"root": "BONE"}),
        (lambda folder: retargeted(folder, LONG_S)[1], {}),
        (on_controls, {}),
    ],
    ids=["short", "layer", "long", "root bone", "retargeted", "IK"],
)
def test_a_fix_follows_its_contacts_and_equals_a_full_one(tmp_path, make, options, monkeypatch):
    monkeypatch.setattr(following, "PATIENCE_S", np.inf)
    if make is on_controls:  # whose every frame must be played, so a short take stands for a long one
        monkeypatch.setattr(amending, "LONG_S", 2)
    owner, random = make(tmp_path), np.random.default_rng(len(options))
    span = stage.frames(owner)[::3]
    ops.fix_feet(**options)
    first, count = heads(owner, span), len(bpy.data.actions)
    choose(owner, random.random()).frame_end -= 5
    fields, drag = choose(owner, random.random()), following.Drag()
    for move_m in random.uniform(0.03, 0.08, (2, 2)):
        record = Subject.of(owner).record
        record.contacts[record.active_contact].move_m = move_m
        drag.step(bpy.context, owner)
    dragged = heads(owner, span)
    assert np.allclose(fields.move_m, move_m) and not following.note(owner)
    following.follow(bpy.context, owner, "contact")
    live, report = heads(owner, span), Subject.of(owner).report
    assert gap_mm(dragged, live) < 0.01 and gap_mm(live, first) > 20 and len(bpy.data.actions) == count
    recall.forget()
    rewriting.forget()
    ops.fix_feet(**options)
    assert gap_mm(live, heads(owner, span)) < 0.5 and len(bpy.data.actions) == count
    assert report["after"] == pytest.approx(Subject.of(owner).report["after"], abs=0.1)


def test_only_the_stretch_is_solved_and_written(tmp_path, monkeypatch):
    owner, counts = walker(tmp_path, LONG_S), []
    ops.fix_feet()
    action, before, plant_steps = owner.animation_data.action, keys(owner), amending.plant_steps
    monkeypatch.setattr("gaitrig.core.pipeline.plant_steps", None)
    monkeypatch.setattr(amending, "plant_steps", lambda *both: counts.append(both[0].frames) or plant_steps(*both))
    (fields := choose(owner)).frame_end -= 5
    changed = [new[0] for name, own in keys(owner).items() for old, new in zip(before[name], own) if old != new]
    assert owner.animation_data.action == action and max(counts) < 15 * 30
    assert fields.frame_start - 4 * 30 < min(changed) < max(changed) < fields.frame_end + 4 * 30


@pytest.mark.parametrize("change", ["key of the original", "its marker", "a strip plays the fix"])
def test_a_long_fix_is_not_written_over_when_more_has_changed(tmp_path, change):
    owner = walker(tmp_path, LONG_S)
    owner["mood"] = 0.0
    owner.keyframe_insert('["mood"]', frame=5)
    mood = stage.curves(owner)['["mood"]', 0]
    ops.fix_feet()
    subject, before = Subject.of(owner), keys(owner)
    if change == "key of the original":
        mood.keyframe_points[0].co[1] = 3
    elif change == "its marker":
        subject.original.pose_markers.new("Here")
    else:
        (other := owner.copy()).animation_data.action = subject.fixed
    choose(owner).frame_end -= 5
    assert keys(owner) != before
    assert keys(owner)['["mood"]', 0][0][1] == mood.keyframe_points[0].co[1]
    assert len(owner.animation_data.action.pose_markers) == len(subject.original.pose_markers)
    assert change != "a strip plays the fix" or keys(other) == before


@pytest.mark.parametrize("seconds", [3, LONG_S])
def test_a_result_that_the_user_has_changed_stays(tmp_path, seconds):
    owner = walker(tmp_path, seconds)
    ops.fix_feet()
    next(iter(stage.curves(owner).values())).keyframe_points[0].co[1] += 0.1
    action, before = owner.animation_data.action, keys(owner)
    choose(owner).frame_end -= 5
    with in_sidebar():
        bpy.context.scene.gaitrig.strength = 0.5
    assert keys(owner) == before and "Press Fix Feet for a new one" in following.note(owner)
    ops.fix_feet()
    assert owner.animation_data.action != action and not following.note(owner)
    owner.animation_data.action = action
    assert keys(owner) == before


def test_strength_follows_in_the_sidebar_alone_and_keeps_the_other_options(tmp_path, scene):  # noqa: F811
    owner = walker(tmp_path)
    ops.fix_feet(root="IN_PLACE")
    whole = seen(owner)
    scene.gaitrig.strength = 0.2
    scene.gaitrig.live = False
    with in_sidebar():
        scene.gaitrig.strength = 0.3
        assert gap_mm(seen(owner), whole) == 0
        scene.gaitrig.live = True
        scene.gaitrig.strength = 0.5
    half = seen(owner)
    assert gap_mm(half, whole) > 2 and gap_mm(half, afresh(owner, ops.fix_feet, root="IN_PLACE", strength=0.5)) < 0.5


def test_adding_and_deleting_a_contact_follow(tmp_path):
    owner = walker(tmp_path)
    ops.fix_feet()
    first, fields = seen(owner), choose(owner)
    place = {"effector": fields.effector, "frame_start": fields.frame_start, "frame_end": fields.frame_end}
    with in_sidebar():
        ops.delete_contact()
        assert gap_mm(seen(owner), first) > 5 and fields.mode == "SUPPRESSED"
        ops.delete_contact()
        assert gap_mm(seen(owner), first) < 0.5
        ops.add_contact(**place | {"frame_end": place["frame_end"] + 4})
    assert gap_mm(seen(owner), first) > 5 and fields.frame_end == place["frame_end"] + 4


def test_a_character_follows_its_own_contacts_and_its_sources(tmp_path):
    source, owner = retargeted(tmp_path)
    first, count = seen(owner), len(bpy.data.actions)
    (fields := choose(owner)).move_m = 0.0, 0.1
    moved = seen(owner)
    assert gap_mm(moved, first) > 70 and fields.move_m[1] == pytest.approx(0.1)
    bpy.context.view_layer.objects.active = source
    choose(source, 0.0).frame_end += 5
    live = seen(owner)
    assert gap_mm(live, moved) > 5 and bpy.context.object == source and len(bpy.data.actions) == count
    assert gap_mm(live, afresh(owner, ops.retarget, source=source.name, target=owner.name, offset=(1, 0, 0))) < 0.5
    assert gap_mm(live, afresh(owner, ops.fix_feet)) < 30  # the footprint is not moved a second time


def test_a_character_follows_its_bone_map(tmp_path):
    source, owner = retargeted(tmp_path)
    first, roles = seen(owner), owner.gaitrig.roles
    with in_sidebar():
        knee, roles["left_knee"].bone = roles["left_knee"].bone, roles["head"].bone
        assert following.note(owner) and gap_mm(seen(owner), first) == 0
        roles["left_knee"].bone = knee
        roles["left_ball"].bone = ""
    live = seen(owner)
    assert gap_mm(live, first) > 2 and not following.note(owner)
    assert gap_mm(live, afresh(owner, ops.retarget, source=source.name, target=owner.name, offset=(1, 0, 0))) < 0.5
    with in_sidebar():
        ops.find_bones(source=source.name, target=owner.name)
    assert gap_mm(seen(owner), first) < 0.5


def test_what_cannot_follow_says_so_and_changes_nothing(tmp_path, monkeypatch):
    owner = walker(tmp_path)
    ops.fix_feet(reduce_keys=True)
    before = keys(owner)
    choose(owner).frame_end -= 3
    assert keys(owner) == before and "Press Fix Feet" in following.note(owner)
    ops.fix_feet()
    before = keys(owner)
    choose(owner).support = "OBJECT"
    assert keys(owner) == before and "has no object" in following.note(owner)
    monkeypatch.setattr(following, "PATIENCE_S", 0)
    choose(owner).support = "GROUND"
    assert keys(owner) == before and "too slow" in following.note(owner)


def test_a_render_on_other_cores_does_not_make_an_update_too_slow(tmp_path, monkeypatch):
    owner, fixing = walker(tmp_path), following.feet.fixing
    ops.fix_feet()
    before = keys(owner)

    def render():
        while time.thread_time() < following.PATIENCE_S:
            hashlib.sha256(bytes(1 << 20))

    def beside_a_render(*given):
        (thread := threading.Thread(target=render)).start()
        thread.join()
        return (yield from fixing(*given))

    monkeypatch.setattr(following, "PATIENCE_S", 1.5)
    monkeypatch.setattr(following.feet, "fixing", beside_a_render)
    choose(owner).frame_end -= 5
    assert keys(owner) != before and not following.note(owner)


def test_a_saved_fix_follows_with_its_options(tmp_path):
    name = walker(tmp_path).name
    ops.fix_feet(root="IN_PLACE")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "walk.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "walk.blend"))
    before = keys(owner := bpy.data.objects[name])
    choose(owner).frame_end -= 5
    assert keys(owner) != before
    assert json.loads(owner.animation_data.action.gaitrig[0].options) == {"root": "IN_PLACE"}


def test_the_strength_of_physics_follows_and_switches_it_on_as_the_panel_has_it(tmp_path, scene):  # noqa: F811
    owner = on_stage(tmp_path, impossible.floaty_jump().motion)
    ops.fix_feet(root="IN_PLACE")
    plain, count = seen(owner), len(bpy.data.actions)
    scene.gaitrig.physics_level = "FULL"
    shown = {}
    for strength in (0.9, 0.4):
        with in_sidebar():
            scene.gaitrig.physics_strength = strength
        shown[strength] = seen(owner)
        assert not following.note(owner) and len(bpy.data.actions) == count
    assert gap_mm(shown[0.9], plain) > 2 * gap_mm(shown[0.4], plain) > 100
    assert gap_mm(shown[0.4], afresh(owner, ops.fix_feet, root="IN_PLACE", physics=True, physics_strength=0.4)) < 0.5


def test_a_character_follows_the_strength_of_physics(tmp_path, scene):  # noqa: F811
    source, owner = on_stage(tmp_path, impossible.floaty_jump().motion), characters.build("mixamo").owner
    options = {"source": source.name, "target": owner.name, "physics": True}
    ops.retarget(**options)
    whole, scene.gaitrig.physics_level = seen(owner), "FULL"
    with in_sidebar():
        scene.gaitrig.physics_strength = 0.5
    half = seen(owner)
    assert (
        gap_mm(half, whole) > 100 and gap_mm(half, afresh(owner, ops.retarget, **options, physics_strength=0.5)) < 0.5
    )
