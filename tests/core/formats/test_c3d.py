import struct
import tracemalloc

import numpy as np
import pytest
from marker_files import PROCESSORS, walker, write_c3d

from gaitrig.core.errors import FormatError
from gaitrig.core.formats.c3d import DEC, floats
from gaitrig.core.formats.markers import read_markers

LABELS, WALK_M = walker()
WALK_MM = 1000 * WALK_M


@pytest.fixture
def path(tmp_path):
    return tmp_path / "trial.c3d"


def patch(path, at, data):
    old = path.read_bytes()
    path.write_bytes(old[:at] + data + old[at + len(data) :])
    return path


@pytest.mark.parametrize("integer", [False, True])
@pytest.mark.parametrize("processor", PROCESSORS)
def test_every_byte_order_with_gaps_and_analog_data(path, processor, integer):
    stored, expected_m = WALK_MM.copy(), WALK_M.copy()
    stored[3:6, 2], stored[9, 4] = np.nan, 0
    expected_m[3:6, 2] = expected_m[9, 4] = np.nan
    write_c3d(path, LABELS, stored, rate_hz=59.94, processor=processor, integer=integer, analog=7, first=725)
    trial = read_markers(path)
    assert (trial.labels, trial.frame_time_s, trial.warnings) == (tuple(LABELS), 1 / 59.94, ())
    np.testing.assert_allclose(trial.positions_m, expected_m, atol=2e-5 if integer else 1e-7)


def test_dec_floats():
    assert floats(bytes.fromhex("80400000 20c10000 00000000 c8430000"), DEC).tolist() == [1.0, -2.5, 0.0, 100.0]


def test_labels_go_on_after_255(path):
    labels = [f"M{n}" for n in range(520)] + LABELS
    trial = read_markers(write_c3d(path, labels, np.hstack([np.ones((30, 520, 3)), WALK_MM])))
    assert trial.labels == tuple(labels)
    np.testing.assert_allclose(trial.of(LABELS), WALK_M, atol=1e-7)


NO_FIELDS = {"TRIAL:ACTUAL_START_FIELD": None, "TRIAL:ACTUAL_END_FIELD": None}


@pytest.mark.parametrize(
    "extra", [{}, NO_FIELDS | {"POINT:LONG_FRAMES": 70_001.0}, NO_FIELDS | {"POINT:FRAMES": 70_001.0}, NO_FIELDS]
)
def test_more_frames_than_the_header_can_count(path, extra):
    points = np.arange(1.0, 70_002.0)[:, None, None] * np.ones(3)
    trial = read_markers(write_c3d(path, ["A"], points, extra=extra), unit_m=1, up="Z")
    assert np.array_equal(trial.positions_m, points)
    assert not trial.warnings


@pytest.mark.parametrize(
    ("first", "extra"),
    [
        (65_520, {}),
        (1, {"TRIAL:ACTUAL_START_FIELD": [1, 0], "TRIAL:ACTUAL_END_FIELD": [900, 0], "POINT:FRAMES": 900}),
        (1, dict.fromkeys(["POINT:USED", "POINT:FRAMES", "POINT:SCALE", "POINT:RATE", "POINT:UNITS"])),
    ],
)
def test_late_stale_or_missing_counts(path, first, extra):
    trial = read_markers(write_c3d(path, LABELS, WALK_MM, first=first, extra=extra))
    np.testing.assert_allclose(trial.positions_m, WALK_M, atol=1e-7)
    assert (trial.frame_time_s, trial.warnings) == (0.01, ())


def test_model_outputs_are_left_out(path):
    labels = ["Bend", "Push", "Own", "LKneeMoment", *LABELS]
    extra = {"POINT:ANGLES": ["Bend"], "POINT:FORCES": ["Push"], "POINT:TYPE_GROUPS": ["MINE"], "POINT:MINE": ["Own"]}
    trial = read_markers(write_c3d(path, labels, np.hstack([np.ones((30, 4, 3)), WALK_MM]), extra=extra))
    assert trial.labels == tuple(LABELS)
    assert any("4 of the points" in note for note in trial.notes)


def test_a_cut_label_that_repeats_takes_its_description(path):
    extra = {"POINT:DESCRIPTIONS": [""] * 12 + ["R.Knee.Medial", "a spare"]}
    trial = read_markers(write_c3d(path, [*LABELS, "RKNE", "RKNE"], WALK_MM[:, [*range(12), 0, 1]], extra=extra))
    assert trial.labels[12:] == ("R.Knee.Medial", "RKNE.001")


def test_a_cut_off_file_gives_its_whole_frames(path):
    path.write_bytes(write_c3d(path, LABELS, WALK_MM).read_bytes()[:-1000])
    trial = read_markers(path)
    np.testing.assert_allclose(trial.positions_m, WALK_M[:26], atol=1e-7)
    assert trial.warnings == ("The file is cut off: it holds 26 of its 30 frames.",)


@pytest.mark.parametrize(
    ("at", "data", "message"),
    [
        (1, b"\0", "not a C3D file"),
        (0, b"\xff", "parameters: they are missing"),
        (515, b"\x07", "no known byte order"),
        (2, b"\xff\xff", "the limit is 10,000"),
        (16, b"\xff\x7f", "ends before its first frame"),
        (16, b"\x02\0", "cannot start in block 2"),
    ],
)
def test_a_damaged_header_is_refused(path, at, data, message):
    with pytest.raises(FormatError, match=f"trial.c3d.*{message}"):
        write_c3d(path, LABELS, WALK_MM, extra={"POINT:USED": None})
        path.write_bytes(path.read_bytes().replace(b"DATA_START", b"DATA_OTHER"))
        read_markers(patch(path, at, data))


def parameter_at(path, name):
    """Where the first parameter of that name has its value."""
    return path.read_bytes().index(name.encode()) + len(name) + 4


WORD, FLOAT = struct.Struct("<H").pack, struct.Struct("<f").pack
LIES = [
    *((2, WORD(count)) for count in (0, 11, 13, 65535)),
    *((4, WORD(analog)) for analog in (0, 7, 13, 18, 28)),
    *((8, WORD(last)) for last in (0, 20, 31, 900)),
    *((12, FLOAT(scale)) for scale in (0, 1, -1)),
    *((16, WORD(block)) for block in (0, 2, 3, 5, 32767)),
    (20, FLOAT(50)),
    *(("USED", WORD(count)) for count in (0, 11, 24)),
    *(("FRAMES", WORD(frames)) for frames in (0, 20, 31, 900)),
    *(("SCALE", FLOAT(scale)) for scale in (0, 1, -1)),
    *(("DATA_START", WORD(block)) for block in (0, 3, 5)),
    ("RATE", FLOAT(50)),
]


@pytest.mark.parametrize("integer", [False, True])
@pytest.mark.parametrize(("where", "data"), LIES)
def test_one_wrong_value_is_overruled_by_the_rest(path, where, data, integer):
    write_c3d(path, LABELS, WALK_MM, analog=7, integer=integer)
    trial = read_markers(patch(path, parameter_at(path, where) if isinstance(where, str) else where, data))
    assert (trial.labels, trial.frame_time_s) == (tuple(LABELS), 0.01)
    np.testing.assert_allclose(trial.positions_m, WALK_M, atol=2e-5)


@pytest.mark.parametrize("extra", [{}, {"ANALOG:USED": None}, {"ANALOG:RATE": None}])
@pytest.mark.parametrize("lost", [0, 2000])
def test_channels_for_analog_values_even_in_a_cut_off_file(path, extra, lost):
    patch(write_c3d(path, LABELS, WALK_MM, analog=7, extra=extra), 4, WORD(7))
    path.write_bytes(path.read_bytes()[: -lost or None])
    trial = read_markers(path)
    assert (trial.frames, len(trial.warnings)) == ((22, 1) if lost else (30, 0))
    np.testing.assert_allclose(trial.positions_m, WALK_M[: trial.frames], atol=1e-7)


def test_a_disagreement_that_nothing_settles_is_refused(path):
    path.write_bytes(patch(write_c3d(path, LABELS, WALK_MM), 16, WORD(6)).read_bytes()[:-2000])
    with pytest.raises(FormatError, match="disagree on where frames start"):
        read_markers(path)


def test_frames_that_no_count_covers_are_named(path):
    patch(write_c3d(path, LABELS, WALK_MM, extra={"POINT:FRAMES": 10}), 8, WORD(10))
    assert "after them are not read" in read_markers(path).warnings[0]


def test_no_rate_is_refused(path):
    with pytest.raises(FormatError, match="POINT:RATE: a frame rate cannot be 0"):
        read_markers(write_c3d(path, LABELS, WALK_MM, rate_hz=0))


def test_a_lying_count_sets_no_memory_aside(path):
    patch(write_c3d(path, LABELS, WALK_MM, extra={"POINT:LONG_FRAMES": 4e6}), 8, b"\xff\xff")
    tracemalloc.start()
    try:
        trial, peak = read_markers(path), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert "of its 4,000,000 frames" in trial.warnings[0]
    assert peak < 20e6
