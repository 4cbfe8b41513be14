"""Reduce Keys on the 120 fps captures, after Fix Feet, against Blender's Decimate at the same error in the world.

Exits with 1 if the median of its processor time, over that of Fix Feet, misses the bar.
"""

from __future__ import annotations

import argparse
import csv
import importlib
import os
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # idle threads would count as processor time

import bpy
import numpy as np

import gaitrig
from gaitrig.scene import compat
from gaitrig.scene.animation import keys
from gaitrig.scene.reducing.curves import count

SHARED = Path(os.environ.get("GAITRIG_SHARED", Path(__file__).resolve().parents[2] / "shared"))
MOST_OVER_FIX = 5
_HALVINGS = 6
ops: Any = bpy.ops
context: Any = bpy.context


def joints_m(owner: Any, frames: range) -> Any:
    """Every bone's head and tail, as Blender poses them."""
    found = np.empty((len(frames), 2, len(owner.pose.bones), 3), np.float32)
    for row, frame in zip(found, frames):
        context.scene.frame_set(frame)
        for points, name in zip(row, ("head", "tail")):
            owner.pose.bones.foreach_get(name, points.reshape(-1))
    return found


def error_mm(owner: Any, frames: range, wanted_m: Any) -> float:
    return 1000 * float(np.linalg.norm(joints_m(owner, frames) - wanted_m, axis=-1).max())


def decimated(owner: Any, dense: Any, slot: int, frames: range, wanted_m: Any, most_mm: float) -> int:
    """The fewest keys that Decimate leaves within `most_mm`, over a search of its Error Margin.

    A curve that stands still counts as one key, as with Reduce Keys, although Decimate always leaves two.
    """
    window = context.window_manager.windows[0]
    area = window.screen.areas[0]
    area.type = "GRAPH_EDITOR"
    area.spaces[0].dopesheet.show_only_selected = False
    smooth = dense.copy()
    for curve in compat.curves(smooth, slot):  # it does best from Bezier keys with automatic handles
        curve.keyframe_points.foreach_set("interpolation", [2] * len(curve.keyframe_points))
        curve.update()
    low, high, counts = 1e-5, 1e-2, []
    for _ in range(_HALVINGS):
        margin, trial = (low * high) ** 0.5, smooth.copy()
        compat.assign(owner, trial, slot)
        with context.temp_override(window=window, area=area, region=area.regions[-1]):
            ops.graph.select_all(action="SELECT")
            ops.graph.decimate(mode="ERROR", remove_error_margin=margin)
        if error_mm(owner, frames, wanted_m) <= most_mm:
            low, heights = margin, (keys.read(curve)[:, 1] for curve in compat.curves(trial, slot))
            counts.append(sum(len(own) if np.ptp(own) > 1e-7 else 1 for own in heights))
        else:
            high = margin
        bpy.data.actions.remove(trial)
    if not 0 < len(counts) < _HALVINGS:
        raise RuntimeError("Decimate's best Error Margin lies outside the search")
    return min(counts)


def feet(row: dict[str, str], clean: Any, paths: list[Path]) -> dict[str, float]:
    """The referee's measures of the fixed file and the reduced one, over the capture's stances."""
    measure, take = (importlib.import_module(name) for name in ("measure", "take"))
    ankles, toes = (row["left_ankle"], row["right_ankle"]), (row["left_toe"], row["right_toe"])
    rig = measure.Rig(ankles, toes, "XYZ".index(row["up_axis"][-1].upper()))
    source, fixed, reduced = (measure.body(one, rig) for one in (clean, *map(take.read, paths)))
    before, after = measure.judge(source, source, fixed), measure.judge(source, fixed, reduced)
    jolt = max(after[name] for name in ("knee_jolt", "foot_jolt", "hips_jolt"))
    return {"slide_fixed_mm": before["slide_mm"], "slide_mm": after["slide_mm"], "jolt": jolt}


def figures(row: dict[str, str], folder: Path, tolerance_mm: float, decimate: bool) -> dict[str, float]:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    path, skip = SHARED / "mocap" / row["file"], int(row["skip_frames"] or 0)
    ops.gaitrig.import_bvh(filepath=str(path), use_file_rate=True, skip_frames=skip)
    owner: Any = context.object
    biped, started = row["motion"] != "non-humanoid", time.process_time()
    if biped:
        ops.gaitrig.fix_feet()
    fixing_s, dense, slot = (
        time.process_time() - started,
        owner.animation_data.action,
        compat.slot_of(owner.animation_data),
    )
    frames = range(1, round(dense.frame_range[1]) + 1)
    wanted_m, paths = joints_m(owner, frames), [folder / "fixed.bvh", folder / "reduced.bvh"]
    ops.gaitrig.export_bvh(filepath=str(paths[0]), calibration=False)
    started = time.process_time()
    ops.gaitrig.reduce_keys(tolerance_mm=tolerance_mm)
    reducing_s, before, after = (
        time.process_time() - started,
        count(dense, slot),
        count(owner.animation_data.action, slot),
    )
    found = {"frames": len(frames), "keys": after / before, "error_mm": error_mm(owner, frames, wanted_m)}
    moving = [one for one in compat.curves(owner.animation_data.action, slot) if len(one.keyframe_points) > 1]
    found["moving_keys"] = sum(len(one.keyframe_points) for one in moving) / len(moving) / len(frames)
    if biped:
        ops.gaitrig.export_bvh(filepath=str(paths[1]), calibration=False)
        clean = importlib.import_module("take").read(path)
        found |= feet(row, clean.cut(skip, len(clean.values)), paths) | {"time_over_fix": reducing_s / fixing_s}
    if decimate:
        found["decimate_keys"] = decimated(owner, dense, slot, frames, wanted_m, tolerance_mm) / before
        found["over_decimate"] = found["keys"] / found["decimate_keys"]
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tolerance", type=float, default=2.0, metavar="MM")
    parser.add_argument("--no-decimate", action="store_true", help="leave out the comparison, which is slow")
    parser.add_argument("only", nargs="*", metavar="NAME", help="parts of file names; default: all")
    args = parser.parse_args()
    if not (SHARED / "referee").is_dir():
        sys.exit(f"{SHARED / 'referee'} is absent. Name the folder that holds it in GAITRIG_SHARED.")
    sys.path.insert(0, str(SHARED / "referee"))
    gaitrig.register()
    with (SHARED / "mocap" / "index.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if round(float(row["fps"])) == 120]
    table = {}
    for row in (row for row in rows if any(name in row["file"] for name in args.only or [""])):
        with tempfile.TemporaryDirectory() as scratch:
            table[row["file"]] = own = figures(row, Path(scratch), args.tolerance, not args.no_decimate)
        print(f"| {row['file']} |", ", ".join(f"{name} {value:.4g}" for name, value in own.items()), "|", flush=True)
    for name in dict.fromkeys(name for own in table.values() for name in own):
        values = [own[name] for own in table.values() if name in own]
        print(
            f"| {name} | median {np.nanmedian(values):.4g}, most {np.nanmax(values):.4g}, of {len(values)} |",
            flush=True,
        )
    ratio = np.median([own["time_over_fix"] for own in table.values() if "time_over_fix" in own] or [0])
    missed = bool(ratio > MOST_OVER_FIX)
    print(f"time over Fix Feet {ratio:.2f}  (at most {MOST_OVER_FIX}){'  MISSED' * missed}", flush=True)
    return int(missed)


if __name__ == "__main__":
    os._exit(main())  # Blender as a module can hang on the way out
