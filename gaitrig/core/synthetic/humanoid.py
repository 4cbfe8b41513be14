"""A plain humanoid, 1.75 m tall and facing -Y, posed from its pelvis and from feet that roll without slipping."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..anim.motion import Motion, Skeleton
from ..maths.rotations import (
    IDENTITY,
    UP,
    Array,
    between,
    continuous,
    from_axis_angle,
    inverse,
    multiply,
    norm,
    rotate,
    slerp,
)
from ..maths.signals import Curve, hermite
from ..maths.two_bone import solve_two_bone

LEFT = np.array([1.0, 0.0, 0.0])
AHEAD = np.array([0.0, -1.0, 0.0])
SIDES = (("Left", 1.0), ("Right", -1.0))
_THIGH_M, _SHIN_M = 0.43, 0.42
_HIP_M = np.array([0.085, 0.0, -0.06])  # the left one, from the root
_INSTANT_S = 1e-5


@dataclass(frozen=True, eq=False)
class Foot:
    """Points of a flat foot, from the floor under its ball. Without toes, the ball is the tip."""

    heel_m: Array
    ankle_m: Array
    ball_m: Array
    tip_m: Array

    @property
    def has_toes(self) -> bool:
        return bool(self.tip_m.any())


FOOT = Foot(*np.array([[0, 0.185, 0], [0, 0.135, 0.08], [0, 0, 0.02], [0, -0.065, 0]]))


@dataclass(frozen=True, eq=False)
class FootPath:
    """World values by frame."""

    ankle_m: Array
    foot: Array
    toes: Array
    facing: Array  # the foot's rotation without its pitch


def humanoid(foot: Foot = FOOT) -> Skeleton:
    """The zero pose is a T-pose that stands on the floor."""
    chains: list[tuple[str, dict[str, Sequence[float] | Array]]] = [
        ("", {"Hips": (0, 0, foot.ankle_m[2] + _SHIN_M + _THIGH_M - _HIP_M[2])}),
        ("Hips", {"Spine": (0, 0.01, 0.1), "Chest": (0, 0, 0.17), "Neck": (0, 0, 0.23)}),
        ("Neck", {"Head": (0, -0.02, 0.09), "Head_End": (0, 0, 0.17)}),
    ]
    for side, sign in SIDES:
        arm = {"Shoulder": (0.03, 0, 0.18), "Arm": (0.155, 0, 0), "ForeArm": (0.29, 0, 0), "Hand": (0.255, 0, 0)}
        leg = {"UpLeg": _HIP_M, "Leg": -_THIGH_M * UP, "Foot": -_SHIN_M * UP}
        ball, tip = foot.ball_m - foot.ankle_m, foot.tip_m - foot.ball_m
        leg |= {"ToeBase": ball, "ToeBase_End": tip} if foot.has_toes else {"Foot_End": ball}
        for parent, limb in (("Chest", {**arm, "Hand_End": (0.16, 0, 0)}), ("Hips", leg)):
            chains.append((parent, {side + name: np.multiply(at, (sign, 1, 1)) for name, at in limb.items()}))
    names: list[str] = []
    parents: list[int] = []
    for parent, chain in chains:
        parents += [names.index(parent) if parent else -1, *range(len(names), len(names) + len(chain) - 1)]
        names += chain
    offsets = np.array([offset for _, chain in chains for offset in chain.values()], float)
    return Skeleton(tuple(names), tuple(parents), offsets, tuple(name.endswith("_End") for name in names))


def turn(yaw: Array | float = 0.0, pitch: Array | float = 0.0, roll: Array | float = 0.0) -> Array:
    """Positive angles turn to the left, tip forwards and raise the left side."""
    return multiply(from_axis_angle(UP, yaw), multiply(from_axis_angle(LEFT, pitch), from_axis_angle(AHEAD, roll)))


def arms(swing: Array, bend: Array, sign: float) -> tuple[Array, Array]:
    """The rotations of an upper arm that hangs, `swing` ahead of the trunk, and of its forearm."""
    return turn(pitch=-swing, roll=-sign * np.radians(82)), turn(yaw=-sign * bend)


def headroom_m(root_m: Array, pelvis: Array, feet: Sequence[FootPath], least_knee: float) -> Array:
    """How far the root could rise in each frame before a knee is straighter than `least_knee`."""
    reach_squared = _THIGH_M**2 + _SHIN_M**2 + 2 * _THIGH_M * _SHIN_M * np.cos(least_knee)
    legs = np.array([_hip_m(root_m, pelvis, sign) - path.ankle_m for (_, sign), path in zip(SIDES, feet)])
    return (np.sqrt(reach_squared - norm(legs[..., :2]) ** 2) - legs[..., 2]).min(0)


def assemble(
    foot: Foot, root_m: Array, pelvis: Array, feet: Sequence[FootPath], upper: Mapping[str, Array], frame_time_s: float
) -> Motion:
    """The motion whose legs join the pelvis to the feet. `upper` has the other joints' rotations by name."""
    local = {"Hips": pelvis, **upper}
    for (side, sign), path in zip(SIDES, feet):
        thigh, shin = _reach(_hip_m(root_m, pelvis, sign), path.ankle_m, slerp(pelvis, path.facing, 0.6))
        chain = [pelvis, thigh, shin, path.foot, path.toes]
        for name, parent, own in zip(("UpLeg", "Leg", "Foot", "ToeBase"), chain, chain[1:]):
            local[side + name] = multiply(inverse(parent), own)
    skeleton = humanoid(foot)
    rotations = np.stack([np.broadcast_to(local.get(name, IDENTITY), pelvis.shape) for name in skeleton.names], 1)
    return Motion(skeleton, continuous(rotations), {0: root_m}, frame_time_s)


def _hip_m(root_m: Array, pelvis: Array, sign: float) -> Array:
    return root_m + rotate(pelvis, _HIP_M * (sign, 1, 1))


def _reach(hip_m: Array, ankle_m: Array, facing: Array) -> tuple[Array, Array]:
    """World rotations of thigh and shin, solved from a bent leg that points at the ankle."""
    aimed = multiply(between(rotate(facing, -UP), ankle_m - hip_m), facing)
    thigh, shin = multiply(aimed, from_axis_angle(LEFT, -0.3)), multiply(aimed, from_axis_angle(LEFT, 0.3))
    knee_m = hip_m + rotate(thigh, -_THIGH_M * UP)
    upper, lower = solve_two_bone(hip_m, knee_m, knee_m + rotate(shin, -_SHIN_M * UP), ankle_m, rotate(aimed, LEFT))
    return multiply(upper, thigh), multiply(lower, shin)


@dataclass(frozen=True, eq=False)
class Footsteps:
    """One foot's plan. Swing i leads from place i to place i + 1; at all other times the foot is planted."""

    swings_s: Array  # (swings, 2): lift-off and landing
    places_m: Array  # (swings + 1, 3): the ground under the ball
    lifts_m: Array  # (swings, 2): height added to the ankle early and late in the swing
    heading: Curve  # a change in a stance twists the foot on its ball
    pitch: Curve  # below zero the foot stands on its heel, above zero on its toes
    toe_pitch: Curve  # above zero the toes stand on their end
    slope: float = 0.0  # of the ground, rising towards -Y
    landing_m_s: float = 0.0  # how fast the foot is still descending as it lands
    haste: tuple[float, float] = (0.0, 0.0)  # share of the way added to the ankle early and late in a swing

    def stance_at(self, times_s: Array) -> tuple[Array, Array]:
        """The latest place, and whether the foot is still on it."""
        passed = np.searchsorted(self.swings_s.ravel(), times_s)
        return passed // 2, passed % 2 == 0

    def path(self, foot: Foot, times_s: Array) -> FootPath:
        place, planted = self.stance_at(times_s)
        rolled = self._rolled(foot, times_s, place)
        swing = place[~planted]
        start_s, end_s = self.swings_s[swing].T
        span_s = (end_s - start_s)[:, None]
        share = (times_s[~planted] - start_s)[:, None] / span_s
        # The ankle leaves and lands at the velocity that the roll gives it.
        ends = []
        for time_s, at in ((start_s, swing), (end_s, swing + 1)):
            before, now, after = (self._rolled(foot, time_s + by, at).ankle_m for by in (-_INSTANT_S, 0, _INSTANT_S))
            ends += [now, (after - before) / (2 * _INSTANT_S) * span_s]
        ends[3] -= UP * self.landing_m_s * span_s
        lift_m = self.lifts_m[swing, :1] * (1 - share) + self.lifts_m[swing, 1:] * share
        haste_m = (ends[2] - ends[0]) * (1, 1, 0) * (self.haste[0] * (1 - share) + self.haste[1] * share)
        rolled.ankle_m[~planted] = hermite(share, *ends) + (UP * lift_m + haste_m) * (4 * share * (1 - share)) ** 2
        return rolled

    def _rolled(self, foot: Foot, times_s: Array, place: Array) -> FootPath:
        """The foot as if it were planted."""
        pitch = self.pitch(times_s)
        sole, toes = turn(pitch=pitch), turn(pitch=self.toe_pitch(times_s) + np.minimum(pitch, 0))
        on_heel = foot.heel_m + rotate(sole, foot.ankle_m - foot.heel_m)
        on_toes = foot.tip_m + rotate(toes, foot.ball_m - foot.tip_m) + rotate(sole, foot.ankle_m - foot.ball_m)
        facing = multiply(turn(pitch=-self.slope), turn(self.heading(times_s)))
        ankle_m = self.places_m[place] + rotate(facing, np.where(pitch[:, None] < 0, on_heel, on_toes))
        return FootPath(ankle_m, multiply(facing, sole), multiply(facing, toes), facing)
