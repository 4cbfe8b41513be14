"""What the overlays add to playback, in a Blender with a window.

    python benchmarks/playback.py [--blender PROGRAM]

Without a screen, put `xvfb-run -a` in front. Blender plays a walk, and the overlays take turns of a few frames.
Exits with 1 if the contacts' overlay misses its bar. The main thread's time is shown too: where a graphics card does
the drawing, it is nearer to what the user waits for.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Iterator
from pathlib import Path

import numpy as np

HERE = Path(__file__).resolve().parent
MOST_ADDED = 0.1
SHOWN = ("nothing", "contacts", "weight")
FRAMES, ROUNDS, TURN, SETTLING = 900, 6, 4, 1
CLOCKS = {"all threads": time.process_time, "main thread": time.thread_time}
MARK = "playback: "


def set_up() -> None:
    """Blender's first screen, with a sliding walk in place of the cube and the view following it."""
    import bpy
    from main_job import write_walk

    import gaitrig

    gaitrig.register()
    scene = bpy.context.scene
    bpy.data.objects.remove(scene.objects["Cube"])
    with tempfile.TemporaryDirectory() as folder:
        scene.render.fps = write_walk(30, path := Path(folder, "walk.bvh"), FRAMES)
        bpy.ops.gaitrig.import_bvh(filepath=str(path))
    bpy.ops.gaitrig.analyze_weight()
    view = next(area for area in bpy.context.screen.areas if area.type == "VIEW_3D").spaces.active
    view.lock_object, view.lock_bone = bpy.context.object, bpy.context.object.data.bones[0].name
    view.region_3d.view_distance = 5.0


def turns(seconds: dict[str, list[list[float]]]) -> Iterator[None]:
    """Goes on at each frame that plays, and notes what a frame of each turn took by each of the clocks."""
    import bpy

    from gaitrig.scene.dynamics.force_drawing import current_picture, current_state
    from gaitrig.scene.overlay.drawing import current_shapes

    scene = bpy.context.scene
    for number in range(ROUNDS):
        for shown in SHOWN[:: -1 if number % 2 else 1]:
            scene.gaitrig.show_overlay, scene.gaitrig_weight.show = shown == "contacts", shown == "weight"
            times = []
            for _ in range(SETTLING + TURN + 1):
                yield
                times.append([clock() for clock in CLOCKS.values()])
            drawn = current_shapes(bpy.context), current_picture(current_state(bpy.context), scene)
            if [one is not None for one in drawn] != [shown == "contacts", shown == "weight"]:
                raise RuntimeError(f"the turn of {shown} drew something else")
            seconds[shown].append(np.median(np.diff(times[SETTLING:], axis=0), axis=0).tolist())


def inside_blender() -> None:
    import bpy

    def step(*_: object) -> None:
        try:
            return next(work)
        except StopIteration:
            print(MARK + json.dumps(seconds), flush=True)
        except Exception:
            traceback.print_exc()
        os._exit(0)

    def play() -> None:
        bpy.context.scene.frame_set(FRAMES // 3)  # with footprints on both sides
        bpy.app.handlers.frame_change_post.append(step)
        with bpy.context.temp_override(window=bpy.context.window_manager.windows[0]):
            bpy.ops.screen.animation_play()

    sys.path[:0] = [str(HERE), str(HERE.parent)]
    bpy.context.preferences.view.show_splash = False
    set_up()
    seconds: dict[str, list[list[float]]] = {shown: [] for shown in SHOWN}
    work = turns(seconds)
    bpy.app.timers.register(play, first_interval=1.0)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--blender", default="blender", help="the program")
    program = parser.parse_args().blender
    command = [program, "--factory-startup", "-p", "0", "0", "1280", "800", "--python-exit-code", "1", "--python"]
    try:
        done = subprocess.run([*command, str(HERE / "playback.py")], capture_output=True, text=True, timeout=600)
    except OSError as error:
        sys.exit(f"{program} cannot be run ({error.strerror}). Name Blender's program with --blender")
    if MARK not in done.stdout:
        sys.exit(f"{done.stdout}{done.stderr}Blender played nothing. It needs a screen, or `xvfb-run -a`")
    seconds = json.loads(done.stdout.split(MARK)[1].splitlines()[0])
    met = True
    for number, clock in enumerate(CLOCKS):
        off, *others = (1000 * np.array(seconds[shown])[:, number] for shown in SHOWN)
        print(f"Playback, {clock}: {np.median(off):.1f} ms a frame with no overlay")
        for shown, on in zip(SHOWN[1:], others):
            share = np.median(on / off) - 1
            has_bar = (shown, clock) == ("contacts", "all threads")
            missed = has_bar and share >= MOST_ADDED
            bar = f"  (under {MOST_ADDED:.0%}){'  MISSED' * bool(missed)}" if has_bar else ""
            print(f"  {shown + ' overlay':<18}{np.median(on - off):+6.1f} ms {share:+7.1%}{bar}")
            met &= not missed
    return int(not met)


if __name__ == "__main__":
    if "bpy" in sys.modules:
        inside_blender()
    else:
        sys.exit(main())
