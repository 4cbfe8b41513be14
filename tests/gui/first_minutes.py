"""The demo, Fix Feet and undo, by mouse and keyboard, in the installed extension. scripts/test-gui runs this."""

import sys
from pathlib import Path

import bpy
import numpy as np

sys.path.insert(0, str(Path(__file__).parent))

from window import area, click, inside, play, press, region, save, screen, until, window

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
