"""The guide's screenshots, of the demo in the installed extension. `scripts/test-gui --guide` runs this."""

import sys
from pathlib import Path

import bpy
from mathutils import Euler, Vector

sys.path.insert(0, str(Path(__file__).parent))

from window import area, inside, play, region, save, screen, until, window

FOLDER = Path(sys.argv[-1])
GLANCE = "bl_ext.user_default.gaitrig.gaitrig.scene.retarget.glance"
FRAME, VIEW_PX = 68, 520


def look(at_m, distance_m):
    """From the front left, with the place near the middle of the picture."""
    view = area().spaces.active.region_3d
    view.view_rotation, view.view_distance = Euler((1.25, 0, 1.0)).to_quaternion(), distance_m
    view.view_location = at_m + view.view_rotation @ Vector((0.02 * distance_m, 0, 0))


def picture(name, rows=slice(None), *, with_tab=True):
    """`rows` count from the sidebar's top."""
    for _ in range(5):
        area().tag_redraw()
        yield
    side = region("UI")
    shown = screen(FOLDER)[side.y : side.y + side.height, side.x - VIEW_PX : side.x + side.width * with_tab]
    save(shown[::-1][rows][::-1], FOLDER / f"panel-{name}.png")


def dynamics(walker):
    """The other panels are taken away, since a script cannot fold them."""
    for one in window().scene.objects:
        one.hide_set(walker not in (one, one.parent))
    bpy.context.view_layer.objects.active = walker
    walker.select_set(True)
    panel = bpy.types.GAITRIG_PT_weight
    panels = [getattr(bpy.types, name) for name in dir(bpy.types) if name.startswith("GAITRIG_PT_")]
    for one in panels:
        bpy.utils.unregister_class(one)
    bpy.utils.register_class(type("GAITRIG_PT_unfolded", (panel,), {"bl_options": set()}))
    window().scene.gaitrig_weight.show_torques = True
    with inside():
        bpy.ops.gaitrig.analyze_weight()
    look(walker.matrix_world @ walker.pose.bones[0].head + Vector((0, 0.15, -0.62)), 3.4)
    for _ in range(20):
        yield
    yield from picture("weight", slice(0, 520))
    while waiting := [one for one in panels if not one.is_registered]:  # parents first
        for one in (one for one in waiting if hasattr(bpy.types, getattr(one, "bl_parent_id", "Panel"))):
            bpy.utils.register_class(one)


def steps():
    bpy.data.batch_remove(bpy.data.objects)
    space, scene, ops = area().spaces.active, window().scene, bpy.ops.gaitrig
    space.show_gizmo = space.show_region_toolbar = space.overlay.show_text = space.overlay.show_cursor = False
    space.overlay.show_axis_x = space.overlay.show_axis_y = space.overlay.show_floor = False
    space.show_region_ui = True
    yield from until(lambda: not region("UI").is_property_readonly("active_panel_category"), "the tabs are drawn")
    region("UI").active_panel_category = "GaitRig"
    with inside():
        ops.demo()
    scene.frame_set(FRAME)
    walker = bpy.context.view_layer.objects.active
    hips_m = walker.matrix_world @ walker.pose.bones[0].head
    look(hips_m + Vector((0, 0.3, 0)), 4.0)
    yield from picture("before", slice(470, 650), with_tab=False)
    with inside():
        ops.fix_feet()
    yield from picture("after")
    record = walker.animation_data.action.gaitrig[0].original.gaitrig[0]
    record.active_contact = max(at for at, row in enumerate(record.contacts) if row.frame_start <= FRAME)
    scene.gaitrig_contact.move_m = 0, -0.18
    yield from picture("live", slice(470, 650), with_tab=False)
    scene.gaitrig_contact.move_m = 0, 0
    with inside():
        ops.add_figure()
        ops.retarget(offset=(1.0, 0, 0))
    figure, glance = bpy.context.view_layer.objects.active.name, sys.modules[GLANCE]
    bpy.context.view_layer.objects.active.hide_set(True)
    look(hips_m + Vector((0.5, 0.6, -1.3)), 5.5)
    yield from until(lambda: glance.last(scene.objects[figure], True), "the parts are found")
    yield from picture("character", slice(0, 410))
    yield from dynamics(walker)
    print("All steps passed.", flush=True)


play(steps(), FOLDER)
