"""Strikes and offs against force plates, with the cues' weights and lags fitted without the lab that is scored.

    python benchmarks/lab_events.py

Needs the lab's trials. Also prints the fit to all labs, which is the product's. Ends with status 1 if a mean for
walking or for running is over 8 ms, or over 12 with every cue; if under 98% of the strides have their trial's class;
or if the product's blends are not that fit.
"""

import sys
from pathlib import Path
from unittest.mock import patch

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import numpy as np
import plates

from gaitrig.core.body.parts import SIDES
from gaitrig.core.formats.markers import read_markers
from gaitrig.core.gait import cues
from gaitrig.core.gait.events import find_events
from gaitrig.core.gait.strides import find_strides
from gaitrig.core.markers.observe import observe
from gaitrig.core.markers.roles import find_roles

MOST_MS, MOST_UNCHOSEN_MS, MISS_MS = 8.0, 12.0, 150.0
MOST_MISSED, LEAST_CLASSED = 0.01, 0.98
ENOUGH = 8  # a lab counts by its events, up to this many: more steps of the same runners tell little more
# By the start of a file's name. Any other file is a lab of its own.
LABS = {"bmclab/": "BMClab", "opensim/subject": "Delaware", "opensim/": "Stanford", "hamner-2013/": "Stanford"}
# These were picked with every lab in view, so the table also has the mean with no such choice: "Every cue".
CHOSEN = {
    ("walk", "strike"): ("speed", "middle", "push"),
    ("run", "strike"): ("speed", "middle", "reach"),
    ("walk", "off"): ("middle", "reach", "release"),
    ("run", "off"): ("reach", "rise"),
}


class Trial:
    def __init__(self, row):
        name, markers = row["file"], read_markers(plates.LAB / row["file"])
        self.lab = next((lab for start, lab in LABS.items() if name.startswith(start)), Path(name).stem[:14])
        self.gait, self.found = row["motion"], observe(markers, find_roles(markers))
        self.truths = [one for one in plates.rows("events.csv") if one["file"] == name]

    def events(self, blends, furthest_s=cues.FURTHEST_S):
        with patch.multiple(cues, BLENDS=blends, FURTHEST_S=furthest_s):
            return find_events(self.found.tracks, self.found.contacts, self.found.ground, self.found.seen)

    def classed(self, blends):
        """For each stride, whether it has the trial's gait."""
        found = self.found
        strides = find_strides(found.tracks, found.ground, found.contacts, self.events(blends), {}, found.seen)
        return [one.kind == self.gait for one in strides]

    def errors_ms(self, blends, furthest_s=cues.FURTHEST_S):
        """For each of the plates' events; positive is late, and NaN a miss."""
        events, errors = self.events(blends, furthest_s), []
        for true in self.truths:
            own = [one.time_s for one in events if (SIDES[one.side], one.kind) == (true["side"], true["event"])]
            errors.append(min(1000 * (np.array(own) - float(true["time_s"])), key=abs, default=np.inf))
        return np.where(np.abs(errors) <= MISS_MS, errors, np.nan)


def fit(lags_ms, labs, chosen):
    """From each cue's lag, (events, cues): its usual lag, and if it is chosen, a weight that falls with its scatter."""
    names, counts = np.unique(labs, return_counts=True)
    worth = np.minimum(counts, ENOUGH)
    usual_ms = np.average([np.nanmedian(lags_ms[labs == name], 0) for name in names], 0, worth)
    gaps_ms = np.nan_to_num(np.abs(lags_ms - usual_ms), nan=MISS_MS).clip(0, 1000 * cues.FURTHEST_S)
    weights = np.average([gaps_ms[labs == name].mean(0) for name in names], 0, worth) ** -1 * chosen
    return cues.Blend(tuple((weights / weights.sum()).round(2).tolist()), tuple(usual_ms.round().astype(int).tolist()))


def main() -> int:
    # A heavily smoothed force gives no exact time.
    trials = [Trial(row) for row in plates.rows("index.csv") if "heavily smoothed" not in row["oddities"]]
    if not trials:
        sys.exit(f"There are no trials in {plates.LAB}.")
    labs, gaits, kinds = np.array([(one.lab, one.gait, true["event"]) for one in trials for true in one.truths]).T
    alone = [dict.fromkeys(cues.BLENDS, cues.Blend(row, 0 * row)) for row in np.eye(len(cues.CUES))]
    lags_ms = np.array([np.concatenate([one.errors_ms(blends, 1.0) for one in trials]) for blends in alone]).T
    lags_ms[kinds == "strike"] *= -1
    groups = {key: (gaits == key[0]) & (kinds == key[1]) for key in cues.BLENDS}

    def fitted(without, any_cue=False):
        used = {key: own & (labs != without) & np.isfinite(lags_ms[:, 0]) for key, own in groups.items()}
        return {
            key: fit(lags_ms[own], labs[own], np.isin(cues.CUES, CHOSEN[key]) | any_cue) for key, own in used.items()
        }

    unseen = np.concatenate([one.errors_ms(fitted(one.lab)) for one in trials])
    unchosen = np.concatenate([one.errors_ms(fitted(one.lab, any_cue=True)) for one in trials])
    seen = np.concatenate([one.errors_ms(cues.BLENDS) for one in trials])
    print("| Event | Labs | Events | Mean (ms) | Bias | 95th percentile | Worst lab's mean | Every cue | All labs |")
    print("|---" * 9 + "|")
    rows = {f"{gait} {kind}": own for (gait, kind), own in groups.items()} | {
        one: gaits == one for one in ("walk", "run")
    }
    for name, own in rows.items():
        own = own & np.isfinite(unseen)
        errors, by_lab = np.abs(unseen[own]), {lab: np.abs(unseen[own & (labs == lab)]).mean() for lab in labs[own]}
        worst = max(by_lab, key=by_lab.get)
        print(
            f"| {name} | {len(by_lab)} | {own.sum()} | {errors.mean():.1f} | {unseen[own].mean():+.1f} |"
            f" {np.percentile(errors, 95):.1f} | {by_lab[worst]:.1f} ({worst}) |"
            f" {np.nanmean(np.abs(unchosen[own])):.1f} | {np.nanmean(np.abs(seen[own])):.1f} |"
        )
    classed = np.concatenate([one.classed(fitted(one.lab)) for one in trials])
    print(f"\n{np.isnan(unseen).sum()} of {len(unseen)} missed. {classed.sum()} of {len(classed)} strides are classed.")
    print(f"Fitted to all labs, for {', '.join(cues.CUES)}:")
    stale = False
    for key, blend in fitted(None).items():
        print(f"    {key}: Blend({blend.weights}, {blend.lags_ms}),")
        stale |= not all(np.allclose(*pair, atol=most) for *pair, most in zip(blend, cues.BLENDS[key], (0.03, 2)))
    if stale:
        print("These are not the blends in gaitrig/core/gait/cues.py.")
    near = all(
        np.nanmean(np.abs(errors_ms[gaits == gait])) <= most_ms
        for errors_ms, most_ms in ((unseen, MOST_MS), (unchosen, MOST_UNCHOSEN_MS))
        for gait in ("walk", "run")
    )
    return int(stale or not near or np.isnan(unseen).mean() > MOST_MISSED or classed.mean() < LEAST_CLASSED)


if __name__ == "__main__":
    sys.exit(main())
