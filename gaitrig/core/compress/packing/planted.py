"""How still the error must stay for planted feet and hands not to slide."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...anim.kinematics import pose
from ...anim.motion import Motion
from ...body.body import fit_body, pose_limbs, track
from ...body.mapping import map_body
from ...body.parts import FEET, HANDS, Leg
from ...errors import BodyError
from ...gait.contacts import Contact
from ...maths.rotations import UP, Array, cross, dot, norm, unit
from ...maths.signals import frames_in, running_max, smooth, weighted_median
from .wavelet import hinge_kind

_CREEP_A_SECOND = 0.6  # in tolerances, for each joint from the root to the toes
_STRAIGHT_RAD = 0.05  # a knee bent less than this cannot lengthen its leg
_FADE_S = 0.05


@dataclass(frozen=True, eq=False)
class Hold:
    """The limits that a planted foot puts on a joint between the root and the toes. Arrays run along frames."""

    creep_m: Array  # how far its error may move in a frame; infinite while the foot is free
    is_sole: bool = False
    along: Array | None = None  # the direction in which the joints below cannot take up an error by aiming
    bend: Array | None = None  # a hip's: the knee's axis, times how far the knee must move to lengthen the leg by one
    swell: Array | None = None  # above the hips: how far a knee moves for an error of one in height


def holds_of(motion: Motion, contacts: Sequence[Contact], tolerance_m: float) -> dict[int, Hold]:
    """By joint. There are none for a skeleton that is no biped."""
    spans = [(one.effector, one.frames(motion.frame_time_s, motion.frames)) for one in contacts if one.mode == "plant"]
    planted = [(effector, frames) for effector, frames in spans if frames.stop > frames.start]
    if not planted or motion.frames < 3:
        return {}
    try:
        parts = map_body(motion)
        world = pose_limbs(motion, parts)
        soles_m = track(motion, fit_body(motion, parts, world), world).soles_m
    except BodyError:
        return {}
    least_m, at = _CREEP_A_SECOND * tolerance_m * motion.frame_time_s, world.positions_m
    limbs = list(parts.legs)
    slips_m = dict(zip(FEET, norm(np.diff(soles_m, axis=0, prepend=soles_m[:1])).min(2).T))
    for hand, arm in zip(HANDS, parts.arms):
        if arm and any(effector == hand for effector, _ in planted):  # an arm is then held as a leg is
            limbs.append(Leg(arm.shoulder, arm.elbow, arm.wrist))
            at = at | pose(motion, limbs[-1].joints).positions_m
            slips_m[hand] = norm(np.diff(at[arm.wrist], axis=0, prepend=at[arm.wrist][:1]))
    if not (planted := [(effector, frames) for effector, frames in planted if effector in slips_m]):
        return {}
    limits_m = {effector: np.full(motion.frames, np.inf) for effector in slips_m}
    # A foot's own slide hides as much again. In a take whose other feet are still, it is likelier to be a pivot.
    own_m = np.array([np.percentile(slips_m[effector][frames], 25) for effector, frames in planted])
    usual_m = weighted_median(own_m, np.array([frames.stop - frames.start for _, frames in planted]))
    for (effector, frames), hidden_m in zip(planted, np.minimum(own_m, 3 * usual_m)):
        limits_m[effector][frames] = max(least_m, hidden_m)
    return _holds(motion, limbs, at, list(limits_m.values()))


def _holds(motion: Motion, legs: Sequence[Leg], at: dict[int, Array], limits_m: Sequence[Array]) -> dict[int, Hold]:
    skeleton = motion.skeleton
    holds: dict[int, Hold] = {}
    for leg, limit_m in zip(legs, limits_m):
        for joint in range(len(skeleton.names)):
            if leg.ankle in skeleton.lineage(joint):
                holds[joint] = Hold(limit_m, is_sole=True)
        chain = skeleton.lineage(skeleton.parents[leg.ankle])
        trunk = chain[chain.index(leg.hip) + 1 :]
        holds |= {joint: Hold(limit_m) for joint in chain if joint not in trunk}
        swell = np.zeros(motion.frames)
        if chain[:2] == [leg.knee, leg.hip] and not any(hinge_kind(motion.rotations[:, joint]) for joint in chain[:2]):
            shin = unit(at[leg.ankle] - at[leg.knee])
            axis = cross(unit(at[leg.knee] - at[leg.hip]), shin)
            softened = dot(axis, axis) + _STRAIGHT_RAD**2
            fade = frames_in(_FADE_S, motion.frame_time_s)
            bend = axis * (smooth(running_max(np.isfinite(limit_m) * 1.0, fade), fade / 2.5) / softened)[:, None]
            holds[leg.hip] = Hold(limit_m, along=shin, bend=bend)
            limit_m, swell = limit_m * softened / _STRAIGHT_RAD**2, norm(bend)
        for joint in trunk:
            other = holds.get(joint, Hold(limit_m))
            most = swell if other.swell is None else np.maximum(swell, other.swell)
            holds[joint] = Hold(np.minimum(limit_m, other.creep_m), along=UP, swell=most)
    return holds
