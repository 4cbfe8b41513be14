"""Joint angles and moments from the markers alone, beside those that the labs worked out themselves.

    python benchmarks/lab_agreement.py [PICTURE.png]

Needs the lab's trials and ezc3d. The labs' moments come from force plates, which GaitRig never reads.
"""

import sys
from functools import cache
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import ezc3d
import numpy as np
from plates import LAB

from gaitrig.core.body.parts import SIDES
from gaitrig.core.formats.markers import read_markers
from gaitrig.core.markers.roles import find_roles
from gaitrig.core.study import study_trial

# Each file of Plug-in Gait, with the ending of its angles' labels.
PLUG_IN = {"btk/PiG_Motion3_FF.c3d": "AnglesV", "more/PlugInC3D.c3d": "Angles"}
# Its point, component and sign for each of our angles.
ANGLES = {
    "pelvis_tilt": ("Pelvis", 0, 1),
    "pelvis_obliquity": ("Pelvis", 1, 1),
    "hip_flexion": ("Hip", 0, 1),
    "hip_abduction": ("Hip", 1, -1),
    "hip_rotation": ("Hip", 2, 1),
    "knee_flexion": ("Knee", 0, 1),
    "ankle_dorsiflexion": ("Ankle", 0, 1),
}
# OpenSim's inverse dynamics, the model's mass, and the time of the trial's first frame.
OPENSIM = {
    "opensim/subject01_walk1.trc": ("more/subject01_walk1_moments.sto", 72.6, 0.0),
    "hamner-2013/subject08_run_5.trc": ("more/subject08_run_5_moments.sto", 81.4, 0.11),
}
MOMENTS = {"hip": ("hip_flexion", -1), "knee": ("knee_angle", 1), "ankle": ("ankle_angle", -1)}
LOADED_N_KG = 0.5


@cache
def study(name):
    trial = read_markers(LAB / name)
    return study_trial(trial, find_roles(trial))


@cache
def points(name):
    c3d = ezc3d.c3d(str(LAB / name))
    return dict(zip(c3d["parameters"]["POINT"]["LABELS"]["value"], c3d["data"]["points"][:3].transpose(1, 2, 0)))


def angles_deg(name, angle):
    """Ours and theirs, (2, sides, frames)."""
    point, column, sign = ANGLES[angle]
    own = {"L": angle} if point == "Pelvis" else {side[0].upper(): f"{side}_{angle}" for side in SIDES}
    ours = [np.degrees(study(name).angles_rad[one]) for one in own.values()]
    return np.array([ours, [sign * points(name)[letter + point + PLUG_IN[name]][:, column] for letter in own]])


def moments_n_m_kg(name, joint):
    """Likewise. Plug-in Gait's count only while that foot is on a plate."""
    ours = np.array([study(name).loads.moments_n_m_kg[f"{side}_{joint}"] for side in SIDES])
    if name in PLUG_IN:
        theirs = np.array([points(name)[f"{letter}{joint.title()}Moment"][:, 0] / 1000 for letter in "LR"])
        forces = np.linalg.norm([points(name)[f"{letter}GroundReactionForce"] for letter in "LR"], axis=2)
        return np.array([ours, np.where(forces > LOADED_N_KG, theirs, np.nan)])
    (file, mass_kg, start_s), (column, sign) = OPENSIM[name], MOMENTS[joint]
    header, *rows = (LAB / file).read_text().split("endheader")[1].strip().splitlines()
    table = dict(zip(header.split(), np.loadtxt(rows).T))
    times_s = start_s + np.arange(ours.shape[1]) * study(name).tracks.frame_time_s
    theirs = [np.interp(times_s, table["time"], table[f"{column}_{one}_moment"], np.nan, np.nan) for one in "lr"]
    return np.array([ours, sign * np.array(theirs) / mass_kg])


def both_known(pair):
    pair = np.where(np.isfinite(pair).all(0), pair, np.nan)
    return pair[:, np.isfinite(pair).any((0, 2))]


def draw(path, curves):
    import matplotlib.pyplot as plt

    _, axes = plt.subplots(-(-len(curves) // 7), 7, figsize=(24, 12), layout="constrained")
    for axis, (title, (ours, theirs)) in zip(axes.ravel(), curves.items()):
        for own, other, colour in zip(ours, theirs, "br"):
            axis.plot(own, colour, other, f"{colour}--")
        axis.set_title(title)
    plt.savefig(path, dpi=75)


def main() -> None:
    if not LAB.is_dir():
        sys.exit(f"There are no trials in {LAB}.")
    curves = {}
    print("| Angle (degrees) |", *(f"`{Path(name).stem}`: RMS | Offset | RMS less the offset |" for name in PLUG_IN))
    print("|---" * 7 + "|")
    for angle in ANGLES:
        cells = []
        for name in PLUG_IN:
            ours, theirs = curves[f"{Path(name).stem} {angle}"] = both_known(angles_deg(name, angle))
            gaps = ours - theirs
            shape = np.sqrt(np.nanvar(gaps, axis=1).mean())
            cells.append(f"{np.sqrt(np.nanmean(gaps**2)):.1f} | {np.nanmean(gaps):+.1f} | {shape:.1f} |")
        print(f"| {angle.replace('_', ' ').capitalize()} |", *cells)
    print("\n| Trial | Joint | Peak (N·m/kg) | The lab's | RMS difference | Correlation |\n" + "|---" * 6 + "|")
    for name in (*PLUG_IN, *OPENSIM):
        for joint in MOMENTS:
            pair = curves[f"{Path(name).stem} {joint}"] = both_known(moments_n_m_kg(name, joint))
            (peak, their_peak), (ours, theirs) = np.nanmax(pair, 2).mean(1), pair[:, np.isfinite(pair[0])]
            rms, alike = np.sqrt(np.mean((ours - theirs) ** 2)), np.corrcoef(ours, theirs)[0, 1]
            print(f"| `{Path(name).stem}` | {joint} | {peak:.2f} | {their_peak:.2f} | {rms:.2f} | {alike:.2f} |")
    for path in sys.argv[1:2]:
        draw(path, curves)


if __name__ == "__main__":
    main()
