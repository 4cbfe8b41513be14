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
    motion = job.motion
    rotations, shift_m = motion.rotations.copy("K"), np.zeros((motion.frames, 3))
    for first, last in runs(running_max(np.any([own.any(1) for own in rotvecs.values()], 0) * 1.0, 1) > 0):
        span = slice(frames[first], frames[last - 1] + 1)
        own = {joint: rotvec[first:last] for joint, rotvec in rotvecs.items()}
        _apply(job, span, frames[first:last] - frames[first], own, rotations[span], shift_m[span])
    motion = replace(motion, rotations=rotations)
    return move_pelvis(motion, job.goals.body.parts, shift_m) if shift_m.any() else motion


def _apply(job: Job, span: slice, nodes: Array, rotvecs: dict[int, Array], rotations: Array, shift_m: Array) -> None:
    """Changes one span's `rotations` and the pelvis's `shift_m` in place."""
    was, body, skeleton = Posed(job.motion.take(span)), job.goals.body, job.motion.skeleton
    at, changed = np.arange(len(shift_m)) / job.every, {}
    for joint, rotvec in rotvecs.items():
        where = changed[joint] = np.interp(at, np.arange(len(nodes)), rotvec.any(1)) * job.blend_weights[span] > 0
        change = spline(rotvec, at)[where]
        if joint == SHIFT:
            shift_m[where] = change * body.size
        else:
            rotations[where, joint] = multiply(from_rotvec(change), rotations[where, joint])
    # No copy is needed: each limb is posed before it is changed, and none carries another.
    now, nowhere = Posed(replace(was.motion, rotations=rotations)), np.zeros(len(at), bool)
    if body.parts.pelvis in changed:  # it turns about the hips
        shift_m += (trunk_m(was, body.parts)[0] - trunk_m(now, body.parts)[0]) * changed[body.parts.pelvis][:, None]
    for end, keeps in job.keeps.items():
        if (where := np.any([changed.get(joint, nowhere) for joint in skeleton.lineage(end)], 0)).any():
            above = skeleton.parents[end]
            old, new = was.world(end).rotations, now.world(end).rotations[above]
            kept = slerp(multiply(new, inverse(old[above])), IDENTITY, keeps[span])
            rotations[where, end] = multiply(inverse(new), multiply(kept, old[end]))[where]
    now = Posed(replace(was.motion, rotations=rotations))
    for site in body.sites if job.every > 1 else ():
        if (where := changed.get(site.limb.base, nowhere)).any() and (site in body.feet or job.held(site.name).any()):
            offsets_m: Array = now.at_m(site.limb.end) + shift_m - was.at_m(site.limb.end)
            missing_m = _exact_m(job, site, span, nodes, offsets_m) - offsets_m
            for joint, rotated in _reached(job, now, site, missing_m).items():
                rotations[where, joint] = rotated[where]


def _exact_m(job: Job, site: Site, span: slice, nodes: Array, offsets_m: Array) -> Array:
    """Between the nodes a limb's end strays, and its contacts have jitter that the nodes do not show."""
    wanted_m = spline(offsets_m[nodes], np.arange(len(offsets_m)) / job.every)
    for hold, shares in zip(job.holds, job.shares):
        if hold.contact.effector != site.name or hold.carrier is not None:
            continue
        own = np.arange(max(hold.frames.start, span.start), min(hold.frames.stop, span.stop)) - span.start
        lead = span.start - hold.frames.start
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
