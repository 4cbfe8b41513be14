"""What the smooth layer asks for, as cost terms.

The unknowns are offsets, in metres, to the `pelvis` and to each ankle (`foot0`, `foot1`), and the added flexion of
each knee (`knee0`, `knee1`). A weight of 1 is that of a foot's distance from where it was relative to its hip; a
weight on differences is given as the time over which they count as much.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..maths.least_squares import Term, Values
from ..maths.rotations import Array, dot, norm, unit
from ..maths.two_bone import Bend

SIZES = {"pelvis": 3, "foot0": 3, "foot1": 3, "knee0": 1, "knee1": 1}

PathHold = Literal["loose", "near", "in_place", "kept"]  # how firmly the pelvis keeps to its path
KEPT = 1e9
_STAY = {"loose": (0.04, 0.04), "near": (0.28, 0.1), "in_place": (1.0, 1.0), "kept": (KEPT, 0.1)}  # along, and up
_STAY_AT_ENDS, _ENDS_S = 2.0, 0.25  # so that a take starts and ends on its marks
_PELVIS_SMOOTH_S = 0.15
_PELVIS_DAMPING_S = 0.12  # or an offset would coast on through a flight
_FOOT_SMOOTH_S = 0.05
_KNEE_SMOOTH_S = 0.075
_KNEE_M_RAD = 0.3  # a radian of knee counts as so many metres of foot
_LOCKING = 0.5
_NO_SLIP_S = 30.0
_NO_BOUNCE_S = 25.0
_NO_HOVER = 3e4
_ON_TARGET = 1e3
_NO_SINK = 1e4
_RIGID = 1e5
_POISED = 1.5
_FREE_FALL_S = 0.4
_WITH_FOOT = 0.075  # the share of the body's mass that moves with one foot while the pelvis stays
_MOST_FLEXION_RAD = np.radians(160)
_LEVEL, _UPRIGHT = np.array([[1.0, 1.0, 0.0]]), np.array([[0.0, 0.0, 1.0]])


@dataclass(frozen=True, eq=False)
class Limb:
    """One leg as the solve starts from it. Every array runs over frames."""

    reach_m: Array  # from hip to ankle
    bend: Bend
    grip: Array
    sticks: Array
    slid_m: Array  # how far the pivot has moved over the ground since the first frame
    clearance_m: Array  # of the lowest point
    least_clearance_m: Array  # what a swinging foot keeps
    to_target_m: Array  # NaN where the user gave no place

    def take(self, frames: Array) -> Limb:
        bend = Bend(*(values[frames] for values in vars(self.bend).values()))
        return Limb(bend=bend, **{name: values[frames] for name, values in vars(self).items() if name != "bend"})

    def is_low(self, foot_m: Array) -> Array:
        return self.clearance_m + foot_m[:, 2] < self.least_clearance_m

    def overreach_m(self, foot_m: Array, pelvis_m: Array, knee_rad: Array) -> Array:
        """How much further the foot is from its hip than the leg spans."""
        return norm(self.reach_m + foot_m - pelvis_m) - self.bend.span_m(self.bend.flexion_rad + knee_rad[:, 0])


@dataclass(frozen=True, eq=False)
class Poise:
    """The centre of mass as the solve starts from it. Every array runs over frames."""

    lacking_m: Array  # level, to its place over the feet
    standing: Array  # how far that counts
    shares: Array  # (frames, 2): how far each foot does
    to_arc_m: Array  # to a free fall
    flight: Array  # which one, or 0

    def take(self, frames: slice | Array) -> Poise:
        return Poise(*(values[frames] for values in vars(self).values()))


def stay_weights(hold: PathHold, frames: int, step_s: float) -> Array:
    """(frames, 3): of the pelvis's distance from its path."""
    weights, at = np.tile(np.repeat(_STAY[hold], (2, 1)), (frames, 1)), np.arange(frames)
    if hold == "near":
        weights[:, :2] += _STAY_AT_ENDS * np.exp(-np.minimum(np.minimum(at, at[::-1]) * step_s / _ENDS_S, 30))[:, None]
    return weights


def style_terms(size: float, step_s: float, stay: Array) -> list[Term]:
    """Change little, and smoothly."""
    terms = [
        Term({"pelvis": 1.0}, stay),
        Term({"pelvis": 1.0}, (_PELVIS_DAMPING_S / step_s) ** 2, order=1),
        Term({"pelvis": 1.0}, (_PELVIS_SMOOTH_S / step_s) ** 4, order=2),
    ]
    knee_weight = (_KNEE_M_RAD * size) ** 2
    for foot, knee in (("foot0", "knee0"), ("foot1", "knee1")):
        terms += [
            Term({foot: 1.0, "pelvis": -1.0}, 1.0),
            Term({foot: 1.0}, (_FOOT_SMOOTH_S / step_s) ** 4, order=2),
            Term({knee: 1.0}, knee_weight),
            Term({knee: 1.0}, knee_weight * (_KNEE_SMOOTH_S / step_s) ** 4, order=2),
        ]
    return terms


def contact_terms(foot: str, limb: Limb, step_s: float) -> list[Term]:
    """In contact, neither slip nor hover."""
    grip, down = limb.grip[:, None], np.minimum(limb.grip[1:], limb.grip[:-1])[:, None]
    stuck = np.minimum(down, np.minimum(limb.sticks[1:], limb.sticks[:-1])[:, None])
    placed = np.isfinite(limb.to_target_m) * _LEVEL
    return [
        Term({foot: 1.0}, (_NO_SLIP_S / step_s * stuck) ** 2 * _LEVEL, -np.diff(limb.slid_m, axis=0), order=1),
        Term({foot: 1.0}, (_NO_BOUNCE_S / step_s * down) ** 2 * _UPRIGHT, -np.diff(limb.clearance_m), order=1),
        Term({foot: 1.0}, _NO_HOVER * grip**2 * _UPRIGHT, -limb.clearance_m),
        Term({foot: 1.0}, _ON_TARGET * grip**2 * placed, np.nan_to_num(limb.to_target_m)),
    ]


def balance_terms(poise: Poise, step_s: float) -> list[Term]:
    """The centre of mass keeps its place over the feet, and falls freely in flight."""
    moves = {"pelvis": 1 - 2 * _WITH_FOOT, "foot0": _WITH_FOOT, "foot1": _WITH_FOOT}
    flight = poise.flight
    falling = (flight[:-2] == flight[2:]) & (flight[2:] > 0)
    terms = [Term(moves, (_FREE_FALL_S / step_s) ** 4 * falling, np.diff(poise.to_arc_m, 2, axis=0), order=2)]
    for axis in np.eye(3)[:2]:
        feet = {f"foot{side}": (_WITH_FOOT - poise.shares[:, [side]]) * axis for side in (0, 1)}
        terms.append(Term({"pelvis": moves["pelvis"] * axis} | feet, _POISED * poise.standing, poise.lacking_m @ axis))
    return terms


def floor_term(foot: str, limb: Limb, hits: Array, firmness: float = 1.0) -> Term:
    """Hold the foot up on the frames in which it `hits` the floor."""
    return Term({foot: 1.0}, firmness * _NO_SINK * hits[:, None] * _UPRIGHT, limb.least_clearance_m - limb.clearance_m)


def leg_terms(side: int, limb: Limb, now: Values, size: float) -> list[Term]:
    """A leg spans only what its knee allows, linearised about the answer so far.

    Near full stretch the knee gives nothing, so the pelvis does, and no knee pops.
    """
    foot, knee, was = f"foot{side}", f"knee{side}", limb.bend.flexion_rad
    along, added = unit(limb.reach_m + now[foot] - now["pelvis"]), now[knee][:, 0]
    slope, span = limb.bend.slope_m_rad(was + added), limb.bend.span_m(was + added)
    # Straightening costs its fourth power, and more the less is left, which keeps a knee from passing straight.
    used = np.maximum(-added, 0) / np.maximum(was, 0.03)
    room = np.maximum(_MOST_FLEXION_RAD - was, 0)
    target = span - slope * added - dot(along, limb.reach_m)
    return [
        Term({foot: along, "pelvis": -along, knee: -slope[:, None]}, _RIGID, target),
        Term({knee: 1.0}, 6 * _LOCKING * (size * used) ** 2, added * 2 / 3),
        Term({knee: 1.0}, 100 * size**2 * (added > room), room),
    ]
