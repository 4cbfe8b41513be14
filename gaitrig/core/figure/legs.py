"""Sets the legs' angles so that the feet lie as a motion has them, within the ranges of knee, ankle and toe."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..anim.kinematics import Pose
from ..anim.motion import Motion
from ..body.parts import SIDES
from ..maths.rotations import (
    UP,
    Array,
    between,
    cross,
    from_axis_angle,
    inverse,
    multiply,
    norm,
    reject,
    rotate,
    to_rotvec,
    unit,
)
from ..maths.signals import ease, frames_in, running_max, smooth
from .figure import Angles, Figure
from .ik import Chain, Goal
from .joint import Joint

_EASE_S = 0.035  # over which a joint comes to the end of its range
_ANKLE_MARGIN_RAD = np.radians(4)  # further inside its range, an ankle is left alone: the foot must first land flat
_HEEL_FIRST_RAD = np.radians(3)  # a foot that points up this much stands on its heel


@dataclass(frozen=True)
class Priorities:
    """As lengths: what a radian of each counts as, against the foot's place."""

    tilt_m: float  # of the sole
    heading_m: float
    knee_m: float  # the way that it points
    flexion_m: float
    on_sole: bool  # the place that is kept is the sole's pivot; else the ankle


# A leg has one way to put its foot exactly so, which may turn the knee far from the performer's. So at first foot
# and knee share the difference; the correction then steadies the foot, and later passes have little left to do.
SHARED = Priorities(tilt_m=0.12, heading_m=0.05, knee_m=0.07, flexion_m=0.05, on_sole=False)
NEARLY = Priorities(tilt_m=0.12, heading_m=0.06, knee_m=0.03, flexion_m=0.05, on_sole=False)
EXACT = Priorities(tilt_m=0.12, heading_m=0.06, knee_m=0.02, flexion_m=0.02, on_sole=True)


def angles_of(figure: Figure, motion: Motion) -> Angles:
    """Those of the legs alone, each joint by itself."""
    values: dict[str, Array] = {}
    for joint in (*_joints(figure, 0), *_joints(figure, 1)):
        values |= zip(joint.angles, joint.decompose(motion.rotations[:, figure.index[joint.moves[0].link]])[0].T)
    still = np.zeros((motion.frames, 3))
    return Angles(values, still, still, motion.frame_time_s)


def with_angles(figure: Figure, motion: Motion, angles: Angles) -> Motion:
    """The motion with its legs set to the angles."""
    rotations, paths = motion.rotations.copy(), dict(motion.translations_m)
    for joint in (*_joints(figure, 0), *_joints(figure, 1)):
        link = figure.index[joint.moves[0].link]
        rotations[:, link], slide_m = joint.transform(angles.of(joint.angles))
        if link in paths:
            paths[link] = figure.skeleton.offsets_m[link] + slide_m
    return replace(motion, rotations=rotations, translations_m=paths)


def with_bends_as_flexion(figure: Figure, angles: Angles, world: Pose, side: int) -> Angles:
    """A knee that cannot bend sideways, as the capture's does, bends forwards as far, so the leg keeps its length."""
    leg, knee = figure.body.parts.legs[side], figure.joints[f"{SIDES[side]}_knee"]
    if len(knee.angles) > 1:
        return angles
    thigh, shin = np.diff([world.positions_m[joint] for joint in (leg.hip, leg.knee, leg.ankle)], axis=0)
    bend = rotate(inverse(world.rotations[leg.hip]), to_rotvec(between(thigh, shin)))
    hinge = unit(reject(figure.body.knee_hinges[side], UP))
    forwards, sideways = bend @ hinge, norm(reject(bend, hinge))
    bent = np.maximum(forwards, 0)
    return replace(angles, values_rad={**angles.values_rad, knee.angles[0]: forwards + np.hypot(bent, sideways) - bent})


def reach(figure: Figure, angles: Angles, world: Pose, side: int, wanted: Priorities, firmness: Array) -> Angles:
    """`firmness` (frames,) is the share of an excess over a range that is taken out."""
    leg, sole, size = figure.body.parts.legs[side], figure.body.soles[side], figure.body.size
    hip, knee, ankle, toe = _joints(figure, side)
    assert leg.ball is not None
    chain = Chain((hip, knee, ankle), world.rotations[figure.body.parts.pelvis])
    names, foot, step_s = (*hip.angles, *knee.angles, *ankle.angles), world.rotations[leg.ankle], angles.frame_time_s
    start, flexion, dorsiflexion = angles.of(names), len(hip.angles), len(hip.angles) + len(knee.angles)

    on_heel = ease(rotate(foot, sole.ahead)[:, 2:] / _HEEL_FIRST_RAD)
    point = (sole.ball_m + on_heel * (sole.heel_m - sole.ball_m)) * wanted.on_sole
    place = Goal(2, point, world.positions_m[leg.ankle] + rotate(foot, point) - world.positions_m[leg.hip])
    hinge = figure.body.knee_hinges[side]
    pointing = Goal(0, hinge, rotate(world.rotations[leg.hip], hinge), wanted.knee_m * size, is_point=False)

    bounds = np.stack([start - np.inf, start + np.inf])
    for column, joint, margin_rad in ((flexion, knee, None), (dorsiflexion, ankle, _ANKLE_MARGIN_RAD)):
        excess, bounds[..., column] = _excess_rad(joint, start[:, column], firmness, step_s, margin_rad)
        start[:, column] -= excess
    # The heel lifts squarely. About the ankle's oblique axis, the sole would roll on to its edge.
    across = cross(sole.ahead, UP)
    foot = multiply(foot, from_axis_angle(across, -excess * (unit(np.array(ankle.design.axes[0])) @ across)))
    lies = [
        Goal(2, direction, rotate(foot, direction), weight * size, is_point=False)
        for direction, weight in ((UP, wanted.tilt_m), (sole.ahead, wanted.heading_m))
    ]
    damping = np.full(len(names), 0.001 * size)
    damping[flexion] = wanted.flexion_m * size
    solved = chain.solve([place, pointing, *lies], start, damping, bounds)

    # The toes stay as they lay, so they bend where the heel had to lift.
    bent = multiply(inverse(chain.pose(solved)[0][-1]), world.rotations[leg.ball])
    toes = toe.decompose(bent, None, angles.of(toe.angles))[0]
    toes[:, 0] = np.clip(toes[:, 0], *_excess_rad(toe, toes[:, 0], firmness, step_s)[1])
    return replace(angles, values_rad={**angles.values_rad, **dict(zip((*names, *toe.angles), [*solved.T, *toes.T]))})


def _joints(figure: Figure, side: int) -> list[Joint]:
    return [figure.joints[f"{SIDES[side]}_{name}"] for name in ("hip", "knee", "ankle", "toe")]


def _excess_rad(
    joint: Joint, main_rad: Array, firmness: Array, step_s: float, margin_rad: float | None = None
) -> tuple[Array, Array]:
    """What to take from a joint's main angle, eased in time, and (2, frames) the bounds that it must then keep."""
    low, high = joint.ranges_rad[0]
    under, over = np.maximum(low - main_rad, 0), np.maximum(main_rad - high, 0)
    eased = [
        np.maximum(part, smooth(running_max(part, frames_in(_EASE_S, step_s)), _EASE_S / step_s))
        for part in (under, over)
    ]
    if margin_rad:
        for part, beyond in zip(eased, (low - main_rad, main_rad - high)):
            rounded = np.clip(beyond + margin_rad, 0, 2 * margin_rad) ** 2 / (4 * margin_rad)
            np.minimum(part, np.maximum(rounded, beyond), out=part)
    return firmness * (eased[1] - eased[0]), np.stack([low - under * (1 - firmness), high + over * (1 - firmness)])
