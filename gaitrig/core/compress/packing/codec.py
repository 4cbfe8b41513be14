"""A motion to bytes and back: the order in which tracks are stored, and the context that predicts each number."""

from __future__ import annotations

import struct
from collections.abc import Sequence

import numpy as np

from ...anim.motion import Motion, Skeleton
from ...gait.contacts import Contact
from ...maths.progress import Steps, part
from ...maths.rotations import IDENTITY, Array
from .entropy import CLASSES, DamagedError, Reader, Stream, Writer, token_of
from .quantise import Axes, fit_tracks, holds_of
from .wavelet import BLOCK_FRAMES, CURVES, NEAR_CENTRE, PATH, Track, band_sizes

_PIECE = struct.Struct("<II")  # frames, bytes
_MOST_PIECES = 16
_FARTHEST_M = 1e18
_MOST_EXPONENT = 400
_JOINT_FRAMES_A_LANE = 4096  # more lanes are quicker, and cost a few bytes each
_LARGEST = 1 << 16
# Contexts of the first set.
_KINDS, _FRAMES, _EXPONENTS, _FIRSTS, _FINENESS, _FIRST_FINENESS = 10, 14, 11, 22, 8, 12


def encode_steps(
    motion: Motion, tolerance_m: float, contacts: Sequence[Contact], skip_frames: int, axes: Axes
) -> Steps[bytes]:
    """A calibration pose is a piece of its own, since the jump out of it would cost many bytes and would ring."""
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


def write_tracks(tracks: list[Track], joints: int, frames: int) -> bytes:
    """`tracks` are in order of joints, a path before a rotation."""
    writer = Writer(_lanes(joints, frames))
    kinds = np.zeros((joints, 2), np.int64)
    for track in tracks:
        kinds[track.joint, int(track.kind != PATH)] = track.kind
    _plain(writer, _KINDS, kinds)
    if tracks:
        _code(writer, tracks, frames)
    return writer.finished()


def read_tracks(data: bytes, joints: int, frames: int) -> list[Track]:
    reader = Reader(_lanes(joints, frames), data)
    kinds = _plain(reader, _KINDS, np.zeros((joints, 2), np.int64))
    if not np.isin(kinds[:, 0], [0, PATH]).all() or not np.isin(kinds[:, 1], [0, *set(CURVES) - {PATH}]).all():
        raise DamagedError("a joint moves in an unknown way")
    tracks = [Track(joint, kind) for joint, pair in enumerate(kinds.tolist()) for kind in pair if kind]
    if tracks:
        _code(reader, tracks, frames)
    reader.close()
    return tracks


def _lanes(joints: int, frames: int) -> int:
    return 1 + joints * frames // _JOINT_FRAMES_A_LANE


def _plain(stream: Stream, context: int, values: Array) -> Array:
    return stream.code(np.full(values.shape, context), values)


def _code(stream: Stream, tracks: list[Track], frames: int) -> None:
    """Write the tracks' numbers, or read them into the tracks."""
    writing = isinstance(stream, Writer)
    ranks = np.concatenate([np.arange(CURVES[track.kind]) for track in tracks])
    cuts = np.flatnonzero(ranks == 0)[1:]
    centred = [track for track in tracks if track.kind == NEAR_CENTRE]
    for track, frame in zip(centred, _plain(stream, _FRAMES, np.array([track.frame for track in centred], np.int64))):
        track.frame = frame

    exponents = np.concatenate([track.exponents for track in tracks]) if writing else np.zeros(len(ranks), np.int64)
    exponents = np.cumsum(_plain(stream, _EXPONENTS, np.diff(exponents, prepend=0)))
    blocks = -(-frames // BLOCK_FRAMES)
    fineness = np.array([track.fineness for track in tracks]) if writing else np.zeros((len(tracks), blocks), np.int64)
    changes = np.diff(fineness, prepend=0)
    fineness = np.cumsum(
        np.hstack([_plain(stream, _FIRST_FINENESS, changes[:, :1]), _plain(stream, _FINENESS, changes[:, 1:])]), 1
    )
    if max(np.abs(exponents).max(), np.abs(fineness).max()) > _MOST_EXPONENT:
        raise DamagedError("a step is of no usable size")

    bands, slower = [], np.zeros((len(ranks), 1), np.int32)
    for number, size in enumerate(band_sizes(frames)):
        if writing:
            band = np.concatenate([track.bands[number] for track in tracks])
        else:
            band = np.zeros((len(ranks), size), np.int64)
        if number:
            slower = _code_band(stream, band, ranks, slower, 2)
        else:
            changes = np.diff(band, prepend=0)
            changes[:, 0] = _plain(stream, _FIRSTS, changes[:, 0])
            if size > 1:
                slower = _code_band(stream, changes[:, 1:], ranks, None, 1)
                slower = np.hstack([slower[:, :1], slower])
            band = np.cumsum(changes, 1)
        if not writing:
            bands.append(np.split(band, cuts))
    if not writing:
        for track, own, fine, *parts in zip(tracks, np.split(exponents, cuts), fineness, *bands):
            track.exponents, track.fineness, track.bands = own, fine, parts


def _code_band(stream: Stream, band: Array, ranks: Array, slower: Array | None, first_set: int) -> Array:
    """Code a band in place, and return its sizes at twice the length, for the next."""
    size = band.shape[1]
    sizes = np.zeros(band.shape, np.int32)
    above = np.zeros_like(sizes) + 64 if slower is None else 2 * _spread(slower, size)
    for rank in range(ranks.max() + 1):
        rows = np.flatnonzero(ranks == rank)
        guess = (above[rows] + 3 * _spread(sizes[rows - 1], size)) // 2 if rank else above[rows]
        for parity in (0, 1):
            expected = guess[:, parity::2]
            if parity:
                beside = np.pad(sizes[rows, ::2], [(0, 0), (0, 1)], "edge")
                expected = (expected + 12 * (beside[:, :-1] + beside[:, 1:])[:, : size // 2]) // 2
            kind = first_set + (parity if slower is not None else 0)
            contexts = CLASSES * kind + np.minimum(token_of(expected), CLASSES - 1)
            band[rows, parity::2] = found = stream.code(contexts, band[rows, parity::2])
            sizes[rows, parity::2] = np.minimum(np.abs(found), _LARGEST)
    return sizes if slower is None else np.repeat(sizes, 2, 1)


def _spread(sizes: Array, size: int) -> Array:
    """Twice each size and once each neighbour's, for `size` places. The ends repeat."""
    padded = np.pad(sizes, [(0, 0), (1, 1 + max(0, size - sizes.shape[1]))], "edge")[:, : size + 2]
    return padded[:, :-2] + 2 * padded[:, 1:-1] + padded[:, 2:]
