"""Finds where the hands rest on the floor. Lengths and speeds are those of a figure of size 1."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..anim.kinematics import pose
from ..anim.motion import Motion
from ..body.body import Body, track
from ..body.hand import LONGEST_HAND_M, WRIST
from ..maths.rotations import UP, Array, norm
from ..maths.signals import frames_in, local_mean, rate, running_max, runs, smooth
from . import thresholds as th
from .contacts import HAND_PIVOTS, Contact
from .detect import gaps, opened
from .ground import Ground
from .refine import moving_ends, phases_of
from .stillness import mean_of_sites

_GLANCE_S = 0.1  # how often the wrists' height is sampled, to skip quickly where they are nowhere near the floor


def detect_hands(motion: Motion, body: Body, ground: Ground, floor_m: Array) -> tuple[Contact, ...]:
    """The hands' contacts with a floor whose height in the capture is `floor_m`, (frames,), in order of time."""
    step_s, wrists = motion.frame_time_s, [hand.joints[WRIST] for hand in body.hands.values()]
    if not wrists or motion.duration_s < th.HAND_SHORTEST_S:
        return ()
    glances = slice(None, None, max(1, frames_in(_GLANCE_S, step_s)))
    at = pose(motion.take(glances), wrists).positions_m
    lowest_m = np.min([at[wrist][:, 2] for wrist in wrists], 0) - floor_m[glances]
    near = np.zeros(motion.frames)
    near[glances] = lowest_m < (LONGEST_HAND_M + th.PALM_GAP_M) * body.size
    contacts = []
    for start, stop in runs(running_max(near, frames_in(th.HAND_CONTEXT_S, step_s)) > 0):
        frames = slice(start, stop)
        found = _detect(motion.take(frames), body, ground.take(frames), floor_m[frames])
        contacts += [contact.shifted(start * step_s) for contact in found]
    return tuple(sorted(contacts, key=lambda contact: (contact.start_s, contact.effector)))


def _detect(motion: Motion, body: Body, ground: Ground, floor_m: Array) -> Iterator[Contact]:
    step_s, size, parts, hands = motion.frame_time_s, body.size, body.parts, body.hands
    joints = [joint for hand in hands.values() for joint in hand.joints]
    world = pose(motion, [*joints, *(joint for leg in parts.legs for joint in leg.joints)])
    origin_m = (ground.treadmill_travel_m(motion.frames, step_s) + floor_m[:, None] * UP)[:, None]

    def over_floor(points_m: Array, thickness_m: Array | float) -> Array:
        return (points_m - origin_m - np.multiply.outer(thickness_m, UP)) / size

    skins = {name: over_floor(hand.points_m(world), hand.thickness_m) for name, hand in hands.items()}
    soles = over_floor(track(motion, body, world).soles_m.reshape(motion.frames, -1, 3), 0.0)
    knees = over_floor(np.stack([world.positions_m[leg.knee] for leg in parts.legs], 1), th.KNEE_RADIUS_M * size)
    # Bigger figures move faster, by the root of their size.
    tick_s = step_s / size**0.5
    drift = _drift_m_s(np.concatenate([soles, knees, *(skin[:, [WRIST, -1]] for skin in skins.values())], 1), tick_s)
    shoulders_m = np.min([world.positions_m[arm.shoulder][:, 2] for arm in parts.arms if arm], 0) - floor_m
    raised = shoulders_m > th.LYING_SHOULDER_M * size
    half = frames_in(th.SHORTEST_PHASE_S / 2, step_s)
    for name, skin in skins.items():
        heights = smooth(skin[..., 2], th.HAND_BLUR_S / tick_s)
        on_fingers = heights[:, WRIST] - heights.min(1) > th.RAISED_WRIST_M
        steps = norm(np.diff(skin, axis=0) / tick_s - drift[1:, None]).min(1)
        for start, stop, confidence in _rests(heights, _speeds_m_s(skin, drift, tick_s), raised, tick_s):
            moving = steps[start : stop - 1]
            moving = moving > max(th.LOCKED_AT_REST_M_S, th.HAND_AT_REST_RATIO * np.median(moving))
            landing, leaving = moving_ends(moving, min(frames_in(th.LOCKED_TRIM_S, tick_s), len(moving) // 3))
            start, stop = start + landing * (start > 0), stop - leaving * (stop < motion.frames)
            steady = -opened(-opened(on_fingers[start:stop] * 1.0, half), half)
            phases = phases_of([HAND_PIVOTS[int(one)] for one in steady], start, step_s)
            yield Contact(name, start * step_s, (stop - 1) * step_s, phases, confidence)


def _velocities_m_s(points_m: Array, step_s: float) -> Array:
    return rate(smooth(points_m, th.HAND_BLUR_S / step_s), step_s)


def _speeds_m_s(points_m: Array, drift_m_s: Array, step_s: float) -> Array:
    """(frames, points): speeds over the floor, less what the capture's jitter accounts for."""
    speeds = norm(_velocities_m_s(points_m, step_s) - drift_m_s[:, None])
    if len(points_m) < 5:
        return speeds
    # Fourth differences hold next to nothing of real motion, and 70 times the variance of white noise.
    jitter_m = np.median(norm(np.diff(points_m, 4, axis=0)), 0) / 70**0.5
    half = frames_in(4 * th.HAND_BLUR_S, step_s) + 2
    gain = norm(_velocities_m_s(np.pad([1.0], half), step_s))
    speeds = np.sqrt(np.maximum(speeds**2 - (2 * gain * jitter_m) ** 2, 0))
    # Smoothing smears a landing over its neighbours: two steps in which the hand plainly stands still overrule it.
    steps = norm(np.diff(points_m, axis=0) / step_s - drift_m_s[1:, None])
    pairs = np.pad(np.maximum(steps[1:], steps[:-1]), [(2, 2), (0, 0)], constant_values=np.inf)
    plain = np.minimum(pairs[2:], pairs[:-2])
    return np.where(plain < th.HAND_STILL_M_S / 2, np.minimum(speeds, plain), speeds)


def _drift_m_s(points_m: Array, step_s: float) -> Array:
    """(frames, 3): the velocity that most of what lies on the floor shares."""
    velocities = _velocities_m_s(points_m, step_s)
    low = 1 / (1 + (np.maximum(points_m[..., 2], 0) / th.HAND_DRIFT_HEIGHT_M) ** 4)
    drift = np.zeros((len(points_m), 3))
    for scale_m_s in th.HAND_DRIFT_PASSES_M_S:
        weights = low / (1 + (norm(velocities - drift[:, None]) / scale_m_s) ** 2) ** 2
        drift = local_mean(mean_of_sites(velocities, weights), weights.sum(1), th.HAND_DRIFT_BLUR_S / step_s)
    return drift * (th.HAND_DRIFT_M_S / np.maximum(norm(drift), th.HAND_DRIFT_M_S))[:, None]


def _rests(heights_m: Array, speeds_m_s: Array, raised: Array, step_s: float) -> Iterator[tuple[int, int, float]]:
    """Start, stop and confidence, from the `(frames, points)` of one hand and from where the shoulders are `raised`."""
    lowest = heights_m.min(1)
    excess_m = np.minimum(heights_m[:, WRIST] - th.PALM_GAP_M, lowest - th.FINGER_GAP_M)
    speed = np.where(heights_m < lowest[:, None] + 2 * th.RAISED_WRIST_M, speeds_m_s, np.inf).min(1)
    sure = (excess_m < 0) & (lowest > -th.HAND_DEPTH_M) & (speed < th.HAND_STILL_M_S)
    likely = (excess_m < th.HAND_LEEWAY_M) & (speed < th.HAND_MOVING_M_S)
    for gap in gaps(likely, th.HAND_GAP_S, step_s):
        likely[gap] = True
    for start, stop in runs(~raised):
        likely[start:stop] &= (stop - start) * step_s < th.PUSH_UP_S
    for start, stop in runs(likely):
        share, lasts = float(sure[start:stop].mean()), (stop - start) * step_s > th.HAND_SHORTEST_S - 1e-3
        if lasts and share > th.HAND_SURE_SHARE and raised[start:stop].any():
            yield start, stop, 0.5 + share / 2
