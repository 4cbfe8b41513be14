"""A .gait file that is not as it was written is refused, in one message and with little memory."""

import json
import struct
import tracemalloc
import zlib

import numpy as np
import pytest

from gaitrig.core.anim.motion import Motion, Skeleton
from gaitrig.core.compress.packing.codec import write_tracks
from gaitrig.core.errors import FormatError
from gaitrig.core.formats.bvh import write_bvh
from gaitrig.core.formats.packed import read_packed, write_packed
from gaitrig.core.formats.packed_container import opened, sealed
from gaitrig.core.gait.contacts import Contact, Phase
from gaitrig.core.maths.rotations import from_rotvec


@pytest.fixture(scope="module")
def good(tmp_path_factory):
    path = tmp_path_factory.mktemp("packed") / "good.gait"
    rng = np.random.default_rng(0)
    skeleton = Skeleton(("a", "b", "c"), (-1, 0, 1), np.eye(3) / 4, (False, False, True))
    rotations = from_rotvec(rng.normal(0, 0.1, (4, 3, 3)) * [[1], [1], [0]])
    contact = Contact("left_foot", 0.0, 0.1, (Phase("heel", 0.0),))
    write_packed(path, Motion(skeleton, rotations, {0: rng.normal(0, 0.1, (4, 3))}, 0.1), None, [contact])
    return path.read_bytes()


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "x.gait").unlink(missing_ok=True)
        (tmp_path / "x.gait").write_bytes(content)
        return read_packed(tmp_path / "x.gait")

    return read


def built(*chunks, version=1):
    """A file with a right length and checksum, as docs/formats.md describes it."""
    body = b"".join(name + struct.pack("<I", len(data)) + data for name, data in chunks)
    content = b"\x89GAIT\r\n" + struct.pack("<BI", version, 16 + len(body)) + body
    return content + struct.pack("<I", zlib.crc32(content))


def parts(good, **changes):
    text, motion = opened(good)
    return (b"HEAD", zlib.compress(json.dumps(json.loads(text) | changes).encode())), (b"WAVE", motion)


def test_a_flipped_bit_in_each_byte_and_each_cut_and_anything_added(good, read):
    whole = int.from_bytes(good)
    flipped = [(whole ^ 1 << 8 * at + at % 8).to_bytes(len(good)) for at in range(len(good))]
    for content in [*flipped, *(good[:size] for size in range(1, len(good))), good + b"\0", good + good]:
        with pytest.raises(FormatError, match=r"x\.gait: .*damaged"):
            read(content)


def test_other_things_are_named(good, read, tmp_path):
    for content, words in [
        (b"", "empty"),
        (b"HIERARCHY\nROOT Hips\n", "not a packed take"),
        (built(*parts(good), version=4), "version 4.*Update GaitRig"),
        (built(*parts(good), (b"Mesh", b"")), "Mesh.*Update GaitRig"),
        (built(*parts(good), version=0), "damaged"),
        (built(parts(good)[0]), "damaged"),
        (built(*parts(good), parts(good)[1]), "damaged"),
        (built((b"HEAD", zlib.compress(b"[" * 5000, 0)), parts(good)[1]), "damaged"),
    ]:
        with pytest.raises(FormatError, match=words):
            read(content)
    for path, words in ((tmp_path, "a folder"), (tmp_path / "none.gait", "cannot be read")):
        with pytest.raises(FormatError, match=words):
            read_packed(path)


def test_what_a_later_writer_may_add_is_passed_over(good, read):
    contacts = [[*row, "more"] for row in json.loads(opened(good)[0])["contacts"]]
    later, first = read(built((b"note", b"hello"), *parts(good, author="A", contacts=contacts))), read(good)
    assert (later.motion.rotations == first.motion.rotations).all()
    assert later.contacts == first.contacts


def test_a_padded_file_opens(good, read):
    content = sealed(*opened(good), 5000)
    assert len(content) >= 5000
    assert (read(content).motion.rotations == read(good).motion.rotations).all()


def test_absurd_sizes_under_a_right_checksum_take_no_memory(good, read):
    motion = opened(good)[1]
    files = [built((b"HEAD", zlib.compress(b" " * 30_000_000)), (b"WAVE", motion))]
    for frames in (10**6, 10**8, 2**32 - 1):
        head, wave = parts(good, frames=frames)
        files += [built(head, wave), built(head, (b"WAVE", struct.pack("<I", frames) + motion[4:]))]
    still = write_tracks([], 3, 10**7)  # a sound stream of 40 kB for a gigabyte of poses
    files.append(built(parts(good, frames=10**7)[0], (b"WAVE", struct.pack("<II", 10**7, len(still)) + still)))
    tracemalloc.start()
    try:
        for content in files:
            with pytest.raises(FormatError, match="damaged"):
                read(content)
        assert tracemalloc.get_traced_memory()[1] < 6e6
    finally:
        tracemalloc.stop()


def test_any_header_gives_a_message_or_a_take_that_can_be_written(good, read, tmp_path):
    odd = [None, -1, 0, True, 1e308, 10**400, float("nan"), "", "\ud800", [], [[]], {}, {"a": 1}]
    refused = 0
    for key, was in json.loads(opened(good)[0]).items():
        inside = [[value, *was[1:]] for value in odd] if isinstance(was, list) else []
        for value in odd + inside:
            try:
                take = read(built(*parts(good, **{key: value})))
            except FormatError:
                refused += 1
            else:
                write_bvh(tmp_path / "x.bvh", take.motion, take.layout)
    assert refused > 200


def test_any_motion_gives_a_message_or_finite_numbers(good, read):
    (head, (name, motion)), rng = parts(good), np.random.default_rng(1)
    refused = 0
    for _ in range(24):
        changed = bytearray(motion)
        changed[rng.integers(len(motion))] ^= int(rng.integers(1, 256))
        try:
            assert np.isfinite(read(built(head, (name, bytes(changed)))).motion.rotations).all()
        except FormatError:
            refused += 1
    assert refused > 6
