"""Moves the centre of mass by tilting the pelvis and bending the spine. Legs, head and arms keep their directions."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from ..anim.kinematics import pose
from ..anim.motion import Motion
from ..body.body import move_pelvis
from ..body.chained import loose
from ..body.parts import BodyMap
from ..dynamics.masses import Masses, centre_of_mass_m
from ..maths.least_squares import Problem, Term
from ..maths.rotations import IDENTITY, Array, dot, from_rotvec, inverse, multiply, norm, rotate, unit

_MOST_RAD = np.radians(12)
_BY_PELVIS = 0.6  # of a lean forwards or back. Sideways the pelvis cannot tilt without moving the legs
_SMOOTH_S = 0.06
_UPRIGHT = 0.01  # the lean fades where no frame counts
_PROBE_RAD = 1e-3
_DAMPING = 0.05  # of the upright trunk's effect: one that lies level cannot move the centre of mass along itself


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

    def leaned(self, motion: Motion, shift_m: Array, weights: Array, freedom: Array) -> Motion:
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
        return self._bent(motion, Problem(motion.frames, {"lean": 3}, terms).solve()["lean"] * freedom[:, None])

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
        carried = loose(skeleton, parts)
        as_a_person = replace(skeleton, parents=tuple(carried.get(*one) for one in enumerate(skeleton.parents)))
        for arm in filter(None, parts.arms):
            above = [turns[joint] for joint in as_a_person.lineage(arm.shoulder) if joint in turns]
            turns[arm.shoulder] = -sum(above, np.zeros_like(tilt))
        bent = _turned(motion, turns, carried)
        return move_pelvis(bent, parts, at[left] - pose(bent, [left]).positions_m[left]) if self.tilts else bent


def _turned(motion: Motion, turns_rad: Mapping[int, Array], carried: Mapping[int, int]) -> Motion:
    """Small turns in the world add up along a chain, and opposite ones cancel exactly.

    Each joint in `carried` turns with its carrier as if it hung from it, and moves with it if it has a path.
    """
    was, rotations = pose(motion, [*turns_rad, *carried, *carried.values()]), motion.rotations.copy()
    own = {joint: from_rotvec(rotate(inverse(was.rotations[joint]), turn)) for joint, turn in turns_rad.items()}
    for joint, turn in own.items():
        rotations[:, joint] = multiply(rotations[:, joint], turn)
    paths_m = dict(motion.translations_m)
    turned = replace(motion, rotations=rotations, translations_m=paths_m)
    for joint, carrier in carried.items():
        parent = motion.skeleton.parents[joint]
        now = pose(turned, [carrier, parent])
        along, back = multiply(now.rotations[carrier], inverse(was.rotations[carrier])), inverse(now.rotations[parent])
        rotations[:, joint] = multiply(multiply(back, along), multiply(was.rotations[joint], own.get(joint, IDENTITY)))
        if joint in paths_m:
            at_m = now.positions_m[carrier] + rotate(along, was.positions_m[joint] - was.positions_m[carrier])
            paths_m[joint] = rotate(back, at_m - now.positions_m[parent])
    return turned
