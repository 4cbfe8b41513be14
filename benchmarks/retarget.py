"""Retarget, fix and bake, against Copy Rotation constraints baked with Bake Action.

    python benchmarks/retarget.py [--frames 10000] [--fps 120] [--repeats 3]

Needs the bpy module. Both put the same sliding walk onto the same Mixamo skeleton, in one process and in turns. Times
are the least processor time of the repeats. Exits with 1 if GaitRig is less than 4 times as fast.
"""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # idle threads would count as processor time
sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import bpy
import characters
import rigs
import takes

import gaitrig
from gaitrig.core.formats.bvh import write_bvh

LEAST_RATIO = 4


def stage(path: Path, fps: int) -> tuple:
    """The source and the target. The target has no skin, which would only slow the constraints' bake."""
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.render.fps = fps
    bpy.ops.gaitrig.import_bvh(filepath=str(path))
    source, figure = bpy.context.object, characters.build("mixamo", rigs.LANKY)
    bpy.data.objects.remove(figure.skin)
    figure.owner.select_set(True)
    source.select_set(False)
    bpy.context.view_layer.update()
    return source, figure.owner


def with_gaitrig(source, target) -> set:
    return bpy.ops.gaitrig.retarget(source=source.name, target=target.name)


def with_constraints(source, target) -> set:
    """Only the bones that the source has are constrained and baked, with no scale curves."""
    bpy.ops.object.mode_set(mode="POSE")
    for bone in target.pose.bones:
        name = bone.name.removeprefix("mixamorig:")
        shared = (bone if hasattr(bone, "select") else bone.bone).select = name in source.pose.bones
        for kind in ("COPY_ROTATION", "COPY_LOCATION")[: shared + (name == "Hips")]:
            constraint = bone.constraints.new(kind)
            constraint.target, constraint.subtarget = source, name
    start, end = map(round, source.animation_data.action.frame_range)
    return bpy.ops.nla.bake(
        frame_start=start,
        frame_end=end,
        only_selected=True,
        visual_keying=True,
        clear_constraints=True,
        bake_types={"POSE"},
        channel_types={"LOCATION", "ROTATION"},
    )


def seconds(job, path: Path, fps: int) -> float:
    source, target = stage(path, fps)
    start = time.process_time()
    status = job(source, target)
    bpy.context.view_layer.update()
    spent = time.process_time() - start
    if status != {"FINISHED"} or target.animation_data.action.frame_range != source.animation_data.action.frame_range:
        raise RuntimeError(f"{job.__name__} did not write the whole take")
    return spent


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--frames", type=int, default=10_000)
    parser.add_argument("--fps", type=int, default=120)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    bpy.ops.wm.read_factory_settings(use_empty=True)
    gaitrig.register()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "walk.bvh")
        write_bvh(path, takes.drifting(takes.walk(seconds=(options.frames - 1) / options.fps, fps=options.fps).motion))
        jobs = with_constraints, with_gaitrig
        rounds = [[seconds(job, path, options.fps) for job in jobs] for _ in range(options.repeats)]
    theirs, ours = map(min, zip(*rounds))
    print(f"Blender {bpy.app.version_string}, {options.frames} frames at {options.fps} a second")
    print(f"Copy Rotation and Bake Action {theirs:6.2f} s\nGaitRig's Retarget            {ours:6.2f} s")
    missed = theirs / ours < LEAST_RATIO
    print(f"times as fast                 {theirs / ours:6.2f}  (at least {LEAST_RATIO}){'  MISSED' * missed}")
    return int(missed)


if __name__ == "__main__":
    status = main()
    sys.stdout.flush()
    os._exit(status)  # Blender as a module can hang on the way out
