"""Figures 6.12 and 6.13 of the thesis, redrawn from the corpus's walks: the errors before and after each level.

    python benchmarks/layers.py OUT.png [--drift 0.1]

Needs the capture corpus and matplotlib. `--drift` lengthens the root's travel by that share first, as a careless
retarget does. Exits with 1 unless each of the thesis's later layers lowers both mean errors.
"""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import corpus
import numpy as np
from matplotlib.figure import Figure

from gaitrig.core.body.body import move_pelvis, pose_limbs
from gaitrig.core.correct.settings import LEVELS, Settings
from gaitrig.core.formats.bvh import read_bvh
from gaitrig.core.maths.progress import finish
from gaitrig.core.maths.rotations import angle_between
from gaitrig.core.pipeline import analyse, fix_steps
from gaitrig.core.report.chart import COLOURS, GREY, RED

STAGES = ("before", *LEVELS)
INKS = (GREY, "black", *COLOURS[:3], RED)
MEASURES = ("E_stance (mm)", "E_swing (mm)", "knee jolt (ratio)")
MOST_S, SHOWN_S = 8.0, 2.5


def measure(row: dict, drift: float) -> tuple[np.ndarray, np.ndarray, float]:
    """(stages, measures); the left knee's flexion in degrees, (stages, frames); and the frame time."""
    take = read_bvh(corpus.MOCAP / row["file"])
    motion = take.motion.take(slice(take.skip_frames, take.skip_frames + int(MOST_S / take.motion.frame_time_s)))
    found = analyse(motion, settings := Settings(skip_frames=0))
    parts = found.body.parts
    if drift:
        path = pose_limbs(motion, parts).positions_m[parts.pelvis]
        motion = move_pelvis(motion, parts, (path - path[0]) * [drift, drift, 0])
        found = analyse(motion, settings)
    results = [finish(fix_steps(motion, replace(settings, level=level), known=found)) for level in LEVELS]
    scored = [(results[0].report.before, 1.0), *((one.report.after, one.report.jolts["knee"]) for one in results)]
    knees, leg = [], parts.legs[0]
    for own in (motion, *(one.motion for one in results)):
        at = pose_limbs(own, parts).positions_m
        knees.append(np.degrees(angle_between(at[leg.knee] - at[leg.hip], at[leg.ankle] - at[leg.knee])))
    figures = [(quality.e_stance_mm, quality.e_swing_mm, jolt) for quality, jolt in scored]
    return np.array(figures), np.array(knees), motion.frame_time_s


def draw(path: Path, figures: np.ndarray, knees: np.ndarray, frame_time_s: float, name: str) -> None:
    picture = Figure((13, 8), layout="constrained")
    axes = picture.subplot_mosaic([[*MEASURES], ["knee"] * 3])
    for title, values in zip(MEASURES, figures.T):
        axes[title].bar_label(axes[title].bar(STAGES, values.mean(1), color=INKS), fmt="%.2f")
        axes[title].set_title(f"{title}, mean of {len(figures)} walks")
    for stage, ink, knee in zip(STAGES, INKS, knees[:, : int(SHOWN_S / frame_time_s)]):
        axes["knee"].plot(np.arange(len(knee)) * frame_time_s, knee, color=ink, label=stage, linewidth=1.2)
    axes["knee"].set(title=f"Left knee in {name}", xlabel="seconds", ylabel="flexion (degrees)")
    axes["knee"].legend()
    picture.savefig(path)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("output", type=Path)
    parser.add_argument("--drift", type=float, default=0.0)
    asked = parser.parse_args()
    if corpus.ROOT in asked.output.resolve().parents:
        parser.error("the picture derives from the captures, so give a path outside the repository")
    if not (rows := corpus.index(motion="walk", ground="level")):
        parser.error("the capture corpus is absent; set GAITRIG_SHARED to the folder that holds mocap/")
    walks = [measure(row, asked.drift) for row in rows]
    figures = np.array([walk[0] for walk in walks])
    print(f"{len(rows)} walks, mean (median)\n\n| Level | {' | '.join(MEASURES)} |\n|---|---|---|---|")
    for stage, means, medians in zip(STAGES, figures.mean(0), np.median(figures, axis=0)):
        print(f"| {stage} |", *(f"{mean:.2f} ({median:.2f}) |" for mean, median in zip(means, medians)))
    usual = np.argsort(figures[:, 0, 0])[len(rows) // 2]
    draw(asked.output, figures, *walks[usual][1:], rows[usual]["file"])
    layers = figures.mean(0)[[STAGES.index(name) for name in ("global", "stride", "frame")], :2]
    return int((np.diff(layers, axis=0) >= 0).any())


if __name__ == "__main__":
    sys.exit(main())
