"""How closely each model of knee and ankle can follow real captures (the thesis's figure 7.1).

    python benchmarks/joint_models.py [--hinge 0.5] [--each]

Needs the capture corpus. Takes its clean walks and runs, less those whose knees were already reduced to hinges.
"""

import argparse
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import corpus
import numpy as np

from gaitrig.core.anim.motion import Motion
from gaitrig.core.body.mapping import map_body
from gaitrig.core.body.parts import SIDES
from gaitrig.core.character import Character, Placement
from gaitrig.core.correct.settings import Settings
from gaitrig.core.figure.decompose import fitted, onto_axes
from gaitrig.core.figure.design import Design
from gaitrig.core.figure.figure import Angles, Figure
from gaitrig.core.formats.bvh import read_bvh
from gaitrig.core.maths.progress import finish
from gaitrig.core.maths.rotations import Array, inverse, multiply, norm, to_rotvec
from gaitrig.core.onto_figure import character_of
from gaitrig.core.pipeline import uncorrected_steps

COLUMNS = ("Knee", "Ankle", "Ankle, given the knee's residual")
BASELINE = "Robotic, ankle of two axes"
ANATOMICAL = Figure.of(Design())
FIXED = {
    "Robotic, ankle of one axis": Figure.of(Design(model="robotic_hinge")),
    BASELINE: Figure.of(Design(model="robotic")),
    "Anatomical": ANATOMICAL,
}


def off_axis_deg(rotations: Array) -> float:
    """The root mean square. Turns about one fixed axis, from any rest pose, are quaternions in one plane."""
    return float(np.degrees(2 * norm(np.linalg.svd(rotations, compute_uv=False)[2:]) / np.sqrt(len(rotations))))


def on_figure(motion: Motion) -> Motion:
    """The captured rotations, whole and uncorrected, on the figure's skeleton."""
    rest, settings = ANATOMICAL.motion(Angles.pose({})), Settings(cyclic=False, skip_frames=0)
    return finish(uncorrected_steps(motion, rest, settings, (), character_of(ANATOMICAL), Placement(), Character()))[
        0
    ].motion


def errors_deg(figure: Figure, motion: Motion) -> Array:
    """For each column, the mean over frames and both legs."""
    found = []
    for side, leg in zip(SIDES, figure.body.parts.legs):
        knee, ankle = figure.joints[f"{side}_knee"], figure.joints[f"{side}_ankle"]
        shin, foot = motion.rotations[:, leg.knee], motion.rotations[:, leg.ankle]
        angles, residual = knee.decompose(shin)
        handed = multiply(inverse(knee.transform(angles)[0]), multiply(shin, foot))
        found.append([residual, ankle.decompose(foot)[1], ankle.decompose(handed)[1]])
    return np.degrees(norm(to_rotvec(np.array(found))).mean((0, 2)))


def fitted_errors_deg(shown: Motion, judged: Motion) -> Array:
    figure = Figure.of(fitted(ANATOMICAL, shown))
    return errors_deg(figure, onto_axes(judged, ANATOMICAL, figure))


def compare(motion: Motion) -> dict[str, Array]:
    halves = motion.take(slice(motion.frames // 2)), motion.take(slice(motion.frames // 2, None))
    return {name: errors_deg(figure, motion) for name, figure in FIXED.items()} | {
        "Anatomical, axes fitted": fitted_errors_deg(motion, motion),
        "Anatomical, axes fitted to the other half": (fitted_errors_deg(*halves) + fitted_errors_deg(*halves[::-1]))
        / 2,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--hinge", type=float, default=0.5, help="degrees from one axis within which a knee is a hinge")
    parser.add_argument("--each", action="store_true", help="also print each capture's errors")
    args, results, families = parser.parse_args(), [], set()
    rows = [row for motion in ("walk", "run") for row in corpus.index(motion=motion, quality="clean")]
    for row in rows:
        take = read_bvh(corpus.MOCAP / row["file"])
        motion = take.motion.take(slice(take.skip_frames, None))
        strays_deg = max(off_axis_deg(motion.rotations[:, leg.knee]) for leg in map_body(motion).legs)
        is_hinge = strays_deg < args.hinge
        print(f"{row['file']}: knees stray {strays_deg:.3f} degrees from one axis" + ", left out" * is_hinge)
        if not is_hinge:
            results.append(compare(on_figure(motion)))
            families.add(row["family"])
            if args.each:
                print(*(f"    {name}: {errors.round(1)}" for name, errors in results[-1].items()), sep="\n")
    if not results:
        sys.exit(f"There are no such captures in {corpus.MOCAP}.")
    print(f"\n{len(results)} of {len(rows)} captures, from {len(families)} families.")
    print("Median error in degrees (captures that do better than with the second row's joints)\n")
    print(f"| Joints | {' | '.join(COLUMNS)} |\n|---|---|---|---|")
    table = {name: np.array([one[name] for one in results]) for name in results[0]}
    for name, errors in table.items():
        wins = [f" ({count})" * (name.startswith("Anatomical")) for count in (errors < table[BASELINE]).sum(0)]
        print(f"| {name} | {' | '.join(f'{error:.1f}{won}' for error, won in zip(np.median(errors, 0), wins))} |")


if __name__ == "__main__":
    main()
