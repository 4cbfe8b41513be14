import csv
import json

import numpy as np
import pytest
import takes
from stage import bpy, curves, imported, on_stage, scene, sliding_file  # noqa: F401
from takes.animals import animal

from gaitrig.core.correct.settings import Settings
from gaitrig.core.maths.progress import finish
from gaitrig.core.study import study_motion
from gaitrig.operators.gait import GAITRIG_OT_export_gait
from gaitrig.scene.animation.timing import Span
from gaitrig.scene.armature.subject import Subject
from gaitrig.scene.gait import analysing

ops = bpy.ops.gaitrig
SIDES = ("left", "right")
WALK = takes.walk(seconds=3, fps=30)


@pytest.fixture
def made(tmp_path):
    on_stage(tmp_path, WALK.motion, "walk", frame_start=11)
    assert ops.analyze_gait() == {"FINISHED"}
    return WALK


def result():
    return analysing.load(Subject.of(bpy.context.object))


def is_current():
    """As the panel asks it."""
    bpy.context.view_layer.update()
    return analysing.is_current(Subject.of(bpy.context.object), bpy.context.scene, at_a_glance=True)


def strikes(side=None):
    return [frame for frame, own, event in result().events if event == "strike" and side in (None, own)]


def listed(markers):
    return sorted((marker.frame, marker.name) for marker in markers)


def test_the_figures_and_footfalls_are_the_takes(made):
    assert result().summary["kind"] == "walk"
    assert result().summary["speed_m_s"] == pytest.approx(takes.gaits.WALK_M_S, rel=0.03)
    for side, stances in zip(SIDES, made.stances):
        np.testing.assert_allclose(strikes(side), [11 + one.start for one in stances if one.start], atol=2)
    frame = strikes("left")[0]
    assert result().stride_at("left", frame) == ("walk", 0)
    assert result().phase_at("left", frame) == "loading_response"
    assert result().phase_at("left", frame - 1).endswith("swing")
    assert [result().phase_at("left", outside) for outside in (10, 500)] == [None, None]


@pytest.mark.parametrize("make", [takes.run, takes.cycle, takes.start_and_stop, takes.stand])
def test_the_stored_phases_are_the_studys(make, tmp_path, scene):  # noqa: F811
    motion = make(seconds=5, fps=30).motion
    subject, study = Subject.of(on_stage(tmp_path, motion.take(slice(3)))), study_motion(motion, Settings())
    span = Span(-4, motion.frames, motion.frame_time_s)
    analysing.store(subject, scene, study, span)
    for side, name in enumerate(SIDES):
        for frame in span.frames.tolist():
            near = {study.phase_at(side, span.time_s(frame + by)) for by in (0, 0.499)}
            assert result().phase_at(name, frame) in near, frame


def test_each_of_before_and_after_has_its_own_result(tmp_path):
    imported(sliding_file(tmp_path)[0])
    ops.analyze_gait()
    before = result()
    ops.fix_feet()
    assert not is_current()
    ops.analyze_gait()
    assert is_current()
    assert result().summary != before.summary
    ops.compare(show="BEFORE")
    assert is_current()
    assert result().summary == before.summary


def test_a_fix_in_a_layer_is_analysed_as_it_plays(tmp_path):
    imported(sliding_file(tmp_path)[0])
    found = []
    for output in ("ACTION", "LAYER"):
        ops.fix_feet(output=output)
        ops.analyze_gait()
        found.append(result().summary["step_width_m"])
    assert is_current()
    assert found[1] == pytest.approx(found[0], abs=1e-3)


def test_a_deleted_contact_is_no_footfall(made):
    before = strikes()
    ops.detect_contacts()
    assert is_current()
    ops.delete_contact(index=3)
    assert not is_current()
    ops.analyze_gait()
    assert len(strikes()) == len(before) - 1


def test_a_figure_is_measured_in_the_world_and_under_a_layer(tmp_path):
    owner = on_stage(tmp_path, WALK.motion, onto="ANATOMICAL")
    for scale in (1, 2):
        if scale == 2:
            ops.add_layer()
        owner.scale = [scale] * 3
        ops.analyze_gait()
        assert result().summary["speed_m_s"] == pytest.approx(scale * takes.gaits.WALK_M_S, rel=0.04)


@pytest.mark.parametrize("change", ["key", "rate", "scale", "range"])
def test_a_change_puts_it_out_of_date(made, scene, change):  # noqa: F811
    owner = bpy.context.object
    scene.frame_set(40)
    assert is_current()
    if change == "key":
        curves(owner)['pose.bones["LeftLeg"].rotation_quaternion', 1].keyframe_points[20].co.y += 0.01
    elif change == "rate":
        scene.render.fps = 24
    elif change == "scale":
        owner.scale *= 2
    else:
        owner.animation_data.action.use_frame_range = True
    assert not is_current()
    with pytest.raises(RuntimeError, match="out of date"):
        ops.mark_footfalls()


def test_the_result_and_the_markers_survive_saving(made, tmp_path):
    before = result().events
    ops.mark_footfalls(place="ACTION")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "gait.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "gait.blend"))
    analysing._parsed.clear()
    assert result().events == before
    assert is_current()
    ops.clear_footfalls(place="ACTION")
    assert not bpy.data.actions["walk"].pose_markers


def test_a_later_versions_result_is_left_alone(made):
    bpy.data.actions["walk"].gaitrig_gait[0].version = 2
    assert not ops.jump_to_event.poll()
    with pytest.raises(RuntimeError, match="later GaitRig"):
        ops.analyze_gait()


def test_nothing_is_stored_before_the_last_step(tmp_path, scene):  # noqa: F811
    owner = imported(sliding_file(tmp_path)[0])
    chosen = type("Chosen", (), {"ground": "AUTO", "hands": True, "ground_mesh": ""})
    assert {result() for _ in analysing.analyse(bpy.context, owner, chosen)} == {None}
    assert result()
    assert "stride" in finish(analysing.analyse(bpy.context, owner, chosen)).message


def test_jumps_visit_each_chosen_event_and_stop_at_the_ends(made, scene):  # noqa: F811
    for direction, start, order in (("NEXT", 0, 1), ("PREVIOUS", 500, -1)):
        scene.frame_current, visited = start, []
        while ops.jump_to_event(direction=direction, side="RIGHT", event="STRIKE") == {"FINISHED"}:
            visited.append(scene.frame_current)
        assert visited == strikes("right")[::order]
    scene.frame_current = 0
    ops.jump_to_event()
    assert scene.frame_current == result().events[0][0]


@pytest.mark.parametrize("place", ["SCENE", "ACTION"])
def test_markers_replace_their_own_and_never_the_users(made, scene, place):  # noqa: F811
    markers = scene.timeline_markers if place == "SCENE" else bpy.data.actions["walk"].pose_markers
    theirs = [(strikes("left")[0], "Step L"), (3, "Door")]
    for frame, name in theirs:
        markers.new(name).frame = frame
    ops.mark_footfalls(place=place)
    moved = markers[-1]
    moved.frame += 1
    theirs.append((moved.frame, moved.name))
    ops.mark_footfalls(place=place, marker_name="Boot")
    ours = [(frame, f"Boot {side[0].upper()}") for side in SIDES for frame in strikes(side)]
    assert listed(markers) == sorted(theirs + ours)
    bpy.context.object.name = "renamed"
    ops.clear_footfalls(place=place)
    assert listed(markers) == sorted(theirs)


def test_each_armature_keeps_its_own_markers(made, tmp_path, scene):  # noqa: F811
    ops.mark_footfalls()
    first = listed(scene.timeline_markers)
    on_stage(tmp_path, takes.run(seconds=2, fps=30).motion, "run")
    ops.analyze_gait()
    ops.mark_footfalls()
    assert len(scene.timeline_markers) == len(first) + len(strikes()) > len(first)
    ops.clear_footfalls()
    assert listed(scene.timeline_markers) == first


def test_undo_takes_back_the_markers_and_then_the_result(tmp_path):
    imported(sliding_file(tmp_path)[0])
    bpy.ops.ed.undo_push()
    ops.analyze_gait("EXEC_DEFAULT", True)
    ops.mark_footfalls("EXEC_DEFAULT", True)
    assert bpy.context.scene.timeline_markers
    bpy.ops.ed.undo()
    assert not bpy.context.scene.timeline_markers
    assert is_current()
    bpy.ops.ed.undo()
    assert result() is None


def test_files_hold_what_the_panel_shows(made, tmp_path):
    bpy.data.actions["walk"].name = "<b>walk"
    for name in ("gait.html", "gait.JSON"):
        ops.export_gait(filepath=str(tmp_path / name))
    ops.export_gait(filepath=str(tmp_path / "gait.txt"), file_format="CSV")
    assert "<h1>Gait of &lt;b&gt;walk</h1>" in (tmp_path / "gait.html").read_text(encoding="utf-8")
    document = json.loads((tmp_path / "gait.JSON").read_text())
    assert document["summary"] == result().summary
    rows = csv.DictReader((tmp_path / "gait.txt").read_text().splitlines())
    assert [float(row["end_s"]) for row in rows] == pytest.approx(
        [one["end_s"] for one in document["strides"]], abs=1e-4
    )


@pytest.mark.parametrize(("name", "cause"), [("gait.blend", "does not tell"), ("absent/gait.csv", "does not exist")])
def test_a_bad_path_is_refused(made, tmp_path, name, cause):
    with pytest.raises(RuntimeError, match=cause):
        ops.export_gait(filepath=str(tmp_path / name))
    assert not (tmp_path / name).exists()


@pytest.mark.parametrize(
    ("typed", "file_format", "name"),
    [("a.html", "CSV", "a.csv"), ("take.2", "AUTO", "take.2.html"), ("a.json", "AUTO", "a.json"), ("", "CSV", "")],
)
def test_the_browser_keeps_the_ending_in_step(typed, file_format, name):
    operator = type("Browsing", (), {"filepath": typed, "file_format": file_format})
    assert GAITRIG_OT_export_gait.check(operator, None) == (typed != name)
    assert operator.filepath == name


def test_constraints_drivers_parents_and_the_ground_put_it_out_of_date(made, scene, tmp_path):  # noqa: F811
    owner = bpy.context.object
    parent, goal = (bpy.data.objects.new(name, None) for name in ("Parent", "Goal"))
    for one in (parent, goal):
        scene.collection.objects.link(one)
    head = owner.pose.bones["Head"]

    def drive():
        owner.driver_add("delta_location", 0).driver.expression = "frame / 100"

    changes = [
        lambda: setattr(head.constraints.new("DAMPED_TRACK"), "target", goal),
        lambda: setattr(head.constraints[0], "influence", 0.5),
        lambda: setattr(goal, "location", (0, 5, 2)),
        lambda: setattr(owner, "parent", parent),
        lambda: setattr(parent, "scale", (2, 2, 2)),
        drive,
        lambda: setattr(scene.gaitrig, "ground", "LEVEL"),
        lambda: setattr(scene.gaitrig, "hands", not scene.gaitrig.hands),
    ]
    for number, change in enumerate(changes):
        assert is_current()
        change()
        assert not is_current(), number
        ops.analyze_gait()
    for frame, value in ((1, 0.0), (50, 1.0)):
        goal.location.x = head.constraints[0].influence = value
        goal.keyframe_insert("location", frame=frame)
        head.constraints[0].keyframe_insert("influence", frame=frame)
    ops.analyze_gait()
    scene.frame_set(33)
    goal.name = "Renamed"
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "gait.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "gait.blend"))
    assert is_current()


def test_a_report_is_not_saved_under_another_formats_suffix(made, tmp_path):
    for name, kind in (("gait.json", "CSV"), ("gait.bvh", "HTML"), ("gait.html", "FORCES")):
        with pytest.raises(RuntimeError, match="suffix of another format"):
            ops.export_gait(filepath=str(tmp_path / name), file_format=kind)
        assert not (tmp_path / name).exists()


def test_an_animals_gait_is_stored_marked_and_saved(tmp_path):
    on_stage(tmp_path, animal("dog", "trot", 3, 30).motion, "dog")
    assert ops.analyze_gait() == {"FINISHED"}
    assert (result().summary["gait"], result().stretches[0][2]) == ("trot", "trot")
    frame = strikes("left_hind")[1] + 2
    assert [result().phase_at(leg, frame) for leg in result().phases] == ["swing", "stance", "stance", "swing"]
    assert result().stride_at("left_hind", frame)[0] == "trot"
    ops.mark_footfalls()
    assert {one.name for one in bpy.context.scene.timeline_markers} == {"Step LF", "Step RF", "Step LH", "Step RH"}
    bpy.context.scene.frame_set(frame)
    ops.jump_to_event(side="RIGHT", event="STRIKE")
    assert bpy.context.scene.frame_current in strikes("right_hind")
    ops.export_gait(filepath=str(tmp_path / "dog.html"))
    assert "Footfall diagram" in (tmp_path / "dog.html").read_text()
    with pytest.raises(RuntimeError, match="is for people"):
        ops.export_gait(filepath=str(tmp_path / "dog.csv"), file_format="FORCES")
    with pytest.raises(RuntimeError, match="is for people"):
        ops.analyze_weight()
