"""The five steps, over any run of frames. Off line that is the take; on line, the frames around one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...anim.kinematics import Pose, pose
from ...anim.motion import Motion, Skeleton
from ...body.body import Body, move_pelvis, sole_points_m
from ...body.parts import Leg
from ...maths.rotations import UP, Array, norm, unit
from ..reach import limb_bend, reach
from .ankle import Foot, lift_m, planted, toe_bends
from .fading import enveloped, faded, filtered
from .footplants import Footplants
from .limbs import damped_rad, longest_m, undamped_rad, within_reach_m
from .options import KovarOptions, Windows
from .places import places_m

_SLACK_LEGS = 100.0  # a free foot does not hold the root


def clean(
    motion: Motion,
    body: Body,
    plants: Footplants,
    options: KovarOptions,
    sides: Sequence[int] = (0, 1),
    freedom: Array | None = None,
    begun_m: Array | None = None,
    keep_path: bool = False,
) -> tuple[Motion, Array]:
    """The cleaned motion, and the places (frames, 2, 2, 2) that were chosen for heels and balls.

    `freedom` (frames,) scales every adjustment. `begun_m` is the first frame's places, from an earlier call.
    """
    windows, legs = Windows.of(options, motion.frame_time_s), body.parts.legs
    world = pose(motion, [*legs[0].joints, *legs[1].joints])
    share = np.ones((motion.frames, 1)) if freedom is None else freedom[:, None]
    touching = plants.held.any(2).T
    places, bends, spans, changes = [], [], [], []
    for side, leg in enumerate(legs):
        foot, begun = _foot_of(body, world, side), None if begun_m is None else begun_m[side]
        places.append(places_m(foot.points_m, foot.sole, plants, side, windows.average, begun))
        adjustments = np.hstack([*planted(foot, places[side], plants, options, windows), np.ones_like(share)])
        shift, turns, grip = np.split(faded(adjustments, touching[side], windows.joint), [3, 6], axis=1)
        toes = np.zeros_like(turns)
        if options.fix_penetration:
            shift = shift + lift_m(foot, shift, turns, grip[:, 0], plants, windows.lift)
            toes = toe_bends(foot, shift, turns, plants)
        changes.append((shift * share, turns * share, toes * share))
        bends.append(limb_bend(motion.skeleton, body, world, body.feet[side].limb))
        spans.append(world.positions_m[leg.ankle] + shift * share - world.positions_m[leg.hip])

    centres, radii = np.array(spans), np.array([longest_m(bend, options.knee_damping_rad) for bend in bends])
    # Free feet are left out altogether, so the root looks no further ahead than its own window.
    root = within_reach_m(centres * touching[..., None], radii + ~touching * _SLACK_LEGS * body.leg_m)
    mean = filtered(root, windows.root)
    # With no stretch to make up what a mean takes off the peaks, the root must go the whole way.
    root = mean if options.stretch else unit(mean) * enveloped(norm(root), windows.root // 2)
    root = root * share * (UP if keep_path else 1.0)

    rotations, paths = motion.rotations.copy(), dict(motion.translations_m)
    for side in sides:
        bend, span = bends[side], norm(centres[side] - root)
        if options.stretch:
            flexion = damped_rad(bend, span, options.knee_damping_rad)
            scale = (span / bend.span_m(flexion))[:, None]
            paths |= {joint: motion.translation_m(joint) * scale for joint in stretched(motion.skeleton, legs[side])}
        else:
            flexion = undamped_rad(bend, np.minimum(span, radii[side]))
        shift, turns, toes = changes[side]
        own = shift - root, flexion - bend.flexion_rad, turns, toes
        for joint, turned in reach(motion.skeleton, body, world, body.feet[side], *own).items():
            rotations[:, joint] = turned
    return move_pelvis(replace(motion, rotations=rotations, translations_m=paths), body.parts, root), np.stack(
        places, 1
    )


def stretched(skeleton: Skeleton, leg: Leg) -> list[int]:
    """The joints that move from their parents when the leg changes its length."""
    lineage = skeleton.lineage(leg.ankle)
    return lineage[: lineage.index(leg.hip)]


def _foot_of(body: Body, world: Pose, side: int) -> Foot:
    sole, ankle = body.soles[side], body.parts.legs[side].ankle
    placed = world.positions_m[ankle], world.rotations[ankle], world.rotations[sole.toes or ankle]
    return Foot(side, sole, *placed, sole_points_m(sole, *placed))
