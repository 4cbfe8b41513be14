"""The main job against Blender's own BVH importer, and how it grows with the length of the take.

    python benchmarks/main_job.py [--fps 30 120 | --takes A.bvh B.bvh] [--frames 10000] [--repeats 7] [--no-growth]

Needs the bpy module. Every measurement has a fresh process, and the two contenders take turns. Times are the least
processor time of the repeats. Memory is how far the job raises the process's peak. Exits with 1 if a bar is missed.
"""

import argparse
import gc
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from gaitrig.core.formats.bvh import read_bvh, write_bvh
from gaitrig.core.synthetic.demo import drifting, shaky
from gaitrig.core.synthetic.walk import Gait, footsteps, straight, walk

MOST_IMPORT, MOST_GROWTH = 1 / 3, 12
MOST_JOB, MOST_JOB_AT_120_FPS = 0.6, 0.45


def write_walk(fps: int, path: Path, frames: int) -> int:
    """A generated walk that drifts and shakes. Returns its rate."""
    gait = Gait()
    route = straight(gait.stride_m / gait.stride_s)
    motion = walk(gait, route, footsteps(gait, route, frames / fps), frames, 1 / fps)
    write_bvh(path, shaky(drifting(motion), degrees=0.8))
    return fps


def write_repeated(source: Path, path: Path, frames: int) -> int:
    """A capture played forwards and backwards in turn, so that it never jumps. Returns its rate."""
    take = read_bvh(source)
    forwards = np.arange(take.skip_frames, take.motion.frames)
    write_bvh(path, take.motion.take(np.resize(np.r_[forwards, forwards[-2:0:-1]], frames)), take.layout)
    return round(1 / take.motion.frame_time_s)


def peak_mb() -> float:
    status = Path("/proc/self/status")  # on Linux, ru_maxrss starts from the parent's
    if status.exists():
        return int(status.read_text().split("VmHWM:")[1].split()[0]) / 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024**2


def measure(who: str, path: str, fps: str) -> None:
    import bpy

    import gaitrig
    from gaitrig.scene import compat

    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.context.scene.render.fps = int(fps)
    gaitrig.register()
    steps = {"import": lambda: bpy.ops.import_anim.bvh(filepath=path)}
    if who == "gaitrig":
        steps = {
            "import": lambda: bpy.ops.gaitrig.import_bvh(filepath=path),
            "detect": bpy.ops.gaitrig.detect_contacts,
            "fix and bake": bpy.ops.gaitrig.fix_feet,
        }
    gc.collect()  # or either job would pay for collecting what starting up left behind
    seconds, before_mb = {}, peak_mb()
    for name, step in steps.items():
        start = time.process_time()
        if step() != {"FINISHED"}:
            raise RuntimeError(f"{name} did not finish")
        bpy.context.view_layer.update()
        seconds[name] = time.process_time() - start
    figures = {"steps": seconds, "seconds": sum(seconds.values()), "mb": peak_mb() - before_mb, "peak_mb": peak_mb()}
    figures["keys"] = [
        sum(
            len(curve.keyframe_points)
            for curve in compat.curves(action, compat.slot_of(bpy.context.object.animation_data))
        )
        for action in bpy.data.actions
    ]
    Path(path).with_suffix(".json").write_text(json.dumps(figures))
    os._exit(0)  # Blender as a module can hang on the way out


def run(who: str, path: Path, fps: int) -> dict:
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}  # idle threads would count as processor time
    command = [sys.executable, __file__, "--measure", who, str(path), str(fps)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=environment)
    return json.loads(path.with_suffix(".json").read_text())


def compare(write: Callable[[Path, int], int], frames: int, repeats: int, growth: bool) -> bool:
    """Print the figures for one take. Returns whether it meets every bar."""
    plan = [("Blender's importer", "blender", frames), ("GaitRig", "gaitrig", frames)]
    plan += [("GaitRig", "gaitrig", 10 * frames)] if growth else []
    with tempfile.TemporaryDirectory() as folder:
        paths = {count: Path(folder, f"{count}.bvh") for _, _, count in plan}
        rates = {count: write(path, count) for count, path in paths.items()}
        rounds = [[run(who, paths[count], rates[count]) for _, who, count in plan] for _ in range(repeats)]
    theirs, ours, *longer = best = [min(runs, key=lambda one: one["seconds"]) for runs in zip(*rounds)]
    for (label, _, count), one in zip(plan, best):
        steps = ", ".join(f"{name} {seconds:.2f} s" for name, seconds in one["steps"].items())
        print(f"  {label:<19}{count:>8} frames {one['seconds']:6.2f} s {one['mb']:6.0f} MB  ({steps})")
    most_job = MOST_JOB_AT_120_FPS if rates[frames] >= 120 else MOST_JOB
    ratios = [
        ("import / Blender's importer", ours["steps"]["import"] / theirs["seconds"], MOST_IMPORT),
        ("whole job / Blender's importer", ours["seconds"] / theirs["seconds"], most_job),
    ]
    for one in longer:
        ratios.append(("time, for ten times the frames", one["seconds"] / ours["seconds"], MOST_GROWTH))
        ratios.append(("memory, for ten times the frames", one["mb"] / ours["mb"], MOST_GROWTH))
    for label, ratio, bar in ratios:
        print(f"  {label:<34}{ratio:6.2f}  (at most {bar:.3g}){'' if ratio <= bar else '  MISSED'}", flush=True)
    return all(ratio <= bar for _, ratio, bar in ratios)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--fps", type=int, nargs="+", default=[30, 120], help="rates of the generated walk")
    source.add_argument("--takes", type=Path, nargs="+", default=[], help="BVH files to use instead of the walk")
    parser.add_argument("--frames", type=int, default=10_000, help="of the shorter take; the longer has ten times more")
    parser.add_argument("--repeats", type=int, default=7)
    parser.add_argument("--no-growth", action="store_true", help="leave out the longer take")
    parser.add_argument("--measure", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        measure(*options.measure)
    takes = {str(path): partial(write_repeated, path) for path in options.takes}
    takes = takes or {f"Generated walk, {fps} fps": partial(write_walk, fps) for fps in options.fps}
    met = []
    for name, write in takes.items():
        print(name)
        met.append(compare(write, options.frames, options.repeats, not options.no_growth))
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
