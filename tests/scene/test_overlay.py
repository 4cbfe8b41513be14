import numpy as np
import pytest
from stage import bpy, imported, scene, sliding_file  # noqa: F401

import gaitrig
from gaitrig.core.gait.contacts import Contact
from gaitrig.scene.animation.timing import Span
from gaitrig.scene.overlay import drawing, traces
from gaitrig.scene.overlay.shapes import Shapes


def shapes():
    """As drawing gets them: it asks, a timer works, and it asks again."""
    drawing.current_shapes(bpy.context)
    while traces.refresh() is not None:
        pass
    return drawing.current_shapes(bpy.context)


def test_trails_are_red_before_the_fix_and_not_after(tmp_path):
    imported(sliding_file(tmp_path)[0])
    before = shapes().sliding.mean()
    bpy.ops.gaitrig.fix_feet()
    assert shapes().sliding.mean() < before / 20
    bpy.ops.gaitrig.compare()
    assert shapes().sliding.mean() == before > 0.2
    assert len(shapes().trails(40, 2.0)[1][0]) > 0


def test_footprints_lie_on_the_floor_under_the_feet(tmp_path):
    owner = imported(sliding_file(tmp_path)[0])
    found = shapes()
    assert len(found.prints_m) == len(owner.animation_data.action.gaitrig[0].contacts) > 3
    assert np.abs(found.prints_m[..., 2]).max() < 0.005
    for outline, side, span in zip(found.prints_m, found.print_sides, found.print_frames):
        bpy.context.scene.frame_set(1 + int(span.mean()))
        ankle = owner.pose.bones[("LeftFoot", "RightFoot")[side]].head
        assert np.linalg.norm(outline.mean(0)[:2] - ankle[:2]) < 0.16


def test_shapes_are_cached_until_something_changes(tmp_path):
    owner = imported(sliding_file(tmp_path)[0])
    first = shapes()
    assert shapes() is first
    owner.animation_data.action.gaitrig[0].contacts[1].mode = "SUPPRESSED"
    second = shapes()
    assert len(second.prints_m) == len(first.prints_m) - 1
    owner.location.x += 2
    bpy.context.view_layer.update()
    assert (shapes().prints_m - second.prints_m)[..., 0].mean() == pytest.approx(2, abs=0.01)


@pytest.mark.parametrize("frame", [-500, 0, 45, 90, 5000])
def test_every_point_has_a_colour_on_any_frame(tmp_path, frame):
    imported(sliding_file(tmp_path)[0])
    found = shapes()
    for points, colours in (*found.footprints(frame), *found.pivots(frame), *found.trails(frame, 1.0), found.bars()):
        assert (points.shape, colours.shape) == ((len(points), 3), (len(points), 4))
    assert (len(found.pivots(frame)[0][0]) > 0) == (0 <= frame <= 90)


def test_a_hand_contact_gets_a_bar_and_a_disc(tmp_path):
    owner = imported(sliding_file(tmp_path)[0])
    assert shapes().bar_labels == ("R", "L")
    bpy.ops.gaitrig.add_contact(effector="RIGHT_HAND", frame_start=10, frame_end=20)
    found = shapes()
    corners = found.bars()[0]
    own = corners[corners[:, 1] > found.bar_labels.index("R hand")]
    assert (own[:, 0].min(), own[:, 0].max(), int(own[:, 1].max())) == (9.5, 20.5, 2)
    bpy.ops.gaitrig.detect_contacts()
    bpy.context.scene.frame_set(15)
    discs, wrist = shapes().pivots(14, drawing.sites_m(bpy.context))[0][0], owner.pose.bones["RightHand"].head
    assert np.linalg.norm(discs - (owner.matrix_world @ wrist), axis=1).min() < 0.001


def test_each_of_three_feet_gets_its_own_prints_trail_and_bar():
    sites = ("front_left_foot", "front_right_foot", "hind_foot")
    soles_m = np.zeros((10, 3, 3, 3))
    soles_m[..., 0], soles_m[..., 1] = np.array([1.0, -1.0, 0.0])[:, None], (0.0, -0.15, -0.2)
    trace = traces.Trace(Span(1, 10, 0.1), sites, soles_m, np.zeros((10, 3)), 0.0, 1.0)
    found = Shapes.of(trace, [Contact("hind_foot", 0.0, 0.4), Contact("front_right_foot", 0.5, 0.9)])
    assert found.bar_labels == ("H", "FR", "FL")
    assert found.prints_m[..., 0].mean(1) == pytest.approx([0, -1], abs=0.02)
    assert {(x, int(y)) for x, y, _ in found.bars()[0].tolist()} == {(0.5, 0), (5.5, 0), (5.5, 1), (10.5, 1)}
    assert set(found.trails(5, 1.0)[0][0][:, 0]) == {1, -1, 0}
    assert found.pivots(7)[0][0][:, 0].mean() == pytest.approx(-1, abs=0.01)


def test_nothing_is_left_behind(tmp_path):
    def handlers():
        lists = [getattr(bpy.app.handlers, name) for name in dir(bpy.app.handlers)]
        return [one for found in lists if isinstance(found, list) for one in found if "gaitrig" in one.__module__]

    imported(sliding_file(tmp_path)[0])
    count = len(handlers())
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    drawing.current_shapes(bpy.context)
    assert bpy.app.timers.is_registered(traces.refresh)
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    assert len(handlers()) == count > 0
    assert shapes() is not None
    gaitrig.unregister()
    assert handlers() == []
    assert not bpy.app.timers.is_registered(traces.refresh)
    assert not hasattr(bpy.types.Action, "gaitrig")
    assert dir(bpy.ops.gaitrig) == []
