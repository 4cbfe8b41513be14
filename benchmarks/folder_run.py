"""The hours of motion that `gaitrig fix FOLDER` cleans in a minute on each core, and how soon oversize files end.

    python benchmarks/folder_run.py

Each run is a fresh process with one job, and its time is the processor's, with starting up, reading and writing.
Exits with 1 if a folder costs more than its bar times the same fixes in memory, or an oversize file too long to answer.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # idle threads would count as processor time

from main_job import write_walk

from gaitrig.core.formats.bvh import read_bvh
from gaitrig.core.pipeline import fix

FOLDERS = {"game clips, 4 s at 30 fps": (60, 4, 30), "captures, a minute at 120 fps": (8, 60, 120)}
MOST_OVER_FIXING, MOST_OVER_FOLDER = 2.5, 1.5


def command_s(*words: object, status: int = 0) -> float:
    before = sum(os.times()[2:4])
    done = subprocess.run([sys.executable, "-m", "gaitrig", *map(str, words)], capture_output=True, text=True)
    if done.returncode != status:
        raise RuntimeError(f"gaitrig {words[0]} gave {done.returncode}: {done.stderr}")
    return sum(os.times()[2:4]) - before


def write_chain(path: Path, channels: str, depth: int = 998, frames: int = 30) -> Path:
    joint = f"JOINT j{{}}\n{{{{\nOFFSET 0 1 0\nCHANNELS {len(channels.split())} {channels}\n"
    hierarchy = "HIERARCHY\nROOT r\n{\nOFFSET 0 0 0\nCHANNELS 0\n" + "".join(map(joint.format, range(depth)))
    width = depth * len(channels.split())
    rows = (" ".join(f"{(frame + at) % 7 / 4:.2f}" for at in range(width)) + "\n" for frame in range(frames))
    path.write_text(hierarchy + "}\n" * (depth + 1) + f"MOTION\nFrames: {frames}\nFrame Time: 0.04\n" + "".join(rows))
    return path


def is_met(label: str, ratio: float, bar: float) -> bool:
    print(f"  {label:<52}{ratio:6.2f}  (at most {bar:g}){'  MISSED' * (ratio > bar)}", flush=True)
    return ratio <= bar


def main(scratch: Path) -> int:
    met = []
    for name, (count, seconds, fps) in FOLDERS.items():
        (folder := scratch / str(fps)).mkdir()
        for number in range(count):  # no two alike, so that nothing learnt of one serves the next
            write_walk(fps, folder / f"{number}.bvh", seconds * fps + number - count // 2)
        folder_s = command_s("fix", folder, "-o", scratch / f"fixed {fps}", "--jobs", 1)
        motions, start = [read_bvh(path).motion for path in folder.iterdir()], time.process_time()
        for motion in motions:
            fix(motion)
        fixing_s, hours = time.process_time() - start, sum(one.duration_s for one in motions) / 3600
        print(f"{count} {name}: {folder_s:.1f} s, or {60 * hours / folder_s:.2f} hours of motion a minute")
        met.append(is_met("over the fixes alone", folder_s / fixing_s, MOST_OVER_FIXING))

    print("Oversize files, over the time of that last folder")
    walk, path, packed = scratch / "30" / "0.bvh", scratch / "path.csv", scratch / "chain.gait"
    path.write_text("1,2\n" * 5_000_000)
    follow = "follow", walk, "--path", path, "-o", scratch / "followed.bvh"
    hinges = write_chain(scratch / "hinges.bvh", "Zrotation")
    free = write_chain(scratch / "free.bvh", "Zrotation Xrotation Yrotation")
    for label, spent_s in {
        "a path of 20 MB is refused": command_s(*follow, status=2),
        "1,000 nested hinges are refused": command_s("pack", hinges, "-o", packed, "--unit", "cm", status=2),
        "1,000 nested free joints are packed": command_s("pack", free, "-o", packed, "--unit", "cm"),
    }.items():
        met.append(is_met(f"{label}, in {spent_s:.1f} s", spent_s / folder_s, MOST_OVER_FOLDER))
    return int(not all(met))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as place:
        sys.exit(main(Path(place)))
