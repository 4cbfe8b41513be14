"""Rate against distortion for the classic coders of motion and the shipped one. Fails if the shipped one loses."""

from __future__ import annotations

import argparse
import importlib
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from coders import CODERS
from coders.measure import Error, bytes_s_at, sweep
from coders.plot import svg

from gaitrig.core.anim.motion import Motion, Skeleton
from gaitrig.core.body.calibration import calibration_frames
from gaitrig.core.compress.coder import Coder
from gaitrig.core.compress.packing.codec import decode_steps, encode_steps
from gaitrig.core.errors import GaitRigError
from gaitrig.core.formats.bvh import read_bvh
from gaitrig.core.formats.files import check_writable, write_atomically
from gaitrig.core.maths.progress import finish
from gaitrig.core.maths.rotations import Array

LABELS: dict[Error, str] = {"worst_mm": "Worst error", "rms_mm": "RMS error"}
LEVELS_MM: dict[Error, Array] = {"worst_mm": np.geomspace(1, 8, 7), "rms_mm": np.geomspace(0.25, 2, 7)}
_JUDGED = 2  # among the levels: the worst error is then the default tolerance
_LONGEST_S = 5.0


class WaveletCoder:
    """The coder of .gait files, with no contacts to hold."""

    name = "wavelet (shipped)"

    def encode(self, motion: Motion, tolerance_m: float) -> bytes:
        return finish(encode_steps(motion, tolerance_m, (), calibration_frames(motion), {}))

    def decode(self, data: bytes, skeleton: Skeleton, frames: int, frame_time_s: float) -> Motion:
        return finish(decode_steps(data, skeleton, frames, frame_time_s))


SHIPPED: Coder = WaveletCoder()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "files", nargs="*", metavar="BVH", help=f"their first {_LONGEST_S:g} s (default: generated takes)"
    )
    parser.add_argument("--svg", metavar="FILE", help="draw the curves")
    args = parser.parse_args()
    if args.svg:
        check_writable(args.svg)
    motions = [_capture(path) for path in args.files] or _generated()
    rates = {coder.name: _rates(coder, motions, bool(args.svg)) for coder in (*CODERS, SHIPPED)}
    winner = _report(rates)
    if args.svg:
        title = (
            f"Rate against distortion: the median of {len(motions)} {'captured' if args.files else 'generated'} takes"
        )
        panels = {
            LABELS[error]: (levels_mm, {name: np.median(own[error], 0) for name, own in rates.items()})
            for error, levels_mm in LEVELS_MM.items()
        }
        write_atomically(args.svg, [svg(title, panels).encode()])
    if winner != SHIPPED.name:
        sys.exit("The shipped coder is not the winner.")


def _capture(path: str) -> Motion:
    take = read_bvh(path)
    return take.motion.take(slice(take.skip_frames, take.skip_frames + round(_LONGEST_S / take.motion.frame_time_s)))


def _generated() -> list[Motion]:
    """With a little noise, without which every stride would be a copy of the first."""
    sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
    takes = importlib.import_module("takes")
    kinds = takes.walk, takes.run, takes.start_and_stop
    return [takes.jittery(kind(seconds=_LONGEST_S, fps=120).motion, degrees=0.02, root_m=0.0001) for kind in kinds]


def _rates(coder: Coder, motions: Sequence[Motion], every_level: bool) -> dict[Error, Array]:
    """For each error, (takes, levels) bytes a second. Without `every_level`, only the judged one is sure."""
    first, last = (0, -1) if every_level else (_JUDGED, _JUDGED)
    spans_mm = {error: (levels[first], levels[last]) for error, levels in LEVELS_MM.items()}
    sweeps = [sweep(coder, motion, spans_mm) for motion in motions]
    return {error: np.array([bytes_s_at(one, error, levels) for one in sweeps]) for error, levels in LEVELS_MM.items()}


def _report(rates: Mapping[str, Mapping[Error, Array]]) -> str:
    """Print the table and return the winner: the least median size at the default tolerance."""
    heads = (f"{label} of {LEVELS_MM[error][_JUDGED]:g} mm: bytes/s | Over shipped" for error, label in LABELS.items())
    print("| Coder |", " | ".join(heads), "| Takes won |")
    judged = {
        name: np.nan_to_num([own[error][:, _JUDGED] for error in LABELS], nan=np.inf) for name, own in rates.items()
    }
    least = np.min([own[0] for own in judged.values()], 0)
    ranking = sorted(judged, key=lambda name: np.median(judged[name][0]))
    for name in ranking:
        pairs = zip(judged[name], judged[SHIPPED.name])
        cells = (f"{np.median(own):,.0f} | {np.median(own / shipped):.2f}" for own, shipped in pairs)
        print(f"| {name} |", " | ".join(cells), f"| {(judged[name][0] == least).sum()} |")
    print(f"\nThe winner is: {ranking[0]}.")
    return ranking[0]


if __name__ == "__main__":
    try:
        main()
    except GaitRigError as error:
        sys.exit(str(error))
