"""The memory that the motion graph of ten minutes of motion takes.

    python benchmarks/motion_graph.py [--minutes 10] [--fps 120] [--clips 10]

The clips are generated walks and runs at several speeds and rates of turn. The figure is the whole process's peak, with
the clips' making and planting. Exits with 1 if it is 2 GB or more.
"""

import argparse
import os
import resource
import sys
import time
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # idle threads would count as processor time
sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import numpy as np
import takes

from gaitrig.core.edit.clip import Source, prepare_steps
from gaitrig.core.edit.following.graph import graph_steps, search_steps
from gaitrig.core.edit.following.path import FloorPath, Way
from gaitrig.core.maths.progress import finish

MOST_GB = 2


def source(number: int, seconds: float, fps: int) -> Source:
    random = np.random.default_rng(number)
    make, speed = (takes.run, 3.0) if number % 5 == 4 else (takes.walk, 1.1)
    made = make(seconds=seconds, fps=fps, speed=speed * random.uniform(0.9, 1.1), turn_deg_s=random.uniform(-30, 30))
    return Source(str(number), takes.jittery(made.motion, degrees=0.1, root_m=0.0005, seed=number))


def peak_gb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--fps", type=int, default=120)
    parser.add_argument("--clips", type=int, default=10)
    options = parser.parse_args()
    sources = [source(number, 60 * options.minutes / options.clips, options.fps) for number in range(options.clips)]
    times = [time.process_time()]
    clips = finish(prepare_steps(sources))
    times.append(time.process_time())
    graph = finish(graph_steps(clips))
    times.append(time.process_time())
    finish(search_steps(graph, Way.along(FloorPath.circle(16, np.zeros(2), 0.0), 1.1, 1.0)))
    planting, building, searching = np.diff([*times, time.process_time()])
    seams = np.count_nonzero(graph.leaves != graph.lands)
    print(f"{sum(clip.motion.frames for clip in clips)} frames, {len(graph.frame)} nodes, {seams} transitions")
    print(f"building / planting the clips        {building / planting:5.2f}")
    print(f"searching 100 m / planting the clips {searching / planting:5.2f}")
    missed = peak_gb() >= MOST_GB
    print(f"peak memory, GB                      {peak_gb():5.2f}  (under {MOST_GB}){'  MISSED' * missed}")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
