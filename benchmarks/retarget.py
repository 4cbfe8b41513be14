"""Retarget, fix and bake, against Copy Rotation constraints baked with Bake Action.

    python benchmarks/retarget.py [--frames 10000] [--fps 120] [--repeats 3]
    python benchmarks/retarget.py --skin [--frames 2400] [--fps 30]

Needs the bpy module. Both put the same sliding walk onto the same Mixamo skeleton, in one process and in turns. Times
are the least processor time of the repeats. Exits with 1 if GaitRig misses the bar for a take of that length.

With --skin the character is stocky and skinned, so its arms must be kept out of its body all the way. GaitRig must then
be twice as fast, and ten times the frames may cost twelve times the time.
"""

import argparse
import math
import os
import sys
import tempfile
import time
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # idle threads would count as processor time
sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import bpy

# isort: split
import bmesh
import characters
import rigs
import takes

import gaitrig
from gaitrig.core.body.mapping import _mapped
from gaitrig.core.formats.bvh import write_bvh

LEAST_RATIO, LEAST_SHORT_RATIO, LEAST_SKINNED_RATIO, MOST_GROWTH = 4, 1.2, 2, 12
LONG_FRAMES = 10_000
STOCKY = rigs.Proportions(width=1.3)


def stage(path: Path, fps: int, skin: bool) -> tuple:
    """The source and the target."""
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.render.fps = fps
    bpy.ops.gaitrig.import_bvh(filepath=str(path))
    source, figure = bpy.context.object, characters.build("mixamo", STOCKY if skin else rigs.LANKY)
    if not skin:
        bpy.data.objects.remove(figure.skin)
    else:
        widen(figure)
    figure.owner.select_set(True)
    source.select_set(False)
    bpy.context.view_layer.update()
    return source, figure.owner


def widen(figure) -> None:
    """Hips so broad that the hands would pass through them, and as many vertices as a game's character has."""
    mesh = bmesh.new()
    mesh.from_mesh(figure.skin.data)
    bmesh.ops.subdivide_edges(mesh, edges=mesh.edges, cuts=2, use_grid_fill=True)
    for vertex in mesh.verts:
        vertex.co.x *= 1 + 0.5 * math.exp(-(((vertex.co.z - 0.85) / 0.2) ** 2))
    mesh.to_mesh(figure.skin.data)
    mesh.free()


def with_gaitrig(source, target) -> set:
    return bpy.ops.gaitrig.retarget(source=source.name, target=target.name)


def without_clearance(source, target) -> set:
    return bpy.ops.gaitrig.retarget(source=source.name, target=target.name, clearance=0)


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


def seconds(job, path: Path, fps: int, skin: bool) -> float:
    source, target = stage(path, fps, skin)
    _mapped.cache_clear()  # or a repeat would find both skeletons mapped already
    start = time.process_time()
    status = job(source, target)
    bpy.context.view_layer.update()
    spent = time.process_time() - start
    if status != {"FINISHED"} or target.animation_data.action.frame_range != source.animation_data.action.frame_range:
        raise RuntimeError(f"{job.__name__} did not write the whole take")
    return spent


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--skin", action="store_true")
    parser.add_argument("--frames", type=int)
    parser.add_argument("--fps", type=int)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    frames, fps, least = (2400, 30, LEAST_SKINNED_RATIO) if options.skin else (LONG_FRAMES, 120, LEAST_RATIO)
    frames, fps = options.frames or frames, options.fps or fps
    least = LEAST_SHORT_RATIO if frames < LONG_FRAMES and not options.skin else least
    bpy.ops.wm.read_factory_settings(use_empty=True)
    gaitrig.register()
    with tempfile.TemporaryDirectory() as folder:
        jobs = [(job, walk(Path(folder), frames, fps)) for job in (with_constraints, with_gaitrig, without_clearance)]
        jobs += [(with_gaitrig, walk(Path(folder), 10 * frames, fps))] if options.skin else []
        rounds = [[seconds(job, path, fps, options.skin) for job, path in jobs] for _ in range(options.repeats)]
    theirs, ours, unclear, *longer = map(min, zip(*rounds))
    print(f"Blender {bpy.app.version_string}, {frames} frames at {fps} a second")
    print(f"Copy Rotation and Bake Action {theirs:6.2f} s\nGaitRig's Retarget            {ours:6.2f} s")
    missed = theirs / ours < least
    print(f"times as fast                 {theirs / ours:6.2f}  (at least {least}){'  MISSED' * missed}")
    print(f"with clearance=0              {theirs / unclear:6.2f}")
    for spent in longer:
        missed |= (grows := spent / ours > MOST_GROWTH)
        print(f"ten times the frames          {spent / ours:6.2f}  (at most {MOST_GROWTH}){'  MISSED' * grows}")
    return int(missed)


def walk(folder: Path, frames: int, fps: int) -> Path:
    path = folder / f"walk-{frames}.bvh"
    write_bvh(path, takes.drifting(takes.walk(seconds=(frames - 1) / fps, fps=fps).motion))
    return path


if __name__ == "__main__":
    status = main()
    sys.stdout.flush()
    os._exit(status)  # Blender as a module can hang on the way out
