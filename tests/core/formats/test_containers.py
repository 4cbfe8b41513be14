"""No pickle is run, and no claim of a file's is believed before it is checked."""

import collections
import io
import os
import pickle
import random
import struct
import sys
import tracemalloc
import zipfile
import zlib
from contextlib import suppress

import fuzzing
import numpy as np
import producer_files as made
import pytest

from gaitrig.core.errors import FormatError
from gaitrig.core.formats.containers import limits
from gaitrig.core.formats.containers.pickles import unpickled
from gaitrig.core.formats.table import read_take

CONTAINERS = {
    "a.pkl": lambda data: data,
    "packed.pkl": zlib.compress,
    "a.npy": made.object_npy,
    "a.npz": lambda data: made.zipped({"poses.npy": made.object_npy(data)}),
    "a.pt": lambda data: made.zipped({"a/data.pkl": data}),
    "inner.pkl": lambda data: (
        b"\x80\3ctorch.storage\n_load_from_bytes\nB" + struct.pack("<I", len(data)) + data + b"\x85R."
    ),
}


class MakesFolder:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


@pytest.mark.parametrize("protocol", [0, 2, 4, 5])
@pytest.mark.parametrize("name", CONTAINERS)
def test_another_function_is_refused_by_name_and_not_called(tmp_path, name, protocol):
    data = pickle.dumps({"poses": np.zeros((2, 72)), "trans": MakesFolder(tmp_path / "ran")}, protocol)
    with pytest.raises(FormatError, match=rf"{name}: its pickle names \w+\.mkdir, which is not plain data"):
        read_take(made.written(tmp_path, {name: CONTAINERS[name](data)}))
    assert not (tmp_path / "ran").exists()
    pickle.loads(data)  # the file does what it is meant to
    assert (tmp_path / "ran").exists()


@pytest.mark.parametrize("data", [b"cthis\ns\n.", b"(ithis\ns\n.", b"\x8c\4this\x8c\1s\x93.", b"cnumpy\nload\n."])
def test_a_module_that_is_named_is_not_imported(data):
    with pytest.raises(FormatError, match=r"names (this\.s|numpy\.load),"):
        unpickled(data)
    assert "this" not in sys.modules


@pytest.mark.parametrize("protocol", range(6))
def test_plain_data_comes_out_as_it_went_in(protocol):
    grid = np.arange(24.0).reshape(2, 3, 4)
    arrays = [
        grid,
        grid,
        np.asfortranarray(grid),
        grid.astype(">f4"),
        grid > 3,
        np.array(["é", "bc"]),
        np.zeros((0, 3)),
    ]
    plain = {"a": [1, -70000, 2**70, 0.5, None, True, "é" * 300], 3: (1, 2, 3, 4), np.int64(4): np.float32(2)}
    people = collections.defaultdict(dict, {0: collections.OrderedDict(a=1)})
    got = unpickled(pickle.dumps([arrays, plain, people], protocol))
    assert all(np.array_equal(a, b) for a, b in zip(got[0], arrays, strict=True)) and got[1:] == [plain, people]


def header(shape):
    np.lib.format.write_array_header_1_0(out := io.BytesIO(), {"descr": "<f8", "fortran_order": False, "shape": shape})
    return out.getvalue()


def claiming(size):
    content = bytearray(made.zipped({"poses.npy": made.npy(np.zeros((9, 72)))}, zipfile.ZIP_DEFLATED))
    struct.pack_into("<I", content, content.rindex(b"PK\1\2") + 24, size)
    return bytes(content)


def tensor(count, shape, strides):
    storage = made._storage("0", np.zeros(1, "f4"), count)
    layout = b"".join(map(made._plain, (0, shape, strides)))
    data = b"\x80\2ctorch._utils\n_rebuild_tensor_v2\n(" + storage + layout + b"tR."
    return made.zipped({"a/data.pkl": data, "a/data/0": bytes(16)})


CLAIMS = {
    "a header": (lambda: header((10**9, 22, 3)), "more than the limit of 512 MB"),
    "a short file": (lambda: header((500_000, 22, 3)), "claims more bytes than there are"),
    "a member's header": (lambda: made.zipped({"poses.npy": header((10**9, 72))}), "more than the limit"),
    "a member": (lambda: claiming(2**31), "member 'poses.npy', claims more than the limit"),
    "a member that is larger than it says": (lambda: claiming(10), "cannot be unpacked"),
    "bytes": (lambda: b"\x80\4\x8e" + struct.pack("<Q", 2**33), "claims more bytes"),
    "a memo": (lambda: b"\x80\4Nr\xff\xff\xff\x7f.", "no array of numbers"),
    "joblib's shape": (lambda: made.joblib(np.zeros((255, 255, 3))).replace(b"K\xff", b"M\xff\xff")[:400], "limit"),
    "a storage": (lambda: tensor(2**30, (1,), (1,)), "more than the limit"),
    "a repeated number": (lambda: tensor(4, (10**8, 22, 3), (0, 0, 0)), "more than the limit"),
    "strides": (lambda: tensor(4, (9, 22, 3), (66, 3, 1)), "reaches beyond its numbers"),
    "samples": (lambda: tensor(4, (5000, 9, 22, 3), (0, 0, 0, 0)), "limit of 1,000 takes"),
    "frames": (lambda: tensor(4, (600_000, 22, 3), (0, 0, 0)), "limit of 500,000 frames"),
}


@pytest.mark.parametrize("name", CLAIMS)
def test_a_claim_is_refused_before_memory_is_set_aside(tmp_path, name):
    content, said = CLAIMS[name]
    path = made.written(tmp_path, {"a.npz": content()})
    tracemalloc.start()
    try:
        with pytest.raises(FormatError, match=said):
            read_take(path)
        assert tracemalloc.get_traced_memory()[1] < 2 << 20
    finally:
        tracemalloc.stop()


def test_a_compressed_pickle_is_not_unpacked_beyond_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_MB", 1)
    with pytest.raises(FormatError, match="compressed file claims more than the limit of 1 MB"):
        read_take(made.written(tmp_path, {"a.pkl": zlib.compress(bytes(9 << 20))}))


def test_deep_nesting_does_not_overflow_the_stack():
    assert len(unpickled(b"\x80\4}" + b")" + b"\x85" * 100_000 + b"Ns.")) == 1


def test_a_damaged_pickle_gives_data_or_one_message():
    value = {"a": np.eye(2), "b": [np.float32(1), {1, 2}, np.array([{}, "x"], object)]}
    for data in (
        pickle.dumps(value, 0),
        pickle.dumps(value, 2),
        pickle.dumps(value, 5),
        made.joblib({1: np.eye(2)}),
        made.loose_tensor(np.eye(2)) + b".",
    ):
        for rng in map(random.Random, fuzzing.seeds(500)):
            with suppress(FormatError):
                unpickled(fuzzing.arrays(rng, data))
