"""Thousands separators and row numbers are not taken for data."""

import numpy as np
import pytest
from marker_files import walker, write_trc

from gaitrig.core.errors import FormatError
from gaitrig.core.formats.floor_path import read_points_m
from gaitrig.core.formats.markers import read_markers

LABELS, WALK_M = walker(1100, speed_m_s=1.0)
PATH_MM = np.array([[0, 0], [0, -900], [900, -900], [2500, 900], [14000, -2000]])
LOCALES = [(",", "."), (".", ","), (" ", ","), (" ", "."), ("\xa0", ","), ("\u202f", ","), ("'", "."), ("\u2019", ".")]
in_every_form = pytest.mark.parametrize(
    ("locale", "delimiter", "decimals"), [(one, mark, n) for one in LOCALES for mark in "\t;," for n in (0, 2, 3)]
)


def row(values, decimals, locale, delimiter):
    cells = (f"{value:,.{decimals}f}".translate(dict(zip(b",.", locale))) for value in values)
    return delimiter.join(f'"{cell}"' if delimiter in cell else cell for cell in cells)


def trial(tmp_path, locale, delimiter, decimals, times=None, kept=slice(990, 1030)):
    path = write_trc(tmp_path / "trial.trc", LABELS, 1000 * WALK_M[kept])
    lines = path.read_text().replace("\t", delimiter).splitlines()[:5]
    for frame in range(len(WALK_M))[kept]:
        parts = (
            ([frame], 0, locale),
            ([frame / 100], 3, times or locale),
            (1000 * WALK_M[frame].ravel(), decimals, locale),
        )
        lines.append(delimiter.join(row(*part, delimiter) for part in parts))
    path.write_bytes("\n".join([*lines, ""]).encode())
    return path


def points(tmp_path, text):
    (tmp_path / "path.csv").write_bytes(text.encode())
    return read_points_m(tmp_path / "path.csv")


@in_every_form
@pytest.mark.parametrize("kept", [slice(40), slice(990, 1030)])
def test_a_trial_in_any_locale(tmp_path, locale, delimiter, decimals, kept):
    path = trial(tmp_path, locale, delimiter, decimals, kept=kept)
    try:
        read = read_markers(path)
    except FormatError as error:  # where the times and all else could be either
        assert kept.start and decimals == 0 and locale[0] in ".," and "thousands" in str(error)
        return
    assert (read.frame_time_s, read.warnings) == (0.01, ())
    np.testing.assert_allclose(read.positions_m, WALK_M[kept], atol=5.1e-4 / 10**decimals)


def test_a_mark_that_does_both_jobs_is_refused(tmp_path):
    with pytest.raises(FormatError, match=r"line 6, column 8: the dot in '1\.000' may be"):
        read_markers(trial(tmp_path, (".", ","), "\t", 0, times=(",", "."), kept=slice(40)))


def test_unquoted_thousands_in_a_trial_are_refused(tmp_path):
    path = trial(tmp_path, (",", "."), ",", 2, kept=slice(40))
    path.write_text(path.read_text().replace('"', ""))
    with pytest.raises(FormatError, match="thousands"):
        read_markers(path)


@in_every_form
def test_a_path_in_any_locale(tmp_path, locale, delimiter, decimals):
    rows = [f"x (mm){delimiter}y (mm)", *(row(point, decimals, locale, delimiter) for point in PATH_MM)]
    np.testing.assert_allclose(points(tmp_path, "\n".join(rows)), PATH_MM / 1000)


@pytest.mark.parametrize(
    "text",
    [
        "0 0\n1.500 2.250",
        "0;0\n1,500;2,250",
        "x (cm),y (cm)\n0,0\n150.000,225",
        "x (cm);y (cm)\n0,000;0,000\n150,000;225,000",
        "0,0\n1.5,2.25\n",
        "sep=,\n0,0\n1.5,2.25",
        "```\n0,0\n1.5,2.25\n```",
        "n,x,y\n1,0,0\n2,1.5,2.25\nTotal,1.5,2.25",
        "x,y\ncm,cm\n0,0\n150,225",
    ],
)
def test_paths_that_leave_no_doubt(tmp_path, text):
    np.testing.assert_allclose(points(tmp_path, text), [[0, 0], [1.5, 2.25]])


def test_a_minus_sign_among_few_digits(tmp_path):
    assert points(tmp_path, "0,0\n0.5,\N{MINUS SIGN}1.25\n2.5,\N{MINUS SIGN}3\n")[:, 1].tolist() == [0, -1.25, -3]


def test_a_line_along_x_has_no_row_numbers(tmp_path):
    assert points(tmp_path, "0,0,0\n1,0,0\n2,0,0").tolist() == [[0, 0], [1, 0], [2, 0]]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("x (cm);y (cm)\n0;0\n900;1,250", "line 3: the comma in '1,250' may be"),
        ("900;0\n1.200;0", "line 2: the dot in '1.200' may be"),
        ("x (mm),y (mm)\n0,0\n2,500,900", "line 3: .*thousands"),
        ("x_mm y_mm\n0 0\n2 500 900", "line 3: .*thousands"),
        ("0.5;0\n1.234.567;2", "line 2: dots group thousands"),
        ("1,0,0\n2,2,0\n3,4,0.1", "first column may be X"),
        ("0 0 0\n1 0 2\n2 0 4", "first column may be X"),
    ],
)
def test_paths_in_doubt(tmp_path, text, words):
    with pytest.raises(FormatError, match=words):
        points(tmp_path, text)


def test_a_path_of_too_many_lines_is_refused(tmp_path):
    (path := tmp_path / "path.csv").write_text("0,0\n1,2\n" + "\n" * 99_998)
    assert len(read_points_m(path)) == 2
    path.write_text("1,2\n" * 100_001)
    with pytest.raises(FormatError, match="beyond the limit of 100,000 lines"):
        read_points_m(path)
