import numpy as np

from gaitrig.core.report.chart import Chart, Line, Panel, Stroke, Text, lay_out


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
