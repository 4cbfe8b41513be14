"""Where a retargeted animal's skin is under the floor, which its paws' soles alone do not show."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..anim.kinematics import pose
from ..anim.motion import Motion
from ..body.lowest import lowest_m, skin_below
from ..body.parts import sides_of
from ..body.skin import Skin
from ..correct.necks_and_tails import floor_m
from ..gait.analysis import Analysis
from ..maths.signals import runs
from .report import Problem, Report

_POOR_M = 0.015


def with_sunken_skin(report: Report, motion: Motion, found: Analysis, skin: Skin) -> Report:
    parts, skeleton = found.body.parts, motion.skeleton
    tops = {leg.hip: f"{side} leg" for side, leg in zip(sides_of(parts), parts.legs)}
    tops |= dict.fromkeys(parts.tail, "tail") | {parts.pelvis: "trunk"}
    tops |= {} if parts.head is None else {parts.head: "head"}
    points_m = skin_below(skin, skeleton, parts.pelvis, np.inf)
    world, depths_m = pose(motion, points_m), {name: np.zeros(motion.frames) for name in tops.values()}
    for joint, own_m in points_m.items():
        name = next(tops[above] for above in skeleton.lineage(joint) if above in tops)
        own = floor_m(found, world.positions_m[joint]) - lowest_m({joint: own_m}, world)
        depths_m[name] = np.maximum(depths_m[name], own)
    problems = [
        Problem(start, stop - 1, f"the {name} is {1000 * own[start:stop].max():.0f} mm under the floor", "artifact")
        for name, own in depths_m.items()
        for start, stop in runs(own > _POOR_M * found.body.size)
    ]
    return replace(report, problems=tuple(sorted((*report.problems, *problems), key=lambda one: one.first_frame)))
