"""What the panel and the viewport say of the bone map, before Retarget is pressed."""

import characters
import numpy as np
import pytest
import takes
from stage import bpy, on_stage, scene  # noqa: F401

from gaitrig.scene.overlay import bone_map
from gaitrig.scene.retarget import glance


@pytest.fixture
def pair(tmp_path):
    return on_stage(tmp_path, takes.walk(seconds=1).motion), characters.build().owner


def looked(owner, is_target=True):
    """As a redraw, the timer and the next redraw."""
    glance.get(bpy.context, owner, is_target)
    if bpy.app.timers.is_registered(glance.refresh):
        bpy.app.timers.unregister(glance.refresh)
        assert glance.refresh() is None
    return glance.get(bpy.context, owner, is_target)


def states(found):
    return {part: found.state(part) for part in glance.PARTS}


def edit(owner, **roles):
    bpy.ops.gaitrig.find_bones()
    for role, bone in roles.items():
        owner.gaitrig.roles[role].bone = bone


def test_the_parts_are_known_before_retarget_and_nothing_is_stored(pair):
    source, target = pair
    assert glance.get(bpy.context, target, True) is None  # a redraw does not wait
    assert {*states(looked(target)).values()} == {"found"}
    assert looked(target).roles["left_knee"] == "mixamorig:LeftLeg"
    assert states(looked(source, False)) == dict.fromkeys(glance.PARTS, "found") | {"Fingers": "absent"}
    assert not bpy.app.timers.is_registered(glance.refresh)  # nor is it worked out again
    assert not target.gaitrig.roles and not source.gaitrig.roles


def test_an_edit_shows_with_its_doubts(pair):
    target = pair[1]
    assert not looked(target).doubts
    edit(target, head="", left_ball="", left_tip="")
    found = looked(target)
    assert {part for part, state in states(found).items() if state != "found"} == {"Head", "Toes"}
    assert found.doubts["head"] == "not found" and "other side" in found.doubts["left_ball"]


def test_the_figure_has_no_doubts(pair):
    bpy.ops.gaitrig.add_figure()
    figure = bpy.context.scene.gaitrig.target = bpy.context.object
    found = looked(figure)
    assert found.state("Legs") == found.state("Hands") == "found" and not found.doubts
    assert len(bone_map.marks(figure, found, "", np.eye(3))[0][0]) > 30


def test_a_map_that_retarget_would_refuse_says_why(pair):
    edit(pair[1], left_knee="")
    assert "left_knee" in looked(pair[1]).note


@pytest.mark.parametrize("constrained", [False, True])
def test_looking_keeps_a_pose_that_has_no_key_yet(pair, constrained):
    target = pair[1]
    target.children[0].modifiers.new("Smooth", "SUBSURF")  # so that the skin has to be evaluated
    if constrained:
        target.constraints.new("LIMIT_SCALE")
    bones = [one.pose.bones[2] for one in pair]
    bones[1].keyframe_insert("rotation_quaternion", frame=1)
    bpy.context.view_layer.update()
    bones[0].rotation_euler.x = bones[0].rotation_quaternion.x = bones[1].rotation_quaternion.x = 0.5
    bpy.context.view_layer.update()
    assert looked(target)
    bpy.context.view_layer.update()
    assert [one.rotation_quaternion.x for one in bones] + [bones[0].rotation_euler.x] == [0.5] * 3


def test_the_overlay_joins_the_joints_and_marks_the_row_and_the_doubts(pair):
    target = pair[1]
    target.location.x = 3
    bpy.context.view_layer.update()
    found = glance.Glance(looked(target).roles, {"head": "not sure"})
    (points, colours), _, (rings, ring_colours) = bone_map.marks(target, found, "left_knee", np.eye(3))

    def head(name):
        return target.matrix_world @ target.pose.bones[f"mixamorig:{name}"].head

    def colour(start, end):
        (at,) = np.flatnonzero(np.abs(points.reshape(-1, 6) - [*head(start), *head(end)]).max(1) < 1e-5)
        return pytest.approx(colours[2 * at, :3].tolist())

    assert colour("LeftLeg", "LeftFoot") == bone_map.CHOSEN
    assert colour("LeftUpLeg", "LeftLeg") == bone_map.COLOURS["left"]
    assert colour("RightArm", "RightForeArm") == bone_map.COLOURS["right"]
    assert np.allclose(rings.reshape(2, -1, 3).mean(1), [head("Head"), head("LeftLeg")], atol=1e-5)
    assert np.allclose(ring_colours[0, :3], bone_map.DOUBT)
