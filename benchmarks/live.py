"""What one edited contact costs in a long take, against the take's first fix.

    python benchmarks/live.py [--fps 30 | --take A.bvh] [--frames 10000] [--edits 9] [--repeats 3]

Needs the bpy module. Times are processor time: the least of the first fixes, and the median over the edits, each of
another contact. Exits with 1 if a bar is missed.
"""

import argparse
import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # idle threads would count as processor time

import bpy
import numpy as np
from main_job import write_repeated, write_walk

import gaitrig
from gaitrig.scene.armature.subject import Subject
from gaitrig.scene.live import following

MOST_DRAG, MOST_FIX = 0.25, 0.45


def seconds(job: Callable[[], object]) -> float:
    start = time.process_time()
    job()
    bpy.context.view_layer.update()
    return time.process_time() - start


def measure(path: Path, fps: int, edits: int) -> tuple[float, float, float]:
    """The first fix, a step of a drag, and Fix Feet after an edit."""
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.render.fps = fps
    bpy.ops.gaitrig.import_bvh(filepath=str(path))
    bpy.context.view_layer.update()
    first, owner, steps, fixes = seconds(bpy.ops.gaitrig.fix_feet), bpy.context.object, [], []
    record = Subject.of(owner).record
    for share in np.linspace(0.1, 0.9, edits):
        plants = [at for at, row in enumerate(record.contacts) if row.mode == "PLANT" and row.effector.endswith("FOOT")]
        record.active_contact = plants[int(share * len(plants))]
        drag = following.Drag()
        for _ in range(2):  # the first step of a drag costs as much as Fix Feet
            record.contacts[record.active_contact].frame_end += 1
            step = seconds(lambda drag=drag: drag.step(bpy.context, owner))
        if following.note(owner):
            raise RuntimeError(following.note(owner))
        record.contacts[record.active_contact].frame_end += 1
        steps.append(step)
        fixes.append(seconds(bpy.ops.gaitrig.fix_feet))
    return first, float(np.median(steps)), float(np.median(fixes))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--fps", type=int, default=30, help="of the generated walk")
    parser.add_argument("--take", type=Path, help="a BVH file to repeat instead of the walk")
    parser.add_argument("--frames", type=int, default=10_000)
    parser.add_argument("--edits", type=int, default=9)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    gaitrig.register()
    with tempfile.TemporaryDirectory() as folder:
        path, frames = Path(folder, "take.bvh"), options.frames
        fps = write_repeated(options.take, path, frames) if options.take else write_walk(options.fps, path, frames)
        first, step, fix = np.min([measure(path, fps, options.edits) for _ in range(options.repeats)], 0)
    print(f"{options.take or 'Generated walk'}, {frames} frames at {fps} fps: the first fix takes {first:.2f} s")
    rows = [("a step of a drag", step, MOST_DRAG), ("Fix Feet after one edit", fix, MOST_FIX)]
    for label, own, bar in rows:
        print(f"  {label:<26}{own:6.2f} s {own / first:6.2f}  (at most {bar}){'  MISSED' * int(own / first > bar)}")
    return int(any(own / first > bar for _, own, bar in rows))


if __name__ == "__main__":
    status = main()
    sys.stdout.flush()
    os._exit(status)  # Blender as a module can hang on the way out
