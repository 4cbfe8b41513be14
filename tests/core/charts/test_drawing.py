import string

import numpy as np

from gaitrig.core.report.charts.chart import Band, Chart, Line, Panel
from gaitrig.core.report.charts.font import segments_px
from gaitrig.core.report.charts.layout import Stroke, Text, lay_out
from gaitrig.core.report.charts.raster import pixels


def chart(values, bands=()):
    return Chart("Title", np.arange(len(values)), "x", (Panel("y", (Line("", values, "#ff0000"),)),), bands)


def strokes(one):
    return [mark.points for mark in lay_out(one)[0] if isinstance(mark, Stroke)]


def test_a_spike_of_one_sample_is_drawn_at_its_labels():
    values = np.zeros(100_001)
    values[40_000] = 30
    (points,) = strokes(chart(values))
    labels = {mark.words: mark for mark in lay_out(chart(values))[0] if isinstance(mark, Text)}
    assert len(points) < 1000
    assert np.abs(points[points[:, 1].argmin()] - (labels["40000"].x, labels["30"].y - 4)).max() < 0.01


def test_unknown_values_leave_gaps():
    assert [len(points) for points in strokes(chart(np.array([0, 1, np.nan, 2, 3, 1, np.inf])))] == [2, 3]
    assert not strokes(chart(np.full(3, np.nan)))


def test_pixels_have_the_top_row_first_and_shade_the_masked_stretch():
    image = pixels(chart(np.arange(100.0), (Band("", np.arange(100) >= 75, "#00ff00"),)), scale=1)
    rows, columns = np.nonzero((image[..., :3] == (1, 0, 0)).all(2))
    assert np.corrcoef(rows, columns)[0, 1] < -0.99
    shaded = np.flatnonzero((image[..., :3] == (0, 1, 0)).all(2).any(0))
    assert np.allclose((shaded[[0, -1]] - columns.min()) / np.ptp(columns), [0.75, 1], atol=0.01)


def test_each_letter_has_its_own_shape():
    letters = string.ascii_letters + string.digits + ".,:-()°%/?"
    assert len({segments_px(letter, 10).tobytes() for letter in letters}) == len(letters)
