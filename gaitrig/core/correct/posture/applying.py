"""From the whole-body solve's nodes to every frame."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...anim.motion import Motion
from ...body.body import Site, move_pelvis
from ...body.sites import trunk_m
from ...body.volumes import Posed
from ...maths.rotations import IDENTITY, Array, dot, from_rotvec, inverse, multiply, slerp, unit
from ...maths.signals import interpolated, running_max, runs, spline
from ..reach import limb_bend, reach
from .job import Job
from .linkage import SHIFT

_SOFT_M_RAD = 0.01  # a hinge that gives less leaves the last of the reach unmet


def applied(job: Job, frames: Array, rotvecs: dict[int, Array]) -> Motion:
    """`rotvecs` are each joint's, in its parent's frame, on those `frames`. What they leave alone stays to the bit."""
    if not rotvecs:
        return job.motion
    motion, body, parents = job.motion, job.goals.body, job.motion.skeleton.parents
    rotations, shift_m = motion.rotations.copy("K"), np.zeros((motion.frames, 3))
    for first, last in runs(running_max(np.any([own.any(1) for own in rotvecs.values()], 0) * 1.0, 1) > 0):
        span, nodes = slice(frames[first], frames[last - 1] + 1), frames[first:last] - frames[first]
        at, own, changed = np.arange(span.stop - span.start) / job.every, rotations[span], {}
        for joint, rotvec in rotvecs.items():
            where = np.interp(at, np.arange(last - first), rotvec[first:last].any(1)) * job.blend_weights[span] > 0
            change, changed[joint] = spline(rotvec[first:last], at)[where], where
            if joint == SHIFT:
                shift_m[span][where] = change * body.size
            else:
                own[where, joint] = multiply(from_rotvec(change), own[where, joint])
        was, now = Posed(motion.take(span)), Posed(replace(motion.take(span), rotations=own.copy()))
        if body.parts.pelvis in changed:  # it turns about the hips
            shift_m[span] += (trunk_m(was, body.parts)[0] - trunk_m(now, body.parts)[0]) * changed[body.parts.pelvis][
                :, None
            ]
        for site in body.sites:
            end, above = site.limb.end, parents[site.limb.end]
            where = np.any([changed.get(joint, at < 0) for joint in motion.skeleton.lineage(end)], 0)
            if end in job.keeps and where.any():
                old, new = was.world(end).rotations, now.world(end).rotations[above]
                kept = slerp(multiply(new, inverse(old[above])), IDENTITY, job.keeps[end][span])
                own[where, end] = multiply(inverse(new), multiply(kept, old[end]))[where]
        now = Posed(replace(now.motion, rotations=own.copy()))
        for site in body.sites if job.every > 1 else ():
            if (where := changed.get(site.limb.base, at < 0)).any() and (
                site in body.feet or job.held(site.name).any()
            ):
                offsets_m = now.at_m(site.limb.end) + shift_m[span] - was.at_m(site.limb.end)
                for joint, rotated in _reached(
                    job, now, site, _exact_m(job, site, span, nodes, offsets_m) - offsets_m
                ).items():
                    own[where, joint] = rotated[where]
    motion = replace(motion, rotations=rotations)
    return move_pelvis(motion, body.parts, shift_m) if shift_m.any() else motion


def _exact_m(job: Job, site: Site, span: slice, nodes: Array, offsets_m: Array) -> Array:
    """Between the nodes a limb's end strays, and its contacts have jitter that the nodes do not show."""
    wanted_m = spline(offsets_m[nodes], np.arange(len(offsets_m)) / job.every)
    for hold, shares in zip(job.holds, job.shares):
        if hold.contact.effector != site.name or hold.carrier is not None:
            continue
        own, lead = (
            np.arange(max(hold.frames.start, span.start), min(hold.frames.stop, span.stop)) - span.start,
            span.start - hold.frames.start,
        )
        if (inside := np.intersect1d(nodes, own)).size:
            exact_m = hold.offsets_m[own + lead] + interpolated(
                own, inside, offsets_m[inside] - hold.offsets_m[inside + lead]
            )
            wanted_m[own] += (exact_m - wanted_m[own]) * shares[own + lead, None]
    return wanted_m


def _reached(job: Job, posed: Posed, site: Site, shift_m: Array) -> dict[int, Array]:
    body, limb, skeleton = job.goals.body, site.limb, posed.motion.skeleton
    world = posed.world(limb.end, *(joint for leg in body.parts.legs for joint in leg.joints))
    bend = limb_bend(skeleton, body, world, limb)
    slope, along = bend.slope_m_rad(bend.flexion_rad), unit(posed.at_m(limb.end) - posed.at_m(limb.base))
    flexion_rad = dot(shift_m, along) * slope / (slope**2 + (_SOFT_M_RAD * body.size) ** 2)
    rotated = reach(skeleton, body, world, site, shift_m, flexion_rad, 0 * shift_m, 0 * shift_m)
    return {joint: own for joint, own in rotated.items() if joint in (limb.base, limb.middle, limb.end)}
