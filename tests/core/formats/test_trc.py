import re

import numpy as np
import pytest
from marker_files import walker, write_trc

from gaitrig.core.errors import FormatError
from gaitrig.core.formats.markers import read_markers

LABELS, WALK_M = walker(rate_hz=60)
WALK_M[3:6, 2] = WALK_M[7, -1] = WALK_M[8, 0] = WALK_M[12] = np.nan


@pytest.fixture
def read(tmp_path):
    def read(change=str, *, encoding="utf-8", labels=LABELS, **options):
        path = write_trc(tmp_path / "trial.trc", labels, 1000 * WALK_M, rate_hz=60, **options)
        path.write_bytes(change(path.read_text(encoding="utf-8")).encode(encoding))
        return read_markers(path)

    return read


def check(trial, expected_m=WALK_M, warning=None):
    assert trial.frame_time_s == pytest.approx(1 / 60, rel=2e-3 if warning else 1e-12)
    np.testing.assert_allclose(trial.of(LABELS), expected_m, atol=1e-8)
    assert any(warning in text for text in trial.warnings) if warning else not trial.warnings


FORMS = {
    "plain": str,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "no final newline": str.rstrip,
    "trailing tabs": lambda text: text.replace("\n", "\t\t\n"),
    "trimmed rows": lambda text: re.sub(r"\t+\n", "\n", text),
    "padded cells": lambda text: text.replace("\t", " \t  "),
    "padded header": lambda text: text.replace("60\t60\t30\t12\t", " 60\t\t60\t\t 30\t\t12\t\t"),
    "decimal commas": lambda text: text.replace(".", ","),
    "commas": lambda text: text.replace("\t", ","),
    "commas twice over": lambda text: re.sub(r"(-?\d+)\.(\d+)", r'"\1,\2"', text).replace("\t", ","),
    "semicolons": lambda text: text.replace("\t", ";").replace(".", ","),
    "quotes": lambda text: re.sub(r"[^\t\n]+", r'"\g<0>"', text),
    "minus signs": lambda text: text.replace("\t-", "\t\N{MINUS SIGN}"),
    "a title": lambda text: f"Walk 3\n\n{text}\n\n",
    "no axis line": lambda text: re.sub(r"\t\tX1.*\n", "", text),
    "a row of units": lambda text: text.replace("\n\n", "\n-\ts" + "\tmm" * 36 + "\n"),
    "labels side by side": lambda text: re.sub(r"([A-Z]{4})\t\t", r"\1", text),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_of_the_same_file(read, form):
    check(read(FORMS[form]))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "latin-1"])
def test_encodings(read, encoding):
    assert read(encoding=encoding, labels=["Knöchel", *LABELS[1:]]).labels == ("Knöchel", *LABELS[1:])


@pytest.mark.parametrize("gap", ["NaN", "-nan(ind)", "#N/A", "0.000", " "])
def test_gaps(read, gap):
    check(read(gap=gap))


@pytest.mark.parametrize("spaces", [" ", "    "])
def test_spaces_for_tabs(read, spaces):
    check(read(lambda text: text.replace("\t", spaces), gap="NaN"))
    labels = [f"{label[0]} {label[1:]}" for label in LABELS]
    assert read(lambda text: text.replace("\t", spaces), gap="NaN", labels=labels).labels == tuple(labels)


def test_counts_are_not_trusted(read):
    check(read(header={"NumMarkers": 5}))
    check(read(header={"NumMarkers": 10**9, "NumFrames": 10**12}), warning="but the file holds 30")


def test_columns_with_no_label_are_numbered(read):
    assert read(labels=["", *LABELS[1:-1]]).labels == ("*1", *LABELS[1:-1], "*12")


@pytest.mark.parametrize("rate", [0, 120, "nan"])
def test_the_times_overrule_a_wrong_rate(read, rate):
    check(read(header={"DataRate": rate}), warning="the Time column gives 60")


def test_skipped_frames_are_gaps(read):
    expected_m = WALK_M.copy()
    expected_m[19:22] = np.nan
    check(read(lambda text: re.sub(r"(?m)^2[012]\t.*\n", "", text)), expected_m, "skip 3 of 30")


def test_times_that_go_back_are_reported(read):
    check(read(lambda text: text.replace("30\t0.483", "1\t0.000")), warning="does not advance at row 30")


def test_a_cut_off_row_is_left_out(read):
    check(read(lambda text: text[:-50]), WALK_M[:-1], "line 36, is cut off")


@pytest.mark.parametrize("lost", range(1, 22))
def test_a_row_that_is_cut_inside_its_last_marker_is_left_out(read, lost):
    check(read(lambda text: text.rstrip()[:-lost]), WALK_M[:-1], "line 36, is cut off")


@pytest.mark.parametrize("gap", ["", "NaN", "-"])
def test_a_gap_at_the_very_end_is_no_cut(read, gap):
    expected_m = WALK_M.copy()
    expected_m[-1, -1] = np.nan
    check(read(lambda text: "\t".join([text.rstrip().rsplit("\t", 3)[0], gap, gap, gap])), expected_m)


@pytest.mark.parametrize(("label", "encoding"), [("左踵", "cp932"), ("Tête", "latin-1"), ("左踵", "utf-16-le")])
def test_labels_are_decoded_as_in_bvh(read, label, encoding):
    assert read(labels=[*LABELS[:-1], label], encoding=encoding).labels[-1] == label


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text.replace("\t", " "), "line 10: 12 markers need 38 cells, but the row has 35"),
        (lambda text: text.replace("0.017\t100.00000\t", "0.017\t"), "line 8: .* the row has 37"),
        (lambda text: text.replace("0.017\t100.00000", "0.017\t1o0"), "line 8, column 3: '1o0' is not a number"),
        (lambda text: re.sub(r"(?m)^(\d+\t0\.\d+\t[^\t]*\t)", r"\1\t\t\t", text), "do not line up"),
        (lambda text: text.replace("Y1\tZ1", "Z1\tY1"), "line 5: the columns are in the order X, Z, Y"),
        (lambda text: text[: text.index("1\t0.000")], "no frames"),
        (lambda text: text.replace("Frame#", "Bild"), "not a TRC file"),
        (lambda text: text + "1" * (1 << 21), "line 37: it is over"),
        (lambda text: text.replace("30\t0.483", "60001\t1000"), "numbered as if there were 60,001"),
    ],
)
def test_refusals(read, change, message):
    with pytest.raises(FormatError, match=f"trial.trc.*{message}"):
        read(change)
