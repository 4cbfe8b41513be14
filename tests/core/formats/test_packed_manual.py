"""A second reader, written from docs/formats.md alone, holds the format still while the packer changes."""

import json
import struct
import zlib
from bisect import bisect_right
from functools import reduce
from itertools import accumulate

import numpy as np
from contraption import LAYOUT, SAMPLE, contraption

from gaitrig.core.formats.packed import read_packed, write_packed
from gaitrig.core.gait.contacts import Contact
from gaitrig.core.maths.rotations import IDENTITY, from_rotvec, multiply, unit

FLOORS = [t if t < 2 else (2 + t % 2) * 2 ** (t // 2 - 1) for t in range(97)]
HINGES = dict(enumerate(["X", "Y", "Z", "XY", "XZ", "YX", "YZ", "ZX", "ZY"], 4))


class Stream:
    def __init__(self, data, lanes):
        self.states = [int.from_bytes(data[5 * lane : 5 * lane + 5], "little") for lane in range(lanes)]
        self.data, self.at, self.bits = data, 5 * lanes, iter("".join(f"{byte:08b}" for byte in data[::-1]))
        tails = [[32768 * m**3 // (m + 16 * f) ** 3 for f in FLOORS] for m in (2 * f + 1 for f in FLOORS[:32])]
        self.counts = -np.diff(tails * 4)

    def run(self, contexts):
        found, lanes = [], len(self.states)
        for first in range(0, len(contexts), 64 * lanes):
            shares = 1 + self.counts * (32768 - 96) // self.counts.sum(1, keepdims=True)
            shares[range(128), self.counts.argmax(1)] += 32768 - shares.sum(1)
            ends = shares.cumsum(1)
            for i, context in enumerate(contexts[first : first + 64 * lanes]):
                whole, slot = divmod(self.states[i % lanes], 32768)
                token = ends[context].searchsorted(slot, "right")
                state = int(shares[context, token] * (whole + 1) + slot - ends[context, token])
                if state < 2**24:
                    state, self.at = 65536 * state + struct.unpack_from("<H", self.data, self.at)[0], self.at + 2
                self.states[i % lanes] = state
                self.counts[context, token] += 1024
                raw = int("".join(next(self.bits) for _ in range(max(1, token // 2))), 2) if token else 0
                found.append((FLOORS[token] + raw // 2) * (-1) ** (raw % 2))
        return found


def size(row, i):
    return min(abs(row[min(max(i, 0), len(row) - 1)]), 65536)


def spread(row, i):
    return size(row, i - 1) + 2 * size(row, i) + size(row, i + 1)


def band(stream, ranks, count, before):
    rows = [[0] * count for _ in ranks]

    def context(curve, i):
        guess = 2 * spread(before[curve], i) if before else 64
        if ranks[curve]:
            guess = (guess + 3 * spread(rows[curve - 1], i)) // 2
        if i % 2:
            guess = (
                guess + 12 * (size(rows[curve], i - 1) + size(rows[curve], i + 1 if i + 1 < count else i - 1))
            ) // 2
        return (64 + 32 * (i % 2) if before else 32) + min(bisect_right(FLOORS, guess) - 1, 31)

    for rank in range(4):
        for odd in (0, 1):
            places = [(curve, i) for curve, own in enumerate(ranks) if own == rank for i in range(odd, count, 2)]
            for (curve, i), value in zip(places, stream.run([context(*place) for place in places])):
                rows[curve][i] = value
    return rows


def curve(bands, levels, exponent, fineness):
    def sums(row):
        r = np.pad(row, 5, "reflect")
        return np.convolve(r, np.array([3, 0, -25, 0, 150, 0, 150, 0, -25, 0, 3]) / 256, "valid")

    for number, (integers, level) in enumerate(zip(bands, levels)):
        finest = [max(fineness[i * 2**level // 16 : ((i + 1) * 2**level - 1) // 16 + 1]) for i in range(len(integers))]
        p = exponent - 2 * np.array(finest) - 2 * level - 4 * (number == 0)
        values = np.array(integers) * (4 + p % 4) * 2.0 ** (p // 4 - 2)
        if number == 0:
            row = values
            continue
        row = np.insert(row, range(1, len(values) + 1), values)
        row[::2] -= sums(row)[::2] / 2
        row[1::2] += sums(row)[1::2]
    return row


def tracks_of(data, joints, frames):
    """(joint, kind, values) of one piece."""
    stream = Stream(data, 1 + joints * frames // 4096)
    tracks = [(at // 2, kind) for at, kind in enumerate(stream.run([10] * 2 * joints)) if kind]
    sides = iter(np.reshape(stream.run([14] * 8 * sum(kind == 2 for _, kind in tracks)), (-1, 2, 4)) * 1.0)
    widths = [len(HINGES.get(kind, "wxyz" if kind == 3 else "xyz")) for _, kind in tracks]
    ranks = [rank for width in widths for rank in range(width)]
    exponents = list(accumulate(stream.run([11] * len(ranks))))
    firsts, later = stream.run([12] * len(tracks)), stream.run([8] * len(tracks) * ((frames - 1) // 16))
    fineness = np.c_[firsts, np.array(later, int).reshape(len(tracks), -1)].cumsum(1)
    counts, left = [], frames
    while left > 1 and len(counts) < 6:
        counts, left = [left // 2, *counts], left - left // 2
    starts, changes = stream.run([22] * len(ranks)), band(stream, ranks, left - 1, None)
    bands = [[list(accumulate([start, *row])) for start, row in zip(starts, changes)]]
    before = [row[:1] + row or [0] for row in changes]
    for count in counts:
        bands.append(band(stream, ranks, count, before))
        before = [np.repeat(row, 2).tolist() for row in bands[-1]]
    assert set(stream.states) == {2**24} and len(list(stream.bits)) // 8 == stream.at
    levels, own = [len(counts), *range(len(counts), 0, -1)], zip(zip(*bands), exponents)
    for (joint, kind), width, fine in zip(tracks, widths, fineness):
        c = np.array([curve(parts, levels, exponent, fine) for _, (parts, exponent) in zip(range(width), own)]).T
        if kind == 2:
            a, b = next(sides)
            c = multiply(multiply(a, np.c_[2 - (c * c).sum(1) / 8, c]), b)
        elif kind in HINGES:
            c = reduce(
                multiply, (from_rotvec(np.outer(x, np.eye(3)["XYZ".index(n)])) for x, n in zip(c.T, HINGES[kind]))
            )
        yield joint, kind, c if kind == 1 else unit(c)


def agreed(path):
    """The header, and the kinds of track that were met."""
    content, take = path.read_bytes(), read_packed(path)
    assert content[:12] == b"\x89GAIT\r\n\x01" + struct.pack("<I", len(content))
    assert content[-4:] == struct.pack("<I", zlib.crc32(content[:-4]))
    name, length = struct.unpack_from("<4sI", content, 12)
    assert (name, content[20 + length : 24 + length]) == (b"HEAD", b"WAVE")
    header = json.loads(zlib.decompress(content[20 : 20 + length]), parse_int=float)  # JSON has one kind of number
    joints, wave, start, kinds = len(header["names"]), content[28 + length : -4], 0, set()
    x, y, z = np.reshape(header["offsets"], (-1, 3)).T * header["unit_m"]
    steps_m = np.tile({"Y": np.c_[x, -z, y], "Z": np.c_[x, y, z]}[header["up"]], (take.motion.frames, 1, 1))
    rotations = np.tile(IDENTITY, (take.motion.frames, joints, 1))
    while wave:
        frames, length = struct.unpack_from("<II", wave)
        for joint, kind, values in tracks_of(wave[8 : 8 + length], joints, frames):
            kinds.add(kind)
            if kind == 1:
                steps_m[start : start + frames, joint] += values
            else:
                rotations[start : start + frames, joint] = values
        wave, start = wave[8 + length :], start + frames
    assert np.abs(rotations - take.motion.rotations).max() < 1e-12
    assert max(np.abs(steps_m[:, joint] - take.motion.translation_m(joint)).max() for joint in range(joints)) < 1e-12
    spans_s = [(row[1] * header["frame_time_s"], row[2] * header["frame_time_s"]) for row in header["contacts"]]
    assert spans_s == [(one.start_s, one.end_s) for one in take.contacts]
    return header, kinds


def test_the_sample_with_its_lanes():
    header, _ = agreed(SAMPLE)
    assert header["frames"] * len(header["names"]) > 4096


def test_every_family_of_track_in_two_pieces(tmp_path):
    contact = Contact("left_foot", 0.0123, 1.0)
    write_packed(tmp_path / "a.gait", contraption(37, 0.02), LAYOUT, [contact], skip_frames=1)
    assert agreed(tmp_path / "a.gait")[1] >= {1, 2, 3, 4, 11}
