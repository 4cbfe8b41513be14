"""Balance: the centre of mass stands to the feet as it did in the source. Its flights are `physics`'s."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from ..anim.kinematics import pose
from ..anim.motion import Motion
from ..body.body import Body, move_pelvis
from ..body.mapping import loose
from ..body.parts import BODY_SITES, HANDS, OWN_SUPPORTS, BodyMap
from ..dynamics.masses import Masses, Physique, centre_of_mass_m, segment_masses
from ..gait.analysis import Analysis
from ..gait.contacts import contact_mask
from ..maths.least_squares import Problem, Term
from ..maths.rotations import IDENTITY, Array, dot, from_rotvec, inverse, multiply, norm, rotate, unit
from ..maths.signals import ease, local_mean, smooth
from .tasks import State, Task

_MOST_RAD = np.radians(12)
_BY_PELVIS = 0.6  # of a lean forwards or back. Sideways the pelvis cannot tilt without moving the legs
_SMOOTH_S = 0.06
_UPRIGHT = 0.01  # the lean fades where no frame counts
_PROBE_RAD = 1e-3
_DAMPING = 0.05  # of the upright trunk's effect: one that lies level cannot move the centre of mass along itself
_SHIFT_S = 0.4  # a body does not follow a change of feet that is quicker, so wide hips add no waddle
_FAR_M = 0.3, 0.45  # feet that stay so far from the centre of mass no longer carry it: it sits or lies
_SLIGHT_RAD = np.radians(8)  # what such a lean makes up is not asked of the legs
_WITHIN_FOOT_M = 0.04  # nor is as much again as leaves the centre of mass over the same feet
_ON_ONE_FOOT = 0.15  # the share of both that is left then
_SWAY_S = 0.25
_CENTRED = 1.5
_WITH_FOOT = 0.075  # the share of the body's mass that moves with one foot while the pelvis stays
_LEVEL = np.array([1.0, 1.0, 0.0])


@dataclass(frozen=True, eq=False)
class Trunk:
    parts: BodyMap
    masses: Masses
    tilts: bool  # which turns the hip joints

    def effects_m_rad(self, motion: Motion) -> Array:
        """(frames, 2, 3): how a lean about X, and about Y, moves the centre of mass."""
        probes = (self._bent(motion, _PROBE_RAD * axis) for axis in np.eye(3)[:2])
        centre = centre_of_mass_m(motion, self.masses)
        return np.stack([centre_of_mass_m(probe, self.masses) - centre for probe in probes], 1) / _PROBE_RAD

    def leaned(self, motion: Motion, shift_m: Array, weights: Array, blend_weights: Array) -> Motion:
        """`weights` (frames,) says where the level `shift_m` counts; the lean passes smoothly through other frames."""
        effects, step_s = self.effects_m_rad(motion), motion.frame_time_s
        level = effects[..., :2]
        normal = level @ level.swapaxes(1, 2) + ((_DAMPING * norm(effects).max()) ** 2 + 1e-12) * np.eye(2)
        lean = np.pad(np.linalg.solve(normal, level @ shift_m[:, :2, None])[..., 0], [(0, 0), (0, 1)])
        lean /= (1 + (norm(lean)[:, None] / _MOST_RAD) ** 4) ** 0.25
        terms = [
            Term({"lean": 1.0}, weights, lean),
            Term({"lean": 1.0}, _UPRIGHT),
            Term({"lean": 1.0}, (_SMOOTH_S / step_s) ** 2, order=1),
            Term({"lean": 1.0}, (_SMOOTH_S / step_s) ** 4, order=2),
        ]
        return self._bent(motion, Problem(motion.frames, {"lean": 3}, terms).solve()["lean"] * blend_weights[:, None])

    def _bent(self, motion: Motion, lean_rad: Array) -> Motion:
        parts, skeleton = self.parts, motion.skeleton
        left, right = (leg.hip for leg in parts.legs)
        at = pose(motion, [left, right]).positions_m
        across = unit(at[left] - at[right])
        tilt = across * dot(lean_rad, across)[:, None] * _BY_PELVIS * self.tilts
        turns = dict.fromkeys(parts.spine, (lean_rad - tilt) / max(len(parts.spine), 1))
        whole = lean_rad if parts.spine else tilt
        necks = [joint for joint in (*parts.neck, parts.head) if joint is not None and not skeleton.is_end[joint]]
        turns |= {joint: -whole / len(necks) for joint in necks}
        if self.tilts:
            turns |= {parts.pelvis: tilt, left: -tilt, right: -tilt}
        moved = loose(skeleton, parts)
        as_a_person = replace(skeleton, parents=tuple(moved.get(*one) for one in enumerate(skeleton.parents)))
        for arm in filter(None, parts.arms):
            above = [turns[joint] for joint in as_a_person.lineage(arm.shoulder) if joint in turns]
            turns[arm.shoulder] = -sum(above, np.zeros_like(tilt))
        bent = _turned(motion, turns, moved)
        return move_pelvis(bent, parts, at[left] - pose(bent, [left]).positions_m[left]) if self.tilts else bent


def _turned(motion: Motion, turns_rad: Mapping[int, Array], moved: Mapping[int, int]) -> Motion:
    """Small rotations in the world add up along a chain, and opposite ones cancel exactly.

    Each joint in `carried` turns with its carrier as if it hung from it, and moves with it if it has a path.
    """
    was, rotations = pose(motion, [*turns_rad, *moved, *moved.values()]), motion.rotations.copy()
    own = {joint: from_rotvec(rotate(inverse(was.rotations[joint]), turn)) for joint, turn in turns_rad.items()}
    for joint, turn in own.items():
        rotations[:, joint] = multiply(rotations[:, joint], turn)
    paths_m = dict(motion.translations_m)
    turned = replace(motion, rotations=rotations, translations_m=paths_m)
    for joint, carrier in moved.items():
        parent = motion.skeleton.parents[joint]
        now = pose(turned, [carrier, parent])
        along, back = multiply(now.rotations[carrier], inverse(was.rotations[carrier])), inverse(now.rotations[parent])
        rotations[:, joint] = multiply(multiply(back, along), multiply(was.rotations[joint], own.get(joint, IDENTITY)))
        if joint in paths_m:
            at_m = now.positions_m[carrier] + rotate(along, was.positions_m[joint] - was.positions_m[carrier])
            paths_m[joint] = rotate(back, at_m - now.positions_m[parent])
    return turned


@dataclass(frozen=True, eq=False)
class Performer:
    """What a retargeted take remembers of its source."""

    from_feet_m: Array  # as `centre_from_feet_m` gives it, turned and scaled like the footprints
    scale: float  # the target's legs over the source's


@dataclass(frozen=True)
class Departures:
    """Of the centre of mass, as RMS distances."""

    over_feet_mm: float  # from where the source had it
    in_flight_mm: float  # from a free fall


@dataclass(frozen=True, eq=False)
class CentreOfMass(Task):
    """It keeps its place over the feet. Every array runs over the take's frames."""

    moves_far = False
    feet: tuple[str, ...]
    lacking_m: Array  # level, to its place over the feet
    standing: Array  # how far that counts
    shares: Array  # (frames, feet): how far each foot does

    def terms(self, state: State) -> Iterable[Term]:
        at, with_pelvis = state.first_frame + state.nodes, 1 - len(self.feet) * _WITH_FOOT
        for axis in np.eye(3)[:2]:
            feet = {foot: np.outer(_WITH_FOOT - own, axis) for foot, own in zip(self.feet, self.shares[at].T)}
            yield Term({"pelvis": with_pelvis * axis} | feet, _CENTRED * self.standing[at], self.lacking_m[at] @ axis)


def centre_from_feet_m(motion: Motion, body: Body) -> Array:
    """(frames, 2, 3), level: from each ankle to the centre of mass."""
    return _from_feet_m(centre_of_mass_m(motion, segment_masses(motion, body, Physique())), motion, body)


@dataclass(frozen=True, eq=False)
class Balance:
    body: Body
    trunk: Trunk
    shares: Array  # (frames, 2): how far each foot counts
    wanted_m: Array  # (frames, 3): from the feet, so weighted, to the centre of mass
    standing: Array  # (frames,): how far the feet carry the body

    @classmethod
    def of(
        cls, motion: Motion, found: Analysis, performer: Performer | None, both_legs: bool, share: float = 1.0
    ) -> Balance:
        """A take that was not retargeted is its own performer. So large a `share` of the departure is to go."""
        body, step_s = found.body, motion.frame_time_s
        masses = segment_masses(motion, body, Physique())
        centre = centre_of_mass_m(motion, masses)
        own_m = _from_feet_m(centre, motion, body)
        from_feet_m = own_m + share * (performer.from_feet_m - own_m) if performer else own_m
        feet = contact_mask(found.contacts, motion.frames, step_s)
        bearing = [one for one in found.contacts if one.support not in OWN_SUPPORTS]  # a hand on a hip bears nothing
        on_feet = feet.any(1)
        on_others = contact_mask(bearing, motion.frames, step_s, effectors=(*HANDS, *BODY_SITES)).any(1)
        leftward = local_mean(feet[:, 0] * 1.0 - feet[:, 1], on_feet * 1.0, _SHIFT_S / step_s)
        shares = 0.5 + np.outer(np.sign(leftward) * ease(2 * np.abs(leftward) - 1), [0.5, -0.5])
        wanted = np.einsum("fs,fsi->fi", shares, from_feet_m)
        near = ease(np.interp(norm(smooth(wanted, _SHIFT_S / step_s)) / body.size, _FAR_M, (1, 0)))
        trunk = Trunk(body.parts, masses, both_legs)
        return cls(body, trunk, shares, wanted, near * (on_feet & ~on_others))

    def task(self, motion: Motion) -> CentreOfMass:
        """What the solve is asked for: what a slight lean cannot make up."""
        centre, step_s = self._centre_m(motion), motion.frame_time_s
        lacking = local_mean(self._lacking_m(centre, motion), self.standing, _SWAY_S / step_s)
        lever_m = norm(self.trunk.effects_m_rad(motion)[..., :2]).mean(1)
        slack_m = (_SLIGHT_RAD * lever_m + _WITHIN_FOOT_M * self.body.size) * np.interp(
            self.shares.max(1), (0.5, 1), (1, _ON_ONE_FOOT)
        )
        beyond = np.maximum(norm(lacking) / slack_m - 1, 0)
        by_legs = lacking * (beyond / (beyond + 1))[:, None]
        return CentreOfMass(self.body.parts.feet, by_legs, self.standing * ease(2 * beyond), self.shares)

    def finished(self, motion: Motion, blend_weights: Array) -> Motion:
        """The trunk makes up what the solve left."""
        return self.trunk.leaned(motion, self._lacking_m(self._centre_m(motion), motion), self.standing, blend_weights)

    def departure_mm(self, motion: Motion) -> float:
        misses_m = norm(self._lacking_m(self._centre_m(motion), motion))
        return 1000 * float(misses_m**2 @ self.standing / max(self.standing.sum(), 1e-9)) ** 0.5

    def _centre_m(self, motion: Motion) -> Array:
        return centre_of_mass_m(motion, self.trunk.masses)

    def _lacking_m(self, centre_m: Array, motion: Motion) -> Array:
        return self.wanted_m - np.einsum("fs,fsi->fi", self.shares, _from_feet_m(centre_m, motion, self.body))


def _from_feet_m(centre_m: Array, motion: Motion, body: Body) -> Array:
    ankles = [leg.ankle for leg in body.parts.legs]
    at = pose(motion, ankles).positions_m
    return np.stack([centre_m - at[ankle] for ankle in ankles], 1) * _LEVEL
