import bpy
import numpy as np
import pytest

from gaitrig.core.report.chart import Chart, Line, Panel, Shading
from gaitrig.scene.figure.plots import pixels


def chart(values, bands=(), title="Title"):
    return Chart(title, np.arange(len(values)), "x", (Panel("y", (Line("", values, "#ff0000"),)),), bands)


def test_pixels_have_the_top_row_first_and_shade_the_masked_stretch():
    image = pixels(chart(np.arange(100.0), (Shading("", np.arange(100) >= 75, "#00ff00"),)), scale=1)
    rows, columns = np.nonzero((image[..., :3] == (1, 0, 0)).all(2))
    assert np.corrcoef(rows, columns)[0, 1] < -0.99
    shaded = np.flatnonzero((image[..., :3] == (0, 1, 0)).all(2).any(0))
    assert np.allclose((shaded[[0, -1]] - columns.min()) / np.ptp(columns), [0.75, 1], atol=0.01)


@pytest.mark.parametrize("frames", [1, 60_000])
def test_any_length_gives_a_picture(frames):
    image = pixels(chart(np.random.default_rng(0).uniform(-5, 60, frames)))
    assert image.shape[2] == 4 and (image[..., 3] == 1).all() and 0 <= image.min() < 0.2 and image.max() <= 1
    assert (image[..., :3] == (1, 0, 0)).all(2).any()


def test_letters_are_filled_with_their_holes_open_and_leave_no_data_behind():
    before = len(bpy.data.objects), len(bpy.data.curves)
    blank, *drawn = (pixels(chart(np.zeros(2), title=title), 3)[:90, :, 0] < 0.5 for title in ("", "I", "O", "°" * 300))
    strokes = [np.count_nonzero(np.diff(ink[np.nonzero(ink)[0].mean().astype(int)])) // 2 for ink in drawn]
    assert not blank.any() and strokes[:2] == [1, 2] and strokes[2] > 100
    assert (len(bpy.data.objects), len(bpy.data.curves)) == before
