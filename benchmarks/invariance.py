"""How far a hip, knee or ankle of a fixed capture moves when the capture is first cut, or resampled.

python benchmarks/invariance.py TAKE.bvh ...
"""

import argparse
from dataclasses import replace

import numpy as np

from gaitrig.core.anim.kinematics import world_positions_m
from gaitrig.core.anim.motion import Motion, sampled
from gaitrig.core.correct.settings import Settings
from gaitrig.core.formats.bvh import read_bvh
from gaitrig.core.pipeline import fix

SETTINGS = Settings(skip_frames=0, cyclic=False)
SHORTEST_S, LONGEST_S = 2, 12


def moves_mm(take: Motion, random: np.random.Generator) -> tuple[float, float]:
    """With a quarter to three quarters cut off one end; and at 24 or 120 fps, whichever is further from its own."""
    whole, at = fix(take, SETTINGS), int(random.uniform(0.25, 0.75) * take.frames)
    joints = [joint for leg in whole.analysis.body.parts.legs for joint in (leg.hip, leg.knee, leg.ankle)]

    def off_mm(given: Motion, wanted: Motion) -> float:
        gaps_m = world_positions_m(fix(given, SETTINGS).motion) - world_positions_m(wanted)
        return 1000 * np.linalg.norm(gaps_m[:, joints], axis=-1).max() / whole.analysis.body.size

    kept, fps = slice(at) if random.random() < 0.5 else slice(at, None), 24 if take.frame_time_s < 0.02 else 120
    frames = np.arange(0, take.frames - 1, 1 / fps / take.frame_time_s)
    resampled = replace(sampled(take, frames), frame_time_s=1 / fps)
    return off_mm(take.take(kept), whole.motion.take(kept)), off_mm(resampled, sampled(whole.motion, frames))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("takes", nargs="+")
    random, rows = np.random.default_rng(0), {}
    for path in parser.parse_args().takes:
        take = read_bvh(path)
        motion = take.motion.take(slice(take.skip_frames, round(LONGEST_S / take.motion.frame_time_s)))
        if motion.duration_s >= SHORTEST_S:
            rows[path] = moves_mm(motion, random)
    for name, column in zip(("cut", "resampled"), np.array(list(rows.values())).T):
        median, high, worst = np.percentile(column, (50, 90, 100))
        where = list(rows)[column.argmax()]
        print(
            f"{name}: {len(rows)} takes, median {median:.0f} mm, 90th percentile {high:.0f}, worst {worst:.0f}, {where}"
        )


if __name__ == "__main__":
    main()
