import json

import numpy as np
import pytest
from marked_figure import marked, truth
from marker_files import write_c3d
from stage import bpy, frames, scene  # noqa: F401

from gaitrig.cli import main
from gaitrig.scene.armature.subject import Subject
from gaitrig.scene.figure.rig import figure_of
from gaitrig.scene.gait import analysing


@pytest.fixture
def file(tmp_path):
    made = marked()
    made.positions_m[20:26, made.labels.index("RTOE")] = np.nan
    labels = [label.replace("LHEE", "M1") for label in made.labels]
    write_c3d(tmp_path / "trial.c3d", labels, made.positions_m[:101] * 1000, rate_hz=60)
    return str(tmp_path / "trial.c3d")


@pytest.mark.parametrize("plant", [True, False])
def test_a_trial_plays_in_angles_with_its_markers(file, plant, scene):  # noqa: F811
    bpy.ops.gaitrig.import_markers(filepath=file, markers="left_heel = M1,", show_markers=True, plant=plant)
    owner = bpy.context.object
    assert (owner.name, frames(owner)[-1], scene.frame_end) == ("trial", 51, 51)
    assert figure_of(owner).design.height_m == pytest.approx(1.62, abs=0.03)
    for frame in (5, 12, 40):
        scene.frame_set(frame)
        true_rad = truth()[1].values_rad["left_knee_flexion"][2 * frame - 2]
        assert owner["left_knee_flexion"] == pytest.approx(true_rad, abs=0.08)
        gap = owner.pose.bones["tibia.L"].head - bpy.data.objects["LKNE"].matrix_world.translation
        assert 0.035 < gap.length < 0.07
        assert bpy.data.objects["RTOE"].scale.x == (frame != 12)
    assert bpy.ops.gaitrig.fix_feet() == {"FINISHED"}
    assert bpy.ops.gaitrig.export_bvh(filepath=file + ".bvh") == {"FINISHED"}


@pytest.mark.parametrize(("markers", "said"), [("", "trial.c3d.*left_heel"), ("M1", "Marker Names has 'M1'")])
def test_a_refusal_adds_nothing(file, markers, said):
    with pytest.raises(RuntimeError, match=said):
        bpy.ops.gaitrig.import_markers(filepath=file, markers=markers)
    assert not bpy.data.objects


def test_each_subject_gets_a_figure_in_its_place(tmp_path):
    made = marked()
    labels = [f"{name}:{label}" for name in ("Anna", "Bo") for label in made.labels]
    points_m = np.hstack([made.positions_m[:61], made.positions_m[:61] + np.array([2, 0, 0])])
    write_c3d(tmp_path / "pair.c3d", labels, 1000 * points_m, rate_hz=60)
    bpy.ops.gaitrig.import_markers(filepath=str(tmp_path / "pair.c3d"), plant=False)
    bpy.context.view_layer.update()
    anna, bo = (bpy.data.objects[f"pair {name}"] for name in ("Anna", "Bo"))
    knees = [one.matrix_world @ one.pose.bones["tibia.L"].head for one in (anna, bo)]
    assert tuple(knees[1] - knees[0]) == pytest.approx((2, 0, 0), abs=0.01)


def panel_result():
    assert bpy.ops.gaitrig.analyze_gait() == {"FINISHED"}
    return analysing.load(Subject.of(bpy.context.object))


@pytest.mark.parametrize("unseen", [0, 21], ids=["whole", "comes into view"])
def test_the_gait_panel_gives_the_metrics_of_the_command_until_the_figure_is_changed(tmp_path, unseen, capfd):
    made, path = marked(), tmp_path / "trial.c3d"
    points_m = np.concatenate([np.full_like(made.positions_m[:unseen], np.nan), made.positions_m])
    write_c3d(path, made.labels, 1000 * points_m, rate_hz=60)
    assert main(["analyze", str(path), "--json", str(tmp_path / "command.json")]) == 0
    command = json.loads((tmp_path / "command.json").read_text())
    bpy.ops.gaitrig.import_markers(filepath=str(path), show_markers=True)
    bpy.context.scene.frame_set(9)
    bpy.context.object.location.x += 2
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "kept.blend"))
    path.unlink()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "kept.blend"))

    shown, fps = panel_result(), bpy.context.scene.render.fps
    assert command["strides"] and shown.summary == command["summary"]
    wanted = [1 + (one["time_s"] - unseen / 60) * fps for one in command["events"]]
    assert [frame for frame, *_ in shown.events] == pytest.approx(wanted, abs=0.51)
    bpy.ops.gaitrig.export_gait(filepath=str(tmp_path / "panel.json"))
    saved = json.loads((tmp_path / "panel.json").read_text())
    assert all(saved[key] == command[key] for key in ("events", "strides", "summary", "dynamics"))
    assert "not the markers" not in capfd.readouterr().out

    bpy.context.object["left_knee_flexion"] += 0.2
    bpy.context.object.keyframe_insert('["left_knee_flexion"]', frame=20)
    assert panel_result().summary != command["summary"] and "not the markers" in capfd.readouterr().out
