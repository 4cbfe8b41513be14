"""How far Physics moves real captures from where a plain fix leaves them. Give parts of names to choose takes."""

import csv
import sys
import time
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
import corpus

from gaitrig.core.anim.kinematics import world_positions_m
from gaitrig.core.correct.settings import Settings
from gaitrig.core.formats.bvh import read_bvh
from gaitrig.core.maths.rotations import norm
from gaitrig.core.pipeline import fix

SECONDS = 20


def takes():
    people = [row for row in corpus.index(quality="clean", ground="level") if not row["file"].startswith("dog/")]
    yield from ((corpus.MOCAP / row["file"], row) for row in people[::3])
    with (corpus.MOCAP / "whole-body/index.csv").open(encoding="utf-8") as file:
        yield from ((corpus.MOCAP / "whole-body" / row["file"], row) for row in csv.DictReader(file))


def timed(motion, settings):
    start_s = time.process_time()
    return fix(motion, settings), time.process_time() - start_s


def main():
    print(f"{'':32}median mm   most mm  on frame  pop  residual force %  not judged %  time, plain = 1")
    rows = []
    for path, row in takes():
        if sys.argv[1:] and not any(part in path.name for part in sys.argv[1:]):
            continue
        motion = read_bvh(path).motion
        motion = motion.take(slice(int(row["skip_frames"]), round(SECONDS / motion.frame_time_s)))
        (plain, plain_s), (result, own_s) = timed(motion, Settings()), timed(motion, Settings(physics=True))
        body, step = plain.analysis.body, max(1, round(1 / 30 / motion.frame_time_s))
        was_m, now_m = (world_positions_m(one.motion) / body.size for one in (plain, result))
        moves_mm, (before, after) = 1000 * norm(now_m - was_m), result.report.physics.values()
        peaks = [norm(np.diff(one[::step], 2, axis=0)).max() for one in (was_m, now_m)]
        rows.append((np.median(moves_mm), moves_mm.max(), peaks[1] / peaks[0], own_s / plain_s))
        print(
            f"{path.name[:32]:32}{rows[-1][0]:9.0f}{rows[-1][1]:10.0f}{moves_mm.max(1).argmax():10}{rows[-1][2]:5.1f}"
            f"{before.force_percent:10.1f} to{after.force_percent:5.1f}{100 * before.held_frames / motion.frames:14.0f}"
            f"{rows[-1][3]:17.1f}",
            flush=True,
        )
    for name, own in (("median", np.median(rows, 0)), ("worst", np.max(rows, 0))):
        print(f"{f'{name} of {len(rows)}':32}{own[0]:9.0f}{own[1]:10.0f}{own[2]:15.1f}{own[3]:49.1f}")


if __name__ == "__main__":
    main()
