"""Fix each take of a folder with the defaults, and measure the slide that is left and the harm that is done.

    python benchmarks/own_takes.py FOLDER [--csv FILE]

No take is changed. Stances are found in the capture by a plain rule of this script's, never from GaitRig's contacts: a
sole is near its lowest and slow. Only the shape of the soles is GaitRig's. Lengths are for a leg of 0.85 m.

  slide   how far the stillest point of the sole travels in a stance; the median and the worst stance
  path    the largest move of the hips along the ground. It is large, rightly, if the capture's root drifts
  height  the largest move of the hips up or down, beyond that of the whole take
  joint   the largest move of a joint, seen from the hips
  pop     the peak acceleration of the hips, a knee or an ankle, after over before: 1 means that none was added

A meant slide, each step on a treadmill, and a runner's toe that drags as it leaves count as slide.
"""

import signal

if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # no traceback while NumPy loads

import argparse
import csv
import io
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from gaitrig.cli.ledger import inert
from gaitrig.cli.listing import list_takes
from gaitrig.cli.output import complain, say
from gaitrig.cli.signals import stopping_gently
from gaitrig.core.anim.kinematics import world_positions_m
from gaitrig.core.anim.motion import Motion
from gaitrig.core.body.actors import parted
from gaitrig.core.body.body import Body, track
from gaitrig.core.character import Character
from gaitrig.core.correct.settings import Settings
from gaitrig.core.errors import GaitRigError
from gaitrig.core.formats.files import CSV, check_suffix, check_writable, identity, write_atomically
from gaitrig.core.formats.table import read_take
from gaitrig.core.formats.take import Take
from gaitrig.core.maths.rotations import Array, norm
from gaitrig.core.maths.signals import running_min, runs, smooth
from gaitrig.core.ordinary import Ordinary
from gaitrig.core.pipeline import fix

COLUMNS = ("stances", "slide_before_mm", "slide_after_mm", "worst_slide_mm", "path_mm", "height_mm", "joint_mm", "pop")
TITLES = ("stances", "slide was", "slide now", "worst now", "path", "height", "joint", "pop")
LOW_M, LOW_WITHIN_S = 0.05, 0.3  # above the sole's lowest within this time
SLOW_M_S, SLOW_SHARE = 0.15, 0.35  # or this share of the hips' speed, since a drifting root drags the feet along
EDGE_S, SHORTEST_S = 0.04, 0.03  # a stance loses the first at each end, and must keep the second
GENTLE_M_S2 = 2.0  # keeps the ratio of two calm takes near 1


def stillest_steps_m(soles_m: Array) -> Array:
    """(frames - 1, feet), along the ground, of points from the heel over the ball to the toe end."""
    steps_m, shares = np.diff(soles_m[..., :2], axis=0), np.linspace(0, 1, 11)
    along_m = [norm(steps_m[:, :, 1] * (1 - share) + steps_m[:, :, end] * share) for end in (0, 2) for share in shares]
    return np.min(along_m, 0)


def stances(motion: Motion, body: Body) -> list[tuple[int, slice]]:
    tracks, step_s = track(motion, body), motion.frame_time_s
    soles_m = smooth(tracks.soles_m, 0.015 / step_s)
    heights_m, edge = soles_m[1:, ..., 2].min(-1), round(EDGE_S / step_s)
    is_low = heights_m < running_min(heights_m, round(LOW_WITHIN_S / step_s)) + LOW_M * body.size
    hips_m_s = norm(np.diff(smooth(tracks.pelvis_m[:, :2], 0.2 / step_s), axis=0)) / step_s
    is_slow = stillest_steps_m(soles_m) / step_s < np.maximum(SLOW_M_S * body.size, SLOW_SHARE * hips_m_s)[:, None]
    spans = ((foot, a + edge, b - edge) for foot, own in enumerate((is_low & is_slow).T) for a, b in runs(own))
    return [(foot, slice(start, stop)) for foot, start, stop in spans if (stop - start) * step_s >= SHORTEST_S]


def measure(before: Motion, after: Motion, body: Body) -> dict[str, float]:
    """With no stance there is no slide, rather than one of zero."""
    mm, held, row = 1000 / body.size, stances(before, body), {}
    if held:
        steps_m = (stillest_steps_m(track(motion, body).soles_m) for motion in (before, after))
        was_mm, now_mm = ([mm * own[span, foot].sum() for foot, span in held] for own in steps_m)
        row = {"slide_before_mm": np.median(was_mm), "slide_after_mm": np.median(now_mm), "worst_slide_mm": max(now_mm)}
    was_m, now_m, legs = world_positions_m(before), world_positions_m(after), body.parts.legs
    hips_m = (now_m - was_m)[:, [leg.hip for leg in legs]].mean(1)
    carried = [joint for joint in range(was_m.shape[1]) if body.parts.pelvis in before.skeleton.lineage(joint)]
    lag = max(1, round(1 / 30 / before.frame_time_s))  # what an eye can see, whatever the rate

    def peaks_m_s2(at_m: Array) -> Array:
        bends_m = norm(np.diff(at_m[::lag], 2, axis=0)).max(0, initial=0)
        by_kind_m = bends_m[[(leg.hip, leg.knee, leg.ankle) for leg in legs]].max(0)
        return by_kind_m / (lag * before.frame_time_s) ** 2 + GENTLE_M_S2 * body.size

    return row | {
        "stances": len(held),
        "path_mm": mm * norm(hips_m[:, :2]).max(),
        "height_mm": mm * np.abs(hips_m[:, 2] - np.median(hips_m[:, 2])).max(),
        "joint_mm": mm * norm((now_m - was_m)[:, carried] - hips_m[:, None]).max(),
        "pop": (peaks_m_s2(now_m) / peaks_m_s2(was_m)).max(),
    }


def fixed_and_measured(take: Take) -> Iterator[dict[str, float]]:
    """A row for each actor."""
    settings = Settings(skip_frames=take.skip_setting(None)).for_capture(take.from_video, take.pinned_root)
    actors = [] if take.character else [actor.motion for actor in parted(take.motion)]
    for motion in actors or [take.motion]:
        own = Ordinary.of(motion, take.character or Character())
        result = fix(own.motion, settings, () if actors else take.edits, character=own.character)
        kept = slice(result.analysis.skip_frames, None)
        if own.motion.take(kept).frames < 3:
            raise GaitRigError("it is too short to measure", "Give takes of three frames or more")
        yield measure(own.motion.take(kept), result.motion.take(kept), result.analysis.body)


def line(cells: dict[str, float], name: str) -> str:
    digits = {"stances": 0, "pop": 2}
    texts = (f"{cells[key]:.{digits.get(key, 1)}f}" if key in cells else "" for key in COLUMNS)
    return "".join(f"{text:>10}" for text in texts) + f"  {name}"


def run(folder: Path, table: str | None) -> int:
    if not folder.is_dir():
        raise GaitRigError("this is not a folder", "Name a folder of takes", source=str(folder))
    found, rows = list_takes(folder), {}
    for message in (*found.unlisted.values(), *found.skipped.values()):
        complain(f"warning: {message}")
    if not found.takes:
        raise GaitRigError("the folder holds no takes", "Choose another", source=str(folder))
    if table is not None:
        check_writable(table)
        check_suffix(table, CSV)
        if identity(table) in (identity(folder / one.file) for one in found.takes):
            raise GaitRigError("the table would replace a take", "Give it another name", source=table)
    say("".join(f"{title:>10}" for title in TITLES) + "  (lengths in mm)")
    failures = 0
    for one in found.takes:
        try:
            take = read_take(folder / one.file, actor=str(one.number) if one.number else None)
            for actor, row in enumerate(fixed_and_measured(take), 1):
                rows[name := one.name + f", actor {actor}" * (actor > 1)] = row
                say(line(row, name))
        except GaitRigError as error:
            failures += 1
            complain(str(error.within(str(folder / one.file))))
    columns = {key: own for key in COLUMNS if (own := [row[key] for row in rows.values() if key in row])}
    for name, percent in (("median", 50), ("90th percentile", 90), ("largest", 100)) if rows else ():
        say(*[""] * (percent == 50), line({key: np.percentile(own, percent) for key, own in columns.items()}, name))
    if table is not None:
        writer = csv.DictWriter(text := io.StringIO(), ("file", *COLUMNS))
        writer.writeheader()
        writer.writerows({"file": inert(name)} | {key: round(row[key], 2) for key in row} for name, row in rows.items())
        write_atomically(table, [text.getvalue().encode("utf-8-sig", "backslashreplace")])
    return int(failures > 0)


def main(words: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--csv", metavar="FILE", help="also write a row for each take there")
    args = parser.parse_args(words)
    try:
        with stopping_gently():
            return run(args.folder, args.csv)
    except GaitRigError as error:
        complain(str(error))
        return 2
    except KeyboardInterrupt:
        complain("interrupted.")
        return 130


if __name__ == "__main__":
    sys.exit(main())
