"""Recursive Newton-Euler inverse dynamics. Every joint is a ball, and those with a path in the motion also slide.

Arrays are (frames, joints, 3) and in the world's axes, unless they say otherwise. For a capture, momenta are
differentiated in the world, not angles in their joints: the filter is then linear in every force, so noise adds no
bias and the mean reaction stays the weight.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ..anim.kinematics import Pose, pose
from ..anim.motion import Motion, Skeleton
from ..maths.rotations import GRAVITY_M_S2, UP, Array, cross, inverse, multiply, rotate, to_rotvec
from ..maths.signals import smooth
from .masses import Masses

CUTOFF_HZ = 6.0  # for a figure of ordinary size; a larger one moves more slowly
_SIGMA_PERIODS = 0.1986  # puts the filter's half power at the cutoff
_END_SIGMAS = 1.5


@dataclass(frozen=True, eq=False)
class Rates:
    """Each joint's velocities against its parent, or their change in a second."""

    angular: Array  # radians, about the joint's own axes
    slides: Array  # metres, along its parent's axes


@dataclass(frozen=True, eq=False)
class Wrenches:
    """A force at each joint, and a torque about it."""

    forces_n: Array
    torques_n_m: Array


@dataclass(frozen=True, eq=False)
class Push:
    """From outside, on the segment of one joint. Each array is (frames, 3)."""

    joint: int
    at_m: Array
    force_n: Array
    torque_n_m: Array


@dataclass(frozen=True, eq=False)
class Segments:
    places_m: Array  # of the joints
    rotations: Array
    levers_m: Array  # from each joint to its segment's centre

    @classmethod
    def of(cls, world: Pose, masses: Masses, joints: Sequence[int] = ()) -> Segments:
        """`masses` are those of `joints`, or else of all."""
        joints = joints or range(len(masses.masses_kg))
        places = np.stack([world.positions_m[joint] for joint in joints], 1)
        rotations = np.stack([world.rotations[joint] for joint in joints], 1)
        return cls(places, rotations, rotate(rotations, masses.centres_m))

    def times_inertia(self, masses: Masses, vectors: Array) -> Array:
        own = rotate(inverse(self.rotations), vectors)
        return rotate(self.rotations, np.einsum("jab,fjb->fja", masses.inertias_kg_m2, own))

    def needs(self, masses: Masses, accelerations_m_s2: Array, spin_torques_n_m: Array) -> Wrenches:
        """What each segment takes to bear its weight, speed up its centre and change its spin about that."""
        forces_n = masses.masses_kg[:, None] * (accelerations_m_s2 + GRAVITY_M_S2 * UP)
        return Wrenches(forces_n, spin_torques_n_m + cross(self.levers_m, forces_n))


def inverse_dynamics(
    motion: Motion, masses: Masses, velocities: Rates, accelerations: Rates, pushes: Iterable[Push] = ()
) -> Wrenches:
    """What each joint's parent does to it. A root's parent is the world, so a free body's root gets nothing."""
    segments = Segments.of(pose(motion), masses)
    needs = _outwards(motion.skeleton, segments, masses, velocities, accelerations)
    return inwards(motion.skeleton.parents, segments.places_m, needs, pushes)


def _outwards(skeleton: Skeleton, segments: Segments, masses: Masses, speeds: Rates, changes: Rates) -> Wrenches:
    places, rotations = segments.places_m, segments.rotations
    spins, spin_changes = rotate(rotations, speeds.angular).copy(), rotate(rotations, changes.angular).copy()
    linear = np.array(changes.slides, float)
    for joint, parent in enumerate(skeleton.parents):
        if parent < 0:
            continue
        spin, change, arm = spins[:, parent], spin_changes[:, parent], places[:, joint] - places[:, parent]
        slide, slide_change = (rotate(rotations[:, parent], one.slides[:, joint]) for one in (speeds, changes))
        carried = linear[:, parent] + cross(change, arm) + cross(spin, cross(spin, arm))
        linear[:, joint] = carried + 2 * cross(spin, slide) + slide_change
        spin_changes[:, joint] += change + cross(spin, spins[:, joint])
        spins[:, joint] += spin
    linear += cross(spin_changes, segments.levers_m) + cross(spins, cross(spins, segments.levers_m))
    gyroscopic = cross(spins, segments.times_inertia(masses, spins))
    return segments.needs(masses, linear, segments.times_inertia(masses, spin_changes) + gyroscopic)


def inwards(parents: Sequence[int], places_m: Array, needs: Wrenches, pushes: Iterable[Push] = ()) -> Wrenches:
    """From the leaves to the root: each joint supplies what its own segment and all beyond it still need."""
    forces, torques = needs.forces_n.copy(), needs.torques_n_m.copy()
    for push in pushes:
        forces[:, push.joint] -= push.force_n
        torques[:, push.joint] -= push.torque_n_m + cross(push.at_m - places_m[:, push.joint], push.force_n)
    for joint, parent in reversed(list(enumerate(parents))):
        if parent >= 0:
            forces[:, parent] += forces[:, joint]
            torques[:, parent] += torques[:, joint] + cross(places_m[:, joint] - places_m[:, parent], forces[:, joint])
    return Wrenches(forces, torques)


def segment_needs(
    segments: Segments, masses: Masses, frame_time_s: float, cutoff_hz: float, floor_m: Array
) -> Wrenches:
    """`floor_m` (frames, 3) is how far the ground has moved. Fewer than three frames are taken to stand still."""
    centres_m = segments.places_m + segments.levers_m - floor_m[:, None]
    if len(centres_m) < 3:
        return segments.needs(masses, np.zeros_like(centres_m), np.zeros_like(centres_m))
    steps_rad = to_rotvec(multiply(segments.rotations[1:], inverse(segments.rotations[:-1])))
    before, after = (Segments(*(one[own] for one in vars(segments).values())) for own in (slice(-1), slice(1, None)))
    # The spin's running total is to a torque what a place is to a force.
    swept = np.zeros_like(centres_m)
    swept[1:] = np.cumsum(before.times_inertia(masses, steps_rad) + after.times_inertia(masses, steps_rad), 0) / 2
    changes, heavy = np.zeros((2, *centres_m.shape)), masses.masses_kg > 0
    for change, path in zip(changes, (centres_m, swept)):
        change[:, heavy] = acceleration(path[:, heavy], frame_time_s, cutoff_hz)
    return segments.needs(masses, *changes)


def acceleration(path: Array, frame_time_s: float, cutoff_hz: float) -> Array:
    """The second derivative below the cutoff, with no lag. A parabola's is exact up to both ends."""
    sigma = _SIGMA_PERIODS / cutoff_hz / frame_time_s
    margin = int(6 * sigma) + 3
    flat = path.reshape(len(path), -1)
    longer = np.concatenate([_lead_in(flat, sigma, margin), flat, _lead_in(flat[::-1], sigma, margin)[::-1]])
    once = smooth(np.diff(longer, 2, axis=0), sigma)
    twice = 2 * once - smooth(once, sigma)  # gives back what one blur takes from the slow motion
    return np.asarray(twice[margin - 1 : 1 - margin].reshape(path.shape) / frame_time_s**2)


def _lead_in(path: Array, sigma_frames: float, count: int) -> Array:
    """Frames before the first, on the parabola that fits the start."""
    width = max(_END_SIGMAS * sigma_frames, 1.0)
    at = np.arange(min(len(path), int(4 * width) + 1)) / width
    weights = np.exp(-(at**2) / 4)[:, None]
    fit = np.linalg.pinv(np.vander(at, 3) * weights) @ ((path[: len(at)] - path[0]) * weights)
    return np.asarray(path[0] + np.vander(np.arange(-count, 0) / width, 3) @ fit)
