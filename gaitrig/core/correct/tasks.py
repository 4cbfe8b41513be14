"""What a correction asks for, as tasks on one solver.

The unknowns are offsets in metres, to the `pelvis` and to the end of each limb, which is named after its site; and the
flexion that is added to each limb, in radians. A weight of 1 is that of a foot's distance from where it was relative to
its hip. A weight on differences is given as the time over which they count as much.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, Literal

import numpy as np

from ..maths.fold import Fold
from ..maths.least_squares import Term, Values
from ..maths.rotations import Array, dot, norm, unit
from ..maths.signals import ramp, running_max, runs
from ..maths.two_bone import Bend

PathHold = Literal["loose", "near", "in_place", "kept"]  # how firmly the pelvis keeps to its path
KEPT = 1e9
_STAY = {"loose": (0.04, 0.04), "near": (0.28, 0.1), "in_place": (1.0, 1.0), "kept": (KEPT, 0.1)}  # along, and up
_STAY_AT_ENDS, _ENDS_S = 2.0, 0.25  # so that a take starts and ends on its marks
_STAY_STANDING, _STAND_S = 3.0, 2.5  # or straight legs would swing the hips far aside to level a foot
_PELVIS_SMOOTH_S = 0.15
_PELVIS_DAMPING_S = 0.12  # or an offset would coast on through a flight
END_SMOOTH_S = 0.05
_FLEXION_SMOOTH_S = 0.075
_FLEXION_M_RAD = 0.3  # a radian of knee counts as so many metres of foot
_LOCKING = 0.5
_DAMPING = 0.05
_LOST_M, _LOST_NODES, _SHORTER_STEPS = (0.015, 0.03), 4, 2.0  # a limb that was this far off takes shorter steps there
_NO_SLIP_S = 30.0
_NO_BOUNCE_S = 25.0
_NO_HOVER = 3e4
_ON_TARGET = 1e3
_NO_SINK = 1e4
_SINK_SLACK_M = 0.0005
_RIGID = 1e5
_MOST_FLEXION_RAD = np.radians(160)
_LEVEL, _UPRIGHT = np.array([[1.0, 1.0, 0.0]]), np.array([[0.0, 0.0, 1.0]])


@dataclass(frozen=True, eq=False)
class State:
    """The solve so far. It works on a window of the take, and each term has a row for each of the `nodes`."""

    nodes: Array  # frames of the window
    first_frame: int  # the window's, among the frames that are worked on
    step_s: float  # between nodes
    size: float  # the legs' length over 0.85 m
    starts_m: Mapping[str, Array]  # (window's frames, 3): where the pelvis and each limb's end are with no offset
    offsets: Values = field(default_factory=dict)  # (nodes, size), from the pass before
    number: int = 0  # of the pass
    moves_far: bool = False  # some task does
    refines: int = 0  # in the last solve, of one site on every frame: how many frames a node stood for before

    def start_m(self, unknown: str) -> Array:
        """(nodes, 3)."""
        return self.starts_m[unknown][self.nodes]


class Task(ABC):
    """Something to be made as true as the other tasks allow."""

    linear: ClassVar[bool] = True  # its terms ignore `state.offsets`, so it is asked for them once
    moves_far: ClassVar[bool] = True  # it may move the body by more than a few centimetres, which costs a pass more

    @abstractmethod
    def terms(self, state: State) -> Iterable[Term]: ...

    def misfit_m(self, state: State) -> Array | float:
        """By node. Where that of a task that is not linear is over a millimetre, another pass follows."""
        return 0.0


@dataclass(frozen=True, eq=False)
class Stay(Task):
    """The pelvis keeps to its path, and leaves it smoothly."""

    weights: Array  # (frames, 3)

    def terms(self, state: State) -> Iterable[Term]:
        yield Term({"pelvis": 1.0}, self.weights[state.nodes])
        yield Term({"pelvis": 1.0}, (_PELVIS_DAMPING_S / state.step_s) ** 2, order=1)
        yield Term({"pelvis": 1.0}, (_PELVIS_SMOOTH_S / state.step_s) ** 4, order=2)


def stay_weights(hold: PathHold, frames: int, step_s: float, standing: Array | None = None) -> Array:
    """`standing` (frames,) is where all feet are down."""
    weights, at = np.tile(np.repeat(_STAY[hold], (2, 1)), (frames, 1)), np.arange(frames)
    if hold == "near":
        weights[:, :2] += _STAY_AT_ENDS * np.exp(-np.minimum(np.minimum(at, at[::-1]) * step_s / _ENDS_S, 30))[:, None]
        for start, stop in () if standing is None else runs(standing):
            if (stop - start) * step_s > _STAND_S:
                inside = np.minimum(at - start + frames * (start == 0), stop - at + frames * (stop == frames))
                weights[start:stop, :2] += _STAY_STANDING * ramp(inside[start:stop, None] * step_s, (0, _STAND_S / 4))
    return weights


@dataclass(frozen=True, eq=False)
class Touch(Task):
    """In contact, a site neither slips nor hovers. Every array runs over frames."""

    site: str
    weight: Array  # from 0 in the air to 1 in contact
    sticks: Array  # likewise along the surface, so 0 where it may slide
    slid_m: Array  # how far the pivot has moved over the surface since the first frame
    gap_m: Array  # from the surface to the lowest point
    to_target_m: Array  # to the place at which it is held; NaN where any will do

    def terms(self, state: State) -> Iterable[Term]:
        at, site, step_s = state.nodes, {self.site: 1.0}, state.step_s
        # The edges of a contact were weighted in the coarse solve, so the exact one weighs them less.
        weight, sticks = (one[at, None] ** (2 if state.refines else 1) for one in (self.weight, self.sticks))
        down, gap_m, to_target_m = np.minimum(weight[1:], weight[:-1]), self.gap_m[at], self.to_target_m[at]
        stuck = np.minimum(down, np.minimum(sticks[1:], sticks[:-1]))
        yield Term(site, (_NO_SLIP_S / step_s * stuck) ** 2 * _LEVEL, -np.diff(self.slid_m[at], axis=0), order=1)
        yield Term(site, (_NO_BOUNCE_S / step_s * down) ** 2 * _UPRIGHT, -np.diff(gap_m), order=1)
        yield Term(site, _NO_HOVER * weight**2 * _UPRIGHT, -gap_m)
        yield Term(site, _ON_TARGET * weight**2 * np.isfinite(to_target_m) * _LEVEL, np.nan_to_num(to_target_m))


@dataclass(eq=False)
class AboveFloor(Task):
    """A site is held up on the frames in which it hits the floor."""

    linear = False
    site: str
    least_m: Array  # (frames,): the least that it must rise
    touches: Array  # (frames,): where `Touch` holds it anyway
    _hits: Array = field(init=False)

    def terms(self, state: State) -> Iterable[Term]:
        depth_m = self._depth_m(state)
        if not state.number:
            self._hits = (depth_m > 0) & ~self.touches[state.nodes] & bool(state.refines)
        elif state.refines:
            self._hits |= depth_m > _SINK_SLACK_M
        else:  # letting go of the floor and hitting it again could go on for ever, so after a while hits are kept
            self._hits = (depth_m > 0) | (self._hits & (state.number > 2))
        weights = max(state.refines, 1) ** 3 * _NO_SINK * self._hits[:, None] * _UPRIGHT
        yield Term({self.site: 1.0}, weights, self.least_m[state.nodes])

    def misfit_m(self, state: State) -> Array:
        depth_m = self._depth_m(state)
        return state.size * ((depth_m > _SINK_SLACK_M) & ~self._hits) if state.refines else depth_m / 3

    def _depth_m(self, state: State) -> Array:
        return self.least_m[state.nodes] - state.offsets[self.site][:, 2]


@dataclass(eq=False)
class Reach(Task):
    """A limb spans only what its hinge allows, linearised about the answer so far.

    Near full stretch a knee gives nothing, so the pelvis does, and no knee pops.
    """

    linear = False
    site: str
    reach_m: Array  # (frames, 3): from the limb's base to its end
    bend: Bend | Fold
    _lost: Array | float = 0.0

    @property
    def flexion(self) -> str:
        """The name of that unknown."""
        return f"{self.site} flexion"

    def terms(self, state: State) -> Iterable[Term]:
        limb, flexion, size = self.take(state.nodes), {self.flexion: 1.0}, state.size
        was, added = limb.bend.flexion_rad, state.offsets[self.flexion][:, 0]
        along, slope = unit(limb.span_m(state.offsets)), limb.bend.slope_m_rad(was + added)
        target = limb.bend.span_m(was + added) - slope * added - dot(along, limb.reach_m)
        yield Term({self.site: along, "pelvis": -along, self.flexion: -slope[:, None]}, _RIGID, target)
        # Straightening costs its fourth power, and more the less is left, which keeps a knee from passing straight.
        used, room = np.maximum(-added, 0) / np.maximum(was, 0.03), np.maximum(_MOST_FLEXION_RAD - was, 0)
        yield Term(flexion, 6 * _LOCKING * (size * used) ** 2, added * 2 / 3)
        yield Term(flexion, 100 * size**2 * (added > room), room)
        if state.number and state.moves_far:  # an end that has slid off along the tangent would swing back and forth
            lost = ramp(np.abs(limb.overreach_m(state.offsets)) / size, _LOST_M)
            self._lost = np.maximum(self._lost, running_max(lost, _LOST_NODES))
            relative_m = state.offsets[self.site] - state.offsets["pelvis"]
            yield Term({self.site: 1.0, "pelvis": -1.0}, _SHORTER_STEPS * state.number * self._lost, relative_m)
        yield Term(flexion, _DAMPING * size**2 * (2**state.number - 1), added)

    def misfit_m(self, state: State) -> Array:
        return np.abs(self.take(state.nodes).overreach_m(state.offsets))

    def take(self, frames: Array) -> Reach:
        return replace(self, reach_m=self.reach_m[frames], bend=self.bend.take(frames))

    def span_m(self, offsets: Values) -> Array:
        return self.reach_m + offsets[self.site] - offsets["pelvis"]

    def slope_m_rad(self, offsets: Values) -> Array:
        return self.bend.slope_m_rad(self.bend.flexion_rad + offsets[self.flexion][:, 0])

    def overreach_m(self, offsets: Values) -> Array:
        """How much further the end is from the base than the limb spans."""
        return norm(self.span_m(offsets)) - self.bend.span_m(self.bend.flexion_rad + offsets[self.flexion][:, 0])


@dataclass(frozen=True, eq=False)
class Style(Task):
    """A limb changes little, and smoothly."""

    limb: Reach
    smooth_s: float = END_SMOOTH_S

    def terms(self, state: State) -> Iterable[Term]:
        site, flexion, bending = self.limb.site, self.limb.flexion, (_FLEXION_M_RAD * state.size) ** 2
        yield Term({site: 1.0, "pelvis": -1.0}, 1.0)
        yield Term({site: 1.0}, (self.smooth_s / state.step_s) ** 4, order=2)
        yield Term({flexion: 1.0}, bending)
        yield Term({flexion: 1.0}, bending * (_FLEXION_SMOOTH_S / state.step_s) ** 4, order=2)


@dataclass(frozen=True, eq=False)
class LimbTasks:
    """Those of one limb and its site."""

    reach: Reach
    touch: Touch
    floor: AboveFloor
    smooth_s: float = END_SMOOTH_S

    @property
    def every(self) -> Sequence[Task]:
        return Style(self.reach, self.smooth_s), self.touch, self.floor, self.reach
