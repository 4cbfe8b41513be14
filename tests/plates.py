"""The lab's C3D walks: the vertical reaction that their markers give, beside what their force plates measured."""

import csv
from dataclasses import dataclass

import numpy as np
from corpus import SHARED

from gaitrig.core.formats.markers import read_markers
from gaitrig.core.markers.roles import find_roles
from gaitrig.core.maths.rotations import GRAVITY_M_S2
from gaitrig.core.study import study_trial

LAB = SHARED / "gait-lab"


def rows(name):
    if not LAB.is_dir():
        return []
    with (LAB / name).open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def walks():
    return [row for row in rows("index.csv") if row["file"].endswith(".c3d") and row["motion"] == "walk"]


@dataclass(frozen=True)
class Compared:
    """Over the frames of single support on a plate."""

    measured_n: np.ndarray
    estimated: np.ndarray  # in body weights; NaN where the markers give nothing

    @property
    def known(self):
        return np.isfinite(self.estimated)

    @property
    def mass_kg(self):
        """The one fitted constant, by least squares."""
        estimated, measured_n = self.estimated[self.known], self.measured_n[self.known]
        return estimated @ measured_n / (estimated @ estimated) / GRAVITY_M_S2

    @property
    def error(self):
        """RMS, in body weights."""
        return np.sqrt(np.nanmean((self.measured_n / (self.mass_kg * GRAVITY_M_S2) - self.estimated) ** 2))

    @property
    def error_of_a_constant(self):
        return self.measured_n[self.known].std() / self.measured_n[self.known].mean()


def plates_n(file):
    """The samples' times, and each plate's vertical force less its offset."""
    import ezc3d

    c3d = ezc3d.c3d(str(LAB / file), extract_forceplat_data=True)
    forces_n = np.array([plate["force"][2] for plate in c3d["data"]["platform"]])
    forces_n -= np.array([np.median(one[np.abs(one) <= np.percentile(np.abs(one), 30)]) for one in forces_n])[:, None]
    return np.arange(forces_n.shape[1]) / c3d["header"]["analogs"]["frame_rate"], np.abs(forces_n)


def compare(file):
    """None if no figure can be fitted."""
    trial = read_markers(LAB / file)
    study = study_trial(trial, find_roles(trial))
    if study.loads is None:
        return None
    times_s, (samples_s, forces_n) = np.arange(trial.frames) * trial.frame_time_s, plates_n(file)
    listed = [row for row in rows("events.csv") if row["file"] == file]
    on_plates_s = [[float(row["time_s"]) for row in listed if row["side"] == side] for side in ("left", "right")]
    measured_n, estimated = [], []
    for side in (0, 1):
        for strike_s, off_s in np.reshape(on_plates_s[side], (-1, 2)):
            # The other foot's off and strike: by the plates, or by the markers where it is on none.
            other = [one for one in study.events if one.side != side]
            offs_s = [*on_plates_s[1 - side][1::2], *(one.time_s for one in other if one.kind == "off")]
            strikes_s = [*on_plates_s[1 - side][::2], *(one.time_s for one in other if one.kind == "strike")]
            from_s, to_s = (next(at_s for at_s in own if strike_s < at_s < off_s) for own in (offs_s, strikes_s))
            alone = (times_s > from_s) & (times_s < to_s)
            loaded = (samples_s > strike_s) & (samples_s < off_s)
            plate = ((forces_n > 20) == loaded).sum(1).argmax()
            measured_n.append(np.interp(times_s[alone], samples_s, forces_n[plate]))
            estimated.append(study.loads.reactions_n[alone, side, 2] / study.loads.weight_n)
    return Compared(np.concatenate(measured_n), np.concatenate(estimated))
