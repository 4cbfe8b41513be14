"""A motion to bytes and back."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...anim.motion import Motion, Skeleton
from ...body.calibration import calibration_frames
from ...gait.contacts import Contact
from ...maths.progress import Steps, finish, part
from ...maths.rotations import IDENTITY, Array
from .entropy import DamagedError
from .fit import Axes, fit_tracks
from .order import read_tracks, write_tracks
from .planted import holds_of
from .tracks import PATH, Track

_PIECE = struct.Struct("<II")  # frames, bytes
_MOST_PIECES = 16
_FARTHEST_M = 1e18


@dataclass(frozen=True)
class WaveletCoder:
    """The `Coder` of .gait files. It keeps to the tolerance, and holds the feet still in `contacts`."""

    contacts: Sequence[Contact] = ()
    name: str = "closed-loop wavelet"

    def encode(self, motion: Motion, tolerance_m: float) -> bytes:
        return finish(encode_steps(motion, tolerance_m, self.contacts, calibration_frames(motion), {}))

    def decode(self, data: bytes, skeleton: Skeleton, frames: int, frame_time_s: float) -> Motion:
        return finish(decode_steps(data, skeleton, frames, frame_time_s))


def encode_steps(
    motion: Motion, tolerance_m: float, contacts: Sequence[Contact], skip_frames: int, axes: Axes
) -> Steps[bytes]:
    """A calibration pose is a piece of its own, since the jump out of it would be dear and would ring."""
    data = b""
    for start, stop in ((0, skip_frames), (skip_frames, motion.frames)):
        if stop > start:
            piece = motion.take(slice(start, stop))
            holds = holds_of(
                piece, [contact.shifted(-start * motion.frame_time_s) for contact in contacts], tolerance_m
            )
            fitting = fit_tracks(piece, tolerance_m, holds, axes)
            tracks = yield from part(fitting, 0.9 * start / motion.frames, 0.9 * stop / motion.frames)
            coded = write_tracks(tracks, len(motion.skeleton.names), piece.frames)
            data += _PIECE.pack(piece.frames, len(coded)) + coded
    return data


def decode_steps(data: bytes, skeleton: Skeleton, frames: int, frame_time_s: float) -> Steps[Motion]:
    """Raises `DamagedError`."""
    joints, at, start = len(skeleton.names), 0, 0
    pieces: list[tuple[int, int, list[Track]]] = []
    while at + _PIECE.size <= len(data) and len(pieces) < _MOST_PIECES:
        count, size = _PIECE.unpack_from(data, at)
        at += _PIECE.size + size
        if not 0 < count <= frames - start or at > len(data):
            raise DamagedError("its motion is not of the stated length")
        pieces.append((start, count, read_tracks(data[at - size : at], joints, count)))
        start += count
        yield 0.5 * start / frames
    if (at, start) != (len(data), frames):
        raise DamagedError("its motion is not of the stated length")
    rotations = np.empty((frames, joints, 4), order="F")
    rotations[:] = IDENTITY
    paths_m: dict[int, Array] = {}
    for start, count, tracks in pieces:
        for number, track in enumerate(tracks):
            with np.errstate(all="ignore"):
                values = track.decoded(count)
                sound = np.abs(values).max() < _FARTHEST_M and (track.kind == PATH or values.any(1).all())
            if not sound:
                raise DamagedError("its motion holds values of no usable size")
            if track.kind != PATH:
                rotations[start : start + count, track.joint] = values
            else:
                if track.joint not in paths_m:
                    paths_m[track.joint] = np.tile(skeleton.offsets_m[track.joint], (frames, 1))
                paths_m[track.joint][start : start + count] += values
            yield 0.5 + 0.5 * (start + count * number / len(tracks)) / frames
    return Motion(skeleton, rotations, paths_m, frame_time_s)
