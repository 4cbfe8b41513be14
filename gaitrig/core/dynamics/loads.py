"""A take's balance, the ground's reaction and the joints' torques, from its motion alone, and their metrics."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..anim.kinematics import Pose, pose
from ..anim.motion import Motion, Skeleton
from ..body.body import Body
from ..body.mapping import carriers
from ..body.parts import HANDS, SIDES, BodyMap
from ..gait.analysis import Analysis
from ..gait.events import Event
from ..gait.ground import Ground
from ..gait.strides import Stride
from ..maths.progress import Steps, finish
from ..maths.rotations import GRAVITY_M_S2, Array, cross, dot, norm, rotate, unit
from ..maths.signals import frames_in, rms, runs
from .masses import Masses, Physique, segment_masses
from .newton_euler import CUTOFF_HZ, Push, Segments, inwards, segment_needs
from .reactions import Demand, is_propped, is_tipping, share
from .support_polygon import bearing, borne_elsewhere, hull, margins_m, on_soles_and_palms, patches

LEG_JOINTS = ("hip", "knee", "ankle")
_AT_ONCE = 3000
_OVERLAP_S = 2.0  # further than the filters and a stance's events reach
_ANYONE = Physique()
# Each key's joint and the sign of its moment.
_PEAKS = {
    "peak_hip_extension_n_m_kg": ("hip", 1),
    "peak_hip_flexion_n_m_kg": ("hip", -1),
    "peak_knee_extension_n_m_kg": ("knee", 1),
    "peak_knee_flexion_n_m_kg": ("knee", -1),
    "peak_ankle_plantarflexion_n_m_kg": ("ankle", 1),
    "peak_ankle_dorsiflexion_n_m_kg": ("ankle", -1),
}
STRIDE_KEYS = ("peak_vertical_n", "peak_vertical_bw", *_PEAKS, "off_balance_share")


@dataclass(frozen=True, eq=False)
class Loads:
    """By frame, in the world. Pairs are (left, right). Frames of a calibration pose show the first real one."""

    mass_kg: float
    joints: dict[str, int]  # by names such as "left_knee"; only those that the skeleton has
    centre_m: Array  # (frames, 3), of mass
    zmp_m: Array  # (frames, 3): the zero-moment point; NaN in flight
    support_m: Array  # (frames, n, 3): a convex polygon, anticlockwise, with its last corner repeated; NaN in flight
    margin_m: Array  # (frames,): how far inside it the zero-moment point is; NaN in flight
    off_balance: Array  # (frames,)
    reactions_n: Array  # (frames, 2, 3)
    pressure_centres_m: Array  # (frames, 2, 3); NaN in a swing
    hand_reactions_n: Array  # (frames, 2, 3)
    hand_pressure_centres_m: Array  # (frames, 2, 3); NaN off the ground
    residual_n: Array  # (frames, 3): the force that the motion needs and the ground does not give
    residual_n_m: Array  # (frames, 3): likewise, about the centre of mass
    torques_n_m: dict[str, Array]  # (frames, 3): what each joint does to the part further from the pelvis
    moments_n_m_kg: dict[str, Array]  # (frames,): at hips, knees and ankles; extension and plantar flexion positive

    @property
    def weight_n(self) -> float:
        return self.mass_kg * GRAVITY_M_S2

    @property
    def known(self) -> Array:
        """(frames,): whether the forces are."""
        return np.isfinite(self.residual_n[:, 0])

    def take(self, frames: slice | Array) -> Loads:
        return self._with(lambda values: values[frames])

    def only(self, known: Array) -> Loads:
        """With NaN, and no mark, on the other frames."""
        return self._with(lambda values: np.where(known, values.T, values.dtype != bool and np.nan).T)

    def _with(self, change: Callable[[Array], Array]) -> Loads:
        fields: dict[str, Any] = {
            key: {name: change(one) for name, one in values.items()} if isinstance(values, dict) else change(values)
            for key, values in vars(self).items()
            if key not in ("mass_kg", "joints")
        }
        return replace(self, **fields)


def loads(motion: Motion, analysis: Analysis, physique: Physique = _ANYONE) -> Loads:
    return finish(loads_steps(motion, analysis, physique))


def loads_steps(
    motion: Motion, analysis: Analysis, physique: Physique = _ANYONE, events: Sequence[Event] | None = None
) -> Steps[Loads]:
    """Works on a stretch at a time, so that only the result grows with the take. `events` saves finding them."""
    body, step_s, frames, skip = analysis.body, motion.frame_time_s, motion.frames, analysis.skip_frames
    masses = segment_masses(motion.take(slice(skip, None)), body, physique)
    used = {one.effector for one in on_soles_and_palms(analysis.contacts) if one.mode != "suppressed"}
    hands = [side for side, hand in enumerate(HANDS) if hand in used and body.parts.arms[side]]
    overlap, whole = frames_in(_OVERLAP_S * body.size**0.5, step_s) + 4, {}
    for start in range(skip, frames, _AT_ONCE):
        own = slice(max(start - overlap, skip), start + _AT_ONCE + overlap)
        stretch, ground, from_s, to_s = (
            motion.take(own),
            analysis.ground.take(own),
            own.start * step_s,
            own.stop * step_s,
        )
        near = tuple(
            one.shifted(-from_s) for one in analysis.contacts if one.end_s > from_s - step_s and one.start_s < to_s
        )
        moments = events and [replace(one, time_s=one.time_s - from_s) for one in events if from_s <= one.time_s < to_s]
        down = bearing(stretch, Analysis(body, ground, near), moments)[:, [0, 1, *(2 + side for side in hands)]]
        found = _of_stretch(stretch, body, ground, masses, down, hands)
        for key, values in found.items():
            if key not in whole:
                whole[key] = np.empty((frames, *values.shape[1:]), values.dtype)
                whole[key][:skip] = values[0]
            whole[key][start : start + _AT_ONCE] = values[start - own.start :][:_AT_ONCE]
        yield min((start + _AT_ONCE) / frames, 1.0)
    joints = _named_joints(body.parts)
    fields: dict[str, Any] = whole | {
        key: dict(zip(joints, whole[key].swapaxes(0, 1))) for key in ("torques_n_m", "moments_n_m_kg")
    }
    # Motion does not tell how much of the weight a knee or a chair takes, nor how hard a hand holds on.
    rests, holds_on = (one[np.maximum(np.arange(frames), skip)] for one in borne_elsewhere(motion, analysis))
    fields["off_balance"] &= ~holds_on
    every = Loads(masses.total_kg, joints, **fields)
    return replace(every.only(~rests), centre_m=every.centre_m) if rests.any() else every


def _of_stretch(
    motion: Motion, body: Body, ground: Ground, masses: Masses, down: Array, hands: list[int]
) -> dict[str, Array]:
    step_s, size, world = motion.frame_time_s, body.size, pose(motion)
    joints, parents = _tree(motion.skeleton, body.parts, masses)
    masses = Masses(*(values[joints] for values in vars(masses).values()))
    segments = Segments.of(world, masses, joints)
    floor_m = ground.treadmill_travel_m(motion.frames, step_s)
    needs = segment_needs(segments, masses, step_s, CUTOFF_HZ / size**0.5, floor_m)
    centre_m = masses.masses_kg @ (segments.places_m + segments.levers_m) / masses.total_kg
    torque_n_m = (needs.torques_n_m + cross(segments.places_m - centre_m[:, None], needs.forces_n)).sum(1)
    demand = Demand(centre_m, needs.forces_n.sum(1), torque_n_m, masses.total_kg * GRAVITY_M_S2)
    touched = patches(motion, body, ground, world, hands)
    shared = share(demand, touched, down, floor_m, size, step_s)
    by_limb = (one.swapaxes(0, 1) for one in (shared.centres_m, shared.forces_n, shared.twists_n_m))
    pushes = map(Push, map(joints.index, touched.joints), *by_limb)
    torques_n_m = inwards(parents, segments.places_m, needs, pushes).torques_n_m
    torques_n_m = torques_n_m[:, [joints.index(joint) for joint in _named_joints(body.parts).values()]]

    # A limb that is not down lends its corners' places to one that is.
    limbs = np.where(down, np.arange(down.shape[1]), down.argmax(1)[:, None])
    support_m = hull(touched.corners_m[np.arange(motion.frames)[:, None], limbs].reshape(motion.frames, -1, 3))
    margin_m, flying = margins_m(support_m, shared.zmp_m), ~down.any(1)
    corners_m = touched.corners_m
    corners_m[flying, ..., :2] = centre_m[flying, None, None, :2]
    tipping = is_tipping(demand, corners_m, shared.shares, size, step_s)
    off_balance = (margin_m < 0) & ~flying & tipping & ~is_propped(world, body, ground)
    support_m[flying] = shared.zmp_m[flying] = margin_m[flying] = np.nan

    pressed_m = np.where(down[..., None], shared.centres_m, np.nan)
    on_hands_n, under_hands_m = np.zeros((motion.frames, 2, 3)), np.full((motion.frames, 2, 3), np.nan)
    on_hands_n[:, hands], under_hands_m[:, hands] = shared.forces_n[:, 2:], pressed_m[:, 2:]
    given_n_m = (cross(shared.centres_m - centre_m[:, None], shared.forces_n) + shared.twists_n_m).sum(1)
    return {
        "centre_m": centre_m,
        "zmp_m": shared.zmp_m,
        "support_m": support_m,
        "margin_m": margin_m,
        "off_balance": off_balance,
        "reactions_n": shared.forces_n[:, :2],
        "pressure_centres_m": pressed_m[:, :2],
        "hand_reactions_n": on_hands_n,
        "hand_pressure_centres_m": under_hands_m,
        "residual_n": demand.force_n - shared.forces_n.sum(1),
        "residual_n_m": torque_n_m - given_n_m,
        "torques_n_m": torques_n_m,
        "moments_n_m_kg": dot(torques_n_m[:, :6], _extension_axes(motion, body, world)) / masses.total_kg,
    }


def _tree(skeleton: Skeleton, parts: BodyMap, masses: Masses) -> tuple[list[int], list[int]]:
    """The joints that count, and where among them each one's parent is. They hang as in a person, whatever the rig."""
    tree = carriers(parts)
    for joint in np.flatnonzero(masses.masses_kg).tolist():
        tree.setdefault(joint, next((one for one in skeleton.lineage(joint) if one in tree), parts.pelvis))
    joints = list(tree)
    return joints, [-1, *(joints.index(tree[joint]) for joint in joints[1:])]


def _named_joints(parts: BodyMap) -> dict[str, int]:
    """The legs' come first."""
    named = {f"{side}_{name}": getattr(leg, name) for side, leg in zip(SIDES, parts.legs) for name in LEG_JOINTS}
    named |= {"waist": next(iter(parts.spine), None), "neck": next(iter(parts.neck), parts.head)}
    for side, arm in zip(SIDES, parts.arms):
        named |= {f"{side}_shoulder": arm.shoulder, f"{side}_elbow": arm.elbow} if arm else {}
    return {name: joint for name, joint in named.items() if joint is not None}


def _extension_axes(motion: Motion, body: Body, world: Pose) -> Array:
    """(frames, 6, 3): the line through the hips, the knee's hinge and the line across the foot."""
    legs, axes = body.parts.legs, []
    hips = unit(world.positions_m[legs[0].hip] - world.positions_m[legs[1].hip])
    for leg, sole, hinge in zip(legs, body.soles, body.knee_hinges):
        knee = rotate(world.rotations[motion.skeleton.parents[leg.knee]], hinge)
        axes += [hips, -knee, rotate(world.rotations[leg.ankle], cross(sole.up, sole.ahead))]
    return np.stack(axes, 1)


def of_stride(
    loads: Loads | None, stride: Stride, frame_time_s: float, loop_s: tuple[float, float] | None
) -> dict[str, float | None]:
    """Of the stride's own leg. A stride that is not known throughout has no metrics."""
    frames = np.arange(round(stride.start_s / frame_time_s), round(stride.end_s / frame_time_s) + 1)
    if loop_s:
        first, period = (round(one_s / frame_time_s) for one_s in loop_s)
        frames = first + (frames - first) % period
    if loads is None or np.isnan(loads.residual_n[frames := frames.clip(0, len(loads.centre_m) - 1)]).any():
        return dict.fromkeys(STRIDE_KEYS)
    peak_n, side = loads.reactions_n[frames, stride.side, 2].max(), SIDES[stride.side]
    moments = ((sign * loads.moments_n_m_kg[f"{side}_{joint}"][frames]).max() for joint, sign in _PEAKS.values())
    values = (peak_n, peak_n / loads.weight_n, *(max(0.0, one) for one in moments), loads.off_balance[frames].mean())
    return dict(zip(STRIDE_KEYS, map(float, values)))


def of_take(loads: Loads, physique: Physique, frame_time_s: float) -> dict[str, Any] | None:
    if not (known := loads.known).any():
        return None
    spans = runs(loads.off_balance)
    return {
        "mass_kg": loads.mass_kg,
        "mass_given": physique.mass_kg is not None,
        "sex": physique.sex,
        "known_share": float(known.mean()),
        "unsupported_share": float(np.isnan(loads.margin_m[known]).mean()),
        "off_balance_share": float(loads.off_balance[known].mean()),
        "off_balance": [{"start_s": start * frame_time_s, "end_s": (stop - 1) * frame_time_s} for start, stop in spans],
        "peak_vertical_bw": dict(zip(SIDES, (loads.reactions_n[known, :, 2].max(0) / loads.weight_n).tolist())),
        "peak_torques_n_m": {name: float(norm(torque[known]).max()) for name, torque in loads.torques_n_m.items()},
        "residual_force_bw": rms(loads.residual_n[known]) / loads.weight_n,
        "residual_moment_n_m_kg": rms(loads.residual_n_m[known]) / loads.mass_kg,
    }


def sentences(metrics: Mapping[str, Any]) -> list[str]:
    """From `of_take`."""
    left, right = metrics["peak_vertical_bw"].values()
    guess = "" if metrics["mass_given"] else ", a guess from its size"
    where = "".join(f", first at {span['start_s']:.2f} s" for span in metrics["off_balance"][:1])
    said = [
        f"Body mass: {metrics['mass_kg']:.1f} kg{guess}.",
        f"Peak vertical reaction: {left:.2f} body weights on the left foot, {right:.2f} on the right.",
        f"Off balance in {math.ceil(100 * metrics['off_balance_share'])}% of the frames{where}."
        if where
        else "No frame is off balance."
        if metrics["unsupported_share"] < 1
        else "Nothing supports the body, so its balance is unknown.",
        f"Not explained by the feet and hands (RMS): {metrics['residual_force_bw']:.2f} body weights"
        f" and {metrics['residual_moment_n_m_kg']:.2f} N m/kg.",
    ]
    if metrics["known_share"] < 1:
        said.append(f"Forces are known in {math.floor(100 * metrics['known_share'])}% of the frames.")
    return said
