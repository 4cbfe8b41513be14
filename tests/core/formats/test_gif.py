import io

import numpy as np
import pytest
from PIL import Image, ImageSequence

from gaitrig.core.report.gif import gif


def played(pictures, frame_time_s=0.05):
    video = Image.open(io.BytesIO(b"".join(gif(pictures, pictures, frame_time_s))))
    frames = [(np.array(one.convert("RGB"), int), one.info["duration"]) for one in ImageSequence.Iterator(video)]
    return np.stack([picture for picture, _ in frames]), [delay for _, delay in frames], video.info["loop"]


@pytest.mark.parametrize(("seed", "height", "width", "count"), [(0, 1, 1, 1), (1, 9, 14, 2), (2, 120, 160, 100)])
def test_few_colours_come_back_exactly(seed, height, width, count):
    random = np.random.default_rng(seed)
    palette = random.integers(0, 16, (count, 3)).astype(np.uint8) * 16 + 1
    pictures = palette[random.integers(0, count, (3, height, width))]
    assert np.array_equal(played(pictures)[0], pictures)


def test_a_slow_fade_does_not_leave_pixels_behind():
    pictures = np.broadcast_to(np.arange(0, 250, 2, np.uint8)[:, None, None, None], (125, 4, 4, 3))
    assert np.abs(played(pictures)[0] - pictures).max() <= 6


def test_a_small_mark_keeps_its_colour_among_many_greys():
    pictures = np.random.default_rng(3).integers(100, 160, (2, 90, 90, 3)).astype(np.uint8)
    pictures[1, 5:7, 5:7] = 230, 10, 10
    found = played(pictures)[0]
    assert np.abs(found[1, 5, 5] - (230, 10, 10)).max() < 4
    assert np.abs(found - pictures).mean() < 5


def test_it_loops_at_true_speed():
    pictures = np.random.default_rng(4).integers(0, 255, (15, 4, 4, 3)).astype(np.uint8)
    _, delays_ms, loops = played(pictures, 1 / 15)
    assert (sum(delays_ms), loops) == (1000, 0)
