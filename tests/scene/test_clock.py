"""Every job reads what the scene plays, however the action's frames get there."""

import numpy as np
import pytest
from stage import bpy, by_name, curves, gap_mm, heads, imported, scene, sliding_file  # noqa: F401

from gaitrig.core.formats.bvh import read_bvh
from gaitrig.core.formats.packed import read_packed
from gaitrig.scene import compat
from gaitrig.scene.animation.timing import clock_of
from gaitrig.scene.armature.subject import Subject
from gaitrig.scene.dynamics import weighing as weights
from gaitrig.scene.gait import analysing
from gaitrig.scene.overlay import drawing, traces

ops = bpy.ops.gaitrig
STRIPS = [
    {},
    {"scale": 2.0},
    {"repeat": 2.0},
    {"use_reverse": True},
    {"action_frame_start": 21.0, "action_frame_end": 70.0, "repeat": 2.0, "use_sync_length": False},
    {"action_frame_start": 21.0, "action_frame_end": 70.0},
]


@pytest.fixture
def owner(tmp_path):
    return imported(sliding_file(tmp_path)[0])


def tweaked(owner, **settings):
    """Its action as a strip from frame 201, in tweak mode."""
    data = owner.animation_data
    track = data.nla_tracks.new()
    strip = track.strips.new("Walk", 201, data.action)
    for name, value in settings.items():
        setattr(strip, name, value)
    strip.select = track.select = True
    data.action, data.nla_tracks.active = None, track
    window = bpy.context.window_manager.windows[0]
    window.screen.areas[0].type = "NLA_EDITOR"
    with bpy.context.temp_override(window=window, area=window.screen.areas[0]):
        bpy.ops.nla.tweakmode_enter()
    assert data.use_tweak_mode
    if strip.use_sync_length and "action_frame_start" in settings:  # the frames that were cut off play again
        return range(181, 272)
    return range(round(strip.frame_start), round(strip.frame_end) + 1)


def moved_layer(owner):
    ops.fix_feet(output="LAYER")
    for track in owner.animation_data.nla_tracks:
        track.strips[0].frame_start_ui += 200


def exported(owner, folder):
    ops.export_bvh(filepath=str(folder / "out.bvh"))
    return {name: path + owner.location for name, path in by_name(read_bvh(folder / "out.bvh").motion).items()}


@pytest.mark.parametrize("settings", STRIPS, ids=str)
def test_the_clock_agrees_with_blender(owner, scene, settings):  # noqa: F811
    own = heads(owner)["Hips"]
    shown = tweaked(owner, **settings)
    scene.render.frame_map_new = 300
    clock = clock_of(scene, owner, owner.animation_data.action)
    at = [3 * frame for frame in (150, *shown[::14], shown[-1], 900)]
    assert np.abs(heads(owner, at)["Hips"] - own[[clock.to_action(frame) - 1 for frame in at]]).max() < 1e-4
    assert np.abs(heads(owner, [round(clock.to_scene(30))])["Hips"] - own[29]).max() < 1e-4


@pytest.mark.parametrize("settings", STRIPS, ids=str)
def test_a_tweaked_strip_is_exported_as_it_plays(owner, tmp_path, settings):
    shown = tweaked(owner, **settings)
    assert gap_mm(heads(owner, shown), exported(owner, tmp_path)) < 0.1


def test_a_target_keeps_step_with_a_tweaked_strip_and_gets_its_edited_contacts(owner, tmp_path):
    target = imported(sliding_file(tmp_path, "other.bvh", seconds=1)[0])
    bpy.context.view_layer.objects.active = owner
    ops.add_contact(effector="LEFT_HAND", frame_start=11, frame_end=16)
    shown = tweaked(owner, scale=2.0)
    ops.retarget(source=owner.name, target=target.name)
    assert tuple(target.animation_data.action.frame_range) == (shown[0], shown[-1])
    own, theirs = (heads(one, shown)["Hips"][:, 1] for one in (target, owner))
    assert np.abs(own / own[-1] - theirs / theirs[-1]).max() < 0.03
    rows = [row for row in Subject.of(target).record.contacts if row.origin == "USER"]
    assert [(row.frame_start, row.frame_end) for row in rows] == [(221, 231)]


def test_contacts_stay_in_the_actions_frames(owner, scene):  # noqa: F811
    def listed():
        return [(row.effector, row.frame_start, row.frame_end) for row in Subject.of(owner).record.contacts]

    before = listed()
    tweaked(owner)
    ops.detect_contacts()
    assert listed() == before
    scene.frame_set(230)
    ops.add_contact(effector="LEFT_HAND")
    assert ("LEFT_HAND", 30, 39) in listed()


@pytest.mark.parametrize("show", ["BEFORE", "AFTER"])
def test_a_layer_is_read_where_its_strips_are(owner, tmp_path, show):
    moved_layer(owner)
    ops.compare(show=show)
    out = exported(owner, tmp_path)
    assert gap_mm(heads(owner, range(201, 201 + len(out["Hips"]))), out) < 0.1
    assert np.ptp(out["Hips"], axis=0).max() > 2


def test_strips_alone_are_exported_and_retargeted_as_they_play(owner, tmp_path):
    target = imported(sliding_file(tmp_path, "other.bvh", seconds=1)[0])
    bpy.context.view_layer.objects.active = owner
    data = owner.animation_data
    track = data.nla_tracks.new()
    track.strips.new("There", 201, data.action)
    track.strips.new("Back", 292, data.action).use_reverse = True
    data.action = None
    assert gap_mm(heads(owner, range(201, 383)), exported(owner, tmp_path)) < 0.1
    ops.export_packed(filepath=str(tmp_path / "out.gait"), tolerance_mm=20)
    stored = read_packed(tmp_path / "out.gait").contacts
    assert sum(one.start_s > 3 for one in stored) > 3
    ops.export_gait(filepath=str(tmp_path / "out.json"))
    ops.retarget(source=owner.name, target=target.name)
    assert tuple(target.animation_data.action.frame_range) == (201, 382)
    assert np.ptp(heads(target, [201, 291])["Hips"], axis=0).max() > 2


def test_a_strip_that_moves_the_object_is_exported(owner, tmp_path):
    data, walk = owner.animation_data, owner.animation_data.action
    slot, data.action = compat.slot_of(data), None
    for frame in (1, 120):
        owner.location.x = frame / 60
        owner.keyframe_insert("location", frame=frame)
    data.nla_tracks.new().strips.new("Drift", 1, data.action)
    compat.assign(owner, walk, slot)
    ops.export_bvh(filepath=str(tmp_path / "out.bvh"))
    assert gap_mm(heads(owner, range(1, 121)), by_name(read_bvh(tmp_path / "out.bvh").motion)) < 0.1


@pytest.mark.parametrize("stretch", [200, 70])
def test_time_stretching_changes_no_export(owner, scene, tmp_path, stretch):  # noqa: F811
    plain = exported(owner, tmp_path)
    scene.render.frame_map_new = stretch
    owner.pose.bones["Head"].constraints.new("LIMIT_SCALE").use_min_x = True  # in the world, so the scene is stepped
    assert gap_mm(plain, exported(owner, tmp_path)) < 0.1


def test_footfalls_are_marked_and_reached_where_the_scene_shows_them(owner, scene):  # noqa: F811
    def marked(place, markers):
        ops.analyze_gait()
        ops.mark_footfalls(place=place)
        return sorted(marker.frame for marker in markers)

    ops.fix_feet(output="LAYER")
    plain = marked("SCENE", scene.timeline_markers)
    for track in owner.animation_data.nla_tracks:
        track.strips[0].frame_start_ui += 200
    scene.render.frame_map_new = 200
    assert len(plain) > 3
    assert marked("SCENE", scene.timeline_markers) == [2 * (frame + 200) for frame in plain]
    assert marked("ACTION", Subject.of(owner).original.pose_markers) == plain
    assert analysing.load(Subject.of(owner)).frames[0] == 201
    scene.frame_set(2 * (plain[0] + 200))
    ops.jump_to_event(event="STRIKE")
    assert scene.frame_current == 2 * (plain[1] + 200)


def test_gait_and_weight_are_those_of_the_tweaked_strip(owner):
    ops.analyze_gait()
    speed = analysing.load(Subject.of(owner)).summary["speed_m_s"]
    shown = tweaked(owner, scale=1.25)
    assert not analysing.is_current(Subject.of(owner), bpy.context.scene)
    ops.analyze_gait()
    assert analysing.load(Subject.of(owner)).summary["speed_m_s"] == pytest.approx(speed / 1.25, rel=0.02)
    ops.analyze_weight()
    span = weights.load(Subject.of(owner)).shapes.span
    assert (span.first, span.last) == (shown[0], shown[-1])


def test_the_overlay_follows_a_moved_strip(owner, scene, monkeypatch):  # noqa: F811
    monkeypatch.setattr(traces, "is_drawn", True)
    moved_layer(owner)
    scene.render.frame_map_new = 200
    scene.frame_set(2 * 230)
    shapes = drawing.current_shapes(bpy.context)
    assert drawing.current_index(bpy.context, shapes) == 29
    assert shapes.bars(Subject.of(owner).clock(scene).strip)[0][:, 0].min() == 201


def test_an_import_fits_a_stretched_scene(tmp_path, scene):  # noqa: F811
    scene.render.frame_map_new = 200
    path, made = sliding_file(tmp_path)
    imported(path)
    assert scene.frame_end == 2 * made.motion.frames


@pytest.mark.parametrize("is_cyclic", [False, True])
def test_a_manual_range_leaves_no_key_unfixed(owner, is_cyclic):
    ops.fix_feet()
    whole = heads(owner)
    action = Subject.of(owner).original
    action.use_frame_range, action.use_cyclic, action.frame_start, action.frame_end = True, is_cyclic, 10, 45
    ops.fix_feet()
    assert gap_mm(whole, heads(owner, range(1, 1 + len(whole["Hips"])))) < 0.01


def test_a_cycle_with_a_range_of_two_laps_goes_on_after_its_fix(owner):
    ops.loop()
    action = owner.animation_data.action
    lap = round(action.frame_end - action.frame_start)
    action.frame_end += lap
    ops.fix_feet(root="IN_PLACE")
    assert all(curve.modifiers for curve in curves(owner).values() if len(curve.keyframe_points) > 2)
    assert gap_mm(heads(owner, range(1, lap)), heads(owner, range(1 + 2 * lap, 3 * lap))) < 1


@pytest.mark.parametrize("settings", STRIPS, ids=str)
def test_a_tweaked_strip_gets_the_fix_that_its_action_would(owner, settings):
    data = owner.animation_data
    ops.fix_feet()
    fixed = heads(owner)
    ops.compare(show="BEFORE")
    shown, original = tweaked(owner, **settings), data.action
    before, clock = heads(owner, shown), clock_of(bpy.context.scene, owner, original)
    for _ in range(2):
        assert ops.fix_feet() == {"FINISHED"}
    assert data.use_tweak_mode and bpy.data.actions.keys() == ["walk", "walk fixed"]
    assert clock_of(bpy.context.scene, owner, data.action) == clock
    own = [clock.to_action(frame) - 1 for frame in shown[::2]]
    assert gap_mm(heads(owner, shown[::2]), {name: path[own] for name, path in fixed.items()}) < 0.1
    ops.compare(show="BEFORE")
    assert gap_mm(heads(owner, shown), before) < 0.01
    ops.compare(show="AFTER")
    ops.reduce_keys(tolerance_mm=20)
    data.use_tweak_mode = False
    assert not data.action and data.nla_tracks[0].strips[0].action.name == "walk fixed reduced"


def test_tweak_mode_names_the_remedy_where_a_fix_cannot_take_the_strip(owner):
    original = owner.animation_data.action
    tweaked(owner)
    with pytest.raises(RuntimeError, match="Set Output to New Action"):
        ops.fix_feet(output="LAYER")
    with pytest.raises(RuntimeError, match="press Tab"):
        ops.compare_scene()
    assert bpy.data.actions[:] == [original]
