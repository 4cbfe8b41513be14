import numpy as np
import pytest
from posing import key_random_poses, random_design
from stage import bpy, scene  # noqa: F401

from gaitrig.core.figure.design import Design
from gaitrig.core.maths.rotations import angle_between, from_matrix, norm, to_rotvec
from gaitrig.scene.figure import gauges, rig


def nudged(owner, angle, joint, by_rad):
    """The matrix of the link above the joint, and that of its last link relative to it."""
    owner[angle] += by_rad
    owner.update_tag()
    bpy.context.view_layer.update()
    parent = owner.pose.bones[joint.moves[0].link].parent
    base = np.array(parent.matrix) if parent else np.eye(4)
    return base, np.linalg.inv(base) @ np.array(owner.pose.bones[joint.moves[-1].link].matrix)


def test_each_axis_and_pivot_is_the_one_that_blenders_bone_turns_about(scene):  # noqa: F811
    scene.unit_settings.scale_length = 0.1
    owner = rig.create_figure(bpy.context, random_design(0), "NONE")
    figure = rig.figure_of(owner)
    key_random_poses(owner, frames=2)
    scene.frame_set(2)
    owner.animation_data.action = None
    for name, joint in figure.joints.items():
        for angle, gauge in zip(joint.angles, gauges.gauges(owner, figure, name, 0.1), strict=True):
            (_, before), (_, after), (base, _) = (nudged(owner, angle, joint, by) for by in (-0.02, 0.04, -0.02))
            step = base @ after @ np.linalg.inv(base @ before)
            assert angle_between(to_rotvec(from_matrix(step[:3, :3])), gauge.axis) < 0.01, angle
            if len(joint.moves) == 1:
                moved = step[:3, :3] @ gauge.pivot + step[:3, 3] - gauge.pivot
                assert norm(np.cross(moved, gauge.axis / norm(gauge.axis))) < 2e-4, angle  # it may screw along


def test_the_arc_spans_the_range_and_the_needle_turns_red_outside_it():
    owner = rig.create_figure(bpy.context, Design(model="robotic"), "NONE")
    bpy.context.window_manager.gaitrig.joint = "right_knee"
    knee = rig.figure_of(owner).joints["right_knee"]
    least, most = knee.ranges_rad[0]
    for angle, end, is_red in ((least, 0, False), (most, -1, False), (most + 0.1, None, True)):
        nudged(owner, "right_knee_flexion", knee, angle - owner["right_knee_flexion"])
        (gauge,) = gauges.current_gauges(bpy.context)
        assert angle_between(*(gauge.arc[[0, -1]] - gauge.pivot)) == pytest.approx(most - least)
        assert angle_between(gauge.needle - gauge.pivot, np.array(owner.pose.bones["tibia.R"].vector)) < 1e-3
        assert end is None or gauge.arc[end] == pytest.approx(gauge.needle)
        assert np.isclose(gauges.meshes([gauge])[1][1][:, :3], gauges.RED).all(1).any() == is_red


def test_all_joints_can_be_shown_and_only_the_knees_pivots_travel():
    owner, view = rig.create_figure(bpy.context, Design(), "NONE"), bpy.context.window_manager.gaitrig
    view.show_joints = "NONE"
    assert gauges.current_gauges(bpy.context) == []
    view.show_joints = "ALL"
    shown = gauges.current_gauges(bpy.context)
    moving = [name for name, one in zip(rig.figure_of(owner).angles, shown, strict=True) if len(one.path)]
    assert moving == ["left_knee_flexion", "right_knee_flexion"]
    for (points, colours), corners in zip(gauges.meshes(shown), (3, 2)):
        assert np.isfinite(points).all() and len(points) == len(colours) and len(points) % corners == 0
