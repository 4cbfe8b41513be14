"""The main job against Blender's own BVH importer, and how it grows with the length of the take.

    python benchmarks/main_job.py [--frames 10000] [--repeats 3]

Needs the bpy module. Every measurement has a fresh process, and the two contenders take turns. Times are the least
processor time of the repeats. Memory is how far the job raises the process's peak. Exits with 1 if a bar is missed.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from gaitrig.core.formats.bvh import write_bvh
from gaitrig.core.synthetic.spoil import drifting, shaky
from gaitrig.core.synthetic.walk import Gait, footsteps, straight, walk

FPS = 120
MOST_GROWTH = 12


def write_take(path: Path, frames: int) -> None:
    gait = Gait()
    route = straight(gait.stride_m / gait.stride_s)
    motion = walk(gait, route, footsteps(gait, route, frames / FPS), frames, 1 / FPS)
    write_bvh(path, shaky(drifting(motion), degrees=0.8))


def peak_mb() -> float:
    status = Path("/proc/self/status")  # on Linux, ru_maxrss starts from the parent's
    if status.exists():
        return int(status.read_text().split("VmHWM:")[1].split()[0]) / 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024**2


def measure(who: str, path: str) -> None:
    import bpy

    import gaitrig

    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.context.scene.render.fps = FPS
    gaitrig.register()
    steps = {"import": lambda: bpy.ops.import_anim.bvh(filepath=path)}
    if who == "gaitrig":
        steps = {
            "import": lambda: bpy.ops.gaitrig.import_bvh(filepath=path),
            "detect": bpy.ops.gaitrig.detect_contacts,
            "fix and bake": bpy.ops.gaitrig.fix_feet,
        }
    seconds, before_mb = {}, peak_mb()
    for name, step in steps.items():
        start = time.process_time()
        if step() != {"FINISHED"}:
            raise RuntimeError(f"{name} did not finish")
        bpy.context.view_layer.update()
        seconds[name] = time.process_time() - start
    figures = {"steps": seconds, "seconds": sum(seconds.values()), "mb": peak_mb() - before_mb}
    Path(path).with_suffix(".json").write_text(json.dumps(figures))
    os._exit(0)  # Blender as a module can hang on the way out


def run(who: str, path: Path) -> dict:
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}  # idle threads would count as processor time
    command = [sys.executable, __file__, "--measure", who, str(path)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=environment)
    return json.loads(path.with_suffix(".json").read_text())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--frames", type=int, default=10_000, help="of the shorter take; the longer has ten times more")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--measure", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        measure(*options.measure)
    with tempfile.TemporaryDirectory() as folder:
        short, long = Path(folder, "short.bvh"), Path(folder, "long.bvh")
        write_take(short, options.frames)
        write_take(long, 10 * options.frames)
        rounds = [(run("blender", short), run("gaitrig", short), run("gaitrig", long)) for _ in range(options.repeats)]
    theirs, ours, longer = (min(runs, key=lambda one: one["seconds"]) for runs in zip(*rounds))

    for label, frames, one in (("Blender's importer", 1, theirs), ("GaitRig", 1, ours), ("GaitRig", 10, longer)):
        steps = ", ".join(f"{name} {seconds:.2f} s" for name, seconds in one["steps"].items())
        print(f"{label:<19}{frames * options.frames:>8} frames {one['seconds']:6.2f} s {one['mb']:6.0f} MB  ({steps})")
    ratios = [
        ("whole job / Blender's importer", ours["seconds"] / theirs["seconds"], 1),
        ("time, for ten times the frames", longer["seconds"] / ours["seconds"], MOST_GROWTH),
        ("memory, for ten times the frames", longer["mb"] / ours["mb"], MOST_GROWTH),
    ]
    for label, ratio, bar in ratios:
        print(f"{label:<34}{ratio:6.2f}  (at most {bar}){'' if ratio <= bar else '  MISSED'}")
    return int(any(ratio > bar for _, ratio, bar in ratios))


if __name__ == "__main__":
    sys.exit(main())
