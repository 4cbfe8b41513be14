"""Gaits mixed in phase, before the correction, and a rough planting that is quick enough for a live preview."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...anim.kinematics import pose
from ...anim.motion import Motion
from ...body.body import move_pelvis, sole_points_m
from ...body.parts import FEET
from ...correct.reach import limb_hinge
from ...gait.contacts import Contact, contact_mask
from ...gait.stillness import stillest_velocity
from ...maths.rotations import IDENTITY, UP, Array, dot, from_axis_angle, inverse, multiply, norm, rotate, unit
from ...maths.signals import interpolated, local_mean, running_max, runs, smooth
from ...maths.two_bone import Bend, solve_two_bone
from ..clip import Clip
from ..pelvis import heading_rad, pelvis_of, with_pelvis
from .gait_cycle import GaitCycle
from .other_contacts import other_contacts

_SPARE_STEPS = 4  # before the first frame and after the last, so that every frame lies between events
_ON_THE_SPOT_M = 0.05
_CHANGE_S = 0.35  # shares that jump are eased, or the pose would jump too
_BLUR_S = 0.02
_DIP_S = 0.1
_DAMPING_M = 0.05
_EASY_RAD = np.radians(30)  # a knee that is bent less is not straightened


@dataclass(frozen=True, eq=False)
class Timing:
    """Step 0 is the left foot's, and strikes on frame 0."""

    steps: Array
    stances: Array  # (steps, 2): the blend's frames of strike and off
    shares: Array  # (steps, gaits)
    frames: int

    @classmethod
    def of(cls, gaits: Sequence[GaitCycle], shares: Array, step_s: float) -> Timing:
        """`shares` has a row for each frame of `step_s`, which adds up to 1."""
        frames, scale = len(shares), gaits[0].clip.motion.frame_time_s / step_s
        most = int(2 * frames / scale / min(gait.step_frames for gait in gaits))
        steps = np.arange(-_SPARE_STEPS, most + 3 * _SPARE_STEPS)
        own = scale * np.stack([gait.stances(steps) for gait in gaits], 1)  # (steps, gaits, 2)
        gaps = np.diff(own[..., 0], axis=0)
        strikes = [-float(gaps[step:_SPARE_STEPS].sum(0) @ shares[0]) for step in range(_SPARE_STEPS)] + [0.0]
        for gap in gaps[_SPARE_STEPS:]:
            if strikes[-_SPARE_STEPS] > frames:
                break
            strikes.append(strikes[-1] + gap @ shares[min(int(strikes[-1] + gap.mean() / 2), frames - 1)])
        at, own = np.array(strikes), own[: len(strikes)]
        strides, at = at[2:] - at[:-2], at[:-2]
        duties = (own[:-2, :, 1] - own[:-2, :, 0]) / (own[2:, :, 0] - own[:-2, :, 0])
        # A foot is down while the body passes over it, so the shares of stance count by the ground that each covers.
        lengths_m = np.array([norm(gait.step_m) + _ON_THE_SPOT_M * gait.clip.body.size for gait in gaits])
        during = shares[np.clip((at + strides / 4).astype(int), 0, frames - 1)]
        duty = (during * duties) @ lengths_m / (during @ lengths_m)
        return cls(steps[: len(at)], np.column_stack([at, at + duty * strides]), during, frames)

    def of_leg(self, gait: GaitCycle, side: int) -> Array:
        """The gait's frame for each of the blend's. Each leg has its own, as a run's events come in another order."""
        own = self.steps % 2 == side
        return _through(self.stances[own].ravel(), gait.stances(self.steps[own]).ravel(), self.frames)

    def of_trunk(self, gait: GaitCycle) -> Array:
        """Likewise, by the middles of the stances, where a walker is highest and a runner lowest."""
        # Over three steps, or the rounding of events to frames would shake the arms.
        ours, theirs = (
            np.convolve(own.mean(1), [0.25, 0.5, 0.25], "valid") for own in (self.stances, gait.stances(self.steps))
        )
        return _through(ours, theirs, self.frames)


def _through(ours: Array, theirs: Array, frames: int) -> Array:
    """A curve through these pairs that never goes back and has no corners, at each frame."""
    spans, rises = np.maximum(np.diff(ours), 1e-3), np.maximum(np.diff(theirs), 1e-3)
    means = rises / spans
    slopes = 2 / (1 / np.append(means, means[-1]) + 1 / np.append(means[0], means))
    at = np.arange(frames)
    knot = np.clip(np.searchsorted(ours, at, "right") - 1, 0, len(spans) - 1)
    share = (at - ours[knot]) / spans[knot]
    bend = (slopes[knot] - means[knot]) * (1 - share) - (slopes[knot + 1] - means[knot]) * share
    return theirs[knot] + share * (rises[knot] + spans[knot] * (1 - share) * bend)


def start_of(clips: Sequence[Clip], shares: Array) -> Array:
    """(3,): the mean x, y and heading of the clips' first frames."""
    firsts = [(clip.motion.take(slice(1)), clip.parts) for clip in clips]
    places_m = np.array([pelvis_of(*first)[0][0, :2] for first in firsts])
    ways = np.exp(1j * np.array([heading_rad(*first)[0] for first in firsts]))
    return np.append(shares @ places_m, np.angle(shares @ ways + 1e-9))


def mixed(gaits: Sequence[GaitCycle], shares: Array, start: Array, step_s: float) -> tuple[Motion, tuple[Contact, ...]]:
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
    trunk_times = [timing.of_trunk(gait) for gait in gaits]
    for gait, share, of_trunk in zip(gaits, shares.T, trunk_times):
        times = timing.of_leg(gait, 0), timing.of_leg(gait, 1), of_trunk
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
    moves_m = rotate(from_axis_angle(UP, (heading[1:] + heading[:-1]) / 2), moves[:, :3])
    place_m = np.column_stack([start[:2] + np.pad(np.cumsum(moves_m[:, :2], 0), [(1, 0), (0, 0)]), height_m])
    rotations = np.tile(IDENTITY, (timing.frames, len(offsets_m), 1))
    rotations[:, np.concatenate(groups)] = unit(np.concatenate(sums, 1))
    motion = replace(_placed(clip, rotations, paths, place_m, heading), frame_time_s=step_s)
    others = other_contacts(gaits, trunk_times, shares, step_s)
    return motion, (*_contacts(gaits, timing, step_s), *others)


def _placed(clip: Clip, rotations: Array, paths: dict[int, Array], place_m: Array, heading: Array) -> Motion:
    """Converts the pelvis's and the thighs' rotations from the heading into local ones."""
    parts, skeleton, yaw = clip.parts, clip.motion.skeleton, from_axis_angle(UP, heading)
    for joint in skeleton.lineage(parts.pelvis):
        if joint in clip.motion.translations_m:
            paths[joint] = np.repeat(clip.motion.translations_m[joint][:1], len(rotations), 0)
    motion = replace(clip.motion, rotations=rotations, translations_m=paths)
    motion = with_pelvis(motion, parts, place_m, multiply(yaw, rotations[:, parts.pelvis]))
    above = pose(motion, [skeleton.parents[leg.hip] for leg in parts.legs]).rotations
    for hip in (leg.hip for leg in parts.legs):
        motion.rotations[:, hip] = multiply(inverse(above[skeleton.parents[hip]]), multiply(yaw, rotations[:, hip]))
    return motion


def _contacts(gaits: Sequence[GaitCycle], timing: Timing, step_s: float) -> tuple[Contact, ...]:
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


def sketched(clip: Clip, motion: Motion, contacts: Sequence[Contact]) -> Motion:
    """Each foot is held by its own leg in one pass, and the pelvis dips where a leg would fall short."""
    body, step_s, parents = clip.body, motion.frame_time_s, motion.skeleton.parents
    world = pose(motion, [joint for leg in body.parts.legs for joint in leg.joints])
    at, was, legs = world.positions_m, world.rotations, []
    down = contact_mask(contacts, motion.frames, step_s, ("plant",))
    short_m = np.zeros(motion.frames)
    for side, (leg, sole) in enumerate(zip(body.parts.legs, body.soles)):
        soles_m = sole_points_m(sole, at[leg.ankle], was[leg.ankle], was[sole.toes or leg.ankle])
        target_m = at[leg.ankle] + smooth(_hold_m(soles_m, down[:, side], clip.floor_m), _BLUR_S / step_s / 2)
        hinge = limb_hinge(motion.skeleton, body, world, body.feet[side].limb)
        bend = Bend.of(at[leg.hip], at[leg.knee], at[leg.ankle], hinge)
        longest_m = bend.span_m(np.minimum(bend.flexion_rad, _EASY_RAD))
        short_m = np.maximum(short_m, (norm(target_m - at[leg.hip]) - longest_m) * down[:, side])
        legs.append((leg, target_m, hinge, bend))
    dip_m = smooth(running_max(short_m, round(_DIP_S / step_s)), _DIP_S / step_s / 2)[:, None] * UP
    rotations = motion.rotations.copy()
    for leg, target_m, hinge, bend in legs:
        hip, knee, ankle = (at[joint] for joint in (leg.hip, leg.knee, leg.ankle))
        # Damped, since near a straight leg a millimetre is a degree of knee.
        lack_m = norm(target_m + dip_m - hip) - norm(ankle - hip)
        slope = np.minimum(bend.slope_m_rad(bend.flexion_rad), 0)
        flexion = bend.flexion_rad + lack_m * slope / (slope**2 + (_DAMPING_M * body.size) ** 2)
        upper, lower = solve_two_bone(hip, knee, ankle, target_m + dip_m, hinge, flexion)
        rotations[:, leg.hip] = multiply(inverse(was[parents[leg.hip]]), multiply(upper, was[leg.hip]))
        thigh, shin = multiply(upper, was[parents[leg.knee]]), multiply(lower, was[parents[leg.ankle]])
        rotations[:, leg.knee] = multiply(inverse(thigh), multiply(lower, was[leg.knee]))
        rotations[:, leg.ankle] = multiply(inverse(shin), was[leg.ankle])
    return move_pelvis(replace(motion, rotations=rotations), body.parts, -dip_m)


def _hold_m(soles_m: Array, down: Array, floor_m: float) -> Array:
    """(frames, 3): what keeps a foot still and on the floor while it is down, and above the floor between."""
    shift_m, depth_m = np.zeros((len(down), 3)), floor_m - soles_m[..., 2].min(1)
    slid_m = np.pad(np.cumsum(stillest_velocity(np.diff(soles_m, axis=0)), 0), [(1, 0), (0, 0)])
    for start, stop in runs(down):
        shift_m[start:stop] = slid_m[start:stop].mean(0) - slid_m[start:stop]
    shift_m[:, 2] = depth_m
    if len(held := np.flatnonzero(down)):
        shift_m = interpolated(np.arange(len(down)), held, shift_m[held])
    shift_m[:, 2] = np.maximum(shift_m[:, 2] * down.any(), depth_m)
    return shift_m
