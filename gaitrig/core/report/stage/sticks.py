"""Bodies of rods: a skeleton to look at, and a rough figure to cast shadows."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from ...figure.mesh.segments import Segment
from ...maths.rotations import UP, Array, unit
from .solids import capsule
from .stance import Parts, Stance, carried


def sticks(stance: Stance) -> Parts:
    """A rod for each bone, a dark ball at each joint, and the outline of each sole."""
    parts, at, size = stance.body.parts, stance.at_m, stance.body.size
    chains, pieces = [(stance.column, 0.014)], []

    def rod(joint: int, start: Array, end: Array, radius_m: float, dark: bool = False) -> None:
        surface = capsule(start, end, radius_m * size, radius_m * size)
        pieces.append((joint, Segment(surface, np.full(len(surface.faces), dark))))

    for side, leg in enumerate(parts.legs):
        chains += [([parts.pelvis, *leg.joints[:3]], 0.016), (leg.joints[2:4], 0.011)]
        origin, axes, along = stance.foot(side)
        tip, ball, heel = origin + np.outer(along, axes[1]) + 0.007 * size * UP
        wide, toes = 0.035 * size * axes[0], stance.body.soles[side].toes or leg.ankle
        for start, end in pairwise([at[leg.ankle], heel, ball + wide, ball - wide, heel]):
            rod(leg.ankle, start, end, 0.007)
        for start in (ball + wide, ball - wide):
            rod(toes, start, tip, 0.007)
    for arm in filter(None, parts.arms):
        top = [(parts.pelvis, *parts.spine)[-1], *([] if arm.collar is None else [arm.collar])]
        chains += [([*top, arm.shoulder, arm.elbow, arm.wrist], 0.013)]
        chains += [([arm.wrist, *finger], 0.005) for finger in arm.fingers if finger]
        if not any(arm.fingers):
            rod(arm.wrist, at[arm.wrist], at[arm.wrist] + 0.1 * size * unit(at[arm.wrist] - at[arm.elbow]), 0.011)
    for chain, radius_m in chains:
        for start, end in pairwise(chain):
            rod(start, at[start], at[end], radius_m)
            rod(end, at[end], at[end], 1.6 * radius_m, True)
    if parts.head is not None:
        rod(parts.head, at[parts.head], stance.skull_m + 0.05 * size * UP, 0.014)
        rod(parts.head, stance.skull_m + 0.05 * size * UP, stance.skull_m + 0.09 * size * UP, 0.068)
    return carried(stance.pose, pieces)


def casters(stance: Stance, girth: float) -> Parts:
    """A few coarse shapes that stand for the body in its shadow."""
    parts, at, size = stance.body.parts, stance.at_m, stance.body.size
    waist = (stance.hips_m + stance.shoulders_m) / 2
    rods = [
        (parts.pelvis, stance.hips_m, waist, 0.14, 0.12),
        (stance.carrier(waist[2] + 0.1 * size), waist, stance.shoulders_m - 0.08 * size * UP, 0.12, 0.15),
        (stance.column[-1], stance.skull_m, stance.skull_m + 0.08 * size * UP, 0.07, 0.09),
    ]
    for side, leg in enumerate(parts.legs):
        origin, axes, along = stance.foot(side)
        tip, _, heel = origin + np.outer(along, axes[1]) + 0.04 * size * UP
        rods += [
            (leg.hip, at[leg.hip], at[leg.knee], 0.08, 0.055),
            (leg.knee, at[leg.knee], at[leg.ankle], 0.055, 0.035),
        ]
        rods += [(leg.ankle, heel - 0.015 * size * axes[1], tip + 0.035 * size * axes[1], 0.042, 0.05)]
    for arm in filter(None, parts.arms):
        rods += [(arm.shoulder, at[arm.shoulder], at[arm.elbow], 0.05, 0.04)]
        rods += [(arm.elbow, at[arm.elbow], 1.4 * at[arm.wrist] - 0.4 * at[arm.elbow], 0.04, 0.03)]
    made = [(joint, capsule(start, end, girth * size * a, girth * size * b, 8)) for joint, start, end, a, b in rods]
    return carried(stance.pose, [(joint, Segment(one, np.zeros(len(one.faces), bool))) for joint, one in made])
