"""A method as a `Coder`. All get the shipped coder's curves, each scaled by how far it moves the joints below it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from gaitrig.core.anim.kinematics import Pose, pose
from gaitrig.core.anim.motion import Motion, Skeleton
from gaitrig.core.compress.packing.quantise import TWIST_LEVER_M
from gaitrig.core.compress.packing.wavelet import CURVES, PATH, SAME, Track, free_track
from gaitrig.core.maths.rotations import IDENTITY, Array, dot, inverse, rotate

from .method import JOINT_CHANNELS, Method, changes, whole
from .tables import from_bytes, to_bytes

_SCALES_AN_OCTAVE = 16
_PROBED_FRAMES = 16


@dataclass(frozen=True)
class ChannelCoder:
    """It only aims at the tolerance, which is its step: the errors of a chain's joints add up."""

    name: str
    method: Method

    def encode(self, motion: Motion, tolerance_m: float) -> bytes:
        heads, exponents, signals = [], [], []
        for track, values, levers_m in _tracks(motion):
            own = whole(_SCALES_AN_OCTAVE * np.log2(levers_m / tolerance_m))
            heads.append([track.joint, track.kind, *track.frame.ravel()])
            exponents += own.tolist()
            signals.append(np.pad(track.curves(values).T * _scales(own), [(0, 0), (0, -len(own) % JOINT_CHANNELS)]))
        if not heads:
            return b""
        head = np.array(heads, np.int64).T
        return to_bytes(
            [changes(head[:1]), head[1:], changes(np.array([exponents])), *self.method.split(np.hstack(signals))]
        )

    def decode(self, data: bytes, skeleton: Skeleton, frames: int, frame_time_s: float) -> Motion:
        rotations, paths_m = np.tile(IDENTITY, (frames, len(skeleton.names), 1)), {}
        if data:
            tables = iter(from_bytes(data))
            joints, heads, scales = next(tables).cumsum().tolist(), next(tables).T, _scales(next(tables).cumsum())
            counts = [CURVES[kind] for kind in heads[:, 0]]
            starts = np.cumsum([0, *(count + -count % JOINT_CHANNELS for count in counts)])
            signals = self.method.join(tables, frames, int(starts[-1]))
            for joint, head, start, own in zip(joints, heads, starts, np.split(scales, np.cumsum(counts))):
                track = Track(joint, int(head[0]), head[1:].reshape(2, 4))
                values = track.values((signals[:, start : start + len(own)] / own).T)
                if track.kind == PATH:
                    paths_m[joint] = skeleton.offsets_m[joint] + values
                else:
                    rotations[:, joint] = values
        return Motion(skeleton, rotations, paths_m, frame_time_s)


def _scales(exponents: Array) -> Array:
    return 2.0 ** (exponents / _SCALES_AN_OCTAVE)


def _tracks(motion: Motion) -> list[tuple[Track, Array, Array]]:
    """Each path and rotation that is not at rest: its track, its values, and its curves' levers in metres."""
    skeleton, found = motion.skeleton, []
    world = pose(motion.take(slice(None, None, 1 + motion.frames // _PROBED_FRAMES)))
    for joint in range(len(skeleton.names)):
        if np.abs(moves_m := motion.translation_m(joint) - skeleton.offsets_m[joint]).max() > SAME:
            found.append((Track(joint, PATH), moves_m, np.ones(3)))
        if np.abs((rotations := motion.rotations[:, joint])[:, 1:]).max() > SAME:
            track, levers_m = free_track(joint, rotations, _squared_levers(skeleton, world, joint))
            found.append((track, rotations, levers_m))
    return found


def _squared_levers(skeleton: Skeleton, world: Pose, joint: int) -> Array:
    """(3, 3) in the joint's frame, of the joint below it that is furthest away. A twist counts too."""
    below = [one for one in range(len(skeleton.names)) if joint in skeleton.lineage(one)]
    arms = np.array([world.positions_m[one] for one in below]) - world.positions_m[joint]
    arms = rotate(inverse(world.rotations[joint]), arms).reshape(-1, 3)
    spread = arms.T @ arms
    squares, axes = np.linalg.eigh(np.trace(spread) * np.eye(3) - spread)
    squares *= dot(arms, arms).max() / max(np.trace(spread), 1e-30)
    return axes * np.maximum(squares, TWIST_LEVER_M**2) @ axes.T
