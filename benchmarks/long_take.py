"""The memory that it takes to fix an hour at 120 fps, with 31 joints and with 200.

    python benchmarks/long_take.py [--minutes 60] [--joints 31 200 | --take A.bvh] [--in-blender]

Each figure is the peak of a whole, fresh process. With 200 joints it needs 10 GB of temporary files. Exits with 1 if
the command line misses its bar. `--in-blender` needs the bpy module and, for an hour with 31 joints, 16 GB; it has no
bar, since Blender's keys alone take more.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from itertools import chain, cycle, islice
from pathlib import Path

import numpy as np
from main_job import peak_mb, run, write_walk

from gaitrig import cli
from gaitrig.core.anim.motion import Skeleton
from gaitrig.core.formats.bvh import read_bvh, write_bvh

FPS, MOST_GB = 120, {31: 1.0, 200: 4.0}  # by joints
KEY_BYTES = 72  # Blender's BezTriple
GB_PER_MB = 2**20 / 1e9


def write_full_walk(path: Path, frames: int, joints: int) -> None:
    """The generated walk, with fingers that turn as the forearms do, up to so many joints besides the End Sites."""
    write_walk(FPS, path, min(frames, 60 * FPS))
    motion = read_bvh(path).motion
    was = motion.skeleton
    count = joints - was.is_end.count(False)
    hands = [was.names.index(f"{('Left', 'Right')[number % 2]}Hand") for number in range(count)]
    skeleton = Skeleton(
        (*was.names, *(f"Finger{number}" for number in range(count))),
        (*was.parents, *hands),
        np.vstack([was.offsets_m, was.offsets_m[hands] / 3]),
        (*was.is_end, *[False] * count),
    )
    fingers = motion.rotations[:, [was.parents[hand] for hand in hands]]
    write_bvh(path, replace(motion, skeleton=skeleton, rotations=np.concatenate([motion.rotations, fingers], 1)))
    write_laps(path, path, frames)


def write_laps(source: Path, path: Path, frames: int) -> None:
    """The take forwards and backwards in turn, after its calibration pose. Only one lap is ever in memory."""
    take = read_bvh(source)
    write_bvh(path, take.motion, take.layout)
    lines = path.read_bytes().splitlines(keepends=True)
    header, rows = b"".join(lines[: -take.motion.frames]), lines[-take.motion.frames :]
    lap = rows[take.skip_frames :] + rows[-2 : take.skip_frames : -1]
    with path.open("wb") as file:
        file.write(header.replace(b"Frames: %d" % len(rows), b"Frames: %d" % frames))
        file.writelines(islice(chain(rows[: take.skip_frames], cycle(lap)), frames))


def measure(path: str) -> None:
    status = cli.main(["fix", path, "-o", str(Path(path).with_stem("fixed"))])
    Path(path).with_suffix(".json").write_text(json.dumps([peak_mb() * GB_PER_MB, time.process_time()]))
    sys.exit(status)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--joints", type=int, nargs="+", choices=MOST_GB, default=list(MOST_GB))
    parser.add_argument("--take", type=Path, help="a BVH file to repeat instead of the walk")
    parser.add_argument("--in-blender", action="store_true", help="also import, detect and fix it there")
    parser.add_argument("--measure", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        measure(options.measure)
    met = [is_met(options, joints) for joints in ([None] if options.take else options.joints)]
    return int(not all(met))


def is_met(options: argparse.Namespace, joints: int | None) -> bool:
    """Prints the figures. A take of your own has no bar."""
    fps = round(1 / read_bvh(options.take).motion.frame_time_s) if options.take else FPS
    frames = round(options.minutes * 60 * fps)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "long.bvh")
        if options.take:
            write_laps(options.take, path, frames)
        else:
            write_full_walk(path, frames, joints)
        name = options.take or f"Generated walk, {joints} joints"
        print(f"{name}, {frames} frames at {fps} fps, {path.stat().st_size / 1e6:.0f} MB")
        command, environment = (
            [sys.executable, __file__, "--measure", path],
            {**os.environ, "OPENBLAS_NUM_THREADS": "1"},
        )
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=environment)
        peak_gb, seconds = json.loads(path.with_suffix(".json").read_text())
        met = not joints or peak_gb < MOST_GB[joints]
        bar = f"  (under {MOST_GB[joints]}){'' if met else '  MISSED'}" if joints else ""
        print(f"  gaitrig fix {seconds:6.1f} s {peak_gb:6.2f} GB{bar}", flush=True)
        if options.in_blender:
            one = run("gaitrig", path, fps)
            keys = " + ".join(f"{count * KEY_BYTES / 1e9:.2f}" for count in one["keys"])
            print(f"  in Blender  {one['seconds']:6.1f} s {one['peak_mb'] * GB_PER_MB:6.2f} GB  (keys: {keys} GB)")
    return met


if __name__ == "__main__":
    sys.exit(main())
