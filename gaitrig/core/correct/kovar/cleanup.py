"""The five steps, over any run of frames. Off line that is the take; on line, the frames around one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...anim.kinematics import Pose, pose
from ...anim.motion import Motion, Skeleton
from ...body.body import Body, move_pelvis, sole_points_m
from ...body.parts import Leg
from ...maths.rotations import UP, Array, dot, norm, reject, unit
from ...maths.two_bone import Bend
from ..reach import hinge_bend, reach
from .ankle import Foot, lift_m, planted, toe_bends
from .fading import enveloped, faded, filtered
from .footplants import Footplants, places_m
from .options import KovarOptions, Windows

_STRAIGHTENED_RAD = 0.1
_SLACK_LEGS = 100.0  # a free foot does not hold the root


def within_reach_m(centres_m: Array, radii_m: Array) -> Array:
    """(frames, 3): the point nearest the origin that lies in both balls, or between them if they do not meet.

    `centres_m` is (2, frames, 3) and `radii_m` (2, frames).
    """
    (a, b), (radius_a, radius_b) = centres_m, radii_m
    in_a, in_b = unit(centres_m) * np.maximum(norm(centres_m) - radii_m, 0)[..., None]
    gap, axis = np.maximum(norm(b - a), 1e-9), unit(b - a)
    along = np.where(gap < radius_a + radius_b, (radius_a**2 - radius_b**2) / gap, radius_a - radius_b) / 2 + gap / 2
    middle = a + axis * along[:, None]
    on_rim = middle - unit(reject(middle, axis)) * np.sqrt(np.maximum(radius_a**2 - along**2, 0))[:, None]
    a_will_do, b_will_do = (
        dot(miss, miss) <= (radius + 1e-9) ** 2 for miss, radius in ((in_a - b, radius_b), (in_b - a, radius_a))
    )
    return np.where(a_will_do[:, None], in_a, np.where(b_will_do[:, None], in_b, on_rim))


def damped_rad(bend: Bend, span_m: Array, damping_rad: float) -> Array:
    """The flexion for this span, with the share of each degree falling from all at `damping_rad` to none at 0."""
    now = bend.flexion_rad
    return now + _integral(bend.flexion_for(span_m), damping_rad) - _integral(np.abs(now), damping_rad)


def undamped_rad(bend: Bend, span_m: Array) -> Array:
    """The flexion that gives this span. An overstretched knee comes forward only if it has far to bend."""
    wanted, over = bend.flexion_for(span_m), np.maximum(-bend.flexion_rad, 0)
    return wanted - 2 * np.minimum(over, wanted) * np.exp(-((np.maximum(wanted - over, 0) / _STRAIGHTENED_RAD) ** 2))


def longest_m(bend: Bend, damping_rad: float) -> Array:
    """How far the damped knee lets the leg reach."""
    now = np.abs(bend.flexion_rad)
    return bend.span_m(now - _integral(now, damping_rad))


def _integral(flexion_rad: Array, damping_rad: float) -> Array:
    share = np.minimum(flexion_rad / max(damping_rad, 1e-12), 1)
    return damping_rad * share**3 * (1 - share / 2) + np.maximum(flexion_rad - damping_rad, 0)


def clean(
    motion: Motion,
    body: Body,
    plants: Footplants,
    options: KovarOptions,
    sides: Sequence[int] = (0, 1),
    blend_weights: Array | None = None,
    begun_m: Array | None = None,
    keep_path: bool = False,
) -> tuple[Motion, Array]:
    """The cleaned motion, and the places (frames, 2, 2, 2) that were chosen for heels and balls.

    `blend_weights` (frames,) scales every adjustment. `begun_m` is the first frame's places, from an earlier call.
    """
    windows, legs = Windows.of(options, motion.frame_time_s), body.parts.legs
    world = pose(motion, [*legs[0].joints, *legs[1].joints])
    share = np.ones((motion.frames, 1)) if blend_weights is None else blend_weights[:, None]
    touching = plants.held.any(2).T
    places, bends, spans, changes = [], [], [], []
    for side, leg in enumerate(legs):
        foot, begun = _foot_of(body, world, side), None if begun_m is None else begun_m[side]
        places.append(places_m(foot.points_m, foot.sole, plants, side, windows.average, begun))
        adjustments = np.hstack([*planted(foot, places[side], plants, options, windows), np.ones_like(share)])
        shift, rotvecs, contact_weight = np.split(faded(adjustments, touching[side], windows.joint), [3, 6], axis=1)
        toes = np.zeros_like(rotvecs)
        if options.fix_penetration:
            shift = shift + lift_m(foot, shift, rotvecs, contact_weight[:, 0], plants, windows.lift)
            toes = toe_bends(foot, shift, rotvecs, plants)
        changes.append((shift * share, rotvecs * share, toes * share))
        bends.append(hinge_bend(motion.skeleton, body, world, body.feet[side].limb))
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
        shift, rotvecs, toes = changes[side]
        own = shift - root, flexion - bend.flexion_rad, rotvecs, toes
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
