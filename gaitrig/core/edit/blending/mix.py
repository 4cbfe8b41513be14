"""Gaits mixed in phase, before the correction."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...anim.kinematics import pose
from ...anim.motion import Motion
from ...body.parts import FEET
from ...gait.contacts import Contact
from ...maths.rotations import IDENTITY, UP, Array, about, dot, inverse, multiply, rotate, unit
from ...maths.signals import local_mean
from ..clip import Clip
from ..pelvis import heading_rad, pelvis_of, with_pelvis
from .gait import Gait
from .timing import Timing

_CHANGE_S = 0.35  # shares that jump are eased, or the pose would jump too


def start_of(clips: Sequence[Clip], shares: Array) -> Array:
    """(3,): the mean x, y and heading of the clips' first frames."""
    firsts = [(clip.motion.take(slice(1)), clip.parts) for clip in clips]
    places_m = np.array([pelvis_of(*first)[0][0, :2] for first in firsts])
    ways = np.exp(1j * np.array([heading_rad(*first)[0] for first in firsts]))
    return np.append(shares @ places_m, np.angle(shares @ ways + 1e-9))


def mixed(gaits: Sequence[Gait], shares: Array, start: Array, step_s: float) -> tuple[Motion, tuple[Contact, ...]]:
    """`shares` has a row for each frame of `step_s`, which adds up to 1. `start` is as `start_of` gives it."""
    used = shares.any(0)
    gaits, shares = [gait for gait, on in zip(gaits, used) if on], shares[:, used]
    if np.ptp(shares, axis=0).any():
        shares = local_mean(shares, np.ones(len(shares)), _CHANGE_S / step_s)
        shares /= shares.sum(1, keepdims=True)
    timing, clip, groups = Timing.of(gaits, shares, step_s), gaits[0].clip, gaits[0].groups
    offsets_m = clip.motion.skeleton.offsets_m
    # A rotation has two signs. All take the one nearer to their common mean, which no order of the clips changes.
    usual = np.linalg.eigh(sum(share * gait.spread for share, gait in zip(shares.mean(0), gaits)))[1][..., -1]
    sums = [np.zeros((timing.frames, len(joints), 4)) for joints in groups]
    paths = {joint: np.zeros((timing.frames, 3)) for gait in gaits for joint in gait.translations_m}
    moves, height_m = np.zeros((timing.frames - 1, 4)), np.zeros(timing.frames)
    for gait, share in zip(gaits, shares.T):
        times = timing.of_leg(gait, 0), timing.of_leg(gait, 1), timing.of_trunk(gait)
        for total, joints, values, at in zip(sums, groups, gait.rotations, times):
            own = gait.at(values, at)
            total += own * np.copysign(share[:, None], dot(own, usual[joints]))[..., None]
        for joint, path in paths.items():
            known, at = gait.translations_m.get(joint), next((t for t, j in zip(times, groups) if joint in j), times[2])
            path += share[:, None] * (offsets_m[joint] if known is None else gait.at(known, at))
        course = gait.course_at(times[2])
        moves += (share[1:, None] + share[:-1, None]) / 2 * np.diff(course, axis=0)
        height_m += share * course[:, 2]
    heading = start[2] + np.append(0, np.cumsum(moves[:, 3]))
    moves_m = rotate(about(UP, (heading[1:] + heading[:-1]) / 2), moves[:, :3])
    place_m = np.column_stack([start[:2] + np.pad(np.cumsum(moves_m[:, :2], 0), [(1, 0), (0, 0)]), height_m])
    rotations = np.tile(IDENTITY, (timing.frames, len(offsets_m), 1))
    rotations[:, np.concatenate(groups)] = unit(np.concatenate(sums, 1))
    motion = replace(_placed(clip, rotations, paths, place_m, heading), frame_time_s=step_s)
    return motion, _contacts(gaits, timing, step_s)


def _placed(clip: Clip, rotations: Array, paths: dict[int, Array], place_m: Array, heading: Array) -> Motion:
    """Turns the pelvis's and the thighs' rotations from the heading into local ones."""
    parts, skeleton, turn = clip.parts, clip.motion.skeleton, about(UP, heading)
    for joint in skeleton.lineage(parts.pelvis):
        if joint in clip.motion.translations_m:
            paths[joint] = np.repeat(clip.motion.translations_m[joint][:1], len(rotations), 0)
    motion = replace(clip.motion, rotations=rotations, translations_m=paths)
    motion = with_pelvis(motion, parts, place_m, multiply(turn, rotations[:, parts.pelvis]))
    above = pose(motion, [skeleton.parents[leg.hip] for leg in parts.legs]).rotations
    for hip in (leg.hip for leg in parts.legs):
        motion.rotations[:, hip] = multiply(inverse(above[skeleton.parents[hip]]), multiply(turn, rotations[:, hip]))
    return motion


def _contacts(gaits: Sequence[Gait], timing: Timing, step_s: float) -> tuple[Contact, ...]:
    slides = np.stack([np.take(gait.strides.slides, timing.steps, mode="wrap") for gait in gaits], 1)
    sliding = (timing.shares * slides).sum(1) > 0.5
    # Rounded inwards: a frame before the strike is still in the air.
    firsts = np.maximum(np.ceil(timing.stances[:, 0] - 0.25), 0)
    lasts = np.minimum(np.floor(timing.stances[:, 1] + 0.25), timing.frames - 1)
    return tuple(
        Contact(FEET[step % 2], float(first * step_s), float(last * step_s), mode="slide" if slide else "plant")
        for step, first, last, slide in zip(timing.steps, firsts, lasts, sliding)
        if first <= last
    )
