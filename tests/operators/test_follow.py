"""Follow a Path, judged on the bones as Blender evaluates them."""

import characters
import numpy as np
import pytest
import takes
from stage import bpy, frames, heads, on_stage, scene  # noqa: F401

from gaitrig.core.edit.following.path import FloorPath
from gaitrig.scene.edit.follow import points_m

ops = bpy.ops.gaitrig
WALK = takes.walk(seconds=3).motion
CORNERS = [(0, 0, 0), (2, 0, 0), (2, 2, 0), (0, 2, 0)]


def drawn(kind="POLY", points=CORNERS, closed=False):
    data = bpy.data.curves.new("Path", "CURVE")
    data.dimensions, spline = "3D", data.splines.new(kind)
    own = spline.bezier_points if kind == "BEZIER" else spline.points
    own.add(len(points) - 1)
    for point, place in zip(own, points):
        point.co = place if kind == "BEZIER" else (*place, 1)
        if kind == "BEZIER":
            point.handle_left_type = point.handle_right_type = "AUTO"
    spline.use_cyclic_u, spline.use_endpoint_u, spline.order_u = closed, not closed, 4
    curve = bpy.data.objects.new("Path", data)
    bpy.context.scene.collection.objects.link(curve)
    return curve


@pytest.mark.parametrize("closed", [False, True])
@pytest.mark.parametrize("kind", ["POLY", "BEZIER", "NURBS"])
def test_a_thick_transformed_curve_is_read_along_its_middle(kind, closed):
    curve = drawn(kind, closed=closed)
    curve.data.bevel_depth, curve.data.extrude = 0.2, 0.1
    curve.location, curve.rotation_euler.z, curve.scale = (5, 1, 0), np.pi / 2, (2, 2, 2)
    curve.modifiers.new("", "ARRAY")
    bpy.context.view_layer.update()
    points = points_m(bpy.context, curve)
    corners = np.array([(5, 1, 0), (5, 5, 0), (1, 5, 0), (1, 1, 0)])
    assert np.abs(points[:, 2]).max() < 1e-5
    assert (np.diff(np.unwrap(np.arctan2(points[:, 1] - 3, points[:, 0] - 3))) > 0).all()
    if kind == "NURBS" and closed:
        assert points[0] == pytest.approx(points[-1])
    else:
        assert points[[0, -1]] == pytest.approx(corners[[0, 0 if closed else -1]], abs=1e-4)
    if kind != "NURBS":
        assert FloorPath.through(points).distances_m(corners).max() < 0.01
    assert (len(bpy.data.curves), curve.data.bevel_depth) == (1, pytest.approx(0.2))


def test_a_hook_moves_the_path():
    curve, handle = drawn(), bpy.data.objects.new("Handle", None)
    bpy.context.scene.collection.objects.link(handle)
    hook = curve.modifiers.new("", "HOOK")
    hook.object, handle.location = handle, (0, 1, 0)
    hook.vertex_indices_set([3])
    assert points_m(bpy.context, curve)[-1] == pytest.approx((0, 3, 0), abs=1e-5)


def assert_follows(owner, curve, hips="Hips"):
    path, went = FloorPath.through(points_m(bpy.context, curve)), heads(owner)[hips]
    assert path.distances_m(went).max() < 0.15
    assert np.abs(went[[0, -1], :2] - path.points_m[[0, -1]]).max() < 0.1
    assert bpy.context.scene.frame_end >= frames(owner)[-1]


def test_a_moved_armature_follows_the_curve_and_again_from_the_same_clip(tmp_path):
    owner, curve = on_stage(tmp_path, WALK), drawn("BEZIER")
    owner.location, owner.rotation_euler.z = (3, -2, 0), 1.0
    bpy.context.scene.gaitrig_follow.curve = curve
    for name in ("take along Path", "take along Path.001"):
        curve.location.x += 1
        bpy.context.view_layer.update()
        assert ops.follow_path() == {"FINISHED"}
        assert owner.animation_data.action.name == name
        assert 0 < owner.animation_data.action["gaitrig_off_path_m"] < 0.15
        assert_follows(owner, curve)


def test_a_character_follows_with_the_clip_of_another_armature(tmp_path):
    source, curve = on_stage(tmp_path, WALK), drawn("NURBS")
    bpy.context.view_layer.objects.active = owner = characters.build("mixamo").owner
    assert ops.follow_path(curve="Path", actions=[{"name": source.animation_data.action.name}]) == {"FINISHED"}
    assert_follows(owner, curve, "mixamorig:Hips")


def test_bad_curves_change_nothing(tmp_path):
    owner, upright, double = on_stage(tmp_path, WALK), drawn(points=[(0, 0, 0), (0, 0, 3)]), drawn()
    double.data.splines.new("POLY")
    cases = {"": "no curve", "gone": "gone: .*no curve", owner.name: "not a curve", upright.name: "0 m long"}
    for name, message in (cases | {double.name: "2 splines"}).items():
        with pytest.raises(RuntimeError, match=message):
            ops.follow_path(curve=name)
    assert (len(bpy.data.actions), len(bpy.data.curves), len(bpy.context.scene.gaitrig_edit.clips)) == (1, 2, 0)
