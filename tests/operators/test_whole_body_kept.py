"""Sites and supports through the jobs that make another action or a file."""

import numpy as np
import pytest
from stage import bpy, heads, on_stage, scene  # noqa: F401
from takes.seated import on_knees, seated

from gaitrig.core.maths.rotations import norm
from gaitrig.scene.armature.subject import Subject

ops = bpy.ops.gaitrig


def rows(owner):
    return sorted(
        (row.effector, row.support, row.object and row.object.name, row.origin)
        for row in Subject.of(owner).record.contacts
        if "FOOT" not in row.effector
    )


@pytest.fixture
def sitter(tmp_path):
    bpy.ops.mesh.primitive_cube_add(size=0.48, location=(0, 0.45, 0.24))
    stool = bpy.context.object
    stool.name = "Stool"
    owner = on_stage(tmp_path, seated(2.0))
    ops.detect_contacts()
    next(row for row in Subject.of(owner).record.contacts if row.effector == "SEAT").object = stool
    return owner


KEPT = [("LEFT_HAND", "RIGHT_HAND", None, "DETECTED"), ("SEAT", "OBJECT", "Stool", "USER")]


@pytest.mark.parametrize("job", ["loop", "warp"])
def test_an_edit_sits_on_the_object_and_keeps_it(sitter, job):
    sitter.animation_data.action.gaitrig_warp.speed = 1.2
    assert getattr(ops, job)() == {"FINISHED"}
    assert rows(sitter) == KEPT and heads(sitter)["Hips"][:, 2].min() > 0.55


def test_fewer_keys_and_a_packed_file_keep_them(sitter, tmp_path):
    assert ops.reduce_keys() == {"FINISHED"} and rows(sitter) == KEPT
    assert ops.export_packed(filepath=str(tmp_path / "a.gait")) == {"FINISHED"}
    assert ops.import_packed(filepath=str(tmp_path / "a.gait")) == {"FINISHED"}
    assert bpy.context.object != sitter and rows(bpy.context.object) == KEPT


def test_fewer_keys_hold_a_knee_more_closely(tmp_path):
    owner = on_stage(tmp_path, on_knees(3.0))
    ops.detect_contacts()
    was = heads(owner)["LeftLeg"]
    ops.reduce_keys(tolerance_mm=20)
    planted = [row for row in Subject.of(owner).record.contacts if (row.effector, row.mode) == ("LEFT_KNEE", "PLANT")]
    frames = np.concatenate([np.arange(row.frame_start - 1, row.frame_end) for row in planted])
    assert norm(heads(owner)["LeftLeg"] - was)[frames].max() <= 0.0101


def test_a_seated_figure_has_no_forces_to_show(sitter):
    from gaitrig.scene.dynamics import force_shapes, weighing

    assert ops.analyze_weight() == {"FINISHED"}
    shapes = weighing.load(Subject.of(sitter)).shapes
    assert shapes.verdict(5) == "Rests on more than feet and hands"
    assert not force_shapes.picture(shapes, 5, force_shapes.Picture.PARTS, 0.5).labels
