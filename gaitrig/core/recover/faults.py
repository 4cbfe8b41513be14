"""What a capture has wrong before any fix: teleports, flips, frozen frames, zeros and a root that shakes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from math import comb

import numpy as np

from ..anim.kinematics import from_pose
from ..anim.motion import Motion
from ..body.parts import BodyMap, leg_joints, upper_joints
from ..maths.rotations import Array, dot, norm
from ..maths.signals import frames_in, runs

_TELEPORT_M, _TELEPORT_M_S = 0.06, 4.0  # a step of the pelvis differs from those around it by both
_LUNGE_M, _LUNGE_RAD_S = 0.6, 3.0  # a keyed lunge may go this far in a frame, but its limbs snap with it
_FLIP_RAD, _FLIP_RAD_S = np.radians(60), np.radians(1800)
_LIMB_FLIP = 1.7  # times those, for all but feet: a punch or a kick may be keyed in one frame
_SUDDEN = 4.0  # times the steps around it
_FLIP_BACK_S = 0.5  # two jumps this close are one fault, there and back
_FROZEN_S = 0.06
_EASED, _GOES_ON = 0.7, 0.5  # a step over the one before; the cosine between the moves into and out of a hold
_STILL_RAD, _STILL_M = 1e-5, 1e-6
_MOVING_RAD_S, _MOVING_M_S = 0.2, 0.4  # the joints on average, and the pelvis
_ZERO_RAD, _OFF_ZERO_RAD = 1e-3, np.radians(15)
_SHAKE_M, _SHAKE_WINDOW_S = 0.0035, 1.5
_SHAKE_ORDER = 6  # differences this high leave nothing of a sprint's bounce, even at 24 frames a second
_WHITE = 1.4  # the most that noise reads larger at half that order
_FEWEST_SHAKING_FRAMES, _LONGEST_SHAKING_STEP_S = 24, 0.051  # with less, shaking cannot be told from running


@dataclass(frozen=True)
class Fault:
    kind: str  # teleport, flip, swap, frozen, zeros or shake
    first_frame: int
    last_frame: int
    text: str  # follows "the input's"

    def overlaps(self, other: Fault) -> bool:
        return self.first_frame <= other.last_frame + 1 and other.first_frame <= self.last_frame + 1


def find_faults(motion: Motion, parts: BodyMap, pelvis_m: Array, size: float) -> list[Fault]:
    """In every frame, since a glitch may last only one. `pelvis_m` is (frames, 3)."""
    if motion.frames < 4:
        return []
    step_s, joints = motion.frame_time_s, turning(motion, parts)
    curves = {name: motion.rotations[:, joint] for name, joint in joints.items()}
    whole = {"body": from_pose(motion, [parts.pelvis], lambda world: [world.rotations[parts.pelvis]])[0]}
    steps_rad = {name: turns_rad(np.asarray(curve, float, order="F")) for name, curve in (whole | curves).items()}
    steps_m, mean_rad = np.diff(pelvis_m, axis=0), reduce(np.add, steps_rad.values()) / len(steps_rad)

    found = _zeros(list(curves.values()), reduce(np.maximum, steps_rad.values()))
    # A tracker that comes back jumps, and a body that flips throws its limbs: the first to be found names the fault.
    for more in (
        _frozen(list(curves.values()), mean_rad, norm(steps_m) / size, step_s),
        *(_flips(name, own, step_s) for name, own in steps_rad.items()),
        _teleports(steps_m, mean_rad, step_s, size),
    ):
        taken = np.zeros(motion.frames + 1, bool)
        for one in found:
            taken[max(0, one.first_frame - 1) : one.last_frame + 2] = True
        found += [one for one in more if not taken[one.first_frame : one.last_frame + 1].all()]
    return sorted(found + _shakes(pelvis_m, step_s, size), key=lambda one: one.first_frame)


def remains(fault: Fault, left: Sequence[Fault], before: Motion, after: Motion, parts: BodyMap) -> bool:
    """Whether a fault of `before` is in `after`, whose own faults are `left`."""
    # A glitch that was smeared into another kind of glitch is not gone.
    if any(fault.overlaps(one) and (one.kind == "shake") == (fault.kind == "shake") for one in left):
        return True
    if fault.kind not in ("frozen", "zeros"):
        return False
    # Any fix stirs such frames, so that they no longer repeat exactly. A repair closes most of the jump out of them,
    # and not only in the legs.
    last, joints = fault.last_frame, list(turning(before, parts).values())
    beside = last + 1 if last + 1 < before.frames else max(0, fault.first_frame - 2)
    poses = np.array([after.rotations[last, joints], *before.rotations[[last, beside]][:, joints]], float)
    moved_rad, jump_rad = turns_rad(poses)
    return bool(((moved_rad < jump_rad / 2) & (jump_rad > _STILL_RAD)).sum() > (jump_rad > _STILL_RAD).sum() / 3)


def turning(motion: Motion, parts: BodyMap) -> dict[str, int]:
    named = leg_joints(parts) | upper_joints(parts)
    paws = {joint for leg in parts.legs if leg.chain for joint in leg.joints[2:]}  # which do flip, at a gallop
    return {name: joint for name, joint in named.items() if not motion.skeleton.is_end[joint] and joint not in paws}


def turns_rad(rotations: Array) -> Array:
    """From each frame to the next."""
    now, then = rotations[:-1], rotations[1:]
    squares = dot(rotations, rotations)  # stored rotations are not quite unit, which would read as a rotation
    return 2 * np.arccos(np.minimum(np.abs(dot(now, then)) / np.sqrt(squares[:-1] * squares[1:]), 1))


def _near(at: Array, count: int) -> Array:
    """The two steps before and the two after each of `at`, mirrored at the ends."""
    near = np.abs(at[:, None] + [-2, -1, 1, 2])
    return np.minimum(near, 2 * count - 2 - near)


def around(steps: Array, at: Array) -> Array:
    """A median, so that a jump back does not count."""
    return np.median(steps[_near(at, len(steps))], 1)


def _paired(at: Array, amounts: Array, step_s: float) -> list[tuple[int, int, float]]:
    """First frame, last frame and largest amount of each group of the steps `at`."""
    groups = np.split(np.arange(len(at)), np.flatnonzero(np.diff(at) * step_s > _FLIP_BACK_S) + 1) if len(at) else []
    return [(int(at[own[0]]) + 1, int(max(at[own[0]] + 1, at[own[-1]])), float(amounts[own].max())) for own in groups]


def _flips(name: str, steps_rad: Array, step_s: float) -> list[Fault]:
    least_rad = max(_FLIP_RAD, _FLIP_RAD_S * step_s) * (1 if name.endswith(("ankle", "toe")) else _LIMB_FLIP)
    if not len(at := np.flatnonzero(steps_rad > least_rad)):
        return []
    at = at[steps_rad[at] > _SUDDEN * around(steps_rad, at)]
    spans = _paired(at, np.degrees(steps_rad[at]), step_s)
    return [Fault("flip", first, last, f"{name} flips by {most:.0f} degrees") for first, last, most in spans]


def _teleports(steps_m: Array, steps_rad: Array, step_s: float, size: float) -> list[Fault]:
    least_m = max(_TELEPORT_M, _TELEPORT_M_S * step_s) * size
    if not len(at := np.flatnonzero(norm(steps_m) > least_m)):
        return []
    off_m = norm(steps_m[at] - around(steps_m, at))
    nearest_m = np.min([norm(steps_m[at] - steps_m[near]) for near in _near(at, len(steps_m)).T[1:3]], 0)
    snaps = steps_rad[at] > np.maximum(_LUNGE_RAD_S * step_s, 1.5 * around(steps_rad, at))
    jumps = (np.minimum(off_m, nearest_m) > least_m) & ~(snaps & (off_m < _LUNGE_M * size))
    spans = _paired(at[jumps], 1000 * off_m[jumps], step_s)
    return [Fault("teleport", first, last, f"root teleports by {most:.0f} mm") for first, last, most in spans]


def _zeros(curves: list[Array], steps_rad: Array) -> list[Fault]:
    """A clip may well pass through its zero pose, but not jump to it."""
    zero = np.ones(len(curves[0]), bool)
    for curve in curves:
        if not (zero := zero & (norm(curve[:, 1:]) < _ZERO_RAD)).any():
            return []
    jumps = np.pad(steps_rad, 2)
    return [
        Fault("zeros", start, stop - 1, "rotations are all zero")
        for start, stop in runs(zero)
        if jumps[start + 1] > max(_OFF_ZERO_RAD, 2 * jumps[start])
        or jumps[stop + 1] > max(_OFF_ZERO_RAD, 2 * jumps[stop + 2])
    ]


def _frozen(curves: list[Array], steps_rad: Array, steps_m: Array, step_s: float) -> list[Fault]:
    """Repeated frames that break into a movement. A pose that is held is eased into, or left in a new direction."""
    found, fast_rad = [], _MOVING_RAD_S * step_s
    for start, stop in runs((steps_rad < _STILL_RAD) & (steps_m < _STILL_M)):
        # Stepped keys hold too, but no two of their steps in a row move.
        if start < 2 or (stop - start) * step_s < _FROZEN_S or steps_rad[start - 2 : start].min() < _STILL_RAD:
            continue
        abrupt = steps_rad[start - 1] > max(fast_rad, _EASED * steps_rad[start - 2])
        if stop + 1 < len(steps_rad):
            into, out = (np.ravel([curve[at + 1] - curve[at] for curve in curves]) for at in (start - 1, stop))
            beside_rad = steps_rad[[start - 1, stop + 1]]
            # It goes on as fast as it stopped, after a jump that makes up for the time that was lost.
            catches_up = (
                steps_rad[stop] > max(fast_rad, 2 * beside_rad.mean()) and beside_rad.min() > beside_rad.max() / 4
            )
            broken = catches_up or (abrupt and into @ out > _GOES_ON * np.sqrt((into @ into) * (out @ out)))
        else:
            broken = abrupt and steps_m[start - 1] > _MOVING_M_S * step_s
        if broken:
            found.append(Fault("frozen", start + 1, stop, f"pose is frozen for {stop - start} frames"))
    return found


def _shakes(pelvis_m: Array, step_s: float, size: float) -> list[Fault]:
    """Medians pass over impacts."""
    noise_m = _noise_m(pelvis_m, _SHAKE_ORDER)
    if len(noise_m) < _FEWEST_SHAKING_FRAMES or step_s > _LONGEST_SHAKING_STEP_S:
        return []
    count = max(1, len(noise_m) // max(_FEWEST_SHAKING_FRAMES, frames_in(_SHAKE_WINDOW_S, step_s)))
    edges = np.linspace(0, len(noise_m), count + 1).astype(int)
    shares = np.add.reduceat(noise_m > _SHAKE_M * size, edges[:-1], dtype=int).max(1) / np.diff(edges)
    found = []
    for start, stop in runs(shares > 0.5):
        first, end = int(edges[start]), int(edges[stop])
        last, amounts_m = end - 1 + _SHAKE_ORDER, np.median(noise_m[first:end], 0)
        # Noise reads the same at any order; snappy keys read larger at a lower one.
        rough_m = np.median(_noise_m(pelvis_m[first : last + 1], _SHAKE_ORDER // 2), 0)
        stepped = (norm(np.diff(pelvis_m[first : last + 1], axis=0)) < _STILL_M).mean() > 1 / 3
        if not stepped and (amounts_m > np.maximum(_SHAKE_M * size, rough_m / _WHITE)).any():
            found.append(Fault("shake", first, last, f"root shakes by {1000 * amounts_m.max():.0f} mm"))
    return found


def _noise_m(path_m: Array, order: int) -> Array:
    """Differences, scaled so that for white noise their median is its standard deviation."""
    return np.abs(np.diff(path_m, order, axis=0)) / (0.6745 * comb(2 * order, order) ** 0.5)
