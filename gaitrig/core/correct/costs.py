"""What the smooth layer asks for, as cost terms.

The unknowns are offsets, in metres, to the `pelvis` and to each ankle (`foot0`, `foot1`), and the added flexion of
each knee (`knee0`, `knee1`). A weight of 1 is that of a foot's distance from where it was relative to its hip; a
weight on differences is given as the time over which they count as much.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..rotations import UP, Array, dot, norm, unit
from .least_squares import Term, Values
from .two_bone import Bend

SIZES = {"pelvis": 3, "foot0": 3, "foot1": 3, "knee0": 1, "knee1": 1}

_STAY = 0.01  # the body keeps its place only in the long run
_PELVIS_SMOOTH_S = 0.16
_FOOT_SMOOTH_S = 0.07
_KNEE_SMOOTH_S = 0.07
_KNEE_M_RAD = 0.4  # a radian of knee counts as so many metres of foot
_NO_SLIP_S = 30.0
_NO_HOVER = 3e4
_NO_SINK = 1e4
_RIGID = 1e6
_MOST_FLEXION_RAD = np.radians(160)


@dataclass(frozen=True, eq=False)
class Limb:
    """One leg as the solve starts from it."""

    reach_m: Array  # (frames, 3): from hip to ankle
    bend: Bend
    grip: Array  # (frames,)
    sticks: Array  # (frames,)
    slips_m: Array  # (frames - 1, 3): of the pivot, over the ground
    clearance_m: Array  # (frames,): of the lowest point
    pivot_clearance_m: Array  # (frames,): of the point that is to touch
    least_clearance_m: Array  # (frames,): what a swinging foot keeps
    to_target_m: Array  # (frames, 3): NaN where the user gave no place


def steady_terms(limbs: list[Limb], size: float, step_s: float) -> list[Term]:
    terms = [Term({"pelvis": 1.0}, _STAY), Term({"pelvis": 1.0}, (_PELVIS_SMOOTH_S / step_s) ** 4, order=2)]
    for side, limb in enumerate(limbs):
        foot, knee = f"foot{side}", f"knee{side}"
        stuck = np.minimum(limb.grip[1:], limb.grip[:-1]) * (limb.sticks[1:] & limb.sticks[:-1])
        placed = np.isfinite(limb.to_target_m) * [1.0, 1.0, 0.0]
        knee_weight = (_KNEE_M_RAD * size) ** 2
        terms += [
            Term({foot: 1.0, "pelvis": -1.0}, 1.0),
            Term({foot: 1.0}, (_FOOT_SMOOTH_S / step_s) ** 4, order=2),
            Term({knee: 1.0}, knee_weight),
            Term({knee: 1.0}, knee_weight * (_KNEE_SMOOTH_S / step_s) ** 4, order=2),
            Term({foot: 1.0}, (_NO_SLIP_S / step_s) ** 2 * stuck[:, None] ** 2 * [1, 1, 0], -limb.slips_m, order=1),
            Term({foot: UP}, _NO_HOVER * limb.grip**2, -limb.pivot_clearance_m),
            Term({foot: 1.0}, _NO_HOVER * placed * limb.grip[:, None], np.nan_to_num(limb.to_target_m)),
        ]
    return terms


def changing_terms(limbs: list[Limb], now: Values, size: float) -> list[Term]:
    """The terms that depend on the answer so far: the floor where it is hit, and the legs' own lengths."""
    terms = []
    for side, limb in enumerate(limbs):
        foot, knee = f"foot{side}", f"knee{side}"
        least = limb.least_clearance_m - limb.clearance_m
        terms.append(Term({foot: UP}, _NO_SINK * (now[foot][:, 2] < least + 1e-6), least))

        # A leg spans only what its knee allows. Near full stretch the knee gives nothing, so the pelvis does.
        reach, added = limb.reach_m + now[foot] - now["pelvis"], now[knee][:, 0]
        along, flexion = unit(reach), limb.bend.flexion_rad + added
        slope, span = limb.bend.slope_m_rad(flexion), limb.bend.span_m(flexion)
        target = span - slope * added - dot(along, limb.reach_m)
        terms.append(Term({foot: along, "pelvis": -along, knee: -slope[:, None]}, _RIGID, target))

        # Straightening costs more the less of it is left, which also keeps a knee from passing straight.
        left = np.maximum(limb.bend.flexion_rad, 0.03)
        stiff = np.minimum(np.maximum(-added, 0) / left, 1.5) ** 2 * 10
        terms.append(Term({knee: 1.0}, stiff * size**2))
        room = np.maximum(_MOST_FLEXION_RAD - limb.bend.flexion_rad, 0)
        terms.append(Term({knee: 1.0}, 100 * size**2 * (added > room), room))
    return terms


def misfit_m(limbs: list[Limb], now: Values) -> float:
    """How far the answer is from what the legs can do and the floor allows."""
    worst = 0.0
    for side, limb in enumerate(limbs):
        foot = now[f"foot{side}"]
        span = limb.bend.span_m(limb.bend.flexion_rad + now[f"knee{side}"][:, 0])
        gap = np.abs(norm(limb.reach_m + foot - now["pelvis"]) - span)
        worst = max(worst, gap.max(), 0.1 * -(limb.clearance_m + foot[:, 2]).min())
    return worst
