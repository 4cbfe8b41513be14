"""The demo, Fix Feet, drags and undo, by mouse and keyboard, in the installed extension. scripts/test-gui runs this."""

import sys
from pathlib import Path

import bpy
import numpy as np
from bpy_extras.view3d_utils import location_3d_to_region_2d

sys.path.insert(0, str(Path(__file__).parent))

from window import area, click, drag, find_field, inside, play, press, region, save, screen, send, until, window

FOLDER = Path(sys.argv[-1])
EXTENSION = "bl_ext.user_default.gaitrig"
PATCH_PX = 80


def armatures():
    return [one for one in bpy.data.objects if one.type == "ARMATURE"]


def playing():
    return armatures()[0].animation_data.action.name


def is_idle():
    return not window().modal_operators


def toe_paths_m():
    """(frames, 2, 3), as Blender plays them."""
    scene, rig, paths = window().scene, armatures()[0], []
    now = scene.frame_current
    for frame in range(scene.frame_start, scene.frame_end + 1):
        scene.frame_set(frame)
        paths.append([rig.matrix_world @ rig.pose.bones[f"{side}ToeBase"].head for side in ("Left", "Right")])
    scene.frame_set(now)
    return np.array(paths)


def still_share(paths_m):
    """Of the time, the share for which a toe moves less than 1 cm a second."""
    return np.mean(np.linalg.norm(np.diff(paths_m, axis=0), axis=-1) * window().scene.render.fps < 0.01)


def shapes():
    return sys.modules[f"{EXTENSION}.gaitrig.scene.overlay.shapes"]


def shows(colours):
    """Whether the 3D view and the timeline each have a patch in these colours."""
    found = []
    for of in ("VIEW_3D", "DOPESHEET_EDITOR"):
        shown = region(of=of)
        width = shown.width - (region("UI").width if of == "VIEW_3D" else 0)
        pixels = screen(FOLDER)[shown.y : shown.y + shown.height, shown.x : shown.x + width] / 255
        pixels = pixels[np.ptp(pixels, axis=-1) > 0.2]  # Blender's own greys are in the overlay too
        found.append(np.sum(np.abs(pixels[:, None] - colours).max(-1).min(-1) < 0.06) > PATCH_PX)
    return found


def shows_overlay():
    return shows(shapes().KIND_COLOURS)


def shows_sliding():
    return shows([shapes().RED])


def shows_planted():
    return all(shows_overlay()) and not any(shows_sliding())


def passed(step):
    save(screen(FOLDER), FOLDER / f"{step}.png")
    print(f"Passed: {step}", flush=True)


def has_tab():
    try:
        region("UI").active_panel_category = "GaitRig"
    except (AttributeError, TypeError):  # the tabs exist once the sidebar has been drawn
        return False
    region("UI").tag_redraw()
    return True


def record():
    return armatures()[0].animation_data.action.gaitrig[0].original.gaitrig[0]


def gap_mm(paths_m):
    return 1000 * np.linalg.norm(toe_paths_m() - paths_m, axis=-1).max()


def undone(paths_m, what):
    """One step takes back both the change and its result."""
    yield from press("Z", ctrl=True)
    yield from until(lambda: gap_mm(paths_m) < 0.01, f"{what} is undone")
    assert all(row.origin == "DETECTED" for row in record().contacts) and len(bpy.data.actions) == 2
    yield from until(shows_planted, "the overlay is back")


def drags(planted_m):
    scene, drawing = window().scene, sys.modules[f"{EXTENSION}.gaitrig.scene.overlay.drawing"]
    now, bars = scene.frame_current, region(of="DOPESHEET_EDITOR")
    left = [(row.frame_start, row.frame_end) for row in record().contacts if row.effector == "LEFT_FOOT"]
    start, end = min(own for own in left if own[0] > now)

    def on_bar(frame, above_px=0):
        with inside(of="DOPESHEET_EDITOR"):
            bottom, height, _ = drawing.bar_rows_px(bpy.context, 2)
        assert height >= 8, height  # in the default Timeline
        return bars.x + bars.view2d.view_to_region(frame, 0, clip=False)[0], int(
            bars.y + bottom + 1.5 * height + above_px
        )

    def has_followed():
        assert gap_mm(planted_m) > 5, gap_mm(planted_m)
        save(screen(FOLDER), FOLDER / "6-midway.png")

    yield from drag(on_bar(end + 0.5), on_bar(end - 9.5), has_followed)
    edited = [(row.frame_start, row.frame_end) for row in record().contacts if row.origin == "USER"]
    assert edited == [(start, end - 10)] and is_idle() and gap_mm(planted_m) > 5, edited
    assert scene.frame_current == now
    passed("6-retimed")
    yield from undone(planted_m, "the retiming")

    yield from drag(on_bar(end + 0.5, -6), on_bar(end - 9.5), has_followed, key="ESC")
    assert gap_mm(planted_m) < 0.5 and all(row.origin == "DETECTED" for row in record().contacts)

    yield from press("LEFTMOUSE", on_bar(end + 0.5, 9))
    assert abs(window().scene.frame_current - end) <= 1, "the ruler above a bar's end still scrubs"
    yield from press("Z", ctrl=True)  # a change of frame is a step too

    scene, middle = window().scene, (start + end) // 2
    scene.frame_set(middle)

    def on_floor(place_m):
        x, y = location_3d_to_region_2d(region(), area().spaces.active.region_3d, (*place_m[:2], 0))
        return region().x + round(x), region().y + round(y)

    area().spaces.active.show_gizmo = True
    toe_m, by_m = planted_m[middle - scene.frame_start, 0], np.array([0.12, 0, 0])
    yield from press("NUMPAD_8", on_floor(toe_m))
    yield from drag(on_floor(toe_m), on_floor(toe_m + by_m), has_followed)
    moved_m = toe_paths_m()[middle - scene.frame_start, 0] - toe_m
    assert np.linalg.norm(moved_m - by_m) < 0.025 and still_share(toe_paths_m()) > 0.25, moved_m
    yield from send("MOUSEMOVE", "NOTHING", on_floor(toe_m + 0.95 * by_m))
    passed("6-footprint")
    area().spaces.active.show_gizmo = False
    yield from undone(planted_m, "the footprint's move")

    x, y = yield from find_field("gaitrig.strength")
    yield from drag((x + 110, y), (x - 40, y), has_followed)
    assert window().scene.gaitrig.strength < 0.8 and gap_mm(planted_m) > 5
    passed("6-strength")
    yield from undone(planted_m, "the change of Strength")
    assert window().scene.gaitrig.strength == 1


def steps():
    assert EXTENSION in bpy.context.preferences.addons and "gaitrig" not in sys.modules
    yield from until(lambda: screen(FOLDER).any(), "the window is drawn")
    # The default cube would hide the walk, and Blender's own colours must not pass for the overlay's.
    bpy.data.batch_remove(bpy.data.objects)
    space = area().spaces.active
    space.show_gizmo = space.show_region_toolbar = space.overlay.show_axis_x = space.overlay.show_axis_y = False
    space.show_region_ui = True
    yield from until(has_tab, "the sidebar has a GaitRig tab")
    with inside():
        bpy.ops.ed.undo_push(message="Empty scene")
    yield from until(lambda: not any(shows_overlay()), "the empty scene is drawn")
    passed("1-tab")

    yield from click("gaitrig.demo")
    yield from until(lambda: armatures() and is_idle(), "the demo is added")
    original, sliding_m = playing(), toe_paths_m()
    assert len(armatures()) == 1 and np.ptp(sliding_m, axis=0).max() > 2
    assert still_share(sliding_m) < 0.05, still_share(sliding_m)
    window().scene.frame_set(len(sliding_m) // 2)
    yield from press("NUMPAD_PERIOD")
    yield from press("WHEELDOWNMOUSE")
    yield from until(lambda: all(shows_overlay() + shows_sliding()), "the overlay shows contacts and slides")
    passed("2-demo")

    yield from click("gaitrig.fix_feet")
    yield from until(lambda: playing() != original and is_idle(), "the fixed action plays")
    fixed, planted_m = playing(), toe_paths_m()
    assert still_share(planted_m) > 0.25, still_share(planted_m)
    yield from until(shows_planted, "the overlay shows contacts and no slide")
    passed("3-fixed")

    window().scene.gaitrig.show_overlay = False
    yield from until(lambda: not any(shows_overlay()), "the overlay is gone")
    passed("4-overlay-off")
    window().scene.gaitrig.show_overlay = True
    yield from until(lambda: all(shows_overlay()), "the overlay is back")

    yield from press("Z", ctrl=True)
    yield from until(lambda: playing() == original and any(shows_sliding()), "Fix Feet is undone")
    assert fixed not in bpy.data.actions and np.allclose(toe_paths_m(), sliding_m, atol=1e-6)
    passed("5-undone")

    yield from press("Z", ctrl=True, shift=True)
    yield from until(lambda: playing() == fixed and shows_planted(), "Fix Feet is redone")
    assert np.allclose(toe_paths_m(), planted_m, atol=1e-6)
    passed("6-redone")

    yield from drags(planted_m)

    trunk = [sys.modules[f"{EXTENSION}.gaitrig.scene.overlay.bone_map"].COLOURS["middle"]]
    assert not shows(trunk)[0]
    window().scene.gaitrig.show_bone_map = True
    yield from until(lambda: shows(trunk)[0], "the mapped bones are drawn")
    passed("6-bone-map")
    window().scene.gaitrig.show_bone_map = False

    for _ in range(2):
        yield from press("Z", ctrl=True)
    yield from until(lambda: not armatures() and not any(shows_overlay()), "the demo is undone")
    assert not bpy.data.actions
    passed("7-empty")
    print("All steps passed.", flush=True)


play(steps(), FOLDER)
